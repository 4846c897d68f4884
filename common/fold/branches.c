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

/* `end` is the source of the next newer entry, or 0 if that is not known. */
static inline enum fate trace_of(const struct entry *entry, uint64_t end, struct trace_slot *trace)
{
	uint64_t from = entry->from, to = entry->to;
	bool runs = end >= to && !((end ^ to) >> SPOT_OFFSET_BITS) && spot_module(to);
	enum run run = runs ? RUN_TO_END : end ? RUN_INVALID : RUN_UNKNOWN;

	*trace = (struct trace_slot){from, to, trace_shape(entry->kind, run, runs ? end - to : 0),
				     (uint64_t)entry->mispredicted << 32 | 1};
	if (__builtin_expect(from && runs, 1))
		return FATE_USED;
	/* A zero address is no branch, but a run can start after one. */
	if (!from && runs) {
		trace->shape = trace_shape(KIND_NONE, run, end - to);
		trace->counts = 1;
		return FATE_USED;
	}
	if (!from || !to)
		return FATE_ZERO;
	return spot_module(from | to) ? FATE_USED : FATE_UNMAPPED;
}

static const char *reason_for_nothing(const uint32_t fates[FATES])
{
	if (fates[FATE_UNMAPPED])
		return "unmapped";
	return fates[FATE_KERNEL] ? "kernel" : "no-branch";
}

static const char *count(void *context, const struct batch *batch, const struct sample *sample)
{
	if (!sample->entry_count)
		return "no-stack";
	struct counter *counter = context;
	const struct entry *entries = batch->entries.items + sample->first_entry;
	unsigned to_skip = sample->flags & SAMPLE_SKIP_NEWEST ? SKYLAKE_SKIPPED : 0;
	uint64_t end = 0, mask = kernel_mask(), repeats = sample->repeats;
	uint32_t fates[FATES] = {0}, used = 0;

	for (const struct entry *entry = entries, *last = entry + sample->entry_count; entry < last;
	     entry++) {
		enum fate fate = removal_of(entry, mask);
		struct trace_slot trace;

		if (!fate && to_skip) {
			fate = FATE_SKYLAKE;
			to_skip--;
		} else if (!fate) {
			fate = trace_of(entry, end, &trace);
			end = entry->from;
		}
		if (fate) {
			fates[fate]++;
			continue;
		}
		used++;
		if (repeats == 1) {
			trace_table_add(&counter->table, trace);
		} else if (repeats) {
			struct record record = trace_record(&trace, repeats);

			profile_add(&counter->overflow, &record);
		}
	}
	fates[FATE_USED] = used;
	for (int fate = 0; fate < FATES; fate++)
		if (fates[fate])
			counter->fates[fate] = count_add(counter->fates[fate],
							 count_multiply(fates[fate], repeats));
	return used ? NULL : reason_for_nothing(fates);
}

static void *start(void)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	trace_table_init(&counter->table, &counter->overflow);
	return counter;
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
	.finish = finish,
	.explain = explain,
};
