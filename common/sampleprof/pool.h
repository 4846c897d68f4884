/*
 * Memory that is handed out in order and freed all at once. A large tree has a million small
 * arrays, and malloc and its page faults took a fifth of pa-profgen's time.
 */
#pragma once

#include "base/memory.h"

/* It starts zeroed, and serves one thread at a time. */
struct pool {
	ARRAY(char *) blocks;
	char *at, *end; /* what is left of the last */
};

/* The size must be a multiple of 8. */
void *pool_take(struct pool *pool, size_t size) __attribute__((returns_nonnull));
void pool_release(struct pool *pool);

void *pool_grow(struct pool *pool, void *items, size_t *capacity, size_t item_size);

/* Makes room for one more item in an ARRAY that lives in pools, and must never be released. */
#define POOL_RESERVE(pool, array)                                                           \
	((array).count == (array).capacity                                                  \
		 ? (void)((array).items = pool_grow(pool, (array).items, &(array).capacity, \
						    sizeof(*(array).items)))                \
		 : (void)0)
