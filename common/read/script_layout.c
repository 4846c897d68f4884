/*
 * Every layout is tried on the first lines. The one that reads most of them wins; among equals,
 * the one that best agrees with perf's padding, and then the likeliest.
 */
#include "read/script_layout.h"

#include "read/script_columns.h"
#include "read/script_line.h"
#include "read/stack.h"

enum {
	SAMPLES_WANTED = 48,
	RECORDS_WANTED = 8,
	/* A record's columns have a sure end, so all the records together count as the samples do.
	 */
	RECORD_WEIGHT = SAMPLES_WANTED / RECORDS_WANTED,
	SCATTER = 67, /* a prime above their sum */
	FAILURES_TOLERATED = 12,
	FIRST_LOOK = 64 << 10,
	LONGEST_LOOK = 2 * LINE_LIMIT,
	LINE_READ = 100, /* what a line that is read at all scores */
	LINE_READ_LOOSELY = 60,
};

struct witness {
	struct span text; /* a sample's line, or what stands before a record */
	bool is_record, opens_chain;
};

struct evidence {
	struct witness lines[SAMPLES_WANTED + RECORDS_WANTED];
	unsigned count, samples, records, stacks, frames;
	bool has_times,
		has_events; /* words of that shape, without which those layouts need no trial */
	unsigned symbol_stacks, arrows, instructions, dumps;
	bool in_sample; /* a line with only a stack would belong to the lines before it */
};

static void note_refused_forms(struct evidence *evidence, struct span line)
{
	evidence->symbol_stacks += span_find(line, "/-/-/") != NULL;
	evidence->arrows += span_find(line, " => ") != NULL;
	evidence->instructions += span_starts(line, "\t") && span_find(line, "\tinsn: ");
	evidence->dumps += span_find(line, ". ... raw event: size") != NULL;
}

static void note_colons(struct evidence *evidence, struct span columns)
{
	for (struct span word; !span_empty(word = span_take_word(&columns));) {
		uint64_t time;

		if (span_drop_suffix(&word, ":"))
			*(time_parse(word, &time) ? &evidence->has_times : &evidence->has_events) =
				true;
	}
}

static void add_witness(struct evidence *evidence, struct span line, struct span next)
{
	const char *record = script_record_find(line), *stack = stack_find(line);
	bool continues = evidence->in_sample;
	uint64_t count;

	evidence->in_sample = script_is_frame(line) || script_after_source_line(line);
	evidence->frames += script_is_frame(line);
	evidence->stacks += stack != NULL;
	if (!stack && !record)
		note_refused_forms(evidence, line);
	if (evidence->in_sample || span_empty(span_trim(line)) || span_starts(line, "\t\t") ||
	    (span_starts(line, "#") && !stack && !script_is_frame(next)) ||
	    (continues && script_is_stack(line)) || script_is_trace_error(line) ||
	    script_is_repeat_count(line, next, &count))
		return;
	if (record && (evidence->records == RECORDS_WANTED ||
		       span_starts((struct span){record, line.end}, "PERF_RECORD_FINISHED")))
		return;
	evidence->lines[evidence->count++] = (struct witness){
		{line.at, record ? record : line.end},
		.is_record = record,
		.opens_chain = script_is_frame(next),
	};
	note_colons(evidence, (struct span){line.at, record ? record : line.end});
	evidence->records += record != NULL;
	evidence->samples += !record;
}

static bool has_enough(const struct evidence *evidence)
{
	return evidence->samples == SAMPLES_WANTED || evidence->stacks >= SAMPLES_WANTED;
}

/* The result does not depend on how the input arrives, since it goes by lines and fixed sizes. */
static size_t gather(struct input *in, struct evidence *evidence)
{
	for (size_t size = FIRST_LOOK;; size *= 2) {
		struct span seen = input_peek(in, size), text = seen;
		bool is_last_look = span_length(seen) < size || size >= LONGEST_LOOK;

		text.end = text.at + MIN(span_length(text), size);
		*evidence = (struct evidence){0};
		while (!has_enough(evidence) && memchr(text.at, '\n', span_length(text))) {
			struct span line = span_take_line(&text), rest = text;

			struct span next = span_take_line(&rest);

			if (span_empty(next))
				next = span_take_line(&rest);
			if (!span_empty(line))
				add_witness(evidence, line, next);
		}
		if (is_last_look || has_enough(evidence))
			return (size_t)(text.at - seen.at);
	}
}

static void refuse_unusable(const struct evidence *evidence, const char *name)
{
	if (evidence->dumps)
		die("%s: this is the dump that 'perf script -D' prints; leave out -D", name);
	if (evidence->stacks)
		return;
	if (evidence->symbol_stacks)
		die("%s: the branch stacks have symbols for addresses; print them with 'perf script "
		    "-F pid,brstack', not brstacksym",
		    name);
	if (evidence->instructions)
		die("%s: the branch stacks are printed as instructions; print them with 'perf script "
		    "-F pid,brstack', not brstackinsn",
		    name);
	if (2 * evidence->arrows > evidence->samples)
		die("%s: this is a trace with one branch a line; make stacks of it with 'perf script "
		    "--itrace=i1000il -F pid,brstack'",
		    name);
}

