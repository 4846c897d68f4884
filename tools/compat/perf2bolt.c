#include "compat/perf2bolt.h"

int main(int argc, char **argv)
{
	static struct perf2bolt job = {.stands_in = true};

	return perf2bolt_main(&job, argc, argv);
}
