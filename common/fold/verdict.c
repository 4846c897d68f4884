#include "fold/verdict.h"

#include <inttypes.h>

static uint64_t tally_of(const struct fold *fold, const struct profile *profile, const char *name)
{
	char *whole = xasprintf("%s.%s", fold->name, name);
	uint64_t count = counters_get(&profile->tallies, whole);

	free(whole);
	return count;
}

/* Samples that the user did not ask for, or that are of another kind, say least about the rest. */
static int rank_of(const char *reason)
{
	if (selection_explain(reason))
		return 1;
	return span_starts(span_of(reason), "no-") && strcmp(reason, "no-mappings") != 0 ? 2 : 3;
}

static const char *chief_reason(const struct fold *fold, const struct profile *profile)
{
	const struct counters *tallies = &profile->tallies;
	const char *chief = NULL;
	uint64_t chief_count = 0;

	for (uint32_t i = 0; i < tallies->counts.count; i++) {
		struct span name = tallies->names.texts.items[i];
		uint64_t count = tallies->counts.items[i];

		if (!span_take(&name, fold->name) || !span_take(&name, ".dropped."))
			continue;
		int order = chief ? COMPARE(rank_of(name.at), rank_of(chief)) : 1;

		if (order > 0 ||
		    (!order && (count > chief_count ||
				(count == chief_count && strcmp(name.at, chief) < 0)))) {
			chief = name.at;
			chief_count = count;
		}
	}
	return chief;
}

static const char *cause_of_nothing(const struct fold *fold, const struct profile *profile,
				    const char *reason)
{
	const char *cause = selection_explain(reason);

	if (!cause && fold->explain)
		cause = fold->explain(reason);
	if (cause)
		return cause;
	if (!strcmp(reason, "no-mappings") && profile->modules.list.count)
		return "no mappings are known for the sampled tasks; add --show-task-events to perf "
		       "script and pid to its -F, or if the columns were misread, give --fields";
	if (!strcmp(reason, "no-mappings") || !strcmp(reason, "unmapped"))
		return unplaced_advice(profile->modules.list.count);
	if (!strcmp(reason, "kernel"))
		return "they are all in the kernel; keep them with --kernel, or record user code with "
		       "'perf record -e cycles:u'";
	return "run again with --allow-empty to see the tallies";
}

static void describe_nothing(struct failure *text, const struct fold *fold,
			     const struct profile *profile)
{
	uint64_t samples = tally_of(fold, profile, "samples");
	const char *reason = chief_reason(fold, profile);

	if (reason)
		snprintf(text->message, sizeof(text->message),
			 "none of the %" PRIu64 " sample%s can be used: %s", samples,
			 plural(samples), cause_of_nothing(fold, profile, reason));
	else
		snprintf(
			text->message, sizeof(text->message),
			"there are no samples; record for longer or with a higher 'perf record -F', and "
			"check that perf script printed some");
}

void verdict_on_input(const struct fold *fold, const struct profile *part, const char *name,
		      bool is_one_of_many)
{
	uint64_t samples = tally_of(fold, part, "samples"), used = tally_of(fold, part, "used");
	uint64_t strangers = tally_of(fold, part, "dropped.no-mappings");
	uint64_t unmapped = tally_of(fold, part, "dropped.unmapped");
	uint64_t lost = counters_get(&part->tallies, "records.lost");
	const char *reason = chief_reason(fold, part);
	struct failure text;

	if (lost)
		warning("%s: perf lost %" PRIu64
			" record%s, perhaps mappings too; record with a larger "
			"-m or a lower rate",
			name, lost, plural(lost));
	if (used && strangers > samples / 100)
		warning("%s: %" PRIu64 " of %" PRIu64
			" samples are of tasks whose mappings are unknown; "
			"give perf script --show-task-events, and pid in its -F",
			name, strangers, samples);
	if (used && unmapped > samples / 2)
		warning("%s: %" PRIu64 " of %" PRIu64 " samples lie in no mapped file", name,
			unmapped, samples);
	if (used || !is_one_of_many || allow_empty || !reason || selection_explain(reason))
		return;
	describe_nothing(&text, fold, part);
	if (strict || skip_bad)
		die("%s: %s", name, text.message);
	warning("%s: %s", name, text.message);
}

void verdict_on_whole(const struct fold *fold, const struct profile *profile)
{
	struct failure text;

	if (profile->records.count || allow_empty)
		return;
	describe_nothing(&text, fold, profile);
	die("%s", text.message);
}
