/* Writes one event as a line of a stream. read/stream_line.c reads it back. */
#pragma once

#include "model/event.h"

void stream_format_event(struct buffer *text, const struct batch *batch, const struct event *event);
/* An "on" or "as" line. */
void stream_format_label(struct buffer *text, const char *word, struct span label);
