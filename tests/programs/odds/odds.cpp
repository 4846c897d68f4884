#include "odds.h"

#include <cstdio>
#include <cstdlib>

OPAQUE unsigned plain(unsigned i)
{
	if (i % 10)
		plain_yes = plain_yes + 1;
	else
		plain_no = plain_no + 1;
	return i;
}

OPAQUE unsigned many_calls_on_a_line(unsigned i)
{
	if (i % 4 == 0)
		calls_yes = calls_yes + 1, i = mix(mix(mix(mix(i))));
	else
		calls_no = calls_no + 1;
	return i + 2;
}

unsigned released;

struct Guard {
	unsigned value;
	~Guard() { released += value; }
};

OPAQUE unsigned may_throw(const Guard &guard)
{
	if (guard.value == ~0u)
		throw 1;
	return guard.value;
}

// The hot line has a landing pad that never runs.
OPAQUE unsigned guarded(unsigned i)
{
	if (i % 20)
		guarded_yes = guarded_yes + 1, i = may_throw(Guard{i});
	else
		guarded_no = guarded_no + 1;
	return i + 2;
}

OPAQUE unsigned lambdas(unsigned i)
{
	auto apart = [i](unsigned n) __attribute__((noinline)) {
		if (i % n == 0)
			lambda_yes = lambda_yes + 1;
		else
			lambda_no = lambda_no + 1;
	};
	auto inlined = [i](unsigned n) {
		if (i % n == 0)
			inlined_lambda_yes = inlined_lambda_yes + 1;
		else
			inlined_lambda_no = inlined_lambda_no + 1;
	};

	apart(5);
	inlined(7);
	return i;
}

struct Account {
	unsigned value;

	explicit Account(unsigned i) : value(i)
	{
		if (i % 5 == 0)
			constructor_yes = constructor_yes + 1;
		else
			constructor_no = constructor_no + 1;
	}

	void check() const
	{
		if (value % 9)
			method_yes = method_yes + 1;
		else
			method_no = method_no + 1;
	}
};

struct Ledger {
	explicit Ledger(unsigned i);
	unsigned value;
};

__attribute__((noinline)) Ledger::Ledger(unsigned i) : value(i)
{
	if (i % 7 == 0)
		member_yes = member_yes + 1;
	else
		member_no = member_no + 1;
}

OPAQUE unsigned objects(unsigned i)
{
	Account account(i);

	account.check();
	return account.value + Ledger(i).value;
}

static inline void vote(bool wins, volatile unsigned &yes, volatile unsigned &no)
{
	if (wins)
		yes = yes + 1;
	else
		no = no + 1;
}

OPAQUE unsigned one_function_in_two_places(unsigned i)
{
	vote(i % 10 == 0, rare_yes, rare_no);
	vote(i % 7 != 0, often_yes, often_no);
	return i;
}

// -O3 makes a clone for each modulus.
__attribute__((noinline)) static unsigned cloned(unsigned i, unsigned modulus, unsigned unused)
{
	if (i % modulus == 0)
		clone_yes = clone_yes + 1;
	else
		clone_no = clone_no + 1;
	return i / modulus;
}

OPAQUE unsigned clones(unsigned i)
{
	unsigned sum = 0;

	for (unsigned k = 0; k < 2 + i % 2; k++)
		sum += cloned(i + k, 3, k) + cloned(i + k, 11, k);
	return sum;
}

// Its test is inlined into the callers, and the rest becomes split.part.0.
unsigned split(unsigned i)
{
	if (i % 3) {
		head_yes = head_yes + 1;
		return i;
	}
	head_no = head_no + 1;
	i = mix(i) + mix(i + 1) + mix(i + 2) + mix(i + 3) + mix(i + 4) + mix(i + 5);
	if (i / 256 % 5 == 0)
		part_yes = part_yes + 1;
	else
		part_no = part_no + 1;
	return mix(i) + mix(i + 1) + mix(i + 2) + mix(i + 3) + mix(i + 4) + mix(i + 5);
}

OPAQUE unsigned calls_split(unsigned i)
{
	return split(i) + split(i + 1);
}

static inline unsigned twice(unsigned i)
{
	return mix(i) * 2;
}

// One function is inlined three times on one line.
OPAQUE unsigned sequel(unsigned i)
{
	if (i % 4 == 0)
		sequel_yes = sequel_yes + 1, i = twice(twice(twice(i)));
	else
		sequel_no = sequel_no + 1;
	return i + 2;
}

OPAQUE __attribute__((cold)) void complain()
{
	released++;
}

// The first arm is moved to wrongly_cold.cold.
OPAQUE unsigned wrongly_cold(unsigned i)
{
	if (i % 5 < 3) {
		cold_yes = cold_yes + 1;
		complain();
	} else {
		cold_no = cold_no + 1;
	}
	return mix(i) + 1;
}

OPAQUE unsigned recursive(unsigned depth)
{
	if (depth) {
		recursive_yes = recursive_yes + 1;
		return recursive(depth - 1) + 1;
	}
	recursive_no = recursive_no + 1;
	return 0;
}

OPAQUE static unsigned namesake(unsigned i)
{
	if (i % 8 == 0)
		near_yes = near_yes + 1;
	else
		near_no = near_no + 1;
	return i;
}

// A linker that folds identical code gives it the address of unused_twin.
OPAQUE unsigned used_twin(unsigned i)
{
	if (i % 5 == 0)
		twin_yes = twin_yes + 1;
	else
		twin_no = twin_no + 1;
	return i;
}

int main(int argc, char **argv)
{
	unsigned rounds = argc > 1 ? std::atoi(argv[1]) : 4000, sum = unused_twin(1);

	for (unsigned i = 0; i < rounds; i++) {
		sum += plain(i) + many_calls_on_a_line(i) + guarded(i) + lambdas(i) + objects(i);
		sum += one_function_in_two_places(i) + clones(i) + calls_split(i) + sequel(i);
		sum += wrongly_cold(i) + recursive(i % 7) + namesake(i) + far_away(i);
		sum += inlined_across_units(i) + used_twin(i);
	}
#define PRINT(name) std::printf(#name " %u %u\n", name##_yes, name##_no);
	CASES(PRINT)
	return sum == 1;
}
