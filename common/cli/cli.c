#include "cli/cli.h"

#include <assert.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/io/descriptor.h"
#include "base/io/destination.h"
#include "base/io/output.h"
#include "base/parallel.h"
#include "base/timing.h"
#include "cli/hand_over.h"
#include "cli/llvm_syntax.h"

enum {
	OPTION_LIMIT = 96,
	FIRST_LONG_CODE = 256,
	HELP_COLUMN = 30,
	JOB_LIMIT = 1024,
};

static struct cli tool;
static char **given_words; /* as they were before parsing */
static struct cli_option options[OPTION_LIMIT];
static const struct cli_option *current_option;
static size_t option_count;
static const char *output_path;
static FILE *output;
static bool is_quiet;

void cli_unsupported(const char *format, ...)
{
	char reason[sizeof((struct failure){0}.message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	if (!tool.stands_in)
		die_usage("%s", reason);
	hand_over(tool.name, given_words, reason);
	die_usage("%s; this is pa-tools' %s, and there is no other on PATH to hand over to", reason,
		  tool.name);
}

void cli_reject(const char *value, const char *expected)
{
	cli_unsupported("--%s takes %s, not '%s'", current_option->name, expected,
			printable(value));
}

void cli_set_flag(void *target, const char *value)
{
	*(bool *)target = !value;
}

void cli_clear_flag(void *target, const char *value)
{
	*(bool *)target = value;
}

void cli_set_output(void *target, const char *value)
{
	(void)target;
	output_path = value;
}

void cli_set_timings(void *target, const char *value)
{
	(void)target;
	if (!value)
		timing_enable();
}

void cli_ignore(void *target, const char *value)
{
	(void)target, (void)value;
}

void cli_require(void *target, const char *value)
{
	if (!current_option->value_name)
		value = value ? "0" : "1";
	if (strcmp(value, target) != 0)
		cli_reject(value, target);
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

void cli_set_positive(void *target, const char *value)
{
	cli_set_count(target, value);
	if (!*(uint64_t *)target)
		cli_reject(value, "a number above 0");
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

double cli_number_between(const char *value, const char *unit, double least, double most,
			  const char *expected)
{
	char *end;
	double number = strtod(value, &end);

	if (end == value || (*end && strcmp(end, unit) != 0) ||
	    !(number >= least && number <= most))
		cli_reject(value, expected);
	return number;
}

void cli_set_percent(void *target, const char *value)
{
	*(double *)target = cli_number_between(value, "%", 0, 100, "a percentage from 0 to 100");
}

size_t cli_choose(const char *value, const char *const *first_name, size_t count, size_t stride)
{
	char expected[256] = "";

	for (size_t i = 0; i < count; i++) {
		const char *name = *(const char *const *)((const char *)first_name + i * stride);
		const char *joint = i + 1 < count ? ", " : " or ";
		size_t used = strlen(expected);

		if (!strcmp(value, name))
			return i;
		snprintf(expected + used, sizeof(expected) - used, "%s%s", i ? joint : "", name);
	}
	cli_reject(value, expected);
}

static void set_jobs(void *target, const char *value)
{
	uint64_t jobs;

	(void)target;
	if (!span_to_decimal(span_of(value), &jobs) || jobs > JOB_LIMIT)
		cli_reject(value, "a number of threads up to 1024");
	parallel_set_jobs((unsigned)jobs);
}

static void print_option(const struct cli_option *option)
{
	int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

	width += printf("%s%s", option->name[1] ? "--" : "-", option->name);
	if (option->value_name)
		width += printf(" %s", option->value_name);
	if (width + 2 > HELP_COLUMN)
		width = printf("\n") - 1;
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void show_help(void *target, const char *value)
{
	(void)target, (void)value;
	printf("Usage: %s %s\n%s\n\nOptions:\n", tool.name, tool.synopsis, tool.summary);
	for (size_t i = 0; i < option_count; i++)
		print_option(&options[i]);
	printf("\nExample:\n  %s\n\nSee %s%s and pa(7).\n", tool.example,
	       tool.stands_in ? "pa-compat" : tool.name, tool.stands_in ? "(7)" : "(1)");
	output_close(stdout);
	exit(0);
}

static void show_version(void *target, const char *value)
{
	(void)target, (void)value;
	printf("%s (pa-tools) %s\n", tool.name, PA_VERSION);
	output_close(stdout);
	exit(0);
}

static const struct cli_option common_options[] = {
	{'o', "output", "FILE", cli_set_output, NULL, "write FILE, whole or not at all"},
	{'j', "jobs", "N", set_jobs, NULL, "use N threads (default: one for each core)"},
	{'q', "quiet", NULL, cli_set_flag, &is_quiet, "print no warnings and no progress"},
	{0, "timings", NULL, cli_set_timings, NULL, "print time and memory by phase"},
	{'h', "help", NULL, show_help, NULL, "print this help"},
	{0, "version", NULL, show_version, NULL, "print the version"},
	{0},
};

void cli_add(const struct cli_option *table)
{
	for (; table->name; table++) {
		assert(option_count < OPTION_LIMIT);
		options[option_count++] = *table;
	}
}

static int option_code(size_t index)
{
	return options[index].letter ? options[index].letter : FIRST_LONG_CODE + (int)index;
}

static const struct cli_option *option_with_code(int code)
{
	for (size_t i = 0; i < option_count; i++)
		if (option_code(i) == code)
			return &options[i];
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

static void refuse_if_claimed(const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	if (!(is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) &&
	    destination_is_claimed(&status))
		destination_refuse(is_stdin ? "stdin" : printable(path));
}

/* Inputs are checked as they are opened, but that is too late for ">>input". */
static void claim_output(char **operands)
{
	bool is_replaced = destination_claim(output_path);

	if (tool.syntax == SYNTAX_COMMAND) {
		if (*operands && strchr(*operands, '/'))
			refuse_if_claimed(*operands);
	} else if (tool.syntax == SYNTAX_GNU && !is_replaced) {
		if (!*operands)
			refuse_if_claimed("-");
		for (; *operands; operands++)
			refuse_if_claimed(*operands);
	}
}

static void apply(const struct cli_option *option, const char *value)
{
	current_option = option;
	option->set(option->target, value);
	if (is_quiet)
		messages_silence();
}

static char **parse_as_gnu(int argc, char **argv)
{
	struct option longs[OPTION_LIMIT + 1] = {0};
	char letters[2 * OPTION_LIMIT + 3] = "";
	char *letter = stpcpy(letters, tool.syntax == SYNTAX_COMMAND ? "+:" : ":");

	for (size_t i = 0; i < option_count; i++) {
		bool has_value = options[i].value_name;

		longs[i] = (struct option){options[i].name, has_value, NULL, option_code(i)};
		if (options[i].letter)
			*letter++ = options[i].letter;
		if (options[i].letter && has_value)
			*letter++ = ':';
	}
	for (;;) {
		int long_index = -1, code = getopt_long(argc, argv, letters, longs, &long_index);
		const struct cli_option *option = option_with_code(code);

		if (code == -1)
			return argv + optind;
		if (!option)
			reject_option(code, argv[optind - 1]);
		if (long_index >= 0)
			reject_abbreviation(option, argv);
		apply(option, option->value_name ? optarg : NULL);
	}
}

/* The operands are gathered at the front of `words`. */
static char **parse_as_llvm(char **words)
{
	char **operands = words, **end = words;

	for (bool takes_options = true; *words;) {
		const char *word = *words;

		if (tool.stands_in && *word == '@' && access(word, F_OK))
			cli_unsupported("a file of options, as in '%s', is not read",
					printable(word));
		if (!takes_options || *word != '-' || !strcmp(word, "-")) {
			*end++ = *words++;
		} else if (!strcmp(word, "--")) {
			takes_options = false;
			words++;
		} else {
			struct llvm_option taken =
				(tool.syntax == SYNTAX_GFLAGS
					 ? gflags_option_take
					 : llvm_option_take)(&words, options, option_count);

			if (!taken.option)
				cli_unsupported("unknown option '%s'", printable(word));
			apply(taken.option, taken.value);
		}
	}
	*end = NULL;
	return operands;
}

char **cli_parse(const struct cli *cli, int argc, char **argv)
{
	size_t size = ((size_t)argc + 1) * sizeof(*argv);

	tool = *cli;
	given_words = memcpy(xmalloc(size), argv, size);
	program_name = cli->name;
	/* A parent that ignores SIGPIPE would turn a closed pipe into an error message. */
	signal(SIGPIPE, SIG_DFL);
	descriptors_hold_standard();
	timing_phase("start");
	if (cli->options)
		cli_add(cli->options);
	for (size_t i = 0; i < COUNT_OF(cli->shared) && cli->shared[i]; i++)
		cli->shared[i](cli->settings);
	cli_add(common_options);

	char **operands =
		cli->syntax >= SYNTAX_LLVM ? parse_as_llvm(argv + 1) : parse_as_gnu(argc, argv);

	claim_output(operands);
	return operands;
}

void cli_refuse_operands(char **operands)
{
	if (*operands)
		die_usage("'%s' belongs to no option", printable(*operands));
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