/* What a column costs, so that it is believed only on evidence. The usual ones cost least. */
static int doubt(unsigned layout)
{
	static const int costs[] = {
		3,  /* comm */
		-1, /* task */
		6,  /* bare cpu */
		0,  /* time */
		2,  /* period */
		0,  /* event */
		3,  /* addr */
		5,  /* others */
		1,  /* ip */
	};
	int sum = 0;

	for (size_t i = 0; i < COUNT_OF(costs); i++)
		sum += layout >> i & 1 ? costs[i] : 0;
	/* Of several numbers, the first is most likely a data address and another the ip. */
	if (layout & COLUMN_OTHERS)
		sum -= (layout & COLUMN_ADDR ? 4 : 0) + (layout & COLUMN_IP ? 2 : 0);
	return sum;
}

static int score_line(const struct witness *line, unsigned layout, bool *is_flawless)
{
	struct sample sample = {0};
	struct column_reader reader = {line->text, layout, &sample};

	if (line->opens_chain)
		reader.layout &= ~(unsigned)COLUMN_IP;
	if (!(line->is_record ? columns_read_prefix(&reader) : columns_read_sample(&reader))) {
		*is_flawless = false;
		return 0;
	}
	/* Free text reads almost anything, so it takes more than a few stray lines to need it. */
	bool is_loose = (layout & COLUMN_BARE_CPU) ||
			((layout & COLUMN_OTHERS) && !line->is_record && !reader.ip_is_padded) ||
			((layout & COLUMN_COMM) && !reader.comm_is_padded);

	*is_flawless &= !is_loose;
	return (is_loose ? LINE_READ_LOOSELY : LINE_READ) + reader.fit - doubt(layout);
}

struct score {
	int points;
	bool is_flawless; /* every line is read, and none loosely */
};

/* Against a flawless rival, one line that is not read is enough to lose. */
static struct score score_layout(const struct evidence *evidence, unsigned layout,
				 struct score rival)
{
	struct score score = {1, true};
	bool reads_sample = evidence->frames && !evidence->samples;

	for (unsigned i = 0; i < evidence->count; i++) {
		/* Strays come in runs, so the lines are taken in a scattered order. */
		const struct witness *line = &evidence->lines[i * SCATTER % evidence->count];
		int points = score_line(line, layout, &score.is_flawless);

		score.points += points * (line->is_record ? RECORD_WEIGHT : 1);
		reads_sample |= points && !line->is_record;
		if (!points &&
		    (rival.is_flawless || (score.points == 1 && i == FAILURES_TOLERATED)))
			return (struct score){0};
	}
	return reads_sample ? score : (struct score){0};
}

bool script_layout_settle(struct input *in, const char *fields, unsigned *layout, size_t *looked)
{
	struct evidence evidence;
	struct score best = {0};

	*looked = gather(in, &evidence);
	refuse_unusable(&evidence, in->name);
	if (fields)
		script_layout_from_fields(fields, layout);
	for (unsigned candidate = 0; candidate < LAYOUTS && !fields; candidate++) {
		if (((candidate & COLUMN_TIME) && !evidence.has_times) ||
		    ((candidate & COLUMN_EVENT) && !evidence.has_events))
			continue;
		struct score score = score_layout(&evidence, candidate, best);

		if (score.points > best.points) {
			best = score;
			*layout = candidate;
		}
	}
	if (evidence.frames)
		*layout |= COLUMN_IP | LAYOUT_CHAINS;
	return fields || best.points;
}

static const struct {
	const char *name;
	unsigned columns;
} known_fields[] = {
	{"comm", COLUMN_COMM},	       {"pid", COLUMN_TASK},	  {"tid", COLUMN_TASK},
	{"time", COLUMN_TIME},	       {"period", COLUMN_PERIOD}, {"event", COLUMN_EVENT},
	{"addr", COLUMN_ADDR},	       {"ip", COLUMN_IP},	  {"flags", COLUMN_OTHERS},
	{"data_src", COLUMN_OTHERS},   {"weight", COLUMN_OTHERS}, {"ins_lat", COLUMN_OTHERS},
	{"retire_lat", COLUMN_OTHERS}, {"cgroup", COLUMN_OTHERS}, {"trace", COLUMN_OTHERS},
};

/* These are known by their shape, or stand where anything may. */
static const char harmless_fields[] =
	"brstack,brcntr,code_page_size,cpu,data_page_size,disasm,dso,dsoff,insn,insnlen,ipc,iregs,"
	"machine_pid,misc,phys_addr,srcline,sym,symoff,tod,uregs,vcpu";

static bool add_field(struct span name, unsigned *layout)
{
	for (size_t i = 0; i < COUNT_OF(known_fields); i++) {
		if (span_is(name, known_fields[i].name)) {
			*layout |= known_fields[i].columns;
			return true;
		}
	}
	for (struct span list = span_of(harmless_fields); !span_empty(list);)
		if (span_equal(name, span_take_until(&list, ',')))
			return true;
	return false;
}

const char *script_layout_from_fields(const char *fields, unsigned *layout)
{
	/* "+brstack" adds to perf's default columns. */
	*layout = *fields == '+' ? COLUMN_COMM | COLUMN_TASK | COLUMN_TIME | COLUMN_PERIOD |
					   COLUMN_EVENT | COLUMN_IP
				 : 0;
	for (struct span list = span_of(fields); !span_empty(list);) {
		struct span name = span_take_until(&list, ',');

		span_take(&name, "+");
		if (!add_field(name, layout))
			return printable_span(name);
	}
	return NULL;
}
