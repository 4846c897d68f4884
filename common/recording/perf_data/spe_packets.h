/*
 * Arm SPE's packets. A record tells of one sampled operation, in packets of a header byte and a
 * little-endian payload, and ends with a timestamp or an end packet:
 *	b0 IP   64 THREAD   4a 01   52 02 00   98 LATENCY   b1 TARGET   71 TIME
 */
#pragma once

#include "base/span.h"

enum spe_flag {
	SPE_HAS_TIME = 1 << 0,
	SPE_HAS_THREAD = 1 << 1,
	SPE_BRANCH = 1 << 2,
	SPE_LOAD = 1 << 3,
	SPE_MISPREDICTED = 1 << 4,
	SPE_NOT_RETIRED = 1 << 5, /* it ran on a wrong path */
};

/* Addresses that it lacks are 0. */
struct spe_record {
	uint64_t time; /* in the counter's ticks */
	uint64_t ip, target, previous_target, data;
	int32_t pid, tid; /* the packets give only the second */
	uint32_t flags;
	uint32_t kind; /* enum branch_kind */
};

enum spe_outcome {
	SPE_WHOLE,
	SPE_DAMAGED, /* what has been consumed is no record */
	SPE_CUT,     /* more bytes are needed; only padding has been consumed */
};

enum {
	SPE_RECORD_LIMIT = 2048, /* bytes, by the architecture */
	SPE_OVERREAD = 8,	 /* so many bytes past the end must be readable */
};

enum spe_outcome spe_record_take(struct span *bytes, struct spe_record *record);
