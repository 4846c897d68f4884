/* From a resolved profile to an order for the linker, and to clusters of blocks for clang. */
#pragma once

#include "layout/block_counts.h"
#include "layout/function_order.h"

enum layout_product {
	LAYOUT_FUNCTIONS, /* `order` */
	LAYOUT_BLOCKS,	  /* and `clusters` */
};

struct layout_settings {
	enum layout_product product;
	bool names_every_unit; /* and not only where that tells two functions apart */
};

/* The blocks of one function that have run, in their new order. */
struct block_cluster {
	const struct function *function;
	const struct mapped_function *mapped;
	const char *unit; /* its source file, if clang is to look at that; or NULL */
	ARRAY(uint32_t) ids;
	uint64_t size;
};

/* It starts zeroed but for its settings. */
struct layout {
	struct layout_settings settings;
	struct binary *binary;
	struct block_map map;
	bool has_old_syntax, can_name_units; /* of the list that its clang reads */
	struct block_counts counts;
	struct function_graph graph;
	ARRAY(struct block_cluster) clusters; /* in address order */
	function_indexes order;
};

/* The first step needs no profile. Either dies with the cause if there can be no layout. */
void layout_study(struct layout *layout, struct binary *binary);
void layout_build(struct layout *layout, const struct resolved_profile *resolved, unsigned usable,
		  enum record_type wanted);
/* Leaves it as it started, however far the steps got. */
void layout_release(struct layout *layout);
