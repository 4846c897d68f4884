/* The report as one screen of text. */
#include <math.h>

#include "base/escape.h"
#include "base/io/output.h"
#include "bolt/code.h"
#include "view/display.h"
#include "view/naming.h"
#include "view/report/report.h"

enum {
	FUNCTION_ROWS = 10,
	OTHER_ROWS = 5,
	CALLER_ROWS = 3,
	CALLER_WORTH_A_ROW = 10, /* percent of the function's stacks */
	LABEL_WIDTH = 24,
	MISFIT_WORRYING = 10, /* percent; perf2bolt warns from here too */
};

struct screen {
	struct buffer text, scratch;
	struct terminal terminal;
	const struct report *report;
	size_t rows;
	size_t line_start; /* of the current row, in `text` */
};

static size_t rows_shown(const struct screen *screen, size_t count, size_t by_default)
{
	return MIN(count, screen->rows ? screen->rows : by_default);
}

static void put_heading(struct screen *screen, const char *title, const char *remark)
{
	const struct terminal *terminal = &screen->terminal;

	buffer_printf(&screen->text, "%s%s%s%s", screen->text.count ? "\n" : "", terminal->bold,
		      title, terminal->plain);
	if (*remark)
		buffer_printf(&screen->text, " %s(%s)%s", terminal->faint, remark, terminal->plain);
	buffer_put_char(&screen->text, '\n');
}

static void start_row(struct screen *screen)
{
	screen->line_start = screen->text.count;
}

/* Ends the row with as much of `scratch` as the terminal has room for. */
static void end_row(struct screen *screen)
{
	size_t used = screen->text.count - screen->line_start, columns = screen->terminal.columns;

	display_name_fit(&screen->text, buffer_span(&screen->scratch),
			 columns - MIN(used, columns));
	buffer_put_char(&screen->text, '\n');
	screen->scratch.count = 0;
}

static struct figure figure_rate(uint64_t part, uint64_t whole)
{
	return figure_percent(percent((double)part, (double)whole));
}

static void put_count_row(struct screen *screen, uint64_t count)
{
	start_row(screen);
	buffer_printf(&screen->text, "  %13s  ", figure_count(count).text);
}

static void put_account(struct screen *screen, const struct account *account)
{
	put_count_row(screen, account->read);
	buffer_printf(&screen->scratch, "read by pa-%s", account->fold);
	ARRAY_EACH(event, account->events)
		buffer_printf(&screen->scratch, "%s%s",
			      event == account->events.items ? ": " : ", ", event->name);
	end_row(screen);
	put_count_row(screen, account->used);
	buffer_printf(&screen->text, "used (%s)\n", figure_rate(account->used, account->read).text);
	ARRAY_EACH(reason, account->dropped) {
		put_count_row(screen, reason->count);
		buffer_printf(&screen->scratch, "dropped (%s): %s",
			      figure_rate(reason->count, account->read).text, reason->name);
		end_row(screen);
	}
}

