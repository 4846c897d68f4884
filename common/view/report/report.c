#include "view/report/report.h"

#include "base/sort.h"
#include "base/timing.h"

/* In name order, the counts that start with `prefix`, without it. */
static named_count_list counts_under(const struct named_counts *counts, const char *prefix)
{
	uint32_t *order = names_sorted(&counts->names);
	named_count_list list = {0};

	for (size_t i = 0; i < counts->counts.count; i++) {
		struct span name = counts->names.texts.items[order[i]];

		if (span_take(&name, prefix))
			*ARRAY_PUSH(list) =
				(struct named_count){name.at, counts->counts.items[order[i]]};
	}
	free(order);
	return list;
}

static void add_account(struct report *report, enum record_type feeds)
{
	const struct profile *profile = &report->view->profile;
	struct tally_name read = fold_tally_name(feeds, "samples", "");

	if (names_find(&profile->tallies.names, span_of(read.text)) == NAME_ABSENT)
		return;

	struct account account = {
		.fold = fold_names[feeds],
		.read = named_counts_get(&profile->tallies, read.text),
		.used = profile_fold_tally(profile, feeds, "used"),
		.dropped = counts_under(&profile->tallies,
					fold_tally_name(feeds, "dropped.", "").text),
		.events = counts_under(&profile->events[feeds], ""),
	};

	ARRAY_SORT_BY_LARGEST(account.dropped, count);
	ARRAY_SORT_BY_LARGEST(account.events, count);
	*ARRAY_PUSH(report->accounts) = account;
}

static bool is_accounted_for(const struct report *report, struct span tally)
{
	struct span fold = span_take_until(&tally, '.');

	ARRAY_EACH(account, report->accounts)
		if (span_is(fold, account->fold))
			return span_is(tally, "samples") || span_is(tally, "used") ||
			       span_starts(tally, "dropped.");
	return false;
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

static void find_mispredicted(struct report *report)
{
	report->mispredicted = view_branches(report->view, BY_SOURCE);
	ARRAY_EACH(branch, report->mispredicted) {
		report->branches = count_add(report->branches, branch->count);
		report->mispredicts = count_add(report->mispredicts, branch->mispredicts);
	}
	ARRAY_KEEP(branch, report->mispredicted, branch->mispredicts && branch->from_module);
	ARRAY_SORT_BY_LARGEST(report->mispredicted, mispredicts);
}

static void add_subject(struct report *report, const struct image *image)
{
	const struct view *view = report->view;
	struct subject subject = {
		.image = image,
		.footprint = image_footprint(image),
		.assessed = image->has_file && arch_of(&image->binary.file)->decode &&
			    (view->measured == RECORD_TRACE || view->branches == RECORD_TRACE),
	};

	if (subject.assessed)
		subject.assessment = profile_assess(&image->resolved);
	*ARRAY_PUSH(report->subjects) = subject;
}

static void choose_subjects(struct report *report)
{
	ARRAY_EACH(image, report->modules)
		if ((*image)->named)
			add_subject(report, *image);
	ARRAY_EACH(image, report->modules)
		if (!report->subjects.count && elf_has_symbols(&(*image)->binary.file) &&
		    (*image)->weight > 0)
			add_subject(report, *image);
	ARRAY_EACH(image, report->modules)
		if (!report->subjects.count && image_has_addresses(*image, report->view))
			add_subject(report, *image);
}

void report_init(struct report *report, const struct view *view)
{
	timing_phase("summarise");
	*report = (struct report){.view = view};
	/* The folds of branch stacks come first. */
	add_account(report, RECORD_TRACE);
	add_account(report, RECORD_CONTEXT);
	for (enum record_type type = 0; type < RECORD_TYPES; type++)
		if (type != RECORD_TRACE && type != RECORD_CONTEXT)
			add_account(report, type);
	report->tallies = counts_under(&view->profile.tallies, "");
	ARRAY_EACH(tally, report->tallies)
		if (tally->count && !is_accounted_for(report, span_of(tally->name)))
			*ARRAY_PUSH(report->other_tallies) = *tally;
	ARRAY_EACH(image, view->images) {
		*ARRAY_PUSH(report->modules) = *image;
		image_add_hot_functions(*image, &report->functions);
	}
	ARRAY_SORT(report->modules, heavier_image_first);
	ARRAY_SORT(report->functions, heavier_function_first);
	if (view->measured == RECORD_STACK)
		call_summary_init(&report->calls, view);
	find_mispredicted(report);
	choose_subjects(report);
}

bool report_lacks_fileless_names(const struct report *report)
{
	const struct view *view = report->view;
	double unnamed = 0;

	ARRAY_EACH(account, report->accounts) {
		uint64_t fileless = 0;

		ARRAY_EACH(reason, account->dropped)
			if (!strcmp(reason->name, "unmapped") || !strcmp(reason->name, "kernel"))
				weight_add(&fileless, reason->count);
		if (fileless > account->read / 10)
			return true;
	}
	ARRAY_EACH(image, report->modules) {
		const char *path = image_path(*image, view);

		if (!image_has_names(*image) &&
		    (!strcmp(path, KERNEL_PATH) || !strcmp(path, JIT_PATH)))
			unnamed += (*image)->weight;
	}
	return unnamed > view->weight / 10;
}

double subject_shortfall(const struct subject *subject)
{
	double density = subject->assessment.density;

	return density > 0 && density < DENSITY_WANTED ? DENSITY_WANTED / density : 1;
}
