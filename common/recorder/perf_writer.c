#include "recorder/perf_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/io/output.h"
#include "base/names.h"
#include "recording/perf_data/format.h"

enum {
	NAME_ALIGNMENT = 64, /* of the strings in features */
};

/* The attribute as of Linux 4.1, which every perf since can read. */
struct event_attr {
	struct perf_attr start;
	uint8_t rest[PERF_ATTR_SIZE_VER5 - sizeof(struct perf_attr)];
};

/* All that comes before the records in the file form. */
struct file_start {
	struct file_header header;
	struct event_attr attr;
	struct perf_section ids;
};

static struct event_attr describe_event(const struct perf_writer *writer)
{
	struct perf_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct event_attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.period = 1000, /* as a frequency, which says that each sample has its own period */
		.sample_type = FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_PERIOD |
			       FIELD_BRANCH_STACK | (writer->has_chains ? FIELD_CALLCHAIN : 0),
		.flags = 1 << ATTR_INHERIT | 1 << ATTR_EXCLUDE_KERNEL |
			 1 << ATTR_EXCLUDE_HYPERVISOR | 1 << ATTR_FREQUENCY |
			 1 << ATTR_SAMPLE_ID_ALL,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
				      PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES |
				      PERF_SAMPLE_BRANCH_TYPE_SAVE,
	};

	return (struct event_attr){.start = attr};
}

static struct file_start describe_file(const struct perf_writer *writer)
{
	size_t attr_at = offsetof(struct file_start, attr);
	size_t attr_size = sizeof(struct file_start) - attr_at;

	return (struct file_start){
		.header.magic = {'P', 'E', 'R', 'F', 'I', 'L', 'E', '2'},
		.header.size = attr_at,
		.header.attr_entry_size = attr_size,
		.header.attrs = {.offset = attr_at, .size = attr_size},
		.header.data = {.offset = sizeof(struct file_start), .size = writer->data_size},
		.attr = describe_event(writer),
	};
}

#define PUT(out, object) buffer_put_span(out, BYTES_OF(&(object)))

static void put_word(struct buffer *out, uint64_t word)
{
	PUT(out, word);
}

static size_t padded_size(struct span text, size_t alignment)
{
	return (span_length(text) / alignment + 1) * alignment;
}

static void put_padded(struct buffer *out, struct span text, size_t alignment)
{
	buffer_put_span(out, text);
	for (size_t size = span_length(text); size < padded_size(text, alignment); size++)
		buffer_put_char(out, '\0');
}

static struct buffer *begin_record(struct perf_writer *writer, uint32_t type, uint16_t misc)
{
	struct perf_record_header header = {.type = type, .misc = misc};

	writer->record_start = writer->outlet.pending.count;
	PUT(&writer->outlet.pending, header);
	return &writer->outlet.pending;
}

static void end_record(struct perf_writer *writer)
{
	struct buffer *out = &writer->outlet.pending;
	uint16_t size = (uint16_t)(out->count - writer->record_start);

	memcpy(out->items + writer->record_start + offsetof(struct perf_record_header, size), &size,
	       sizeof(size));
	writer->data_size += size;
}

static bool can_rewind(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND) &&
	       lseek(fd, 0, SEEK_CUR) == 0;
}

void perf_writer_open(struct perf_writer *writer, FILE *out, bool has_chains)
{
	struct buffer *pending = &writer->outlet.pending;

	*writer = (struct perf_writer){.is_file = can_rewind(output_descriptor(out)),
				       .has_chains = has_chains};
	outlet_open(&writer->outlet, out);
	struct file_start start = describe_file(writer);

	if (writer->is_file) {
		PUT(pending, start);
		return;
	}
	PUT(pending, start.header.magic);
	put_word(pending, 2 * WORD);
	begin_record(writer, PERF_ATTR, 0);
	PUT(pending, start.attr);
	put_word(pending, 1); /* the event's id */
	end_record(writer);
}

/* A table of their places, and then the features, in the order of their bits. */
static uint64_t put_features(struct perf_writer *writer)
{
	struct buffer *out = &writer->outlet.pending;
	uint32_t name_size = NAME_ALIGNMENT;
	struct perf_section places[] = {{.size = writer->build_ids.count},
					{.size = sizeof(name_size) + name_size},
					{.size = 0}};
	uint64_t offset = sizeof(struct file_start) + writer->data_size + sizeof(places);

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		places[i].offset = offset;
		offset += places[i].size;
	}
	PUT(out, places);
	buffer_put_span(out, buffer_span(&writer->build_ids));
	PUT(out, name_size);
	put_padded(out, span_of("x86_64"), name_size);
	return 1 << FEATURE_BUILD_IDS | 1 << FEATURE_ARCHITECTURE | 1 << FEATURE_BRANCH_STACK;
}

