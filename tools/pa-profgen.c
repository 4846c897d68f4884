#include "base/timing.h"
#include "compiler/generate.h"
#include "fold/load.h"
#include "match/each_module.h"
#include "match/locate.h"
#include "match/mismatch.h"

static const char *const format_names[] = {"llvm", "counters", "autofdo", "afdo", NULL};
static const char *const suffixes[] = {".prof", ".counters", ".autofdo", ".afdo"};
static const char *const record_names[] = {"trace", "ip", "context", NULL};
static const enum record_type record_types[] = {RECORD_TRACE, RECORD_IP, RECORD_CONTEXT,
						RECORD_TYPES};

static struct cli_choice format = {format_names, FORMAT_LLVM};
static struct cli_choice records = {record_names, COUNT_OF(record_types) - 1};
static struct generate_settings settings = {.max_depth = UINT64_MAX};

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", cli_set_choice, &format,
	 "llvm (the default), counters, autofdo or afdo"},
	{0, "records", "KIND", cli_set_choice, &records,
	 "context, trace or ip: which to use of a profile that has several"},
	{0, "ignore-probes", NULL, cli_set_flag, &settings.ignore_probes,
	 "count lines although the binary has pseudo probes"},
	{0, "flat", NULL, cli_set_flag, &settings.flat, "sum the calling contexts"},
	{0, "raw-contexts", NULL, cli_set_flag, &settings.raw_contexts,
	 "write a record for each context, with no pre-inlining or nesting"},
	{0, "no-preinliner", NULL, cli_set_flag, &settings.no_preinliner,
	 "nest every context, not only those worth inlining"},
	{0, "merge-cold", NULL, cli_set_flag, &settings.merge_cold,
	 "add cold contexts to their function's own"},
	{0, "max-depth", "N", cli_set_count, &settings.max_depth,
	 "keep the innermost N callers of a context"},
	{0},
};

static const struct cli cli = {
	.name = "pa-profgen",
	.synopsis = "(-b BINARY | --all -d DIR) [OPTION]... [PROFILE]...",
	.summary = "Write a counted profile as a sample profile for clang or GCC.",
	.example = "pa-brstack perf.data | pa-profgen -b app >app.prof",
	.tables = {options, binary_options, match_options, mismatch_options, each_module_options,
		   locate_options, operand_options},
};

static void generate_for_binary(char **operands)
{
	/* These last until the exit: freeing a tree of contexts takes an eighth of the run. */
	static struct generator generator;
	static struct profile profile;
	static struct elf_file file;
	static struct target target;

	generator.settings = settings;
	timing_phase("binary");
	target_open_binary(&file);
	locate_debug_file(&file);
	/* In a pipe, this is done while the tool before us is still reading. */
	generator_study(&generator, &file);
	timing_phase("read");
	profile_load(&profile, operands);
	timing_phase("generate");
	target_bind(&target, &profile, &file);
	generator_count(&generator, &profile, &target);
	timing_phase("write");
	generator_write(&generator, cli_output());
}

static void prepare_module(void *generator, const struct profile *profile,
			   const struct target *target)
{
	generator_study(generator, target->file);
	generator_count(generator, profile, target);
}

static void write_module(void *generator, FILE *out)
{
	generator_write(generator, out);
}

static void release_module(void *generator)
{
	generator_release(generator);
}

static void generate_for_all(char **operands)
{
	struct generator generator = {settings};
	struct profile profile = {0};

	timing_phase("read");
	profile_load(&profile, operands);
	timing_phase("generate");
	each_module_write(&profile,
			  &(struct module_writer){suffixes[settings.format], prepare_module,
						  write_module, release_module, &generator});
	profile_release(&profile);
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);

	settings.format = (enum profile_format)format.chosen;
	settings.records = record_types[records.chosen];
	if (generate_reshapes(&settings) && (settings.flat || settings.format != FORMAT_LLVM))
		die_usage(
			"--raw-contexts, --no-preinliner and --merge-cold go with neither --flat nor another -f");
	if (each_module_wanted())
		generate_for_all(operands);
	else
		generate_for_binary(operands);
	return cli_finish();
}
