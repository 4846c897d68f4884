/*
 * Users' text inside our lines. Backslashes, control bytes and bytes that are not UTF-8 become
 * \xNN, so that the text stays on one line and cannot drive a terminal.
 */
#pragma once

#include "base/buffer.h"

void escape_message(struct buffer *out, struct span text);
/* For the rest of a line: also escapes the spaces that trimming or squeezing would lose. */
void escape_line(struct buffer *out, struct span text);
/* For one awk field: also escapes every space. */
void escape_word(struct buffer *out, struct span text);
/* As one word of a bash command. */
void escape_shell(struct buffer *out, struct span text);
/* Undoes all but the last; `out` may be `text.at`. Returns the end, or NULL for a bad escape. */
char *unescape(char *out, struct span text);
