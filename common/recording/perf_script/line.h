/* The lines of perf script's text that can be known without the layout. */
#pragma once

#include "recording/event.h"

/* Where "PERF_RECORD_" starts in an event line, or NULL for any other line. */
const char *script_record_find(struct span line);
/* Adds the event of such a line, if it is of any use. Returns false if the line is broken. */
bool script_record_parse(struct span line, const char *record, struct batch *batch);
/* The time before a record; false if it has no such column. */
bool script_record_time(struct span prefix, uint64_t *time);

/* A line of a call chain. */
bool script_is_frame(struct span line);
bool script_frame_parse(struct span line, struct frame *frame, bool *inlined);
/* A line that starts with a stack. */
bool script_is_stack(struct span line);
/* A count from llvm-profgen's format, which multiplies the sample that starts on `next`. */
bool script_is_repeat_count(struct span line, struct span next, uint64_t *count);
/* A complaint from perf's trace decoders. */
bool script_is_trace_error(struct span line);
