/*
 * The note holds a table of hot functions, then one of cold parts. Each is a count and that many
 * of:
 *
 *   address; hot: hash, blocks, secondary entries; cold: parent, skew;
 *   entries, how many of them are in place, a branch bit for each of those;
 *   the entries; hot: the secondary entries
 *
 * An entry is an address; unless it is in place, its input offset times two plus its branch bit;
 * and for a block, a hash and an index. Hashes are 8 bytes. All else is LEB128, and addresses,
 * parents and input offsets are distances from the one before.
 */
#include "bolt/bat.h"

#include "base/cursor.h"
#include "base/search.h"
#include "base/sort.h"

enum {
	HASH_SIZE = 8
};

struct parser {
	struct bat *bat;
	struct cursor in;
	uint64_t address, parent;
	size_t hot_count;
};

static void parse_entries(struct parser *parser, struct bat_function *function, uint64_t skew)
{
	struct cursor *in = &parser->in;
	uint64_t count = cursor_uleb128(in), in_place = cursor_uleb128(in);
	struct cursor branch_bits = cursor_take(in, in_place / 8 + (in_place % 8 != 0));
	uint64_t value = 0, previous = 0;

	function->first_entry = parser->bat->entries.count;
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		parser->address += cursor_uleb128(in);
		uint64_t output = parser->address - function->vaddr;

		if (i < in_place)
			value = (output + skew) << 1 |
				((uint8_t)branch_bits.rest.at[i / 8] >> i % 8 & 1);
		else
			value += (uint64_t)cursor_sleb128(in);
		if (!(value & 1)) {
			cursor_take(in, HASH_SIZE);
			cursor_uleb128(in);
		}
		in->failed |= output < previous || output > UINT32_MAX;
		previous = output;
		*ARRAY_PUSH(parser->bat->entries) =
			(struct bat_entry){output, (uint32_t)value >> 1, value & 1};
		function->entry_count++;
	}
}

static void parse_hot(struct parser *parser, struct bat_function *function)
{
	cursor_take(&parser->in, HASH_SIZE);
	cursor_uleb128(&parser->in);
	uint64_t secondary_entries = cursor_uleb128(&parser->in);

	function->parent = function->vaddr;
	parse_entries(parser, function, 0);
	for (; secondary_entries && !parser->in.failed; secondary_entries--)
		cursor_uleb128(&parser->in);
	parser->hot_count++;
}

static void parse_cold(struct parser *parser, struct bat_function *function)
{
	parser->parent += cursor_uleb128(&parser->in);
	if (parser->parent < parser->hot_count)
		function->parent = parser->bat->functions.items[parser->parent].vaddr;
	else
		parser->in.failed = true;
	parse_entries(parser, function, cursor_uleb128(&parser->in));
}

static void parse_table(struct parser *parser,
			void (*parse)(struct parser *, struct bat_function *))
{
	for (uint64_t left = cursor_uleb128(&parser->in); left && !parser->in.failed; left--) {
		parser->address += cursor_uleb128(&parser->in);
		struct bat_function function = {.vaddr = parser->address};

		parse(parser, &function);
		*ARRAY_PUSH(parser->bat->functions) = function;
	}
}

bool bat_parse(struct bat *bat, const uint8_t *note, size_t size)
{
	struct cursor in = cursor_of(note, size);
	uint64_t name_size = cursor_unsigned(&in, 4), payload_size = cursor_unsigned(&in, 4);

	cursor_take(&in, 4); /* the type */
	struct cursor name = cursor_take(&in, (name_size + 3) / 4 * 4);
	struct parser parser = {.bat = bat, .in = cursor_take(&in, payload_size)};

	*bat = (struct bat){.present = true};
	if (in.failed || name_size != sizeof("BOLT") ||
	    memcmp(name.rest.at, "BOLT", name_size) != 0)
		return false;
	parse_table(&parser, parse_hot);
	parse_table(&parser, parse_cold);
	ARRAY_SORT_BY(bat->functions, vaddr);
	/* There is no version number, so only ending exactly at the end shows that the form is
	 * ours. */
	return !parser.in.failed && !cursor_left(&parser.in);
}

void bat_init(struct bat *bat, const struct binary *binary)
{
	const struct elf_section *note = binary_bat_note(binary);

	*bat = (struct bat){0};
	if (!note || (note->bytes && bat_parse(bat, note->bytes, note->size)))
		return;
	bat_release(bat);
	die("%s: its address translation note is damaged, or is from a BOLT older than 19",
	    printable(binary->file.path));
}

void bat_release(struct bat *bat)
{
	ARRAY_RELEASE(bat->functions);
	ARRAY_RELEASE(bat->entries);
}

const struct bat_function *bat_function_at(const struct bat *bat, uint64_t vaddr)
{
	return ARRAY_FIND(bat->functions, vaddr, vaddr);
}

uint32_t bat_translate(const struct bat *bat, const struct bat_function *function, uint32_t offset,
		       bool is_source)
{
	if (!function->entry_count)
		return offset;
	const struct bat_entry *entries = &bat->entries.items[function->first_entry];
	size_t count = count_below(&entries->output, function->entry_count, sizeof(*entries),
				   offset + UINT64_C(1));

	if (!count)
		return offset;
	return entries[count - 1].input +
	       (is_source ? 0 : offset - (uint32_t)entries[count - 1].output);
}
