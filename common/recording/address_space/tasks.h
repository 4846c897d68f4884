/* The threads and processes of a recording, as its task events tell them. */
#pragma once

#include "recording/address_space/address_space.h"
#include "recording/event.h"

enum {
	COMM_SIZE = 32,
	/* Samples can come a little after their task's exit, so this many dead ones are kept. */
	DEAD_LIMIT = 4096,
};

struct process {
	int32_t pid;
	unsigned threads, live_threads;
	bool runs_parents_code; /* it was forked, and has not called exec */
	struct address_space *code, *data;
	struct address_space *before_exec; /* its old code, until the new is seen to run */
	bool has_real_mappings;		   /* not only hints */
	bool is_replaced;		   /* its pid has gone to another task */
	size_t live_rank;		   /* its place among the live, from 1; or 0 */
};

struct task {
	struct process *process;
	int32_t tid;
	bool dead;
	uint64_t death; /* its place in the queue of the dead */
	char comm[COMM_SIZE];
};

/* It starts zeroed. */
struct tasks {
	struct map by_tid;
	struct task *last_found;
	ARRAY(struct process *) live; /* in no order */
	int32_t *dead;		      /* a ring of tids */
	uint64_t deaths;
	/* Events do not come in order with the samples, so nothing may be forgotten. */
	bool unordered;
	/* If set, sees each address space as it ends. */
	void (*retire)(void *context, int32_t pid, const struct address_space *code);
	void *retire_context;
};

/* A sample's task; NULL if no event has named it or its process. `pid` may be PID_UNKNOWN. */
struct task *tasks_find(struct tasks *tasks, int32_t pid, int32_t tid);
/* The same, but makes what is missing. */
struct task *tasks_meet(struct tasks *tasks, int32_t pid, int32_t tid);
/* For a fork, running, exec, comm or exit event. */
void tasks_follow(struct tasks *tasks, const struct event *event);
/* Forgets everything, in tid order. */
void tasks_clear(struct tasks *tasks);
