#include "bolt/samples.h"

#include "base/escape.h"
#include "binary/listing.h"

void samples_collect(edge_list *samples, const struct profile *profile, const struct target *target)
{
	struct record_range records = profile_records(profile, RECORD_IP);

	for (size_t i = 0; i < records.count; i++) {
		const struct record *record = &records.items[i];
		struct edge sample = {.count = record->count};

		if (target_vaddr(target, record->from_module, record->from, &sample.from))
			*ARRAY_PUSH(*samples) = sample;
	}
}

struct misfit samples_check(const edge_list *samples, const struct code *code)
{
	struct listing listing = {0};
	struct misfit misfit = {0};
	size_t next = 0;

	ARRAY_EACH(sample, *samples) {
		const struct function *function = function_at(code->functions, sample->from);

		if (function && function != listing.function) {
			listing_decode(&listing, code->functions, function);
			next = 0;
		}
		while (function && next < listing.steps.count &&
		       function->vaddr + listing.steps.items[next].offset < sample->from)
			next++;
		bool fits = function && next < listing.steps.count &&
			    function->vaddr + listing.steps.items[next].offset == sample->from &&
			    !code_is_abandoned(code, sample->from);

		misfit_add(&misfit, sample->count, fits);
	}
	listing_release(&listing);
	return misfit;
}

void samples_place(edge_list *samples, const struct code *code)
{
	ARRAY_EACH(sample, *samples) {
		sample->from = code_place(code, sample->from, false);
		if (sample->from == PLACE_UNKNOWN)
			sample->count = 0;
	}
	edges_sum(samples);
}

void loads_collect(edge_list *loads, const struct profile *profile, const struct target *target,
		   const struct objects *objects)
{
	struct record_range records = profile_records(profile, RECORD_LOAD);

	for (size_t i = 0; i < records.count; i++) {
		const struct record *record = &records.items[i];
		uint64_t instruction, data;

		if (!target_vaddr(target, record->from_module, record->from, &instruction) ||
		    !target_data_vaddr(target, record, &data))
			continue;
		uint64_t place = code_place(objects->code, instruction, false);
		const struct object *object = object_at(objects, data);

		if (place != PLACE_UNKNOWN && object && data - object->vaddr <= UINT32_MAX)
			*ARRAY_PUSH(*loads) =
				(struct edge){place,
					      place_make((size_t)(object - objects->list.items),
							 (uint32_t)(data - object->vaddr)),
					      record->count};
	}
}

void samples_put_event(struct buffer *out, const struct counters *events, uint32_t number)
{
	escape_word(out, events->names.texts.items[number]);
	buffer_put_char(out, ':');
}
