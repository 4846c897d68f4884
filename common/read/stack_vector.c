/*
 * The hot loop of reading perf's text. Each entry is taken apart with two byte masks, and both of
 * its addresses are converted at once. Whatever is unusual is left to entry_take().
 */
#include "read/stack.h"

#if defined(__x86_64__)
#include "read/stack_avx2.h"
#elif defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#include "read/stack_neon.h"
#endif

#ifdef VECTOR_CODE

/* Bytes in memory order, as a little-endian word. */
#define BYTES(a, b, c, d) \
	((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)
#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

VECTOR_CODE static inline uint64_t load_word(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

VECTOR_CODE static inline bool starts_with_0x(const char *at)
{
	return (uint16_t)load_word(at) == BYTES('0', 'x', 0, 0);
}

/* "/P/-/-/", with P, M or - first. */
VECTOR_CODE static inline bool are_plain_flags(uint64_t word)
{
	static const bool is_prediction[256] = {['P'] = true, ['M'] = true, ['-'] = true};
	const uint64_t pattern = (uint64_t)BYTES('/', '-', '/', 0) << 32 | BYTES('/', 0, '/', '-');

	return (word & 0x00ffffffffff00ff) == pattern && is_prediction[(uint8_t)(word >> 8)];
}

/* Up to 7. */
VECTOR_CODE static inline unsigned count_digits(const char *at)
{
	uint64_t values = load_word(at) ^ EVERY_BYTE('0');
	uint64_t others = ((values + EVERY_BYTE(0x80 - 10)) | values) & EVERY_BYTE(0x80);

	return (unsigned)__builtin_ctzll(others | UINT64_C(1) << 63) / 8;
}

/* With no branch type, perf ends an entry in nothing, "/" or "//-". */
VECTOR_CODE static inline bool has_no_details(const char *at, size_t length)
{
	return length < 4 &&
	       !((load_word(at) ^ BYTES('/', '/', '-', 0)) & ((1U << 8 * length) - 1));
}

VECTOR_CODE static const char *scan_stack(struct span text, struct entry **out)
{
	struct entry *entry = *out;
	const char *at = text.at;

	while (at < text.end) {
		struct separators found = find_separators(at);
		size_t first_slash = first_bit(found.slashes);
		size_t second_slash = first_bit(found.slashes & (found.slashes - 1));
		size_t from_digits = first_slash - 2, to_digits = second_slash - first_slash - 3;
		size_t length = first_bit(found.blanks);

		if (from_digits - 1 >= 16 || to_digits - 1 >= 16 || !starts_with_0x(at) ||
		    !starts_with_0x(at + first_slash + 1))
			break;
		uint64_t flags = load_word(at + second_slash);

		if (!are_plain_flags(flags) ||
		    !convert_addresses(at + first_slash, from_digits, at + second_slash, to_digits,
				       entry))
			break;
		if (length == 64)
			length += first_bit(find_separators(at + 64).blanks);
		const char *cycles = at + second_slash + 7, *end = at + length;
		struct span details = {cycles + count_digits(cycles), end};

		if (*end != ' ' && end != text.end)
			break;
		entry->kind = KIND_UNKNOWN;
		entry->mispredicted = (char)(flags >> 8) == 'M';
		entry->wrong_path = false;
		if (!has_no_details(details.at, span_length(details))) {
			if (*details.at != '/' || memchr(details.at, 'x', span_length(details)))
				break;
			entry_read_details(details, entry);
		}
		entry++;
		for (at = end; *at == ' ';)
			at++;
	}
	*out = entry;
	return at;
}

stack_scanner *stack_vector_scanner(void)
{
	return processor_has_vectors() ? scan_stack : NULL;
}

#else

stack_scanner *stack_vector_scanner(void)
{
	return NULL;
}

#endif
