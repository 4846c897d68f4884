#include "recorder/core_loan.h"

void core_borrow(struct core_loan *loan, int core)
{
	cpu_set_t only;

	*loan = (struct core_loan){.core = core};
	if (core < 0 || sched_getaffinity(0, sizeof(loan->allowed), &loan->allowed) ||
	    !CPU_ISSET(core, &loan->allowed) || CPU_COUNT(&loan->allowed) < 2)
		return;
	CPU_ZERO(&only);
	CPU_SET(core, &only);
	loan->is_taken = !sched_setaffinity(0, sizeof(only), &only);
}

void core_return(struct core_loan *loan)
{
	cpu_set_t others = loan->allowed;

	if (!loan->is_taken)
		return;
	CPU_CLR(loan->core, &others);
	sched_setaffinity(0, sizeof(others), &others);
	sched_setaffinity(0, sizeof(loan->allowed), &loan->allowed);
}
