#include "recording/symbols/kallsyms.h"

#include "base/search.h"
#include "base/sort.h"

enum {
	KERNEL_PAGE = 4096
};

static void read_line(void *context, struct span line)
{
	struct kallsyms *kallsyms = context;
	struct span rest = line, address = span_take_word(&rest), type = span_take_word(&rest);
	struct span name = span_take_word(&rest), owner = span_take_word(&rest);
	struct kernel_symbol symbol;

	if (span_empty(address) || *address.at == '#')
		return;
	if (!span_to_hex(address, &symbol.address) || span_length(type) != 1 || span_empty(name) ||
	    span_has_nul(line))
		die("expected an address, a type and a name as in /proc/kallsyms, not '%s'",
		    printable_span(line));
	symbol.name = kallsyms->names.count;
	buffer_put_span(&kallsyms->names, name);
	buffer_put_char(&kallsyms->names, '\0');
	symbol.owner = names_add(&kallsyms->owners, owner);
	symbol.is_code = span_has_only(type, "tTwW");
	if (symbol.address)
		*ARRAY_PUSH(kallsyms->list) = symbol;
}

void kallsyms_read(struct kallsyms *kallsyms, struct input *in)
{
	input_start_text(in);
	input_each_line(in, read_line, NULL, kallsyms);
	if (!kallsyms->names.count)
		die("%s is empty", in->name);
	if (!kallsyms->list.count)
		die("%s has 0 for every address; copy /proc/kallsyms as root, or with kernel.kptr_restrict=0",
		    in->name);
	ARRAY_SORT_BY(kallsyms->list, address);
}

void kallsyms_release(struct kallsyms *kallsyms)
{
	ARRAY_RELEASE(kallsyms->list);
	buffer_release(&kallsyms->names);
	names_release(&kallsyms->owners);
}

static const char *name_of(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol)
{
	return kallsyms->names.items + symbol->name;
}

/* "[snd_hda]", for that or for /lib/modules/6.1.0/snd-hda.ko.xz. */
static uint32_t owner_at_path(const struct kallsyms *kallsyms, const char *path)
{
	struct span name = span_base_name(span_of(path));
	const char *suffix = span_find(name, ".ko");
	char *owner =
		suffix ? xasprintf("[%.*s]", (int)(suffix - name.at), name.at) : xstrdup(path);

	for (char *dash = owner; (dash = strchr(dash, '-'));)
		*dash = '_';
	uint32_t number =
		*owner == '[' ? names_find(&kallsyms->owners, span_of(owner)) : NAME_ABSENT;

	free(owner);
	return number;
}

/* A module's code starts on a page, so a list from another boot serves as well. */
bool kallsyms_find_part(const struct kallsyms *kallsyms, const struct module *module,
			struct kernel_part *part)
{
	bool is_kernel = space_is_kernels(module->space);

	part->owner = is_kernel ? names_find(&kallsyms->owners, span_of(""))
				: owner_at_path(kallsyms, module->path);
	if (part->owner == NAME_ABSENT)
		return false;
	ARRAY_EACH(symbol, kallsyms->list) {
		if (symbol->owner == part->owner &&
		    (is_kernel ? !strcmp(name_of(kallsyms, symbol), module->space)
			       : symbol->is_code)) {
			part->origin =
				symbol->address - (is_kernel ? 0 : symbol->address % KERNEL_PAGE);
			return true;
		}
	}
	return false;
}

/* Of several names for one address the last counts, as in perf. */
static const struct kernel_symbol *symbol_at(const struct kallsyms *kallsyms, uint64_t address)
{
	return ARRAY_FLOOR(kallsyms->list, address, address);
}

bool kallsyms_find(const struct kallsyms *kallsyms, struct kernel_part part, uint64_t offset,
		   struct carried_symbol *symbol)
{
	const struct kernel_symbol *last = &kallsyms->list.items[kallsyms->list.count - 1];
	const struct kernel_symbol *found = symbol_at(kallsyms, part.origin + offset);

	if (found && found < last && span_starts(span_of(name_of(kallsyms, found)), "__pfx_"))
		found = symbol_at(kallsyms, found[1].address);
	if (!found || !found->is_code || found->owner != part.owner || found->address < part.origin)
		return false;
	/* The list has no sizes. */
	uint64_t size = found < last && found[1].owner == found->owner
				? found[1].address - found->address
				: KERNEL_PAGE;

	symbol->start = found->address - part.origin;
	symbol->size = MIN(size, UINT32_MAX);
	symbol->name = name_of(kallsyms, found);
	return offset < symbol->start + symbol->size;
}
