/* Ranges and branches before they meet the source, as other profile generators read them. */
#pragma once

#include <stdio.h>

#include "compiler/line_profile.h"

/* llvm-profgen's unsymbolized profile: flat, under contexts of lines, or under call addresses. */
void write_counters(FILE *out, const struct elf_file *file, const struct activity *activity);
void write_line_counters(FILE *out, const struct elf_file *file,
			 const struct line_contexts *contexts);
void write_probe_counters(FILE *out, const struct elf_file *file, const struct counts *counts,
			  uint64_t max_depth);

/* What create_gcov --profiler=text reads. The counts are flat. */
void write_autofdo(FILE *out, const struct elf_file *file, const struct counts *counts);
