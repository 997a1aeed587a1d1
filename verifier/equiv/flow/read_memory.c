/* Loads and stores: their addresses, and the definitions that they make. */
#include "reader.h"
#include "tirx/private/query.h"

#include <string.h>

enum { MAX_WIDTH = 16 };

fl_target fl_pointee(fl_reader *r, const tirx_node *node, fl_value pointer, tirx_dtype dtype)
{
    if (!pointer.root || dtype.bits % 8 || !dtype.bits || dtype.bits > 8 * MAX_WIDTH) {
        fl_refuse(r, node, "this access");
        return (fl_target){0};
    }
    sym_ref lane = fl_lane(r, dtype.lanes);
    return (fl_target){node, pointer.root, dtype,
                       .bytes = lane ? sym_add(r->ctx, pointer.ideal, sym_scale(r->ctx, lane, dtype.bits / 8))
                                     : pointer.ideal};
}

fl_target fl_element(fl_reader *r, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices)
{
    fl_value place = fl_evaluate(r, tensor);
    const pv_view *view = place.view;
    int lanes = indices.count ? tirx_dtype_of(indices.items[indices.count - 1]).lanes : 1;
    if (!view || view->rank != indices.count || (lanes > 1 && view->dtype.lanes > 1))
        return fl_pointee(r, node, (fl_value){0}, (tirx_dtype){0});
    sym_ref *terms = TIRX_ARENA_NEW(r->arena, sym_ref, indices.count + 1);
    TIRX_EACH (i, indices)
        terms[i] = fl_evaluate_index(r, indices.items[i]);
    place.ideal = pv_offset_of(r->ctx, view, pv_element_of(r->ctx, view, terms, true));
    fl_target target = fl_pointee(r, node, place, view->dtype);
    target.dtype.lanes = (uint16_t)(lanes * view->dtype.lanes);
    target.view = view;
    target.indices = terms;
    return target;
}

void fl_note_atoms(fl_reader *r, sym_ref term)
{
    static const sym_kind kinds[] = {SYM_DIV, SYM_MOD, SYM_ITE, SYM_APP, SYM_MUL};
    for (size_t k = 0; k < TIRX_COUNT(kinds) && !r->probing && !r->is_survey; k++) {
        sym_refs atoms = fl_collect(r->g, term, kinds[k]);
        TIRX_EACH (i, atoms)
            if (fl_is_static(r->g, atoms.items[i]))
                fl_add_once(r->g, &r->program->atoms, atoms.items[i]);
    }
}

/* Whether the target's indices are those of its root, so that safety keeps each within its axis. */
static bool has_own_indices(const fl_target *target)
{
    const pv_view *view = target->view;
    const fl_root *root = target->root;
    if (root->is_by_index || !view || root->rank == 1)
        return root->is_by_index;
    bool is_same = fl_has_plain_layout(view) && view->rank == root->rank && sym_is_const(view->base) &&
                   view->base->constant == 0 && tirx_dtype_bytes(view->dtype) == tirx_dtype_bytes(root->view->dtype);
    for (size_t axis = 1; is_same && axis < root->rank; axis++)
        is_same = view->shape[axis] == root->view->shape[axis];
    return is_same;
}

