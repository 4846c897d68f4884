#include "compat/peers.h"

int main(int argc, char **argv)
{
	static struct request request;

	return llvm_profgen_main(&request, argc, argv);
}
