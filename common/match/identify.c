#include "match/identify.h"

#include <strings.h>

#include "base/buffer.h"
#include "match/target.h"
#include "read/source.h"

struct listing {
	struct names paths;
	ARRAY(struct listed_path {
		struct build_id id;
		bool has_two_ids;
	})
	entries; /* by the number of the path */
};

static void listing_init(struct listing *listing, const struct modules *listed)
{
	ARRAY_EACH(module, listed->list) {
		if (!module->id.size)
			continue;
		uint32_t number = names_add(&listing->paths, span_of(module->path));

		if (number == listing->entries.count)
			*ARRAY_PUSH(listing->entries) = (struct listed_path){module->id};
		struct listed_path *entry = &listing->entries.items[number];

		entry->has_two_ids |= !build_id_matches(&entry->id, &module->id);
		if (module->id.size < entry->id.size)
			entry->id = module->id;
	}
}

static void attach_id(struct modules *modules, uint32_t number, const struct listed_path *entry)
{
	const struct module *module = modules_at(modules, number);

	if (module->id.size) {
		if (!entry->has_two_ids && !build_id_matches(&module->id, &entry->id))
			warning("%s was recorded with build id %s, but is listed with %s; is the list of "
				"this recording?",
				printable(module->path), build_id_format(&module->id).text,
				build_id_format(&entry->id).text);
	} else if (!entry->has_two_ids) {
		modules_set_id(modules, number, &entry->id);
	} else {
		(strict ? die
			: warning)("%s is listed with two build ids, so its samples may mix two "
				   "builds; record with 'perf record --buildid-mmap'",
				   printable(module->path));
	}
}

void profile_attach_ids(struct profile *profile, const struct modules *listed)
{
	struct listing listing = {0};

	listing_init(&listing, listed);
	for (uint32_t number = 1; number <= profile->modules.list.count; number++) {
		uint32_t found = names_find(&listing.paths,
					    span_of(modules_at(&profile->modules, number)->path));

		if (found < listing.entries.count)
			attach_id(&profile->modules, number, &listing.entries.items[found]);
	}
	names_release(&listing.paths);
	ARRAY_RELEASE(listing.entries);
	profile_canonicalize(profile);
}

/* A whole id matches with or without the zeros that pad it. */
static bool id_starts_with(const struct build_id *id, const char *prefix)
{
	struct build_id padded = *id;

	padded.size = strlen(prefix) == 2 * (size_t)BUILD_ID_MAX ? BUILD_ID_MAX : id->size;
	return id->size && !strncasecmp(build_id_format(&padded).text, prefix, strlen(prefix));
}

static bool has_records_in(const struct profile *profile, const bool *chosen)
{
	ARRAY_EACH(record, profile->records)
		if (chosen[record->from_module] || chosen[record->to_module])
			return true;
	return false;
}

static noreturn void die_unmatched(const struct profile *profile, const char *prefix,
				   const struct module *match)
{
	struct buffer text = {0};
	bool has_ids = false;

	ARRAY_EACH(module, profile->modules.list)
		has_ids |= module->id.size;
	if (match)
		buffer_printf(&text, "%s was mapped but not sampled", match->key);
	else
		buffer_printf(&text, "no module has a build id that starts with %s%s", prefix,
			      has_ids ? "" : "; none has an id at all, so give --list too");
	describe_sampled_modules(&text, profile);
	die("%s", buffer_string(&text));
}

bool *profile_match_id(const struct profile *profile, const char *prefix)
{
	bool *chosen = xcalloc(profile->modules.list.count + 1, sizeof(*chosen));
	const struct module *match = NULL;

	for (uint32_t number = 1; number <= profile->modules.list.count; number++) {
		const struct module *module = modules_at(&profile->modules, number);

		chosen[number] = id_starts_with(&module->id, prefix);
		if (chosen[number] && match && !build_id_matches(&match->id, &module->id))
			die("two build ids start with %s: %s and %s; give more digits", prefix,
			    build_id_format(&match->id).text, build_id_format(&module->id).text);
		match = chosen[number] ? module : match;
	}
	if (!has_records_in(profile, chosen))
		die_unmatched(profile, prefix, match);
	return chosen;
}

void profile_keep_modules(struct profile *profile, const bool *chosen)
{
	size_t kept = 0;

	ARRAY_EACH(record, profile->records)
		if (chosen[record->from_module] || chosen[record->to_module])
			profile->records.items[kept++] = *record;
	profile->records.count = profile->records.summed = kept;
	profile_drop_unused_modules(profile);
}
