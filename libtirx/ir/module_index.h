/* A module of many functions is followed in memory by a table of their names. */
#ifndef TIRX_IR_MODULE_INDEX_H
#define TIRX_IR_MODULE_INDEX_H

#include "internal.h"

/* The bytes that it takes, which are 0 if the module has none. `fields` need not be a node yet. */
TIRX_HIDDEN size_t tirx_index_size(const tirx_module *fields);
/* Those bytes must be zeros. */
TIRX_HIDDEN void tirx_fill_index(tirx_module *module);

#endif
