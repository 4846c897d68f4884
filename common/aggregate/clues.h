/* What a fold saw that may explain an empty profile. Clues add up with it, and are not written. */
#pragma once

#include "profile/profile.h"
#include "recording/event.h"

/* For an input that is not a perf.data, so that perf script's options may be to blame. */
void clues_note_text(struct named_counts *clues);
bool clues_show_text(const struct named_counts *clues);

/* Notes what the sample has instead of what the option in its `dropped` asked for. */
void clues_note_unselected(struct named_counts *clues, const struct sample *sample);
/* Adds "; they are of 'sh', 'make'" for those dropped for `reason`, or nothing. */
void clues_list_unselected(struct buffer *text, const struct named_counts *clues,
			   const char *reason);
