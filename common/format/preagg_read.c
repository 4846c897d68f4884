#include "format/preagg.h"

#include "profile/peer_modules.h"

struct address {
	struct build_id id;
	uint64_t vaddr;
};

struct line {
	char letter;
	struct address addresses[3];
	uint64_t count, mispredicts;
};

struct reader {
	struct input *in;
	struct profile *profile;
	struct names ids;
	struct buffer event;
	bool has_records;
};

/* "X:" is BOLT's name for a file that is not known, so its addresses are outside, as 0 is. */
static bool parse_address(struct span word, struct address *address)
{
	bool is_outside = span_take(&word, "X:");

	address->vaddr = PREAGG_NONE;
	if (!peer_id_take(&word, &address->id) ||
	    !(span_is(word, "-1") || span_to_hex(word, &address->vaddr)))
		return false;
	if (is_outside && address->vaddr < PREAGG_RETURNED)
		address->vaddr = 0;
	return true;
}

/* Returns what was expected where the line goes wrong, or NULL. */
static const char *parse_line(struct span text, struct line *line)
{
	struct span word = span_take_word(&text);

	*line = (struct line){.letter = (char)(span_length(word) == 1 ? *word.at : '?')};
	if (!line->letter || !strchr("TRBFfrS", line->letter))
		return "one of the records T, R, B, F, f, r, S and E";
	int addresses = strchr("TR", line->letter) ? 3 : line->letter == 'S' ? 1 : 2;

	for (int i = 0; i < addresses; i++)
		if (!parse_address(span_take_word(&text), &line->addresses[i]))
			return "a hex address without 0x";
	if (!span_to_decimal(span_take_word(&text), &line->count))
		return "a decimal count";
	word = span_take_word(&text);
	if ((line->letter == 'B' || (addresses == 3 && !span_empty(word))) &&
	    !span_to_decimal(word, &line->mispredicts))
		return "a decimal count of mispredicts";
	if (line->letter == 'B' || addresses == 3)
		word = span_take_word(&text);
	return span_empty(word) ? NULL : "the end of the line";
}

bool preagg_recognize(struct span line)
{
	struct line parsed;

	return !parse_line(line, &parsed);
}

static uint32_t module_of(struct reader *reader, const struct address *address)
{
	struct modules *modules = &reader->profile->modules;

	if (!address->vaddr || address->vaddr >= PREAGG_RETURNED)
		return MODULE_NONE;
	uint32_t number = peer_module_number(&reader->ids, &address->id);

	if (number > modules->list.count)
		modules_append(modules, span_of(SPACE_VADDR), &address->id, span_of(""));
	return number;
}

static void set_range(struct reader *reader, struct record *trace, const struct address *start,
		      const struct address *end)
{
	trace->to_module = module_of(reader, start);
	trace->to = trace->to_module ? start->vaddr : 0;
	if (!end || end->vaddr == PREAGG_NONE)
		return;
	bool valid = trace->to_module && module_of(reader, end) == trace->to_module &&
		     end->vaddr >= start->vaddr;

	trace->range = valid ? RANGE_TO_END : RANGE_INVALID;
	trace->end = valid ? end->vaddr : 0;
}

static uint8_t kind_of(const struct line *line)
{
	uint64_t source = strchr("TRB", line->letter) ? line->addresses[0].vaddr : 0;

	if (line->letter == 'F' || source == PREAGG_NONE)
		return KIND_NONE;
	if (line->letter == 'f' || source == PREAGG_ENTERED)
		return KIND_ENTERED;
	if (line->letter == 'r' || source == PREAGG_RETURNED || (line->letter == 'R' && !source))
		return KIND_RETURNED;
	return line->letter == 'R' ? KIND_DECLARED_RET : KIND_UNKNOWN;
}

static void add_record(struct reader *reader, const struct line *line)
{
	struct record record = {.count = line->count, .mispredicts = line->mispredicts};
	const struct address *addresses = line->addresses;

	if (strchr("TRBS", line->letter)) {
		record.from_module = module_of(reader, addresses);
		record.from = record.from_module ? addresses->vaddr : 0;
		addresses++;
	}
	if (line->letter == 'S') {
		record.type = RECORD_IP;
	} else {
		record.kind = kind_of(line);
		set_range(reader, &record, addresses, line->letter == 'B' ? NULL : addresses + 1);
	}
	if (!record.from_module && !record.to_module) {
		profile_tally(reader->profile, "preagg.dropped.outside", record.count);
		return;
	}
	if (record.type == RECORD_IP && reader->event.count)
		named_counts_add(&reader->profile->events[RECORD_IP], buffer_span(&reader->event),
				 record.count);
	record_table_add(&reader->profile->records, &record);
}

static void read_line(void *context, struct span text)
{
	struct reader *reader = context;
	struct line line;

	text = span_trim(text);
	if (span_empty(text) || *text.at == '#')
		return;
	input_require_whole_line(reader->in);
	if (span_take(&text, "E ")) {
		span_drop_suffix(&text, ":");
		buffer_set(&reader->event, span_trim(text));
		return;
	}
	const char *expected = parse_line(text, &line);

	if (expected)
		die("bad line '%s': expected %s", printable_span(text), expected);
	reader->has_records = true;
	add_record(reader, &line);
}

static void release_reader(void *context)
{
	struct reader *reader = context;

	names_release(&reader->ids);
	buffer_release(&reader->event);
}

void preagg_read(struct input *in, struct profile *profile)
{
	struct reader reader = {.in = in, .profile = profile};

	input_each_line(in, read_line, release_reader, &reader);
	if (!reader.has_records)
		die("%s is empty", in->name);
}
