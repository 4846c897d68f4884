#include "model/profile.h"

enum {
	LEAST_UNSUMMED = 1 << 16
};

void counters_add(struct counters *counters, struct span name, uint64_t count)
{
	uint32_t number = names_add(&counters->names, name);

	if (number == counters->counts.count)
		*ARRAY_PUSH(counters->counts) = 0;
	counters->counts.items[number] = count_add(counters->counts.items[number], count);
}

uint64_t counters_get(const struct counters *counters, const char *name)
{
	uint32_t number = names_find(&counters->names, span_of(name));

	return number == NAME_ABSENT ? 0 : counters->counts.items[number];
}

void counters_release(struct counters *counters)
{
	names_release(&counters->names);
	ARRAY_RELEASE(counters->counts);
}

static void counters_absorb(struct counters *sum, const struct counters *part, uint64_t weight)
{
	for (size_t i = 0; i < part->counts.count; i++)
		counters_add(sum, part->names.texts.items[i],
			     count_multiply(part->counts.items[i], weight));
}

void profile_sum(struct profile *profile)
{
	profile->records.count =
		records_sum(profile->records.items, profile->records.count, profile->summed);
	profile->summed = profile->records.count;
}

static void sum_when_due(struct profile *profile)
{
	if (profile->records.count - profile->summed >= MAX(profile->summed, LEAST_UNSUMMED))
		profile_sum(profile);
}

void profile_add(struct profile *profile, const struct record *record)
{
	*ARRAY_PUSH(profile->records) = *record;
	sum_when_due(profile);
}

void profile_tally(struct profile *profile, const char *name, uint64_t count)
{
	counters_add(&profile->tallies, span_of(name), count);
}

static bool is_identity(const uint32_t *renumbered, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (renumbered[i] != i)
			return false;
	return true;
}

static void renumber_modules(struct profile *profile, const uint32_t *renumbered, size_t count)
{
	if (is_identity(renumbered, count + 1))
		return;
	ARRAY_EACH(record, profile->records) {
		record->from_module = renumbered[record->from_module];
		record->to_module = renumbered[record->to_module];
	}
	profile->summed = 0;
}

/* Makes the records' callers numbers in `callers`, adding their texts to it in `order`. */
static void move_callers(struct profile *profile, struct names *callers, const uint32_t *order)
{
	size_t count = profile->callers.texts.count;
	uint32_t *renumbered = xcalloc(count, sizeof(*renumbered));

	for (size_t i = 0; i < count; i++)
		renumbered[order[i]] = names_add(callers, profile->callers.texts.items[order[i]]);
	if (!is_identity(renumbered, count)) {
		ARRAY_EACH(record, profile->records)
			if (record->type == RECORD_CONTEXT)
				record->callers = renumbered[record->callers];
		profile->summed = 0;
	}
	free(renumbered);
}

void profile_take_records(struct profile *sum, struct profile *part)
{
	uint32_t *order = names_sorted(&part->callers);

	move_callers(part, &sum->callers, order);
	free(order);
	if (!sum->records.count) {
		ARRAY_RELEASE(sum->records);
		sum->records = part->records;
		sum->summed = part->summed;
		part->records.items = NULL;
	} else if (part->records.count) {
		ARRAY_RESERVE(sum->records, part->records.count);
		memcpy(sum->records.items + sum->records.count, part->records.items,
		       part->records.count * sizeof(struct record));
		sum->records.count += part->records.count;
	}
	ARRAY_RELEASE(part->records);
	part->summed = 0;
	sum_when_due(sum);
}

void profile_absorb(struct profile *sum, struct profile *part, uint64_t weight)
{
	size_t count = part->modules.list.count;
	ARRAY(uint32_t) renumbered = {0};

	if (weight != 1) {
		ARRAY_EACH(record, part->records) {
			record->count = count_multiply(record->count, weight);
			record->mispredicts = count_multiply(record->mispredicts, weight);
		}
	}
	counters_absorb(&sum->tallies, &part->tallies, weight);
	for (int type = 0; type < RECORD_TYPES; type++)
		counters_absorb(&sum->events[type], &part->events[type], weight);
	*ARRAY_PUSH(renumbered) = MODULE_NONE;
	ARRAY_EACH(module, part->modules.list)
		*ARRAY_PUSH(renumbered) = modules_add(&sum->modules, module);
	renumber_modules(part, renumbered.items, count);
	ARRAY_RELEASE(renumbered);
	profile_take_records(sum, part);
	profile_release(part);
}

static void canonicalize(struct profile *profile, const bool *wanted_modules)
{
	size_t module_count = profile->modules.list.count;
	uint32_t *renumbered = modules_canonicalize(&profile->modules, wanted_modules);
	uint32_t *order = names_sorted(&profile->callers);
	struct names callers = {0};

	renumber_modules(profile, renumbered, module_count);
	move_callers(profile, &callers, order);
	names_release(&profile->callers);
	profile->callers = callers;
	free(renumbered);
	free(order);
	profile_sum(profile);
}

void profile_canonicalize(struct profile *profile)
{
	canonicalize(profile, NULL);
}

void profile_drop_unused_modules(struct profile *profile)
{
	bool *used = xcalloc(profile->modules.list.count + 1, sizeof(*used));

	ARRAY_EACH(record, profile->records)
		used[record->from_module] = used[record->to_module] = true;
	canonicalize(profile, used);
	free(used);
}

static size_t first_of_type(const struct profile *profile, unsigned type)
{
	size_t low = 0, high = profile->records.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (profile->records.items[middle].type < type)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct record_range profile_records(const struct profile *profile, enum record_type type)
{
	size_t first = first_of_type(profile, type),
	       count = first_of_type(profile, type + 1) - first;

	return (struct record_range){count ? profile->records.items + first : NULL, count};
}

uint64_t *profile_module_weights(const struct profile *profile, enum record_type type)
{
	uint64_t *weights = xcalloc(profile->modules.list.count + 1, sizeof(*weights));
	bool runs_at_target = type == RECORD_TRACE || type == RECORD_CONTEXT;

	ARRAY_EACH(record, profile->records) {
		uint64_t *weight =
			&weights[runs_at_target ? record->to_module : record->from_module];

		if (record->type == type)
			*weight = count_add(*weight, record->count);
	}
	return weights;
}

void profile_release(struct profile *profile)
{
	modules_release(&profile->modules);
	ARRAY_RELEASE(profile->records);
	counters_release(&profile->tallies);
	for (int type = 0; type < RECORD_TYPES; type++)
		counters_release(&profile->events[type]);
	names_release(&profile->callers);
	profile->summed = 0;
}
