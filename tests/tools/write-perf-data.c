/*
 * Turns perf script's text into a perf.data, in any of the shapes that perf record can give one.
 * The layouts come from the kernel's header and not from our reader's, so each checks the other.
 */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zstd.h>

#include "base/io/output.h"
#include "base/names.h"
#include "cli/cli.h"
#include "format/input_formats.h"
#include "spe-packets.h"

/* perf's own numbers, and the kernel's newest. */
enum {
	RECORD_DEFERRED_CHAIN = 22,
	RECORD_ATTR = 64,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE_INFO = 70,
	RECORD_AUXTRACE = 71,
	RECORD_TIME_CONV = 79,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	FEATURE_BUILD_IDS = 2,
	FEATURE_CPUID = 9,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURES = 64,
	CONTEXT_DEFERRED = -640,
	HEADER_SIZE = 104,
	SPE_PMU_TYPE = 8,
	TICK = 10, /* nanoseconds */
	TICKS_AT_ZERO = 5000,
	TIME_SLICE = 20000,
	PAYLOAD_SOURCE_SIZE = 1001, /* odd, so that records straddle payloads */
};

static bool as_pipe, as_directory, no_rounds, no_names, no_identifier, all_fields, killed, defer,
	as_guest, group;
static uint64_t cpus = 1, round_size = 64, compression, attr_size = sizeof(struct perf_event_attr),
		branch_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
static uint64_t chunk_size = 4096;

/* How SPE's records get their threads. */
static enum {
	SPE_NONE,
	SPE_CONTEXT,
	SPE_SWITCHES,
	SPE_TIMELESS,
} spe;

static void set_spe(void *target, const char *value)
{
	static const char *const names[] = {"none", "context", "switches", "timeless"};

	(void)target;
	spe = CLI_CHOOSE(value, names);
}

static const char *listing, *extra_hex = "";

static const struct cli_option options[] = {
	{0, "pipe", NULL, cli_set_flag, &as_pipe, "as perf record -o -"},
	{0, "threads", NULL, cli_set_flag, &as_directory, "a directory, with a file for each CPU"},
	{0, "compress", "TYPE", cli_set_count, &compression, "as -z, in records of type 81 or 83"},
	{0, "cpus", "N", cli_set_count, &cpus, "deal the records out to N buffers"},
	{0, "round", "N", cli_set_count, &round_size, "empty the buffers every N records"},
	{0, "no-rounds", NULL, cli_set_flag, &no_rounds, "write no round markers"},
	{0, "no-names", NULL, cli_set_flag, &no_names, "leave the events' names out"},
	{0, "no-identifier", NULL, cli_set_flag, &no_identifier, "one layout for all, with ID"},
	{0, "all-fields", NULL, cli_set_flag, &all_fields,
	 "fill the first event with unused fields"},
	{0, "attr-size", "N", cli_set_count, &attr_size, "as another perf release"},
	{0, "branch-type", "BITS", cli_set_address, &branch_type, "the branch_sample_type"},
	{0, "group", NULL, cli_set_flag, &group, "sample with a leader, as -e '{a,b}:S'"},
	{0, "defer", NULL, cli_set_flag, &defer, "write call chains after their samples"},
	{0, "guest", NULL, cli_set_flag, &as_guest, "repeat each sample as a guest's"},
	{0, "spe", "MODE", set_spe, NULL,
	 "each branch as an SPE record: context, switches or timeless"},
	{0, "chunk", "N", cli_set_positive, &chunk_size, "SPE's bytes in each AUXTRACE record"},
	{0, "killed", NULL, cli_set_flag, &killed, "leave the file unfinished"},
	{0, "build-ids", "FILE", cli_set_string, &listing, "lines of an id and a path"},
	{0, "extra", "HEX", cli_set_string, &extra_hex, "put these bytes before the records"},
	{0},
};

static struct names event_names;
static ARRAY(uint64_t) sample_types;
static ARRAY(struct buffer) records; /* in time order */
static struct buffer features[FEATURES];
static uint64_t now, current_cpu;

/* What one CPU's SPE has written. */
static struct trace_buffer {
	struct buffer bytes;
	size_t drained;
	int32_t pid, tid;
} * traces;

static void put(struct buffer *out, const void *bytes, size_t size)
{
	if (size)
		buffer_put_span(out, (struct span){bytes, (const char *)bytes + size});
}

