#include "fold/branches.h"

#include "fold/trace_table.h"

enum {
	SKYLAKE_DEPTH = 32,
	SKYLAKE_SKIPPED = 2,
};

/* What can become of an entry. */
enum fate {
	FATE_USED,
	FATE_KERNEL,
	FATE_WRONG_PATH,
	FATE_SKYLAKE,
	FATE_ZERO,
	FATE_UNMAPPED,
	FATES,
};

static const char *const fate_tallies[FATES] = {
	"brstack.entries.used",	   "brstack.entries.kernel", "brstack.entries.wrong-path",
	"brstack.entries.skylake", "brstack.entries.zero",   "brstack.entries.unmapped",
};

struct counter {
	struct trace_table table;
	struct profile overflow;
	uint64_t fates[FATES];
};

static bool keep_kernel, skylake;

const struct cli_option branch_options[] = {
	{0, "kernel", NULL, cli_set_flag, &keep_kernel,
	 "keep entries that have an end in the kernel"},
	{0, "skylake", NULL, cli_set_flag, &skylake,
	 "drop the two newest entries, as perf2bolt does with BAT"},
	{0},
};

/* The entries that are taken out of a stack, so that their neighbours join. */
static inline enum fate removal_of(const struct entry *entry, uint64_t kernel_mask)
{
	if (entry->wrong_path)
		return FATE_WRONG_PATH;
	return (entry->from | entry->to) & kernel_mask ? FATE_KERNEL : FATE_USED;
}

static uint64_t kernel_mask(void)
{
	return keep_kernel ? 0 : SPOT_KERNEL;
}

/* Skylake can double a stack's newest entry. perf2bolt takes the first full stack as its sign. */
static void prepare(bool *latch, struct batch *batch, struct sample *sample)
{
	uint32_t remaining = 0;

	for (uint32_t i = 0; skylake && !*latch && i < sample->entry_count; i++)
		remaining +=
			!removal_of(&batch->entries.items[sample->first_entry + i], kernel_mask());
	*latch |= remaining == SKYLAKE_DEPTH;
	if (*latch)
		sample->flags |= SAMPLE_SKIP_NEWEST;
}

/* One stack on its way into the table. */
struct walk {
	uint64_t end; /* the source of the next newer entry, or 0 if that is not known */
	unsigned to_skip;
	uint32_t unused[FATES];
};

static inline bool runs_to(uint64_t start, uint64_t end)
{
	return end >= start && !((end ^ start) >> SPOT_OFFSET_BITS) && spot_module(start);
}

static enum fate add_entry(struct trace_feed *feed, struct walk *walk, const struct entry *entry)
{
	enum fate removal = removal_of(entry, kernel_mask());
	uint64_t from = entry->from, to = entry->to, end = walk->end;
	bool runs = runs_to(to, end);
	enum run run = runs ? RUN_TO_END : end ? RUN_INVALID : RUN_UNKNOWN;

	if (removal)
		return removal;
	if (walk->to_skip) {
		walk->to_skip--;
		return FATE_SKYLAKE;
	}
	walk->end = from;
	/* A zero address is no branch, but a run can start after one. */
	if (!to || (!from && !runs))
		return FATE_ZERO;
	if (!spot_module(from | to))
		return FATE_UNMAPPED;
	trace_feed_add(feed, from, to,
		       trace_shape(from ? entry->kind : KIND_NONE, run, runs ? end - to : 0),
		       from && entry->mispredicted);
	return FATE_USED;
}

