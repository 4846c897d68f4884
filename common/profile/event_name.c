#include "profile/event_name.h"

static struct span without_modifiers(struct span name)
{
	const char *colon = span_empty(name) ? NULL : memrchr(name.at, ':', span_length(name));

	if (colon && span_has_only((struct span){colon + 1, name.end}, "ukhIGHpPSDWebRX"))
		name.end = colon;
	return name;
}

/* cycles:u, cycles/period=1009/u, cpu_atom/cycles:P/, cpu/mem-loads,ldlat=30/P */
struct span event_essence(struct span name)
{
	struct span rest = name, first = span_take_until(&rest, '/');
	struct span terms = span_take_until(&rest, '/'), all_terms = terms;
	struct span term = span_take_until(&terms, ',');

	if (span_empty(term))
		return without_modifiers(first);
	if (!span_find(term, "="))
		return without_modifiers(term);
	return span_starts(term, "event=") || span_starts(term, "config=") ? all_terms : first;
}

static bool mentions(struct span name, const char *word)
{
	for (size_t length = strlen(word); span_length(name) >= length; name.at++)
		if (!strncasecmp(name.at, word, length))
			return true;
	return false;
}

bool event_is_load(struct span name)
{
	/* Intel's, AMD's, and Arm SPE's. Of those that perf makes of that, "memory" repeats the
	 * rest. */
	return span_empty(name) || mentions(name, "load") || mentions(name, "ldlat") ||
	       mentions(name, "ibs_op") || mentions(name, "arm_spe") || span_is(name, "memory");
}

void warn_of_unlike_events(const struct profile *profile)
{
	for (int type = 0; type < RECORD_TYPES; type++) {
		const struct names *names = &profile->events[type].names;
		uint32_t *order = names_sorted(names);

		for (size_t i = 1; i < names->texts.count; i++) {
			struct span first = names->texts.items[order[0]];
			struct span other = names->texts.items[order[i]];

			if (span_equal(event_essence(first), event_essence(other)))
				continue;
			warning("adding up samples of unlike events, %s and %s; choose one with --event "
				"when folding",
				printable_span(first), printable_span(other));
			break;
		}
		free(order);
		uint64_t by_period = profile_fold_tally(profile, type, TALLY_BY_PERIOD);

		if (by_period && by_period < profile_fold_tally(profile, type, "used"))
			warning("adding up counts of samples and counts of periods; fold all with --period, or none");
	}
}
