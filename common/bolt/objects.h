/* The data of a binary, under the names that BOLT gives it: symbols, GOT words and jump tables. */
#pragma once

#include "base/buffer.h"
#include "bolt/code.h"

struct object {
	uint64_t vaddr;
	uint64_t size;	/* 0 covers all up to the next object */
	uint32_t index; /* of the symbol, PLT function or jump table */
	uint32_t outer; /* 1 + the index of the object that it starts in, or 0 */
	enum {
		OBJECT_SYMBOL,
		OBJECT_GOT_WORD,
		OBJECT_JUMP_TABLE
	} type;
};

struct objects {
	const struct functions *functions;
	const struct xrefs *xrefs;
	ARRAY(struct object) list; /* in address order */
};

void objects_init(struct objects *objects, struct binary *binary);
void objects_release(struct objects *objects);

/* The innermost object at `vaddr`, or NULL. */
const struct object *object_at(const struct objects *objects, uint64_t vaddr);
/* Unescaped: table, PG.LC0/4, puts@GOT, JUMP_TABLE/main.0. */
void bolt_name_of_object(struct buffer *out, const struct objects *objects,
			 const struct object *object);
