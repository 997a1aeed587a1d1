/* When two accesses touch the same bytes. */
#include "check.h"

/* Whether equal elements of the two views are equal bytes, and different elements share none. */
static bool share_elements(const pv_access *a, const pv_access *b)
{
    const pv_view *x = a->view;
    const pv_view *y = b->view;
    return x && y && x->is_fixed && y->is_fixed && x->base == y->base &&
           tirx_dtype_bytes(a->dtype) == tirx_dtype_bytes(b->dtype) && x->swizzle.length == y->swizzle.length &&
           x->swizzle.changed == y->swizzle.changed && x->swizzle.source == y->swizzle.source;
}

bool pv_share_axes(const pv_access *a, const pv_access *b)
{
    bool same = share_elements(a, b) && !a->view->has_layout && !b->view->has_layout && a->view->rank == b->view->rank;
    for (size_t axis = 1; same && axis < a->view->rank; axis++)
        same = a->view->shape[axis] == b->view->shape[axis];
    return same;
}

bool pv_may_overlap(const pv_access *a, const pv_access *b)
{
    if (a->offset->high + tirx_dtype_bytes(a->dtype) <= b->offset->low ||
        b->offset->high + tirx_dtype_bytes(b->dtype) <= a->offset->low)
        return false;
    for (size_t axis = 0, rank = pv_share_axes(a, b) ? a->view->rank : 0; axis < rank; axis++)
        if (a->indices[axis]->high < b->indices[axis]->low || b->indices[axis]->high < a->indices[axis]->low)
            return false;
    return true;
}

/* Whether the quotient and the remainder by `radix` are just two parts of the sum. */
static bool splits_at(sym_ctx *ctx, sym_ref term, sym_int radix)
{
    return sym_add(ctx, sym_scale(ctx, sym_div_by(ctx, term, radix), radix), sym_mod_by(ctx, term, radix)) == term;
}

/* Tiled and swizzled addresses are numbers in a mixed radix. Compared whole, the solver has to find the digits. */
static sym_ref equal_digits(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_linear linear = sym_summands(a);
    TIRX_EACH (i, linear) {
        sym_int radix = linear.coefficients[i];
        if (radix < 2 || !splits_at(ctx, a, radix) || !splits_at(ctx, b, radix))
            continue;
        sym_ref low = sym_mod_by(ctx, a, radix);
        if (low != a)
            return sym_and(ctx, equal_digits(ctx, sym_div_by(ctx, a, radix), sym_div_by(ctx, b, radix)),
                           equal_digits(ctx, low, sym_mod_by(ctx, b, radix)));
    }
    return sym_eq(ctx, a, b);
}

static sym_ref are_equal(sym_ctx *ctx, sym_ref a, const pv_instance *at_a, sym_ref b, const pv_instance *at_b)
{
    a = pv_at(ctx, at_a, a);
    return sym_eq(ctx, a, pv_at(ctx, at_b, b));
}

sym_ref pv_overlap(sym_ctx *ctx, const pv_access *a, const pv_instance *at_a, const pv_access *b,
                   const pv_instance *at_b)
{
    if (pv_share_axes(a, b)) {
        sym_ref same = sym_bool(ctx, true);
        for (size_t axis = 0; axis < a->view->rank; axis++)
            same = sym_and(ctx, same, are_equal(ctx, a->indices[axis], at_a, b->indices[axis], at_b));
        return same;
    }
    if (share_elements(a, b))
        return are_equal(ctx, a->element, at_a, b->element, at_b);
    sym_ref first = pv_at(ctx, at_a, a->offset);
    sym_ref distance = sym_sub(ctx, pv_at(ctx, at_b, b->offset), first);
    int bytes = tirx_dtype_bytes(a->dtype);
    if (bytes == tirx_dtype_bytes(b->dtype) && sym_mod_by(ctx, distance, bytes) == sym_const(ctx, 0))
        return equal_digits(ctx, first, sym_add(ctx, first, distance));
    return sym_between(ctx, 1 - tirx_dtype_bytes(b->dtype), distance, bytes - 1);
}

pv_terms pv_writer_coordinates(const pv_access *store, const pv_access *read)
{
    pv_terms coordinates = {0};
    if (store->root->space == PV_GLOBAL)
        pv_add_blocks(&coordinates, store->place.launch);
    pv_add_counters(&coordinates, store->place.loop, read->allocated ? read->allocated->loop : NULL);
    if (store->root->space != PV_PRIVATE)
        pv_add_threads(&coordinates, store->place.launch);
    pv_add_term(&coordinates, store->lane);
    return coordinates;
}

pv_instance pv_some_writer(sym_ctx *ctx, const pv_access *store, const pv_access *read, const pv_terms *context)
{
    pv_terms coordinates = pv_writer_coordinates(store, read);
    pv_instance some = {0};
    /* -1 is no instance at all, of which no axiom says anything. It is there for when no such store has run yet. */
    TIRX_EACH (i, coordinates)
        pv_bind(&some, coordinates.items[i],
                pv_unknown(ctx, "writer", context, context, -1, coordinates.items[i]->high));
    return some;
}

bool pv_is_handed(const pv_access *store, const pv_access *read)
{
    return store->root->is_handed && store->place.launch && store->place.launch == read->place.launch &&
           pv_has_gates(read->place.launch);
}

bool pv_may_precede(const pv_access *store, const pv_access *read)
{
    const pv_loop *common = pv_common_loop(store->place.loop, read->place.loop);
    return store->mode != PV_READ && store->allocated == read->allocated && pv_may_overlap(store, read) &&
           (store->place.order < read->place.order || pv_is_handed(store, read) ||
            common != (read->allocated ? read->allocated->loop : NULL));
}

sym_ref pv_is_in_storage(sym_ctx *ctx, const pv_access *access)
{
    const pv_root *root = access->root;
    if (!root->bytes || (access->view == root->view && !root->view->has_layout))
        return sym_bool(ctx, true);
    return sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), access->offset), sym_lt(ctx, access->offset, root->bytes));
}
