/*
 * Code in no file. Until it has been named, its module keeps the process and the addresses:
 *	file 3 - 0x7f8000000000 /tmp/perf-4242.map
 * An offset is the distance from the address in the place of the space, since a whole address would
 * not fit a dsoff.
 */
#pragma once

#include "recording/event.h"

/* Bases are this far apart, so a mapping of up to this size fits the module it starts in. */
#define JIT_MODULE_STEP (DSOFF_OFFSET_LIMIT / 2)

struct jit_module {
	int32_t pid;
	uint64_t base;
};

static inline struct jit_module jit_module_holding(int32_t pid, uint64_t address)
{
	return (struct jit_module){.pid = pid, .base = address - address % JIT_MODULE_STEP};
}

uint32_t jit_module_append(struct modules *modules, struct jit_module jit);
bool jit_module_parse(const struct module *module, struct jit_module *jit);

/* Whether a path ends in perf-PID.map. */
bool perf_map_pid(struct span path, int32_t *pid);
