/* The commands that perf2bolt's job runs, and those that --dry-run shows in its place. */
#include "compat/perf2bolt.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/io/output.h"

struct decoding perf2bolt_decoding(const struct perf2bolt *job, const char *recording)
{
	char *itrace = xasprintf("--itrace=%s", job->itrace);
	const char *fields = job->reads_loads ? "pid,event,addr,ip,brstack" : "pid,brstack";

	return (struct decoding){
		.words = {"perf", "script", "-f", "-i", recording, itrace, "--show-mmap-events",
			  "--show-task-events", "-F", job->is_plain ? "pid,event,ip" : fields},
		.itrace = itrace,
	};
}

bool perf2bolt_yaml_needs_preagg(const struct perf2bolt *job)
{
	return job->llvm_bolt && binary_bat_note(&job->binary);
}

struct yaml_command perf2bolt_yaml_command(const struct perf2bolt *job, const char *profile,
					   const char *yaml)
{
	if (!perf2bolt_yaml_needs_preagg(job))
		return (struct yaml_command){{job->llvm_bolt, job->binary_path, "-data", profile,
					      "-o", "/dev/null", "-w", yaml}};
	return (struct yaml_command){{job->llvm_bolt, job->binary_path, "--aggregate-only",
				      job->is_plain ? "--ba=1" : "--ba=0", "--pa", "-p", profile,
				      "-o", "/dev/null", "-w", yaml}};
}

static void put_words(struct buffer *text, const char *const *words)
{
	for (const char *const *word = words; *word; word++) {
		buffer_put(text, word == words ? "" : " ");
		escape_shell(text, span_of(*word));
	}
}

/* In a form that no tool can take for an option. */
static void put_path(struct buffer *text, const char *path)
{
	buffer_put(text, path[0] == '-' && path[1] ? " ./" : " ");
	escape_shell(text, span_of(path));
}

static void put_if(struct buffer *text, bool condition, const char *option)
{
	if (condition)
		buffer_printf(text, " %s", option);
}

static void put_common_options(struct buffer *text, const struct perf2bolt *job)
{
	put_if(text, messages_are_silent(), "-q");
	put_if(text, job->is_timed, "--timings");
}

static void put_inputs(struct buffer *text, const struct perf2bolt *job)
{
	const struct selection *selection = &job->settings.fold.selection;

	put_common_options(text, job);
	if (!job->is_preaggregated) {
		put_if(text, job->settings.fold.keep_kernel, "--kernel");
		ARRAY_EACH(pid, selection->pids)
			buffer_printf(text, " --pid %d", *pid);
		if (selection->max_samples != UINT64_MAX)
			buffer_printf(text, " --max-samples %" PRIu64, selection->max_samples);
	}
	for (size_t i = 0; i < job->recordings.count; i++) {
		if (job->itrace)
			buffer_printf(text, " ./samples%zu.pa", i);
		else
			put_path(text, job->recordings.items[i]);
	}
}

static void put_counting(struct buffer *text, const struct perf2bolt *job)
{
	const char *fold = job->is_plain ? "pa-ip" : "pa-brstack";

	buffer_put(text, job->reads_loads ? "pa-merge -q <(" : "");
	buffer_put(text, job->is_preaggregated ? "pa-merge" : fold);
	put_if(text, job->settings.fold.skylake && !job->is_preaggregated, "--skylake");
	put_inputs(text, job);
	if (!job->reads_loads)
		return;
	buffer_put(text, ") <(pa-mem --allow-empty");
	put_inputs(text, job);
	buffer_put_char(text, ')');
}

static void put_emitting(struct buffer *text, const struct perf2bolt *job, const char *format,
			 const char *path)
{
	buffer_put(text, "pa-emit -b");
	put_path(text, job->binary_path);
	put_if(text, job->settings.resolve.ignore_build_id, "--ignore-build-id");
	put_if(text, job->bolt.allow_stripped, "--allow-stripped");
	put_if(text, job->bolt.impute, "--impute");
	put_if(text, job->is_preaggregated, job->is_plain ? "--records ip" : "--records trace");
	put_common_options(text, job);
	buffer_printf(text, "%s -o", format);
	put_path(text, path);
	buffer_put_char(text, '\n');
}

static void put_yaml(struct buffer *text, const struct perf2bolt *job, const char *profile,
		     const char *yaml)
{
	put_words(text, perf2bolt_yaml_command(job, profile, yaml).words);
	buffer_put(text, " >/dev/null\n");
}

void perf2bolt_print_commands(const struct perf2bolt *job)
{
	const char *profile = job->writes_only_yaml ? "./profile.fdata" : cli_output_path();
	FILE *out = output_open(NULL);
	struct buffer text = {0};

	for (size_t i = 0; job->itrace && i < job->recordings.count; i++) {
		struct decoding decoding = perf2bolt_decoding(job, job->recordings.items[i]);

		put_words(&text, decoding.words);
		buffer_printf(&text, " | pa-split -o ./samples%zu.pa\n", i);
		free(decoding.itrace);
	}
	put_counting(&text, job);
	buffer_put(&text, perf2bolt_yaml_needs_preagg(job) ? " | tee ./profile.pa | " : " | ");
	put_emitting(&text, job, "", profile);
	if (perf2bolt_yaml_needs_preagg(job)) {
		profile = "./profile.preagg";
		put_emitting(&text, job, " ./profile.pa -f preagg", profile);
	}
	if (job->yaml_path)
		put_yaml(&text, job, profile, job->yaml_path);
	if (job->writes_only_yaml)
		put_yaml(&text, job, profile, cli_output_path());
	output_drain_and_release(out, &text);
	output_close(out);
}
