/* Joins the stages: file -> stream (or index) -> order -> SPE -> deferred -> decode. */
#include "recording/readers.h"

#include <inttypes.h>

#include "recording/perf_data/decode.h"
#include "recording/perf_data/deferred.h"
#include "recording/perf_data/file.h"
#include "recording/perf_data/spe.h"

struct perf_data {
	struct event_source source;
	struct input *in;
	bool strict, is_open;
	struct perf_file file;
	struct perf_order order;
	struct perf_spe spe;
	struct perf_deferred deferred;
	struct decoded_counts counts;
	struct perf_events events;
};

static bool next_records(struct perf_data *data, struct buffer *records)
{
	if (!data->spe.has_started) {
		bool has_more = perf_order_next(&data->order, records);

		if (data->events.trace_kind != TRACE_ARM_SPE)
			return has_more;
		perf_spe_start(&data->spe, &data->order, records);
	}
	return perf_spe_next(&data->spe, &data->order, records);
}

static bool fetch(struct event_source *source, struct batch *batch)
{
	struct perf_data *data = (struct perf_data *)source;

	if (!data->is_open) {
		data->is_open = true;
		perf_file_open(&data->file, data->in, &data->events);
		perf_order_start(&data->order, data->file.extents.items, data->file.extents.count,
				 &data->events);
		buffer_put_span(&batch->bytes, buffer_span(&data->file.build_ids));
		return true;
	}
	if (!next_records(data, &batch->bytes))
		return perf_deferred_flush(&data->deferred, &batch->bytes);
	if (data->events.has_deferred_chains)
		perf_deferred_join(&data->deferred, &data->events, &batch->bytes);
	return true;
}

static void parse(const struct event_source *source, struct batch *batch)
{
	const struct perf_data *data = (const struct perf_data *)source;

	*(struct decoded_counts *)batch->scratch = perf_decode(&data->events, batch);
}

static void review(struct event_source *source, struct batch *batch)
{
	struct decoded_counts *sum = &((struct perf_data *)source)->counts;
	const struct decoded_counts *counts = batch->scratch;

	sum->records += counts->records;
	sum->bad_records += counts->bad_records;
	sum->samples += counts->samples;
	sum->spe_gaps += counts->spe_gaps;
}

static void warn_unless_strict(const struct perf_data *data, const char *problem,
			       const char *outcome)
{
	if (data->strict)
		die("%s: %s", data->in->name, problem);
	warning("%s: %s; %s", data->in->name, problem, outcome);
}

static void check_whole(const struct perf_data *data, struct batch *batch)
{
	const char *outcome = "read as far as it is whole";

	if (data->file.extents.items[0].unfinished)
		warn_unless_strict(data, "unfinished: perf record was killed or is still running",
				   outcome);
	else if (data->order.stream.was_cut || data->order.index.stream.was_cut)
		warn_unless_strict(data, "cut short", outcome);
	else if (data->file.lacks_features)
		warn_unless_strict(data, "cut or damaged after its records",
				   "build ids or event names may be missing");
	else
		return;
	batch_tally(batch, "recordings.cut", 1);
}

static void check_tail(const struct perf_data *data, struct batch *batch)
{
	if (data->file.stray_bytes)
		warn_unless_strict(data, "stray bytes follow the recording", "ignored them");
	batch_tally(batch, "bytes.stray", data->file.stray_bytes);
}

/* `what` is "record" or "SPE record". */
static void check_damage(const struct perf_data *data, const char *what, uint64_t bad, uint64_t all)
{
	if (!bad)
		return;
	if (data->strict || too_many_are_broken(bad, all))
		die("%s: damaged: %" PRIu64 " of %" PRIu64 " %ss cannot be read", data->in->name,
		    bad, all, what);
	warning("%s: skipped %" PRIu64 " damaged %s%s", data->in->name, bad, what, plural(bad));
}

static void check_records(const struct perf_data *data, struct batch *batch)
{
	check_damage(data, "record", data->counts.bad_records, data->counts.records);
	batch_tally(batch, "records.bad", data->counts.bad_records);
}

static void check_spe(const struct perf_data *data, struct batch *batch)
{
	const struct perf_spe *spe = &data->spe;
	uint64_t gaps = data->counts.spe_gaps;

	check_damage(data, "SPE record", spe->damaged, spe->damaged + spe->records);
	if (gaps)
		warning("%s: SPE lost %" PRIu64
			" stretch%s; record with a larger -m,SIZE or a longer period",
			data->in->name, gaps, gaps == 1 ? "" : "es");
	batch_tally(batch, "spe.damaged", spe->damaged);
	batch_tally(batch, "spe.lost", gaps);
	batch_tally(batch, "spe.not-retired", spe->not_retired);
}

static void check_order(const struct perf_data *data, struct batch *batch)
{
	uint64_t late = data->order.late;

	if (late)
		warning("%s: %" PRIu64 " record%s came too late to be put in time order",
			data->in->name, late, plural(late));
	batch_tally(batch, "records.late", late);
}

static void check_events(const struct perf_data *data)
{
	if (data->events.trace_kind && !data->spe.has_started && !data->counts.samples)
		perf_events_refuse_trace(&data->events);
	if (data->events.has_call_stacks)
		warning("%s: ignored its branch stacks, which hold calls ('-j stack' or "
			"'--call-graph lbr') and no history; record with '-j any,u'",
			data->in->name);
	if (data->events.has_filtered_stacks)
		complain_of_branch_filter(data->in->name, data->strict);
}

static void finish(struct event_source *source, struct batch *batch)
{
	const struct perf_data *data = (struct perf_data *)source;

	if (!data->is_open)
		return;
	check_whole(data, batch);
	check_tail(data, batch);
	check_records(data, batch);
	if (data->spe.has_started)
		check_spe(data, batch);
	check_order(data, batch);
	check_events(data);
}

static void release(struct event_source *source)
{
	struct perf_data *data = (struct perf_data *)source;

	perf_deferred_release(&data->deferred);
	perf_spe_release(&data->spe);
	perf_order_release(&data->order);
	perf_file_release(&data->file);
	perf_events_release(&data->events);
}

void perf_data_read(struct input *in, const struct source_settings *settings,
		    const struct stages *stages)
{
	struct perf_data data = {
		.source = {.fetch = fetch,
			   .parse = parse,
			   .review = review,
			   .finish = finish,
			   .release = release,
			   .scratch_size = sizeof(struct decoded_counts)},
		.in = in,
		.strict = settings->strict,
		.events.file_name = in->name,
	};

	pipeline_run(&data.source, stages, in->size);
}
