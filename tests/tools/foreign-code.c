/*
 * foreign-code HEX...: says of each piece of code whether a look-ahead runs it to its end.
 * foreign-code --random COUNT: tries that many random instructions, and says how many ran.
 * Either aborts if the code gets out of the sandbox.
 */
#include <stdio.h>

#include "../fuzz/foreign_code.h"
#include "recorder/lookahead/translate.h"

static uint8_t draw(void)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return (uint8_t)(state >> 56);
}

/* Random bytes, but with prefixes and escapes as often as the rest. Returns the length, or 0. */
static size_t make_instruction(uint8_t *code)
{
	static const uint8_t prefixes[] = {0x26, 0x2e, 0x64, 0x65, 0x66, 0x66, 0x67, 0xf0,
					   0xf2, 0xf3, 0x40, 0x41, 0x44, 0x48, 0x4b, 0x4f};
	static const char *const escapes[] = {"",	  "",	  "\x0f", "\x0f", "\x0f\x38",
					      "\x0f\x3a", "\xc4", "\xc5", "\x62"};
	const char *escape = escapes[draw() % COUNT_OF(escapes)];
	struct decoded instruction;
	uint8_t *at = code;

	for (size_t i = 0; i < ZYDIS_MAX_INSTRUCTION_LENGTH; i++)
		code[i] = draw();
	while (at < code + 4 && draw() % 2)
		*at++ = prefixes[draw() % COUNT_OF(prefixes)];
	while (*escape)
		*at++ = (uint8_t)*escape++;
	return ZYAN_FAILED(decode_instruction(&instruction, code, ZYDIS_MAX_INSTRUCTION_LENGTH))
		       ? 0
		       : instruction.info.length;
}

static void try_random(struct lookahead *ahead, uint64_t count)
{
	uint8_t code[ZYDIS_MAX_INSTRUCTION_LENGTH];
	unsigned long ran = 0;

	while (count) {
		size_t size = make_instruction(code);

		if (size) {
			ran += run_foreign_code(ahead, code, size) == size;
			count--;
		}
	}
	printf("%lu\n", ran);
}

static void try_hex(struct lookahead *ahead, const char *hex)
{
	uint8_t code[64];
	size_t size = 0;
	uint64_t byte;

	for (; hex[0] && hex[1] && size < sizeof(code); hex += 2) {
		if (!span_to_hex((struct span){.at = hex, .end = hex + 2}, &byte))
			die_usage("that is not hex");
		code[size++] = (uint8_t)byte;
	}
	if (run_foreign_code(ahead, code, size) == size)
		puts("runs");
	else
		puts(ahead->end == END_FAULT ? "faults" : "ends");
}

int main(int argc, char **argv)
{
	uint64_t count;

	program_name = "foreign-code";
	struct lookahead *ahead = lookahead_create(read_foreign_page);

	if (argc == 3 && !strcmp(argv[1], "--random") && span_to_decimal(span_of(argv[2]), &count))
		try_random(ahead, count);
	else
		for (int i = 1; i < argc; i++)
			try_hex(ahead, argv[i]);
	lookahead_destroy(ahead);
	return 0;
}
