/* The binary that a tool was asked about, and how well one module fits it. */
#pragma once

#include "base/cli.h"
#include "binary/elf_file.h"
#include "model/module.h"

struct target_settings {
	const char *binary, *debug_binary; /* -b, --debug-binary */
	const char *module_key;		   /* --module */
	bool ignore_build_id;
};

extern struct target_settings target_settings;
extern const struct cli_option binary_options[]; /* -b and --debug-binary */
extern const struct cli_option match_options[];	 /* --module and --ignore-build-id */

/* Opens -b with its --debug-binary. No -b is a usage error. */
void target_open_binary(struct elf_file *file);

/* How well a module fits a binary, worst first. */
enum fit {
	FIT_NONE,
	FIT_OTHER_BUILD, /* the binary's path or name, with another build id */
	FIT_NAME,	 /* no id to compare; the base name or label agrees */
	FIT_PATH,	 /* no id to compare; the path agrees */
	FIT_SURE,	 /* by id, by --module, or because the module stands for any binary */
};

/* Whether --module, which must be set, is the key, or just its identity or its label. */
bool module_is_chosen(const struct module *module);
/* It can touch the file system, so remember the answer. */
enum fit module_fit(const struct module *module, const struct elf_file *file);

/* The module's space, worked out from its key if its line is missing. */
const char *module_space(const struct module *module, const struct elf_file *file);
bool space_is_kernels(const char *space);
