/* A calculator, in two units: recursion, inlining, callbacks, tail calls and a cold path. */
#pragma once

struct parser {
	const char *at;
	int depth;
};

long parse_sum(struct parser *parser);

static inline int accept(struct parser *parser, char wanted)
{
	while (*parser->at == ' ')
		parser->at++;
	if (*parser->at != wanted)
		return 0;
	parser->at++;
	return 1;
}
