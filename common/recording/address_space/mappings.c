#include "recording/address_space/mappings.h"

#include <limits.h>

#include "binary/elf_file.h"

void mapping_list_add_binary(mapping_list *list, const char *value)
{
	const char *at = strrchr(value, '@');
	struct span base_text = span_of(at ? at + 1 : "");
	uint64_t base = 0;
	struct elf_file file;
	char room[PATH_MAX];

	span_take(&base_text, "0x");
	bool has_base = at && span_to_hex(base_text, &base);
	char *path = xspandup((struct span){value, has_base ? at : strchr(value, '\0')});

	elf_file_open(&file, path);
	if (!file.segments.count)
		die("%s has no segments to map", printable(path));
	const struct elf_segment *first = file.segments.items;
	uint64_t bias = has_base ? base - (first->vaddr - first->file_off) : 0;

	ARRAY_EACH(segment, file.segments)
		if (segment->executable)
			*ARRAY_PUSH(*list) = (struct mapping_event){
				.start = segment->vaddr + bias,
				.length = segment->file_size,
				.offset = segment->file_off,
				.id = file.id,
				.path = span_of(xstrdup(realpath(path, room) ? room : path)),
			};
	elf_file_release(&file);
	free(path);
}

static bool is_heap_or_stack(struct span path)
{
	return span_starts(path, "[heap") || span_starts(path, "[stack");
}

static bool is_file(const struct mapping_event *event, struct span path)
{
	static const char *const fileless[] = {
		"//",	 "/dev/zero", "/anon_hugepage", "/SYSV",    "/memfd:", "/tmp/perf-",
		"[anon", "[heap",     "[stack",		"[uprobes", "[vvar",   "anon_inode:",
	};

	if (span_starts(path, "/tmp/perf-") && !span_ends(path, ".map"))
		return true;
	for (size_t i = 0; i < COUNT_OF(fileless) && !event->id.size; i++)
		if (span_starts(path, fileless[i]))
			return false;
	return !span_empty(path);
}

static struct mapping extent_of(const struct mapping_event *event)
{
	return (struct mapping){
		.start = event->start,
		.end = event->start + MIN(event->length, UINT64_MAX - event->start),
		.bias = event->offset - event->start,
		.owner = event->pid,
	};
}

/* Returns false if nothing is left of it within the offsets that a dsoff can hold. */
static bool make_code(struct mappings *mappings, const struct mapping_event *event,
		      struct span path, struct span space, struct mapping *mapping)
{
	uint64_t offset = mapping->start + mapping->bias;

	if (offset >= DSOFF_OFFSET_LIMIT || mapping->start >= mapping->end)
		return false;
	mapping->end =
		mapping->start + MIN(mapping->end - mapping->start, DSOFF_OFFSET_LIMIT - offset);
	mapping->module = catalog_module(&mappings->catalog, path, space, event);
	mapping->path = catalog_path(&mappings->catalog, path);
	mapping->region = event->use == MAPPING_HINT ? REGION_HINTED_CODE : REGION_CODE;
	return true;
}

/*
 * [0xffffffff9a000000(0x1400000) @ 0xffffffff9a000000]: x [kernel.kallsyms]_text
 * What stands for the offset is the runtime address of the symbol in the name. Distances from it
 * are the same wherever KASLR put the kernel. Old recordings have junk for the start.
 */
static void add_kernel(struct mappings *mappings, const struct mapping_event *event)
{
	struct mapping mapping = extent_of(event);
	struct span path = module_path_of(event->path), symbol = path, space = span_of(SPACE_FILE);

	if (span_take(&symbol, KERNEL_PATH)) {
		uint64_t origin = event->offset ? event->offset : event->start;

		if (!origin)
			return;
		path = span_of(KERNEL_PATH);
		space = span_empty(symbol) ? span_of("_text") : symbol;
		mapping.start = origin;
		mapping.end = mapping.end > origin ? mapping.end : UINT64_MAX;
		mapping.bias = -origin;
	}
	if (mapping.start && make_code(mappings, event, path, space, &mapping))
		address_space_map(&mappings->kernel, &mapping);
}

/*
 * Maps `mapping` without losing sight of what was there: the parts that another file claims too
 * are disputed. Inherited mappings just give way. Returns whether any part is disputed.
 */
static bool map_beside(struct address_space **space, const struct mapping *mapping)
{
	ARRAY(struct mapping) disputes = {0};

	for (const struct mapping *old = address_space_seek(*space, mapping->start);
	     old && old->start < mapping->end; old = address_space_seek(*space, old->end)) {
		if (!mappings_agree(old, mapping) && old->owner == mapping->owner &&
		    old->region != REGION_JIT_CODE)
			*ARRAY_PUSH(disputes) =
				(struct mapping){.start = MAX(old->start, mapping->start),
						 .end = MIN(old->end, mapping->end),
						 .owner = old->owner,
						 .region = REGION_DISPUTED};
	}
	bool disputed = disputes.count;

	address_space_map(space, mapping);
	ARRAY_EACH(dispute, disputes)
		address_space_map(space, dispute);
	ARRAY_RELEASE(disputes);
	return disputed;
}

