/* perf script's text. */
#pragma once

#include "read/source.h"

/* `fields` is --fields, or NULL. `flags` are added to every sample's. */
struct source *script_open(struct input *in, const char *fields, uint32_t flags);
