/* A whole file in memory, to be searched. */
#pragma once

#include "base/span.h"

/* Empty, with no start, unless it is a regular file that we may read. */
struct span mapped_file_open(const char *path);
void mapped_file_close(struct span file);
