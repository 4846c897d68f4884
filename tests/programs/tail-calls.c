/* Functions that reach `work` by tail calls: by one way, by two, through a pointer, and in a ring.
 */
#define STAGE __attribute__((noinline))

static volatile unsigned sink;

STAGE unsigned work(unsigned n)
{
	for (unsigned i = 0; i < 20 + n % 4; i++)
		if (i % 3)
			sink += i;
	return n;
}

STAGE unsigned second(unsigned n)
{
	return work(n + 2);
}

STAGE unsigned first(unsigned n)
{
	return second(n + 1);
}

STAGE unsigned either(unsigned n)
{
	if (n % 2)
		return second(n);
	sink = n;
	return work(n);
}

static unsigned (*volatile next)(unsigned) = second;

STAGE unsigned indirect(unsigned n)
{
	return next(n);
}

unsigned ping(unsigned n);

STAGE unsigned pong(unsigned n)
{
	sink = n;
	return ping(n - 1);
}

STAGE unsigned ping(unsigned n)
{
	if (n)
		return pong(n);
	return work(sink);
}

int main(void)
{
	for (unsigned i = 0; i < 60; i++) {
		sink = first(i);
		sink = either(i);
		sink = indirect(i);
		sink = ping(i % 3);
	}
	return 0;
}
