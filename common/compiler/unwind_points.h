/* The addresses that unwinding meets, numbered, with all that it needs to know of each. */
#pragma once

#include "binary/debug_info.h"
#include "compiler/counts.h"
#include "model/event.h"

enum {
	POINT_NONE,
	POINT_OUTSIDE, /* anything but an instruction of the binary */
};

struct point {
	uint64_t spot, vaddr;
	uint32_t call_before; /* the call that returns here; what is outside has it outside too */
	uint8_t mark;
	bool lacks_frame; /* at either end of a function, a call chain skips its caller */
};

/* The binary, which all threads share. */
struct point_source {
	struct sweep code;
	struct debug_info *debug; /* or NULL */
	bool trusts_symbols;	  /* to show functions that have no DWARF */
	pthread_mutex_t debug_lock;
};

/* Dies if the binary has neither DWARF nor symbols. */
void point_source_init(struct point_source *source, const struct elf_file *file);
void point_source_release(struct point_source *source);

/* One thread's, for one recording. */
struct points {
	struct point_source *source;
	ARRAY(struct point) list;
	struct map numbers;		     /* by spot */
	ARRAY(struct target_module) modules; /* by number */
	ARRAY(struct module) seen;	     /* module N is at N - 1 */
};

void points_init(struct points *points, struct point_source *source);
void points_release(struct points *points);
/* Must see a batch before its spots are looked up. */
void points_learn_modules(struct points *points, const struct batch *batch);
/* The number of a spot's point. Points may move. */
uint32_t points_find(struct points *points, uint64_t spot);
