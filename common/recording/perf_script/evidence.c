#include "recording/perf_script/evidence.h"

#include "recording/lines.h"
#include "recording/perf_script/asides.h"
#include "recording/perf_script/brstack.h"
#include "recording/perf_script/columns.h"
#include "recording/perf_script/line.h"

enum {
	FIRST_LOOK = 64 << 10,
	LONGEST_LOOK = 2 * LINE_LIMIT,
};

/* What stands before the line at hand. */
struct past {
	unsigned lines, blanks; /* lines that are not blank, and the blank ones since the last */
	bool is_bare;
	bool is_in_sample; /* a line with only a stack would belong to it */
};

static void note_refused_forms(struct evidence *evidence, struct span line)
{
	evidence->symbol_stacks += span_find(line, "/-/-/") != NULL;
	evidence->arrows += span_find(line, " => ") != NULL;
	evidence->instructions += span_starts(line, "\t") && span_find(line, "\tinsn: ");
	evidence->dumps += span_find(line, ". ... raw event: size") != NULL;
}

struct witness witness_of(struct span line, struct span next)
{
	const char *record = script_record_find(line);
	struct witness witness = {
		.text = {line.at, record ? record : line.end},
		.is_record = record,
		.opens_chain = !record && script_is_frame(next),
	};
	struct span columns = {line.at, aside_find_label(witness.text)};

	for (struct span word; !span_empty(word = span_take_word(&columns));) {
		uint64_t time;

		if (span_drop_suffix(&word, ":"))
			*(time_parse(word, &time) ? &witness.has_time : &witness.has_event) = true;
	}
	return witness;
}

/* "2418 step+0x18 (/opt/demo/app)": a frame with no tab, or a sample that starts at its ip. */
static bool is_bare(struct span line)
{
	struct span rest = line;
	uint64_t address;

	if (!span_to_hex(span_take_word(&rest), &address) || script_is_frame(line) ||
	    brstack_find(line))
		return false;
	struct witness witness = witness_of(line, span_of(""));

	return !witness.is_record && !witness.has_time && !witness.has_event;
}

static void note_gap_after_bare_line(struct evidence *evidence, unsigned blanks)
{
	struct spacing *spacing = &evidence->spacing;

	spacing->narrowest = evidence->bare_lines++ ? MIN(spacing->narrowest, blanks) : blanks;
	spacing->widest = MAX(spacing->widest, blanks);
}

static void note_spacing(struct evidence *evidence, struct span line, const struct past *past)
{
	struct spacing *spacing = &evidence->spacing;
	bool is_frame = script_is_frame(line);

	spacing->adjacent += past->lines && !past->blanks;
	spacing->parted += past->blanks > 0;
	if (past->is_in_sample) {
		spacing->gaps_in_chains += is_frame ? past->blanks == 1 : script_is_stack(line);
		spacing->headless_chains += is_frame && past->blanks == 2;
	}
	if (past->is_bare)
		note_gap_after_bare_line(evidence, past->blanks);
}

/* Neither a sample's first line nor a record that has columns before it. */
static bool says_nothing(struct span line, struct span next, bool continues)
{
	const char *record = script_record_find(line);
	struct span stack;
	uint64_t count;

	if (record && span_starts((struct span){record, line.end}, "PERF_RECORD_FINISHED"))
		return true;
	return span_starts(line, "\t\t") || span_find(line, "\tmetric:") ||
	       (span_starts(line, "#") && !brstack_find(line) && !script_is_frame(next)) ||
	       (continues && (script_is_stack(line) || aside_take_chain_end(line, next, &stack))) ||
	       script_is_trace_error(line) || script_is_repeat_count(line, next, &count);
}

static bool continues_sample(struct span line)
{
	struct span stack;

	return script_is_frame(line) || aside_take_source_line(line, &stack);
}

static void note_line(struct evidence *evidence, struct span line, struct span next,
		      const struct past *past)
{
	struct witness witness = witness_of(line, next);
	bool has_stack = brstack_find(line);

	note_spacing(evidence, line, past);
	if (aside_is_source_code(line) && (!witness.opens_chain || past->is_in_sample))
		return;
	evidence->frames += script_is_frame(line);
	evidence->stacks += has_stack;
	if (!has_stack && !witness.is_record)
		note_refused_forms(evidence, line);
	if (continues_sample(line) || says_nothing(line, next, past->is_in_sample) ||
	    (witness.is_record && evidence->records == RECORDS_WANTED))
		return;
	evidence->lines[evidence->count++] = witness;
	evidence->has_times |= witness.has_time;
	evidence->has_events |= witness.has_event;
	evidence->records += witness.is_record;
	evidence->samples += !witness.is_record;
	evidence->lone_stacks += script_is_stack(line);
	if (!witness.is_record && (witness.has_time || witness.has_event)) {
		evidence->stamped++;
		evidence->stamped_before_bare += is_bare(next);
	}
}

static bool has_enough(const struct evidence *evidence)
{
	return evidence->samples == SAMPLES_WANTED || evidence->stacks >= SAMPLES_WANTED;
}

/* Returns where it stopped. */
static const char *note_lines(struct evidence *evidence, struct span text)
{
	struct past past = {0};

	*evidence = (struct evidence){0};
	while (!has_enough(evidence) && memchr(text.at, '\n', span_length(text))) {
		struct span line = span_take_line(&text);

		if (span_empty(span_trim(line))) {
			past.blanks++;
			continue;
		}
		note_line(evidence, line, first_filled_line(text), &past);
		past = (struct past){.lines = past.lines + 1,
				     .is_bare = is_bare(line),
				     .is_in_sample = continues_sample(line)};
	}
	if (past.is_bare && past.blanks)
		note_gap_after_bare_line(evidence, past.blanks);
	return text.at;
}

/* The result does not depend on how the input arrives, since it goes by lines and fixed sizes. */
size_t evidence_gather(struct input *in, struct evidence *evidence)
{
	for (size_t size = FIRST_LOOK;; size *= 2) {
		struct span seen = input_peek(in, size);
		const char *end = note_lines(
			evidence, (struct span){seen.at, seen.at + MIN(span_length(seen), size)});

		if (span_length(seen) < size || size >= LONGEST_LOOK || has_enough(evidence))
			return (size_t)(end - seen.at);
	}
}
