#include <stdio.h>
#include <stdlib.h>

#include "calculator.h"

static __attribute__((cold, noinline, noreturn)) void fail(const struct parser *parser)
{
	fprintf(stderr, "cannot parse '%s'\n", parser->at);
	exit(1);
}

/* main.c has another function of this name. */
static __attribute__((noinline)) long scale(long value, int digit)
{
	return value * 10 + digit;
}

static long parse_number(struct parser *parser)
{
	long value = 0;

	if (*parser->at < '0' || *parser->at > '9')
		fail(parser);
	while (*parser->at >= '0' && *parser->at <= '9')
		value = scale(value, *parser->at++ - '0');
	return value;
}

static __attribute__((noinline)) long parse_factor(struct parser *parser)
{
	if (accept(parser, '-'))
		return -parse_factor(parser);
	if (!accept(parser, '('))
		return parse_number(parser);
	parser->depth++;
	long value = parse_sum(parser);

	if (!accept(parser, ')'))
		fail(parser);
	parser->depth--;
	return value;
}

static long parse_product(struct parser *parser)
{
	long value = parse_factor(parser);

	while (accept(parser, '*'))
		value = value * parse_factor(parser) % 1009;
	return value;
}

long parse_sum(struct parser *parser)
{
	long value = parse_product(parser);

	for (;;) {
		if (accept(parser, '+'))
			value += parse_product(parser);
		else if (accept(parser, '-'))
			value -= parse_product(parser);
		else
			return value;
	}
}
