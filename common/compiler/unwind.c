#include "compiler/unwind.h"

#include "binary/debug_info.h"
#include "compiler/counts.h"

enum {
	NO_CALLERS = 0
};

/* What all threads share. */
static struct {
	struct sweep code;
	struct debug_info *debug; /* or NULL */
	pthread_mutex_t debug_lock;
} binary = {.debug_lock = PTHREAD_MUTEX_INITIALIZER};

/* An address in both its forms. Outside the binary's instructions, `vaddr` is OUTSIDE. */
struct point {
	uint64_t vaddr, spot;
	unsigned mark;
};

/* A list of callers: a call, within another list. Lists are numbered from 1. */
struct link {
	uint64_t outer, call_spot;
};

/* A caller on the stack that is being unwound, and the list that ends with it. */
struct caller {
	uint64_t vaddr; /* OUTSIDE for any number of frames elsewhere; 0 if it is no call */
	uint32_t list;
};

/* The key of a count. It has no padding, since its bytes are hashed. */
struct item {
	uint64_t from_spot, to_spot;
	uint32_t list, kind;
};

struct unwinder {
	ARRAY(struct target_module) modules; /* by number, as far as batches have shown them */
	ARRAY(bool) is_other_build;
	struct map unsure; /* by address: 1 + whether a chain cannot be trusted there */
	struct names links;
	struct counters items;
	ARRAY(struct caller) stack; /* outermost first */
	ARRAY(struct point) calls;  /* of the chain, innermost first */
};

void unwind_begin(const struct elf_file *file)
{
	sweep_init(&binary.code, file);
	if (debug_info_present(file))
		binary.debug = debug_info_open(file);
	else if (!binary.code.symbols.list.count)
		die("%s is stripped, so its functions are unknown; name its debug file with --debug-binary",
		    printable(file->path));
}

void unwind_end(void)
{
	debug_info_close(binary.debug);
	sweep_release(&binary.code);
}

static void *start(void)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	*ARRAY_PUSH(unwinder->modules) = (struct target_module){0};
	*ARRAY_PUSH(unwinder->is_other_build) = false;
	return unwinder;
}

static void learn_modules(struct unwinder *unwinder, const struct batch *batch)
{
	while (unwinder->modules.count <= batch->modules.count) {
		const struct module *module = &batch->modules.items[unwinder->modules.count - 1];
		enum fit fit = module_fit(module, binary.code.file);

		*ARRAY_PUSH(unwinder->is_other_build) = fit == FIT_OTHER_BUILD;
		*ARRAY_PUSH(unwinder->modules) =
			fit > FIT_OTHER_BUILD ? target_module_of(module, binary.code.file)
					      : (struct target_module){0};
	}
}

static struct point point_at(const struct unwinder *unwinder, uint64_t spot)
{
	struct target target = {binary.code.file, unwinder->modules.items};
	struct point point = {.spot = spot & ~SPOT_KERNEL};

	if (target_vaddr(&target, spot_module(spot), spot_offset(spot), &point.vaddr))
		point.mark = sweep_mark(&binary.code, point.vaddr);
	return point.mark ? point : (struct point){OUTSIDE};
}

/* The call that returns to a point, which is outside if the point is. With none, `vaddr` is 0. */
static struct point call_before(struct point point)
{
	if (point.vaddr == OUTSIDE)
		return point;
	uint64_t call = sweep_call_before(&binary.code, point.vaddr);

	return (struct point){call, point.spot - (point.vaddr - call)};
}

struct prologue_query {
	uint64_t vaddr, before;
	bool answer;
};

static bool starts_function(uint64_t vaddr)
{
	if (binary.debug) {
		const struct function_part *part = debug_info_part(binary.debug, vaddr);

		return part && part->start == vaddr;
	}
	const struct symbols *symbols = &binary.code.symbols;
	size_t index = symbols_from(symbols, vaddr);

	return index < symbols->list.count && symbols->list.items[index].vaddr == vaddr &&
	       symbols->list.items[index].type == STT_FUNC;
}

static void answer_query(void *context)
{
	struct prologue_query *query = context;

	query->answer = starts_function(query->vaddr) || starts_function(query->before);
}

static bool is_in_prologue(uint64_t vaddr)
{
	struct prologue_query query = {vaddr, sweep_before(&binary.code, vaddr)};
	struct failure failure;

	pthread_mutex_lock(&binary.debug_lock);
	bool answered = attempt(answer_query, &query, &failure);

	pthread_mutex_unlock(&binary.debug_lock);
	if (!answered)
		die("%s", failure.message);
	return query.answer;
}

