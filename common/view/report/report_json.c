/* The report as JSON, with one row of a table on each line. pa-report(1) lists the members. */

#include "base/io/output.h"
#include "base/json.h"
#include "view/naming.h"
#include "view/report/report.h"

struct document {
	struct json json;
	struct buffer scratch;
	const struct report *report;
	size_t rows;
};

static void put_counts(struct json *json, const char *key, const named_count_list *list)
{
	json_open(json, key, '{');
	ARRAY_EACH(item, *list)
		json_count(json, item->name, item->count);
	json_close(json, '}');
}

static void put_module_key(struct document *document, const struct image *image)
{
	const struct modules *modules = &document->report->view->profile.modules;

	json_string(&document->json, "module",
		    image ? modules_at(modules, image->module)->key : NULL);
}

static void put_share(struct document *document, double weight)
{
	json_real(&document->json, "percent", percent(weight, document->report->view->weight));
}

static void put_names(struct document *document, const struct image *image,
		      const struct function *function)
{
	for (enum name_style style = NAME_MANGLED; style <= NAME_FULL; style++) {
		document->scratch.count = 0;
		display_name_of_function(&document->scratch, image, function, style);
		json_string(&document->json, style == NAME_FULL ? "demangled" : "function",
			    buffer_string(&document->scratch));
	}
}

static void put_account(struct document *document, size_t index)
{
	const struct account *account = &document->report->accounts.items[index];
	struct json *json = &document->json;

	json_string(json, "fold", account->fold);
	json_count(json, "read", account->read);
	json_count(json, "used", account->used);
	put_counts(json, "dropped", &account->dropped);
	put_counts(json, "events", &account->events);
}

static void put_module(struct document *document, size_t index)
{
	const struct image *image = document->report->modules.items[index];

	put_module_key(document, image);
	put_share(document, image->weight);
	json_string(&document->json, "path", image_path(image, document->report->view));
	json_string(&document->json, "no_file", image->why_no_file);
}

static void put_function(struct document *document, size_t index)
{
	const struct hot_function *hot = &document->report->functions.items[index];

	put_module_key(document, hot->image);
	put_share(document, hot->weight);
	put_names(document, hot->image, hot->function);
}

static void put_stacked_function(struct document *document, size_t index)
{
	const struct call_summary *calls = &document->report->calls;
	const struct stacked_function *callee =
		&calls->functions.items[calls->by_inclusive.items[index].number];
	struct json *json = &document->json;

	put_module_key(document, callee->image);
	put_share(document, (double)callee->inclusive);
	put_names(document, callee->image, callee->function);
	json_count(json, "count", callee->inclusive);
	json_count(json, "self", callee->self);
	json_open(json, "callers", '[');
	for (size_t i = 0; i < MIN(callee->callers.count, document->rows); i++) {
		const struct caller *call = &callee->callers.items[i];
		const struct stacked_function *caller = &calls->functions.items[call->number];

		json_open(json, NULL, '{');
		put_module_key(document, caller->image);
		put_names(document, caller->image, caller->function);
		json_count(json, "count", call->count);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void put_branch(struct document *document, size_t index)
{
	const struct record *branch = &document->report->mispredicted.items[index];
	struct named_address named =
		view_name_address(document->report->view, branch->from_module, branch->from);

	put_module_key(document, named.image);
	json_count(&document->json, "mispredicts", branch->mispredicts);
	json_count(&document->json, "count", branch->count);
	put_names(document, named.image, named.function);
	json_count(&document->json, "offset", named.offset);
}

static void put_subject(struct document *document, size_t index)
{
	const struct subject *subject = &document->report->subjects.items[index];
	const struct fit *fits = subject->image->resolved.fits;
	struct json *json = &document->json;

	put_module_key(document, subject->image);
	if (subject->image->has_file)
		json_count(json, "code_bytes", subject->image->code_size);
	json_count(json, "hot_bytes", subject->footprint.bytes);
	json_count(json, "hot_pages_4k", subject->footprint.pages);
	json_count(json, "hot_pages_2m", subject->footprint.huge_pages);
	if (fit_percent(&fits[RECORD_IP]) > PERCENT_WORTH_A_WARNING)
		json_count(json, "misplaced_samples", fits[RECORD_IP].misplaced);
	if (fit_percent(&fits[RECORD_STACK]) > PERCENT_WORTH_A_WARNING)
		json_count(json, "misplaced_stacks", fits[RECORD_STACK].misplaced);
	if (fit_percent(&fits[RECORD_CONTEXT]) > PERCENT_WORTH_A_WARNING)
		json_count(json, "misplaced_context_branches", fits[RECORD_CONTEXT].misplaced);
	if (!subject->assessed)
		return;
	json_count(json, "runs", subject->assessment.ranges);
	json_count(json, "mismatching_runs", subject->assessment.mismatching);
	if (subject->assessment.skipped)
		json_count(json, "skipped_runs", subject->assessment.skipped);
	json_count(json, "out_of_range_runs", subject->assessment.out_of_range);
	json_count(json, "branches", fits[RECORD_TRACE].checked);
	json_count(json, "misplaced_branches", fits[RECORD_TRACE].misplaced);
	json_real(json, "density", subject->assessment.density);
	json_real(json, "samples_wanted_factor", subject_shortfall(subject));
}

static void put_table(struct document *document, const char *name, size_t count,
		      void (*put_row)(struct document *document, size_t index))
{
	struct json *json = &document->json;

	json_break(json, "\n  ");
	json_open(json, name, '[');
	for (size_t i = 0; i < count; i++) {
		json_break(json, "\n    ");
		json_open(json, NULL, '{');
		put_row(document, i);
		json_close(json, '}');
	}
	json_break(json, count ? "\n  " : NULL);
	json_close(json, ']');
}

void report_write_json(FILE *out, const struct report *report, size_t rows)
{
	struct document document = {.json.is_spaced = true, .report = report};
	struct json *json = &document.json;

	document.rows = rows = rows ? rows : SIZE_MAX;
	json_open(json, NULL, '{');
	json_break(json, "\n  ");
	json_string(json, "measure", measure_names[report->view->measure]);
	json_break(json, "\n  ");
	json_count(json, "branches", report->branches);
	json_break(json, "\n  ");
	json_count(json, "mispredicts", report->mispredicts);
	json_break(json, "\n  ");
	put_counts(json, "tallies", &report->tallies);
	put_table(&document, "samples", report->accounts.count, put_account);
	put_table(&document, "binaries", report->subjects.count, put_subject);
	put_table(&document, "modules", MIN(rows, report->modules.count), put_module);
	put_table(&document, "functions", MIN(rows, report->functions.count), put_function);
	if (report->calls.functions.count)
		put_table(&document, "inclusive", MIN(rows, report->calls.functions.count),
			  put_stacked_function);
	put_table(&document, "mispredicted", MIN(rows, report->mispredicted.count), put_branch);
	buffer_put(&json->text, "\n}\n");
	output_drain_and_release(out, &json->text);
	buffer_release(&document.scratch);
}
