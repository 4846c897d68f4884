/* Old and unfinished files do not name their events, so perf derives names from the attributes. */
#include <inttypes.h>

#include "base/buffer.h"
#include "recording/perf_data/events.h"

enum {
	TYPE_HARDWARE,
	TYPE_SOFTWARE,
	TYPE_TRACEPOINT,
	TYPE_CACHE,
	TYPE_RAW,
	TYPE_BREAKPOINT,
};

#define NAME_FROM(names, number, otherwise) \
	((number) < COUNT_OF(names) ? (names)[number] : (otherwise))

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	"task-clock",	"page-faults",	    "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

/* The bytes of `config` are the cache, the operation and whether it missed. */
static void put_cache_name(struct buffer *name, uint64_t config)
{
	static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
					     "iTLB",	  "branch",    "node"};
	static const char *const accesses[] = {"loads", "stores", "prefetches"};
	static const char *const misses[] = {"load-misses", "store-misses", "prefetch-misses"};
	uint8_t cache = config & 0xff, operation = config >> 8 & 0xff;

	buffer_printf(name, "%s-%s", NAME_FROM(caches, cache, "unknown"),
		      config >> 16 & 0xff ? NAME_FROM(misses, operation, "misses")
					  : NAME_FROM(accesses, operation, "accesses"));
}

static void put_unless(struct buffer *letters, char letter, bool excluded)
{
	if (!excluded)
		buffer_put_char(letters, letter);
}

static void put_modifiers(struct buffer *name, const struct perf_attr *attr)
{
	bool no_kernel = attr_flag(attr, ATTR_EXCLUDE_KERNEL);
	bool no_user = attr_flag(attr, ATTR_EXCLUDE_USER);
	bool no_hypervisor = attr_flag(attr, ATTR_EXCLUDE_HYPERVISOR);
	bool no_host = attr_flag(attr, ATTR_EXCLUDE_HOST);
	bool no_guest = attr_flag(attr, ATTR_EXCLUDE_GUEST);
	bool restricted = no_kernel || no_user || no_hypervisor;
	int precision = (int)(attr->flags >> ATTR_PRECISE & 3);
	size_t bare = name->count;

	buffer_put_char(name, ':');
	if (restricted) {
		put_unless(name, 'k', no_kernel);
		put_unless(name, 'u', no_user);
		put_unless(name, 'h', no_hypervisor);
	}
	buffer_printf(name, "%.*s", precision, "ppp");
	if (no_host || no_guest == (restricted || precision)) {
		put_unless(name, 'H', no_host);
		put_unless(name, 'G', no_guest);
	}
	if (name->count == bare + 1)
		name->count = bare;
}

char *perf_attr_name(const struct perf_attr *attr)
{
	struct buffer name = {0};
	uint32_t access = attr->breakpoint_type;

	switch (attr->type) {
	case TYPE_HARDWARE:
		/* The upper half names a hybrid CPU's core type. */
		buffer_put(&name,
			   NAME_FROM(hardware_names, (uint32_t)attr->config, "unknown-hardware"));
		break;
	case TYPE_SOFTWARE:
		buffer_put(&name, NAME_FROM(software_names, attr->config, "unknown-software"));
		break;
	case TYPE_CACHE:
		put_cache_name(&name, attr->config);
		break;
	case TYPE_RAW:
		buffer_printf(&name, "raw 0x%" PRIx64, attr->config);
		break;
	case TYPE_BREAKPOINT:
		buffer_printf(&name, "mem:0x%" PRIx64 ":%s%s%s", attr->breakpoint_address,
			      access & 1 ? "r" : "", access & 2 ? "w" : "", access & 4 ? "x" : "");
		break;
	case TYPE_TRACEPOINT:
		return xstrdup("unknown tracepoint");
	default:
		return xasprintf("unknown attr type: %" PRIu32, attr->type);
	}
	put_modifiers(&name, attr);
	buffer_string(&name);
	return name.items;
}
