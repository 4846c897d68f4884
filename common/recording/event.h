/* The one stream of events that every recording becomes, in batches that a thread can own. */
#pragma once

#include "base/buffer.h"
#include "profile/module.h"
#include "profile/record.h"

enum {
	SAMPLE_DEPTH_LIMIT = 1 << 16, /* entries, or frames, in one sample */
	PID_UNKNOWN = INT32_MIN,
	COMM_LONGEST = 15,
};

/*
 * A dsoff is an address once it is placed: a module and an offset in one word, so that placing
 * works in place. As in a runtime address, 0 is no address and the top bit means the kernel.
 */
#define DSOFF_KERNEL (UINT64_C(1) << 63)
#define DSOFF_UNMAPPED UINT64_C(1)
#define DSOFF_OFFSET_BITS 40
#define DSOFF_OFFSET_LIMIT (UINT64_C(1) << DSOFF_OFFSET_BITS)
static_assert(DSOFF_OFFSET_BITS + MODULE_BITS < 64, "the top bit is the kernel's");

static inline uint64_t dsoff_make(uint32_t module, uint64_t offset)
{
	return (uint64_t)module << DSOFF_OFFSET_BITS | offset;
}

static inline uint32_t dsoff_module(uint64_t dsoff)
{
	return (uint32_t)(dsoff >> DSOFF_OFFSET_BITS) & MODULE_LIMIT;
}

static inline uint64_t dsoff_offset(uint64_t dsoff)
{
	return dsoff_module(dsoff) ? dsoff & (DSOFF_OFFSET_LIMIT - 1) : 0;
}

/* One branch of a stack. */
struct branch_entry {
	uint64_t from, to;
	uint8_t kind; /* enum branch_kind */
	bool mispredicted;
	bool wrong_path; /* AMD: speculated and never retired */
};

/* Vector code sees an entry as three words: its two addresses, and these flags above its kind. */
enum {
	ENTRY_MISPREDICTED = 1 << 8,
	ENTRY_WRONG_PATH = 1 << 16,
};

static_assert(offsetof(struct branch_entry, to) == 8 && offsetof(struct branch_entry, kind) == 16 &&
		      offsetof(struct branch_entry, mispredicted) == 17 &&
		      offsetof(struct branch_entry, wrong_path) == 18,
	      "an entry is those three words");

/* One step of a call chain. perf's context markers are no frames. */
struct frame {
	uint64_t address;
	struct span path; /* perf's dso column, which tells file offsets from addresses; or empty */
};

enum sample_flag {
	SAMPLE_HAS_TIME = 1 << 0,
	SAMPLE_HAS_IP = 1 << 1,
	SAMPLE_HAS_DATA = 1 << 2,
	SAMPLE_PLACED = 1 << 3,	       /* ip, entries and frames are dsoffs */
	SAMPLE_DATA_OUTSIDE = 1 << 4,  /* placed: the data is not in the instruction's module */
	SAMPLE_DATA_INSIDE = 1 << 5,   /* placed: a data mapping shows that it is */
	SAMPLE_FRAMES_LOST = 1 << 6,   /* placed: frames were file offsets in files not named */
	SAMPLE_NO_MAPPINGS = 1 << 7,   /* placed: nothing is known of its process */
	SAMPLE_AGAIN = 1 << 8,	       /* repeats an earlier sample, to give its data address */
	SAMPLE_SKIP_NEWEST = 1 << 9,   /* set by pa-brstack --skylake */
	SAMPLE_FILTERED = 1 << 10,     /* taken branches may be missing between its entries */
	SAMPLE_SHOWS_PERIOD = 1 << 11, /* a stream gives it */
};

struct sample {
	int32_t pid,
		tid; /* `pid` is PID_UNKNOWN when perf printed one number, which may be either */
	uint32_t flags;
	uint32_t first_entry, entry_count; /* newest first */
	uint32_t first_frame, frame_count; /* innermost first; the first is the ip again */
	uint64_t time;			   /* nanoseconds */
	uint64_t ip;
	uint64_t data;		 /* once placed, in the coordinates of the ip's mapping */
	uint64_t period;	 /* how many events it stands for; 0 if the input does not say */
	uint64_t repeats;	 /* 1, but for llvm-profgen's repeat counts */
	struct span event, comm; /* empty if unknown; "cycles:u", without perf's closing colon */
	const char *dropped;	 /* why selection or a fold left the sample out, or NULL */
};

