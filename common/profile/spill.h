/* Sorted runs of records, all in one scratch file, which is their only descriptor. */
#pragma once

#include "profile/record.h"

struct spill;

/* It may change the counts of the record. */
typedef bool record_test(void *context, struct record *record);
typedef void records_visitor(void *context, struct record *records, size_t count);

struct spill *spill_open(void);
/* Adds a run of sorted, distinct records. Runs are merged from time to time, so they stay few. */
void spill_add(struct spill *spill, const struct record *records, size_t count);
/* Merges all runs into one, of the sums that pass `keep` (NULL keeps all). */
void spill_compact(struct spill *spill, record_test *keep, void *context);
/* Shows the sum of all runs in order, a block at a time, which `visit` may change. */
void spill_visit(struct spill *spill, records_visitor *visit, void *context);
void spill_release(struct spill *spill);
