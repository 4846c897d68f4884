/* BOLT and GCC hold counts in signed numbers, so their formats have a bit less than ours. */
#pragma once

#include <inttypes.h>

#include "base/message.h"
#include "resolve/pairs.h"

static inline void require_signed_count(uint64_t count, const char *consumer)
{
	if (count > INT64_MAX)
		die("a count would pass the limit of %" PRId64 " that %s reads", INT64_MAX,
		    consumer);
}

static inline void require_signed_pairs(const pair_list *pairs, const char *consumer)
{
	ARRAY_EACH(pair, *pairs)
		require_signed_count(MAX(pair->count, pair->mispredicts), consumer);
}