static const char *words_for_tally(const char *name)
{
	static const struct {
		const char *name, *words;
	} known[] = {
		{"samples.lost", "samples lost by the kernel"},
		{"records.lost", "records lost while recording; try a larger 'perf record -m'"},
		{"records.late", "records out of time order"},
		{"spe.lost", "stretches of SPE lost while recording"},
		{"spe.damaged", "damaged SPE records skipped"},
		{"spe.collisions", "stretches in which SPE was too busy to take a sample"},
		{"spe.not-retired", "SPE records of a wrong path, left out"},
		{"lines.skipped", "broken lines skipped"},
		{"lines.trace-errors", "errors in decoding the hardware trace"},
		{"brstack.filtered", "samples with filtered branches, whose runs are unknown"},
		{TALLY_AMBIGUOUS_FILES, "files of unknown build that shared a path"},
		{"ip." TALLY_BY_PERIOD, "samples counted as their periods"},
		{"stack." TALLY_BY_PERIOD, "samples counted as their periods"},
		{TALLY_NO_CHAIN, "samples with no call chain"},
		{TALLY_NO_COMMAND, "samples with no command's name"},
		{TALLY_UNPLACED, "samples with no frame in a known module"},
		{TALLY_JIT_REUSED, "counts in or under JIT code whose address was used again"},
		{"inputs.skipped", "bad inputs skipped"},
		{"rebase.exact", "counts carried exactly from another build"},
		{"rebase.matched", "counts carried onto changed code"},
		{"rebase.dropped.no-code", "counts of another build whose code is gone"},
		{"rebase.dropped.no-function", "counts of another build whose function is gone"},
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (!strcmp(name, known[i].name))
			return known[i].words;
	return name;
}

static void put_samples(struct screen *screen)
{
	const struct report *report = screen->report;

	put_heading(screen, "Samples", "");
	if (!report->accounts.count)
		buffer_put(&screen->text, "  not known: the profile has no tallies of them\n");
	ARRAY_EACH(account, report->accounts)
		put_account(screen, account);
	ARRAY_EACH(tally, report->other_tallies) {
		put_count_row(screen, tally->count);
		escape_message(&screen->text, span_of(words_for_tally(tally->name)));
		buffer_put_char(&screen->text, '\n');
	}
	if (report_lacks_fileless_names(report))
		buffer_put(&screen->text,
			   "  To name JIT and kernel code, fold with pa-stack or 'pa-ip --names'.\n"
			   "  They need the runtime's perf map, and the kernel's kallsyms.\n");
	if (report->view->profile.leaves_chains_out)
		buffer_put(&screen->text,
			   "  It has call chains: for callers, give --records stack.\n");
}

static struct figure share_of(const struct screen *screen, double weight)
{
	return figure_percent(percent(weight, screen->report->view->weight));
}

static const char *label_of(const struct image *image)
{
	return image ? image->label.text : "-";
}

static int widen(int width, const struct image *image)
{
	return MIN(MAX(width, (int)strlen(label_of(image))), LABEL_WIDTH);
}

static void put_label(struct screen *screen, const struct image *image, int width)
{
	buffer_printf(&screen->text, "%-*.*s  ", width, width, label_of(image));
}

static void put_modules(struct screen *screen)
{
	const struct report *report = screen->report;
	const struct image *const *modules = report->modules.items;
	size_t shown = rows_shown(screen, report->modules.count, OTHER_ROWS);
	char remark[64];
	double rest = 0;
	int width = 0;

	snprintf(remark, sizeof(remark), "share of the %s", measure_names[report->view->measure]);
	put_heading(screen, "Modules", remark);
	for (size_t i = 0; i < shown; i++)
		width = widen(width, modules[i]);
	for (size_t i = 0; i < shown; i++) {
		start_row(screen);
		buffer_printf(&screen->text, "  %6s  ", share_of(screen, modules[i]->weight).text);
		put_label(screen, modules[i], width);
		if (modules[i]->has_file)
			buffer_put(&screen->scratch, modules[i]->binary.file.path);
		else if (image_has_names(modules[i]))
			buffer_put(&screen->scratch, "named by the profile");
		else
			buffer_printf(&screen->scratch, "no names: %s", modules[i]->why_no_file);
		end_row(screen);
	}
	for (size_t i = shown; i < report->modules.count; i++)
		rest += modules[i]->weight;
	if (shown < report->modules.count)
		buffer_printf(&screen->text, "  %6s  in %zu more\n", share_of(screen, rest).text,
			      report->modules.count - shown);
	if (report->view->unknown_weight > 0)
		buffer_printf(&screen->text, "  %6s  in no known module\n",
			      share_of(screen, report->view->unknown_weight).text);
}

static void put_column_names(struct screen *screen, const char *first, int width, const char *last)
{
	buffer_printf(&screen->text, "%s%s  %-*s  %s%s\n", screen->terminal.faint, first, width,
		      "module", last, screen->terminal.plain);
}

/* They stand under the function's name, which is `indent` columns in. */
static void put_callers(struct screen *screen, const struct stacked_function *callee, int indent)
{
	for (size_t i = 0; callee && i < MIN(callee->callers.count, CALLER_ROWS); i++) {
		const struct caller *call = &callee->callers.items[i];
		const struct stacked_function *caller =
			&screen->report->calls.functions.items[call->number];
		double share = percent((double)call->count, (double)callee->inclusive);

		if (share < CALLER_WORTH_A_ROW)
			break;
		start_row(screen);
		buffer_printf(&screen->text, "%*s %6s from ", indent, "",
			      figure_percent(share).text);
		display_name_of_function(&screen->scratch, caller->image, caller->function,
					 NAME_BRIEF);
		end_row(screen);
	}
}

static void put_functions(struct screen *screen)
{
	const hot_function_list *functions = &screen->report->functions;
	size_t shown = rows_shown(screen, functions->count, FUNCTION_ROWS);
	int width = sizeof("module") - 1;
	char remark[80];
	double sum = 0;

	snprintf(remark, sizeof(remark), "%zu of %s that ran", shown,
		 figure_count(functions->count).text);
	put_heading(screen, "Hottest functions", remark);
	for (size_t i = 0; i < shown; i++)
		width = widen(width, functions->items[i].image);
	put_column_names(screen, "   share     sum", width, "function");
	for (size_t i = 0; i < shown; i++) {
		const struct hot_function *hot = &functions->items[i];

		sum += hot->weight;
		start_row(screen);
		buffer_printf(&screen->text, "  %6s  %6s  ", share_of(screen, hot->weight).text,
			      share_of(screen, sum).text);
		put_label(screen, hot->image, width);
		int indent = (int)(screen->text.count - screen->line_start);

		display_name_of_function(&screen->scratch, hot->image, hot->function, NAME_BRIEF);
		end_row(screen);
		put_callers(screen, call_summary_find(&screen->report->calls, hot), indent);
	}
}

static void put_inclusive(struct screen *screen)
{
	const struct call_summary *calls = &screen->report->calls;
	const struct caller *rows = calls->by_inclusive.items;
	size_t shown = rows_shown(screen, calls->by_inclusive.count, FUNCTION_ROWS);
	int width = sizeof("module") - 1;

	put_heading(screen, "Inclusive time", "in a function or in what it calls");
	for (size_t i = 0; i < shown; i++)
		width = widen(width, calls->functions.items[rows[i].number].image);
	put_column_names(screen, "   share    self", width, "function");
	for (size_t i = 0; i < shown; i++) {
		const struct stacked_function *row = &calls->functions.items[rows[i].number];

		start_row(screen);
		buffer_printf(&screen->text, "  %6s  %6s  ",
			      share_of(screen, (double)row->inclusive).text,
			      share_of(screen, (double)row->self).text);
		put_label(screen, row->image, width);
		display_name_of_function(&screen->scratch, row->image, row->function, NAME_BRIEF);
		end_row(screen);
	}
	if ((double)calls->lost_callers > screen->report->view->weight / 10)
		buffer_printf(
			&screen->text,
			"  For %s the caller is unknown: build with -fno-omit-frame-pointer.\n",
			share_of(screen, (double)calls->lost_callers).text);
}

static void put_mispredicted(struct screen *screen)
{
	const struct report *report = screen->report;
	size_t shown = rows_shown(screen, report->mispredicted.count, OTHER_ROWS);
	int width = sizeof("module") - 1;
	char remark[128];

	snprintf(remark, sizeof(remark), "%s of %s recorded branches missed",
		 figure_rate(report->mispredicts, report->branches).text,
		 figure_count(report->branches).text);
	put_heading(screen, "Most mispredicted branches", remark);
	for (size_t i = 0; i < shown; i++)
		width = widen(width,
			      report->view->by_module[report->mispredicted.items[i].from_module]);
	put_column_names(screen, "       missed    rate", width, "branch");
	for (size_t i = 0; i < shown; i++) {
		const struct record *branch = &report->mispredicted.items[i];
		struct named_address named =
			view_name_address(report->view, branch->from_module, branch->from);

		start_row(screen);
		buffer_printf(&screen->text, "  %11s  %6s  ",
			      figure_count(branch->mispredicts).text,
			      figure_rate(branch->mispredicts, branch->count).text);
		put_label(screen, named.image, width);
		display_name_of_address(&screen->scratch, &named, NAME_BRIEF);
		end_row(screen);
	}
}

static void put_footprint(struct buffer *text, const struct subject *subject)
{
	const struct footprint *hot = &subject->footprint;

	buffer_printf(text, "  hot code  99%% of the execution is in %s",
		      figure_size(hot->bytes).text);
	if (subject->image->code_size)
		buffer_printf(text, " of its %s", figure_size(subject->image->code_size).text);
	buffer_printf(text, "\n  pages     99%% is on %s page%s of 4 KiB, or %s of 2 MiB\n",
		      figure_count(hot->pages).text, plural(hot->pages),
		      figure_count(hot->huge_pages).text);
}

static void put_fit(struct buffer *text, const struct subject *subject)
{
	const struct assessment *assessment = &subject->assessment;
	double worst = percent((double)(assessment->mismatching - assessment->skipped),
			       (double)assessment->ranges);
	const char *label = "misfits";

	if (subject->assessed) {
		buffer_printf(text, "  %-10s%s trace%s (%s) %s\n", label,
			      figure_count(assessment->mismatching).text,
			      plural(assessment->mismatching),
			      figure_rate(assessment->mismatching, assessment->ranges).text,
			      assessment->skipped ? "do not fit BOLT's blocks"
						  : "could not have run in this code");
		label = "";
	}
	if (assessment->skipped)
		buffer_printf(text, "  %-10s%s of those are in functions that BOLT skips\n", label,
			      figure_count(assessment->skipped).text);
	for (int type = 0; type < RECORD_TYPES; type++) {
		const struct fit *fit = &subject->image->resolved.fits[type];
		double share = fit_percent(fit);

		if (share <= (type == RECORD_TRACE ? 0 : PERCENT_WORTH_A_WARNING))
			continue;
		buffer_printf(text, "  %-10s%s (%s) %s\n", label, figure_count(fit->misplaced).text,
			      figure_percent(share).text,
			      type_is_of_samples(type) ? "fell at no instruction"
						       : "came from no branch instruction");
		label = "";
		worst = MAX(worst, share);
	}
	if (worst > MISFIT_WORRYING)
		buffer_put(text, "            That is too many: is this the very file that ran?\n");
}

static void put_density(struct buffer *text, const struct subject *subject)
{
	double shortfall = subject_shortfall(subject);

	if (subject->image->has_file && bolt_lacks_translation(&subject->image->binary)) {
		buffer_put(
			text,
			"  density   of no use to BOLT, which wrote this file without --enable-bat\n");
		return;
	}
	if (subject->assessment.density <= 0)
		return;
	buffer_printf(text, "  density   %.1f, where BOLT wants %d: ", subject->assessment.density,
		      DENSITY_WANTED);
	if (shortfall >= 10)
		buffer_printf(text, "record %.0f times as many samples\n", ceil(shortfall));
	else if (shortfall > 1)
		buffer_printf(text, "record %.1f times as many samples\n",
			      ceil(10 * shortfall) / 10);
	else
		buffer_put(text, "you have recorded enough\n");
}

static void put_subject(struct screen *screen, const struct subject *subject)
{
	put_heading(screen, subject->image->label.text,
		    subject->image->has_file ? "" : "name its file with -b for more");
	put_footprint(&screen->text, subject);
	put_fit(&screen->text, subject);
	put_density(&screen->text, subject);
}

void report_write_text(FILE *out, const struct report *report, size_t rows)
{
	struct screen screen = {.terminal = terminal_of(out), .report = report, .rows = rows};

	put_samples(&screen);
	if (report->modules.count)
		put_modules(&screen);
	if (report->functions.count)
		put_functions(&screen);
	if (report->calls.functions.count)
		put_inclusive(&screen);
	if (report->mispredicted.count)
		put_mispredicted(&screen);
	ARRAY_EACH(subject, report->subjects)
		put_subject(&screen, subject);
	output_drain_and_release(out, &screen.text);
	buffer_release(&screen.scratch);
}
