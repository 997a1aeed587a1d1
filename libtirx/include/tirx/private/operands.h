/* What the operands of built-in operators mean. */
#ifndef TIRX_PRIVATE_OPERANDS_H
#define TIRX_PRIVATE_OPERANDS_H

#include "tirx/op.h"

/* The tensor or the pointer that the call `pointer` is made from, and into whose storage it leads. NULL for any other
 * node, such as a variable, an allocation, a choice or a pointer that is made from an integer. */
const tirx_node *tirx_pointer_source(const tirx_node *pointer);
/* What is left of `pointer` without the calls around it that only view it anew, and so start where it does. */
const tirx_node *tirx_without_views(const tirx_node *pointer);

/* The name of the launch value that gives an extent of the grid or of a block, such as "grid.x" for `axis` 0. */
const char *tirx_extent_field(bool of_block, int axis);

#endif
