/* How each of the other tools' recordings is recognised and read: members of input_formats[]. */
#pragma once

#include "recording/pipeline.h"

/* perf.data in either byte order: a file, a pipe or a --threads directory. */
bool perf_data_recognize(struct input *in);
void perf_data_read(struct input *in, const struct source_settings *settings,
		    const struct stages *stages);

/* perf script's text. */
void script_read(struct input *in, const struct source_settings *settings,
		 const struct stages *stages);
/* The same for samples that were read before, and are printed again for their data addresses. */
void script_read_again(struct input *in, const struct source_settings *settings,
		       const struct stages *stages);

/* perf2bolt's PERFTEXT container, which holds the output of its five runs of perf. */
bool perftext_recognize(struct input *in);
void perftext_read(struct input *in, const struct source_settings *settings,
		   const struct stages *stages);

/* llvm-profgen's pre-aggregated stacks: link-time addresses, and no mapping lines. */
bool profgen_recognize(struct span line);
void profgen_read(struct input *in, const struct source_settings *settings,
		  const struct stages *stages);
