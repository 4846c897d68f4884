/*
 * libdw splits .eh_frame into CIEs and FDEs. The addresses in an FDE are left to us, encoded as the
 * augmentation of its CIE says.
 */
#include "binary/dwarf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/cursor.h"
#include "base/sort.h"

struct cie {
	Dwarf_Off offset;
	uint8_t address_encoding, lsda_encoding;
	bool usable;
};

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
	uint64_t here = section->vaddr + (uint64_t)(in->rest.at - (const char *)section->bytes);
	uint64_t value = take_number(in, encoding);

	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? here + value : value;
}

/* Sets `*next` to the following entry even if this one is damaged, unless that cannot be found. */
static bool read_entry(const struct elf_section *section, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	static const unsigned char ident[EI_NIDENT] = {
		[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB};
	Elf_Data data = {.d_buf = (void *)section->bytes, .d_size = section->size};

	*next = UINT64_MAX;
	int status = offset < section->size
			     ? dwarf_next_cfi(ident, &data, true, offset, next, entry)
			     : -1;

	/* Entries can follow the empty one that should end the list. */
	if (status > 0)
		*next = offset + sizeof(uint32_t);
	return !status;
}

static struct cie read_cie(const struct elf_section *section, Dwarf_Off offset)
{
	struct cie cie = {.offset = offset,
			  .address_encoding = DW_EH_PE_absptr,
			  .lsda_encoding = DW_EH_PE_omit};
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!read_entry(section, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
		return cie;
	struct cursor in = cursor_of(entry.cie.augmentation_data, entry.cie.augmentation_data_size);

	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'R')
			cie.address_encoding = (uint8_t)cursor_unsigned(&in, 1);
		else if (*letter == 'L')
			cie.lsda_encoding = (uint8_t)cursor_unsigned(&in, 1);
		else if (*letter == 'P')
			take_number(&in, (unsigned)cursor_unsigned(&in, 1));
	}
	cie.usable = !in.failed;
	return cie;
}

static void read_fdes(fde_list *fdes, const struct elf_section *section)
{
	struct cie cie = {.offset = UINT64_MAX};
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off offset = 0, next; offset < section->size; offset = next) {
		if (!read_entry(section, offset, &next, &entry) || dwarf_cfi_cie_p(&entry))
			continue;
		struct cursor in =
			cursor_of(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
		struct fde fde = {0};

		if (cie.offset != entry.fde.CIE_pointer)
			cie = read_cie(section, entry.fde.CIE_pointer);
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
	size_t kept = 0;

	if (section && section->bytes)
		read_fdes(fdes, section);
	ARRAY_SORT_BY(*fdes, vaddr);
	ARRAY_EACH(fde, *fdes) {
		if (!kept || fdes->items[kept - 1].vaddr != fde->vaddr)
			fdes->items[kept++] = *fde;
		else if (!fdes->items[kept - 1].size)
			fdes->items[kept - 1] = *fde;
	}
	fdes->count = kept;
}

/* After its header, an exception table lists call sites: start, length, landing pad, action. */
void eh_frame_landing_pads(address_list *pads, const struct elf_file *file, uint64_t lsda,
			   uint64_t vaddr)
{
	const struct elf_section *section = elf_section_holding(file, lsda);

	if (!section || !section->bytes)
		return;
	struct cursor in = cursor_of(section->bytes, section->size);

	cursor_take(&in, lsda - section->vaddr);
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
