/* interpreter SEED ROUNDS <SCRIPT: runs JavaScript with Duktape, and prints main(SEED, ROUNDS). */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	static char script[1 << 16];
	duk_context *engine = duk_create_heap_default();

	if (argc != 3 || !fread(script, 1, sizeof(script) - 1, stdin))
		return 2;
	duk_eval_string_noresult(engine, script);
	duk_get_global_string(engine, "main");
	duk_push_int(engine, atoi(argv[1]));
	duk_push_int(engine, atoi(argv[2]));
	duk_call(engine, 2);
	puts(duk_to_string(engine, -1));
	return 0;
}
