/*
 * Puts Arm SPE's records among the others, in time order. Each CPU's packets come in chunks that
 * can be far older than what stands around them, so all chunks are listed first, and then read side
 * by side.
 */
#pragma once

#include "recording/perf_data/order.h"
#include "recording/perf_data/spe_packets.h"

#define SPE_EVENT_NAME "arm_spe"

/* It starts zeroed. */
struct perf_spe {
	bool has_started, is_timed, others_have_ended;
	ARRAY(struct spe_queue *) queues;
	struct map by_cpu; /* to 1 + an index of `queues` */
	struct heap heap;  /* of queues, by the time of each one's next record */
	struct buffer others;
	struct span others_left;
	uint64_t records, damaged, not_retired;
};

/* Call it when the order has turned out to be SPE's. It takes over `records`, which came last. */
void perf_spe_start(struct perf_spe *spe, const struct perf_order *order, struct buffer *records);
/* As perf_order_next(), but adds to the buffer, and with PERF_SPE records among the rest. */
bool perf_spe_next(struct perf_spe *spe, struct perf_order *order, struct buffer *records);
void perf_spe_release(struct perf_spe *spe);
