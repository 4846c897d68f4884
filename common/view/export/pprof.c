/*
 * pprof's profile.proto, in gzip. A message is a run of fields, each with its number and then a
 * varint or some bytes. Strings are given by their place in one table, and ids count from 1.
 */
#include "view/export/export.h"

#include <zlib.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/io/output.h"
#include "format/signed_count.h"
#include "profile/event_name.h"

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING, PROFILE_COMMENT = 13 };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_END, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINED };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_MANGLED, FUNCTION_FILE, FUNCTION_FIRST_LINE };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2, WIRE_BITS = 3 };
/* clang-format on */

struct pprof {
	struct export *export;
	struct buffer profile, message, part; /* each goes into the one before */
	struct names functions;		      /* each a source_frame with no line */
	struct map mappings;		      /* from the address of an image to its id */
	struct map commands;		      /* from a command's string to its location's id */
	uint64_t locations;
};

static void put_number(struct buffer *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_put_uleb128(message, field << WIRE_BITS | WIRE_VARINT);
	buffer_put_uleb128(message, value);
}

/* Empties `bytes`. */
static void put_bytes(struct buffer *message, unsigned field, struct buffer *bytes)
{
	buffer_put_uleb128(message, field << WIRE_BITS | WIRE_BYTES);
	buffer_put_uleb128(message, bytes->count);
	buffer_put_span(message, buffer_span(bytes));
	bytes->count = 0;
}

static uint32_t string_number(struct pprof *pprof, const char *text)
{
	return names_add(&pprof->export->strings, span_of(text));
}

static void end_message(struct pprof *pprof, unsigned field)
{
	put_bytes(&pprof->profile, field, &pprof->message);
}

static bool counts_nanoseconds(const struct export *export)
{
	const struct names *events = &export->view->profile.events[export->view->measured].names;

	ARRAY_EACH(event, events->texts)
		if (!span_is(event_essence(*event), "cpu-clock") &&
		    !span_is(event_essence(*event), "task-clock"))
			return false;
	return export->measure == EXPORT_PERIODS && events->texts.count;
}

/* Go's compiler takes only these two types, so a comment says what else the counts may be. */
static void put_sample_type(struct pprof *pprof)
{
	static const char *const comments[] = {
		[EXPORT_PERIODS] = "Each sample counts as its period.",
		[EXPORT_BYTES] = "The counts are bytes of code executed.",
		[EXPORT_CALLS] = "The counts are calls.",
	};
	const char *comment = comments[pprof->export->measure];
	bool is_time = counts_nanoseconds(pprof->export);

	put_number(&pprof->message, VALUE_TYPE, string_number(pprof, is_time ? "cpu" : "samples"));
	put_number(&pprof->message, VALUE_UNIT,
		   string_number(pprof, is_time ? "nanoseconds" : "count"));
	end_message(pprof, PROFILE_SAMPLE_TYPE);
	if (comment && !is_time)
		put_number(&pprof->profile, PROFILE_COMMENT, string_number(pprof, comment));
}

/* As if it were loaded at its link-time addresses, which lets pprof disassemble it. */
static void put_extent(struct buffer *mapping, const struct elf_file *file)
{
	ARRAY_EACH(segment, file->segments) {
		if (segment->executable) {
			put_number(mapping, MAPPING_START, segment->vaddr);
			put_number(mapping, MAPPING_END, segment->vaddr + segment->memory_size);
			put_number(mapping, MAPPING_OFFSET, segment->file_off);
			return;
		}
	}
}

static void put_mapping(struct pprof *pprof, struct image *image)
{
	const struct view *view = pprof->export->view;
	const struct build_id *id = &modules_at(&view->profile.modules, image->module)->id;
	const char *path = image_path(image, view);
	struct buffer *mapping = &pprof->message;
	uint64_t number = pprof->mappings.count + 1;

	*map_insert(&pprof->mappings, (uintptr_t)image) = number;
	put_number(mapping, MAPPING_ID, number);
	put_extent(mapping, &image->binary.file);
	put_number(mapping, MAPPING_FILE, string_number(pprof, *path ? path : image->label.text));
	if (id->size)
		put_number(mapping, MAPPING_BUILD_ID,
			   string_number(pprof, build_id_format(id).text));
	put_number(mapping, MAPPING_HAS_FUNCTIONS, true);
	for (unsigned flag = MAPPING_HAS_FILES; flag <= MAPPING_HAS_INLINED; flag++)
		put_number(mapping, flag, image->binary.dwarf != NULL);
	end_message(pprof, PROFILE_MAPPING);
}

/* pprof takes the first for the program. */
static void put_mappings(struct pprof *pprof)
{
	const struct view *view = pprof->export->view;
	struct image *first = view->images.items[0];

	ARRAY_EACH(image, view->images)
		if (!first->named && (*image)->has_file &&
		    (!first->has_file || (*image)->count > first->count))
			first = *image;
	put_mapping(pprof, first);
	ARRAY_EACH(image, view->images)
		if (*image != first)
			put_mapping(pprof, *image);
}

