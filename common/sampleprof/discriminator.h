/* What compilers pack into DWARF's discriminators. */
#pragma once

#include "sampleprof/program.h"

struct discriminator {
	uint32_t base;	      /* tells apart the statements of one line */
	uint16_t duplication; /* how many of the statement's runs one run of the code stands for */
	uint16_t copy;	      /* tells apart the copies of one statement, as GCC 16 numbers them */
};

struct discriminator discriminator_unpack(uint32_t raw, enum dialect dialect,
					  const struct producer *producer);
/* The probe that a call's discriminator names, in a binary with pseudo probes. */
uint32_t discriminator_probe(uint32_t raw);
