/* What to tell a user for whom the recorder cannot work. */
#pragma once

#define ADVICE_USE_PERF \
	"use 'perf record -j any,u', or without branch sampling 'perf record -e cpu-clock:u'"
