/* Finds the file of a module that no -b names. */
#pragma once

#include "base/cli.h"
#include "binary/elf_file.h"
#include "model/module.h"

extern const struct cli_option locate_options[]; /* --symfs and --buildid-dir */

/*
 * Opens the module's file: from under --symfs, from its recorded path, or by its id from
 * --buildid-dir, perf's cache and /usr/lib/debug. A recorded id must match; without one the path is
 * trusted, with a warning. Separate debug files in the build-id folders are attached.
 *
 * Otherwise returns false with nothing to release, and `why` reads like "no such file".
 * Any thread may call it. Bind the result with target_bind_module().
 */
bool locate_module(const struct module *module, struct elf_file *file, struct failure *why);

/* Attaches the debug file, if one is needed, by the debug link or from the build-id folders. */
void locate_debug_file(struct elf_file *file);
