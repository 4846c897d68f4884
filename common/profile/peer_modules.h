/* Addresses in the peers' files: link-time ones, each with or without a "BUILD-ID:" in front. */
#pragma once

#include "profile/module.h"

/* Takes the prefix, if any; `id` is none without one. False if it is no build id. */
static inline bool peer_id_take(struct span *address, struct build_id *id)
{
	const char *colon = span_find(*address, ":");

	*id = (struct build_id){0};
	if (!colon)
		return true;
	struct span prefix = {address->at, colon};

	address->at = colon + 1;
	span_take(&prefix, "0x");
	return span_empty(prefix) || build_id_parse(prefix, id);
}

/* Numbers the ids from 1 as they are first met. */
static inline uint32_t peer_module_number(struct names *ids, const struct build_id *id)
{
	return names_add(ids, (struct span){(const char *)id, (const char *)(id + 1)}) + 1;
}
