#include "view/heat_tables.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/output.h"

enum {
	DEFAULT_BLOCK_SIZE = 64
};

struct table {
	uint64_t block_size, total;
	ARRAY(struct code_run) runs;
	heat_block_list blocks;
};

/*
 * A run that is not in the binary's code, as BOLT meets it in pre-aggregated text: at the address
 * that such text gave it, or at 0 if a branch left the binary for it.
 */
static bool outside_run(const struct view *view, const struct image *image,
			const struct record *record, struct code_run *run)
{
	uint32_t module = record_run(record, view->measure, run);
	uint64_t address;

	if (module && view->by_module[module] == image)
		return !image_address(image, module, run->start, &address) &&
		       !image->target.modules[module].in_file_offsets && run->start <= UINT32_MAX;
	*run = (struct code_run){.count = record->count};
	return record->type == RECORD_TRACE && view->measure == MEASURE_BYTES && record->count &&
	       record->run != RUN_UNKNOWN && view->by_module[record->from_module] == image &&
	       view->by_module[record->to_module] != image;
}

static void table_init(struct table *table, const struct view *view, const struct image *image,
		       const struct heat_settings *settings)
{
	struct code_run outside;

	*table = (struct table){settings->block_size ? settings->block_size : DEFAULT_BLOCK_SIZE};
	ARRAY_EACH(run, image->runs)
		*ARRAY_PUSH(table->runs) = *run;
	ARRAY_EACH(record, view->profile.records)
		if (outside_run(view, image, record, &outside))
			*ARRAY_PUSH(table->runs) = outside;
	ARRAY_SORT(table->runs, code_run_compare);
	ARRAY_EACH(run, table->runs)
		if (heat_admits(settings, run->start))
			blocks_add(&table->blocks, table->block_size, run, UINT64_MAX);
	ARRAY_EACH(block, table->blocks)
		table->total = count_add(table->total, block->count);
}

static void table_release(struct table *table)
{
	ARRAY_RELEASE(table->runs);
	ARRAY_RELEASE(table->blocks);
}

static int higher_count_first(const void *left, const void *right)
{
	const struct heat_block *a = left, *b = right;

	return COMPARE(b->count, a->count);
}

void heat_write_cumulative(FILE *out, const struct view *view, const struct image *image,
			   const struct heat_settings *settings)
{
	struct table table;
	uint64_t held = 0;

	table_init(&table, view, image, settings);
	ARRAY_SORT(table.blocks, higher_count_first);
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
	struct section_row row = {"[hot text]"};

	if (!elf_symbol_vaddr(&image->file, "__hot_start", &row.start) ||
	    !elf_symbol_vaddr(&image->file, "__hot_end", &row.end) || row.start >= row.end)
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
	section_list sections = image_code_sections(image);
	struct section_row *rows = xcalloc(sections.count, sizeof(*rows));
	struct buffer text = {0};
	struct table table;

	table_init(&table, view, image, settings);
	ARRAY_EACH(section, sections)
		rows[section - sections.items] = (struct section_row){
			section->name, section->vaddr, section->vaddr + section->size};
	uint64_t mapped = credit_sections(&table, rows, sections.count);

	buffer_put(&text, "Section Name, Begin Address, End Address, Percentage Hotness, "
			  "Utilization Pct, Partition Score\n");
	for (size_t i = 0; i < sections.count; i++)
		put_row(&text, &rows[i], &table, mapped);
	put_hot_text(&text, image, &table, mapped);
	if (mapped < table.total)
		buffer_printf(&text, "[unmapped], 0x0, 0x0, %.4f, 0, 0\n",
			      100 * (double)(table.total - mapped) / (double)table.total);
	output_drain(out, &text);
	buffer_release(&text);
	table_release(&table);
	free(rows);
	ARRAY_RELEASE(sections);
}
