#include "recording/perf_script/buildid_list.h"

#include <inttypes.h>

struct reader {
	struct input *in;
	struct modules *modules;
	bool strict;
	uint64_t skipped, first_skipped;
};

static bool is_path(struct span text)
{
	return span_starts(text, "/") || span_starts(text, "[");
}

/*
 * 5eed0123456789ab                         /opt/demo/my lib/libwork.so (deleted)
 *                                          /opt/demo/tool
 * c0ffee00112233445566778899aabbccddeeff01 ffffffff81000000 ffffffff823fbb20 [kernel.kallsyms]
 * c0ffee00112233445566778899aabbccddeeff01
 */
bool buildid_list_parse(struct span line, struct build_id *id, struct span *path)
{
	struct span rest = span_trim(line);
	uint64_t start, end;

	*id = (struct build_id){0};
	if (span_has_nul(line) || span_find(line, "\r"))
		return false;
	if (!is_path(rest)) {
		struct span word = span_take_word(&rest);

		if (span_length(word) < 8 || !build_id_parse(word, id))
			return false;
	}
	*path = span_trim(rest);
	if (span_to_hex(span_take_word(&rest), &start) && span_to_hex(span_take_word(&rest), &end))
		*path = span_trim(rest);
	if (span_empty(*path))
		*path = span_of(KERNEL_PATH);
	*path = module_path_of(*path);
	/* perf's own remarks, such as "[ perf record: ... ]", are no module. */
	return id->size || (is_path(*path) && !span_starts(*path, "[ "));
}

static void read_line(void *context, struct span line)
{
	struct reader *reader = context;
	struct build_id id;
	struct span path;

	if (span_empty(span_trim(line)) || *line.at == '#')
		return;
	/* A line with CRs in it is rather many, and is complained of as it stands. */
	if (!span_find(line, "\r"))
		input_require_whole_line(reader->in);
	if (buildid_list_parse(line, &id, &path))
		modules_append(reader->modules,
			       span_of(span_is(path, KERNEL_PATH) ? "_text" : SPACE_FILE), &id,
			       path);
	else if (reader->strict)
		die("expected a build id and a path, as 'perf buildid-list' prints them");
	else if (!reader->skipped++)
		reader->first_skipped = reader->in->line;
}

void buildid_list_read(struct input *in, struct modules *modules, bool strict)
{
	struct reader reader = {.in = in, .modules = modules, .strict = strict};

	input_each_line(in, read_line, NULL, &reader);
	if (reader.skipped > modules->list.count)
		die("%s:%" PRIu64
		    ": expected a build id and a path, as 'perf buildid-list' prints them",
		    in->name, reader.first_skipped);
	if (reader.skipped)
		warning("skipped %" PRIu64 " line%s; the first is %s:%" PRIu64
			": it is not a build id and a path",
			reader.skipped, plural(reader.skipped), in->name, reader.first_skipped);
}
