/*
 *   boltedcollection             the binary had been rewritten
 *   1 main 2 1 main 9 1 5        two places, mispredicts, count
 *   0 [unknown] 0 1 main e 0 4   from outside
 *   4 main 0 4 table 8 3         an instruction, the data that it read, count
 *
 *   no_lbr cycles:u:             plain samples follow, not branches
 *   1 main 2 7
 */
#include "base/output.h"
#include "bolt/result.h"
#include "fold/fdata_sum.h"

struct writer {
	const struct result *result;
	struct buffer names; /* escaped, each with a space on either side */
	struct name {
		size_t start, length;
	} * of_function;
};

static void put_escaped(struct buffer *out, struct buffer *name)
{
	for (const char *at = buffer_string(name); *at; at++) {
		size_t plain = strcspn(at, " \\\n");

		buffer_put_span(out, (struct span){at, at + plain});
		at += plain;
		if (!*at)
			break;
		buffer_put_char(out, '\\');
		buffer_put_char(out, (char)(*at == '\n' ? 'n' : *at));
	}
	name->count = 0;
}

static void learn_name(struct writer *writer, struct buffer *scratch, uint64_t place)
{
	if (place == PLACE_UNKNOWN || writer->of_function[place_function(place)].length)
		return;
	const struct result *result = writer->result;
	size_t index = place_function(place), start = writer->names.count;

	code_put_name(scratch, &result->code, &result->functions.list.items[index]);
	buffer_put_char(&writer->names, ' ');
	put_escaped(&writer->names, scratch);
	buffer_put_char(&writer->names, ' ');
	writer->of_function[index] = (struct name){start, writer->names.count - start};
}

static void learn_names(struct writer *writer)
{
	const struct result *result = writer->result;
	struct buffer scratch = {0};

	ARRAY_EACH(edge, result->edges) {
		learn_name(writer, &scratch, edge->from);
		learn_name(writer, &scratch, edge->to);
	}
	ARRAY_EACH(sample, result->samples)
		learn_name(writer, &scratch, sample->from);
	ARRAY_EACH(load, result->loads)
		learn_name(writer, &scratch, load->from);
	buffer_release(&scratch);
}

/* With a space after it. */
static void put_place(struct buffer *text, const struct writer *writer, char kind, uint64_t place)
{
	if (place == PLACE_UNKNOWN) {
		buffer_put(text, "0 [unknown] 0 ");
		return;
	}
	struct name name = writer->of_function[place_function(place)];
	char *at = buffer_reserve(text, name.length + FORMAT_ROOM + 2);

	*at++ = kind;
	at = mempcpy(at, writer->names.items + name.start, name.length);
	at = format_hex(at, place_offset(place), 1);
	*at++ = ' ';
	buffer_commit(text, at);
}

static void put_count(struct buffer *text, uint64_t count, char after)
{
	buffer_put_decimal(text, count);
	buffer_put_char(text, after);
}

static void format_edge(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;
	const struct edge *edge = &writer->result->edges.items[index];

	put_place(text, writer, '1', edge->from);
	put_place(text, writer, '1', edge->to);
	put_count(text, edge->mispredicts, ' ');
	put_count(text, edge->count, '\n');
}

static void format_sample(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;
	const struct edge *sample = &writer->result->samples.items[index];

	put_place(text, writer, '1', sample->from);
	put_count(text, sample->count, '\n');
}

static void format_load(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;
	const struct objects *objects = &writer->result->objects;
	const struct edge *load = &writer->result->loads.items[index];
	struct buffer name = {0};

	put_place(text, writer, '4', load->from);
	buffer_put(text, "4 ");
	object_put_name(&name, objects, &objects->list.items[place_function(load->to)]);
	put_escaped(text, &name);
	buffer_printf(text, " %x ", place_offset(load->to));
	put_count(text, load->count, '\n');
	buffer_release(&name);
}

static void write_headers(FILE *out, const struct result *result)
{
	struct buffer events = {0};

	if (result->events) {
		uint32_t *order = names_sorted(&result->events->names);

		for (size_t i = 0; i < result->events->counts.count; i++) {
			buffer_put_char(&events, ' ');
			samples_put_event(&events, result->events, order[i]);
		}
		free(order);
	}
	fdata_write_headers(out, result->events ? buffer_string(&events) : NULL,
			    result->code.bat.present);
	buffer_release(&events);
}

void fdata_write(FILE *out, const struct result *result)
{
	struct writer writer = {.result = result,
				.of_function =
					xcalloc(result->functions.list.count, sizeof(struct name))};

	learn_names(&writer);
	write_headers(out, result);
	output_each(out, result->edges.count, format_edge, &writer);
	output_each(out, result->samples.count, format_sample, &writer);
	output_each(out, result->loads.count, format_load, &writer);
	buffer_release(&writer.names);
	free(writer.of_function);
}
