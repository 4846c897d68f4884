/* What perf's event names mean. */
#pragma once

#include "profile/profile.h"

/* The name without its PMU and modifiers: "cycles" for cycles:u and cpu_atom/cycles/u. */
struct span event_essence(struct span name);
/* Whether an event's data addresses are those of loads. */
bool event_is_load(struct span name);
/* Warns if records of one type were fed by events that count different things. */
void warn_of_unlike_events(const struct profile *profile);
