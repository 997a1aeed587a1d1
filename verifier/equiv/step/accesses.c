/* Loads and stores: their addresses, and what makes them safe. */
#include "step.h"

enum { MAX_ALIGNMENT = 16 };

static int alignment_of(int bytes)
{
    return (bytes & -bytes) < MAX_ALIGNMENT ? bytes & -bytes : MAX_ALIGNMENT;
}

/* One element, which may be a vector. An index within the shape of a whole tensor is within its storage. */
static st_value access_root(st_machine *m, const tirx_node *node, st_root *root, sym_ref offset, tirx_dtype dtype,
                            const st_value *stored, bool is_inside)
{
    sym_ctx *ctx = m->ctx;
    int bytes = tirx_dtype_bytes(dtype);
    sym_ref is_within =
        sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), offset), sym_le(ctx, sym_offset(ctx, offset, bytes), root->bytes));
    if (!is_inside || m->side == EQ_BEFORE)
        st_require(m, node, is_within, "is accessed within its storage", root->name);
    if (m->side == EQ_BEFORE && offset->high > root->most_bytes - bytes)
        st_learn(m, sym_le(ctx, offset, sym_const(ctx, root->most_bytes - bytes)), false);
    st_require_alive(m, node, root);
    st_require(m, node, root->is_there, "is neither null nor empty", root->name);
    st_require_aligned_in(m, node, root, offset, alignment_of(bytes));
    const tirx_dtype scalar = tirx_dtype_with_lanes(dtype, 1);
    st_value found = {.term = sym_const(ctx, 0)};
    if (st_is_over(m))
        return found;
    sym_ref *lanes = stored ? NULL : st_lanes(m, dtype.lanes, &found);
    for (int lane = 0; lane < dtype.lanes; lane++) {
        sym_ref at = sym_offset(ctx, offset, lane * dtype.bits / 8);
        if (stored) {
            st_write_lane(m, node, root, at, scalar, st_lane(*stored, lane), st_taint(*stored, lane));
            continue;
        }
        st_held held = st_read(m, node, root, at, scalar);
        lanes[lane] = held.term;
        st_add_taint(m, &found, dtype.lanes, lane, held.taint);
    }
    return found;
}

static st_value access_places(st_machine *m, const tirx_node *node, const st_pointer *place, sym_ref offset,
                              tirx_dtype dtype, const st_value *stored, bool is_inside)
{
    if (!place || dtype.bits % 8)
        return st_fail(m, node, NULL,
                       place ? "elements narrower than a byte are not modelled in memory"
                             : "this is no access to known storage");
    sym_ref guard = m->guard, rest = guard;
    st_enter_place(m, place, &rest);
    st_value found =
        access_root(m, node, place->root, sym_add(m->ctx, place->offset, offset), dtype, stored, is_inside);
    m->guard = rest;
    if (place->otherwise)
        found = st_choose(m, place->when, found,
                          access_places(m, node, place->otherwise, offset, dtype, stored, is_inside), dtype.lanes);
    m->guard = guard;
    return found;
}

st_value st_access_at(st_machine *m, const tirx_node *node, st_value pointer, tirx_dtype dtype, const st_value *stored)
{
    st_use_taint(m, node, pointer.taint);
    return access_places(m, node, pointer.pointer, sym_const(m->ctx, 0), dtype, stored, false);
}

/* Each step of flattening an index that is within its shape stays below the count of the elements. That spares the
 * solver products. */
static void learn_flattening(st_machine *m, st_value tensor, const sym_ref *indices)
{
    sym_ctx *ctx = m->ctx;
    const pv_view *view = tensor.view;
    sym_int most = tensor.is_whole ? tensor.pointer->root->most_bytes / tirx_dtype_bytes(view->dtype) : SYM_INFINITY;
    sym_ref flat = indices[0], count = view->shape[0];
    for (size_t axis = 1; axis < view->rank; axis++) {
        sym_ref row = sym_mul(ctx, flat, view->shape[axis]);
        flat = sym_add(ctx, row, indices[axis]);
        count = sym_mul(ctx, count, view->shape[axis]);
        st_learn(m,
                 sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), row), sym_le(ctx, sym_const(ctx, 0), flat),
                         sym_lt(ctx, flat, count)),
                 false);
        if (!view->has_layout && most < SYM_INFINITY)
            st_learn(m, sym_and(ctx, sym_le(ctx, row, sym_const(ctx, most)), sym_lt(ctx, flat, sym_const(ctx, most))),
                     false);
    }
}

