#include "binary/dwarf/ranges.h"

struct claimant {
	claim_list *claims;
	size_t owner;
	uint64_t lowest_code;
};

static void claim(const struct claimant *claimant, uint64_t start, uint64_t end)
{
	if (start >= claimant->lowest_code && start < end)
		*ARRAY_PUSH(*claimant->claims) = (struct claim){start, end, claimant->owner};
}

/* Before DWARF 5: pairs of offsets from a base, up to two zeros. All ones announce a new base. */
static void read_pairs(const struct claimant *claimant, const struct dwarf_unit *unit,
		       struct cursor *in)
{
	unsigned size = unit->encoding.address_size;

	for (uint64_t base = unit->base_vaddr;;) {
		uint64_t start = cursor_unsigned(in, size), end = cursor_unsigned(in, size);

		if (!start && !end)
			return;
		if (sign_extend(start, 8 * size) == -1)
			base = end;
		else
			claim(claimant, base + start, base + end);
	}
}

/* DWARF 5: each entry starts with a byte that says what follows. */
static void read_entries(const struct claimant *claimant, const struct dwarf_unit *unit,
			 struct cursor *in)
{
	unsigned size = unit->encoding.address_size;

	for (uint64_t base = unit->base_vaddr, start;;) {
		switch (cursor_unsigned(in, 1)) {
		case DW_RLE_end_of_list:
			return;
		case DW_RLE_base_address:
			base = cursor_unsigned(in, size);
			break;
		case DW_RLE_base_addressx:
			base = unit_address(unit, cursor_uleb128(in));
			break;
		case DW_RLE_offset_pair:
			start = base + cursor_uleb128(in);
			claim(claimant, start, base + cursor_uleb128(in));
			break;
		case DW_RLE_start_end:
			start = cursor_unsigned(in, size);
			claim(claimant, start, cursor_unsigned(in, size));
			break;
		case DW_RLE_start_length:
			start = cursor_unsigned(in, size);
			claim(claimant, start, start + cursor_uleb128(in));
			break;
		case DW_RLE_startx_endx:
			start = unit_address(unit, cursor_uleb128(in));
			claim(claimant, start, unit_address(unit, cursor_uleb128(in)));
			break;
		case DW_RLE_startx_length:
			start = unit_address(unit, cursor_uleb128(in));
			claim(claimant, start, start + cursor_uleb128(in));
			break;
		default:
			in->failed = true;
			return;
		}
	}
}

static void read_list(const struct claimant *claimant, const struct dwarf_unit *unit,
		      struct form_value list)
{
	enum dwarf_section section = unit->encoding.version < 5 ? SECTION_RANGES : SECTION_RNGLISTS;
	uint64_t base = unit->rnglists_base,
		 offset = list.form == DW_FORM_rnglistx
				  ? base + unit_table_item(unit, section, base, list.number)
				  : list.number;
	struct cursor in = cursor_from(unit->dwarf->bytes[section], offset);

	(section == SECTION_RANGES ? read_pairs : read_entries)(claimant, unit, &in);
	if (in.failed)
		dwarf_fail(unit->dwarf, dwarf_section_names[section],
			   "a list of ranges is missing or damaged");
}

void die_claim_ranges(const struct die *die, claim_list *claims, size_t owner, uint64_t lowest_code)
{
	struct claimant claimant = {.claims = claims, .owner = owner, .lowest_code = lowest_code};

	if (die_has(die, DIE_LOW_PC) && die_has(die, DIE_HIGH_PC)) {
		uint64_t start = die_address(die, DIE_LOW_PC);

		claim(&claimant, start,
		      form_is_address(die->values[DIE_HIGH_PC].form)
			      ? die_address(die, DIE_HIGH_PC)
			      : start + die_number(die, DIE_HIGH_PC));
	} else if (die_has(die, DIE_RANGES)) {
		read_list(&claimant, die->unit, die->values[DIE_RANGES]);
	}
}
