#include "recording/perf_data/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "recording/readers.h"

enum {
	PIPE_HEADER_SIZE = 16,
	SECTION_LIMIT = 256 << 20,
	TAIL_STEP = 1 << 20,
	/* perf can leave behind the start of a feature that it failed to write. */
	STRAY_BYTES_LIMIT = 64,
};

static bool has_own_byte_order(struct span start)
{
	return span_starts(start, PERF_MAGIC) || span_starts(start, "PERFFILE");
}

static bool has_magic(struct span start)
{
	return has_own_byte_order(start) || span_starts(start, "2ELIFREP");
}

bool perf_data_recognize(struct input *in)
{
	if (!in->is_directory)
		return has_magic(input_peek(in, MAGIC_SIZE));
	char magic[MAGIC_SIZE] = "";
	int fd = openat(in->fd, "data", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return false;
	ssize_t got = pread(fd, magic, sizeof(magic), 0);

	close(fd);
	return has_magic((struct span){magic, magic + MAX(got, 0)});
}

static struct input *open_member(struct perf_file *file, const struct input *directory,
				 const char *name)
{
	struct input *member = xcalloc(1, sizeof(*member));

	*ARRAY_PUSH(file->members) = member;
	input_open(member, xasprintf("%s/%s", directory->path, name));
	if (!member->is_file)
		die("%s: not a regular file", member->name);
	return member;
}

static struct perf_extent *add_extent(struct perf_file *file, struct input *in)
{
	struct perf_extent *extent = ARRAY_PUSH(file->extents);

	*extent = (struct perf_extent){.pipe = in->is_file ? NULL : in,
				       .fd = in->fd,
				       .name = in->name,
				       .start = 0,
				       .end = UINT64_MAX,
				       .file_size = in->size};
	return extent;
}

static int is_thread_file(const struct dirent *entry)
{
	struct span name = span_of(entry->d_name);
	uint64_t number;

	return span_take(&name, "data.") && span_to_decimal(name, &number);
}

static void add_thread_files(struct perf_file *file, const struct input *directory)
{
	file->listed = scandir(directory->path, &file->listing, is_thread_file, versionsort);
	if (file->listed < 0)
		die_errno("cannot list %s", directory->name);
	for (int i = 0; i < file->listed; i++) {
		struct input *member = open_member(file, directory, file->listing[i]->d_name);

		add_extent(file, member)->unfinished = file->extents.items[0].unfinished;
	}
}

static bool read_section(const struct perf_file *file, struct perf_section section,
			 struct buffer *bytes)
{
	bytes->count = 0;
	return section.size <= SECTION_LIMIT &&
	       perf_extent_read(file->extents.items, section.offset, section.size, bytes) ==
		       section.size;
}

static void claim_section(struct perf_file *file, struct perf_section section)
{
	uint64_t end = section.offset;

	weight_add(&end, section.size);
	if (section.size)
		file->claimed_size = MAX(file->claimed_size, end);
}

/* Each entry is an attribute of any size, then the section of its ids. */
static void read_attrs(struct perf_file *file, const struct file_header *header,
		       struct perf_events *events)
{
	const char *name = file->extents.items[0].name;
	uint64_t id_bytes = 0;
	struct perf_section ids;
	struct span attr;

	if (header->attr_entry_size <= sizeof(ids) ||
	    !read_section(file, header->attrs, &file->section))
		die("%s: cut or damaged: cannot read the list of events", name);
	struct span entries = buffer_span(&file->section);

	while (bytes_split(&entries, 1, header->attr_entry_size - sizeof(ids), &attr) &&
	       BYTES_TAKE(&entries, &ids)) {
		if (!read_section(file, ids, &file->ids) || (id_bytes += ids.size) > SECTION_LIMIT)
			die("%s: cut or damaged: cannot read an event's ids", name);
		claim_section(file, ids);
		perf_events_add(events, attr, buffer_span(&file->ids));
	}
}

/* After the records stands a section for each feature that the header's bitmap has. */
static struct span read_feature(struct perf_file *file, const struct file_header *header,
				unsigned feature)
{
	uint64_t bit = UINT64_C(1) << feature;
	uint64_t before = (uint64_t)__builtin_popcountll(header->features[0] & (bit - 1));
	struct perf_section place = {file->extents.items[0].end + before * sizeof(place),
				     sizeof(place)};

	if (!(header->features[0] & bit))
		return (struct span){0};
	if (read_section(file, place, &file->section)) {
		memcpy(&place, file->section.items, sizeof(place));
		if (read_section(file, place, &file->section))
			return buffer_span(&file->section);
	}
	file->lacks_features = true;
	return (struct span){0};
}

/* The feature holds records that lack only their type. */
static void keep_build_ids(struct perf_file *file, struct span feature)
{
	const uint32_t type = PERF_BUILD_ID;
	struct perf_record record;

	while (perf_record_take(&feature, &record)) {
		memcpy((char *)record.whole.at, &type, sizeof(type));
		buffer_put_span(&file->build_ids, record.whole);
	}
}

static void claim_features(struct perf_file *file, const struct file_header *header)
{
	struct perf_section table = {.offset = file->extents.items[0].end}, feature;

	for (size_t i = 0; i < FEATURE_WORDS; i++)
		table.size += (uint64_t)__builtin_popcountll(header->features[i]) * sizeof(feature);
	claim_section(file, table);
	read_section(file, table, &file->section);
	for (struct span rest = buffer_span(&file->section); BYTES_TAKE(&rest, &feature);)
		claim_section(file, feature);
}

/* What no section claims would go unread. Zeros are only padding, as from dd or a crash. */
static void check_tail(struct perf_file *file)
{
	const struct perf_extent *extent = file->extents.items;
	uint64_t size = extent->file_size - file->claimed_size;
	bool is_padding = true;

	for (uint64_t at = file->claimed_size; is_padding && at < extent->file_size;
	     at += TAIL_STEP) {
		read_section(file, (struct perf_section){at, TAIL_STEP}, &file->section);
		const char *magic = span_find(buffer_span(&file->section), PERF_MAGIC);

		if (magic)
			perf_extent_refuse_joined(extent,
						  at + (uint64_t)(magic - file->section.items));
		ARRAY_EACH(byte, file->section)
			is_padding &= !*byte;
	}
	file->stray_bytes = is_padding ? 0 : size;
	if (file->stray_bytes > STRAY_BYTES_LIMIT)
		die("%s: %" PRIu64 " bytes follow the recording, which ends at byte %" PRIu64
		    "; was something appended to it?",
		    extent->name, size, file->claimed_size);
}

static void read_file_mode(struct perf_file *file, const struct file_header *header,
			   struct perf_events *events)
{
	struct perf_extent *extent = file->extents.items;

	if (header->features[0] >> FEATURE_DIRECTORY & 1 && !file->members.count)
		die("%s: only the first part of a 'perf record --threads' recording; name its directory",
		    extent->name);
	/* A file's names and build ids come last, so one that arrives through a pipe is saved
	 * first. */
	if (extent->pipe)
		file->spool = perf_extent_spool(extent, span_of(""));
	read_attrs(file, header, events);
	if (header->data.offset > INT64_MAX || header->data.size > INT64_MAX)
		die("%s: damaged: the header gives the records an impossible place", extent->name);
	extent->start = header->data.offset;
	/* perf fills in the size, and writes the features, when it stops. */
	extent->unfinished = !header->data.size;
	if (extent->unfinished)
		return;
	extent->end = extent->start + header->data.size;
	perf_events_name_all(events, read_feature(file, header, FEATURE_EVENT_NAMES));
	keep_build_ids(file, read_feature(file, header, FEATURE_BUILD_IDS));
	claim_section(file, header->attrs);
	claim_section(file, header->data);
	claim_section(file, header->event_types);
	claim_features(file, header);
	file->lacks_features |= file->claimed_size > extent->file_size;
	if (!file->lacks_features)
		check_tail(file);
}

static void read_header(struct perf_file *file, struct input *in, struct perf_events *events)
{
	struct perf_extent *extent = add_extent(file, in);
	struct file_header header = {0};
	struct span start = input_peek(in, sizeof(header));

	if (span_starts(start, "2ELIFREP"))
		die("%s: recorded in the other byte order; pipe in: " PERF_SCRIPT_ADVICE, in->name);
	if (!has_own_byte_order(start))
		die("%s: not a perf.data file", in->name);
	memcpy(&header, start.at, MIN(sizeof(header), span_length(start)));
	if (header.size == PIPE_HEADER_SIZE && span_length(start) >= PIPE_HEADER_SIZE) {
		input_skip(in, PIPE_HEADER_SIZE);
		extent->start = PIPE_HEADER_SIZE;
		return;
	}
	if (span_length(start) < sizeof(header) ||
	    header.size < offsetof(struct file_header, features))
		die("%s: cut or damaged: cannot read the header", in->name);
	if (header.size < sizeof(header))
		memset(header.features, 0, sizeof(header.features));
	read_file_mode(file, &header, events);
}

void perf_file_open(struct perf_file *file, struct input *in, struct perf_events *events)
{
	if (!in->is_directory) {
		read_header(file, in, events);
		return;
	}
	read_header(file, open_member(file, in, "data"), events);
	add_thread_files(file, in);
}

void perf_file_release(struct perf_file *file)
{
	ARRAY_EACH(member, file->members) {
		char *path = (char *)(*member)->path;

		input_release(*member);
		free(path);
		free(*member);
	}
	for (int i = 0; i < file->listed; i++)
		free(file->listing[i]);
	free(file->listing);
	if (file->spool)
		fclose(file->spool);
	ARRAY_RELEASE(file->members);
	ARRAY_RELEASE(file->extents);
	buffer_release(&file->build_ids);
	buffer_release(&file->section);
	buffer_release(&file->ids);
}
