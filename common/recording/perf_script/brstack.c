#include "recording/perf_script/brstack.h"

#include <ctype.h>

#include "base/vector.h"

enum {
	SHORTEST_ENTRY = sizeof("0x0/0x0////"),
	LONGEST_TYPE = 16,
	TYPE_SLOTS = 256,
};

/* perf's name of each branch type, in a hash table. */
static struct type {
	char name[LONGEST_TYPE];
	uint8_t length, kind;
} types[TYPE_SLOTS];

/* The type's slot, or an empty one, whose kind is KIND_UNKNOWN. */
static struct type *find_type(struct span name)
{
	size_t length = span_length(name);
	size_t slot = (uint8_t)name.at[0] * 7U + (uint8_t)name.at[length / 2] * 13U + length * 31;

	for (;; slot++) {
		struct type *type = &types[slot % TYPE_SLOTS];

		if (!type->length ||
		    (type->length == length && !memcmp(type->name, name.at, length)))
			return type;
	}
}

__attribute__((constructor)) static void brstack_init(void)
{
	for (enum branch_kind kind = KIND_COND; kind < KIND_UNTAKEN; kind++) {
		struct type type = {.length = (uint8_t)strlen(branch_kind_names[kind]),
				    (uint8_t)kind};

		for (size_t i = 0; i < type.length; i++)
			type.name[i] = (char)toupper(branch_kind_names[kind][i]);
		*find_type((struct span){type.name, type.name + type.length}) = type;
	}
}

/* /COND/NON_SPEC_CORRECT_PATH */
static void read_details(struct span details, struct branch_entry *entry)
{
	if (!span_take(&details, "/"))
		return;
	const char *type = details.at;

	while (!span_empty(details) && *details.at != '/')
		details.at++;
	if (details.at > type)
		entry->kind = find_type((struct span){type, details.at})->kind;
	entry->wrong_path = span_starts(details, "/SPEC_WRONG_PATH");
}

static bool take_one_of(struct span *text, char first, char second)
{
	if (span_empty(*text) || (*text->at != first && *text->at != second))
		return false;
	text->at++;
	return true;
}

/* /P/-/-/12/COND/- */
bool entry_take_flags(struct span *text, struct branch_entry *entry)
{
	struct span rest = *text;
	uint64_t cycles;

	if (!span_take(&rest, "/"))
		return false;
	entry->mispredicted = span_take(&rest, "M");
	if (!entry->mispredicted)
		take_one_of(&rest, 'P', '-');
	bool untaken = span_take(&rest, "N");

	if (!span_take(&rest, "/"))
		return false;
	take_one_of(&rest, 'X', '-');
	if (!span_take(&rest, "/"))
		return false;
	take_one_of(&rest, 'A', '-');
	if (!span_take(&rest, "/"))
		return false;
	span_take_decimal(&rest, &cycles);
	entry->kind = KIND_UNKNOWN;
	entry->wrong_path = false;
	if (span_starts(rest, "/")) {
		struct span details = span_take_word(&rest);

		/* Two entries run together are a broken line, not one entry with extra fields. */
		if (span_find(details, "0x"))
			return false;
		read_details(details, entry);
	}
	if (untaken)
		entry->kind = KIND_UNTAKEN;
	*text = rest;
	return span_empty(rest) || is_blank(*rest.at);
}

static bool take_address(struct span *text, uint64_t *address)
{
	return span_take(text, "0x") && span_take_hex(text, address);
}

static bool take_open_bracket(struct span *text)
{
	return span_take(text, "(") || span_take(text, " (");
}

/*
 * 0x55d0c0a01240 (/opt/demo/app)/0x7f3a5c212400 (/opt/my lib (v2)/libwork.so)/P/-/-/2//-
 * A path can hold anything, so it ends at the first bracket that the right thing follows.
 */
static bool take_rest_with_files(struct span *text, struct branch_entry *entry,
				 struct entry_files *files)
{
	const char *close = span_find(*text, ")/0x");

	if (!close)
		return false;
	files->from = (struct span){text->at, close};
	text->at = close + 2;
	if (!take_address(text, &entry->to) || !take_open_bracket(text))
		return false;
	for (files->to.at = text->at; (close = span_find(*text, ")/"));) {
		struct span flags = {close + 1, text->end};

		files->to.end = close;
		if (entry_take_flags(&flags, entry)) {
			*text = flags;
			return true;
		}
		if (span_starts(flags, "/0x"))
			return false;
		text->at = close + 1;
	}
	return false;
}

/* 0x55d0c0a01240/0x7f3a5c212400/P/-/-/2/ */
bool entry_take(struct span *text, struct branch_entry *entry, struct entry_files *files)
{
	*files = (struct entry_files){0};
	if (!take_address(text, &entry->from))
		return false;
	if (span_take(text, "/"))
		return take_address(text, &entry->to) && entry_take_flags(text, entry);
	return take_open_bracket(text) && take_rest_with_files(text, entry, files);
}

const char *brstack_find(struct span text)
{
	for (struct span rest = text; (rest.at = memchr(rest.at, 'x', span_length(rest)));) {
		const char *word = rest.at++ - 1;
		uint64_t address;

		if (word >= text.at && *word == '0' && (word == text.at || is_blank(word[-1])) &&
		    span_take_hex(&rest, &address) &&
		    (span_starts(rest, "/0x") ||
		     (take_open_bracket(&rest) && span_find(rest, ")/0x"))))
			return word;
	}
	return NULL;
}

bool brstack_parse(struct span text, struct batch *batch, bool *names_files)
{
	ARRAY_RESERVE(batch->entries, span_length(text) / SHORTEST_ENTRY + 2);
	struct branch_entry *out = batch->entries.items + batch->entries.count;
	struct entry_files files;

	for (span_take_blanks(&text); span_starts(text, "0x"); span_take_blanks(&text)) {
		const char *stop = VECTORS_ARE_USABLE ? brstack_scan(text, &out) : text.at;

		if (stop > text.at) {
			text.at = stop;
			continue;
		}
		if (!entry_take(&text, out++, &files))
			return false;
		*names_files |= files.from.at != NULL;
	}
	batch->entries.count = (size_t)(out - batch->entries.items);
	return !span_find(text, "/0x");
}
