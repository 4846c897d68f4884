#include "recording/perf_data/events.h"

#include "recording/perf_data/stream.h"

enum {
	FIRST_ATTR_SIZE = 64, /* what a size of 0 stands for */
	UPDATE_NAME = 2,
	/* Threads come and go, so their counters' last values are forgotten now and then. */
	COUNTER_VALUE_LIMIT = 1 << 18,
};

static uint16_t add_version(struct perf_events *events, const struct perf_attr *attr, char *name)
{
	if (events->version_count == PERF_EVENT_LIMIT) {
		free(name);
		die("%s: more than %d events", events->file_name, PERF_EVENT_LIMIT);
	}
	struct perf_event *event = xmalloc(sizeof(*event));

	*event = (struct perf_event){*attr, span_of(name)};
	events->versions[++events->version_count] = event;
	return (uint16_t)events->version_count;
}

static void note_peculiarities(struct perf_events *events, const struct perf_attr *attr)
{
	uint64_t branches = attr->sample_type & FIELD_BRANCH_STACK ? attr->branch_sample_type : 0;

	if (branches & BRANCHES_CALL_STACK)
		events->has_call_stacks = true;
	if (branches_are_filtered(branches))
		events->has_filtered_stacks = true;
	if (attr_flag(attr, ATTR_DEFER_CALLCHAIN))
		events->has_deferred_chains = true;
}

void perf_events_add(struct perf_events *events, struct span attr_bytes, struct span ids)
{
	struct perf_attr attr = {0};
	uint64_t id;

	memcpy(&attr, attr_bytes.at, MIN(sizeof(attr), span_length(attr_bytes)));
	note_peculiarities(events, &attr);
	while (BYTES_TAKE(&ids, &id))
		*map_insert(&events->by_id, id) = events->latest.count;
	uint16_t version = add_version(events, &attr, perf_attr_name(&attr));

	*ARRAY_PUSH(events->latest) = version;
}

static void rename_event(struct perf_events *events, size_t index, struct span name)
{
	const struct perf_event *old = events->versions[events->latest.items[index]];

	if (!span_empty(name) && !span_equal(name, old->name))
		events->latest.items[index] = add_version(events, &old->attr, xspandup(name));
}

/* u32 count, u32 attr size; then for each: attr, u32 id count, u32 name size, name, ids. */
void perf_events_name_all(struct perf_events *events, struct span feature)
{
	uint32_t count, attr_size, id_count, name_size;
	struct span name;

	if (!BYTES_TAKE(&feature, &count) || !BYTES_TAKE(&feature, &attr_size))
		return;
	for (size_t index = 0; index < MIN(count, events->latest.count); index++) {
		if (!bytes_skip(&feature, 1, attr_size) || !BYTES_TAKE(&feature, &id_count) ||
		    !BYTES_TAKE(&feature, &name_size) ||
		    !bytes_split(&feature, 1, name_size, &name) ||
		    !bytes_skip(&feature, id_count, WORD))
			return;
		rename_event(events, index, padded_text(name));
	}
}

static void learn_attr(struct perf_events *events, struct span body)
{
	struct span rest = body, attr;
	uint32_t type, size;

	if (!BYTES_TAKE(&rest, &type) || !BYTES_TAKE(&rest, &size) ||
	    !bytes_split(&body, 1, size ? size : FIRST_ATTR_SIZE, &attr))
		die("%s: damaged: an event's attributes overrun their record", events->file_name);
	perf_events_add(events, attr, body);
}

static void learn_update(struct perf_events *events, struct span body)
{
	uint64_t what, id;

	if (!BYTES_TAKE(&body, &what) || what != UPDATE_NAME || !BYTES_TAKE(&body, &id))
		return;
	const uint64_t *index = map_find(&events->by_id, id);

	if (index)
		rename_event(events, *index, padded_text(body));
}

void perf_events_refuse_trace(const struct perf_events *events)
{
	die("%s: holds a raw hardware trace, which only perf can decode; pipe in: " PERF_SCRIPT_ADVICE
	    " --itrace=i1000il",
	    events->file_name);
}

void perf_events_learn(struct perf_events *events, const struct perf_record *record)
{
	struct span body = record->body;
	uint64_t feature;

	switch (record->type) {
	case PERF_ATTR:
		learn_attr(events, body);
		break;
	case PERF_EVENT_UPDATE:
		learn_update(events, body);
		break;
	case PERF_FEATURE:
		if (BYTES_TAKE(&body, &feature) && feature == FEATURE_EVENT_NAMES)
			perf_events_name_all(events, body);
		break;
	case PERF_AUXTRACE_INFO:
		BYTES_TAKE(&body, &events->trace_kind);
		break;
	case PERF_TIME_CONV: /* which has grown */
		memcpy(&events->clock, body.at, MIN(sizeof(events->clock), span_length(body)));
		break;
	case PERF_AUXTRACE:
		if (events->trace_kind != TRACE_ARM_SPE)
			perf_events_refuse_trace(events);
		break;
	default:
		break;
	}
}

