/*
 * GCC applies a profile early, before it clones and inlines most functions. So the counts of the
 * compiled code are added up into the functions that GCC will have at that point.
 */
#include "sampleprof/gcc/records.h"

#include "base/search.h"
#include "profile/record.h"
#include "sampleprof/gcc/clones.h"
#include "sampleprof/gcc/names.h"

struct builder {
	struct clones clones;
	const struct sample_counter *counter;
	enum gcov_version version;
	struct sample_tree *tree;
	struct map by_declaration; /* to the number of the function that has its compiled code */
	struct map ambiguous;	   /* the numbers of names that several other declarations have */
};

static uint64_t declaration_of(const struct builder *builder, const struct function_samples *node)
{
	return instance_declaration(clones_instance(&builder->clones, node));
}

static void separate_namesakes(struct builder *builder)
{
	struct map variants = {0}, seen = {0};

	ARRAY_EACH(clone, builder->clones.list) {
		if (!clone->entry)
			continue;
		clone->function = gcc_function_of_file(builder->clones.program, clone->entry);
		if (!map_find(&seen, clone->function->number))
			++*map_insert(&variants, clone->node->function->number);
		map_insert(&seen, clone->function->number);
	}
	ARRAY_EACH(clone, builder->clones.list)
		if (*map_insert(&variants, clone->node->function->number) < 2)
			clone->function = clone->node->function;
	map_release(&variants);
	map_release(&seen);
}

/* GCC seeks an inlined constructor as it is declared, but 16 first drops any that is so named. */
static struct function_samples *site_of(struct builder *builder, struct function_samples *caller,
					const struct function_samples *inlined)
{
	enum structor_variant variant =
		builder->version < GCOV_GCC_16 ? STRUCTOR_DECLARED : STRUCTOR_COMPILED;

	return samples_child(builder->tree, caller,
			     clones_instance(&builder->clones, inlined)->site,
			     gcc_structor(builder->clones.program, inlined->function, variant));
}

/* Calls of one function at one location share their counts, so those are blended, not summed. */
static void add_instances(struct builder *builder, struct function_samples *to,
			  const struct function_samples *from, double share)
{
	struct map sums = {0}, largest = {0};

	samples_add_share(to, from, share);
	ARRAY_EACH(child, from->children) {
		uintptr_t site = (uintptr_t)site_of(builder, to, child->node);
		uint64_t *most = map_insert(&largest, site);

		*most = MAX(*most, child->node->total);
		weight_add(map_insert(&sums, site), child->node->total);
	}
	ARRAY_EACH(child, from->children) {
		struct function_samples *site = site_of(builder, to, child->node);
		uint64_t sum = *map_find(&sums, (uintptr_t)site),
			 most = *map_find(&largest, (uintptr_t)site);

		add_instances(builder, site, child->node,
			      sum ? share * (double)most / (double)sum : share);
	}
	map_release(&sums);
	map_release(&largest);
}

static void add_record(struct builder *builder, const struct source_function *function,
		       const struct function_samples *counts, uint64_t head, double share)
{
	struct function_samples *record =
		samples_child(builder->tree, &builder->tree->root, 0, function);

	record->head = count_add(record->head, head);
	add_instances(builder, record, counts, share);
}

/* The declaration's own line has only stray code. */
static uint64_t first_count(const struct function_samples *node)
{
	size_t first = ARRAY_COUNT_BELOW(node->lines, location, location_make(1, 0));
	uint64_t most = 0;

	if (node->lines.count)
		return node->lines.items[first < node->lines.count ? first : 0].count;
	ARRAY_EACH(child, node->children) {
		uint64_t count = first_count(child->node);

		most = MAX(most, count);
	}
	return most;
}

/* GCC scales a record to its head count, so it needs one. A first line can be a loop's. */
static uint64_t guess_entries(const struct builder *builder, const struct function_samples *inlined)
{
	uint64_t site = clones_instance(&builder->clones, inlined)->site,
		 first = first_count(inlined);
	const struct sample_line *call = ARRAY_FIND(inlined->parent->lines, location, site);

	return call && call->count ? MIN(call->count, first) : first;
}

/* DWARF has no linkage name for a function that is not public, so all lambdas are "operator()". */
static void find_ambiguous_names(struct builder *builder)
{
	struct map declarations = {0};

	ARRAY_EACH(node, builder->clones.tree.nodes) {
		const struct inline_instance *instance = clones_instance(&builder->clones, *node);
		uint64_t key = instance_declaration(instance), *first;

		if (map_find(&builder->by_declaration, key))
			continue;
		first = map_insert(&declarations, instance->function->number);
		*first = *first ? *first : key;
		if (*first != key)
			map_insert(&builder->ambiguous, instance->function->number);
	}
	map_release(&declarations);
}

/* Before 16, GCC drops the counts of an inlined call unless it can inline that call early too. */
static void add_records_of_inlined(struct builder *builder, const struct function_samples *node,
				   double share)
{
	ARRAY_EACH(child, node->children) {
		const struct function_samples *inlined = child->node;

		if (!inlined->total)
			continue;

		const uint64_t *known =
			map_find(&builder->by_declaration, declaration_of(builder, inlined));
		const struct source_function *function =
			known ? builder->clones.program->functions.list.items[*known]
			      : gcc_structor(builder->clones.program, inlined->function,
					     STRUCTOR_COMPILED);

		if (known || !map_find(&builder->ambiguous, inlined->function->number))
			add_record(builder, function, inlined,
				   count_share(guess_entries(builder, inlined), share), share);
		add_records_of_inlined(builder, inlined, share);
	}
}

static void add_clone(struct builder *builder, const struct clone *clone)
{
	const struct producer *producer =
		clones_instance(&builder->clones, clone->node)->scope->producer;
	name_list names = {0};

	*ARRAY_PUSH(names) = clone->function;
	if (clone->entry)
		gcc_names_at(&names, builder->clones.program, clone->entry);
	ARRAY_EACH(name, names)
		add_record(builder, *name, clone->node, clone->node->head, clone->share);
	if (builder->version < GCOV_GCC_16 && producer->gcc_version)
		add_records_of_inlined(builder, clone->node, clone->share);
	ARRAY_RELEASE(names);
}

static void build(void *context)
{
	struct builder *builder = context;

	clones_count(&builder->clones, builder->counter);
	if (builder->version == GCOV_GCC_16)
		separate_namesakes(builder);
	ARRAY_EACH(clone, builder->clones.list)
		*map_insert(&builder->by_declaration, declaration_of(builder, clone->node)) =
			clone->function->number;
	find_ambiguous_names(builder);
	ARRAY_EACH(clone, builder->clones.list)
		if (clone->share == 1 || (double)clone->node->total * clone->share >= 1)
			add_clone(builder, clone);
}

static void release(void *context)
{
	struct builder *builder = context;

	clones_release(&builder->clones);
	map_release(&builder->by_declaration);
	map_release(&builder->ambiguous);
}

void gcc_records(struct sample_tree *tree, struct program *program, const struct source_map *source,
		 const struct sample_counter *counter, enum gcov_version version)
{
	struct builder builder = {.clones = {.program = program, .source = source},
				  .counter = counter,
				  .version = version,
				  .tree = tree};

	with_clean_up(build, release, &builder);
}
