#include "recorder/outlet.h"

#include <signal.h>

#include "base/io/output.h"
#include "recorder/clock.h"

enum {
	BATCH_BYTES = 1 << 19,
	BACKLOG_BYTES = 8 << 20,
};

#define LONGEST_DELAY (100 * MILLISECOND)

static void write_outgoing(void *context)
{
	struct outlet *outlet = context;

	output_drain(outlet->out, &outlet->outgoing);
}

static void note_failure(struct outlet *outlet)
{
	sigset_t pending;

	sigpending(&pending);
	outlet->pipe_was_closed = sigismember(&pending, SIGPIPE);
	outlet->has_failed = true;
}

static void *keep_writing(void *context)
{
	struct outlet *outlet = context;

	pthread_mutex_lock(&outlet->lock);
	while (outlet->is_busy || !outlet->is_closing) {
		if (!outlet->is_busy) {
			pthread_cond_wait(&outlet->changed, &outlet->lock);
			continue;
		}
		pthread_mutex_unlock(&outlet->lock);
		if (!outlet->has_failed && !intercept(write_outgoing, outlet, &outlet->failure))
			note_failure(outlet);
		pthread_mutex_lock(&outlet->lock);
		outlet->is_busy = false;
		pthread_cond_broadcast(&outlet->changed);
	}
	pthread_mutex_unlock(&outlet->lock);
	return NULL;
}

void outlet_open(struct outlet *outlet, FILE *out)
{
	*outlet = (struct outlet){
		.out = out, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
	setvbuf(out, NULL, _IONBF, 0);
	if (pthread_create(&outlet->thread, NULL, keep_writing, outlet))
		die_system("cannot start a thread");
}

/* With the lock held, and the thread free. */
static void hand_over(struct outlet *outlet)
{
	struct buffer written = outlet->outgoing;

	outlet->outgoing = outlet->pending;
	outlet->pending = written;
	outlet->pending.count = 0;
	outlet->is_busy = true;
	pthread_cond_broadcast(&outlet->changed);
}

void outlet_offer(struct outlet *outlet, uint64_t now)
{
	bool is_old = outlet->pending.count && now - outlet->handed_over_at > LONGEST_DELAY;

	if (outlet->pending.count < BATCH_BYTES && !is_old)
		return;
	pthread_mutex_lock(&outlet->lock);
	if (!outlet->is_busy) {
		hand_over(outlet);
		outlet->handed_over_at = now;
	}
	pthread_mutex_unlock(&outlet->lock);
}

bool outlet_is_backed_up(const struct outlet *outlet)
{
	return outlet->pending.count > BACKLOG_BYTES;
}

uint64_t outlet_take_cpu_time(struct outlet *outlet)
{
	uint64_t before = outlet->cpu_time_taken;
	clockid_t clock;

	if (!pthread_getcpuclockid(outlet->thread, &clock))
		outlet->cpu_time_taken = clock_read(clock);
	return outlet->cpu_time_taken - before;
}

void outlet_close(struct outlet *outlet)
{
	pthread_mutex_lock(&outlet->lock);
	while (outlet->is_busy)
		pthread_cond_wait(&outlet->changed, &outlet->lock);
	hand_over(outlet);
	outlet->is_closing = true;
	pthread_mutex_unlock(&outlet->lock);
	pthread_join(outlet->thread, NULL);
	buffer_release(&outlet->pending);
	buffer_release(&outlet->outgoing);
	/* Its signal went to a thread that had it blocked. */
	if (outlet->pipe_was_closed)
		raise(SIGPIPE);
	if (outlet->has_failed)
		failure_raise(&outlet->failure);
}
