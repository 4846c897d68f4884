#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "aggregate/load.h"
#include "aggregate/sum.h"
#include "base/timing.h"
#include "cli/options.h"
#include "format/counted.h"
#include "recording/perf_script/buildid_list.h"
#include "resolve/target.h"

static struct settings settings = SETTINGS_INIT;
static string_list list_paths;
static const char *id_prefix;

static void set_prefix(void *target, const char *value)
{
	if (!*value || !span_has_only(span_of(value), "0123456789abcdefABCDEF"))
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
	.options = options,
	.shared = {binary_options, operand_options},
	.settings = &settings,
};

static struct modules listed;
static struct profile profile;
static struct elf_file binary;

static void read_lists(void)
{
	ARRAY_EACH(path, list_paths) {
		struct input in;

		input_open(&in, *path);
		buildid_list_read(&in, &listed, settings.resolve.strict);
		input_release(&in);
	}
}

static bool stdin_is_unused(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) || S_ISCHR(status.st_mode);
}

/* With --list alone, nobody may be writing to stdin, and the listing is then all that is wanted. */
static bool is_listing_alone(char **operands)
{
	bool list_is_stdin = false;

	ARRAY_EACH(path, list_paths)
		list_is_stdin |= !strcmp(*path, "-");
	return list_paths.count && !binary.path && !id_prefix && !*operands &&
	       !settings.fold.input.list_files.count && (list_is_stdin || stdin_is_unused());
}

static void read_operand(void *context, struct input *in, struct contents *part)
{
	enum input_format format = input_format_of(in, settings.fold.input.format, INPUT_COUNTED);

	(void)context;
	if (list_paths.count && !listed.list.count && !in->is_file &&
	    !span_starts(input_peek(in, 1), "#"))
		warning("the list is empty and %s has lost its first line; within a pipe, 'perf buildid-list' reads the pipe unless it is given '-i perf.data'",
			in->name);
	if (format == INPUT_IDS)
		buildid_list_read(in, &part->profile.modules, settings.resolve.strict);
	else
		profile_read(in, format, &settings.fold, &part->profile);
}

static void read_operands(char **operands)
{
	struct summing summing = {.settings = &settings.fold.input, .read = read_operand};
	struct contents sum = {0};
	operand_list inputs = {0};

	operands_gather(&inputs, operands, &settings.fold.input.list_files);
	operands_sum(&inputs, &summing, &sum);
	operands_release(&inputs);
	free(sum.name);
	profile = sum.profile;
}

static void open_binary(struct binary_paths paths)
{
	elf_file_open(&binary, paths.path);
	if (paths.debug_path)
		elf_file_attach_debug(&binary, paths.debug_path);
}

static void keep_binary(void)
{
	bool *chosen = xcalloc(profile.modules.list.count + 1, sizeof(*chosen));
	struct target target = {.file = &binary};

	target_bind(&target, &profile, &settings.resolve);
	ARRAY_EACH(module, target.modules)
		chosen[module->number] = true;
	target_release(&target);
	profile_keep_modules(&profile, chosen);
	free(chosen);
}

struct listed_path {
	struct build_id id;
	bool has_two_ids;
};

struct id_list {
	struct names paths;
	ARRAY(struct listed_path) entries; /* by the number of the path */
};

static void id_list_init(struct id_list *id_list)
{
	ARRAY_EACH(module, listed.list) {
		if (!module->id.size)
			continue;
		uint32_t number = names_add(&id_list->paths, span_of(module->path));

		if (number == id_list->entries.count)
			*ARRAY_PUSH(id_list->entries) = (struct listed_path){.id = module->id};
		struct listed_path *entry = &id_list->entries.items[number];

		entry->has_two_ids |= !build_id_matches(&entry->id, &module->id);
		if (module->id.size < entry->id.size)
			entry->id = module->id;
	}
}

