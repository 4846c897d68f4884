#include "match/each_module.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "base/output.h"
#include "match/locate.h"

static bool all;
static const char *directory;

const struct cli_option each_module_options[] = {
	{0, "all", NULL, cli_set_flag, &all, "write a profile for every module that can be found"},
	{'d', "directory", "DIR", cli_set_string, &directory, "where --all writes"},
	{0},
};

bool each_module_wanted(void)
{
	if (all && !directory)
		die_usage("--all needs a directory; name it with -d");
	if (directory && !all)
		die_usage("-d needs --all; name a single output file with -o");
	if (all &&
	    (target_settings.binary || target_settings.debug_binary || target_settings.module_key))
		die_usage(
			"--all finds the binaries itself, so it takes no -b, --debug-binary or --module");
	return all;
}

static void make_directory(void)
{
	char *path = xstrdup(directory);

	/* A parent that cannot be made shows in the last mkdir(). */
	for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, ACCESSPERMS);
		*slash = '/';
	}
	free(path);
	if (mkdir(directory, ACCESSPERMS) && errno != EEXIST)
		die("cannot make %s: %s", printable(directory), strerror(errno));
}

/* A key comes from the input, so its label is made safe again. Its identity keeps files apart. */
static char *output_path(const char *key, const char *suffix)
{
	struct span identity = span_of(key);
	char *label = xspandup(span_take_until(&identity, '@'));
	char *path =
		xasprintf("%s/%s@%s%s", directory, module_label(label).text, identity.at, suffix);

	free(label);
	return path;
}

static void list(const char *verdict, const char *key, const char *detail)
{
	struct buffer line = {0};

	buffer_printf(&line, "%s %s %s\n", verdict, key, detail);
	output_drain(cli_output(), &line);
	buffer_release(&line);
}

struct turn {
	const struct module_writer *writer;
	const struct profile *profile;
	uint32_t module;
	struct elf_file file;
	struct target target;
};

static void prepare(void *context)
{
	struct turn *turn = context;

	target_bind_module(&turn->target, turn->profile, &turn->file, turn->module);
	turn->writer->prepare(turn->writer->context, turn->profile, &turn->target);
}

static void write_file(const struct module_writer *writer, const char *key)
{
	char *path = output_path(key, writer->suffix);
	struct buffer shown = {0};
	FILE *out = output_open(path);

	writer->write(writer->context, out);
	output_close(out);
	escape_line(&shown, span_of(path));
	list("wrote", key, buffer_string(&shown));
	buffer_release(&shown);
	free(path);
}

static bool write_module(const struct profile *profile, uint32_t number,
			 const struct module_writer *writer)
{
	const struct module *module = modules_at(&profile->modules, number);
	struct turn turn = {writer, profile, number};
	struct failure why;
	bool found = locate_module(module, &turn.file, &why);
	bool ready = found && attempt(prepare, &turn, &why);

	if (ready)
		write_file(writer, module->key);
	else
		list("skipped", module->key, why.message);
	if (found) {
		writer->release(writer->context);
		target_release(&turn.target);
		elf_file_release(&turn.file);
	}
	return ready;
}

void each_module_write(const struct profile *profile, const struct module_writer *writer)
{
	size_t count = profile->modules.list.count, written = 0;
	bool *sampled;

	make_directory();
	sampled = xcalloc(count + 1, sizeof(*sampled));
	ARRAY_EACH(record, profile->records)
		sampled[record->from_module] = sampled[record->to_module] = true;
	for (uint32_t number = 1; number <= count; number++)
		written += sampled[number] && write_module(profile, number, writer);
	free(sampled);
	if (!written)
		die("no module could be written; --symfs and --buildid-dir say where binaries are");
}
