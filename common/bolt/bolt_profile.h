/* From a resolved profile to what the post-link formats hold, or to a refusal with its cause. */
#pragma once

#include "bolt/objects.h"
#include "resolve/resolved_profile.h"

/* How far a format needs the profile worked out. Each needs more of the binary than the last. */
enum bolt_product {
	BOLT_TRACES,		   /* `traces` or `samples`, by address */
	BOLT_TRACES_AND_FUNCTIONS, /* and `code` */
	BOLT_CALLS,		   /* `edges` between functions */
	BOLT_EDGES, /* `edges` between blocks, or `samples`; and `loads`; all by location */
};

struct bolt_settings {
	enum bolt_product product;
	bool impute, allow_stripped;
};

/* It starts zeroed but for its settings. */
struct bolt_profile {
	struct bolt_settings settings;
	struct bolt_code code;
	struct objects objects;
	const trace_list *traces;
	pair_list edges, samples;
	pair_list loads;     /* to a location whose function is an index in `objects` */
	struct names events; /* of the samples, as BOLT spells them: "cycles:u:" */
	bool has_samples;    /* and not branches */
};

/* The first step needs no profile. */
void bolt_profile_study(struct bolt_profile *bolt, struct binary *binary);
/* `usable` is the set of the types of record that the format can hold. It may change the traces. */
void bolt_profile_build(struct bolt_profile *bolt, struct resolved_profile *resolved,
			unsigned usable, enum record_type wanted);
/* Leaves it as it started, however far the steps got. */
void bolt_profile_release(struct bolt_profile *bolt);