typedef struct {
    const tirx_node *node;
    const char *name;
    st_value tensor;
    sym_ref indices[MAX_RANK];
    st_value last; /* The index that may be a vector. */
    sym_ref taint; /* Of the tensor and the other indices. */
    int lanes;
    bool is_narrow; /* The compiler flattens the indices in 32 bits. */
} subscript;

static bool resolve(st_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices, subscript *at)
{
    *at = (subscript){node, tirx_as_var(tensor) ? tirx_as_var(tensor)->name : "?", st_evaluate(m, tensor), .lanes = 1,
                      .is_narrow = indices.count > 1};
    if (!at->tensor.view || !at->tensor.pointer || at->tensor.view->rank != indices.count) {
        st_fail(m, node, NULL, "this is not an access to a tensor of known storage");
        return false;
    }
    at->taint = at->tensor.taint;
    TIRX_EACH (i, indices) {
        tirx_dtype dtype = tirx_dtype_of(indices.items[i]);
        at->is_narrow &= dtype.bits <= 32;
        at->lanes = dtype.lanes;
        at->taint = st_merge_taints(m, at->taint, at->last.taint);
        at->last = (dtype.lanes > 1 ? st_evaluate : st_evaluate_integer)(m, indices.items[i]);
        at->indices[i] = st_lane(at->last, 0);
    }
    if (at->tensor.view->dtype.code == TIRX_VOID)
        st_fail(m, node, NULL, "pointers are not modelled in memory");
    if (at->lanes > 1 && at->tensor.view->dtype.lanes > 1)
        st_fail(m, node, NULL, "a vector index into a tensor of vectors is not modelled");
    return !st_is_over(m);
}

/* The offset in bytes of that lane's element. */
static sym_ref locate(st_machine *m, subscript *at, int lane, bool is_access)
{
    sym_ctx *ctx = m->ctx;
    const pv_view *view = at->tensor.view;
    st_use_taint(m, at->node, st_merge_taints(m, at->taint, st_taint(at->last, lane)));
    if (at->lanes > 1)
        at->indices[view->rank - 1] = st_adopt(m, &m->indices, st_lane(at->last, lane));
    for (size_t i = 0; is_access && i < view->rank; i++)
        st_require(
            m, at->node,
            sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), at->indices[i]), sym_lt(ctx, at->indices[i], view->shape[i])),
            "is indexed within its shape", at->name);
    sym_ref element = pv_element_of(ctx, view, at->indices, is_access), offset = pv_offset_of(ctx, view, element);
    bool is_limited =
        at->tensor.is_whole && at->tensor.pointer->root->most_bytes / tirx_dtype_bytes(view->dtype) <= INT32_MAX;
    if (is_access && at->is_narrow && !is_limited && view->span->high > INT32_MAX)
        st_require(m, at->node, sym_le(ctx, element, sym_const(ctx, INT32_MAX)),
                   "has a flattened index that fits in 32 bits", at->name);
    if (m->side == EQ_BEFORE && (view->rank > 1 || view->has_layout || view->swizzle.length)) {
        st_adopt(m, &m->indices, sym_div_by(ctx, offset, tirx_dtype_bytes(view->dtype)));
        if (is_access && view->rank > 1)
            learn_flattening(m, at->tensor, at->indices);
    }
    return offset;
}

static bool is_unit_ramp(const tirx_node *index)
{
    const tirx_int_imm *stride = tirx_as_ramp(index) ? tirx_as_int_imm(tirx_as_ramp(index)->stride) : NULL;
    return stride && stride->value == 1;
}

/* A device makes one wide instruction of a unit ramp whose elements are consecutive. It splits a load whose index is no
 * multiple of the length, but trusts the address that the view starts at. */
static void require_vector_aligned(st_machine *m, const subscript *at, const sym_ref *offsets, bool stores)
{
    sym_ctx *ctx = m->ctx;
    int size = tirx_dtype_bytes(at->tensor.view->dtype), bytes = at->lanes * size;
    sym_ref guard = m->guard;
    if (bytes & (bytes - 1))
        return;
    for (int lane = 1; lane < at->lanes; lane++)
        m->guard =
            sym_and(ctx, m->guard, sym_eq(ctx, sym_offset(ctx, offsets[0], (sym_int)lane * size), offsets[lane]));
    if (!stores)
        m->guard = sym_and(ctx, m->guard, sym_not(ctx, st_is_set(m, sym_mod_by(ctx, offsets[0], bytes))));
    st_require_aligned(m, at->node, st_displace(m, at->tensor, offsets[0]), alignment_of(bytes));
    m->guard = guard;
}

