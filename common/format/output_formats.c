#include "format/output_formats.h"

#include "base/timing.h"
#include "resolve/fit.h"

static void study_for_bolt(struct output *output, struct binary *binary)
{
	output->bolt.settings.product = output->format->product;
	bolt_profile_study(&output->bolt, binary);
}

static void build_for_bolt(struct output *output, struct resolved_profile *resolved,
			   enum record_type wanted)
{
	bolt_profile_build(&output->bolt, resolved, output->format->takes, wanted);
}

static void study_for_compiler(struct output *output, struct binary *binary)
{
	output->generator.settings.product = output->format->product;
	generator_study(&output->generator, binary);
}

static void build_for_compiler(struct output *output, struct resolved_profile *resolved,
			       enum record_type wanted)
{
	generator_count(&output->generator, resolved, output->format->takes, wanted);
}

static void study_for_layout(struct output *output, struct binary *binary)
{
	output->layout.settings.product = output->format->product;
	layout_study(&output->layout, binary);
}

static void build_for_layout(struct output *output, struct resolved_profile *resolved,
			     enum record_type wanted)
{
	layout_build(&output->layout, resolved, output->format->takes, wanted);
}

static const struct back_end layout = {.study = study_for_layout, .build = build_for_layout};
static const struct back_end bolt = {.study = study_for_bolt, .build = build_for_bolt};
static const struct back_end sampleprof = {.study = study_for_compiler,
					   .build = build_for_compiler};

enum {
	TRACES = RECORDS_OF(RECORD_TRACE),
	FLAT = TRACES | RECORDS_OF(RECORD_IP),
	ALL = FLAT | RECORDS_OF(RECORD_CONTEXT),
	BRANCHES = TRACES | RECORDS_OF(RECORD_CONTEXT),
	ANYTHING = RECORDS_OF(RECORD_TYPES) - 1,
};

const struct output_format post_link_formats[] = {
	{"fdata", ".fdata", &bolt, BOLT_EDGES, FLAT, fdata_write_output},
	{"preagg", ".preagg", &bolt, BOLT_TRACES, FLAT, preagg_write},
	{"preagg-legacy", ".preagg", &bolt, BOLT_TRACES_AND_FUNCTIONS, TRACES, preagg_legacy_write},
	{"callgraph", ".callgraph", &bolt, BOLT_CALLS, TRACES, callgraph_write},
	{"order", ".order", &layout, LAYOUT_FUNCTIONS, ANYTHING, order_write},
	{"propeller", ".propeller", &layout, LAYOUT_BLOCKS, BRANCHES, propeller_write},
	{"propeller-order", ".propeller-order", &layout, LAYOUT_BLOCKS, BRANCHES, order_write},
	{0},
};

const struct output_format compiler_formats[] = {
	{"llvm", ".prof", &sampleprof, LLVM_TREE, ALL, llvm_text_write},
	{"counters", ".counters", &sampleprof, LLVM_COUNTERS, ALL, counters_write},
	{"autofdo", ".autofdo", &sampleprof, GCC_COUNTERS, ALL, autofdo_text_write},
	{"afdo", ".afdo", &sampleprof, GCC_TREE, ALL, afdo_write},
	{"extbinary", ".extbinary", &sampleprof, LLVM_TREE, ALL, extbinary_write},
	{"binary", ".binary", &sampleprof, LLVM_TREE, ALL, llvm_binary_write},
	{0},
};

const struct output_format *output_format_named(const struct output_format *formats,
						const char *name)
{
	while (strcmp(formats->name, name) != 0)
		formats++;
	return formats;
}

void output_build(struct output *output, struct resolved_profile *resolved,
		  const struct resolve_settings *settings)
{
	fit_check(resolved, settings, true);
	output->format->back_end->build(output, resolved, settings->records);
	elf_file_require_unchanged(&resolved->binary->file);
	timing_phase("write");
}

void output_release(struct output *output)
{
	bolt_profile_release(&output->bolt);
	generator_release(&output->generator);
	layout_release(&output->layout);
}
