/* The inputs of a tool: its operands, what folders and lists of them hold, or stdin. */
#pragma once

#include "base/cli.h"
#include "base/input.h"

/* --skip-bad, --input-format, --input-files and --strict. */
extern const struct cli_option operand_options[];
extern bool skip_bad;
/* A tool that writes as it reads cannot take back a bad input, and so has no --skip-bad. */
#define STREAMING_OPERAND_OPTIONS (operand_options + 1)

struct operand {
	char *path;
	uint64_t weight;
};

typedef ARRAY(struct operand) operand_list;

/* Adds a file, or the files under a folder in name order. perf's --threads folders count as files.
 */
void operands_add(operand_list *list, const char *path, uint64_t weight);
/* Adds `paths` and those of --input-files; then stdin, if nothing was named at all. */
void operands_gather(operand_list *list, char **paths);
/* Whether operands_gather() would turn to stdin. */
bool operands_are_absent(char **paths);
/* Whether stdin is a terminal or /dev/null, and so no stage of a pipe. */
bool stdin_is_unused(void);
void operands_release(operand_list *list);
