/* The folds that count one point for each sample: its instruction, or its load. */
#pragma once

#include "fold/fold.h"

extern const struct fold ip_fold, load_fold;
extern const struct cli_option ip_options[], load_options[];
