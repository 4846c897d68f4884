#include "aggregate/unwind.h"

#include "aggregate/unwind_table.h"
#include "base/parallel.h"
#include "base/timing.h"

/* A caller on the stack that is being unwound, and the list that ends with it. */
struct caller {
	uint32_t call; /* POINT_OUTSIDE for any number of frames elsewhere */
	uint32_t outer, list;
};

struct unwinder {
	struct context_table table;
	ARRAY(struct caller) stack; /* outermost first; past `depth`, what stood there last */
	size_t depth;
	struct map elsewhere; /* samples that miss the binary, by module */
	double seconds;
};

static void *start(void *unwinding, const struct fold_settings *settings)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	(void)settings;
	context_table_init(&unwinder->table, unwinding);
	return unwinder;
}

static const struct point *point(const struct unwinder *unwinder, uint32_t number)
{
	return &unwinder->table.points.list.items[number];
}

static struct caller innermost(const struct unwinder *unwinder)
{
	size_t depth = unwinder->depth;

	return depth ? unwinder->stack.items[depth - 1] : (struct caller){.call = POINT_NONE};
}

/* The compiler cannot see through other modules, so a list starts afresh inside each. */
static void push_call(struct unwinder *unwinder, uint32_t call)
{
	uint32_t outer = innermost(unwinder).list;

	if (unwinder->depth == unwinder->stack.count)
		*ARRAY_PUSH(unwinder->stack) = (struct caller){0};

	struct caller *caller = &unwinder->stack.items[unwinder->depth++];

	/* Successive samples share their outer frames. */
	if (caller->call == call && caller->outer == outer)
		return;
	*caller = (struct caller){call, outer, call == POINT_NONE ? outer : NO_CALLERS};
	if (call != POINT_NONE && call != POINT_OUTSIDE)
		caller->list = context_table_list(&unwinder->table, outer, call);
}

/*
 * Each entry undoes one call at most. Beyond those, a frame in another module hides the rest,
 * which in a deep chain is most of it.
 */
static size_t frames_in_reach(struct unwinder *unwinder, const struct frame *frames,
			      const struct sample *sample)
{
	size_t callers = 0;

	for (size_t i = 1; i < sample->frame_count; i++) {
		if (points_find(&unwinder->table.points, frames[i].address) != POINT_OUTSIDE)
			callers++;
		else if (callers > sample->entry_count)
			return i + 1;
	}
	return sample->frame_count;
}

/* A return address that follows no call is wrong, so the frames outside it cannot be trusted. */
static void load_chain(struct unwinder *unwinder, const struct frame *frames, size_t count,
		       uint32_t ip)
{
	unwinder->depth = 0;
	while (--count) {
		uint32_t frame = points_find(&unwinder->table.points, frames[count].address);
		uint32_t call = point(unwinder, frame)->call_before;

		if (call == POINT_NONE)
			unwinder->depth = 0;
		else if (call != POINT_OUTSIDE || innermost(unwinder).call != POINT_OUTSIDE)
			push_call(unwinder, call);
	}
	if (ip == POINT_OUTSIDE && innermost(unwinder).call == POINT_OUTSIDE)
		unwinder->depth--;
}

/*
 * Changes the callers to what they were before a branch. What comes from outside is a return if it
 * lands after a call, and otherwise a call.
 */
static void undo_branch(struct unwinder *unwinder, uint32_t from, uint32_t to)
{
	uint32_t call = point(unwinder, to)->call_before;

	if (point(unwinder, from)->is_return || (from == POINT_OUTSIDE && call != POINT_NONE))
		push_call(unwinder, call);
	else if (innermost(unwinder).call == from)
		unwinder->depth--;
}

/* False if something came between its start and its branch, such as an interrupt. */
static inline bool count_leg(struct unwinder *unwinder, struct leg leg)
{
	bool is_from_outside = leg.from == POINT_OUTSIDE;
	bool has_range = context_table_note(
		&unwinder->table, is_from_outside ? NO_CALLERS : innermost(unwinder).list, leg);

	return has_range || (is_from_outside && leg.start == POINT_OUTSIDE);
}

/* Returns whether any entry touches the binary. After a gap, the callers are unknown for good. */
static bool unwind_entries(struct unwinder *unwinder, const struct branch_entry *entries,
			   const struct sample *sample)
{
	struct leg newer = {.from = POINT_NONE}; /* the next entry says where it started */
	bool has_gap = false;

	for (const struct branch_entry *entry = entries; entry < entries + sample->entry_count;
	     entry++) {
		uint32_t from = points_find(&unwinder->table.points, entry->from);
		uint32_t to = points_find(&unwinder->table.points, entry->to);

		if (entry->wrong_path || (from == POINT_OUTSIDE && to == POINT_OUTSIDE))
			continue;
		newer.start = to;
		if (newer.from != POINT_NONE && !count_leg(unwinder, newer))
			has_gap = true;
		if (has_gap)
			unwinder->depth = 0;
		else
			undo_branch(unwinder, from, to);
		newer = (struct leg){.start = POINT_NONE, .from = from, .to = to};
	}
	if (newer.from == POINT_NONE)
		return false;
	count_leg(unwinder, newer);
	context_table_count_noted(&unwinder->table, sample->repeats);
	return true;
}

