/* Functions that never return, so that the code after a call of one is not reached by it. */
#pragma once

#include "binary/disassembly.h"

/* Of a whole function. Where it cannot be told, the answer is no. */
bool never_returns(const struct disassembly *disassembly);
