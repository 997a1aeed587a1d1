/* Views of a tensor's bytes: `view`, `permute`, `rearrange` and `sub`. Each binds a `decl_tensor` over the same
 * pointer, with a layout that carries the strides and the offset. That has the very iterators that the reference gives
 * it, where tirx_layout_group and its like would give other, equivalent ones. */
#include "layout.h"

/* A layout whose iterators are grouped by axis: those of axis `i` run from `starts[i]` to `starts[i + 1]`. */
typedef struct {
    layout_spec spec;
    size_t *starts;
} grouping;

static const tirx_tensor_type *type_of(const tirx_node *tensor)
{
    return tirx_as_tensor_type(tensor->type);
}

static const tirx_node *number(reader *r, tirx_wide constant)
{
    return tirx_make_index(rd_builder(r), constant);
}

static const tirx_node *arith(reader *r, tirx_kind kind, const tirx_node *a, const tirx_node *b)
{
    return tirx_arith(rd_builder(r), kind, a, b);
}

static const tirx_node *no_view(value failure)
{
    (void)failure;
    return NULL;
}

static const tirx_node *redeclare(reader *r, const tirx_node *tensor, tirx_dtype dtype, tirx_nodes shape,
                                  const tirx_node *layout)
{
    if (r->ctx.status != TIRX_OK)
        return NULL;
    const tirx_node *type =
        TIRX_MAKE(rd_builder(r), TENSOR_TYPE, tensor_type, .dtype = dtype, .shape = shape,
                  .scope = type_of(tensor)->scope, .alignment = type_of(tensor)->alignment, .layout = layout);
    return rd_bind_tensor(r, type, rd_data_pointer(r, tensor), (tirx_nodes){0},
                          r->hint ? r->hint : tirx_as_var(tensor)->name);
}

static layout_spec layout_of(reader *r, const tirx_node *tensor)
{
    const tirx_tensor_type *type = type_of(tensor);
    return rd_open_layout(r, type->layout ? type->layout : rd_row_major(r, type->shape));
}

/* Whether the layout is plain strides: one iterator over memory for each axis. */
static bool is_strided(const layout_spec *spec, tirx_nodes shape)
{
    bool strided = !spec->swizzle && !spec->replica.count && spec->shard.count == shape.count;
    for (size_t i = 0; strided && i < shape.count; i++)
        strided = same_text(iter_at(spec->shard, i)->axis, "m") &&
                  tirx_same_tree(iter_at(spec->shard, i)->extent, shape.items[i]);
    TIRX_EACH (i, spec->offset)
        strided &= same_text(tirx_as_attr(spec->offset.items[i])->name, "m");
    return strided;
}

/* Splits iterators where an axis ends inside one. */
static bool split_by_axes(reader *r, tirx_pool iters, tirx_nodes shape, grouping *grouped)
{
    tirx_wide product = 1, extent = 0, wanted = 0;
    size_t axis = 0;
    TIRX_EACH (i, iters) {
        const tirx_layout_iter *iter = iter_at(iters, i);
        if (!tirx_int_value(iter->extent, &extent) || extent < 1 || (product *= extent) > INT32_MAX)
            return false;
        while (axis < shape.count && tirx_int_value(shape.items[axis], &wanted) && wanted > 0 &&
               product % wanted == 0) {
            product /= wanted;
            if (extent % product || !rd_add_iter(r, &grouped->spec.shard, number(r, extent / product),
                                                 arith(r, TIRX_MUL, iter->stride, number(r, product)), iter->axis))
                return false;
            extent = product;
            grouped->starts[++axis] = grouped->spec.shard.count;
        }
        if (extent != 1 && !rd_add_iter(r, &grouped->spec.shard, number(r, extent), iter->stride, iter->axis))
            return false;
    }
    return axis == shape.count && product == 1;
}

