#include "recording/selection.h"

#include "profile/event_name.h"
#include "recording/perf_script/columns.h"

bool selection_add_pids(struct selection *selection, struct span list)
{
	do {
		if (!task_number_take(&list, ARRAY_PUSH(selection->pids)))
			return false;
	} while (span_take(&list, ","));
	return span_empty(list);
}

/* The kernel keeps only the start of a long name. */
static void add_comm(struct selection *selection, struct span comm)
{
	*ARRAY_PUSH(selection->comms) = comm;
	if (span_length(comm) > COMM_LONGEST)
		*ARRAY_PUSH(selection->comms) =
			span_trim((struct span){comm.at, comm.at + COMM_LONGEST});
}

/* A name can hold a comma, so the whole list is a name too. */
void selection_add_comms(struct selection *selection, struct span list)
{
	add_comm(selection, list);
	for (bool is_list = span_find(list, ","); is_list && !span_empty(list);)
		add_comm(selection, span_take_until(&list, ','));
}

/* "8100.25,8160.5", with either side optional, or several such with spaces between. */
bool selection_add_intervals(struct selection *selection, struct span list)
{
	do {
		struct span stop = span_take_word(&list), start = span_take_until(&stop, ',');
		struct time_interval interval = {.stop = UINT64_MAX};

		if ((span_empty(start) && span_empty(stop)) ||
		    (!span_empty(start) && !time_parse(start, &interval.start)) ||
		    (!span_empty(stop) && !time_parse(stop, &interval.stop)) ||
		    interval.start > interval.stop)
			return false;
		*ARRAY_PUSH(selection->intervals) = interval;
	} while (!span_empty(span_trim(list)));
	return true;
}

bool selection_is_active(const struct selection *selection)
{
	return selection->events.count || selection->pids.count || selection->comms.count ||
	       selection->intervals.count || selection->max_samples != UINT64_MAX;
}

/* "cycles" is any cycles event; "cycles:u" or "cpu_core/cycles/u" only itself. */
static bool has_event(const struct selection *selection, struct span event)
{
	ARRAY_EACH(name, selection->events) {
		struct span wanted = span_of(*name);

		span_drop_suffix(&wanted, ":");
		if (span_equal(wanted, event) || span_equal(wanted, event_essence(event)))
			return true;
	}
	return false;
}

static bool has_pid(const struct selection *selection, int32_t pid)
{
	ARRAY_EACH(wanted, selection->pids)
		if (*wanted == pid)
			return true;
	return false;
}

static bool has_comm(const struct selection *selection, struct span comm)
{
	ARRAY_EACH(wanted, selection->comms)
		if (span_equal(*wanted, comm))
			return true;
	return false;
}

static bool has_time(const struct selection *selection, uint64_t time)
{
	ARRAY_EACH(interval, selection->intervals)
		if (time >= interval->start && time <= interval->stop)
			return true;
	return false;
}

const char *selection_apply(const struct selection *selection, const struct sample *sample)
{
	if (selection->events.count && !has_event(selection, sample->event))
		return "event";
	if (selection->pids.count && !has_pid(selection, sample->pid))
		return "pid";
	if (selection->comms.count && !has_comm(selection, sample->comm))
		return "comm";
	return selection->intervals.count && !has_time(selection, sample->time) ? "time" : NULL;
}

const struct advice selection_advice[] = {
	{"max-samples", "--max-samples ends before the first that can be used", NULL},
	{"event", "none is of the event that --event names", NULL},
	{"pid", "none is of a process that --pid names", NULL},
	{"comm", "none is of a thread that --comm names",
	 "the names come from perf script's comm column or from --show-task-events"},
	{"time", "none lies within --time, which counts in perf's own seconds", NULL},
	{0},
};
