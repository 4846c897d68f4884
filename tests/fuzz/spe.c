/* SPE's packets. Wherever the bytes are parted, the same records must come of them. */
#include "fuzz.h"
#include "recording/perf_data/spe_packets.h"

typedef ARRAY(struct spe_record) record_list;

/* Returns what is left of `bytes`. */
static struct span decode(record_list *records, struct span bytes)
{
	char *copy = xcalloc(span_length(bytes) + SPE_OVERREAD, 1);
	struct span rest = {copy, copy + span_length(bytes)};
	struct spe_record record;

	memcpy(copy, bytes.at, span_length(bytes));
	for (enum spe_outcome outcome; (outcome = spe_record_take(&rest, &record)) != SPE_CUT;)
		if (outcome == SPE_WHOLE)
			*ARRAY_PUSH(*records) = record;
	bytes.at += rest.at - copy;
	free(copy);
	return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span bytes = {(const char *)data, (const char *)data + size};
	record_list whole = {0}, parted = {0};

	decode(&whole, bytes);
	bytes.at = decode(&parted, (struct span){bytes.at, bytes.at + size / 2}).at;
	decode(&parted, bytes);
	if (whole.count != parted.count ||
	    (whole.count &&
	     memcmp(whole.items, parted.items, whole.count * sizeof(*whole.items)) != 0))
		abort();
	ARRAY_RELEASE(whole);
	ARRAY_RELEASE(parted);
	return 0;
}