static const char *unwind_sample(struct unwinder *unwinder, const struct batch *batch,
				 const struct sample *sample)
{
	const struct frame *frames = batch->frames.items + sample->first_frame;
	const struct branch_entry *entries = batch->entries.items + sample->first_entry;

	points_learn_modules(&unwinder->table.points, batch->modules.items, batch->modules.count);
	uint32_t ip = points_find(&unwinder->table.points, frames[0].address);

	if (point(unwinder, ip)->lacks_frame)
		return "prologue";
	load_chain(unwinder, frames, frames_in_reach(unwinder, frames, sample), ip);
	if (unwind_entries(unwinder, entries, sample))
		return NULL;
	*map_insert(&unwinder->elsewhere, dsoff_module(entries[0].to)) += sample->repeats;
	return "other-module";
}

static const char *count(void *counter, const struct batch *batch, const struct sample *sample)
{
	struct unwinder *unwinder = counter;

	if (!sample->entry_count)
		return "no-stack";
	if (!sample->frame_count)
		return "no-chain";
	if (sample->flags & SAMPLE_FILTERED)
		return "filtered";

	double before = timing_thread_seconds();
	const char *reason = unwind_sample(unwinder, batch, sample);

	unwinder->seconds += timing_thread_seconds() - before;
	return reason;
}

static void add_to_totals(void *context)
{
	const struct unwinder *unwinder = context;
	struct unwinding *totals = unwinder->table.points.unwinding;

	totals->seconds += unwinder->seconds;
	for (size_t i = 0; i < unwinder->table.points.seen.count; i++) {
		uint32_t module = modules_add(&totals->elsewhere.modules,
					      &unwinder->table.points.seen.items[i]);
		const uint64_t *count = map_find(&unwinder->elsewhere, i + 1);

		if (count)
			record_table_add(&totals->elsewhere.records,
					 &(struct record){.count = *count,
							  .type = RECORD_IP,
							  .from_module = module});
	}
}

static void retire(struct unwinder *unwinder)
{
	with_lock(&unwinder->table.points.unwinding->lock, add_to_totals, unwinder);
	map_release(&unwinder->elsewhere);
	context_table_release(&unwinder->table);
	ARRAY_RELEASE(unwinder->stack);
	free(unwinder);
}

static void join(void *counter, void *other)
{
	context_table_add(&((struct unwinder *)counter)->table, &((struct unwinder *)other)->table);
	retire(other);
}

static void finish(void *counter, struct profile *profile)
{
	context_table_to_records(&((struct unwinder *)counter)->table, profile);
	retire(counter);
}

struct binding {
	struct unwinding *unwinding;
	struct target target;
};

static void bind_elsewhere(void *context)
{
	struct binding *binding = context;
	struct profile *elsewhere = &binding->unwinding->elsewhere;

	profile_canonicalize(elsewhere);
	if (!elsewhere->records.count)
		die("no branch is in a mapped file; if the mappings are missing, give --map-binary");
	target_bind(&binding->target, elsewhere, binding->unwinding->settings);
	die("no branch falls on an instruction of the binary");
}

/* Never mapped, not sampled or another build: the words are those of every tool that takes -b. */
static const char *explain(void *context, const char *reason)
{
	static _Thread_local struct failure why;
	struct unwinding *unwinding = context;
	struct binding binding = {.unwinding = unwinding, .target.file = unwinding->program.file};

	if (strcmp(reason, "other-module") != 0)
		return NULL;
	pthread_mutex_lock(&unwinding->lock);
	intercept(bind_elsewhere, &binding, &why);
	pthread_mutex_unlock(&unwinding->lock);
	target_release(&binding.target);
	return why.message;
}

static const struct advice advice[] = {
	{"no-stack", "the samples have no branch stacks; record with 'perf record -g -j any,u'",
	 "print them with 'perf script -F pid,ip,dso,brstack'"},
	{"no-chain",
	 "the samples have no call chains; record with 'perf record -g -j any,u', or fold with pa-brstack for a flat profile",
	 "print chains with 'perf script -F pid,ip,dso,brstack'"},
	{"filtered", "their stacks lack branches; record with 'perf record -g -j any,u'", NULL},
	{0},
};

void unwinding_init(struct unwinding *unwinding, struct binary *binary,
		    const struct resolve_settings *settings)
{
	*unwinding = (struct unwinding){.settings = settings, .lock = PTHREAD_MUTEX_INITIALIZER};
	unwinding->fold = (struct fold){
		.feeds = RECORD_CONTEXT,
		.needs_frames = true,
		.context = unwinding,
		.start = start,
		.count = count,
		.join = join,
		.finish = finish,
		.advice = advice,
		.explain = explain,
	};
	program_init(&unwinding->program, binary, program_dialect(&binary->file, false));
	if (debug_info_present(&binary->file))
		program_open_dwarf(&unwinding->program);
	else if (!unwinding->program.symbols->list.count)
		die("%s is stripped, so its functions are unknown; name its debug file with --debug-binary",
		    printable(binary->file.path));
}

void unwinding_release(struct unwinding *unwinding)
{
	program_release(&unwinding->program);
	profile_release(&unwinding->elsewhere);
}
