#include "binary/dwarf/die.h"

#include <dwarf.h>

enum {
	NESTING_LIMIT = 4096,
	CHAIN_LIMIT = 16,
};

void dwarf_fail(const struct elf_file *file, const char *section)
{
	const char *cause = dwarf_errmsg(-1);

	elf_file_blame_machine(file);
	die("%s: cannot read its DWARF in %s: %s", printable(file->path), section, cause);
}

static uint64_t number_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;

	return attribute && !dwarf_formudata(attribute, &value) ? value : 0;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return number_of(dwarf_attr(die, attribute, &found));
}

/* Moves to the DIE's abstract origin or its declaration. False if it has neither. */
static bool follow(const struct elf_file *file, Dwarf_Die *die)
{
	Dwarf_Attribute link;

	if (!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	    !dwarf_attr(die, DW_AT_specification, &link))
		return false;
	/* libdw 0.188 would seek the target of DWARF 5's form in the wrong file. */
	if (link.form == DW_FORM_ref_sup4 || link.form == DW_FORM_ref_sup8)
		link.form = DW_FORM_GNU_ref_alt;
	if (!dwarf_formref_die(&link, die))
		dwarf_fail(file, ".debug_info");
	return true;
}

static Dwarf_Attribute *inherited(const struct elf_file *file, Dwarf_Die die, unsigned attribute,
				  Dwarf_Attribute *found)
{
	for (int links = 0; !dwarf_attr(&die, attribute, found); links++)
		if (links == CHAIN_LIMIT || !follow(file, &die))
			return NULL;
	return found;
}

uint64_t die_inherited_number(const struct elf_file *file, Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return number_of(inherited(file, *die, attribute, &found));
}

const char *die_string(const struct elf_file *file, Dwarf_Die *die, const unsigned *attributes)
{
	Dwarf_Attribute found;

	for (; *attributes; attributes++) {
		if (!inherited(file, *die, *attributes, &found))
			continue;
		const char *text = dwarf_formstring(&found);

		if (!text)
			dwarf_fail(file, ".debug_str or .debug_str_offsets");
		return text;
	}
	return NULL;
}

Dwarf_Die die_declaration(const struct elf_file *file, Dwarf_Die die)
{
	for (int links = 0; links < CHAIN_LIMIT && follow(file, &die);)
		links++;
	return die;
}

/*
 * Walks a DIE and its siblings, and returns the address after them, or NULL at the end of the unit.
 * Going on from that address keeps the walk linear: asking libdw for the sibling of a DIE with
 * children would skip over them all again, at every depth.
 */
static uint8_t *walk_siblings(const struct die_walk *walk, Dwarf_Die each, ptrdiff_t outer,
			      unsigned depth, const uint8_t *unit_end)
{
	if (depth > NESTING_LIMIT)
		die("%s: its DWARF nests over %d deep", printable(walk->file->path), NESTING_LIMIT);
	for (;;) {
		ptrdiff_t inner = walk->visit(walk->context, &each, outer);
		Dwarf_Die other = {0};
		uint8_t *next;

		if (!dwarf_child(&each, &other)) {
			next = walk_siblings(walk, other, inner, depth + 1, unit_end);
		} else {
			if (dwarf_siblingof(&each, &other) < 0)
				dwarf_fail(walk->file, ".debug_info or .debug_abbrev");
			next = other.addr;
		}
		if (!next || next >= unit_end)
			return NULL;
		if (!*next)
			return next + 1;
		each = (Dwarf_Die){.addr = next, .cu = each.cu};
	}
}

void die_walk(const struct die_walk *walk, Dwarf_Die *root, ptrdiff_t outer)
{
	Dwarf_Off offset = dwarf_dieoffset(root), next;
	Dwarf_Die child;
	int status = dwarf_child(root, &child);

	if (status < 0 || dwarf_nextcu(dwarf_cu_getdwarf(root->cu), offset - dwarf_cuoffset(root),
				       &next, NULL, NULL, NULL, NULL))
		dwarf_fail(walk->file, ".debug_info or .debug_abbrev");
	if (!status)
		walk_siblings(walk, child, outer, 0, (const uint8_t *)root->addr + (next - offset));
}
