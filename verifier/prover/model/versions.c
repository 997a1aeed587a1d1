/* What memory holds: an unknown function for each root, of which every store statement starts a new version. */
#include "machine.h"

#include <stdlib.h>

static const char contents_name[] = "memory";

const pv_contents *pv_contents_of(sym_ref term)
{
    return term->kind == SYM_APP && term->func->name == contents_name ? term->func->owner : NULL;
}

bool pv_applies_only_inputs(sym_ctx *ctx, sym_ref term)
{
    bool only_inputs = true;
    sym_refs applications = {0};
    sym_collect(ctx, term, SYM_APP, &applications);
    TIRX_EACH (i, applications) {
        const pv_contents *contents = pv_contents_of(applications.items[i]);
        only_inputs &= contents && contents->root->initial == applications.items[i]->func;
    }
    free(applications.items);
    return only_inputs;
}

static sym_func *contents_new(pv_machine *m, const pv_root *root, tirx_dtype dtype, size_t keys)
{
    sym_func *func = sym_func_new(m->ctx, contents_name, keys, keys, pv_lowest(dtype), pv_highest(dtype));
    func->owner = tirx_arena_copy(m->arena, &(pv_contents){root, dtype}, sizeof(pv_contents));
    sym_ref *params = TIRX_ARENA_NEW(m->arena, sym_ref, 2 * keys);
    for (size_t i = 0; i < 2 * keys; i++)
        params[i] = sym_var(m->ctx, "index", -SYM_INFINITY, SYM_INFINITY);
    func->params = params;
    func->other_params = params + keys;
    return func;
}

void pv_declare_contents(pv_machine *m, pv_root *root)
{
    root->is_pristine = true;
    if (root->view && root->view->dtype.lanes == 1)
        root->initial = contents_new(m, root, root->view->dtype, root->view->rank);
}

void pv_forget(pv_machine *m, pv_root *root)
{
    root->is_pristine = false;
    root->versions.count = 0;
    root->version_loop = m->loop;
}

void pv_forget_writes(pv_machine *m, const tirx_node *stmt)
{
    TIRX_EACH (i, m->live_roots)
        if (pv_may_write(&m->slice, stmt, m->live_roots.items[i]->var))
            pv_forget(m, m->live_roots.items[i]);
}

/* Contents that steer nothing lose nothing by it. The others are taken to be ordered by plain barriers, until the
 * checks find otherwise. */
void pv_classify_root(pv_machine *m, pv_root *root)
{
    bool is_likely = (m->slice.has_mbarriers || m->splits_named) && !root->feeds;
    if (m->launch && root->space != PV_PRIVATE && (is_likely || tirx_map_get(&m->model->hints->handed, root->var)))
        root->is_handed |= pv_may_write(&m->slice, m->launch->node, root->var);
}

/* `in_range` holds of a parameter's elements through whatever view they are read. */
static void limit_by_precondition(pv_machine *m, const pv_root *root, sym_func *func, tirx_dtype dtype)
{
    sym_ctx *ctx = m->ctx;
    if (!root->is_pristine || !root->least || !root->bytes || root->view->has_layout || root->view->swizzle.length ||
        !tirx_dtype_equal(dtype, root->view->dtype))
        return;
    sym_ref offset = func->params[0];
    sym_ref value = sym_apply(ctx, func, &offset);
    sym_ref is_element = sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), offset), sym_lt(ctx, offset, root->bytes),
                                 sym_not(ctx, pv_is_set(m, sym_mod_by(ctx, offset, root->element_bytes))));
    func->axiom =
        sym_implies(ctx, is_element, sym_and(ctx, sym_le(ctx, root->least, value), sym_lt(ctx, value, root->limit)));
}

static sym_ref current_version(pv_machine *m, pv_root *root, tirx_dtype dtype, const pv_terms *keys)
{
    TIRX_EACH (i, root->versions)
        if (tirx_dtype_equal(((const pv_contents *)root->versions.items[i]->owner)->dtype, dtype))
            return sym_apply(m->ctx, root->versions.items[i], keys->items);
    sym_func *func = contents_new(m, root, dtype, keys->count);
    limit_by_precondition(m, root, func, dtype);
    TIRX_ARENA_PUSH(m->arena, root->versions, func);
    return sym_apply(m->ctx, func, keys->items);
}

/* In the lockstep run nothing changes between one store statement and the next. */
sym_ref pv_contents_at(pv_machine *m, const pv_access *access, pv_terms *keys)
{
    sym_ctx *ctx = m->ctx;
    pv_root *root = access->root;
    tirx_dtype dtype = tirx_dtype_with_lanes(access->dtype, 1);
    sym_ref offset = access->offset;
    if (access->dtype.lanes > 1)
        offset = sym_add(ctx, offset, sym_scale(ctx, pv_lane(m, access->dtype.lanes), tirx_dtype_bytes(dtype)));
    if (root->is_pristine && root->initial && tirx_dtype_equal(dtype, root->view->dtype)) {
        if (access->view == root->view)
            return sym_apply(ctx, root->initial, access->indices);
        if (root->view->rank == 1 && !root->view->has_layout && !root->view->swizzle.length)
            return sym_apply(ctx, root->initial, (sym_ref[]){sym_div_by(ctx, offset, root->element_bytes)});
    }
    if (root->space != PV_GLOBAL)
        pv_add_blocks(keys, m->launch);
    if (root->space == PV_PRIVATE)
        pv_add_threads(keys, m->launch);
    pv_add_counters(keys, root->version_loop, NULL);
    keys->items[keys->count++] = offset;
    /* Data that are read both packed and one by one agree. */
    int size = root->element_bytes;
    if (!root->is_pristine || root->feeds || dtype.code != TIRX_UINT || dtype.bits != 2 * 8 * size)
        return current_version(m, root, dtype, keys);
    dtype.bits /= 2;
    pv_terms next = *keys;
    next.items[next.count - 1] = sym_offset(ctx, offset, size);
    sym_ref low = current_version(m, root, dtype, keys);
    return sym_add(ctx, low, sym_scale(ctx, current_version(m, root, dtype, &next), (sym_int)1 << dtype.bits));
}
