/*
 * FlameGraph's folded stacks: the names from the outermost in, and a count.
 *	main;parse;operator new 12
 */
#include "view/export/export.h"

#include <endian.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/io/output.h"

/* A line is the numbers of its names, big-endian, so that lines sort as their names do. */
struct folded {
	struct names names; /* as they are written, in order */
	struct names lines;
	ARRAY(uint64_t) counts; /* by line */
};

/* flamegraph.pl would take a last word that is a number for the first count of two. */
static const char *space_before_number(struct span name)
{
	const char *space = memrchr(name.at, ' ', span_length(name));

	return space && span_has_only((struct span){space + 1, name.end}, "0123456789.") ? space
											 : NULL;
}

static uint32_t add_name(struct folded *folded, struct span name)
{
	struct buffer escaped = {0}, field = {0};

	escape_line(&escaped, name);
	name = buffer_span(&escaped);
	for (const char *at = name.at, *space = space_before_number(name); at < name.end; at++) {
		if (*at == ';' || at == space)
			buffer_printf(&field, "\\x%02x", *at);
		else
			buffer_put_char(&field, *at);
	}
	uint32_t number = names_add(&folded->names, buffer_span(&field));

	buffer_release(&escaped);
	buffer_release(&field);
	return number;
}

/* Returns what stands for each of the export's strings in a line. */
static uint32_t *list_names(struct folded *folded, struct export *export)
{
	ARRAY_EACH(path, export->paths.list)
		names_add(&export->strings, span_of(path->command));
	size_t count = export->strings.texts.count;
	uint32_t *numbers = xcalloc(count, sizeof(*numbers));

	for (size_t i = 0; i < count; i++)
		numbers[i] = add_name(folded, export->strings.texts.items[i]);
	uint32_t *sorted = names_sort(&folded->names);

	for (size_t i = 0; i < count; i++)
		numbers[i] = htobe32(sorted[numbers[i]]);
	free(sorted);
	return numbers;
}

static void sum_lines(struct folded *folded, const struct export *export, const uint32_t *numbers)
{
	ARRAY(uint32_t) line = {0};

	ARRAY_EACH(path, export->paths.list) {
		const uint32_t *sites = call_path_sites(&export->paths, path);

		line.count = 0;
		if (*path->command)
			*ARRAY_PUSH(line) =
				numbers[names_find(&export->strings, span_of(path->command))];
		for (size_t i = 0; i < path->depth; i++) {
			const struct export_site *site = &export->sites.items[sites[i]];

			for (size_t frame = site->first; frame < site->first + site->depth; frame++)
				*ARRAY_PUSH(line) = numbers[export->frames.items[frame].name];
		}
		uint32_t number = names_add(&folded->lines, ARRAY_BYTES(line));

		if (number == folded->counts.count)
			*ARRAY_PUSH(folded->counts) = 0;
		folded->counts.items[number] = count_add(folded->counts.items[number], path->count);
	}
	ARRAY_RELEASE(line);
}

static void put_line(struct buffer *text, const struct folded *folded, uint32_t number)
{
	struct span line = folded->lines.texts.items[number];
	uint32_t name;

	while (BYTES_TAKE(&line, &name)) {
		buffer_put_span(text, folded->names.texts.items[be32toh(name)]);
		buffer_put_char(text, span_empty(line) ? ' ' : ';');
	}
	buffer_put_decimal(text, folded->counts.items[number]);
	buffer_put_char(text, '\n');
}

void export_write_folded(FILE *out, struct export *export)
{
	struct folded folded = {0};
	uint32_t *numbers = list_names(&folded, export);

	sum_lines(&folded, export, numbers);
	uint32_t *order = names_sorted(&folded.lines);
	struct buffer text = {0};

	for (size_t i = 0; i < folded.counts.count; i++) {
		put_line(&text, &folded, order[i]);
		if (text.count >= OUTPUT_DRAIN_SIZE)
			output_drain(out, &text);
	}
	output_drain_and_release(out, &text);
	free(numbers);
	free(order);
	ARRAY_RELEASE(folded.counts);
	names_release(&folded.lines);
	names_release(&folded.names);
}
