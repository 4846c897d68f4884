/* The symbols that a line of a linker's or a compiler's list can name. */
#pragma once

#include "base/search.h"
#include "binary/functions.h"

/* Such lists have no escapes, part names at blanks, and take # for a comment. */
static inline bool linker_can_read(const char *name)
{
	for (const char *at = name; *at; at++)
		if ((uint8_t)*at <= ' ')
			return false;
	return *name && *name != '#';
}

static inline bool function_can_be_named(const struct function *function)
{
	return function->origin == ORIGIN_SYMBOL && linker_can_read(function->name);
}

/* Runs through the names of the function at an address. */
#define EACH_LINKER_NAME(alias, symbols, address)                \
	ARRAY_EACH_EQUAL(alias, (symbols)->list, vaddr, address) \
		if (alias->type == STT_FUNC && linker_can_read(alias->name))
