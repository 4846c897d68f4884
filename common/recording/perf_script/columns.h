/* The columns that perf script prints before a sample's stack. */
#pragma once

#include "recording/event.h"

/* Those that their shape does not give away, in perf's order. A layout is a set of them. */
enum column {
	COLUMN_COMM = 1 << 0,
	COLUMN_TASK = 1 << 1,	  /* pid, tid or pid/tid */
	COLUMN_BARE_CPU = 1 << 2, /* under -L, the cpu has no brackets */
	COLUMN_TIME = 1 << 3,	  /* the last one that PERF_RECORD lines have too */
	COLUMN_PERIOD = 1 << 4,
	COLUMN_EVENT = 1 << 5,
	COLUMN_ADDR = 1 << 6,
	COLUMN_OTHERS = 1 << 7, /* flags, data_src, weight and the like */
	COLUMN_IP = 1 << 8,
	LAYOUTS = 1 << 9,
	/* Not a column: samples have call chains, which take the ip's place. */
	LAYOUT_CHAINS = 1 << 9,
	/* Nor this: the ips have perf's padding, so a number without it is something else. */
	LAYOUT_PADDED_IP = 1 << 10,
	PREFIX_COLUMNS = COLUMN_COMM | COLUMN_TASK | COLUMN_BARE_CPU | COLUMN_TIME,
};

struct column_reader {
	struct span rest; /* after a success, from the stack on */
	unsigned layout;
	struct sample *sample;
	/* How well the line agrees with perf's padding, which tells columns of one shape apart. */
	int score;
	bool comm_is_padded, ip_is_padded;
	bool ip_may_be_period; /* it is all decimal digits, with neither padding nor a symbol */
};

/* Then nothing but a blank line stands before a call chain. */
static inline bool layout_has_only_ip(unsigned layout)
{
	return !(layout % LAYOUTS & ~(unsigned)COLUMN_IP);
}

/* Fills in the sample from a line's columns; false if the line does not have that layout. */
bool columns_read_sample(struct column_reader *reader);
/* The same for what stands before "PERF_RECORD_". */
bool columns_read_prefix(struct column_reader *reader);

/* 4242, or -1. */
bool task_number_take(struct span *text, int32_t *number);
/* 8100.001250, as nanoseconds. */
bool time_parse(struct span text, uint64_t *time);
