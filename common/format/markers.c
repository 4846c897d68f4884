#include "format/counted.h"

#include "base/message.h"

bool markers_note(struct markers *markers, struct span line)
{
	struct span word = span_take_word(&line);

	if (span_is(word, "#end"))
		markers->ends++;
	if (!span_take(&word, "#pa/") && !span_drop_suffix(&word, "#pa"))
		return false;
	if (!span_empty(word) && !span_is(word, "1"))
		die("format version '%s' is not one that this release reads; it reads version 1",
		    printable_span(word));
	markers->starts++;
	return true;
}

void markers_check(const struct markers *markers, const char *input_name)
{
	if (markers->starts > markers->ends)
		die("%s is not whole: it has no '#end' line, so its writer failed or it was cut short",
		    input_name);
}
