/*
 * Virtual unwinding. A sample's call chain holds at its newest branch; undoing its calls and
 * returns one by one gives the callers of every older range and branch.
 */
#pragma once

#include "binary/elf_file.h"
#include "fold/fold.h"

/* Makes context records of the binary that unwind_begin() was given. */
extern const struct fold unwind_fold;

void unwind_begin(const struct elf_file *file);
/* For --timings: the CPU time of the fold that went into unwinding. */
double unwind_seconds(void);
void unwind_end(void);
