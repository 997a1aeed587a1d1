/* Where the functions of a module are called from. */
#ifndef LOWER_CALL_GRAPH_H
#define LOWER_CALL_GRAPH_H

#include "tirx/pass.h"
#include "tirx/private/calls.h"
#include "tirx/private/query.h"

/* Adds to the set `reached` the functions that are called from within a launch. */
void lower_find_device_functions(const tirx_node *module, tirx_node_map *reached);

typedef struct {
    bool is_entry;     /* It is exported and nothing in the module calls it, so the ABI checks all its arguments. */
    bool is_on_device; /* It is called from within a launch. */
} lower_callers;

typedef const tirx_node *lower_function_pass(const tirx_pass_run *run, const tirx_node *function,
                                             lower_callers callers);

/* `module` with each function that has a body rewritten. It finds the callers once for all. NULL is a failure. */
const tirx_node *lower_each_function(const tirx_pass_run *run, const tirx_node *module, lower_function_pass *rewrite);

#endif