void perf_events_release(struct perf_events *events)
{
	for (uint32_t version = 1; version <= events->version_count; version++) {
		free((char *)events->versions[version]->name.at);
		free(events->versions[version]);
	}
	ARRAY_RELEASE(events->latest);
	map_release(&events->by_id);
	map_release(&events->counter_values);
}

/* The bytes that those of `fields` take which the format selects; each is one word. */
static inline size_t size_of_fields(uint64_t format, uint32_t fields)
{
	size_t size = 0;

	for (uint64_t left = format & fields; left; left &= left - 1)
		size += WORD;
	return size;
}

static uint64_t word_from_start(struct span body, size_t before)
{
	return span_length(body) >= before + WORD ? word_at(body.at + before) : 0;
}

static uint64_t word_from_end(struct span body, size_t after)
{
	return span_length(body) >= after + WORD ? word_at(body.end - after - WORD) : 0;
}

/* Records other than samples end with TID, TIME, ID, STREAM_ID, CPU and IDENTIFIER. */
static uint64_t record_id(const struct perf_attr *attr, const struct perf_record *record)
{
	uint64_t type = attr->sample_type;
	bool is_sample = record->type == PERF_SAMPLE;

	if (!is_sample && !attr_flag(attr, ATTR_SAMPLE_ID_ALL))
		return 0;
	if (type & FIELD_IDENTIFIER)
		return is_sample ? word_from_start(record->body, 0)
				 : word_from_end(record->body, 0);
	if (!(type & FIELD_ID))
		return 0;
	if (!is_sample)
		return word_from_end(record->body,
				     size_of_fields(type, FIELD_STREAM_ID | FIELD_CPU));
	return word_from_start(
		record->body, size_of_fields(type, FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_ADDR));
}

static uint16_t version_of_id(const struct perf_events *events, uint64_t id)
{
	const uint64_t *index = map_find(&events->by_id, id);

	return index ? events->latest.items[*index] : 0;
}

/* perf sees to it that all events keep the id in one place, and gives its own records id 0. */
uint16_t perf_events_find(const struct perf_events *events, const struct perf_record *record)
{
	if (!events->latest.count)
		return 0;
	uint16_t first = events->latest.items[0];
	uint64_t id =
		events->latest.count > 1 ? record_id(&events->versions[first]->attr, record) : 0;
	uint16_t version = id ? version_of_id(events, id) : first;

	return version || record->type == PERF_SAMPLE ? version : first;
}

/* Without sample_id_all, mappings have no times, so sorting would part them from samples. */
static bool has_times(const struct perf_attr *attr)
{
	return attr->sample_type & FIELD_TIME && attr_flag(attr, ATTR_SAMPLE_ID_ALL);
}

bool perf_events_have_times(const struct perf_events *events)
{
	ARRAY_EACH(version, events->latest)
		if (has_times(&events->versions[*version]->attr))
			return true;
	return false;
}

bool perf_events_origin(const struct perf_events *events, uint16_t version,
			const struct perf_record *record, struct perf_origin *origin)
{
	const uint32_t after_task =
		FIELD_TIME | FIELD_ID | FIELD_STREAM_ID | FIELD_CPU | FIELD_IDENTIFIER;
	uint64_t type = version ? events->versions[version]->attr.sample_type : 0;
	uint64_t task = word_from_end(record->body, size_of_fields(type, after_task));

	memcpy(&origin->task, &task, sizeof(task));
	origin->cpu = (uint32_t)word_from_end(record->body, size_of_fields(type, FIELD_IDENTIFIER));
	return type & FIELD_TID && type & FIELD_CPU;
}

uint64_t perf_events_time(const struct perf_events *events, uint16_t version,
			  const struct perf_record *record)
{
	if (!version)
		return 0;
	const struct perf_attr *attr = &events->versions[version]->attr;
	uint64_t type = attr->sample_type, time;

	if (!has_times(attr))
		return 0;
	if (stamped_type(record) == PERF_SAMPLE)
		time = word_from_start(
			record->body,
			size_of_fields(type, FIELD_IDENTIFIER | FIELD_IP | FIELD_TID));
	else
		time = word_from_end(record->body,
				     size_of_fields(type, FIELD_ID | FIELD_STREAM_ID | FIELD_CPU |
								  FIELD_IDENTIFIER));
	return time == UINT64_MAX ? 0 : time;
}

