#include "base/timing.h"
#include "fold/load.h"
#include "fold/sum.h"
#include "match/identify.h"
#include "match/target.h"
#include "read/id_list.h"
#include "write/counted.h"

static string_list list_paths;
static const char *id_prefix;

static void set_prefix(void *target, const char *value)
{
	if (!*value || value[strspn(value, "0123456789abcdefABCDEF")])
		cli_reject(value, "the first hex digits of a build id");
	cli_set_string(target, value);
}

static const struct cli_option options[] = {
	{'l', "list", "FILE", cli_add_string, &list_paths,
	 "attach the ids that perf buildid-list printed"},
	{0, "id", "PREFIX", set_prefix, &id_prefix, "keep the module whose build id starts so"},
	{0},
};

static const struct cli cli = {
	.name = "pa-buildid",
	.synopsis = "[--list FILE] [-b BINARY | --id PREFIX] [OPTION]... [PROFILE]...",
	.summary =
		"Attach build ids to a profile, check a binary's, and keep that binary's records.",
	.example = "pa-brstack trace.txt | pa-buildid --list <(perf buildid-list -i perf.data)",
	.tables = {options, binary_options, match_options, operand_options},
};

static struct modules listed;
static struct profile profile;
static struct elf_file binary;

static void read_lists(void)
{
	ARRAY_EACH(path, list_paths) {
		struct input in;

		input_open(&in, *path);
		id_list_read(&in, &listed);
		input_release(&in);
	}
}

/* With --list alone, nobody may be writing to stdin, and the listing is then all that is wanted. */
static bool is_listing_alone(char **operands)
{
	bool list_is_stdin = false;

	ARRAY_EACH(path, list_paths)
		list_is_stdin |= !strcmp(*path, "-");
	return list_paths.count && !target_settings.binary && !id_prefix &&
	       operands_are_absent(operands) && (list_is_stdin || stdin_is_unused());
}

static void read_operand(void *context, struct input *in, struct profile *part)
{
	enum format format = format_of(in, FORMAT_COUNTED);

	(void)context;
	if (list_paths.count && !listed.list.count && !in->is_file &&
	    !span_starts(input_peek(in, 1), "#"))
		warning("the list is empty and %s has lost its first line; within a pipe, 'perf buildid-list' reads the pipe unless it is given '-i perf.data'",
			in->name);
	if (format == FORMAT_IDS)
		id_list_read(in, &part->modules);
	else
		profile_read(in, format, part);
}

static void keep_binary(void)
{
	bool *chosen = xcalloc(profile.modules.list.count + 1, sizeof(*chosen));
	struct target target;

	target_bind(&target, &profile, &binary);
	for (uint32_t number = 1; number <= profile.modules.list.count; number++)
		chosen[number] = target_owns(&target, number);
	target_release(&target);
	profile_keep_modules(&profile, chosen);
	free(chosen);
}

static void keep_id(void)
{
	bool *chosen = profile_match_id(&profile, id_prefix);

	profile_keep_modules(&profile, chosen);
	free(chosen);
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	operand_list inputs = {0};

	if (target_settings.binary && id_prefix)
		die_usage("give -b or --id, not both");
	profile_write_start(cli_output());
	timing_phase("read");
	if (target_settings.binary)
		target_open_binary(&binary);
	read_lists();
	if (is_listing_alone(operands)) {
		ARRAY_EACH(module, listed.list)
			modules_add(&profile.modules, module);
	} else {
		operands_gather(&inputs, operands);
		operands_sum(&inputs, &(struct summing){.read = read_operand}, &profile);
		operands_release(&inputs);
	}
	timing_phase("identify");
	profile_attach_ids(&profile, &listed);
	if (target_settings.binary)
		keep_binary();
	else if (id_prefix)
		keep_id();
	timing_phase("write");
	profile_write(cli_output(), &profile);
	return cli_finish();
}
