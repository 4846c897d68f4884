#include "aggregate/sum.h"

#include <unistd.h>

#include "base/parallel.h"
#include "base/timing.h"

enum {
	SPARE_FILES = 16,
	FILES_PER_INPUT = 4, /* itself, parts of it, and a scratch file */
};

struct sum_job {
	const operand_list *operands;
	const struct summing *summing;
	struct contents *sum;
	pthread_mutex_t lock;
	_Atomic size_t skipped;
};

struct part_job {
	struct sum_job *job;
	const struct operand *operand;
	struct contents part;
	struct input in;
	bool was_read;
};

void contents_release(struct contents *contents)
{
	free(contents->name);
	profile_release(&contents->profile);
	fdata_release(&contents->fdata);
}

static void require_same(bool sum_has, bool part_has, const char *what, const char *names[2])
{
	if (sum_has != part_has)
		die("cannot mix %s: %s and %s", what, names[part_has], names[sum_has]);
}

static void add_part(void *context)
{
	struct part_job *job = context;
	struct contents *sum = job->job->sum, *part = &job->part;
	const char *names[] = {sum->name, job->in.name};

	if (sum->name) {
		require_same(sum->is_fdata, part->is_fdata, "fdata and counted profiles", names);
		require_same(sum->fdata.has_samples, part->fdata.has_samples,
			     "fdata with and without no_lbr", names);
		require_same(sum->fdata.is_bolted, part->fdata.is_bolted,
			     "fdata with and without boltedcollection", names);
	} else {
		sum->name = xstrdup(job->in.name);
		sum->is_fdata = part->is_fdata;
	}
	if (sum->is_fdata)
		fdata_absorb(&sum->fdata, &part->fdata, job->operand->weight);
	else
		profile_absorb(&sum->profile, &part->profile, job->operand->weight);
}

static void read_and_add(void *context)
{
	struct part_job *job = context;
	const struct summing *summing = job->job->summing;

	operand_open(&job->in, job->operand, summing->settings);
	summing->read(summing->context, &job->in, &job->part);
	job->was_read = true;
	with_lock(&job->job->lock, add_part, job);
}

static void take_operand(void *context, size_t index, unsigned thread)
{
	struct sum_job *job = context;
	struct part_job part = {.job = job, .operand = &job->operands->items[index]};
	struct failure failure;
	bool succeeded = intercept(read_and_add, &part, &failure);

	(void)thread;
	/* Arithmetic and the tables of modules fail without knowing which input they serve. */
	if (!succeeded && part.in.name && !strstr(failure.message, part.in.name))
		failure_prefix(&failure, "%s", part.in.name);
	input_release(&part.in);
	contents_release(&part.part);
	if (succeeded)
		return;
	if (failure.kind != FAILURE_DATA || part.was_read || !job->summing->settings->skip_bad)
		failure_raise(&failure);
	warning("leaving out a bad input: %s", failure.message);
	job->skipped++;
}

unsigned operands_at_once(const operand_list *operands)
{
	long by_files = (sysconf(_SC_OPEN_MAX) - SPARE_FILES) / FILES_PER_INPUT;
	size_t width = MIN(parallel_width(), operands->count);

	return (unsigned)MIN(width, (size_t)MAX(by_files, 1));
}

void operands_sum(const operand_list *operands, const struct summing *summing, struct contents *sum)
{
	struct sum_job job = {.operands = operands,
			      .summing = summing,
			      .sum = sum,
			      .lock = PTHREAD_MUTEX_INITIALIZER};
	bool in_turn = summing->reads_on_threads && operands->count < 4 * (size_t)parallel_width();

	parallel_for_on(in_turn ? 1 : operands_at_once(operands), operands->count, take_operand,
			&job);
	progress_clear();
	if (job.skipped == operands->count)
		die("none of the inputs could be read");
	if (job.skipped)
		profile_tally(&sum->profile, "inputs.skipped",
			      job.skipped * MAX(summing->unit_weight, 1));
}
