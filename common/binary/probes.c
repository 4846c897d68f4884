/*
 * .pseudo_probe_desc repeats: GUID (8 bytes), checksum (8), name length (ULEB), name.
 * .pseudo_probe repeats a body: GUID (8), probe count (ULEB), inlined count (ULEB), the probes,
 * and for each inlined body its site (ULEB) and the body.
 * A probe is its index (ULEB), flags (1), a step (SLEB) or an address (8), and perhaps a
 * discriminator (ULEB). Steps start from the function's symbol, or the one that a sentinel names.
 * Up to 15, clang gives an address instead, and its steps run on from one function into the next.
 */
#include "binary/probes.h"

#include <md5.h>

#include "base/cursor.h"

enum {
	FLAG_TYPE = 0x0f, /* 0 for a block, else a kind of call */
	FLAG_SENTINEL = 0x20,
	FLAG_DISCRIMINATOR = 0x40,
	FLAG_STEP = 0x80,
	INLINING_LIMIT = 4096,
};

/* As Function::getGUID(): the first half of the MD5. */
uint64_t guid_of(struct span name)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	uint64_t guid;
	MD5_CTX md5;

	MD5Init(&md5);
	MD5Update(&md5, (const uint8_t *)name.at, span_length(name));
	MD5Final(digest, &md5);
	memcpy(&guid, digest, sizeof(guid));
	return guid;
}

struct reader {
	struct cursor in;
	const struct probe_sections *sections;
	struct probe_table *table;
	uint64_t vaddr;
	uint64_t function; /* the GUID of the outermost body */
	uint64_t symbol;   /* the GUID that the next step starts from, or 0 */
	bool placed, has_addresses;
	const char *fault;
};

static void give_up(struct reader *reader, const char *fault)
{
	if (!reader->in.failed)
		reader->fault = fault;
	reader->in.failed = true;
}

static void read_address(struct reader *reader, bool is_step)
{
	if (!is_step) {
		reader->vaddr = cursor_unsigned(&reader->in, 8);
		reader->placed = reader->vaddr;
		reader->has_addresses = true;
	} else {
		if (reader->symbol) {
			reader->vaddr = reader->sections->place(reader->sections->context,
								reader->function, reader->symbol);
			reader->placed = reader->vaddr;
		}
		reader->vaddr += (uint64_t)cursor_sleb128(&reader->in);
	}
	reader->symbol = 0;
}

static void read_probe(struct reader *reader, uint32_t body)
{
	struct probe probe = {.body = body, .index = (uint32_t)cursor_uleb128(&reader->in)};
	uint64_t flags = cursor_unsigned(&reader->in, 1);

	if (flags & FLAG_SENTINEL && !(flags & FLAG_STEP))
		reader->symbol = cursor_unsigned(&reader->in, 8);
	else
		read_address(reader, flags & FLAG_STEP);
	if (flags & FLAG_DISCRIMINATOR)
		probe.discriminator = (uint32_t)cursor_uleb128(&reader->in);
	if (flags & FLAG_SENTINEL || !reader->placed)
		return;
	probe.vaddr = reader->vaddr;
	probe.is_call = flags & FLAG_TYPE;
	*ARRAY_PUSH(reader->table->probes) = probe;
	reader->table->bodies.items[body].probe_count++;
}

static void read_body(struct reader *reader, uint32_t caller, uint32_t site, unsigned depth)
{
	struct probe_table *table = reader->table;
	struct cursor *in = &reader->in;
	uint64_t guid = cursor_unsigned(in, 8), probes = cursor_uleb128(in),
		 inlined = cursor_uleb128(in);
	const uint64_t *function = map_find(&table->function_by_guid, guid);
	uint32_t body = (uint32_t)table->bodies.count, first_probe = (uint32_t)table->probes.count;

	if (!function || depth > INLINING_LIMIT) {
		give_up(reader, function ? "they nest too deep" : "a function has no description");
		return;
	}
	if (caller == PROBE_NO_CALLER) {
		reader->function = guid;
		reader->symbol = reader->has_addresses ? 0 : guid;
	}
	*ARRAY_PUSH(table->bodies) = (struct probe_body){.function = (uint32_t)*function,
							 .caller = caller,
							 .site = site,
							 .first_probe = first_probe};
	for (; probes && !in->failed; probes--)
		read_probe(reader, body);
	for (; inlined && !in->failed; inlined--)
		read_body(reader, body, (uint32_t)cursor_uleb128(in), depth + 1);
	if (table->probes.count == first_probe)
		table->bodies.count = body;
}

static bool read_functions(struct probe_table *table, struct cursor in)
{
	while (cursor_left(&in) && !in.failed) {
		struct probe_function function;

		function.guid = cursor_unsigned(&in, 8);
		function.checksum = cursor_unsigned(&in, 8);
		function.name = cursor_take(&in, cursor_uleb128(&in)).rest;
		if (map_find(&table->function_by_guid, function.guid))
			continue;
		*map_insert(&table->function_by_guid, function.guid) = table->functions.count;
		*ARRAY_PUSH(table->functions) = function;
	}
	return !in.failed;
}

const char *probe_table_read(struct probe_table *table, const struct probe_sections *sections)
{
	struct reader reader = {.in.rest = sections->probes,
				.sections = sections,
				.table = table,
				.fault = ".pseudo_probe is cut short"};

	if (!read_functions(table, (struct cursor){.rest = sections->functions}))
		return ".pseudo_probe_desc is cut short";
	while (cursor_left(&reader.in) && !reader.in.failed)
		read_body(&reader, PROBE_NO_CALLER, 0, 0);
	return reader.in.failed ? reader.fault : NULL;
}

void probe_table_release(struct probe_table *table)
{
	ARRAY_RELEASE(table->functions);
	map_release(&table->function_by_guid);
	ARRAY_RELEASE(table->bodies);
	ARRAY_RELEASE(table->probes);
}
