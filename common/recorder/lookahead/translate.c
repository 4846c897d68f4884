#include "recorder/lookahead/translate.h"

#include "recorder/lookahead/emit.h"

enum {
	TRANSLATED_INSTRUCTION_MAX = 256, /* bytes, with ample room for the end of the block */
	/* Longer blocks need fewer searches, but more of what is translated never runs. */
	CONDITIONALS_PER_BLOCK = 2,
	PREFIX_DS = 0x3e, /* means nothing in 64-bit code */
	PREFIX_FS = 0x64,
	PREFIX_GS = 0x65,
	PREFIX_ADDRESS_SIZE = 0x67,
	PREFIX_LOCK = 0xf0,
	VEX_NOT_B = 0x20, /* in the second byte of a long VEX or an EVEX prefix */
};

struct translator {
	struct emitter out;
	const struct routines *routines;
	struct decoded now;
	int32_t offset, next_offset; /* in the page */
	unsigned conditionals;
};

/* What has come of an instruction. */
enum outcome {
	GOES_ON,
	ENDS_BLOCK,
	REFUSED, /* and nothing was emitted */
};

ZyanStatus decode_instruction(struct decoded *instruction, const uint8_t *bytes, size_t size)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	instruction->bytes = bytes;
	return ZydisDecoderDecodeFull(&decoder, bytes, size, &instruction->info,
				      instruction->operands);
}

/* Values and addresses. Each of these leaves its result in rsi, which the caller has saved. */

static void emit_field_plus(struct emitter *out, const uint64_t *field, int32_t more)
{
	emit_field(out, OP_LOAD, RSI, field);
	if (more)
		emit_memory(out, OP_LEA, RSI, based_on(RSI, more));
}

static void emit_add_field(struct emitter *out, const uint64_t *field)
{
	emit_save(out, RDI);
	emit_field(out, OP_LOAD, RDI, field);
	emit_memory(out, OP_LEA, RSI, (struct address){.base = RSI, .index = RDI});
	emit_restore(out, RDI);
}

/* An address relative to the next instruction. */
static void emit_relative(struct translator *t, int64_t distance)
{
	int64_t offset = t->next_offset + distance;

	emit_field_plus(&t->out, &t->out.box->page,
			(int32_t)(offset > INT32_MAX ? distance : offset));
	if (offset > INT32_MAX)
		emit_memory(&t->out, OP_LEA, RSI, based_on(RSI, t->next_offset));
}

static bool is_ip(ZydisRegister name)
{
	return name == ZYDIS_REGISTER_RIP || name == ZYDIS_REGISTER_EIP;
}

static void emit_address(struct translator *t, const ZydisDecodedOperandMem *memory)
{
	struct emitter *out = &t->out;
	struct cpu_state *cpu = &out->box->cpu;
	struct address address = {
		.base = gpr_of_register(memory->base),
		.index = gpr_of_register(memory->index),
		.shift = memory->scale ? __builtin_ctz(memory->scale) : 0,
		.displacement = (int32_t)memory->disp.value,
	};

	if (is_ip(memory->base)) {
		emit_relative(t, address.displacement);
	} else if (address.base != RSP) {
		emit_memory(out, OP_LEA, RSI, address);
	} else if (address.index == NO_GPR) {
		emit_field_plus(out, &cpu->gpr[RSP], address.displacement);
	} else {
		address.base = NO_GPR;
		emit_memory(out, OP_LEA, RSI, address);
		emit_add_field(out, &cpu->gpr[RSP]);
	}
	if (t->now.info.address_width == 32)
		emit_bytes(out, "\x89\xf6", 2); /* mov %esi, %esi */
	if (memory->type == ZYDIS_MEMOP_TYPE_AGEN)
		return;
	if (memory->segment == ZYDIS_REGISTER_FS)
		emit_add_field(out, &cpu->fs_base);
	if (memory->segment == ZYDIS_REGISTER_GS)
		emit_add_field(out, &cpu->gs_base);
}

/* A pointer to the copy of a memory operand. For lea, only the address. */
static void emit_pointer(struct translator *t, const ZydisDecodedOperand *operand)
{
	const uint32_t *by_size = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
					  ? t->routines->write
					  : t->routines->read;

	emit_address(t, &operand->mem);
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return;
	for (unsigned bits = 8; bits < operand->size; bits *= 2)
		by_size++;
	emit_routine(&t->out, OP_CALL, *by_size);
}

