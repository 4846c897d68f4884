/* What each family of tools does with its operands. */
#pragma once

#include "cli/options.h"
#include "format/output_formats.h"
#include "view/view.h"

/* For the setter of -f: the one of `formats` that `value` names. */
const struct output_format *driver_choose_format(const struct output_format *formats,
						 const char *value);
/* Setters: of an output format by LLVM's name for it, and of an enum gcov_version. */
void driver_set_llvm_format(void *target, const char *value);
void driver_set_gcov_version(void *target, const char *value);

/*
 * Writes an output format for the binary of -b. --all writes DIR/KEY.SUFFIX for each module that
 * has samples, and lists them on cli_output() as "wrote KEY FILE" or "skipped KEY REASON". Returns
 * main's status.
 */
int driver_main(struct output *output, struct settings *settings, char **operands);

/* The whole of a fold tool but for its options. */
int fold_main(const struct fold *fold, const struct cli *cli, int argc, char **argv);

/* For the tools that only look. */
void view_load(struct view *view, char **operands, const struct settings *settings);
/* Into two views, the old and the new. Lists of inputs belong to the new. */
void view_load_pair(struct view views[2], const char *old, char **operands,
		    const struct settings *settings);
