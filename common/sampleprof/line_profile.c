#include "sampleprof/line_profile.h"

#include "base/parallel.h"

enum {
	STEPS_PER_SHARD = 1 << 13, /* at least */
	SHARD_LIMIT = 8,	   /* each has to look at every step */
};

/* The functions are dealt out to shards, and each of those grows a tree of its own. */
struct counting {
	struct sample_tree *tree;
	const struct program *program;
	const struct source_map *source;
	const struct sample_counter *counter;
	uint64_t *runs;			 /* by step */
	bool *in_ran;			 /* by step: a range starts somewhere in its function */
	struct function_samples **nodes; /* by instance, once they are made */
	size_t shard_count;
	struct sample_tree trees[SHARD_LIMIT];
};

static bool is_top(const struct inline_instance *instance)
{
	return !instance->caller || instance->site_is_lost;
}

static size_t shard_of_function(const struct counting *job, const struct source_function *function)
{
	return function->number % job->shard_count;
}

static size_t shard_of(const struct counting *job, const struct inline_instance *instance)
{
	while (!is_top(instance))
		instance = instance->caller;
	return shard_of_function(job, instance->function);
}

static struct function_samples *node_of(struct counting *job, size_t shard,
					const struct inline_instance *instance)
{
	struct function_samples **node = &job->nodes[instance->number];
	struct sample_tree *tree = &job->trees[shard];

	if (!*node) {
		*node = samples_child(tree,
				      is_top(instance) ? &tree->root
						       : node_of(job, shard, instance->caller),
				      instance->site, instance->function);
		(*node)->counted = true;
	}
	return *node;
}

/*
 * To the compiler a line with 0 is cold, but one that is absent is unknown. Totals weigh each
 * instruction by its bytes, which is what clang's thresholds are tuned to.
 */
static void count_steps(struct counting *job, size_t shard)
{
	const struct inline_instance *last = NULL;
	struct function_samples *node = NULL;

	for (size_t i = 0; i < job->source->vaddrs.count; i++) {
		const struct inline_instance *instance = source_map_instance(job->source, i);

		if (!instance || !(job->runs[i] || job->in_ran[i]))
			continue;
		if (instance != last)
			node = shard_of(job, instance) == shard ? node_of(job, shard, instance)
								: NULL;
		last = instance;
		if (!node)
			continue;

		struct source_instruction step = source_map_step(job->source, i);

		samples_count_step(node, &step, job->runs[i]);
		node->total = count_add(node->total, count_multiply(job->runs[i], step.length));
	}
}

static void count_calls(struct counting *job, size_t shard)
{
	struct sample_tree *tree = &job->trees[shard];

	ARRAY_EACH(branch, job->counter->branches) {
		const struct source_function *callee = program_callee(job->program, branch->to);
		size_t call = callee ? source_map_locate(job->source, branch->from) : NO_STEP;

		if (callee && shard_of_function(job, callee) == shard)
			samples_add_head(tree, &tree->root, 0, callee, branch->count);
		if (call == NO_STEP ||
		    shard_of(job, source_map_instance(job->source, call)) != shard)
			continue;

		struct source_instruction step = source_map_step(job->source, call);

		samples_add_target(node_of(job, shard, step.instance), step.location, callee,
				   branch->count);
	}
}

static void count_shard(void *context, size_t shard, unsigned thread)
{
	struct counting *job = context;
	const samples_list *nodes = &job->trees[shard].nodes;

	(void)thread;
	count_steps(job, shard);
	count_calls(job, shard);
	for (size_t i = nodes->count; i--;) {
		struct function_samples *node = nodes->items[i];

		if (samples_is_top(node))
			samples_raise_lines(node);
		else
			node->parent->total = count_add(node->parent->total, node->total);
	}
}

static void count_shards(void *context)
{
	struct counting *job = context;
	const struct source_map *source = job->source;

	source_map_add_runs(source, &job->counter->ranges, job->runs);
	ARRAY_EACH(part, job->program->parts) {
		if (!part->function->ran)
			continue;

		size_t first = source_map_index(source, part->start);

		memset(job->in_ran + first, true, source_map_index(source, part->end) - first);
	}
	parallel_for(job->shard_count, count_shard, job);
}

static void join_shards(void *context)
{
	struct counting *job = context;

	for (size_t i = 0; i < job->shard_count; i++)
		sample_tree_adopt(job->tree, &job->trees[i]);
	free(job->runs);
	free(job->in_ran);
	free(job->nodes);
}

void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct sample_counter *counter)
{
	size_t steps = source->vaddrs.count, width = parallel_width();
	struct counting job = {
		.tree = tree,
		.program = program,
		.source = source,
		.counter = counter,
		.runs = xcalloc(steps, sizeof(*job.runs)),
		.in_ran = xcalloc(steps, sizeof(*job.in_ran)),
		.nodes = xcalloc(source->instances.count, sizeof(struct function_samples *)),
		.shard_count = MIN(MIN(width, SHARD_LIMIT), 1 + steps / STEPS_PER_SHARD),
	};

	memory_prefer_huge(job.runs, steps * sizeof(*job.runs));
	with_clean_up(count_shards, join_shards, &job);
}
