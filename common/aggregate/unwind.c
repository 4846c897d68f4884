#include "aggregate/unwind.h"

#include "aggregate/unwind_points.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/timing.h"

/* Lists of callers are numbered as they are first met. */
enum {
	NO_CALLERS = 0
};

/* A list is its innermost call and the list outside that. */
struct link {
	uint32_t outer, call;
};

/* A caller on the stack that is being unwound, and the list that ends with it. */
struct caller {
	uint32_t call; /* POINT_OUTSIDE for any number of frames elsewhere */
	uint32_t outer, list;
};

/* A range or a branch, between two points. */
struct passage {
	uint32_t from, to;
	bool is_branch, is_possible;
};

/* Everything is numbered, so that the tables that are hit at each entry have one-word keys. */
struct unwinder {
	struct points points;
	ARRAY(struct link) links;
	ARRAY(struct passage) passages;
	struct map link_numbers, passage_numbers;
	struct map counts;	 /* by list and passage */
	ARRAY(uint64_t) pending; /* this sample's keys in `counts`, whose slots are being fetched */
	ARRAY(struct caller) stack; /* outermost first; past `depth`, what stood there last */
	size_t depth;
	struct map elsewhere; /* samples that miss the binary, by module */
	double seconds;
};

static void *start(void *unwinding, const struct fold_settings *settings)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	(void)settings;
	points_init(&unwinder->points, unwinding);
	*ARRAY_PUSH(unwinder->links) = (struct link){NO_CALLERS, POINT_NONE};
	*ARRAY_PUSH(unwinder->passages) = (struct passage){.to = POINT_NONE};
	return unwinder;
}

