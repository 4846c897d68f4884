#include "model/profile.h"

void counters_add(struct counters *counters, struct span name, uint64_t count)
{
	/* Sample after sample is of one event. */
	if (!counters->counts.count ||
	    !span_equal(name, counters->names.texts.items[counters->last]))
		counters->last = names_add(&counters->names, name);
	uint32_t number = counters->last;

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
	ledger_sum(&profile->records);
}

void profile_add(struct profile *profile, const struct record *record)
{
	ledger_add(&profile->records, record);
}

void profile_tally(struct profile *profile, const char *name, uint64_t count)
{
	counters_add(&profile->tallies, span_of(name), count);
}

static void take_records(struct profile *sum, struct profile *part, struct translation translation)
{
	translation.caller_count = part->callers.texts.count;
	translation.callers = xcalloc(translation.caller_count, sizeof(*translation.callers));
	for (size_t i = 0; i < translation.caller_count; i++)
		translation.callers[i] = names_add(&sum->callers, part->callers.texts.items[i]);
	ledger_take(&sum->records, &part->records, translation);
}

void profile_take_records(struct profile *sum, struct profile *part)
{
	take_records(sum, part, (struct translation){.weight = 1});
}

void profile_absorb(struct profile *sum, struct profile *part, uint64_t weight)
{
	struct translation translation = {weight, .module_count = part->modules.list.count + 1};

	counters_absorb(&sum->tallies, &part->tallies, weight);
	for (int type = 0; type < RECORD_TYPES; type++)
		counters_absorb(&sum->events[type], &part->events[type], weight);
	ARRAY_EACH(module, part->modules.list)
		modules_add(&sum->modules, module);
	translation.modules = xcalloc(translation.module_count, sizeof(*translation.modules));
	for (uint32_t number = 1; number < translation.module_count; number++)
		translation.modules[number] = modules_add_key(
			&sum->modules, span_of(modules_at(&part->modules, number)->key));
	take_records(sum, part, translation);
	profile_release(part);
}

static void canonicalize(struct profile *profile, const bool *wanted_modules)
{
	struct translation translation = {1, .module_count = profile->modules.list.count + 1,
					  .caller_count = profile->callers.texts.count};

	translation.modules = modules_canonicalize(&profile->modules, wanted_modules);
	translation.callers = names_sort(&profile->callers);
	ledger_translate(&profile->records, translation);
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

void profile_release(struct profile *profile)
{
	modules_release(&profile->modules);
	ledger_release(&profile->records);
	counters_release(&profile->tallies);
	for (int type = 0; type < RECORD_TYPES; type++)
		counters_release(&profile->events[type]);
	names_release(&profile->callers);
}
