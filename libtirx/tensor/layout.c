/* Making layouts, and taking them apart. */
#include "layout_internal.h"

const tirx_node *tirx_layout_fail(tirx_builder *builder, tirx_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tirx_vfail(builder->ctx, status, tirx_span_of(builder->loc), format, args);
    va_end(args);
    return NULL;
}

const tirx_tile_layout *tirx_layout_tile_of(const tirx_node *layout)
{
    const tirx_compose_layout *compose = tirx_as_compose_layout(layout);
    return tirx_as_tile_layout(compose ? compose->tile_layout : layout);
}

tirx_swizzle tirx_layout_swizzle(const tirx_node *layout)
{
    const tirx_compose_layout *compose = tirx_as_compose_layout(layout);
    if (!compose || !compose->swizzle_len)
        return (tirx_swizzle){0};
    int low = (int)compose->per_element, high = low + (int)compose->atom_len;
    return (tirx_swizzle){compose->swizzle_inner ? low : high, compose->swizzle_inner ? high : low,
                          (int)compose->swizzle_len};
}

int64_t tirx_swizzle_period(tirx_swizzle swizzle)
{
    return (int64_t)1 << (swizzle.changed + swizzle.length);
}

const tirx_tile_layout *tirx_need_layout(tirx_builder *builder, const tirx_node *layout)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(layout);
    return tile ? tile : TIRX_EXPECT(builder->ctx, layout, TILE_LAYOUT, tile_layout);
}

bool tirx_need_shape(tirx_builder *builder, tirx_nodes shape)
{
    TIRX_EACH (i, shape) {
        tirx_wide extent = 0;
        if (!tirx_expect(builder->ctx, shape.items[i], TIRX_INT_EXPR))
            return false;
        if (tirx_int_value(shape.items[i], &extent) && extent < 0)
            return tirx_layout_fail(builder, TIRX_ERR_TYPE, "the extent of axis %zu is negative", i);
    }
    return true;
}

const tirx_node *tirx_make_layout_iter(tirx_builder *builder, const tirx_node *extent, const tirx_node *stride,
                                       const char *axis)
{
    if (!tirx_find_axis(axis))
        return tirx_layout_fail(builder, TIRX_ERR_TYPE, "no layout axis is called `%s`", axis);
    return TIRX_MAKE(builder, LAYOUT_ITER, layout_iter, .extent = extent, .stride = stride, .axis = axis);
}

const tirx_node *tirx_make_tile_layout(tirx_builder *builder, tirx_nodes shard, tirx_nodes replica, tirx_nodes offset)
{
    return TIRX_MAKE(builder, TILE_LAYOUT, tile_layout, .shard = shard, .replica = replica, .offset = offset);
}

const tirx_node *tirx_make_compose_layout(tirx_builder *builder, int per_element, int swizzle_len, int atom_len,
                                          bool swizzle_inner, const tirx_node *tile_layout)
{
    return TIRX_MAKE(builder, COMPOSE_LAYOUT, compose_layout, .per_element = per_element, .swizzle_len = swizzle_len,
                     .atom_len = atom_len, .swizzle_inner = swizzle_inner, .tile_layout = tile_layout);
}

void tirx_push_nodes(tirx_pool *list, tirx_nodes nodes)
{
    TIRX_EACH (i, nodes)
        TIRX_PUSH(*list, nodes.items[i]);
}

void tirx_push_iter(tirx_builder *builder, tirx_pool *iters, const tirx_node *extent, const tirx_node *stride,
                    const char *axis)
{
    TIRX_PUSH(*iters, tirx_make_layout_iter(builder, extent, stride, axis));
}

tirx_parts tirx_parts_around(const tirx_node *layout)
{
    tirx_parts parts = {0};
    tirx_push_nodes(&parts.replica, tirx_layout_tile_of(layout)->replica);
    tirx_push_nodes(&parts.offset, tirx_layout_tile_of(layout)->offset);
    if (tirx_as_compose_layout(layout))
        parts.swizzle = *tirx_as_compose_layout(layout);
    return parts;
}

void tirx_parts_free(tirx_parts *parts)
{
    free((void *)parts->shard.items);
    free((void *)parts->replica.items);
    free((void *)parts->offset.items);
    parts->shard = parts->replica = parts->offset = (tirx_pool){0};
}

const tirx_node *tirx_parts_close(tirx_builder *builder, tirx_parts *parts)
{
    const tirx_compose_layout *swizzle = &parts->swizzle;
    const tirx_node *tile =
        tirx_make_tile_layout(builder, listed(parts->shard), listed(parts->replica), listed(parts->offset));
    tirx_parts_free(parts);
    if (!swizzle->tile_layout)
        return tile;
    return tirx_make_compose_layout(builder, (int)swizzle->per_element, (int)swizzle->swizzle_len,
                                    (int)swizzle->atom_len, swizzle->swizzle_inner != 0, tile);
}

void tirx_parts_shift(tirx_builder *builder, tirx_parts *parts, const char *axis, const tirx_node *amount)
{
    TIRX_EACH (i, parts->offset) {
        const tirx_attr *earlier = tirx_as_attr(parts->offset.items[i]);
        if (earlier && strcmp(earlier->name, axis) == 0) {
            parts->offset.items[i] =
                tirx_make_attr(builder, axis, tirx_amount(builder, TIRX_ADD, earlier->value, amount));
            return;
        }
    }
    TIRX_PUSH(parts->offset, tirx_make_attr(builder, axis, amount));
}

