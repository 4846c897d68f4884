#include "recording/perf_data/decode.h"

#include <sys/mman.h>

#include "base/vector.h"
#include "recording/perf_data/spe.h"

/* Bit numbers in the third word of a branch. */
enum {
	BRANCH_PREDICTION = 0,	   /* two bits: mispredicted, predicted */
	BRANCH_TYPE = 20,	   /* four bits */
	BRANCH_SPECULATION = 24,   /* two bits */
	BRANCH_EXTENDED_TYPE = 26, /* four bits */
	BRANCH_NOT_TAKEN = 33,
};

enum {
	ONLY_MISPREDICTED = 1,
	TYPE_EXTENDED = 15,
	EXTENDED_TYPES = 8,
	SPECULATION_WRONG_PATH = 1,
	PREFETCH_DISTANCE = 1024,
};

#define IDLE_TASK_NAME "swapper" /* which no record gives */

#define UNUSUAL_FLAGS                                                             \
	(UINT64_C(15) << BRANCH_EXTENDED_TYPE | UINT64_C(1) << BRANCH_NOT_TAKEN | \
	 SPECULATION_WRONG_PATH << BRANCH_SPECULATION)

static uint8_t branch_kind(uint64_t flags)
{
	uint8_t type = flags >> BRANCH_TYPE & 15, extended = flags >> BRANCH_EXTENDED_TYPE & 15;

	if (flags >> BRANCH_NOT_TAKEN & 1)
		return KIND_UNTAKEN;
	if (type != TYPE_EXTENDED)
		return type;
	return extended < EXTENDED_TYPES ? KIND_FAULT_ALGN + extended : KIND_UNKNOWN;
}

static struct branch_entry entry_at(const char *at)
{
	uint64_t flags = word_at(at + 2 * WORD);

	return (struct branch_entry){
		.from = word_at(at),
		.to = word_at(at + WORD),
		.kind = branch_kind(flags),
		.mispredicted = (flags >> BRANCH_PREDICTION & 3) == ONLY_MISPREDICTED,
		.wrong_path = (flags >> BRANCH_SPECULATION & 3) == SPECULATION_WRONG_PATH,
	};
}

#ifdef VECTOR_CODE
static_assert(sizeof(struct branch_entry) == PERF_BRANCH_SIZE, "only the third word differs");

/*
 * The vector twin of entry_at(), which returns how many it did. Four branches fill three vectors,
 * in which their flags all have different lanes.
 */
VECTOR_CODE static size_t convert_in_lanes(struct branch_entry *entries, const char *at,
					   size_t count)
{
	const lanes has_flags[] = {
		{0, 0, UINT64_MAX, 0}, {0, UINT64_MAX, 0, 0}, {UINT64_MAX, 0, 0, UINT64_MAX}};
	size_t done = 0;

	for (; done + LANES <= count; done += LANES, at += 3 * sizeof(lanes)) {
		lanes first = lanes_load(at), second = lanes_load(at + sizeof(lanes)),
		      third = lanes_load(at + 2 * sizeof(lanes));
		lanes flags = lanes_choose(has_flags[0], first,
					   lanes_choose(has_flags[1], second, third));

		__builtin_prefetch(at + PREFETCH_DISTANCE);
		__builtin_prefetch(at + PREFETCH_DISTANCE + 64);
		if (!lanes_are_zero(flags & UNUSUAL_FLAGS))
			break;
		lanes mispredicted = (lanes)((flags >> BRANCH_PREDICTION & 3) == ONLY_MISPREDICTED);
		char *to = (char *)&entries[done];

		flags = (flags >> BRANCH_TYPE & 15) | (mispredicted & ENTRY_MISPREDICTED);
		lanes_store(to, lanes_choose(has_flags[0], flags, first));
		lanes_store(to + sizeof(lanes), lanes_choose(has_flags[1], flags, second));
		lanes_store(to + 2 * sizeof(lanes), lanes_choose(has_flags[2], flags, third));
	}
	return done;
}
#endif

static void add_entries(struct batch *batch, struct span branches)
{
	size_t count = span_length(branches) / PERF_BRANCH_SIZE, done = 0;

	if (!count)
		return;
	ARRAY_RESERVE(batch->entries, count);
	struct branch_entry *entries = batch->entries.items + batch->entries.count;

	batch->entries.count += count;
#ifdef VECTOR_CODE
	if (VECTORS_ARE_USABLE)
		done = convert_in_lanes(entries, branches.at, count);
#endif
	for (; done < count; done++)
		entries[done] = entry_at(branches.at + done * PERF_BRANCH_SIZE);
}

static void add_frames(struct batch *batch, struct span chain)
{
	uint64_t address;

	while (BYTES_TAKE(&chain, &address) && address != CHAIN_DEFERRED)
		if (address < CHAIN_FIRST_MARKER)
			*ARRAY_PUSH(batch->frames) = (struct frame){.address = address};
}

