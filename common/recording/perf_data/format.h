/*
 * The numbers in perf.data. They are spelt out here because files come from kernels that are newer
 * than the builder's <linux/perf_event.h>.
 *
 * A file is a header, the events' attributes, the records and a table of features. A pipe is a
 * short header and records, which then carry the attributes and features too.
 */
#pragma once

#include "base/cursor.h"
#include "recording/branch_filter.h"

#define PERF_MAGIC "PERFILE2"

enum perf_record_type {
	PERF_MMAP = 1,
	PERF_LOST = 2,
	PERF_COMM = 3,
	PERF_EXIT = 4,
	PERF_FORK = 7,
	PERF_SAMPLE = 9,
	PERF_MMAP2 = 10,
	PERF_AUX = 11,
	PERF_ITRACE_START = 12,
	PERF_LOST_SAMPLES = 13,
	PERF_SWITCH = 14,
	PERF_SWITCH_CPU_WIDE = 15,
	PERF_DEFERRED_CHAIN = 22,
	PERF_ATTR = 64, /* from here on, records are perf's own and have no time */
	PERF_TRACING_DATA = 66,
	PERF_BUILD_ID = 67,
	PERF_FINISHED_ROUND = 68,
	PERF_AUXTRACE_INFO = 70,
	PERF_AUXTRACE = 71,
	PERF_EVENT_UPDATE = 78,
	PERF_TIME_CONV = 79,
	PERF_FEATURE = 80,
	PERF_COMPRESSED = 81,
	PERF_COMPRESSED2 = 83,
	PERF_IGNORED = 0xfeff,
	/* Ours, in no file: a struct spe_record, and the sign of an EVENT_UNORDERED. */
	PERF_SPE = 0xff00,
	PERF_UNORDERED,
};

/* A record's `misc`. The high bits mean different things in different types. */
enum {
	MISC_MODE = 7,
	MISC_MODE_KERNEL = 1,
	MISC_MODE_GUEST_KERNEL = 4,
	MISC_MODE_GUEST_USER = 5,
	MISC_MMAP_DATA = 1 << 13,
	MISC_COMM_EXEC = 1 << 13,
	MISC_FORK_MADE_UP = 1 << 13,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_TO_FILTER = 1 << 15,
};

/* The flags of an AUX record. */
enum {
	AUX_TRUNCATED = 1 << 0,
	AUX_PARTIAL = 1 << 2,
	AUX_COLLISION = 1 << 3,
};

/* What an AUXTRACE_INFO record starts with. */
enum {
	TRACE_ARM_SPE = 4
};

/* sample_type */
enum {
	FIELD_IP = 1 << 0,
	FIELD_TID = 1 << 1,
	FIELD_TIME = 1 << 2,
	FIELD_ADDR = 1 << 3,
	FIELD_READ = 1 << 4,
	FIELD_CALLCHAIN = 1 << 5,
	FIELD_ID = 1 << 6,
	FIELD_CPU = 1 << 7,
	FIELD_PERIOD = 1 << 8,
	FIELD_STREAM_ID = 1 << 9,
	FIELD_RAW = 1 << 10,
	FIELD_BRANCH_STACK = 1 << 11,
	FIELD_IDENTIFIER = 1 << 16,
};

/* read_format */
enum {
	READ_TIME_ENABLED = 1 << 0,
	READ_TIME_RUNNING = 1 << 1,
	READ_ID = 1 << 2,
	READ_GROUP = 1 << 3,
	READ_LOST = 1 << 4,
};

/* Bit numbers in an attribute's `flags`. */
enum {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_EXCLUDE_HYPERVISOR = 6,
	ATTR_FREQUENCY = 10,
	ATTR_PRECISE = 15, /* two bits */
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_HOST = 19,
	ATTR_EXCLUDE_GUEST = 20,
	ATTR_DEFER_CALLCHAIN = 38,
};

enum {
	FEATURE_BUILD_IDS = 2,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_DIRECTORY = 24,
};

#define WORD sizeof(uint64_t)

/* Words of a call chain that are no addresses. The second is followed by a cookie. */
#define CHAIN_FIRST_MARKER ((uint64_t)-4095)
#define CHAIN_DEFERRED ((uint64_t)-640)

struct perf_section {
	uint64_t offset, size;
};

enum {
	MAGIC_SIZE = 8,
	FEATURE_WORDS = 4,
};

struct file_header {
	char magic[MAGIC_SIZE];
	uint64_t size, attr_entry_size;
	struct perf_section attrs, data, event_types;
	uint64_t features[FEATURE_WORDS]; /* a bitmap, which the oldest files lack */
};

/* The start of perf_event_attr, which has grown with most releases. */
struct perf_attr {
	uint32_t type, size;
	uint64_t config, period, sample_type, read_format, flags;
	uint32_t wakeup, breakpoint_type;
	uint64_t breakpoint_address, breakpoint_length, branch_sample_type;
};

struct perf_record_header {
	uint32_t type;
	uint16_t misc, size;
};

/* The body of FORK and EXIT. */
struct perf_task {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct perf_record {
	uint32_t type;
	uint16_t misc;
	struct span whole, body;
};

static inline bool attr_flag(const struct perf_attr *attr, unsigned bit)
{
	return attr->flags >> bit & 1;
}

/* Text that is padded with NULs. */
static inline struct span padded_text(struct span bytes)
{
	return span_take_until(&bytes, '\0');
}

/* False, with nothing consumed, unless `bytes` starts with a whole record. */
static inline bool perf_record_take(struct span *bytes, struct perf_record *record)
{
	struct perf_record_header header;
	struct span rest = *bytes;

	if (!BYTES_TAKE(&rest, &header) || header.size < sizeof(header) ||
	    !bytes_split(bytes, 1, header.size, &record->whole))
		return false;
	record->type = header.type;
	record->misc = header.misc;
	record->body = (struct span){rest.at, record->whole.end};
	return true;
}

static inline bool perf_record_is_guests(const struct perf_record *record)
{
	unsigned mode = record->misc & MISC_MODE;

	return mode == MISC_MODE_GUEST_KERNEL || mode == MISC_MODE_GUEST_USER;
}
