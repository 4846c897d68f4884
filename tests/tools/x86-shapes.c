/*
 * Decodes at every byte of each file, with the table of shapes and with Zydis alone, and fails
 * where the two differ. Prints how many instructions were compared.
 */
#include <stdio.h>

#include "base/io/input.h"
#include "binary/arch/x86.h"

enum {
	LONGEST = 15 /* too few bytes for the table to be used */
};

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
			/* The table does not see the REX bits that make some bytes invalid, or no
			 * nop. */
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
		input_release(&in);
	}
	printf("%zu\n", compared);
	return 0;
}
