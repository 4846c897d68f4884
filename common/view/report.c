#include "view/report.h"

#include "base/timing.h"
#include "binary/instruction.h"

static int larger_count_first(const void *left, const void *right)
{
	const struct named_count *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->name, b->name);
}

/* In name order, the counters that start with `prefix`, without it. */
static named_count_list counters_under(const struct counters *counters, const char *prefix)
{
	uint32_t *order = names_sorted(&counters->names);
	named_count_list list = {0};

	for (size_t i = 0; i < counters->counts.count; i++) {
		struct span name = counters->names.texts.items[order[i]];

		if (span_take(&name, prefix))
			*ARRAY_PUSH(list) =
				(struct named_count){name.at, counters->counts.items[order[i]]};
	}
	free(order);
	return list;
}

static void add_account(struct report *report, const char *fold, enum record_type feeds)
{
	const struct profile *profile = &report->view->profile;
	struct account account = {fold};
	char name[64];

	snprintf(name, sizeof(name), "%s.samples", fold);
	if (names_find(&profile->tallies.names, span_of(name)) == NAME_ABSENT)
		return;
	account.read = counters_get(&profile->tallies, name);
	snprintf(name, sizeof(name), "%s.used", fold);
	account.used = counters_get(&profile->tallies, name);
	snprintf(name, sizeof(name), "%s.dropped.", fold);
	account.dropped = counters_under(&profile->tallies, name);
	account.events = counters_under(&profile->events[feeds], "");
	ARRAY_SORT(account.dropped, larger_count_first);
	ARRAY_SORT(account.events, larger_count_first);
	*ARRAY_PUSH(report->accounts) = account;
}

static int heavier_image_first(const void *left, const void *right)
{
	const struct image *a = *(struct image *const *)left, *b = *(struct image *const *)right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->module, b->module);
}

static int heavier_function_first(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	if (a->image != b->image)
		return COMPARE(a->image->module, b->image->module);
	return COMPARE((uintptr_t)a->function, (uintptr_t)b->function);
}

static int more_mispredicts_first(const void *left, const void *right)
{
	const struct record *a = left, *b = right;

	return a->mispredicts != b->mispredicts ? COMPARE(b->mispredicts, a->mispredicts)
						: record_compare(a, b);
}

static void find_mispredicted(struct report *report)
{
	record_list branches = profile_branches(&report->view->profile, BY_SOURCE);

	ARRAY_EACH(branch, branches) {
		report->branches = count_add(report->branches, branch->count);
		report->mispredicts = count_add(report->mispredicts, branch->mispredicts);
		if (branch->mispredicts && branch->from_module)
			*ARRAY_PUSH(report->mispredicted) = *branch;
	}
	ARRAY_RELEASE(branches);
	ARRAY_SORT(report->mispredicted, more_mispredicts_first);
}

static void add_subject(struct report *report, const struct image *image)
{
	const struct profile *profile = &report->view->profile;
	struct subject subject = {image, image_code_size(image), image_footprint(image)};

	subject.assessed = image->has_file && profile_records(profile, RECORD_TRACE).count &&
			   instruction_knows_machine(&image->file);
	if (subject.assessed)
		subject.fit = profile_assess(profile, &image->target, &image->functions);
	*ARRAY_PUSH(report->subjects) = subject;
}

static bool has_symbols(const struct image *image)
{
	return image->has_file && elf_section_typed(elf_file_unstripped(&image->file), SHT_SYMTAB);
}

static void choose_subjects(struct report *report)
{
	ARRAY_EACH(image, report->modules)
		if ((*image)->named)
			add_subject(report, *image);
	ARRAY_EACH(image, report->modules)
		if (!report->subjects.count && has_symbols(*image) && (*image)->weight > 0)
			add_subject(report, *image);
	if (!report->subjects.count && report->modules.count)
		add_subject(report, report->modules.items[0]);
}

void report_init(struct report *report, const struct view *view)
{
	timing_phase("summarise");
	*report = (struct report){view};
	add_account(report, "brstack", RECORD_TRACE);
	add_account(report, "unwind", RECORD_CONTEXT);
	add_account(report, "ip", RECORD_IP);
	add_account(report, "mem", RECORD_LOAD);
	report->tallies = counters_under(&view->profile.tallies, "");
	ARRAY_EACH(image, view->images) {
		*ARRAY_PUSH(report->modules) = *image;
		image_add_hot_functions(*image, &report->functions);
	}
	ARRAY_SORT(report->modules, heavier_image_first);
	ARRAY_SORT(report->functions, heavier_function_first);
	find_mispredicted(report);
	choose_subjects(report);
}

void report_release(struct report *report)
{
	ARRAY_EACH(account, report->accounts) {
		ARRAY_RELEASE(account->dropped);
		ARRAY_RELEASE(account->events);
	}
	ARRAY_RELEASE(report->accounts);
	ARRAY_RELEASE(report->tallies);
	ARRAY_RELEASE(report->modules);
	ARRAY_RELEASE(report->functions);
	ARRAY_RELEASE(report->mispredicted);
	ARRAY_RELEASE(report->subjects);
}

double subject_shortfall(const struct subject *subject)
{
	double density = subject->fit.density;

	return density > 0 && density < DENSITY_WANTED ? DENSITY_WANTED / density : 1;
}
