#include "fold/sum.h"

#include "base/parallel.h"

struct sum_job {
	const operand_list *operands;
	const struct summing *summing;
	struct profile *sum;
	pthread_mutex_t lock;
	_Atomic size_t skipped;
};

struct part_job {
	struct sum_job *job;
	const struct operand *operand;
	struct input in;
	struct profile part;
};

static void read_part(void *context)
{
	struct part_job *part = context;
	const struct summing *summing = part->job->summing;

	input_open(&part->in, part->operand->path);
	summing->read(summing->context, &part->in, &part->part);
}

static void add_part(void *context)
{
	struct part_job *part = context;
	const struct summing *summing = part->job->summing;

	if (summing->add)
		summing->add(summing->context, &part->part, part->operand->weight);
	else
		profile_absorb(part->job->sum, &part->part, part->operand->weight);
}

static void name_input(struct failure *failure, const char *name)
{
	struct failure cause = *failure;

	if (name && !strstr(cause.message, name))
		snprintf(failure->message, sizeof(failure->message), "%s: %.1500s", name,
			 cause.message);
}

static void sum_one(void *context, size_t index, unsigned thread)
{
	struct sum_job *job = context;
	struct part_job part = {job, &job->operands->items[index]};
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
	profile_release(&part.part);
	if (!was_read && skip_bad) {
		warning("leaving out a bad input: %s", failure.message);
		job->skipped++;
	} else if (!was_added) {
		die("%s", failure.message);
	}
}

void operands_sum(const operand_list *operands, const struct summing *summing, struct profile *sum)
{
	struct sum_job job = {operands, summing, sum, PTHREAD_MUTEX_INITIALIZER};

	if (summing->reads_on_threads && operands->count < 4 * (size_t)parallel_width())
		for (size_t i = 0; i < operands->count; i++)
			sum_one(&job, i, 0);
	else
		parallel_for(operands->count, sum_one, &job);
	if (job.skipped == operands->count)
		die("none of the inputs could be read");
	if (job.skipped)
		profile_tally(sum, "inputs.skipped", job.skipped);
}
