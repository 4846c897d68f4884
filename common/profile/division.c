#include "profile/division.h"

struct division division_by(uint64_t divisor)
{
	struct division division = {.divisor = divisor};

	for (int type = 0; type < RECORD_TYPES; type++)
		division.remainders[type] = (struct remainders){divisor / 2, divisor / 2};
	return division;
}

static uint64_t divide(uint64_t count, uint64_t divisor, uint64_t *remainder)
{
	uint64_t rest = *remainder + count % divisor;

	*remainder = rest % divisor;
	return count / divisor + rest / divisor;
}

bool record_divide(struct record *record, struct division *division)
{
	struct remainders *remainders = &division->remainders[record->type];

	if (division->divisor == 1 || !record->count)
		return true;
	uint64_t mispredicts =
		divide(record->mispredicts, division->divisor, &remainders->mispredicts);

	record->count = divide(record->count, division->divisor, &remainders->count);
	record->mispredicts = MIN(mispredicts, record->count);
	return record->count;
}

static void divide_each(struct named_counts *counters, uint64_t divisor)
{
	ARRAY_EACH(count, counters->counts)
		*count = divide(*count, divisor, &(uint64_t){divisor / 2});
}

void profile_divide_tallies(struct profile *profile, uint64_t divisor)
{
	divide_each(&profile->tallies, divisor);
	for (int type = 0; type < RECORD_TYPES; type++)
		divide_each(&profile->events[type], divisor);
}
