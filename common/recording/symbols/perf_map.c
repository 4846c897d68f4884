#include "recording/symbols/perf_map.h"

#include "base/search.h"

/* Java writes 0x before each number. */
static bool take_number(struct span *line, uint64_t *number)
{
	struct span word = span_take_word(line);

	span_take(&word, "0x");
	return span_to_hex(word, number);
}

static void read_line(struct jit_lookup *lookup, struct span line, bool is_cut)
{
	uint64_t start, size;
	bool has_numbers = take_number(&line, &start) && take_number(&line, &size);
	const char *name = NULL;

	line = span_trim(line);
	lookup->lines++;
	if (!has_numbers || span_empty(line) || span_has_nul(line)) {
		lookup->broken_lines += !is_cut;
		return;
	}
	ARRAY_EACH_WITHIN(wanted, lookup->wanted, address, start, size) {
		if (!name)
			name = names_string(&lookup->names, names_add(&lookup->names, line));
		wanted->is_doubtful |= wanted->name && wanted->name != name;
		wanted->name = name;
	}
}

void perf_map_read(struct jit_lookup *lookup, struct input *in)
{
	struct span line;

	/* The runtime may still be adding to it, so it may change, and end within a line. */
	in->is_file = false;
	input_start_text(in);
	while (input_line(in, &line))
		if (!span_empty(span_trim(line)))
			read_line(lookup, line, in->line_was_cut);
}

void jit_lookup_release(struct jit_lookup *lookup)
{
	ARRAY_RELEASE(lookup->wanted);
	names_release(&lookup->names);
	*lookup = (struct jit_lookup){0};
}
