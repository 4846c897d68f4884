#include "fold/fold.h"

#include "base/parallel.h"
#include "base/timing.h"
#include "fold/event_name.h"
#include "fold/sum.h"
#include "fold/verdict.h"
#include "read/counted.h"
#include "read/preagg.h"
#include "write/counted.h"

/* What one thread has counted. */
struct share {
	void *counter;
	struct profile profile;
	uint64_t used;
	struct counters dropped; /* by reason */
};

struct folding {
	const struct fold *fold;
	struct input *in;
	enum format format;
	struct profile *profile;
	struct tracker tracker;
	uint64_t samples_seen; /* in this recording */
	bool latch;
	/* As spots number them. Counters may point into it until they finish. */
	struct modules modules;
	uint32_t *renumbered; /* each one's number in the profile */
	struct share shares[PIPELINE_WIDTH];
};

static void admit_sample(struct folding *folding, struct batch *batch, struct sample *sample)
{
	const struct fold *fold = folding->fold;

	sample->dropped = selection_apply(sample, &folding->samples_seen);
	if (sample->dropped)
		return;
	if (fold->needs_frames && (sample->flags & SAMPLE_FRAMES_LOST) &&
	    !(sample->flags & SAMPLE_HAS_IP))
		die("%s: the call chains hold file offsets, as perf 6.1 to 6.3 print them, but do not "
		    "name the files; add dso to 'perf script -F'%s, or give the perf.data itself",
		    folding->in->name,
		    fold->feeds == RECORD_IP ? " or leave the chains out with -G" : "");
	if (fold->prepare)
		fold->prepare(&folding->latch, batch, sample);
}

static void follow(void *context, struct batch *batch, unsigned thread)
{
	struct folding *folding = context;

	(void)thread;
	tracker_follow(&folding->tracker, batch);
	ARRAY_EACH(event, batch->events) {
		if (event->type == EVENT_SAMPLE) {
			if (folding->fold->needs_data || !(event->sample.flags & SAMPLE_AGAIN))
				admit_sample(folding, batch, &event->sample);
		} else if (event->type == EVENT_TALLY) {
			counters_add(&folding->profile->tallies, event->tally.name,
				     event->tally.count);
		} else if (event->type == EVENT_RECORDING) {
			folding->samples_seen = 0;
			folding->latch = false;
		}
	}
}

static void count_sample(const struct fold *fold, struct share *share, const struct batch *batch,
			 const struct sample *sample)
{
	const char *reason = sample->dropped;

	if (!reason)
		reason = fold->count(share->counter, batch, sample);
	if (reason && (sample->flags & SAMPLE_NO_MAPPINGS) && !strcmp(reason, "unmapped"))
		reason = "no-mappings";
	if (reason) {
		counters_add(&share->dropped, span_of(reason), sample->repeats);
		return;
	}
	share->used = count_add(share->used, sample->repeats);
	if (!span_empty(sample->event))
		counters_add(&share->profile.events[fold->feeds], sample->event, sample->repeats);
}

static void work(void *context, struct batch *batch, unsigned thread)
{
	struct folding *folding = context;
	const struct fold *fold = folding->fold;
	struct share *share = &folding->shares[thread];

	ARRAY_EACH(event, batch->events) {
		if (event->type != EVENT_SAMPLE ||
		    (!fold->needs_data && (event->sample.flags & SAMPLE_AGAIN)))
			continue;
		if (!share->counter)
			share->counter = fold->start();
		count_sample(fold, share, batch, &event->sample);
	}
}

/* Threads mostly meet the same records. Joined early, those take memory and sorting only once. */
static void join_counters(struct folding *folding)
{
	void *first = NULL;

	for (size_t i = 0; i < PIPELINE_WIDTH && folding->fold->join; i++) {
		void *counter = folding->shares[i].counter;

		if (first && counter) {
			folding->shares[i].counter = NULL;
			folding->fold->join(first, counter);
		} else if (counter) {
			first = counter;
		}
	}
}

/* With their final numbers, the records need sorting only once. */
static void number_modules(struct folding *folding)
{
	struct modules *final = &folding->profile->modules;
	size_t count = folding->modules.list.count;

	folding->renumbered = xcalloc(count + 1, sizeof(*folding->renumbered));
	for (uint32_t number = 1; number <= count; number++)
		folding->renumbered[number] =
			modules_add(final, modules_at(&folding->modules, number));
	uint32_t *sorted = modules_canonicalize(final, NULL);

	for (uint32_t number = 1; number <= count; number++)
		folding->renumbered[number] = sorted[folding->renumbered[number]];
	free(sorted);
}

