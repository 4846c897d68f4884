// Books random entries for a fraction of a second. Some are refused by exception, and some kinds never come.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

static long balances[64];

__attribute__((noinline)) static void withdraw(unsigned account, long amount)
{
	if (amount % 4099 == 0)
		throw std::range_error("refused");
	if (amount < 0)
		std::abort();
	balances[account % 64] -= amount;
}

__attribute__((noinline)) static long book(unsigned dice)
{
	switch (dice % 6 + (dice == 1 ? 6 : 0)) {
	case 0:
		withdraw(dice >> 8, dice >> 12);
		return 1;
	case 1:
		return balances[dice >> 26] += dice >> 14;
	case 2:
		for (unsigned i = 0; i < dice >> 29; i++)
			balances[i * 7] ^= dice;
		return 2;
	case 3:
		return dice & 0xf00 ? balances[1] : std::labs(balances[2]) / (dice | 1);
	case 7:
		return std::printf("the dice are stuck\n");
	default:
		return 0;
	}
}

int main()
{
	unsigned long sum = 0, refused = 0;
	unsigned dice = 7;

	for (int round = 0; round < 20000000; round++) {
		dice = dice * 1664525 + 1013904223;
		try {
			sum += book(dice >> 1 | 2 << 24);
		} catch (const std::range_error &) {
			refused++;
		}
	}
	std::printf("%lu %lu\n", sum, refused);
}
