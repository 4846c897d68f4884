/* Two ELF files, each half of the input, and a profile that is carried from one to the other. */
#include "rebase/rebase.h"

#include "dense_profile.h"
#include "fuzz.h"
#include "rebase/builds.h"

struct trial {
	const char *paths[BUILDS];
	struct old_build old;
	struct binary new;
	struct profile profile;
};

static void open_builds(void *context)
{
	struct resolve_settings settings = RESOLVE_SETTINGS_INIT;
	struct trial *trial = context;
	struct old_build *old = &trial->old;

	elf_file_open(&old->binary.file, trial->paths[OLD]);
	elf_file_open(&trial->new.file, trial->paths[NEW]);
	binary_xrefs(&old->binary);
	binary_xrefs(&trial->new);
	dense_profile_init(&trial->profile, &old->binary.file);
	old->resolved.profile = &trial->profile;
	resolve_on_binary(&old->resolved, &old->binary, &settings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct memory_file second;
	size_t half = size / 2;
	struct trial trial = {
		.paths = {fuzz_file(data, half), memory_file_fill(&second, data + half, half)}};
	struct old_build *old = &trial.old;
	struct failure failure;

	fuzz_quietly();
	/* Once both can be read, nothing in their code is a reason to fail. */
	if (attempt(open_builds, &trial, &failure))
		profile_rebase(&trial.profile, &(old_builds){.items = &old, .count = 1},
			       &trial.new);
	resolved_profile_release(&old->resolved);
	profile_release(&trial.profile);
	binary_release(&old->binary);
	binary_release(&trial.new);
	return 0;
}