static void add_hint(struct mappings *mappings, struct process *process,
		     const struct mapping_event *event)
{
	struct mapping mapping = extent_of(event);
	struct span path = module_path_of(event->path);

	if (process->has_real_mappings || !is_file(event, path) ||
	    !make_code(mappings, event, path, span_of(SPACE_FILE), &mapping))
		return;
	const struct mapping *known = address_space_find(process->code, mapping.start);

	if (known && mappings_agree(known, &mapping))
		return;
	address_space_map(&process->code, &mapping);
	mappings->agreement.is_current = false;
}

static void add_data(struct mappings *mappings, struct process *process,
		     const struct mapping_event *event, struct span path)
{
	struct mapping mapping = extent_of(event);

	mapping.region = is_heap_or_stack(path) ? REGION_HEAP_OR_STACK : REGION_ANONYMOUS_DATA;
	if (is_file(event, path)) {
		mapping.region = REGION_FILE_DATA;
		mapping.path = catalog_path(&mappings->catalog, path);
	}
	address_space_map(&process->data, &mapping);
}

/* It goes around files: code that is copied onto huge pages shows as anonymous memory too. */
static void add_jit(struct mappings *mappings, struct process *process, struct mapping whole)
{
	struct jit_module jit = jit_module_holding(process->pid, whole.start);
	uint64_t end = whole.start + MIN(whole.end - whole.start, JIT_MODULE_STEP);
	struct mapping part = {.start = whole.start,
			       .bias = -jit.base,
			       .module = catalog_jit_module(&mappings->catalog, jit),
			       .owner = whole.owner,
			       .region = REGION_JIT_CODE};

	while (part.start < end) {
		const struct mapping *next = address_space_seek(process->code, part.start);
		bool is_taken = next && next->start <= part.start;

		part.end = next ? MIN(end, is_taken ? next->end : next->start) : end;
		if (!is_taken || (next->region == REGION_JIT_CODE && next->module != part.module))
			address_space_map(&process->code, &part);
		part.start = part.end;
	}
	mappings->agreement.is_current = false;
}

void mappings_add(struct mappings *mappings, const struct mapping_event *event)
{
	struct mapping mapping = extent_of(event);
	struct span path = module_path_of(event->path);

	if (event->pid == -1 && event->use != MAPPING_HINT) {
		add_kernel(mappings, event);
		return;
	}
	struct process *process = tasks_meet(&mappings->tasks, event->pid, event->tid)->process;

	if (event->use == MAPPING_HINT) {
		add_hint(mappings, process, event);
		return;
	}
	process->has_real_mappings = true;
	if (mapping.start == mapping.end)
		return;
	if (event->use == MAPPING_DATA && (mappings->follows & FOLLOW_DATA))
		add_data(mappings, process, event, path);
	else if (mappings->follows & FOLLOW_DATA)
		address_space_unmap(&process->data, mapping.start, mapping.end);
	if (!is_file(event, path)) {
		catalog_pass_over(&mappings->catalog, event);
		if ((mappings->follows & FOLLOW_JIT) && event->use == MAPPING_CODE &&
		    !is_heap_or_stack(path))
			add_jit(mappings, process, mapping);
		return;
	}
	mappings->agreement.is_current = false;
	if (event->use == MAPPING_DATA) {
		if (!mappings->tasks.unordered)
			address_space_unmap(&process->code, mapping.start, mapping.end);
	} else if (!make_code(mappings, event, path, span_of(SPACE_FILE), &mapping)) {
		address_space_unmap(&process->code, mapping.start, mapping.end);
	} else if (!mappings->tasks.unordered) {
		address_space_map(&process->code, &mapping);
	} else if (map_beside(&process->code, &mapping) && !mappings->disputed_path) {
		mappings->disputed_path = mapping.path;
	}
}

void mappings_start(struct mappings *mappings)
{
	ARRAY_EACH(event, *mappings->to_supply) {
		struct mapping mapping = extent_of(event);

		if (make_code(mappings, event, event->path, span_of(SPACE_FILE), &mapping))
			address_space_map(&mappings->supplied, &mapping);
	}
}

void mappings_end(struct mappings *mappings)
{
	if (mappings->disputed_path)
		warning("%s was mapped where another file had been, and without their order the samples "
			"there cannot be placed; print mappings and samples in one run of perf script, or record Arm SPE with timestamps",
			printable(mappings->disputed_path));
	if (mappings->tasks.retire) {
		mappings->tasks.retire(mappings->tasks.retire_context, -1, mappings->kernel);
		mappings->tasks.retire(mappings->tasks.retire_context, PID_UNKNOWN,
				       mappings->supplied);
	}
	tasks_clear(&mappings->tasks);
	catalog_end_recording(&mappings->catalog);
	address_space_release(&mappings->kernel);
	address_space_release(&mappings->supplied);
	agreement_release(&mappings->agreement);
	mappings->disputed_path = NULL;
}
