#include "fold/load.h"

#include "base/timing.h"
#include "fold/branches.h"
#include "fold/sum.h"
#include "read/counted.h"
#include "read/preagg.h"

void profile_read(struct input *in, enum format format, struct profile *profile)
{
	if (format == FORMAT_COUNTED)
		counted_read(in, profile);
	else if (format == FORMAT_PREAGG)
		preagg_read(in, profile);
	else if (format == FORMAT_PROFGEN)
		fold_input(&branch_fold, in, format, profile);
	else if (format_has_samples(format))
		die("%s is %s, not a counted profile; fold it first with pa-brstack, pa-ip or pa-mem",
		    in->name, format_description(format));
	else
		die("%s is %s, not a counted profile", in->name, format_description(format));
}

static void read_operand(void *context, struct input *in, struct profile *part)
{
	(void)context;
	profile_read(in, format_of(in, FORMAT_COUNTED), part);
}

void profile_load(struct profile *profile, char **operands)
{
	operand_list list = {0};

	operands_gather(&list, operands);
	operands_sum(&list, &(struct summing){.read = read_operand}, profile);
	operands_release(&list);
	progress_clear();
	profile_canonicalize(profile);
}
