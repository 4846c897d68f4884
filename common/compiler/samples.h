/*
 * A sample profile, as a tree. The root's children are the routines; below each are those that it
 * inlines or, in a profile with contexts, calls.
 */
#pragma once

#include "compiler/routine.h"

enum attribute {
	ATTRIBUTE_WAS_INLINED = 1,
	ATTRIBUTE_SHOULD_BE_INLINED = 2,
};

struct call_target {
	const struct routine *callee;
	uint64_t count;
};

typedef ARRAY(struct call_target) call_target_list;

struct sample_line {
	uint64_t location, count;
	call_target_list targets;
};

struct sample_child {
	uint64_t hash; /* of the routine and the site */
	struct samples *node;
};

struct samples {
	const struct routine *routine;
	struct samples *parent; /* NULL for the root */
	uint64_t site;		/* in the parent; 0 under the root */
	/* In the order of LLVM's hash, which decides some ties when contexts are merged. */
	ARRAY(struct sample_child) children;
	bool counted; /* otherwise it only leads to its children, and what follows is zero */
	uint8_t attributes;
	uint64_t total, head;
	ARRAY(struct sample_line) lines; /* by location */
	struct samples *heir;		 /* took the counts over when this was merged away */
};

typedef ARRAY(struct samples *) samples_list;

/* It starts zeroed, and owns its nodes, attached or not. */
struct sample_tree {
	struct samples root;
	samples_list nodes;
};

void sample_tree_release(struct sample_tree *tree);
/* All nodes but the root, each before its children. The caller releases the list. */
samples_list sample_tree_breadth_first(const struct sample_tree *tree);

static inline bool samples_is_top(const struct samples *node)
{
	return !node->parent->parent;
}

/* NULL if there is none. */
struct samples *samples_find_child(const struct samples *parent, uint64_t site,
				   const struct routine *routine);
struct samples *samples_child(struct sample_tree *tree, struct samples *parent, uint64_t site,
			      const struct routine *routine);
void samples_detach(struct samples *node);
/* Hangs a detached subtree under `parent`, adding it to what is there. */
void samples_graft(struct samples *parent, uint64_t site, struct samples *node);
/* Adds the counts of `from` to `to`, and leaves `from` with none. The children stay. */
void samples_move_counts(struct samples *to, struct samples *from);

/* These make the line, and mark the node as counted. A line moves when another is made. */
struct sample_line *samples_line(struct samples *node, uint64_t location);
void samples_add_to_line(struct samples *node, uint64_t location, uint64_t count);
void samples_add_target(struct samples *node, uint64_t location, const struct routine *callee,
			uint64_t count);
/* Takes the calls to `callee` off a line and returns how much the line lost. */
uint64_t samples_remove_target(struct samples *node, uint64_t location,
			       const struct routine *callee);
/* No line ran less often than it made calls. */
void samples_raise_lines(struct samples *node);

/* How often a context was entered: its head count, or else a guess from its first line. */
uint64_t samples_entries(const struct samples *node);
/* How often its parent called it. */
uint64_t samples_call_weight(const struct samples *node);
