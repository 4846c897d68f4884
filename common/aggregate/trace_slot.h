/* A trace and its counts in two words. */
#pragma once

#include "recording/event.h"

struct trace_slot {
	uint64_t offsets; /* of `from` above that of `to` */
	uint64_t details; /* 0 in an empty slot */
};

/* Where each field of `details` starts. */
enum {
	SLOT_MISPREDICTS = 0,
	SLOT_COUNT = 8,
	SLOT_KIND = 19,
	SLOT_RANGE = 24, /* its enum range_state, plus its length */
	SLOT_TO_MODULE = 36,
	SLOT_FROM_MODULE = 50,
};

static_assert(KIND_NONE < 1 << (SLOT_RANGE - SLOT_KIND), "a sampled kind fits its field");

#define SLOT_COUNTS ((UINT64_C(1) << SLOT_KIND) - 1)
/* The top bit of each count. A slot that has one set takes no more until it is emptied. */
#define SLOT_COUNTS_FULL (UINT64_C(1) << (SLOT_KIND - 1) | UINT64_C(1) << (SLOT_COUNT - 1))
#define SLOT_LAST_MODULE (UINT64_MAX >> SLOT_FROM_MODULE)
/* The bits of a dsoff, and of a range's length, that there is no room for. */
#define SLOT_WIDE_DSOFF (~(DSOFF_KERNEL | SLOT_LAST_MODULE << DSOFF_OFFSET_BITS | UINT32_MAX))
#define SLOT_WIDE_LENGTH (UINT64_MAX << (SLOT_TO_MODULE - SLOT_RANGE - 1))

/* These are macros so that they serve both words and lanes. */
#define SLOT_MODULE_OF(dsoff) ((dsoff) >> DSOFF_OFFSET_BITS & SLOT_LAST_MODULE)
#define SLOT_OFFSETS(from, to) ((from) << 32 | ((to)&UINT32_MAX))
#define SLOT_KEY(from, to, range, kind)                                                    \
	(SLOT_MODULE_OF(from) << SLOT_FROM_MODULE | SLOT_MODULE_OF(to) << SLOT_TO_MODULE | \
	 (range) << SLOT_RANGE | (kind) << SLOT_KIND)
#define SLOT_HASH(offsets, key) (((offsets) ^ (key)) * 0x9e3779b97f4a7c15)

static inline uint64_t slot_field(struct trace_slot trace, unsigned start, unsigned end)
{
	return trace.details << (64 - end) >> (64 - end + start);
}

static inline struct record slot_record(struct trace_slot trace)
{
	uint64_t range = slot_field(trace, SLOT_RANGE, SLOT_TO_MODULE);
	uint32_t from_module = (uint32_t)slot_field(trace, SLOT_FROM_MODULE, 64);
	uint32_t to_module = (uint32_t)slot_field(trace, SLOT_TO_MODULE, SLOT_FROM_MODULE);
	uint64_t to = to_module ? (uint32_t)trace.offsets : 0;

	return (struct record){
		.count = slot_field(trace, SLOT_COUNT, SLOT_KIND),
		.mispredicts = slot_field(trace, SLOT_MISPREDICTS, SLOT_COUNT),
		.from = from_module ? trace.offsets >> 32 : 0,
		.to = to,
		.end = range >= RANGE_TO_END ? to + range - RANGE_TO_END : 0,
		.from_module = from_module,
		.to_module = to_module,
		.type = RECORD_TRACE,
		.kind = (uint8_t)slot_field(trace, SLOT_KIND, SLOT_RANGE),
		.range = (uint8_t)MIN(range, RANGE_TO_END),
	};
}