/* As in perf, a sample that reads counters stands for each event whose counter has moved. */
static void stamp_counters(struct perf_events *events, const struct perf_attr *attr,
			   const struct perf_record *record)
{
	struct perf_sample sample;

	if (!perf_sample_split(attr, record->body, &sample))
		return;
	if (events->counter_values.count > COUNTER_VALUE_LIMIT)
		map_release(&events->counter_values);
	uint64_t thread = attr_flag(attr, ATTR_INHERIT) ? (uint32_t)sample.task.tid : 0;

	for (const char *at = sample.counters.at; at < sample.counters.end;
	     at += sample.counter_size) {
		uint64_t value = word_at(at), id = word_at(at + sample.counter_id_at);
		uint64_t *last = map_insert(&events->counter_values, id ^ thread << 32);
		uint16_t version = value == *last ? 0 : version_of_id(events, id);
		uint64_t stamp = (value - *last) << COUNTER_VERSION_BITS | version;

		*last = value;
		memcpy((char *)at, &stamp, WORD);
	}
}

void perf_events_stamp(struct perf_events *events, uint16_t version,
		       const struct perf_record *sample)
{
	uint32_t type = PERF_SAMPLE | (uint32_t)version << 16;

	memcpy((char *)sample->whole.at, &type, sizeof(type));
	if (version && events->versions[version]->attr.sample_type & FIELD_READ)
		stamp_counters(events, &events->versions[version]->attr, sample);
}

/*
 * One counter:  value, times, id, lost
 * A group:      count, times, and for each member: value, id, lost
 */
static bool split_counters(uint64_t format, struct span *body, struct perf_sample *sample)
{
	size_t times = size_of_fields(format, READ_TIME_ENABLED | READ_TIME_RUNNING);
	uint64_t count = 1;

	if (format & READ_GROUP) {
		if (!BYTES_TAKE(body, &count) || !bytes_skip(body, 1, times))
			return false;
		times = 0;
	}
	sample->counter_id_at = WORD + times;
	sample->counter_size = WORD + times + size_of_fields(format, READ_ID | READ_LOST);
	if (!(format & READ_ID))
		return bytes_skip(body, count, sample->counter_size);
	return bytes_split(body, count, sample->counter_size, &sample->counters);
}

static bool split_branches(const struct perf_attr *attr, struct span *body, struct span *branches)
{
	uint64_t count;

	return BYTES_TAKE(body, &count) &&
	       bytes_skip(body, 1, size_of_fields(attr->branch_sample_type, BRANCHES_HW_INDEX)) &&
	       bytes_split(body, count, PERF_BRANCH_SIZE, branches);
}

/* Every field that newer kernels have added comes after these. */
bool perf_sample_split(const struct perf_attr *attr, struct span body, struct perf_sample *sample)
{
	static const struct perf_sample blank; /* as in batch_open_sample() */
	const uint32_t unused = FIELD_ID | FIELD_STREAM_ID | FIELD_CPU;
	uint64_t type = attr->sample_type, frames;
	uint32_t raw_size;

	*sample = blank;
	sample->period = attr_flag(attr, ATTR_FREQUENCY) ? 0 : attr->period;
	return bytes_skip(&body, 1, size_of_fields(type, FIELD_IDENTIFIER)) &&
	       (!(type & FIELD_IP) || BYTES_TAKE(&body, &sample->ip)) &&
	       (!(type & FIELD_TID) || BYTES_TAKE(&body, &sample->task)) &&
	       (!(type & FIELD_TIME) || BYTES_TAKE(&body, &sample->time)) &&
	       (!(type & FIELD_ADDR) || BYTES_TAKE(&body, &sample->address)) &&
	       bytes_skip(&body, 1, size_of_fields(type, unused)) &&
	       (!(type & FIELD_PERIOD) || BYTES_TAKE(&body, &sample->period)) &&
	       (!(type & FIELD_READ) || split_counters(attr->read_format, &body, sample)) &&
	       (!(type & FIELD_CALLCHAIN) ||
		(BYTES_TAKE(&body, &frames) && bytes_split(&body, frames, WORD, &sample->chain))) &&
	       (!(type & FIELD_RAW) ||
		(BYTES_TAKE(&body, &raw_size) && bytes_skip(&body, 1, raw_size))) &&
	       (!(type & FIELD_BRANCH_STACK) || split_branches(attr, &body, &sample->branches));
}
