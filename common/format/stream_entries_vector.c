/*
 * The hot loops of the long pipe.
 *
 *	k12:2430/+20/M/cond
 *	^~~~        ^~~~~~~ the flags
 *	the prefix, which is empty before addresses are placed
 *
 * A run of entries shares its prefix, and the two numbers of an entry are converted at once.
 * Nothing branches on the sign, the lengths or the flags, which the processor could not guess.
 */
#include "base/cursor.h"
#include "base/vector.h"
#include "format/stream_entries.h"

#ifdef VECTOR_CODE

enum {
	WORD_LETTERS = sizeof(uint64_t),
	LONGEST_DISTANCE = 8, /* digits; so it cannot wrap round */
	KIND_HASH_BITS = 8,
};

/* A text that fits in a word, padded with zeros. */
struct short_text {
	uint64_t letters;
	size_t length;
};

/* The kinds with short names. The others have a length of 0. */
static struct {
	struct short_text names[KINDS];
	uint8_t by_hash[1 << KIND_HASH_BITS];
} short_kinds;

static inline uint8_t *kind_by_hash(uint64_t letters)
{
	return &short_kinds.by_hash[letters * 0x9e3779b97f4a7c15 >> (64 - KIND_HASH_BITS)];
}

/* Backwards, so that the common kinds keep their slots. */
__attribute__((constructor)) static void short_kinds_init(void)
{
	for (enum branch_kind kind = KIND_UNTAKEN; kind > KIND_UNKNOWN; kind--) {
		struct short_text *name = &short_kinds.names[kind];
		size_t length = strlen(branch_kind_names[kind]);

		if (length > WORD_LETTERS)
			continue;
		name->length = length;
		memcpy(&name->letters, branch_kind_names[kind], length);
		*kind_by_hash(name->letters) = (uint8_t)kind;
	}
}

struct prefix {
	struct short_text text;
	uint64_t base; /* what it adds to the number after it */
};

/* False for a dsoff that is in no module, or in one with a very long number. */
VECTOR_CODE static inline bool prefix_of(uint64_t address, bool placed, struct prefix *prefix)
{
	uint32_t module = dsoff_module(address);
	struct short_text text = {':', 1};

	*prefix = (struct prefix){0};
	if (!placed)
		return true;
	for (uint32_t rest = module; rest; rest /= 10)
		text = (struct short_text){text.letters << 8 | ('0' + rest % 10), text.length + 1};
	if (address & DSOFF_KERNEL)
		text = (struct short_text){text.letters << 8 | 'k', text.length + 1};
	*prefix = (struct prefix){text, (address & DSOFF_KERNEL) | dsoff_make(module, 0)};
	return module && text.length <= WORD_LETTERS;
}

VECTOR_CODE static inline uint64_t letters_at(const char *at, size_t length)
{
	return low_bits(word_at(at), 8 * length);
}

/* Nothing, /M, /cond or /M/cond */
VECTOR_CODE static inline bool scan_flags(const char *at, const char *end,
					  struct branch_entry *entry)
{
	entry->kind = KIND_UNKNOWN;
	entry->mispredicted = letters_at(at, 2) == ('/' | 'M' << 8);
	entry->wrong_path = false;
	at += 2 * (size_t)entry->mispredicted;
	if (at == end)
		return true;
	size_t length = (size_t)(end - at) - 1;
	uint64_t letters = letters_at(at + 1, MIN(length, WORD_LETTERS));

	entry->kind = *kind_by_hash(letters);
	const struct short_text *name = &short_kinds.names[entry->kind];

	return *at == '/' && entry->kind && name->letters == letters && name->length == length;
}

VECTOR_CODE const char *stream_entries_scan(struct span text, bool placed, uint64_t like,
					    struct branch_entry **out)
{
	size_t longest_from = placed ? DSOFF_OFFSET_BITS / 4 : 16;
	struct branch_entry *entry = *out;
	const char *at = text.at;
	struct prefix prefix;

	if (!prefix_of(like, placed, &prefix))
		return at;
	for (; letters_at(at, prefix.text.length) == prefix.text.letters; entry++) {
		uint64_t blanks = blank_bytes(at), slashes = slash_bytes(at);
		size_t end = first_bit(blanks), middle = first_bit(slashes);
		size_t flags = first_bit((slashes & (slashes - 1)) | blanks);
		size_t from_digits = middle - prefix.text.length, digits = flags - middle - 2;

		if (!blanks || from_digits - 1 >= longest_from || digits - 1 >= LONGEST_DISTANCE ||
		    !hex_pair_parse(at + middle, from_digits, at + flags, digits, entry))
			break;
		int64_t direction = ',' - at[middle + 1]; /* in ASCII, between + and - */
		uint64_t from = prefix.base + entry->from;
		uint64_t to = from + (uint64_t)direction * entry->to;

		if (direction * direction != 1 || (from ^ to) >> DSOFF_OFFSET_BITS ||
		    !scan_flags(at + flags, at + end, entry))
			break;
		entry->from = from;
		entry->to = to;
		if (at + end == text.end) {
			*out = entry + 1;
			return text.end;
		}
		if (at[end] != ' ')
			break;
		at += end + 1;
	}
	*out = entry;
	return at;
}

/* How far a number must move for its first digit to be at the top. */
VECTOR_CODE static inline unsigned spare_bits(uint64_t number)
{
	return (unsigned)__builtin_clzll(number | 1) & ~3U;
}

VECTOR_CODE static inline char *format_numbers(char *to, uint64_t from, bool backwards,
					       uint64_t distance)
{
	unsigned from_spare = spare_bits(from), distance_spare = spare_bits(distance);
	char *middle = to + 16 - from_spare / 4;

	hex_pair_format(to, from << from_spare, middle + 2, distance << distance_spare);
	middle[0] = '/';
	middle[1] = (char)('+' + ('-' - '+') * backwards);
	return middle + 2 + 16 - distance_spare / 4;
}

VECTOR_CODE static inline char *format_short(char *to, char lead, struct short_text text)
{
	*to = lead;
	memcpy(to + 1, &text.letters, WORD_LETTERS);
	return to + 1 + text.length;
}

/* Inlined twice, so that the copy for addresses knows that it has no prefix. */
VECTOR_CODE static inline __attribute__((always_inline)) char *
format_entries(char *to, const struct branch_entry **next, const struct branch_entry *end,
	       bool placed)
{
	const struct branch_entry *at = *next;
	struct prefix prefix;

	if (!prefix_of(at->from, placed, &prefix))
		return to;
	for (; at < end; at++) {
		struct branch_entry entry = *at;
		uint64_t from = entry.from - prefix.base, target = entry.to - prefix.base;
		uint64_t distance = MAX(from, target) - MIN(from, target);
		bool is_near =
			placed ? !((from | target) >> DSOFF_OFFSET_BITS) : distance < target >> 4;

		if (!is_near || entry.wrong_path ||
		    (entry.kind && !short_kinds.names[entry.kind].length))
			break;
		to = format_short(to, ' ', prefix.text);
		to = format_numbers(to, from, target < from, distance);
		to[0] = '/';
		to[1] = 'M';
		to += 2 * (size_t)entry.mispredicted;
		if (entry.kind)
			to = format_short(to, '/', short_kinds.names[entry.kind]);
	}
	*next = at;
	return to;
}

VECTOR_CODE char *stream_entries_format(char *to, const struct branch_entry **next,
					const struct branch_entry *end, bool placed)
{
	return placed ? format_entries(to, next, end, true) : format_entries(to, next, end, false);
}

#endif
