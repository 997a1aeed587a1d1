/* Small questions that several passes ask of a program. */
#include "query.h"

static bool fits_within(const tirx_node *node, void *left)
{
    return --*(int *)left >= 0 && tirx_each_child(node, fits_within, left);
}

bool lower_is_small(const tirx_node *root, int limit)
{
    return fits_within(root, &limit);
}

static bool find_name(const tirx_node *node, void *found)
{
    *(bool *)found |= node->kind == TIRX_GLOBAL_VAR;
    return node->effect == TIRX_CHANGES_STATE;
}

bool lower_calls_functions(const tirx_node *body)
{
    bool found = false;
    if (body)
        tirx_walk(body, find_name, &found);
    return found;
}

const tirx_node *lower_amount_for(const tirx_node *symbol, const tirx_tensor_type *declared, tirx_nodes shape,
                                  const tirx_tile_layout *tile)
{
    for (size_t i = 0; declared->shape.count == shape.count && i < shape.count; i++)
        if (declared->shape.items[i] == symbol)
            return shape.items[i];
    const tirx_tile_layout *pattern = tirx_as_tile_layout(declared->layout);
    for (size_t i = 0; pattern && tile && pattern->shard.count == tile->shard.count && i < tile->shard.count; i++)
        if (tirx_as_layout_iter(pattern->shard.items[i])->stride == symbol)
            return tirx_as_layout_iter(tile->shard.items[i])->stride;
    return NULL;
}