void perf_writer_close(struct perf_writer *writer)
{
	struct file_start start = describe_file(writer);
	int fd = output_descriptor(writer->outlet.out);

	if (writer->is_file)
		start.header.features[0] = put_features(writer);
	buffer_release(&writer->build_ids);
	map_release(&writer->listed);
	outlet_close(&writer->outlet);
	if (writer->is_file && pwrite(fd, &start, sizeof(start), 0) != sizeof(start))
		die_system("cannot write the recording's header: %s", strerror(errno));
}

static void write_task(struct perf_writer *writer, uint32_t type, struct record_origin origin,
		       pid_t parent)
{
	struct buffer *out = begin_record(writer, type, 0);
	struct perf_task task = {.pid = origin.pid,
				 .parent_pid = parent,
				 .tid = origin.tid,
				 .parent_tid = parent,
				 .time = origin.time};

	PUT(out, task);
	PUT(out, origin);
	end_record(writer);
}

void perf_write_fork(struct perf_writer *writer, struct record_origin child, pid_t parent)
{
	write_task(writer, PERF_FORK, child, parent);
}

void perf_write_exit(struct perf_writer *writer, struct record_origin origin, pid_t parent)
{
	write_task(writer, PERF_EXIT, origin, parent);
}

void perf_write_name(struct perf_writer *writer, struct record_origin origin, const char *name,
		     bool is_exec)
{
	struct buffer *out = begin_record(writer, PERF_COMM, is_exec ? MISC_COMM_EXEC : 0);

	PUT(out, origin.pid);
	PUT(out, origin.tid);
	put_padded(out, span_of(name), WORD);
	PUT(out, origin);
	end_record(writer);
}

/* perf's build_id_event. */
static void list_build_id(struct perf_writer *writer, const struct code_mapping *mapping)
{
	const struct build_id *id = &mapping->build_id;
	uint64_t hash = hash_bytes(mapping->path.at, span_length(mapping->path)) +
			hash_bytes(id, sizeof(*id));
	struct {
		struct perf_record_header header;
		int32_t machine;
		uint8_t bytes[BUILD_ID_MAX];
		uint32_t size;
	} entry = {.machine = -1, .size = id->size};

	if ((*map_insert(&writer->listed, hash))++)
		return;
	entry.header.misc = PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE;
	entry.header.size = (uint16_t)(sizeof(entry) + padded_size(mapping->path, NAME_ALIGNMENT));
	memcpy(entry.bytes, id->bytes, BUILD_ID_MAX);
	PUT(&writer->build_ids, entry);
	put_padded(&writer->build_ids, mapping->path, NAME_ALIGNMENT);
}

void perf_write_mapping(struct perf_writer *writer, struct record_origin origin,
			const struct code_mapping *mapping)
{
	uint32_t id_size = mapping->build_id.size;
	struct buffer *out = begin_record(
		writer, PERF_MMAP2, PERF_RECORD_MISC_USER | (id_size ? MISC_MMAP_BUILD_ID : 0));

	PUT(out, origin.pid);
	PUT(out, origin.tid);
	put_word(out, mapping->start);
	put_word(out, mapping->end - mapping->start);
	put_word(out, mapping->offset);
	if (id_size) {
		PUT(out, id_size);
		PUT(out, mapping->build_id.bytes);
	} else {
		PUT(out, mapping->device_major);
		PUT(out, mapping->device_minor);
		put_word(out, mapping->inode);
		put_word(out, 0); /* its generation */
	}
	PUT(out, mapping->protection);
	PUT(out, mapping->flags);
	put_padded(out, mapping->path, WORD);
	PUT(out, origin);
	end_record(writer);
	if (id_size && writer->is_file)
		list_build_id(writer, mapping);
}

void perf_write_sample(struct perf_writer *writer, struct record_origin origin, uint64_t period,
		       const struct branch_stack *stack)
{
	struct buffer *out = begin_record(writer, PERF_SAMPLE, PERF_RECORD_MISC_USER);
	uint64_t ip = stack->entries[stack->count - 1].to;

	put_word(out, ip);
	PUT(out, origin);
	put_word(out, period);
	if (writer->has_chains) {
		put_word(out, 2 + stack->caller_count);
		put_word(out, PERF_CONTEXT_USER);
		put_word(out, ip);
		for (size_t i = 0; i < stack->caller_count; i++)
			put_word(out, stack->callers[i]);
	}
	put_word(out, stack->count);
	char *to = buffer_reserve(out, stack->count * sizeof(*stack->entries));

	for (size_t i = stack->count; i--; to += sizeof(*stack->entries))
		memcpy(to, &stack->entries[i], sizeof(*stack->entries));
	buffer_commit(out, to);
	end_record(writer);
	/* Our records are in order already, so a reader need not hold any back to sort them. */
	begin_record(writer, PERF_FINISHED_ROUND, 0);
	end_record(writer);
}
