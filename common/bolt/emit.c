#include "bolt/emit.h"

#include "base/timing.h"
#include "binary/instruction.h"
#include "bolt/runs.h"
#include "match/mismatch.h"

static bool needs_blocks(enum emit_format format)
{
	return format == EMIT_FDATA || format == EMIT_CALLGRAPH;
}

static void require_code(const struct elf_file *file)
{
	const struct elf_section *text = elf_section_named(file, ".text");

	if (file->type != ET_EXEC && file->type != ET_DYN)
		die("%s is not a program or a shared library", printable(file->path));
	if (text && text->type == SHT_NOBITS)
		die("%s holds no code; give the binary that ran to -b, and this file to --debug-binary",
		    printable(file->path));
}

void emit_study_binary(struct result *result, const struct emit_settings *settings,
		       const struct elf_file *file)
{
	const struct elf_file *unstripped = elf_file_unstripped(file);

	require_code(file);
	if (settings->format != EMIT_PREAGG || settings->impute)
		instruction_require_machine(file);
	if (settings->format == EMIT_PREAGG)
		return;
	if (!elf_section_typed(unstripped, SHT_SYMTAB) && !settings->allow_stripped)
		die("%s is stripped; name its symbols with --debug-binary, or use -f preagg, which needs none",
		    printable(unstripped->path));
	timing_phase("symbols");
	functions_load(&result->functions, file, STRIPPED_AS_BOLT);
	timing_phase("survey");
	if (needs_blocks(settings->format))
		code_load(&result->code, &result->functions);
}

static bool has_records(const struct profile *profile, const struct target *target,
			enum record_type type)
{
	struct record_range records = profile_records(profile, type);

	for (size_t i = 0; i < records.count; i++)
		if (target_owns(target, records.items[i].from_module) ||
		    target_owns(target, records.items[i].to_module))
			return true;
	return false;
}

/* EMIT_EITHER if the profile has neither. */
static enum emit_records choose_records(const struct emit_settings *settings,
					const struct profile *profile, const struct target *target)
{
	bool traces = has_records(profile, target, RECORD_TRACE),
	     ips = has_records(profile, target, RECORD_IP);
	const char *path = target->file->path;

	if (settings->format == EMIT_PREAGG_LEGACY || settings->format == EMIT_CALLGRAPH ||
	    settings->records == EMIT_TRACES) {
		if (!traces)
			die("the profile has no branches in %s; record with 'perf record -j any,u' and fold with pa-brstack",
			    printable(path));
		return EMIT_TRACES;
	}
	if (settings->records == EMIT_IPS && !ips)
		die("the profile has no plain samples in %s; fold them with pa-ip",
		    printable(path));
	if (settings->records == EMIT_EITHER && traces && ips)
		die("the profile has both branches and plain samples in %s, and BOLT takes one kind; choose with --records trace or --records ip",
		    printable(path));
	return ips ? EMIT_IPS : traces ? EMIT_TRACES : EMIT_EITHER;
}

static void place_traces(struct result *result, const struct emit_settings *settings,
			 const struct profile *profile, const struct target *target)
{
	const struct code *code = needs_blocks(settings->format) ? &result->code : NULL;

	traces_collect(&result->traces, profile, target, code);
	mismatch_check(target->file, result->traces.branches.misplaced,
		       result->traces.branches.checked,
		       "branches start at no live branch instruction");
	if (settings->impute)
		traces_impute(&result->traces, profile, target->file);
	if (!code) {
		traces_sum(&result->traces);
		return;
	}
	timing_phase("edges");
	edges_add_branches(&result->edges, &result->traces, code);
	if (settings->format == EMIT_FDATA)
		free(edges_add_fall_throughs(&result->edges, &result->traces, code).functions);
	traces_release(&result->traces);
	if (settings->format == EMIT_FDATA)
		edges_sum(&result->edges);
	else
		callgraph_keep_calls(result);
}

static void place_samples(struct result *result, const struct emit_settings *settings,
			  const struct profile *profile, const struct target *target)
{
	result->events = &profile->events[RECORD_IP];
	samples_collect(&result->samples, profile, target);
	edges_sum(&result->samples);
	if (result->code.bat.present) {
		struct misfit misfit = samples_check(&result->samples, &result->code);

		mismatch_check(target->file, misfit.misplaced, misfit.checked,
			       "samples lie at no live instruction");
	}
	if (settings->format == EMIT_FDATA)
		samples_place(&result->samples, &result->code);
}

static void place_loads(struct result *result, const struct emit_settings *settings,
			const struct profile *profile, const struct target *target)
{
	if (settings->format != EMIT_FDATA) {
		warning("memory loads are left out, since only fdata can hold them");
		return;
	}
	objects_load(&result->objects, &result->code);
	loads_collect(&result->loads, profile, target, &result->objects);
	edges_sum(&result->loads);
}

void emit_place_profile(struct result *result, const struct emit_settings *settings,
			const struct profile *profile, const struct target *target)
{
	timing_phase("place");
	enum emit_records records = choose_records(settings, profile, target);
	bool loads = has_records(profile, target, RECORD_LOAD);

	if (records == EMIT_EITHER && !loads)
		die("the profile has no trace, ip or load records in %s; fold with pa-brstack, pa-ip or pa-mem",
		    printable(target->file->path));
	if (records == EMIT_TRACES)
		place_traces(result, settings, profile, target);
	else if (records == EMIT_IPS)
		place_samples(result, settings, profile, target);
	if (loads)
		place_loads(result, settings, profile, target);
	if (!result->traces.list.count && !result->edges.count && !result->samples.count &&
	    !result->loads.count)
		die("nothing to write: the profile has no %s of %s",
		    settings->format == EMIT_CALLGRAPH ? "calls between the functions"
						       : "usable samples in the functions",
		    printable(target->file->path));
}

void emit_write(FILE *out, const struct result *result, const struct emit_settings *settings)
{
	static void (*const writers[])(FILE *, const struct result *) = {
		[EMIT_FDATA] = fdata_write,
		[EMIT_PREAGG] = preagg_write,
		[EMIT_PREAGG_LEGACY] = preagg_legacy_write,
		[EMIT_CALLGRAPH] = callgraph_write,
	};

	timing_phase("write");
	writers[settings->format](out, result);
}

void emit_release(struct result *result)
{
	ARRAY_RELEASE(result->edges);
	ARRAY_RELEASE(result->samples);
	ARRAY_RELEASE(result->loads);
	traces_release(&result->traces);
	objects_release(&result->objects);
	code_release(&result->code);
	functions_release(&result->functions);
	*result = (struct result){0};
}
