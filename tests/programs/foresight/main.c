/*
 * foresight KIND: runs code of one kind, between an int3 and its exit, for check-lookahead. Every
 * result decides some branches, so a wrong one shows as a wrong path.
 */
#define _GNU_SOURCE
#include <asm/prctl.h>
#include <errno.h>
#include <fenv.h>
#include <immintrin.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In forms.s. */
void odd_forms(void);
void string_forms(void);

static volatile uint64_t seed = 0x9e3779b97f4a7c15, sink;
static uint8_t *code;

static uint64_t draw(void)
{
	return seed = seed * 6364136223846793005 + 1442695040888963407;
}

__attribute__((noinline)) void observe(uint64_t value)
{
	for (value = (value ^ value >> 32) * 0x9e3779b97f4a7c15 >> 56; value; value >>= 1)
		if (value & 1)
			sink++;
}

static void observe_bytes(const void *bytes, size_t size)
{
	uint64_t sum = 0, word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, (const char *)bytes + at, sizeof(word));
		sum = sum * 31 + word;
	}
	observe(sum);
}

#define OBSERVE(value)                                  \
	do {                                            \
		__typeof__(value) result = (value);     \
		observe_bytes(&result, sizeof(result)); \
	} while (0)

static int compare_words(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

static void integer(void)
{
	uint64_t a = draw(), b = draw() >> 20 | 1;
	int words[a % 4 + 4];

	observe(a / b + a % b + (uint64_t)((int64_t)a / (int32_t)b));
	observe((uint64_t)((unsigned __int128)a * b >> 64));
	observe(__builtin_bswap64(a) << (b & 31) ^ (uint64_t)((int8_t)a >> 2));
	observe((uint64_t)(__builtin_popcountll(a) + __builtin_ctzll(b) + __builtin_clzll(b)));
	for (size_t i = 0; i < sizeof(words) / sizeof(*words); i++)
		words[i] = (int)draw();
	qsort(words, sizeof(words) / sizeof(*words), sizeof(*words), compare_words);
	observe((uint64_t)words[1]);
}

static void floating(void)
{
	volatile double x = (double)(draw() >> 40) / 977;
	volatile long double wide = x;

	fesetround(draw() >> 63 ? FE_UPWARD : FE_DOWNWARD);
	OBSERVE(x / 3 + sqrt(x));
	OBSERVE(sin(x) * exp(-x / 1e4));
	observe((uint64_t)lrintf((float)x / 7));
	OBSERVE((double)(wide / 3 + sqrtl(wide) + fmodl(wide, 7)));
	observe(wide > 8000 ? 1 : 2);
}

__attribute__((target("avx2,fma,bmi2"))) static void vector_256(const uint64_t *words)
{
	__m256i a = _mm256_loadu_si256((const __m256i *)words);
	__m256 reals = _mm256_cvtepi32_ps(a);

	OBSERVE(_mm256_shuffle_epi8(_mm256_mullo_epi32(a, a), a));
	OBSERVE(_mm256_fmadd_ps(reals, reals, _mm256_broadcast_ss((const float *)&reals)));
	OBSERVE(_mm256_maskload_epi32((const int *)words + 1, a));
	observe(_pext_u64(words[0], words[1]));
}

__attribute__((target("avx512f,avx512bw"))) static void vector_512(uint64_t *words)
{
	__m512i a = _mm512_loadu_si512(words);
	__mmask64 odd = _mm512_test_epi8_mask(a, _mm512_set1_epi8(1));

	OBSERVE(_mm512_mask_add_epi8(a, odd, a, _mm512_loadu_si512(words + 8)));
	_mm512_mask_compressstoreu_epi32(words + 8, (__mmask16)odd, a);
	observe_bytes(words + 8, 64);
}

static void vector(void)
{
	uint64_t words[16];

	for (int i = 0; i < 16; i++)
		words[i] = draw();
	__m128i a = _mm_loadu_si128((const __m128i *)words);

	OBSERVE(_mm_sad_epu8(a, _mm_slli_epi16(a, 3)));
	observe((uint64_t)_mm_movemask_epi8(a));
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
		vector_256(words);
	if (__builtin_cpu_supports("avx512bw"))
		vector_512(words);
}

static void string(void)
{
	/* The text lies across the end of a page. */
	static _Alignas(4096) char pages[2 * 4096];
	char *text = pages + 4096 - draw() % 61, copy[128];
	size_t length = 40 + draw() % 61;

	memset(text, 'a' + (int)(length % 7), length);
	snprintf(text + length, 20, "%d", (int)draw());
	memmove(text + 3, text, length);
	strcpy(copy, text);
	observe(strlen(copy) + strspn(text, "abc") + (strchr(copy, '7') != NULL));
	observe(memcmp(copy, text + 1, length) < 0);
	string_forms();
}

static void thread_local(void)
{
	static _Thread_local volatile uint64_t counters[8];
	uint64_t through_gs;

	counters[draw() >> 61] += draw();
	observe(counters[draw() >> 61]);
	errno = 0;
	strtol(draw() >> 63 ? "99999999999999999999" : "9", NULL, 10);
	observe((uint64_t)errno);
	__asm__ volatile("mov %%gs:0, %0" : "=r"(through_gs) : : "memory");
	observe(through_gs);
}

static void atomic(void)
{
	static _Atomic uint64_t word;
	static unsigned __int128 pair;
	uint64_t expected = draw() >> 63 ? word : 1;

	observe(atomic_fetch_add(&word, draw()));
	observe(atomic_compare_exchange_strong(&word, &expected, draw()) + expected);
	observe(atomic_exchange(&word, draw()));
	observe(atomic_fetch_xor(&word, draw()));
	atomic_thread_fence(memory_order_seq_cst);
	observe((uint64_t)(__sync_val_compare_and_swap(&pair, pair, (pair << 64) + draw()) >> 60));
}

/* Like a JIT, it puts ever new code in one place: nops, mov $..., %eax, and ret. */
static void rewritten(void)
{
	size_t nops = draw() >> 61;

	memset(code, 0x90, nops);
	code[nops] = 0xb8;
	memcpy(code + nops + 1, &(uint32_t){(uint32_t)draw()}, 4);
	code[nops + 5] = 0xc3;
	observe(((uint32_t(*)(void))code)());
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{"integer", integer}, {"floating", floating},	{"vector", vector},
		{"string", string},   {"tls", thread_local},	{"atomic", atomic},
		{"forms", odd_forms}, {"rewritten", rewritten},
	};

	code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	syscall(SYS_arch_prctl, ARCH_SET_GS, &seed);
	for (size_t i = 0; argc == 2 && i < sizeof(kinds) / sizeof(*kinds); i++) {
		if (strcmp(argv[1], kinds[i].name) != 0)
			continue;
		kinds[i].run(); /* whatever libc does only once */
		__asm__ volatile("int3");
		for (int round = 0; round < 20; round++)
			kinds[i].run();
		_exit(0);
	}
	return 2;
}
