#include "recorder/lookahead/string_instruction.h"

#include "base/memory.h"

/* The opcodes of the byte forms. The wider forms have the next. */
enum operation {
	MOVS = 0xa4,
	CMPS = 0xa6,
	STOS = 0xaa,
	LODS = 0xac,
	SCAS = 0xae,
};

enum {
	FLAG_CARRY = 1 << 0,
	FLAG_PARITY = 1 << 2,
	FLAG_HALF_CARRY = 1 << 4,
	FLAG_ZERO = 1 << 6,
	FLAG_SIGN = 1 << 7,
	FLAG_OVERFLOW = 1 << 11,
};

struct string_run {
	struct memory_copy *memory;
	uint64_t *gpr, *flags;
	enum operation operation;
	size_t width;
	bool is_descending;
};

static uint64_t flags_of_comparison(uint64_t a, uint64_t b, size_t width)
{
	uint64_t sign = UINT64_C(1) << (8 * width - 1), difference = a - b;

	return (a < b ? FLAG_CARRY : 0) | (__builtin_parity(difference & 0xff) ? 0 : FLAG_PARITY) |
	       ((a ^ b ^ difference) & FLAG_HALF_CARRY) | (a == b ? FLAG_ZERO : 0) |
	       (difference & sign ? FLAG_SIGN : 0) |
	       ((a ^ b) & (a ^ difference) & sign ? FLAG_OVERFLOW : 0);
}

/* The next `count` elements at rsi or rdi, which moves past them. */
static uint8_t *take(struct string_run *run, enum gpr pointer, size_t count, bool is_write)
{
	size_t size = count * run->width;
	uint8_t *bytes = memory_copy_reach(run->memory, run->gpr[pointer], size, is_write);

	run->gpr[pointer] += run->is_descending ? -size : size;
	return bytes;
}

static bool load(struct string_run *run, enum gpr pointer, uint64_t *value)
{
	const uint8_t *bytes = take(run, pointer, 1, false);

	*value = 0;
	return bytes && memcpy(value, bytes, run->width);
}

static bool run_one(struct string_run *run)
{
	uint64_t value = 0, other;
	uint8_t *to;

	if (run->operation == STOS || run->operation == SCAS)
		memcpy(&value, &run->gpr[RAX], run->width);
	else if (!load(run, RSI, &value))
		return false;
	if (run->operation == LODS) {
		/* As ever, a 32-bit result clears the upper half. */
		memcpy(&run->gpr[RAX], &value, run->width == 4 ? 8 : run->width);
		return true;
	}
	if (run->operation == MOVS || run->operation == STOS)
		return (to = take(run, RDI, 1, true)) && memcpy(to, &value, run->width);
	if (!load(run, RDI, &other))
		return false;
	*run->flags = flags_of_comparison(value, other, run->width);
	return true;
}

/* How many elements a repeated movs or stos can write at once. */
static size_t bulk_count(const struct string_run *run)
{
	uint64_t from = run->gpr[RSI], to = run->gpr[RDI];
	uint64_t room = PAGE_BYTES - to % PAGE_BYTES;

	if (run->is_descending || (run->operation != MOVS && run->operation != STOS))
		return 0;
	/* A movs must be able to read what it has just written. */
	if (run->operation == MOVS)
		room = MIN(MIN(room, to - from), PAGE_BYTES - from % PAGE_BYTES);
	return MIN(room / run->width, run->gpr[RCX]);
}

static bool run_in_bulk(struct string_run *run, size_t count)
{
	const uint8_t *from = run->operation == MOVS ? take(run, RSI, count, false) : NULL;
	uint8_t *to = take(run, RDI, count, true);
	size_t size = count * run->width;

	if (!to)
		return false;
	if (run->operation == MOVS)
		return from && memmove(to, from, size);
	memcpy(to, &run->gpr[RAX], run->width);
	for (size_t done = run->width; done < size; done *= 2)
		memcpy(to + done, to, MIN(done, size - done));
	return true;
}

static bool run_repeatedly(struct string_run *run, bool while_equal, size_t *steps_left)
{
	bool compares = run->operation == CMPS || run->operation == SCAS;

	for (; run->gpr[RCX]; --*steps_left) {
		size_t bulk = bulk_count(run);

		if (!*steps_left || !(bulk ? run_in_bulk(run, bulk) : run_one(run)))
			return false;
		run->gpr[RCX] -= MAX(bulk, 1);
		if (compares && !!(*run->flags & FLAG_ZERO) != while_equal)
			break;
	}
	return true;
}

bool string_instruction_run(struct memory_copy *memory, const struct decoded *instruction,
			    size_t *steps_left)
{
	const ZydisDecodedInstruction *info = &instruction->info;
	ZydisInstructionAttributes repeats =
		ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
	struct string_run run = {
		.memory = memory,
		.gpr = memory->box->cpu.gpr,
		.flags = &memory->box->cpu.flags,
		.operation = info->opcode & ~1,
		.width = info->opcode & 1 ? info->operand_width / 8 : 1,
		.is_descending = memory->box->is_descending,
	};

	if (info->meta.category != ZYDIS_CATEGORY_STRINGOP || info->address_width != 64 ||
	    info->attributes & (ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS))
		return false;
	if (!(info->attributes & repeats))
		return run_one(&run);
	return run_repeatedly(&run, !(info->attributes & ZYDIS_ATTRIB_HAS_REPNE), steps_left);
}
