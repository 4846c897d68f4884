/*
 * MiniDebugInfo: .gnu_debugdata holds an ELF file in xz, with symbols for the functions that
 * .dynsym lacks. Fedora's stripped binaries have it, and Android's. This module owns liblzma.
 */
#pragma once

#include "binary/elf_file.h"

/* Leaves `mini` zeroed if the file has none, or, with a warning, if it cannot be read. */
void mini_debug_info_open(struct elf_file *mini, const struct elf_file *file);
