/*
 * Decodes at every byte of each file, with the table of shapes and with Zydis alone, and fails
 * where the two differ, or where decoding in stretches does. Prints how many instructions were
 * compared.
 */
#include <stdio.h>

#include "base/io/input.h"
#include "binary/arch/x86.h"

enum {
	LONGEST = 15 /* too few bytes for the table to be used */
};

static void compare_stretches(const char *path, const uint8_t *bytes, uint32_t size)
{
	struct disassembly all = {
		.function = &(struct function){0}, .bytes = bytes, .readable = size};
	uint32_t at = 0;

	ARRAY_RESERVE(all.instructions, size);
	ARRAY_RESERVE(all.notable, size);
	for (uint32_t next = 0; next < size;)
		next = x86_decode_stretch(&all, next, MIN(size, next + 1 + next % STRETCH_LIMIT));
	ARRAY_EACH(step, all.instructions) {
		struct instruction alone = x86_decode(bytes + at, size - at, at);

		if (step->offset != at || step->length != alone.length ||
		    step->flow != alone.flow || step->target != alone.target)
			die("%s: a stretch is decoded otherwise at %x", path, at);
		at += step->length;
	}
	if (at != size)
		die("%s: the stretches end at %x", path, at);
	disassembly_release(&all);
}

int main(int argc, char **argv)
{
	size_t compared = 0;

	for (int i = 1; i < argc; i++) {
		struct input in;

		input_open(&in, argv[i]);
		struct span text = input_peek(&in, in.size);
		const uint8_t *bytes = (const uint8_t *)text.at;

		for (size_t at = 0; at + DECODE_LOOKAHEAD <= span_length(text); at++) {
			struct instruction quick = x86_decode(bytes + at, DECODE_LOOKAHEAD, at);
			struct instruction slow = x86_decode(bytes + at, LONGEST, at);

			if (!quick.length || !slow.length)
				die("%s: a decoder would never get past %zx", argv[i], at);
			/* The table does not see the REX bits that make some bytes invalid. */
			if (slow.flow == FLOW_INVALID) {
				if (slow.length != 1 || quick.length > DECODE_LOOKAHEAD)
					die("%s: invalid bytes at %zx have a wrong length", argv[i],
					    at);
				continue;
			}
			if (quick.length != slow.length || quick.target != slow.target ||
			    MAX(quick.flow, FLOW_NOP) != MAX(slow.flow, FLOW_NOP))
				die("%s: the decoders differ at %zx", argv[i], at);
			compared++;
		}
		compare_stretches(argv[i], bytes, (uint32_t)span_length(text));
		input_release(&in);
	}
	printf("%zu\n", compared);
	return 0;
}
