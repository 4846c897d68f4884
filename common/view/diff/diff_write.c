/* The comparison as a table and as JSON. pa-diff(1) describes both. */

#include <math.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/json.h"
#include "view/diff/diff.h"
#include "view/display.h"
#include "view/naming.h"

static const double least_change = 0.005; /* what two decimals can show */

enum {
	SHARES_WIDTH = 28,
	GROWTH_WIDTH = 9,
};

static const char noise_mark[] = "  noise";

/* Scripts read the first four columns by their places, so the counts follow the name. */
struct table {
	struct buffer text;
	size_t name_limit;
	int name_width, count_width;
};

static struct figure figure_weight(double weight)
{
	return figure_count(weight < 0x1p64 ? (uint64_t)weight : UINT64_MAX);
}

static struct figure figure_growth(const double weights[SIDES])
{
	struct figure figure = {"new"};

	if (weights[SIDE_OLD] > 0)
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%",
			 percent(weights[SIDE_NEW] - weights[SIDE_OLD], weights[SIDE_OLD]));
	return figure;
}

static void put_totals(struct buffer *text, const struct diff *diff)
{
	const enum measure *measures = diff->measures;

	buffer_printf(text, "total %s", figure_weight(diff->weights[SIDE_OLD]).text);
	if (!diff_has_one_measure(diff))
		buffer_printf(text, " %s", measure_names[measures[SIDE_OLD]]);
	buffer_printf(text, " to %s %s", figure_weight(diff->weights[SIDE_NEW]).text,
		      measure_names[measures[SIDE_NEW]]);
	if (diff_has_one_measure(diff))
		buffer_printf(text, " (%s)", figure_growth(diff->weights).text);
	if (measures[SIDE_OLD] != MEASURE_SAMPLES && diff->has_tallies)
		buffer_printf(text, " in %s and %s samples",
			      figure_weight(diff->samples[SIDE_OLD]).text,
			      figure_weight(diff->samples[SIDE_NEW]).text);
	if (diff->overlap_by_function > diff->overlap)
		buffer_printf(text, "; functions agree %.2f%%", diff->overlap_by_function);
	buffer_put_char(text, '\n');
}

/* Returns how many columns it takes. */
static int put_name(struct table *table, const struct movement *movement)
{
	struct buffer name = {0};
	size_t start = table->text.count;

	display_name_of_symbol(&name, movement->name, NAME_BRIEF);
	display_name_fit(&table->text, buffer_span(&name), table->name_limit);
	buffer_release(&name);

	struct span fitted = buffer_span(&table->text);

	fitted.at += start;
	return display_name_columns(fitted);
}

static struct table table_for(const struct diff *diff, const struct movement *movements,
			      size_t rows, FILE *out)
{
	double most = fmax(diff->weights[SIDE_OLD], diff->weights[SIDE_NEW]);
	struct table table = {
		.name_width = (int)strlen("function"),
		.count_width = (int)MAX(strlen(figure_weight(most).text), strlen("old count")),
	};
	size_t columns = terminal_of(out).columns, taken = SHARES_WIDTH;

	/* In a file, a whole name is worth more than a short line. */
	if (isatty(output_descriptor(out)))
		taken += 2 * (size_t)(table.count_width + 2) + GROWTH_WIDTH + strlen(noise_mark);
	table.name_limit = columns - MIN(taken, columns);
	for (size_t i = 0; i < rows; i++) {
		int width = put_name(&table, &movements[i]);

		table.name_width = MAX(table.name_width, width);
		table.text.count = 0;
	}
	return table;
}

static void put_movement(struct table *table, const struct diff *diff,
			 const struct movement *movement)
{
	struct buffer *text = &table->text;

	buffer_printf(text, "%7.2f%% %7.2f%% %+8.2f  ", movement->shares[SIDE_OLD],
		      movement->shares[SIDE_NEW], movement_change(movement));
	int padding = table->name_width - put_name(table, movement);

	buffer_printf(text, "%*s  %*s  %*s %*s%s\n", padding, "", table->count_width,
		      figure_weight(movement->weights[SIDE_OLD]).text, table->count_width,
		      figure_weight(movement->weights[SIDE_NEW]).text, GROWTH_WIDTH - 1,
		      diff_has_one_measure(diff) ? figure_growth(movement->weights).text : "-",
		      movement_is_noise(movement, diff) ? noise_mark : "");
}

