#include "recording/perf_data/spe_packets.h"

#include "base/cursor.h"
#include "profile/record.h"

/* Headers. Bits 5 and 4 of those that have a payload give its size. */
enum {
	PACKET_PADDING = 0x00,
	PACKET_END = 0x01,
	PACKET_PREFIX = 0x20, /* to 0x23: for the indexes above 7, none of which we need */
	PACKET_EVENTS = 0x42,
	PACKET_DATA_SOURCE = 0x43,
	PACKET_OTHER_OPERATION = 0x48,
	PACKET_LOAD_OR_STORE = 0x49,
	PACKET_BRANCH = 0x4a,
	PACKET_CONTEXT = 0x64, /* to 0x67 */
	PACKET_TIMESTAMP = 0x71,
	PACKET_LATENCY = 0x98, /* to 0x9f */
	PACKET_IP = 0xb0,      /* to 0xb7, all addresses */
	PACKET_TARGET = 0xb1,
	PACKET_DATA = 0xb2,
	PACKET_PHYSICAL = 0xb3,
	PACKET_PREVIOUS_TARGET = 0xb4,
	PAYLOAD_2 = 0x10,
	PAYLOAD_4 = 0x20,
	PAYLOAD_8 = 0x30,
};

/* Payloads. */
enum {
	EVENT_RETIRED = 1 << 1,
	EVENT_NOT_TAKEN = 1 << 6,
	EVENT_MISPREDICTED = 1 << 7,
	OPERATION_STORE = 1 << 0,
	BRANCH_CONDITIONAL = 1 << 0,
	BRANCH_INDIRECT = 1 << 1,
	BRANCH_ROLE_SHIFT = 3, /* two bits, which only later processors fill in */
	ADDRESS_BITS = 56,
	ADDRESS_LEVEL_SHIFT = 61, /* two bits */
	INSTRUCTION_SIZE = 4,
};

enum branch_role {
	ROLE_UNKNOWN,
	ROLE_CALL,
	ROLE_RETURN,
	ROLE_NEITHER,
};

#define ADDRESS_TOP (UINT64_MAX << ADDRESS_BITS)

/* The top byte has the exception level instead of the address's own bits. */
static uint64_t code_address(uint64_t payload)
{
	unsigned level = payload >> ADDRESS_LEVEL_SHIFT & 3;

	return level == 1 || level == 2 ? payload | ADDRESS_TOP : payload & ~ADDRESS_TOP;
}

/* Here it has the pointer's tag. */
static uint64_t data_address(uint64_t payload)
{
	return (uint64_t)sign_extend(payload, ADDRESS_BITS);
}

/* As in perf's arm_spe__prep_branch_stack(), for which an indirect jump is a return. */
static enum branch_kind kind_of(uint64_t operation, uint64_t events)
{
	bool is_conditional = operation & BRANCH_CONDITIONAL;
	enum branch_role role = operation >> BRANCH_ROLE_SHIFT & 3;

	/* Some processors set this event for branches that cannot fall through. */
	if (is_conditional && (events & EVENT_NOT_TAKEN))
		return KIND_UNTAKEN;
	if (role == ROLE_CALL)
		return is_conditional ? KIND_COND_CALL : KIND_CALL;
	if (role == ROLE_RETURN || (operation & BRANCH_INDIRECT))
		return is_conditional ? KIND_COND_RET : KIND_RET;
	if (is_conditional)
		return KIND_COND;
	return role == ROLE_NEITHER ? KIND_UNCOND : KIND_UNKNOWN;
}

/* A record as far as it has been read. */
struct reading {
	struct spe_record *record;
	uint64_t events, operation;
	bool has_ip, is_damaged;
};

/* A third of a record can be padding, so it is skipped up to a word at a time. */
static size_t padding_size(const char *at)
{
	return word_at(at) ? (size_t)__builtin_ctzll(word_at(at)) / 8 : sizeof(uint64_t);
}

/* After a prefix comes a header, or padding if it was for alignment. */
static size_t prefixed_size(struct reading *reading, uint8_t header)
{
	if ((header & ~7) == PACKET_LATENCY)
		return 2 + sizeof(uint16_t);
	if ((header & ~7) == PACKET_IP)
		return 2 + sizeof(uint64_t);
	reading->is_damaged |= header != PACKET_PADDING;
	return 1;
}

