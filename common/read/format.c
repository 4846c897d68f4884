#include "read/format.h"

#include "model/record.h"
#include "read/id_list.h"
#include "read/perf_data.h"
#include "read/preagg.h"
#include "read/profgen.h"
#include "read/script_line.h"
#include "read/stack.h"
#include "read/stream_line.h"

enum {
	FIRST_LOOK = 4096,
	LONGEST_LOOK = 1 << 20,
	LINES_TRIED = 64,
};

static const char *const names[] = {"auto",   "script",	 "perf-data", "perftext",
				    "stream", "profgen", "counted",   "preagg",
				    "fdata",  "ids",	 NULL};

struct cli_choice format_choice = {names};

const char *format_description(enum format format)
{
	static const char *const descriptions[] = {
		"of no known format",	  "perf script's text",		"a perf.data recording",
		"perf2bolt's saved text", "a stream of single samples", "llvm-profgen's stacks",
		"a counted profile",	  "BOLT's pre-aggregated text", "an fdata profile",
		"a list of build ids",
	};

	return descriptions[format];
}

static void refuse_unreadable(const struct input *in, struct span start)
{
	static const struct {
		const char *magic, *cause;
	} kinds[] = {
		{"\x1f\x8b", "is compressed; pipe it through zcat"},
		{"\x28\xb5\x2f\xfd", "is compressed; pipe it through zstdcat"},
		{"\xfd\x37zXZ", "is compressed; pipe it through xzcat"},
		{"BZh9", "is compressed; pipe it through bzcat"},
		{"\177ELF", "is an ELF file, not a recording or a profile; a binary goes after -b"},
		{"\xff\xfe", "is UTF-16; convert it with 'iconv -f UTF-16'"},
		{"\xfe\xff", "is UTF-16; convert it with 'iconv -f UTF-16'"},
	};
	size_t controls = 0, size = MIN(span_length(start), FIRST_LOOK);

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (span_starts(start, kinds[i].magic))
			die("%s %s", in->name, kinds[i].cause);
	for (const char *at = start.at; at < start.at + size; at++)
		controls += (uint8_t)*at < '\t' || ((uint8_t)*at > '\r' && (uint8_t)*at < '\033');
	const char *carriage_return = memchr(start.at, '\r', size);

	if (carriage_return && carriage_return + 2 < start.at + size && controls <= 4 &&
	    !memchr(start.at, '\n', size))
		die("%s has lines that end in CR alone; pipe it through \"tr '\\r' '\\n'\"",
		    in->name);
	/* Random bytes have one in twelve; text with a damaged line has a few. */
	if (controls > 4 && controls > size / 32)
		die("%s is neither text nor perf.data", in->name);
}

static bool is_number(struct span word)
{
	uint64_t value;

	return span_to_decimal(word, &value);
}

static bool is_key(struct span word)
{
	uint64_t identity;

	return module_key_parse(word, &identity);
}

static bool is_counted(struct span line, bool is_ours)
{
	struct span word = span_take_word(&line), second = span_take_word(&line);
	bool is_record = span_is(word, "event");

	for (int type = 0; type < RECORD_TYPES; type++)
		is_record |= span_is(word, record_type_names[type]);
	if (span_is(word, "module"))
		return is_ours || is_key(second);
	if (!is_record || is_ours)
		return is_record;
	/* Without a marker, it could be a sample of a program called "trace". */
	while (!span_empty(line))
		if (is_key(span_take_word(&line)))
			return true;
	return false;
}

static bool is_stream(struct span line, bool is_ours)
{
	struct span word = span_take_word(&line), task = span_take_word(&line);
	struct span rest = span_trim(line);

	if (is_ours)
		return !span_is(word, "tally");
	if (span_is(word, "map"))
		return span_find(task, "/") && span_starts(rest, "0x");
	if (span_is(word, "file"))
		return is_number(task) && (span_find(rest, " file ") || span_find(rest, " _"));
	return (span_is(word, "s") || span_is(word, "p")) &&
	       (span_find(rest, "/+") || span_find(rest, "/-")) && !span_find(rest, "0x");
}

/* 1 main 2 1 main 9 1 5 */
static bool is_fdata(struct span line)
{
	struct span words[5];
	uint64_t offset;

	if (span_starts(line, "no_lbr") || span_starts(line, "boltedcollection"))
		return true;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		words[i] = span_take_word(&line);
	if (span_length(words[0]) != 1 || *words[0].at < '0' || *words[0].at > '5' ||
	    is_number(words[1]))
		return false;
	return span_ends(words[1], "\\") ||
	       (span_to_hex(words[2], &offset) && span_length(words[3]) == 1 &&
		is_number(words[3]) && !span_empty(line));
}