/* The lanes of a store are unordered, so two at one place must agree. */
static void require_lanes_apart(st_machine *m, const tirx_node *node, const sym_ref *offsets, st_value enabled,
                                st_value stored, int lanes)
{
    sym_ctx *ctx = m->ctx;
    for (int a = 1; a < lanes; a++)
        for (int b = 0; b < a && st_step(m, node); b++) {
            sym_ref meet = sym_eq(ctx, offsets[a], offsets[b]);
            if (!sym_is_false(meet))
                st_require(m, node,
                           sym_implies(
                               ctx,
                               sym_and(ctx, meet, st_is_set(m, st_lane(enabled, a)), st_is_set(m, st_lane(enabled, b))),
                               sym_eq(ctx, st_lane(stored, a), st_lane(stored, b))),
                           "the lanes of this store go to different places", NULL);
        }
}

/* One lane of the index, where `is_enabled` holds. A lane that is not reads as zero. */
static st_value access_lane(st_machine *m, subscript *at, int lane, sym_ref is_enabled, const st_value *stored,
                            sym_ref *offset)
{
    const pv_view *view = at->tensor.view;
    sym_ref guard = m->guard;
    m->guard = sym_is_true(is_enabled) ? guard : sym_and(m->ctx, guard, is_enabled);
    *offset = locate(m, at, lane, true);
    st_value found = access_places(m, at->node, at->tensor.pointer, *offset, view->dtype, stored,
                                   at->tensor.is_whole && !view->has_layout);
    m->guard = guard;
    return st_choose(m, is_enabled, found, (st_value){.term = sym_const(m->ctx, 0)}, view->dtype.lanes);
}

st_value st_access(st_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                   const tirx_node *mask, const tirx_node *stored)
{
    sym_ctx *ctx = m->ctx;
    st_value value = stored ? st_evaluate(m, stored) : (st_value){0}, result = {.term = sym_const(ctx, 0)};
    subscript at;
    if (!resolve(m, node, tensor, indices, &at))
        return result;
    const pv_view *view = at.tensor.view;
    st_value enabled = mask ? st_evaluate(m, mask) : (st_value){.term = sym_const(ctx, 1)};
    int lanes = at.lanes * view->dtype.lanes, mask_lanes = mask ? tirx_dtype_of(mask).lanes : 1;
    if ((mask_lanes != 1 && mask_lanes != at.lanes) || value.pointer ||
        (value.lanes && tirx_dtype_of(stored).lanes != lanes))
        return st_fail(m, node, NULL, "an access with such a mask or value is not modelled");
    if (stored)
        value = st_convert(m, node, value, tirx_dtype_of(stored), tirx_dtype_with_lanes(view->dtype, lanes));
    sym_ref *offsets = TIRX_ARENA_NEW(m->arena, sym_ref, at.lanes);
    sym_ref *found = at.lanes > 1 ? st_lanes(m, at.lanes, &result) : NULL;
    for (int lane = 0; lane < at.lanes; lane++) {
        st_use_taint(m, node, st_taint(enabled, lane));
        sym_ref is_enabled = st_adopt(m, &m->conditions, st_is_set(m, st_lane(enabled, lane)));
        st_value element = found ? (st_value){.term = st_lane(value, lane), .taint = st_taint(value, lane)} : value;
        element = access_lane(m, &at, lane, is_enabled, stored ? &element : NULL, &offsets[lane]);
        if (!found)
            return element;
        found[lane] = element.term;
        st_add_taint(m, &result, at.lanes, lane, element.taint);
    }
    if (m->launch && !mask && is_unit_ramp(indices.items[indices.count - 1]))
        require_vector_aligned(m, &at, offsets, stored != NULL);
    if (stored)
        require_lanes_apart(m, node, offsets, enabled, value, at.lanes);
    return result;
}

st_value st_address_of(st_machine *m, const tirx_tensor_load *load)
{
    subscript at;
    if (!resolve(m, &load->base, load->source, load->indices, &at))
        return (st_value){.term = sym_const(m->ctx, 0)};
    st_value pointer = st_displace(m, at.tensor, locate(m, &at, 0, false));
    pointer.taint = NULL;
    return pointer;
}
