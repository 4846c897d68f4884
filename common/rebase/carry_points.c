/* Plain samples and loads, each of which is one instruction. */
#include "rebase/carrier.h"

#include "base/names.h"
#include "base/search.h"
#include "binary/jump_table.h"
#include "binary/symbol_name.h"

static void emit(struct carrier *carrier, const struct trace *trace, const struct place *place,
		 uint64_t data_vaddr)
{
	struct record record = *trace_record(carrier->old, trace);

	carrier_set_from(carrier, &record, place->new);
	if (record.type == RECORD_LOAD)
		record.data = record.from + (data_vaddr - place->new);
	record_table_add(&carrier->output->records, &record);
	carrier_account(carrier, place->fate, trace->count);
}

static void drop(struct carrier *carrier, const struct trace *trace, const struct place *place)
{
	carrier_account(carrier, MIN(place->fate, FATE_NO_CODE), trace->count);
}

void carry_samples(struct carrier *carrier)
{
	ARRAY_EACH(sample, carrier->old->traces[RECORD_IP]) {
		const struct place *place = code_map_at(&carrier->map, sample->to);

		if (place->new == OUTSIDE)
			drop(carrier, sample, place);
		else
			emit(carrier, sample, place, 0);
	}
}

/* Compilers number the static variables of functions: count.3. */
static uint64_t variable_key(const struct symbol *symbol)
{
	struct span stem = symbol_stem(symbol->name);

	return hash_bytes(stem.at, span_length(stem)) + symbol->size +
	       (symbol->file ? hash_bytes(symbol->file, strlen(symbol->file)) : 0);
}

/* From the key of each variable to its address, or to OUTSIDE if there are several. */
static void list_variables(struct map *variables, const struct symbols *symbols)
{
	ARRAY_EACH(symbol, symbols->list) {
		if (symbol->type != STT_OBJECT)
			continue;
		uint64_t *vaddr = map_insert(variables, variable_key(symbol));

		*vaddr = *vaddr && *vaddr != symbol->vaddr ? OUTSIDE : symbol->vaddr;
	}
}

static uint64_t in_variable(struct carrier *carrier, const struct map *variables, uint64_t vaddr)
{
	const struct symbol *symbol = symbol_holding(binary_symbols(carrier->old->binary), vaddr);

	if (!symbol)
		return OUTSIDE;
	const uint64_t *start = map_find(variables, variable_key(symbol));

	return start && *start != OUTSIDE ? *start + (vaddr - symbol->vaddr) : OUTSIDE;
}

static size_t owner_at(const struct xrefs *xrefs, uint64_t vaddr)
{
	return function_index(xrefs->functions, function_at(xrefs->functions, vaddr));
}

/* The load is in a function that has not changed, so its tables are the same, and in one order. */
static uint64_t in_jump_table(struct carrier *carrier, const struct place *place, uint64_t vaddr)
{
	const struct xrefs *old = binary_xrefs(carrier->old->binary);
	const struct jump_table *table = ARRAY_FLOOR(old->tables, vaddr, vaddr);

	if (!table || table->owner != owner_at(old, place->old) ||
	    vaddr - table->vaddr >= jump_table_size(old, table))
		return OUTSIDE;
	const struct xrefs *now = binary_xrefs(carrier->new);
	size_t owner = owner_at(now, place->new);
	uint64_t group = xrefs_group(now, owner);

	ARRAY_EACH_EQUAL(member, now->tables_by_group, key, group) {
		const struct jump_table *other = &now->tables.items[member->item];

		if (other->owner == owner && other->number == table->number)
			return other->vaddr + (vaddr - table->vaddr);
	}
	return OUTSIDE;
}

static uint64_t data_now(struct carrier *carrier, const struct map *variables,
			 const struct place *place, uint64_t vaddr)
{
	const struct elf_file *old = &carrier->old->binary->file, *new = &carrier->new->file;

	if (carrier->map.is_identity)
		return vaddr;
	/* The heap and the stack are in neither build. */
	if (!elf_section_holding(old, vaddr))
		return elf_section_holding(new, vaddr) ? OUTSIDE : vaddr;

	uint64_t found = in_variable(carrier, variables, vaddr);

	if (found != OUTSIDE || place->fate != FATE_EXACT)
		return found;
	if (instruction_at(old, place->old).target == vaddr)
		return instruction_at(new, place->new).target;
	return in_jump_table(carrier, place, vaddr);
}

void carry_loads(struct carrier *carrier)
{
	const trace_list *loads = &carrier->old->traces[RECORD_LOAD];
	struct map variables = {0};

	if (loads->count)
		list_variables(&variables, binary_symbols(carrier->new));
	ARRAY_EACH(load, *loads) {
		const struct place *place = code_map_at(&carrier->map, load->to);
		uint64_t data = load_data_vaddr(trace_record(carrier->old, load), load->to);

		if (place->does_the_same &&
		    (data = data_now(carrier, &variables, place, data)) != OUTSIDE)
			emit(carrier, load, place, data);
		else
			drop(carrier, load, place);
	}
	map_release(&variables);
}
