#include "base/cli.h"

#include <getopt.h>
#include <signal.h>

#include "base/output.h"
#include "base/parallel.h"
#include "base/timing.h"

enum {
	OPTION_LIMIT = 96,
	FIRST_LONG_CODE = 256,
	HELP_COLUMN = 30,
	JOB_LIMIT = 1024,
};

static const struct cli *tool;
static const struct cli_option *options[OPTION_LIMIT], *current_option;
static size_t option_count;
static const char *output_path;
static FILE *output;

void cli_reject(const char *value, const char *expected)
{
	die_usage("--%s takes %s, not '%s'", current_option->name, expected, printable(value));
}

void cli_set_flag(void *target, const char *value)
{
	(void)value;
	*(bool *)target = true;
}

void cli_set_string(void *target, const char *value)
{
	*(const char **)target = value;
}

void cli_add_string(void *target, const char *value)
{
	string_list *list = target;

	*ARRAY_PUSH(*list) = value;
}

void cli_set_count(void *target, const char *value)
{
	if (!span_to_decimal(span_of(value), target))
		cli_reject(value, "a whole number");
}

void cli_set_size(void *target, const char *value)
{
	static const char units[] = "kKmMgGtT";
	struct span text = span_of(value);
	uint64_t size = 0;
	bool valid = span_take_decimal(&text, &size);
	const char *unit = span_empty(text) ? NULL : strchr(units, *text.at);
	unsigned shift = unit ? 10 * (1 + (unsigned)(unit - units) / 2) : 0;

	if (unit) {
		text.at++;
		span_take(&text, "i");
	}
	span_take(&text, "B");
	if (!valid || !span_empty(text) || size > UINT64_MAX >> shift)
		cli_reject(value, "a size such as 64, 4K or 2M");
	*(uint64_t *)target = size << shift;
}

void cli_set_address(void *target, const char *value)
{
	struct span text = span_of(value);

	if (!(span_take(&text, "0x") ? span_to_hex(text, target) : span_to_decimal(text, target)))
		cli_reject(value, "an address such as 0x401000");
}

void cli_set_percent(void *target, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
		cli_reject(value, "a percentage from 0 to 100");
	*(double *)target = percent;
}

void cli_set_choice(void *target, const char *value)
{
	struct cli_choice *choice = target;
	char expected[256] = "";

	for (int i = 0; choice->names[i]; i++) {
		size_t used = strlen(expected);
		const char *joint = choice->names[i + 1] ? ", " : " or ";

		if (!strcmp(value, choice->names[i])) {
			choice->chosen = i;
			return;
		}
		snprintf(expected + used, sizeof(expected) - used, "%s%s", i ? joint : "",
			 choice->names[i]);
	}
	cli_reject(value, expected);
}

static void set_jobs(void *target, const char *value)
{
	if (!span_to_decimal(span_of(value), target) || *(uint64_t *)target > JOB_LIMIT)
		cli_reject(value, "a number of threads up to 1024");
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("--%s", option->name);
	if (option->value_name)
		width += printf(" %s", option->value_name);
	if (width + 2 > HELP_COLUMN)
		width = printf("\n") - 1;
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void show_help(void *target, const char *value)
{
	(void)target, (void)value;
	printf("Usage: %s %s\n%s\n\nOptions:\n", tool->name, tool->synopsis, tool->summary);
	for (size_t i = 0; i < option_count; i++)
		print_option(options[i]);
	printf("\nExample:\n  %s\n\nSee %s(1) and pa(7).\n", tool->example, tool->name);
	output_close(stdout);
	exit(0);
}

static void show_version(void *target, const char *value)
{
	(void)target, (void)value;
	printf("%s (pa-tools) %s\n", tool->name, PA_VERSION);
	output_close(stdout);
	exit(0);
}

static const struct cli_option common_options[] = {
	{'o', "output", "FILE", cli_set_string, &output_path, "write FILE, whole or not at all"},
	{'j', "jobs", "N", set_jobs, &jobs_wanted, "use N threads (default: one for each core)"},
	{'q', "quiet", NULL, cli_set_flag, &quiet, "print no warnings and no progress"},
	{0, "timings", NULL, cli_set_flag, &timings_wanted, "print time and memory by phase"},
	{'h', "help", NULL, show_help, NULL, "print this help"},
	{0, "version", NULL, show_version, NULL, "print the version"},
	{0},
};

static void add_table(const struct cli_option *table)
{
	for (; table->name && option_count < OPTION_LIMIT; table++)
		options[option_count++] = table;
}

static int option_code(size_t index)
{
	return options[index]->letter ? options[index]->letter : FIRST_LONG_CODE + (int)index;
}

static const struct cli_option *option_with_code(int code)
{
	for (size_t i = 0; i < option_count; i++)
		if (option_code(i) == code)
			return options[i];
	return NULL;
}

static noreturn void reject_option(int code, const char *word)
{
	const struct cli_option *known = option_with_code(optopt);

	if (known)
		die_usage("--%s %s", known->name, code == ':' ? "needs a value" : "takes no value");
	die_usage("unknown option '%s'", printable(optopt ? (char[]){'-', (char)optopt, 0} : word));
}

/* getopt takes any unique prefix, but a script that relied on one would break with a new option. */
static void reject_abbreviation(const struct cli_option *option, char **argv)
{
	bool value_apart = optarg && optarg == argv[optind - 1];
	struct span word = span_of(argv[optind - 1 - value_apart]);

	if (!span_is(span_take_until(&(struct span){word.at + 2, word.end}, '='), option->name))
		die_usage("unknown option '%s'; is it --%s?", printable_span(word), option->name);
}

char **cli_parse(const struct cli *cli, int argc, char **argv)
{
	struct option longs[OPTION_LIMIT + 1] = {0};
	char letters[2 * OPTION_LIMIT + 2] = ":", *letter = letters + 1;

	tool = cli;
	program_name = cli->name;
	/* A parent that ignores SIGPIPE would turn a closed pipe into an error message. */
	signal(SIGPIPE, SIG_DFL);
	timing_phase("start");
	for (size_t i = 0; i < COUNT_OF(cli->tables) && cli->tables[i]; i++)
		add_table(cli->tables[i]);
	add_table(common_options);
	for (size_t i = 0; i < option_count; i++) {
		bool has_value = options[i]->value_name;

		longs[i] = (struct option){options[i]->name, has_value, NULL, option_code(i)};
		if (options[i]->letter)
			*letter++ = options[i]->letter;
		if (options[i]->letter && has_value)
			*letter++ = ':';
	}
	for (;;) {
		int long_index = -1, code = getopt_long(argc, argv, letters, longs, &long_index);

		if (code == -1)
			return argv + optind;
		current_option = option_with_code(code);
		if (!current_option)
			reject_option(code, argv[optind - 1]);
		if (long_index >= 0)
			reject_abbreviation(current_option, argv);
		current_option->set(current_option->target, optarg);
	}
}

FILE *cli_output(void)
{
	if (!output)
		output = output_open(output_path);
	return output;
}

const char *cli_output_path(void)
{
	return output_path;
}

int cli_finish(void)
{
	if (output)
		output_close(output);
	output = NULL;
	progress_clear();
	timing_report();
	return 0;
}
