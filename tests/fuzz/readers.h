/* Feeds bytes to a reader, and holds it to the promise that what we write we can read again. */
#pragma once

#include "base/parallel.h"
#include "fold/branches.h"
#include "fold/load.h"
#include "fold/points.h"
#include "fuzz.h"
#include "write/counted.h"

struct trial {
	struct input in;
	enum format format;
	const struct fold *fold; /* for a format that has samples */
	struct profile profile;
};

static inline void trial_read(void *context)
{
	struct trial *trial = context;

	format_recognize(&trial->in, FORMAT_SCRIPT);
	if (trial->fold)
		fold_input(trial->fold, &trial->in, trial->format, &trial->profile);
	else
		profile_read(&trial->in, trial->format, &trial->profile);
	profile_canonicalize(&trial->profile);
}

static inline void open_bytes(struct input *in, const void *data, size_t size)
{
	struct buffer text = {0};

	quiet = true;
	jobs_wanted = 1;
	buffer_put_span(&text, (struct span){data, (const char *)data + size});
	input_open_text(in, "fuzz", &text);
}

/* The profile's text, for the caller to free; NULL if the input is refused. */
static inline char *profile_of(const void *data, size_t size, enum format format,
			       const struct fold *fold)
{
	struct trial trial = {.format = format, .fold = fold};
	struct failure failure;
	char *text = NULL;
	size_t length;

	open_bytes(&trial.in, data, size);
	if (attempt(trial_read, &trial, &failure)) {
		FILE *out = open_memstream(&text, &length);

		profile_write_start(out);
		profile_write(out, &trial.profile);
		fclose(out);
	}
	input_release(&trial.in);
	profile_release(&trial.profile);
	return text;
}

static inline void fuzz_reader(const uint8_t *data, size_t size, enum format format)
{
	static const struct fold *const folds[] = {&branch_fold, &branch_fold, &ip_fold,
						   &load_fold};
	char *first = profile_of(data, size, format,
				 format_has_samples(format) ? folds[size % COUNT_OF(folds)] : NULL);
	char *second = first ? profile_of(first, strlen(first), FORMAT_COUNTED, NULL) : NULL;

	if (first && (!second || strcmp(first, second) != 0))
		abort();
	free(first);
	free(second);
}
