/* Reading and writing descriptors that a parent may have left non-blocking, or closed. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* As read(), but waits where that would fail with EAGAIN or EINTR. */
ssize_t descriptor_read(int fd, void *to, size_t size);
/* Writes all of it, or returns false with errno set. A signal handler may call it. */
bool descriptor_write(int fd, const void *bytes, size_t size);

/*
 * Keeps our files from being given the numbers of a closed stdin, stdout or stderr. Using those
 * still fails, and a command that we run finds them closed.
 */
void descriptors_hold_standard(void);
