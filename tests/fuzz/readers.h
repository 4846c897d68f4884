/* Feeds bytes to a reader, and holds it to the promise that what we write we can read again. */
#pragma once

#include "aggregate/load.h"
#include "format/counted.h"
#include "fuzz.h"

struct trial {
	struct input in;
	enum input_format format;
	const struct fold *fold; /* for a format that has samples */
	struct profile profile;
};

static inline void trial_read(void *context)
{
	static const struct fold_settings settings = FOLD_SETTINGS_INIT;
	struct trial *trial = context;

	input_format_of(&trial->in, INPUT_AUTO, INPUT_SCRIPT);
	if (trial->fold)
		fold_input(trial->fold, trial->fold == &branch_fold ? &ip_fold : NULL, &trial->in,
			   trial->format, &settings, &trial->profile);
	else
		profile_read(&trial->in, trial->format, &settings, &trial->profile);
	profile_canonicalize(&trial->profile);
}

static inline void open_bytes(struct input *in, const void *data, size_t size)
{
	struct buffer text = {0};

	fuzz_quietly();
	buffer_put_span(&text, (struct span){data, (const char *)data + size});
	input_open_text(in, "fuzz", &text);
}

/* The profile's text, for the caller to free; NULL if the input is refused. */
static inline char *profile_of(const void *data, size_t size, enum input_format format,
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

static inline void fuzz_reader(const uint8_t *data, size_t size, enum input_format format)
{
	static const struct fold *const folds[] = {&branch_fold, &branch_fold, &ip_fold,
						   &stack_fold, &load_fold};
	char *first = profile_of(data, size, format,
				 input_formats[format].read_events ? folds[size % COUNT_OF(folds)]
								   : NULL);
	char *second = first ? profile_of(first, strlen(first), INPUT_COUNTED, NULL) : NULL;

	if (first && (!second || strcmp(first, second) != 0))
		abort();
	free(first);
	free(second);
}
