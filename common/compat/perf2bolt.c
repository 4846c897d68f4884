#include "compat/perf2bolt.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "aggregate/load.h"
#include "base/io/child.h"
#include "base/io/output.h"
#include "base/timing.h"
#include "format/stream_writer.h"

/* A scratch file has no name, so nothing is left of it. A child can open it by this path. */
static char *scratch_path(FILE *scratch)
{
	output_flush(scratch);
	fcntl(fileno(scratch), F_SETFD, 0);
	return xasprintf("/dev/fd/%d", fileno(scratch));
}

struct splitting {
	struct stream_writer writer;
	char *path;
	const struct input_settings *settings;
};

static void split(void *context)
{
	struct splitting *job = context;

	stream_write_operands(&job->writer, (char *[]){job->path, NULL}, job->settings);
	stream_writer_finish(&job->writer);
}

/* The samples are saved, so that perf runs only once. Returns their path. */
static char *decode(const struct perf2bolt *job, const char *recording)
{
	struct decoding decoding = perf2bolt_decoding(job, recording);
	struct splitting splitting = {.writer.out = scratch_open(),
				      .settings = &job->settings.fold.input};
	struct failure failure;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		die_system("cannot make a pipe: %s", strerror(errno));

	struct child perf = child_start(decoding.words, ends[1]);

	close(ends[1]);
	splitting.path = xasprintf("/dev/fd/%d", ends[0]);

	bool was_read = attempt(split, &splitting, &failure);

	if (!was_read)
		kill(perf.pid, SIGPIPE);
	close(ends[0]);
	child_finish(perf); /* its failure would be the cause of ours */
	if (!was_read)
		die("perf script on %s: %s", printable(recording), failure.message);
	free(splitting.path);
	free(decoding.itrace);
	return scratch_path(splitting.writer.out);
}

static const struct advice branch_advice[] = {
	{"no-stack",
	 "they have no branch stacks; record with 'perf record -j any,u', or use plain "
	 "samples with -ba",
	 NULL},
	{"no-branch", "their stacks hold no whole branch; record with 'perf record -j any,u'",
	 NULL},
	{0},
};

static void add_loads(struct perf2bolt *job)
{
	struct fold_settings settings = job->settings.fold;
	struct profile loads;

	settings.allow_empty = true;
	profile_fold(&loads, (char **)job->recordings.items, &load_fold, &settings);
	profile_absorb(&job->profile, &loads, 1);
	profile_canonicalize(&job->profile);
}

static void count(struct perf2bolt *job)
{
	char **recordings = (char **)job->recordings.items;
	struct fold fold = job->is_plain ? ip_fold : branch_fold;

	timing_phase("read");
	if (job->is_preaggregated) {
		profile_load(&job->profile, recordings, job->settings.resolve.records,
			     &job->settings.fold);
		return;
	}
	for (size_t i = 0; job->itrace && recordings[i]; i++)
		recordings[i] = decode(job, recordings[i]);
	fold.advice = job->is_plain ? fold.advice : branch_advice;
	profile_fold(&job->profile, recordings, &fold, &job->settings.fold);
	if (job->reads_loads)
		add_loads(job);
	profile_index_modules(&job->profile);
}

static void study(struct perf2bolt *job, struct output *output, const char *format)
{
	*output = (struct output){.format = output_format_named(post_link_formats, format),
				  .bolt.settings = job->bolt};
	output->format->back_end->study(output, &job->binary);
}

static void emit(struct perf2bolt *job, struct output *output, FILE *out)
{
	struct resolved_profile resolved = {.profile = &job->profile};

	timing_phase("resolve");
	resolve_on_binary(&resolved, &job->binary, &job->settings.resolve);
	output_build(output, &resolved, &job->settings.resolve);
	output->format->write(out, output);
	resolved_profile_release(&resolved);
}

static FILE *make_yaml(struct perf2bolt *job, FILE *profile)
{
	FILE *yaml = scratch_open();
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (perf2bolt_yaml_needs_preagg(job)) {
		struct output preagg;

		profile = scratch_open();
		study(job, &preagg, "preagg");
		emit(job, &preagg, profile);
		output_release(&preagg);
	}

	char *profile_path = scratch_path(profile), *yaml_path = scratch_path(yaml);

	timing_phase("llvm-bolt");
	child_finish(
		child_start(perf2bolt_yaml_command(job, profile_path, yaml_path).words, nowhere));
	close(nowhere);
	free(profile_path);
	free(yaml_path);
	return yaml;
}

static void copy(FILE *out, FILE *scratch)
{
	char block[BUFSIZ];
	bool is_readable = !fseek(scratch, 0, SEEK_SET);

	while (is_readable && !feof(scratch)) {
		size_t size = fread(block, 1, sizeof(block), scratch);

		is_readable = !ferror(scratch);
		if (is_readable)
			fwrite(block, 1, size, out);
	}
	if (!is_readable)
		die_system("cannot read a scratch file: %s", strerror(errno));
	output_flush(out);
}

/* Nothing reaches an output until llvm-bolt has succeeded. */
static void emit_with_yaml(struct perf2bolt *job, FILE *also)
{
	FILE *fdata = scratch_open();

	emit(job, &job->fdata, fdata);

	FILE *yaml = make_yaml(job, fdata);

	copy(cli_output(), job->writes_only_yaml ? yaml : fdata);
	if (also) {
		copy(also, yaml);
		output_close(also);
	}
}

static void run(void *context)
{
	struct perf2bolt *job = context;
	FILE *out = cli_output(), *also = job->yaml_path ? output_open(job->yaml_path) : NULL;

	study(job, &job->fdata, "fdata");
	count(job);
	if (job->llvm_bolt)
		emit_with_yaml(job, also);
	else
		emit(job, &job->fdata, out);
}

static void summarise(const struct perf2bolt *job)
{
	const struct bolt_profile *bolt = &job->fdata.bolt;
	enum record_type fed = job->is_plain ? RECORD_IP : RECORD_TRACE;
	uint64_t samples = profile_fold_tally(&job->profile, fed, "samples");

	if (samples)
		note("read %" PRIu64 " samples and used %" PRIu64, samples,
		     profile_fold_tally(&job->profile, fed, "used"));
	note("wrote %zu records and %zu memory records to %s",
	     bolt->edges.count + bolt->samples.count, bolt->loads.count,
	     printable(cli_output_path()));
}

static bool advises_pa_option(const char *message)
{
	static const char *const options[] = {
		"--allow-empty", "--debug-binary", "--event",	     "--fields",
		"--kernel",	 "--map-binary",   "--max-mismatch", "--module",
		"--records",	 "--symfs",	   "--input-format", "--maps",
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strstr(message, options[i]))
			return true;
	return false;
}

static void point_to_dry_run(struct failure *failure)
{
	if (failure->kind == FAILURE_DATA && advises_pa_option(failure->message))
		failure_set(failure,
			    "%s; such options belong to the commands that --dry-run prints",
			    failure->message);
}

int perf2bolt_main(struct perf2bolt *job, int argc, char **argv)
{
	perf2bolt_parse(job, argc, argv);
	if (job->is_dry_run) {
		perf2bolt_print_commands(job);
		return 0;
	}
	with_amendment(run, point_to_dry_run, job);

	int status = cli_finish();

	summarise(job);
	return status;
}
