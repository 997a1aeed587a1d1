/* For those who read a node's type from a file. */
#ifndef TIRX_BUILD_STATED_TYPES_H
#define TIRX_BUILD_STATED_TYPES_H

#include "tirx/node.h"

/* Checks the types that constructors work out, and that tirx_check_node therefore takes on trust. */
bool tirx_has_its_own_type(const tirx_node *node);

#endif
