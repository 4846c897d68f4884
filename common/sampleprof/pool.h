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
	char gap[64];	/* keeps another thread's pool off this one's cache lines */
};

/* The size must be a multiple of 8. */
void *pool_take(struct pool *pool, size_t size) __attribute__((returns_nonnull));
void pool_release(struct pool *pool);

/* An array in a pool. It starts zeroed, and is never released. */
#define POOLED(type)                      \
	struct {                          \
		type *items;              \
		uint32_t count, capacity; \
	}

struct pool_room {
	void *items;
	size_t capacity;
};

struct pool_room pool_grow(struct pool *pool, struct pool_room old, size_t item_size);

/* Makes room for one more item. */
#define POOL_RESERVE(pool, array)                                                          \
	({                                                                                 \
		if ((array).count == (array).capacity) {                                   \
			struct pool_room room = pool_grow(                                 \
				pool, (struct pool_room){(array).items, (array).capacity}, \
				sizeof(*(array).items));                                   \
			(array).items = room.items;                                        \
			(array).capacity = (__typeof__((array).capacity))room.capacity;    \
		}                                                                          \
	})

/* Opens a gap at `index`, and gives a pointer to it. */
#define POOL_INSERT(pool, array, index)                                            \
	(POOL_RESERVE(pool, array),                                                \
	 (index) < (array).count++                                                 \
		 ? memmove((array).items + (index) + 1, (array).items + (index),   \
			   ((array).count - 1 - (index)) * sizeof(*(array).items)) \
		 : NULL,                                                           \
	 (array).items + (index))