static bool is_id_line(struct span line)
{
	struct span rest = line, path;
	struct build_id id;

	return span_length(span_take_word(&rest)) >= 16 && !is_blank(*line.at) &&
	       id_list_parse(line, &id, &path) && id.size &&
	       (span_starts(path, "/") || span_starts(span_trim(rest), "[k"));
}

struct clues {
	bool is_ours, has_repeat_counts, has_stacks;
};

static enum format format_of_line(struct span line, struct span next, struct clues *clues)
{
	uint64_t count;

	clues->is_ours |= span_starts(line, "#pa/");
	if (span_empty(span_trim(line)) || *line.at == '#')
		return FORMAT_UNKNOWN;
	if (is_counted(line, clues->is_ours))
		return FORMAT_COUNTED;
	if (!clues->is_ours && script_record_find(line))
		return FORMAT_SCRIPT;
	if (is_stream(line, clues->is_ours))
		return FORMAT_STREAM;
	if (profgen_recognize(line))
		return FORMAT_PROFGEN;
	/* Stacks with no mappings before them may yet turn out to be llvm-profgen's. */
	if (stack_find(line)) {
		clues->has_stacks = true;
		return clues->has_repeat_counts ? FORMAT_PROFGEN : FORMAT_UNKNOWN;
	}
	clues->has_repeat_counts |= script_is_repeat_count(line, next, &count);
	if (preagg_recognize(line))
		return FORMAT_PREAGG;
	if (is_fdata(line))
		return FORMAT_FDATA;
	return is_id_line(line) ? FORMAT_IDS : FORMAT_UNKNOWN;
}

/* A broken line of ours is left for the reader that the tool expects, which can say what is wrong.
 */
static enum format our_format(enum format seen, struct span line, enum format likeliest)
{
	struct span word = span_take_word(&line);

	if (seen != FORMAT_STREAM || likeliest != FORMAT_COUNTED || span_length(word) == 1 ||
	    span_is(word, "maps") || span_is(word, "on") || span_is(word, "as"))
		return seen;
	for (int type = 0; type < EVENT_TYPES; type++)
		if (stream_words[type] && span_is(word, stream_words[type]))
			return seen;
	return likeliest;
}

static enum format format_of_text(struct input *in, enum format likeliest)
{
	for (size_t size = FIRST_LOOK;; size *= 4) {
		struct span text = input_peek(in, size);
		bool is_last_look = span_length(text) < size || size >= LONGEST_LOOK;
		struct clues clues = {0};
		int tried = 0;

		while (!span_empty(text) && tried < LINES_TRIED) {
			struct span line = span_take_line(&text), rest = text;

			if (span_empty(text) && !is_last_look)
				break;
			enum format format = format_of_line(line, span_take_line(&rest), &clues);

			if (format)
				return our_format(format, line, likeliest);
			tried += !span_empty(line) && *line.at != '#';
		}
		if (!is_last_look && tried < LINES_TRIED)
			continue;
		if (clues.has_stacks)
			return FORMAT_SCRIPT;
		return clues.is_ours && likeliest != FORMAT_COUNTED ? FORMAT_STREAM : likeliest;
	}
}

static void check_start(struct input *in)
{
	if (in->is_directory)
		return;
	input_skip_byte_order_mark(in);
	if (span_empty(input_peek(in, 1)))
		die("%s is empty", in->name);
}

enum format format_recognize(struct input *in, enum format likeliest)
{
	check_start(in);
	if (perf_data_recognize(in))
		return FORMAT_PERF_DATA;
	struct span start = input_peek(in, FIRST_LOOK);

	if (span_starts(start, "PERFTEXT"))
		return FORMAT_PERFTEXT;
	if (span_length(start) < strlen("#pa/") && !memcmp(start.at, "#pa/", span_length(start)))
		die("%s is cut short in its first line", in->name);
	refuse_unreadable(in, start);
	return format_of_text(in, likeliest);
}

enum format format_of(struct input *in, enum format likeliest)
{
	if (!format_choice.chosen)
		return format_recognize(in, likeliest);
	check_start(in);
	return (enum format)format_choice.chosen;
}
