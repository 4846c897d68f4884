/* A profile joined to the files of its modules: what pa-sym, -report, -diff and -heatmap look at.
 */
#pragma once

#include "binary/functions.h"
#include "fold/load.h"
#include "match/locate.h"
#include "match/target.h"

/* -b and --debug-binary, which here may be repeated. */
extern const struct cli_option binaries_options[];
#define VIEW_OPTIONS binaries_options, match_options, locate_options, operand_options

/* Straight-line code from `start` to `end`, both included. A plain sample is a run of one byte. */
struct code_run {
	uint64_t start, end, count;
	bool possible; /* false if it leaves its function or is too long, as after an interrupt */
};

/* The code behind a module that has records. Addresses are link-time ones if it has a file. */
struct image {
	uint32_t module; /* the first, if a -b binary stands for several */
	struct module_label label;
	double count; /* of the records that start or end in it */
	bool named;   /* by -b */
	bool has_file;
	char *why_no_file; /* NULL until image_open() has failed */
	struct elf_file file;
	struct target target;
	struct functions functions;
	/* Filled by view_weigh(). */
	ARRAY(struct code_run) runs; /* distinct, by start and then end */
	double weight;
};

/* What stands for execution: the first of these that the profile has. */
enum measure {
	MEASURE_BYTES,	  /* each run's count times its length */
	MEASURE_SAMPLES,  /* plain samples */
	MEASURE_BRANCHES, /* arrivals by branches, when no run is known */
	MEASURE_LOADS,
	MEASURES,
};

struct view {
	struct profile profile;
	ARRAY(struct image *) images;
	struct image **by_module; /* NULL for MODULE_NONE and for modules with no records */
	/* Filled by view_weigh(). */
	enum measure measure;
	double weight;
};

/* Reads the operands and binds the -b binaries. Dies if one of those has no samples. */
void view_load(struct view *view, char **operands);
/* A binary need fit only one of the two. If both fit both, the first is old and the last new. */
void view_load_pair(struct view *old, char **old_operands, struct view *new, char **new_operands);
/* Dies if the profile has only tallies. */
void view_require_records(const struct view *view);
void view_release(struct view *view);

/* Looks for the file, unless -b named it, and reads its functions. */
void image_open(struct image *image, const struct view *view);
void view_open_images(struct view *view);
/* Says once which modules with 1% of the records or more will go without names, and why. */
void view_warn_of_missing_files(const struct view *view);

/* False for an offset that is not in the code of the image's file. */
bool image_address(const struct image *image, uint32_t module, uint64_t offset, uint64_t *address);
/* NULL if there is none, or no file. */
const struct function *image_function(const struct image *image, uint64_t address);
static inline bool section_is_code(const struct elf_section *section)
{
	return section->flags & SHF_EXECINSTR && section->flags & SHF_ALLOC && section->size;
}

/* The bytes in the file's executable sections. */
uint64_t image_code_size(const struct image *image);
/* The file's path, or else the recorded one. */
const char *image_path(const struct image *image, const struct view *view);
