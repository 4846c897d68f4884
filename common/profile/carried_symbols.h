/* Symbols that travel in a profile, for code that has no file: the kernel's, and a JIT's. */
#pragma once

#include "profile/module.h"

struct carried_symbol {
	uint32_t module;
	uint64_t start, size;
	const char *name;
};

/* A set. It starts zeroed. */
struct carried_symbols {
	struct names packed;
};

void carried_symbols_add(struct carried_symbols *symbols, const struct carried_symbol *symbol);
/* Its name lasts as long as the set stays as it is. */
struct carried_symbol carried_symbols_at(const struct carried_symbols *symbols, size_t index);

static inline size_t carried_symbols_count(const struct carried_symbols *symbols)
{
	return symbols->packed.texts.count;
}

/* `modules` gives each module's number in `sum`. Those that have none there are left out. */
void carried_symbols_add_all(struct carried_symbols *sum, const struct carried_symbols *part,
			     const uint32_t *modules);
/* Gives the modules new numbers in that way, and sorts by module and start. */
void carried_symbols_canonicalize(struct carried_symbols *symbols, const uint32_t *modules);
/* Dies if two in a sorted set overlap, since one of them would misname the other's code. */
void carried_symbols_check(const struct carried_symbols *symbols, const struct modules *modules);
