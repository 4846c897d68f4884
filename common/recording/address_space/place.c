#include "recording/address_space/place.h"

struct placer {
	struct placing *placing;
	const struct mappings *mappings;
	/* The sample's own code: that of its process, or with no pid, that of them all. */
	const struct address_space *code;
	struct agreement *agreement;
	bool has_code;
	uint64_t offset_limit;
};

static const struct mapping *find_own(const struct placer *placer, uint64_t address)
{
	return placer->agreement ? agreement_find(placer->agreement, address)
				 : address_space_find(placer->code, address);
}

static const struct mapping *find_code(const struct placer *placer, uint64_t address,
				       uint64_t *kernel)
{
	const struct mapping *mapping = find_own(placer, address);

	*kernel = address & DSOFF_KERNEL;
	if (!mapping)
		mapping = address_space_find(placer->mappings->supplied, address);
	/* A 32-bit kernel is known only by its mappings. */
	if (!mapping && (mapping = address_space_find(placer->mappings->kernel, address)))
		*kernel = DSOFF_KERNEL;
	if (mapping && mapping->region == REGION_DISPUTED && placer->agreement)
		die("the samples have no pid, and processes differ in what lies at 0x%llx; add pid to "
		    "'perf script -F'",
		    (unsigned long long)address);
	return mapping && mapping_is_code(mapping) ? mapping : NULL;
}

/* Returns a window that holds `address`, if only that address. */
static struct window find_window(struct placer *placer, uint64_t address)
{
	struct window found;
	uint64_t kernel;

	if (!address)
		return (struct window){0, 1, 0};
	const struct mapping *mapping = find_code(placer, address, &kernel);

	if (!mapping) {
		placer->placing->offset_like += address < placer->offset_limit;
		return (struct window){address, 0, (kernel | DSOFF_UNMAPPED) - address};
	}
	placer->placing->any_mapped = true;
	found.to_dsoff = kernel + dsoff_make(mapping->module, 0) + mapping->bias;
	/* Nothing lies over the process's own mappings, and 0 is never an address. */
	bool is_topmost = kernel ? mapping->start >> 63 : !placer->has_code || mapping->owner;

	found.start = is_topmost ? MAX(mapping->start, 1) : address;
	found.size = is_topmost ? mapping->end - found.start : 1;
	return found;
}

static inline uint64_t place(struct placer *placer, struct windows *windows, uint64_t address)
{
	if (__builtin_expect(address - windows->last.start >= windows->last.size, 0)) {
		struct window next = windows->before;

		if (address - next.start >= next.size)
			next = find_window(placer, address);
		windows->before = windows->last;
		windows->last = next;
	}
	return address + windows->last.to_dsoff;
}

static void place_entries(struct placer *placer, struct branch_entry *entry, uint32_t count)
{
	struct windows windows = placer->placing->windows; /* a copy can stay in registers */

	for (const struct branch_entry *end = entry + count; entry < end; entry++) {
		entry->from = place(placer, &windows, entry->from);
		entry->to = place(placer, &windows, entry->to);
	}
	placer->placing->windows = windows;
}

static const struct mapping *find_named(const struct placer *placer, struct span path)
{
	if (span_empty(path))
		return NULL;
	path = module_path_of(path);
	return placer->agreement ? agreement_find_named(placer->agreement, path)
				 : address_space_find_named(placer->code, path);
}

static bool is_jit(const struct mapping *mapping)
{
	return mapping && mapping->region == REGION_JIT_CODE;
}

/* What one frame shows. Files are small beside the addresses that a PIE or a library gets. */
static enum frame_style style_of(const struct placer *placer, const struct frame *frame)
{
	const struct mapping *at_address = find_own(placer, frame->address);

	if (!placer->has_code || !frame->address || frame->address >> 63 || is_jit(at_address))
		return FRAMES_UNDECIDED;
	if (frame->address >= placer->offset_limit)
		return at_address ? FRAMES_AS_ADDRESSES : FRAMES_UNDECIDED;
	if (span_empty(frame->path))
		return at_address ? FRAMES_UNDECIDED : FRAMES_AS_OFFSETS;
	if (at_address && at_address->path &&
	    span_is(module_path_of(frame->path), at_address->path))
		return FRAMES_UNDECIDED;
	return find_named(placer, frame->path) ? FRAMES_AS_OFFSETS : FRAMES_UNDECIDED;
}

static void decide_style(struct placer *placer, const struct frame *frames, uint32_t count)
{
	bool has_offsets = false;

	for (uint32_t i = 0; i < count; i++) {
		enum frame_style style = style_of(placer, &frames[i]);

		if (style == FRAMES_AS_ADDRESSES) {
			placer->placing->frame_style = style;
			return;
		}
		/* A broken chain can end in any junk, so only its first frame or a named one
		 * counts. */
		has_offsets |= style == FRAMES_AS_OFFSETS &&
			       (!i || frames[i - 1].address >> 63 || !span_empty(frames[i].path));
	}
	if (has_offsets)
		placer->placing->frame_style = FRAMES_AS_OFFSETS;
}

