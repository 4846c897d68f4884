/*
 * How often each statement ran. The count of its hottest instruction is a poor guide in GCC's code:
 * the optimiser copies blocks, and gives a moved instruction the line of a neighbour. But GCC also
 * marks the start of each statement in the line table, and those marks stay with their blocks. So a
 * statement counts the runs that enter the blocks with its mark from another line, as in gcov.
 */
#pragma once

#include "sampleprof/source_map.h"

/* One copy of the code at one location of one instance. */
struct statement {
	const struct inline_instance *instance;
	uint64_t location, vaddr;
	uint64_t hottest_instruction, hottest_block, entries;
	const struct source_instruction *last_block; /* with its mark; NULL if it has none */
};

typedef ARRAY(struct statement) statement_list;

static inline uint64_t statement_runs(const struct statement *statement)
{
	return statement->last_block ? MAX(statement->hottest_block, statement->entries)
				     : statement->hottest_instruction;
}

/* Without a mark, the code that never ran may be only a landing pad of a hot statement. */
static inline bool statement_is_cold(const struct statement *statement)
{
	return statement->last_block && !statement_runs(statement) &&
	       !statement->hottest_instruction;
}

/* Those of the functions that ran. The caller releases the list. */
statement_list statements_count(const struct program *program, const struct source_map *source,
				const struct sample_counter *counter);
