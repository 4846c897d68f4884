/*
 * The branch entries in a stream's samples, which are nearly all of its text:
 *
 *	55d0c0a01210/+20/M/cond   2:2430/-12c   2:2440/k1:100
 */
#pragma once

#include "recording/event.h"

enum {
	ENTRY_ROOM = 4 * NUMBER_ROOM /* two addresses, the flags and the longest kind */
};

/* An address, or with `placed` a dsoff. */
bool stream_address_take(struct span *text, bool placed, uint64_t *address);
char *stream_address_format(char *to, uint64_t address, bool placed);

/* Takes what follows the slash after `entry->from`. The rest of `entry` starts zeroed. */
bool stream_entry_take_rest(struct span *text, bool placed, struct branch_entry *entry);
/* Writes a space and the entry. */
char *stream_entry_format(char *to, const struct branch_entry *entry, bool placed);

/*
 * Their vector twins, only if VECTORS_ARE_USABLE. They deal with a run of entries that have near
 * targets, common flags and one module, and leave the first that does not.
 */

/*
 * Returns where it stopped, having stored the entries before that and advanced `*out`. Their module
 * is that of `like`. `text` lies in a batch's bytes and reaches the end of its line.
 */
const char *stream_entries_scan(struct span text, bool placed, uint64_t like,
				struct branch_entry **out);
/* Advances `*next` past the entries that it has written. */
char *stream_entries_format(char *to, const struct branch_entry **next,
			    const struct branch_entry *end, bool placed);