static void add_sample(struct batch *batch, const struct perf_attr *attr,
		       const struct perf_sample *fields, struct span event_name)
{
	struct sample *sample = batch_start_sample(batch);
	uint64_t type = attr->sample_type;

	if (type & FIELD_TID) {
		sample->pid = fields->task.pid;
		sample->tid = fields->task.tid;
		if (!sample->tid)
			sample->comm = span_of(IDLE_TASK_NAME);
	}
	sample->flags = (type & FIELD_TIME ? SAMPLE_HAS_TIME : 0) |
			(type & FIELD_IP ? SAMPLE_HAS_IP : 0) |
			(type & FIELD_ADDR ? SAMPLE_HAS_DATA : 0);
	if (!span_empty(fields->branches) && branches_are_filtered(attr->branch_sample_type))
		sample->flags |= SAMPLE_FILTERED;
	sample->time = fields->time;
	sample->ip = fields->ip;
	sample->data = fields->address;
	sample->period = fields->period;
	sample->event = event_name;
	add_frames(batch, fields->chain);
	/* In call-stack mode the hardware keeps the open calls, with unknown code between them. */
	if (!(attr->branch_sample_type & BRANCHES_CALL_STACK))
		add_entries(batch, fields->branches);
	batch_end_sample(batch, sample);
}

static bool decode_sample(const struct perf_events *events, const struct perf_record *record,
			  struct batch *batch)
{
	const struct perf_event *event = events->versions[stamped_version(record)];
	struct perf_sample fields;

	if (!event || !perf_sample_split(&event->attr, record->body, &fields))
		return false;
	if (perf_record_is_guests(record)) {
		batch_tally(batch, "samples.guest", 1);
		return true;
	}
	if (span_empty(fields.counters))
		add_sample(batch, &event->attr, &fields, event->name);
	for (const char *at = fields.counters.at; at < fields.counters.end;
	     at += fields.counter_size) {
		uint16_t version = (uint16_t)word_at(at);

		fields.period = word_at(at) >> COUNTER_VERSION_BITS;
		if (version)
			add_sample(batch, &event->attr, &fields, events->versions[version]->name);
	}
	return true;
}

/* The previous target is an entry with no source, as in perf's text. */
static void add_spe_sample(struct batch *batch, struct span body)
{
	struct sample *sample = batch_start_sample(batch);
	struct spe_record record;

	memcpy(&record, body.at, sizeof(record));
	sample->pid = record.pid;
	sample->tid = record.tid;
	sample->flags = SAMPLE_HAS_IP | (record.time ? SAMPLE_HAS_TIME : 0) |
			(record.flags & SPE_LOAD ? SAMPLE_HAS_DATA : 0);
	sample->time = record.time;
	sample->ip = record.ip;
	sample->data = record.flags & SPE_LOAD ? record.data : 0;
	sample->period = 1;
	sample->event = span_of(SPE_EVENT_NAME);
	if (!record.tid)
		sample->comm = span_of(IDLE_TASK_NAME);
	if (record.flags & SPE_BRANCH)
		*ARRAY_PUSH(batch->entries) =
			(struct branch_entry){.from = record.ip,
					      .to = record.target,
					      .kind = (uint8_t)record.kind,
					      .mispredicted = record.flags & SPE_MISPREDICTED};
	if (record.flags & SPE_BRANCH && record.previous_target)
		*ARRAY_PUSH(batch->entries) = (struct branch_entry){.to = record.previous_target};
	batch_end_sample(batch, sample);
}

/* The kernel's note on a stretch of the trace: its place, its size and what went wrong. */
static bool decode_aux(const struct perf_record *record, struct batch *batch,
		       struct decoded_counts *counts)
{
	struct span body = record->body;
	uint64_t flags;

	if (!bytes_skip(&body, 2, WORD) || !BYTES_TAKE(&body, &flags))
		return false;
	counts->spe_gaps += !!(flags & (AUX_TRUNCATED | AUX_PARTIAL));
	batch_tally(batch, "spe.collisions", !!(flags & AUX_COLLISION));
	return true;
}

