#include "sampleprof/gcc/statements.h"

#include "profile/record.h"
#include "sampleprof/keyed.h"

enum {
	REACH = 256 /* how many instructions from a mark its statement's code is sought */
};

typedef const struct source_instruction *step_pointer;

struct steps {
	step_pointer first, past;
};

/* A location in an instance, with the instruction that has it or was inlined there. */
struct frame {
	const struct inline_instance *instance;
	uint64_t location;
	step_pointer step;
};

/* A line that has marks in the block at hand. */
struct marked_line {
	uint64_t key;
	struct frame frame;
	uint64_t rounds; /* how often the block comes back to it, as an unrolled loop does */
};

struct census {
	const struct program *program;
	const struct source_map *source;
	uint64_t *runs;		      /* by step */
	const struct line_row **rows; /* by step */
	pair_list arrivals;	      /* of jumps: `from` is the target, and `to` the source */
	bool has_flow;		      /* plain samples say nothing of how often a block ran */
	statement_list statements;
	struct map numbers; /* from a statement's key to its index, from 1 */
	KEYED(struct marked_line) marked;
	struct frame last_mark; /* in the block at hand */
};

static size_t index_of(const struct census *census, step_pointer step)
{
	return (size_t)(step - census->source->steps.items);
}

static uint64_t line_key(struct frame frame)
{
	return (uint64_t)frame.instance->number << 35 | (uint64_t)location_line(frame.location)
								<< 19;
}

static struct statement *statement_at(struct census *census, struct frame frame)
{
	/* Where there are copies, the discriminator has eight bits. */
	uint64_t key = line_key(frame) | (uint64_t)frame.step->copy << 8 |
		       location_discriminator(frame.location);
	uint64_t *number = map_insert(&census->numbers, key);

	if (!*number) {
		*ARRAY_PUSH(census->statements) = (struct statement){.instance = frame.instance,
								     .location = frame.location,
								     .vaddr = frame.step->vaddr};
		*number = census->statements.count;
	}
	return &census->statements.items[*number - 1];
}

static struct frame innermost_frame(step_pointer step)
{
	return (struct frame){.instance = step->instance, .location = step->location, .step = step};
}

static struct frame outer_frame(struct frame frame)
{
	return (struct frame){.instance = frame.instance->caller,
			      .location = frame.instance->site,
			      .step = frame.step};
}

/* The frame at or around `frame` that is in `instance`, or one with no instance. */
static struct frame frame_in(struct frame frame, const struct inline_instance *instance)
{
	while (frame.instance && frame.instance != instance)
		frame = outer_frame(frame);
	return frame;
}

static bool is_in(step_pointer step, const struct inline_instance *instance)
{
	return frame_in(innermost_frame(step), instance).instance;
}

static bool is_on_line(struct frame frame, struct frame line)
{
	frame = frame_in(frame, line.instance);
	return frame.instance && line_key(frame) == line_key(line);
}

/* The frame of an instruction that has the mark's line, or one with no instance. */
static struct frame frame_for_mark(const struct census *census, step_pointer step,
				   const struct line_row *mark)
{
	const struct line_row *row = census->rows[index_of(census, step)];
	struct frame frame = innermost_frame(step);

	if (!frame.instance || (row->line == mark->line && row->file == mark->file))
		return frame;
	while (frame.instance->caller && frame.instance->scope->call_line != mark->line)
		frame = outer_frame(frame);
	return outer_frame(frame);
}

/* Looks at up to REACH steps from `from`, in the direction of `past`, which it leaves out. */
static struct frame seek_code(const struct census *census, step_pointer from, step_pointer past,
			      const struct line_row *mark)
{
	ptrdiff_t distance = past - from, length = MIN(labs(distance), REACH);
	struct frame frame = {0};

	for (ptrdiff_t i = 0; i < length && !frame.instance; i++)
		frame = frame_for_mark(census, distance > 0 ? from + i : from - 1 - i, mark);
	return frame;
}

static enum flow flow_of(const struct census *census, step_pointer step)
{
	return instruction_map_flow(census->program->code, step->vaddr);
}

