#include "base/parallel.h"

#include <sched.h>

#include "base/memory.h"

/* Turns are short, and a sleep and its waking cost more than this many yields. */
enum {
	SPINS_BEFORE_SLEEP = 200
};

struct member {
	pthread_t handle;
	void (*work)(void *context, unsigned thread);
	void *context;
	unsigned number;
	bool started, succeeded;
	struct failure failure;
};

uint64_t jobs_wanted;

static _Thread_local bool in_team;

unsigned parallel_width(void)
{
	cpu_set_t cores;

	if (in_team)
		return 1;
	if (jobs_wanted)
		return (unsigned)jobs_wanted;
	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : (unsigned)CPU_COUNT(&cores);
}

static void member_work(void *context)
{
	struct member *member = context;

	member->work(member->context, member->number);
}

static void *member_main(void *context)
{
	struct member *member = context;
	bool was_in_team = in_team;

	in_team = true;
	member->succeeded = attempt(member_work, member, &member->failure);
	in_team = was_in_team;
	return NULL;
}

void parallel_run(unsigned width, void (*work)(void *context, unsigned thread), void *context)
{
	if (width <= 1) {
		work(context, 0);
		return;
	}
	struct member *team = xcalloc(width, sizeof(*team));
	struct failure failure;
	bool failed = false;

	for (unsigned i = 0; i < width; i++) {
		team[i] = (struct member){.work = work, .context = context, .number = i};
		team[i].started =
			i && !pthread_create(&team[i].handle, NULL, member_main, &team[i]);
	}
	for (unsigned i = 0; i < width; i++) {
		if (team[i].started)
			pthread_join(team[i].handle, NULL);
		else
			member_main(&team[i]);
		if (!team[i].succeeded && !failed)
			failure = team[i].failure;
		failed |= !team[i].succeeded;
	}
	free(team);
	if (failed)
		die("%s", failure.message);
}

struct loop {
	void (*work)(void *context, size_t index, unsigned thread);
	void *context;
	size_t count;
	_Atomic size_t next;
	pthread_mutex_t lock;
	size_t first_failed; /* the lowest index, so that the message is the same at any width */
	struct failure failure;
};

struct loop_thread {
	struct loop *loop;
	size_t index;
	unsigned number;
};

static void loop_work(void *context)
{
	struct loop_thread *thread = context;
	struct loop *loop = thread->loop;

	while ((thread->index = loop->next++) < loop->count)
		loop->work(loop->context, thread->index, thread->number);
}

static void loop_main(void *context, unsigned number)
{
	struct loop *loop = context;
	struct loop_thread thread = {.loop = loop, .number = number};
	struct failure failure;

	if (attempt(loop_work, &thread, &failure))
		return;
	loop->next = loop->count;
	pthread_mutex_lock(&loop->lock);
	if (thread.index < loop->first_failed) {
		loop->first_failed = thread.index;
		loop->failure = failure;
	}
	pthread_mutex_unlock(&loop->lock);
}

void parallel_for(size_t count, void (*work)(void *context, size_t index, unsigned thread),
		  void *context)
{
	parallel_for_on(parallel_width(), count, work, context);
}

void parallel_for_on(unsigned width, size_t count,
		     void (*work)(void *context, size_t index, unsigned thread), void *context)
{
	struct loop loop = {work, context, count, 0, PTHREAD_MUTEX_INITIALIZER, count};

	parallel_run((unsigned)MIN(width, count), loop_main, &loop);
	if (loop.first_failed < count)
		die("%s", loop.failure.message);
}

void turnstile_enter(struct turnstile *gate, uint64_t ticket)
{
	for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
		if (gate->turn == ticket)
			return;
		sched_yield();
	}
	pthread_mutex_lock(&gate->lock);
	while (gate->turn != ticket)
		pthread_cond_wait(&gate->moved, &gate->lock);
	pthread_mutex_unlock(&gate->lock);
}

void turnstile_leave(struct turnstile *gate)
{
	pthread_mutex_lock(&gate->lock);
	gate->turn++;
	pthread_cond_broadcast(&gate->moved);
	pthread_mutex_unlock(&gate->lock);
}
