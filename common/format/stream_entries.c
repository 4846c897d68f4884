#include "format/stream_entries.h"

/* 2:2430, k1:100 in the kernel, 0 for none; ? or k? when in no file */
static inline bool take_dsoff(struct span *text, uint64_t *dsoff)
{
	uint64_t kernel = span_take(text, "k") ? DSOFF_KERNEL : 0, module, offset;

	*dsoff = kernel | DSOFF_UNMAPPED;
	if (span_take(text, "?"))
		return true;
	if (!span_take_decimal(text, &module))
		return false;
	*dsoff = 0;
	if (!module)
		return !kernel;
	if (module > MODULE_LIMIT || !span_take(text, ":") || !span_take_hex(text, &offset) ||
	    offset >= DSOFF_OFFSET_LIMIT)
		return false;
	*dsoff = kernel | dsoff_make((uint32_t)module, offset);
	return true;
}

bool stream_address_take(struct span *text, bool placed, uint64_t *address)
{
	return placed ? take_dsoff(text, address) : span_take_hex(text, address);
}

static bool take_entry_flags(struct span *text, struct branch_entry *entry)
{
	for (struct span flags = span_take_word(text); !span_empty(flags);) {
		struct span flag = span_take_until(&flags, '/');

		if (span_is(flag, "M"))
			entry->mispredicted = true;
		else if (span_is(flag, "W"))
			entry->wrong_path = true;
		else if (!branch_kind_parse(flag, KIND_UNKNOWN, KIND_UNTAKEN, &entry->kind))
			return false;
	}
	return true;
}

bool stream_entry_take_rest(struct span *text, bool placed, struct branch_entry *entry)
{
	if (!span_empty(*text) && (*text->at == '+' || *text->at == '-')) {
		bool backwards = *text->at++ == '-';
		uint64_t distance;

		if (!span_take_hex(text, &distance))
			return false;
		if (backwards ? __builtin_sub_overflow(entry->from, distance, &entry->to)
			      : __builtin_add_overflow(entry->from, distance, &entry->to))
			return false;
		if (placed &&
		    ((entry->to ^ entry->from) >> DSOFF_OFFSET_BITS || !dsoff_module(entry->to)))
			return false;
	} else if (!stream_address_take(text, placed, &entry->to)) {
		return false;
	}
	return !span_take(text, "/") || take_entry_flags(text, entry);
}

char *stream_address_format(char *to, uint64_t address, bool placed)
{
	uint32_t module = dsoff_module(address);

	if (!placed || !address)
		return format_hex(to, address, 1);
	if (address & DSOFF_KERNEL)
		*to++ = 'k';
	if (!module) {
		*to = '?';
		return to + 1;
	}
	if (module < 10)
		*to++ = (char)('0' + module);
	else
		to = format_decimal(to, module);
	*to++ = ':';
	return format_hex(to, dsoff_offset(address), 1);
}

/* A target is mostly near its source, and is then written as the distance from it. */
char *stream_entry_format(char *to, const struct branch_entry *entry, bool placed)
{
	bool backwards = entry->to < entry->from;
	uint64_t distance = backwards ? entry->from - entry->to : entry->to - entry->from;
	bool is_near = placed ? dsoff_module(entry->to) &&
					!((entry->to ^ entry->from) >> DSOFF_OFFSET_BITS)
			      : distance < entry->to >> 4;

	*to++ = ' ';
	to = stream_address_format(to, entry->from, placed);
	*to++ = '/';
	*to = backwards ? '-' : '+';
	to = is_near ? format_hex(to + 1, distance, 1)
		     : stream_address_format(to, entry->to, placed);
	to[0] = '/';
	to[1] = 'M';
	to += entry->mispredicted ? 2 : 0;
	if (entry->wrong_path)
		to = stpcpy(to, "/W");
	if (entry->kind) {
		*to++ = '/';
		to = stpcpy(to, branch_kind_names[entry->kind]);
	}
	return to;
}
