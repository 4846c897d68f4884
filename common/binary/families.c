#include "binary/families.h"

#include "base/map.h"
#include "base/names.h"
#include "base/search.h"
#include "base/sort.h"

/* Symbols by the hash of a name. */
typedef ARRAY(struct sort_key) symbol_index;

/* The length of the parent's name in a fragment's; 0 for any other name. */
static size_t parent_length(const char *name)
{
	size_t length = 0;

	for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
		if (!strncmp(dot, ".cold", 5) || !strncmp(dot, ".warm", 5))
			length = (size_t)(dot - name);
	return length;
}

bool name_is_fragment(const char *name)
{
	return parent_length(name);
}

static const struct function *function_of(const struct functions *functions,
					  const struct symbol *symbol)
{
	const struct function *function = function_at(functions, symbol->vaddr);

	return function && function->vaddr == symbol->vaddr ? function : NULL;
}

static uint32_t root_of(uint32_t *families, size_t index)
{
	while (families[index] && families[index] != index + 1) {
		families[index] = families[families[index] - 1];
		index = families[index] - 1;
	}
	return (uint32_t)index + 1;
}

static void join(uint32_t *families, size_t fragment, size_t parent)
{
	uint32_t root = root_of(families, parent);

	families[root - 1] = root;
	families[root_of(families, fragment) - 1] = root;
}

/* The local symbol from the fragment's own file, or else the global one, or else any. */
static const struct symbol *choose_parent(const struct symbol *symbols, const symbol_index *parents,
					  const struct sort_key *fragment)
{
	const struct symbol *chosen = NULL;

	for (size_t i = ARRAY_COUNT_BELOW(*parents, key, fragment->key);
	     i < parents->count && parents->items[i].key == fragment->key; i++) {
		const struct symbol *candidate = &symbols[parents->items[i].item];

		if (candidate->unit == symbols[fragment->item].unit)
			return candidate;
		if (!chosen || !candidate->number)
			chosen = candidate;
	}
	return chosen;
}

uint32_t *families_find(const struct functions *functions)
{
	uint32_t *families = xcalloc(functions->list.count, sizeof(*families));
	const struct symbol *symbols = functions->symbols.list.items;
	symbol_index fragments = {0}, parents = {0};
	struct map wanted = {0};

	ARRAY_EACH(symbol, functions->symbols.list) {
		size_t length = symbol->dotted && symbol->type != STT_OBJECT
					? parent_length(symbol->name)
					: 0;

		if (length && function_of(functions, symbol))
			*ARRAY_PUSH(fragments) = (struct sort_key){hash_bytes(symbol->name, length),
								   (uint64_t)(symbol - symbols)};
	}
	ARRAY_EACH(fragment, fragments)
		map_insert(&wanted, fragment->key);
	for (size_t i = 0; fragments.count && i < functions->symbols.list.count; i++)
		if (map_find(&wanted, symbols[i].hash) && function_of(functions, &symbols[i]))
			*ARRAY_PUSH(parents) = (struct sort_key){symbols[i].hash, i};
	sort_keys(parents.items, parents.count);
	ARRAY_EACH(fragment, fragments) {
		const struct symbol *own = &symbols[fragment->item];
		const struct symbol *parent = choose_parent(symbols, &parents, fragment);

		join(families, function_index(functions, function_of(functions, own)),
		     function_index(functions, function_of(functions, parent ? parent : own)));
	}
	for (size_t i = 0; i < functions->list.count; i++)
		if (families[i])
			families[i] = root_of(families, i);
	map_release(&wanted);
	ARRAY_RELEASE(fragments);
	ARRAY_RELEASE(parents);
	return families;
}
