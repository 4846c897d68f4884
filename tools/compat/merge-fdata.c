#include "compat/peers.h"

int main(int argc, char **argv)
{
	return merge_fdata_main(argc, argv);
}
