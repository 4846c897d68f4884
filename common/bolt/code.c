#include "bolt/code.h"

void code_load(struct code *code, const struct functions *functions)
{
	*code = (struct code){functions};
	bat_load(&code->bat, functions->file);
	survey_take(&code->survey, functions);
}

void code_release(struct code *code)
{
	survey_release(&code->survey);
	bat_release(&code->bat);
}

static size_t home_of(const struct code *code, const struct function *function,
		      const struct bat_function *moved)
{
	const struct function *parent = moved ? function_at(code->functions, moved->parent) : NULL;

	return function_index(code->functions, parent ? parent : function);
}

size_t code_home(const struct code *code, const struct function *function)
{
	return home_of(code, function, bat_function_at(&code->bat, function->vaddr));
}

uint32_t code_function_number(const struct code *code, uint64_t vaddr)
{
	const struct function *function = survey_function_at(&code->survey, vaddr);

	return function ? (uint32_t)function_index(code->functions, function) + 1 : 0;
}

uint64_t code_place(const struct code *code, uint64_t vaddr, bool is_source)
{
	return code_place_in(code, code_function_number(code, vaddr), vaddr, is_source);
}

uint64_t code_place_in(const struct code *code, uint32_t number, uint64_t vaddr, bool is_source)
{
	if (!number)
		return PLACE_UNKNOWN;
	const struct function *function = &code->functions->list.items[number - 1];
	const struct bat_function *moved =
		code->bat.present ? bat_function_at(&code->bat, function->vaddr) : NULL;
	uint32_t offset = (uint32_t)(vaddr - function->vaddr);

	return place_make(home_of(code, function, moved),
			  moved ? bat_translate(&code->bat, moved, offset, is_source) : offset);
}

/* A moved function takes its symbol along. At most a jump to it is left, named NAME.org.0. */
bool code_is_abandoned(const struct code *code, uint64_t vaddr)
{
	const struct elf_section *section =
		code->bat.present ? elf_section_holding(code->functions->file, vaddr) : NULL;

	if (!section || strcmp(section->name, ".bolt.org.text") != 0)
		return false;
	const struct function *function = function_at(code->functions, vaddr);

	return !function || function->origin == ORIGIN_FDE ||
	       (vaddr != function->vaddr && span_ends(span_of(function->name), ".org.0"));
}

/* Reordering changes the N in name/N, so a rewritten binary's names go by file where they can. */
void code_put_name(struct buffer *out, const struct code *code, const struct function *function)
{
	const struct symbols *symbols = &code->functions->symbols;

	if (code->bat.present && function->origin == ORIGIN_SYMBOL) {
		for (size_t i = function->symbol;
		     i < symbols->list.count && symbols->list.items[i].vaddr == function->vaddr;
		     i++) {
			const struct symbol *alias = &symbols->list.items[i];

			if (alias->type == STT_FUNC && alias->file) {
				symbol_put_name_with_file(out, symbols, alias);
				return;
			}
		}
	}
	function_put_name(out, code->functions, function);
}
