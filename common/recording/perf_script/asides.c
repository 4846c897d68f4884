#include "recording/perf_script/asides.h"

#include "recording/perf_script/brstack.h"
#include "recording/perf_script/line.h"

bool aside_is_label(struct span word)
{
	return span_is(word, "insn:") || span_is(word, "ilen:") || span_is(word, "IPC:") ||
	       span_is(word, "metric:") || span_starts(word, "ABI:");
}

const char *aside_find_label(struct span text)
{
	for (struct span word; !span_empty(word = span_take_word(&text));)
		if (aside_is_label(word))
			return word.at;
	return text.end;
}

bool aside_is_source_code(struct span line)
{
	uint64_t number;

	return span_take(&line, "|") && span_take_decimal(&line, &number) &&
	       (span_empty(line) || is_blank(*line.at));
}

/* "4K" or "N/A" */
static bool is_page_size(struct span word)
{
	struct span unit = word;
	uint64_t size;

	return span_is(word, "N/A") || (span_take_decimal(&unit, &size) && span_length(unit) == 1 &&
					span_has_only(unit, "KMGT"));
}

/*
 * Each part may be missing: registers, the stack, the instruction, phys_addr, page sizes and ipc.
 *  ABI:2    AX:0x27fe54  0x401240/0x401100/P/-/-/2/  insn: 48 89 e5       1a2b3c4d0 N/A 4K
 */
static bool take_last_columns(struct span text, struct span *stack)
{
	const char *entry = brstack_find(text);
	struct span rest = text, word = span_take_word(&rest);
	uint64_t physical;

	*stack = (struct span){entry ? entry : text.end, text.end};
	if (word.at == entry || aside_is_label(word))
		return true;
	if (span_to_hex(word, &physical))
		word = span_take_word(&rest);
	while (is_page_size(word))
		word = span_take_word(&rest);
	return span_empty(word) || span_is(word, "IPC:");
}

/* "app.c:12", "??:0" or "libc.so.6[27249]" */
static bool is_source_position(struct span word)
{
	struct span name = word;

	while (!span_empty(name) && is_digit(name.end[-1]))
		name.end--;
	return (name.end < word.end && span_length(name) > 1 && span_ends(name, ":")) ||
	       (span_ends(word, "]") && !span_starts(word, "[0"));
}

bool aside_take_source_line(struct span line, struct span *stack)
{
	if (!span_take(&line, "  ") || span_starts(line, " ") ||
	    !is_source_position(span_take_word(&line)))
		return false;
	span_take(&line, " (inlined)");
	return take_last_columns(line, stack);
}

bool aside_take_chain_end(struct span line, struct span next, struct span *stack)
{
	struct span rest = line, word = span_take_word(&rest);

	if (span_empty(word) || !is_blank(*line.at) ||
	    (script_is_frame(next) && !aside_is_label(word) && !script_is_stack(line)))
		return false;
	return take_last_columns(line, stack);
}