static uint64_t key_of(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static const struct point *point(const struct unwinder *unwinder, uint32_t number)
{
	return &unwinder->points.list.items[number];
}

static struct caller innermost(const struct unwinder *unwinder)
{
	size_t depth = unwinder->depth;

	return depth ? unwinder->stack.items[depth - 1] : (struct caller){.call = POINT_NONE};
}

static uint32_t list_within(struct unwinder *unwinder, uint32_t outer, uint32_t call)
{
	uint64_t *number = map_insert(&unwinder->link_numbers, key_of(outer, call));

	if (!*number) {
		*number = unwinder->links.count;
		*ARRAY_PUSH(unwinder->links) = (struct link){outer, call};
	}
	return (uint32_t)*number;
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
		caller->list = list_within(unwinder, outer, call);
}

/* A return address that follows no call is wrong, so the frames outside it cannot be trusted. */
static void load_chain(struct unwinder *unwinder, const struct frame *frames, size_t count,
		       uint32_t ip)
{
	unwinder->depth = 0;
	while (--count) {
		uint32_t frame = points_find(&unwinder->points, frames[count].address);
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

static bool can_run(const struct points *points, const struct point *first,
		    const struct point *last)
{
	return dsoff_module(first->dsoff) == dsoff_module(last->dsoff) &&
	       range_is_possible(points->unwinding->program.code, first->vaddr, last->vaddr);
}

static uint32_t number_passage(struct unwinder *unwinder, struct passage passage)
{
	uint64_t *number = map_insert(&unwinder->passage_numbers,
				      key_of(passage.from, 2 * passage.to + passage.is_branch));

	if (!*number) {
		passage.is_possible = passage.is_branch ||
				      can_run(&unwinder->points, point(unwinder, passage.from),
					      point(unwinder, passage.to));
		*number = unwinder->passages.count;
		*ARRAY_PUSH(unwinder->passages) = passage;
	}
	return (uint32_t)*number;
}

/* False for a range that the code cannot have run through. */
static inline bool count_passage(struct unwinder *unwinder, struct passage passage)
{
	uint32_t *number =
		&unwinder->points.list.items[passage.from].last_passages[passage.is_branch];

	if (unwinder->passages.items[*number].to != passage.to)
		*number = number_passage(unwinder, passage);
	if (!unwinder->passages.items[*number].is_possible)
		return false;

	uint32_t list = passage.from == POINT_OUTSIDE ? NO_CALLERS : innermost(unwinder).list;
	uint64_t key = key_of(list, *number);

	map_prefetch(&unwinder->counts, key);
	*ARRAY_PUSH(unwinder->pending) = key;
	return true;
}

static void add_count(struct unwinder *unwinder, uint64_t key, uint64_t more)
{
	uint64_t *count = map_insert(&unwinder->counts, key);

	*count = count_add(*count, more);
}

static void add_pending(struct unwinder *unwinder, uint64_t repeats)
{
	ARRAY_EACH(key, unwinder->pending)
		add_count(unwinder, *key, repeats);
	unwinder->pending.count = 0;
}

/* False if something came between the two, such as an interrupt. */
static bool count_range(struct unwinder *unwinder, uint32_t first, uint32_t last)
{
	if (first == POINT_OUTSIDE || last == POINT_OUTSIDE)
		return first == last;
	return count_passage(unwinder, (struct passage){.from = first, .to = last});
}

/* Returns whether any entry touches the binary. After a gap, the callers are unknown for good. */
static bool unwind_entries(struct unwinder *unwinder, const struct branch_entry *entries,
			   const struct sample *sample)
{
	uint32_t newer = POINT_NONE;
	bool has_gap = false;

	for (const struct branch_entry *entry = entries; entry < entries + sample->entry_count;
	     entry++) {
		uint32_t from = points_find(&unwinder->points, entry->from);
		uint32_t to = points_find(&unwinder->points, entry->to);

		if (entry->wrong_path || (from == POINT_OUTSIDE && to == POINT_OUTSIDE))
			continue;
		if (newer != POINT_NONE && !count_range(unwinder, to, newer))
			has_gap = true;
		if (has_gap)
			unwinder->depth = 0;
		else
			undo_branch(unwinder, from, to);
		if (to != POINT_OUTSIDE)
			count_passage(unwinder,
				      (struct passage){.from = from, .to = to, .is_branch = true});
		newer = from;
	}
	add_pending(unwinder, sample->repeats);
	return newer != POINT_NONE;
}

static const char *unwind_sample(struct unwinder *unwinder, const struct batch *batch,
				 const struct sample *sample)
{
	const struct frame *frames = batch->frames.items + sample->first_frame;
	const struct branch_entry *entries = batch->entries.items + sample->first_entry;

	points_learn_modules(&unwinder->points, batch->modules.items, batch->modules.count);
	uint32_t ip = points_find(&unwinder->points, frames[0].address);

	if (point(unwinder, ip)->lacks_frame)
		return "prologue";
	load_chain(unwinder, frames, sample->frame_count, ip);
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

static uint32_t add_callers(struct profile *profile, const struct unwinder *unwinder, uint32_t list)
{
	const struct link *links = unwinder->links.items;
	struct stack_frame frames[CALLERS_LIMIT], *end = frames + CALLERS_LIMIT, *first = end;

	for (; list != NO_CALLERS && first > frames; list = links[list].outer) {
		uint64_t call = point(unwinder, links[list].call)->dsoff;

		*--first = (struct stack_frame){dsoff_module(call), dsoff_offset(call)};
	}
	return stacks_add(&profile->stacks,
			  &(frame_list){.items = first, .count = (size_t)(end - first)});
}

static struct record record_of(const struct unwinder *unwinder, const struct passage *passage)
{
	uint64_t from = point(unwinder, passage->from)->dsoff,
		 to = point(unwinder, passage->to)->dsoff;

	return (struct record){
		.type = RECORD_CONTEXT,
		.kind = passage->is_branch ? KIND_BRANCH : KIND_RANGE,
		.from_module = from ? dsoff_module(to) : MODULE_NONE,
		.from = dsoff_offset(from),
		.to_module = dsoff_module(to),
		.to = dsoff_offset(to),
	};
}

/* The new number of each list's stack, for the caller to free. */
static uint32_t *add_stacks(struct profile *profile, const struct unwinder *unwinder)
{
	uint32_t *stacks = xcalloc(unwinder->links.count, sizeof(*stacks));

	for (size_t i = 0; i < unwinder->counts.capacity; i++)
		if (unwinder->counts.slots[i].used)
			stacks[unwinder->counts.slots[i].key >> 32] = true;
	for (uint32_t list = 0; list < unwinder->links.count; list++)
		if (stacks[list])
			stacks[list] = add_callers(profile, unwinder, list);

	uint32_t *sorted = stacks_canonicalize(&profile->stacks, NULL);

	for (uint32_t list = 0; list < unwinder->links.count; list++)
		stacks[list] = sorted[stacks[list]];
	free(sorted);
	return stacks;
}

static int compare_passages(const void *left, const void *right)
{
	return record_compare(left, right);
}

/* They are added in their final order, which is ten times as quick as sorting them as records. */
static void add_records(struct profile *profile, const struct unwinder *unwinder)
{
	uint32_t *stacks = add_stacks(profile, unwinder);
	uint32_t *ranks = xcalloc(unwinder->passages.count, sizeof(*ranks));
	ARRAY(struct record) patterns = {0}; /* of the passages; the count is the number */
	ARRAY(struct sort_key) counts = {0};

	for (size_t i = 1; i < unwinder->passages.count; i++) {
		*ARRAY_PUSH(patterns) = record_of(unwinder, &unwinder->passages.items[i]);
		patterns.items[i - 1].count = i;
	}
	ARRAY_SORT(patterns, compare_passages);
	ARRAY_EACH(pattern, patterns)
		ranks[pattern->count] = (uint32_t)(pattern - patterns.items);
	ARRAY_RESERVE(counts, unwinder->counts.count);
	for (size_t i = 0; i < unwinder->counts.capacity; i++) {
		const struct map_slot *slot = &unwinder->counts.slots[i];

		if (slot->used)
			*ARRAY_PUSH(counts) = (struct sort_key){
				key_of(ranks[(uint32_t)slot->key], stacks[slot->key >> 32]),
				slot->value};
	}
	sort_keys(counts.items, counts.count);
	ARRAY_RESERVE(profile->records, counts.count);
	ARRAY_EACH(each, counts) {
		struct record record = patterns.items[each->key >> 32];

		record.stack = (uint32_t)each->key;
		record.count = each->item;
		record_table_add(&profile->records, &record);
	}
	ARRAY_RELEASE(patterns);
	ARRAY_RELEASE(counts);
	free(ranks);
	free(stacks);
}

static void add_to_totals(void *context)
{
	const struct unwinder *unwinder = context;
	struct unwinding *totals = unwinder->points.unwinding;

	totals->seconds += unwinder->seconds;
	for (size_t i = 0; i < unwinder->points.seen.count; i++) {
		uint32_t module =
			modules_add(&totals->elsewhere.modules, &unwinder->points.seen.items[i]);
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
	with_lock(&unwinder->points.unwinding->lock, add_to_totals, unwinder);
	map_release(&unwinder->elsewhere);
	points_release(&unwinder->points);
	ARRAY_RELEASE(unwinder->pending);
	ARRAY_RELEASE(unwinder->stack);
	ARRAY_RELEASE(unwinder->links);
	ARRAY_RELEASE(unwinder->passages);
	map_release(&unwinder->link_numbers);
	map_release(&unwinder->passage_numbers);
	map_release(&unwinder->counts);
	free(unwinder);
}

static uint32_t own_point(struct unwinder *unwinder, const struct unwinder *other, uint32_t number)
{
	return points_find(&unwinder->points, point(other, number)->dsoff);
}

static void join(void *counter, void *other_counter)
{
	struct unwinder *unwinder = counter, *other = other_counter;
	uint32_t *lists = xcalloc(other->links.count, sizeof(*lists));
	uint32_t *passages = xcalloc(other->passages.count, sizeof(*passages));

	points_learn_modules(&unwinder->points, other->points.seen.items, other->points.seen.count);
	for (size_t i = 1; i < other->links.count; i++) {
		struct link link = other->links.items[i];

		lists[i] = list_within(unwinder, lists[link.outer],
				       own_point(unwinder, other, link.call));
	}
	for (size_t i = 1; i < other->passages.count; i++) {
		struct passage passage = other->passages.items[i];

		passage.from = own_point(unwinder, other, passage.from);
		passage.to = own_point(unwinder, other, passage.to);
		passages[i] = number_passage(unwinder, passage);
	}
	for (size_t i = 0; i < other->counts.capacity; i++) {
		const struct map_slot *slot = &other->counts.slots[i];

		if (slot->used)
			add_count(unwinder,
				  key_of(lists[slot->key >> 32], passages[(uint32_t)slot->key]),
				  slot->value);
	}
	free(lists);
	free(passages);
	retire(other);
}

static void finish(void *counter, struct profile *profile)
{
	add_records(profile, counter);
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
