#include "format/input_formats.h"

#include "format/autofdo.h"
#include "format/counted.h"
#include "format/foreign.h"
#include "format/preagg.h"
#include "format/stream.h"
#include "profile/record.h"
#include "recording/perf_script/brstack.h"
#include "recording/perf_script/buildid_list.h"
#include "recording/perf_script/line.h"
#include "recording/readers.h"

enum {
	FIRST_LOOK = 4096,
	LONGEST_LOOK = 1 << 20,
	LINES_TRIED = 64,
};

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

static bool is_record_word(struct span word)
{
	for (int type = 0; type < RECORD_TYPES; type++)
		if (span_is(word, record_type_names[type]))
			return true;
	return span_is(word, "event") || span_is(word, "module") || span_is(word, "symbol");
}

/* Without a module's key, it could be a sample of a program called "trace". */
static bool is_counted(struct span line)
{
	struct span word = span_take_word(&line);

	if (span_is(word, "module") || span_is(word, "symbol"))
		return is_key(span_take_word(&line));
	while (is_record_word(word) && !span_empty(line))
		if (is_key(span_take_word(&line)))
			return true;
	return false;
}

/* A module's path can hold anything, even the name of one of perf's records. */
static bool is_script(struct span line)
{
	return script_record_find(line) && !is_counted(line);
}

static bool is_stream(struct span line)
{
	struct span word = span_take_word(&line), task = span_take_word(&line);
	struct span rest = span_trim(line);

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

	if (span_starts(line, "no_lbr") || span_starts(line, "no_brstack") ||
	    span_starts(line, "boltedcollection"))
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
	       buildid_list_parse(line, &id, &path) && id.size &&
	       (span_starts(path, "/") || span_starts(span_trim(rest), "[k"));
}

/* clang-format off */
const struct format_reader input_formats[INPUT_FORMATS] = {
	[INPUT_AUTO] = {.name = "auto"},
	[INPUT_SCRIPT] = {.name = "script", .description = "perf script's text",
		.has_line = is_script, .read_events = script_read},
	[INPUT_PERF_DATA] = {.name = "perf-data", .description = "a perf.data recording",
		.has_magic = perf_data_recognize, .read_events = perf_data_read},
	[INPUT_PERFTEXT] = {.name = "perftext", .description = "perf2bolt's saved text",
		.has_magic = perftext_recognize, .read_events = perftext_read},
	[INPUT_STREAM] = {.name = "stream", .description = "a stream of single samples",
		.has_line = is_stream, .read_events = stream_read},
	[INPUT_PROFGEN] = {.name = "profgen", .description = "llvm-profgen's stacks",
		.has_line = profgen_recognize, .read_events = profgen_read},
	[INPUT_COUNTED] = {.name = "counted", .description = "a counted profile",
		.has_line = is_counted, .read_profile = counted_read},
	[INPUT_PREAGG] = {.name = "preagg", .description = "BOLT's pre-aggregated text",
		.has_line = preagg_recognize, .read_profile = preagg_read},
	[INPUT_AUTOFDO] = {.name = "autofdo", .description = "AutoFDO's text",
		.has_line = autofdo_recognize, .read_profile = autofdo_read},
	[INPUT_FDATA] = {.name = "fdata", .description = "an fdata profile", .has_line = is_fdata},
	[INPUT_IDS] = {.name = "ids", .description = "a list of build ids", .has_line = is_id_line},
};
/* clang-format on */

/* A broken line is left for the reader that the tool expects, which can say what is wrong. */
static enum input_format format_of_our_line(struct span line, enum input_format likeliest)
{
	struct span word = span_take_word(&line);

	if (span_is(word, "tally"))
		return INPUT_AUTO;
	if (is_record_word(word))
		return INPUT_COUNTED;
	if (span_length(word) == 1 || span_is(word, "maps") || span_is(word, "on") ||
	    span_is(word, "as"))
		return INPUT_STREAM;
	for (int type = 0; type < EVENT_TYPES; type++)
		if (stream_words[type] && span_is(word, stream_words[type]))
			return INPUT_STREAM;
	return likeliest == INPUT_COUNTED ? INPUT_COUNTED : INPUT_STREAM;
}

struct clues {
	bool is_ours, has_repeat_counts, has_stacks;
};

static enum input_format format_of_line(struct span line, struct span next, struct clues *clues)
{
	bool has_stack = brstack_find(line);
	uint64_t count;

	for (enum input_format format = 0; format < INPUT_FORMATS; format++) {
		const struct format_reader *reader = &input_formats[format];

		if (reader->has_line && (reader->read_events || !has_stack) &&
		    reader->has_line(line))
			return format;
	}
	/* Stacks with no mappings before them may yet turn out to be llvm-profgen's. */
	clues->has_stacks |= has_stack;
	clues->has_repeat_counts |= !has_stack && script_is_repeat_count(line, next, &count);
	return has_stack && clues->has_repeat_counts ? INPUT_PROFGEN : INPUT_AUTO;
}

static enum input_format format_of_text(struct input *in, enum input_format likeliest)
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
			clues.is_ours |= span_starts(line, "#pa/");
			if (span_empty(span_trim(line)) || *line.at == '#')
				continue;
			enum input_format format =
				clues.is_ours ? format_of_our_line(line, likeliest)
					      : format_of_line(line, span_take_line(&rest), &clues);

			if (format)
				return format;
			tried++;
		}
		if (!is_last_look && tried < LINES_TRIED)
			continue;
		if (clues.has_stacks)
			return INPUT_SCRIPT;
		return clues.is_ours && likeliest != INPUT_COUNTED ? INPUT_STREAM : likeliest;
	}
}

enum input_format input_format_of(struct input *in, enum input_format chosen,
				  enum input_format likeliest)
{
	if (in->is_directory && (chosen || perf_data_recognize(in)))
		return chosen ? chosen : INPUT_PERF_DATA;
	input_skip_byte_order_mark(in);
	if (span_empty(input_peek(in, 1)))
		die("%s is empty", in->name);
	if (chosen)
		return chosen;
	for (enum input_format format = 0; format < INPUT_FORMATS; format++)
		if (input_formats[format].has_magic && input_formats[format].has_magic(in))
			return format;
	struct span start = input_peek(in, FIRST_LOOK);

	start.end = start.at + MIN(span_length(start), FIRST_LOOK);
	if (span_length(start) < strlen("#pa/") && !memcmp(start.at, "#pa/", span_length(start)))
		die("%s is cut short in its first line", in->name);
	refuse_foreign(in->name, start);
	return format_of_text(in, likeliest);
}
