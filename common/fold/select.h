/* Which samples a fold is given. */
#pragma once

#include "base/cli.h"
#include "model/event.h"

/* --event, --pid, --comm, --time and --max-samples. */
extern const struct cli_option selection_options[];

bool selection_is_active(void);
bool selection_needs_comms(void);
bool selection_names_events(void);
/* Returns NULL, or why the placed sample is left out. `seen` counts its recording's samples. */
const char *selection_apply(struct sample *sample, uint64_t *seen);
/* The cause and cure when selection_apply()'s `reason` left nothing, or NULL for another reason. */
const char *selection_explain(const char *reason);
