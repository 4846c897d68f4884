/* Rewrites the records of one old build as records of the new one. */
#pragma once

#include "rebase/code_map.h"

struct carrier {
	const struct resolved_profile *old;
	const bool *is_old; /* by module: whether it is this or any other old build */
	struct binary *new;
	struct target target; /* the new build, with one module */
	struct code_map map;
	struct profile *output; /* takes records and stacks */
	uint64_t *fates;	/* by enum fate: the counts that met it */
};

void carry_traces(struct carrier *carrier);
void carry_samples(struct carrier *carrier);
void carry_loads(struct carrier *carrier);
void carry_contexts(struct carrier *carrier);
void carry_stacks(struct carrier *carrier);

/* The module and offset that a record gives for an address in the new build, or for OUTSIDE. */
static inline struct stack_frame carrier_locate(const struct carrier *carrier, uint64_t new_vaddr)
{
	uint32_t module = carrier->target.modules.items->number;

	if (new_vaddr == OUTSIDE)
		return (struct stack_frame){.module = MODULE_NONE};
	return (struct stack_frame){module, target_offset(&carrier->target, module, new_vaddr)};
}

static inline void carrier_set_from(const struct carrier *carrier, struct record *record,
				    uint64_t new_vaddr)
{
	struct stack_frame from = carrier_locate(carrier, new_vaddr);

	record->from_module = from.module;
	record->from = from.offset;
}

static inline void carrier_set_to(const struct carrier *carrier, struct record *record,
				  uint64_t new_vaddr)
{
	struct stack_frame to = carrier_locate(carrier, new_vaddr);

	record->to_module = to.module;
	record->to = to.offset;
}

static inline void carrier_account(struct carrier *carrier, enum fate fate, uint64_t count)
{
	carrier->fates[fate] = count_add(carrier->fates[fate], count);
}

/* Where the branch from one place to another leads now; OUTSIDE if it can no longer be taken. */
uint64_t branch_destination(const struct place *from, const struct place *to, enum flow flow);
/* Where a range in an intact function ends now; OUTSIDE if it is no range any more. */
uint64_t range_end(const struct carrier *carrier, const struct place *start,
		   const struct place *end);