static uint64_t place_offset(struct placer *placer, const struct frame *frame, uint32_t *flags)
{
	const struct mapping *mapping = find_named(placer, frame->path);

	if (span_empty(frame->path) && frame->address < placer->offset_limit)
		*flags |= SAMPLE_FRAMES_LOST;
	if (!mapping || frame->address >= DSOFF_OFFSET_LIMIT)
		return DSOFF_UNMAPPED;
	placer->placing->any_mapped = true;
	return dsoff_make(mapping->module, frame->address);
}

/* What has no file to be an offset in is printed as an address in either style. */
static bool is_offset(const struct placer *placer, const struct frame *frame)
{
	return placer->placing->frame_style == FRAMES_AS_OFFSETS && !(frame->address >> 63) &&
	       !((placer->mappings->follows & FOLLOW_JIT) && !find_named(placer, frame->path) &&
		 is_jit(find_own(placer, frame->address)));
}

static void place_frames(struct placer *placer, struct sample *sample, struct frame *frames)
{
	struct placing *placing = placer->placing;
	uint64_t offset_like = placing->offset_like;

	/* Only perf.data has both an ip and frames, and its frames are always addresses. */
	if (!placing->frame_style && !(sample->flags & SAMPLE_HAS_IP))
		decide_style(placer, frames, sample->frame_count);
	for (struct frame *frame = frames; frame < frames + sample->frame_count; frame++) {
		frame->address = is_offset(placer, frame)
					 ? place_offset(placer, frame, &sample->flags)
					 : place(placer, &placing->windows, frame->address);
		frame->path = (struct span){0};
	}
	placing->offset_like = offset_like;
}

/* Whether the data mapping is the file's own, or the .bss that follows it. */
static bool belongs_to(const struct address_space *data, const struct mapping *region,
		       const char *path)
{
	if (region->region == REGION_ANONYMOUS_DATA)
		region = address_space_find(data, region->start - 1);
	return region && region->region == REGION_FILE_DATA && region->path == path;
}

static void place_data(struct placer *placer, const struct process *process, struct sample *sample)
{
	uint64_t kernel;
	const struct mapping *code = find_code(placer, sample->ip, &kernel);
	const struct mapping *region =
		process ? address_space_find(process->data, sample->data) : NULL;
	const struct mapping *other_code = find_own(placer, sample->data);

	if (!sample->data) {
		sample->flags &= ~(uint32_t)SAMPLE_HAS_DATA;
		return;
	}
	if (code && process && region && belongs_to(process->data, region, code->path))
		sample->flags |= SAMPLE_DATA_INSIDE;
	else if (!code || region || (other_code && other_code->module != code->module))
		sample->flags |= SAMPLE_DATA_OUTSIDE;
	sample->data =
		code && !(sample->flags & SAMPLE_DATA_OUTSIDE) ? sample->data + code->bias : 0;
}

static bool holds_frame(const struct address_space *code, const struct frame *frame)
{
	return span_empty(frame->path)
		       ? address_space_find(code, frame->address)
		       : address_space_find_named(code, module_path_of(frame->path));
}

/* An exec is reported while the kernel is still at it, called from the old program. */
static const struct address_space *code_of(struct process *process, const struct batch *batch,
					   const struct sample *sample)
{
	for (uint32_t i = 0; process->before_exec && i < sample->frame_count; i++) {
		const struct frame *frame = &batch->frames.items[sample->first_frame + i];

		if (frame->address >> 63)
			continue;
		if (!i || holds_frame(process->code, frame))
			address_space_release(&process->before_exec);
		else if (holds_frame(process->before_exec, frame))
			return process->before_exec;
		break;
	}
	return process->code;
}

void place_sample(struct placing *placing, struct mappings *mappings, struct process *process,
		  struct batch *batch, struct sample *sample)
{
	struct placer placer = {.placing = placing, .mappings = mappings};

	if (sample->tid == PID_UNKNOWN) {
		placer.agreement = &mappings->agreement;
		agreement_update(placer.agreement, &mappings->tasks);
		placer.has_code = placer.agreement->spaces.count;
		placer.offset_limit = placer.agreement->offset_limit;
	} else if (process && (placer.code = code_of(process, batch, sample))) {
		placer.has_code = true;
		placer.offset_limit = placer.code->offset_limit;
	}
	const void *scope = placer.agreement ? (const void *)placer.agreement : placer.code;

	if (placing->windows_of != scope)
		placing->windows = (struct windows){0};
	placing->windows_of = scope;
	if (!placer.has_code && !mappings->supplied)
		sample->flags |= SAMPLE_NO_MAPPINGS;
	if (sample->entry_count)
		place_entries(&placer, batch->entries.items + sample->first_entry,
			      sample->entry_count);
	if (sample->frame_count)
		place_frames(&placer, sample, batch->frames.items + sample->first_frame);
	if ((sample->flags & SAMPLE_HAS_DATA) && (sample->flags & SAMPLE_HAS_IP))
		place_data(&placer, process, sample);
	if (sample->flags & SAMPLE_HAS_IP)
		sample->ip = place(&placer, &placing->windows, sample->ip);
	placing->addresses +=
		2 * sample->entry_count + sample->frame_count + !!(sample->flags & SAMPLE_HAS_IP);
	sample->flags |= SAMPLE_PLACED;
}
