/* The pseudo probes that clang -fpseudo-probe-for-profiling leaves in a binary. */
#pragma once

#include "base/map.h"
#include "base/memory.h"

#define PROBE_NO_CALLER UINT32_MAX

struct probe_function {
	uint64_t guid, checksum;
	struct span name;
};

/* One copy of a function's body: its own, or one inlined at the probe `site` of another copy. */
struct probe_body {
	uint32_t function, caller, site;
	uint32_t first_probe, probe_count;
};

struct probe {
	uint64_t vaddr;
	uint32_t body, index, discriminator;
	bool is_call;
};

/* It starts zeroed, and points into the sections. */
struct probe_table {
	ARRAY(struct probe_function) functions;
	struct map function_by_guid;
	ARRAY(struct probe_body) bodies; /* callers first */
	ARRAY(struct probe) probes;	 /* body by body */
};

struct probe_sections {
	struct span functions; /* .pseudo_probe_desc */
	struct span probes;    /* .pseudo_probe */
	/*
	 * Gives the address of the symbol that a function's probes lie in, or 0 to leave them out.
	 * Both are GUIDs, which differ for a clone, or for code inlined without a trace.
	 */
	uint64_t (*place)(void *context, uint64_t function, uint64_t symbol);
	void *context;
};

/* LLVM's hash of a name. */
uint64_t guid_of(struct span name);

/* Returns NULL or what is wrong with the sections; release the table either way. */
const char *probe_table_read(struct probe_table *table, const struct probe_sections *sections);
void probe_table_release(struct probe_table *table);
