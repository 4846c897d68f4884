/* Arm SPE's records, in the order of packets that a Neoverse core writes, and padded as it pads. */
#pragma once

#include "recording/event.h"

struct spe_sample {
	uint64_t ip, data, previous_target, ticks; /* 0 for none */
	const struct branch_entry *branch;	   /* or NULL */
	int32_t tid;				   /* or PID_UNKNOWN for no context packet */
	bool is_store;
};

static inline void put_packet(struct buffer *out, uint8_t header, uint64_t payload)
{
	buffer_put_char(out, (char)header);
	buffer_put_little_endian(out, payload, (size_t)1 << (header >> 4 & 3));
}

/* Non-secure, and at exception level 2 in the kernel. */
static inline void put_code_address(struct buffer *out, uint8_t header, uint64_t address)
{
	put_packet(out, header,
		   (address << 8 >> 8) | (address >> 63 ? UINT64_C(0xc0) : 0x80) << 56);
}

static inline uint8_t branch_subclass(enum branch_kind kind)
{
	static const uint8_t subclasses[KINDS] = {
		[KIND_COND] = 0x01, [KIND_UNTAKEN] = 0x01,  [KIND_IND] = 0x02,	  [KIND_RET] = 0x12,
		[KIND_CALL] = 0x08, [KIND_IND_CALL] = 0x0a, [KIND_UNCOND] = 0x18,
	};

	return subclasses[kind];
}

static inline void put_spe_record(struct buffer *out, const struct spe_sample *sample)
{
	const struct branch_entry *branch = sample->branch;

	put_code_address(out, 0xb0, sample->ip);
	if (sample->tid != PID_UNKNOWN)
		put_packet(out, 0x65, (uint32_t)sample->tid);
	if (branch)
		put_packet(out, 0x4a, branch_subclass(branch->kind));
	else
		put_packet(out, sample->data ? 0x49 : 0x48, sample->is_store);
	put_packet(out, 0x52,
		   !branch ? 2
			   : !branch->wrong_path << 1 | (branch->kind == KIND_UNTAKEN) << 6 |
				     branch->mispredicted << 7);
	put_packet(out, 0x99, 4);
	put_packet(out, 0x98, 11);
	if (branch)
		put_code_address(out, 0xb1, branch->to);
	if (sample->previous_target)
		put_code_address(out, 0xb4, sample->previous_target);
	if (sample->data) {
		put_packet(out, 0xb2, sample->data ^ UINT64_C(0x0b) << 56); /* a tagged pointer */
		put_packet(out, 0x43, 0);
	}
	for (size_t last = sample->ticks ? 9 : 1; (out->count + last) % 64;)
		buffer_put_char(out, 0);
	if (sample->ticks)
		put_packet(out, 0x71, sample->ticks);
	else
		buffer_put_char(out, 0x01);
}
