#include "compiler/routine.h"

#include "binary/probes.h"

struct routine *routines_add(struct routines *routines, struct span name)
{
	uint32_t number = names_add(&routines->names, name);

	if (number == routines->list.count) {
		struct routine *routine = xmalloc(sizeof(*routine));

		*routine = (struct routine){names_string(&routines->names, number), number,
					    .guid = guid_of(name)};
		*ARRAY_PUSH(routines->list) = routine;
	}
	return routines->list.items[number];
}

void routines_release(struct routines *routines)
{
	ARRAY_EACH(routine, routines->list)
		free(*routine);
	ARRAY_RELEASE(routines->list);
	names_release(&routines->names);
}

static struct span without_numbered(struct span name, const char *suffix)
{
	const char *dot = memrchr(name.at, '.', span_length(name));
	struct span front = {name.at, dot ? dot : name.at};

	return span_drop_suffix(&front, suffix) ? front : name;
}

struct span name_trimmed(struct span name)
{
	return without_numbered(without_numbered(name, ".llvm"), ".part");
}

struct span name_of_owner(const char *symbol)
{
	static const char *const pieces[] = {".cleanup", ".destroy", ".resume", ".cold", ".warm"};
	struct span name = span_of(symbol);

	for (size_t i = 0; i < COUNT_OF(pieces); i++)
		span_drop_suffix(&name, pieces[i]);
	return name_trimmed(name);
}
