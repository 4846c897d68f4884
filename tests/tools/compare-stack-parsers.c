/*
 * Gives the vector scanner and its portable twin the same entries, many of them damaged. Whatever
 * the scanner takes, the twin must take too, with the same result.
 *
 * Usage: compare-stack-parsers SEED LINES
 */
#include <inttypes.h>
#include <stdio.h>

#include "recording/lines.h"
#include "recording/perf_script/brstack.h"

enum {
	DEPTH = 6,
	NO_VECTORS = 77,
};

static uint64_t state;

static uint64_t random_bits(void)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return state ^ state >> 29;
}

static uint64_t below(uint64_t limit)
{
	return (random_bits() >> 16) % limit;
}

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
	static const char likely[] = "0x/ -:`gGAF9af\t\r\x80";

	line->count = 0;
	buffer_printf(line, "%*s", TEXT_MARGIN, "");
	for (int i = 0; i < DEPTH; i++)
		put_entry(line);
	for (uint64_t hits = below(3); hits--;) {
		char byte = (char)(below(2) ? likely[below(sizeof(likely))] : (char)below(256));

		line->items[TEXT_MARGIN + below(line->count - TEXT_MARGIN)] = byte;
	}
	size_t end = line->count - (below(2) ? below(40) : 0);

	line->count = end;
	buffer_printf(line, "\n%*s", TEXT_MARGIN, "0x1/0x2/P/-/-/3 ");
	return (struct span){line->items + TEXT_MARGIN, line->items + end};
}

static bool same_entry(const struct branch_entry *a, const struct branch_entry *b)
{
	return a->from == b->from && a->to == b->to && a->kind == b->kind &&
	       a->mispredicted == b->mispredicted && a->wrong_path == b->wrong_path;
}

static bool twin_agrees(struct span text, const char *stop, const struct branch_entry *entries,
			size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct entry_files files;
		struct branch_entry entry;

		if (!entry_take(&text, &entry, &files) || !same_entry(&entry, &entries[i]))
			return false;
		if (i + 1 < count)
			span_take_blanks(&text);
	}
	return text.at <= stop && stop <= text.end &&
	       span_empty(span_trim((struct span){text.at, stop}));
}

int main(int argc, char **argv)
{
	brstack_scanner *scan = brstack_vector_scanner();
	struct buffer line = {0};
	uint64_t taken = 0;

	if (argc != 3)
		die_usage("expected SEED LINES");
	if (!scan)
		return NO_VECTORS;
	state = strtoull(argv[1], NULL, 10);
	for (uint64_t lines = strtoull(argv[2], NULL, 10); lines--;) {
		struct span text = make_line(&line);
		struct branch_entry entries[2 * DEPTH], *out = entries;
		const char *stop = scan(text, &out);

		if (!twin_agrees(text, stop, entries, (size_t)(out - entries)))
			die("the parsers differ on '%s' in '%s'",
			    printable_span((struct span){MAX(stop - 60, text.at), stop}),
			    printable_span(text));
		taken += (uint64_t)(out - entries);
	}
	buffer_release(&line);
	printf("%" PRIu64 "\n", taken);
	return 0;
}
