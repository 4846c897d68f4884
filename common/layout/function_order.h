/*
 * Function order by call-chain clustering (Ottoni and Maher): a function follows the one that calls
 * it most, and the densest clusters come first.
 */
#pragma once

#include "layout/function_graph.h"

typedef ARRAY(uint32_t) function_indexes;

/* Appends those that have run. */
void function_graph_order(const struct function_graph *graph, function_indexes *order);
