/* Reading jump tables, as BOLT's BinaryContext::analyzeJumpTable() does. */
#pragma once

#include "binary/xrefs.h"

/* Fills `table` if the data at `vaddr` starts like a jump table of `owner`. */
bool jump_table_probe(struct jump_table *table, const struct xrefs *xrefs,
		      const struct function *owner, uint64_t vaddr, bool relative);
/* Puts the tables that were found in order, once each, and ends each where the next starts. */
void jump_tables_settle(struct xrefs *xrefs);

/* Where an entry leads; 0 if that is no part of the owner, which means that the table has ended. */
uint64_t jump_table_entry(const struct xrefs *xrefs, const struct jump_table *table, size_t index);
/* In bytes. */
uint64_t jump_table_size(const struct xrefs *xrefs, const struct jump_table *table);
