/* Small questions that several passes ask of a program. */
#ifndef LOWER_QUERY_H
#define LOWER_QUERY_H

#include "lower/passes.h"
#include "tirx/private/query.h"
#include "tirx/traverse.h"

/* What the prover assumes of a pointer that declares nothing. */
enum { LOWER_POINTER_ALIGNMENT = 16 };

/* Whether `root`, as a tree, has at most `limit` nodes. That bounds the time, and the depth of a recursion over it. */
bool lower_is_small(const tirx_node *root, int limit);
/* `body` may be NULL. Searching costs far less than a rewrite that changes nothing. */
bool lower_calls_functions(const tirx_node *body);
/* The extent or the stride of an argument that stands where `declared` has `symbol` alone, which is how the interpreter
 * binds that, or NULL. The argument has `shape`, and the layout `tile`, which may be NULL. */
const tirx_node *lower_amount_for(const tirx_node *symbol, const tirx_tensor_type *declared, tirx_nodes shape,
                                  const tirx_tile_layout *tile);

#endif
