#include <stdlib.h>

#include "calculator.h"

static const char *const texts[] = {
	"1 + 2 * 3",	      "(12 + 7) * (3 - -4)",
	"((((5)))) * 66 - 7", "--8 * (2 + (3 * (4 + (5 * 6))))",
	"1234567 - 89 * 10",
};

static int visits;

static __attribute__((noinline)) long scale(long value, int digit)
{
	return value % 7 ? value + digit : value / 7;
}

static __attribute__((noinline)) long doubled(long value)
{
	return scale(2 * value, (int)value & 3);
}

static __attribute__((noinline)) long counted(long value)
{
	return value + __atomic_add_fetch(&visits, 1, __ATOMIC_SEQ_CST);
}

static int compare(const void *a, const void *b)
{
	return (int)(scale(*(const long *)a, 1) - scale(*(const long *)b, 2));
}

static long (*volatile const finishers[])(long) = {doubled, counted, doubled};

int main(int argc, char **argv)
{
	long values[8] = {0}, sum = 0;

	for (int round = 0; round < 40; round++) {
		struct parser parser = {argc > 1 ? argv[1] : texts[round % 5], 0};

		values[round % 8] = finishers[round % 3](parse_sum(&parser));
		if (round % 8 == 7)
			qsort(values, 8, sizeof(*values), compare);
		for (int i = 0; i < round % 8; i++)
			sum += values[i];
	}
	return sum == 42;
}
