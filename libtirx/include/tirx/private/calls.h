/* Which functions of a module call which. */
#ifndef TIRX_PRIVATE_CALLS_H
#define TIRX_PRIVATE_CALLS_H

#include "tirx/equal.h"
#include "tirx/script.h"

/* Adds to the set `reached` the functions that `root` calls. `root` may be the module, and the module NULL. */
void tirx_find_direct_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached);
/* The same, and those that they call in turn. */
void tirx_find_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached);
/* A module of `function` and all that it leads to, or `module` itself, even NULL, if `function` is not in it. */
TIRX_OWNED const tirx_node *tirx_module_for(const tirx_node *module, const tirx_node *function);

/* A helper is not checked on its own. So this leaves `is_helper` set only for a private function that an entry which is
 * no helper leads to. `unread_calls` are the functions that are called by ones which have no IR. */
void tirx_confirm_helpers(tirx_script_entry *entries, size_t count, tirx_nodes unread_calls);

#endif
