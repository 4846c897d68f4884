#include "bolt/code.h"

void bolt_code_init(struct bolt_code *code, struct binary *binary)
{
	*code = (struct bolt_code){.binary = binary,
				   .functions = binary_functions(binary),
				   .lacks_translation = bolt_lacks_translation(binary)};
	bat_init(&code->bat, binary);
}

void bolt_code_release(struct bolt_code *code)
{
	bat_release(&code->bat);
}

/* A static program's GOT may hold this address for some data, so BOLT dare not move it. */
static bool is_static_init(const struct functions *functions, const struct function *function)
{
	const struct elf_file *file = functions->file;

	return !file->is_dynamic && function->symbol != SYMBOL_NONE &&
	       !strcmp(function->name, "_init") &&
	       !functions->symbols->list.items[function->symbol].number &&
	       elf_section_holding(file, function->vaddr) == elf_section_named(file, ".init");
}

/* The causes for which BOLT calls BinaryFunction::setIgnored(), or gives up in disassemble(). */
static bool is_ignored(const struct xrefs *xrefs, const struct function *function)
{
	size_t index = function_index(xrefs->functions, function);
	unsigned traits = xrefs->traits[index];

	if (function_is_plt(function) || function->overlaps ||
	    is_static_init(xrefs->functions, function) ||
	    traits & (TRAIT_UNDECODABLE | TRAIT_HAS_SHORT_LOOP))
		return true;
	if (!xrefs->has_relocations)
		return xrefs->groups[index];
	return traits & TRAIT_PADDING_HOLDS_CODE && !(traits & TRAIT_PADDING_REFERENCED);
}

/* As in BinaryContext::processInterproceduralReferences() and adjustCodePadding(). */
static bool padding_is_in_use(const struct xrefs *xrefs, const struct function *function)
{
	unsigned traits = xrefs->traits[function_index(xrefs->functions, function)];

	return traits & TRAIT_PADDING_REFERENCED ||
	       (traits & TRAIT_PADDING_HOLDS_CODE && !is_ignored(xrefs, function));
}

const struct function *bolt_function_at(const struct bolt_code *code, uint64_t vaddr)
{
	const struct function *function = function_at(code->functions, vaddr);

	if (function && !function_holds(function, vaddr) &&
	    padding_is_in_use(binary_xrefs(code->binary), function))
		return NULL;
	return function;
}

void bolt_blocks_find(struct blocks *blocks, const struct bolt_code *code,
		      const struct function *function)
{
	const struct xrefs *xrefs = binary_xrefs(code->binary);

	blocks->list.count = 0;
	blocks->is_simple = false;
	if (code->lacks_translation ? !function_is_plt(function) : !is_ignored(xrefs, function))
		blocks_find(blocks, xrefs, function);
}

static size_t home_of(const struct bolt_code *code, const struct function *function,
		      const struct bat_function *moved)
{
	const struct function *parent = moved ? function_at(code->functions, moved->parent) : NULL;

	return function_index(code->functions, parent ? parent : function);
}

size_t bolt_home(const struct bolt_code *code, const struct function *function)
{
	return home_of(code, function, bat_function_at(&code->bat, function->vaddr));
}

uint32_t bolt_function_number(const struct bolt_code *code, uint64_t vaddr)
{
	const struct function *function = bolt_function_at(code, vaddr);

	return function ? (uint32_t)function_index(code->functions, function) + 1 : 0;
}

uint64_t bolt_location_at(const struct bolt_code *code, uint64_t vaddr, bool is_source)
{
	return bolt_location_in(code, bolt_function_number(code, vaddr), vaddr, is_source);
}

uint64_t bolt_location_in(const struct bolt_code *code, uint32_t number, uint64_t vaddr,
			  bool is_source)
{
	if (!number)
		return BOLT_LOCATION_UNKNOWN;
	const struct function *function = &code->functions->list.items[number - 1];
	const struct bat_function *moved = bat_function_at(&code->bat, function->vaddr);
	uint32_t offset = (uint32_t)(vaddr - function->vaddr);

	if (!moved)
		return bolt_location_make(number - 1, offset);
	return bolt_location_make(home_of(code, function, moved),
				  bat_translate(&code->bat, moved, offset, is_source));
}
