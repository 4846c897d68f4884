/* What perf record puts round the records: rounds, compression, attributes and features. */
#include <sys/stat.h>
#include <zstd.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "writer.h"

static struct buffer features[FEATURES];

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

void file_write(const char *path)
{
	static struct sink *sinks;
	static struct buffer file;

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
}
