#include "profile/carried_symbols.h"

#include <endian.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/cursor.h"

/* Big-endian, so that symbols sort as their bytes do. The name follows. */
struct packed_symbol {
	uint32_t module;
	uint64_t start, size;
} __attribute__((packed));

void carried_symbols_add(struct carried_symbols *symbols, const struct carried_symbol *symbol)
{
	struct packed_symbol packed = {.module = htobe32(symbol->module),
				       .start = htobe64(symbol->start),
				       .size = htobe64(symbol->size)};
	struct buffer bytes = {0};

	buffer_put_span(&bytes, BYTES_OF(&packed));
	buffer_put(&bytes, symbol->name);
	names_add(&symbols->packed, buffer_span(&bytes));
	buffer_release(&bytes);
}

struct carried_symbol carried_symbols_at(const struct carried_symbols *symbols, size_t index)
{
	const char *bytes = symbols->packed.texts.items[index].at;
	struct packed_symbol packed;

	memcpy(&packed, bytes, sizeof(packed));
	return (struct carried_symbol){.module = be32toh(packed.module),
				       .start = be64toh(packed.start),
				       .size = be64toh(packed.size),
				       .name = bytes + sizeof(packed)};
}

void carried_symbols_add_all(struct carried_symbols *sum, const struct carried_symbols *part,
			     const uint32_t *modules)
{
	for (size_t i = 0; i < carried_symbols_count(part); i++) {
		struct carried_symbol symbol = carried_symbols_at(part, i);

		symbol.module = modules[symbol.module];
		if (symbol.module)
			carried_symbols_add(sum, &symbol);
	}
}

void carried_symbols_canonicalize(struct carried_symbols *symbols, const uint32_t *modules)
{
	struct carried_symbols old = *symbols;

	*symbols = (struct carried_symbols){0};
	carried_symbols_add_all(symbols, &old, modules);
	names_release(&old.packed);
	free(names_sort(&symbols->packed));
}

void carried_symbols_check(const struct carried_symbols *symbols, const struct modules *modules)
{
	for (size_t i = 1; i < carried_symbols_count(symbols); i++) {
		struct carried_symbol before = carried_symbols_at(symbols, i - 1);
		struct carried_symbol next = carried_symbols_at(symbols, i);

		if (before.module == next.module && next.start - before.start < before.size)
			die("the symbols '%s' and '%s' overlap at 0x%08" PRIx64
			    " of %s; was one profile named from another kernel's kallsyms?",
			    printable(before.name), printable(next.name), next.start,
			    modules_at(modules, next.module)->key);
	}
}
