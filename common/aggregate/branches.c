/* pa-brstack's fold: branch stacks to traces. */
#include "aggregate/fold.h"

#include "aggregate/trace_table.h"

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
	uint64_t kernel_mask, fates[FATES];
	uint64_t filtered; /* samples */
};

/* The entries that are taken out of a stack, so that their neighbours join. */
static inline enum fate removal_of(const struct branch_entry *entry, uint64_t kernel_mask)
{
	if (entry->wrong_path)
		return FATE_WRONG_PATH;
	return (entry->from | entry->to) & kernel_mask ? FATE_KERNEL : FATE_USED;
}

static uint64_t kernel_mask(const struct fold_settings *settings)
{
	return settings->keep_kernel ? 0 : DSOFF_KERNEL;
}

/* Skylake can double a stack's newest entry. perf2bolt takes the first full stack as its sign. */
static void prepare(const struct fold_settings *settings, bool *latch, struct batch *batch,
		    struct sample *sample)
{
	uint32_t remaining = 0;

	for (uint32_t i = 0; settings->skylake && !*latch && i < sample->entry_count; i++)
		remaining += !removal_of(&batch->entries.items[sample->first_entry + i],
					 kernel_mask(settings));
	*latch |= remaining == SKYLAKE_DEPTH;
	if (*latch)
		sample->flags |= SAMPLE_SKIP_NEWEST;
}

/* One stack on its way into the table. */
struct walk {
	struct trace_table *table;
	uint64_t end; /* the source of the next newer entry, or 0 if that is not known */
	uint64_t kernel_mask, repeats;
	unsigned to_skip;
	uint32_t unused[FATES];
};

static inline bool runs_to(uint64_t start, uint64_t end)
{
	return end >= start && !((end ^ start) >> DSOFF_OFFSET_BITS) && dsoff_module(start);
}

static enum fate add_entry(struct walk *walk, const struct branch_entry *entry)
{
	enum fate removal = removal_of(entry, walk->kernel_mask);
	uint64_t from = entry->from, to = entry->to, end = walk->end;
	bool ranges = runs_to(to, end);
	enum range_state range = ranges ? RANGE_TO_END : end ? RANGE_INVALID : RANGE_UNKNOWN;

	if (removal)
		return removal;
	if (walk->to_skip) {
		walk->to_skip--;
		return FATE_SKYLAKE;
	}
	walk->end = from;
	/* A zero address is no branch, but a range can start after one. */
	if (!to || (!from && !ranges))
		return FATE_ZERO;
	if (!dsoff_module(from | to))
		return FATE_UNMAPPED;
	trace_table_add(walk->table,
			from ? entry : &(struct branch_entry){.to = to, .kind = KIND_NONE}, range,
			ranges ? end - to : 0, walk->repeats);
	return FATE_USED;
}

/* Nearly all entries that follow a used one are plain, and the table takes those in bulk. */
static void add_stack(struct walk *walk, const struct branch_entry *entry, uint32_t count)
{
	for (const struct branch_entry *oldest = entry + count; entry < oldest;) {
		enum fate fate = add_entry(walk, entry++);

		if (fate != FATE_USED) {
			walk->unused[fate]++;
		} else if (entry < oldest && dsoff_module(walk->end) && walk->repeats == 1) {
			entry += trace_table_add_plain(walk->table, entry, (size_t)(oldest - entry),
						       walk->kernel_mask);
			walk->end = entry[-1].from;
		}
	}
}

/* With branches missing between them, each entry is a stack of its own. */
static void add_filtered_stack(struct walk *walk, const struct branch_entry *entries,
			       uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		walk->end = 0;
		add_stack(walk, &entries[i], 1);
	}
}

static void tally_entries(struct counter *counter, enum fate fate, uint32_t count, uint64_t repeats)
{
	counter->fates[fate] = count_add(counter->fates[fate], count_multiply(count, repeats));
}

static const char *count(void *context, const struct batch *batch, const struct sample *sample)
{
	struct counter *counter = context;
	struct walk walk = {.kernel_mask = counter->kernel_mask,
			    .repeats = sample->repeats,
			    .table = &counter->table,
			    .to_skip = sample->flags & SAMPLE_SKIP_NEWEST ? SKYLAKE_SKIPPED : 0};
	uint32_t used = sample->entry_count;

	if (!sample->entry_count)
		return "no-stack";
	const struct branch_entry *entries = batch->entries.items + sample->first_entry;

	if (sample->flags & SAMPLE_FILTERED) {
		counter->filtered = count_add(counter->filtered, sample->repeats);
		add_filtered_stack(&walk, entries, sample->entry_count);
	} else {
		add_stack(&walk, entries, sample->entry_count);
	}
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

static void *start(void *context, const struct fold_settings *settings)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	(void)context;
	counter->kernel_mask = kernel_mask(settings);
	trace_table_init(&counter->table, &counter->overflow.records);
	return counter;
}

static void join(void *context, void *other_context)
{
	struct counter *counter = context, *other = other_context;

	trace_table_join(&counter->table, &other->table);
	profile_take_records(&counter->overflow, &other->overflow);
	for (enum fate fate = FATE_USED; fate < FATES; fate++)
		counter->fates[fate] = count_add(counter->fates[fate], other->fates[fate]);
	counter->filtered = count_add(counter->filtered, other->filtered);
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
	if (counter->filtered)
		profile_tally(profile, "brstack.filtered", counter->filtered);
	free(counter);
}

static const struct advice advice[] = {
	{"no-stack",
	 "they have no branch stacks; record with 'perf record -j any,u' or pa-record, or count plain samples with pa-ip",
	 "print stacks with 'perf script -F pid,brstack' (for Arm SPE add --itrace=bl, or give the perf.data itself)"},
	{"no-branch", "their stacks hold no whole branch; record with 'perf record -j any,u'",
	 NULL},
	{0},
};

const struct fold branch_fold = {
	.feeds = RECORD_TRACE,
	.start = start,
	.prepare = prepare,
	.count = count,
	.join = join,
	.finish = finish,
	.advice = advice,
};
