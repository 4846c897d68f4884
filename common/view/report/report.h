/* The summary that pa-report prints: worked out once, then written as text or JSON. */
#pragma once

#include <stdio.h>

#include "bolt/assess.h"
#include "resolve/fit.h"
#include "view/report/callers.h"

struct named_count {
	const char *name;
	uint64_t count;
};

typedef ARRAY(struct named_count) named_count_list;

/* What became of one fold's samples. */
struct account {
	const char *fold;
	uint64_t read, used;
	named_count_list dropped, events; /* the largest first */
};

/* A binary that the report looks at closely: each -b, or else the hottest with symbols. */
struct subject {
	const struct image *image;
	struct footprint footprint;
	bool assessed; /* it has a file that we can decode, and branches */
	struct assessment assessment;
};

struct report {
	const struct view *view;
	ARRAY(struct account) accounts;
	named_count_list tallies;	     /* all of them, by name */
	named_count_list other_tallies;	     /* those above 0 that no account covers */
	ARRAY(const struct image *) modules; /* these three: the heaviest first */
	hot_function_list functions;
	struct call_summary calls; /* empty unless call stacks are measured */
	record_list mispredicted;  /* by source */
	uint64_t branches, mispredicts;
	ARRAY(struct subject) subjects;
};

/* The view must be weighed. */
void report_init(struct report *report, const struct view *view);

/* Whether over a tenth of the samples were dropped, or go unnamed, for having no file. */
bool report_lacks_fileless_names(const struct report *report);

/* How many times as many samples BOLT's density calls for; 1 when it is met or unknown. */
double subject_shortfall(const struct subject *subject);

/* `rows` bounds each table. 0 is as many as suit a screen, or all in JSON. */
void report_write_text(FILE *out, const struct report *report, size_t rows);
void report_write_json(FILE *out, const struct report *report, size_t rows);
