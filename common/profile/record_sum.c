/* Sorting and summing records, which is how every profile comes to be canonical. */
#include "base/memory.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "profile/record.h"

enum {
	RECORDS_PER_TASK = 32768,
	LOOKAHEAD = 16,
	FEW_TIES = 12,
};

struct sorting {
	const struct record *records;
	struct record *sorted;
	struct sort_key *keys;
	size_t count;
};

/* The start of record_compare()'s order in one word: type, module, and what fits of the offset. */
static uint64_t leading_key(const struct record *record)
{
	const unsigned offset_bits = 64 - RECORD_TYPE_BITS - MODULE_BITS;

	if (record->type == RECORD_STACK)
		return (uint64_t)RECORD_STACK << (MODULE_BITS + offset_bits) | record->stack;
	return ((uint64_t)record->type << MODULE_BITS | record->from_module) << offset_bits |
	       MIN(record->from, (UINT64_C(1) << offset_bits) - 1);
}

/* Most sources have a few traces, too few for qsort's overhead. */
static void copy_ties(const struct sorting *job, size_t first, size_t end)
{
	struct record *sorted = job->sorted;
	bool are_few = end - first <= FEW_TIES;

	for (size_t i = first; i < end; i++) {
		const struct record *record = &job->records[job->keys[i].item];
		size_t place = i;

		__builtin_prefetch(
			&job->records[job->keys[MIN(i + LOOKAHEAD, job->count - 1)].item]);
		for (; are_few && place > first && record_compare(&sorted[place - 1], record) > 0;
		     place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = *record;
	}
	if (!are_few)
		qsort(sorted + first, end - first, sizeof(*sorted), record_order);
}

static size_t end_of_ties(const struct sorting *job, size_t index)
{
	uint64_t key = job->keys[index].key;

	while (index < job->count && job->keys[index].key == key)
		index++;
	return index;
}

/* Records with one key belong to the task that has the first of them. */
static void copy_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct sorting *job = context;

	(void)thread;
	while (first && first < end && job->keys[first].key == job->keys[first - 1].key)
		first++;
	for (size_t next; first < end; first = next) {
		next = end_of_ties(job, first);
		copy_ties(job, first, next);
	}
}

static void make_keys(void *context, size_t first, size_t end, unsigned thread)
{
	const struct sorting *job = context;

	(void)thread;
	for (size_t i = first; i < end; i++)
		job->keys[i] = (struct sort_key){leading_key(&job->records[i]), i};
}

static struct record *sorted_copy(const struct record *records, size_t count)
{
	struct sorting job = {.records = records,
			      .sorted = xreallocarray(NULL, count, sizeof(*job.sorted)),
			      .keys = xreallocarray(NULL, count, sizeof(*job.keys)),
			      .count = count};

	memory_prefer_huge(job.sorted, count * sizeof(*job.sorted));
	memory_prefer_huge(job.keys, count * sizeof(*job.keys));
	parallel_ranges(count, RECORDS_PER_TASK, make_keys, &job);
	sort_keys(job.keys, count);
	parallel_ranges(count, RECORDS_PER_TASK, copy_some, &job);
	free(job.keys);
	return job.sorted;
}

static size_t ordered_length(const struct record *records, size_t count, size_t known)
{
	size_t length = MAX(known, MIN(count, 1));

	while (length < count && record_compare(&records[length - 1], &records[length]) < 0)
		length++;
	return length;
}

size_t records_sum(struct record *records, size_t count, size_t sorted)
{
	size_t old_count = ordered_length(records, count, sorted), fresh_count = count - old_count;
	bool overflowed = false;

	if (!fresh_count)
		return count;
	struct record *copy = sorted_copy(records + old_count, fresh_count);
	const struct record *fresh = copy, *fresh_end = copy + fresh_count;
	/* The old ones move into the room that the fresh have left, so the sum never overtakes
	 * them. */
	const struct record *old =
		memmove(records + fresh_count, records, old_count * sizeof(*old));
	const struct record *old_end = records + count;
	size_t summed = 0;

	while (old < old_end || fresh < fresh_end) {
		bool takes_old =
			fresh == fresh_end || (old < old_end && record_compare(old, fresh) < 0);
		const struct record *next = takes_old ? old++ : fresh++;

		if (!summed || record_compare(&records[summed - 1], next)) {
			records[summed++] = *next;
			continue;
		}
		struct record *last = &records[summed - 1];

		overflowed |= __builtin_add_overflow(last->count, next->count, &last->count);
		overflowed |= __builtin_add_overflow(last->mispredicts, next->mispredicts,
						     &last->mispredicts);
	}
	free(copy);
	if (overflowed)
		die_of_count_overflow();
	return summed;
}
