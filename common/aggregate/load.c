#include "aggregate/load.h"

#include "aggregate/fold.h"
#include "aggregate/sum.h"
#include "profile/event_name.h"

struct loading {
	const struct fold_settings *settings;
	const struct fold *fold, *fallback;
	bool has_many_inputs;
};

struct recording_job {
	const struct loading *loading;
	struct input *in;
	enum input_format format;
	struct profile *profile;
};

void profile_read(struct input *in, enum input_format format, const struct fold_settings *settings,
		  struct profile *empty)
{
	const struct format_reader *reader = &input_formats[format];

	if (reader->read_profile)
		reader->read_profile(in, empty);
	else if (format == INPUT_PROFGEN)
		fold_input(&branch_fold, NULL, in, format, settings, empty);
	else
		die("%s is %s, not a counted profile%s", in->name, reader->description,
		    reader->read_events ? "; fold it first with pa-brstack, pa-ip or pa-mem" : "");
}

/* What is counted already passes through, if it is what this fold would have made. */
static void read_for_fold(void *context, struct input *in, struct contents *part)
{
	const struct loading *loading = context;
	const struct fold_settings *settings = loading->settings;
	enum input_format format = input_format_of(in, settings->input.format, INPUT_SCRIPT);
	const struct format_reader *reader = &input_formats[format];

	if (!reader->read_profile) {
		fold_input(loading->fold, NULL, in, format, settings, &part->profile);
		diagnose_input(loading->fold, &part->profile, settings, in->name,
			       loading->has_many_inputs);
		return;
	}
	reader->read_profile(in, &part->profile);
	if (selection_is_active(&settings->selection))
		die("%s is %s; samples can be selected only before they are counted", in->name,
		    reader->description);
	ARRAY_EACH(record, part->profile.records)
		if (record->type != loading->fold->feeds)
			die("%s is %s with %s records, not a recording; pa-merge adds such files up",
			    in->name, reader->description, record_type_names[record->type]);
}

static void fold_recording(void *context)
{
	const struct recording_job *job = context;
	const struct loading *loading = job->loading;
	const struct fold *fold = fold_input(loading->fold, loading->fallback, job->in, job->format,
					     loading->settings, job->profile);

	diagnose_input(fold, job->profile, loading->settings, job->in->name,
		       loading->has_many_inputs);
	if (!loading->has_many_inputs)
		diagnose_whole(fold, job->profile, loading->settings);
}

static noreturn void die_of_folding(const struct failure *failure, const struct fold *fold)
{
	if (!strstr(failure->message, " --"))
		failure_raise(failure);
	die("%s; for a fold's options, run %s first", failure->message,
	    fold == &stack_fold ? "pa-stack" : "pa-brstack or pa-ip");
}

static void read_for_use(void *context, struct input *in, struct contents *part)
{
	const struct loading *loading = context;
	enum input_format format =
		input_format_of(in, loading->settings->input.format, INPUT_COUNTED);
	struct recording_job job = {
		.loading = loading, .in = in, .format = format, .profile = &part->profile};
	struct failure failure;

	if (!input_formats[format].read_events)
		profile_read(in, format, loading->settings, &part->profile);
	else if (!attempt(fold_recording, &job, &failure))
		die_of_folding(&failure, loading->fold);
}

static void load(struct profile *profile, char **operands, struct loading *loading,
		 struct summing summing)
{
	struct contents sum = {0};
	operand_list list = {0};

	summing.settings = &loading->settings->input;
	summing.context = loading;
	operands_gather(&list, operands, &summing.settings->list_files);
	loading->has_many_inputs = list.count > 1;
	operands_sum(&list, &summing, &sum);
	operands_release(&list);
	free(sum.name);
	*profile = sum.profile;
	profile_canonicalize(profile);
}

void profile_fold(struct profile *profile, char **operands, const struct fold *fold,
		  const struct fold_settings *settings)
{
	struct loading loading = {.settings = settings, .fold = fold};

	load(profile, operands, &loading,
	     (struct summing){.read = read_for_fold, .reads_on_threads = true});
	diagnose_whole(fold, profile, settings);
	warn_of_unlike_events(profile);
}

void profile_load(struct profile *profile, char **operands, enum record_type wanted,
		  const struct fold_settings *settings)
{
	struct loading loading = {
		.settings = settings,
		.fold = wanted == RECORD_STACK ? &stack_fold
			: wanted == RECORD_IP  ? &ip_fold
					       : &branch_fold,
		.fallback = wanted == RECORD_ANY ? &ip_fold : NULL,
	};

	load(profile, operands, &loading, (struct summing){.read = read_for_use});
	profile_index_modules(profile);
}

void profile_load_contexts(struct profile *profile, char **operands, const struct fold *unwinder,
			   const struct fold_settings *settings)
{
	struct loading loading = {.settings = settings, .fold = unwinder, .fallback = &branch_fold};

	load(profile, operands, &loading, (struct summing){.read = read_for_use});
	profile_index_modules(profile);
}
