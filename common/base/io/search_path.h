/* Programs on PATH, where Debian gives LLVM's a version: llvm-bolt-22. */
#pragma once

#include <stdbool.h>

/*
 * The path of the first program called `name`, else of the newest NAME-VERSION, else NULL. Only
 * those count that `is_wanted`, unless that is NULL. The caller frees it.
 */
char *program_find(const char *name, bool (*is_wanted)(const char *path));
