#include "compiler/sweep.h"

#include "binary/instruction.h"

enum {
	PAGE = 128,
	LONGEST_INSTRUCTION = 15,
};

/* The stubs that the linker makes are no part of the program. */
static bool is_swept(const struct elf_section *section, bool has_symbols)
{
	if (!(section->flags & SHF_EXECINSTR) || !section->bytes || !section->size)
		return false;
	return has_symbols ? strcmp(section->name, ".plt") != 0
			   : !span_starts(span_of(section->name), ".plt");
}

void sweep_init(struct sweep *code, const struct elf_file *file)
{
	const struct elf_file *unstripped = elf_file_unstripped(file);
	bool has_symbols = elf_section_typed(unstripped, SHT_SYMTAB);

	instruction_require_machine(file);
	*code = (struct sweep){file, .sweeping = PTHREAD_MUTEX_INITIALIZER};
	symbols_load(&code->symbols, unstripped, SHT_SYMTAB);
	ARRAY_EACH(section, file->sections) {
		if (!is_swept(section, has_symbols))
			continue;
		uint64_t start = section->vaddr, end = start + section->size;

		/* What precedes a section's first symbol is left out too: .plt.got, mostly. */
		if (has_symbols) {
			size_t first = symbols_from(&code->symbols, start);

			start = first < code->symbols.list.count
					? code->symbols.list.items[first].vaddr
					: end;
		}
		if (start < end)
			*ARRAY_PUSH(code->sections) = (struct sweep_section){
				start, end, section->bytes + (start - section->vaddr),
				xcalloc(end - start, 1),
				xcalloc((end - start) / PAGE + 1, sizeof(atomic_bool))};
	}
}

void sweep_release(struct sweep *code)
{
	ARRAY_EACH(section, code->sections) {
		free(section->marks);
		free(section->swept);
	}
	ARRAY_RELEASE(code->sections);
	symbols_release(&code->symbols);
}

static uint8_t mark_of(struct instruction instruction)
{
	switch (instruction.flow) {
	case FLOW_INVALID:
		return 0;
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
		return instruction.length | MARK_BARRIER | MARK_CALL;
	case FLOW_RETURN:
		return instruction.length | MARK_BARRIER | MARK_RETURN;
	case FLOW_JUMP:
		return instruction.length | MARK_BARRIER;
	default:
		return instruction.length;
	}
}

static void sweep_stretch(const struct sweep *code, struct sweep_section *section, uint64_t at,
			  uint64_t end)
{
	if (section->marks[at - section->start])
		return; /* a page beside this one needed it */
	while (at < end) {
		uint64_t offset = at - section->start;
		struct instruction instruction = instruction_decode(
			code->file->machine, section->bytes + offset, section->end - at, at);

		if (instruction.flow != FLOW_INVALID && !section->marks[offset])
			section->marks[offset] = mark_of(instruction);
		at += instruction.length;
	}
}

/* Sweeps the whole of each stretch between symbols that touches the page. */
static void sweep_page(struct sweep *code, struct sweep_section *section, size_t page)
{
	const struct symbol *symbols = code->symbols.list.items;
	uint64_t first = section->start + page * PAGE, end = MIN(first + PAGE, section->end);
	size_t next = symbols_from(&code->symbols, first + 1);
	uint64_t at = MAX(section->start, next ? symbols[next - 1].vaddr : 0);

	pthread_mutex_lock(&code->sweeping);
	for (; at < end; next++) {
		uint64_t stop = next < code->symbols.list.count ? symbols[next].vaddr : UINT64_MAX;

		sweep_stretch(code, section, at, MIN(stop, section->end));
		at = stop;
	}
	section->swept[page] = true;
	pthread_mutex_unlock(&code->sweeping);
}

static struct sweep_section *section_at(const struct sweep *code, uint64_t vaddr)
{
	ARRAY_EACH(section, code->sections)
		if (vaddr >= section->start && vaddr < section->end)
			return section;
	return NULL;
}

bool sweep_covers(const struct sweep *code, uint64_t vaddr)
{
	return section_at(code, vaddr);
}

static unsigned mark_in(struct sweep *code, struct sweep_section *section, uint64_t vaddr)
{
	uint64_t offset = vaddr - section->start;

	if (!atomic_load_explicit(&section->swept[offset / PAGE], memory_order_acquire))
		sweep_page(code, section, offset / PAGE);
	return section->marks[offset];
}

unsigned sweep_mark(struct sweep *code, uint64_t vaddr)
{
	struct sweep_section *section = section_at(code, vaddr);

	return section ? mark_in(code, section, vaddr) : 0;
}

uint64_t sweep_before(struct sweep *code, uint64_t vaddr)
{
	struct sweep_section *section = section_at(code, vaddr - 1);

	for (uint64_t at = vaddr - 1;
	     section && at >= section->start && vaddr - at <= LONGEST_INSTRUCTION && at; at--)
		if (mark_in(code, section, at))
			return at;
	return 0;
}

uint64_t sweep_call_before(struct sweep *code, uint64_t vaddr)
{
	uint64_t before = sweep_before(code, vaddr);

	return sweep_mark(code, before) & MARK_CALL ? before : 0;
}

bool sweep_runs_straight(struct sweep *code, uint64_t first, uint64_t last)
{
	struct sweep_section *section = section_at(code, first);

	if (!section || last < first || last >= section->end || !mark_in(code, section, first))
		return false;
	for (uint64_t at = first; at < last;) {
		unsigned mark = mark_in(code, section, at);

		if (mark & MARK_BARRIER)
			return false;
		at += mark ? mark & MARK_LENGTH : 1;
	}
	return mark_in(code, section, last);
}
