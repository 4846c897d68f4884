/* llvm-profgen's pre-aggregated stacks: link-time addresses, and no mapping lines. */
#pragma once

#include "read/source.h"

/* Whether a line can only be of this format. */
bool profgen_recognize(struct span line);
struct source *profgen_open(struct input *in);
