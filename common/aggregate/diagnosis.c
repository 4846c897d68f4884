/* Says why a fold could use few of its samples or none, and what would mend that. */
#include "aggregate/fold.h"

#include <inttypes.h>

#include "aggregate/clues.h"
#include "recording/address_space/tracker.h"

#define MEMFD_ADVICE \
	"code ran from a memfd, which only a build id can name; if it is a library, record with 'perf record --buildid-mmap'"

static uint64_t tally_of(const struct fold *fold, const struct profile *profile, const char *name)
{
	return profile_fold_tally(profile, fold->feeds, name);
}

/* A stack counts even if none of its frames can be placed, but such stacks alone are no profile. */
static bool has_only_unplaced(const struct fold *fold, const struct profile *profile)
{
	uint64_t unplaced = named_counts_get(&profile->tallies, TALLY_UNPLACED);

	return fold->feeds == RECORD_STACK && unplaced &&
	       unplaced == tally_of(fold, profile, "used");
}

static const struct advice *advice_for(const struct advice *table, const char *reason)
{
	while (table->reason && strcmp(table->reason, reason) != 0)
		table++;
	return table->reason ? table : NULL;
}

/* Samples that the user did not ask for, or that are of another kind, say least about the rest. */
static int rank_of(const char *reason)
{
	if (advice_for(selection_advice, reason))
		return 1;
	return span_starts(span_of(reason), "no-") && strcmp(reason, "no-mappings") != 0 ? 2 : 3;
}

/* The reason of the highest rank, then of the most samples, then the first by name. */
static const char *chief_reason(const struct fold *fold, const struct profile *profile)
{
	const struct named_counts *tallies = &profile->tallies;
	const char *chief = NULL;
	uint64_t chief_count = 0;

	if (has_only_unplaced(fold, profile))
		return "unmapped";
	for (uint32_t i = 0; i < tallies->counts.count; i++) {
		struct span name = tallies->names.texts.items[i];
		uint64_t count = tallies->counts.items[i];

		if (!span_take(&name, fold_tally_name(fold->feeds, "dropped.", "").text))
			continue;
		int order = chief ? COMPARE(rank_of(name.at), rank_of(chief)) : 1;

		if (!order)
			order = count != chief_count ? COMPARE(count, chief_count)
						     : strcmp(chief, name.at);
		if (order > 0) {
			chief = name.at;
			chief_count = count;
		}
	}
	return chief;
}

/* For a reason that has no row of advice. */
static const char *other_cause(const struct fold *fold, const struct profile *profile,
			       const char *reason)
{
	const char *cause = fold->explain ? fold->explain(fold->context, reason) : NULL;
	bool has_mappings = profile->modules.list.count, is_text = clues_show_text(&profile->clues);
	bool is_unplaced = !strcmp(reason, "no-mappings") || !strcmp(reason, "unmapped");

	if (cause)
		return cause;
	if (is_unplaced && named_counts_get(&profile->tallies, TALLY_MEMORY_FILES))
		return MEMFD_ADVICE;
	if (!strcmp(reason, "no-mappings") && has_mappings && is_text)
		return "no mappings are known for the sampled tasks; add --show-task-events to perf "
		       "script and pid to its -F, or if the columns were misread, give --fields";
	if (is_unplaced)
		return unplaced_advice(has_mappings, is_text);
	if (!strcmp(reason, "kernel"))
		return "they are all in the kernel; keep them with --kernel, or record user code with "
		       "'perf record -e cycles:u'";
	return "run again with --allow-empty to see the tallies";
}

static void put_cause(struct buffer *text, const struct fold *fold, const struct profile *profile,
		      const char *reason)
{
	const struct advice *advice = advice_for(selection_advice, reason);

	if (!advice)
		advice = advice_for(fold->advice, reason);
	buffer_put(text, advice ? advice->text : other_cause(fold, profile, reason));
	size_t length = text->count;

	clues_list_unselected(text, &profile->clues, reason);
	if (text->count == length && advice && advice->for_script &&
	    clues_show_text(&profile->clues))
		buffer_printf(text, "; %s", advice->for_script);
}

