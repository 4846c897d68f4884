/* A stream: the uncounted records that pa-split and pa-mmap write. See pa(5). */
#pragma once

#include "recording/pipeline.h"

/* By event type; NULL where the word depends on more than the type. */
extern const char *const stream_words[EVENT_TYPES];
extern const char *const mapping_use_names[3];

/*
 * Adds the event of a record whose first word is `word`, and returns false if there is no such
 * record. Dies if the rest is wrong. Escapes are undone in place.
 */
bool stream_line_parse(struct span word, struct span rest, struct batch *batch);
/* Text in a record, where "-" is none. */
struct span stream_text_parse(struct span text);

/* What a "maps" line shows of the record that it stands for. */
uint32_t stream_line_hash(struct span line);

void stream_format_event(struct buffer *text, const struct batch *batch, const struct event *event);
/* An "on" or "as" line. */
void stream_format_label(struct buffer *text, const char *word, struct span label);

/* Whether pa-split --mmap wrote it, so that its mapping and task records are in another file. */
bool stream_is_split(struct input *in);
void stream_read(struct input *in, const struct source_settings *settings,
		 const struct stages *stages);
/* `maps` is that other file. */
void stream_read_split(struct input *in, const struct source_settings *settings,
		       const struct stages *stages, struct input *maps);
