/*
 * Turns perf script's text into a perf.data, in any of the shapes that perf record can give one.
 * The layouts come from the kernel's header and not from our reader's, so each checks the other.
 */
#include "cli/cli.h"
#include "perf-data/writer.h"

bool as_pipe, as_directory, no_rounds, no_names, no_identifier, all_fields, killed, defer, as_guest,
	group;
uint64_t cpus = 1, round_size = 64, compression, chunk_size = 4096;
uint64_t attr_size = sizeof(struct perf_event_attr);
uint64_t branch_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
enum spe_mode spe;
const char *listing, *extra_hex = "";

static void set_spe(void *target, const char *value)
{
	static const char *const names[] = {"none", "context", "switches", "timeless"};

	(void)target;
	spe = CLI_CHOOSE(value, names);
}

static const struct cli_option options[] = {
	{0, "pipe", NULL, cli_set_flag, &as_pipe, "as perf record -o -"},
	{0, "threads", NULL, cli_set_flag, &as_directory, "a directory, with a file for each CPU"},
	{0, "compress", "TYPE", cli_set_count, &compression, "as -z, in records of type 81 or 83"},
	{0, "cpus", "N", cli_set_count, &cpus, "deal the records out to N buffers"},
	{0, "round", "N", cli_set_count, &round_size, "empty the buffers every N records"},
	{0, "no-rounds", NULL, cli_set_flag, &no_rounds, "write no round markers"},
	{0, "no-names", NULL, cli_set_flag, &no_names, "leave the events' names out"},
	{0, "no-identifier", NULL, cli_set_flag, &no_identifier, "one layout for all, with ID"},
	{0, "all-fields", NULL, cli_set_flag, &all_fields,
	 "fill the first event with unused fields"},
	{0, "attr-size", "N", cli_set_count, &attr_size, "as another perf release"},
	{0, "branch-type", "BITS", cli_set_address, &branch_type, "the branch_sample_type"},
	{0, "group", NULL, cli_set_flag, &group, "sample with a leader, as -e '{a,b}:S'"},
	{0, "defer", NULL, cli_set_flag, &defer, "write call chains after their samples"},
	{0, "guest", NULL, cli_set_flag, &as_guest, "repeat each sample as a guest's"},
	{0, "spe", "MODE", set_spe, NULL,
	 "each branch as an SPE record: context, switches or timeless"},
	{0, "chunk", "N", cli_set_positive, &chunk_size, "SPE's bytes in each AUXTRACE record"},
	{0, "killed", NULL, cli_set_flag, &killed, "leave the file unfinished"},
	{0, "build-ids", "FILE", cli_set_string, &listing, "lines of an id and a path"},
	{0, "extra", "HEX", cli_set_string, &extra_hex, "put these bytes before the records"},
	{0},
};

int main(int argc, char **argv)
{
	static const struct cli cli = {
		.name = "write-perf-data",
		.synopsis = "[OPTION]... [FILE]",
		.summary = "Write perf script's text as a perf.data.",
		.example = "write-perf-data --cpus 4 -o perf.data trace.txt",
		.options = options,
	};
	char **operands = cli_parse(&cli, argc, argv);
	const char *path = cli_output_path() ? cli_output_path() : "-";

	if (!cpus || !round_size || attr_size < PERF_ATTR_SIZE_VER2)
		die_usage("--cpus, --round or --attr-size is too small");
	records_read(operands[0] ? operands[0] : "-");
	file_write(path);
	return cli_finish();
}
