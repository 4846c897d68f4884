/* perf.data: a file, a pipe or a --threads directory. */
#pragma once

#include "read/source.h"

/* Whether `in` starts with perf's magic in either byte order, or is a --threads directory. */
bool perf_data_recognize(struct input *in);
/*
 * Reads nothing yet, and so cannot fail. The source adds the tallies records.lost (LOST),
 * samples.lost (LOST_SAMPLES) and records.late.
 */
struct source *perf_data_open(struct input *in);
