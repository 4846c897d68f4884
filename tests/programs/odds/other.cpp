#include "odds.h"

#define DEFINE(name) volatile unsigned name##_yes, name##_no;
CASES(DEFINE)

OPAQUE unsigned mix(unsigned x)
{
	return x * 2654435761u + 1;
}

// odds.cpp has another function of this name.
OPAQUE static unsigned namesake(unsigned i)
{
	if (i % 8)
		far_yes = far_yes + 1;
	else
		far_no = far_no + 1;
	return i;
}

OPAQUE unsigned far_away(unsigned i)
{
	return namesake(i) + 1;
}

unsigned inlined_across_units(unsigned i)
{
	if (i % 6 == 0)
		foreign_yes = foreign_yes + 1;
	else
		foreign_no = foreign_no + 1;
	return i;
}

OPAQUE unsigned unused_twin(unsigned i)
{
	if (i % 5 == 0)
		twin_yes = twin_yes + 1;
	else
		twin_no = twin_no + 1;
	return i;
}
