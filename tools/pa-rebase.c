#include "aggregate/load.h"
#include "base/timing.h"
#include "cli/options.h"
#include "format/counted.h"
#include "rebase/rebase.h"

static struct settings settings = SETTINGS_INIT;
static ARRAY(struct binary_paths) named_builds;
static double min_carried = 50;

static void add_old_build(void *target, const char *value)
{
	(void)target;
	*ARRAY_PUSH(named_builds) = (struct binary_paths){.path = value};
}

static void set_old_debug_file(void *target, const char *value)
{
	(void)target;
	if (!named_builds.count)
		die_usage("--from-debug-binary belongs after its --from");
	named_builds.items[named_builds.count - 1].debug_path = value;
}

static const struct cli_option options[] = {
	{0, "from", "OLD", add_old_build, NULL, "a build that was profiled (repeatable)"},
	{0, "from-debug-binary", "FILE", set_old_debug_file, NULL,
	 "symbols for the stripped OLD before it"},
	{0, "min-carried", "PERCENT", cli_set_percent, &min_carried,
	 "fail if less of the profile can be carried (50)"},
	{0},
};

static const struct cli cli = {
	.name = "pa-rebase",
	.synopsis = "[--from OLD]... -b NEW [OPTION]... [PROFILE | RECORDING]...",
	.summary = "Carry a profile from older builds of a program onto a new one.",
	.example = "pa-rebase --from app.old -b app old.pa | pa-emit -b app >app.fdata",
	.options = options,
	.shared = {fit_options, binary_options, search_options, operand_options},
	.settings = &settings,
};

/* With several builds, one that is too old to carry counts for as much as it weighs. */
static void account(const old_builds *olds, const struct binary *new)
{
	double fates[FATES] = {0}, total = 0;
	char several[32];

	ARRAY_EACH(old, *olds) {
		for (enum fate fate = 0; fate < FATES; fate++) {
			fates[fate] += (double)(*old)->fates[fate];
			total += (double)(*old)->fates[fate];
		}
	}
	snprintf(several, sizeof(several), "%zu builds", olds->count);

	const char *source =
		olds->count == 1 ? printable(olds->items[0]->binary.file.path) : several;
	double percent = total > 0 ? 100 / total : 0;
	double exact = fates[FATE_EXACT] * percent, matched = fates[FATE_MATCHED] * percent;
	double dropped = (fates[FATE_NO_FUNCTION] + fates[FATE_NO_CODE]) * percent;

	if (100 - dropped < min_carried)
		die("only %.1f%% of the counts of %s can be carried onto %s, which seems to be another program; --min-carried sets the share needed",
		    exact + matched, source, printable(new->file.path));
	note("from %s to %s: %.1f%% carried exactly, %.1f%% matched, %.1f%% dropped", source,
	     printable(new->file.path), exact, matched, dropped);
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	struct binary new = {.names_exports = true};
	old_builds olds = {0};
	struct profile profile;

	settings.fold.input.formats_written = FORMAT_BIT(INPUT_COUNTED);
	settings.resolve.expects_other_builds = true;
	timing_phase("binary");
	binary_open(&new, settings_binary(&settings), &settings.resolve.search);
	arch_require(&new.file);
	ARRAY_EACH(paths, named_builds)
		old_builds_open(&olds, *paths, &new, &settings.resolve);
	profile_write_start(cli_output());
	timing_phase("read");
	profile_load(&profile, operands, RECORD_ANY, &settings.fold);
	elf_file_require_unchanged(&new.file);
	timing_phase("resolve");
	if (olds.count)
		old_builds_resolve(&olds, &profile, &settings.resolve);
	else
		old_builds_find(&olds, &profile, &new, &settings.resolve);
	if (olds.count) {
		profile_rebase(&profile, &olds, &new);
		account(&olds, &new);
	} else {
		note("the profile is of %s already", printable(new.file.path));
	}
	timing_phase("write");
	profile_write(cli_output(), &profile);
	old_builds_release(&olds);
	profile_release(&profile);
	binary_release(&new);
	ARRAY_RELEASE(named_builds);
	return cli_finish();
}
