#include "rebase/code_map.h"

#include "base/parallel.h"
#include "base/search.h"
#include "base/timing.h"
#include "rebase/features.h"
#include "rebase/pairing.h"
#include "rebase/repair.h"

/* Below this share of the smaller version's code, two functions have only a name in common. */
static const double least_matched = 0.2;

static const struct place nowhere = {.old = OUTSIDE, .new = OUTSIDE, .arrival = OUTSIDE};

/* What one thread works on. */
struct workbench {
	struct flow_graph graphs[BUILDS];
	struct matching matching;
	struct activity changed;
};

struct mapping {
	struct code_map *map;
	const struct xrefs *xrefs[BUILDS];
	struct activity activity; /* of the old build */
	function_pairs pairs;
	struct workbench *benches; /* by thread */
};

const struct place *code_map_at(const struct code_map *map, uint64_t vaddr)
{
	return vaddr == OUTSIDE ? &nowhere : ARRAY_FIND(map->places, old, vaddr);
}

uint64_t code_map_instruction_of(const struct resolved_profile *old, struct stack_frame frame)
{
	uint64_t vaddr = target_vaddr(&old->target, frame.module, frame.offset);
	uint64_t start = vaddr == OUTSIDE ? 0
					  : instruction_map_before(binary_instructions(old->binary),
								   vaddr + 1);

	return start ? start : vaddr;
}

static void mention(struct map *mentioned, uint64_t vaddr)
{
	if (vaddr != OUTSIDE)
		map_insert(mentioned, vaddr);
}

static void mention_frames(struct map *mentioned, const struct resolved_profile *old,
			   const struct record *record, frame_list *frames)
{
	profile_frames(old->profile, record, frames);
	ARRAY_EACH(frame, *frames)
		mention(mentioned,
			record->type == RECORD_STACK
				? code_map_instruction_of(old, *frame)
				: target_vaddr(&old->target, frame->module, frame->offset));
}

static void list_places(struct code_map *map, const struct resolved_profile *old)
{
	struct map mentioned = {0};
	frame_list frames = {0};

	for (enum record_type type = 0; type < RECORD_TYPES; type++) {
		ARRAY_EACH(trace, old->traces[type]) {
			mention(&mentioned, trace->from);
			mention(&mentioned, trace->to);
			mention(&mentioned, trace->end);
			if (type == RECORD_CONTEXT || type == RECORD_STACK)
				mention_frames(&mentioned, old, trace_record(old, trace), &frames);
		}
	}
	ARRAY_RELEASE(frames);
	for (size_t i = 0; i < mentioned.capacity; i++) {
		if (mentioned.slots[i].used) {
			*ARRAY_PUSH(map->places) = nowhere;
			map->places.items[map->places.count - 1].old = mentioned.slots[i].key;
		}
	}
	ARRAY_SORT_BY(map->places, old);
	map_release(&mentioned);
}

static void list_functions(struct mapping *mapping)
{
	const struct xrefs *xrefs = mapping->xrefs[OLD];
	bool *is_listed = xcalloc(xrefs->functions->list.count, sizeof(*is_listed));

	ARRAY_EACH(place, mapping->map->places) {
		const struct function *function = function_at(xrefs->functions, place->old);

		if (!function)
			continue;
		size_t head = xrefs_group(xrefs, function_index(xrefs->functions, function)) - 1;

		if (!is_listed[head])
			*ARRAY_PUSH(mapping->pairs) = (struct function_pair){.old = head};
		is_listed[head] = true;
	}
	free(is_listed);
}

static void take_apart(struct activity *activity, const trace_list *traces)
{
	ARRAY_EACH(trace, *traces) {
		if (trace->from != OUTSIDE && !kind_is_interrupt(trace->kind))
			pairs_append(&activity->branches,
				     &(struct pair){.from = trace->from,
						    .to = trace->to,
						    .count = trace->count,
						    .mispredicts = trace->mispredicts});
		if (trace->to != OUTSIDE && trace->end != OUTSIDE)
			pairs_add(&activity->ranges, trace->to, trace->end, trace->count);
	}
	pairs_sum(&activity->branches);
	pairs_sum(&activity->ranges);
}

/* The index of the instruction that a branch goes to; -1 if that is in another function. */
static ptrdiff_t inner_target(const struct flow_graph *graph, const struct step *step)
{
	const struct step *target =
		step_has_jump_target(step) ? flow_graph_step_at(graph, step->target) : NULL;

	return target ? target - graph->steps.items : -1;
}

