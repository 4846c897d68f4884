/* The one reader: any format that holds samples, as one stream of events. */
#pragma once

#include "read/format.h"
#include "read/pipeline.h"

/* --fields and --maps. */
extern const struct cli_option recording_options[];

/* Dies, naming what the input is instead, unless format_has_samples(). */
void recording_read(struct input *in, enum format format, const struct stages *stages);
