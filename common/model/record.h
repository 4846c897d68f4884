/* Counted records. pa(5) gives their text. */
#pragma once

#include "base/span.h"

enum record_type {
	RECORD_TRACE,
	RECORD_IP,
	RECORD_LOAD,
	RECORD_CONTEXT,
	RECORD_TYPES,
};

/* Up to KIND_NO_TX, these are the kernel's branch type numbers. */
enum kind {
	KIND_UNKNOWN,
	KIND_COND,
	KIND_UNCOND,
	KIND_IND,
	KIND_CALL,
	KIND_IND_CALL,
	KIND_RET,
	KIND_SYSCALL,
	KIND_SYSRET,
	KIND_COND_CALL,
	KIND_COND_RET,
	KIND_ERET,
	KIND_IRQ,
	KIND_SERROR,
	KIND_NO_TX,
	KIND_FAULT_ALGN, /* the kernel's extended types count from here */
	KIND_FAULT_DATA,
	KIND_FAULT_INST,
	KIND_ARCH_1,			   /* to ARCH_5 */
	KIND_ARM64_FIQ = KIND_ARCH_1 + 5,  /* perf's names for the same five on Arm */
	KIND_UNTAKEN = KIND_ARM64_FIQ + 5, /* Arm SPE: a branch that was not taken */
	KIND_NONE,			   /* a run with no branch before it; BOLT's F */
	KIND_ENTERED,			   /* BOLT's f */
	KIND_RETURNED,			   /* BOLT's r */
	KIND_DECLARED_RET,		   /* BOLT's R */
	KIND_RANGE,			   /* context records have these two */
	KIND_BRANCH,
	KINDS,
};

/* What is known of the straight-line code after a trace's branch. */
enum run {
	RUN_UNKNOWN, /* - */
	RUN_INVALID, /* ! */
	RUN_TO_END,
};

/*
 * trace:   a branch `from` -> `to`, then a run from `to` to `end`. Either module may be
 *          MODULE_NONE, with offset 0. KIND_NONE, _ENTERED and _RETURNED have no `from`.
 * ip:      `from` alone.
 * load:    the instruction `from`, and `data` in the coordinates of its mapping.
 * context: the range or branch `from` -> `to` under `callers`. `to_module` is the module;
 *          `from_module` is the same, or MODULE_NONE for a branch from outside.
 * Fields that a type does not use are 0.
 */
struct record {
	uint64_t count, mispredicts;
	uint64_t from;
	union {
		uint64_t to, data;
	};
	uint64_t end;
	uint32_t from_module, to_module;
	uint32_t callers; /* a number in the profile's `callers` */
	uint8_t type;	  /* enum record_type */
	uint8_t kind;	  /* enum kind */
	uint8_t run;	  /* enum run */
};

extern const char *const record_type_names[RECORD_TYPES];
extern const char *const kind_names[KINDS];

bool kind_parse(struct span name, uint8_t *kind);

static inline bool trace_has_branch(const struct record *trace)
{
	return trace->kind < KIND_NONE || trace->kind == KIND_DECLARED_RET;
}

#define ORDER_BY(field)           \
	if (a->field != b->field) \
	return a->field < b->field ? -1 : 1

/* Orders records by all but their counts. */
static inline int record_compare(const struct record *a, const struct record *b)
{
	ORDER_BY(type);
	ORDER_BY(from_module);
	ORDER_BY(from);
	ORDER_BY(to_module);
	ORDER_BY(to);
	ORDER_BY(run);
	ORDER_BY(end);
	ORDER_BY(kind);
	ORDER_BY(callers);
	return 0;
}

#undef ORDER_BY

/* Sorts, and sums equal records. The first `sorted` are already so. Returns how many are left. */
size_t records_sum(struct record *records, size_t count, size_t sorted);

/* Counts never wrap: these die instead. */
uint64_t count_add(uint64_t a, uint64_t b);
uint64_t count_multiply(uint64_t a, uint64_t b);
void record_add(struct record *sum, const struct record *equal);
