#include "sampleprof/generate.h"

#include "base/timing.h"
#include "sampleprof/reshape.h"
#include "sampleprof/sizes.h"

enum {
	UNPLACED_PERCENT_TOLERATED = 10
};

void generator_release(struct generator *generator)
{
	sample_tree_release(&generator->sizes);
	sample_tree_release(&generator->tree);
	context_pieces_release(&generator->pieces);
	context_finder_release(&generator->finder);
	probe_index_release(&generator->probes);
	source_map_release(&generator->source);
	counts_release(&generator->counts);
	program_release(&generator->program);
	*generator = (struct generator){.settings = generator->settings};
}

static bool needs_source(const struct generator *generator)
{
	if (generator->settings.product == LLVM_COUNTERS)
		return generator->counts.has_contexts && !generator_uses_probes(generator);
	return generator->settings.product != GCC_COUNTERS;
}

static void count_probes(struct generator *generator)
{
	struct sample_counter *flat = &generator->counts.counters.items[0];

	probe_index_build(&generator->probes, &generator->program);
	if (generator->counts.source == RECORD_IP)
		probe_index_stretch(&generator->probes, &generator->program, &flat->ranges);
	if (generator->counts.has_contexts)
		probe_profile_contexts(&generator->finder, &generator->program, &generator->probes,
				       &generator->counts, !generator->settings.no_tail_calls);
	else
		probe_profile_flat(&generator->tree, &generator->program, &generator->probes, flat);
}

static void count_lines(struct generator *generator)
{
	if (!generator->counts.has_contexts) {
		line_profile_flat(&generator->tree, &generator->program, &generator->source,
				  &generator->counts.counters.items[0]);
		return;
	}
	line_contexts_build(&generator->pieces, &generator->finder, &generator->source,
			    &generator->counts);
}

static void count_for_gcc(struct generator *generator)
{
	const struct sample_counter *flat = &generator->counts.counters.items[0];

	generator->gcov_version = generator->settings.gcov_version;
	if (generator->gcov_version == GCOV_OF_PRODUCER)
		generator->gcov_version = gcov_version_of(&generator->program, flat);
	gcc_records(&generator->tree, &generator->program, &generator->source, flat,
		    generator->gcov_version);
}

static void reshape_contexts(struct generator *generator)
{
	const struct generate_settings *settings = &generator->settings;
	struct sample_tree *tree = &generator->tree;
	struct thresholds thresholds = thresholds_of(tree);

	if (generator_preinlines(generator)) {
		sizes_measure(&generator->sizes, &generator->program, &generator->source,
			      &generator->probes);
		preinline(tree, &generator->program.functions, &generator->sizes, thresholds);
	}
	if (settings->merge_cold)
		reshape_merge_cold(tree, thresholds.hot);
	if (!settings->raw_contexts)
		reshape_nest(tree);
}

/* Without the flag, clang -gline-tables-only describes few functions, and none's first line. */
static bool lacks_first_lines(const struct program *program, uint64_t vaddr)
{
	const struct producer *producer = program->dialect == DIALECT_PROBES
						  ? NULL
						  : debug_info_producer(program->debug, vaddr);

	return producer && producer->omits_first_lines;
}

/* The shares of what ran, in percent, that the profile will lack. */
struct losses {
	double unnumbered, unplaced;
};

static struct losses losses_of(const struct generator *generator)
{
	const struct program *program = &generator->program;
	const struct func_range *near = NULL;
	double all = 0, unnumbered = 0, unplaced = 0;

	ARRAY_EACH(range, counts_whole(&generator->counts)->ranges) {
		all += (double)range->count;
		if (lacks_first_lines(program, range->from))
			unnumbered += (double)range->count;
		else if (!program_part_near(program, &near, range->from))
			unplaced += (double)range->count;
	}
	return all > 0 ? (struct losses){100 * unnumbered / all, 100 * unplaced / all}
		       : (struct losses){0};
}

static bool has_samples(const struct sample_tree *tree)
{
	ARRAY_EACH(node, tree->nodes)
		if ((*node)->total || (*node)->head)
			return true;
	return false;
}

static void check_coverage(const struct generator *generator)
{
	const char *path = generator->program.file->path;
	struct losses losses = losses_of(generator);
	bool is_empty = !has_samples(&generator->tree);

	if (losses.unnumbered > (is_empty ? 0 : UNPLACED_PERCENT_TOLERATED))
		complain(
			is_empty,
			"%.0f%% of what ran in %s has DWARF that omits where functions start, so clang will not find its lines; add -fdebug-info-for-profiling",
			losses.unnumbered, printable(path));
	if (is_empty)
		die("no sample of %s falls in code with %s", printable(path),
		    generator_uses_probes(generator)
			    ? "pseudo probes; build all of it with -fpseudo-probe-for-profiling"
			    : "DWARF; build all of it with -g");
	if (losses.unplaced > UNPLACED_PERCENT_TOLERATED)
		warning("%.0f%% of what ran in %s has no DWARF and is left out; build all of it with -g",
			losses.unplaced, printable(path));
}

static enum dialect dialect_for(const struct generate_settings *settings,
				const struct elf_file *file)
{
	if (settings->product == GCC_TREE || settings->product == GCC_COUNTERS)
		return DIALECT_GCC;
	return settings->flow_sensitive ? DIALECT_FLOW_SENSITIVE
					: program_dialect(file, settings->ignore_probes);
}

void generator_study(struct generator *generator, struct binary *binary)
{
	const struct generate_settings *settings = &generator->settings;

	program_init(&generator->program, binary, dialect_for(settings, &binary->file));
	generator->finder =
		(struct context_finder){.tree = &generator->tree, .max_depth = settings->max_depth};
	if (needs_source(generator))
		program_open_dwarf(&generator->program);
}

void generator_count(struct generator *generator, const struct resolved_profile *resolved,
		     unsigned usable, enum record_type wanted)
{
	const struct generate_settings *settings = &generator->settings;
	struct program *program = &generator->program;

	timing_phase("generate");
	counts_gather(&generator->counts, resolved, usable, wanted,
		      settings->flat || program->dialect == DIALECT_GCC);
	if (settings->product == GCC_COUNTERS)
		counts_gather_ips(&generator->counts, resolved);
	if (!generator->counts.has_contexts && !settings->flat && generate_reshapes(settings))
		warning("the profile has no context records, so this one is flat; fold with pa-unwind");
	if (!needs_source(generator))
		return;
	program_find_parts(program, &generator->counts);
	if (!generator_uses_probes(generator) || generator->counts.has_contexts)
		source_map_build(&generator->source, program, &generator->counts);
	if (generator->counts.has_contexts || program->dialect == DIALECT_GCC)
		source_map_spell_out(&generator->source);
	if (generator_uses_probes(generator))
		count_probes(generator);
	else if (program->dialect == DIALECT_GCC)
		count_for_gcc(generator);
	else
		count_lines(generator);
	check_coverage(generator);
	if (settings->product == LLVM_COUNTERS)
		return;
	if (generator->counts.has_contexts)
		reshape_contexts(generator);
	reshape_drop_ambiguous(&generator->tree, &program->functions, generator_nests(generator));
}
