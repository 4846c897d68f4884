#include "rebase/features.h"

#include <ctype.h>

#include "base/names.h"
#include "base/search.h"
#include "binary/symbol_name.h"

enum {
	STRING_LIMIT = 64, /* the bytes that tell one string from another */
	RUST_HASH_LENGTH = sizeof("17h0123456789abcdefE") - 1,
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product =
		(unsigned __int128)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xc2b2ae3d27d4eb4f);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t lasting_name(const char *name)
{
	struct span cut = symbol_cut(span_of(name), SUFFIXES_THAT_VARY);

	if (span_length(cut) > RUST_HASH_LENGTH && span_starts(cut, "_ZN") &&
	    !memcmp(cut.end - RUST_HASH_LENGTH, "17h", 3))
		cut.end -= RUST_HASH_LENGTH;
	return hash_bytes(cut.at, span_length(cut));
}

static uint64_t string_reference(const struct elf_section *section, uint64_t vaddr)
{
	if (!section->bytes || section->flags & SHF_WRITE)
		return 0;
	const uint8_t *text = section->bytes + (vaddr - section->vaddr);
	size_t limit = MIN(STRING_LIMIT, section->vaddr + section->size - vaddr), length = 0;

	while (length < limit && (isprint(text[length]) || isspace(text[length])))
		length++;
	return length == STRING_LIMIT || (length && length < limit && !text[length])
		       ? hash_bytes(text, length)
		       : 0;
}

static uint64_t data_reference(const struct functions *functions, uint64_t vaddr)
{
	const struct symbol *symbol = symbol_holding(functions->symbols, vaddr);

	if (symbol) {
		struct span stem = symbol_stem(symbol->name);

		return mix(hash_bytes(stem.at, span_length(stem)), vaddr - symbol->vaddr);
	}
	const struct elf_section *section = elf_section_holding(functions->file, vaddr);

	return section ? string_reference(section, vaddr) : 0;
}

static bool jumps_within(const struct flow_graph *graph, const struct step *step)
{
	if (!step_has_jump_target(step))
		return false;
	return graph->edges.items[graph->nodes.items[step->node].out_end - 1].to != GRAPH_NONE;
}

uint64_t step_reference(const struct flow_graph *graph, const struct step *step)
{
	uint64_t vaddr = step->target ? step->target : step->operation.address;

	if (!vaddr || jumps_within(graph, step))
		return 0;
	const struct function *function = function_at(graph->xrefs->functions, vaddr);

	if (function)
		return *function->name ? lasting_name(function->name) : 0;
	/* A jump table may happen to look like a string. */
	return ARRAY_FIND(graph->xrefs->tables, vaddr, vaddr)
		       ? 0
		       : data_reference(graph->xrefs->functions, vaddr);
}

bool step_does_work(const struct flow_graph *graph, const struct step *step)
{
	return step->flow != FLOW_NOP && !(step->flow == FLOW_JUMP && jumps_within(graph, step));
}

static void add(feature_list *features, enum feature_kind kind, uint64_t hash, uint64_t item)
{
	*ARRAY_PUSH(*features) =
		(struct sort_key){(hash & ~(uint64_t)FEATURE_KIND_MASK) | kind, item};
}

void features_add(feature_list *features, const struct flow_graph *graph, uint32_t node,
		  uint64_t item)
{
	size_t first = features->count;
	uint64_t sequence = 0;

	EACH_STEP(step, graph, node) {
		const struct operation *operation = &step->operation;

		if (!step_does_work(graph, step))
			continue;
		uint64_t reference = step_reference(graph, step);
		uint64_t constants = (uint64_t)operation->offset << 32 | operation->immediate;

		add(features, operation->is_copy ? FEATURE_COPY : FEATURE_OPCODE,
		    mix(operation->opcode, 0), item);
		if (!step->target)
			add(features, FEATURE_REGISTERS,
			    mix(operation->opcode, operation->registers), item);
		if (operation->offset)
			add(features, FEATURE_CONSTANT, mix(operation->offset, 0), item);
		if (operation->immediate)
			add(features, FEATURE_CONSTANT, mix(0, operation->immediate), item);
		if (reference)
			add(features, FEATURE_REFERENCE, reference, item);
		/* A sum, as instructions are often only scheduled differently. */
		if (!operation->is_copy)
			sequence += mix(operation->opcode ^ reference, constants);
	}
	if (features->count > first)
		add(features, FEATURE_SEQUENCE, sequence, item);
}
