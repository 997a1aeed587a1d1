/* Small questions about programs that several layers ask. */
#ifndef TIRX_PRIVATE_QUERY_H
#define TIRX_PRIVATE_QUERY_H

#include "tirx/node.h"

/* Whether `root`, or some node in the fields under it, passes `test`. */
bool tirx_any_node(const tirx_node *root, bool (*test)(const tirx_node *node));
/* Whether `node` is `activemask` in any of its spellings. */
bool tirx_ptx_reads_active_lanes(const tirx_node *node);
/* The same for the statements alone, which is quicker. */
bool tirx_any_statement(const tirx_node *root, bool (*test)(const tirx_node *stmt));
/* Whether `wanted` is `root`, or in the fields under it. */
bool tirx_mentions(const tirx_node *root, const tirx_node *wanted);
bool tirx_any_changes_state(tirx_nodes nodes);
/* Whether it holds a call of anything but a thread's coordinates and a launch's extents. A loop reads a bound that does
 * only once. */
bool tirx_calls_beyond_indices(const tirx_node *expr);
/* The function of `module` that `node` calls, or NULL if it is no such call. */
const tirx_function *tirx_callee_of(const tirx_node *module, const tirx_node *node);
/* Whether `node` is a `device_entry` or a `launch_thread` region. */
bool tirx_is_launch(const tirx_node *node);
/* Whether an extent of the tensor `param` is a symbol that occurs nowhere else in `function`. If only its address is
 * taken, it then counts as a raw pointer, for a proof and for the checks of a compiled call alike. */
bool tirx_has_lonely_extent(const tirx_function *function, const tirx_node *param);
/* Whether that memory scope is a block's shared memory, static or dynamic. */
bool tirx_is_shared_scope(const char *name);
/* A bound of a `device_entry`, such as "min_blocks_per_sm". 0 if it is not given. */
int64_t tirx_kernel_attribute(const tirx_region *entry, const char *name);

#endif
