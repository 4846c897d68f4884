#include "base/parallel.h"

#include <sched.h>

#include "base/memory.h"

/* Turns are short, and a sleep and its waking cost more than this many yields. */
enum {
	SPINS_BEFORE_SLEEP = 200
};

struct loop {
	void (*work)(void *context, size_t index, unsigned thread);
	void *context;
	size_t count;
	_Atomic size_t next;
	bool is_aside;
};

/* One thread of a loop. */
struct member {
	struct loop *loop;
	pthread_t handle;
	unsigned number;
	size_t index; /* the one that it is working on, or failed at */
	bool started, failed;
	struct failure failure;
};

static unsigned jobs_wanted;

static _Thread_local bool in_team, in_aside;

/* How many teams an aside has to give way to. */
static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	int count;
} urgent = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};

static void count_urgent_teams(int change)
{
	pthread_mutex_lock(&urgent.lock);
	urgent.count += change;
	pthread_cond_broadcast(&urgent.changed);
	pthread_mutex_unlock(&urgent.lock);
}

static void give_way(void)
{
	pthread_mutex_lock(&urgent.lock);
	while (urgent.count)
		pthread_cond_wait(&urgent.changed, &urgent.lock);
	pthread_mutex_unlock(&urgent.lock);
}

void parallel_set_jobs(unsigned count)
{
	jobs_wanted = count;
}

unsigned parallel_width(void)
{
	cpu_set_t cores;

	if (in_team)
		return 1;
	if (jobs_wanted)
		return jobs_wanted;
	return sched_getaffinity(0, sizeof(cores), &cores) ? 1 : (unsigned)CPU_COUNT(&cores);
}

static void member_work(void *context)
{
	struct member *member = context;
	struct loop *loop = member->loop;

	in_aside = loop->is_aside;
	while ((member->index = loop->next++) < loop->count) {
		if (in_aside)
			give_way();
		loop->work(loop->context, member->index, member->number);
	}
}

static void *member_main(void *context)
{
	struct member *member = context;
	bool was_in_team = in_team;

	in_team = true;
	member->failed = !intercept(member_work, member, &member->failure);
	in_team = was_in_team;
	if (member->failed)
		member->loop->next = member->loop->count;
	return NULL;
}

static void run_team(struct loop *loop, unsigned width)
{
	struct member *team = xcalloc(width, sizeof(*team));
	size_t first_failed = loop->count; /* the lowest, so that any width gives one message */
	struct failure failure;

	count_urgent_teams(!loop->is_aside);
	for (unsigned i = 0; i < width; i++) {
		team[i] = (struct member){.loop = loop, .number = i};
		team[i].started =
			i && !pthread_create(&team[i].handle, NULL, member_main, &team[i]);
	}
	for (unsigned i = 0; i < width; i++) {
		if (team[i].started)
			pthread_join(team[i].handle, NULL);
		else
			member_main(&team[i]);
		if (team[i].failed && team[i].index < first_failed) {
			first_failed = team[i].index;
			failure = team[i].failure;
		}
	}
	count_urgent_teams(-!loop->is_aside);
	free(team);
	if (first_failed < loop->count)
		failure_raise(&failure);
}

void parallel_for(size_t count, void (*work)(void *context, size_t index, unsigned thread),
		  void *context)
{
	parallel_for_on(parallel_width(), count, work, context);
}

void parallel_for_on(unsigned width, size_t count,
		     void (*work)(void *context, size_t index, unsigned thread), void *context)
{
	struct loop loop = {.work = work, .context = context, .count = count, .is_aside = in_aside};

	if (MIN(width, count) > 1)
		run_team(&loop, (unsigned)MIN(width, count));
	else
		member_work(&(struct member){.loop = &loop});
}

struct ranges {
	size_t count, step;
	void (*work)(void *context, size_t first, size_t end, unsigned thread);
	void *context;
};

static void work_on_range(void *context, size_t index, unsigned thread)
{
	const struct ranges *ranges = context;
	size_t first = index * ranges->step;

	ranges->work(ranges->context, first, MIN(first + ranges->step, ranges->count), thread);
}

void parallel_ranges(size_t count, size_t step,
		     void (*work)(void *context, size_t first, size_t end, unsigned thread),
		     void *context)
{
	parallel_for((count + step - 1) / step, work_on_range,
		     &(struct ranges){count, step, work, context});
}

void with_lock(pthread_mutex_t *lock, void (*work)(void *context), void *context)
{
	struct failure failure;

	pthread_mutex_lock(lock);
	bool succeeded = intercept(work, context, &failure);

	pthread_mutex_unlock(lock);
	if (!succeeded)
		failure_raise(&failure);
}

struct aside {
	pthread_t handle;
	void (*work)(void *context);
	void *context;
	bool succeeded;
	struct failure failure;
};

static void *aside_main(void *context)
{
	struct aside *aside = context;

	in_aside = true;
	aside->succeeded = intercept(aside->work, aside->context, &aside->failure);
	return NULL;
}

struct aside *aside_start(void (*work)(void *context), void *context)
{
	if (parallel_width() == 1)
		return NULL;
	struct aside *aside = xmalloc(sizeof(*aside));

	*aside = (struct aside){.work = work, .context = context};
	if (!pthread_create(&aside->handle, NULL, aside_main, aside))
		return aside;
	free(aside);
	return NULL;
}

void aside_finish(struct aside **started)
{
	if (in_aside || !*started)
		return;
	pthread_join((*started)->handle, NULL);
	struct aside aside = **started;

	free(*started);
	*started = NULL;
	if (!aside.succeeded)
		failure_raise(&aside.failure);
}

void ordered_section_enter(struct ordered_section *gate, uint64_t ticket)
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

void ordered_section_leave(struct ordered_section *gate)
{
	pthread_mutex_lock(&gate->lock);
	gate->turn++;
	pthread_cond_broadcast(&gate->moved);
	pthread_mutex_unlock(&gate->lock);
}