static bool group_by_axes(reader *r, const tirx_node *tensor, grouping *grouped)
{
    tirx_nodes shape = type_of(tensor)->shape;
    layout_spec *spec = &grouped->spec;
    *grouped = (grouping){layout_of(r, tensor), TIRX_ARENA_NEW(&r->arena, size_t, shape.count + 1)};
    bool is_flat = spec->shard.count == 1 && !spec->replica.count && !spec->offset.count &&
                   same_text(iter_at(spec->shard, 0)->axis, "m") &&
                   rd_same_amount(iter_at(spec->shard, 0)->stride, number(r, 1));
    if (is_strided(spec, shape)) {
        for (size_t i = 0; i <= shape.count; i++)
            grouped->starts[i] = i;
        return true;
    }
    tirx_pool iters = spec->swizzle && is_flat ? rd_open_layout(r, rd_row_major(r, shape)).shard : spec->shard;
    spec->shard = (tirx_pool){0};
    return split_by_axes(r, iters, shape, grouped) ||
           give_up(rd_unsupported(r, "the layout of `%s` does not plainly split along its axes",
                                  tirx_as_var(tensor)->name));
}

static void append(reader *r, tirx_pool *list, const tirx_node *const *nodes, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        TIRX_ARENA_PUSH(&r->arena, *list, nodes[i]);
}

/* The runs of a strided layout that are contiguous, innermost first. */
static tirx_pool contiguous_runs(reader *r, tirx_pool iters)
{
    tirx_pool runs = {0};
    for (size_t i = iters.count; i-- > 0;) {
        const tirx_layout_iter *iter = iter_at(iters, i), *inner = runs.count ? iter_at(runs, runs.count - 1) : NULL;
        if (rd_same_amount(iter->extent, number(r, 1)))
            continue;
        bool joins = inner && rd_same_amount(iter->stride, arith(r, TIRX_MUL, inner->extent, inner->stride));
        runs.count -= joins;
        rd_add_iter(r, &runs, joins ? arith(r, TIRX_MUL, inner->extent, iter->extent) : iter->extent,
                    joins ? inner->stride : iter->stride, "m");
    }
    return runs;
}

/* Gives `spec` plain strides for `shape` if there are any. If not, it still places every element rightly. */
static void restride(reader *r, layout_spec *spec, tirx_nodes shape)
{
    bool unchanged = spec->shard.count == shape.count;
    for (size_t i = 0; unchanged && i < shape.count; i++)
        unchanged = rd_same_amount(shape.items[i], iter_at(spec->shard, i)->extent);
    tirx_pool runs = contiguous_runs(r, spec->shard);
    const tirx_node **strides = TIRX_ARENA_NEW(&r->arena, const tirx_node *, shape.count + 1);
    size_t left = shape.count;
    TIRX_EACH (k, runs) {
        const tirx_node *product = number(r, 1);
        while (left && !rd_same_amount(product, iter_at(runs, k)->extent)) {
            strides[--left] = arith(r, TIRX_MUL, product, iter_at(runs, k)->stride);
            product = arith(r, TIRX_MUL, product, shape.items[left]);
        }
        unchanged |= !rd_same_amount(product, iter_at(runs, k)->extent);
    }
    for (; left && rd_same_amount(shape.items[left - 1], number(r, 1)); left--)
        strides[left - 1] = left < shape.count ? arith(r, TIRX_MUL, strides[left], shape.items[left]) : number(r, 1);
    if (unchanged || left)
        return;
    spec->shard = (tirx_pool){0};
    TIRX_EACH (i, shape)
        rd_add_iter(r, &spec->shard, shape.items[i], strides[i], "m");
}

static const tirx_node *reshape(reader *r, const tirx_node *tensor, tirx_pool shape)
{
    const tirx_tensor_type *type = type_of(tensor);
    const tirx_node *size = rd_product(r, type->shape);
    tirx_pool others = {0};
    const tirx_node **inferred = NULL;
    TIRX_EACH (i, shape) {
        if (!inferred && rd_same_amount(shape.items[i], number(r, -1)))
            inferred = &shape.items[i];
        else
            TIRX_ARENA_PUSH(&r->arena, others, shape.items[i]);
    }
    if (inferred)
        *inferred = rd_quotient(r, size, rd_product(r, nodes_of(others)));
    const tirx_node *new_size = rd_product(r, nodes_of(shape));
    int64_t difference = 0;
    if (!rd_same_amount(size, new_size))
        return no_view(
            rd_fail(r, tirx_constant_difference(size, new_size, &difference) ? TIRX_ERR_TYPE : TIRX_ERR_UNSUPPORTED,
                    "this view does not plainly have as many elements as `%s`", tirx_as_var(tensor)->name));
    layout_spec spec = rd_open_layout(r, type->layout);
    if (type->layout && is_strided(&spec, type->shape))
        restride(r, &spec, nodes_of(shape));
    return redeclare(r, tensor, type->dtype, nodes_of(shape), type->layout ? rd_close_layout(r, &spec) : NULL);
}