/* The value of a 64-bit operand. */
static void emit_value(struct translator *t, const ZydisDecodedOperand *operand)
{
	struct emitter *out = &t->out;
	int gpr = gpr_of_operand(operand);

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		emit_pointer(t, operand);
		emit_memory(out, OP_LOAD, RSI, based_on(RSI, 0));
	} else if (gpr == RSP) {
		emit_field(out, OP_LOAD, RSI, &out->box->cpu.gpr[RSP]);
	} else if (gpr != NO_GPR) {
		emit_move(out, RSI, gpr);
	} else if (operand->imm.is_relative) {
		emit_relative(t, operand->imm.value.s);
	} else {
		emit_memory(out, OP_LEA, RSI, based_on(NO_GPR, (int32_t)operand->imm.value.s));
	}
}

/* Arithmetic. */

/* Claims a register that the instruction does not use. None uses more than five of these. */
static int claim_spare(unsigned *used)
{
	static const int spares[] = {RSI, RDI, RBX, RDX, RCX, RAX};
	const int *spare = spares;

	while (*used >> *spare & 1)
		spare++;
	*used |= 1U << *spare;
	return *spare;
}

/* The instruction with (`pointer`) for its memory operand. */
static void emit_redirected(struct emitter *out, const struct decoded *instruction, int pointer)
{
	const ZydisDecodedInstruction *info = &instruction->info;
	const ZydisDecodedInstructionRaw *raw = &info->raw;
	size_t operand_size = 1 + !!(info->attributes & ZYDIS_ATTRIB_HAS_SIB) + raw->disp.size / 8;
	size_t rest = raw->modrm.offset + operand_size;
	uint8_t *start = out->at;

	emit_bytes(out, instruction->bytes, raw->modrm.offset);
	emit_byte(out, modrm(0, raw->modrm.reg, pointer));
	emit_bytes(out, instruction->bytes + rest, info->length - rest);
	/* Prefixes are blanked, not dropped: that could bring an idle REX next to the opcode. */
	for (uint8_t *prefix = start; prefix < start + raw->prefix_count; prefix++) {
		if (*prefix == PREFIX_FS || *prefix == PREFIX_GS ||
		    *prefix == PREFIX_ADDRESS_SIZE || *prefix == PREFIX_LOCK)
			*prefix = PREFIX_DS;
		else if ((*prefix & 0xf0) == REX)
			*prefix &= ~REX_B;
	}
	if (info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX ||
	    (info->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX && raw->vex.size == 3))
		start[raw->prefix_count + 1] |= VEX_NOT_B;
}

static void replace_rsp(const struct decoded *instruction, uint8_t *modrm_byte, int stand_in)
{
	for (unsigned i = 0; i < instruction->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &instruction->operands[i];
		int shift = operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG ? 3 : 0;

		if (gpr_of_operand(operand) == RSP)
			*modrm_byte = (uint8_t)((*modrm_byte & ~(7 << shift)) | stand_in << shift);
	}
}

/* Saves a spare register, and points it at the operand's copy. */
static int emit_spare_pointer(struct translator *t, const ZydisDecodedOperand *memory,
			      unsigned *used)
{
	int pointer = claim_spare(used);

	emit_save(&t->out, pointer);
	if (pointer != RSI)
		emit_save(&t->out, RSI);
	emit_pointer(t, memory);
	if (pointer != RSI) {
		emit_move(&t->out, pointer, RSI);
		emit_restore(&t->out, RSI);
	}
	return pointer;
}

/* A lea that has to do with neither rsp nor rip can stay as it is. */
static bool is_plain_lea(const struct decoded *instruction)
{
	const ZydisDecodedOperand *operands = instruction->operands;

	return instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA &&
	       gpr_of_operand(&operands[0]) != RSP && !is_ip(operands[1].mem.base) &&
	       gpr_of_register(operands[1].mem.base) != RSP;
}

static enum outcome translate_arithmetic(struct translator *t)
{
	const struct decoded *now = &t->now;
	struct emitter *out = &t->out;
	const uint64_t *rsp = &out->box->cpu.gpr[RSP];
	const ZydisDecodedOperand *memory = NULL;
	int pointer = NO_GPR, stand_in = NO_GPR;
	unsigned used = 0;

	if (!is_allowed_natively(now))
		return REFUSED;
	for (unsigned i = 0; i < now->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &now->operands[i];

		if (gpr_of_operand(operand) != NO_GPR)
			used |= 1U << gpr_of_operand(operand);
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !is_plain_lea(now))
			memory = operand;
	}
	bool uses_rsp = used >> RSP & 1;

	if (memory)
		pointer = emit_spare_pointer(t, memory, &used);
	if (uses_rsp) {
		stand_in = claim_spare(&used);
		emit_save(out, stand_in);
		emit_field(out, OP_LOAD, stand_in, rsp);
	}
	uint8_t *modrm_byte = out->at + now->info.raw.modrm.offset;

	if (memory)
		emit_redirected(out, now, pointer);
	else
		emit_bytes(out, now->bytes, now->info.length);
	if (uses_rsp) {
		replace_rsp(now, modrm_byte, stand_in);
		emit_field(out, OP_STORE, stand_in, rsp);
		emit_restore(out, stand_in);
	}
	if (memory)
		emit_restore(out, pointer);
	return GOES_ON;
}

