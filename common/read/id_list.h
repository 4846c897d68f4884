/* The output of perf buildid-list. */
#pragma once

#include "base/input.h"
#include "model/module.h"

/* Splits one line, and returns false if it is of another kind. A blank id gives none. */
bool id_list_parse(struct span line, struct build_id *id, struct span *path);
/* Appends a module for each line. The listing may be empty. */
void id_list_read(struct input *in, struct modules *modules);
