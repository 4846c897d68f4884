/* A command that stands in for a peer leaves what it cannot do to the real one. */
#pragma once

/*
 * Becomes the next program on PATH called `name`, with the arguments in `words`, after a note that
 * gives `reason`. Returns if there is none.
 */
void hand_over(const char *name, char **words, const char *reason);
