/* Libraries that are mapped straight out of an archive, as Android's loader does with an APK. */
#pragma once

#include "binary/locate.h"

/*
 * Where `file` starts within the file that was mapped as `path`: 0, unless that is an archive. Dies
 * if it is one that cannot be read here, or that does not hold this code.
 */
uint64_t archive_member_offset(const char *path, const struct elf_file *file,
			       const struct file_search *search);
