#include "sampleprof/gcc/version.h"

#include "profile/record.h"

static enum gcov_version version_for(const struct producer *producer)
{
	if (producer->gcc_version >= 16)
		return GCOV_GCC_16;
	return producer->gcc_version >= 12 ? GCOV_GCC_12 : GCOV_GCC_11;
}

enum gcov_version gcov_version_of(const struct program *program,
				  const struct sample_counter *counter)
{
	uint64_t weights[GCOV_GCC_16 + 1] = {0};
	enum gcov_version most = GCOV_GCC_12;
	unsigned seen = 0;

	ARRAY_EACH(range, counter->ranges) {
		const struct producer *producer = debug_info_producer(program->debug, range->from);

		if (producer && producer->gcc_version)
			weight_add(&weights[version_for(producer)], range->count);
	}
	for (enum gcov_version version = GCOV_GCC_11; version <= GCOV_GCC_16; version++) {
		seen += weights[version] > 0;
		most = weights[version] > weights[most] ? version : most;
	}
	if (seen > 1)
		warning("%s was built by GCCs that read different formats; writing version %d, unless --gcov-version says otherwise",
			printable(program->file->path), most);
	return most;
}
