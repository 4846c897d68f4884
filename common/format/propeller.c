/*
 * The lists that lay a program out anew. lld's --symbol-ordering-file has a symbol a line. clang's
 * -fbasic-block-sections=list has, for each function, its unit if needed, its names, and the ids of
 * the blocks that stay in it; the rest become NAME.cold. Before clang 18, it looks as on the right.
 *	v1
 *	m parse.c
 *	f advance next		!advance/next M=parse.c
 *	c0 3 4 1		!!0 3 4 1
 */
#include "base/io/output.h"
#include "binary/linker_names.h"
#include "format/output_formats.h"

static void put_names(struct buffer *text, const struct layout *layout,
		      const struct block_cluster *cluster)
{
	const char *separator = "";

	EACH_LINKER_NAME(alias, binary_symbols(layout->binary), cluster->function->vaddr) {
		buffer_printf(text, "%s%s", separator, alias->name);
		separator = layout->has_old_syntax ? "/" : " ";
	}
}

static void put_cluster(struct buffer *text, const struct layout *layout,
			const struct block_cluster *cluster)
{
	bool is_old = layout->has_old_syntax;

	if (cluster->unit && !is_old)
		buffer_printf(text, "m %s\n", cluster->unit);
	buffer_put(text, is_old ? "!" : "f ");
	put_names(text, layout, cluster);
	if (cluster->unit && is_old && layout->can_name_units)
		buffer_printf(text, " M=%s", cluster->unit);
	buffer_put(text, is_old ? "\n!!" : "\nc");
	ARRAY_EACH(id, cluster->ids)
		buffer_printf(text, id == cluster->ids.items ? "%u" : " %u", *id);
	buffer_put_char(text, '\n');
}

void propeller_write(FILE *out, const struct output *output)
{
	const struct layout *layout = &output->layout;
	struct buffer text = {0};

	buffer_put(&text, layout->has_old_syntax ? "" : "v1\n");
	ARRAY_EACH(cluster, layout->clusters)
		put_cluster(&text, layout, cluster);
	output_drain_and_release(out, &text);
}

static void add_line(struct names *lines, const char *name, const char *suffix)
{
	char *line = xasprintf("%s%s\n", name, suffix);

	names_add(lines, span_of(line));
	free(line);
}

/* A name may be listed only once. Which of a function's names its cold part gets is not known. */
void order_write(FILE *out, const struct output *output)
{
	const struct layout *layout = &output->layout;
	const struct functions *functions = binary_functions(layout->binary);
	bool *is_split = xcalloc(functions->list.count, sizeof(*is_split));
	struct names lines = {0};
	struct buffer text = {0};

	ARRAY_EACH(cluster, layout->clusters)
		is_split[function_index(functions, cluster->function)] =
			cluster->ids.count < cluster->mapped->count;
	ARRAY_EACH(index, layout->order) {
		add_line(&lines, functions->list.items[*index].name, "");
		EACH_LINKER_NAME(alias, functions->symbols, functions->list.items[*index].vaddr)
			add_line(&lines, alias->name, "");
	}
	ARRAY_EACH(index, layout->order)
		if (is_split[*index])
			EACH_LINKER_NAME(alias, functions->symbols,
					 functions->list.items[*index].vaddr)
				add_line(&lines, alias->name, ".cold");
	ARRAY_EACH(line, lines.texts)
		buffer_put_span(&text, *line);
	output_drain_and_release(out, &text);
	names_release(&lines);
	free(is_split);
}