static void put_word(struct buffer *out, uint64_t word)
{
	put(out, &word, sizeof(word));
}

static void put_half(struct buffer *out, uint32_t half)
{
	put(out, &half, sizeof(half));
}

static void put_pair(struct buffer *out, int32_t first, int32_t second)
{
	put(out, (int32_t[]){first, second}, 8);
}

static void put_zeros(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), 0, count);
	out->count += count;
}

static size_t padded_size(struct span text)
{
	return span_length(text) / 8 * 8 + 8;
}

static void put_padded(struct buffer *out, struct span text)
{
	buffer_put_span(out, text);
	put_zeros(out, padded_size(text) - span_length(text));
}

static size_t begin_record(struct buffer *out, uint32_t type, uint16_t misc)
{
	put(out, &(struct perf_event_header){.type = type, .misc = misc},
	    sizeof(struct perf_event_header));
	return out->count - sizeof(struct perf_event_header);
}

static void end_record(struct buffer *out, size_t start)
{
	uint16_t size = (uint16_t)(out->count - start);

	if (size != out->count - start)
		die("a record is too long");
	memcpy(out->items + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static struct buffer *new_record(uint32_t type, uint16_t misc)
{
	struct buffer *record = ARRAY_PUSH(records);

	*record = (struct buffer){0};
	begin_record(record, type, misc);
	return record;
}

static uint64_t id_of(size_t event)
{
	return 100 + event;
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

static void put_word_if(struct buffer *out, bool wanted, uint64_t word)
{
	if (wanted)
		put_word(out, word);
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

static void put_id(struct buffer *out, const struct build_id *id)
{
	put(out, id->bytes, sizeof(id->bytes));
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

static void read_text(const char *path)
{
	struct input in;

	input_open(&in, path);
	recording_read(&in, input_format_of(&in, INPUT_AUTO, INPUT_SCRIPT),
		       &(struct input_settings){0},
		       &(struct stages){.follow = add_events, .wants_data = spe});
	input_release(&in);
}

static void put_attr(struct buffer *out, size_t event)
{
	struct perf_event_attr attr = {
		.type = spe ? SPE_PMU_TYPE : PERF_TYPE_HARDWARE,
		.size = (uint32_t)attr_size,
		.config = event,
		.sample_period = 1000,
		.sample_type = sample_types.items[event],
		.read_format = PERF_FORMAT_ID | (group ? PERF_FORMAT_GROUP : 0),
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.mmap2 = 1,
		.branch_sample_type = branch_type,
	};
	size_t start = out->count;

	put(out, &attr, MIN(attr_size, sizeof(attr)));
	put_zeros(out, attr_size - (out->count - start));
	/* defer_callchain is bit 38 of the flags, which start at byte 40. */
	out->items[start + 44] = (char)(defer << 6);
}

static void make_build_ids(struct buffer *out)
{
	struct input in;
	struct span line;
	struct build_id id;

	input_open(&in, listing);
	while (input_line(&in, &line)) {
		if (!build_id_parse(span_take_word(&line), &id))
			continue;
		size_t start = begin_record(out, as_pipe ? RECORD_BUILD_ID : 0,
					    PERF_RECORD_MISC_USER | 1 << 15);

		put_half(out, UINT32_MAX);
		put_id(out, &id);
		put_half(out, id.size);
		put_padded(out, span_trim(line));
		end_record(out, start);
	}
	input_release(&in);
}

static void make_event_names(struct buffer *out)
{
	put_pair(out, (int32_t)sample_types.count, (int32_t)attr_size);
	for (size_t event = 0; event < sample_types.count; event++) {
		struct span name = event_names.texts.items[event];

		put_attr(out, event);
		put_pair(out, 1, (int32_t)padded_size(name));
		put_padded(out, name);
		put_word(out, id_of(event));
	}
}

static void make_features(void)
{
	if (listing)
		make_build_ids(&features[FEATURE_BUILD_IDS]);
	if (!no_names)
		make_event_names(&features[FEATURE_EVENT_NAMES]);
	if (spe) {
		put_half(&features[FEATURE_CPUID], 24);
		put_padded(&features[FEATURE_CPUID], span_of("0x00000000410fd0c0"));
	}
	if (as_directory)
		put_word(&features[FEATURE_DIRECTORY], 1);
	if (compression) /* version, zstd, level, ratio, buffer size */
		put(&features[FEATURE_COMPRESSED], (uint32_t[]){0, 1, 1, 1, 1 << 20}, 20);
}

/* One file's records, and the zstd stream that runs through them. */
struct sink {
	struct buffer bytes;
	ZSTD_CCtx *zstd;
};

static void put_payload(struct sink *sink, struct span plain)
{
	char packed[2 * PAYLOAD_SOURCE_SIZE];
	ZSTD_inBuffer in = {plain.at, span_length(plain), 0};
	ZSTD_outBuffer out = {packed, sizeof(packed), 0};
	size_t start = begin_record(&sink->bytes, (uint32_t)compression, 0);

	if (!sink->zstd)
		sink->zstd = ZSTD_createCCtx();
	if (ZSTD_compressStream2(sink->zstd, &out, &in, ZSTD_e_flush))
		die("cannot compress");
	put_word_if(&sink->bytes, compression == RECORD_COMPRESSED2, out.pos);
	put(&sink->bytes, packed, out.pos);
	put_zeros(&sink->bytes, compression == RECORD_COMPRESSED2 ? -out.pos % 8 : 0);
	end_record(&sink->bytes, start);
}

/* Writes what one CPU's buffer holds of the records before `end`. */
static void drain_cpu(struct sink *sink, size_t *next, size_t end)
{
	struct buffer plain = {0};

	for (; *next < MIN(end, records.count); *next += cpus)
		buffer_put_span(compression ? &plain : &sink->bytes,
				buffer_span(&records.items[*next]));
	for (size_t at = 0; at < plain.count; at += PAYLOAD_SOURCE_SIZE)
		put_payload(sink, (struct span){plain.items + at,
						plain.items + MIN(at + PAYLOAD_SOURCE_SIZE,
								  plain.count)});
	buffer_release(&plain);
}

static void start_spe(struct buffer *out)
{
	size_t start = begin_record(out, RECORD_TIME_CONV, 0);

	put(out,
	    (uint64_t[]){3, TICK << 3, -(uint64_t)(TICK * TICKS_AT_ZERO), 0, UINT64_MAX >> 8,
			 0x0101},
	    48);
	end_record(out, start);
	start = begin_record(out, RECORD_AUXTRACE_INFO, 0);
	put(out, (uint64_t[]){4, SPE_PMU_TYPE, true}, 24);
	end_record(out, start);
}

/* One chunk from each CPU, however old or new that is. False if none has any left. */
static bool drain_traces(struct buffer *out)
{
	size_t before = out->count;

	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct trace_buffer *trace = &traces[cpu];
		size_t size = MIN(chunk_size, trace->bytes.count - trace->drained);

		if (!size)
			continue;
		size_t start = begin_record(out, RECORD_AUXTRACE, 0);

		put(out, (uint64_t[]){size, trace->drained, now + start}, 24);
		put(out, (uint32_t[]){cpu, UINT32_MAX, cpu, 0}, 16);
		end_record(out, start);
		put(out, trace->bytes.items + trace->drained, size);
		trace->drained += size;
	}
	return out->count > before;
}

/* Recording goes on while perf drains, so each CPU's buffer reaches further than the one before. */
static void drain_all(struct sink *sinks)
{
	size_t *next = xcalloc(cpus, sizeof(*next));

	for (size_t cpu = 0; cpu < cpus; cpu++)
		next[cpu] = cpu;
	for (size_t start = 0; start < records.count; start += round_size) {
		for (size_t cpu = 0; cpu < cpus; cpu++)
			drain_cpu(&sinks[as_directory ? cpu + 1 : 0], &next[cpu],
				  start + round_size + cpu * round_size / cpus);
		drain_traces(&sinks->bytes);
		if (!no_rounds && !as_directory)
			end_record(&sinks->bytes,
				   begin_record(&sinks->bytes, RECORD_FINISHED_ROUND, 0));
	}
	while (drain_traces(&sinks->bytes))
		continue;
	free(next);
}

static void put_pipe(struct buffer *out, struct span data)
{
	put_word(out, 16);
	for (size_t event = 0; event < sample_types.count; event++) {
		size_t start = begin_record(out, RECORD_ATTR, 0);

		put_attr(out, event);
		put_word(out, id_of(event));
		end_record(out, start);
	}
	for (size_t feature = FEATURE_BUILD_IDS + 1; feature < FEATURES; feature++) {
		if (!features[feature].count)
			continue;
		size_t start = begin_record(out, RECORD_FEATURE, 0);

		put_word(out, feature);
		buffer_put_span(out, buffer_span(&features[feature]));
		end_record(out, start);
	}
	buffer_put_span(out, buffer_span(&features[FEATURE_BUILD_IDS]));
	buffer_put_span(out, data);
}

static void put_features(struct buffer *out, uint64_t bitmap)
{
	uint64_t offset = out->count + 16 * (size_t)__builtin_popcountll(bitmap);

	for (size_t feature = 0; feature < FEATURES; feature++) {
		if (features[feature].count)
			put(out, (uint64_t[]){offset, features[feature].count}, 16);
		offset += features[feature].count;
	}
	for (size_t feature = 0; feature < FEATURES; feature++)
		put(out, features[feature].items, features[feature].count);
}

static void put_file(struct buffer *out, struct span data)
{
	uint64_t count = sample_types.count, entry_size = attr_size + 16, bitmap = 0;
	uint64_t attrs = HEADER_SIZE + 8 * count;

	for (size_t feature = 0; feature < FEATURES; feature++)
		bitmap |= (uint64_t)(features[feature].count > 0) << feature;
	put(out, (uint64_t[]){HEADER_SIZE, entry_size, attrs, count * entry_size}, 32);
	put(out, (uint64_t[]){attrs + count * entry_size, killed ? 0 : span_length(data)}, 16);
	put(out, (uint64_t[6]){0, 0, bitmap}, 48);
	for (size_t event = 0; event < count; event++)
		put_word(out, id_of(event));
	for (size_t event = 0; event < count; event++) {
		put_attr(out, event);
		put(out, (uint64_t[]){HEADER_SIZE + 8 * event, 8}, 16);
	}
	buffer_put_span(out, data);
	if (!killed)
		put_features(out, bitmap);
}

static void put_extra(struct buffer *out)
{
	for (const char *at = extra_hex; *at; at++) {
		uint64_t byte;

		if (is_blank(*at) || *at == '\n')
			continue;
		if (!span_to_hex((struct span){at, at + 2}, &byte))
			die_usage("--extra takes pairs of hex digits");
		buffer_put_char(out, (char)byte);
		at++;
	}
}

/* Takes over `path`. */
static void save(char *path, struct buffer *bytes)
{
	FILE *out = output_open(path);

	output_drain(out, bytes);
	output_close(out);
	free(path);
}

int main(int argc, char **argv)
{
	static const struct cli cli = {
		.name = "write-perf-data",
		.synopsis = "[OPTION]... [FILE]",
		.summary = "Write perf script's text as a perf.data.",
		.example = "write-perf-data --cpus 4 -o perf.data trace.txt",
		.options = options,
	};
	static struct sink *sinks;
	static struct buffer file;
	char **operands = cli_parse(&cli, argc, argv);
	const char *path = cli_output_path() ? cli_output_path() : "-";

	if (!cpus || !round_size || attr_size < PERF_ATTR_SIZE_VER2)
		die_usage("--cpus, --round or --attr-size is too small");
	traces = xcalloc(cpus, sizeof(*traces));
	read_text(operands[0] ? operands[0] : "-");
	if (!sample_types.count)
		event_of(&(struct sample){.event = span_of(spe ? "arm_spe_0//" : "")});
	make_features();
	sinks = xcalloc(cpus + 1, sizeof(*sinks));
	put_extra(&sinks->bytes);
	if (spe)
		start_spe(&sinks->bytes);
	if (as_directory) { /* with no record at all, the first file would look unfinished */
		end_record(&sinks->bytes, begin_record(&sinks->bytes, RECORD_FINISHED_ROUND, 0));
		mkdir(path, 0777);
	}
	drain_all(sinks);
	buffer_put(&file, "PERFILE2");
	(as_pipe ? put_pipe : put_file)(&file, buffer_span(&sinks->bytes));
	save(as_directory ? xasprintf("%s/data", path) : xstrdup(path), &file);
	for (size_t cpu = 0; as_directory && cpu < cpus; cpu++)
		save(xasprintf("%s/data.%zu", path, cpu), &sinks[cpu + 1].bytes);
	return cli_finish();
}
