#include "cli/llvm_syntax.h"

#include <strings.h>

bool llvm_value_is_switch(const char *value, bool *is_on)
{
	*is_on = !strcmp(value, "1") || !strcasecmp(value, "true");
	return *is_on || !strcmp(value, "0") || !strcasecmp(value, "false");
}

/* What follows the dashes, up to any equals sign. */
static struct span name_in(const char *word)
{
	return (struct span){word + 1 + (word[1] == '-'), strchrnul(word, '=')};
}

static const struct cli_option *option_named(struct span name, const struct cli_option *options,
					     size_t count)
{
	for (const struct cli_option *option = options; option < options + count; option++)
		if (span_is(name, option->name) ||
		    (span_length(name) == 1 && *name.at == option->letter))
			return option;
	return NULL;
}

struct llvm_option llvm_option_take(char ***words, const struct cli_option *options, size_t count)
{
	const char *word = *(*words)++;
	struct span name = name_in(word);
	struct llvm_option taken = {.option = option_named(name, options, count),
				    .value = *name.end ? name.end + 1 : NULL};
	bool is_on = true;

	if (!taken.option)
		return taken;
	if (!taken.option->value_name) {
		if (taken.value && !llvm_value_is_switch(taken.value, &is_on))
			die_usage("bad value in %s", printable(word));
		taken.value = is_on ? NULL : taken.value;
	} else if (*taken.option->value_name != '[') {
		if (!taken.value && **words)
			taken.value = *(*words)++;
		if (!taken.value || !*taken.value)
			die_usage("%s needs a value",
				  printable_span((struct span){word, name.end}));
	}
	return taken;
}

/* Whether `value` is the word or its first letter. */
static bool spells(const char *value, const char *word)
{
	return !strcasecmp(value, word) || !strcasecmp(value, (char[]){*word, '\0'});
}

struct llvm_option gflags_option_take(char ***words, const struct cli_option *options, size_t count)
{
	struct span name = name_in(**words);
	bool is_negated =
		!*name.end && !option_named(name, options, count) && span_take(&name, "no");
	const struct cli_option *option = option_named(name, options, count);
	const char *value = is_negated ? "no" : name.end + !!*name.end;
	bool is_on = spells(value, "yes") || spells(value, "true"),
	     is_off = spells(value, "no") || spells(value, "false");

	if (!option || option->value_name || !(is_on || is_off))
		return llvm_option_take(words, options, count);
	++*words;
	return (struct llvm_option){.option = option, .value = is_off ? value : NULL};
}
