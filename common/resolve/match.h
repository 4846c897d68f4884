/* Whether a profile's module is a given binary. */
#pragma once

#include "binary/binary.h"
#include "profile/record.h"

/* How a profile is put on binaries. */
struct resolve_settings {
	ARRAY(struct binary_paths) binaries; /* as named by the user */
	struct file_search search;
	const char *module_key; /* of the module to take for the binary, or NULL */
	bool ignore_build_id;
	bool expects_other_builds; /* so that they are no cause for a warning */
	bool strict;		   /* no match without a build id */
	enum record_type records;  /* the type to use, or RECORD_ANY */
	double max_mismatch;	   /* the percentage of a profile that may not fit the code */
};

#define RESOLVE_SETTINGS_INIT                             \
	{                                                 \
		.records = RECORD_ANY, .max_mismatch = 20 \
	}

/* How well a module matches a binary, worst first. */
enum match {
	MATCH_NONE,
	MATCH_OTHER_BUILD, /* the binary's path or name, with another build id */
	MATCH_NAME,	   /* no id to compare; the base name or label agrees */
	MATCH_PATH,	   /* no id to compare; the path agrees */
	MATCH_SURE,	   /* by id, by --module, or because the module stands for any binary */
};

/* Whether `choice` is the module's key, or just its identity or its label. */
bool module_is_chosen(const struct module *module, const char *choice);
/* It can touch the file system, so remember the answer. */
enum match module_match(const struct module *module, const struct elf_file *file,
			const struct resolve_settings *settings);

/* The module's space, worked out from its key if its line is missing. */
const char *module_space(const struct module *module, const struct elf_file *file);
