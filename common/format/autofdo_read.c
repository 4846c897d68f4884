#include "format/autofdo.h"

#include <inttypes.h>

#include "resolve/pairs.h"

/* They start alike, but have no plain samples, and their addresses count from somewhere else. */
#define COUNTERS_ADVICE                                                                 \
	"llvm-profgen's counters are not read, so for those give the recording or the " \
	"counted profile that they were made from"

enum block {
	RANGES,
	SAMPLES,
	BRANCHES,
	BLOCK_COUNT,
};

static const struct {
	const char *between, *plural, *example;
} blocks[BLOCK_COUNT] = {
	[RANGES] = {"-", "ranges", "a range such as 1130-113e:10"},
	[SAMPLES] = {NULL, "plain samples", "a plain sample such as 1134:2"},
	[BRANCHES] = {"->", "branches", "a branch such as 113e->114c:10"},
};

/* A binary's lines wait here for the comments that follow them. */
struct reader {
	struct input *in;
	struct profile *profile;
	unsigned blocks_begun;
	uint64_t lines_due; /* in the last of those */
	pair_list pairs[BLOCK_COUNT];
	struct build_id id;
	struct buffer path;
	bool has_nameless;
};

static bool take_offset(struct span *text, uint64_t *offset)
{
	span_take(text, "0x");
	return span_take_hex(text, offset);
}

static bool parse_pair(struct span line, enum block block, struct pair *pair)
{
	const char *between = blocks[block].between;

	*pair = (struct pair){0};
	return take_offset(&line, &pair->from) &&
	       (!between || (span_take(&line, between) && take_offset(&line, &pair->to))) &&
	       span_take(&line, ":") && span_to_decimal(line, &pair->count);
}

bool autofdo_recognize(struct span line)
{
	struct pair pair;

	for (enum block block = 0; block < BLOCK_COUNT; block++)
		if (parse_pair(span_trim(line), block, &pair))
			return true;
	return false;
}

static struct record record_of(const struct pair *pair, enum block block, uint32_t module)
{
	struct record record = {.count = pair->count};

	if (block == RANGES) {
		record.kind = KIND_NONE;
		record.to_module = module;
		record.to = pair->from;
		record.range = pair->to >= pair->from ? RANGE_TO_END : RANGE_INVALID;
		record.end = pair->to >= pair->from ? pair->to : 0;
		return record;
	}
	record.type = block == SAMPLES ? RECORD_IP : RECORD_TRACE;
	record.from_module = pair->from ? module : MODULE_NONE;
	record.from = pair->from;
	record.to_module = pair->to ? module : MODULE_NONE;
	record.to = pair->to;
	return record;
}

static void add_binary(struct reader *reader)
{
	struct profile *profile = reader->profile;
	bool is_nameless = !reader->id.size && !reader->path.count;

	if (reader->has_nameless || (is_nameless && profile->modules.list.count))
		die("there are blocks for several binaries, but no comment names one of them; give each its own file");
	reader->has_nameless = is_nameless;

	uint32_t module = modules_append(&profile->modules, span_of(SPACE_FILE), &reader->id,
					 buffer_span(&reader->path));

	for (enum block block = 0; block < BLOCK_COUNT; block++) {
		ARRAY_EACH(pair, reader->pairs[block]) {
			struct record record = record_of(pair, block, module);

			if (record.from_module || record.to_module)
				record_table_add(&profile->records, &record);
			else
				profile_tally(profile, "autofdo.dropped.outside", record.count);
		}
		reader->pairs[block].count = 0;
	}
	reader->id = (struct build_id){0};
	reader->path.count = reader->blocks_begun = 0;
}

static bool is_whole(const struct reader *reader)
{
	return reader->blocks_begun == BLOCK_COUNT && !reader->lines_due;
}

static void read_comment(struct reader *reader, struct span text)
{
	if (span_take(&text, "build_id:")) {
		span_take_blanks(&text);
		span_take(&text, "0x");
		if (!span_empty(text) && !build_id_parse(text, &reader->id))
			die("bad build id '%s'", printable_span(text));
	} else if (!reader->path.count && !span_has_nul(text) &&
		   (span_starts(text, "/") || span_starts(text, "["))) {
		buffer_set(&reader->path, text);
	}
}

static void begin_block(struct reader *reader, struct span line)
{
	if (is_whole(reader))
		add_binary(reader);
	if (!span_to_decimal(line, &reader->lines_due))
		die("bad line '%s': expected the number of %s%s", printable_span(line),
		    blocks[reader->blocks_begun].plural,
		    span_starts(line, "[") ? "; " COUNTERS_ADVICE : "");
	reader->blocks_begun++;
}

static void read_pair(struct reader *reader, struct span line)
{
	enum block block = reader->blocks_begun - 1;
	struct pair pair;

	if (!parse_pair(line, block, &pair))
		die("bad line '%s': expected %s%s", printable_span(line), blocks[block].example,
		    block == SAMPLES && span_find(line, "->") ? "; " COUNTERS_ADVICE : "");
	*ARRAY_PUSH(reader->pairs[block]) = pair;
	reader->lines_due--;
}

static void read_line(void *context, struct span line)
{
	struct reader *reader = context;

	line = span_trim(line);
	if (span_empty(line) || *line.at == '#')
		return;
	input_require_whole_line(reader->in);
	if (span_take(&line, "//")) {
		if (is_whole(reader))
			read_comment(reader, span_trim(line));
	} else if (reader->lines_due) {
		read_pair(reader, line);
	} else {
		begin_block(reader, line);
	}
}

static void read_all(void *context)
{
	struct reader *reader = context;
	const char *name = reader->in->name;

	input_each_line(reader->in, read_line, NULL, reader);
	if (reader->lines_due)
		die("%s is cut short: it lacks %" PRIu64 " of its %s", name, reader->lines_due,
		    blocks[reader->blocks_begun - 1].plural);
	if (!is_whole(reader))
		die("%s is cut short: it lacks the block of %s%s", name,
		    blocks[reader->blocks_begun].plural,
		    reader->blocks_begun == BRANCHES ? "; " COUNTERS_ADVICE : "");
	add_binary(reader);
}

static void release_reader(void *context)
{
	struct reader *reader = context;

	for (enum block block = 0; block < BLOCK_COUNT; block++)
		ARRAY_RELEASE(reader->pairs[block]);
	buffer_release(&reader->path);
}

void autofdo_read(struct input *in, struct profile *profile)
{
	with_clean_up(read_all, release_reader, &(struct reader){.in = in, .profile = profile});
}
