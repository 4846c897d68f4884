#include "compiler/unwind.h"

#include "base/timing.h"
#include "compiler/unwind_points.h"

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
	struct map strays; /* samples that miss the binary, by module */
	double seconds;
};

static struct point_source binary;
/* What the finished unwinders leave behind. */
static struct {
	pthread_mutex_t lock;
	/* ip records, to say where the samples are if none is in the binary. */
	struct profile strays;
	double seconds;
} totals = {PTHREAD_MUTEX_INITIALIZER};

void unwind_begin(const struct elf_file *file)
{
	point_source_init(&binary, file);
}

double unwind_seconds(void)
{
	return totals.seconds;
}

void unwind_end(void)
{
	point_source_release(&binary);
	profile_release(&totals.strays);
}

static void *start(void)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	points_init(&unwinder->points, &binary);
	*ARRAY_PUSH(unwinder->links) = (struct link){NO_CALLERS, POINT_NONE};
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

	return depth ? unwinder->stack.items[depth - 1] : (struct caller){POINT_NONE};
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

/* A frame that follows no call has gone astray, and so have those outside it. */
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

/* Changes the callers to what they were before a branch. What comes from outside is a return if it
 * lands after a call, and otherwise a call. */
static void undo_branch(struct unwinder *unwinder, uint32_t from, uint32_t to)
{
	uint32_t call = point(unwinder, to)->call_before;

	if (point(unwinder, from)->mark & MARK_RETURN ||
	    (from == POINT_OUTSIDE && call != POINT_NONE))
		push_call(unwinder, call);
	else if (innermost(unwinder).call == from)
		unwinder->depth--;
}

static bool can_run(const struct point *first, const struct point *last)
{
	return spot_module(first->spot) == spot_module(last->spot) &&
	       sweep_runs_straight(&binary.code, first->vaddr, last->vaddr);
}

/* False for a range that the code cannot have run through. */
static bool count_passage(struct unwinder *unwinder, struct passage passage)
{
	uint64_t *number = map_insert(&unwinder->passage_numbers,
				      key_of(passage.from, 2 * passage.to + passage.is_branch));

	if (!*number) {
		passage.is_possible = passage.is_branch || can_run(point(unwinder, passage.from),
								   point(unwinder, passage.to));
		*ARRAY_PUSH(unwinder->passages) = passage;
		*number = unwinder->passages.count;
	}
	if (!unwinder->passages.items[*number - 1].is_possible)
		return false;

	uint32_t list = passage.from == POINT_OUTSIDE ? NO_CALLERS : innermost(unwinder).list;
	uint64_t key = key_of(list, (uint32_t)*number - 1);

	map_prefetch(&unwinder->counts, key);
	*ARRAY_PUSH(unwinder->pending) = key;
	return true;
}

static void add_pending(struct unwinder *unwinder, uint64_t repeats)
{
	ARRAY_EACH(key, unwinder->pending) {
		uint64_t *count = map_insert(&unwinder->counts, *key);

		*count = count_add(*count, repeats);
	}
	unwinder->pending.count = 0;
}

/* False if something came between the two, such as an interrupt. */
static bool count_range(struct unwinder *unwinder, uint32_t first, uint32_t last)
{
	if (first == POINT_OUTSIDE || last == POINT_OUTSIDE)
		return first == last;
	return count_passage(unwinder, (struct passage){first, last});
}

/* Returns whether any entry touches the binary. After a gap, the callers are unknown for good. */
static bool unwind_entries(struct unwinder *unwinder, const struct entry *entries,
			   const struct sample *sample)
{
	uint32_t newer = POINT_NONE;
	bool has_gap = false;

	for (const struct entry *entry = entries; entry < entries + sample->entry_count; entry++) {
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
			count_passage(unwinder, (struct passage){from, to, true});
		newer = from;
	}
	add_pending(unwinder, sample->repeats);
	return newer != POINT_NONE;
}

static const char *unwind_sample(struct unwinder *unwinder, const struct batch *batch,
				 const struct sample *sample)
{
	const struct frame *frames = batch->frames.items + sample->first_frame;
	const struct entry *entries = batch->entries.items + sample->first_entry;

	points_learn_modules(&unwinder->points, batch);
	uint32_t ip = points_find(&unwinder->points, frames[0].address);

	if (point(unwinder, ip)->lacks_frame)
		return "prologue";
	load_chain(unwinder, frames, sample->frame_count, ip);
	if (unwind_entries(unwinder, entries, sample))
		return NULL;
	*map_insert(&unwinder->strays, spot_module(entries[0].to)) += sample->repeats;
	return "other-module";
}

