/* The files that people give by mistake, and that no tool reads. */
#pragma once

#include "base/span.h"

/* Dies, saying what the input is, if its first few thousand bytes show it to be one of them. */
void refuse_foreign(const char *name, struct span start);
