/* Pointers, views and allocations, and pointers as integers. */
#include "../../scopes.h"
#include "step.h"

#include <stdlib.h>
#include <string.h>

enum { GENERIC = 0, SHARED_WINDOW = 1, MAX_PLACES = 32 };

st_value st_pointer_to(st_machine *m, st_root *root, sym_ref offset)
{
    st_pointer place = {root, offset, sym_bool(m->ctx, true), NULL};
    return (st_value){.term = offset, .pointer = tirx_arena_copy(m->arena, &place, sizeof place)};
}

static const st_pointer *displaced(st_machine *m, const st_pointer *place, sym_ref bytes)
{
    if (!place)
        return NULL;
    st_pointer moved = {place->root, sym_add(m->ctx, place->offset, bytes), place->when,
                        displaced(m, place->otherwise, bytes)};
    return tirx_arena_copy(m->arena, &moved, sizeof moved);
}

st_value st_displace(st_machine *m, st_value pointer, sym_ref bytes)
{
    return (st_value){.term = pointer.term, .pointer = displaced(m, pointer.pointer, bytes), .taint = pointer.taint};
}

static const st_pointer *either_place(st_machine *m, sym_ref condition, const st_pointer *a, const st_pointer *b)
{
    if (!a)
        return b;
    st_pointer place = {a->root, a->offset, sym_and(m->ctx, condition, a->when),
                        either_place(m, condition, a->otherwise, b)};
    if (!a->otherwise && !b->otherwise && a->root == b->root)
        place = (st_pointer){a->root, sym_ite(m->ctx, condition, a->offset, b->offset), b->when, NULL};
    return tirx_arena_copy(m->arena, &place, sizeof place);
}

const st_pointer *st_either_place(st_machine *m, sym_ref condition, const st_pointer *a, const st_pointer *b)
{
    const st_pointer *either = either_place(m, condition, a, b);
    size_t count = 0;
    for (const st_pointer *place = either; place; place = place->otherwise)
        count++;
    if (count > MAX_PLACES)
        st_fail(m, NULL, NULL, "a choice among more than %d pointers is not modelled", MAX_PLACES);
    return either;
}

typedef struct {
    st_machine *m;
    sym_ref taint;
} shape_reader;

static sym_ref read_extent(void *data, const tirx_node *expr)
{
    shape_reader *reader = data;
    st_value extent = st_evaluate_integer(reader->m, expr);
    reader->taint = st_merge_taints(reader->m, reader->taint, extent.taint);
    return extent.term;
}

st_value st_view(st_machine *m, const tirx_node *node, st_value pointer, const tirx_tensor_type *type)
{
    pv_view *view = TIRX_ARENA_NEW(m->arena, pv_view, 1);
    shape_reader reader = {m, pointer.taint};
    const char *refusal = pv_read_tensor_type(m->ctx, type, (pv_reader){read_extent, &reader}, view);
    view->base = sym_const(m->ctx, 0);
    if (refusal)
        return st_fail(m, node, NULL, "%s", refusal);
    return (st_value){.term = view->base, .pointer = pointer.pointer, .view = view, .taint = reader.taint};
}

sym_ref st_has_storage(st_machine *m, const pv_view *view)
{
    sym_ctx *ctx = m->ctx;
    sym_ref is_filled = sym_bool(ctx, true);
    for (size_t axis = 0; view->has_layout && axis < view->rank; axis++)
        is_filled = sym_and(ctx, is_filled, sym_lt(ctx, sym_const(ctx, 0), view->shape[axis]));
    return is_filled;
}

/* Whether the last element lies the farthest in, as the span takes it to. */
static bool ascends(st_machine *m, const pv_view *view)
{
    sym_ctx *ctx = m->ctx;
    sym_ref zero = sym_const(ctx, 0), all = sym_bool(ctx, true);
    for (size_t i = 0; view->has_layout && i < view->digit_count; i++)
        all = sym_and(ctx, all, sym_lt(ctx, zero, view->extents[i]), sym_le(ctx, zero, view->strides[i]));
    return st_holds(m, sym_and(ctx, m->guard, st_has_storage(m, view)), all, NULL);
}

st_value st_allocate(st_machine *m, const tirx_bind *bind)
{
    const tirx_node *node = &bind->base;
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    bool is_tenant = !tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR);
    st_value place = is_tenant ? st_evaluate_pointer(m, tirx_as_call(bind->value)->args.items[0]) : (st_value){0};
    st_value tensor = st_view(m, node, place, type);
    if (!tensor.view)
        return tensor;
    if (!ascends(m, tensor.view))
        return st_fail(m, node, NULL, "an allocation whose strides may be negative is not modelled");
    st_use_taint(m, node, tensor.taint);
    tensor.taint = NULL;
    sym_ref bytes = pv_view_bytes(m->ctx, tensor.view);
    st_root *root = tirx_map_get(&m->shared, bind->var);
    if (root && root->declared && root->declared != bytes)
        return st_fail(m, node, NULL, "the shape of `%s` differs between two of its declarations", root->name);
    if (!root && !verifier_allocates_anew(type->scope, m->launch))
        return st_fail(m, node, NULL, "an allocation of `%s` memory is not modelled here", type->scope);
    if (root)
        st_declare_shared(m, node, root, bytes);
    else
        root = st_root_new(m, tirx_as_var(bind->var)->name, bind->var, bytes, type->alignment);
    if (!root->is_shared)
        TIRX_ARENA_PUSH(m->arena, m->allocated, root);
    /* A multiplication works on its registers until some later event, as another thread would. */
    if (!root->is_shared && m->launch && tirx_map_get(&m->surveys[m->side].multiplied, bind->var)) {
        root->contenders++;
        TIRX_ARENA_PUSH(m->arena, m->contended, root);
    }
    root->is_there = st_has_storage(m, tensor.view);
    if (is_tenant)
        st_move_in(m, node, root, place);
    tensor.pointer = st_pointer_to(m, root, tensor.view->base).pointer;
    tensor.is_whole = root->bytes == bytes;
    return tensor;
}

