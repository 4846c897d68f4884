/* Counted records. pa(5) gives their text. */
#pragma once

#include <assert.h>

#include "base/span.h"
#include "profile/module.h"

enum record_type {
	RECORD_TRACE,
	RECORD_IP,
	RECORD_LOAD,
	RECORD_CONTEXT,
	RECORD_STACK,
	RECORD_TYPES,
	RECORD_ANY = RECORD_TYPES, /* where a type can be chosen, no choice */
};

/* A set of types has RECORDS_OF() each. A type has room for this many bits where records sort. */
#define RECORDS_OF(type) (1U << (type))
#define RECORD_TYPE_BITS 4
static_assert(RECORD_TYPES <= 1 << RECORD_TYPE_BITS, "a type must fit the sort key");

/* Up to KIND_NO_TX, these are the kernel's branch type numbers. */
enum branch_kind {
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
	KIND_NONE,			   /* a range with no branch before it; BOLT's F */
	KIND_ENTERED,			   /* BOLT's f */
	KIND_RETURNED,			   /* BOLT's r */
	KIND_DECLARED_RET,		   /* BOLT's R */
	KIND_RANGE,			   /* context records have these two */
	KIND_BRANCH,
	KINDS,
};

/* What is known of the straight-line code after a trace's branch. */
enum range_state {
	RANGE_UNKNOWN, /* - */
	RANGE_INVALID, /* ! */
	RANGE_TO_END,
};

/*
 * trace:   a branch `from` -> `to`, then a range from `to` to `end`. Either module may be
 *          MODULE_NONE, with offset 0. KIND_NONE, _ENTERED and _RETURNED have no `from`.
 * ip:      `from` alone.
 * load:    the instruction `from`, and `data` in the coordinates of its mapping.
 * context: the range or branch `from` -> `to` under the callers in `stack`. `to_module` is the
 *          module; `from_module` is the same, or MODULE_NONE for a branch from outside.
 * stack:   a sample at `from` under the callers in `stack`, and perhaps under a `command`.
 * Fields that a type does not use are 0.
 */
struct record {
	uint64_t count, mispredicts;
	uint64_t from;
	union {
		struct {
			union {
				uint64_t to, data;
			};
			uint64_t end;
		};
		char command[2 * sizeof(uint64_t)]; /* a string, padded with zeros */
	};
	uint32_t from_module, to_module;
	uint32_t stack; /* a number in the profile's `stacks`, or STACK_EMPTY */
	uint8_t type;	/* enum record_type */
	uint8_t kind;	/* enum branch_kind */
	uint8_t range;	/* enum range_state */
};

extern const char *const record_type_names[RECORD_TYPES];
/* The fold that makes each type. It tallies NAME.samples, NAME.used and NAME.dropped.REASON. */
extern const char *const fold_names[RECORD_TYPES];
extern const char *const branch_kind_names[KINDS];

bool branch_kind_parse(struct span name, enum branch_kind first, enum branch_kind last,
		       uint8_t *kind);

/* A trace or context record of this kind has a branch, and not only a range. */
static inline bool kind_has_branch(enum branch_kind kind)
{
	return kind < KIND_NONE || kind == KIND_DECLARED_RET || kind == KIND_BRANCH;
}

/* An interrupt or a fault, which can strike at any instruction. */
static inline bool kind_is_interrupt(enum branch_kind kind)
{
	return kind >= KIND_IRQ && kind < KIND_UNTAKEN;
}

/* The kernel keeps only 15 bytes of a command's name, and so does this. */
static inline void record_set_command(struct record *stack, struct span command)
{
	memset(stack->command, 0, sizeof(stack->command));
	if (!span_empty(command))
		memcpy(stack->command, command.at,
		       strnlen(command.at, MIN(span_length(command), sizeof(stack->command) - 1)));
}

/* Whether a record of this type is of samples that each hit one instruction. */
static inline bool type_is_of_samples(enum record_type type)
{
	return type == RECORD_IP || type == RECORD_STACK;
}

/* Any record in the form of a trace: a plain sample or a load is a range of one instruction. */
static inline struct record record_as_trace(const struct record *record)
{
	struct record trace = *record;

	if (record->type == RECORD_TRACE || record->kind == KIND_BRANCH)
		return trace;
	trace.kind = KIND_NONE;
	trace.range = RANGE_TO_END;
	trace.to_module = record->from_module;
	trace.to = record->from;
	trace.end = record->type == RECORD_CONTEXT ? record->to : record->from;
	trace.from_module = MODULE_NONE;
	trace.from = 0;
	return trace;
}

#define ORDER_BY(field)           \
	if (a->field != b->field) \
	return a->field < b->field ? -1 : 1

/* Orders records by all but their counts. Call stacks go from the outermost frame in. */
static inline int record_compare(const struct record *a, const struct record *b)
{
	ORDER_BY(type);
	if (a->type == RECORD_STACK)
		ORDER_BY(stack);
	ORDER_BY(from_module);
	ORDER_BY(from);
	ORDER_BY(to_module);
	ORDER_BY(to);
	ORDER_BY(range);
	ORDER_BY(end);
	ORDER_BY(kind);
	ORDER_BY(stack);
	return 0;
}

#undef ORDER_BY

/* The same, for qsort. */
static inline int record_order(const void *a, const void *b)
{
	return record_compare(a, b);
}

/* Sorts, and sums equal records. The first `sorted` are already so. Returns how many are left. */
size_t records_sum(struct record *records, size_t count, size_t sorted);

/* Counts never wrap: these die instead. */
uint64_t count_add(uint64_t a, uint64_t b);
uint64_t count_multiply(uint64_t a, uint64_t b);
void record_add(struct record *sum, const struct record *equal);
noreturn void die_of_count_overflow(void);

/* `count` times a fraction of at most 1, rounded down. */
static inline uint64_t count_scale(uint64_t count, uint64_t part, uint64_t whole)
{
	return (uint64_t)((unsigned __int128)count * part / whole);
}

/* For statistics, which stop at the limit and do not stop the tool. */
static inline void weight_add(uint64_t *sum, uint64_t weight)
{
	if (__builtin_add_overflow(*sum, weight, sum))
		*sum = UINT64_MAX;
}
