/* The commands of the compat folder, but for perf2bolt. Each returns main's status. */
#pragma once

#include "cli/driver.h"

/* What a generator's command line asks for. It starts zeroed, and lasts until the exit. */
struct request {
	struct settings settings;
	struct output output;
	string_list recordings;
	/* llvm-profgen's. Unless told, it merges cold contexts where the pre-inliner is off. */
	bool skips_symbolization, has_merging_set;
	/* AutoFDO's. */
	struct binary_paths binary;
	const char *recording;
	bool is_text, ignores_branches;
};

int create_gcov_main(struct request *request, int argc, char **argv);
int create_llvm_prof_main(struct request *request, int argc, char **argv);
int llvm_profgen_main(struct request *request, int argc, char **argv);
int merge_fdata_main(int argc, char **argv);
