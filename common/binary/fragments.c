/* Split functions: foo, foo.cold and foo.cold.1 are fragments of one. */
#include "binary/xrefs.h"

#include "base/map.h"
#include "base/names.h"
#include "base/search.h"
#include "base/sort.h"
#include "binary/symbol_name.h"

/* Symbols by the hash of a name. */
typedef ARRAY(struct sort_key) symbol_index;

static const struct function *function_of(const struct functions *functions,
					  const struct symbol *symbol)
{
	return ARRAY_FIND(functions->list, vaddr, symbol->vaddr);
}

static uint32_t root_of(uint32_t *groups, size_t index)
{
	while (groups[index] && groups[index] != index + 1) {
		groups[index] = groups[groups[index] - 1];
		index = groups[index] - 1;
	}
	return (uint32_t)index + 1;
}

static void join(uint32_t *groups, size_t fragment, size_t parent)
{
	uint32_t root = root_of(groups, parent);

	groups[root - 1] = root;
	groups[root_of(groups, fragment) - 1] = root;
}

/* As BOLT's registerFragments(): the local symbol from the fragment's own file, or else the global
 * one, or else any. */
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

uint32_t *fragment_groups_find(const struct functions *functions)
{
	uint32_t *groups = xcalloc(functions->list.count, sizeof(*groups));
	const struct symbol *symbols = functions->symbols->list.items;
	symbol_index fragments = {0}, parents = {0};
	struct map wanted = {0};

	ARRAY_EACH(symbol, functions->symbols->list) {
		if (!symbol->dotted || symbol->type == STT_OBJECT)
			continue;

		struct span parent = symbol_cut(span_of(symbol->name), SUFFIXES_OF_FRAGMENTS);

		if (*parent.end && function_of(functions, symbol))
			*ARRAY_PUSH(fragments) =
				(struct sort_key){hash_bytes(parent.at, span_length(parent)),
						  (uint64_t)(symbol - symbols)};
	}
	ARRAY_EACH(fragment, fragments)
		map_insert(&wanted, fragment->key);
	for (size_t i = 0; fragments.count && i < functions->symbols->list.count; i++)
		if (map_find(&wanted, symbols[i].hash) && function_of(functions, &symbols[i]))
			*ARRAY_PUSH(parents) = (struct sort_key){symbols[i].hash, i};
	sort_keys(parents.items, parents.count);
	ARRAY_EACH(fragment, fragments) {
		const struct symbol *own = &symbols[fragment->item];
		const struct symbol *parent = choose_parent(symbols, &parents, fragment);

		join(groups, function_index(functions, function_of(functions, own)),
		     function_index(functions, function_of(functions, parent ? parent : own)));
	}
	for (size_t i = 0; i < functions->list.count; i++)
		if (groups[i])
			groups[i] = root_of(groups, i);
	map_release(&wanted);
	ARRAY_RELEASE(fragments);
	ARRAY_RELEASE(parents);
	return groups;
}
