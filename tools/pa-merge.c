#include <inttypes.h>
#include <stdatomic.h>

#include "aggregate/load.h"
#include "aggregate/sum.h"
#include "base/timing.h"
#include "cli/options.h"
#include "format/counted.h"
#include "format/fdata.h"
#include "format/signed_count.h"
#include "profile/division.h"
#include "profile/event_name.h"

static struct settings settings = SETTINGS_INIT;
static operand_list inputs;
static uint64_t min_count, max_memory = 1 << 30;

enum {
	FINEST_UNIT = 1000000
};

/* Weights are kept whole, as multiples of the last decimal place that any of them uses. */
static uint64_t unit_weight = 1;

static void scale_weights(operand_list *list, size_t first, uint64_t factor)
{
	for (size_t i = first; i < list->count; i++)
		list->items[i].weight = count_multiply(list->items[i].weight, factor);
}

/* Reads 2.50 as 25 with a unit of 10. */
static bool take_weight(struct span *text, uint64_t *weight, uint64_t *unit)
{
	uint64_t fraction = 0;

	*weight = 0;
	*unit = 1;
	if (!span_starts(*text, ".") && !span_take_decimal(text, weight))
		return false;
	if (span_take(text, ".")) {
		const char *digit = text->at;

		if (!span_take_decimal(text, &fraction))
			return false;
		for (; digit < text->at && *unit <= FINEST_UNIT; digit++)
			*unit *= 10;
	}
	if (*unit > FINEST_UNIT)
		return false;
	for (; *unit > 1 && fraction % 10 == 0; *unit /= 10)
		fraction /= 10;
	*weight = count_add(count_multiply(*weight, *unit), fraction);
	return *weight;
}

static void add_weighted(void *target, const char *value)
{
	struct span rest = span_of(value);
	operand_list *list = target;
	size_t before = list->count;
	uint64_t weight, unit;

	if (!take_weight(&rest, &weight, &unit) || !span_take(&rest, ",") || span_empty(rest))
		cli_reject(value, "a number above 0 with at most 6 decimals, a comma and a file");
	for (; unit_weight < unit; unit_weight *= 10)
		scale_weights(list, 0, 10);
	operands_add(list, rest.at, count_multiply(weight, unit_weight / unit));
	if (list->count == before)
		die("no input files in %s", printable(rest.at));
}

static const struct cli_option options[] = {
	{0, "weighted-input", "W,FILE", add_weighted, &inputs, "add FILE with its counts times W"},
	{0, "min-count", "N", cli_set_count, &min_count,
	 "leave out the records whose sum is below N"},
	{0, "max-memory", "SIZE", cli_set_size, &max_memory,
	 "keep records past SIZE in $TMPDIR (default 1G)"},
	{0},
};

static const struct cli cli = {
	.name = "pa-merge",
	.synopsis = "[OPTION]... [PROFILE]...",
	.summary = "Add up counted profiles, or fdata profiles.",
	.example = "pa-merge monday.pa tuesday.pa >week.pa",
	.options = options,
	.shared = {operand_options},
	.settings = &settings,
};

struct merge {
	size_t part_limit;
	atomic_bool has_started;
	struct contents sum;
	struct division division;
	uint64_t kept, dropped, faded; /* records; the last were rounded to 0 */
	uint64_t dropped_counts[RECORD_TYPES];
};

/* fdata has no markers, so "#pa/1" has to wait until the inputs are known to be something else. */
static void start_counted(struct merge *merge)
{
	if (!atomic_exchange(&merge->has_started, true))
		profile_write_start(cli_output());
}

static void read_part(void *context, struct input *in, struct contents *part)
{
	struct merge *merge = context;
	const struct input_settings *input = &settings.fold.input;
	enum input_format format = input_format_of(in, input->format, INPUT_COUNTED);

	part->is_fdata = format == INPUT_FDATA;
	part->profile.records.limit = part->fdata.lines.limit = merge->part_limit;
	if (part->is_fdata) {
		fdata_read(in, &part->fdata);
		return;
	}
	if (!input->skip_bad)
		start_counted(merge);
	profile_read(in, format, &settings.fold, &part->profile);
	record_table_sum(&part->profile.records);
}

static void read_all(void *context)
{
	struct merge *merge = context;
	struct summing summing = {.settings = &settings.fold.input,
				  .context = merge,
				  .read = read_part,
				  .unit_weight = unit_weight};

	operands_sum(&inputs, &summing, &merge->sum);
	profile_divide_tallies(&merge->sum.profile, unit_weight);
}

