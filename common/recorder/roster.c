#include "recorder/roster.h"

#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "recorder/clock.h"

enum {
	SPARE_DESCRIPTORS = 16,
	/* Where there are many threads, a lap looks at about this many of the long sleepers. */
	SLEEPERS_PER_LAP = 16,
	SLEEPS_PER_SKIPPED_LAP = 8,
};

void roster_init(struct roster *roster, struct perf_writer *writer)
{
	struct rlimit descriptors = {0};

	getrlimit(RLIMIT_NOFILE, &descriptors);
	*roster = (struct roster){
		.writer = writer,
		.highest_kept_fd = (int)MIN(descriptors.rlim_cur, INT_MAX) - SPARE_DESCRIPTORS,
	};
}

struct record_origin thread_origin(const struct traced_thread *thread)
{
	return (struct record_origin){
		.pid = thread->process->pid, .tid = thread->tid, .time = clock_now()};
}

static void close_stat(struct traced_thread *thread)
{
	if (thread->stat_fd >= 0)
		close(thread->stat_fd);
	thread->stat_fd = -1;
}

/* The core is the 39th field of "stat", and the state the third. */
static int core_in_stat(struct span from_state)
{
	uint64_t core;

	for (int field = 3; field < 39; field++)
		span_take_word(&from_state);
	return span_to_decimal(span_take_word(&from_state), &core) && core < INT_MAX ? (int)core
										     : -1;
}

/*
 * Writes the thread's name if that has changed, and returns the letter of its state, from:
 * 4243 (worker 2) R 4100 4242 ...
 */
static char look_at(struct roster *roster, struct traced_thread *thread, bool is_exec)
{
	char text[1024];

	if (thread->stat_fd < 0)
		thread->stat_fd = tracee_open(thread->tid, "stat");
	ssize_t size = thread->stat_fd < 0 ? 0 : pread(thread->stat_fd, text, sizeof(text) - 1, 0);

	if (thread->stat_fd > roster->highest_kept_fd)
		close_stat(thread);
	text[MAX(size, 0)] = '\0';
	char *name = strchr(text, '('), *name_end = strrchr(text, ')');

	if (!name || !name_end || name_end < name || !name_end[1])
		return '?';
	*name_end = '\0';
	name++;
	if (is_exec || strncmp(thread->name, name, sizeof(thread->name) - 1) != 0) {
		snprintf(thread->name, sizeof(thread->name), "%.*s", TASK_NAME_SIZE - 1, name);
		perf_write_name(roster->writer, thread_origin(thread), thread->name, is_exec);
	}
	thread->core = core_in_stat(span_of(name_end + 1));
	return name_end[2];
}

struct traced_thread *roster_find(const struct roster *roster, pid_t tid)
{
	const uint64_t *thread = map_find(&roster->by_tid, (uint64_t)tid);

	return thread ? (struct traced_thread *)*thread : NULL;
}

static struct traced_process *join_process(struct roster *roster, pid_t tid)
{
	pid_t pid = (pid_t)tracee_number(tid, "status", "\nTgid:", 10);
	uint64_t *slot = map_insert(&roster->by_pid, (uint64_t)(pid ? pid : tid));
	struct traced_process *process = (struct traced_process *)*slot;

	if (!process) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid ? pid : tid;
		process->parent = (pid_t)tracee_number(tid, "status", "\nPPid:", 10);
		process->is_32_bit = tracee_is_32_bit(tid);
		*slot = (uintptr_t)process;
	}
	process->thread_count++;
	return process;
}

struct traced_thread *roster_add(struct roster *roster, pid_t tid, bool is_newborn)
{
	struct traced_process *process = join_process(roster, tid);
	struct traced_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct traced_thread){
		.tid = tid, .process = process, .index = roster->threads.count, .stat_fd = -1};
	*ARRAY_PUSH(roster->threads) = thread;
	*map_insert(&roster->by_tid, (uint64_t)tid) = (uintptr_t)thread;
	if (is_newborn)
		perf_write_fork(roster->writer, thread_origin(thread),
				tid == process->pid ? process->parent : process->pid);
	look_at(roster, thread, false);
	return thread;
}

static void forget(struct roster *roster, struct traced_thread *thread)
{
	struct traced_process *process = thread->process;
	struct traced_thread *last = roster->threads.items[--roster->threads.count];

	roster->threads.items[thread->index] = last;
	last->index = thread->index;
	map_remove(&roster->by_tid, (uint64_t)thread->tid);
	close_stat(thread);
	free(thread);
	if (--process->thread_count)
		return;
	map_remove(&roster->by_pid, (uint64_t)process->pid);
	code_maps_release(&process->maps);
	free(process);
}

void roster_remove(struct roster *roster, struct traced_thread *thread)
{
	perf_write_exit(roster->writer, thread_origin(thread), thread->process->parent);
	forget(roster, thread);
}

void roster_release(struct roster *roster)
{
	while (roster->threads.count)
		forget(roster, roster->threads.items[0]);
	ARRAY_RELEASE(roster->threads);
	map_release(&roster->by_tid);
	map_release(&roster->by_pid);
}

void roster_note_exec(struct roster *roster, struct traced_thread *leader, pid_t former_tid)
{
	struct traced_thread *former = roster_find(roster, former_tid);

	if (former && former != leader)
		roster_remove(roster, former);
	leader->call = (struct broken_call){0};
	leader->times_asleep = leader->laps_to_skip = 0;
	leader->process->is_32_bit = tracee_is_32_bit(leader->tid);
	code_maps_release(&leader->process->maps);
	close_stat(leader);
	look_at(roster, leader, true);
}

static bool is_running(struct roster *roster, struct traced_thread *thread)
{
	if (thread->laps_to_skip) {
		thread->laps_to_skip--;
		return false;
	}
	if (look_at(roster, thread, false) == 'R') {
		thread->times_asleep = 0;
		return true;
	}
	thread->times_asleep++;
	thread->laps_to_skip = MIN(thread->times_asleep / SLEEPS_PER_SKIPPED_LAP,
				   (unsigned)roster->threads.count / SLEEPERS_PER_LAP);
	return false;
}

struct traced_thread *roster_next_running(struct roster *roster)
{
	for (size_t left = roster->threads.count; left; left--) {
		if (++roster->cursor >= roster->threads.count) {
			roster->cursor = 0;
			roster->running = roster->running_so_far;
			roster->running_so_far = 0;
		}
		struct traced_thread *thread = roster->threads.items[roster->cursor];

		if (thread->interrupted_at || thread->call.mending != MENDING_NOTHING ||
		    thread->process->is_32_bit || !is_running(roster, thread))
			continue;
		roster->running_so_far++;
		return thread;
	}
	return NULL;
}
