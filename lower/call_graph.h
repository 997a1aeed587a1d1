/* Which functions of a module run on the device. */
#ifndef LOWER_CALL_GRAPH_H
#define LOWER_CALL_GRAPH_H

#include "tirx/private/calls.h"
#include "tirx/private/query.h"

/* Adds to the set `reached` the functions that are called from within a launch. */
void lower_find_device_functions(const tirx_node *module, tirx_node_map *reached);

#endif
