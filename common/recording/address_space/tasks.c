#include "recording/address_space/tasks.h"

#include "base/sort.h"

static struct task *task_at(uint64_t value)
{
	return (struct task *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

static struct task *lookup(struct tasks *tasks, int32_t tid)
{
	if (tasks->last_found && tasks->last_found->tid == tid)
		return tasks->last_found;
	const uint64_t *value = map_find(&tasks->by_tid, (uint32_t)tid);

	return value ? tasks->last_found = task_at(*value) : NULL;
}

static void end_space(const struct tasks *tasks, struct process *process)
{
	if (tasks->retire)
		tasks->retire(tasks->retire_context, process->pid, process->code);
	address_space_release(&process->code);
	address_space_release(&process->data);
	address_space_release(&process->before_exec);
	process->has_real_mappings = false;
}

static void update_live_list(struct tasks *tasks, struct process *process)
{
	bool is_live = process->live_threads && !process->is_replaced;

	if (is_live && !process->live_rank) {
		*ARRAY_PUSH(tasks->live) = process;
		process->live_rank = tasks->live.count;
	} else if (!is_live && process->live_rank) {
		struct process *last = tasks->live.items[--tasks->live.count];

		tasks->live.items[process->live_rank - 1] = last;
		last->live_rank = process->live_rank;
		process->live_rank = 0;
	}
}

static void set_dead(struct tasks *tasks, struct task *task, bool dead)
{
	task->process->live_threads += task->dead;
	task->process->live_threads -= dead;
	task->dead = dead;
	update_live_list(tasks, task->process);
}

static void forget(struct tasks *tasks, struct task *task)
{
	struct process *process = task->process;

	map_remove(&tasks->by_tid, (uint32_t)task->tid);
	tasks->last_found = NULL;
	process->is_replaced |= task->tid == process->pid;
	set_dead(tasks, task, true);
	free(task);
	if (!--process->threads) {
		end_space(tasks, process);
		free(process);
	}
}

static void bury(struct tasks *tasks, struct task *task)
{
	if (!tasks->dead)
		tasks->dead = xcalloc(DEAD_LIMIT, sizeof(*tasks->dead));
	int32_t *slot = &tasks->dead[tasks->deaths % DEAD_LIMIT];
	struct task *oldest = tasks->deaths >= DEAD_LIMIT ? lookup(tasks, *slot) : NULL;
	bool is_due = oldest && oldest != task && oldest->dead &&
		      oldest->death == tasks->deaths - DEAD_LIMIT;

	*slot = task->tid;
	task->death = tasks->deaths++;
	/* A process is found through its first thread, which is buried again with the last. */
	if (is_due && (oldest->tid != oldest->process->pid || !oldest->process->live_threads))
		forget(tasks, oldest);
}

static struct task *add_task(struct tasks *tasks, struct process *process, int32_t tid)
{
	struct task *old = lookup(tasks, tid), *task = xcalloc(1, sizeof(*task));

	process->threads++;
	if (old)
		forget(tasks, old);
	*task = (struct task){.process = process, .tid = tid, .dead = true};
	set_dead(tasks, task, false);
	*map_insert(&tasks->by_tid, (uint32_t)tid) = (uintptr_t)task;
	return task;
}

static struct task *add_process(struct tasks *tasks, int32_t pid)
{
	struct process *process = xcalloc(1, sizeof(*process));

	process->pid = pid;
	return add_task(tasks, process, pid);
}

static struct task *find_leader(struct tasks *tasks, int32_t pid)
{
	struct task *task = lookup(tasks, pid);

	return task && task->process->pid == pid ? task : NULL;
}

struct task *tasks_find(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct task *task = lookup(tasks, tid);

	/* A dead thread's number may belong to another process by now. */
	if (pid != PID_UNKNOWN && (!task || task->dead || task->process->pid != pid)) {
		struct task *leader = find_leader(tasks, pid);

		if (!task || !leader || task->process != leader->process)
			task = leader;
	}
	/* Threads that no event announced may outlive the known ones. */
	if (task && task->dead && tasks->deaths - task->death > DEAD_LIMIT / 2)
		bury(tasks, task);
	return task;
}

struct task *tasks_meet(struct tasks *tasks, int32_t pid, int32_t tid)
{
	struct task *task = lookup(tasks, tid);

	if (pid == PID_UNKNOWN)
		return task ? task : add_process(tasks, tid);
	struct task *leader = find_leader(tasks, pid);

	if (!leader)
		leader = add_process(tasks, pid);
	task = lookup(tasks, tid);
	if (task && task->process == leader->process)
		return task;
	task = add_task(tasks, leader->process, tid);
	memcpy(task->comm, leader->comm, COMM_SIZE);
	return task;
}

static void set_comm(struct task *task, struct span comm)
{
	memset(task->comm, 0, COMM_SIZE);
	if (!span_empty(comm))
		memcpy(task->comm, comm.at, MIN(span_length(comm), COMM_SIZE - 1));
}

static void fork_task(struct tasks *tasks, const struct task_event *event)
{
	const struct task *found = tasks_find(tasks, event->parent_pid, event->parent_tid);
	struct task parent = found ? *found : (struct task){0}, *child;

	if (event->pid != event->tid || (tasks->unordered && find_leader(tasks, event->pid))) {
		child = tasks_meet(tasks, event->pid, event->tid);
		set_dead(tasks, child, false);
	} else {
		struct process inherited = found ? *found->process : (struct process){0};

		address_space_share(inherited.code);
		address_space_share(inherited.data);
		child = add_process(tasks, event->pid);
		child->process->runs_parents_code = true;
		child->process->code = inherited.code;
		child->process->data = inherited.data;
		child->process->has_real_mappings = inherited.has_real_mappings;
	}
	if (found)
		memcpy(child->comm, parent.comm, COMM_SIZE);
}

static void exit_task(struct tasks *tasks, const struct task_event *event)
{
	struct task *task = lookup(tasks, event->tid);

	if (!task || task->dead || task->process->pid != event->pid || tasks->unordered)
		return;
	set_dead(tasks, task, true);
	bury(tasks, task);
	struct task *leader = find_leader(tasks, event->pid);

	if (leader && leader != task && !leader->process->live_threads)
		bury(tasks, leader);
}

static void exec_task(struct tasks *tasks, const struct task_event *event)
{
	struct task *task = tasks_meet(tasks, event->pid, event->tid);

	/* Without order, a process keeps the programs that it ran, but not its parent's. */
	if (!tasks->unordered || task->process->runs_parents_code) {
		struct address_space *old = address_space_share(task->process->code);

		end_space(tasks, task->process);
		task->process->before_exec = old;
	}
	task->process->runs_parents_code = false;
	/* When another thread calls exec, the first is reported dead and the caller takes its
	 * number. */
	set_dead(tasks, task, false);
	set_comm(task, event->comm);
}

void tasks_follow(struct tasks *tasks, const struct event *event)
{
	const struct task_event *task = &event->task;

	if (event->type == EVENT_FORK)
		fork_task(tasks, task);
	else if (event->type == EVENT_RUNNING)
		tasks_meet(tasks, task->pid, task->tid);
	else if (event->type == EVENT_EXEC)
		exec_task(tasks, task);
	else if (event->type == EVENT_COMM)
		set_comm(tasks_meet(tasks, task->pid, task->tid), task->comm);
	else
		exit_task(tasks, task);
}

static struct sort_key *sorted_tasks(const struct tasks *tasks)
{
	struct sort_key *order = xcalloc(tasks->by_tid.count, sizeof(*order));
	size_t count = 0;

	for (size_t i = 0; i < tasks->by_tid.capacity; i++) {
		const struct map_slot *slot = &tasks->by_tid.slots[i];

		if (slot->used)
			order[count++] = (struct sort_key){slot->key, slot->value};
	}
	sort_keys(order, count);
	return order;
}

void tasks_clear(struct tasks *tasks)
{
	struct sort_key *order = sorted_tasks(tasks);

	for (size_t i = 0, count = tasks->by_tid.count; i < count; i++)
		forget(tasks, task_at(order[i].item));
	free(order);
	map_release(&tasks->by_tid);
	ARRAY_RELEASE(tasks->live);
	free(tasks->dead);
	*tasks = (struct tasks){.retire = tasks->retire, .retire_context = tasks->retire_context};
}
