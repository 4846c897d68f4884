#include "compiler/generate.h"

#include "compiler/preinline.h"
#include "compiler/sizes.h"
#include "compiler/write_afdo.h"
#include "compiler/write_counts.h"
#include "compiler/write_llvm.h"

enum {
	UNPLACED_PERCENT_TOLERATED = 10
};

void generator_release(struct generator *generator)
{
	sample_tree_release(&generator->sizes);
	sample_tree_release(&generator->tree);
	line_contexts_release(&generator->contexts);
	context_finder_release(&generator->finder);
	probe_index_release(&generator->probes);
	source_map_release(&generator->source);
	counts_release(&generator->counts);
	program_release(&generator->program);
	*generator = (struct generator){generator->settings};
}

static bool uses_probes(const struct generator *generator)
{
	return generator->program.dialect == DIALECT_PROBES;
}

static bool is_nested(const struct generator *generator)
{
	return !generator->counts.has_contexts || !generator->settings.raw_contexts;
}

static bool needs_source(const struct generator *generator)
{
	if (generator->settings.format == FORMAT_COUNTERS)
		return generator->counts.has_contexts && !uses_probes(generator);
	return generator->settings.format != FORMAT_AUTOFDO;
}

static void count_probes(struct generator *generator)
{
	struct activity *flat = &generator->counts.activities.items[0];

	probe_index_build(&generator->probes, &generator->program);
	if (generator->counts.source == RECORD_IP)
		probe_index_stretch(&generator->probes, &generator->program, &flat->ranges);
	if (generator->counts.has_contexts)
		probe_profile_contexts(&generator->finder, &generator->program, &generator->probes,
				       &generator->counts);
	else
		probe_profile_flat(&generator->tree, &generator->program, &generator->probes, flat);
}

static void count_lines(struct generator *generator)
{
	if (!generator->counts.has_contexts) {
		line_profile_flat(&generator->tree, &generator->program, &generator->source,
				  &generator->counts.activities.items[0]);
		return;
	}
	line_contexts_sort(&generator->contexts, &generator->finder, &generator->source,
			   &generator->counts);
	line_contexts_count(&generator->contexts, &generator->tree, &generator->program,
			    &generator->source);
}

static void reshape_contexts(struct generator *generator)
{
	const struct generate_settings *settings = &generator->settings;
	struct sample_tree *tree = &generator->tree;
	struct thresholds thresholds = thresholds_of(tree);

	if (!settings->raw_contexts && !settings->no_preinliner) {
		sizes_measure(&generator->sizes, &generator->program, &generator->source,
			      &generator->probes);
		preinline(tree, &generator->program.routines, &generator->sizes, thresholds);
	}
	if (settings->merge_cold)
		reshape_merge_cold(tree, thresholds.hot);
	if (!settings->raw_contexts)
		reshape_nest(tree);
}

static void require_samples(const struct generator *generator)
{
	ARRAY_EACH(node, generator->tree.nodes)
		if ((*node)->total || (*node)->head)
			return;
	die("no sample of %s falls in code with %s", printable(generator->program.file->path),
	    uses_probes(generator)
		    ? "pseudo probes; build all of it with -fpseudo-probe-for-profiling"
		    : "DWARF; build all of it with -g");
}

static void warn_of_unplaced(const struct generator *generator)
{
	double all = 0, unplaced = 0;

	ARRAY_EACH(activity, generator->counts.activities) {
		ARRAY_EACH(range, activity->ranges) {
			all += (double)range->count;
			if (!program_part(&generator->program, range->from))
				unplaced += (double)range->count;
		}
	}
	if (100 * unplaced > UNPLACED_PERCENT_TOLERATED * all)
		warning("%.0f%% of what ran in %s has no DWARF and is left out; build all of it with -g",
			100 * unplaced / all, printable(generator->program.file->path));
}

void generator_study(struct generator *generator, const struct elf_file *file)
{
	const struct generate_settings *settings = &generator->settings;
	bool for_gcc = settings->format == FORMAT_AFDO || settings->format == FORMAT_AUTOFDO;

	program_init(&generator->program, file,
		     for_gcc ? DIALECT_GCC : program_dialect(file, settings->ignore_probes));
	generator->finder = (struct context_finder){&generator->tree, settings->max_depth};
	if (needs_source(generator))
		program_open_dwarf(&generator->program);
}

void generator_count(struct generator *generator, const struct profile *profile,
		     const struct target *target)
{
	const struct generate_settings *settings = &generator->settings;
	struct program *program = &generator->program;

	counts_gather(&generator->counts, profile, target, &program->code, settings->records,
		      settings->flat || program->dialect == DIALECT_GCC);
	if (!generator->counts.has_contexts && generate_reshapes(settings))
		warning("the profile has no context records, so this one is flat; fold with pa-unwind");
	if (!needs_source(generator))
		return;
	program_find_parts(program, &generator->counts);
	if (!uses_probes(generator) || generator->counts.has_contexts)
		source_map_build(&generator->source, program, &generator->counts);
	if (uses_probes(generator))
		count_probes(generator);
	else
		count_lines(generator);
	require_samples(generator);
	warn_of_unplaced(generator);
	if (settings->format == FORMAT_COUNTERS)
		return;
	if (generator->counts.has_contexts)
		reshape_contexts(generator);
	reshape_drop_ambiguous(&generator->tree, is_nested(generator));
	if (program->dialect == DIALECT_FLOW_SENSITIVE)
		note("the discriminators are flow-sensitive; tell clang by converting with 'llvm-profdata merge --sample --profile-isfs --extbinary'");
}

static void write_unsymbolized(const struct generator *generator, FILE *out)
{
	const struct elf_file *file = generator->program.file;

	if (!generator->counts.has_contexts)
		write_counters(out, file, &generator->counts.activities.items[0]);
	else if (uses_probes(generator))
		write_probe_counters(out, file, &generator->counts, generator->settings.max_depth);
	else
		write_line_counters(out, file, &generator->contexts);
}

void generator_write(const struct generator *generator, FILE *out)
{
	switch (generator->settings.format) {
	case FORMAT_LLVM:
		write_llvm(out, &generator->tree, is_nested(generator), uses_probes(generator));
		break;
	case FORMAT_COUNTERS:
		write_unsymbolized(generator, out);
		break;
	case FORMAT_AUTOFDO:
		write_autofdo(out, generator->program.file, &generator->counts);
		break;
	case FORMAT_AFDO:
		write_afdo(out, &generator->tree);
		break;
	}
}
