/* The routines of a profile with contexts, callers first. */
#pragma once

#include "compiler/samples.h"

typedef ARRAY(const struct routine *) routine_list;

/*
 * Calls that weigh `cold` or less are ignored. Within a cycle, the heaviest calls that form no
 * cycle themselves decide. Ties fall as they do in LLVM. The caller releases the list.
 */
routine_list call_order(const struct routines *routines, const samples_list *contexts,
			uint64_t cold);
