#include "compat/peers.h"

int main(int argc, char **argv)
{
	static struct request request;

	return create_gcov_main(&request, argc, argv);
}
