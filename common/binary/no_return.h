/* Functions that never come back to their callers, so that the code after a call is not its sequel.
 */
#pragma once

#include "binary/disassembly.h"

/* Of a whole function. Where it cannot be told, the answer is no. */
bool never_returns(const struct disassembly *disassembly);