/* An amount of old elements, counted in new ones. */
static const tirx_node *rescale(reader *r, const tirx_node *amount, int old_bits, int new_bits)
{
    tirx_wide constant = 0;
    if (new_bits <= old_bits)
        return arith(r, TIRX_MUL, amount, number(r, old_bits / new_bits));
    if (tirx_int_value(amount, &constant) && constant % (new_bits / old_bits))
        return no_view(rd_reject(r, "the extents, strides and offset of this tensor are not whole in the wider type"));
    return rd_quotient(r, amount, number(r, new_bits / old_bits));
}

static bool rescale_layout(reader *r, layout_spec *spec, bool strided, int old_bits, int new_bits)
{
    layout_spec old = *spec;
    const tirx_layout_iter *last = old.shard.count ? iter_at(old.shard, old.shard.count - 1) : NULL;
    bool adds_axis = !strided && new_bits <= old_bits;
    if (old.replica.count || !last || !same_text(last->axis, "m"))
        return give_up(rd_unsupported(r, "changing the dtype of a tensor with this layout is not modelled"));
    if (!adds_axis && !rd_same_amount(last->stride, number(r, 1)))
        return give_up(rd_reject(r, "changing the dtype of a tensor needs a last axis of stride 1"));
    spec->shard = spec->offset = (tirx_pool){0};
    for (size_t i = 0; i + !adds_axis < old.shard.count; i++) {
        const tirx_layout_iter *iter = iter_at(old.shard, i);
        rd_add_iter(r, &spec->shard, iter->extent,
                    same_text(iter->axis, "m") ? rescale(r, iter->stride, old_bits, new_bits) : iter->stride,
                    iter->axis);
    }
    rd_add_iter(r, &spec->shard, rescale(r, adds_axis ? number(r, 1) : last->extent, old_bits, new_bits), number(r, 1),
                "m");
    TIRX_EACH (i, old.offset) {
        const tirx_attr *term = tirx_as_attr(old.offset.items[i]);
        rd_add_offset(r, spec, term->name,
                      same_text(term->name, "m") ? rescale(r, term->value, old_bits, new_bits) : term->value);
    }
    spec->per_element += __builtin_ctz((unsigned)old_bits) - __builtin_ctz((unsigned)new_bits);
    return r->ctx.status == TIRX_OK;
}

/* As in the reference, only the bits of one lane count. */
static const tirx_node *retype(reader *r, const tirx_node *tensor, value name)
{
    const tirx_tensor_type *type = type_of(tensor);
    tirx_dtype dtype;
    if (!rd_dtype(r, name, &dtype))
        return NULL;
    int old_bits = type->dtype.bits, new_bits = dtype.bits;
    if (!new_bits || !type->shape.count || (old_bits % new_bits && new_bits % old_bits))
        return no_view(rd_reject(r, "`%s` cannot be viewed as %s", tirx_as_var(tensor)->name, name.text));
    layout_spec spec = layout_of(r, tensor);
    if (!rescale_layout(r, &spec, is_strided(&spec, type->shape), old_bits, new_bits))
        return NULL;
    tirx_pool shape = {0};
    append(r, &shape, type->shape.items, 0, type->shape.count);
    shape.items[shape.count - 1] = rescale(r, shape.items[shape.count - 1], old_bits, new_bits);
    return redeclare(r, tensor, dtype, nodes_of(shape), type->layout ? rd_close_layout(r, &spec) : NULL);
}

static value view(reader *r, const native_call *call)
{
    values args = call->rest.positional;
    const tirx_node *tensor = call->args[0].node;
    if (args.count == 1 && args.items[0].kind == V_STR && call->args[1].kind == V_ABSENT)
        return expr_value(retype(r, tensor, args.items[0]));
    value extents = rd_new_from(r, V_TUPLE, args.items, args.count);
    if (is_given(call->args[1])) {
        const tirx_tensor_type *type =
            tirx_as_tensor_type(rd_tensor_type(r, extents, ABSENT, ABSENT, ABSENT, call->args[1]));
        return type ? expr_value(redeclare(r, tensor, type_of(tensor)->dtype, type->shape, type->layout)) : FAILED;
    }
    tirx_pool shape = {0};
    return rd_operands(r, extents, &shape) ? expr_value(reshape(r, tensor, shape)) : FAILED;
}

