#include "recorder/lookahead/lookahead.h"

#include "base/memory.h"
#include "base/names.h"
#include "binary/arch/instruction.h"
#include "recorder/lookahead/string_instruction.h"
#include "recorder/lookahead/translate.h"

enum {
	FLAG_DIRECTION = 1 << 10,
	/* A step is an exit from the sandbox, or part of a rep. These bound the program's pause. */
	STEPS_PER_BRANCH = 16,
	SPARE_STEPS = 2 * COPIED_PAGE_LIMIT,
};

struct lookahead *lookahead_create(read_page_fn *read_page)
{
	struct sandbox *box = sandbox_create();
	struct lookahead *ahead = xcalloc(1, sizeof(*ahead));

	ahead->box = box;
	code_cache_init(&ahead->cache, box);
	memory_copy_init(&ahead->memory, box, read_page);
	return ahead;
}

void lookahead_destroy(struct lookahead *ahead)
{
	memory_copy_release(&ahead->memory);
	code_cache_release(&ahead->cache);
	sandbox_destroy(ahead->box);
	free(ahead);
}

void lookahead_begin(struct lookahead *ahead, void *memory_source)
{
	memory_copy_reset(&ahead->memory, memory_source);
	code_cache_make_room(&ahead->cache);
	ahead->box->is_descending = ahead->box->cpu.flags & FLAG_DIRECTION;
	ahead->end = END_NOT_YET;
}

/* The steps below each answer one exit from the sandbox, and return the next. */

/* EXIT_LOG_FULL is the exit that ends a run. */
static enum sandbox_exit give_up(struct lookahead *ahead, enum lookahead_end end)
{
	ahead->end = end;
	return EXIT_LOG_FULL;
}

static enum sandbox_exit run_block(struct lookahead *ahead, uint32_t key, const uint8_t *code,
				   size_t size)
{
	uint8_t *block = code_cache_block(&ahead->cache, key, code, size);

	return block ? sandbox_start(ahead->box, block) : give_up(ahead, END_MEMORY);
}

static enum sandbox_exit run_from_ip(struct lookahead *ahead)
{
	struct sandbox *box = ahead->box;
	const struct copied_page *page = memory_copy_code(&ahead->memory, page_of(box->cpu.ip));
	uint32_t offset = box->cpu.ip % PAGE_BYTES;

	if (!page)
		return give_up(ahead, END_MEMORY);
	uint32_t key = code_cache_key(&ahead->cache, page->code_hash);

	box->page = page->address;
	*tlb_slot_of(box->code_tlb, box->page) =
		(struct tlb_slot){.page = box->page, .target = key};
	return run_block(ahead, key + offset, page->bytes + offset, PAGE_BYTES - offset);
}

static enum sandbox_exit run_access(struct lookahead *ahead, bool is_write)
{
	uint64_t *rsi = &ahead->box->cpu.gpr[RSI];

	*rsi = (uintptr_t)memory_copy_reach(&ahead->memory, *rsi, ahead->box->detail, is_write);
	return *rsi ? sandbox_resume(ahead->box) : give_up(ahead, END_MEMORY);
}

/* Sets cpu.ip to the instruction at which a block has stopped. */
static void catch_up_ip(struct sandbox *box)
{
	box->cpu.ip = box->page + box->detail;
}

static const uint8_t *fetch_instruction(struct lookahead *ahead)
{
	catch_up_ip(ahead->box);
	return memory_copy_reach(&ahead->memory, ahead->box->cpu.ip, LONGEST_INSTRUCTION, false);
}

/* An instruction that lies in two pages is filed as if its bytes were a page of their own. */
static enum sandbox_exit run_straddler(struct lookahead *ahead)
{
	bool has_rest = memory_copy_code(&ahead->memory, ahead->box->page + PAGE_BYTES);
	const uint8_t *bytes = fetch_instruction(ahead);

	if (!has_rest || !bytes)
		return give_up(ahead, END_MEMORY);
	uint32_t key = code_cache_key(&ahead->cache, hash_bytes(bytes, LONGEST_INSTRUCTION));

	return run_block(ahead, key + ahead->box->detail, bytes, LONGEST_INSTRUCTION);
}

static enum sandbox_exit run_string_instruction(struct lookahead *ahead)
{
	const uint8_t *bytes = fetch_instruction(ahead);
	struct decoded instruction;

	if (!bytes || ZYAN_FAILED(decode_instruction(&instruction, bytes, LONGEST_INSTRUCTION)) ||
	    !string_instruction_run(&ahead->memory, &instruction, &ahead->steps_left))
		return give_up(ahead, END_MEMORY);
	ahead->box->cpu.ip += instruction.info.length;
	return EXIT_NO_BLOCK;
}

static enum sandbox_exit answer(struct lookahead *ahead, enum sandbox_exit reason)
{
	switch (reason) {
	case EXIT_NO_BLOCK:
		return run_from_ip(ahead);
	case EXIT_READ:
	case EXIT_WRITE:
		return run_access(ahead, reason == EXIT_WRITE);
	case EXIT_STRING:
		return run_string_instruction(ahead);
	case EXIT_STRADDLE:
		return run_straddler(ahead);
	case EXIT_NEXT_BLOCK:
		catch_up_ip(ahead->box);
		return run_from_ip(ahead);
	case EXIT_REFUSED:
		catch_up_ip(ahead->box);
		return give_up(ahead, END_INSTRUCTION);
	case EXIT_FAULT:
		return give_up(ahead, END_FAULT);
	default:
		return give_up(ahead, END_ESCAPE);
	}
}

size_t lookahead_run(struct lookahead *ahead, struct taken_branch *log, size_t count)
{
	enum sandbox_exit reason = EXIT_NO_BLOCK;

	if (ahead->end != END_NOT_YET || !count)
		return 0;
	ahead->steps_left = SPARE_STEPS + STEPS_PER_BRANCH * count;
	ahead->box->log_next = log;
	ahead->box->log_end = log + count;
	while (reason != EXIT_LOG_FULL)
		reason = ahead->steps_left-- ? answer(ahead, reason) : give_up(ahead, END_MEMORY);
	return (size_t)(ahead->box->log_next - log);
}

size_t lookahead_callers(struct lookahead *ahead, uint64_t *callers, size_t limit)
{
	struct {
		uint64_t outer, return_address;
	} frame;
	uint64_t at = ahead->box->frame;
	size_t count = 0;

	while (count < limit) {
		const uint8_t *bytes = memory_copy_reach(&ahead->memory, at, sizeof(frame), false);

		if (!bytes)
			break;
		memcpy(&frame, bytes, sizeof(frame));
		/* User code is in the lower half. The rest could pass for perf's markers. */
		if ((int64_t)frame.return_address <= 0)
			break;
		callers[count++] = frame.return_address;
		if (frame.outer <= at)
			break;
		at = frame.outer;
	}
	return count;
}
