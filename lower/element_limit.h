/* The limit on the elements of a tensor, as facts. */
#ifndef LOWER_ELEMENT_LIMIT_H
#define LOWER_ELEMENT_LIMIT_H

#include "call_graph.h"

/* The facts of sym_constrain_function, and if only the ABI calls the function, that its tensors keep the limit. */
const tirx_node *lower_facts_with_limit(const tirx_pass_run *run, const tirx_function *function, lower_callers callers);

#endif
