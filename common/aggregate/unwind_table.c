#include "aggregate/unwind_table.h"

static uint64_t key_of(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static const struct point *point(const struct context_table *table, uint32_t number)
{
	return &table->points.list.items[number];
}

static bool can_run(const struct context_table *table, struct leg leg)
{
	const struct point *first = point(table, leg.start), *last = point(table, leg.from);

	return first->dsoff && dsoff_module(first->dsoff) == dsoff_module(last->dsoff) &&
	       range_is_possible(table->points.unwinding->program.code, first->vaddr, last->vaddr);
}

static uint32_t number_leg(struct context_table *table, struct leg leg)
{
	uint32_t number = names_add(&table->leg_numbers, BYTES_OF(&leg));

	if (number == table->legs.count)
		*ARRAY_PUSH(table->legs) =
			(struct known_leg){.leg = leg, .has_range = can_run(table, leg)};
	return number;
}

void context_table_init(struct context_table *table, struct unwinding *unwinding)
{
	*table = (struct context_table){0};
	points_init(&table->points, unwinding);
	*ARRAY_PUSH(table->links) = (struct caller_link){NO_CALLERS, POINT_NONE};
	/* One that counts nothing, for `recent_legs` to start with. */
	number_leg(table, (struct leg){POINT_NONE, POINT_OUTSIDE, POINT_OUTSIDE});
}

void context_table_release(struct context_table *table)
{
	points_release(&table->points);
	ARRAY_RELEASE(table->links);
	map_release(&table->link_numbers);
	ARRAY_RELEASE(table->legs);
	names_release(&table->leg_numbers);
	map_release(&table->counts);
	ARRAY_RELEASE(table->totals);
	ARRAY_RELEASE(table->noted);
}

uint32_t context_table_list(struct context_table *table, uint32_t outer, uint32_t call)
{
	uint64_t *number = map_insert(&table->link_numbers, key_of(outer, call));

	if (!*number) {
		*number = table->links.count;
		*ARRAY_PUSH(table->links) = (struct caller_link){outer, call};
	}
	return (uint32_t)*number;
}

bool context_table_note(struct context_table *table, uint32_t list, struct leg leg)
{
	uint64_t hash =
		(key_of(leg.start, leg.from) + ((uint64_t)leg.to << 16)) * 0x9e3779b97f4a7c15;
	uint32_t *number = &table->recent_legs[hash >> (64 - RECENT_LEG_BITS)];
	const struct leg *recent = &table->legs.items[*number].leg;

	if (recent->start != leg.start || recent->from != leg.from || recent->to != leg.to)
		*number = number_leg(table, leg);
	map_prefetch(&table->counts, key_of(list, *number));
	*ARRAY_PUSH(table->noted) = key_of(list, *number);
	return table->legs.items[*number].has_range;
}

void context_table_count_noted(struct context_table *table, uint64_t repeats)
{
	ARRAY_EACH(key, table->noted) {
		uint64_t *count = map_insert(&table->counts, *key);

		*count = count_add(*count, repeats);
	}
	table->noted.count = 0;
}

static uint32_t own_point(struct context_table *table, const struct context_table *other,
			  uint32_t number)
{
	return number == POINT_NONE ? number
				    : points_find(&table->points, point(other, number)->dsoff);
}

void context_table_add(struct context_table *table, const struct context_table *other)
{
	uint32_t *lists = xcalloc(other->links.count, sizeof(*lists));
	uint32_t *legs = xcalloc(other->legs.count, sizeof(*legs));

	points_learn_modules(&table->points, other->points.seen.items, other->points.seen.count);
	for (size_t i = 1; i < other->links.count; i++) {
		struct caller_link link = other->links.items[i];

		lists[i] = context_table_list(table, lists[link.outer],
					      own_point(table, other, link.call));
	}
	for (size_t i = 0; i < other->legs.count; i++) {
		struct leg leg = other->legs.items[i].leg;

		leg.start = own_point(table, other, leg.start);
		leg.from = own_point(table, other, leg.from);
		leg.to = own_point(table, other, leg.to);
		legs[i] = number_leg(table, leg);
	}
	for (size_t i = 0; i < other->counts.capacity; i++) {
		const struct map_slot *slot = &other->counts.slots[i];

		if (slot->used)
			*ARRAY_PUSH(table->totals) = (struct sort_key){
				key_of(lists[slot->key >> 32], legs[(uint32_t)slot->key]),
				slot->value};
	}
	free(lists);
	free(legs);
}

static void end_counting(struct context_table *table)
{
	for (size_t i = 0; i < table->counts.capacity; i++) {
		const struct map_slot *slot = &table->counts.slots[i];

		if (slot->used)
			*ARRAY_PUSH(table->totals) = (struct sort_key){slot->key, slot->value};
	}
	map_release(&table->counts);
}

static uint32_t add_stack(struct stacks *stacks, const struct context_table *table, uint32_t list)
{
	const struct caller_link *links = table->links.items;
	struct stack_frame frames[CALLERS_LIMIT], *end = frames + CALLERS_LIMIT, *first = end;

	for (; list != NO_CALLERS && first > frames; list = links[list].outer) {
		uint64_t call = point(table, links[list].call)->dsoff;

		*--first = (struct stack_frame){dsoff_module(call), dsoff_offset(call)};
	}
	return stacks_add(stacks, &(frame_list){.items = first, .count = (size_t)(end - first)});
}

/* Adds the lists that have counts, in order. Returns each list's stack, for the caller to free. */
static uint32_t *add_stacks(struct stacks *stacks, const struct context_table *table)
{
	uint32_t *numbers = xcalloc(table->links.count, sizeof(*numbers));

	ARRAY_EACH(total, table->totals)
		numbers[total->key >> 32] = true;
	for (uint32_t list = 0; list < table->links.count; list++)
		if (numbers[list])
			numbers[list] = add_stack(stacks, table, list);

	uint32_t *sorted = stacks_canonicalize(stacks, NULL);

	for (uint32_t list = 0; list < table->links.count; list++)
		numbers[list] = sorted[numbers[list]];
	free(sorted);
	return numbers;
}

/* The records that legs make, but for their callers and counts. */
struct patterns {
	ARRAY(struct record) list; /* sorted, after one that is not used */
	uint32_t *places;	   /* in it, of each leg's range and then its branch; or 0 */
};

static void add_pattern(struct patterns *patterns, size_t half_leg, const struct point *from,
			const struct point *to)
{
	*ARRAY_PUSH(patterns->list) = (struct record){
		.count = half_leg,
		.type = RECORD_CONTEXT,
		.kind = half_leg % 2 ? KIND_BRANCH : KIND_RANGE,
		.from_module = from->dsoff ? dsoff_module(to->dsoff) : MODULE_NONE,
		.from = dsoff_offset(from->dsoff),
		.to_module = dsoff_module(to->dsoff),
		.to = dsoff_offset(to->dsoff),
	};
}

static struct patterns patterns_of(const struct context_table *table)
{
	struct patterns patterns = {.places = xcalloc(2 * table->legs.count, sizeof(uint32_t))};

	*ARRAY_PUSH(patterns.list) = (struct record){0};
	for (size_t i = 0; i < table->legs.count; i++) {
		struct leg leg = table->legs.items[i].leg;

		if (table->legs.items[i].has_range)
			add_pattern(&patterns, 2 * i, point(table, leg.start),
				    point(table, leg.from));
		if (leg.to != POINT_OUTSIDE)
			add_pattern(&patterns, 2 * i + 1, point(table, leg.from),
				    point(table, leg.to));
	}
	ARRAY_SORT(patterns.list, record_order);
	for (uint32_t i = 1, first_equal = 0; i < patterns.list.count; i++) {
		if (record_compare(&patterns.list.items[first_equal], &patterns.list.items[i]))
			first_equal = i;
		patterns.places[patterns.list.items[i].count] = first_equal;
	}
	return patterns;
}

/* The records go in sorted by one-word keys, which is far quicker than their own sort. */
void context_table_to_records(struct context_table *table, struct profile *profile)
{
	end_counting(table);

	uint32_t *stacks = add_stacks(&profile->stacks, table);
	struct patterns patterns = patterns_of(table);
	ARRAY(struct sort_key) counts = {0}; /* by pattern and stack */

	ARRAY_RESERVE(counts, 2 * table->totals.count);
	ARRAY_EACH(total, table->totals) {
		const uint32_t *places = &patterns.places[2 * (total->key & UINT32_MAX)];

		for (const uint32_t *place = places; place < places + 2; place++)
			if (*place)
				*ARRAY_PUSH(counts) = (struct sort_key){
					key_of(*place, stacks[total->key >> 32]), total->item};
	}
	sort_keys(counts.items, counts.count);
	ARRAY_RESERVE(profile->records, counts.count);
	for (size_t i = 0; i < counts.count;) {
		uint64_t key = counts.items[i].key;
		struct record record = patterns.list.items[key >> 32];

		record.stack = (uint32_t)key;
		for (record.count = 0; i < counts.count && counts.items[i].key == key; i++)
			record.count = count_add(record.count, counts.items[i].item);
		record_table_add(&profile->records, &record);
	}
	ARRAY_RELEASE(counts);
	ARRAY_RELEASE(patterns.list);
	free(patterns.places);
	free(stacks);
}
