#include "aggregate/fold.h"

#include "aggregate/admission.h"
#include "aggregate/clues.h"
#include "base/parallel.h"
#include "format/input_formats.h"
#include "recording/address_space/tracker.h"

/* What one thread has counted. */
struct share {
	void *counter;
	struct profile profile;
	struct profile earlier; /* from before the modules were last renumbered */
	uint64_t used;
	struct named_counts dropped; /* by reason */
};

/* One fold's counts. Until a sample suits the first fold, a fallback counts beside it. */
struct lane {
	const struct fold *fold;
	struct share shares[PIPELINE_WIDTH];
};

struct folding {
	struct lane first, fallback, *chosen;
	const struct fold_settings *settings;
	struct input *in;
	enum input_format format;
	struct profile *profile;
	struct tracker tracker;
	struct admission admission;
	bool latch;
	atomic_bool first_suits;
	/* As dsoffs number them. Counters may point into it until they finish. */
	struct modules modules;
	uint32_t *renumbered; /* each one's number in the profile */
	/* For each thread, the old modules, if its counters have yet to catch up with the new. */
	ARRAY(struct module) outdated[PIPELINE_WIDTH];
	unsigned following; /* the thread that is in follow() */
};

static bool is_wanted(const struct fold *fold, const struct event *event)
{
	return event->type == EVENT_SAMPLE &&
	       (fold->needs_data || !(event->sample.flags & SAMPLE_AGAIN));
}

static bool suits(const struct fold *fold, const struct sample *sample)
{
	return sample->entry_count && (!fold->needs_frames || sample->frame_count);
}

