/*
 * Names the code that has no file, a JIT's and the kernel's, while the lists of its names are still
 * at hand. The profile then carries them.
 */
#pragma once

#include "profile/profile.h"
#include "recording/symbols/kallsyms.h"

struct fileless_settings {
	const char *perf_map; /* a file or a folder; NULL for /tmp */
	const char *kallsyms_path;
	struct kallsyms kallsyms; /* read from that path, if there is one */
};

/* Reads what the settings name, once for all recordings. */
void fileless_prepare(struct fileless_settings *settings);
/* For the ip or stack records of one input, which it leaves canonical. Warns of missing names. */
void fileless_name(struct profile *profile, const struct fileless_settings *settings,
		   const char *input_name);
