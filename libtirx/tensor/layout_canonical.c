/* The canonical form of a layout, and the questions that it answers. */
#include "layout_internal.h"

static bool are_contiguous(tirx_builder *builder, const tirx_layout_iter *outer, const tirx_layout_iter *inner)
{
    tirx_wide extent = 0, stride = 0, product = 0;
    if (!outer || !is_on(outer, inner->axis))
        return false;
    if (tirx_int_value(inner->extent, &extent) && tirx_int_value(inner->stride, &stride))
        return !__builtin_mul_overflow(extent, stride, &product) && tirx_amount_is(outer->stride, product);
    return tirx_same_amount(outer->stride, tirx_amount(builder, TIRX_MUL, inner->extent, inner->stride));
}

bool tirx_push_joined(tirx_builder *builder, tirx_pool *list, tirx_nodes iters)
{
    size_t first = list->count;
    TIRX_EACH (i, iters) {
        const tirx_layout_iter *iter = iter_in(iters, i);
        const tirx_layout_iter *outer = list->count > first ? iter_in(listed(*list), list->count - 1) : NULL;
        if (tirx_amount_is(iter->extent, 1))
            continue;
        if (!are_contiguous(builder, outer, iter)) {
            TIRX_PUSH(*list, &iter->base);
            continue;
        }
        list->count--;
        tirx_push_iter(builder, list, tirx_amount(builder, TIRX_MUL, outer->extent, iter->extent), iter->stride,
                       iter->axis);
        if (!list->items[list->count - 1])
            return false;
    }
    return true;
}

static int compare_amounts(const tirx_node *a, const tirx_node *b)
{
    tirx_wide x = 0, y = 0;
    bool is_constant = tirx_int_value(a, &x);
    if (is_constant != tirx_int_value(b, &y))
        return is_constant ? 1 : -1;
    if (!is_constant) {
        x = tirx_structural_hash(a, true);
        y = tirx_structural_hash(b, true);
    }
    return (x < y) - (x > y);
}

/* By axis, then from the largest stride down, so that those that can be joined are neighbours. */
static int compare_replicas(const void *left, const void *right)
{
    const tirx_layout_iter *a = *(const tirx_layout_iter *const *)left, *b = *(const tirx_layout_iter *const *)right;
    int order = strcmp(a->axis, b->axis);
    if (!order)
        order = compare_amounts(a->stride, b->stride);
    return order ? order : compare_amounts(a->extent, b->extent);
}

const tirx_node *tirx_layout_canonicalize(tirx_builder *builder, const tirx_node *layout)
{
    const tirx_tile_layout *tile = tirx_need_layout(builder, layout);
    if (!tile)
        return NULL;
    const tirx_node *zero = tirx_make_index(builder, 0), *one = tirx_make_index(builder, 1);
    tirx_parts old = tirx_parts_around(layout), parts = {0};
    if (old.swizzle.swizzle_len)
        parts.swizzle = old.swizzle;
    tirx_push_joined(builder, &parts.shard, tile->shard);
    if (!parts.shard.count)
        tirx_push_iter(builder, &parts.shard, one, one, MEMORY);
    if (old.replica.count)
        qsort((void *)old.replica.items, old.replica.count, sizeof *old.replica.items, compare_replicas);
    tirx_push_joined(builder, &parts.replica, listed(old.replica));
    TIRX_EACH (i, tile->offset)
        if (!tirx_same_amount(tirx_as_attr(tile->offset.items[i])->value, zero))
            TIRX_PUSH(parts.offset, tile->offset.items[i]);
    tirx_parts_free(&old);
    return tirx_parts_close(builder, &parts);
}

/* Asks `question` of canonical forms that live only as long as it runs. `b` may be `a`. */
static bool ask(bool (*question)(tirx_builder *builder, const tirx_node *a, const tirx_node *b), const tirx_node *a,
                const tirx_node *b)
{
    tirx_ctx ctx = {0};
    tirx_builder builder = {.ctx = &ctx};
    const tirx_node *first = tirx_layout_canonicalize(&builder, a);
    const tirx_node *second = b == a ? first : tirx_layout_canonicalize(&builder, b);
    bool answer = first && second && question(&builder, first, second) && ctx.status == TIRX_OK;
    tirx_builder_free(&builder);
    tirx_ctx_clear(&ctx);
    return answer;
}