static value permute(reader *r, const native_call *call)
{
    const tirx_node *tensor = call->args[0].node;
    tirx_nodes old_shape = type_of(tensor)->shape;
    values order = call->rest.positional;
    bool *used = TIRX_ARENA_NEW(&r->arena, bool, order.count + 1), permutes = order.count == old_shape.count;
    for (size_t i = 0; permutes && i < order.count; i++) {
        tirx_wide axis = is_int(order.items[i]) ? order.items[i].integer : -1;
        permutes = axis >= 0 && axis < order.count && !used[axis];
        used[permutes ? axis : 0] = true;
    }
    if (!permutes)
        return rd_reject(r, "`permute` takes each of the %zu axes once", old_shape.count);
    grouping grouped;
    if (!group_by_axes(r, tensor, &grouped))
        return FAILED;
    tirx_pool shape = {0}, shard = {0};
    TIRX_EACH (i, order) {
        size_t axis = (size_t)order.items[i].integer;
        append(r, &shape, old_shape.items, axis, axis + 1);
        append(r, &shard, grouped.spec.shard.items, grouped.starts[axis], grouped.starts[axis + 1]);
    }
    grouped.spec.shard = shard;
    return expr_value(redeclare(r, tensor, type_of(tensor)->dtype, nodes_of(shape), rd_close_layout(r, &grouped.spec)));
}

/* The product of the extents after `first`, which are constants wherever there is more than one in a group. */
static const tirx_node *inner_size(reader *r, tirx_pool iters, size_t first, size_t end)
{
    const tirx_node *size = number(r, 1);
    for (size_t i = first + 1; i < end; i++)
        size = arith(r, TIRX_MUL, size, iter_at(iters, i)->extent);
    return size;
}

static const tirx_node *offset_of(reader *r, tirx_pool iters, size_t first, size_t end, const tirx_node *index)
{
    const tirx_node *offset = NULL;
    for (size_t i = first; i < end; i++) {
        const tirx_node *inner = inner_size(r, iters, i, end);
        const tirx_node *term = arith(r, TIRX_MUL, arith(r, TIRX_FLOOR_DIV, index, inner), iter_at(iters, i)->stride);
        offset = offset ? arith(r, TIRX_ADD, offset, term) : term;
        if (!rd_same_amount(inner, number(r, 1)))
            index = arith(r, TIRX_FLOOR_MOD, index, inner);
    }
    return offset;
}

static bool check_slice(reader *r, const tirx_node *extent, const tirx_node *start, const tirx_node *length)
{
    tirx_wide first = 0, count = 1, limit = 0;
    bool has_first = tirx_int_value(start, &first), has_count = !length || tirx_int_value(length, &count);
    if (first < 0 || count < 1 || (has_first && has_count && tirx_int_value(extent, &limit) && first + count > limit))
        return give_up(rd_reject(r, "this part is empty or lies outside its axis"));
    return true;
}

/* Keeps `length` elements of `axis` from `start`, or drops the axis at `start` if `length` is NULL. */
static const tirx_node *cut(reader *r, const tirx_node *tensor, size_t axis, const tirx_node *start,
                            const tirx_node *length)
{
    grouping grouped;
    if (r->ctx.status != TIRX_OK || !check_slice(r, type_of(tensor)->shape.items[axis], start, length) ||
        !group_by_axes(r, tensor, &grouped))
        return NULL;
    tirx_nodes old_shape = type_of(tensor)->shape;
    tirx_pool iters = grouped.spec.shard, shape = {0}, shard = {0};
    size_t first = grouped.starts[axis], end = grouped.starts[axis + 1];
    append(r, &shape, old_shape.items, 0, axis);
    append(r, &shard, iters.items, 0, first);
    const tirx_node *offset = NULL;
    if (length) {
        const tirx_node *inner = inner_size(r, iters, first, end), *steps = rd_quotient(r, start, inner);
        const tirx_node *kept = rd_quotient(r, length, inner);
        if (end - first > 1 && (!rd_same_amount(arith(r, TIRX_MUL, steps, inner), start) ||
                                !rd_same_amount(arith(r, TIRX_MUL, kept, inner), length)))
            return no_view(rd_unsupported(r, "this slice does not plainly follow the tiles of the layout"));
        append(r, &shape, &length, 0, 1);
        rd_add_iter(r, &shard, kept, iter_at(iters, first)->stride, iter_at(iters, first)->axis);
        offset = arith(r, TIRX_MUL, steps, iter_at(iters, first)->stride);
    } else {
        offset = offset_of(r, iters, first, end, start);
    }
    append(r, &shape, old_shape.items, axis + 1, old_shape.count);
    append(r, &shard, iters.items, length ? first + 1 : end, iters.count);
    grouped.spec.shard = shard;
    rd_add_offset(r, &grouped.spec, "m", offset);
    return redeclare(r, tensor, type_of(tensor)->dtype, nodes_of(shape), rd_close_layout(r, &grouped.spec));
}

