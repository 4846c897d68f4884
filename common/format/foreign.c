#include "format/foreign.h"

#include "base/io/input.h"
#include "base/memory.h"

#define NOT_READ ", which these tools do not read; "
#define ADD_UP_LLVM NOT_READ "add such files up with 'llvm-profdata merge"

/* These return the rest of a sentence that starts with the input's name, or NULL. */
static const char *known_by_magic(struct span start)
{
	static const struct {
		size_t offset;
		const char *magic, *verdict;
	} kinds[] = {
		{0, "\x1f\x8b", "is compressed; pipe it through zcat"},
		{0, "\x28\xb5\x2f\xfd", "is compressed; pipe it through zstdcat"},
		{0, "\xfd\x37zXZ", "is compressed; pipe it through xzcat"},
		{4, "1AY&SY", "is compressed; pipe it through bzcat"},
		{0, "\x04\x22\x4d\x18", "is compressed; pipe it through lz4cat"},
		{0, "PK\3\4", "is a zip archive; unpack it first"},
		{0, "\177ELF",
		 "is an ELF file, not a recording or a profile; a binary goes after -b"},
		{0, "\xff\xfe", "is UTF-16; convert it with 'iconv -f UTF-16'"},
		{0, "\xfe\xff", "is UTF-16; convert it with 'iconv -f UTF-16'"},
		/* "SPROF42" in LEB128, past the bytes that hold the variant. */
		{2, "\xd0\xb1\xf4\xc9\x94\xa8\x53",
		 "is LLVM's binary sample profile" ADD_UP_LLVM " --sample'"},
		{0, "\xfflprofi\x81", "is LLVM's instrumentation profile" ADD_UP_LLVM "'"},
		{0, "\x81rforpl\xff", "is LLVM's instrumentation profile" ADD_UP_LLVM "'"},
		{0, "<!DOCTYPE", "is a web page, not a recording or a profile"},
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (span_length(start) > kinds[i].offset &&
		    span_starts((struct span){start.at + kinds[i].offset, start.end},
				kinds[i].magic))
			return kinds[i].verdict;
	return NULL;
}

/* A magic of plain letters could also be a command's name in perf's text. */
static const char *known_as_binary(struct span start)
{
	enum {
		TAR_MAGIC_AT = 257
	};
	size_t controls = 0;

	for (const char *at = start.at; at < start.end; at++)
		controls += (uint8_t)*at < '\t' || ((uint8_t)*at > '\r' && (uint8_t)*at < '\033');
	/* Random bytes have one in twelve; text with a damaged line has a few. */
	if (controls <= 4 || controls <= span_length(start) / 32)
		return NULL;
	if (span_starts(start, "adcg"))
		return "is a profile for GCC (.afdo or .gcda)" NOT_READ
		       "give the recording or the counted profile that it was made from";
	if (span_length(start) > TAR_MAGIC_AT &&
	    span_starts((struct span){start.at + TAR_MAGIC_AT, start.end}, "ustar"))
		return "is a tar archive; unpack it first";
	return "is neither text nor perf.data";
}

/* Drops ":300" from the end. */
static bool drop_count(struct span *text)
{
	const char *end = text->end;

	while (!span_empty(*text) && is_digit(text->end[-1]))
		text->end--;
	return text->end < end && span_drop_suffix(text, ":");
}

/*
 * leaf:300:20          or, with its callers, [main:3 @ leaf]:300:20
 *  3.1: 10
 */
static bool is_llvm_text(struct span head, struct span body)
{
	bool has_total_and_head = drop_count(&head);

	has_total_and_head &= drop_count(&head);
	if (!has_total_and_head || span_empty(head) || is_digit(*head.at) ||
	    (span_find(head, " ") && !span_ends(head, "]")))
		return false;
	struct span location = span_take_until(&body, ':');

	return span_starts(location, " !") ||
	       (span_take(&location, " ") && span_has_only(location, ".0123456789"));
}

static const char *known_as_text(struct span start)
{
	struct span rest = start, first = span_take_line(&rest), second = span_take_line(&rest);

	if (has_lone_carriage_returns(start))
		return LONE_CARRIAGE_RETURNS;
	if (span_is(first, "---") && span_starts(second, "header:"))
		return "is YAML, BOLT's other form of profile" NOT_READ
		       "add such files up with merge-fdata";
	if (is_llvm_text(first, second))
		return "is LLVM's text sample profile" ADD_UP_LLVM " --sample'";
	return NULL;
}

void refuse_foreign(const char *name, struct span start)
{
	const char *verdict = known_by_magic(start);

	if (!verdict)
		verdict = known_as_binary(start);
	if (!verdict)
		verdict = known_as_text(start);
	if (verdict)
		die("%s %s", name, verdict);
}