/* At either end of a function its frame is not in place, so the chain lacks its caller. */
static bool is_unsure(struct unwinder *unwinder, struct point ip)
{
	if (ip.vaddr == OUTSIDE)
		return false;

	uint64_t *known = map_insert(&unwinder->unsure, ip.vaddr);
	unsigned next = sweep_mark(&binary.code, ip.vaddr + (ip.mark & MARK_LENGTH));

	if (!*known)
		*known = 1 + ((ip.mark | next) & MARK_RETURN || is_in_prologue(ip.vaddr));
	return *known - 1;
}

#define BYTES_OF(object) ((struct span){(const char *)&(object), (const char *)(&(object) + 1)})

static uint32_t current_list(const struct unwinder *unwinder)
{
	return unwinder->stack.count ? unwinder->stack.items[unwinder->stack.count - 1].list
				     : NO_CALLERS;
}

/* The compiler cannot see through other modules, so a context starts afresh inside each. */
static void push_caller(struct unwinder *unwinder, struct point call)
{
	struct link link = {current_list(unwinder), call.spot};
	struct caller caller = {call.vaddr, (uint32_t)link.outer};

	if (call.vaddr == OUTSIDE)
		caller.list = NO_CALLERS;
	else if (call.vaddr)
		caller.list = 1 + names_add(&unwinder->links, BYTES_OF(link));
	*ARRAY_PUSH(unwinder->stack) = caller;
}

/* The chain ends at a frame that follows no call, since it has gone astray there. */
static void load_chain(struct unwinder *unwinder, const struct frame *frames, size_t count)
{
	bool was_outside = point_at(unwinder, frames[0].address).vaddr == OUTSIDE;

	unwinder->calls.count = unwinder->stack.count = 0;
	for (size_t i = 1; i < count; i++) {
		struct point call = call_before(point_at(unwinder, frames[i].address));

		if (!call.vaddr)
			break;
		if (call.vaddr != OUTSIDE || !was_outside)
			*ARRAY_PUSH(unwinder->calls) = call;
		was_outside = call.vaddr == OUTSIDE;
	}
	while (unwinder->calls.count)
		push_caller(unwinder, unwinder->calls.items[--unwinder->calls.count]);
}

/* Changes the callers to what they were before a branch. */
static void undo_branch(struct unwinder *unwinder, struct point from, struct point to)
{
	bool enters = from.vaddr == OUTSIDE;
	struct point call = enters || from.mark & MARK_RETURN ? call_before(to) : (struct point){0};
	size_t depth = unwinder->stack.count;

	if (from.mark & MARK_RETURN || (enters && call.vaddr))
		push_caller(unwinder, call);
	else if ((enters || from.mark & MARK_CALL) && depth &&
		 unwinder->stack.items[depth - 1].vaddr == from.vaddr)
		unwinder->stack.count--;
}

static void count_item(struct unwinder *unwinder, enum kind kind, struct point from,
		       struct point to, uint64_t repeats)
{
	struct item item = {from.spot, to.spot,
			    from.vaddr == OUTSIDE ? NO_CALLERS : current_list(unwinder), kind};

	counters_add(&unwinder->items, BYTES_OF(item), repeats);
}

/* False if the code cannot have run from one to the other, as when an interrupt came between. */
static bool count_range(struct unwinder *unwinder, struct point first, struct point last,
			uint64_t repeats)
{
	if (first.vaddr == OUTSIDE || last.vaddr == OUTSIDE)
		return first.vaddr == last.vaddr;
	if (spot_module(first.spot) != spot_module(last.spot) ||
	    !sweep_runs_straight(&binary.code, first.vaddr, last.vaddr))
		return false;
	count_item(unwinder, KIND_RANGE, first, last, repeats);
	return true;
}

/* Returns whether any entry touches the binary. After a gap, the callers are unknown for good. */
static bool unwind_entries(struct unwinder *unwinder, const struct entry *entries,
			   const struct sample *sample)
{
	struct point newer = {0};
	bool has_gap = false;

	for (const struct entry *entry = entries; entry < entries + sample->entry_count; entry++) {
		struct point from = point_at(unwinder, entry->from),
			     to = point_at(unwinder, entry->to);

		if (entry->wrong_path || (from.vaddr == OUTSIDE && to.vaddr == OUTSIDE))
			continue;
		if (newer.vaddr && !count_range(unwinder, to, newer, sample->repeats))
			has_gap = true;
		if (has_gap)
			unwinder->stack.count = 0;
		else
			undo_branch(unwinder, from, to);
		if (to.vaddr != OUTSIDE)
			count_item(unwinder, KIND_BRANCH, from, to, sample->repeats);
		newer = from;
	}
	return newer.vaddr;
}

