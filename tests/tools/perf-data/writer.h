/* What the parts of write-perf-data share. */
#pragma once

#include "base/names.h"
#include "bytes.h"
#include "recording/event.h"

/* perf's own numbers, and the kernel's newest. */
enum {
	RECORD_DEFERRED_CHAIN = 22,
	RECORD_ATTR = 64,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	FEATURE_BUILD_IDS = 2,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURES = 64,
	CONTEXT_DEFERRED = -640,
	HEADER_SIZE = 104,
	SPE_PMU_TYPE = 8,
	TICK = 10, /* nanoseconds */
	TICKS_AT_ZERO = 5000,
	TIME_SLICE = 20000,
	PAYLOAD_SOURCE_SIZE = 1001, /* odd, so that records straddle payloads */
};

/* How SPE's records get their threads. */
enum spe_mode {
	SPE_NONE,
	SPE_CONTEXT,
	SPE_SWITCHES,
	SPE_TIMELESS,
};

/* The options, which write-perf-data.c describes. */
extern bool as_pipe, as_directory, no_rounds, no_names, no_identifier, all_fields, killed, defer,
	as_guest, group;
extern uint64_t cpus, round_size, compression, attr_size, branch_type, chunk_size;
extern enum spe_mode spe;
extern const char *listing, *extra_hex;

/* What one CPU's SPE has written. */
struct trace_buffer {
	struct buffer bytes;
	size_t drained;
	int32_t pid, tid;
};

typedef ARRAY(uint64_t) sample_type_list;
typedef ARRAY(struct buffer) record_list;

/* What the kernel would have given perf. */
extern struct names event_names;
extern sample_type_list sample_types;
extern record_list records; /* in time order */
extern struct trace_buffer *traces;
extern uint64_t now;

static inline uint64_t id_of(size_t event)
{
	return 100 + event;
}

/* Plays the kernel: fills the variables above from a recording. */
void records_read(const char *path);
/* Plays perf record: drains them into a file, a pipe or a directory. */
void file_write(const char *path);
