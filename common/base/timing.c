#include "base/timing.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"

enum {
	PHASE_LIMIT = 32,
	PROGRESS_DELAY_MS = 1000,
	PROGRESS_INTERVAL_MS = 250,
};

struct phase {
	const char *name;
	double wall, cpu;
	long peak_kib; /* of the process, when the phase last ended */
};

static bool timings_wanted;

static struct phase phases[PHASE_LIMIT], *current, mark;
static _Atomic uint64_t bytes_expected, bytes_read, first_read_ms, next_progress_ms;
static atomic_bool progress_shown;

void timing_enable(void)
{
	timings_wanted = true;
}

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void end_phase(void)
{
	struct phase now = {.name = NULL,
			    .wall = seconds(CLOCK_MONOTONIC),
			    .cpu = seconds(CLOCK_PROCESS_CPUTIME_ID)};
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	if (current) {
		current->wall += now.wall - mark.wall;
		current->cpu += now.cpu - mark.cpu;
		current->peak_kib = usage.ru_maxrss;
	}
	mark = now;
}

void timing_phase(const char *name)
{
	end_phase();
	current = phases;
	while (current->name && strcmp(current->name, name) != 0 &&
	       current < phases + PHASE_LIMIT - 1)
		current++;
	current->name = name;
}

void timing_split(const char *name, double cpu)
{
	struct phase *whole = current;

	timing_phase(name);
	double wall = whole->cpu > 0 ? whole->wall * cpu / whole->cpu : 0;

	whole->wall -= wall;
	whole->cpu -= cpu;
	current->wall += wall;
	current->cpu += cpu;
}

double timing_thread_seconds(void)
{
	return timings_wanted ? seconds(CLOCK_THREAD_CPUTIME_ID) : 0;
}

static void print_phase(const struct phase *phase)
{
	fprintf(stderr, "%s: %-22s %7.3f s wall %7.3f s CPU %7.1f MiB peak\n", program_name,
		phase->name, phase->wall, phase->cpu, (double)phase->peak_kib / 1024);
}

void timing_report(void)
{
	struct phase total = {.name = "total"};

	if (!timings_wanted)
		return;
	end_phase();
	for (const struct phase *phase = phases; phase < phases + PHASE_LIMIT && phase->name;
	     phase++) {
		print_phase(phase);
		total.wall += phase->wall;
		total.cpu += phase->cpu;
		total.peak_kib = MAX(total.peak_kib, phase->peak_kib);
	}
	print_phase(&total);
}

void progress_expect(uint64_t bytes)
{
	bytes_expected += bytes;
}

static void progress_show(uint64_t done, uint64_t elapsed_ms)
{
	char share[16] = "";
	uint64_t expected = bytes_expected;

	if (done <= expected)
		snprintf(share, sizeof(share), " (%.0f%%)", 100 * (double)done / (double)expected);
	fprintf(stderr, "\r%s: read %.0f MB%s at %.0f MB/s\033[K", program_name, (double)done / 1e6,
		share, (double)done / 1e3 / (double)elapsed_ms);
	progress_shown = true;
}

void progress_advance(uint64_t bytes)
{
	uint64_t done = bytes_read += bytes, due = next_progress_ms;
	uint64_t now = (uint64_t)(1e3 * seconds(CLOCK_MONOTONIC_COARSE));

	if (messages_are_silent() || !bytes || now < due)
		return;
	if (!due) {
		first_read_ms = now;
		next_progress_ms = isatty(STDERR_FILENO) ? now + PROGRESS_DELAY_MS : UINT64_MAX;
	} else if (atomic_compare_exchange_strong(&next_progress_ms, &due,
						  now + PROGRESS_INTERVAL_MS)) {
		progress_show(done, now - first_read_ms);
	}
}

void progress_clear(void)
{
	if (atomic_exchange(&progress_shown, false))
		fputs("\r\033[K", stderr);
}
