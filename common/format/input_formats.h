/* The table of the formats that we read, and how an input's format is told. */
#pragma once

#include "profile/profile.h"
#include "recording/pipeline.h"

enum input_format {
	INPUT_AUTO,
	INPUT_SCRIPT,
	INPUT_PERF_DATA,
	INPUT_PERFTEXT,
	INPUT_STREAM,
	INPUT_PROFGEN,
	INPUT_COUNTED,
	INPUT_PREAGG,
	INPUT_AUTOFDO,
	INPUT_FDATA,
	INPUT_IDS,
	INPUT_FORMATS,
};

struct format_reader {
	const char *name, *description; /* for --input-format, and for messages */
	/* A format is known by its first bytes, or else by one of its first lines. */
	bool (*has_magic)(struct input *in);
	bool (*has_line)(struct span line);
	/* A recording has the first, a profile the second, and one tool's own input neither. */
	void (*read_events)(struct input *in, const struct source_settings *settings,
			    const struct stages *stages);
	void (*read_profile)(struct input *in, struct profile *empty);
};

extern const struct format_reader input_formats[INPUT_FORMATS];

/* Zeroed, they are the defaults. */
struct input_settings {
	enum input_format format;
	string_list list_files; /* that name more operands */
	const char *fields, *maps_path;
	bool strict, skip_bad;
	unsigned formats_written; /* a set of FORMAT_BIT(); the output may replace such an input */
};

#define FORMAT_BIT(format) (1u << (format))

/*
 * The format that was `chosen`, or that the input's start shows, or else `likeliest`. Dies on input
 * that is empty or not text.
 */
enum input_format input_format_of(struct input *in, enum input_format chosen,
				  enum input_format likeliest);

/* The one reader of samples. Dies, naming what the input is instead, unless it is a recording. */
void recording_read(struct input *in, enum input_format format,
		    const struct input_settings *settings, const struct stages *stages);
