#include "resolve/fit.h"

static void fit_add(struct fit *fit, uint64_t count, bool fits)
{
	weight_add(&fit->checked, count);
	weight_add(&fit->misplaced, fits ? 0 : count);
}

/* With no branch types, an interrupt looks like a branch to the kernel or to nowhere. */
static bool may_be_interrupt(const struct resolved_profile *resolved, const struct record *record)
{
	return record->kind == KIND_UNKNOWN && record->to_module != record->from_module &&
	       (!record->to_module ||
		space_is_kernels(
			modules_at(&resolved->profile->modules, record->to_module)->space));
}

/*
 * An address outside the binary's code proves nothing in a peer's file, which gives other modules'
 * as if they were the binary's, or in an archive, which may hold other libraries.
 */
static bool can_check(const struct resolved_profile *resolved, const struct trace *trace)
{
	if (trace->from != OUTSIDE)
		return true;

	const struct record *record = trace_record(resolved, trace);
	const struct target_module *module = target_module(&resolved->target, record->from_module);

	return module && module->in_file_offsets && !module->member_offset;
}

static struct fit fit_of_branches(const struct resolved_profile *resolved, const trace_list *traces,
				  bool is_rewritten)
{
	struct fit fit = {0};

	ARRAY_EACH(trace, *traces) {
		if (!kind_has_branch(trace->kind) || kind_is_interrupt(trace->kind) ||
		    !can_check(resolved, trace))
			continue;
		if (flow_is_branch(trace->flow) || trace->flow == FLOW_SYSTEM)
			fit_add(&fit, trace->count,
				!is_rewritten ||
					!binary_code_is_abandoned(resolved->binary, trace->from));
		else if (!may_be_interrupt(resolved, trace_record(resolved, trace)))
			fit_add(&fit, trace->count, false);
	}
	return fit;
}

static struct fit fit_of_samples(const struct resolved_profile *resolved, const trace_list *samples,
				 bool is_rewritten)
{
	struct fit fit = {0};

	ARRAY_EACH(sample, *samples) {
		struct instruction_map *code = binary_instructions(resolved->binary);
		bool is_abandoned =
			is_rewritten && binary_code_is_abandoned(resolved->binary, sample->to);

		if (is_abandoned || instruction_map_covers(code, sample->to) ||
		    (sample->to == OUTSIDE && can_check(resolved, sample)))
			fit_add(&fit, sample->count,
				!is_abandoned && instruction_map_length(code, sample->to));
	}
	return fit;
}

static const char *misfit_words(enum record_type type, bool is_rewritten)
{
	if (type_is_of_samples(type))
		return is_rewritten ? "samples lie at no live instruction"
				    : "samples fall inside an instruction";
	return is_rewritten ? "branches start at no live branch instruction"
			    : "branches start at no branch instruction";
}

void fit_check(struct resolved_profile *resolved, const struct resolve_settings *settings,
	       bool is_fatal)
{
	const struct elf_file *file = &resolved->binary->file;
	bool is_rewritten = binary_is_rewritten(resolved->binary);

	for (enum record_type type = 0; type < RECORD_TYPES && arch_of(file)->decode; type++) {
		struct fit *fit = &resolved->fits[type];

		if (records_choose(RECORDS_OF(type), settings->records) != type)
			continue;
		*fit = (type_is_of_samples(type) ? fit_of_samples : fit_of_branches)(
			resolved, &resolved->traces[type], is_rewritten);

		double percent = fit_percent(fit);

		if (percent > settings->max_mismatch)
			complain(
				is_fatal,
				"%.1f%% of the %s of %s, so the profile is of another build or another BOLT rewrite of it%s",
				percent, misfit_words(type, is_rewritten), printable(file->path),
				is_fatal ? "; --max-mismatch sets the share allowed" : "");
		else if (percent > PERCENT_WORTH_A_WARNING)
			warning("%.1f%% of the %s of %s", percent, misfit_words(type, is_rewritten),
				printable(file->path));
	}
}