/* The stack. */

/* Rules out 16-bit and far forms, whose meaning differs between makers, and segment registers. */
static bool has_plain_64_bit_form(const struct decoded *instruction)
{
	const ZydisDecodedInstruction *info = &instruction->info;
	const ZydisDecodedOperand *first = &instruction->operands[0];

	if (info->operand_count_visible && first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    gpr_of_operand(first) == NO_GPR)
		return false;
	return info->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
	       info->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
	       (!(info->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE) || info->raw.rex.W);
}

static enum outcome translate_push(struct translator *t)
{
	emit_save(&t->out, RSI);
	emit_value(t, &t->now.operands[0]);
	emit_routine(&t->out, OP_CALL, t->routines->push);
	emit_restore(&t->out, RSI);
	return GOES_ON;
}

static enum outcome translate_pop(struct translator *t)
{
	struct emitter *out = &t->out;
	int gpr = gpr_of_operand(&t->now.operands[0]);

	if (gpr != RSI)
		emit_save(out, RSI);
	emit_routine(out, OP_CALL, t->routines->pop);
	if (gpr == RSI)
		return GOES_ON;
	if (gpr == RSP) {
		emit_field(out, OP_STORE, RSI, &out->box->cpu.gpr[RSP]);
	} else if (gpr != NO_GPR) {
		emit_move(out, gpr, RSI);
	} else {
		emit_save(out, RSI);
		emit_memory(out, OP_LOAD, RSI, based_on(RSP, 8)); /* the address may need it */
		emit_pointer(t, &t->now.operands[0]);
		emit_bytes(out, "\x8f\x06", 2); /* pop (%rsi) */
	}
	emit_restore(out, RSI);
	return GOES_ON;
}

static enum outcome translate_leave(struct translator *t)
{
	emit_field(&t->out, OP_STORE, RBP, &t->out.box->cpu.gpr[RSP]);
	emit_save(&t->out, RSI);
	emit_routine(&t->out, OP_CALL, t->routines->pop);
	emit_move(&t->out, RBP, RSI);
	emit_restore(&t->out, RSI);
	return GOES_ON;
}

/* Branches. */

/* Logs the branch, and goes to the address in rsi. */
static enum outcome emit_taken(struct translator *t, enum branch_type type)
{
	emit_save(&t->out, RDI);
	emit_constant(&t->out, RDI, (int32_t)type + t->offset);
	emit_routine(&t->out, OP_JUMP, t->routines->branch);
	return ENDS_BLOCK;
}

/* Goes on at the next instruction, in another block. */
static enum outcome emit_fall_through(struct translator *t)
{
	emit_save(&t->out, RSI);
	emit_relative(t, 0);
	emit_save(&t->out, RDI);
	emit_routine(&t->out, OP_JUMP, t->routines->go_to);
	return ENDS_BLOCK;
}

