#include "compiler/unwind_points.h"

#include "compiler/program.h"

#define CALL_UNKNOWN UINT32_MAX

void point_source_init(struct point_source *source, const struct elf_file *file)
{
	*source = (struct point_source){.debug_lock = PTHREAD_MUTEX_INITIALIZER};
	sweep_init(&source->code, file);
	if (debug_info_present(file))
		source->debug = debug_info_open(file);
	else if (!source->code.symbols.list.count)
		die("%s is stripped, so its functions are unknown; name its debug file with --debug-binary",
		    printable(file->path));
	source->trusts_symbols = !source->debug || program_dialect(file, false) == DIALECT_PROBES;
}

void point_source_release(struct point_source *source)
{
	debug_info_close(source->debug);
	sweep_release(&source->code);
}

static bool starts_function(const struct point_source *source, uint64_t vaddr)
{
	const struct function_part *part =
		source->debug ? debug_info_part(source->debug, vaddr) : NULL;
	const struct symbols *symbols = &source->code.symbols;
	size_t index = symbols_from(symbols, vaddr);

	if (part || !source->trusts_symbols || index == symbols->list.count)
		return part && part->start == vaddr;

	const struct symbol *symbol = &symbols->list.items[index];

	return symbol->vaddr == vaddr && symbol->type == STT_FUNC && symbol->size;
}

struct prologue_query {
	const struct point_source *source;
	uint64_t vaddr, before;
	bool answer;
};

static void answer_query(void *context)
{
	struct prologue_query *query = context;

	query->answer = starts_function(query->source, query->vaddr) ||
			starts_function(query->source, query->before);
}

/* The lock must not stay with a thread that dies on bad DWARF. */
static bool is_in_prologue(struct point_source *source, uint64_t vaddr)
{
	struct prologue_query query = {source, vaddr, sweep_before(&source->code, vaddr)};
	struct failure failure;

	pthread_mutex_lock(&source->debug_lock);
	bool answered = attempt(answer_query, &query, &failure);

	pthread_mutex_unlock(&source->debug_lock);
	if (!answered)
		die("%s", failure.message);
	return query.answer;
}

void points_init(struct points *points, struct point_source *source)
{
	*points = (struct points){source};
	*ARRAY_PUSH(points->list) = (struct point){0};
	*ARRAY_PUSH(points->list) = (struct point){.vaddr = OUTSIDE, .call_before = POINT_OUTSIDE};
	*ARRAY_PUSH(points->modules) = (struct target_module){0};
}

void points_release(struct points *points)
{
	ARRAY_RELEASE(points->list);
	ARRAY_RELEASE(points->modules);
	ARRAY_RELEASE(points->seen);
	map_release(&points->numbers);
}

void points_learn_modules(struct points *points, const struct batch *batch)
{
	const struct elf_file *file = points->source->code.file;

	while (points->modules.count <= batch->modules.count) {
		const struct module *module = &batch->modules.items[points->modules.count - 1];

		struct target_module placed = {0};

		if (module_fit(module, file) > FIT_OTHER_BUILD)
			placed = target_module_of(module, file);
		*ARRAY_PUSH(points->seen) = *module;
		*ARRAY_PUSH(points->modules) = placed;
	}
}

/* Leaves the call before it unknown, so that a long row of calls is not followed to its start. */
static uint32_t number_spot(struct points *points, uint64_t spot)
{
	uint64_t *number = map_insert(&points->numbers, spot);
	struct sweep *code = &points->source->code;
	struct target target = {code->file, points->modules.items};
	struct point point = {spot, .call_before = CALL_UNKNOWN};

	if (*number)
		return (uint32_t)*number;
	*number = POINT_OUTSIDE;
	if (target_vaddr(&target, spot_module(spot), spot_offset(spot), &point.vaddr))
		point.mark = (uint8_t)sweep_mark(code, point.vaddr);
	if (point.mark) {
		unsigned next = sweep_mark(code, point.vaddr + (point.mark & MARK_LENGTH));

		point.lacks_frame = (point.mark | next) & MARK_RETURN ||
				    is_in_prologue(points->source, point.vaddr);
		*number = points->list.count;
		*ARRAY_PUSH(points->list) = point;
	}
	return (uint32_t)*number;
}

uint32_t points_find(struct points *points, uint64_t spot)
{
	if (!points->modules.items[spot_module(spot)].owned)
		return POINT_OUTSIDE;

	const uint64_t *known = map_find(&points->numbers, spot);
	uint32_t number = known ? (uint32_t)*known : number_spot(points, spot);

	if (points->list.items[number].call_before == CALL_UNKNOWN) {
		uint64_t vaddr = points->list.items[number].vaddr;
		uint64_t call = sweep_call_before(&points->source->code, vaddr);
		uint32_t before = call ? number_spot(points, spot - (vaddr - call)) : POINT_NONE;

		points->list.items[number].call_before = before;
	}
	return number;
}
