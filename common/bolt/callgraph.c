/* "caller callee count", heaviest first. The linker knows functions by their bare symbol names. */
#include "base/output.h"
#include "binary/families.h"
#include "bolt/result.h"

/* NULL if the linker cannot place the function, or could not read its name. */
static const char *linker_name(const struct functions *functions, uint64_t place)
{
	if (place == PLACE_UNKNOWN)
		return NULL;
	const struct function *function = &functions->list.items[place_function(place)];

	if (function->origin != ORIGIN_SYMBOL || !*function->name || *function->name == '#')
		return NULL;
	for (const char *at = function->name; *at; at++)
		if ((uint8_t)*at <= ' ')
			return NULL;
	return function->name;
}

/* Tail calls count. A jump to a cold part does not, or the linker would put it among the hot. */
void callgraph_keep_calls(struct result *result)
{
	ARRAY_EACH(edge, result->edges) {
		bool is_call = !place_offset(edge->to) &&
			       place_function(edge->from) != place_function(edge->to);
		const char *callee = is_call ? linker_name(&result->functions, edge->to) : NULL;

		if (!callee || name_is_fragment(callee) ||
		    !linker_name(&result->functions, edge->from))
			edge->count = 0;
		edge->from -= place_offset(edge->from);
		edge->mispredicts = 0;
	}
	edges_sum(&result->edges);
}

struct writer {
	const struct result *result;
	const struct sort_key *order;
};

static void format_call(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;
	const struct functions *functions = &writer->result->functions;
	const struct edge *call = &writer->result->edges.items[writer->order[index].item];

	buffer_printf(text, "%s %s ", linker_name(functions, call->from),
		      linker_name(functions, call->to));
	buffer_put_decimal(text, call->count);
	buffer_put_char(text, '\n');
}

void callgraph_write(FILE *out, const struct result *result)
{
	size_t count = result->edges.count;
	struct sort_key *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_key){~result->edges.items[i].count, i};
	sort_keys(order, count);
	output_each(out, count, format_call, &(struct writer){result, order});
	free(order);
}
