/* Branch stacks as perf script prints them. */
#pragma once

#include "recording/event.h"

/* What perf's dso and dsoff columns put after an entry's two addresses, without the brackets. */
struct entry_files {
	struct span from, to;
};

/* Takes one entry, in any release's form. */
bool entry_take(struct span *text, struct branch_entry *entry, struct entry_files *files);
/* Takes what follows an entry's second address. */
bool entry_take_flags(struct span *text, struct branch_entry *entry);

/* The first word that starts like an entry, or NULL. */
const char *brstack_find(struct span text);

/*
 * Pushes the entries at the front of `text`, and returns false if any is broken. perf's later
 * columns may follow them. `text` lies in a batch's bytes and reaches the end of its line.
 */
bool brstack_parse(struct span text, struct batch *batch, bool *names_files);

/*
 * The vector twin of entry_take(), for the plain forms only. Returns where it stopped, having
 * stored the entries before that and advanced `*out`. Only if VECTORS_ARE_USABLE.
 */
const char *brstack_scan(struct span text, struct branch_entry **out);
