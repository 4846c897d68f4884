#include "bolt/bolt_profile.h"

#include "base/escape.h"
#include "base/timing.h"
#include "bolt/edges.h"
#include "bolt/fall_throughs.h"

void bolt_profile_study(struct bolt_profile *bolt, struct binary *binary)
{
	const struct bolt_settings *settings = &bolt->settings;
	const struct elf_file *file = &binary->file;

	if (file->type != ET_EXEC && file->type != ET_DYN)
		die("%s is not a program or a shared library", printable(file->path));
	if (settings->product == BOLT_EDGES && bolt_lacks_translation(binary))
		die("%s was rewritten by BOLT without --enable-bat, so its addresses cannot be traced back to the original; add --enable-bat to llvm-bolt and record again, or record the original",
		    printable(file->path));
	if (settings->product != BOLT_TRACES || settings->impute)
		arch_require(file);
	if (settings->product == BOLT_TRACES)
		return;
	if (!elf_has_symbols(file) && !settings->allow_stripped)
		die("%s is stripped; name its symbols with --debug-binary, or use -f preagg, which needs none",
		    printable(elf_file_unstripped(file)->path));
	if (settings->product >= BOLT_CALLS)
		binary_foresee_xrefs(binary);
}

/* RECORD_ANY if there are only loads. */
static enum record_type choose_records(const struct resolved_profile *resolved, unsigned usable,
				       enum record_type wanted)
{
	unsigned present = resolved_types(resolved),
		 both = RECORDS_OF(RECORD_TRACE) | RECORDS_OF(RECORD_IP);
	enum record_type chosen = records_choose(present & usable, wanted);
	const char *path = printable(resolved->binary->file.path);

	if (wanted == RECORD_ANY && (present & usable & both) == both)
		die("the profile has both branches and plain samples in %s, and BOLT takes one kind; choose with --records trace or --records ip",
		    path);
	if (chosen != RECORD_ANY)
		return chosen;
	if (wanted == RECORD_IP)
		die("the profile has no plain samples in %s; fold them with pa-ip", path);
	if (wanted == RECORD_TRACE || !(usable & RECORDS_OF(RECORD_IP)))
		die("the profile has no branches in %s; record with 'perf record -j any,u' and fold with pa-brstack",
		    path);
	if (!(present & RECORDS_OF(RECORD_LOAD)))
		die("the profile has no trace, ip or load records in %s; fold with pa-brstack, pa-ip or pa-mem",
		    path);
	return chosen;
}

static void keep_traces(struct bolt_profile *bolt, trace_list *traces)
{
	if (ARRAY_KEEP(trace, *traces, trace->to != OUTSIDE || trace->from != OUTSIDE))
		bolt->traces = traces;
}

static void add_edges(struct bolt_profile *bolt, trace_list *traces)
{
	binary_xrefs(bolt->code.binary);
	timing_phase("edges");

	struct arrival *arrivals = arrivals_find(traces, &bolt->code);

	edges_add_branches(&bolt->edges, traces, arrivals, &bolt->code);
	if (bolt->settings.product == BOLT_EDGES)
		free(edges_add_fall_throughs(&bolt->edges, traces, arrivals, &bolt->code)
			     .functions);
	else
		edges_keep_calls(&bolt->edges, bolt->code.functions);
	free(arrivals);
	ARRAY_RELEASE(*traces); /* the sum can use their memory */
	pairs_sum(&bolt->edges);
}

static void add_events(struct bolt_profile *bolt, const struct names *events)
{
	uint32_t *order = names_sorted(events);
	struct buffer name = {0};

	for (size_t i = 0; i < events->texts.count; i++, name.count = 0) {
		escape_word(&name, events->texts.items[order[i]]);
		buffer_put_char(&name, ':');
		names_add(&bolt->events, buffer_span(&name));
	}
	buffer_release(&name);
	free(order);
}

static void add_samples(struct bolt_profile *bolt, const struct resolved_profile *resolved)
{
	bool by_location = bolt->settings.product == BOLT_EDGES;

	bolt->has_samples = true;
	add_events(bolt, &resolved->profile->events[RECORD_IP].names);
	ARRAY_EACH(sample, resolved->traces[RECORD_IP]) {
		uint64_t at =
			by_location ? bolt_location_at(&bolt->code, sample->to, false) : sample->to;

		if (at != (by_location ? BOLT_LOCATION_UNKNOWN : OUTSIDE))
			pairs_add(&bolt->samples, at, 0, sample->count);
	}
	pairs_sum(&bolt->samples);
}

static void add_loads(struct bolt_profile *bolt, const struct resolved_profile *resolved)
{
	objects_init(&bolt->objects, resolved->binary);
	ARRAY_EACH(load, resolved->traces[RECORD_LOAD]) {
		uint64_t location = bolt_location_at(&bolt->code, load->to, false);
		uint64_t data = load_data_vaddr(trace_record(resolved, load), load->to);
		const struct object *object = object_at(&bolt->objects, data);

		if (location != BOLT_LOCATION_UNKNOWN && object &&
		    data - object->vaddr <= UINT32_MAX)
			pairs_add(&bolt->loads, location,
				  bolt_location_make((size_t)(object - bolt->objects.list.items),
						     (uint32_t)(data - object->vaddr)),
				  load->count);
	}
	pairs_sum(&bolt->loads);
}

void bolt_profile_build(struct bolt_profile *bolt, struct resolved_profile *resolved,
			unsigned usable, enum record_type wanted)
{
	enum record_type chosen = choose_records(resolved, usable, wanted);
	enum bolt_product product = bolt->settings.product;

	timing_phase("code");
	if (product >= BOLT_CALLS)
		bolt_code_init(&bolt->code, resolved->binary);
	else if (product != BOLT_TRACES)
		bolt->code.functions = binary_functions(resolved->binary);
	if (chosen == RECORD_TRACE && bolt->settings.impute)
		impute_ranges(resolved);
	if (chosen == RECORD_TRACE)
		(product < BOLT_CALLS ? keep_traces : add_edges)(bolt,
								 &resolved->traces[RECORD_TRACE]);
	else if (chosen == RECORD_IP)
		add_samples(bolt, resolved);
	if (resolved->traces[RECORD_LOAD].count && product == BOLT_EDGES)
		add_loads(bolt, resolved);
	else if (resolved->traces[RECORD_LOAD].count)
		warning("memory loads are left out, since only fdata can hold them");
	if (!bolt->traces && !bolt->edges.count && !bolt->samples.count && !bolt->loads.count)
		die("nothing to write: the profile has no %s of %s",
		    product == BOLT_CALLS ? "calls between the functions"
					  : "usable samples in the functions",
		    printable(resolved->binary->file.path));
}

void bolt_profile_release(struct bolt_profile *bolt)
{
	ARRAY_RELEASE(bolt->edges);
	ARRAY_RELEASE(bolt->samples);
	ARRAY_RELEASE(bolt->loads);
	names_release(&bolt->events);
	objects_release(&bolt->objects);
	bolt_code_release(&bolt->code);
	*bolt = (struct bolt_profile){.settings = bolt->settings};
}
