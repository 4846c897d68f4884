/* The check that a profile is of this very code, which a build id cannot make. */
#pragma once

#include "base/cli.h"
#include "binary/elf_file.h"

extern const struct cli_option mismatch_options[]; /* --max-mismatch */

/* Dies if too much of the weight is misplaced. `what` reads like "branches start at no branch". */
void mismatch_check(const struct elf_file *file, uint64_t misplaced, uint64_t weight,
		    const char *what);
