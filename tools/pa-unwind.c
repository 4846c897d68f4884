#include "aggregate/load.h"
#include "aggregate/unwind.h"
#include "base/timing.h"
#include "cli/options.h"
#include "format/counted.h"

static struct settings settings = SETTINGS_INIT;

static const struct cli cli = {
	.name = "pa-unwind",
	.synopsis = "-b BINARY [OPTION]... [RECORDING]...",
	.summary =
		"Count the branch stacks of samples with call chains under their calling contexts.",
	.example = "pa-unwind -b app perf.data | pa-profgen -b app >app.prof",
	.shared = {binary_options, search_options, fold_options},
	.settings = &settings,
};

struct sifting {
	bool *is_namesake; /* by module */
	uint64_t dropped;
};

static bool is_kept(void *context, struct record *record)
{
	struct sifting *sifting = context;

	if (sifting->is_namesake[record->to_module])
		weight_add(&sifting->dropped, record->count);
	return !sifting->is_namesake[record->to_module];
}

/* Every module that might be the binary was unwound with its code, but only the target is it. */
static void drop_namesakes(struct profile *profile, const struct target *target)
{
	struct sifting sifting = {.is_namesake =
					  xcalloc(profile->modules.list.count + 1, sizeof(bool))};

	for (uint32_t number = 1; number <= profile->modules.list.count; number++)
		sifting.is_namesake[number] = !target_module(target, number) &&
					      module_match(modules_at(&profile->modules, number),
							   target->file, &settings.resolve);
	record_table_filter(&profile->records, is_kept, &sifting);
	free(sifting.is_namesake);
	if (sifting.dropped)
		profile_tally(profile, "unwind.contexts.namesake", sifting.dropped);
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	struct binary binary = {0};
	struct target target = {.file = &binary.file};
	struct unwinding unwinding;
	struct profile profile;

	settings.fold.input.formats_written = FORMAT_BIT(INPUT_COUNTED);
	timing_phase("binary");
	binary_open(&binary, settings_binary(&settings), &settings.resolve.search);
	unwinding_init(&unwinding, &binary, &settings.resolve);
	profile_write_start(cli_output());
	timing_phase("parse and aggregate");
	profile_fold(&profile, operands, &unwinding.fold, &settings.fold);
	timing_split("unwind", unwinding.seconds);
	/* Only now is every build id known, and every module that might be the binary. */
	if (profile.records.count) {
		target_bind(&target, &profile, &settings.resolve);
		drop_namesakes(&profile, &target);
	}
	timing_phase("write");
	profile_write(cli_output(), &profile);
	target_release(&target);
	profile_release(&profile);
	unwinding_release(&unwinding);
	binary_release(&binary);
	return cli_finish();
}
