/* A binary heap of pointers, with the first in `is_before`'s order on top. It starts zeroed. */
#pragma once

#include "base/memory.h"

struct heap {
	void **items;
	size_t count, capacity;
};

typedef bool heap_order(const void *a, const void *b);

static inline void heap_push(struct heap *heap, void *item, heap_order *is_before)
{
	size_t gap = heap->count;

	(void)ARRAY_PUSH(*heap);
	for (; gap && is_before(item, heap->items[(gap - 1) / 2]); gap = (gap - 1) / 2)
		heap->items[gap] = heap->items[(gap - 1) / 2];
	heap->items[gap] = item;
}

/* The index of a node's earlier child, or 0 if it has none. */
static inline size_t heap_child(const struct heap *heap, size_t parent, heap_order *is_before)
{
	size_t left = 2 * parent + 1;

	if (left + 1 >= heap->count)
		return left < heap->count ? left : 0;
	return left + is_before(heap->items[left + 1], heap->items[left]);
}

/* Restores the order after the top item has changed. */
static inline void heap_sink_top(struct heap *heap, heap_order *is_before)
{
	void *item = heap->items[0];
	size_t gap = 0, child;

	for (; (child = heap_child(heap, gap, is_before)) && is_before(heap->items[child], item);
	     gap = child)
		heap->items[gap] = heap->items[child];
	heap->items[gap] = item;
}

static inline void heap_pop(struct heap *heap, heap_order *is_before)
{
	heap->items[0] = heap->items[--heap->count];
	heap_sink_top(heap, is_before);
}
