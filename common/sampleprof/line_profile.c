#include "sampleprof/line_profile.h"

/* Totals weigh each instruction by its bytes, which is what clang's thresholds are tuned to. */
static void count_flat_step(void *tree, const struct source_instruction *step, uint64_t count)
{
	samples_count_step(nested_node(tree, step->instance, count_multiply(count, step->length)),
			   step, count);
}

/* To the compiler a line with 0 is cold, but one that is absent is unknown. */
static void add_zero_lines(struct sample_tree *tree, const struct program *program,
			   const struct source_map *source)
{
	pair_list wholes = {0};

	ARRAY_EACH(part, program->parts)
		if (part->function->ran)
			pairs_add(&wholes, part->start, part->end - 1, 0);
	source_map_each_covered(source, &wholes, count_flat_step, tree);
	ARRAY_RELEASE(wholes);
}

void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct sample_counter *counter)
{
	add_zero_lines(tree, program, source);
	source_map_each_covered(source, &counter->ranges, count_flat_step, tree);
	ARRAY_EACH(branch, counter->branches) {
		const struct source_function *callee = program_callee(program, branch->to);
		const struct source_instruction *call =
			callee ? source_map_located(source, branch->from) : NULL;

		if (call)
			samples_add_target(nested_node(tree, call->instance, 0), call->location,
					   callee, branch->count);
		if (callee)
			samples_add_head(tree, &tree->root, 0, callee, branch->count);
	}
	ARRAY_EACH(top, tree->root.children)
		samples_raise_lines(top->node);
}
