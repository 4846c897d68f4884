#include "recording/pipeline.h"

#include "base/parallel.h"

struct pipeline {
	struct event_source *source;
	const struct stages *stages;
	struct ordered_section fetch_gate, follow_gate, deliver_gate;
	_Atomic uint64_t next_ticket;
	bool fetched_all;
	_Atomic uint64_t failed_ticket;
	pthread_mutex_t failure_lock;
	struct failure failure;
};

struct worker {
	struct pipeline *pipeline;
	unsigned thread;
	uint64_t ticket;
	struct batch batch;
	bool fetched;
};

static void fetch(void *context)
{
	struct worker *worker = context;
	struct event_source *source = worker->pipeline->source;

	batch_clear(&worker->batch);
	worker->fetched = source->fetch(source, &worker->batch);
}

static void parse(void *context)
{
	struct worker *worker = context;

	worker->pipeline->source->parse(worker->pipeline->source, &worker->batch);
}

static void follow(void *context)
{
	struct worker *worker = context;
	struct event_source *source = worker->pipeline->source;
	const struct stages *stages = worker->pipeline->stages;

	if (source->review && worker->fetched)
		source->review(source, &worker->batch);
	if (stages->sift)
		stages->sift(&worker->batch, worker->ticket == 0);
	if (stages->follow)
		stages->follow(stages->context, &worker->batch, worker->thread);
}

static void work(void *context)
{
	struct worker *worker = context;
	const struct stages *stages = worker->pipeline->stages;

	if (stages->work)
		stages->work(stages->context, &worker->batch, worker->thread);
}

static void deliver(void *context)
{
	struct worker *worker = context;
	const struct stages *stages = worker->pipeline->stages;

	if (stages->deliver)
		stages->deliver(stages->context, &worker->batch, worker->thread);
}

/* After a failure, earlier batches go on, since one of them may hold an earlier failure. */
static void take_step(struct worker *worker, void (*step)(void *context))
{
	struct pipeline *pipeline = worker->pipeline;
	struct failure failure;

	if (worker->ticket >= pipeline->failed_ticket || intercept(step, worker, &failure))
		return;
	pthread_mutex_lock(&pipeline->failure_lock);
	if (worker->ticket < pipeline->failed_ticket) {
		pipeline->failed_ticket = worker->ticket;
		pipeline->failure = failure;
	}
	pthread_mutex_unlock(&pipeline->failure_lock);
}

static void take_turn(struct worker *worker, struct ordered_section *gate,
		      void (*step)(void *context))
{
	ordered_section_enter(gate, worker->ticket);
	take_step(worker, step);
	ordered_section_leave(gate);
}

static bool fetch_next(struct worker *worker)
{
	struct pipeline *pipeline = worker->pipeline;

	worker->ticket = pipeline->next_ticket++;
	worker->fetched = false;
	ordered_section_enter(&pipeline->fetch_gate, worker->ticket);
	if (!pipeline->fetched_all)
		take_step(worker, fetch);
	pipeline->fetched_all = !worker->fetched;
	ordered_section_leave(&pipeline->fetch_gate);
	return worker->fetched;
}

static struct worker worker_for(struct pipeline *pipeline, unsigned thread)
{
	return (struct worker){.pipeline = pipeline,
			       .thread = thread,
			       .batch.scratch = xcalloc(1, pipeline->source->scratch_size)};
}

static void run_worker(void *context, size_t index, unsigned thread)
{
	struct pipeline *pipeline = context;
	struct worker worker = worker_for(pipeline, thread);

	(void)index;

	while (fetch_next(&worker)) {
		if (pipeline->source->parse)
			take_step(&worker, parse);
		take_turn(&worker, &pipeline->follow_gate, follow);
		take_step(&worker, work);
		if (pipeline->stages->deliver)
			take_turn(&worker, &pipeline->deliver_gate, deliver);
	}
	batch_release(&worker.batch);
}

static void finish(void *context)
{
	struct worker *worker = context;

	worker->pipeline->source->finish(worker->pipeline->source, &worker->batch);
	follow(worker);
	work(worker);
	deliver(worker);
}

void pipeline_run(struct event_source *source, const struct stages *stages, uint64_t size_hint)
{
	struct pipeline pipeline = {
		.source = source,
		.stages = stages,
		.fetch_gate = ORDERED_SECTION_INIT,
		.follow_gate = ORDERED_SECTION_INIT,
		.deliver_gate = ORDERED_SECTION_INIT,
		.failed_ticket = UINT64_MAX,
		.failure_lock = PTHREAD_MUTEX_INITIALIZER,
	};
	unsigned width =
		size_hint && size_hint < batch_size() ? 1 : MIN(parallel_width(), PIPELINE_WIDTH);

	parallel_for_on(width, width, run_worker, &pipeline);
	struct worker last = worker_for(&pipeline, 0);

	last.ticket = pipeline.next_ticket;
	take_step(&last, finish);
	batch_release(&last.batch);
	if (source->release)
		source->release(source);
	if (pipeline.failed_ticket != UINT64_MAX)
		failure_raise(&pipeline.failure);
}
