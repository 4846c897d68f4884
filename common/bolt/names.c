#include "bolt/names.h"

#include "binary/linker_names.h"

static void put_bare_name(struct buffer *out, const struct symbol *symbol)
{
	/* LLVM's assembler would take .L for a private label, so BOLT makes it "PG.L". */
	if (!strncmp(symbol->name, ".L", 2))
		buffer_put(out, "PG");
	buffer_put(out, *symbol->name ? symbol->name : "ANONYMOUS");
}

void bolt_name_of_symbol(struct buffer *out, const struct symbol *symbol)
{
	put_bare_name(out, symbol);
	if (symbol->number) {
		buffer_put_char(out, *symbol->name ? '/' : '.');
		buffer_put_decimal(out, symbol->number - !*symbol->name);
	}
}

/* "helper/util.c/1". The symbol must be a function with a `file`. */
static void bolt_name_with_file(struct buffer *out, const struct symbols *symbols,
				const struct symbol *symbol)
{
	uint32_t number = 1;

	for (uint32_t i = symbol->namesake; i != SYMBOL_NONE; i = symbols->list.items[i].namesake) {
		const struct symbol *earlier = &symbols->list.items[i];

		number += earlier->type == STT_FUNC && earlier->file &&
			  !strcmp(earlier->file, symbol->file);
	}
	put_bare_name(out, symbol);
	buffer_printf(out, "/%s/%u", symbol->file, number);
}

void bolt_name_of_function(struct buffer *out, const struct functions *functions,
			   const struct function *function)
{
	if (function->symbol != SYMBOL_NONE) {
		bolt_name_of_symbol(out, &functions->symbols->list.items[function->symbol]);
	} else if (function->origin == ORIGIN_FDE) {
		buffer_put(out, "__BOLT_FDE_FUNCat");
		buffer_put_hex(out, function->vaddr, 1);
	} else {
		buffer_put(out, function->origin == ORIGIN_PLT_SECTION ? "__BOLT_PSEUDO_" : "");
		buffer_put(out, function->name);
	}
	if (function->origin == ORIGIN_PLT_SLOT)
		buffer_put(out, "@PLT");
}

/* Reordering changes the N in name/N, so a rewritten binary's names go by file where they can. */
void bolt_name_for_lookup(struct buffer *out, const struct bolt_code *code,
			  const struct function *function)
{
	const struct symbols *symbols = code->functions->symbols;

	if (code->bat.present && function->origin == ORIGIN_SYMBOL) {
		for (size_t i = function->symbol;
		     i < symbols->list.count && symbols->list.items[i].vaddr == function->vaddr;
		     i++) {
			const struct symbol *alias = &symbols->list.items[i];

			if (alias->type == STT_FUNC && alias->file) {
				bolt_name_with_file(out, symbols, alias);
				return;
			}
		}
	}
	bolt_name_of_function(out, code->functions, function);
}

const char *linker_name_at(const struct functions *functions, uint64_t location)
{
	if (location == BOLT_LOCATION_UNKNOWN)
		return NULL;
	const struct function *function = &functions->list.items[bolt_location_function(location)];

	return function_can_be_named(function) ? function->name : NULL;
}
