/* perf2bolt's PERFTEXT container, which holds the output of its five runs of perf. */
#pragma once

#include "read/pipeline.h"

void perftext_read(struct input *in, const char *fields, const struct stages *stages);
