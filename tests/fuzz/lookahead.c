/* The code of a program that pa-record looks ahead of. */
#include "foreign_code.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct lookahead *ahead;

	if (!ahead)
		ahead = lookahead_create(read_foreign_page);
	run_foreign_code(ahead, data, size);
	return 0;
}
