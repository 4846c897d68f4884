#include "base/io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* After a call has failed. Clearing O_NONBLOCK instead would change it for the parent too. */
static bool wait_to_retry(int fd, short event)
{
	if (errno != EAGAIN)
		return errno == EINTR;
	return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
}

ssize_t descriptor_read(int fd, void *to, size_t size)
{
	ssize_t got;

	do
		got = read(fd, to, size);
	while (got < 0 && wait_to_retry(fd, POLLIN));
	return got;
}

bool descriptor_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (!wait_to_retry(fd, POLLOUT))
			return false;
	}
	return true;
}

/*
 * open() gives the lowest free number, and O_PATH allows neither reading nor writing. A chroot may
 * have no /dev/null.
 */
void descriptors_hold_standard(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_PATH | O_CLOEXEC) < 0)
			open("/", O_PATH | O_CLOEXEC);
}