/* `start::step` splits the axis in two and drops the inner one. */
static const tirx_node *cut_every(reader *r, const tirx_node *tensor, size_t axis, const value *slice)
{
    tirx_nodes old_shape = type_of(tensor)->shape;
    tirx_wide extent = 0, step = is_int(slice[2]) ? slice[2].integer : 0;
    if (step <= 0 || is_given(slice[1]) || !tirx_int_value(old_shape.items[axis], &extent) || extent % step)
        return no_view(
            rd_reject(r, "a slice with a step is `start::step`, on a constant extent that the step divides"));
    tirx_pool shape = {0};
    append(r, &shape, old_shape.items, 0, axis);
    append(r, &shape, TIRX_LIST(number(r, extent / step), number(r, step)).items, 0, 2);
    append(r, &shape, old_shape.items, axis + 1, old_shape.count);
    const tirx_node *split = reshape(r, tensor, shape);
    return split ? cut(r, split, axis + 1, rd_operand(r, is_given(slice[0]) ? slice[0] : int_value(0)), NULL) : NULL;
}

value rd_sub_view(reader *r, const tirx_node *tensor, value index)
{
    values items = index.kind == V_TUPLE ? index.object->items : (values){&index, 1, 1};
    if (items.count > type_of(tensor)->shape.count)
        return rd_reject(r, "`%s` has only %zu axes", tirx_as_var(tensor)->name, type_of(tensor)->shape.count);
    for (size_t i = 0, axis = 0; tensor && i < items.count; i++) {
        const value *slice = items.items[i].kind == V_SLICE ? items.items[i].object->items.items : NULL;
        if (!slice) {
            tensor = cut(r, tensor, axis, rd_operand(r, items.items[i]), NULL);
            continue;
        }
        if (is_given(slice[2]) && !(is_int(slice[2]) && slice[2].integer == 1)) {
            tensor = cut_every(r, tensor, axis, slice);
        } else if (is_given(slice[0]) || is_given(slice[1])) {
            const tirx_node *start = rd_operand(r, is_given(slice[0]) ? slice[0] : int_value(0));
            const tirx_node *stop = is_given(slice[1]) ? rd_operand(r, slice[1]) : type_of(tensor)->shape.items[axis];
            tensor = cut(r, tensor, axis, start, rd_distance(r, stop, start));
        }
        axis++;
    }
    return expr_value(tensor);
}

static value ptr_to(reader *r, const native_call *call)
{
    value indices = call->args[1];
    if (!is_sequence(indices) || indices.object->items.count != type_of(call->args[0].node)->shape.count)
        return rd_reject(r, "`ptr_to` takes a list with one index for each axis");
    const tirx_node *load = rd_operand(r, rd_subscript(r, call->args[0], indices));
    return expr_value(tirx_make_call(rd_builder(r), TIRX_OP_ADDRESS_OF, TIRX_LIST(load), NULL));
}

static value scope_of(reader *r, const native_call *call)
{
    (void)r;
    return (value){.kind = V_ENUM, .text = type_of(call->args[0].node)->scope};
}

const native rd_view_methods[] = {
    {"view", view, "self *shape layout?", 0},
    {"permute", permute, "self *dims", 0},
    {"rearrange", rd_rearrange, "self pattern **", 0},
    {"ptr_to", ptr_to, "self indices", 0},
    {"scope", scope_of, "self", 0},
    {0},
};
