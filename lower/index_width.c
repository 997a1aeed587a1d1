#include "index_width.h"

#include "tirx/layout.h"
#include "tirx/private/query.h"

bool lower_is_strided(const tirx_tensor_type *type)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(type->layout);
    bool is_strided = tile && tile->shard.count == type->shape.count;
    for (size_t i = 0; is_strided && i < tile->shard.count; i++)
        is_strided = tirx_same_amount(tirx_as_layout_iter(tile->shard.items[i])->extent, type->shape.items[i]);
    return is_strided;
}

static bool is_symbolic(const tirx_node *node)
{
    return node->type && node->kind != TIRX_INT_IMM;
}

bool lower_has_constant_shape(const tirx_tensor_type *type)
{
    return !tirx_any_node(&type->base, is_symbolic);
}

static tirx_wide magnitude(sym_analyzer *analyzer, const tirx_node *amount)
{
    sym_bounds bounds = sym_const_bounds(analyzer, amount);
    tirx_wide largest = bounds.high > -bounds.low ? bounds.high : -bounds.low;
    return largest < UINT32_MAX ? largest : UINT32_MAX;
}

bool lower_has_few_elements(sym_analyzer *analyzer, const tirx_tensor_type *type)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(type->layout);
    tirx_wide size = 1, digits = 1, reach = 0;
    for (size_t i = 0; i < type->shape.count && size <= INT32_MAX; i++)
        size *= magnitude(analyzer, type->shape.items[i]) ? magnitude(analyzer, type->shape.items[i]) : 1;
    for (size_t i = 0; tile && i < tile->offset.count; i++)
        reach += magnitude(analyzer, tirx_as_attr(tile->offset.items[i])->value);
    for (size_t i = tile ? tile->shard.count : 0; i-- && digits <= INT32_MAX;) {
        const tirx_layout_iter *iter = tirx_as_layout_iter(tile->shard.items[i]);
        tirx_wide extent = magnitude(analyzer, iter->extent);
        /* The first digit is not reduced. */
        if (!i)
            extent = tirx_as_int_imm(iter->extent) && lower_has_constant_shape(type) ? (size + digits - 1) / digits
                     : lower_is_strided(type)                                        ? extent
                                                                                     : size;
        reach += extent * magnitude(analyzer, iter->stride);
        digits *= extent ? extent : 1;
    }
    return size <= INT32_MAX && digits <= INT32_MAX && reach <= INT32_MAX;
}

/* Whether no partial sum exceeds the place. The packed ABI checks the strides that are symbols of a parameter. */
static bool only_advances(sym_analyzer *analyzer, const tirx_tensor_type *type, bool is_parameter)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(type->layout);
    bool advances = !tile || lower_is_strided(type);
    for (size_t i = 0; tile && i < tile->shard.count; i++) {
        const tirx_node *stride = tirx_as_layout_iter(tile->shard.items[i])->stride;
        advances &= (is_parameter && tirx_as_var(stride)) || sym_const_bounds(analyzer, stride).low >= 0;
    }
    for (size_t i = 0; tile && i < tile->offset.count; i++)
        advances &= sym_const_bounds(analyzer, tirx_as_attr(tile->offset.items[i])->value).low >= 0;
    return advances;
}

static tirx_wide element_bits(const tirx_tensor_type *type)
{
    return (tirx_wide)type->dtype.bits * type->dtype.lanes;
}

bool lower_is_limited(sym_analyzer *analyzer, const tirx_tensor_type *type, const tirx_tensor_type *root,
                      int64_t max_elements)
{
    return root && max_elements * element_bits(root) <= INT32_MAX * element_bits(type) &&
           only_advances(analyzer, type, root == type);
}

bool lower_is_on_chip(const tirx_tensor_type *type)
{
    return tirx_find_memory_scope(type->scope)->shared_by == TIRX_SCOPE_CTA;
}

static bool find_wide_amount(const tirx_node *node, void *found)
{
    *(bool *)found |= tirx_dtype_of(node).bits > 32 && node->kind != TIRX_INT_IMM;
    return !node->type;
}

bool lower_is_written_wide(const tirx_tensor_type *type, tirx_nodes indices)
{
    bool found = false;
    tirx_walk(&type->base, find_wide_amount, &found);
    TIRX_EACH (i, indices)
        find_wide_amount(indices.items[i], &found);
    return found;
}
