/* The threads and processes that are traced, and which of them is the next to be sampled. */
#pragma once

#include "recorder/broken_call.h"
#include "recorder/code_maps.h"

enum {
	TASK_NAME_SIZE = 16,
};

struct traced_process {
	pid_t pid, parent;
	size_t thread_count;
	struct code_maps maps;
	bool is_32_bit, has_samples;
};

struct traced_thread {
	pid_t tid;
	struct traced_process *process;
	char name[TASK_NAME_SIZE]; /* as last written */
	struct broken_call call;
	uint64_t interrupted_at; /* or 0, if no stop is on its way */
	bool wants_sample;	 /* at that stop */
	bool has_samples, dies_with_tracer;
	int core; /* that it was last seen on, or -1 */
	size_t index;
	int stat_fd; /* kept open while descriptors last, or -1 */
	unsigned times_asleep, laps_to_skip;
};

struct roster {
	struct perf_writer *writer; /* gets their births, names and deaths */
	ARRAY(struct traced_thread *) threads;
	struct map by_tid, by_pid;
	int highest_kept_fd;
	size_t cursor;
	unsigned running, running_so_far; /* threads, in the last lap of the cursor and in this */
};

void roster_init(struct roster *roster, struct perf_writer *writer);
void roster_release(struct roster *roster);

/* NULL if it is not known. */
struct traced_thread *roster_find(const struct roster *roster, pid_t tid);
/* `is_newborn` unless it was there before the recording began. */
struct traced_thread *roster_add(struct roster *roster, pid_t tid, bool is_newborn);
void roster_remove(struct roster *roster, struct traced_thread *thread);
/* `leader` has started another program. The thread that did so was `former_tid` until now. */
void roster_note_exec(struct roster *roster, struct traced_thread *leader, pid_t former_tid);

/* The next thread in turn that is running and is free to be interrupted, or NULL. */
struct traced_thread *roster_next_running(struct roster *roster);

/* For a record about the thread, as of now. */
struct record_origin thread_origin(const struct traced_thread *thread);
