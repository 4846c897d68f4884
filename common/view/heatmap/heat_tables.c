/* The two tables of llvm-bolt-heatmap, as CSV. */
#include "view/heatmap/heatmap.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/io/output.h"
#include "base/sort.h"

enum {
	DEFAULT_BLOCK_SIZE = 64
};

struct table {
	uint64_t block_size, total;
	ARRAY(struct code_range) ranges;
	heat_block_list blocks;
};

/*
 * A range that is not in the binary's code, as BOLT meets it in pre-aggregated text: at the address
 * that such text gave it, or at 0 if a branch left the binary for it.
 */
static bool outside_range(const struct view *view, const struct image *image,
			  const struct trace *trace, struct code_range *range)
{
	struct record record = record_as_trace(trace_record(&image->resolved, trace));
	const struct target_module *module =
		target_module(&image->resolved.target, record.to_module);

	*range = (struct code_range){.count = trace->count};
	if (trace->to != OUTSIDE || !trace->count)
		return false;
	if (!module)
		return view->measure == MEASURE_BYTES && trace->has_range;
	range->start = record.to;
	range->end = view->measure == MEASURE_BRANCHES ? record.to : record.end;
	return !module->in_file_offsets && range->start <= MIN(range->end, UINT32_MAX);
}

static void table_init(struct table *table, const struct view *view, const struct image *image,
		       const struct heat_settings *settings)
{
	struct code_range outside;

	*table = (struct table){.block_size = settings->block_size ? settings->block_size
								   : DEFAULT_BLOCK_SIZE};
	ARRAY_APPEND(table->ranges, image->ranges);
	ARRAY_EACH(trace, image->resolved.traces[view->measured])
		if (outside_range(view, image, trace, &outside))
			*ARRAY_PUSH(table->ranges) = outside;
	ARRAY_SORT_BY(table->ranges, start);
	ARRAY_EACH(range, table->ranges)
		if (heat_admits(settings, range->start))
			heat_blocks_add(&table->blocks, table->block_size, range, UINT64_MAX);
	ARRAY_EACH(block, table->blocks)
		table->total = count_add(table->total, block->count);
}

static void table_release(struct table *table)
{
	ARRAY_RELEASE(table->ranges);
	ARRAY_RELEASE(table->blocks);
}

void heat_write_cumulative(FILE *out, const struct view *view, const struct image *image,
			   const struct heat_settings *settings)
{
	struct table table;
	uint64_t held = 0;

	table_init(&table, view, image, settings);
	ARRAY_SORT_BY_LARGEST(table.blocks, count);
	fputs("Bucket counts, Size (KB), CDF (%)\n", out);
	for (size_t i = 1; i <= table.blocks.count; i++) {
		held += table.blocks.items[i - 1].count;
		fprintf(out, "%zu, %.4f, %.4f\n", i, (double)table.block_size / 1024 * (double)i,
			100.0 / (double)table.total * (double)held);
	}
	table_release(&table);
}

struct section_row {
	const char *name;
	uint64_t start, end;
	uint64_t count, blocks;
};

static void row_add(struct section_row *row, const struct heat_block *block)
{
	row->count += block->count;
	row->blocks++;
}

/* A section may have any name, and a spreadsheet would run one that starts like a formula. */
static void put_cell(struct buffer *text, const char *name)
{
	struct buffer escaped = {0};

	escape_line(&escaped, span_of(name));
	for (size_t i = 0; i < escaped.count; i++) {
		if (strchr(i ? ",\"" : ",\"=+-@", escaped.items[i]))
			buffer_printf(text, "\\x%02x", escaped.items[i]);
		else
			buffer_put_char(text, escaped.items[i]);
	}
	buffer_release(&escaped);
}

static void put_row(struct buffer *text, const struct section_row *row, const struct table *table,
		    uint64_t mapped)
{
	uint64_t blocks = (row->end - 1) / table->block_size - row->start / table->block_size + 1;
	double used = (double)row->blocks / (double)blocks;
	double share_of_mapped = mapped ? (double)row->count / (double)mapped : 0;

	put_cell(text, row->name);
	buffer_printf(text, ", 0x%" PRIx64 ", 0x%" PRIx64 ", %.4f, %.4f, %.4f\n", row->start,
		      row->end, 100 * ((double)row->count / (double)table->total), 100 * used,
		      share_of_mapped * used);
}

/* A block goes to the lowest section that it overlaps, or, as in BOLT, ends just before. */
static uint64_t credit_sections(const struct table *table, struct section_row *rows, size_t count)
{
	uint64_t mapped = 0;
	size_t next = 0;

	ARRAY_EACH(block, table->blocks) {
		uint64_t address = block->index * table->block_size;

		while (next < count && address >= rows[next].end)
			next++;
		if (next == count || address + table->block_size < rows[next].start)
			continue;
		row_add(&rows[next], block);
		mapped += block->count;
	}
	return mapped;
}

/* BOLT marks the code that it took for hot with two symbols. */
static void put_hot_text(struct buffer *text, const struct image *image, const struct table *table,
			 uint64_t mapped)
{
	struct section_row row = {.name = "[hot text]"};

	if (!elf_symbol_vaddr(&image->binary.file, "__hot_start", &row.start) ||
	    !elf_symbol_vaddr(&image->binary.file, "__hot_end", &row.end) || row.start >= row.end)
		return;
	ARRAY_EACH(block, table->blocks)
		if (block->index * table->block_size - row.start < row.end - row.start)
			row_add(&row, block);
	put_row(text, &row, table, mapped);
}

void heat_write_sections(FILE *out, const struct view *view, const struct image *image,
			 const struct heat_settings *settings)
{
	if (!image->has_file)
		die("-f sections needs the file of %s; name it with -b", image->label.text);

	struct section_row *rows = xcalloc(image->sections.count, sizeof(*rows));
	struct buffer text = {0};
	struct table table;

	table_init(&table, view, image, settings);
	ARRAY_EACH(section, image->sections)
		rows[section - image->sections.items] =
			(struct section_row){.name = section->name,
					     .start = section->vaddr,
					     .end = section->vaddr + section->size};
	uint64_t mapped = credit_sections(&table, rows, image->sections.count);

	buffer_put(&text, "Section Name, Begin Address, End Address, Percentage Hotness, "
			  "Utilization Pct, Partition Score\n");
	for (size_t i = 0; i < image->sections.count; i++)
		put_row(&text, &rows[i], &table, mapped);
	put_hot_text(&text, image, &table, mapped);
	if (mapped < table.total)
		buffer_printf(&text, "[unmapped], 0x0, 0x0, %.4f, 0, 0\n",
			      100 * (double)(table.total - mapped) / (double)table.total);
	output_drain_and_release(out, &text);
	table_release(&table);
	free(rows);
}