static bool have_same_operands(const struct flow_graph graphs[BUILDS], const struct step *old,
			       const struct step *new)
{
	const struct operation *was = &old->operation, *is = &new->operation;

	return was->offset == is->offset && was->immediate == is->immediate &&
	       was->registers == is->registers &&
	       step_reference(&graphs[OLD], old) == step_reference(&graphs[NEW], new);
}

/* FATE_NO_CODE unless the instructions correspond one to one. */
static enum fate compare_in_step(const struct flow_graph graphs[BUILDS])
{
	enum fate fate = FATE_EXACT;

	if (graphs[OLD].steps.count != graphs[NEW].steps.count ||
	    graphs[OLD].parts.count != graphs[NEW].parts.count)
		return FATE_NO_CODE;
	for (size_t i = 0; i < graphs[OLD].steps.count; i++) {
		const struct step *old = &graphs[OLD].steps.items[i],
				  *new = &graphs[NEW].steps.items[i];

		if (old->flow != new->flow || old->operation.opcode != new->operation.opcode ||
		    old->operation.is_negated != new->operation.is_negated ||
		    inner_target(&graphs[OLD], old) != inner_target(&graphs[NEW], new))
			return FATE_NO_CODE;
		if (fate == FATE_EXACT && !have_same_operands(graphs, old, new))
			fate = FATE_MATCHED;
	}
	/* A slot's operand is only its number. */
	return function_is_plt(graphs[OLD].parts.items[0]) ? FATE_EXACT : fate;
}

static bool does_the_same(const struct flow_graph graphs[BUILDS], const struct step *old,
			  const struct step *new)
{
	return old->flow == new->flow &&
	       (flow_is_branch(old->flow) || old->operation.opcode == new->operation.opcode) &&
	       (old->flow != FLOW_CALL ||
		step_reference(&graphs[OLD], old) == step_reference(&graphs[NEW], new));
}

static void place_intact(struct place *place, const struct workbench *bench, const struct step *old)
{
	const struct flow_graph *graphs = bench->graphs;
	ptrdiff_t index = old - graphs[OLD].steps.items;
	const struct step *new = &graphs[NEW].steps.items[index];

	place->new = place->arrival = new->vaddr;
	place->old_target = old->target;
	place->new_target = new->target;
	place->is_intact = true;
	place->does_the_same = does_the_same(graphs, old, new);
	place->follows_other_call = index && !does_the_same(graphs, old - 1, new - 1);
}

static void place_changed(struct place *place, const struct workbench *bench,
			  const struct step *old)
{
	const struct flow_graph *graphs = bench->graphs;
	const struct step *new = matching_new_step(&bench->matching, old);
	uint32_t landing = bench->matching.outlines[OLD].landings[old->node];

	if (graphs[OLD].entry == old->node && old == node_first(&graphs[OLD], old->node))
		place->arrival = node_first(&graphs[NEW], graphs[NEW].entry)->vaddr;
	place->is_replayed = flow_is_direct(old->flow);
	if (new) {
		place->new = new->vaddr;
		place->does_the_same = does_the_same(graphs, old, new);
	} else if (landing == GRAPH_NONE || bench->matching.partners[OLD][landing] == GRAPH_NONE) {
		place->fate = FATE_NO_CODE;
	}
}

static void fill_places(struct code_map *map, const struct workbench *bench, enum fate fate,
			void (*fill)(struct place *place, const struct workbench *bench,
				     const struct step *old))
{
	ARRAY_EACH(part, bench->graphs[OLD].parts) {
		ARRAY_EACH_WITHIN(place, map->places, old, (*part)->vaddr, (*part)->size) {
			const struct step *step =
				flow_graph_step_at(&bench->graphs[OLD], place->old);

			place->fate = step ? fate : FATE_NO_CODE;
			if (step)
				fill(place, bench, step);
		}
	}
}

static double matched_share(const struct workbench *bench)
{
	const struct flow_graph *graphs = bench->graphs;
	double matched = 0;

	for (uint32_t node = 0; node < graphs[NEW].nodes.count; node++)
		matched += bench->matching.confidence[node] *
			   (double)(node_last(&graphs[NEW], node) - node_first(&graphs[NEW], node) +
				    1);
	return matched / (double)MIN(graphs[OLD].steps.count, graphs[NEW].steps.count);
}