/* The runs of the jumps that land on a step, from the given line alone unless that is NULL. */
static uint64_t jumps_to(const struct census *census, step_pointer step, const struct frame *line)
{
	uint64_t sum = 0;

	EACH_PAIR_FROM(jump, census->arrivals, step->vaddr) {
		step_pointer from = line ? source_map_located(census->source, jump->to) : NULL;

		if (!line || (from && is_on_line(innermost_frame(from), *line)))
			weight_add(&sum, jump->count);
	}
	return sum;
}

static uint64_t entries_from_other_lines(const struct census *census, struct steps part,
					 step_pointer block, struct frame line)
{
	uint64_t runs = census->runs[index_of(census, block)];
	uint64_t from_line = jumps_to(census, block, &line);

	if (block > part.first && is_on_line(innermost_frame(block - 1), line)) {
		uint64_t from_elsewhere = jumps_to(census, block, NULL) - from_line;

		return MIN(runs, from_elsewhere);
	}
	return runs - MIN(runs, from_line);
}

static void add_block(struct census *census, struct steps part, step_pointer block,
		      struct frame frame, uint64_t rounds)
{
	struct statement *statement = statement_at(census, frame);
	uint16_t duplication = frame.step->duplication;

	if (statement->last_block == block)
		return;

	uint64_t runs = count_multiply(census->runs[index_of(census, block)], duplication);
	uint64_t entries = entries_from_other_lines(census, part, block, frame);

	entries = count_add(count_multiply(entries, duplication), count_multiply(runs, rounds - 1));
	statement->last_block = block;
	statement->hottest_block = MAX(statement->hottest_block, runs);
	statement->entries = count_add(statement->entries, entries);
}

/* A mark after a block's last instruction has the address of the next block, where others join. */
static void add_trailing_mark(struct census *census, step_pointer block, struct frame frame)
{
	struct statement *statement = statement_at(census, frame);
	uint64_t runs = census->runs[index_of(census, block)],
		 joining = jumps_to(census, block, NULL);

	statement->hottest_block = MAX(statement->hottest_block, runs - MIN(runs, joining));
	statement->last_block = statement->last_block ? statement->last_block : block;
}

/* A mark names no instance, so one with no code nearby must lie in the instance. */
static struct frame seek_distant_code(const struct census *census, struct steps part,
				      step_pointer at, const struct line_row *mark)
{
	step_pointer ends[] = {part.first, part.past};

	for (size_t i = 0; i < COUNT_OF(ends); i++) {
		struct frame frame = seek_code(census, at, ends[i], mark);

		if (is_in(at, frame.instance) || (at > part.first && is_in(at - 1, frame.instance)))
			return frame;
	}
	return (struct frame){0};
}

static bool falls_through(enum flow flow)
{
	return !flow_ends_block(flow) || flow_is_conditional(flow);
}

/* Several statements on one line, as from a macro, are one round. GCC 16's copies count apart. */
static bool starts_round(const struct census *census, const struct marked_line *line,
			 struct frame frame)
{
	return !is_on_line(census->last_mark, frame) && frame.step > line->frame.step &&
	       frame.step->copy == line->frame.step->copy;
}

static void add_mark(struct census *census, struct steps part, struct steps block, step_pointer at,
		     const struct line_row *mark)
{
	struct frame frame = seek_code(census, at, block.past, mark);
	bool may_trail = !frame.instance && at == block.first && at > part.first &&
			 falls_through(flow_of(census, at - 1));

	if (!frame.instance)
		frame = seek_code(census, at, block.first, mark);
	if (!frame.instance)
		frame = seek_distant_code(census, part, at, mark);
	if (!frame.instance)
		return;
	if (may_trail) {
		add_trailing_mark(census, at, frame);
		return;
	}

	struct marked_line *line = KEYED_FIND(census->marked, line_key(frame));

	if (!line) {
		KEYED_ADD(census->marked, (struct marked_line){line_key(frame), frame, 1});
	} else if (starts_round(census, line, frame)) {
		line->frame = frame;
		line->rounds++;
	}
	census->last_mark = frame;
}

