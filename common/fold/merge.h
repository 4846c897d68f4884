/* The sum of any number of counted profiles, or of fdata profiles, in bounded memory. */
#pragma once

#include "read/operands.h"

struct merge_settings {
	uint64_t min_count;
	uint64_t max_memory; /* bytes, for records */
};

/* Writes no record until every input has been read and every sum is known to fit. */
void merge_operands(FILE *out, const operand_list *operands, const struct merge_settings *settings);
