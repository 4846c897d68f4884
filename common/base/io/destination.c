#include "base/io/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/io/file_status.h"
#include "base/memory.h"

enum {
	LINK_LIMIT = 40 /* as in Linux */
};

static ARRAY(struct destination) claims;

static const char *name_of(const char *path)
{
	return span_base_name(span_of(path)).at;
}

static char *beside(const char *path, const char *name)
{
	return xasprintf("%.*s%s", *name == '/' ? 0 : (int)(name_of(path) - path), path, name);
}

/* Such a link stands for an open file, whatever its text says. */
static bool is_in_proc(const char *link)
{
	char *folder = beside(link, ".");
	struct statfs system;
	bool is_proc = !statfs(folder, &system) && system.f_type == PROC_SUPER_MAGIC;

	free(folder);
	return is_proc;
}

/* The descriptor that a link in /proc names, if we were handed it. Our own close on exec. */
static int inherited_descriptor(const struct destination *link)
{
	uint64_t fd;
	struct stat status;

	if (!span_to_decimal(span_of(name_of(link->path)), &fd) || fd > INT_MAX ||
	    fstat((int)fd, &status) || !file_is_same(&status, &link->status))
		return -1;
	return fcntl((int)fd, F_GETFD) & FD_CLOEXEC ? -1 : (int)fd;
}

struct destination destination_find(const char *path)
{
	struct destination found = {.fd = -1};
	char target[PATH_MAX];

	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout")) {
		found = (struct destination){.path = xstrdup("stdout"), .fd = STDOUT_FILENO};
		found.exists = !fstat(found.fd, &found.status);
		return found;
	}
	found.path = xstrdup(path);
	found.exists = !stat(path, &found.status);
	for (int links = 0; links < LINK_LIMIT; links++) {
		ssize_t length = readlink(found.path, target, sizeof(target) - 1);

		if (length < 0) {
			found.is_replaced = !found.exists || S_ISREG(found.status.st_mode);
			break;
		}
		if (is_in_proc(found.path)) {
			found.fd = inherited_descriptor(&found);
			break;
		}
		target[length] = '\0';

		char *next = beside(found.path, target);

		free(found.path);
		found.path = next;
	}
	return found;
}

static bool is_same_place(const struct destination *a, const struct destination *b)
{
	if (a->exists || b->exists)
		return a->exists && b->exists && file_is_same(&a->status, &b->status) &&
		       (!S_ISCHR(a->status.st_mode) || (a->fd >= 0 && a->fd == b->fd));

	char *folders[] = {beside(a->path, "."), beside(b->path, ".")};
	struct stat first, second;
	bool is_same = !strcmp(name_of(a->path), name_of(b->path)) && !stat(folders[0], &first) &&
		       !stat(folders[1], &second) && file_is_same(&first, &second);

	free(folders[0]);
	free(folders[1]);
	return is_same;
}

bool destination_claim(const char *path)
{
	struct destination *claim = ARRAY_PUSH(claims);

	*claim = destination_find(path);
	for (const struct destination *earlier = claims.items; earlier < claim; earlier++)
		if (is_same_place(earlier, claim))
			die_usage("two outputs go to %s; each needs a file of its own",
				  printable(claim->path));
	return claim->is_replaced;
}

/* An empty file has nothing to lose. The shell makes one for ">folder/sum.pa". */
bool destination_is_claimed(const struct stat *file)
{
	ARRAY_EACH(claim, claims)
		if (claim->exists && S_ISREG(claim->status.st_mode) && claim->status.st_size &&
		    file_is_same(&claim->status, file))
			return true;
	return false;
}

void destination_refuse(const char *input_name)
{
	die_usage("%s is an input, and the output would destroy it; write to another file",
		  input_name);
}
