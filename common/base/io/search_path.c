#include "base/io/search_path.h"

#include <dirent.h>
#include <unistd.h>

#include "base/memory.h"

/* The most for plain `name`, and 0 for a file that is no version of it. */
static uint64_t version_of(struct span file, const char *name)
{
	uint64_t version;

	if (!span_take(&file, name))
		return 0;
	if (span_empty(file))
		return UINT64_MAX;
	return span_take(&file, "-") && span_to_decimal(file, &version) ? version : 0;
}

char *program_find(const char *name, bool (*is_wanted)(const char *path))
{
	const char *search = getenv("PATH");
	struct span folders = span_of(search ? search : "");
	uint64_t newest = 0;
	char *found = NULL;

	while (!span_empty(folders)) {
		char *folder = xspandup(span_take_until(&folders, ':'));
		DIR *listing = opendir(folder);

		for (const struct dirent *entry; listing && (entry = readdir(listing));) {
			uint64_t version = version_of(span_of(entry->d_name), name);

			if (version <= newest)
				continue;

			char *path = xasprintf("%s/%s", folder, entry->d_name);

			if (access(path, X_OK) || (is_wanted && !is_wanted(path))) {
				free(path);
				continue;
			}
			free(found);
			found = path;
			newest = version;
		}
		if (listing)
			closedir(listing);
		free(folder);
	}
	return found;
}
