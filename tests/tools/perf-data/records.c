/* Samples, mappings and tasks, as the kernel's records or as SPE's. */
#include <sys/mman.h>

#include "format/input_formats.h"
#include "spe-packets.h"
#include "writer.h"

struct names event_names;
sample_type_list sample_types;
record_list records;
struct trace_buffer *traces;
uint64_t now;

static uint64_t current_cpu;

static struct buffer *new_record(uint32_t type, uint16_t misc)
{
	struct buffer *record = ARRAY_PUSH(records);

	*record = (struct buffer){0};
	begin_record(record, type, misc);
	return record;
}

/* Closes a record other than a sample. They all belong to the first event. */
static void put_trailer(struct buffer *out, int32_t pid, int32_t tid, uint64_t time)
{
	put_pair(out, pid, tid);
	put_word(out, time);
	if (all_fields) {
		put_word(out, id_of(0));
		put_word(out, id_of(0));
		put_word(out, 0);
	}
	if (spe)
		put_word(out, current_cpu);
	if (!all_fields || !no_identifier)
		put_word(out, id_of(0));
	end_record(out, 0);
}

static uint64_t sample_type_for(const struct sample *sample)
{
	uint64_t type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
			PERF_SAMPLE_BRANCH_STACK |
			(no_identifier ? PERF_SAMPLE_ID : PERF_SAMPLE_IDENTIFIER);

	if (spe)
		return PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
		       PERF_SAMPLE_IDENTIFIER;
	if (no_identifier && sample_types.count)
		return sample_types.items[0];
	if (all_fields && !sample_types.count)
		type |= PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW |
			PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
	return type | (sample->flags & SAMPLE_HAS_DATA ? PERF_SAMPLE_ADDR : 0) |
	       (sample->frame_count ? PERF_SAMPLE_CALLCHAIN : 0) | (group ? PERF_SAMPLE_READ : 0);
}

static uint32_t event_of(const struct sample *sample)
{
	uint32_t event = names_add(&event_names,
				   span_empty(sample->event) ? span_of("cycles:u") : sample->event);

	if (event < sample_types.count)
		return event;
	uint64_t type = sample_type_for(sample);

	*ARRAY_PUSH(sample_types) = type;
	return event;
}

static void put_frames(struct buffer *out, const struct batch *batch, const struct sample *sample)
{
	for (size_t i = 0; i < sample->frame_count; i++)
		put_word(out, batch->frames.items[sample->first_frame + i].address);
}

static void put_branch(struct buffer *out, const struct branch_entry *entry)
{
	bool untaken = entry->kind == KIND_UNTAKEN;
	bool extended = entry->kind >= KIND_FAULT_ALGN && entry->kind < KIND_ARM64_FIQ;
	struct perf_branch_entry branch = {
		.from = entry->from,
		.to = entry->to,
		.mispred = entry->mispredicted,
		.predicted = !entry->mispredicted,
		.cycles = 3,
		.type = entry->kind <= KIND_NO_TX ? entry->kind : 0,
		.spec = entry->wrong_path ? PERF_BR_SPEC_WRONG_PATH : PERF_BR_SPEC_NA,
	};

	if (extended) {
		branch.type = PERF_BR_EXTEND_ABI;
		branch.new_type = entry->kind - KIND_FAULT_ALGN;
	}
	put(out, &branch, sizeof(branch));
	/* Bit 33 of the flags, which only perf's own header names. */
	out->items[out->count - 4] = (char)(out->items[out->count - 4] | untaken << 1);
}

/* The leader takes each sample, and the counter of the event that the text names moves. */
static void put_counters(struct buffer *out, uint32_t event)
{
	static uint64_t values[64];

	values[event % COUNT_OF(values)]++;
	put_word(out, sample_types.count);
	for (size_t i = 0; i < sample_types.count; i++) {
		put_word(out, values[i % COUNT_OF(values)]);
		put_word(out, id_of(i));
	}
}