static const char *how_matched(const struct diff *diff)
{
	if (diff->by_stack)
		return "stack";
	if (diff->by_address && diff->by_function)
		return "function, and by address where the code is the same";
	return diff->by_address ? "address" : "function";
}

static void write_table(FILE *out, const struct diff *diff, const movement_list *movements,
			const char *title, size_t rows)
{
	struct terminal terminal = terminal_of(out);
	size_t shown = 0;

	while (shown < MIN(rows, movements->count) &&
	       fabs(movement_change(&movements->items[shown])) >= least_change)
		shown++;
	if (!shown)
		return;

	struct table table = table_for(diff, movements->items, shown, out);

	buffer_printf(&table.text, "%s%s     old      new   change  %-*s  %*s  %*s %*s%s\n", title,
		      terminal.faint, table.name_width, "function", table.count_width, "old count",
		      table.count_width, "new count", GROWTH_WIDTH - 1, "growth", terminal.plain);
	for (size_t i = 0; i < shown; i++)
		put_movement(&table, diff, &movements->items[i]);
	output_drain_and_release(out, &table.text);
}

void diff_write_text(FILE *out, const struct diff *diff, size_t rows)
{
	struct terminal terminal = terminal_of(out);
	struct buffer text = {0};

	buffer_printf(&text, "%soverlap %.2f%%%s by %s\n", terminal.bold, diff->overlap,
		      terminal.plain, how_matched(diff));
	put_totals(&text, diff);
	output_drain_and_release(out, &text);
	write_table(out, diff, &diff->movements, "", rows);
	write_table(out, diff, &diff->inclusive, "\ninclusive, with what each function calls\n",
		    rows);
}

static void put_movement_as_json(struct json *json, const struct diff *diff,
				 const struct movement *movement)
{
	struct buffer name = {0};

	display_name_of_symbol(&name, movement->name, NAME_FULL);
	json_string(json, "function", movement->name);
	json_string(json, "demangled", buffer_string(&name));
	buffer_release(&name);
	for (enum side side = SIDE_OLD; side < SIDES; side++) {
		json_open(json, side_names[side], '{');
		json_real(json, "percent", movement->shares[side]);
		buffer_printf(json_value(json, "count"), "%.0f", movement->weights[side]);
		json_close(json, '}');
	}
	json_real(json, "change", movement_change(movement));
	buffer_put(json_value(json, "noise"), movement_is_noise(movement, diff) ? "true" : "false");
}

static void put_list_as_json(struct json *json, const char *key, const struct diff *diff,
			     const movement_list *movements, size_t rows)
{
	json_break(json, "\n  ");
	json_open(json, key, '[');
	for (size_t i = 0; i < MIN(rows, movements->count); i++) {
		json_break(json, "\n    ");
		json_open(json, NULL, '{');
		put_movement_as_json(json, diff, &movements->items[i]);
		json_close(json, '}');
	}
	json_break(json, "\n  ");
	json_close(json, ']');
}

static void put_side_as_json(struct json *json, const struct diff *diff, enum side side)
{
	json_open(json, side_names[side], '{');
	json_string(json, "measure", measure_names[diff->measures[side]]);
	buffer_printf(json_value(json, "total"), "%.0f", diff->weights[side]);
	buffer_printf(json_value(json, "samples"), "%.0f", diff->samples[side]);
	json_close(json, '}');
}

void diff_write_json(FILE *out, const struct diff *diff, size_t rows)
{
	struct json json = {.is_spaced = true};
	const char *how = diff->by_address && diff->by_function && !diff->by_stack
				  ? "both"
				  : how_matched(diff);

	json_open(&json, NULL, '{');
	json_break(&json, "\n  ");
	buffer_printf(json_value(&json, "overlap"), "%.2f", diff->overlap);
	json_string(&json, "by", how);
	buffer_printf(json_value(&json, "overlap_by_function"), "%.2f", diff->overlap_by_function);
	for (enum side side = SIDE_OLD; side < SIDES; side++) {
		json_break(&json, "\n  ");
		put_side_as_json(&json, diff, side);
	}
	put_list_as_json(&json, "functions", diff, &diff->movements, rows);
	if (diff->inclusive.count)
		put_list_as_json(&json, "inclusive", diff, &diff->inclusive, rows);
	buffer_put(&json.text, "\n}\n");
	output_drain_and_release(out, &json.text);
}
