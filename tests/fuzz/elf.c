/* An ELF file, through all that pa-emit and pa-report do with one, under a profile that hits it all
 * over. */
#include "base/parallel.h"
#include "binary/instruction.h"
#include "bolt/assess.h"
#include "bolt/emit.h"
#include "fuzz.h"
#include "match/mismatch.h"

enum {
	BYTES_SAMPLED = 256 /* of each segment */
};

struct trial {
	char *image;
	size_t size;
	struct elf_file file;
	struct profile profile;
	struct target target;
	struct emit_settings settings;
	struct result result;
};

static void sample_segment(struct profile *profile, const struct elf_segment *segment)
{
	for (uint64_t i = 0; i < BYTES_SAMPLED; i++) {
		uint64_t at = segment->vaddr + i;
		struct record record = {
			.count = 1, .from = at, .from_module = 1, .type = RECORD_IP};

		profile_add(profile, &record);
		record.type = RECORD_LOAD;
		record.data = at + i % 3 * 0x1000;
		profile_add(profile, &record);
		record.type = RECORD_TRACE;
		record.to_module = 1;
		record.to = segment->vaddr + i * 7 % BYTES_SAMPLED;
		record.run = i % 9 ? RUN_TO_END : RUN_UNKNOWN;
		record.end = i % 9 ? record.to + i % 23 : 0;
		profile_add(profile, &record);
	}
}

static void open_file(void *context)
{
	struct trial *trial = context;

	elf_file_open_memory(&trial->file, "input", trial->image, trial->size);
	modules_append(&trial->profile.modules, span_of(SPACE_VADDR), &trial->file.id, span_of(""));
	for (size_t i = 0; i < MIN(trial->file.segments.count, 4); i++)
		if (trial->file.segments.items[i].executable)
			sample_segment(&trial->profile, &trial->file.segments.items[i]);
	profile_canonicalize(&trial->profile);
	target_bind_module(&trial->target, &trial->profile, &trial->file, 1);
}

static void emit(void *context)
{
	static FILE *nowhere;
	struct trial *trial = context;

	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	emit_study_binary(&trial->result, &trial->settings, &trial->file);
	emit_place_profile(&trial->result, &trial->settings, &trial->profile, &trial->target);
	emit_write(nowhere, &trial->result, &trial->settings);
}

static void assess(void *context)
{
	struct trial *trial = context;

	functions_load(&trial->result.functions, &trial->file, STRIPPED_EXPORTED);
	instruction_require_machine(&trial->file);
	profile_assess(&trial->profile, &trial->target, &trial->result.functions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct emit_settings ways[] = {
		{EMIT_FDATA, EMIT_TRACES, .impute = true, .allow_stripped = true},
		{EMIT_FDATA, EMIT_IPS},
		{EMIT_PREAGG, EMIT_TRACES},
		{EMIT_PREAGG_LEGACY, EMIT_TRACES},
		{EMIT_CALLGRAPH, EMIT_TRACES},
	};
	struct trial trial = {memcpy(xmalloc(size), data, size), size};
	struct failure failure;

	quiet = true;
	jobs_wanted = 1;
	mismatch_options[0].set(mismatch_options[0].target, "100");
	if (attempt(open_file, &trial, &failure)) {
		/* A byte that ELF leaves unused picks the way, so that each input costs only one.
		 */
		size_t way = data[EI_PAD] % (COUNT_OF(ways) + 1);

		trial.settings = ways[way % COUNT_OF(ways)];
		attempt(way < COUNT_OF(ways) ? emit : assess, &trial, &failure);
	}
	emit_release(&trial.result);
	target_release(&trial.target);
	profile_release(&trial.profile);
	elf_file_release(&trial.file);
	free(trial.image);
	return 0;
}
