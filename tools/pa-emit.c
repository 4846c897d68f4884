#include "base/timing.h"
#include "bolt/emit.h"
#include "fold/load.h"
#include "match/each_module.h"
#include "match/locate.h"
#include "match/mismatch.h"

static const char *const format_names[] = {"fdata", "preagg", "preagg-legacy", "callgraph", NULL};
static const char *const suffixes[] = {".fdata", ".preagg", ".preagg", ".callgraph"};
static const char *const record_names[] = {"trace", "ip", NULL};

static struct cli_choice format = {format_names, EMIT_FDATA}, records = {record_names, EMIT_EITHER};
static struct emit_settings settings;

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", cli_set_choice, &format,
	 "fdata (the default), preagg, preagg-legacy or callgraph"},
	{0, "records", "KIND", cli_set_choice, &records,
	 "trace or ip: which to use of a profile that has both"},
	{0, "impute", NULL, cli_set_flag, &settings.impute,
	 "guess the run after a branch that has none"},
	{0, "allow-stripped", NULL, cli_set_flag, &settings.allow_stripped,
	 "without symbols, name functions by their unwind tables"},
	{0},
};

static const struct cli cli = {
	.name = "pa-emit",
	.synopsis = "(-b BINARY | --all -d DIR) [OPTION]... [PROFILE]...",
	.summary = "Write a counted profile for BOLT, or as a call graph for lld.",
	.example = "pa-brstack perf.data | pa-emit -b app >app.fdata",
	.tables = {options, binary_options, match_options, mismatch_options, each_module_options,
		   locate_options, operand_options},
};

static void emit_binary(char **operands)
{
	struct result result = {0};
	struct profile profile = {0};
	struct elf_file file;
	struct target target;

	target_open_binary(&file);
	locate_debug_file(&file);
	/* In a pipe, this is done while the tool before us is still reading. */
	emit_study_binary(&result, &settings, &file);
	timing_phase("read");
	profile_load(&profile, operands);
	target_bind(&target, &profile, &file);
	emit_place_profile(&result, &settings, &profile, &target);
	emit_write(cli_output(), &result, &settings);
	emit_release(&result);
	target_release(&target);
	profile_release(&profile);
	elf_file_release(&file);
}

static void prepare_module(void *result, const struct profile *profile, const struct target *target)
{
	emit_study_binary(result, &settings, target->file);
	emit_place_profile(result, &settings, profile, target);
}

static void write_module(void *result, FILE *out)
{
	emit_write(out, result, &settings);
}

static void release_module(void *result)
{
	emit_release(result);
}

static void emit_all(char **operands)
{
	struct result result = {0};
	struct profile profile = {0};

	timing_phase("read");
	profile_load(&profile, operands);
	each_module_write(&profile,
			  &(struct module_writer){suffixes[settings.format], prepare_module,
						  write_module, release_module, &result});
	profile_release(&profile);
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);

	settings.format = (enum emit_format)format.chosen;
	settings.records = (enum emit_records)records.chosen;
	if (settings.records == EMIT_IPS &&
	    (settings.format == EMIT_PREAGG_LEGACY || settings.format == EMIT_CALLGRAPH))
		die_usage("-f %s cannot hold plain samples", format_names[settings.format]);
	if (each_module_wanted())
		emit_all(operands);
	else
		emit_binary(operands);
	return cli_finish();
}