static const char *count(void *counter, const struct batch *batch, const struct sample *sample)
{
	struct unwinder *unwinder = counter;

	if (!sample->entry_count)
		return "no-stack";
	if (!sample->frame_count)
		return "no-chain";

	double before = timing_thread_seconds();
	const char *reason = unwind_sample(unwinder, batch, sample);

	unwinder->seconds += timing_thread_seconds() - before;
	return reason;
}

static uint32_t add_callers(struct profile *profile, const struct unwinder *unwinder, uint32_t list)
{
	const struct link *links = unwinder->links.items;
	uint32_t calls[CALLERS_LIMIT], count = 0;
	struct buffer text = {0};

	for (; list != NO_CALLERS && count < CALLERS_LIMIT; list = links[list].outer)
		calls[count++] = links[list].call;
	buffer_put(&text, count ? "" : "-");
	while (count--) {
		buffer_put(&text, text.count ? ",0x" : "0x");
		buffer_put_hex(&text, spot_offset(point(unwinder, calls[count])->spot), 8);
	}
	uint32_t number = names_add(&profile->callers, buffer_span(&text));

	buffer_release(&text);
	return number;
}

static struct record record_of(const struct unwinder *unwinder, const struct passage *passage)
{
	uint64_t from = point(unwinder, passage->from)->spot,
		 to = point(unwinder, passage->to)->spot;

	return (struct record){
		.type = RECORD_CONTEXT,
		.kind = passage->is_branch ? KIND_BRANCH : KIND_RANGE,
		.from_module = from ? spot_module(to) : MODULE_NONE,
		.from = spot_offset(from),
		.to_module = spot_module(to),
		.to = spot_offset(to),
	};
}

static void add_records(struct profile *profile, const struct unwinder *unwinder)
{
	uint32_t *callers = xcalloc(unwinder->links.count, sizeof(*callers)); /* by list, plus 1 */

	for (size_t i = 0; i < unwinder->counts.capacity; i++) {
		const struct map_slot *slot = &unwinder->counts.slots[i];
		uint32_t list = (uint32_t)(slot->key >> 32);

		if (!slot->used)
			continue;
		struct record record =
			record_of(unwinder, &unwinder->passages.items[(uint32_t)slot->key]);

		if (!callers[list])
			callers[list] = 1 + add_callers(profile, unwinder, list);
		record.callers = callers[list] - 1;
		record.count = slot->value;
		profile_add(profile, &record);
	}
	free(callers);
}

static void add_to_totals(const struct unwinder *unwinder)
{
	pthread_mutex_lock(&totals.lock);
	totals.seconds += unwinder->seconds;
	for (size_t i = 0; i < unwinder->points.seen.count; i++) {
		uint32_t module =
			modules_add(&totals.strays.modules, &unwinder->points.seen.items[i]);
		const uint64_t *count = map_find(&unwinder->strays, i + 1);

		if (count)
			profile_add(&totals.strays, &(struct record){*count, .type = RECORD_IP,
								     .from_module = module});
	}
	pthread_mutex_unlock(&totals.lock);
}

static void finish(void *counter, struct profile *profile)
{
	struct unwinder *unwinder = counter;

	add_records(profile, unwinder);
	add_to_totals(unwinder);
	map_release(&unwinder->strays);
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

static void bind_strays(void *context)
{
	profile_canonicalize(&totals.strays);
	if (!totals.strays.records.count)
		die("no branch is in a mapped file; give perf script --show-mmap-events");
	target_bind(context, &totals.strays, binary.code.file);
	target_release(context);
}

/* Never mapped, not sampled or another build: the words are those of every tool that takes -b. */
static const char *explain_strays(void)
{
	static _Thread_local struct failure failure;

	pthread_mutex_lock(&totals.lock);
	bool is_bound = attempt(bind_strays, &(struct target){0}, &failure);

	pthread_mutex_unlock(&totals.lock);
	return is_bound ? "no branch falls on an instruction of the binary" : failure.message;
}

static const char *explain(const char *reason)
{
	if (!strcmp(reason, "no-stack"))
		return "the samples have no branch stacks; record with 'perf record -g -j any,u' and print with 'perf script -F pid,ip,dso,brstack'";
	if (!strcmp(reason, "no-chain"))
		return "the samples have no call chains; record with 'perf record -g -j any,u' and print with 'perf script -F pid,ip,dso,brstack', or fold with pa-brstack for a flat profile";
	return strcmp(reason, "other-module") ? NULL : explain_strays();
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
