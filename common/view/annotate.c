#include "view/annotate.h"

#include "base/escape.h"
#include "base/io/output.h"
#include "base/sort.h"
#include "base/timing.h"
#include "bolt/objects.h"
#include "format/counted.h"
#include "view/execution.h"

struct annotator {
	const struct view *view;
	const struct annotation *wanted;
	FILE *out;
	struct buffer text, scratch;
	struct names fields;	  /* function names, ready to be written */
	struct map field_numbers; /* from hot_function_key() to 1 + the number there */
	frame_list frames;
	struct objects objects; /* of the image of the latest load */
};

/* One address of a record. */
struct column {
	struct named_address named;
	bool is_data;
	const struct object *object; /* that holds the data, if any */
	const frame_list *frames;    /* unless there are none, they stand for the one address */
};

/* Drops the spaces that C++ can do without, since the rest become \x20. */
static void drop_spare_spaces(struct buffer *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < name->count; i++) {
		const char *at = &name->items[i];
		bool inside = kept && i + 1 < name->count;

		if (*at != ' ' || !inside || !(at[-1] == ',' || (at[-1] == '>' && at[1] == '>')))
			name->items[kept++] = *at;
	}
	name->count = kept;
}

/* A semicolon would part two frames. */
static void put_field(struct buffer *out, struct span text)
{
	for (const char *semicolon; (semicolon = span_find(text, ";")); text.at = semicolon + 1) {
		escape_word(out, (struct span){text.at, semicolon});
		buffer_put(out, "\\x3b");
	}
	escape_word(out, text);
}

static void put_scratch(struct annotator *annotator)
{
	if (annotator->wanted->style != NAME_MANGLED)
		drop_spare_spaces(&annotator->scratch);
	put_field(&annotator->text, buffer_span(&annotator->scratch));
	annotator->scratch.count = 0;
}

/* Demangling each function once makes --demangle nearly free. */
static void put_function(struct annotator *annotator, const struct named_address *named)
{
	struct hot_function hot = {.image = named->image, .function = named->function};
	uint64_t *known = map_insert(&annotator->field_numbers, hot_function_key(&hot));
	struct buffer *text = &annotator->text;
	size_t start = text->count;

	if (*known) {
		buffer_put_span(text, annotator->fields.texts.items[*known - 1]);
		return;
	}
	display_name_of_function(&annotator->scratch, named->image, named->function,
				 annotator->wanted->style);
	put_scratch(annotator);
	*known = 1 + names_add(&annotator->fields,
			       (struct span){text->items + start, text->items + text->count});
}

static void put_object(struct annotator *annotator, const struct object *object)
{
	const struct symbol *symbols = annotator->objects.functions->symbols->list.items;

	if (object->type == OBJECT_SYMBOL)
		display_name_of_symbol(&annotator->scratch, symbols[object->index].name,
				       annotator->wanted->style);
	else
		bolt_name_of_object(&annotator->scratch, &annotator->objects, object);
	put_scratch(annotator);
}

static void put_name(struct annotator *annotator, const struct column *column)
{
	if (!column->named.image) {
		buffer_put_char(&annotator->text, '-');
		return;
	}
	if (column->object)
		put_object(annotator, column->object);
	else
		put_function(annotator, &column->named);
	buffer_put(&annotator->text, "+0x");
	buffer_put_hex(&annotator->text, column->named.offset, 1);
}

static void put_vaddr(struct annotator *annotator, const struct column *column)
{
	buffer_put(&annotator->text, column->named.vaddr == OUTSIDE ? "-" : "0x");
	if (column->named.vaddr != OUTSIDE)
		buffer_put_hex(&annotator->text, column->named.vaddr, 8);
}

static void put_line(struct annotator *annotator, const struct column *column)
{
	const struct named_address *named = &column->named;
	struct debug_info *dwarf = named->vaddr == OUTSIDE ? NULL : named->image->binary.dwarf;
	struct source_line line;

	if (column->is_data || !dwarf || !debug_info_line(dwarf, named->vaddr, &line) ||
	    !line.path) {
		buffer_put_char(&annotator->text, '-');
		return;
	}
	put_field(&annotator->text, span_of(line.path));
	buffer_put_char(&annotator->text, ':');
	buffer_put_decimal(&annotator->text, line.line);
}

typedef void column_writer(struct annotator *annotator, const struct column *column);

static struct column code_column(const struct view *view, uint32_t module, uint64_t offset)
{
	return (struct column){.named = view_name_address(view, module, offset)};
}