static void put_line(struct pprof *pprof, struct source_frame frame)
{
	put_number(&pprof->part, LINE_NUMBER, frame.line);
	frame.line = 0;
	put_number(&pprof->part, LINE_FUNCTION, names_add(&pprof->functions, BYTES_OF(&frame)) + 1);
	put_bytes(&pprof->message, LOCATION_LINE, &pprof->part);
}

/* Its lines run from the innermost out. */
static void put_location(struct pprof *pprof, const struct export_site *site)
{
	struct buffer *location = &pprof->message;

	put_number(location, LOCATION_ID, ++pprof->locations);
	if (site->image)
		put_number(location, LOCATION_MAPPING,
			   *map_insert(&pprof->mappings, (uintptr_t)site->image));
	if (site->vaddr != OUTSIDE)
		put_number(location, LOCATION_ADDRESS, site->vaddr);
	for (size_t i = site->depth; i--;)
		put_line(pprof, pprof->export->frames.items[site->first + i]);
	end_message(pprof, PROFILE_LOCATION);
}

static uint64_t location_of_command(struct pprof *pprof, const char *command)
{
	uint32_t name = string_number(pprof, command);
	uint64_t *id = map_insert(&pprof->commands, name);

	if (!*id) {
		put_number(&pprof->message, LOCATION_ID, *id = ++pprof->locations);
		put_line(pprof, (struct source_frame){.name = name});
		end_message(pprof, PROFILE_LOCATION);
	}
	return *id;
}

/* Its locations run from the innermost out too. */
static void put_sample(struct pprof *pprof, const struct call_path *path)
{
	const uint32_t *sites = call_path_sites(&pprof->export->paths, path);
	uint64_t root = *path->command ? location_of_command(pprof, path->command) : 0;

	for (size_t i = path->depth; i--;)
		buffer_put_uleb128(&pprof->part, sites[i] + 1);
	if (root)
		buffer_put_uleb128(&pprof->part, root);
	put_bytes(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
	put_number(&pprof->message, SAMPLE_VALUE, path->count);
	end_message(pprof, PROFILE_SAMPLE);
}

/* Were a plain name given as the mangled one too, pprof would cut out what it has in brackets. */
static void put_functions(struct pprof *pprof)
{
	struct buffer *function = &pprof->message;
	struct source_frame frame;

	for (size_t i = 0; i < pprof->functions.texts.count; i++) {
		memcpy(&frame, pprof->functions.texts.items[i].at, sizeof(frame));
		put_number(function, FUNCTION_ID, i + 1);
		put_number(function, FUNCTION_NAME, frame.name);
		put_number(function, FUNCTION_MANGLED, frame.mangled);
		put_number(function, FUNCTION_FILE, frame.path);
		put_number(function, FUNCTION_FIRST_LINE, frame.first_line);
		end_message(pprof, PROFILE_FUNCTION);
	}
}

/* They must be UTF-8. Backslashes stay, since Go matches names that have them. */
static void put_strings(struct pprof *pprof)
{
	ARRAY_EACH(string, pprof->export->strings.texts) {
		for (struct span rest = *string; !span_empty(rest);) {
			struct span piece = span_take_until(&rest, '\\');

			escape_message(&pprof->message, piece);
			buffer_put(&pprof->message, piece.end < string->end ? "\\" : "");
		}
		end_message(pprof, PROFILE_STRING);
	}
}

static void write_gzip(FILE *out, struct span bytes)
{
	enum {
		GZIP_WINDOW = 16 + MAX_WBITS,
		MEMORY_LEVEL = 8,
		STEP = 1 << 20
	};
	struct buffer packed = {0};
	z_stream stream = {0};

	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		die_system("out of memory");
	for (int status = Z_OK; status != Z_STREAM_END; output_drain(out, &packed)) {
		stream.next_in = (Bytef *)bytes.at;
		stream.avail_in = (uInt)MIN(span_length(bytes), STEP);
		stream.next_out = (Bytef *)buffer_reserve(&packed, STEP);
		stream.avail_out = STEP;
		status = deflate(&stream, span_length(bytes) > STEP ? Z_NO_FLUSH : Z_FINISH);
		bytes.at = (const char *)stream.next_in;
		buffer_commit(&packed, (const char *)stream.next_out);
	}
	deflateEnd(&stream);
	buffer_release(&packed);
}

void export_write_pprof(FILE *out, struct export *export)
{
	struct pprof pprof = {.export = export};
	uint64_t total = 0;

	ARRAY_EACH(path, export->paths.list)
		weight_add(&total, path->count);
	require_signed_count(total, "pprof");
	put_sample_type(&pprof);
	put_mappings(&pprof);
	ARRAY_EACH(site, export->sites)
		put_location(&pprof, site);
	ARRAY_EACH(path, export->paths.list)
		put_sample(&pprof, path);
	put_functions(&pprof);
	put_strings(&pprof);
	write_gzip(out, buffer_span(&pprof.profile));
	buffer_release(&pprof.profile);
	buffer_release(&pprof.message);
	buffer_release(&pprof.part);
	names_release(&pprof.functions);
	map_release(&pprof.mappings);
	map_release(&pprof.commands);
}