enum mapping_use {
	MAPPING_CODE,
	MAPPING_DATA,
	MAPPING_HINT, /* code, inferred from a dsoff column; real mappings win */
};

/* How the kernel knows a file. What is unknown is 0. */
struct file_stamp {
	uint32_t major, minor; /* of the device */
	uint64_t inode, generation;
};

struct mapping_event {
	int32_t pid, tid; /* pid -1 is the kernel's */
	uint64_t start, length, offset;
	struct file_stamp stamp;
	uint32_t rank; /* how many other files were seen at its path before this one */
	enum mapping_use use;
	struct build_id id;
	struct span path; /* as perf has it, with any " (deleted)" */
};

struct task_event {
	int32_t pid, tid, parent_pid, parent_tid;
	struct span comm;
};

enum event_type {
	EVENT_SAMPLE,
	EVENT_MAPPING,
	EVENT_FORK,	 /* task */
	EVENT_RUNNING,	 /* task: a FORK at time 0, of a task that was there before perf */
	EVENT_EXEC,	 /* task */
	EVENT_COMM,	 /* task: a rename */
	EVENT_EXIT,	 /* task */
	EVENT_BUILD_ID,	 /* file: for this recording's mappings of that path, earlier or later */
	EVENT_MODULE,	 /* file: the next number that placed samples can name */
	EVENT_AMBIGUOUS, /* file: that number has turned out to share its path; see catalog.h */
	EVENT_TALLY,	 /* tally */
	EVENT_RECORDING, /* what follows is another recording */
	EVENT_UNORDERED, /* this recording's mappings all come first, not where they happened */
	EVENT_TYPES,
};

/* Those that address spaces are made from. */
static inline bool event_describes_mappings(enum event_type type)
{
	return type >= EVENT_MAPPING && type <= EVENT_BUILD_ID;
}

struct event {
	enum event_type type;
	union {
		struct sample sample;
		struct mapping_event mapping;
		struct task_event task;
		struct {
			struct build_id id;
			struct span path, space;
			uint32_t number;
		} file;
		struct {
			struct span name;
			uint64_t count;
		} tally;
	};
};

/* A stretch of one input. Spans point into `bytes`, or at text that outlives the reading. */
struct batch {
	struct buffer bytes;
	ARRAY(struct event) events;
	ARRAY(struct branch_entry) entries;
	ARRAY(struct frame) frames;
	ARRAY(struct module) modules; /* once placed: module N is at N - 1 */
	uint64_t renumberings;	      /* that `modules` has caught up with; see tracker.h */
	struct buffer comms;	      /* once placed: names that came from task events */
	void *scratch;		      /* the source's: `scratch_size` bytes, zeroed at first */
};

/* A new last event, zeroed but for its type. */
struct event *batch_add(struct batch *batch, enum event_type type);
/* The same, before the first. */
void batch_prepend(struct batch *batch, enum event_type type);
/* Adds an event for a sample, and opens that. */
struct sample *batch_start_sample(struct batch *batch);
/* Counts the entries and frames pushed since. Dies past SAMPLE_DEPTH_LIMIT. */
void batch_end_sample(struct batch *batch, struct sample *sample);
/* `name` must outlive the reading. A count of 0 adds nothing. */
void batch_tally(struct batch *batch, const char *name, uint64_t count);
void batch_clear(struct batch *batch);
void batch_release(struct batch *batch);

/* Makes it a sample with no task yet. Push its entries and frames, then call batch_end_sample(). */
static inline void batch_open_sample(const struct batch *batch, struct sample *sample,
				     uint32_t flags, uint64_t repeats)
{
	static const struct sample blank = {.pid = PID_UNKNOWN, .tid = PID_UNKNOWN};
	const struct sample *unseen = &blank;

	/* gcc would see the zeros and use `rep stos`, which takes 15 ns more than a copy. */
	__asm__("" : "+r"(unseen));
	*sample = *unseen;
	sample->flags = flags;
	sample->first_entry = (uint32_t)batch->entries.count;
	sample->first_frame = (uint32_t)batch->frames.count;
	sample->repeats = repeats;
}