/* The address of the unit that comes `part` after the start of each of the target's scalars. */
static sym_ref *address_of(fl_reader *r, const fl_target *target, sym_ref part)
{
    sym_ctx *ctx = r->ctx;
    const fl_root *root = target->root;
    sym_ref *address = TIRX_ARENA_NEW(r->arena, sym_ref, root->rank);
    size_t last = root->rank - 1;
    if (has_own_indices(target)) {
        sym_ref lane = fl_lane(r, target->view->dtype.lanes);
        memcpy(address, target->indices, root->rank * sizeof(sym_ref));
        address[last] = sym_scale(ctx, address[last], tirx_dtype_bytes(target->view->dtype) / fl_unit_of(root));
        part = lane ? sym_add(ctx, part, sym_scale(ctx, lane, target->dtype.bits / 8 / fl_unit_of(root))) : part;
        address[last] = sym_add(ctx, address[last], part);
    } else {
        sym_ref domain = fl_domain(r);
        address[0] = sym_add(ctx, sym_div_by(ctx, target->bytes, fl_unit_of(root)), part);
        for (size_t axis = last; axis > 0; axis--) {
            sym_ref row = fl_quotient(r->g, domain, address[0], root->extents[axis]);
            sym_ref rest = sym_sub(ctx, address[0], sym_mul(ctx, row, root->extents[axis]));
            bool is_plain = row == sym_div(ctx, address[0], root->extents[axis]);
            address[axis] = is_plain ? sym_mod(ctx, address[0], root->extents[axis]) : rest;
            address[0] = row;
        }
    }
    for (size_t axis = 0; axis <= last; axis++) {
        address[axis] = fl_tidy(r->g, address[axis]);
        fl_note_atoms(r, address[axis]);
    }
    return address;
}

static void note_bounds(fl_reader *r, const fl_target *target)
{
    sym_ctx *ctx = r->ctx;
    sym_ref zero = sym_const(ctx, 0);
    for (size_t axis = 0; target->view && axis < target->view->rank; axis++) {
        fl_need need = {.index = target->indices[axis], .extent = target->view->shape[axis]};
        need.holds = sym_and(ctx, sym_le(ctx, zero, need.index), sym_lt(ctx, need.index, need.extent));
        fl_note_need(r, target->dtype.lanes, need);
    }
    sym_ref size = target->root->param && target->view != target->root->view ? target->root->param->bytes : NULL;
    if (size)
        fl_note_need(
            r, target->dtype.lanes,
            (fl_need){.holds = sym_and(ctx, sym_le(ctx, zero, target->bytes), sym_lt(ctx, target->bytes, size))});
}

/* False if the access is to be left out. */
static bool begin_access(fl_reader *r, const fl_target *target)
{
    fl_root *root = target->root;
    if (!root || r->g->gap.reason || !fl_is_reached(&r->state))
        return false;
    if (r->is_survey) {
        fl_note_width(root->storage, target->dtype);
        root->storage->has_other_view |= target->view != root->view;
        return false;
    }
    /* A survey takes every load for an input, so it can find a path dead that is not, and the reverse. */
    if (!fl_unit_of(root) || target->dtype.bits % root->storage->dtype.bits ||
        (root->storage->dtype.code == TIRX_BOOL && target->dtype.code != TIRX_BOOL) ||
        (root->is_by_index && target->view != root->view))
        return fl_refuse(r, target->node, "this access").root;
    bool may_be_null = root->param && !sym_is_false(root->param->is_null);
    if (may_be_null && r->is_testing)
        return fl_refuse(r, target->node, "a loop's condition that reads through an optional pointer").root;
    if (may_be_null)
        fl_require(r, target->node, sym_not(r->ctx, root->param->is_null), "this pointer is not null");
    if (r->side == EQ_BEFORE)
        note_bounds(r, target);
    return true;
}

sym_ref fl_initial(fl_graph *g, const fl_root *root, const sym_ref *address, tirx_dtype dtype)
{
    if (!root->param)
        return fl_undefined(g, dtype, (sym_refs){0});
    return fl_cast(g, FL_REINTERPRET, root->storage->dtype, dtype, sym_apply(g->ctx, root->storage->contents, address));
}

static sym_ref any_address(sym_ctx *ctx)
{
    return sym_var(ctx, "address", -((sym_int)1 << 66), (sym_int)1 << 66);
}

