/* The names that BOLT and the linker use, unescaped. view/naming.h has those for people. */
#pragma once

#include "base/buffer.h"
#include "bolt/code.h"

/* "main", or "helper/2" for the second local symbol of that name. */
void bolt_name_of_symbol(struct buffer *out, const struct symbol *symbol);
/* Also puts@PLT and __BOLT_FDE_FUNCat4011c0. */
void bolt_name_of_function(struct buffer *out, const struct functions *functions,
			   const struct function *function);
/* The name under which llvm-bolt looks the function up in a profile. */
void bolt_name_for_lookup(struct buffer *out, const struct bolt_code *code,
			  const struct function *function);
/* NULL if the linker cannot place the location's function, or could not read its name. */
const char *linker_name_at(const struct functions *functions, uint64_t location);
