/*
 * A relocatable file, which is what a kernel module is, made to look linked. Its code is laid out
 * as Linux loads it, so a "file offset" in it is a distance from the module's load address.
 */
#pragma once

#include "binary/elf_file.h"

/* Gives its sections addresses, and gives it segments and a `loadable` image. */
void relocatable_load(struct elf_file *file);
/* Applies a section's relocations to a copy of its bytes. */
void relocatable_patch(const struct elf_file *file, const struct elf_section *section,
		       uint8_t *bytes, size_t size);
