/*
 * The place where translated code runs: one mapping, with the state of the copied thread, the
 * routines of routines.s, and the translations.
 *
 * While that code runs, the copy's registers are the processor's own, except for rsp, rip, the
 * segment bases and the direction flag, which stay in this structure. The real rsp points into
 * `stack`. Whatever the routines cannot do, they leave to C: sandbox_resume() returns, and may be
 * called again to go on from there.
 */
#pragma once

#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	PAGE_SHIFT = 12,
	PAGE_BYTES = 1 << PAGE_SHIFT,
	WIDEST_ACCESS = 64,
	XSAVE_BYTES = 4096, /* room for everything up to AVX-512 */
	TLB_SLOTS = 1 << 13,
	BLOCK_SLOTS = 1 << 21,
	BLOCK_LIMIT = BLOCK_SLOTS / 2,
	/* Blocks that are close in a page get slots that are close, and so share cache lines. */
	BLOCK_KEY_SHIFT = 3,
	CODE_BYTES = 128 << 20,
	SIGNAL_STACK_BYTES = (128 << 10) + 16,
};

/* The numbers by which instructions name the general registers. */
enum gpr {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	GPR_COUNT = 16,
};

#define NO_GPR (-1)

struct cpu_state {
	alignas(64) uint8_t xsave[XSAVE_BYTES]; /* the x87 and vector registers */
	uint64_t gpr[GPR_COUNT];
	uint64_t ip, flags, fs_base, gs_base;
};

/* perf's PERF_BR_ numbers, at their place in an entry's flags. */
enum branch_type {
	BRANCH_CONDITIONAL = 1 << 20,
	BRANCH_JUMP = 2 << 20,
	BRANCH_INDIRECT_JUMP = 3 << 20,
	BRANCH_CALL = 4 << 20,
	BRANCH_INDIRECT_CALL = 5 << 20,
	BRANCH_RETURN = 6 << 20,
};

/* Laid out as perf_branch_entry. */
struct taken_branch {
	uint64_t from, to, type;
};

/* Why translated code has stopped. */
enum sandbox_exit {
	EXIT_LOG_FULL, /* the next instruction is at cpu.ip */
	EXIT_NO_BLOCK, /* the same, and the tables know no translation of it */
	EXIT_READ,     /* rsi is to become a pointer to the `detail` bytes at its address */
	EXIT_WRITE,
	EXIT_STRING,   /* the instruction at offset `detail` in the page is a string instruction */
	EXIT_STRADDLE, /* or ends in the next page */
	EXIT_NEXT_BLOCK, /* or is the first that this block has no room for */
	EXIT_REFUSED,	 /* or is not allowed */
	EXIT_FAULT,	 /* the processor has refused, say, a division by zero */
	EXIT_ESCAPE,	 /* a page fault, which would mean a hole in the allow-list */
};

/* An address in `page` stands for `target` plus its offset. */
struct tlb_slot {
	uint64_t page, target;
};

/* The key is the number of a page's contents, and then the offset in it. 0 marks a free slot. */
struct block_slot {
	uint32_t key, code_offset;
};

/* Offsets in `code`. routines.s starts with this table, and describes each routine. */
struct routines {
	uint32_t enter, leave, abandon, push, pop, branch, go_to;
	uint32_t read[7], write[7]; /* for 1, 2, 4 ... 64 bytes */
	uint32_t end;
};

struct sandbox {
	struct cpu_state cpu;
	alignas(64) uint8_t blank_xsave[XSAVE_BYTES];
	uint64_t xsave_features;
	uint64_t page;	/* the address of the page whose code is running */
	uint64_t frame; /* rbp at the newest branch */
	struct taken_branch *log_next, *log_end;
	uint16_t exit, detail;
	bool is_descending; /* the direction flag */
	void *host_rsp, *own_rsp, *next_block;
	/* The routines have no register to spare, and so add these from memory. */
	struct tlb_slot *read_tlb, *write_tlb, *code_tlb;
	struct block_slot *blocks;

	/* The targets are pointers to copies, but for code they are block keys. */
	struct tlb_slot tlb_slots[3][TLB_SLOTS];
	void *stack[8192];
	uint8_t signal_stack[SIGNAL_STACK_BYTES];
	stack_t earlier_stack;
	struct sigaction earlier_actions[NSIG];
	struct block_slot block_slots[BLOCK_SLOTS + BLOCK_LIMIT]; /* so a search always ends */
	alignas(PAGE_BYTES) uint8_t code[CODE_BYTES];
};

/*
 * Dies, with advice, on a machine where no such code can run. There is one sandbox at a time, and
 * it belongs to the thread that made it.
 */
struct sandbox *sandbox_create(void);
void sandbox_destroy(struct sandbox *box);

/* Runs from the start of a translated block. */
enum sandbox_exit sandbox_start(struct sandbox *box, uint8_t *block);
/* Goes on after EXIT_READ or EXIT_WRITE. */
enum sandbox_exit sandbox_resume(struct sandbox *box);

static inline const struct routines *sandbox_routines(const struct sandbox *box)
{
	return (const struct routines *)box->code;
}

static inline uint64_t page_of(uint64_t address)
{
	return address & -(uint64_t)PAGE_BYTES;
}

static inline struct tlb_slot *tlb_slot_of(struct tlb_slot *tlb, uint64_t page)
{
	return &tlb[page >> PAGE_SHIFT & (TLB_SLOTS - 1)];
}

/* An empty slot holds a page that belongs in another slot, which no address can match. */
static inline void tlb_evict(struct tlb_slot *tlb, uint64_t page)
{
	tlb_slot_of(tlb, page)->page = page ^ PAGE_BYTES;
}
