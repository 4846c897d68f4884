/*
 * The fold that counts call chains. A sample only finds its chain's tally, by the words that it
 * came in; the work of making a record is done once for each distinct chain.
 */
#include "aggregate/fold.h"

#include "base/cursor.h"

/* What tells one chain from another. The dsoffs of its frames follow, innermost first. */
struct chain_head {
	uint64_t ip;
	char command[COMM_LONGEST + 1];
};

struct chain_counts {
	uint64_t samples, weight;
};

struct counter {
	const struct fold_settings *settings;
	struct names chains;
	ARRAY(struct chain_counts) counts; /* by the number of the chain */
	struct waiting_chain {
		size_t size;
		struct chain_counts counts;
	} waiting[NAMES_AT_ONCE];
	size_t waiting_count;
	struct buffer waiting_bytes;
};

static void *start(void *context, const struct fold_settings *settings)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	(void)context;
	counter->settings = settings;
	return counter;
}

static void counter_free(struct counter *counter)
{
	names_release(&counter->chains);
	ARRAY_RELEASE(counter->counts);
	buffer_release(&counter->waiting_bytes);
	free(counter);
}

/* Looking many up at once takes a third off the fold's time. */
static void count_waiting(struct counter *counter)
{
	struct span chains[NAMES_AT_ONCE], rest = buffer_span(&counter->waiting_bytes);
	uint32_t numbers[NAMES_AT_ONCE];
	size_t count = counter->waiting_count;

	for (size_t i = 0; i < count; i++)
		bytes_split(&rest, counter->waiting[i].size, 1, &chains[i]);
	names_add_several(&counter->chains, chains, count, numbers);
	counter->waiting_count = counter->waiting_bytes.count = 0;
	while (counter->counts.count < counter->chains.texts.count)
		*ARRAY_PUSH(counter->counts) = (struct chain_counts){0};
	for (size_t i = 0; i < count; i++) {
		struct chain_counts *sum = &counter->counts.items[numbers[i]];

		sum->samples = count_add(sum->samples, counter->waiting[i].counts.samples);
		sum->weight = count_add(sum->weight, counter->waiting[i].counts.weight);
	}
}

/* Returns where the caller is to put its bytes. */
static char *add_chain(struct counter *counter, size_t size, struct chain_counts counts)
{
	if (counter->waiting_count == NAMES_AT_ONCE)
		count_waiting(counter);
	char *room = buffer_reserve(&counter->waiting_bytes, size);

	buffer_commit(&counter->waiting_bytes, room + size);
	counter->waiting[counter->waiting_count++] = (struct waiting_chain){size, counts};
	return room;
}

static const char *count(void *context, const struct batch *batch, const struct sample *sample)
{
	struct counter *counter = context;
	struct chain_head head = {0};
	struct chain_counts counts = {.samples = sample->repeats,
				      .weight = sample_weight(sample, counter->settings)};

	if (!sample_ip(batch, sample, &head.ip))
		return "no-ip";
	if (counter->settings->by_comm && !span_empty(sample->comm))
		memcpy(head.command, sample->comm.at, MIN(span_length(sample->comm), COMM_LONGEST));
	char *to =
		add_chain(counter, sizeof(head) + sample->frame_count * sizeof(uint64_t), counts);

	memcpy(to, &head, sizeof(head));
	to += sizeof(head);
	for (uint32_t i = 0; i < sample->frame_count; i++, to += sizeof(uint64_t))
		memcpy(to, &batch->frames.items[sample->first_frame + i].address, sizeof(uint64_t));
	return NULL;
}

static void join(void *counter, void *other)
{
	struct counter *part = other;

	count_waiting(part);
	for (size_t i = 0; i < part->counts.count; i++) {
		struct span chain = part->chains.texts.items[i];

		memcpy(add_chain(counter, span_length(chain), part->counts.items[i]), chain.at,
		       span_length(chain));
	}
	counter_free(part);
}

static void push(frame_list *frames, uint64_t dsoff, bool is_return_address)
{
	uint64_t offset = dsoff_offset(dsoff);

	/* A return address may be on the next line, or in the next function. The call is not. */
	*ARRAY_PUSH(*frames) =
		(struct stack_frame){dsoff_module(dsoff), offset - (is_return_address && offset)};
}

static bool enters_kernel(uint64_t outer, uint64_t inner)
{
	return (inner & DSOFF_KERNEL) && !(outer & DSOFF_KERNEL);
}

/*
 * A chain starts with the ip again, but for two cases: a precise event's ip is a little earlier,
 * and a chain of user code lacks an ip in the kernel.
 */
static void list_frames(frame_list *frames, uint64_t ip, struct span dsoffs)
{
	frames->count = 0;
	for (const char *at = dsoffs.end - sizeof(ip); at > dsoffs.at; at -= sizeof(ip))
		push(frames, word_at(at), !enters_kernel(word_at(at), word_at(at - sizeof(ip))));
	if (!span_empty(dsoffs) && enters_kernel(word_at(dsoffs.at), ip))
		push(frames, word_at(dsoffs.at), false);
	push(frames, ip, false);
}

static bool is_placed(const frame_list *frames)
{
	ARRAY_EACH(frame, *frames)
		if (frame->module)
			return true;
	return false;
}

static void finish(void *context, struct profile *profile)
{
	struct counter *counter = context;
	frame_list frames = {0};

	count_waiting(counter);
	for (size_t i = 0; i < counter->counts.count; i++) {
		struct chain_counts counts = counter->counts.items[i];
		struct record record = {.type = RECORD_STACK, .count = counts.weight};
		struct span chain = counter->chains.texts.items[i];
		struct chain_head head = {0};

		BYTES_TAKE(&chain, &head);
		record_set_command(&record, span_of(head.command));
		list_frames(&frames, head.ip, chain);
		profile_add_stack(profile, record, &frames);
		if (span_empty(chain))
			profile_tally(profile, TALLY_NO_CHAIN, counts.samples);
		if (counter->settings->by_comm && !*head.command)
			profile_tally(profile, TALLY_NO_COMMAND, counts.samples);
		if (!is_placed(&frames))
			profile_tally(profile, TALLY_UNPLACED, counts.samples);
	}
	ARRAY_RELEASE(frames);
	counter_free(counter);
}

static const struct advice advice[] = {
	{"no-ip", "they have neither an ip nor a call chain",
	 "print them with 'perf script -F pid,ip,dso', or if the columns were misread, give --fields"},
	{0},
};

const struct fold stack_fold = {
	.feeds = RECORD_STACK,
	.needs_frames = true,
	.start = start,
	.count = count,
	.join = join,
	.finish = finish,
	.advice = advice,
};
