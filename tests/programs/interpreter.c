/* A stack machine, for what compilers make of C: jump tables, computed gotos and cold paths. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long stack[64];
static int depth;

__attribute__((cold, noinline)) static void complain(const char *what)
{
	fprintf(stderr, "%s at depth %d\n", what, depth);
}

__attribute__((noinline)) static long apply(char operation, long a, long b)
{
	switch (operation) {
	case '*':
		return a * b;
	case '+':
		return a + b;
	case ',':
		a = labs(a);
		/* fall through */
	case '-':
		return a - b;
	case '.':
		return printf("%ld\n", a);
	case '/':
		if (!b) {
			complain("division by zero");
			b = 1;
		}
		return a / b;
	default:
		abort();
	}
}

__attribute__((noinline)) long run(const char *program)
{
	static void *const handlers[] = {&&done, &&number, &&operation};

	for (;; program++) {
		goto *handlers[!*program ? 0 : *program >= '0' ? 1 : 2];
	number:
		stack[depth++] = *program - '0';
		continue;
	operation:
		if (depth < 2) {
			complain("too few numbers");
			continue;
		}
		depth--;
		stack[depth - 1] = apply(*program, stack[depth - 1], stack[depth]);
	}
done:
	return stack[--depth];
}

static int by_value(const void *a, const void *b)
{
	return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
	long results[8];

	for (int i = 0; i < 8; i++)
		results[i] = run(argc > 1 ? argv[1] : "12+3*4-5,2/") * (i % 3);
	qsort(results, 8, sizeof(*results), by_value);
	printf("%ld\n", results[7]);
	return 0;
}
