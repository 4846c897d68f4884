#include "binary/symbol_name.h"

#include "base/memory.h"

static const struct {
	const char *word;
	unsigned alone, numbered; /* its enum suffix, without and with a number after it */
} suffixes[] = {
	{"cold", SUFFIX_COLD, SUFFIX_COLD_NUMBERED},
	{"warm", SUFFIX_COLD, SUFFIX_COLD_NUMBERED},
	{"part", 0, SUFFIX_PART},
	{"llvm", 0, SUFFIX_THINLTO},
	{"isra", 0, SUFFIX_CLONE},
	{"constprop", 0, SUFFIX_CLONE},
	{"lto_priv", 0, SUFFIX_CLONE},
	{"localalias", SUFFIX_CLONE, SUFFIX_CLONE},
	{"__part", 0, SUFFIX_CLONE},
	{"org", 0, SUFFIX_CLONE},
	{"resume", SUFFIX_COROUTINE, 0},
	{"destroy", SUFFIX_COROUTINE, 0},
	{"cleanup", SUFFIX_COROUTINE, 0},
};

/* Takes one byte, a dot or a name's first, and then the word up to the next dot. */
static struct span take_component(struct span *rest)
{
	const char *start = rest->at + !span_empty(*rest),
		   *dot = span_find((struct span){start, rest->end}, ".");

	rest->at = dot ? dot : rest->end;
	return (struct span){start, rest->at};
}

/* Returns the kind of what it takes, or 0. Rust writes ThinLTO's number in hex. */
static unsigned take_suffix(struct span *rest)
{
	struct span word = take_component(rest), after = *rest, number = take_component(&after);

	for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
		if (!span_is(word, suffixes[i].word))
			continue;
		if (span_empty(number) || !span_has_only(number, "0123456789ABCDEF"))
			return suffixes[i].alone;
		*rest = after;
		return suffixes[i].numbered;
	}
	return 0;
}

/* Rust's older names spell :: as two dots, which start no suffix. */
static struct span before_suffix(struct span name, unsigned kinds, bool must_be_last)
{
	struct span rest = name;

	for (take_component(&rest); !span_empty(rest);) {
		const char *dot = rest.at;

		if (take_suffix(&rest) & kinds && dot[-1] != '.' &&
		    (!must_be_last || span_empty(rest)))
			return (struct span){name.at, dot};
	}
	return name;
}

struct span symbol_stem(const char *name)
{
	struct span rest = span_of(name);

	return (struct span){name, take_component(&rest).end};
}

struct span symbol_cut(struct span name, unsigned kinds)
{
	return before_suffix(name, kinds, false);
}

struct span symbol_trim(struct span name, unsigned kinds)
{
	return before_suffix(name, kinds, true);
}
