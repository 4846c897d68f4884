#include "view/annotate.h"

#include "base/escape.h"
#include "base/output.h"
#include "base/timing.h"
#include "binary/debug_info.h"
#include "binary/instruction.h"
#include "bolt/objects.h"
#include "view/execution.h"
#include "view/naming.h"
#include "write/counted.h"

enum {
	DRAIN_SIZE = 1 << 18
};

struct annotator {
	const struct view *view;
	const struct annotation *wanted;
	FILE *out;
	struct buffer text, scratch;
	struct names fields;	     /* function names, ready to be written */
	struct map field_by_address; /* from a function's place in memory to 1 + its number there */
	struct debug_info **dwarf;   /* by an image's module, under --lines; NULL if it has none */
	struct code code;	     /* these two are of the image of the latest load */
	struct objects objects;
};

/* One address of a record. */
struct column {
	struct place place;
	bool is_data;
	const struct object *object; /* that holds the data, if any */
	const char *callers;	     /* instead of one address, those of a context in `module` */
	uint32_t module;
};

/* Drops the spaces that C++ can do without, since the rest become \x20. */
static void put_field(struct buffer *out, struct buffer *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < name->count; i++) {
		const char *at = &name->items[i];
		bool inside = kept && i + 1 < name->count;

		if (*at != ' ' || !inside || !(at[-1] == ',' || (at[-1] == '>' && at[1] == '>')))
			name->items[kept++] = *at;
	}
	name->count = kept;
	escape_word(out, buffer_span(name));
}

static enum name_style style_of(const struct annotator *annotator)
{
	return annotator->wanted->demangle ? NAME_FULL : NAME_MANGLED;
}

static void put_scratch(struct annotator *annotator)
{
	if (annotator->wanted->demangle)
		put_field(&annotator->text, &annotator->scratch);
	else
		escape_word(&annotator->text, buffer_span(&annotator->scratch));
	annotator->scratch.count = 0;
}

/* Demangling each function once makes --demangle nearly free. */
static void put_function(struct annotator *annotator, const struct place *place)
{
	const void *key = place->function ? (const void *)place->function : place->image;
	uint64_t *known = map_insert(&annotator->field_by_address, (uintptr_t)key);
	struct buffer *text = &annotator->text;
	size_t start = text->count;

	if (*known) {
		buffer_put_span(text, annotator->fields.texts.items[*known - 1]);
		return;
	}
	function_name_put(&annotator->scratch, place->image, place->function, style_of(annotator));
	put_scratch(annotator);
	*known = 1 + names_add(&annotator->fields,
			       (struct span){text->items + start, text->items + text->count});
}

static void put_object(struct annotator *annotator, const struct object *object)
{
	const struct symbol *symbols = annotator->code.functions->symbols.list.items;

	if (object->type == OBJECT_SYMBOL)
		symbol_name_put(&annotator->scratch, symbols[object->index].name,
				style_of(annotator));
	else
		object_put_name(&annotator->scratch, &annotator->objects, object);
	put_scratch(annotator);
}

static void put_name(struct annotator *annotator, const struct column *column)
{
	if (!column->place.image) {
		buffer_put_char(&annotator->text, '-');
		return;
	}
	if (column->object)
		put_object(annotator, column->object);
	else
		put_function(annotator, &column->place);
	buffer_put(&annotator->text, "+0x");
	buffer_put_hex(&annotator->text, column->place.offset, 1);
}

static void put_vaddr(struct annotator *annotator, const struct column *column)
{
	buffer_put(&annotator->text, column->place.has_vaddr ? "0x" : "-");
	if (column->place.has_vaddr)
		buffer_put_hex(&annotator->text, column->place.vaddr, 8);
}

static void put_line(struct annotator *annotator, const struct column *column)
{
	const struct place *place = &column->place;
	struct debug_info *dwarf = place->has_vaddr ? annotator->dwarf[place->image->module] : NULL;
	struct source_line line;

	if (column->is_data || !dwarf || !debug_info_line(dwarf, place->vaddr, &line) ||
	    !line.path) {
		buffer_put_char(&annotator->text, '-');
		return;
	}
	escape_word(&annotator->text, span_of(line.path));
	buffer_put_char(&annotator->text, ':');
	buffer_put_decimal(&annotator->text, line.line);
}

typedef void column_writer(struct annotator *annotator, const struct column *column);

static struct column code_column(const struct view *view, uint32_t module, uint64_t offset)
{
	return (struct column){.place = view_place(view, module, offset)};
}

/* 0x00001188,0x00001240 becomes main+0x28;work+0x10, since C++ names hold commas. */
static void put_callers(struct annotator *annotator, const struct column *column,
			column_writer *put)
{
	struct span rest = span_of(column->callers);

	do {
		struct span site = span_take_until(&rest, ',');
		struct column caller = {0};
		uint64_t offset;

		if (span_take(&site, "0x") && span_to_hex(site, &offset))
			caller = code_column(annotator->view, column->module, offset);
		put(annotator, &caller);
		buffer_put(&annotator->text, span_empty(rest) ? "" : ";");
	} while (!span_empty(rest));
}

static void put_group(struct annotator *annotator, const struct column *columns, size_t count,
		      column_writer *put)
{
	for (size_t i = 0; i < count; i++) {
		buffer_put_char(&annotator->text, ' ');
		if (columns[i].callers)
			put_callers(annotator, &columns[i], put);
		else
			put(annotator, &columns[i]);
	}
}

