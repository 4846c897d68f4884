/* BOLT address translation: the note that maps a rewritten binary's code back to the original's. */
#pragma once

#include "binary/binary.h"

/* Where a block, or a branch, of the rewritten function was in the original. */
struct bat_entry {
	uint64_t output;
	uint32_t input;
	bool is_branch;
};

struct bat_function {
	uint64_t vaddr;
	uint64_t parent; /* of a cold part: the address of the hot part; else `vaddr` again */
	size_t first_entry, entry_count;
};

struct bat {
	bool present;
	ARRAY(struct bat_function) functions; /* in address order */
	ARRAY(struct bat_entry) entries;      /* each function's in the order of `output` */
};

/* Dies if the file has a note that cannot be read. */
void bat_init(struct bat *bat, const struct binary *binary);
/* Returns false if the note is damaged. */
bool bat_parse(struct bat *bat, const uint8_t *note, size_t size);
void bat_release(struct bat *bat);

/* The function that starts at `vaddr`, or NULL if BOLT left it as it was. */
const struct bat_function *bat_function_at(const struct bat *bat, uint64_t vaddr);
/* The offset in the original, as in BoltAddressTranslation::translate(). A branch's source keeps no
 * distance from its entry. */
uint32_t bat_translate(const struct bat *bat, const struct bat_function *function, uint32_t offset,
		       bool is_source);
