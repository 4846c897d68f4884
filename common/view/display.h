/* Numbers and text as people, terminals, JSON and XML want them. */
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

/* For --top: sets a uint64_t, which may not be 0. */
void set_row_count(void *target, const char *value);

struct terminal {
	bool colour; /* only on a terminal, and not under NO_COLOR */
	unsigned columns;
	const char *bold, *faint, *plain; /* empty without colour */
};

/* Output that is no terminal has 100 columns, unless $COLUMNS says otherwise. */
struct terminal terminal_of(FILE *out);

/* These take text that is escaped already (base/escape.h). The string is safe inside <script>. */
void json_put_escaped(struct buffer *out, struct span text);
void xml_put_escaped(struct buffer *out, struct span text);
/* These take any bytes. */
void json_put(struct buffer *out, const char *text);
void xml_put(struct buffer *out, const char *text);