static void end_line(struct annotator *annotator, const struct column *columns, size_t count)
{
	put_group(annotator, columns, count, put_name);
	if (annotator->wanted->vaddr)
		put_group(annotator, columns, count, put_vaddr);
	if (annotator->wanted->lines)
		put_group(annotator, columns, count, put_line);
	buffer_put_char(&annotator->text, '\n');
	if (annotator->text.count >= DRAIN_SIZE)
		output_drain(annotator->out, &annotator->text);
}

static void forget_objects(struct annotator *annotator)
{
	if (!annotator->objects.code)
		return;
	objects_release(&annotator->objects);
	code_release(&annotator->code);
}

/* Loads come in the order of their modules, so one table at a time will do. */
static const struct objects *objects_of(struct annotator *annotator, const struct image *image)
{
	if (annotator->code.functions != &image->functions) {
		forget_objects(annotator);
		code_load(&annotator->code, &image->functions);
		objects_load(&annotator->objects, &annotator->code);
	}
	return &annotator->objects;
}

static struct column data_column(struct annotator *annotator, const struct record *load)
{
	const struct image *image = annotator->view->by_module[load->from_module];
	struct column column = {.place = {.image = image, .offset = load->data}, .is_data = true};

	column.place.has_vaddr = image && image->has_file &&
				 target_data_vaddr(&image->target, load, &column.place.vaddr);
	if (column.place.has_vaddr && instruction_knows_machine(&image->file))
		column.object = object_at(objects_of(annotator, image), column.place.vaddr);
	if (column.object)
		column.place.offset = column.place.vaddr - column.object->vaddr;
	return column;
}

static void put_record(struct annotator *annotator, const struct record *record)
{
	const struct view *view = annotator->view;
	struct column columns[3] = {code_column(view, record->from_module, record->from)};
	size_t count = record->type == RECORD_IP ? 1 : record->type == RECORD_LOAD ? 2 : 3;

	if (record->type == RECORD_LOAD)
		columns[1] = data_column(annotator, record);
	if (count == 3)
		columns[1] = code_column(view, record->to_module, record->to);
	if (record->type == RECORD_TRACE && record->run == RUN_TO_END)
		columns[2] = code_column(view, record->to_module, record->end);
	if (record->type == RECORD_CONTEXT)
		columns[2] = (struct column){
			.callers = names_string(&view->profile.callers, record->callers),
			.module = record->to_module};
	record_format(&annotator->text, &view->profile, record);
	buffer_put(&annotator->text, " #");
	end_line(annotator, columns, count);
}

static void put_row(struct annotator *annotator, uint64_t count, uint64_t second,
		    const struct column columns[2])
{
	buffer_put_decimal(&annotator->text, count);
	buffer_put_char(&annotator->text, ' ');
	buffer_put_decimal(&annotator->text, second);
	end_line(annotator, columns, 2);
}

static void put_branches(struct annotator *annotator)
{
	const struct view *view = annotator->view;
	record_list branches = profile_branches(&view->profile, BY_SOURCE_AND_TARGET);

	if (!branches.count)
		die("the profile has no branches; fold a recording of 'perf record -j any,u' with "
		    "pa-brstack");
	ARRAY_EACH(branch, branches)
		put_row(annotator, branch->count, branch->mispredicts,
			(struct column[]){code_column(view, branch->from_module, branch->from),
					  code_column(view, branch->to_module, branch->to)});
	ARRAY_RELEASE(branches);
}

static void put_ranges(struct annotator *annotator)
{
	const struct view *view = annotator->view;
	record_list ranges = profile_ranges(&view->profile);

	if (!ranges.count)
		die("the profile has no ranges; they need branch stacks of two entries or more");
	ARRAY_EACH(range, ranges)
		put_row(annotator, range->count, count_add(range->end - range->to, 1),
			(struct column[]){code_column(view, range->to_module, range->to),
					  code_column(view, range->to_module, range->end)});
	ARRAY_RELEASE(ranges);
}

static void open_dwarf(struct annotator *annotator)
{
	bool any = false;

	ARRAY_EACH(image, annotator->view->images) {
		if (!(*image)->has_file || !debug_info_present(&(*image)->file))
			continue;
		annotator->dwarf[(*image)->module] = debug_info_open(&(*image)->file);
		any = true;
	}
	if (!any)
		warning("no lines, as no file has DWARF; build with -g, or use --debug-binary");
}

static void annotator_release(struct annotator *annotator)
{
	ARRAY_EACH(image, annotator->view->images)
		if (annotator->dwarf[(*image)->module])
			debug_info_close(annotator->dwarf[(*image)->module]);
	free(annotator->dwarf);
	forget_objects(annotator);
	map_release(&annotator->field_by_address);
	names_release(&annotator->fields);
	buffer_release(&annotator->scratch);
	buffer_release(&annotator->text);
}

void annotate_write(FILE *out, const struct view *view, enum listing listing,
		    const struct annotation *wanted)
{
	struct annotator annotator = {view, wanted, out};

	timing_phase("write");
	annotator.dwarf =
		xcalloc(view->profile.modules.list.count + 1, sizeof(struct debug_info *));
	if (wanted->lines)
		open_dwarf(&annotator);
	if (listing == LISTING_BRANCHES) {
		put_branches(&annotator);
	} else if (listing == LISTING_RANGES) {
		put_ranges(&annotator);
	} else {
		profile_write_head(out, &view->profile);
		ARRAY_EACH(record, view->profile.records)
			put_record(&annotator, record);
	}
	output_drain(out, &annotator.text);
	if (listing == LISTING_RECORDS)
		profile_write_end(out);
	annotator_release(&annotator);
}
