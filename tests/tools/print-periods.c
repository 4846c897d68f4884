/* print-periods RECORDING: the period of each sample. */
#include <inttypes.h>
#include <stdio.h>

#include "format/input_formats.h"

static void print_periods(void *context, struct batch *batch, unsigned thread)
{
	(void)context, (void)thread;
	ARRAY_EACH(event, batch->events)
		if (event->type == EVENT_SAMPLE)
			printf("%" PRIu64 "\n", event->sample.period);
}

int main(int argc, char **argv)
{
	struct input in;

	if (argc != 2)
		die_usage("name one recording");
	input_open(&in, argv[1]);
	recording_read(&in, input_format_of(&in, INPUT_AUTO, INPUT_SCRIPT),
		       &(struct input_settings){0}, &(struct stages){.follow = print_periods});
	input_release(&in);
	return 0;
}
