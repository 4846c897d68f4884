#include "recording/branch_filter.h"

#include "base/memory.h"

uint64_t branch_filter_parse(struct span text)
{
	/* By the number of the bit. */
	static const char *const names[] = {
		"USER",	    "KERNEL", "HV",    "ANY",  "ANY_CALL",   "ANY_RETURN", "IND_CALL",
		"ABORT_TX", "IN_TX",  "NO_TX", "COND", "CALL_STACK", "IND_JUMP",   "CALL",
	};
	uint64_t type = 0;

	if (span_to_decimal(text, &type))
		return type;
	while (!span_empty(text)) {
		struct span name = span_take_until(&text, '|');

		for (size_t bit = 0; bit < COUNT_OF(names); bit++)
			type |= (uint64_t)span_is(name, names[bit]) << bit;
	}
	return type;
}

void complain_of_branch_filter(const char *input_name, bool strict)
{
	complain(strict,
		 "%s: recorded with a branch filter other than '-j any', so what ran between its "
		 "branches is unknown",
		 input_name);
}
