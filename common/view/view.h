/* A profile joined to the files of its modules, for the tools that show it. */
#pragma once

#include "resolve/resolved_profile.h"

/* Straight-line code from `start` to `end`, both included. A plain sample has one byte. */
struct code_range {
	uint64_t start, end, count;
	bool possible; /* false if it leaves its function or is too long, as after an interrupt */
};

/* The code behind a module that has records. Addresses are link-time ones if it has a file. */
struct image {
	uint32_t module; /* the first, if a -b binary stands for several */
	struct module_label label;
	double count;		  /* of the records that start or end in it */
	bool named;		  /* by -b */
	bool has_file, has_dwarf; /* the second after image_open() */
	char *why_no_file;	  /* NULL until image_open() has failed */
	struct functions carried; /* from the profile's own symbols; for when it has no file */
	struct binary binary;
	struct resolved_profile resolved;   /* after image_open(); at once if it is `named` */
	ARRAY(struct elf_section) sections; /* of code, in address order; after image_open() */
	uint64_t code_size;

	/* Filled by view_weigh(). */
	ARRAY(struct code_range) ranges; /* distinct, by start and then end */
	double weight;
};

/* What stands for execution: the first of these that the profile has. */
enum measure {
	MEASURE_BYTES,	  /* each range's count times its length */
	MEASURE_SAMPLES,  /* plain samples, or call stacks */
	MEASURE_PERIODS,  /* the events that they stand for */
	MEASURE_BRANCHES, /* arrivals by branches, when no range is known */
	MEASURE_LOADS,
	MEASURES,
};

/* It starts zeroed but for its first four members. Nothing of it is released before the exit. */
struct view {
	const struct resolve_settings *settings;
	struct profile profile;
	bool prefers_stacks; /* to other records, and folds a recording into them */
	bool refuses_misfit; /* instead of warning of it */
	ARRAY(struct image *) images;
	struct image **by_module; /* NULL for MODULE_NONE and for modules with no records */
	double count;		  /* of all the images */
	enum measure measure;
	enum record_type measured, branches; /* the types that give the measure, and the branches */
	/* After view_weigh(): of all, and of the stacks that end in no module. */
	double weight, unknown_weight;
};

/*
 * Gives the modules of one view, or of an old and a new one, their images. Dies if a -b binary has
 * samples in neither. If two fit both, the first is old and the last new.
 */
void views_bind(struct view *views, size_t count);
/* Dies if the profile has only tallies. */
void view_require_records(const struct view *view);

/* Looks for the file, unless -b named it, reads its functions, and warns of a misfit. */
void image_open(struct image *image, const struct view *view);
void view_open_images(struct view *view);
/* Says once which modules with 1% of the records or more will go without names, and why. */
void view_warn_of_missing_files(const struct view *view);

static inline bool image_has_names(const struct image *image)
{
	return image->has_file || image->carried.list.count;
}

/* False for code that is known by its names alone, as a JIT's is. */
static inline bool image_has_addresses(const struct image *image, const struct view *view)
{
	return !space_is_of_names(modules_at(&view->profile.modules, image->module)->space);
}

/* A link-time address, or OUTSIDE; with no file, the offset itself. */
static inline uint64_t image_address(const struct image *image, uint32_t module, uint64_t offset)
{
	return image->has_file ? target_vaddr(&image->resolved.target, module, offset) : offset;
}

static inline const struct functions *image_functions(const struct image *image)
{
	return image->has_file ? &image->binary.functions : &image->carried;
}

/* NULL if there is none. */
static inline const struct function *image_function(const struct image *image, uint64_t address)
{
	return function_at(image_functions(image), address);
}

/*
 * Where a caller in a stack record is. That is the byte before its return address, unless a
 * function starts at that address and no call ends there, as when a signal's handler returns.
 */
struct stack_frame view_caller(const struct view *view, struct stack_frame frame);

/* The file's path, or else the recorded one. */
const char *image_path(const struct image *image, const struct view *view);
