/* Numbers and text as people, terminals and XML want them. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct figure {
	char text[48];
};

/* 1,234,567 */
struct figure figure_count(uint64_t count);
/* 64 B, 4 KiB, 1.5 MiB */
struct figure figure_size(uint64_t bytes);
/* 12.3%, and "<0.1%" for a share that is not quite nothing. */
struct figure figure_percent(double share);

struct terminal {
	bool colour; /* only on a terminal, and not under NO_COLOR */
	unsigned columns;
	const char *bold, *faint, *plain; /* empty without colour */
};

/* Output that is no terminal has 100 columns, unless $COLUMNS says otherwise. */
struct terminal terminal_of(FILE *out);

/* The first takes text that is escaped already (base/escape.h), and the second any bytes. */
void xml_put_escaped(struct buffer *out, struct span text);
void xml_put(struct buffer *out, const char *text);