/* A mark speaks for every discriminator that its line has in the block. */
static void add_marked_lines(struct census *census, struct steps part, struct steps block)
{
	ARRAY_EACH(line, census->marked)
		add_block(census, part, block.first, line->frame, line->rounds);
	for (step_pointer step = block.first; step < block.past; step++) {
		struct frame frame = innermost_frame(step);
		const struct marked_line *line =
			frame.instance ? KEYED_FIND(census->marked, line_key(frame)) : NULL;

		if (line)
			add_block(census, part, block.first, frame, line->rounds);
	}
	KEYED_RELEASE(census->marked);
}

static step_pointer end_of_block(const struct census *census, step_pointer step, step_pointer past)
{
	do
		step++;
	while (step < past && !flow_ends_block(flow_of(census, step - 1)) &&
	       !pairs_from(&census->arrivals, step->vaddr));
	return step;
}

static void add_marks(struct census *census, struct steps part, struct line_rows rows)
{
	const struct line_row *row = rows.first;

	for (struct steps block = {part.first, part.first}; block.past < part.past;) {
		block = (struct steps){block.past, end_of_block(census, block.past, part.past)};
		for (step_pointer step = block.first; step < block.past; step++)
			for (; row < rows.past && row->vaddr <= step->vaddr; row++)
				if (row->is_statement && row->vaddr == step->vaddr)
					add_mark(census, part, block, step, row);
		add_marked_lines(census, part, block);
	}
}

/* Without -O, or with -g1, there are no marks, and is_stmt is set wherever the line changes. */
static bool has_marks(struct line_rows rows)
{
	for (const struct line_row *row = rows.first + 1; row < rows.past; row++)
		if (!row->is_statement &&
		    (row->line != row[-1].line || row->vaddr == row[-1].vaddr))
			return true;
	return false;
}

static void count_part(struct census *census, const struct func_range *range)
{
	const struct source_map *source = census->source;
	struct steps part = {source->steps.items + source_map_index(source, range->start),
			     source->steps.items + source_map_index(source, range->end)};
	struct line_rows rows = debug_info_rows(census->program->debug, range->start, range->end);
	const struct producer *producer = debug_info_producer(census->program->debug, range->start);
	const struct line_row *row = rows.first;

	for (step_pointer step = part.first; row && step < part.past; step++) {
		size_t index = index_of(census, step);

		while (row + 1 < rows.past && row[1].vaddr <= step->vaddr)
			row++;
		census->rows[index] = row;
		if (!step->instance)
			continue;

		struct statement *statement = statement_at(census, innermost_frame(step));
		uint64_t runs = count_multiply(census->runs[index], step->duplication);

		statement->hottest_instruction = MAX(statement->hottest_instruction, runs);
	}
	if (row && census->has_flow && producer->gcc_version && has_marks(rows))
		add_marks(census, part, rows);
}

statement_list statements_count(const struct program *program, const struct source_map *source,
				const struct sample_counter *counter)
{
	struct census census = {
		.program = program,
		.source = source,
		.has_flow = counter->branches.count,
		.runs = xcalloc(source->steps.count, sizeof(*census.runs)),
		.rows = xcalloc(source->steps.count, sizeof(const struct line_row *)),
	};

	source_map_add_runs(source, &counter->ranges, census.runs);
	ARRAY_EACH(branch, counter->branches) {
		enum flow flow = instruction_map_flow(program->code, branch->from);

		if (flow_is_branch(flow) && !flow_is_call(flow) && flow != FLOW_RETURN)
			pairs_add(&census.arrivals, branch->to, branch->from, branch->count);
	}
	pairs_sum(&census.arrivals);
	ARRAY_EACH(part, program->parts)
		if (part->function->ran && program_part(program, part->start) == part)
			count_part(&census, part);
	free(census.runs);
	free(census.rows);
	ARRAY_RELEASE(census.arrivals);
	map_release(&census.numbers);
	return census.statements;
}
