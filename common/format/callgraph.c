/* For lld's --call-graph-ordering-file: "caller callee count", heaviest first, by bare symbols. */
#include <inttypes.h>

#include "base/io/output.h"
#include "base/sort.h"
#include "bolt/names.h"
#include "format/output_formats.h"

void callgraph_write(FILE *out, const struct output *output)
{
	const struct functions *functions = output->bolt.code.functions;
	struct buffer text = {0};
	pair_list calls = {0};

	ARRAY_APPEND(calls, output->bolt.edges);
	ARRAY_SORT_BY_LARGEST(calls, count);
	ARRAY_EACH(call, calls)
		buffer_printf(&text, "%s %s %" PRIu64 "\n", linker_name_at(functions, call->from),
			      linker_name_at(functions, call->to), call->count);
	output_drain_and_release(out, &text);
	ARRAY_RELEASE(calls);
}
