/*
 * Has the vector code and its portable twin write the same entries of a stream, and read them back
 * with damage. The texts must be equal, and the twin must take whatever the vector code takes.
 */
#include "format/stream_entries.h"
#include "recording/lines.h"
#include "twins.h"

enum {
	DEPTH = 8
};

/* Numbers of every length, and those next to where a length or a module ends. */
static uint64_t random_number(unsigned bits)
{
	uint64_t all = UINT64_MAX >> (64 - bits);

	return (below(8) ? random_bits() : below(5) - 2) & all >> (below(3) ? below(bits) : 0);
}

static uint64_t random_base(void)
{
	uint64_t kernel = below(4) ? 0 : DSOFF_KERNEL;

	return kernel | dsoff_make((uint32_t)random_number(MODULE_BITS), 0);
}

static uint64_t random_address(bool placed, uint64_t base)
{
	if (!placed)
		return random_number(64);
	if (!dsoff_module(base))
		return below(2) ? 0 : base | DSOFF_UNMAPPED;
	return base | random_number(DSOFF_OFFSET_BITS);
}

static struct branch_entry random_entry(bool placed, uint64_t base)
{
	uint64_t from = random_address(placed, base), distance = random_number(below(8) ? 20 : 42);
	uint64_t to = below(2) ? from + distance : from - distance;

	if (!below(12) || (placed && !(dsoff_module(to) && dsoff_module(from))))
		to = random_address(placed, random_base());
	return (struct branch_entry){.from = from,
				     .to = to,
				     .kind = below(2) ? KIND_UNKNOWN
						      : (uint8_t)below(KIND_UNTAKEN + 1),
				     .mispredicted = !below(3),
				     .wrong_path = !below(30)};
}

/* Leaves the twin's text of all the entries in `line`, and returns how many the vectors wrote. */
static size_t compare_writers(struct buffer *line, const struct branch_entry *entries, bool placed)
{
	char text[DEPTH * ENTRY_ROOM], *start = buffer_reserve(line, sizeof(text)), *to = start;
	const struct branch_entry *next = entries;
	struct span written = {text, stream_entries_format(text, &next, entries + DEPTH, placed)};

	for (const struct branch_entry *entry = entries; entry < entries + DEPTH; entry++) {
		to = stream_entry_format(to, entry, placed);
		if (entry + 1 == next && !span_equal(written, (struct span){start, to}))
			die("the writers differ: '%s' is not '%s'", printable_span(written),
			    printable_span((struct span){start, to}));
	}
	buffer_commit(line, to);
	return (size_t)(next - entries);
}

static bool twin_takes(struct span *text, bool placed, const struct branch_entry *wanted)
{
	struct branch_entry entry = {0};

	return stream_address_take(text, placed, &entry.from) && span_take(text, "/") &&
	       stream_entry_take_rest(text, placed, &entry) && entries_are_equal(&entry, wanted) &&
	       (span_empty(*text) || span_take(text, " "));
}

static size_t compare_readers(struct span text, bool placed, uint64_t like)
{
	struct branch_entry entries[2 * DEPTH], *end = entries;
	const char *stop = stream_entries_scan(text, placed, like, &end);
	struct span rest = text;
	bool agree = true;

	for (const struct branch_entry *entry = entries; agree && entry < end; entry++)
		agree = twin_takes(&rest, placed, entry);
	if (!agree || rest.at != stop)
		die("the readers differ on '%s'", printable_span(text));
	return (size_t)(end - entries);
}

static uint64_t compare_once(void)
{
	static struct buffer line;
	struct branch_entry entries[DEPTH];
	bool placed = below(2);
	uint64_t base = random_base();

	for (size_t i = 0; i < DEPTH; i++)
		entries[i] = random_entry(placed, base);
	line.count = 0;
	buffer_printf(&line, "%*s", TEXT_MARGIN - 1, "");
	size_t written = compare_writers(&line, entries, placed);

	damage(&line, TEXT_MARGIN, span_of("0/ +-,:kMW`gGAF9af\t\r\x80"));
	size_t end = line.count;

	buffer_printf(&line, "\n%-*s", TEXT_MARGIN, "1/+2 ");
	size_t taken = compare_readers((struct span){line.items + TEXT_MARGIN, line.items + end},
				       placed, base);

	return MIN(written, taken);
}
