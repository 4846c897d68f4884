#include "cli/driver.h"

#include <errno.h>
#include <sys/stat.h>

#include "aggregate/load.h"
#include "aggregate/unwind.h"
#include "base/escape.h"
#include "base/io/output.h"
#include "base/timing.h"

struct job {
	struct output *output;
	struct settings *settings;
	struct unwinding unwinding;
	struct profile profile;
	struct binary binary;
	struct resolved_profile resolved;
	uint32_t module; /* under --all */
};

const struct output_format *driver_choose_format(const struct output_format *formats,
						 const char *value)
{
	size_t count = 0;

	while (formats[count].name)
		count++;
	return &formats[cli_choose(value, &formats->name, count, sizeof(*formats))];
}

void driver_set_llvm_format(void *target, const char *value)
{
	static const char *const names[] = {"text", "extbinary", "binary"};

	*(const struct output_format **)target =
		output_format_named(compiler_formats, CLI_CHOOSE(value, names) ? value : "llvm");
}

void driver_set_gcov_version(void *target, const char *value)
{
	static const char *const names[] = {"1", "2", "3"};
	struct span digits = span_of(value);

	span_take(&digits, "0x");
	*(enum gcov_version *)target = GCOV_GCC_11 + CLI_CHOOSE(digits.at, names);
}

static void check_options(const struct output_format *format, const struct settings *settings)
{
	enum record_type wanted = settings->resolve.records;

	if (wanted != RECORD_ANY && !(format->takes & RECORDS_OF(wanted)))
		die_usage("-f %s cannot hold %s", format->name,
			  wanted == RECORD_IP	   ? "plain samples"
			  : wanted == RECORD_STACK ? "stacks"
						   : "contexts");
	if (settings->all && !settings->directory)
		die_usage("--all needs a directory; name it with -d");
	if (settings->directory && !settings->all)
		die_usage("-d needs --all; name a single output file with -o");
	if (settings->all && (settings->resolve.binaries.count || settings->resolve.module_key))
		die_usage(
			"--all finds the binaries itself, so it takes no -b, --debug-binary or --module");
}

static void load(struct job *job, char **operands)
{
	const struct settings *settings = job->settings;

	timing_phase("read");
	if (settings->unwinds) {
		unwinding_init(&job->unwinding, &job->binary, &settings->resolve);
		profile_load_contexts(&job->profile, operands, &job->unwinding.fold,
				      &settings->fold);
	} else {
		profile_load(&job->profile, operands, settings->resolve.records, &settings->fold);
	}
	job->resolved.profile = &job->profile;
	timing_phase("resolve");
}

static void write_binary(struct job *job, char **operands)
{
	const struct output_format *format = job->output->format;

	timing_phase("binary");
	binary_open(&job->binary, settings_binary(job->settings), &job->settings->resolve.search);
	job->settings->fold.keep_kernel |= elf_runs_in_kernel(&job->binary.file);
	format->back_end->study(job->output, &job->binary);
	load(job, operands);
	resolve_on_binary(&job->resolved, &job->binary, &job->settings->resolve);
	output_build(job->output, &job->resolved, &job->settings->resolve);
	format->write(cli_output(), job->output);
}

static void make_directory(const char *directory)
{
	char *path = xstrdup(directory);

	/* A parent that cannot be made shows in the last mkdir(). */
	for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
	free(path);
	if (mkdir(directory, 0777) && errno != EEXIST)
		die_system("cannot make %s: %s", printable(directory), strerror(errno));
}

/* A key comes from the input, so its label is made safe again. Its identity keeps files apart. */
static char *output_path(const char *directory, const char *key, const char *suffix)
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
	output_drain_and_release(cli_output(), &line);
}

static void build_module(void *context)
{
	struct job *job = context;

	resolve_on_found_binary(&job->resolved, job->module, &job->binary, &job->settings->resolve);
	job->output->format->back_end->study(job->output, &job->binary);
	output_build(job->output, &job->resolved, &job->settings->resolve);
}

static void write_file(const struct job *job, const char *key)
{
	char *path = output_path(job->settings->directory, key, job->output->format->suffix);
	struct buffer shown = {0};
	FILE *out = output_open(path);

	job->output->format->write(out, job->output);
	output_close(out);
	escape_line(&shown, span_of(path));
	list("wrote", key, buffer_string(&shown));
	buffer_release(&shown);
	free(path);
}

static void write_all(struct job *job, char **operands)
{
	bool wrote_any = false;

	load(job, operands);
	make_directory(job->settings->directory);
	for (job->module = 1; job->module <= job->profile.modules.list.count; job->module++) {
		const char *key = modules_at(&job->profile.modules, job->module)->key;
		struct failure why;

		if (!job->profile.by_module.items[job->module].count)
			continue;
		if (attempt(build_module, job, &why)) {
			write_file(job, key);
			wrote_any = true;
		} else {
			list("skipped", key, why.message);
		}
		output_release(job->output);
		resolved_profile_release(&job->resolved);
		binary_release(&job->binary);
	}
	if (!wrote_any)
		die("no module could be written; --symfs and --buildid-dir say where binaries are");
}

int driver_main(struct output *output, struct settings *settings, char **operands)
{
	/* It lasts until the exit: freeing a tree of contexts takes an eighth of the run. */
	static struct job job;

	job = (struct job){.output = output, .settings = settings};
	check_options(output->format, settings);
	(settings->all ? write_all : write_binary)(&job, operands);
	return cli_finish();
}