static void finish_share(void *context, size_t index, unsigned thread)
{
	struct folding *folding = context;
	struct share *share = &folding->shares[index];
	void *counter = share->counter;

	(void)thread;
	share->counter = NULL;
	share->profile.records.expects_distinct = true;
	if (counter)
		folding->fold->finish(counter, &share->profile);
	size_t count = folding->modules.list.count + 1, size = count * sizeof(*folding->renumbered);
	struct translation translation = {1, memcpy(xmalloc(size), folding->renumbered, size),
					  .module_count = count};

	ledger_translate(&share->profile.records, translation);
	profile_sum(&share->profile);
}

static void tally_for(const struct folding *folding, const char *name, const char *reason,
		      uint64_t count)
{
	char *whole = xasprintf("%s.%s%s", folding->fold->name, name, reason);

	profile_tally(folding->profile, whole, count);
	free(whole);
}

static void collect_share(struct folding *folding, struct share *share)
{
	tally_for(folding, "samples", "", share->used);
	tally_for(folding, "used", "", share->used);
	for (uint32_t i = 0; i < share->dropped.counts.count; i++) {
		uint64_t count = share->dropped.counts.items[i];

		tally_for(folding, "samples", "", count);
		tally_for(folding, "dropped.", names_string(&share->dropped.names, i), count);
	}
	profile_take_records(folding->profile, &share->profile);
	profile_absorb(folding->profile, &share->profile, 1);
}

static void run(void *context)
{
	struct folding *folding = context;
	struct stages stages = {folding, follow, work, .wants_data = folding->fold->needs_data};
	size_t shares = PIPELINE_WIDTH;

	recording_read(folding->in, folding->format, &stages);
	tracker_check(&folding->tracker, folding->in->name);
	while (shares && !folding->shares[shares - 1].counter)
		shares--;
	join_counters(folding);
	number_modules(folding);
	parallel_for(shares, finish_share, folding);
	tally_for(folding, "samples", "", 0);
	tally_for(folding, "used", "", 0);
	for (size_t i = 0; i < shares; i++)
		collect_share(folding, &folding->shares[i]);
}

void fold_input(const struct fold *fold, struct input *in, enum format format,
		struct profile *profile)
{
	struct folding *folding = xcalloc(1, sizeof(*folding));
	struct failure failure;

	*folding = (struct folding){fold, in, format, profile};
	tracker_init(&folding->tracker, &folding->modules, fold->needs_data,
		     selection_needs_comms());
	bool succeeded = attempt(run, folding, &failure);

	tracker_release(&folding->tracker);
	for (struct share *share = folding->shares; share < folding->shares + PIPELINE_WIDTH;
	     share++) {
		if (share->counter)
			fold->finish(share->counter, &share->profile);
		profile_release(&share->profile);
		counters_release(&share->dropped);
	}
	modules_release(&folding->modules);
	free(folding->renumbered);
	free(folding);
	if (!succeeded)
		die("%s", failure.message);
}

struct fold_job {
	const struct fold *fold;
	bool has_many_inputs;
};

/* What is counted already passes through, if it is what this fold would have made. */
static void pass_counted(const struct fold *fold, struct input *in, enum format format,
			 struct profile *part)
{
	if (format == FORMAT_COUNTED)
		counted_read(in, part);
	else
		preagg_read(in, part);
	if (selection_is_active())
		die("%s is %s; samples can be selected only before they are counted", in->name,
		    format_description(format));
	ARRAY_EACH(record, part->records)
		if (record->type != fold->feeds)
			die("%s is %s with %s records, not a recording; pa-merge adds such files up",
			    in->name, format_description(format), record_type_names[record->type]);
}

static void read_operand(void *context, struct input *in, struct profile *part)
{
	const struct fold_job *job = context;
	enum format format = format_of(in, FORMAT_SCRIPT);

	if (format == FORMAT_COUNTED || format == FORMAT_PREAGG) {
		pass_counted(job->fold, in, format, part);
		return;
	}
	fold_input(job->fold, in, format, part);
	verdict_on_input(job->fold, part, in->name, job->has_many_inputs);
}

void fold_operands(const struct fold *fold, char **operands, struct profile *profile)
{
	operand_list list = {0};

	operands_gather(&list, operands);
	struct fold_job job = {fold, list.count > 1};

	operands_sum(&list, &(struct summing){&job, read_operand, .reads_on_threads = true},
		     profile);
	operands_release(&list);
	progress_clear();
	profile_canonicalize(profile);
	verdict_on_whole(fold, profile);
	warn_of_unlike_events(profile);
}

int fold_main(const struct fold *fold, char **operands)
{
	static struct profile profile;

	profile_write_start(cli_output());
	timing_phase("parse and aggregate");
	fold_operands(fold, operands, &profile);
	timing_phase("write");
	profile_write(cli_output(), &profile);
	return cli_finish();
}
