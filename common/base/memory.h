/* Allocation that succeeds or dies, and arrays that grow. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/message.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xspandup(struct span text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Asks for huge pages under a large allocation, which saves most of its page faults. */
void memory_prefer_huge(void *start, size_t size);

/* An array starts zeroed. Growing moves its items. */
#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

typedef ARRAY(const char *) string_list;
typedef ARRAY(uint64_t) address_list;

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
	__attribute__((returns_nonnull));

/* Makes room for `more` items after the last. */
#define ARRAY_RESERVE(array, more)                                                            \
	((array).count + (more) > (array).capacity                                            \
		 ? (void)((array).items =                                                     \
				  array_grow((array).items, &(array).capacity,                \
					     (array).count + (more), sizeof(*(array).items))) \
		 : (void)0)
/* A pointer to a new last item, which the caller fills. */
#define ARRAY_PUSH(array) (ARRAY_RESERVE(array, 1), &(array).items[(array).count++])
#define ARRAY_EACH(item, array)                                \
	for (__typeof__(*(array).items) *item = (array).items; \
	     item && item < (array).items + (array).count; item++)
/* Copies the items of another array to the end. */
#define ARRAY_APPEND(array, more)  \
	ARRAY_EACH(appended, more) \
	*ARRAY_PUSH(array) = *appended

/* Keeps, in their order, the items for which `test` holds. */
#define ARRAY_KEEP(item, array, test)                          \
	({                                                     \
		size_t kept = 0;                               \
		ARRAY_EACH(item, array)                        \
			if (test)                              \
				(array).items[kept++] = *item; \
		(array).count = kept;                          \
	})

#define ARRAY_SORT(array, compare)                                                            \
	((array).count ? qsort((array).items, (array).count, sizeof(*(array).items), compare) \
		       : (void)0)
#define ARRAY_RELEASE(array) \
	(free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)