static bool is_kept(void *context, struct record *record)
{
	struct merge *merge = context;
	uint64_t *dropped_count = &merge->dropped_counts[record->type];

	if (!record_divide(record, &merge->division)) {
		merge->faded++;
		return false;
	}
	if (merge->sum.is_fdata)
		require_signed_count(MAX(record->count, record->mispredicts), "llvm-bolt");
	if (record->count >= min_count) {
		merge->kept++;
		return true;
	}
	merge->dropped++;
	*dropped_count = count_add(*dropped_count, record->count);
	return false;
}

static void drop_rare(struct merge *merge, struct record_table *records)
{
	merge->division = division_by(unit_weight);
	record_table_filter(records, is_kept, merge);
	if (merge->kept)
		return;
	if (merge->dropped)
		die("no record has a count of %" PRIu64 " or more; lower --min-count", min_count);
	if (merge->faded)
		die("the weights are so small that every count rounds to 0");
	/* Profiles from --allow-empty may meet anywhere in a tree of merges. */
	complain(settings.fold.input.strict,
		 "the inputs have no counted records, and so their sum has none");
}

static void tally_dropped(struct profile *profile, const char *name, uint64_t count)
{
	char *whole = xasprintf("merge.dropped.%s", name);

	if (count)
		profile_tally(profile, whole, count);
	free(whole);
}

static void finish_counted(struct merge *merge)
{
	struct profile *profile = &merge->sum.profile;

	profile_canonicalize(profile);
	drop_rare(merge, &profile->records);
	tally_dropped(profile, "records", merge->dropped);
	for (int type = 0; type < RECORD_TYPES; type++)
		tally_dropped(profile, record_type_names[type], merge->dropped_counts[type]);
	warn_of_unlike_events(profile);
	timing_phase("write");
	profile_write(cli_output(), profile);
}

/* fdata has no tallies, so what was left out is told on stderr. */
static void finish_fdata(struct merge *merge)
{
	struct fdata *fdata = &merge->sum.fdata;
	uint64_t skipped = named_counts_get(&merge->sum.profile.tallies, "inputs.skipped");

	fdata_canonicalize(fdata);
	drop_rare(merge, &fdata->lines);
	if (skipped)
		note("left out %" PRIu64 " of %zu inputs", skipped, inputs.count);
	if (merge->dropped)
		note("--min-count left out %" PRIu64 " of %" PRIu64 " lines", merge->dropped,
		     merge->dropped + merge->kept);
	ARRAY_EACH(event, fdata->events.texts) {
		struct span name = *event;

		span_drop_suffix(&name, ":");
		named_counts_add(&merge->sum.profile.events[RECORD_IP], name, 0);
	}
	warn_of_unlike_events(&merge->sum.profile);
	timing_phase("write");
	fdata_write(cli_output(), fdata);
}

/* No record is written until every input has been read and every sum is known to fit. */
int main(int argc, char **argv)
{
	settings.fold.input.formats_written = FORMAT_BIT(INPUT_COUNTED) | FORMAT_BIT(INPUT_FDATA);
	char **operands = cli_parse(&cli, argc, argv);
	size_t weighted = inputs.count;

	operands_gather(&inputs, operands, &settings.fold.input.list_files);
	scale_weights(&inputs, weighted, unit_weight);
	cli_output(); /* opened before the threads start */

	/* Half of the memory is for the sum. The inputs that are being read share the rest. */
	uint64_t half = max_memory / 2;
	struct merge merge = {.part_limit =
				      record_table_limit_for(half / operands_at_once(&inputs))};
	struct failure failure;

	merge.sum.profile.records.limit = merge.sum.fdata.lines.limit =
		record_table_limit_for(half);
	timing_phase("read");
	bool succeeded = intercept(read_all, &merge, &failure);

	/* A start with no end shows a failure even among other writers' output. */
	if (!merge.sum.is_fdata)
		start_counted(&merge);
	if (!succeeded) {
		contents_release(&merge.sum);
		failure_raise(&failure);
	}
	timing_phase("sort");
	if (merge.sum.is_fdata)
		finish_fdata(&merge);
	else
		finish_counted(&merge);
	contents_release(&merge.sum);
	operands_release(&inputs);
	return cli_finish();
}
