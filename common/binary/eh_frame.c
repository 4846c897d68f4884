/*
 * .eh_frame is a list of entries, each a length and an id. Id 0 marks a CIE, which says how its
 * FDEs encode addresses; any other id marks an FDE and is the distance back to its CIE.
 */
#include "binary/eh_frame.h"

#include <dwarf.h>

#include "base/sort.h"
#include "binary/cursor.h"

struct cie {
	const uint8_t *start;
	uint8_t address_encoding, lsda_encoding;
	bool usable;
};

static struct cursor section_from(const struct elf_section *section, uint64_t offset)
{
	return (struct cursor){section->bytes + offset, section->bytes + section->size};
}

static uint64_t take_number(struct cursor *in, unsigned encoding)
{
	static const uint8_t sizes[8] = {[DW_EH_PE_absptr] = 8,
					 [DW_EH_PE_udata2] = 2,
					 [DW_EH_PE_udata4] = 4,
					 [DW_EH_PE_udata8] = 8};
	unsigned size = sizes[encoding & 7];
	bool is_signed = encoding & DW_EH_PE_signed;

	if (!size)
		return cursor_leb128(in, is_signed);
	return is_signed ? (uint64_t)cursor_signed(in, size) : cursor_unsigned(in, size);
}

static uint64_t take_address(struct cursor *in, unsigned encoding,
			     const struct elf_section *section)
{
	uint64_t here = section->vaddr + (uint64_t)(in->at - section->bytes);
	uint64_t value = take_number(in, encoding);

	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? here + value : value;
}

static struct cursor take_entry(struct cursor *in)
{
	uint64_t length = cursor_unsigned(in, 4);

	return cursor_take(in, length == UINT32_MAX ? cursor_unsigned(in, 8) : length);
}

static struct cie read_cie(const struct elf_section *section, const uint8_t *start)
{
	struct cie cie = {start, DW_EH_PE_absptr, DW_EH_PE_omit};
	struct cursor rest = section_from(section, (uint64_t)(start - section->bytes));
	struct cursor in = take_entry(&rest);
	uint64_t id = cursor_unsigned(&in, 4);

	cursor_take(&in, 1); /* version */
	struct cursor letters =
		cursor_take(&in, strnlen((const char *)in.at, cursor_left(&in)) + 1);

	cursor_uleb128(&in); /* code alignment */
	cursor_sleb128(&in); /* data alignment */
	cursor_uleb128(&in); /* return register */
	for (uint64_t letter; (letter = cursor_unsigned(&letters, 1));) {
		if (letter == 'z')
			cursor_uleb128(&in);
		else if (letter == 'R')
			cie.address_encoding = (uint8_t)cursor_unsigned(&in, 1);
		else if (letter == 'L')
			cie.lsda_encoding = (uint8_t)cursor_unsigned(&in, 1);
		else if (letter == 'P')
			take_number(&in, (unsigned)cursor_unsigned(&in, 1));
	}
	cie.usable = !id && !in.failed;
	return cie;
}

static void read_fdes(fde_list *fdes, const struct elf_section *section)
{
	struct cursor rest = section_from(section, 0);
	struct cie cie = {0};

	while (cursor_left(&rest)) {
		struct cursor in = take_entry(&rest);
		const uint8_t *id_field = in.at;
		uint64_t distance = cursor_unsigned(&in, 4);
		struct fde fde = {0};

		if (!distance || distance > (uint64_t)(id_field - section->bytes))
			continue;
		if (cie.start != id_field - distance)
			cie = read_cie(section, id_field - distance);
		fde.vaddr = take_address(&in, cie.address_encoding, section);
		fde.size = take_number(&in, cie.address_encoding);
		if (cie.lsda_encoding != DW_EH_PE_omit && cursor_uleb128(&in))
			fde.lsda = take_address(&in, cie.lsda_encoding, section);
		if (cie.usable && !in.failed && fde.vaddr)
			*ARRAY_PUSH(*fdes) = fde;
	}
}

void eh_frame_read(fde_list *fdes, const struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".eh_frame");
	fde_list found = {0};

	if (section && section->bytes)
		read_fdes(&found, section);
	struct sort_key *order = xcalloc(found.count, sizeof(*order));

	for (size_t i = 0; i < found.count; i++)
		order[i] = (struct sort_key){found.items[i].vaddr, i};
	sort_keys(order, found.count);
	for (size_t i = 0; i < found.count; i++) {
		const struct fde *fde = &found.items[order[i].item];

		if (!i || order[i - 1].key != fde->vaddr)
			*ARRAY_PUSH(*fdes) = *fde;
		else if (!fdes->items[fdes->count - 1].size)
			fdes->items[fdes->count - 1] = *fde;
	}
	free(order);
	ARRAY_RELEASE(found);
}

/* After its header, an exception table lists call sites: start, length, landing pad, action. */
void eh_frame_landing_pads(address_list *pads, const struct elf_file *file, uint64_t lsda,
			   uint64_t vaddr)
{
	const struct elf_section *section = elf_section_holding(file, lsda);

	if (!section || !section->bytes)
		return;
	struct cursor in = section_from(section, lsda - section->vaddr);
	unsigned encoding = (unsigned)cursor_unsigned(&in, 1);
	uint64_t base = encoding == DW_EH_PE_omit ? vaddr : take_address(&in, encoding, section);

	if (cursor_unsigned(&in, 1) != DW_EH_PE_omit)
		cursor_uleb128(&in); /* where the types are */
	encoding = (unsigned)cursor_unsigned(&in, 1);
	struct cursor sites = cursor_take(&in, cursor_uleb128(&in));

	while (cursor_left(&sites)) {
		take_number(&sites, encoding);
		take_number(&sites, encoding);
		uint64_t pad = take_number(&sites, encoding);

		cursor_uleb128(&sites);
		if (pad && !sites.failed)
			*ARRAY_PUSH(*pads) = base + pad;
	}
}
