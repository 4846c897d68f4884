#include "fold/select.h"

#include "fold/event_name.h"
#include "read/script_columns.h"

struct interval {
	uint64_t start, stop;
};

static string_list events;
static ARRAY(struct span) comms;
static ARRAY(int32_t) pids;
static ARRAY(struct interval) intervals;
static uint64_t max_samples = UINT64_MAX;

static void add_pids(void *target, const char *value)
{
	struct span list = span_of(value);

	(void)target;
	do {
		if (!task_number_take(&list, ARRAY_PUSH(pids)))
			cli_reject(value, "pids such as 4242 or 4242,4250");
	} while (span_take(&list, ","));
	if (!span_empty(list))
		cli_reject(value, "pids such as 4242 or 4242,4250");
}

/* The kernel keeps only the start of a long name. */
static void add_comm(struct span comm)
{
	*ARRAY_PUSH(comms) = comm;
	if (span_length(comm) > COMM_LONGEST)
		*ARRAY_PUSH(comms) = span_trim((struct span){comm.at, comm.at + COMM_LONGEST});
}

/* A list, as for perf; but a name can hold a comma too. */
static void add_comms(void *target, const char *value)
{
	(void)target;
	add_comm(span_of(value));
	for (struct span list = span_of(value); strchr(value, ',') && !span_empty(list);)
		add_comm(span_take_until(&list, ','));
}

/* "8100.25,8160.5", with either side optional, or several such with spaces between. */
static void add_intervals(void *target, const char *value)
{
	struct span list = span_of(value);

	(void)target;
	do {
		struct span stop = span_take_word(&list), start = span_take_until(&stop, ',');
		struct interval interval = {0, UINT64_MAX};

		if ((span_empty(start) && span_empty(stop)) ||
		    (!span_empty(start) && !time_parse(start, &interval.start)) ||
		    (!span_empty(stop) && !time_parse(stop, &interval.stop)) ||
		    interval.start > interval.stop)
			cli_reject(
				value,
				"START,STOP in perf's seconds, such as 8100.25,8160 or 8100.25,");
		*ARRAY_PUSH(intervals) = interval;
	} while (!span_empty(span_trim(list)));
}

const struct cli_option selection_options[] = {
	{'e', "event", "NAME", cli_add_string, &events, "only samples of this event"},
	{0, "pid", "PID,...", add_pids, NULL, "only samples of these processes"},
	{0, "comm", "NAME,...", add_comms, NULL, "only samples of threads with these names"},
	{0, "time", "START,STOP", add_intervals, NULL,
	 "only samples in this stretch of perf's clock"},
	{0, "max-samples", "N", cli_set_count, &max_samples,
	 "only the first N samples of a recording"},
	{0},
};

bool selection_is_active(void)
{
	return events.count || pids.count || comms.count || intervals.count ||
	       max_samples != UINT64_MAX;
}

bool selection_needs_comms(void)
{
	return comms.count;
}

bool selection_names_events(void)
{
	return events.count;
}

/* "cycles" is any cycles event; "cycles:u" or "cpu_core/cycles/u" only itself. */
static bool has_event(struct span event)
{
	ARRAY_EACH(name, events) {
		struct span wanted = span_of(*name);

		span_drop_suffix(&wanted, ":");
		if (span_equal(wanted, event) || span_equal(wanted, event_essence(event)))
			return true;
	}
	return false;
}

static bool has_pid(int32_t pid)
{
	ARRAY_EACH(wanted, pids)
		if (*wanted == pid)
			return true;
	return false;
}

static bool has_comm(struct span comm)
{
	ARRAY_EACH(wanted, comms)
		if (span_equal(*wanted, comm))
			return true;
	return false;
}

static bool has_time(uint64_t time)
{
	ARRAY_EACH(interval, intervals)
		if (time >= interval->start && time <= interval->stop)
			return true;
	return false;
}

static void require_column(bool is_known, const char *option, const char *column)
{
	if (!is_known)
		die("%s needs samples that have the %s column; add it to 'perf script -F'", option,
		    column);
}

const char *selection_apply(struct sample *sample, uint64_t *seen)
{
	/* As in perf2bolt, the limit counts the samples of every process. */
	if (*seen >= max_samples && max_samples != UINT64_MAX)
		return "max-samples";
	*seen += MIN(sample->repeats, UINT64_MAX - *seen);
	require_column(!events.count || !span_empty(sample->event), "--event", "event");
	require_column(!pids.count || sample->pid != PID_UNKNOWN, "--pid", "pid");
	require_column(!intervals.count || (sample->flags & SAMPLE_HAS_TIME), "--time", "time");
	if (events.count && !has_event(sample->event))
		return "event";
	if (pids.count && !has_pid(sample->pid))
		return "pid";
	if (comms.count && !has_comm(sample->comm))
		return "comm";
	return intervals.count && !has_time(sample->time) ? "time" : NULL;
}

const char *selection_explain(const char *reason)
{
	static const char *const causes[][2] = {
		{"max-samples", "--max-samples ends before the first that can be used"},
		{"event", "none is of the event that --event names; 'perf evlist' shows the names"},
		{"pid", "none is of a process that --pid names"},
		{"comm",
		 "none is of a thread that --comm names; the names come from perf script's comm "
		 "column or from --show-task-events"},
		{"time", "none lies within --time, which counts in perf's own seconds"},
	};

	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (!strcmp(reason, causes[i][0]))
			return causes[i][1];
	return NULL;
}
