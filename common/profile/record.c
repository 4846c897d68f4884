#include "profile/record.h"

#include "base/memory.h"
#include "profile/module.h"

const char *const record_type_names[RECORD_TYPES] = {"trace", "ip", "load", "context", "stack"};
const char *const fold_names[RECORD_TYPES] = {"brstack", "ip", "mem", "unwind", "stack"};

/* clang-format off */
const char *const branch_kind_names[KINDS] = {
	"-", "cond", "uncond", "ind", "call", "ind_call", "ret", "syscall", "sysret",
	"cond_call", "cond_ret", "eret", "irq", "serror", "no_tx",
	"fault_algn", "fault_data", "fault_inst", "arch_1", "arch_2", "arch_3", "arch_4", "arch_5",
	"arm64_fiq", "arm64_debug_halt", "arm64_debug_exit", "arm64_debug_inst", "arm64_debug_data",
	"untaken", "none", "entered", "returned", "declared-ret", "range", "branch",
};
/* clang-format on */

bool branch_kind_parse(struct span name, enum branch_kind first, enum branch_kind last,
		       uint8_t *kind)
{
	for (*kind = first; *kind <= last; ++*kind)
		if (span_is(name, branch_kind_names[*kind]))
			return true;
	return false;
}

noreturn void die_of_count_overflow(void)
{
	die("a count would pass the limit of 18446744073709551615");
}

uint64_t count_add(uint64_t a, uint64_t b)
{
	if (__builtin_add_overflow(a, b, &a))
		die_of_count_overflow();
	return a;
}

uint64_t count_multiply(uint64_t a, uint64_t b)
{
	if (__builtin_mul_overflow(a, b, &a))
		die_of_count_overflow();
	return a;
}

void record_add(struct record *sum, const struct record *equal)
{
	sum->count = count_add(sum->count, equal->count);
	sum->mispredicts = count_add(sum->mispredicts, equal->mispredicts);
}
