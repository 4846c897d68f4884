/* fdata. Its sum is the same whether it spills or not, and reads back as itself. */
#include "format/fdata.h"
#include "readers.h"

struct fdata_trial {
	struct input in;
	struct fdata part, sum;
};

static void sum_input(void *context)
{
	struct fdata_trial *trial = context;

	fdata_read(&trial->in, &trial->part);
	fdata_absorb(&trial->sum, &trial->part, 1);
	fdata_canonicalize(&trial->sum);
}

/* The text, for the caller to free; NULL if the input is refused. */
static char *sum_of(const void *data, size_t size, size_t limit)
{
	struct fdata_trial trial = {.part.lines.limit = limit, .sum.lines.limit = limit};
	struct failure failure;
	char *text = NULL;
	size_t length;

	open_bytes(&trial.in, data, size);
	if (attempt(sum_input, &trial, &failure)) {
		FILE *out = open_memstream(&text, &length);

		fdata_write(out, &trial.sum);
		fclose(out);
	}
	input_release(&trial.in);
	fdata_release(&trial.part);
	fdata_release(&trial.sum);
	return text;
}

static void require_equal(const char *want, char *got)
{
	if (!want != !got || (want && strcmp(want, got) != 0))
		abort();
	free(got);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *sum = sum_of(data, size, 0);

	require_equal(sum, sum_of(data, size, record_table_limit_for(0)));
	if (sum)
		require_equal(sum, sum_of(sum, strlen(sum), 0));
	free(sum);
	return 0;
}
