/* The stage that places samples: it follows a stream's events in order and uses them up. */
#pragma once

#include "recording/address_space/place.h"

struct tracker {
	struct mappings mappings;
	struct placing placing;
	bool started;
	uint32_t announced; /* modules that an EVENT_MODULE has been made for */
	/* Modules of input that is placed already: its numbers, and what to add to make ours. */
	uint32_t first_declared, last_declared, declared_shift;
	ARRAY(struct event) arriving;
	/*
	 * Between two recordings, the modules may be forgotten and numbered from 1 again; their
	 * strings stay. This optional call comes first, with the events so far, and may use them
	 * up.
	 */
	void (*before_renumbering)(void *context, struct batch *batch);
	void *context;
	uint64_t renumberings;
};

/* New modules are appended to `modules`, which starts empty. `follows` has enum follow. */
void tracker_init(struct tracker *tracker, struct modules *modules, const mapping_list *to_supply,
		  unsigned follows);
/*
 * Places the batch's samples, with `pid` filled in where it can be. Mapping and task events give
 * way to an EVENT_MODULE for each new module; other events stay.
 */
void tracker_follow(struct tracker *tracker, struct batch *batch);
/* Dies if so many addresses are file offsets that the rest cannot be trusted. */
void tracker_check(const struct tracker *tracker, const char *input_name);
/* Why no address lay in a file, and what to do about it. */
const char *unplaced_advice(bool has_mappings, bool is_text);
void tracker_release(struct tracker *tracker);
