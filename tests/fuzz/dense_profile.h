/* A profile with records of every type all over a binary, whatever its code. */
#pragma once

#include "binary/binary.h"
#include "profile/profile.h"

enum {
	BYTES_SAMPLED = 256 /* of each segment */
};

static inline void sample_segment(struct profile *profile, const struct elf_segment *segment)
{
	for (uint64_t i = 0; i < BYTES_SAMPLED; i++) {
		uint64_t at = segment->vaddr + i,
			 elsewhere = segment->vaddr + i * 7 % BYTES_SAMPLED;
		struct stack_frame callers[] = {{1, elsewhere}, {1, at}};
		struct record record = {
			.count = 1 + i % 5, .from = at, .from_module = 1, .type = RECORD_IP};

		record_table_add(&profile->records, &record);
		record.type = RECORD_LOAD;
		record.data = at + i % 3 * 0x1000;
		record_table_add(&profile->records, &record);
		record.type = RECORD_TRACE;
		record.to_module = 1;
		record.to = elsewhere;
		record.range = i % 9 ? RANGE_TO_END : RANGE_UNKNOWN;
		record.end = i % 9 ? record.to + i % 23 : 0;
		record_table_add(&profile->records, &record);
		record.type = RECORD_CONTEXT;
		record.range = record.end = 0;
		record.stack = stacks_add(&profile->stacks,
					  &(frame_list){.items = callers, .count = 1 + i % 2});
		record.kind = KIND_BRANCH;
		record_table_add(&profile->records, &record);
		record.kind = KIND_RANGE;
		record.from = record.to = elsewhere;
		record_table_add(&profile->records, &record);
		profile_add_stack(profile, (struct record){.type = RECORD_STACK, .count = 1},
				  &(frame_list){.items = callers, .count = 2});
	}
}

static inline void dense_profile_init(struct profile *profile, const struct elf_file *file)
{
	modules_append(&profile->modules, span_of(SPACE_VADDR), &file->id, span_of(""));
	for (size_t i = 0; i < MIN(file->segments.count, 4); i++)
		if (file->segments.items[i].executable)
			sample_segment(profile, &file->segments.items[i]);
	profile_canonicalize(profile);
	profile_index_modules(profile);
}