static bool is_direct(const struct decoded *instruction)
{
	return instruction->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

static enum outcome translate_jump(struct translator *t)
{
	emit_save(&t->out, RSI);
	emit_value(t, &t->now.operands[0]);
	return emit_taken(t, is_direct(&t->now) ? BRANCH_JUMP : BRANCH_INDIRECT_JUMP);
}

static enum outcome translate_call(struct translator *t)
{
	emit_save(&t->out, RSI);
	emit_value(t, &t->now.operands[0]);
	emit_save(&t->out, RSI);
	emit_relative(t, 0);
	emit_routine(&t->out, OP_CALL, t->routines->push);
	emit_restore(&t->out, RSI);
	return emit_taken(t, is_direct(&t->now) ? BRANCH_CALL : BRANCH_INDIRECT_CALL);
}

static enum outcome translate_return(struct translator *t)
{
	struct emitter *out = &t->out;
	const uint64_t *rsp = &out->box->cpu.gpr[RSP];

	emit_save(out, RSI);
	emit_routine(out, OP_CALL, t->routines->pop);
	if (t->now.info.operand_count_visible) {
		emit_save(out, RSI);
		emit_field_plus(out, rsp, (uint16_t)t->now.operands[0].imm.value.u);
		emit_field(out, OP_STORE, RSI, rsp);
		emit_restore(out, RSI);
	}
	return emit_taken(t, BRANCH_RETURN);
}

static bool is_jcc(const ZydisDecodedInstruction *info)
{
	unsigned row = info->opcode & 0xf0;

	return info->opcode_map == ZYDIS_OPCODE_MAP_0F ? row == 0x80 : row == 0x70;
}

/* loopne, loope, loop and jrcxz. */
static bool tests_rcx(const ZydisDecodedInstruction *info)
{
	return info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (info->opcode & 0xfc) == 0xe0;
}

static enum outcome translate_conditional(struct translator *t)
{
	const ZydisDecodedInstruction *info = &t->now.info;
	struct emitter *out = &t->out;
	uint8_t *not_taken;

	if (is_jcc(info)) {
		/* The opcode's lowest bit negates the condition. */
		not_taken = emit_skip(out, 0x70 | ((info->opcode & 0xf) ^ 1));
	} else if (tests_rcx(info)) {
		if (info->address_width == 32)
			emit_byte(out, PREFIX_ADDRESS_SIZE);
		uint8_t *taken = emit_skip(out, info->opcode);

		not_taken = emit_skip(out, OP_SHORT_JUMP);
		emit_landing(out, taken);
	} else {
		return REFUSED;
	}
	/* No profile can tell a jump to the next instruction from falling through to it. */
	if (t->now.operands[0].imm.value.s) {
		emit_save(out, RSI);
		emit_value(t, &t->now.operands[0]);
		emit_taken(t, BRANCH_CONDITIONAL);
	}
	emit_landing(out, not_taken);
	if (++t->conditionals < CONDITIONALS_PER_BLOCK || t->next_offset >= PAGE_BYTES)
		return GOES_ON;
	return emit_fall_through(t);
}

/* The rest. */

static enum outcome emit_exit(struct translator *t, enum sandbox_exit reason)
{
	emit_bytes(&t->out, "\xc7\x05", 2); /* movl $..., ...(%rip) */
	emit_distance(&t->out, &t->out.box->exit, sizeof(int32_t));
	emit_int32(&t->out, (int32_t)reason | t->offset << 16);
	emit_routine(&t->out, OP_CALL, t->routines->leave);
	return ENDS_BLOCK;
}

static enum outcome emit_direction(struct emitter *out, bool is_descending)
{
	emit_bytes(out, "\xc6\x05", 2); /* movb $..., ...(%rip) */
	emit_distance(out, &out->box->is_descending, 1);
	emit_byte(out, is_descending);
	return GOES_ON;
}

static enum outcome translate_instruction(struct translator *t)
{
	bool is_plain = has_plain_64_bit_form(&t->now);

	switch (t->now.info.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		return is_plain ? translate_push(t) : REFUSED;
	case ZYDIS_MNEMONIC_POP:
		return is_plain ? translate_pop(t) : REFUSED;
	case ZYDIS_MNEMONIC_LEAVE:
		return is_plain ? translate_leave(t) : REFUSED;
	case ZYDIS_MNEMONIC_JMP:
		return is_plain ? translate_jump(t) : REFUSED;
	case ZYDIS_MNEMONIC_CALL:
		return is_plain ? translate_call(t) : REFUSED;
	case ZYDIS_MNEMONIC_RET:
		return is_plain ? translate_return(t) : REFUSED;
	case ZYDIS_MNEMONIC_CLD:
		return emit_direction(&t->out, false);
	case ZYDIS_MNEMONIC_STD:
		return emit_direction(&t->out, true);
	case ZYDIS_MNEMONIC_ENDBR64:
		return GOES_ON;
	default:
		break;
	}
	switch (t->now.info.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return is_plain ? translate_conditional(t) : REFUSED;
	case ZYDIS_CATEGORY_STRINGOP:
		return emit_exit(t, EXIT_STRING);
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_PREFETCH:
		return GOES_ON;
	default:
		return translate_arithmetic(t);
	}
}

uint8_t *translate_block(struct sandbox *box, uint8_t *to, const uint8_t *code, size_t size,
			 uint32_t offset)
{
	struct translator t = {.out = {.box = box, .at = to},
			       .routines = sandbox_routines(box),
			       .next_offset = (int32_t)offset};
	const uint8_t *limit = to + BLOCK_BYTES_MAX - TRANSLATED_INSTRUCTION_MAX;
	enum outcome outcome = GOES_ON;

	while (outcome == GOES_ON && t.next_offset < PAGE_BYTES && t.out.at < limit) {
		size_t done = (size_t)t.next_offset - offset;
		ZyanStatus status = decode_instruction(&t.now, code + done, size - done);

		t.offset = t.next_offset;
		if (status == ZYDIS_STATUS_NO_MORE_DATA) {
			outcome = emit_exit(&t, EXIT_STRADDLE);
		} else if (ZYAN_FAILED(status)) {
			outcome = REFUSED;
		} else {
			t.next_offset += t.now.info.length;
			outcome = translate_instruction(&t);
		}
	}
	if (outcome == REFUSED)
		emit_exit(&t, EXIT_REFUSED);
	/* C keeps count of these exits, so code without branches cannot run on for long. */
	t.offset = t.next_offset;
	if (outcome == GOES_ON)
		emit_exit(&t, EXIT_NEXT_BLOCK);
	return t.out.at;
}
