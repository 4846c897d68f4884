/* Two profiles compared: how much of their execution they share, and which functions moved. */
#pragma once

#include <stdio.h>

#include "view/execution.h"

enum diff_by {
	DIFF_BY_AUTO,	 /* by address where the code is the same, and elsewhere by function */
	DIFF_BY_ADDRESS, /* only the same code can overlap */
	DIFF_BY_FUNCTION,
	DIFF_BY_STACK, /* by the names along each; what DIFF_BY_AUTO means for two such profiles */
};

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDES
};

extern const char *const side_names[SIDES];

/* A function's part in each profile. */
struct movement {
	const char *name; /* mangled */
	double weights[SIDES];
	double shares[SIDES];	      /* in percent */
	double named_shares[SIDES];   /* the part that could be matched by name */
	double shares_by_name[SIDES]; /* the part that is, and not by address */
};

typedef ARRAY(struct movement) movement_list;

struct diff {
	double overlap;		      /* in percent, to two decimals */
	bool by_address, by_function; /* how it was found; both may hold */
	bool by_stack;		      /* instead of those */
	double overlap_by_function;   /* what DIFF_BY_FUNCTION finds */
	enum measure measures[SIDES];
	double weights[SIDES], samples[SIDES];
	bool has_tallies; /* or else `samples` is a guess */
	struct names names;
	movement_list movements; /* the largest first */
	movement_list inclusive; /* the same with their callees, if both profiles are of stacks */
};

/* The views must be weighed. Dies if most of one cannot be matched for want of names. */
void diff_init(struct diff *diff, const struct view views[SIDES], enum diff_by matching);
void diff_write_text(FILE *out, const struct diff *diff, size_t rows);
void diff_write_json(FILE *out, const struct diff *diff, size_t rows);

/* The rest is between the files of this folder. */

/* A function's number in `names` and `movements`, which all that have its name share. */
uint32_t diff_name_number(struct diff *diff, const struct hot_function *hot);
/* The image of the same code in the other view, or NULL. */
const struct image *diff_twin_of(const struct image *image, const struct view *view,
				 const struct view *other);
/* Fills in `inclusive`, and returns the overlap by stack. */
double diff_stacks(struct diff *diff, const struct view views[SIDES]);

static inline double lesser_share(const double shares[SIDES])
{
	return MIN(shares[SIDE_OLD], shares[SIDE_NEW]);
}

static inline bool diff_has_one_measure(const struct diff *diff)
{
	return diff->measures[SIDE_OLD] == diff->measures[SIDE_NEW];
}

static inline double movement_change(const struct movement *movement)
{
	return movement->shares[SIDE_NEW] - movement->shares[SIDE_OLD];
}

/* Whether two recordings of the same behaviour could well differ by this change of share. */
bool movement_is_noise(const struct movement *movement, const struct diff *diff);
