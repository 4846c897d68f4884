/*
 * An ELF file with its DWARF, through each output format and pa-report's assessment, under a
 * profile that hits it all over.
 */
#include "bolt/assess.h"
#include "dense_profile.h"
#include "format/output_formats.h"
#include "fuzz.h"
#include "resolve/fit.h"

struct trial {
	const char *path;
	uint8_t choice;
	struct binary binary;
	struct profile profile;
	struct resolved_profile resolved;
	struct output output;
};

static void resolve(struct trial *trial)
{
	struct resolve_settings settings = RESOLVE_SETTINGS_INIT;

	elf_file_open(&trial->binary.file, trial->path);
	dense_profile_init(&trial->profile, &trial->binary.file);
	trial->resolved.profile = &trial->profile;
	resolve_on_binary(&trial->resolved, &trial->binary, &settings);
	fit_check(&trial->resolved, &settings, false);
}

/* Three bits of the choice are for the format, two for the records, and three for variants. */
static void try_choice(void *context)
{
	static const enum record_type types[] = {RECORD_TRACE, RECORD_IP, RECORD_CONTEXT,
						 RECORD_ANY};
	static FILE *nowhere;
	struct trial *trial = context;
	struct output *output = &trial->output;
	enum record_type wanted = types[trial->choice >> 3 & 3];
	const struct output_format *format =
		(trial->choice & 4 ? compiler_formats : post_link_formats) + (trial->choice & 3);

	if (format == compiler_formats && trial->choice & 128)
		format = output_format_named(compiler_formats, "extbinary");
	trial->binary.names_exports = wanted == RECORD_ANY;
	resolve(trial);
	if (wanted == RECORD_ANY) {
		profile_assess(&trial->resolved);
		return;
	}
	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	output->format = format;
	output->bolt.settings =
		(struct bolt_settings){.impute = trial->choice & 32, .allow_stripped = true};
	output->generator.settings =
		(struct generate_settings){.raw_contexts = trial->choice & 32,
					   .merge_cold = trial->choice & 64,
					   .gcov_version = trial->choice >> 5 & 3,
					   .no_preinliner = trial->choice & 32,
					   .max_depth = UINT64_MAX};
	format->back_end->study(output, &trial->binary);
	format->back_end->build(output, &trial->resolved, wanted);
	format->write(nowhere, output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* A byte that ELF leaves unused makes the choice, so that each input costs only one. */
	struct trial trial = {.path = fuzz_file(data, size),
			      .choice = size > EI_PAD ? data[EI_PAD] : 0};
	struct failure failure;

	fuzz_quietly();
	attempt(try_choice, &trial, &failure);
	output_release(&trial.output);
	resolved_profile_release(&trial.resolved);
	profile_release(&trial.profile);
	binary_release(&trial.binary);
	return 0;
}
