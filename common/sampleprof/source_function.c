#include "sampleprof/source_function.h"

#include "binary/probes.h"
#include "binary/symbol_name.h"

struct source_function *source_functions_add(struct source_functions *functions, struct span name)
{
	uint32_t number = names_add(&functions->names, name);

	if (number == functions->list.count) {
		struct source_function *function = xmalloc(sizeof(*function));

		*function =
			(struct source_function){.name = names_string(&functions->names, number),
						 .number = number,
						 .guid = guid_of(name)};
		*ARRAY_PUSH(functions->list) = function;
	}
	return functions->list.items[number];
}

void source_functions_release(struct source_functions *functions)
{
	ARRAY_EACH(function, functions->list)
		free(*function);
	ARRAY_RELEASE(functions->list);
	names_release(&functions->names);
}

struct span name_trimmed(struct span name)
{
	return symbol_trim(symbol_trim(name, SUFFIX_THINLTO), SUFFIX_PART);
}

struct span name_before_splitting(const char *name)
{
	return symbol_trim(span_of(name), SUFFIX_COROUTINE);
}

struct span gcc_name_of_symbol(const char *symbol)
{
	return symbol_cut(span_of(symbol), SUFFIXES_OF_FRAGMENTS | SUFFIX_PART | SUFFIX_CLONE);
}

struct span name_of_owner(const char *symbol)
{
	return name_trimmed(symbol_trim(name_before_splitting(symbol), SUFFIX_COLD));
}
