#include "resolve/resolved_profile.h"

#include <stdatomic.h>

#include "base/parallel.h"

enum {
	TRACES_PER_TASK = 8192
};

static struct trace trace_of(const struct resolved_profile *resolved, uint32_t index)
{
	struct record record = record_as_trace(&resolved->profile->records.items[index]);
	const struct target *target = &resolved->target;
	struct trace trace = {
		.from = target_vaddr(target, record.from_module, record.from),
		.to = target_vaddr(target, record.to_module, record.to),
		.end = record.range == RANGE_TO_END
			       ? target_vaddr(target, record.to_module, record.end)
			       : OUTSIDE,
		.count = record.count,
		.mispredicts = record.mispredicts,
		.record = index,
		.kind = record.kind,
		.has_range = record.range != RANGE_UNKNOWN,
	};

	if (trace.kind == KIND_DECLARED_RET && trace.from == OUTSIDE)
		trace.kind = KIND_RETURNED;
	return trace;
}

struct resolving {
	const struct resolved_profile *resolved;
	trace_list *traces; /* of which only `record` is set yet */
};

/* Records are sorted by their source, so most share it with the one before. */
static void resolve_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct resolving *job = context;
	const struct elf_file *file = job->resolved->target.file;
	uint64_t decoded = OUTSIDE;
	enum flow flow = FLOW_INVALID;

	(void)thread;
	for (size_t i = first; i < end; i++) {
		struct trace *trace = &job->traces->items[i];

		*trace = trace_of(job->resolved, trace->record);
		if (file && trace->from != decoded)
			flow = trace->from == OUTSIDE ? FLOW_INVALID
						      : instruction_at(file, trace->from).flow;
		decoded = trace->from;
		trace->flow = flow;
	}
}

/* A branch between two of the binary's modules is listed under both, and taken under its source. */
static void list_records(struct resolved_profile *resolved, uint32_t module)
{
	const record_indexes *indexes = &resolved->profile->by_module.items[module];

	ARRAY_EACH(index, *indexes) {
		const struct record *record = &resolved->profile->records.items[*index];
		trace_list *traces = &resolved->traces[record->type];

		if (record->from_module != module &&
		    target_module(&resolved->target, record->from_module))
			continue;
		ARRAY_RESERVE(*traces, indexes->count - (size_t)(index - indexes->items));
		traces->items[traces->count++].record = *index;
	}
}

static void resolve_target(struct resolved_profile *resolved)
{
	ARRAY_EACH(module, resolved->target.modules)
		list_records(resolved, module->number);
	for (trace_list *traces = resolved->traces; traces < resolved->traces + RECORD_TYPES;
	     traces++)
		parallel_ranges(traces->count, TRACES_PER_TASK, resolve_some,
				&(struct resolving){resolved, traces});
}

void resolve_on_binary(struct resolved_profile *resolved, struct binary *binary,
		       const struct resolve_settings *settings)
{
	resolved->binary = binary;
	resolved->target.file = &binary->file;
	target_bind(&resolved->target, resolved->profile, settings);
	resolve_target(resolved);
}

static void require_findable(const struct module *module, bool strict)
{
	if (!module->space)
		die("its module line is missing");
	if (space_is_of_names(module->space))
		die("none were found when it was folded");
	if (module->id.size)
		return;
	if (!module->path[0])
		die("neither a path nor a build id was recorded");
	if (module->path[0] != '/')
		die("it is not a file");
	if (strict)
		die("no build id was recorded, and --strict wants one");
}

void resolve_on_found_binary(struct resolved_profile *resolved, uint32_t module,
			     struct binary *binary, const struct resolve_settings *settings)
{
	static atomic_flag has_warned = ATOMIC_FLAG_INIT;
	const struct module *wanted = modules_at(&resolved->profile->modules, module);

	require_findable(wanted, settings->strict);
	binary_locate(binary, wanted->path, &wanted->id, &settings->search);
	if (!wanted->id.size && !atomic_flag_test_and_set(&has_warned))
		warning("modules with no build id, such as '%s', are found by path alone",
			printable(wanted->path));
	resolved->binary = binary;
	resolved->target.file = &binary->file;
	target_add(&resolved->target, module, wanted, &settings->search);
	resolve_target(resolved);
}

void resolve_on_module(struct resolved_profile *resolved, uint32_t module)
{
	target_add(&resolved->target, module, modules_at(&resolved->profile->modules, module),
		   NULL);
	resolve_target(resolved);
}

void resolved_profile_release(struct resolved_profile *resolved)
{
	for (int type = 0; type < RECORD_TYPES; type++)
		ARRAY_RELEASE(resolved->traces[type]);
	target_release(&resolved->target);
	*resolved = (struct resolved_profile){.profile = resolved->profile};
}

unsigned resolved_types(const struct resolved_profile *resolved)
{
	unsigned types = 0;

	for (int type = 0; type < RECORD_TYPES; type++)
		types |= resolved->traces[type].count ? RECORDS_OF(type) : 0;
	return types;
}

enum record_type records_choose(unsigned usable, enum record_type wanted)
{
	static const enum record_type richest_first[] = {RECORD_CONTEXT, RECORD_TRACE, RECORD_STACK,
							 RECORD_IP};

	for (size_t i = 0; i < COUNT_OF(richest_first); i++)
		if (usable & RECORDS_OF(richest_first[i]) &&
		    (wanted == RECORD_ANY || wanted == richest_first[i]))
			return richest_first[i];
	return RECORD_ANY;
}