const tirx_node *tirx_layout_shift(tirx_builder *builder, const tirx_node *layout, const char *axis,
                                   const tirx_node *amount)
{
    const tirx_tile_layout *tile = tirx_need_layout(builder, layout);
    if (!tile)
        return NULL;
    if (!tirx_find_axis(axis))
        return tirx_layout_fail(builder, TIRX_ERR_TYPE, "no layout axis is called `%s`", axis);
    tirx_parts parts = tirx_parts_around(layout);
    tirx_push_nodes(&parts.shard, tile->shard);
    tirx_parts_shift(builder, &parts, axis, amount);
    return tirx_parts_close(builder, &parts);
}

const tirx_node *tirx_strided_layout(tirx_builder *builder, tirx_nodes shape, tirx_nodes strides)
{
    if (shape.count != strides.count)
        return tirx_layout_fail(builder, TIRX_ERR_TYPE, "a shape of rank %zu cannot have %zu strides", shape.count,
                                strides.count);
    tirx_parts parts = {0};
    TIRX_EACH (i, shape)
        tirx_push_iter(builder, &parts.shard, shape.items[i], strides.items[i], MEMORY);
    return tirx_parts_close(builder, &parts);
}

/* Strides take the type of the first extent that is no int32. */
const tirx_node *tirx_row_major_layout(tirx_builder *builder, tirx_nodes shape)
{
    tirx_dtype dtype = TIRX_DTYPE(INT, 32);
    for (size_t i = shape.count; i-- > 0;)
        if (tirx_is_a(shape.items[i], TIRX_INT_EXPR) &&
            !tirx_dtype_equal(tirx_dtype_of(shape.items[i]), TIRX_DTYPE(INT, 32)))
            dtype = tirx_dtype_of(shape.items[i]);
    const tirx_node **strides = tirx_alloc(shape.count, sizeof *strides);
    for (size_t i = shape.count; i-- > 0;)
        strides[i] = i + 1 == shape.count ? tirx_make_int(builder, dtype, 1)
                                          : tirx_amount(builder, TIRX_MUL, strides[i + 1], shape.items[i + 1]);
    const tirx_node *layout = tirx_strided_layout(builder, shape, (tirx_nodes){strides, shape.count});
    free((void *)strides);
    return layout;
}

const tirx_node *tirx_layout_of(tirx_builder *builder, const tirx_tensor_type *type)
{
    return type->layout ? type->layout : tirx_row_major_layout(builder, type->shape);
}

/* `wider[unit]` is the scope within which the axes number that unit, or the unit itself while there is none. */
static tirx_status link_axis(tirx_ctx *ctx, const tirx_node *layout, const char *name, tirx_thread_scope *wider)
{
    const tirx_axis *axis = tirx_find_axis(name);
    if (!axis)
        return tirx_fail(ctx, TIRX_ERR_TYPE, tirx_span_of(layout), "no layout axis is called `%s`", name);
    if (!axis->is_thread)
        return TIRX_OK;
    if (wider[axis->unit] != axis->unit && wider[axis->unit] != axis->within)
        return tirx_fail(ctx, TIRX_ERR_TYPE, tirx_span_of(layout), "this layout numbers a %s in both a %s and a %s",
                         tirx_thread_scope_name(axis->unit), tirx_thread_scope_name(wider[axis->unit]),
                         tirx_thread_scope_name(axis->within));
    wider[axis->unit] = axis->within;
    return TIRX_OK;
}

static tirx_status link_axes(tirx_ctx *ctx, const tirx_node *layout, tirx_nodes parts, tirx_thread_scope *wider)
{
    TIRX_EACH (i, parts) {
        const tirx_attr *offset = tirx_as_attr(parts.items[i]);
        if (link_axis(ctx, layout, offset ? offset->name : iter_in(parts, i)->axis, wider))
            return TIRX_ERR_TYPE;
    }
    return TIRX_OK;
}

tirx_status tirx_layout_scopes(tirx_ctx *ctx, const tirx_node *layout, tirx_thread_scope *unit,
                               tirx_thread_scope *within)
{
    const tirx_tile_layout *tile = tirx_need_layout(&(tirx_builder){.ctx = ctx}, layout);
    tirx_thread_scope wider[TIRX_THREAD_SCOPE_COUNT];
    for (tirx_thread_scope scope = 0; scope < TIRX_THREAD_SCOPE_COUNT; scope++)
        wider[scope] = scope;
    if (!tile || link_axes(ctx, layout, tile->shard, wider) || link_axes(ctx, layout, tile->replica, wider) ||
        link_axes(ctx, layout, tile->offset, wider))
        return TIRX_ERR_TYPE;
    *unit = *within = TIRX_SCOPE_THREAD;
    for (tirx_thread_scope scope = 0; scope < TIRX_THREAD_SCOPE_COUNT; scope++) {
        if (wider[scope] == scope)
            continue;
        if (*unit == *within)
            *unit = scope;
        else if (scope != *within)
            return tirx_fail(ctx, TIRX_ERR_TYPE, tirx_span_of(layout),
                             "the thread axes of this layout reach a %s, but go on from a %s",
                             tirx_thread_scope_name(*within), tirx_thread_scope_name(scope));
        *within = wider[scope];
    }
    return TIRX_OK;
}