static void put_chain(struct buffer *out, const struct batch *batch, const struct sample *sample)
{
	put_word(out, defer ? 2 : sample->frame_count + 1);
	put_word(out, defer ? (uint64_t)CONTEXT_DEFERRED : PERF_CONTEXT_USER);
	if (defer)
		put_word(out, now); /* the cookie */
	else
		put_frames(out, batch, sample);
}

static void add_sample(const struct batch *batch, const struct sample *sample, uint16_t mode)
{
	uint32_t event = event_of(sample), writer = group ? 0 : event;
	uint64_t type = sample_types.items[writer];
	int32_t pid = sample->pid == PID_UNKNOWN ? sample->tid : sample->pid;
	uint64_t newest_target =
		sample->entry_count ? batch->entries.items[sample->first_entry].to : 0;
	struct buffer *out = new_record(PERF_RECORD_SAMPLE, mode);

	now = MAX(now + 1, sample->time);
	put_word_if(out, type & PERF_SAMPLE_IDENTIFIER, id_of(writer));
	uint64_t ip = sample->frame_count ? batch->frames.items[sample->first_frame].address
					  : newest_target;

	put_word(out, sample->flags & SAMPLE_HAS_IP ? sample->ip : ip);
	put_pair(out, pid, sample->tid);
	put_word(out, now);
	put_word_if(out, type & PERF_SAMPLE_ADDR, sample->data);
	put_word_if(out, type & PERF_SAMPLE_ID, id_of(writer));
	put_word_if(out, type & PERF_SAMPLE_STREAM_ID, id_of(writer));
	put_word_if(out, type & PERF_SAMPLE_CPU, 0);
	put_word(out, sample->period ? sample->period : 1000);
	if (group)
		put_counters(out, event);
	if (type & PERF_SAMPLE_CALLCHAIN)
		put_chain(out, batch, sample);
	if (type & PERF_SAMPLE_RAW) {
		put_half(out, 12);
		put_zeros(out, 12);
	}
	put_word(out, sample->entry_count);
	put_word_if(out, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, UINT64_MAX);
	for (size_t i = 0; i < sample->entry_count; i++)
		put_branch(out, &batch->entries.items[sample->first_entry + i]);
	put_word_if(out, type & PERF_SAMPLE_WEIGHT, 7);
	put_word_if(out, type & PERF_SAMPLE_DATA_SRC, 0);
	end_record(out, 0);
	if (defer && type & PERF_SAMPLE_CALLCHAIN) {
		out = new_record(RECORD_DEFERRED_CHAIN, mode);
		put_word(out, now);
		put_word(out, sample->frame_count);
		put_frames(out, batch, sample);
		put_trailer(out, pid, sample->tid, ++now);
	}
}

/* Threads move from CPU to CPU as time goes by. */
static void add_spe_record(const struct sample *sample, struct spe_sample record)
{
	int32_t pid = sample->pid == PID_UNKNOWN ? sample->tid : sample->pid;
	struct trace_buffer *trace =
		&traces[current_cpu = ((uint32_t)sample->tid + now / TIME_SLICE) % cpus];

	if (spe == SPE_SWITCHES && trace->tid != sample->tid) {
		struct buffer *out =
			new_record(PERF_RECORD_SWITCH_CPU_WIDE, PERF_RECORD_MISC_SWITCH_OUT);

		put_pair(out, pid, sample->tid);
		put_trailer(out, trace->pid, trace->tid, ++now);
	}
	trace->pid = pid;
	trace->tid = sample->tid;
	now += TICK - now % TICK;
	record.tid = spe == SPE_SWITCHES ? PID_UNKNOWN : sample->tid;
	record.ticks = spe == SPE_TIMELESS ? 0 : TICKS_AT_ZERO + now / TICK;
	put_spe_record(&trace->bytes, &record);
	now += TICK; /* perf compares in whole ticks, so the next event gets a later one */
}

