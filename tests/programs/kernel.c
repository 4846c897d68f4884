/* Code with no library, which can be linked as a kernel, as a module, or as a program that runs. */
static volatile unsigned sink;

static inline void account(unsigned ticks)
{
	if (ticks % 8 == 0)
		sink += ticks;
	else
		sink ^= 1;
}

__attribute__((noinline)) void schedule(unsigned ticks)
{
	for (unsigned i = 0; i < 3 + ticks % 3; i++)
		account(ticks + i);
}

void start_kernel(void)
{
	for (unsigned ticks = 0; ticks < 500; ticks++)
		schedule(ticks);
	__asm__ volatile("syscall" : : "a"(60), "D"(0));
}
