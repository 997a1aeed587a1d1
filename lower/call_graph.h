/* Which functions of a module call which. */
#ifndef LOWER_CALL_GRAPH_H
#define LOWER_CALL_GRAPH_H

#include "tirx/equal.h"
#include "tirx/private/query.h"

/* Adds to the set `reached` the functions that `root` calls. `root` may be the module. */
void lower_find_direct_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached);
/* The same, and those that they call in turn. */
void lower_find_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached);
/* Adds the functions that are called from within a launch. */
void lower_find_device_functions(const tirx_node *module, tirx_node_map *reached);

#endif
