#include "fold/sum.h"

#include <unistd.h>

#include "base/parallel.h"

enum {
	SPARE_FILES = 16,
	FILES_PER_INPUT = 4, /* itself, parts of it, and a scratch file */
};

struct intake_job {
	const operand_list *operands;
	const struct intake *intake;
	pthread_mutex_t lock;
	_Atomic size_t skipped;
};

struct part_job {
	const struct intake *intake;
	const struct operand *operand;
	void *part;
	struct input in;
};

static void read_part(void *context)
{
	struct part_job *job = context;

	input_open(&job->in, job->operand->path);
	job->intake->read(job->intake->context, &job->in, job->part);
}

static void add_part(void *context)
{
	struct part_job *job = context;

	job->intake->add(job->intake->context, job->part, job->operand->weight);
}

static void name_input(struct failure *failure, const char *name)
{
	struct failure cause = *failure;

	if (name && !strstr(cause.message, name))
		snprintf(failure->message, sizeof(failure->message), "%s: %.1500s", name,
			 cause.message);
}

static void take_one(void *context, size_t index, unsigned thread)
{
	struct intake_job *job = context;
	const struct intake *intake = job->intake;
	struct part_job part = {intake, &job->operands->items[index],
				xcalloc(1, intake->part_size)};
	struct failure failure;
	bool was_read = attempt(read_part, &part, &failure), was_added = false;

	(void)thread;
	if (was_read) {
		pthread_mutex_lock(&job->lock);
		was_added = attempt(add_part, &part, &failure);
		pthread_mutex_unlock(&job->lock);
	}
	if (!was_added)
		name_input(&failure, part.in.name);
	input_release(&part.in);
	intake->release(part.part);
	free(part.part);
	if (!was_read && skip_bad && !spill_has_failed()) {
		warning("leaving out a bad input: %s", failure.message);
		job->skipped++;
	} else if (!was_added) {
		die("%s", failure.message);
	}
}

unsigned operands_at_once(const operand_list *operands)
{
	long by_files = (sysconf(_SC_OPEN_MAX) - SPARE_FILES) / FILES_PER_INPUT;
	size_t width = MIN(parallel_width(), operands->count);

	return (unsigned)MIN(width, (size_t)MAX(by_files, 1));
}

uint64_t operands_take(const operand_list *operands, const struct intake *intake)
{
	struct intake_job job = {operands, intake, PTHREAD_MUTEX_INITIALIZER};
	bool in_turn = intake->reads_on_threads && operands->count < 4 * (size_t)parallel_width();

	parallel_for_on(in_turn ? 1 : operands_at_once(operands), operands->count, take_one, &job);
	if (job.skipped == operands->count)
		die("none of the inputs could be read");
	return job.skipped;
}

void tally_skipped_inputs(struct profile *sum, uint64_t skipped)
{
	if (skipped)
		profile_tally(sum, "inputs.skipped", skipped);
}

struct profile_job {
	const struct summing *summing;
	struct profile *sum;
};

static void read_profile(void *context, struct input *in, void *part)
{
	const struct profile_job *job = context;

	job->summing->read(job->summing->context, in, part);
}

static void add_profile(void *context, void *part, uint64_t weight)
{
	const struct profile_job *job = context;

	profile_absorb(job->sum, part, weight);
}

static void release_profile(void *part)
{
	profile_release(part);
}

void operands_sum(const operand_list *operands, const struct summing *summing, struct profile *sum)
{
	struct intake intake = {
		.context = &(struct profile_job){summing, sum},
		.part_size = sizeof(struct profile),
		.read = read_profile,
		.add = add_profile,
		.release = release_profile,
		.reads_on_threads = summing->reads_on_threads,
	};

	tally_skipped_inputs(sum, operands_take(operands, &intake));
}