static void add_spe_records(const struct batch *batch, const struct sample *sample)
{
	for (size_t i = sample->entry_count; i--;) {
		const struct branch_entry *entry = &batch->entries.items[sample->first_entry + i];

		if (entry->from)
			add_spe_record(
				sample,
				(struct spe_sample){.ip = entry->from,
						    .branch = entry,
						    .previous_target = i + 1 < sample->entry_count
									       ? entry[1].to
									       : 0});
	}
	if (!sample->entry_count && sample->ip)
		add_spe_record(sample,
			       (struct spe_sample){.ip = sample->ip,
						   .data = sample->data,
						   .is_store = !span_empty(sample->event) &&
							       span_find(sample->event, "store")});
}

static void add_mapping(const struct mapping_event *mapping)
{
	bool is_kernels = mapping->pid == -1, is_data = mapping->use == MAPPING_DATA;
	struct buffer *out = new_record(
		is_kernels ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
		(is_kernels ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(is_data ? PERF_RECORD_MISC_MMAP_DATA : 0) |
			(mapping->id.size && !is_kernels ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));

	put_pair(out, mapping->pid, mapping->tid);
	put(out, (uint64_t[]){mapping->start, mapping->length, mapping->offset}, 24);
	if (!is_kernels) {
		if (mapping->id.size) {
			put_half(out, mapping->id.size);
			put_id(out, &mapping->id);
		} else {
			put_half(out, mapping->stamp.major);
			put_half(out, mapping->stamp.minor);
			put_word(out, mapping->stamp.inode);
			put_word(out, mapping->stamp.generation);
		}
		put_pair(out, is_data ? PROT_READ : PROT_READ | PROT_EXEC, MAP_PRIVATE);
	}
	put_padded(out, mapping->path);
	put_trailer(out, mapping->pid, mapping->tid, ++now);
}

static void add_task(enum event_type type, const struct task_event *task)
{
	uint64_t time = type == EVENT_RUNNING ? 0 : ++now;
	struct buffer *out;

	if (type == EVENT_EXEC || type == EVENT_COMM) {
		out = new_record(PERF_RECORD_COMM,
				 type == EVENT_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0);
		put_pair(out, task->pid, task->tid);
		put_padded(out, task->comm);
	} else {
		out = new_record(type == EVENT_EXIT ? PERF_RECORD_EXIT : PERF_RECORD_FORK, 0);
		put_pair(out, task->pid, task->parent_pid);
		put_pair(out, task->tid, task->parent_tid);
		put_word(out, time);
	}
	put_trailer(out, task->pid, task->tid, time);
}

static void add_loss(uint64_t count)
{
	struct buffer *out = new_record(spe ? PERF_RECORD_AUX : PERF_RECORD_LOST, 0);

	put_word(out, id_of(0));
	put_word(out, count);
	put_word_if(out, spe, PERF_AUX_FLAG_TRUNCATED);
	put_trailer(out, 0, 0, ++now);
}

static void add_events(void *context, struct batch *batch, unsigned thread)
{
	(void)context, (void)thread;
	ARRAY_EACH(event, batch->events) {
		if (event->type == EVENT_SAMPLE && spe) {
			add_spe_records(batch, &event->sample);
		} else if (event->type == EVENT_SAMPLE) {
			add_sample(batch, &event->sample, PERF_RECORD_MISC_USER);
			if (as_guest)
				add_sample(batch, &event->sample, PERF_RECORD_MISC_GUEST_USER);
		} else if (event->type == EVENT_MAPPING) {
			add_mapping(&event->mapping);
		} else if (event->type >= EVENT_FORK && event->type <= EVENT_EXIT) {
			add_task(event->type, &event->task);
		} else if (event->type == EVENT_TALLY &&
			   span_is(event->tally.name, "records.lost")) {
			add_loss(event->tally.count);
		}
	}
}

void records_read(const char *path)
{
	struct input in;

	traces = xcalloc(cpus, sizeof(*traces));
	input_open(&in, path);
	recording_read(&in, input_format_of(&in, INPUT_AUTO, INPUT_SCRIPT),
		       &(struct input_settings){0},
		       &(struct stages){.follow = add_events, .wants_data = spe});
	input_release(&in);
	if (!sample_types.count)
		event_of(&(struct sample){.event = span_of(spe ? "arm_spe_0//" : "")});
}