static const char *why_elsewhere(const struct unwinder *unwinder, const struct entry *entries,
				 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (unwinder->is_other_build.items[spot_module(entries[i].to)])
			return "other-build";
	return "other-module";
}

static const char *count(void *counter, const struct batch *batch, const struct sample *sample)
{
	struct unwinder *unwinder = counter;

	if (!sample->entry_count)
		return "no-stack";
	if (!sample->frame_count)
		return "no-chain";

	const struct frame *frames = batch->frames.items + sample->first_frame;
	const struct entry *entries = batch->entries.items + sample->first_entry;

	learn_modules(unwinder, batch);
	if (is_unsure(unwinder, point_at(unwinder, frames[0].address)))
		return "prologue";
	load_chain(unwinder, frames, sample->frame_count);
	if (!unwind_entries(unwinder, entries, sample))
		return why_elsewhere(unwinder, entries, sample->entry_count);
	return NULL;
}

/* Writes the innermost `room` calls of a list, which is not empty. */
static void put_list(struct buffer *text, const struct names *links, uint64_t list, unsigned room)
{
	struct link link;

	memcpy(&link, links->texts.items[list - 1].at, sizeof(link));
	if (link.outer != NO_CALLERS && room > 1) {
		put_list(text, links, link.outer, room - 1);
		buffer_put_char(text, ',');
	}
	buffer_put(text, "0x");
	buffer_put_hex(text, spot_offset(link.call_spot), 8);
}

static uint32_t add_callers(struct profile *profile, const struct names *links, uint32_t list)
{
	struct buffer text = {0};

	if (list == NO_CALLERS)
		buffer_put(&text, "-");
	else
		put_list(&text, links, list, CALLERS_LIMIT);

	uint32_t number = names_add(&profile->callers, buffer_span(&text));

	buffer_release(&text);
	return number;
}

static void add_records(struct profile *profile, const struct unwinder *unwinder)
{
	uint32_t *numbers = xcalloc(unwinder->links.texts.count + 1, sizeof(*numbers)); /* plus 1 */

	for (size_t i = 0; i < unwinder->items.counts.count; i++) {
		struct item item;

		memcpy(&item, unwinder->items.names.texts.items[i].at, sizeof(item));
		if (!numbers[item.list])
			numbers[item.list] = 1 + add_callers(profile, &unwinder->links, item.list);

		uint32_t module = spot_module(item.to_spot);

		profile_add(profile, &(struct record){
					     .type = RECORD_CONTEXT,
					     .kind = (uint8_t)item.kind,
					     .count = unwinder->items.counts.items[i],
					     .from_module = item.from_spot ? module : MODULE_NONE,
					     .from = spot_offset(item.from_spot),
					     .to_module = module,
					     .to = spot_offset(item.to_spot),
					     .callers = numbers[item.list] - 1,
				     });
	}
	free(numbers);
}

static void finish(void *counter, struct profile *profile)
{
	struct unwinder *unwinder = counter;

	add_records(profile, unwinder);
	ARRAY_RELEASE(unwinder->modules);
	ARRAY_RELEASE(unwinder->is_other_build);
	map_release(&unwinder->unsure);
	names_release(&unwinder->links);
	counters_release(&unwinder->items);
	ARRAY_RELEASE(unwinder->stack);
	ARRAY_RELEASE(unwinder->calls);
	free(unwinder);
}

static const char *explain(const char *reason)
{
	if (!strcmp(reason, "no-stack"))
		return "the samples have no branch stacks; record with 'perf record -g -j any,u' and print with 'perf script -F pid,ip,dso,brstack'";
	if (!strcmp(reason, "no-chain"))
		return "the samples have no call chains; record with 'perf record -g -j any,u' and print with 'perf script -F pid,ip,dso,brstack', or fold with pa-brstack for a flat profile";
	if (!strcmp(reason, "other-build"))
		return "the recording is of another build of the binary; use the one that ran, or --ignore-build-id";
	if (!strcmp(reason, "other-module"))
		return "no branch is in the binary; 'pa-brstack | pa-report' shows where they are, and --module KEY names a binary that ran under another name";
	return NULL;
}

const struct fold unwind_fold = {
	.name = "unwind",
	.feeds = RECORD_CONTEXT,
	.needs_frames = true,
	.start = start,
	.count = count,
	.finish = finish,
	.explain = explain,
};
