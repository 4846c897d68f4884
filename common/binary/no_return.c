#include "binary/no_return.h"

/* The code behind a PLT slot is in another file, so only its name can tell. */
static bool is_known_by_name(struct span name)
{
	static const char *const names[] = {
		"abort",
		"exit",
		"_exit",
		"_Exit",
		"quick_exit",
		"pthread_exit",
		"err",
		"errx",
		"longjmp",
		"_longjmp",
		"siglongjmp",
		"__longjmp_chk",
		"__assert_fail",
		"__chk_fail",
		"__stack_chk_fail",
		"_Unwind_Resume",
		"__cxa_throw",
		"__cxa_rethrow",
		"__cxa_bad_cast",
		"__cxa_throw_bad_array_new_length",
		"_ZSt9terminatev",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (span_is(name, names[i]))
			return true;
	return span_starts(name, "_ZSt") && span_find(name, "__throw_");
}

bool never_returns(const struct disassembly *disassembly)
{
	const struct function *function = disassembly->function;
	enum flow last = FLOW_NOP;

	if (function_is_plt(function))
		return is_known_by_name(span_of(function->name));
	if (disassembly->flows &
	    (FLOWS_OF(FLOW_RETURN) | FLOWS_OF(FLOW_INDIRECT_JUMP) | FLOWS_OF(FLOW_INVALID)))
		return false;
	ARRAY_EACH(step, disassembly->instructions) {
		if (flow_is_direct(step->flow) && step->flow != FLOW_CALL &&
		    !function_holds(function, step->target))
			return false;
		last = step->flow == FLOW_NOP ? last : step->flow;
	}
	/* Anything else would run on into the next function. */
	return flow_is_call(last) || last == FLOW_TRAP || last == FLOW_JUMP;
}
