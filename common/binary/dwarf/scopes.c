#include "binary/dwarf/scopes.h"

#include "binary/dwarf/ranges.h"

enum {
	NO_SCOPE = -1,
	CHAIN_LIMIT = 16,
};

/* What a DIE does not say of its function, its abstract origin or its declaration may. */
static void describe(struct scope *scope, const struct die *die)
{
	const char *linkage_name = NULL, *name = NULL;
	bool has_line = false;
	struct die next;

	for (int links = 0; links <= CHAIN_LIMIT; links++, die = &next) {
		linkage_name = linkage_name ? linkage_name : die_string(die, DIE_LINKAGE_NAME);
		name = name ? name : die_string(die, DIE_NAME);
		if (!has_line)
			scope->first_line = (uint32_t)die_number(die, DIE_DECL_LINE);
		has_line |= die_has(die, DIE_DECL_LINE);
		if ((linkage_name && has_line) || !die_follow(die, &next))
			break;
	}
	name = linkage_name ? linkage_name : name;
	scope->name = name && *name ? name : NULL;
}

struct reading {
	struct scopes *scopes;
	uint64_t lowest_code;
	ARRAY(ptrdiff_t) callers; /* of each scope, until the list has stopped moving */
};

/* Returns the scope that the DIE's children are in. */
static ptrdiff_t add_scope(void *context, const struct die *die, ptrdiff_t outer)
{
	struct reading *reading = context;
	struct scopes *scopes = reading->scopes;
	bool is_function = die->abbreviation->tag == DW_TAG_subprogram;
	size_t index = scopes->list.count, first = scopes->claims.count;

	if (!is_function && outer == NO_SCOPE)
		return NO_SCOPE; /* its function was discarded */
	die_claim_ranges(die, &scopes->claims, index, reading->lowest_code);

	bool has_code = scopes->claims.count > first;

	if (is_function && !has_code)
		return NO_SCOPE;

	struct scope scope = {.producer = &scopes->producer,
			      .start = has_code ? scopes->claims.items[first].start : 0,
			      .call_file = (uint32_t)die_number(die, DIE_CALL_FILE),
			      .call_line = (uint32_t)die_number(die, DIE_CALL_LINE),
			      .call_discriminator = (uint32_t)die_number(die, DIE_DISCRIMINATOR),
			      .die = die->at};

	describe(&scope, die);
	*ARRAY_PUSH(scopes->list) = scope;
	*ARRAY_PUSH(reading->callers) = is_function ? NO_SCOPE : outer;
	return (ptrdiff_t)index;
}

static void list_scopes(void *context)
{
	struct reading *reading = context;
	struct scope *list;

	die_walk(reading->scopes->unit,
		 TAGS_OF(DW_TAG_subprogram) | TAGS_OF(DW_TAG_inlined_subroutine), add_scope,
		 reading, NO_SCOPE);
	list = reading->scopes->list.items;
	for (size_t i = 0; i < reading->callers.count; i++)
		if (reading->callers.items[i] != NO_SCOPE)
			list[i].caller = &list[reading->callers.items[i]];
}

static void release_reading(void *context)
{
	ARRAY_RELEASE(((struct reading *)context)->callers);
}

/* "GNU C++17 12.2.0 -mtune=generic -O2", or "Debian clang version 22.1.8". */
static struct producer producer_of(const char *text)
{
	struct span rest = span_of(text ? text : "");
	struct producer producer = {0};
	uint64_t major;

	if (!span_take(&rest, "GNU ") || span_is(span_take_word(&rest), "AS")) {
		producer.omits_first_lines = text && strstr(text, "clang version");
		return producer;
	}
	span_take_blanks(&rest);
	if (span_take_decimal(&rest, &major))
		producer.gcc_version = (unsigned)MIN(major, UINT8_MAX);
	return producer;
}

static int compare_parts(const void *left, const void *right)
{
	const struct function_part *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

void scopes_read(struct scopes *scopes, const struct dwarf_unit *unit, uint64_t lowest_code)
{
	struct die root;

	die_read_root(&root, unit);
	scopes->unit = unit;
	scopes->producer = producer_of(die_string(&root, DIE_PRODUCER));
	scopes->producer.unit = die_string(&root, DIE_NAME);
	with_clean_up(list_scopes, release_reading,
		      &(struct reading){.scopes = scopes, .lowest_code = lowest_code});
	ARRAY_EACH(claim, scopes->claims) {
		const struct scope *scope = &scopes->list.items[claim->owner];

		if (scope->caller)
			continue;
		scopes->producer.omits_first_lines &= !scope->first_line;
		if (scope->name)
			*ARRAY_PUSH(scopes->parts) =
				(struct function_part){claim->start, claim->end, scope->name};
	}
	ARRAY_SORT(scopes->parts, compare_parts);
	claims_settle(&scopes->claims, true);
}

void scopes_release(struct scopes *scopes)
{
	ARRAY_RELEASE(scopes->list);
	ARRAY_RELEASE(scopes->claims);
	ARRAY_RELEASE(scopes->parts);
}

/* Returns the line of the class that the DIE's children are members of, or 0. */
static ptrdiff_t note_class_line(void *known, const struct die *die, ptrdiff_t outer)
{
	if (die->abbreviation->tag != DW_TAG_subprogram)
		return (ptrdiff_t)die_number(die, DIE_DECL_LINE);
	if (outer && !die_has(die, DIE_DECL_LINE))
		*map_insert(known, (uintptr_t)die->at) = (uint64_t)outer;
	return 0;
}

/* A DIE does not know its parent, so the unit that declares the function is walked once. */
uint32_t scopes_class_line(const struct scopes *scopes, const struct scope *scope,
			   struct map *known)
{
	const uint64_t tags = TAGS_OF(DW_TAG_subprogram) | TAGS_OF(DW_TAG_structure_type) |
			      TAGS_OF(DW_TAG_class_type) | TAGS_OF(DW_TAG_union_type);
	struct die die;

	die_read(&die, scopes->unit, scope->die);
	for (int links = 0; links < CHAIN_LIMIT && die_follow(&die, &die);)
		links++;
	if (!map_find(known, (uintptr_t)die.unit)) {
		map_insert(known, (uintptr_t)die.unit);
		die_walk(die.unit, tags, note_class_line, known, 0);
	}

	const uint64_t *line = map_find(known, (uintptr_t)die.at);

	return line ? (uint32_t)*line : 0;
}