static bool decode_mapping(const struct perf_record *record, struct batch *batch)
{
	struct {
		int32_t pid, tid;
		uint64_t start, length, offset;
	} place;
	struct {
		union {
			struct file_stamp stamp;
			struct {
				uint8_t id_size, spare[3], id[BUILD_ID_MAX];
			};
		};
		uint32_t protection, flags;
	} file = {0};
	struct span body = record->body;

	if (!BYTES_TAKE(&body, &place) || (record->type == PERF_MMAP2 && !BYTES_TAKE(&body, &file)))
		return false;
	bool is_kernels = (record->misc & MISC_MODE) == MISC_MODE_KERNEL;
	/* perf gives the kernel's code no protection at all. */
	bool is_data = record->misc & MISC_MMAP_DATA ||
		       (file.protection && !(file.protection & PROT_EXEC));
	struct mapping_event *mapping = &batch_add(batch, EVENT_MAPPING)->mapping;

	*mapping = (struct mapping_event){
		.pid = is_kernels && !place.pid ? -1 : place.pid,
		.tid = place.tid,
		.start = place.start,
		.length = place.length,
		.offset = place.offset,
		.use = is_data ? MAPPING_DATA : MAPPING_CODE,
		.path = padded_text(body),
	};
	if (record->misc & MISC_MMAP_BUILD_ID)
		mapping->id = build_id_from_bytes(file.id, MIN(file.id_size, BUILD_ID_MAX));
	else
		mapping->stamp = file.stamp;
	return true;
}

static bool decode_comm(const struct perf_record *record, struct batch *batch)
{
	struct span body = record->body;
	int32_t pid, tid;

	if (!BYTES_TAKE(&body, &pid) || !BYTES_TAKE(&body, &tid))
		return false;
	batch_add(batch, record->misc & MISC_COMM_EXEC ? EVENT_EXEC : EVENT_COMM)->task =
		(struct task_event){.pid = pid, .tid = tid, .comm = padded_text(body)};
	return true;
}

static bool decode_fork_or_exit(const struct perf_record *record, struct batch *batch)
{
	struct perf_task task;
	struct span body = record->body;
	enum event_type type = EVENT_EXIT;

	if (!BYTES_TAKE(&body, &task))
		return false;
	if (record->type == PERF_FORK)
		type = !task.time || record->misc & MISC_FORK_MADE_UP ? EVENT_RUNNING : EVENT_FORK;
	batch_add(batch, type)->task = (struct task_event){.pid = task.pid,
							   .tid = task.tid,
							   .parent_pid = task.parent_pid,
							   .parent_tid = task.parent_tid};
	return true;
}

static bool decode_build_id(const struct perf_record *record, struct batch *batch)
{
	struct {
		int32_t pid;
		uint8_t id[BUILD_ID_MAX], size, spare[3];
	} file;
	struct span body = record->body;

	if (!BYTES_TAKE(&body, &file))
		return false;
	size_t size = record->misc & MISC_BUILD_ID_SIZE ? file.size : BUILD_ID_MAX;
	struct build_id id = build_id_from_bytes(file.id, MIN(size, BUILD_ID_MAX));

	if (id.size) {
		struct event *event = batch_add(batch, EVENT_BUILD_ID);

		event->file.id = id;
		event->file.path = padded_text(body);
	}
	return true;
}

static bool decode_loss(const struct perf_record *record, struct batch *batch)
{
	struct span body = record->body;
	bool of_records = record->type == PERF_LOST;
	uint64_t id, count;

	if ((of_records && !BYTES_TAKE(&body, &id)) || !BYTES_TAKE(&body, &count))
		return false;
	if (of_records)
		batch_tally(batch, "records.lost", count);
	else if (!(record->misc & MISC_LOST_TO_FILTER))
		batch_tally(batch, "samples.lost", count);
	return true;
}

/* False if the record is too short for its type, or names an event that the file lacks. */
static bool decode_record(const struct perf_events *events, const struct perf_record *record,
			  struct batch *batch, struct decoded_counts *counts)
{
	if (stamped_type(record) == PERF_SAMPLE)
		return decode_sample(events, record, batch);
	if (record->type == PERF_LOST || record->type == PERF_LOST_SAMPLES)
		return decode_loss(record, batch);
	/* A guest has pids and paths of its own, which say nothing of the host's. */
	if (perf_record_is_guests(record))
		return true;
	switch (record->type) {
	case PERF_MMAP:
	case PERF_MMAP2:
		return decode_mapping(record, batch);
	case PERF_COMM:
		return decode_comm(record, batch);
	case PERF_FORK:
	case PERF_EXIT:
		return decode_fork_or_exit(record, batch);
	case PERF_BUILD_ID:
		return decode_build_id(record, batch);
	case PERF_AUX:
		return decode_aux(record, batch, counts);
	case PERF_SPE:
		add_spe_sample(batch, record->body);
		return true;
	case PERF_UNORDERED:
		batch_add(batch, EVENT_UNORDERED);
		return true;
	default:
		return true;
	}
}

struct decoded_counts perf_decode(const struct perf_events *events, struct batch *batch)
{
	struct decoded_counts counts = {0};
	struct span rest = buffer_span(&batch->bytes);
	struct perf_record record;

	while (perf_record_take(&rest, &record)) {
		counts.records += record.type != PERF_FINISHED_ROUND;
		counts.samples += stamped_type(&record) == PERF_SAMPLE;
		if (!decode_record(events, &record, batch, &counts))
			counts.bad_records++;
	}
	return counts;
}
