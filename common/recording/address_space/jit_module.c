#include "recording/address_space/jit_module.h"

#include <inttypes.h>

uint32_t jit_module_append(struct modules *modules, struct jit_module jit)
{
	char *space = xasprintf("0x%" PRIx64, jit.base);
	char *path = xasprintf("/tmp/perf-%" PRIu32 ".map", (uint32_t)jit.pid);
	uint32_t number =
		modules_append(modules, span_of(space), &(struct build_id){0}, span_of(path));

	free(space);
	free(path);
	return number;
}

bool jit_module_parse(const struct module *module, struct jit_module *jit)
{
	struct span base = span_of(module->space ? module->space : "");

	return span_take(&base, "0x") && span_to_hex(base, &jit->base) &&
	       perf_map_pid(span_of(module->path), &jit->pid);
}

bool perf_map_pid(struct span path, int32_t *pid)
{
	struct span name = span_base_name(path);
	uint64_t number;

	if (!span_take(&name, "perf-") || !span_take_decimal(&name, &number) ||
	    !span_is(name, ".map") || number > UINT32_MAX)
		return false;
	*pid = (int32_t)number;
	return true;
}
