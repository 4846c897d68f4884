/* The .gnu_debuglink section, by which a stripped file names its debug file. */
#pragma once

#include "binary/elf_file.h"

/*
 * If the file has no DWARF and no debug file yet, attaches the one that it links to: from its own
 * folder, from .debug there, or from that folder under /usr/lib/debug. A file of another build is
 * passed over with a warning.
 */
void debug_link_follow(struct elf_file *file);