static void admit_batch(struct folding *folding, struct batch *batch)
{
	const struct fold *fold = folding->first.fold;

	ARRAY_EACH(event, batch->events) {
		struct sample *sample = &event->sample;

		if (is_wanted(fold, event) &&
		    admit_sample(&folding->admission, batch, sample, &folding->profile->clues)) {
			if (!folding->first_suits && suits(fold, sample))
				folding->first_suits = true;
			if (fold->prepare)
				fold->prepare(folding->settings, &folding->latch, batch, sample);
		} else if (event->type == EVENT_TALLY) {
			named_counts_add(&folding->profile->tallies, event->tally.name,
					 event->tally.count);
		} else if (event->type == EVENT_RECORDING) {
			folding->admission.seen = 0;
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
		named_counts_add(&share->dropped, span_of(reason), sample->repeats);
		return;
	}
	share->used = count_add(share->used, sample->repeats);
	if (!span_empty(sample->event))
		named_counts_add(&share->profile.events[fold->feeds], sample->event,
				 sample->repeats);
}

static void count_batch(const struct folding *folding, struct lane *lane, const struct batch *batch,
			unsigned thread)
{
	const struct fold *fold = lane->fold;
	struct share *share = &lane->shares[thread];

	ARRAY_EACH(event, batch->events) {
		if (!is_wanted(fold, event))
			continue;
		if (!share->counter)
			share->counter = fold->start(fold->context, folding->settings);
		count_sample(fold, share, batch, &event->sample);
	}
}

static void work(void *context, struct batch *batch, unsigned thread)
{
	struct folding *folding = context;

	count_batch(folding, &folding->first, batch, thread);
	if (folding->fallback.fold && !folding->first_suits)
		count_batch(folding, &folding->fallback, batch, thread);
}

static void finish_counter(const struct fold *fold, struct share *share)
{
	void *counter = share->counter;

	share->counter = NULL;
	if (counter)
		fold->finish(counter, &share->profile);
}

/* Empties a thread's counters, if they go by module numbers that have been given up. */
static void catch_up(struct folding *folding, unsigned thread)
{
	struct lane *lanes[] = {&folding->first, &folding->fallback};

	for (size_t i = 0; i < COUNT_OF(lanes) && folding->outdated[thread].count; i++) {
		struct share *share = &lanes[i]->shares[thread];

		finish_counter(lanes[i]->fold, share);
		ARRAY_APPEND(share->profile.modules.list, folding->outdated[thread]);
		profile_absorb(&share->earlier, &share->profile, 1);
	}
	ARRAY_RELEASE(folding->outdated[thread]);
}

/* Other threads may still be counting, so each catches up when it next comes to follow(). */
static void before_renumbering(void *context, struct batch *batch)
{
	struct folding *folding = context;

	admit_batch(folding, batch);
	work(folding, batch, folding->following);
	batch->events.count = 0;
	for (unsigned thread = 0; thread < PIPELINE_WIDTH; thread++)
		if (!folding->outdated[thread].count)
			ARRAY_APPEND(folding->outdated[thread], folding->modules.list);
	catch_up(folding, folding->following);
}

static void follow(void *context, struct batch *batch, unsigned thread)
{
	struct folding *folding = context;

	folding->following = thread;
	catch_up(folding, thread);
	tracker_follow(&folding->tracker, batch);
	admit_batch(folding, batch);
}

/* Threads mostly meet the same records. Joined early, those take memory and sorting only once. */
static void join_counters(struct lane *lane)
{
	void *first = NULL;

	for (size_t i = 0; i < PIPELINE_WIDTH && lane->fold->join; i++) {
		void *counter = lane->shares[i].counter;

		if (first && counter) {
			lane->shares[i].counter = NULL;
			lane->fold->join(first, counter);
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
	struct share *share = &folding->chosen->shares[index];

	(void)thread;
	share->profile.records.expects_distinct = true;
	finish_counter(folding->chosen->fold, share);
	size_t count = folding->modules.list.count + 1, size = count * sizeof(*folding->renumbered);

	profile_renumber_modules(&share->profile, memcpy(xmalloc(size), folding->renumbered, size),
				 count);
}

static void tally_for(const struct folding *folding, const char *name, const char *reason,
		      uint64_t count)
{
	profile_tally(folding->profile,
		      fold_tally_name(folding->chosen->fold->feeds, name, reason).text, count);
}

static void collect_share(struct folding *folding, struct share *share)
{
	tally_for(folding, "samples", "", share->used);
	tally_for(folding, "used", "", share->used);
	if (folding->settings->by_period)
		tally_for(folding, TALLY_BY_PERIOD, "", share->used);
	for (uint32_t i = 0; i < share->dropped.counts.count; i++) {
		uint64_t count = share->dropped.counts.items[i];

		tally_for(folding, "samples", "", count);
		tally_for(folding, "dropped.", names_string(&share->dropped.names, i), count);
	}
	profile_take_records(folding->profile, &share->profile);
	profile_absorb(folding->profile, &share->profile, 1);
	profile_absorb(folding->profile, &share->earlier, 1);
}

static void run(void *context)
{
	struct folding *folding = context;
	struct stages stages = {.context = folding,
				.follow = follow,
				.work = work,
				.wants_data = folding->first.fold->needs_data};
	size_t shares = PIPELINE_WIDTH;

	recording_read(folding->in, folding->format, &folding->settings->input, &stages);
	tracker_check(&folding->tracker, folding->in->name);
	if (folding->fallback.fold && !folding->first_suits)
		folding->chosen = &folding->fallback;
	admission_check(&folding->admission, folding->chosen->fold);
	for (unsigned thread = 0; thread < PIPELINE_WIDTH; thread++)
		catch_up(folding, thread);
	join_counters(folding->chosen);
	while (shares && !folding->chosen->shares[shares - 1].counter)
		shares--;
	number_modules(folding);
	parallel_for(shares, finish_share, folding);
	tally_for(folding, "samples", "", folding->admission.repeats_cut);
	if (folding->admission.repeats_cut)
		tally_for(folding, "dropped.", "max-samples", folding->admission.repeats_cut);
	tally_for(folding, "used", "", 0);
	folding->profile->leaves_chains_out =
		folding->admission.has_chains && folding->chosen->fold->feeds != RECORD_STACK;
	for (size_t i = 0; i < PIPELINE_WIDTH; i++)
		collect_share(folding, &folding->chosen->shares[i]);
}

static void release_lane(struct lane *lane)
{
	for (struct share *share = lane->shares; share < lane->shares + PIPELINE_WIDTH; share++) {
		finish_counter(lane->fold, share);
		profile_release(&share->earlier);
		profile_release(&share->profile);
		named_counts_release(&share->dropped);
	}
}

static void release(void *context)
{
	struct folding *folding = context;

	tracker_release(&folding->tracker);
	release_lane(&folding->first);
	release_lane(&folding->fallback);
	modules_release(&folding->modules);
	free(folding->renumbered);
	for (unsigned thread = 0; thread < PIPELINE_WIDTH; thread++)
		ARRAY_RELEASE(folding->outdated[thread]);
}

const struct fold *fold_input(const struct fold *fold, const struct fold *fallback,
			      struct input *in, enum input_format format,
			      const struct fold_settings *settings, struct profile *profile)
{
	struct folding folding = {
		.first.fold = fold,
		.fallback.fold = fallback,
		.chosen = &folding.first,
		.settings = settings,
		.in = in,
		.format = format,
		.profile = profile,
		.admission = {.settings = settings, .input_name = in->name, .format = format},
	};
	bool names = settings->names || fold->feeds == RECORD_STACK;

	tracker_init(
		&folding.tracker, &folding.modules, &settings->supplied,
		(fold->needs_data ? FOLLOW_DATA : 0) | (names ? FOLLOW_JIT : 0) |
			(settings->by_comm || settings->selection.comms.count ? FOLLOW_COMMS : 0));
	folding.tracker.before_renumbering = before_renumbering;
	folding.tracker.context = &folding;
	if (format != INPUT_PERF_DATA)
		clues_note_text(&profile->clues);
	with_clean_up(run, release, &folding);
	if (names)
		fileless_name(profile, &settings->fileless, in->name);
	return folding.chosen->fold;
}
