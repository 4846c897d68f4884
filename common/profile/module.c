#include "profile/module.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"

enum {
	IDENTITY_DIGITS = 12
};

uint64_t module_identity(const char *space, const struct build_id *id, const char *path)
{
	struct build_id padded = *id;
	struct buffer text = {0};

	padded.size = BUILD_ID_MAX;
	if (id->size)
		buffer_printf(&text, "%s id %s", space, build_id_format(&padded).text);
	else
		buffer_printf(&text, "%s path %s", space, path);
	uint64_t hash = hash_bytes(text.items, text.count);

	buffer_release(&text);
	return hash >> (64 - 4 * IDENTITY_DIGITS);
}

static bool is_label_byte(char byte)
{
	return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '.' ||
	       byte == '_' || byte == '-' || byte == '+';
}

bool module_key_parse(struct span key, uint64_t *identity)
{
	struct span label = span_take_until(&key, '@');

	for (const char *at = label.at; at < label.end; at++)
		if ((uint8_t)*at <= ' ' || (uint8_t)*at >= 0x7f)
			return false;
	return !span_empty(label) && span_length(key) == IDENTITY_DIGITS &&
	       span_to_hex(key, identity);
}

struct module_label module_label(const char *path)
{
	struct span name = span_base_name(span_of(path));
	struct module_label label = {""};

	if (span_starts(name, "[") && span_drop_suffix(&name, "]"))
		name.at++;
	if (span_empty(name))
		name = span_of("binary");
	for (size_t i = 0; i < MIN(span_length(name), sizeof(label.text) - 1); i++)
		label.text[i] = (char)(is_label_byte(name.at[i]) ? name.at[i] : '_');
	return label;
}

static const char *intern(struct modules *modules, struct span text)
{
	return names_string(&modules->strings, names_add(&modules->strings, text));
}

static const char *make_key(struct modules *modules, const char *path, uint64_t identity)
{
	char key[sizeof(struct module_label) + 1 + IDENTITY_DIGITS + 4];

	snprintf(key, sizeof(key), "%s@%012" PRIx64, module_label(path).text, identity);
	return intern(modules, span_of(key));
}

static uint64_t stated_identity(const struct module *module)
{
	uint64_t identity = 0;

	module_key_parse(span_of(module->key), &identity);
	return identity;
}

static uint64_t true_identity(const struct module *module)
{
	return module->space ? module_identity(module->space, &module->id, module->path)
			     : stated_identity(module);
}

static uint32_t push(struct modules *modules, struct module module)
{
	if (modules->list.count == MODULE_LIMIT)
		die("more modules than the limit of %d", MODULE_LIMIT);
	*ARRAY_PUSH(modules->list) = module;
	return (uint32_t)modules->list.count;
}

void modules_set_id(struct modules *modules, uint32_t number, const struct build_id *id)
{
	struct module *module = &modules->list.items[number - 1];

	module->id = *id;
	module->key = make_key(modules, module->path, true_identity(module));
}

void modules_set_path(struct modules *modules, uint32_t number, struct span path)
{
	struct module *module = &modules->list.items[number - 1];

	module->path = intern(modules, path);
	module->key = make_key(modules, module->path, true_identity(module));
}

uint32_t modules_append(struct modules *modules, struct span space, const struct build_id *id,
			struct span path)
{
	struct module module = {.space = intern(modules, space), .path = intern(modules, path)};
	uint32_t number = push(modules, module);

	modules_set_id(modules, number, id);
	return number;
}

uint32_t modules_add_key(struct modules *modules, struct span key)
{
	uint64_t identity = 0;

	module_key_parse(key, &identity);
	uint64_t *number = map_insert(&modules->by_identity, identity);

	if (!*number)
		*number = push(modules, (struct module){.key = intern(modules, key), .path = ""});
	struct module *module = &modules->list.items[*number - 1];

	/* With no path to choose the label, the least one wins, whatever the input's order. */
	if (!module->space && !span_is(key, module->key) &&
	    strcmp(intern(modules, key), module->key) < 0)
		module->key = intern(modules, key);
	return (uint32_t)*number;
}

