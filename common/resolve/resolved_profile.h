/* What a profile says of one binary, at link-time addresses: where back ends and views start. */
#pragma once

#include "resolve/pairs.h"
#include "resolve/target.h"

/* A record of any type, as record_as_trace() has it. Any of its addresses may be OUTSIDE. */
struct trace {
	uint64_t from, to; /* the branch, if kind_has_branch() */
	uint64_t end;	   /* of the range that starts at `to` */
	uint64_t count, mispredicts;
	uint32_t record; /* its index in the profile */
	uint8_t kind;	 /* enum branch_kind */
	uint8_t flow;	 /* of the instruction at `from`; FLOW_INVALID if that is not known */
	bool has_range;
};

typedef ARRAY(struct trace) trace_list;

/* How much of a profile was checked against the code, and how much of that did not fit. */
struct fit {
	uint64_t checked, misplaced;
};

/* It starts zeroed but for `profile`, whose modules must be indexed. */
struct resolved_profile {
	const struct profile *profile;
	struct binary *binary; /* if NULL, the addresses are offsets in one module */
	struct target target;
	trace_list traces[RECORD_TYPES]; /* by the type of their records, and in their order */
	struct fit fits[RECORD_TYPES];	 /* after fit_check() */
};

/* Use one of these three. The first two die with the cause; release as usual after that. */
void resolve_on_binary(struct resolved_profile *resolved, struct binary *binary,
		       const struct resolve_settings *settings);
/* Looks for the module's file, and opens it as `binary`. */
void resolve_on_found_binary(struct resolved_profile *resolved, uint32_t module,
			     struct binary *binary, const struct resolve_settings *settings);
void resolve_on_module(struct resolved_profile *resolved, uint32_t module);
void resolved_profile_release(struct resolved_profile *resolved);

static inline const struct record *trace_record(const struct resolved_profile *resolved,
						const struct trace *trace)
{
	return &resolved->profile->records.items[trace->record];
}

/* The set of the types that it has records of. */
unsigned resolved_types(const struct resolved_profile *resolved);
/*
 * Records of two types may stem from the same samples, so only one type counts: of the `usable`
 * set, the one that is `wanted`, or else the richest. RECORD_ANY if there is none.
 */
enum record_type records_choose(unsigned usable, enum record_type wanted);
