/*
 * Every layout is tried on the first lines. The one that reads most of them wins; among equals,
 * the one that best agrees with perf's padding, and then the likeliest.
 */
#include "recording/perf_script/layout.h"

#include "recording/perf_script/brstack.h"
#include "recording/perf_script/columns.h"
#include "recording/perf_script/evidence.h"

enum {
	/* A record's columns have a sure end, so all records together weigh as the samples do. */
	RECORD_WEIGHT = SAMPLES_WANTED / RECORDS_WANTED,
	SCATTER = 67, /* a prime above their sum */
	FAILURES_TOLERATED = 12,
	LINE_READ = 100, /* what a line that is read at all scores */
	LINE_READ_LOOSELY = 60,
};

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

static bool read_witness(const struct witness *line, unsigned layout, struct column_reader *reader)
{
	struct sample sample = {0};

	*reader = (struct column_reader){.rest = line->text, .layout = layout, .sample = &sample};
	if (line->opens_chain)
		reader->layout &= ~(unsigned)COLUMN_IP;
	bool is_read = line->is_record ? columns_read_prefix(reader) : columns_read_sample(reader);

	reader->sample = NULL;
	return is_read;
}

static int score_line(const struct witness *line, unsigned layout, bool *is_flawless)
{
	struct column_reader reader;

	/* A record says nothing for or against the columns that only samples have. */
	if (line->is_record)
		layout &= PREFIX_COLUMNS;
	if (!read_witness(line, layout, &reader)) {
		*is_flawless = false;
		return 0;
	}
	/* Free text reads almost anything, so it takes more than a few stray lines to need it. */
	bool is_loose = (layout & COLUMN_BARE_CPU) ||
			((layout & COLUMN_OTHERS) && !line->is_record && !reader.ip_is_padded) ||
			((layout & COLUMN_COMM) && !reader.comm_is_padded);

	*is_flawless &= !is_loose;
	return (is_loose ? LINE_READ_LOOSELY : LINE_READ) + reader.score - doubt(layout);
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
		/* Lines of junk stand together, so scattering keeps them from coming first. */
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

/* Returns false if no layout reads a sample. */
static bool find_best(const struct evidence *evidence, unsigned *layout)
{
	struct score best = {0};

	for (unsigned candidate = 0; candidate < LAYOUTS; candidate++) {
		if (((candidate & COLUMN_TIME) && !evidence->has_times) ||
		    ((candidate & COLUMN_EVENT) && !evidence->has_events))
			continue;
		struct score score = score_layout(evidence, candidate, best);

		if (score.points > best.points) {
			best = score;
			*layout = candidate;
		}
	}
	return best.points;
}

/* What the samples that a layout reads have for an ip. */
struct ips {
	unsigned count, padded, like_periods;
};

static struct ips count_ips(const struct evidence *evidence, unsigned layout)
{
	struct ips ips = {0};

	for (unsigned i = 0; i < evidence->count && (layout & COLUMN_IP); i++) {
		const struct witness *line = &evidence->lines[i];
		struct column_reader reader;

		if (line->is_record || line->opens_chain || !read_witness(line, layout, &reader))
			continue;
		ips.count++;
		ips.padded += reader.ip_is_padded;
		ips.like_periods += reader.ip_may_be_period;
	}
	return ips;
}

/* Frames without their tabs look like samples, but come in groups, or under a sample's head. */
static bool has_flattened_chains(const struct evidence *evidence, unsigned layout, bool is_padded)
{
	const struct spacing *spacing = &evidence->spacing;

	if (evidence->stamped)
		return 2 * evidence->stamped_before_bare > evidence->stamped;
	return !evidence->frames && (layout & COLUMN_IP) && !is_padded &&
	       (spacing->narrowest < spacing->widest ||
		(evidence->lone_stacks && evidence->bare_lines));
}

/* Completes the best layout, unless the text leaves it in doubt. */
static unsigned confirm(const struct evidence *evidence, unsigned layout, const char *name,
			bool strict)
{
	struct ips ips = count_ips(evidence, layout);
	bool is_padded = ips.count && ips.padded == ips.count;

	if (has_flattened_chains(evidence, layout, is_padded))
		die("%s: the frames of its call chains have lost the tab that tells them from "
		    "samples; save perf script's output as it is, or leave the chains out with -G",
		    name);
	/* Stacks are of use whichever it is. */
	if (ips.count && ips.like_periods == ips.count)
		complain(
			strict && !evidence->stacks,
			"%s: without perf's padding, what is read as an ip may be a period; name the "
			"columns with --fields",
			name);
	return is_padded ? layout | LAYOUT_PADDED_IP : layout;
}

/* For call chains that have no columns before them. */
static void refuse_respaced(const struct evidence *evidence, const char *name)
{
	const struct spacing *spacing = &evidence->spacing;
	bool is_double_spaced = spacing->gaps_in_chains && !spacing->adjacent;
	bool is_run_together = evidence->frames > 1 && !evidence->stacks && !spacing->parted;

	if (is_double_spaced || is_run_together)
		die("%s: only blank lines part its call chains, and they have been %s; save perf "
		    "script's output as it is, or add pid to its -F",
		    name, is_double_spaced ? "doubled" : "removed");
}

bool script_layout_settle(struct input *in, const char *fields, bool strict, unsigned *layout,
			  size_t *looked)
{
	struct evidence evidence;

	*looked = evidence_gather(in, &evidence);
	refuse_unusable(&evidence, in->name);
	if (fields)
		script_layout_from_fields(fields, layout);
	else if (evidence.spacing.adjacent && evidence.spacing.headless_chains > evidence.samples)
		*layout = COLUMN_IP;
	else if (find_best(&evidence, layout))
		*layout = confirm(&evidence, *layout, in->name, strict);
	else
		return false;
	if (layout_has_only_ip(*layout))
		refuse_respaced(&evidence, in->name);
	if (evidence.frames)
		*layout |= COLUMN_IP | LAYOUT_CHAINS;
	return true;
}

bool script_layout_exists_for(struct span line, struct span next)
{
	struct witness witness = witness_of(line, next);
	bool has_stack = brstack_find(line);
	unsigned stamps =
		(witness.has_time ? COLUMN_TIME : 0) | (witness.has_event ? COLUMN_EVENT : 0);

	/* With no such landmark, only padding sets a sample apart from prose. */
	if (!stamps && !has_stack && !witness.opens_chain && !span_starts(line, " "))
		return false;
	for (unsigned layout = 0; layout < LAYOUTS; layout++) {
		struct column_reader reader;

		if ((layout & (COLUMN_TIME | COLUMN_EVENT) & ~stamps) ||
		    !read_witness(&witness, layout, &reader))
			continue;
		bool is_loose = (layout & COLUMN_OTHERS) ||
				((layout & COLUMN_COMM) && !reader.comm_is_padded);

		if (reader.ip_is_padded || witness.opens_chain ||
		    ((layout & COLUMN_TIME) && (has_stack || (layout & COLUMN_IP))) ||
		    (has_stack && !is_loose))
			return true;
	}
	return false;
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
	"bpf-output,brstack,brcntr,callindent,code_page_size,cpu,data_page_size,disasm,dso,dsoff,"
	"insn,insnlen,ipc,iregs,machine_pid,metric,misc,phys_addr,srccode,srcline,sym,symoff,synth,"
	"tod,uregs,vcpu";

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
	/* "+brstack" and "-period" change perf's default columns. */
	*layout = *fields == '+' || *fields == '-'
			  ? COLUMN_COMM | COLUMN_TASK | COLUMN_TIME | COLUMN_PERIOD | COLUMN_EVENT |
				    COLUMN_IP
			  : 0;
	for (struct span list = span_of(fields); !span_empty(list);) {
		struct span name = span_take_until(&list, ',');

		bool is_removed = !span_take(&name, "+") && span_take(&name, "-");
		unsigned columns = 0;

		if (!add_field(name, &columns))
			return printable_span(name);
		*layout = is_removed ? *layout & ~columns : *layout | columns;
	}
	return NULL;
}