static bool same_iters(tirx_nodes a, tirx_nodes b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++)
        if (!is_on(iter_in(a, i), iter_in(b, i)->axis) ||
            !tirx_same_amount(iter_in(a, i)->extent, iter_in(b, i)->extent) ||
            !tirx_same_amount(iter_in(a, i)->stride, iter_in(b, i)->stride))
            return false;
    return a.count == b.count;
}

static bool same_parts(tirx_builder *builder, const tirx_node *a, const tirx_node *b)
{
    (void)builder;
    const tirx_tile_layout *x = tirx_layout_tile_of(a), *y = tirx_layout_tile_of(b);
    tirx_swizzle first = tirx_layout_swizzle(a), second = tirx_layout_swizzle(b);
    TIRX_EACH (i, x->offset) {
        const tirx_attr *offset = tirx_as_attr(x->offset.items[i]);
        if (!tirx_same_amount(offset->value, tirx_find_attr(y->offset, offset->name)))
            return false;
    }
    return x->offset.count == y->offset.count && same_iters(x->shard, y->shard) && same_iters(x->replica, y->replica) &&
           memcmp(&first, &second, sizeof first) == 0;
}

bool tirx_layout_equivalent(const tirx_node *a, const tirx_node *b)
{
    return ask(same_parts, a, b);
}

bool tirx_layout_is_addressable(const tirx_node *layout)
{
    const tirx_tile_layout *tile = tirx_layout_tile_of(layout);
    if (!tile || tile->replica.count || tile->offset.count > (tirx_find_attr(tile->offset, MEMORY) != NULL))
        return false;
    TIRX_EACH (i, tile->shard)
        if (!is_on(iter_in(tile->shard, i), MEMORY))
            return false;
    return true;
}

static bool is_one_run(tirx_builder *builder, const tirx_node *layout, const tirx_node *same)
{
    (void)same;
    const tirx_tile_layout *tile = tirx_as_tile_layout(layout);
    return tile && tirx_layout_is_addressable(layout) && tile->shard.count == 1 &&
           tirx_same_amount(iter_in(tile->shard, 0)->stride, tirx_make_index(builder, 1));
}

bool tirx_layout_is_contiguous(const tirx_node *layout)
{
    return ask(is_one_run, layout, layout);
}

static bool is_one_run_from_zero(tirx_builder *builder, const tirx_node *layout, const tirx_node *same)
{
    return is_one_run(builder, layout, same) && !tirx_as_tile_layout(layout)->offset.count;
}

bool tirx_layout_is_trivial(const tirx_node *layout)
{
    return ask(is_one_run_from_zero, layout, layout);
}

static const tirx_node *step_of(tirx_builder *builder, const tirx_layout_iter *iter)
{
    tirx_wide stride = 0;
    return tirx_int_value(iter->stride, &stride) && stride < 0 ? tirx_make_index(builder, -stride) : iter->stride;
}

/* Takes out of `iters` those on the axis of the last, each time the one whose stride clears the reach by least. */
static bool separate_axis(tirx_builder *builder, tirx_pool *iters)
{
    const char *axis = iter_in(listed(*iters), iters->count - 1)->axis;
    const tirx_node *one = tirx_make_index(builder, 1), *reach = one;
    for (;;) {
        size_t best = iters->count, left = 0;
        int64_t least = INT64_MAX, gap = 0;
        TIRX_EACH (i, *iters) {
            const tirx_layout_iter *iter = iter_in(listed(*iters), i);
            left += is_on(iter, axis);
            if (is_on(iter, axis) && tirx_constant_difference(step_of(builder, iter), reach, &gap) && gap >= 0 &&
                gap < least) {
                best = i;
                least = gap;
            }
        }
        if (best == iters->count)
            return !left;
        const tirx_layout_iter *iter = iter_in(listed(*iters), best);
        const tirx_node *steps = tirx_amount(builder, TIRX_SUB, iter->extent, one);
        reach = tirx_amount(builder, TIRX_ADD, reach, tirx_amount(builder, TIRX_MUL, steps, step_of(builder, iter)));
        iters->items[best] = iters->items[--iters->count];
    }
}

static bool separates(tirx_builder *builder, const tirx_node *layout, const tirx_node *same)
{
    (void)same;
    tirx_pool iters = {0};
    tirx_push_nodes(&iters, tirx_layout_tile_of(layout)->shard);
    tirx_push_nodes(&iters, tirx_layout_tile_of(layout)->replica);
    bool separated = true;
    while (separated && iters.count)
        separated = separate_axis(builder, &iters);
    free((void *)iters.items);
    return separated;
}

bool tirx_layout_is_injective(const tirx_node *layout)
{
    return ask(separates, layout, layout);
}
