/* The events of a perf.data: their names, and where their records keep each field. */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "recording/perf_data/format.h"

enum {
	PERF_EVENT_LIMIT = 0xffff
};

/* Once made, it never changes or moves, so any thread may read it. */
struct perf_event {
	struct perf_attr attr;
	struct span name;
};

/* From TIME_CONV: how the hardware's counter becomes perf's nanoseconds. Zeroed, it gives 0. */
struct perf_clock {
	uint64_t shift, multiplier, zero;
	uint64_t recent_ticks, mask; /* for a counter of under 64 bits */
	uint8_t has_zero, is_short;
};

static inline uint64_t perf_clock_time(const struct perf_clock *clock, uint64_t ticks)
{
	if (clock->is_short)
		ticks = clock->recent_ticks + ((ticks - clock->recent_ticks) & clock->mask);
	return clock->zero +
	       (uint64_t)((unsigned __int128)ticks * clock->multiplier >> (clock->shift & 63));
}

struct perf_events {
	const char *file_name;
	/* Numbered from 1. A pipe can rename an event at any time, which makes a new version. */
	struct perf_event *versions[PERF_EVENT_LIMIT + 1];
	uint32_t version_count;
	ARRAY(uint16_t) latest; /* each event's version, in the order of the file */
	struct map by_id;	/* to an index of `latest` */
	struct map counter_values;
	bool has_call_stacks, has_filtered_stacks, has_deferred_chains;
	uint32_t trace_kind; /* from AUXTRACE_INFO, or 0 */
	struct perf_clock clock;
};

void perf_events_add(struct perf_events *events, struct span attr, struct span ids);
/* Takes the body of the feature that names the events. */
void perf_events_name_all(struct perf_events *events, struct span feature);
/* Takes one of perf's own records. Dies at a hardware trace other than Arm SPE. */
void perf_events_learn(struct perf_events *events, const struct perf_record *record);
noreturn void perf_events_refuse_trace(const struct perf_events *events);
void perf_events_release(struct perf_events *events);

/* The version of the event that wrote one of the kernel's records, or 0. */
uint16_t perf_events_find(const struct perf_events *events, const struct perf_record *record);
/* When the record was written, or 0 if it does not say. */
uint64_t perf_events_time(const struct perf_events *events, uint16_t version,
			  const struct perf_record *record);

bool perf_events_have_times(const struct perf_events *events);

/* Where a record other than a sample was written. */
struct perf_origin {
	struct {
		int32_t pid, tid;
	} task;
	uint32_t cpu;
};

/* False if it does not say. */
bool perf_events_origin(const struct perf_events *events, uint16_t version,
			const struct perf_record *record, struct perf_origin *origin);

/*
 * Writes into a sample which events it counts for, so that it can be decoded on any thread without
 * the table of ids. The version goes into the upper half of the type, and in place of each counter
 * value that has moved.
 */
void perf_events_stamp(struct perf_events *events, uint16_t version,
		       const struct perf_record *sample);

static inline uint32_t stamped_type(const struct perf_record *record)
{
	return record->type & 0xffff;
}

/* Stamping leaves each counter as the version of its event, below how far it has moved. */
#define COUNTER_VERSION_BITS 16

static inline uint16_t stamped_version(const struct perf_record *record)
{
	return (uint16_t)(record->type >> 16);
}

/* The fields of a sample that a profile can use. Those that it lacks are zero. */
struct perf_sample {
	uint64_t ip, time, address, period;
	struct {
		int32_t pid, tid;
	} task;
	struct span counters; /* of `counter_size` bytes each: a value, then perhaps an id */
	size_t counter_size, counter_id_at;
	struct span chain, branches;
};

enum {
	PERF_BRANCH_SIZE = 24
};

/* False if the fields overrun the record. */
bool perf_sample_split(const struct perf_attr *attr, struct span body, struct perf_sample *sample);

/* The name that perf gives an event when the file has none. The caller frees it. */
char *perf_attr_name(const struct perf_attr *attr);
