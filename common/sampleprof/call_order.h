/* The functions of a profile with contexts, callees first, as in LLVM's ProfiledCallGraph. */
#pragma once

#include "sampleprof/function_samples.h"

typedef ARRAY(const struct source_function *) source_function_list;

/*
 * Calls that weigh `cold` or less are ignored. Within a cycle, the heaviest calls that form no
 * cycle themselves decide. Ties fall as they do in LLVM. The caller releases the list.
 */
source_function_list call_order(const struct source_functions *functions,
				const samples_list *contexts, uint64_t cold);
