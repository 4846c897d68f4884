/* llvm-bolt-heatmap's two tables, to the digit. Unlike a picture, they count what is outside too.
 */
#pragma once

#include <stdio.h>

#include "view/heatmap.h"

/* OUT.csv: how much of the heat the hottest N blocks hold. */
void heat_write_cumulative(FILE *out, const struct view *view, const struct image *image,
			   const struct heat_settings *settings);
/* OUT-section-hotness.csv */
void heat_write_sections(FILE *out, const struct view *view, const struct image *image,
			 const struct heat_settings *settings);
