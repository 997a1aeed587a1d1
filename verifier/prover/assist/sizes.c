/* Sizes that meet the preconditions and are near those that are wanted. */
#include "assist.h"

static bool is_idle_extent(const pv_model *model, sym_ref size)
{
    TIRX_EACH (i, model->roots) {
        const pv_root *root = model->roots.items[i];
        for (size_t axis = 0; root->is_param && axis < root->view->rank; axis++)
            if (root->view->shape[axis] == size &&
                tirx_has_lonely_extent(tirx_as_function(model->function), root->var) &&
                root->bytes != pv_view_bytes(model->ctx, root->view))
                return true;
    }
    return false;
}

sym_refs pv_open_sizes(const pv_model *model)
{
    sym_refs sizes = {0};
    TIRX_EACH (i, model->inputs) {
        pv_input input = model->inputs.items[i];
        if (input.term->kind == SYM_VAR && !tirx_dtype_is_float(tirx_dtype_of(input.var)) &&
            !is_idle_extent(model, input.term))
            TIRX_ARENA_PUSH(model->arena, sizes, input.term);
    }
    return sizes;
}

static sym_int value_near(sym_ctx *ctx, sym_ref formula, sym_ref size, sym_int wanted, const sym_model **model)
{
    const sym_model *found = NULL;
    wanted = wanted < size->high ? wanted : size->high;
    sym_ref above = sym_and(ctx, formula, sym_le(ctx, sym_const(ctx, wanted), size));
    if (sym_solve(ctx, sym_and(ctx, formula, sym_eq(ctx, size, sym_const(ctx, wanted))), SYM_GLANCE, &found) == SYM_SAT)
        *model = found;
    else if (sym_solve(ctx, above, SYM_GLANCE, &found) == SYM_SAT)
        *model = sym_minimize(ctx, above, found, &size, 1);
    return sym_evaluate(*model, size);
}

const sym_model *pv_pin_sizes(sym_ctx *ctx, sym_ref *formula, const sym_refs *sizes, const sym_int *wanted)
{
    const sym_model *model = NULL;
    if (sym_solve(ctx, *formula, SYM_QUICK, &model) != SYM_SAT)
        return NULL;
    TIRX_EACH (i, *sizes) {
        sym_int value = value_near(ctx, *formula, sizes->items[i], wanted[i], &model);
        *formula = sym_and(ctx, *formula, sym_eq(ctx, sizes->items[i], sym_const(ctx, value)));
    }
    return model;
}
