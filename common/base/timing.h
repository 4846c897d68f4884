/* --timings, and the progress line on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Without this, timing_report() prints nothing. */
void timing_enable(void);

/* Ends the current phase and starts another. Phases of one name add up. Main thread only. */
void timing_phase(const char *name);
/* Ends the current phase, of which `cpu` seconds were really another's, as was that share of its
 * wall time. */
void timing_split(const char *name, double cpu);
/* The calling thread's CPU time, to measure such work; 0 without --timings. */
double timing_thread_seconds(void);
void timing_report(void);

/* Readers call these as they go, from any thread. */
void progress_expect(uint64_t bytes);
void progress_advance(uint64_t bytes);
/* Wipes the line, before a message and when reading ends. */
void progress_clear(void);
