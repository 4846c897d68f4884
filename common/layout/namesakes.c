#include "layout/namesakes.h"

#include "binary/linker_names.h"

struct namesakes {
	struct layout *layout;
	const char *example; /* of a name that is not told apart */
	struct map names;    /* from the hash of a name to how many mapped functions have it */
	struct map wanted;   /* those that several have, of which one has run */
	struct map in_units; /* for those, from key_in_unit() to how many have it */
};

static const char *unit_at(const struct namesakes *namesakes, uint64_t vaddr)
{
	struct binary *binary = namesakes->layout->binary;
	const struct producer *producer = debug_info_present(&binary->file)
						  ? debug_info_producer(binary_dwarf(binary), vaddr)
						  : NULL;

	return producer && producer->unit && linker_can_read(producer->unit) ? producer->unit
									     : NULL;
}

static uint64_t key_in_unit(const struct symbol *symbol, const char *unit)
{
	return symbol->hash + hash_bytes(unit, strlen(unit));
}

static void count_names(struct namesakes *namesakes)
{
	const struct symbols *symbols = binary_symbols(namesakes->layout->binary);
	struct map seen = {0};

	ARRAY_EACH(mapped, namesakes->layout->map.functions)
		if (!(*map_insert(&seen, mapped->vaddr))++)
			EACH_LINKER_NAME(alias, symbols, mapped->vaddr)
				++*map_insert(&namesakes->names, alias->hash);
	map_release(&seen);
}

static bool has_namesake(struct namesakes *namesakes, const struct symbol *symbol)
{
	return *map_insert(&namesakes->names, symbol->hash) > 1;
}

/* Only the names of what has run matter, and looking a unit up takes time. */
static void count_in_units(struct namesakes *namesakes)
{
	const struct symbols *symbols = binary_symbols(namesakes->layout->binary);

	ARRAY_EACH(cluster, namesakes->layout->clusters)
		EACH_LINKER_NAME(alias, symbols, cluster->function->vaddr)
			if (has_namesake(namesakes, alias))
				map_insert(&namesakes->wanted, alias->hash);
	ARRAY_EACH(symbol, symbols->list) {
		const char *unit =
			symbol->type == STT_FUNC && map_find(&namesakes->wanted, symbol->hash)
				? unit_at(namesakes, symbol->vaddr)
				: NULL;

		if (unit)
			++*map_insert(&namesakes->in_units, key_in_unit(symbol, unit));
	}
}

/* False if it cannot be told apart. */
static bool give_unit(struct namesakes *namesakes, struct block_cluster *cluster)
{
	const struct symbols *symbols = binary_symbols(namesakes->layout->binary);
	uint64_t vaddr = cluster->function->vaddr;

	if (namesakes->layout->settings.names_every_unit)
		cluster->unit = unit_at(namesakes, vaddr);
	EACH_LINKER_NAME(alias, symbols, vaddr) {
		if (!has_namesake(namesakes, alias))
			continue;
		cluster->unit = unit_at(namesakes, vaddr);
		if (!cluster->unit || !namesakes->layout->can_name_units ||
		    *map_insert(&namesakes->in_units, key_in_unit(alias, cluster->unit)) > 1) {
			namesakes->example = alias->name;
			return false;
		}
	}
	return true;
}

static void tell_apart(void *context)
{
	struct namesakes *namesakes = context;
	struct layout *layout = namesakes->layout;
	size_t before = layout->clusters.count;

	count_names(namesakes);
	count_in_units(namesakes);
	size_t dropped =
		before - ARRAY_KEEP(cluster, layout->clusters, give_unit(namesakes, cluster));

	if (dropped)
		warning("leaving the blocks of %zu function%s alone, such as '%s', since others have the same name; build with -funique-internal-linkage-names%s",
			dropped, plural(dropped), printable(namesakes->example),
			debug_info_present(&layout->binary->file) ? "" : ", or with -g");
}

static void release(void *context)
{
	struct namesakes *namesakes = context;

	map_release(&namesakes->names);
	map_release(&namesakes->wanted);
	map_release(&namesakes->in_units);
}

void namesakes_tell_apart(struct layout *layout)
{
	with_clean_up(tell_apart, release, &(struct namesakes){.layout = layout});
}
