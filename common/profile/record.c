#include "profile/record.h"

#include "base/memory.h"
#include "base/sort.h"
#include "profile/module.h"

const char *const record_type_names[RECORD_TYPES] = {"trace", "ip", "load", "context", "stack"};
const char *const fold_names[RECORD_TYPES] = {"brstack", "ip", "mem", "unwind", "stack"};

/* clang-format off */
const char *const branch_kind_names[KINDS] = {
	"-", "cond", "uncond", "ind", "call", "ind_call", "ret", "syscall", "sysret",
	"cond_call", "cond_ret", "eret", "irq", "serror", "no_tx",
	"fault_algn", "fault_data", "fault_inst", "arch_1", "arch_2", "arch_3", "arch_4", "arch_5",
	"arm64_fiq", "arm64_debug_halt", "arm64_debug_exit", "arm64_debug_inst", "arm64_debug_data",
	"untaken", "none", "entered", "returned", "declared-ret", "range", "branch",
};
/* clang-format on */

bool branch_kind_parse(struct span name, enum branch_kind first, enum branch_kind last,
		       uint8_t *kind)
{
	for (*kind = first; *kind <= last; ++*kind)
		if (span_is(name, branch_kind_names[*kind]))
			return true;
	return false;
}

static noreturn void die_overflow(void)
{
	die("a count would pass the limit of 18446744073709551615");
}

uint64_t count_add(uint64_t a, uint64_t b)
{
	if (__builtin_add_overflow(a, b, &a))
		die_overflow();
	return a;
}

uint64_t count_multiply(uint64_t a, uint64_t b)
{
	if (__builtin_mul_overflow(a, b, &a))
		die_overflow();
	return a;
}

void record_add(struct record *sum, const struct record *equal)
{
	sum->count = count_add(sum->count, equal->count);
	sum->mispredicts = count_add(sum->mispredicts, equal->mispredicts);
}

/* The start of record_compare()'s order in one word: type, module, and what fits of the offset. */
static uint64_t leading_key(const struct record *record)
{
	const unsigned offset_bits = 64 - RECORD_TYPE_BITS - MODULE_BITS;

	if (record->type == RECORD_STACK)
		return (uint64_t)RECORD_STACK << (MODULE_BITS + offset_bits) | record->stack;
	return ((uint64_t)record->type << MODULE_BITS | record->from_module) << offset_bits |
	       MIN(record->from, (UINT64_C(1) << offset_bits) - 1);
}

static int compare_items(const void *a, const void *b, void *context)
{
	const struct record *records = context;
	const struct sort_key *left = a, *right = b;

	return record_compare(&records[left->item], &records[right->item]);
}

/* Most sources have a few traces, too few for qsort's overhead. */
static void sort_ties(struct sort_key *keys, size_t count, struct record *records)
{
	if (count > 8) {
		qsort_r(keys, count, sizeof(*keys), compare_items, records);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		struct sort_key moving = keys[i];
		size_t place = i;

		for (; place && compare_items(&keys[place - 1], &moving, records) > 0; place--)
			keys[place] = keys[place - 1];
		keys[place] = moving;
	}
}

/* A sorted copy. */
static struct record *sorted_records(struct record *records, size_t count)
{
	enum {
		LOOKAHEAD = 16
	};
	struct sort_key *keys = xreallocarray(NULL, count, sizeof(*keys));

	memory_prefer_huge(keys, count * sizeof(*keys));
	for (size_t i = 0; i < count; i++)
		keys[i] = (struct sort_key){leading_key(&records[i]), i};
	sort_keys(keys, count);
	struct record *sorted = xreallocarray(NULL, count, sizeof(*sorted));

	memory_prefer_huge(sorted, count * sizeof(*sorted));
	for (size_t first = 0, last; first < count; first = last) {
		for (last = first; last < count && keys[last].key == keys[first].key; last++)
			__builtin_prefetch(&records[keys[MIN(last + LOOKAHEAD, count - 1)].item]);
		sort_ties(keys + first, last - first, records);
		for (size_t i = first; i < last; i++)
			sorted[i] = records[keys[i].item];
	}
	free(keys);
	return sorted;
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
	size_t old = ordered_length(records, count, sorted), fresh = count - old, first = count;
	bool overflowed = false;

	if (!fresh)
		return count;
	struct record *additions = sorted_records(records + old, fresh);

	/* Merging from the back needs no room but what the additions have left. */
	while (old || fresh) {
		bool take_old = !fresh || (old && record_compare(&records[old - 1],
								 &additions[fresh - 1]) > 0);
		struct record next = take_old ? records[--old] : additions[--fresh];
		struct record *last = &records[first];

		if (first == count || record_compare(&next, last)) {
			records[--first] = next;
			continue;
		}
		overflowed |= __builtin_add_overflow(last->count, next.count, &last->count);
		overflowed |= __builtin_add_overflow(last->mispredicts, next.mispredicts,
						     &last->mispredicts);
	}
	free(additions);
	if (overflowed)
		die_overflow();
	if (first)
		memmove(records, records + first, (count - first) * sizeof(*records));
	return count - first;
}
