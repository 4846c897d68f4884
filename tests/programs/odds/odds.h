// Each case is a branch whose arms count their runs in NAME_yes and NAME_no. The program prints how
// often each was taken, and the arms can be found by those names in a compiler's dump.
#pragma once

#define OPAQUE __attribute__((noipa))
#define CASES(X)          \
	X(plain)          \
	X(calls)          \
	X(guarded)        \
	X(lambda)         \
	X(inlined_lambda) \
	X(constructor)    \
	X(method)         \
	X(rare)           \
	X(often)          \
	X(clone)          \
	X(head) X(part) X(sequel) X(cold) X(member) X(twin) X(near) X(far) X(foreign) X(recursive)
#define DECLARE(name) extern volatile unsigned name##_yes, name##_no;
CASES(DECLARE)

unsigned mix(unsigned x);
unsigned far_away(unsigned i);
unsigned inlined_across_units(unsigned i);
unsigned unused_twin(unsigned i), used_twin(unsigned i);
