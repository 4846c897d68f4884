/* The inputs of a tool: its operands, what folders and lists of them hold, or stdin. */
#pragma once

#include "format/input_formats.h"

struct operand {
	char *path;
	uint64_t weight;
};

typedef ARRAY(struct operand) operand_list;

/*
 * Adds a file, or the files under a folder in name order. perf's --threads folders count as files,
 * and so does a folder that cannot be listed, which then fails in its turn.
 */
void operands_add(operand_list *list, const char *path, uint64_t weight);
/* Adds `paths` and those in `list_files`; then stdin, if nothing was named at all. */
void operands_gather(operand_list *list, char **paths, const string_list *list_files);
/* As input_open(), but the output may replace an input of its own format: a running total. */
void operand_open(struct input *in, const struct operand *operand,
		  const struct input_settings *settings);
void operands_release(operand_list *list);
