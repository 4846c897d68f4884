#include "recorder/lookahead/sandbox.h"

#include "base/memory.h"
#include "recorder/advice.h"

#if defined(__x86_64__) && !defined(__ILP32__)

#include <assert.h>
#include <cpuid.h>
#include <errno.h>
#include <sys/mman.h>

enum {
	XSAVE_MXCSR_AT = 24,
	DEFAULT_MXCSR = 0x1f80,
	/* x87, SSE, AVX and the three parts of AVX-512. Not the protection keys. */
	XSAVE_WANTED = 0xe7,
};

static_assert(sizeof(struct tlb_slot) == 16 && sizeof(struct block_slot) == 8 &&
		      sizeof(struct taken_branch) == 24,
	      "routines.s knows these sizes");
static_assert(offsetof(struct sandbox, detail) == offsetof(struct sandbox, exit) + 2,
	      "one store sets both");

static const int fault_signals[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};

extern const struct routines sandbox_routines_image;

#define SET(name, value) __asm__(".set " #name ", %c0" : : "i"(value))
#define SET_FIELD(name, field) SET(name, offsetof(struct sandbox, field))

/* Never called: only inside a function can C hand its constants to the assembler. */
static __attribute__((used)) void assemble_routines(void)
{
	SET(PAGE_SHIFT, PAGE_SHIFT);
	SET(TLB_SLOTS, TLB_SLOTS);
	SET(BLOCK_SLOTS, BLOCK_SLOTS);
	SET(BLOCK_KEY_SHIFT, BLOCK_KEY_SHIFT);
	SET(EXIT_LOG_FULL, EXIT_LOG_FULL);
	SET(EXIT_NO_BLOCK, EXIT_NO_BLOCK);
	SET(EXIT_READ, EXIT_READ);
	SET(EXIT_WRITE, EXIT_WRITE);
	SET_FIELD(XSAVE, cpu.xsave);
	SET_FIELD(GPR, cpu.gpr);
	SET_FIELD(IP, cpu.ip);
	SET_FIELD(FLAGS, cpu.flags);
	SET_FIELD(BLANK_XSAVE, blank_xsave);
	SET_FIELD(XSAVE_FEATURES, xsave_features);
	SET_FIELD(PAGE, page);
	SET_FIELD(FRAME, frame);
	SET_FIELD(LOG_NEXT, log_next);
	SET_FIELD(LOG_END, log_end);
	SET_FIELD(EXIT, exit);
	SET_FIELD(HOST_RSP, host_rsp);
	SET_FIELD(OWN_RSP, own_rsp);
	SET_FIELD(NEXT_BLOCK, next_block);
	SET_FIELD(READ_TLB, read_tlb);
	SET_FIELD(WRITE_TLB, write_tlb);
	SET_FIELD(CODE_TLB, code_tlb);
	SET_FIELD(BLOCKS, blocks);
	SET_FIELD(CODE, code);
	__asm__(".include \"common/recorder/lookahead/routines.s\"");
}

/* The sandbox whose signal stack this is. Other threads have none, or one of a round size. */
static struct sandbox *sandbox_of_stack(const stack_t *stack)
{
	if (stack->ss_size != SIGNAL_STACK_BYTES)
		return NULL;
	return (struct sandbox *)((char *)stack->ss_sp - offsetof(struct sandbox, signal_stack));
}

static void on_fault(int number, siginfo_t *info, void *context)
{
	struct sandbox *box = sandbox_of_stack(&((ucontext_t *)context)->uc_stack);
	greg_t *ip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
	bool is_page_fault = number == SIGSEGV && info->si_code != SI_KERNEL;

	if (!box || (uintptr_t)*ip - (uintptr_t)box->code >= CODE_BYTES) {
		/* Not the sandbox's fault, so it takes its usual course. */
		if (box)
			sigaction(number, &box->earlier_actions[number], NULL);
		else
			signal(number, SIG_DFL);
		raise(number);
		return;
	}
	box->exit = is_page_fault ? EXIT_ESCAPE : EXIT_FAULT;
	*ip = (greg_t)(box->code + sandbox_routines(box)->abandon);
}

static void catch_faults(struct sandbox *box)
{
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	sigset_t faults;

	sigaltstack(&(stack_t){.ss_sp = box->signal_stack, .ss_size = sizeof(box->signal_stack)},
		    &box->earlier_stack);
	sigemptyset(&faults);
	for (size_t i = 0; i < COUNT_OF(fault_signals); i++) {
		sigaction(fault_signals[i], &action, &box->earlier_actions[fault_signals[i]]);
		sigaddset(&faults, fault_signals[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
}

static uint32_t enabled_xsave_features(void)
{
	unsigned a, b, c, d;

	if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE))
		die_system("this processor has no XSAVE; " ADVICE_USE_PERF);
	__asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
	return a;
}

struct sandbox *sandbox_create(void)
{
	uint32_t features = enabled_xsave_features() & XSAVE_WANTED;
	struct sandbox *box = mmap(NULL, sizeof(*box), PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (box == MAP_FAILED)
		die_system("out of memory");
	/* Blocks are added between any two runs, and a change of protection costs more than one. */
	/* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
	if (mprotect(box->code, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC))
		die_system("this system allows no executable memory (%s); " ADVICE_USE_PERF,
			   strerror(errno));
	memory_prefer_huge(box, sizeof(*box));
	memcpy(box->code, &sandbox_routines_image, sandbox_routines_image.end);
	memcpy(box->blank_xsave + XSAVE_MXCSR_AT, &(uint32_t){DEFAULT_MXCSR}, sizeof(uint32_t));
	box->xsave_features = features;
	box->read_tlb = box->tlb_slots[0];
	box->write_tlb = box->tlb_slots[1];
	box->code_tlb = box->tlb_slots[2];
	box->blocks = box->block_slots;
	for (size_t tlb = 0; tlb < COUNT_OF(box->tlb_slots); tlb++)
		for (uint64_t slot = 0; slot < TLB_SLOTS; slot++)
			tlb_evict(box->tlb_slots[tlb], slot << PAGE_SHIFT);
	catch_faults(box);
	return box;
}

void sandbox_destroy(struct sandbox *box)
{
	for (size_t i = 0; i < COUNT_OF(fault_signals); i++)
		sigaction(fault_signals[i], &box->earlier_actions[fault_signals[i]], NULL);
	sigaltstack(&box->earlier_stack, NULL);
	munmap(box, sizeof(*box));
}

/* The sanitizer would look in front of the routine for a mark that only compilers leave. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
enum sandbox_exit
sandbox_resume(struct sandbox *box)
{
	void (*enter)(void) = (void (*)(void))(box->code + sandbox_routines(box)->enter);

	enter();
	return box->exit;
}

#else

struct sandbox *sandbox_create(void)
{
	die_system("looking ahead works only on x86-64; " ADVICE_USE_PERF);
}

void sandbox_destroy(struct sandbox *box)
{
	(void)box;
}

enum sandbox_exit sandbox_resume(struct sandbox *box)
{
	(void)box;
	abort();
}

#endif

enum sandbox_exit sandbox_start(struct sandbox *box, uint8_t *block)
{
	void **top = &box->stack[COUNT_OF(box->stack) - 1];

	*top = block;
	box->own_rsp = (void *)top;
	return sandbox_resume(box);
}
