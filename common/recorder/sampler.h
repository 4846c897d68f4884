/* Takes a sample of a paused thread: one look-ahead, cut into stacks that fit perf's records. */
#pragma once

#include "recorder/lookahead/lookahead.h"
#include "recorder/recorder.h"
#include "recorder/roster.h"

struct sampler {
	const struct record_settings *settings;
	struct record_totals *totals;
	struct perf_writer *writer;
	struct lookahead *ahead;
	struct record_origin origin;
	struct taken_branch *log;
	ARRAY(struct branch_stack) stacks;
};

void sampler_init(struct sampler *sampler, const struct record_settings *settings,
		  struct record_totals *totals, struct perf_writer *writer);
void sampler_release(struct sampler *sampler);

/* All that needs the thread to stand still. */
void sampler_take(struct sampler *sampler, struct traced_thread *thread);
/* The rest, once it runs again. The sample stands for `period` nanoseconds of its running. */
void sampler_write(struct sampler *sampler, uint64_t period);
