/* A binary's profile as fdata: gives its functions and objects their symbols. */
#include "base/io/output.h"
#include "bolt/names.h"
#include "format/fdata.h"
#include "format/output_formats.h"
#include "format/signed_count.h"

enum {
	SYMBOL_UNKNOWN = 0
};

struct writer {
	const struct bolt_profile *bolt;
	struct fdata fdata;
	uint32_t *symbols; /* by 1 + a function's index: its number in `fdata`, once it has one */
	struct buffer name, symbol;
};

/* Takes the name from `name`. */
static uint32_t add_symbol(struct writer *writer, const char *kind)
{
	struct buffer *symbol = &writer->symbol;

	symbol->count = 0;
	buffer_put(symbol, kind);
	for (const char *at = buffer_string(&writer->name); *at;) {
		size_t plain = strcspn(at, " \\\n");

		buffer_put_span(symbol, (struct span){at, at + plain});
		at += plain;
		if (*at)
			buffer_printf(symbol, "\\%c", *at == '\n' ? 'n' : *at);
		at += *at != '\0';
	}
	writer->name.count = 0;
	return fdata_add_symbol(&writer->fdata, buffer_span(symbol));
}

static uint32_t add_function(struct writer *writer, const char *kind, uint64_t location)
{
	const struct bolt_code *code = &writer->bolt->code;

	bolt_name_for_lookup(&writer->name, code,
			     &code->functions->list.items[bolt_location_function(location)]);
	return add_symbol(writer, kind);
}

static uint32_t *symbol_at(const struct writer *writer, uint64_t location)
{
	return &writer->symbols[(uint32_t)(bolt_location_function(location) + 1)];
}

static uint32_t learn_symbol(struct writer *writer, uint64_t location)
{
	uint32_t *symbol = symbol_at(writer, location);

	if (*symbol == SYMBOL_UNKNOWN && location != BOLT_LOCATION_UNKNOWN)
		*symbol = add_function(writer, "1 ", location);
	return *symbol;
}

static struct record line_of(enum record_type type, const struct pair *pair, uint32_t from_symbol,
			     uint32_t to_symbol)
{
	return (struct record){
		.type = type,
		.from_module = from_symbol,
		.from = bolt_location_offset(pair->from),
		.to_module = to_symbol,
		.to = bolt_location_offset(pair->to),
		.count = pair->count,
		.mispredicts = pair->mispredicts,
	};
}

static void add_load(struct writer *writer, const struct pair *load)
{
	const struct objects *objects = &writer->bolt->objects;
	uint32_t function = add_function(writer, "4 ", load->from);

	bolt_name_of_object(&writer->name, objects,
			    &objects->list.items[bolt_location_function(load->to)]);
	*ARRAY_PUSH(writer->fdata.lines) =
		line_of(RECORD_LOAD, load, function, add_symbol(writer, "4 "));
}

/* Edges are too many to be copied into the table of lines. */
static void format_edge(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;
	const struct pair *edge = &writer->bolt->edges.items[index];
	struct record line = line_of(RECORD_TRACE, edge, *symbol_at(writer, edge->from),
				     *symbol_at(writer, edge->to));

	fdata_format_line(text, &line, &writer->fdata);
	buffer_put_char(text, '\n');
}

void fdata_write_output(FILE *out, const struct output *output)
{
	const struct bolt_profile *bolt = &output->bolt;

	require_signed_pairs(&bolt->edges, "llvm-bolt");
	require_signed_pairs(&bolt->samples, "llvm-bolt");
	require_signed_pairs(&bolt->loads, "llvm-bolt");
	struct writer writer = {
		.bolt = bolt,
		.fdata = {.has_samples = bolt->has_samples, .is_bolted = bolt->code.bat.present},
		.symbols = xcalloc(bolt->code.functions->list.count + 1, sizeof(*writer.symbols)),
	};

	fdata_add_symbol(&writer.fdata, span_of("0 [unknown]"));
	ARRAY_EACH(event, bolt->events.texts)
		names_add(&writer.fdata.events, *event);
	ARRAY_EACH(edge, bolt->edges) {
		learn_symbol(&writer, edge->from);
		learn_symbol(&writer, edge->to);
	}
	ARRAY_EACH(sample, bolt->samples)
		*ARRAY_PUSH(writer.fdata.lines) =
			line_of(RECORD_IP, sample, learn_symbol(&writer, sample->from), 0);
	ARRAY_EACH(load, bolt->loads)
		add_load(&writer, load);
	fdata_write_headers(out, &writer.fdata);
	output_each(out, bolt->edges.count, format_edge, &writer);
	record_table_write(out, &writer.fdata.lines, fdata_format_line, &writer.fdata);
	fdata_release(&writer.fdata);
	buffer_release(&writer.name);
	buffer_release(&writer.symbol);
	free(writer.symbols);
}
