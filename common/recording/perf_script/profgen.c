/*
 *	10                                             how many times the next sample was seen
 *		5eed0123:2418                          perhaps frames, innermost first
 *	 5eed0123:0x2430/5eed0123:0x2410  0x1240/5eed0123:0x2400/P/-/-/2
 *
 * An address belongs to the binary with the build id in front of it or, with none, to -b's.
 */
#include "recording/readers.h"

#include "profile/peer_modules.h"
#include "recording/lines.h"
#include "recording/perf_script/line.h"

struct profgen {
	struct line_source lines;
	struct names ids;
};

/* Modules are numbered as they are met, so batches are parsed in order, when they are reviewed. */
struct scratch {
	struct line_cursor lines;
	struct names *ids;
};

static bool parse_address(struct span word, const char *prefix, struct build_id *id,
			  uint64_t *vaddr)
{
	return peer_id_take(&word, id) && (span_take(&word, "0x") || !*prefix) &&
	       span_to_hex(word, vaddr);
}

bool profgen_recognize(struct span line)
{
	for (struct span word; !span_empty(word = span_take_word(&line));) {
		struct build_id from_id, to_id;
		uint64_t vaddr;

		if (parse_address(span_take_until(&word, '/'), "0x", &from_id, &vaddr) &&
		    parse_address(span_take_until(&word, '/'), "0x", &to_id, &vaddr) &&
		    (from_id.size || to_id.size))
			return true;
	}
	return false;
}

static bool place(struct batch *batch, struct span word, const char *prefix, uint64_t *dsoff)
{
	struct names *ids = ((struct scratch *)batch->scratch)->ids;
	struct build_id id;

	if (!parse_address(word, prefix, &id, dsoff))
		return false;
	if (*dsoff >= DSOFF_OFFSET_LIMIT)
		*dsoff = (*dsoff & DSOFF_KERNEL) | DSOFF_UNMAPPED;
	if (!*dsoff || (*dsoff & ~DSOFF_KERNEL) == DSOFF_UNMAPPED)
		return true;
	size_t known = ids->texts.count;
	uint32_t number = peer_module_number(ids, &id);

	if (number > known) {
		struct event *event = batch_add(batch, EVENT_MODULE);

		event->file.number = number;
		event->file.id = id;
		event->file.space = span_of(SPACE_VADDR);
	}
	*dsoff = dsoff_make(number, *dsoff);
	return true;
}

static bool read_entries(struct batch *batch, struct span text, struct sample *sample)
{
	for (struct span word; !span_empty(word = span_take_word(&text));) {
		struct branch_entry entry = {0};

		if (!span_find(word, "/") && batch->entries.count == sample->first_entry &&
		    !(sample->flags & SAMPLE_HAS_IP)) {
			sample->flags |= SAMPLE_HAS_IP;
			if (!place(batch, word, "", &sample->ip))
				return false;
			continue;
		}
		if (!place(batch, span_take_until(&word, '/'), "0x", &entry.from) ||
		    !place(batch, span_take_until(&word, '/'), "0x", &entry.to))
			return false;
		entry.mispredicted = span_starts(word, "M");
		*ARRAY_PUSH(batch->entries) = entry;
	}
	return true;
}

static bool read_sample(struct batch *batch, struct line_cursor *lines, struct span line,
			struct sample *sample)
{
	for (; script_is_frame(line); line_next(lines, &line)) {
		struct frame frame = {0};

		if (line_is_cut(lines) || !place(batch, span_take_word(&line), "", &frame.address))
			return false;
		*ARRAY_PUSH(batch->frames) = frame;
		if (!script_is_frame(line_peek(lines)) && !span_find(line_peek(lines), "/"))
			return true;
	}
	return !line_is_cut(lines) && read_entries(batch, line, sample);
}

static void parse_lines(const struct line_source *source, struct batch *batch,
			struct line_cursor *lines)
{
	uint64_t repeats = 1;

	(void)source;
	for (struct span line; line_next(lines, &line);) {
		struct sample sample;

		batch_open_sample(batch, &sample, SAMPLE_PLACED, repeats);
		if (!line_is_cut(lines) && (span_empty(span_trim(line)) || *line.at == '#' ||
					    span_to_decimal(line, &repeats)))
			continue;
		repeats = 1;
		if (read_sample(batch, lines, line, &sample)) {
			batch_end_sample(batch, &sample);
			batch_add(batch, EVENT_SAMPLE)->sample = sample;
		} else {
			line_skip(lines, line_is_cut(lines)
						 ? "the last line is cut short"
						 : "the line is not a stack of llvm-profgen's");
		}
	}
}

static bool may_part(const struct line_source *source, struct span line, const struct span *next)
{
	(void)source, (void)next;
	return span_find(line, "/") && !script_is_frame(line);
}

static void review(struct event_source *source, struct batch *batch)
{
	((struct scratch *)batch->scratch)->ids = &((struct profgen *)source)->ids;
	line_source_parse(source, batch);
	line_source_review(source, batch);
}

static void release(struct event_source *source)
{
	names_release(&((struct profgen *)source)->ids);
}

void profgen_read(struct input *in, const struct source_settings *settings,
		  const struct stages *stages)
{
	struct profgen profgen = {
		.lines = line_source_of(in, settings, parse_lines, sizeof(struct scratch))};
	struct event_source *source = &profgen.lines.source;

	profgen.lines.may_part = may_part;
	source->parse = NULL;
	source->review = review;
	source->release = release;
	pipeline_run(source, stages, in->size);
}
