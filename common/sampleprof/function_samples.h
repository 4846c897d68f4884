/*
 * A sample profile, as a tree. The root's children are the functions; below each are those that it
 * inlines or, in a profile with contexts, calls.
 */
#pragma once

#include "sampleprof/keyed.h"
#include "sampleprof/pool.h"
#include "sampleprof/source_function.h"

enum attribute {
	ATTRIBUTE_WAS_INLINED = 1,
	ATTRIBUTE_SHOULD_BE_INLINED = 2,
};

struct call_target {
	const struct source_function *callee;
	uint64_t count;
};

typedef ARRAY(struct call_target) call_target_list;

struct sample_line {
	uint64_t location, count;
	POOLED(struct call_target) targets; /* by the number of the callee */
};

struct sample_child {
	uint64_t hash; /* of the function and the site */
	struct function_samples *node;
};

struct function_samples {
	const struct source_function *function;
	struct function_samples *parent; /* NULL for the root */
	uint64_t site;			 /* in the parent; 0 under the root */
	KEYED(struct sample_child) children;
	bool counted; /* otherwise it only leads to its children, and what follows is zero */
	uint8_t attributes;
	uint32_t number; /* 0 for the root, and else its place in the tree's `nodes`, from 1 */
	uint64_t total, head;
	POOLED(struct sample_line) lines; /* by location */
	struct function_samples *heir;	  /* took the counts over when this was merged away */
	struct pool *pool;		  /* that its arrays grow in */
};

typedef ARRAY(struct function_samples *) samples_list;

/* It starts zeroed, and owns its nodes, attached or not. */
struct sample_tree {
	struct function_samples root;
	samples_list nodes;	    /* as they were made, each after its first parent */
	ARRAY(struct pool *) pools; /* that hold the nodes and their arrays */
};

void sample_tree_release(struct sample_tree *tree);
/* A new pool, which the tree owns. A thread gives its own to the nodes that it adds to. */
struct pool *sample_tree_add_pool(struct sample_tree *tree);
/* Moves all the nodes of `part` to `tree`. The two must have no function at the top in common. */
void sample_tree_adopt(struct sample_tree *tree, struct sample_tree *part);
/* These put children in the order of LLVM's hash, which decides some ties among contexts. */
void samples_sort_children(struct function_samples *node);
void sample_tree_sort(struct sample_tree *tree);
/* Sorts, and lists what hangs under the root, parents first. The caller releases the list. */
samples_list sample_tree_breadth_first(struct sample_tree *tree);

static inline struct function_samples *sample_tree_node(struct sample_tree *tree, size_t number)
{
	return number ? tree->nodes.items[number - 1] : &tree->root;
}

static inline bool samples_is_top(const struct function_samples *node)
{
	return !node->parent->parent;
}

/* NULL if there is none. */
struct function_samples *samples_find_child(const struct function_samples *parent, uint64_t site,
					    const struct source_function *function);
struct function_samples *samples_child(struct sample_tree *tree, struct function_samples *parent,
				       uint64_t site, const struct source_function *function);
/* Makes the child if need be, and counts calls of it. */
void samples_add_head(struct sample_tree *tree, struct function_samples *parent, uint64_t site,
		      const struct source_function *callee, uint64_t count);
void samples_detach(struct function_samples *node);
/* Hangs a detached subtree under `parent`, adding it to what is there. */
void samples_graft(struct function_samples *parent, uint64_t site, struct function_samples *node);
/* Adds the counts of `from` to `to`, and leaves `from` with none. The children stay. */
void samples_move_counts(struct function_samples *to, struct function_samples *from);

/* These make the line, and mark the node as counted. A line moves when another is made. */
struct sample_line *samples_line(struct function_samples *node, uint64_t location);
void samples_add_to_line(struct function_samples *node, uint64_t location, uint64_t count);
void samples_add_target(struct function_samples *node, uint64_t location,
			const struct source_function *callee, uint64_t count);
/* Adds a share, from 0 to 1, of the total and the lines of `from`. */
void samples_add_share(struct function_samples *to, const struct function_samples *from,
		       double share);
uint64_t count_share(uint64_t count, double share);
/* Takes the calls to `callee` off a line and returns how much the line lost. */
uint64_t samples_remove_target(struct function_samples *node, uint64_t location,
			       const struct source_function *callee);
/* No line ran less often than it made calls. */
void samples_raise_lines(struct function_samples *node);

/* How often a context was entered: its head count, or else a guess from its first line. */
uint64_t samples_entries(const struct function_samples *node);
/* How often its parent called it. */
uint64_t samples_call_weight(const struct function_samples *node);

/* In the order in which profiles are written, as LLVM's sortFuncProfiles(). Release the lists. */
samples_list samples_in_order(const struct sample_tree *tree, bool nested);
samples_list children_in_order(const struct function_samples *node);
call_target_list targets_in_order(const struct sample_line *line);