/* 0x00001188,0x00001240 becomes main+0x28;work+0x10, since C++ names hold commas. */
static void put_frames(struct annotator *annotator, const frame_list *frames, column_writer *put)
{
	ARRAY_EACH(frame, *frames) {
		struct column column = code_column(annotator->view, frame->module, frame->offset);

		buffer_put(&annotator->text, frame == frames->items ? "" : ";");
		put(annotator, &column);
	}
}

static void put_group(struct annotator *annotator, const struct column *columns, size_t count,
		      column_writer *put)
{
	for (size_t i = 0; i < count; i++) {
		buffer_put_char(&annotator->text, ' ');
		if (columns[i].frames && columns[i].frames->count)
			put_frames(annotator, columns[i].frames, put);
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
	if (annotator->text.count >= OUTPUT_DRAIN_SIZE)
		output_drain(annotator->out, &annotator->text);
}

/* Loads come in the order of their modules, so one table at a time will do. */
static const struct objects *objects_of(struct annotator *annotator, struct binary *binary)
{
	if (annotator->objects.functions != binary_functions(binary)) {
		objects_release(&annotator->objects);
		objects_init(&annotator->objects, binary);
	}
	return &annotator->objects;
}

static struct column data_column(struct annotator *annotator, const struct record *load,
				 uint64_t instruction)
{
	struct image *image = annotator->view->by_module[load->from_module];
	struct column column = {.named = {.image = image, .offset = load->data, .vaddr = OUTSIDE},
				.is_data = true};

	if (instruction == OUTSIDE)
		return column;
	column.named.vaddr = load_data_vaddr(load, instruction);
	if (arch_of(&image->binary.file)->decode)
		column.object =
			object_at(objects_of(annotator, &image->binary), column.named.vaddr);
	if (column.object)
		column.named.offset = column.named.vaddr - column.object->vaddr;
	return column;
}

/* A context's callers, or all the frames of a stack. */
static void list_frames(frame_list *frames, const struct view *view, const struct record *record)
{
	if (record->type != RECORD_STACK) {
		stacks_get(&view->profile.stacks, record->stack, frames);
		return;
	}
	profile_frames(&view->profile, record, frames);
	for (size_t i = 0; i + 1 < frames->count; i++)
		frames->items[i] = view_caller(view, frames->items[i]);
}

static void put_record(struct annotator *annotator, const struct record *record)
{
	const struct view *view = annotator->view;
	struct column columns[3] = {[0] = code_column(view, record->from_module, record->from),
				    [2] = code_column(view, MODULE_NONE, 0)};
	size_t count = type_is_of_samples(record->type) ? 1 : record->type == RECORD_LOAD ? 2 : 3;

	if (record->type == RECORD_LOAD)
		columns[1] = data_column(annotator, record, columns[0].named.vaddr);
	if (count == 3)
		columns[1] = code_column(view, record->to_module, record->to);
	if (record->type == RECORD_TRACE && record->range == RANGE_TO_END)
		columns[2] = code_column(view, record->to_module, record->end);
	list_frames(&annotator->frames, view, record);
	columns[count - 1].frames = &annotator->frames;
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
	record_list branches = view_branches(view, BY_SOURCE_AND_TARGET);

	if (!branches.count)
		die("the profile has no branches; fold a recording of 'perf record -j any,u' with "
		    "pa-brstack");
	ARRAY_SORT_BY_LARGEST(branches, count);
	ARRAY_EACH(branch, branches)
		put_row(annotator, branch->count, branch->mispredicts,
			(struct column[]){code_column(view, branch->from_module, branch->from),
					  code_column(view, branch->to_module, branch->to)});
	ARRAY_RELEASE(branches);
}

static void put_ranges(struct annotator *annotator)
{
	const struct view *view = annotator->view;
	record_list ranges = view_ranges(view);

	if (!ranges.count)
		die("the profile has no ranges; they need branch stacks of two entries or more");
	ARRAY_SORT_BY_LARGEST(ranges, count);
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
		if (!(*image)->has_dwarf)
			continue;
		binary_dwarf(&(*image)->binary);
		any = true;
	}
	if (!any)
		warning("no lines, as no file has DWARF; build with -g, or use --debug-binary");
}

static void annotator_release(struct annotator *annotator)
{
	ARRAY_RELEASE(annotator->frames);
	objects_release(&annotator->objects);
	map_release(&annotator->field_numbers);
	names_release(&annotator->fields);
	buffer_release(&annotator->scratch);
	buffer_release(&annotator->text);
}

void annotate_write(FILE *out, const struct view *view, enum listing listing,
		    const struct annotation *wanted)
{
	struct annotator annotator = {.view = view, .wanted = wanted, .out = out};

	timing_phase("write");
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
