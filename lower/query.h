/* Small questions that several passes ask of a program. */
#ifndef LOWER_QUERY_H
#define LOWER_QUERY_H

#include "lower/passes.h"
#include "tirx/private/query.h"
#include "tirx/traverse.h"

/* Whether `root`, as a tree, has at most `limit` nodes. That bounds the time, and the depth of a recursion over it. */
bool lower_is_small(const tirx_node *root, int limit);
/* Whether the function is exported and nothing in the module calls it, so that the ABI checks all its arguments. */
bool lower_is_entry(const tirx_node *module, const tirx_function *function);

#endif
