#include "base/io/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"

struct span mapped_file_open(const char *path)
{
	struct stat status;
	bool has_bytes = !stat(path, &status) && S_ISREG(status.st_mode) && status.st_size;
	int fd = has_bytes ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return (struct span){0};

	const char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		die_errno("cannot read %s", printable(path));
	close(fd);
	return (struct span){bytes, bytes + status.st_size};
}

void mapped_file_close(struct span file)
{
	if (file.at)
		munmap((void *)file.at, span_length(file));
}
