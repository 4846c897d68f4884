/* Builds a text file into the program. The Makefile knows that the objects depend on these. */
#pragma once

/* Declares `name`, a C string with the text of common/view/heatmap/`file`. */
#define EMBED_TEXT(name, file)                                         \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" \
		".incbin \"common/view/heatmap/" file "\"\n"           \
		".byte 0\n"                                            \
		".popsection\n");                                      \
	extern const char name[] __attribute__((visibility("hidden")))