static void carry_counts(struct workbench *bench, const struct activity *activity)
{
	struct flow_counts old, new;

	flow_counts_init(&old, &bench->graphs[OLD]);
	flow_counts_init(&new, &bench->graphs[NEW]);
	flow_counts_measure(&old, activity);
	flow_repair(&new, &old, &bench->matching);
	flow_counts_replay(&new, &bench->changed);
	flow_counts_release(&old);
	flow_counts_release(&new);
}

static void map_function(void *context, size_t index, unsigned thread)
{
	struct mapping *mapping = context;
	struct workbench *bench = &mapping->benches[thread];
	const struct function_pair *pair = &mapping->pairs.items[index];

	if (pair->new == GRAPH_NONE)
		return;
	flow_graph_build(&bench->graphs[OLD], mapping->xrefs[OLD], pair->old);
	flow_graph_build(&bench->graphs[NEW], mapping->xrefs[NEW], pair->new);
	if (bench->graphs[OLD].entry == GRAPH_NONE || bench->graphs[NEW].entry == GRAPH_NONE)
		return;

	enum fate fate = compare_in_step(bench->graphs);

	if (fate != FATE_NO_CODE) {
		fill_places(mapping->map, bench, fate, place_intact);
		return;
	}
	matching_find(&bench->matching, bench->graphs);
	if (matched_share(bench) >= least_matched) {
		fill_places(mapping->map, bench, FATE_MATCHED, place_changed);
		carry_counts(bench, &mapping->activity);
	}
	matching_release(&bench->matching);
}

static void clear_bench(struct workbench *bench, struct activity *changed)
{
	ARRAY_APPEND(changed->branches, bench->changed.branches);
	ARRAY_APPEND(changed->ranges, bench->changed.ranges);
	ARRAY_APPEND(changed->returns, bench->changed.returns);
	activity_release(&bench->changed);
	flow_graph_release(&bench->graphs[OLD]);
	flow_graph_release(&bench->graphs[NEW]);
}

static void map_functions(struct code_map *map, const struct resolved_profile *old,
			  struct binary *new)
{
	struct mapping mapping = {.map = map};
	unsigned width = parallel_width();

	timing_phase("disassemble");
	mapping.xrefs[OLD] = binary_xrefs(old->binary);
	mapping.xrefs[NEW] = binary_xrefs(new);
	timing_phase("pair functions");
	list_functions(&mapping);
	functions_pair(&mapping.pairs, mapping.xrefs);
	timing_phase("match and repair");
	take_apart(&mapping.activity, &old->traces[RECORD_TRACE]);
	mapping.benches = xcalloc(width, sizeof(*mapping.benches));
	parallel_for(mapping.pairs.count, map_function, &mapping);
	for (unsigned thread = 0; thread < width; thread++)
		clear_bench(&mapping.benches[thread], &map->changed);
	/* Where only branches were recorded, what ran between them stays unknown. */
	if (!mapping.activity.ranges.count)
		map->changed.ranges.count = map->changed.returns.count = 0;
	free(mapping.benches);
	activity_release(&mapping.activity);
	ARRAY_RELEASE(mapping.pairs);
}

static bool holds_all_code_of(const struct elf_file *file, const struct elf_file *other)
{
	ARRAY_EACH(section, other->sections) {
		if (!(section->flags & SHF_EXECINSTR) || !section->bytes || !section->size)
			continue;
		const uint8_t *bytes = elf_bytes_at(file, section->vaddr, section->size);

		if (!bytes || memcmp(bytes, section->bytes, section->size) != 0)
			return false;
	}
	return other->sections.count;
}

void code_map_init(struct code_map *map, const struct resolved_profile *old, struct binary *new)
{
	list_places(map, old);
	map->is_identity = holds_all_code_of(&new->file, &old->binary->file);
	if (!map->is_identity) {
		map_functions(map, old, new);
		return;
	}
	ARRAY_EACH(place, map->places)
		*place = (struct place){.old = place->old,
					.new = place->old,
					.arrival = place->old,
					.fate = FATE_EXACT,
					.is_intact = true,
					.does_the_same = true};
}

void code_map_release(struct code_map *map)
{
	ARRAY_RELEASE(map->places);
	activity_release(&map->changed);
}
