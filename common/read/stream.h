/* A stream: the records that pa-split and pa-mmap write. */
#pragma once

#include "read/source.h"

/* Whether pa-split --mmap wrote it, so that its mapping and task records are in another file. */
bool stream_is_split(struct input *in);
/* `maps` is that file, or NULL. */
struct source *stream_open(struct input *in, struct input *maps);