void st_require_alive(st_machine *m, const tirx_node *node, const st_root *root)
{
    if (root->has_ended && !st_is_over(m))
        st_fail(m, node, NULL, "using `%s` after the block that allocates it is not modelled", root->name);
}

/* BEFORE's root may lie wherever AFTER's does, if that is as aligned. */
static sym_ref address_of_root(st_machine *m, const tirx_node *node, st_root *root, int space)
{
    st_note_escape(m, node, root);
    st_root *before = m->side == EQ_AFTER ? root->partner : NULL;
    if (!root->addresses[space] && before && root->alignment % before->alignment == 0)
        root->addresses[space] = before->addresses[space];
    if (!root->addresses[space]) {
        sym_int limit = (sym_int)1 << (space == SHARED_WINDOW ? 24 : 60);
        root->addresses[space] = sym_scale(
            m->ctx, sym_var(m->ctx, "address", 0, (limit + root->alignment - 1) / root->alignment), root->alignment);
    }
    if (space == GENERIC)
        tirx_map_put(&m->addressed, sym_summands(root->addresses[space]).atoms[0], root);
    return root->addresses[space];
}

sym_ref st_address(st_machine *m, const tirx_node *node, st_value pointer, bool in_shared_window)
{
    const st_pointer *place = pointer.pointer;
    if (!place)
        return pointer.term;
    if (in_shared_window && !place->root->is_shared)
        return st_fail(m, node, NULL, "this is not a pointer into shared memory").term;
    sym_ref address = sym_add(m->ctx, address_of_root(m, node, place->root, in_shared_window), place->offset);
    pointer.pointer = place->otherwise;
    return place->otherwise ? sym_ite(m->ctx, place->when, address, st_address(m, node, pointer, in_shared_window))
                            : address;
}

static bool has_other_address(st_machine *m, sym_ref offset, const st_root *root)
{
    sym_refs variables = {0};
    sym_collect(m->ctx, offset, SYM_VAR, &variables);
    bool found = false;
    TIRX_EACH (i, variables) {
        const st_root *owner = tirx_map_get(&m->addressed, variables.items[i]);
        found |= owner && owner != root;
    }
    free((void *)variables.items);
    return found;
}

/* Where the sum may have wrapped, the pointer has wrapped with it. */
st_value st_pointer_from(st_machine *m, const tirx_node *node, sym_ref address)
{
    sym_ctx *ctx = m->ctx;
    bool wraps = address->kind == SYM_MOD && address->args[1] == sym_const(ctx, (sym_int)1 << 64);
    sym_ref sum = wraps ? address->args[0] : address;
    sym_linear linear = sym_summands(sum);
    TIRX_EACH (i, linear) {
        st_root *root = tirx_map_get(&m->addressed, linear.atoms[i]);
        if (!root || root->addresses[GENERIC] != sym_scale(ctx, linear.atoms[i], linear.coefficients[i]))
            continue;
        sym_ref offset = sym_sub(ctx, sum, root->addresses[GENERIC]);
        if (has_other_address(m, offset, root))
            break;
        return st_pointer_to(m, root, wraps ? pv_wrap(ctx, offset, TIRX_DTYPE(INT, 64)) : offset);
    }
    return st_fail(m, node, NULL, "this integer is not known to be the address of a tensor plus an offset");
}

void st_enter_place(st_machine *m, const st_pointer *place, sym_ref *rest)
{
    if (!place->otherwise) {
        m->guard = *rest;
        return;
    }
    m->guard = sym_and(m->ctx, *rest, place->when);
    *rest = sym_and(m->ctx, *rest, sym_not(m->ctx, place->when));
}

void st_require_aligned_in(st_machine *m, const tirx_node *node, st_root *root, sym_ref offset, int alignment)
{
    if (root->alignment % alignment)
        offset = sym_add(m->ctx, offset, address_of_root(m, node, root, root->addresses[SHARED_WINDOW] != NULL));
    st_require(m, node, sym_not(m->ctx, st_is_set(m, sym_mod_by(m->ctx, offset, alignment))),
               "is accessed at an address that is aligned to the size", root->name);
}

void st_require_aligned(st_machine *m, const tirx_node *node, st_value pointer, int alignment)
{
    sym_ref guard = m->guard, rest = guard;
    for (const st_pointer *place = pointer.pointer; place; place = place->otherwise) {
        st_enter_place(m, place, &rest);
        st_require_aligned_in(m, node, place->root, place->offset, alignment);
    }
    m->guard = guard;
}