/* What add_entry() does for nearly all entries: a user-space branch, and a valid run after it. */
static inline const struct entry *add_plain_entries(struct trace_feed *feed, uint64_t *end,
						    const struct entry *entry,
						    const struct entry *last)
{
	struct trace_feed held = *feed;
	uint64_t newer = *end;

	for (; entry < last; newer = entry++->from) {
		uint64_t from = entry->from, to = entry->to;

		if ((int64_t)from <= 0 || (int64_t)to < (int64_t)SPOT_OFFSET_LIMIT ||
		    ((newer - to) | (newer ^ to)) >> SPOT_OFFSET_BITS || entry->wrong_path)
			break;
		trace_feed_add(&held, from, to, trace_shape(entry->kind, RUN_TO_END, newer - to),
			       entry->mispredicted);
	}
	feed->next = held.next;
	*end = newer;
	return entry;
}

static void add_stack(struct trace_table *table, struct walk *walk, const struct entry *entry,
		      const struct sample *sample)
{
	for (const struct entry *oldest = entry + sample->entry_count; entry < oldest;) {
		const struct entry *last = entry + MIN(oldest - entry, TRACE_FEED_LIMIT);
		struct trace_feed feed = trace_table_open(table, sample->repeats);

		while (entry < last) {
			enum fate fate = add_entry(&feed, walk, entry);

			walk->unused[fate] += fate != FATE_USED;
			entry = add_plain_entries(&feed, &walk->end, entry + 1, last);
		}
		trace_table_close(table, feed, sample->repeats);
	}
}

static void tally_entries(struct counter *counter, enum fate fate, uint32_t count, uint64_t repeats)
{
	counter->fates[fate] = count_add(counter->fates[fate], count_multiply(count, repeats));
}

static const char *count(void *context, const struct batch *batch, const struct sample *sample)
{
	struct counter *counter = context;
	struct walk walk = {.to_skip = sample->flags & SAMPLE_SKIP_NEWEST ? SKYLAKE_SKIPPED : 0};
	uint32_t used = sample->entry_count;

	if (!sample->entry_count)
		return "no-stack";
	add_stack(&counter->table, &walk, batch->entries.items + sample->first_entry, sample);
	for (enum fate fate = FATE_KERNEL; fate < FATES; fate++) {
		used -= walk.unused[fate];
		if (walk.unused[fate])
			tally_entries(counter, fate, walk.unused[fate], sample->repeats);
	}
	tally_entries(counter, FATE_USED, used, sample->repeats);
	if (used)
		return NULL;
	if (walk.unused[FATE_UNMAPPED])
		return "unmapped";
	return walk.unused[FATE_KERNEL] ? "kernel" : "no-branch";
}

static void *start(void)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	trace_table_init(&counter->table, &counter->overflow);
	return counter;
}

static void join(void *context, void *other_context)
{
	struct counter *counter = context, *other = other_context;

	trace_table_join(&counter->table, &other->table);
	profile_take_records(&counter->overflow, &other->overflow);
	for (enum fate fate = FATE_USED; fate < FATES; fate++)
		counter->fates[fate] = count_add(counter->fates[fate], other->fates[fate]);
	free(other);
}

static void finish(void *context, struct profile *profile)
{
	struct counter *counter = context;

	trace_table_finish(&counter->table);
	profile_take_records(profile, &counter->overflow);
	for (int fate = 0; fate < FATES; fate++) {
		if (counter->fates[fate]) {
			profile_tally(profile, "brstack.entries", counter->fates[fate]);
			profile_tally(profile, fate_tallies[fate], counter->fates[fate]);
		}
	}
	free(counter);
}

static const char *explain(const char *reason)
{
	if (!strcmp(reason, "no-stack"))
		return "they have no branch stacks; record with 'perf record -j any,u' and print with "
		       "'perf script -F pid,brstack' (Arm SPE needs perf 6.14 and --itrace=bl), or count "
		       "plain samples with pa-ip";
	if (!strcmp(reason, "no-branch"))
		return "their stacks hold no whole branch; record with 'perf record -j any,u'";
	return NULL;
}

const struct fold branch_fold = {
	.name = "brstack",
	.feeds = RECORD_TRACE,
	.start = start,
	.prepare = prepare,
	.count = count,
	.join = join,
	.finish = finish,
	.explain = explain,
};