/* An axis that depends on data is a parameter of the load, so that its writers can be found for any value. */
static sym_ref load_unit(fl_reader *r, const fl_target *from, sym_ref *address, tirx_dtype dtype, sym_refs params)
{
    fl_root *root = from->root;
    if (root->param && !root->storage->is_written)
        return fl_initial(r->g, root, address, dtype);
    sym_refs args = {0};
    TIRX_EACH (i, params)
        TIRX_ARENA_PUSH(r->arena, args, params.items[i]);
    params.capacity = params.count;
    for (size_t axis = 0; axis < root->rank; axis++) {
        if (fl_is_static(r->g, address[axis]))
            continue;
        TIRX_ARENA_PUSH(r->arena, args, address[axis]);
        address[axis] = any_address(r->ctx);
        TIRX_ARENA_PUSH(r->arena, params, address[axis]);
    }
    fl_symbol *load = fl_define(r, FL_LOAD, from->node, dtype, params);
    load->root = root;
    load->address = address;
    return sym_apply(r->ctx, load->func, args.items);
}

sym_ref fl_load(fl_reader *r, const fl_target *from)
{
    if (!begin_access(r, from)) {
        sym_refs coordinates = fl_coordinates(r, from->dtype.lanes);
        tirx_dtype dtype = from->root ? from->dtype : TIRX_DTYPE(INT, 32);
        return sym_apply(r->ctx, fl_symbol_new(r->g, FL_INPUT, "any", dtype, coordinates.count)->func,
                         coordinates.items);
    }
    tirx_dtype unit = from->root->storage->dtype;
    int count = from->dtype.bits / unit.bits;
    sym_ref parts[MAX_WIDTH] = {0};
    for (int i = 0; i < count; i++)
        parts[i] = load_unit(r, from, address_of(r, from, sym_const(r->ctx, i)), count > 1 ? unit : from->dtype,
                             fl_coordinates(r, from->dtype.lanes));
    return count > 1 ? fl_join(r->g, from->dtype, unit, parts) : parts[0];
}

/* Whether the data that `term` reads is the same for all instances of a store that have the same address. */
static bool is_settled_by(fl_reader *r, sym_ref term, const fl_root *root, const sym_ref *address, sym_refs params)
{
    sym_refs applications = fl_collect(r->g, term, SYM_APP);
    bool is_settled = fl_is_static(r->g, term);
    for (size_t i = root->loop ? root->loop->depth : 0; i < params.count && is_settled; i++) {
        bool is_named = fl_contains(root->owners, params.items[i]);
        for (size_t axis = 0; address && axis < root->rank; axis++)
            is_named |= sym_depends(r->ctx, address[axis], &params.items[i], 1);
        for (size_t j = 0; j < applications.count && !is_named; j++)
            is_settled &= !sym_depends(r->ctx, applications.items[j], &params.items[i], 1);
    }
    return is_settled;
}

/* A store whose instances cannot be told from its coordinates runs at more of them, and there changes nothing.
 * Gives the domain of that, and in `really` where the store has its effect. */
static sym_ref blur(fl_reader *r, const fl_target *to, sym_ref *address, sym_refs *params, sym_ref *really)
{
    sym_ctx *ctx = r->ctx;
    bool is_forced = tirx_map_get(&r->program->blurred, to->node) != NULL;
    sym_refs coordinates = *params;
    *really = sym_bool(ctx, true);
    for (size_t axis = 0; axis < to->root->rank; axis++) {
        if (!is_forced && is_settled_by(r, address[axis], to->root, NULL, coordinates))
            continue;
        sym_ref anywhere = any_address(ctx);
        *really = sym_and(ctx, *really, sym_eq(ctx, anywhere, address[axis]));
        address[axis] = anywhere;
        TIRX_ARENA_PUSH(r->arena, *params, anywhere);
    }
    sym_ref domain = r->nest;
    sym_list conjuncts = sym_conjuncts(pv_conjuncts_beyond(ctx, r->state.guard, r->nest));
    TIRX_EACH (i, conjuncts) {
        bool is_kept = !tirx_map_get(&r->program->unguarded, to->node) &&
                       is_settled_by(r, conjuncts.items[i], to->root, address, coordinates);
        sym_ref *part = is_kept ? &domain : really;
        *part = sym_and(ctx, *part, conjuncts.items[i]);
    }
    return domain;
}