/* Joins two descriptions of one module: the least path that is known, and the shortest id. */
static void combine(struct modules *modules, struct module *known, const struct module *other,
		    uint64_t identity)
{
	if (!known->space || other->id.size < known->id.size)
		known->id = other->id;
	if (*other->path && (!*known->path || strcmp(other->path, known->path) < 0))
		known->path = intern(modules, span_of(other->path));
	known->space = intern(modules, span_of(other->space));
	known->key = make_key(modules, known->path, identity);
}

uint32_t modules_add(struct modules *modules, const struct module *module)
{
	uint32_t number = modules_add_key(modules, span_of(module->key));
	struct module *known = &modules->list.items[number - 1];

	if (!module->space)
		return number;
	if (known->space && true_identity(known) != true_identity(module))
		die("the key %s stands for two modules: %s (build id %s) and %s (build id %s)",
		    printable(module->key), printable(known->path),
		    build_id_format(&known->id).text, printable(module->path),
		    build_id_format(&module->id).text);
	combine(modules, known, module, stated_identity(module));
	return number;
}

/*
 * For each true identity, the one that its key will spell. That is the true one if any key has
 * it. A key written by hand is otherwise kept, since lines elsewhere may use it.
 */
static void choose_identities(const struct modules *modules, struct map *chosen)
{
	ARRAY_EACH(module, modules->list) {
		uint64_t actual = true_identity(module), stated = stated_identity(module);
		bool is_first = !map_find(chosen, actual);
		uint64_t *choice = map_insert(chosen, actual);

		if (is_first || stated == actual || (*choice != actual && stated < *choice))
			*choice = stated;
	}
}

static uint32_t add_as(struct modules *modules, struct module module, uint64_t identity)
{
	if (module.space)
		module.key = make_key(modules, module.path, identity);
	return modules_add(modules, &module);
}

/* Returns the new number of each old one. */
static uint32_t *sort_by_key(struct modules *modules)
{
	size_t count = modules->list.count;
	struct module *sorted = xcalloc(count, sizeof(*sorted));
	uint32_t *renumbered = xcalloc(count + 1, sizeof(*renumbered));
	struct names keys = {0};

	ARRAY_EACH(module, modules->list)
		names_add(&keys, span_of(module->key));
	uint32_t *order = names_sorted(&keys);

	for (uint32_t i = 0; i < count; i++) {
		sorted[i] = modules->list.items[order[i]];
		renumbered[order[i] + 1] = i + 1;
		*map_insert(&modules->by_identity, stated_identity(&sorted[i])) = i + 1;
	}
	free(order);
	names_release(&keys);
	free(modules->list.items);
	modules->list.items = sorted;
	modules->list.capacity = count;
	return renumbered;
}

uint32_t *modules_canonicalize(struct modules *modules, const bool *wanted)
{
	uint32_t count = (uint32_t)modules->list.count;
	uint32_t *renumbered = xcalloc(count + 1, sizeof(*renumbered));
	struct modules joined = {0};
	struct map chosen = {0};

	choose_identities(modules, &chosen);
	for (uint32_t number = 1; number <= count; number++) {
		const struct module *module = modules_at(modules, number);

		if (!wanted || wanted[number])
			renumbered[number] = add_as(&joined, *module,
						    *map_insert(&chosen, true_identity(module)));
	}
	uint32_t *sorted = sort_by_key(&joined);

	for (uint32_t number = 1; number <= count; number++)
		renumbered[number] = sorted[renumbered[number]];
	free(sorted);
	map_release(&chosen);
	modules_release(modules);
	*modules = joined;
	return renumbered;
}

void modules_release(struct modules *modules)
{
	ARRAY_RELEASE(modules->list);
	names_release(&modules->strings);
	map_release(&modules->by_identity);
}
