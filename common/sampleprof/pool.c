#include "sampleprof/pool.h"

enum {
	FIRST_BLOCK = 1 << 14,
	BLOCK_DOUBLINGS = 10,
};

void *pool_take(struct pool *pool, size_t size)
{
	if (!pool->at || size > (size_t)(pool->end - pool->at)) {
		size_t room =
			size + ((size_t)FIRST_BLOCK << MIN(pool->blocks.count, BLOCK_DOUBLINGS));

		pool->at = *ARRAY_PUSH(pool->blocks) = xmalloc(room);
		pool->end = pool->at + room;
		memory_prefer_huge(pool->at, room);
	}
	pool->at += size;
	return pool->at - size;
}

/* The array that was taken last grows where it is. */
struct pool_room pool_grow(struct pool *pool, struct pool_room old, size_t item_size)
{
	size_t size = old.capacity * item_size, capacity = old.capacity + old.capacity / 2 + 1;

	if (size && (char *)old.items + size == pool->at &&
	    item_size <= (size_t)(pool->end - pool->at)) {
		pool->at += item_size;
		return (struct pool_room){old.items, old.capacity + 1};
	}

	void *moved = pool_take(pool, capacity * item_size);

	return (struct pool_room){size ? memcpy(moved, old.items, size) : moved, capacity};
}

void pool_release(struct pool *pool)
{
	ARRAY_EACH(block, pool->blocks)
		free(*block);
	ARRAY_RELEASE(pool->blocks);
	pool->at = pool->end = NULL;
}
