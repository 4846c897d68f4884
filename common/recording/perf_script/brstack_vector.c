/*
 * The hot loop of reading perf's text:
 *
 *	0x55d0c0a01240/0x7f3a5c212400/P/-/-/2/COND/-
 *	              ^              ^~~~~~~~~~~~~~~ the tail
 *
 * Byte masks find the two slashes and the end, and both addresses are converted at once. A
 * recording has few distinct tails, so each is parsed once and then recognised by comparison,
 * which brings an entry from 130 instructions down to 90. entry_take() gets whatever is unusual.
 */
#include "base/cursor.h"
#include "base/vector.h"
#include "recording/perf_script/brstack.h"

#ifdef VECTOR_CODE

enum {
	/* One mask covers the slashes of any two addresses with 4 to 16 digits. */
	SLASHES_FROM = 6,
	SHORTEST_ENTRY = 24,
	SHORTEST_TAIL = 8,
	LONGEST_TAIL = 60,
	TAIL_BITS = 10,
};

struct known_tail {
	char text[LONGEST_TAIL];
	uint8_t length;
	uint8_t kind;
	bool mispredicted, wrong_path;
};

static _Thread_local _Alignas(64) struct known_tail known_tails[1 << TAIL_BITS];

VECTOR_CODE static inline bool starts_with(const char *at, char first, char second)
{
	return (uint16_t)word_at(at) == (first | second << 8);
}

/* The prediction, the cycles and the start of the type tell most tails apart. */
VECTOR_CODE static inline size_t tail_index(const char *tail, size_t length)
{
	uint64_t last = word_at(tail + MIN(length, 16) - 8);

	return (last + (uint8_t)tail[1]) * 0x9e3779b97f4a7c15 >> (64 - TAIL_BITS);
}

VECTOR_CODE static inline bool is_same_tail(const struct known_tail *known, const char *tail,
					    size_t length)
{
	if (known->length != length || low_bits(differing_bytes(tail, known->text), length))
		return false;
	return length <= 32 || !low_bits(differing_bytes(tail + 32, known->text + 32), length - 32);
}

/* Stops at an entry that it cannot take, and sets `unknown` if the reason is a new tail. */
VECTOR_CODE __attribute__((noinline)) static const char *
scan_known(struct span text, struct branch_entry **out, struct span *unknown)
{
	struct branch_entry *entry = *out;
	const char *at = text.at;

	while (at < text.end && starts_with(at, '0', 'x')) {
		uint64_t slashes = slash_bytes(at + SLASHES_FROM);
		size_t middle = SLASHES_FROM + first_bit(slashes);
		size_t tail = SLASHES_FROM + first_bit(slashes & (slashes - 1));
		size_t end = SHORTEST_ENTRY + first_bit(blank_bytes(at + SHORTEST_ENTRY));

		if (__builtin_expect(end == SHORTEST_ENTRY + 64, 0))
			end = SHORTEST_ENTRY + 32 +
			      first_bit(blank_bytes(at + SHORTEST_ENTRY + 32));
		size_t from_digits = middle - 2, to_digits = tail - middle - 3, length = end - tail;

		if (from_digits > 16 || to_digits - 1 >= 16 ||
		    length - SHORTEST_TAIL > LONGEST_TAIL - SHORTEST_TAIL ||
		    !starts_with(at + middle + 1, '0', 'x') ||
		    !hex_pair_parse(at + middle, from_digits, at + tail, to_digits, entry))
			break;
		const struct known_tail *known = &known_tails[tail_index(at + tail, length)];

		if (!is_same_tail(known, at + tail, length)) {
			*unknown = (struct span){at + tail, at + end};
			break;
		}
		entry->kind = known->kind;
		entry->mispredicted = known->mispredicted;
		entry->wrong_path = known->wrong_path;
		if (__builtin_expect(starts_with(at + end, ' ', ' '), 1))
			at += end + 2;
		else if (at + end == text.end || at[end] == ' ')
			at += end + (at[end] == ' ');
		else
			break;
		entry++;
	}
	*out = entry;
	return at;
}

VECTOR_CODE static bool learn_tail(struct span tail)
{
	struct known_tail *known = &known_tails[tail_index(tail.at, span_length(tail))];
	struct span rest = tail;
	struct branch_entry entry;

	/* The end of a very short entry is not seen, and its tail then runs on past a blank. */
	if (low_bits(blank_bytes(tail.at), span_length(tail)) || !entry_take_flags(&rest, &entry) ||
	    !span_empty(rest))
		return false;
	memcpy(known->text, tail.at, span_length(tail));
	known->length = (uint8_t)span_length(tail);
	known->kind = entry.kind;
	known->mispredicted = entry.mispredicted;
	known->wrong_path = entry.wrong_path;
	return true;
}

const char *brstack_scan(struct span text, struct branch_entry **out)
{
	for (;;) {
		struct span unknown = {0};

		text.at = scan_known(text, out, &unknown);
		if (!unknown.at || !learn_tail(unknown))
			return text.at;
	}
}

#endif
