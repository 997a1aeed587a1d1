/* Views, and the storage that allocations make. */
#include "../../alignment.h"
#include "../../scopes.h"
#include "machine.h"
#include "tirx/private/query.h"

#include <inttypes.h>
#include <string.h>

/* More cells than this make every branch slow to join. */
enum { MAX_CELLS_PER_ARRAY = 32 };

static bool is_fixed(pv_machine *m, const pv_view *view)
{
    pv_terms context = pv_context(m, 1);
    bool varies = sym_depends(m->ctx, view->base, context.items, context.count);
    for (size_t i = 0; i < view->rank; i++)
        varies |= sym_depends(m->ctx, view->shape[i], context.items, context.count);
    return !varies;
}

pv_view *pv_view_new(pv_machine *m, const tirx_node *node, const tirx_tensor_type *type, pv_root *root, sym_ref base)
{
    pv_view *view = TIRX_ARENA_NEW(m->arena, pv_view, 1);
    const char *refusal = pv_read_tensor_type(m->ctx, type, pv_index_reader(m), view);
    if (refusal)
        pv_give_up(m, node, "%s", refusal);
    view->root = root;
    view->base = base;
    view->is_fixed = is_fixed(m, view);
    return view;
}

pv_root *pv_root_new(pv_machine *m, const tirx_node *var)
{
    pv_root *root = TIRX_ARENA_NEW(m->arena, pv_root, 1);
    *root = (pv_root){.var = var,
                      .name = tirx_as_var(var)->name,
                      .feeds = pv_class_of(&m->slice, var)->feeds,
                      .is_null = sym_bool(m->ctx, false)};
    const tirx_tensor_type *type = tirx_as_tensor_type(var->type);
    if (type) {
        root->view = pv_view_new(m, var, type, root, sym_const(m->ctx, 0));
        root->bytes = pv_view_bytes(m->ctx, root->view);
        root->alignment = (int)type->alignment;
        root->element_bytes = tirx_dtype_bytes(type->dtype);
    }
    if (!m->probing)
        TIRX_ARENA_PUSH(m->arena, m->model->roots, root);
    return root;
}

/* Scalars, and the small arrays that hold indices or are indexed by literals only, are followed value by value. */
static void add_cells(pv_machine *m, pv_root *root)
{
    const pv_view *view = root->view;
    bool holds_indices = root->feeds == PV_FEEDS_ADDRESS && tirx_dtype_is_integer(view->dtype);
    const pv_class *storage = pv_class_of(&m->slice, root->var);
    if (storage->escapes || view->has_layout || view->swizzle.length ||
        root->alignment < tirx_dtype_bytes(view->dtype) || !sym_is_const(view->span) || view->span->constant < 1 ||
        view->span->constant > (holds_indices || !storage->has_variable_index ? MAX_CELLS_PER_ARRAY : 1))
        return;
    root->first_cell = m->cell_roots.count;
    root->cell_count = (size_t)view->span->constant;
    pv_value *cells = TIRX_ARENA_NEW(m->arena, pv_value, root->first_cell + root->cell_count);
    if (root->first_cell)
        memcpy(cells, m->state.cells, root->first_cell * sizeof *cells);
    for (size_t i = 0; i < root->cell_count; i++) {
        cells[root->first_cell + i] =
            (pv_value){.term = pv_fresh(m, root->name, view->dtype, NULL), .undefined = sym_bool(m->ctx, true)};
        TIRX_ARENA_PUSH(m->arena, m->cell_roots, root);
    }
    m->state.cells = cells;
    m->state.count = m->cell_roots.count;
    m->steps += m->state.count / 8;
}

static void align_dynamic(pv_machine *m, pv_root *root)
{
    int64_t alignment = verifier_dynamic_alignment(m->model->function, m->model->module, root->alignment);
    if (alignment > root->alignment)
        pv_state_assumption(m->model, "dynamic shared memory is aligned to %" PRId64 " bytes, as a view of it declares",
                            alignment);
    root->alignment = (int)alignment;
}

static bool is_declared_by_a_caller(const pv_machine *m, const tirx_node *var)
{
    TIRX_EACH (i, m->live_roots)
        if (m->live_roots.items[i]->var == var)
            return true;
    return false;
}

/* Shared memory is static: every execution of its declaration names the same bytes. */
static pv_root *shared_root(pv_machine *m, const tirx_node *var, const tirx_node *node, bool is_dynamic)
{
    const void *key = is_dynamic ? (const void *)m->launch : var;
    pv_root *root = tirx_map_get(&m->shared_roots, key);
    if (root && root->var != var)
        pv_give_up(m, node, "a launch can have only one `shared.dyn` allocation");
    if (is_declared_by_a_caller(m, var))
        pv_give_up(m, node, "shared memory that a recursive call declares again is not modelled");
    if (root) {
        const pv_view *again = pv_view_new(m, node, tirx_as_tensor_type(var->type), root, root->view->base);
        if (memcmp(again->shape, root->view->shape, sizeof again->shape) != 0 ||
            memcmp(again->strides, root->view->strides, sizeof again->strides) != 0 ||
            again->offset != root->view->offset)
            pv_give_up(m, node, "the shape of `%s` differs between two of its declarations", root->name);
        return root;
    }
    root = pv_root_new(m, var);
    root->space = PV_SHARED;
    if (is_dynamic)
        align_dynamic(m, root);
    if (is_dynamic && m->launch->dynamic_bytes)
        root->bytes = m->launch->dynamic_bytes;
    if (is_dynamic ? !root->view->is_fixed : !sym_is_const(root->bytes))
        pv_give_up(m, node, "the size of `%s` must be %s", root->name,
                   is_dynamic ? "the same for all threads" : "a constant");
    if (m->probing)
        return root;
    tirx_map_put(&m->shared_roots, key, root);
    if (is_dynamic)
        m->launch->dynamic_bytes = root->bytes;
    else
        m->launch->static_bytes += root->bytes->constant;
    return root;
}

pv_value pv_allocate(pv_machine *m, const tirx_node *var, const tirx_node *node)
{
    const char *scope = tirx_as_tensor_type(var->type)->scope;
    bool is_dynamic = strcmp(scope, "shared.dyn") == 0;
    bool is_shared = tirx_is_shared_scope(scope);
    if (is_shared ? !m->launch : !verifier_allocates_anew(scope, m->launch))
        return pv_give_up(m, node, "an allocation of `%s` memory %s a launch is not modelled", scope,
                          m->launch ? "inside" : "outside");
    pv_root *root = is_shared ? shared_root(m, var, node, is_dynamic) : pv_root_new(m, var);
    pv_place here = pv_here(m, node);
    root->allocated = tirx_arena_copy(m->arena, &here, sizeof here);
    root->versions.count = 0;
    root->version_loop = m->loop;
    if (!is_shared && !m->model->unsupported) {
        root->space = m->launch ? PV_PRIVATE : PV_GLOBAL;
        add_cells(m, root);
    }
    pv_classify_root(m, root);
    if (!root->cell_count)
        TIRX_ARENA_PUSH(m->arena, m->live_roots, root);
    pv_value tensor = pv_defined(m, root->view->base);
    tensor.root = root;
    tensor.view = root->view;
    return tensor;
}
