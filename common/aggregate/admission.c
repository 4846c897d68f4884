#include "aggregate/admission.h"

#include <inttypes.h>
#include <math.h>

#include "aggregate/clues.h"

/*
 * Of the periods' standard deviation to their mean. A steady event at a set frequency stays far
 * below it, and one that comes in bursts, as page faults do, is far above.
 */
#define PERIOD_SPREAD_TOLERATED 0.5

static void require_field(const struct admission *admission, const char *option, const char *column,
			  const char *how_to_record)
{
	const char *format = input_formats[admission->format].description;

	if (admission->format == INPUT_PERF_DATA)
		die("%s needs the %s of each sample, which this %s lacks; %s", option, column,
		    format, how_to_record);
	if (admission->format == INPUT_STREAM && !strcmp(column, "period"))
		die("%s needs the period of each sample; give pa-split --period too", option);
	die("%s needs samples that have the %s column; add it to 'perf script -F', and if perf has "
	    "none, %s",
	    option, column, how_to_record);
}

static void require_fields(const struct admission *admission, const struct sample *sample)
{
	const struct selection *selection = &admission->settings->selection;

	if (selection->events.count && span_empty(sample->event))
		require_field(admission, "--event", "event", "record that event alone");
	if (selection->pids.count && sample->pid == PID_UNKNOWN)
		require_field(admission, "--pid", "pid", "record that process alone");
	if (selection->intervals.count && !(sample->flags & SAMPLE_HAS_TIME))
		require_field(admission, "--time", "time",
			      "record with -T, as --per-thread leaves times out");
	if (admission->settings->by_period && !sample->period)
		require_field(admission, "--period", "period", "record with -P");
}

/* --max-samples can end among one sample's repeats. */
static void cut_repeats(struct admission *admission, struct sample *sample, uint64_t room)
{
	if (sample->repeats <= room)
		return;
	admission->repeats_cut = count_add(admission->repeats_cut, sample->repeats - room);
	sample->repeats = room;
}

static void note_doubts(struct admission *admission, const struct batch *batch,
			const struct sample *sample)
{
	double period = (double)sample->period;

	admission->has_chains |= sample->frame_count > 1;
	admission->periods.count += period > 0;
	admission->periods.sum += period;
	admission->periods.squares += period * period;
	if ((sample->flags & SAMPLE_FRAMES_LOST) && !(sample->flags & SAMPLE_HAS_IP)) {
		admission->frames_lost++;
		admission->ips_lost += sample_ip_is_lost(batch, sample);
	}
}

bool admit_sample(struct admission *admission, const struct batch *batch, struct sample *sample,
		  struct named_counts *clues)
{
	const struct selection *selection = &admission->settings->selection;
	uint64_t limit = selection->max_samples, seen_before = admission->seen;

	/* As in perf2bolt, the limit counts the samples of every process. */
	if (limit != UINT64_MAX && seen_before >= limit) {
		sample->dropped = "max-samples";
		return false;
	}
	weight_add(&admission->seen, sample->repeats);
	require_fields(admission, sample);
	sample->dropped = selection_apply(selection, sample);
	if (sample->dropped) {
		if (!admission->admitted)
			clues_note_unselected(clues, sample);
		return false;
	}
	if (limit != UINT64_MAX)
		cut_repeats(admission, sample, limit - seen_before);
	admission->admitted++;
	note_doubts(admission, batch, sample);
	return true;
}

/* A fold of samples needs only the first frame, and can spare a few. */
static bool misses_frames(const struct admission *admission, const struct fold *fold)
{
	uint64_t lost = admission->ips_lost;

	if (!type_is_of_samples(fold->feeds))
		return fold->needs_frames && admission->frames_lost;
	return lost &&
	       (lost == admission->admitted || too_many_are_broken(lost, admission->admitted));
}

static bool periods_vary(const struct admission *admission)
{
	double count = admission->periods.count, sum = admission->periods.sum;

	return count * admission->periods.squares >
	       (1 + pow(PERIOD_SPREAD_TOLERATED, 2)) * sum * sum;
}

void admission_check(const struct admission *admission, const struct fold *fold)
{
	const char *name = admission->input_name;

	if (misses_frames(admission, fold))
		die("%s: the call chains hold file offsets, as perf 6.1 to 6.3 print them, but do not "
		    "name the files; give perf script --no-inline and add dso to its -F%s, or give "
		    "the perf.data itself",
		    name, fold->feeds == RECORD_IP ? ", or leave the chains out with -G" : "");
	if (!type_is_of_samples(fold->feeds))
		return;
	if (fold->feeds == RECORD_STACK && admission->frames_lost)
		complain(
			admission->settings->input.strict,
			"%s: in %" PRIu64
			" sample%s a frame names no file, and so is unknown; give perf script --no-inline, and add dso to its -F",
			name, admission->frames_lost, plural(admission->frames_lost));
	else if (admission->ips_lost)
		warning("%s: skipped %" PRIu64
			" sample%s whose first frame names no file; give perf script --no-inline or -G",
			name, admission->ips_lost, plural(admission->ips_lost));
	if (!admission->settings->by_period && periods_vary(admission))
		warning("%s: the samples' periods vary widely, but each counts once; count events as "
			"perf report does with 'pa-%s --period'",
			name, fold_names[fold->feeds]);
}
