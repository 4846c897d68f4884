/* The output of perf buildid-list. */
#pragma once

#include "base/io/input.h"
#include "profile/module.h"

/* Splits one line, and returns false if it is of another kind. A blank id gives none. */
bool buildid_list_parse(struct span line, struct build_id *id, struct span *path);
/* Appends a module for each line. The listing may be empty. */
void buildid_list_read(struct input *in, struct modules *modules, bool strict);
