/* Parameters, allocations and views, and how their storage is addressed. */
#include "../../scopes.h"
#include "reader.h"
#include "tirx/private/query.h"

#include <string.h>

static fl_storage *storage_of(fl_reader *r, tirx_map *known, const void *key)
{
    if (!tirx_map_get(known, key))
        tirx_map_put(known, key, TIRX_ARENA_NEW(r->arena, fl_storage, 1));
    return tirx_map_get(known, key);
}

int fl_unit_of(const fl_root *root)
{
    return root->storage->dtype.bits / 8;
}

bool fl_has_plain_layout(const pv_view *view)
{
    return !view->has_layout && !view->swizzle.length;
}

static bool fills_layout(sym_ctx *ctx, const pv_view *view)
{
    sym_ref sizes[] = {sym_const(ctx, 1), sym_const(ctx, 1)};
    for (size_t axis = 0; axis < view->rank; axis++)
        sizes[0] = sym_mul(ctx, sizes[0], view->shape[axis]);
    for (size_t digit = 0; digit < view->digit_count; digit++)
        sizes[1] = sym_mul(ctx, sizes[1], view->extents[digit]);
    return sizes[0] == sizes[1];
}

/* An address has the declared axes wherever it can, which keeps symbolic strides out of the questions. */
static void lay_out(fl_reader *r, fl_root *root)
{
    const pv_view *view = root->view;
    const tirx_tensor_type *type = tirx_as_tensor_type(root->var->type);
    root->rank = 1;
    if (r->is_survey || !type || !view->rank || !fl_unit_of(root) || (root->param && !root->param->bytes))
        return;
    bool is_fixed = tirx_dtype_bytes(view->dtype) % fl_unit_of(root) == 0 && view->dtype.bits % 8 == 0;
    for (size_t axis = 0; axis < view->rank; axis++)
        is_fixed &= !(fl_traits(r->g, view->shape[axis]) & (FL_HAS_VARIABLE | FL_HAS_STATE));
    root->is_by_index = !root->storage->has_other_view && type->layout && fills_layout(r->ctx, view) &&
                        tirx_layout_is_injective(type->layout);
    if (!is_fixed || !(root->is_by_index || fl_has_plain_layout(view))) {
        root->is_by_index = false;
        return;
    }
    root->rank = view->rank;
    memcpy(root->extents, view->shape, sizeof root->extents);
    root->extents[root->rank - 1] =
        sym_scale(r->ctx, view->shape[root->rank - 1], tirx_dtype_bytes(view->dtype) / fl_unit_of(root));
}

/* Bytes that are not only bools may hold more than 0 and 1. */
void fl_note_width(fl_storage *storage, tirx_dtype dtype)
{
    bool is_mixed = storage->dtype.bits && (storage->dtype.code == TIRX_BOOL) != (dtype.code == TIRX_BOOL);
    if (!storage->dtype.bits || dtype.bits < storage->dtype.bits)
        storage->dtype = tirx_dtype_with_lanes(dtype, 1);
    if (is_mixed && storage->dtype.code == TIRX_BOOL)
        storage->dtype = TIRX_DTYPE(UINT, 8);
}

/* The prover's function for a parameter's contents has the preconditions on them as axioms. */
static void declare_contents(fl_reader *r, fl_root *root)
{
    fl_storage *storage = root->storage;
    const pv_root *param = root->param;
    if (r->is_survey || storage->contents || !fl_unit_of(root))
        return;
    fl_symbol *input = fl_symbol_new(r->g, FL_INPUT, param->name, storage->dtype, root->rank);
    input->root = root;
    if (param->initial && !tirx_dtype_is_float(storage->dtype) && tirx_dtype_equal(storage->dtype, root->view->dtype) &&
        root->rank == param->initial->arity && (root->is_by_index || fl_has_plain_layout(root->view))) {
        input->func = param->initial;
        tirx_map_put(&r->g->symbols, input->func, input);
    }
    storage->contents = input->func;
}

void fl_declare_params(fl_reader *r)
{
    const pv_model *inputs = &r->g->inputs;
    TIRX_EACH (i, inputs->inputs)
        fl_bind(r, inputs->inputs.items[i].var, fl_plain(inputs->inputs.items[i].term));
    TIRX_EACH (i, inputs->roots) {
        const pv_root *param = inputs->roots.items[i];
        fl_root *root = TIRX_ARENA_NEW(r->arena, fl_root, 1);
        *root = (fl_root){param->var, storage_of(r, &r->g->shared_storage, param), param->view, .param = param};
        if (tirx_as_tensor_type(param->var->type) && param->view->dtype.bits % 8 == 0 && param->bytes)
            fl_note_width(root->storage, param->view->dtype);
        lay_out(r, root);
        declare_contents(r, root);
        TIRX_ARENA_PUSH(r->arena, r->program->params, root);
        sym_ref zero = sym_const(r->ctx, 0);
        fl_bind(r, param->var, (fl_value){zero, zero, root, tirx_as_tensor_type(param->var->type) ? root->view : NULL});
    }
}

fl_value fl_view(fl_reader *r, const tirx_node *node, const tirx_node *type, fl_value pointer)
{
    pv_view *view = TIRX_ARENA_NEW(r->arena, pv_view, 1);
    if (!pointer.root || pv_read_tensor_type(r->ctx, tirx_as_tensor_type(type), fl_index_reader(r), view))
        return fl_refuse(r, node, "this view");
    view->base = pointer.ideal;
    pointer.view = view;
    return pointer;
}

/* Shared memory is static: within a launch, every execution of its declaration names the same bytes. */
fl_value fl_allocate(fl_reader *r, const tirx_node *var, const tirx_node *node)
{
    const char *scope = tirx_as_tensor_type(var->type)->scope;
    bool is_dynamic = strcmp(scope, "shared.dyn") == 0;
    bool is_shared = tirx_is_shared_scope(scope);
    if (is_shared ? !r->launch : !verifier_allocates_anew(scope, r->launch))
        return fl_refuse(r, node, "an allocation of this scope");
    const void *key = is_dynamic ? (const void *)r->launch : var;
    fl_root *root = is_shared ? tirx_map_get(&r->shared, key) : NULL;
    bool is_new = !root;
    root = is_new ? TIRX_ARENA_NEW(r->arena, fl_root, 1) : root;
    sym_ref zero = sym_const(r->ctx, 0);
    fl_value tensor = fl_view(r, node, var->type, (fl_value){zero, zero, root, NULL});
    if (is_dynamic && tensor.view && !r->launch->dynamic_bytes)
        fl_require_shared(r, node, pv_view_bytes(r->ctx, tensor.view));
    if (!is_new && tensor.view && (root->var != var || tensor.view->span != root->view->span))
        return fl_refuse(r, node, "two declarations of the same shared memory");
    if (!is_new || !tensor.view)
        return (fl_value){zero, zero, tensor.root, tensor.view ? root->view : NULL};
    *root = (fl_root){var, storage_of(r, &r->program->storage, var), tensor.view,
                      .loop = is_shared ? r->host_loop : r->loop};
    for (int i = 0; r->launch && i < (is_shared ? 3 : 6); i++)
        fl_add_once(r->g, &root->owners, (i < 3 ? r->launch->block : r->launch->thread)[i % 3]);
    lay_out(r, root);

    if (is_shared)
        tirx_map_put(&r->shared, key, root);
    return tensor;
}
