#include "profile/profile.h"

void named_counts_add(struct named_counts *counters, struct span name, uint64_t count)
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

uint64_t named_counts_get(const struct named_counts *counters, const char *name)
{
	uint32_t number = names_find(&counters->names, span_of(name));

	return number == NAME_ABSENT ? 0 : counters->counts.items[number];
}

void named_counts_release(struct named_counts *counters)
{
	names_release(&counters->names);
	ARRAY_RELEASE(counters->counts);
}

static void named_counts_absorb(struct named_counts *sum, const struct named_counts *part,
				uint64_t weight)
{
	for (size_t i = 0; i < part->counts.count; i++)
		named_counts_add(sum, part->names.texts.items[i],
				 count_multiply(part->counts.items[i], weight));
}

void profile_tally(struct profile *profile, const char *name, uint64_t count)
{
	named_counts_add(&profile->tallies, span_of(name), count);
}

struct tally_name fold_tally_name(enum record_type type, const char *name, const char *reason)
{
	struct tally_name whole;

	snprintf(whole.text, sizeof(whole.text), "%s.%s%s", fold_names[type], name, reason);
	return whole;
}

uint64_t profile_fold_tally(const struct profile *profile, enum record_type type, const char *name)
{
	return named_counts_get(&profile->tallies, fold_tally_name(type, name, "").text);
}

void profile_frames(const struct profile *profile, const struct record *record, frame_list *frames)
{
	stacks_get(&profile->stacks, record->stack, frames);
	*ARRAY_PUSH(*frames) = (struct stack_frame){record->from_module, record->from};
}

void profile_add_stack(struct profile *profile, struct record record, const frame_list *frames)
{
	frame_list callers = {.items = frames->items, .count = frames->count - 1};

	record.from_module = frames->items[callers.count].module;
	record.from = frames->items[callers.count].offset;
	record.stack = stacks_add(&profile->stacks, &callers);
	record_table_add(&profile->records, &record);
}

bool profile_record_touches(const struct profile *profile, const struct record *record,
			    const bool *chosen)
{
	struct stack_frame frame;

	if (chosen[record->from_module] || chosen[record->to_module])
		return true;
	for (size_t i = 0; stacks_frame(&profile->stacks, record->stack, i, &frame); i++)
		if (chosen[frame.module])
			return true;
	return false;
}

static void take_records(struct profile *sum, struct profile *part, struct translation translation)
{
	translation.stack_count = stacks_count(&part->stacks);
	translation.stacks = stacks_take(&sum->stacks, &part->stacks, translation.modules);
	record_table_take(&sum->records, &part->records, translation);
}

void profile_take_records(struct profile *sum, struct profile *part)
{
	take_records(sum, part, (struct translation){.weight = 1});
}

void profile_absorb(struct profile *sum, struct profile *part, uint64_t weight)
{
	struct translation translation = {.weight = weight,
					  .module_count = part->modules.list.count + 1};

	named_counts_absorb(&sum->tallies, &part->tallies, weight);
	named_counts_absorb(&sum->clues, &part->clues, 1);
	sum->leaves_chains_out |= part->leaves_chains_out;
	for (int type = 0; type < RECORD_TYPES; type++)
		named_counts_absorb(&sum->events[type], &part->events[type], weight);
	ARRAY_EACH(module, part->modules.list)
		modules_add(&sum->modules, module);
	translation.modules = xcalloc(translation.module_count, sizeof(*translation.modules));
	for (uint32_t number = 1; number < translation.module_count; number++)
		translation.modules[number] = modules_add_key(
			&sum->modules, span_of(modules_at(&part->modules, number)->key));
	carried_symbols_add_all(&sum->symbols, &part->symbols, translation.modules);
	take_records(sum, part, translation);
	profile_release(part);
}

void profile_renumber_modules(struct profile *profile, uint32_t *numbers, size_t count)
{
	struct translation translation = {
		.weight = 1,
		.modules = numbers,
		.module_count = count,
		.stack_count = stacks_count(&profile->stacks),
	};

	translation.stacks = stacks_canonicalize(&profile->stacks, numbers);
	carried_symbols_canonicalize(&profile->symbols, numbers);
	record_table_translate(&profile->records, translation);
	record_table_sum(&profile->records);
}

void profile_canonicalize_only(struct profile *profile, const bool *wanted_modules)
{
	size_t count = profile->modules.list.count + 1;

	profile_renumber_modules(profile, modules_canonicalize(&profile->modules, wanted_modules),
				 count);
	carried_symbols_check(&profile->symbols, &profile->modules);
}

void profile_canonicalize(struct profile *profile)
{
	profile_canonicalize_only(profile, NULL);
}

struct keeping {
	const struct profile *profile;
	const bool *chosen;
	bool *used;
};

static bool is_kept(void *context, struct record *record)
{
	struct keeping *keeping = context;
	struct stack_frame frame;

	if (!profile_record_touches(keeping->profile, record, keeping->chosen))
		return false;
	keeping->used[record->from_module] = keeping->used[record->to_module] = true;
	for (size_t i = 0; stacks_frame(&keeping->profile->stacks, record->stack, i, &frame); i++)
		keeping->used[frame.module] = true;
	return true;
}

void profile_keep_modules(struct profile *profile, const bool *chosen)
{
	bool *used = xcalloc(profile->modules.list.count + 1, sizeof(*used));
	struct keeping keeping = {.profile = profile, .chosen = chosen, .used = used};

	record_table_filter(&profile->records, is_kept, &keeping);
	profile_canonicalize_only(profile, used);
	free(used);
}

static void index_under(struct profile *profile, uint32_t module, uint32_t record)
{
	record_indexes *indexes = &profile->by_module.items[module];

	if (module && (!indexes->count || indexes->items[indexes->count - 1] != record))
		*ARRAY_PUSH(*indexes) = record;
}

void profile_index_modules(struct profile *profile)
{
	assert(!profile->records.spill);
	if (profile->records.count > UINT32_MAX)
		die("more records than the limit of %u", UINT32_MAX);
	while (profile->by_module.count <= profile->modules.list.count)
		*ARRAY_PUSH(profile->by_module) = (record_indexes){0};
	for (uint32_t i = 0; i < profile->records.count; i++) {
		const struct record *record = &profile->records.items[i];
		struct stack_frame frame;

		*ARRAY_PUSH(profile->by_module.items[record->from_module]) = i;
		index_under(profile, record->to_module, i);
		if (record->type != RECORD_STACK)
			continue;
		for (size_t depth = 0; stacks_frame(&profile->stacks, record->stack, depth, &frame);
		     depth++)
			index_under(profile, frame.module, i);
	}
}

void profile_release(struct profile *profile)
{
	modules_release(&profile->modules);
	record_table_release(&profile->records);
	named_counts_release(&profile->tallies);
	named_counts_release(&profile->clues);
	for (int type = 0; type < RECORD_TYPES; type++)
		named_counts_release(&profile->events[type]);
	names_release(&profile->stacks.packed);
	names_release(&profile->symbols.packed);
	ARRAY_EACH(indexes, profile->by_module)
		ARRAY_RELEASE(*indexes);
	ARRAY_RELEASE(profile->by_module);
}