static void describe_nothing(struct failure *text, const struct fold *fold,
			     const struct profile *profile)
{
	uint64_t samples = tally_of(fold, profile, "samples");
	const char *reason = chief_reason(fold, profile);
	struct buffer cause = {0};

	if (!reason) {
		failure_set(
			text,
			"there are no samples; record for longer or with a higher 'perf record -F'%s",
			clues_show_text(&profile->clues)
				? ", and check that perf script printed some"
				: "");
		return;
	}
	put_cause(&cause, fold, profile, reason);
	failure_set(text, "none of the %" PRIu64 " sample%s can be used: %s", samples,
		    plural(samples), buffer_string(&cause));
	buffer_release(&cause);
}

static void warn_of_poor_stacks(const struct profile *part, const char *name)
{
	static const struct {
		const char *tally, *lack, *cure, *cure_for_text;
	} flaws[] = {
		{TALLY_NO_CHAIN, "no call chain",
		 "record with -g; those of '--call-graph dwarf' and 'lbr' must go through perf script",
		 "record with -g, and give perf script no -G"},
		{TALLY_NO_COMMAND, "no command's name", "perf recorded none for their threads",
		 "add comm to 'perf script -F'"},
		{TALLY_UNPLACED, "no frame in a known module",
		 "if a mapping is missing, give --map-binary",
		 "give perf script --show-mmap-events --show-task-events, and pid in its -F"},
	};
	uint64_t used = profile_fold_tally(part, RECORD_STACK, "used");

	for (size_t i = 0; i < COUNT_OF(flaws); i++) {
		uint64_t count = named_counts_get(&part->tallies, flaws[i].tally);

		if (count > used / 100)
			warning("%s: %" PRIu64 " of %" PRIu64 " samples have %s; %s", name, count,
				used, flaws[i].lack,
				clues_show_text(&part->clues) ? flaws[i].cure_for_text
							      : flaws[i].cure);
	}
}

void diagnose_input(const struct fold *fold, const struct profile *part,
		    const struct fold_settings *settings, const char *name, bool is_one_of_many)
{
	uint64_t samples = tally_of(fold, part, "samples");
	uint64_t used = has_only_unplaced(fold, part) ? 0 : tally_of(fold, part, "used");
	uint64_t strangers = tally_of(fold, part, "dropped.no-mappings");
	uint64_t unmapped = tally_of(fold, part, "dropped.unmapped");
	uint64_t lost = named_counts_get(&part->tallies, "records.lost");
	const char *reason = chief_reason(fold, part);
	struct failure text;

	complain_of_ambiguous_files(name, named_counts_get(&part->tallies, TALLY_AMBIGUOUS_FILES),
				    &part->modules, settings->input.strict);
	if (lost)
		warning("%s: perf lost %" PRIu64
			" record%s, perhaps mappings too; record with a larger "
			"-m or a lower rate",
			name, lost, plural(lost));
	if (used && strangers > samples / 100)
		warning("%s: %" PRIu64 " of %" PRIu64
			" samples are of tasks whose mappings are unknown%s",
			name, strangers, samples,
			clues_show_text(&part->clues)
				? "; give perf script --show-task-events, and pid in its -F"
				: "");
	if (used && unmapped > samples / 2)
		warning("%s: %" PRIu64 " of %" PRIu64 " samples lie in no mapped file%s", name,
			unmapped, samples,
			named_counts_get(&part->tallies, TALLY_MEMORY_FILES) ? "; " MEMFD_ADVICE
									     : "");
	if (used)
		warn_of_poor_stacks(part, name);
	if (used || !is_one_of_many || settings->allow_empty || !reason ||
	    advice_for(selection_advice, reason))
		return;
	describe_nothing(&text, fold, part);
	complain(settings->input.strict || settings->input.skip_bad, "%s: %s", name, text.message);
}

void diagnose_whole(const struct fold *fold, const struct profile *profile,
		    const struct fold_settings *settings)
{
	struct failure text;

	if ((profile->records.count && !has_only_unplaced(fold, profile)) || settings->allow_empty)
		return;
	describe_nothing(&text, fold, profile);
	failure_raise(&text);
}
