/* The report as JSON, with one row of a table on each line. pa-report(1) lists the members. */
#include <inttypes.h>

#include "base/output.h"
#include "view/display.h"
#include "view/naming.h"
#include "view/report.h"

struct document {
	struct buffer text, scratch;
	const struct report *report;
};

static void put_key(struct buffer *text, const char *key)
{
	buffer_put(text, text->items[text->count - 1] == '{' ? "" : ", ");
	json_put(text, key);
	buffer_put(text, ": ");
}

static void put_string(struct buffer *text, const char *key, const char *value)
{
	put_key(text, key);
	if (value)
		json_put(text, value);
	else
		buffer_put(text, "null");
}

static void put_count(struct buffer *text, const char *key, uint64_t value)
{
	put_key(text, key);
	buffer_put_decimal(text, value);
}

static void put_real(struct buffer *text, const char *key, double value)
{
	put_key(text, key);
	buffer_printf(text, "%.4f", value);
}

static void put_counts(struct buffer *text, const named_count_list *list)
{
	buffer_put_char(text, '{');
	ARRAY_EACH(item, *list)
		put_count(text, item->name, item->count);
	buffer_put_char(text, '}');
}

static void put_module_key(struct document *document, const struct image *image)
{
	const struct modules *modules = &document->report->view->profile.modules;

	put_string(&document->text, "module", modules_at(modules, image->module)->key);
}

static void put_share(struct document *document, double weight)
{
	put_real(&document->text, "percent", percent(weight, document->report->view->weight));
}

static void put_names(struct document *document, const struct image *image,
		      const struct function *function)
{
	for (enum name_style style = NAME_MANGLED; style <= NAME_FULL; style++) {
		document->scratch.count = 0;
		function_name_put(&document->scratch, image, function, style);
		put_string(&document->text, style == NAME_FULL ? "demangled" : "function",
			   buffer_string(&document->scratch));
	}
}

static void put_account(struct document *document, size_t index)
{
	const struct account *account = &document->report->accounts.items[index];
	struct buffer *text = &document->text;

	put_string(text, "fold", account->fold);
	put_count(text, "read", account->read);
	put_count(text, "used", account->used);
	put_key(text, "dropped");
	put_counts(text, &account->dropped);
	put_key(text, "events");
	put_counts(text, &account->events);
}

static void put_module(struct document *document, size_t index)
{
	const struct image *image = document->report->modules.items[index];

	put_module_key(document, image);
	put_share(document, image->weight);
	put_string(&document->text, "path", image_path(image, document->report->view));
	put_string(&document->text, "no_file", image->why_no_file);
}

static void put_function(struct document *document, size_t index)
{
	const struct hot_function *hot = &document->report->functions.items[index];

	put_module_key(document, hot->image);
	put_share(document, hot->weight);
	put_names(document, hot->image, hot->function);
}

static void put_branch(struct document *document, size_t index)
{
	const struct record *branch = &document->report->mispredicted.items[index];
	struct place place = view_place(document->report->view, branch->from_module, branch->from);

	put_module_key(document, place.image);
	put_count(&document->text, "mispredicts", branch->mispredicts);
	put_count(&document->text, "count", branch->count);
	put_names(document, place.image, place.function);
	put_count(&document->text, "offset", place.offset);
}

static void put_subject(struct document *document, size_t index)
{
	const struct subject *subject = &document->report->subjects.items[index];
	struct buffer *text = &document->text;

	put_module_key(document, subject->image);
	if (subject->image->has_file)
		put_count(text, "code_bytes", subject->code_size);
	put_count(text, "hot_bytes", subject->footprint.bytes);
	put_count(text, "hot_pages_4k", subject->footprint.pages);
	put_count(text, "hot_pages_2m", subject->footprint.huge_pages);
	if (!subject->assessed)
		return;
	put_count(text, "runs", subject->fit.runs);
	put_count(text, "mismatching_runs", subject->fit.mismatching);
	put_count(text, "out_of_range_runs", subject->fit.out_of_range);
	put_count(text, "branches", subject->fit.branches);
	put_count(text, "misplaced_branches", subject->fit.misplaced);
	put_real(text, "density", subject->fit.density);
	put_real(text, "samples_wanted_factor", subject_shortfall(subject));
}

static void put_table(struct document *document, const char *name, size_t count,
		      void (*put_row)(struct document *document, size_t index))
{
	buffer_printf(&document->text, ",\n  \"%s\": [", name);
	for (size_t i = 0; i < count; i++) {
		buffer_put(&document->text, i ? ",\n    {" : "\n    {");
		put_row(document, i);
		buffer_put_char(&document->text, '}');
	}
	buffer_put(&document->text, count ? "\n  ]" : "]");
}

void report_write_json(FILE *out, const struct report *report, size_t rows)
{
	struct document document = {.report = report};
	struct buffer *text = &document.text;

	rows = rows ? rows : SIZE_MAX;
	buffer_printf(text, "{\n  \"measure\": \"%s\",\n", measure_names[report->view->measure]);
	buffer_printf(text, "  \"branches\": %" PRIu64 ",\n", report->branches);
	buffer_printf(text, "  \"mispredicts\": %" PRIu64 ",\n", report->mispredicts);
	buffer_put(text, "  \"tallies\": ");
	put_counts(text, &report->tallies);
	put_table(&document, "samples", report->accounts.count, put_account);
	put_table(&document, "binaries", report->subjects.count, put_subject);
	put_table(&document, "modules", MIN(rows, report->modules.count), put_module);
	put_table(&document, "functions", MIN(rows, report->functions.count), put_function);
	put_table(&document, "mispredicted", MIN(rows, report->mispredicted.count), put_branch);
	buffer_put(text, "\n}\n");
	output_drain(out, text);
	buffer_release(text);
	buffer_release(&document.scratch);
}
