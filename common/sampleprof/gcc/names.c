#include "sampleprof/gcc/names.h"

#include "binary/demangler.h"
#include "binary/symbol_name.h"

enum {
	LONGEST_STRUCTOR = 16 << 10 /* the demangler's stack grows with the name */
};

void gcc_names_at(name_list *names, struct program *program, const struct func_range *part)
{
	const struct symbol *past,
		*symbol = symbols_within(program->symbols, part->start, part->start + 1, &past);
	struct map seen = {0};

	map_insert(&seen, part->function->number);
	for (; symbol != past && symbol->type == STT_FUNC; symbol++) {
		const struct source_function *alias =
			source_functions_add(&program->functions, gcc_name_of_symbol(symbol->name));

		if (!map_find(&seen, alias->number))
			*ARRAY_PUSH(*names) = alias;
		map_insert(&seen, alias->number);
	}
	map_release(&seen);
}

/* The digit in its name, or 0 for a function that is no such variant. */
static char variant_of(const char *name)
{
	enum gnu_v3_ctor_kinds constructor = is_gnu_v3_mangled_ctor(name);
	enum gnu_v3_dtor_kinds destructor = is_gnu_v3_mangled_dtor(name);

	if (constructor == gnu_v3_base_object_ctor || destructor == gnu_v3_base_object_dtor)
		return STRUCTOR_COMPILED;
	if (constructor == gnu_v3_unified_ctor || destructor == gnu_v3_unified_dtor)
		return STRUCTOR_DECLARED;
	return 0;
}

/* "C4" can also be part of an identifier, so the demangler says which one is the variant. */
const struct source_function *gcc_structor(struct program *program,
					   const struct source_function *function,
					   enum structor_variant variant)
{
	char other = variant == STRUCTOR_COMPILED ? STRUCTOR_DECLARED : STRUCTOR_COMPILED;
	const char *known = function->name;

	if ((!strstr(known, (char[]){'C', other, 0}) && !strstr(known, (char[]){'D', other, 0})) ||
	    strlen(known) > LONGEST_STRUCTOR || variant_of(known) != other)
		return function;

	char *name = xstrdup(known);

	for (char *digit = name; (digit = strchr(digit + 1, other)); *digit = other) {
		*digit = (char)variant;
		if (strchr("CD", digit[-1]) && variant_of(name) == (char)variant) {
			function = source_functions_add(&program->functions, span_of(name));
			break;
		}
	}
	free(name);
	return function;
}

/* The first instructions can be those of an inlined call. */
static const char *file_of(struct program *program, const struct func_range *part)
{
	for (uint64_t vaddr = part->start; vaddr < part->end; vaddr++) {
		const struct scope *scope = debug_info_scope(program->debug, vaddr);
		struct source_line line;

		if (scope && !scope->caller && debug_info_line(program->debug, vaddr, &line))
			return line.path ? span_base_name(span_of(line.path)).at : NULL;
	}
	return NULL;
}

/* GCC keeps one file for each name, so the names must differ too. It strips this suffix. */
const struct source_function *gcc_function_of_file(struct program *program,
						   const struct func_range *part)
{
	const char *file = file_of(program, part);

	if (!file)
		return part->function;

	char *name = xasprintf("%s.lto_priv.%u", part->function->name,
			       (uint32_t)hash_bytes(file, strlen(file)));
	struct source_function *function = source_functions_add(&program->functions, span_of(name));

	free(name);
	function->file = file;
	return function;
}
