/* Records with names beside their addresses, one awk field each. */
#pragma once

#include <stdio.h>

#include "view/naming.h"

enum listing {
	LISTING_RECORDS,  /* the profile itself, with names after a lone # */
	LISTING_BRANCHES, /* count, mispredicts, source, target */
	LISTING_RANGES,	  /* count, bytes, start, end */
};

struct annotation {
	enum name_style style;
	/* Each adds one more column for each address. */
	bool vaddr, lines;
};

/* For LISTING_RECORDS, call profile_write_start() before reading. */
void annotate_write(FILE *out, const struct view *view, enum listing listing,
		    const struct annotation *wanted);
