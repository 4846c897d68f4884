#include "bolt/objects.h"

#include "base/search.h"
#include "base/sort.h"
#include "binary/jump_table.h"
#include "bolt/names.h"

/* `number` is 1 + an index. Returns that of the innermost object around it that holds `vaddr`. */
static uint32_t enclosing(const struct object *all, uint32_t number, uint64_t vaddr)
{
	while (number && vaddr - all[number - 1].vaddr >= all[number - 1].size)
		number = all[number - 1].outer;
	return number;
}

static void add_all(struct objects *objects)
{
	const struct functions *functions = objects->functions;
	const struct xrefs *xrefs = objects->xrefs;

	for (uint32_t i = 0; i < functions->symbols->list.count; i++) {
		const struct symbol *symbol = &functions->symbols->list.items[i];

		*ARRAY_PUSH(objects->list) =
			(struct object){.vaddr = symbol->vaddr, .size = symbol->size, .index = i};
	}
	for (uint32_t i = 0; i < functions->list.count; i++)
		if (functions->list.items[i].origin == ORIGIN_PLT_SLOT)
			*ARRAY_PUSH(objects->list) =
				(struct object){.vaddr = functions->list.items[i].got_word,
						.size = sizeof(uint64_t),
						.index = i,
						.type = OBJECT_GOT_WORD};
	for (uint32_t i = 0; i < xrefs->tables.count; i++) {
		const struct jump_table *table = &xrefs->tables.items[i];

		*ARRAY_PUSH(objects->list) = (struct object){.vaddr = table->vaddr,
							     .size = jump_table_size(xrefs, table),
							     .index = i,
							     .type = OBJECT_JUMP_TABLE};
	}
}

/* Of several objects at one address, the first gives the name and the largest the size. */
void objects_init(struct objects *objects, struct binary *binary)
{
	uint32_t kept = 0;

	*objects = (struct objects){.functions = binary_functions(binary),
				    .xrefs = binary_xrefs(binary)};
	add_all(objects);
	ARRAY_SORT_BY(objects->list, vaddr);
	struct object *all = objects->list.items;

	ARRAY_EACH(object, objects->list) {
		if (kept && all[kept - 1].vaddr == object->vaddr) {
			all[kept - 1].size = MAX(all[kept - 1].size, object->size);
			continue;
		}
		object->outer = enclosing(all, kept, object->vaddr);
		all[kept++] = *object;
	}
	objects->list.count = kept;
}

void objects_release(struct objects *objects)
{
	ARRAY_RELEASE(objects->list);
}

const struct object *object_at(const struct objects *objects, uint64_t vaddr)
{
	const struct elf_section *section = elf_section_holding(objects->functions->file, vaddr);
	uint32_t before = (uint32_t)ARRAY_COUNT_BELOW(objects->list, vaddr, vaddr + 1);

	if (!section || !before)
		return NULL;
	const struct object *nearest = &objects->list.items[before - 1];
	uint32_t holder = enclosing(objects->list.items, before, vaddr);

	if (holder && nearest->vaddr != vaddr)
		return &objects->list.items[holder - 1];
	return nearest->vaddr == vaddr || (!nearest->size && nearest->vaddr >= section->vaddr)
		       ? nearest
		       : NULL;
}

void bolt_name_of_object(struct buffer *out, const struct objects *objects,
			 const struct object *object)
{
	const struct functions *functions = objects->functions;

	if (object->type == OBJECT_SYMBOL) {
		bolt_name_of_symbol(out, &functions->symbols->list.items[object->index]);
	} else if (object->type == OBJECT_GOT_WORD) {
		bolt_name_of_function(out, functions, &functions->list.items[object->index]);
		out->count -= strlen("@PLT");
		buffer_put(out, "@GOT");
	} else {
		const struct jump_table *table = &objects->xrefs->tables.items[object->index];

		buffer_put(out, "JUMP_TABLE/");
		bolt_name_of_function(out, functions, &functions->list.items[table->owner]);
		buffer_printf(out, ".%u", table->number);
	}
}
