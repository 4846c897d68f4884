/* Prints each symbol on stdin, and then what is left of it under each of the tools' rules. */
#include <stdio.h>

#include "binary/symbol_name.h"
#include "sampleprof/source_function.h"

static void print(struct span name)
{
	printf(" %.*s", (int)span_length(name), name.at);
}

int main(void)
{
	char name[256];

	while (scanf("%255s", name) == 1) {
		fputs(name, stdout);
		print(symbol_stem(name));
		print(symbol_cut(span_of(name), SUFFIXES_OF_FRAGMENTS));
		print(name_trimmed(span_of(name)));
		print(symbol_cut(span_of(name), ~SUFFIX_COROUTINE));
		putchar('\n');
	}
	return 0;
}
