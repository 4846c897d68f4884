#include "compat/peers.h"

int main(int argc, char **argv)
{
	static struct request request;

	return create_llvm_prof_main(&request, argc, argv);
}
