#include "base/vector.h"

#include <stdlib.h>

#ifdef VECTOR_CODE

bool vectors_were_found;

__attribute__((constructor)) static void vector_init(void)
{
	vectors_were_found = processor_has_vectors() && !getenv("PA_PORTABLE");
}

#endif
