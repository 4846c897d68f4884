/* Which samples a fold is given. */
#pragma once

#include "recording/event.h"

struct time_interval {
	uint64_t start, stop;
};

/* An empty list selects all. */
struct selection {
	string_list events;
	ARRAY(struct span) comms;
	ARRAY(int32_t) pids;
	ARRAY(struct time_interval) intervals;
	uint64_t max_samples; /* of each recording; UINT64_MAX for all */
};

/* The cause and cure when samples are dropped for `reason`. A table ends with a zeroed row. */
struct advice {
	const char *reason, *text;
	const char *for_script; /* or NULL: what is added unless every input is a perf.data */
};

extern const struct advice selection_advice[];

/* These take lists as perf's options do. The first two return false for a bad one. */
bool selection_add_pids(struct selection *selection, struct span list);
bool selection_add_intervals(struct selection *selection, struct span list);
void selection_add_comms(struct selection *selection, struct span list);
bool selection_is_active(const struct selection *selection);
/* Returns NULL, or why the placed sample is left out. The caller sees to `max_samples`. */
const char *selection_apply(const struct selection *selection, const struct sample *sample);