/*
 * Returns the packet's size. Each case states its own, as the processor can then run ahead of the
 * bytes; working it out from the header takes twice as long.
 */
static inline size_t take_packet(struct reading *reading, const char *at)
{
	struct spe_record *record = reading->record;
	uint64_t payload = word_at(at + 1);

	switch ((uint8_t)*at) {
	case PACKET_PADDING:
		return padding_size(at);
	case PACKET_END:
		return 1;
	case PACKET_PREFIX ... PACKET_PREFIX + 3:
		return prefixed_size(reading, (uint8_t)payload);
	case PACKET_IP:
		record->ip = code_address(payload);
		reading->has_ip = true;
		return 9;
	case PACKET_TARGET:
		record->target = code_address(payload);
		return 9;
	case PACKET_PREVIOUS_TARGET:
		record->previous_target = code_address(payload);
		return 9;
	case PACKET_DATA:
		record->data = data_address(payload);
		return 9;
	case PACKET_TIMESTAMP:
		record->flags |= SPE_HAS_TIME;
		record->time = payload;
		return 9;
	case PACKET_CONTEXT ... PACKET_CONTEXT + 3:
		record->flags |= SPE_HAS_THREAD;
		record->tid = (int32_t)payload;
		return 5;
	case PACKET_LOAD_OR_STORE:
		record->flags |= payload & OPERATION_STORE ? 0 : SPE_LOAD;
		return 2;
	case PACKET_BRANCH:
		record->flags |= SPE_BRANCH;
		reading->operation = payload;
		return 2;
	case PACKET_EVENTS:
		reading->events = payload;
		return 2;
	case PACKET_EVENTS | PAYLOAD_2:
		reading->events = payload;
		return 3;
	case PACKET_EVENTS | PAYLOAD_4:
		reading->events = payload;
		return 5;
	case PACKET_EVENTS | PAYLOAD_8:
		reading->events = payload;
		return 9;
	/* The rest are of no use to a profile. */
	case PACKET_OTHER_OPERATION:
	case PACKET_BRANCH + 1:
	case PACKET_DATA_SOURCE:
		return 2;
	case PACKET_DATA_SOURCE | PAYLOAD_2:
	case PACKET_LATENCY ... PACKET_LATENCY + 7:
		return 3;
	case PACKET_DATA_SOURCE | PAYLOAD_4:
		return 5;
	case PACKET_DATA_SOURCE | PAYLOAD_8:
	case PACKET_PHYSICAL:
	case PACKET_PREVIOUS_TARGET + 1 ... PACKET_IP + 7:
		return 9;
	default:
		reading->is_damaged = true;
		return 1;
	}
}

static enum spe_outcome finish(const struct reading *reading)
{
	struct spe_record *record = reading->record;

	record->flags |= (reading->events & EVENT_MISPREDICTED ? SPE_MISPREDICTED : 0) |
			 (reading->events & EVENT_RETIRED ? 0 : SPE_NOT_RETIRED);
	record->kind = kind_of(reading->operation, reading->events);
	if (record->kind == KIND_UNTAKEN && !record->target)
		record->target = record->ip + INSTRUCTION_SIZE;
	return reading->has_ip && !reading->is_damaged ? SPE_WHOLE : SPE_DAMAGED;
}

/* A damaged record runs to the next end, or to the next ip, where another record starts. */
enum spe_outcome spe_record_take(struct span *bytes, struct spe_record *record)
{
	static const struct spe_record blank;
	struct reading reading = {.record = record, .events = EVENT_RETIRED};

	while (!span_empty(*bytes) && *bytes->at == PACKET_PADDING)
		bytes->at++;
	*record = blank;
	size_t size = MIN(span_length(*bytes), SPE_RECORD_LIMIT);

	for (size_t done = 0; done < size;) {
		uint8_t header = (uint8_t)bytes->at[done];

		if (header == PACKET_IP && (reading.has_ip || reading.is_damaged)) {
			bytes->at += done;
			return SPE_DAMAGED;
		}
		done += take_packet(&reading, bytes->at + done);
		if ((header == PACKET_END || header == PACKET_TIMESTAMP) && done <= size) {
			bytes->at += done;
			return finish(&reading);
		}
	}
	if (size < SPE_RECORD_LIMIT)
		return SPE_CUT;
	bytes->at += size;
	return SPE_DAMAGED;
}
