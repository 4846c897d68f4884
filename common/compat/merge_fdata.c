/* merge-fdata's command line, carried out as by pa-merge. */
#include "compat/peers.h"

#include "aggregate/sum.h"
#include "base/io/mapped_file.h"
#include "cli/cli.h"
#include "format/signed_count.h"

static bool is_yaml(const char *path)
{
	struct span file = mapped_file_open(path), rest = file;
	bool starts_document = span_is(span_take_line(&rest), "---");

	mapped_file_close(file);
	return starts_document;
}

static void read_part(void *context, struct input *in, struct contents *part)
{
	enum input_format format = input_format_of(in, INPUT_AUTO, INPUT_FDATA);

	(void)context;
	if (format != INPUT_FDATA)
		die("%s is %s, not fdata", in->name, input_formats[format].description);
	part->is_fdata = true;
	fdata_read(in, &part->fdata);
}

static void write_sum(const operand_list *inputs)
{
	const struct input_settings settings = {.formats_written = FORMAT_BIT(INPUT_FDATA)};
	struct contents sum = {0};

	operands_sum(inputs, &(struct summing){.settings = &settings, .read = read_part}, &sum);
	fdata_canonicalize(&sum.fdata);
	ARRAY_EACH(line, sum.fdata.lines)
		require_signed_count(MAX(line->count, line->mispredicts), "llvm-bolt");
	fdata_write(cli_output(), &sum.fdata);
	contents_release(&sum);
}

int merge_fdata_main(int argc, char **argv)
{
	/* For fdata, merge-fdata ignores both. */
	const struct cli_option options[] = {
		CLI_IGNORED("print", "ORDER"),
		CLI_IGNORED("q", NULL),
		{0},
	};
	const struct cli cli = {
		.name = "merge-fdata",
		.synopsis = "[-o FILE] FDATA...",
		.summary = "Do what merge-fdata does, with pa-tools.",
		.example = "merge-fdata monday.fdata tuesday.fdata >week.fdata",
		.options = options,
		.syntax = SYNTAX_LLVM,
		.stands_in = true,
	};
	char **operands = cli_parse(&cli, argc, argv);
	operand_list inputs = {0};

	if (!*operands)
		die_usage("name the files to merge");
	operands_gather(&inputs, operands, &(string_list){0});
	ARRAY_EACH(input, inputs)
		if (is_yaml(input->path))
			cli_unsupported("YAML, as in %s, is not merged", printable(input->path));
	write_sum(&inputs);
	operands_release(&inputs);
	return cli_finish();
}
