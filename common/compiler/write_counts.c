#include "compiler/write_counts.h"

#include "base/output.h"
#include "compiler/probe_profile.h"
#include "compiler/write_llvm.h"

enum {
	PAGE_SIZE = 4096
};

/* llvm-profgen counts addresses from the page of the first executable segment. */
static uint64_t base_of(const struct elf_file *file)
{
	ARRAY_EACH(segment, file->segments)
		if (segment->executable)
			return segment->vaddr / PAGE_SIZE * PAGE_SIZE;
	return 0;
}

/* Their number, then "130-13e:10" for each. With no `between`, just "130:10". */
static void put_pairs(struct buffer *text, const char *indent, const pair_list *pairs,
		      const char *between, uint64_t base)
{
	buffer_printf(text, "%s%zu\n", indent, pairs->count);
	ARRAY_EACH(pair, *pairs) {
		buffer_put(text, indent);
		buffer_put_hex(text, pair->from - base, 1);
		if (between) {
			buffer_put(text, between);
			buffer_put_hex(text, pair->to - base, 1);
		}
		buffer_put_char(text, ':');
		buffer_put_decimal(text, pair->count);
		buffer_put_char(text, '\n');
	}
}

static void write_activity(FILE *out, const char *context, const struct activity *activity,
			   uint64_t base)
{
	const char *indent = context ? "  " : "";
	struct buffer text = {0};

	if (context)
		buffer_printf(&text, "[%s]\n", context);
	put_pairs(&text, indent, &activity->ranges, "-", base);
	put_pairs(&text, indent, &activity->branches, "->", base);
	output_drain(out, &text);
	buffer_release(&text);
}

void write_counters(FILE *out, const struct elf_file *file, const struct activity *activity)
{
	write_activity(out, NULL, activity, base_of(file));
}

/* Activities by the text of their context. It starts zeroed. */
struct blocks {
	struct names contexts;
	ARRAY(struct activity) activities;
	struct buffer context; /* of the next one to be added */
};

static void blocks_add(struct blocks *blocks, const struct activity *activity)
{
	uint32_t number = names_add(&blocks->contexts, buffer_span(&blocks->context));

	if (number == blocks->activities.count)
		*ARRAY_PUSH(blocks->activities) = (struct activity){0};

	struct activity *sum = &blocks->activities.items[number];

	ARRAY_EACH(range, activity->ranges)
		*ARRAY_PUSH(sum->ranges) = *range;
	ARRAY_EACH(branch, activity->branches)
		*ARRAY_PUSH(sum->branches) = *branch;
	blocks->context.count = 0;
}

/* Releases them too. */
static void blocks_write(FILE *out, struct blocks *blocks, uint64_t base)
{
	uint32_t *order = names_sorted(&blocks->contexts);

	for (size_t i = 0; i < blocks->activities.count; i++) {
		struct activity *activity = &blocks->activities.items[order[i]];

		pairs_sum(&activity->ranges);
		pairs_sum(&activity->branches);
		write_activity(out, names_string(&blocks->contexts, order[i]), activity, base);
		activity_release(activity);
	}
	free(order);
	ARRAY_RELEASE(blocks->activities);
	names_release(&blocks->contexts);
	buffer_release(&blocks->context);
}

void write_line_counters(FILE *out, const struct elf_file *file,
			 const struct line_contexts *contexts)
{
	struct blocks blocks = {0};

	ARRAY_EACH(context, contexts->list) {
		put_context(&blocks.context, context->node);
		blocks_add(&blocks, &context->activity);
	}
	blocks_write(out, &blocks, base_of(file));
}

void write_probe_counters(FILE *out, const struct elf_file *file, const struct counts *counts,
			  uint64_t max_depth)
{
	struct blocks blocks = {0};
	call_list calls = {0};
	uint64_t base = base_of(file);

	ARRAY_EACH(activity, counts->activities) {
		probe_callers(&calls, activity, max_depth);
		ARRAY_EACH(call, calls) {
			buffer_put(&blocks.context, call == calls.items ? "0x" : " @ 0x");
			buffer_put_hex(&blocks.context, call->location - base, 1);
		}
		blocks_add(&blocks, activity);
	}
	ARRAY_RELEASE(calls);
	blocks_write(out, &blocks, base);
}

/* AutoFDO wants file offsets, and no branches from outside. */
static void put_in_file(struct buffer *text, const struct elf_file *file, const pair_list *pairs,
			const char *between)
{
	pair_list offsets = {0};

	ARRAY_EACH(pair, *pairs) {
		struct pair offset = *pair;

		if (pair->from != OUTSIDE && elf_code_offset(file, pair->from, &offset.from) &&
		    elf_code_offset(file, pair->to, &offset.to))
			*ARRAY_PUSH(offsets) = offset;
	}
	put_pairs(text, "", &offsets, between, 0);
	ARRAY_RELEASE(offsets);
}

void write_autofdo(FILE *out, const struct elf_file *file, const struct counts *counts)
{
	const struct activity *activity = &counts->activities.items[0];
	struct buffer text = {0};

	put_in_file(&text, file, counts->source == RECORD_IP ? &(pair_list){0} : &activity->ranges,
		    "-");
	put_in_file(&text, file, &counts->ips, NULL);
	put_in_file(&text, file, &activity->branches, "->");
	output_drain(out, &text);
	buffer_release(&text);
}
