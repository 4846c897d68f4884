/*
 * Gives the vector scanner and its portable twin the same entries, many of them damaged. Whatever
 * the scanner takes, the twin must take too, with the same result.
 */
#include "recording/lines.h"
#include "recording/perf_script/brstack.h"
#include "twins.h"

enum {
	DEPTH = 6
};

static void put_address(struct buffer *line)
{
	uint64_t bits = random_bits();

	buffer_printf(line, "0x%" PRIx64 "/", bits >> below(below(4) ? 48 : 64));
}

static void put_entry(struct buffer *line)
{
	static const char *const flags[] = {"P/-/-", "M/-/-", "-/-/-", "P/-/-", "PN/-/-", "M/X/A"};
	static const char *const tails[] = {
		"",
		"/",
		"//-",
		"//",
		"/RET",
		"/IND_CALL/-",
		"/NO_TX/-/more",
		"/COND/SPEC_WRONG_PATH",
		"/ARM64_DEBUG_DATA/NON_SPEC_CORRECT_PATH",
	};

	put_address(line);
	put_address(line);
	buffer_put(line, flags[below(COUNT_OF(flags))]);
	buffer_printf(line, "/%" PRIu64, below(10) ? below(100) : random_bits() >> 34);
	buffer_put(line, tails[below(COUNT_OF(tails))]);
	buffer_put(line, below(3) ? "  " : " ");
}

static struct span make_line(struct buffer *line)
{
	line->count = 0;
	buffer_printf(line, "%*s", TEXT_MARGIN, "");
	for (int i = 0; i < DEPTH; i++)
		put_entry(line);
	damage(line, TEXT_MARGIN, span_of("0x/ -:`gGAF9af\t\r\x80"));
	size_t end = line->count;

	buffer_printf(line, "\n%*s", TEXT_MARGIN, "0x1/0x2/P/-/-/3 ");
	return (struct span){line->items + TEXT_MARGIN, line->items + end};
}

static bool twin_agrees(struct span text, const char *stop, const struct branch_entry *entries,
			size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct entry_files files;
		struct branch_entry entry;

		if (!entry_take(&text, &entry, &files) || !entries_are_equal(&entry, &entries[i]))
			return false;
		if (i + 1 < count)
			span_take_blanks(&text);
	}
	return text.at <= stop && stop <= text.end &&
	       span_empty(span_trim((struct span){text.at, stop}));
}

static uint64_t compare_once(void)
{
	static struct buffer line;
	struct span text = make_line(&line);
	struct branch_entry entries[2 * DEPTH], *out = entries;
	const char *stop = brstack_scan(text, &out);

	if (!twin_agrees(text, stop, entries, (size_t)(out - entries)))
		die("the parsers differ on '%s' in '%s'",
		    printable_span((struct span){MAX(stop - 60, text.at), stop}),
		    printable_span(text));
	return (uint64_t)(out - entries);
}