static const fl_loop *order_instances(fl_reader *r, const fl_root *root, sym_refs params)
{
    const fl_loop *loop = r->loop;
    for (size_t i = loop ? loop->depth : 0; i < params.count; i++) {
        fl_loop inner = {loop, params.items[i], loop ? loop->depth + 1 : 1, true};
        if (!fl_contains(root->owners, params.items[i]))
            loop = tirx_arena_copy(r->arena, &inner, sizeof inner);
    }
    return loop;
}

static sym_ref update(fl_reader *r, const fl_symbol *atomic, sym_ref old, sym_ref value)
{
    if (atomic->op == FL_ADD && tirx_dtype_is_integer(atomic->dtype))
        return pv_wrap(r->ctx, sym_add(r->ctx, old, value), atomic->dtype);
    return fl_operate(r->g, atomic, (sym_ref[]){old, value});
}

void fl_store(fl_reader *r, const fl_target *to, sym_ref value, const fl_symbol *atomic)
{
    fl_root *root = to->root;
    r->has_acted = true;
    if (root && r->is_survey)
        root->storage->is_written = true;
    if (!begin_access(r, to) || r->probing)
        return;
    tirx_dtype dtype = to->dtype;
    sym_refs params = fl_coordinates(r, dtype.lanes);
    sym_ref part = sym_const(r->ctx, 0);
    if (!root->storage->is_written ||
        (atomic && (dtype.bits != root->storage->dtype.bits || (root->atomic && root->atomic != atomic)))) {
        fl_refuse(r, to->node, "stores of these different kinds");
        return;
    }
    if (dtype.bits > root->storage->dtype.bits) {
        part = sym_var(r->ctx, "part", 0, dtype.bits / root->storage->dtype.bits - 1);
        value = fl_part(r->g, dtype, root->storage->dtype, value, part);
        dtype = root->storage->dtype;
        TIRX_ARENA_PUSH(r->arena, params, part);
    }
    sym_ref *address = address_of(r, to, part);
    sym_ref really = NULL;
    fl_place place = {.node = to->node, .domain = blur(r, to, address, &params, &really)};
    place.loop = order_instances(r, root, params);
    fl_symbol *old = fl_define(r, FL_LOAD, to->node, dtype, params);
    fl_symbol *store = fl_define(r, FL_STEP, to->node, dtype, params);
    for (fl_symbol *both[] = {old, store}, **each = both; each < both + 2; each++) {
        place.order = (*each)->place.order;
        (*each)->place = place;
        (*each)->root = root;
        (*each)->address = address;
    }
    value = atomic ? update(r, atomic, fl_itself(r, old), value) : value;
    store->body = sym_ite(r->ctx, really, value, fl_itself(r, old));
    store->is_blurred = !sym_is_true(really);
    store->is_atomic = atomic != NULL;
    store->head = old;
    root->atomic = atomic ? atomic : root->atomic;
    TIRX_ARENA_PUSH(r->arena, root->stores, store);
}

sym_ref fl_final(fl_graph *g, eq_side side, fl_root *root, const sym_ref *address)
{
    fl_symbol *load = fl_symbol_new(g, FL_LOAD, "final", root->storage->dtype, root->rank);
    load->side = side;
    load->place = g->programs[side].end;
    load->root = root;
    load->address = address;
    load->fits = sym_bool(g->ctx, true);
    for (size_t axis = 0; axis < root->rank; axis++) {
        TIRX_ARENA_PUSH(g->arena, load->params, address[axis]);
        if (root->extents[axis])
            load->place.domain =
                sym_and(g->ctx, load->place.domain, sym_lt(g->ctx, address[axis], root->extents[axis]));
    }
    return sym_apply(g->ctx, load->func, address);
}
