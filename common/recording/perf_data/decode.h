/* From perf's records to our events. */
#pragma once

#include "recording/event.h"
#include "recording/perf_data/events.h"

struct decoded_counts {
	uint64_t records, bad_records, samples;
	uint64_t spe_gaps;
};

/* Decodes the batch's bytes, whose samples are stamped. Safe on any thread. */
struct decoded_counts perf_decode(const struct perf_events *events, struct batch *batch);