static void attach_id(struct modules *modules, uint32_t number, const struct listed_path *entry)
{
	const struct module *module = modules_at(modules, number);

	if (module->id.size) {
		if (!entry->has_two_ids && !build_id_matches(&module->id, &entry->id))
			warning("%s was recorded with build id %s, but is listed with %s; is the list of "
				"this recording?",
				printable(module->path), build_id_format(&module->id).text,
				build_id_format(&entry->id).text);
	} else if (!entry->has_two_ids) {
		modules_set_id(modules, number, &entry->id);
	} else {
		complain(settings.resolve.strict,
			 "%s is listed with two build ids, so its samples may mix two "
			 "builds; record with 'perf record --buildid-mmap'",
			 printable(module->path));
		profile_tally(&profile, TALLY_AMBIGUOUS_FILES, 1);
	}
}

/* Gives the modules without an id the one that is listed for their path. */
static void attach_ids(void)
{
	struct id_list id_list = {0};

	id_list_init(&id_list);
	for (uint32_t number = 1; number <= profile.modules.list.count; number++) {
		uint32_t found = names_find(&id_list.paths,
					    span_of(modules_at(&profile.modules, number)->path));

		if (found < id_list.entries.count)
			attach_id(&profile.modules, number, &id_list.entries.items[found]);
	}
	names_release(&id_list.paths);
	ARRAY_RELEASE(id_list.entries);
	profile_canonicalize(&profile);
}

/* A whole id matches with or without the zeros that pad it. */
static bool id_starts_with(const struct build_id *id)
{
	struct build_id padded = *id;

	padded.size = strlen(id_prefix) == 2 * (size_t)BUILD_ID_MAX ? BUILD_ID_MAX : id->size;
	return id->size &&
	       !strncasecmp(build_id_format(&padded).text, id_prefix, strlen(id_prefix));
}

static bool has_records_in(const bool *chosen)
{
	ARRAY_EACH(record, profile.records)
		if (profile_record_touches(&profile, record, chosen))
			return true;
	return false;
}

static noreturn void die_unmatched(const struct module *match)
{
	struct buffer text = {0};
	bool has_ids = false;

	ARRAY_EACH(module, profile.modules.list)
		has_ids |= module->id.size;
	if (match)
		buffer_printf(&text, "%s was mapped but not sampled", match->key);
	else
		buffer_printf(&text, "no module has a build id that starts with %s%s", id_prefix,
			      has_ids ? "" : "; none has an id at all, so give --list too");
	describe_sampled_modules(&text, &profile);
	die("%s", buffer_string(&text));
}

/* Dies unless exactly one build with samples has an id that starts with the prefix. */
static void keep_id(void)
{
	bool *chosen = xcalloc(profile.modules.list.count + 1, sizeof(*chosen));
	const struct module *match = NULL;

	for (uint32_t number = 1; number <= profile.modules.list.count; number++) {
		const struct module *module = modules_at(&profile.modules, number);

		chosen[number] = id_starts_with(&module->id);
		if (chosen[number] && match && !build_id_matches(&match->id, &module->id))
			die("two build ids start with %s: %s and %s; give more digits", id_prefix,
			    build_id_format(&match->id).text, build_id_format(&module->id).text);
		match = chosen[number] ? module : match;
	}
	if (!has_records_in(chosen))
		die_unmatched(match);
	profile_keep_modules(&profile, chosen);
	free(chosen);
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	bool has_binary = settings.resolve.binaries.count;

	if (has_binary && id_prefix)
		die_usage("give -b or --id, not both");
	settings.fold.input.formats_written = FORMAT_BIT(INPUT_COUNTED);
	profile_write_start(cli_output());
	timing_phase("read");
	if (has_binary)
		open_binary(settings_binary(&settings));
	read_lists();
	if (is_listing_alone(operands)) {
		ARRAY_EACH(module, listed.list)
			modules_add(&profile.modules, module);
	} else {
		read_operands(operands);
	}
	timing_phase("identify");
	attach_ids();
	if (has_binary)
		keep_binary();
	else if (id_prefix)
		keep_id();
	timing_phase("write");
	profile_write(cli_output(), &profile);
	return cli_finish();
}
