/* collatz [MILLIONS]: a busy little program, whose calls and their callers are known. */
#include <stdio.h>
#include <stdlib.h>

/* Each stays a function of its own. */
#define STAGE __attribute__((noinline))

static volatile unsigned long peak;

STAGE unsigned long step(unsigned long number)
{
	if (number > peak)
		peak = number;
	return number % 2 ? 3 * number + 1 : number / 2;
}

STAGE unsigned long walk(unsigned long number)
{
	unsigned long steps = 0;

	for (; number != 1; steps++)
		number = step(number);
	return steps;
}

int main(int argc, char **argv)
{
	unsigned long wanted = 1000000 * (argc > 1 ? strtoul(argv[1], NULL, 10) : 20), number = 1;

	for (unsigned long steps = 0; steps < wanted; number++)
		steps += walk(number);
	printf("%lu numbers reach 1, by way of at most %lu\n", number - 1, peak);
	return 0;
}
