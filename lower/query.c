/* Small questions that several passes ask of a program. */
#include "query.h"

#include <string.h>

static bool fits_within(const tirx_node *node, void *left)
{
    return --*(int *)left >= 0 && tirx_each_child(node, fits_within, left);
}

bool lower_is_small(const tirx_node *root, int limit)
{
    return fits_within(root, &limit);
}

typedef struct {
    const char *name;
    bool is_called;
} callee;

static bool note_call(const tirx_node *node, void *data)
{
    callee *wanted = data;
    wanted->is_called |= tirx_as_global_var(node) && strcmp(tirx_as_global_var(node)->name, wanted->name) == 0;
    return node->kind == TIRX_MODULE || node->kind == TIRX_FUNCTION || node->effect == TIRX_CHANGES_STATE;
}

bool lower_is_entry(const tirx_node *module, const tirx_function *function)
{
    callee wanted = {function->name, false};
    if (!tirx_find_attr(function->attrs, LOWER_SYMBOL))
        return false;
    tirx_walk(module, note_call, &wanted);
    return !wanted.is_called;
}
