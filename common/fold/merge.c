#include "fold/merge.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/timing.h"
#include "fold/event_name.h"
#include "fold/fdata_sum.h"
#include "fold/load.h"
#include "fold/sum.h"
#include "read/source.h"
#include "write/counted.h"

/* An input, or the sum. Only one of its two profiles is used. */
struct addend {
	char *name; /* of the input, or of the sum's first */
	bool is_fdata;
	struct profile profile;
	struct fdata fdata;
};

struct merge {
	FILE *out;
	const operand_list *operands;
	uint64_t min_count;
	size_t part_limit;
	atomic_bool has_started;
	struct addend sum;
	uint64_t skipped, kept, dropped;
	uint64_t dropped_counts[RECORD_TYPES];
};

/* fdata has no markers, so "#pa/1" has to wait until the inputs are known to be something else. */
static void start_counted(struct merge *merge)
{
	if (!atomic_exchange(&merge->has_started, true))
		profile_write_start(merge->out);
}

static void read_part(void *context, struct input *in, void *addend)
{
	struct merge *merge = context;
	struct addend *part = addend;
	enum format format = format_of(in, FORMAT_COUNTED);

	part->name = xstrdup(in->name);
	part->is_fdata = format == FORMAT_FDATA;
	part->profile.records.limit = part->fdata.lines.limit = merge->part_limit;
	if (part->is_fdata) {
		fdata_read(in, &part->fdata);
		return;
	}
	if (!in->is_directory && span_starts(input_peek(in, 3), "---"))
		die("%s is YAML, not a counted profile or fdata; add such files up with merge-fdata",
		    in->name);
	if (!skip_bad)
		start_counted(merge);
	profile_read(in, format, &part->profile);
	profile_sum(&part->profile);
}

static void require_same(bool sum_has, bool part_has, const char *what, const char *names[2])
{
	if (sum_has != part_has)
		die("cannot mix %s: %s and %s", what, names[part_has], names[sum_has]);
}

static void add_part(void *context, void *addend, uint64_t weight)
{
	struct merge *merge = context;
	struct addend *sum = &merge->sum, *part = addend;
	const char *names[] = {sum->name, part->name};

	if (sum->name) {
		require_same(sum->is_fdata, part->is_fdata, "fdata and counted profiles", names);
		require_same(sum->fdata.has_samples, part->fdata.has_samples,
			     "fdata with and without no_lbr", names);
		require_same(sum->fdata.is_bolted, part->fdata.is_bolted,
			     "fdata with and without boltedcollection", names);
	} else {
		sum->name = xstrdup(part->name);
		sum->is_fdata = part->is_fdata;
	}
	if (sum->is_fdata) {
		fdata_absorb(&sum->fdata, &part->fdata, weight);
	} else {
		start_counted(merge);
		profile_absorb(&sum->profile, &part->profile, weight);
	}
}

static void release_addend(void *context)
{
	struct addend *addend = context;

	free(addend->name);
	profile_release(&addend->profile);
	fdata_release(&addend->fdata);
}

static void read_all(void *context)
{
	struct merge *merge = context;
	struct intake intake = {merge, sizeof(struct addend), read_part, add_part, release_addend};

	merge->skipped = operands_take(merge->operands, &intake);
}

static bool is_kept(void *context, const struct record *record)
{
	struct merge *merge = context;
	uint64_t *dropped_count = &merge->dropped_counts[record->type];

	if (merge->sum.is_fdata && MAX(record->count, record->mispredicts) > INT64_MAX)
		die("a count would pass the limit of %" PRId64 " that llvm-bolt reads", INT64_MAX);
	if (record->count >= merge->min_count) {
		merge->kept++;
		return true;
	}
	merge->dropped++;
	*dropped_count = count_add(*dropped_count, record->count);
	return false;
}

static void drop_rare(struct merge *merge, struct ledger *records)
{
	ledger_filter(records, is_kept, merge);
	if (merge->kept)
		return;
	if (merge->dropped)
		die("no record has a count of %" PRIu64 " or more; lower --min-count",
		    merge->min_count);
	/* Profiles from --allow-empty may meet anywhere in a tree of merges. */
	(strict ? die : warning)("the inputs have no counted records, and so their sum has none");
}

static void tally_if_any(struct profile *profile, const char *prefix, const char *name,
			 uint64_t count)
{
	char *whole = xasprintf("%s.%s", prefix, name);

	if (count)
		profile_tally(profile, whole, count);
	free(whole);
}

static void finish_counted(struct merge *merge)
{
	struct profile *profile = &merge->sum.profile;

	profile_canonicalize(profile);
	drop_rare(merge, &profile->records);
	tally_skipped_inputs(profile, merge->skipped);
	tally_if_any(profile, "merge.dropped", "records", merge->dropped);
	for (int type = 0; type < RECORD_TYPES; type++)
		tally_if_any(profile, "merge.dropped", record_type_names[type],
			     merge->dropped_counts[type]);
	warn_of_unlike_events(profile);
	timing_phase("write");
	profile_write(merge->out, profile);
}

/* fdata has no tallies, so what was left out is told on stderr. */
static void finish_fdata(struct merge *merge)
{
	struct fdata *fdata = &merge->sum.fdata;

	fdata_canonicalize(fdata);
	drop_rare(merge, &fdata->lines);
	if (merge->skipped)
		note("left out %" PRIu64 " of %zu inputs", merge->skipped, merge->operands->count);
	if (merge->dropped)
		note("--min-count left out %" PRIu64 " of %" PRIu64 " lines", merge->dropped,
		     merge->dropped + merge->kept);
	ARRAY_EACH(event, fdata->events.texts) {
		struct span name = *event;

		span_drop_suffix(&name, ":");
		counters_add(&merge->sum.profile.events[RECORD_IP], name, 0);
	}
	warn_of_unlike_events(&merge->sum.profile);
	timing_phase("write");
	fdata_write_sum(merge->out, fdata);
}

void merge_operands(FILE *out, const operand_list *operands, const struct merge_settings *settings)
{
	/* Half of the memory is for the sum. The inputs that are being read share the rest. */
	uint64_t half = settings->max_memory / 2;
	struct merge merge = {out, operands, settings->min_count,
			      ledger_limit_for(half / operands_at_once(operands))};
	struct failure failure;

	merge.sum.profile.records.limit = merge.sum.fdata.lines.limit = ledger_limit_for(half);
	timing_phase("read");
	if (!attempt(read_all, &merge, &failure)) {
		/* A start with no end shows the failure even among other writers' output. */
		if (!merge.sum.is_fdata)
			start_counted(&merge);
		release_addend(&merge.sum);
		die("%s", failure.message);
	}
	progress_clear();
	timing_phase("sort");
	if (merge.sum.is_fdata)
		finish_fdata(&merge);
	else
		finish_counted(&merge);
	release_addend(&merge.sum);
}
