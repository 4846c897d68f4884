/* Writes perf.data: in its file form where the output can be rewound, and else in its pipe form. */
#pragma once

#include <sys/types.h>

#include "base/build_id.h"
#include "base/map.h"
#include "recorder/lookahead/sandbox.h"
#include "recorder/outlet.h"

enum {
	/* With these a sample stays within the 64 KiB of a record. */
	STACK_ENTRY_LIMIT = 2048,
	CALLER_LIMIT = 126,
};

/* Whom a record is about, and when. It ends each record but a sample in just this form. */
struct record_origin {
	int32_t pid, tid;
	uint64_t time;
};

struct code_mapping {
	uint64_t start, end, offset;
	uint32_t protection, flags; /* as for mmap() */
	uint32_t device_major, device_minor;
	uint64_t inode;
	struct build_id build_id;
	struct span path;
};

struct branch_stack {
	const struct taken_branch *entries; /* oldest first */
	size_t count;
	uint64_t callers[CALLER_LIMIT];
	size_t caller_count;
};

struct perf_writer {
	struct outlet outlet;
	bool is_file, has_chains;
	size_t record_start; /* in outlet.pending */
	uint64_t data_size;
	struct buffer build_ids; /* the file form's table */
	struct map listed;	 /* hashes of its entries */
};

void perf_writer_open(struct perf_writer *writer, FILE *out, bool has_chains);
void perf_writer_close(struct perf_writer *writer);

void perf_write_fork(struct perf_writer *writer, struct record_origin child, pid_t parent);
void perf_write_exit(struct perf_writer *writer, struct record_origin origin, pid_t parent);
void perf_write_name(struct perf_writer *writer, struct record_origin origin, const char *name,
		     bool is_exec);
void perf_write_mapping(struct perf_writer *writer, struct record_origin origin,
			const struct code_mapping *mapping);
/* `period` is the time that the stack stands for. */
void perf_write_sample(struct perf_writer *writer, struct record_origin origin, uint64_t period,
		       const struct branch_stack *stack);
