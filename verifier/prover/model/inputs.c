/* The function's inputs, and what may be assumed of them. */
#include "machine.h"

#include "tirx/private/query.h"
#include "tirx/script.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { POINTER_ALIGNMENT = 16, MAX_DYNAMIC_AXES = 6 };

/* Whether its type says nothing of its extent. */
static bool is_raw(pv_machine *m, const tirx_node *param)
{
    return !tirx_as_tensor_type(param->type) ||
           (!pv_is_indexed(&m->slice, param) && tirx_has_lonely_extent(tirx_as_function(m->model->function), param));
}

static void narrow(sym_int *range, sym_int low, sym_int high)
{
    range[0] = low > range[0] ? low : range[0];
    range[1] = high < range[1] ? high : range[1];
}

/* Returns whether an assumption on tensors covers the symbol. */
static bool narrow_by_type(pv_machine *m, const tirx_node *var, const tirx_tensor_type *type, sym_int *range)
{
    sym_int limit = m->model->max_elements;
    bool is_bare = false;
    TIRX_EACH (axis, type->shape) {
        const tirx_int_imm *constant = tirx_as_int_imm(type->shape.items[axis]);
        is_bare |= type->shape.items[axis] == var;
        limit /= constant && constant->value > 0 ? constant->value : 1;
    }
    if (is_bare)
        narrow(range, 0, limit);
    const tirx_tile_layout *layout = tirx_as_tile_layout(type->layout);
    for (size_t i = 0; layout && i < layout->shard.count; i++) {
        if (tirx_as_layout_iter(layout->shard.items[i])->stride == var) {
            narrow(range, 0, range[1]);
            pv_state_declared(m->model, "strides are not negative");
        }
    }
    return is_bare;
}

static sym_ref declare_scalar(pv_machine *m, const tirx_node *var, const char *alias,
                              const tirx_verify_options *options)
{
    const tirx_function *function = tirx_as_function(m->model->function);
    const char *name = alias ? alias : tirx_as_var(var)->name;
    tirx_dtype dtype = tirx_dtype_of(var);
    if (dtype.lanes != 1)
        return pv_fresh(m, name, dtype, NULL);
    sym_int range[] = {pv_lowest(dtype), pv_highest(dtype)};
    if (tirx_dtype_is_float(dtype))
        return sym_var(m->ctx, name, range[0], range[1]);
    bool is_extent = false;
    bool is_limited = pv_class_of(&m->slice, var)->feeds == PV_FEEDS_ADDRESS;
    TIRX_EACH (i, function->params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(function->params.items[i]->type);
        if (type && tirx_mentions(&type->base, var)) {
            is_extent |= narrow_by_type(m, var, type, range);
            is_limited = true;
        }
    }
    if (!is_extent && is_limited && range[1] > m->model->max_elements) {
        narrow(range, -m->model->max_elements, m->model->max_elements);
        int64_t most = m->model->max_elements;
        const char *condition = range[0] < 0
                                    ? tirx_arena_printf(m->arena, "-%" PRId64 " <= %s <= %" PRId64, most, name, most)
                                    : tirx_arena_printf(m->arena, "%s <= %" PRId64, name, most);
        pv_state_condition(m->model, condition, "`%s` is at most %" PRId64 " in magnitude", name, most);
    }
    for (size_t i = 0; i < options->fixed_count; i++) {
        if (strcmp(options->fixed[i].name, tirx_as_var(var)->name) != 0)
            continue;
        sym_ref value = sym_const(m->ctx, options->fixed[i].value);
        sym_assume(m->ctx, sym_between(m->ctx, range[0], value, range[1]));
        pv_state_declared(m->model, "`%s` is fixed at %" PRId64, name, options->fixed[i].value);
        return value;
    }
    return sym_var(m->ctx, name, range[0], range[1]);
}

/* Simplification sees only intervals, so a condition that bounds one input is moved into that input's own. Returns
 * whether it did. */
static bool tighten_by(pv_machine *m, sym_ref condition)
{
    bool is_tightened = false;
    sym_list facts = sym_conjuncts(condition);
    TIRX_EACH (j, m->model->inputs) {
        pv_input *input = &m->model->inputs.items[j];
        sym_int range[] = {input->term->low, input->term->high};
        TIRX_EACH (k, facts) {
            sym_ref fact = facts.items[k];
            sym_linear linear =
                fact->kind == SYM_GE || fact->kind == SYM_EQ ? sym_summands(fact->args[0]) : (sym_linear){0};
            if (linear.count != 1 || linear.atoms[0] != input->term)
                continue;
            bool is_lower = linear.coefficients[0] > 0;
            sym_int bound = is_lower ? -linear.constant : linear.constant;
            narrow(range, is_lower || fact->kind == SYM_EQ ? bound : range[0],
                   !is_lower || fact->kind == SYM_EQ ? bound : range[1]);
        }
        if (range[0] > range[1] || range[1] - range[0] == input->term->high - input->term->low)
            continue;
        input->term =
            range[0] == range[1] ? sym_const(m->ctx, range[0]) : sym_var(m->ctx, input->term->name, range[0], range[1]);
        pv_define(m, input->var, pv_defined(m, input->term));
        is_tightened = true;
    }
    return is_tightened;
}

/* The asserts that open a function hold for all of it, up to the first that could itself be at fault. */
static void tighten_scalars(pv_machine *m, const tirx_function *function)
{
    TIRX_EACH (i, function->preconditions) {
        const tirx_node *condition = tirx_as_precondition(function->preconditions.items[i])->condition;
        if (pv_is_arithmetic(condition))
            tighten_by(m, pv_evaluate_condition(m, condition));
    }
    const tirx_seq *body = tirx_as_seq(function->body);
    m->model->obligations.count = 0;
    m->frame->function = function;
    for (size_t i = 0; body && i < body->seq.count; i++) {
        const tirx_assert *check = tirx_as_assert(body->seq.items[i]);
        sym_ref holds = check && pv_is_arithmetic(check->condition) ? pv_evaluate_condition(m, check->condition) : NULL;
        if (!holds || m->model->obligations.count)
            break;
        if (tighten_by(m, holds))
            pv_state_assert(m, &check->base);
    }
    m->frame->function = NULL;
}

/* An empty axis counts as one, so the limit holds for every choice of the dynamic axes. */
static void limit_elements(pv_machine *m, const pv_view *view)
{
    sym_ctx *ctx = m->ctx;
    sym_ref limit = sym_const(ctx, m->model->max_elements);
    sym_ref constant = sym_const(ctx, 1);
    sym_ref dynamic[MAX_RANK];
    size_t count = 0;
    for (size_t axis = 0; axis < view->rank; axis++) {
        sym_assume(ctx, sym_le(ctx, sym_const(ctx, 0), view->shape[axis]));
        if (!sym_is_const(view->shape[axis]))
            dynamic[count++] = view->shape[axis];
        else if (view->shape[axis]->constant > 0)
            constant = sym_mul(ctx, constant, view->shape[axis]);
    }
    for (unsigned subset = 1; subset < 1U << count; subset++) {
        if (count > MAX_DYNAMIC_AXES && (subset & (subset - 1)) && subset + 1 < 1U << count)
            continue;
        sym_ref elements = constant;
        for (size_t i = 0; i < count; i++)
            elements = subset >> i & 1 ? sym_mul(ctx, elements, dynamic[i]) : elements;
        sym_assume(ctx, sym_le(ctx, elements, limit));
    }
    if (view->has_layout && !sym_is_const(view->span)) {
        sym_assume(ctx, sym_le(ctx, view->span, limit));
        pv_state_declared(m->model, "a tensor with dynamic strides spans at most %" PRId64 " elements",
                          m->model->max_elements);
    }
    if (count)
        pv_state_declared(m->model,
                          "extents are not negative, and a tensor of dynamic shape has at most %" PRId64 " elements",
                          m->model->max_elements);
}

static void declare_storage(pv_machine *m, const tirx_node *param)
{
    sym_ctx *ctx = m->ctx;
    pv_root *root = pv_root_new(m, param);
    root->is_param = true;
    pv_value value = pv_defined(m, sym_const(ctx, 0));
    value.root = root;
    value.view = root->view;
    pv_define(m, param, value);
    if (root->view) {
        limit_elements(m, root->view);
    } else {
        const tirx_prim_type *element = tirx_as_prim_type(tirx_as_ptr_type(param->type)->element_type);
        bool is_typed = element && element->dtype.code != TIRX_VOID;
        root->alignment = POINTER_ALIGNMENT;
        root->element_bytes = is_typed ? tirx_dtype_bytes(element->dtype) : 1;
        pv_view *elements = TIRX_ARENA_NEW(m->arena, pv_view, 1);
        *elements = (pv_view){
            .root = root, .base = value.term, .dtype = is_typed ? element->dtype : TIRX_DTYPE(UINT, 8), .rank = 1};
        root->view = elements;
    }
    if (is_raw(m, param))
        root->bytes = NULL;
    if (tirx_map_get(&m->slice.tested, param)) {
        root->is_null = pv_is_set(m, sym_var(ctx, "is_null", 0, 1));
        pv_state_declared(m->model, "no parameter is null unless the function tests for that");
    }
    pv_declare_contents(m, root);
    TIRX_ARENA_PUSH(m->arena, m->live_roots, root);
    pv_state_declared(m->model, "tensor and pointer parameters do not overlap, and are aligned as declared");
}

static sym_ref names_an_element(pv_machine *m, const pv_root *root, const sym_ref *indices)
{
    sym_ctx *ctx = m->ctx;
    sym_ref inside = sym_bool(ctx, true);
    for (size_t axis = 0; axis < root->view->rank; axis++) {
        sym_ref extent = root->view->shape[axis];
        /* The shape of a tensor that counts as a raw pointer says nothing. */
        if (!extent || (root->view->rank == 1 && !root->view->has_layout && root->bytes && is_raw(m, root->var)))
            extent = root->bytes ? sym_div_by(ctx, root->bytes, root->element_bytes)
                                 : sym_const(ctx, m->model->max_elements);
        inside =
            sym_and(ctx, inside, sym_le(ctx, sym_const(ctx, 0), indices[axis]), sym_lt(ctx, indices[axis], extent));
    }
    return inside;
}

static sym_ref relation_of(pv_machine *m, const pv_root *root, bool is_sorted)
{
    sym_ctx *ctx = m->ctx;
    const sym_func *contents = root->initial;
    const sym_ref *a = contents->params;
    const sym_ref *b = contents->other_params;
    sym_ref both = sym_and(ctx, names_an_element(m, root, a), names_an_element(m, root, b));
    sym_ref same = sym_bool(ctx, true);
    for (size_t axis = 0; axis < contents->arity; axis++)
        same = sym_and(ctx, same, (is_sorted && axis + 1 == contents->arity ? sym_le : sym_eq)(ctx, a[axis], b[axis]));
    sym_ref first = sym_apply(ctx, contents, a);
    sym_ref second = sym_apply(ctx, contents, b);
    if (is_sorted)
        return sym_implies(ctx, sym_and(ctx, both, same), sym_le(ctx, first, second));
    return sym_implies(ctx, sym_and(ctx, both, sym_eq(ctx, first, second)), same);
}

/* A fact about every element says something of the sizes too, once there is an element. */
static void assume_contents(pv_machine *m, pv_root *root, const tirx_call *fact, tirx_op_id id)
{
    sym_ctx *ctx = m->ctx;
    sym_func *contents = root->initial;
    if (!contents || tirx_dtype_is_float(root->view->dtype))
        return;
    if (id != TIRX_OP_PRE_IN_RANGE) {
        sym_ref relation = relation_of(m, root, id == TIRX_OP_PRE_SORTED);
        contents->pair_axiom = contents->pair_axiom ? sym_and(ctx, contents->pair_axiom, relation) : relation;
        return;
    }
    root->least = pv_evaluate_index(m, fact->args.items[1]);
    root->limit = pv_evaluate_index(m, fact->args.items[2]);
    /* What a read outside the tensor finds does not matter, so the interval may cover that too. */
    sym_int range[] = {contents->low, contents->high};
    narrow(range, root->least->low, root->limit->high - 1);
    if (range[0] < range[1]) {
        contents->low = range[0];
        contents->high = range[1];
    }
    sym_ref value = sym_apply(ctx, contents, contents->params);
    sym_ref is_inside = sym_and(ctx, sym_le(ctx, root->least, value), sym_lt(ctx, value, root->limit));
    pv_add_axiom(ctx, value, sym_implies(ctx, names_an_element(m, root, contents->params), is_inside));
    sym_ref origin[MAX_RANK];
    for (size_t axis = 0; axis < MAX_RANK; axis++)
        origin[axis] = sym_const(ctx, 0);
    sym_ref first = sym_apply(ctx, contents, origin);
    sym_assume(ctx, sym_implies(ctx, names_an_element(m, root, origin),
                                sym_and(ctx, sym_le(ctx, root->least, first), sym_lt(ctx, first, root->limit))));
}

static void assume_extent(pv_machine *m, pv_root *root, const tirx_call *fact)
{
    sym_ctx *ctx = m->ctx;
    sym_ref count = pv_evaluate_index(m, fact->args.items[1]);
    sym_ref bytes = sym_scale(ctx, count, root->element_bytes);
    if (!is_raw(m, root->var)) {
        sym_assume(ctx, sym_le(ctx, bytes, root->bytes));
        return;
    }
    root->bytes = root->bytes ? sym_max(ctx, root->bytes, bytes) : bytes;
    sym_assume(ctx, sym_le(ctx, count, sym_const(ctx, m->model->max_elements)));
    pv_state_declared(m->model, "the storage behind a raw pointer has at most %" PRId64 " elements",
                      m->model->max_elements);
}

/* Unless the map names a parameter as its tensor, the map's own pointer stands for that. */
static void assume_map(pv_machine *m, pv_root *root, const tirx_call *fact)
{
    if (tirx_find_attr(fact->attrs, "tensor"))
        return;
    root->is_mapped = true;
    root->bytes = root->bytes ? root->bytes : sym_const(m->ctx, 0);
    pv_state_assumption(m->model, "the tensor behind `%s` overlaps no parameter, and no other map's tensor",
                        root->name);
}

static void assume_preconditions(pv_machine *m, bool extents)
{
    tirx_nodes preconditions = tirx_as_function(m->model->function)->preconditions;
    TIRX_EACH (i, preconditions) {
        const tirx_precondition *stated = tirx_as_precondition(preconditions.items[i]);
        const tirx_op_info *op = tirx_op_of(stated->condition);
        const tirx_call *fact = op && op->role == TIRX_ROLE_FACT ? tirx_as_call(stated->condition) : NULL;
        pv_root *root = fact ? pv_evaluate(m, fact->args.items[0], PV_FEEDS_NOTHING).root : NULL;
        if (extents != (root && op->id == TIRX_OP_PRE_EXTENT))
            continue;
        pv_state_declared(m->model, "precondition: %s", stated->text);
        if (extents)
            assume_extent(m, root, fact);
        else if (root && op->id == TIRX_OP_PRE_TENSOR_MAP)
            assume_map(m, root, fact);
        else if (root)
            assume_contents(m, root, fact, op->id);
        else if (!fact)
            sym_assume(m->ctx, pv_evaluate_condition(m, stated->condition));
    }
}

void pv_declare_inputs(pv_machine *m, const tirx_verify_options *options)
{
    const tirx_function *function = m->frame->function;
    /* Shapes and preconditions are mathematics, not code: nothing in them wraps or has to be proved. */
    m->frame->function = NULL;
    tirx_pool scalars = {0};
    tirx_scalar_inputs(function, &scalars);
    tirx_map aliases = {0};
    tirx_script_alias_inputs(function->params, m->arena, &aliases);
    TIRX_EACH (i, scalars) {
        const tirx_node *var = scalars.items[i];
        pv_input input = {var, declare_scalar(m, var, tirx_map_get(&aliases, var), options)};
        TIRX_ARENA_PUSH(m->arena, m->model->inputs, input);
        pv_define(m, input.var, pv_defined(m, input.term));
    }
    free(scalars.items);
    tirx_map_free(&aliases);
    tighten_scalars(m, function);
    TIRX_EACH (i, function->params) {
        const tirx_node *type = function->params.items[i]->type;
        if (tirx_as_tensor_type(type) || tirx_as_ptr_type(type))
            declare_storage(m, function->params.items[i]);
    }
    assume_preconditions(m, true);
    assume_preconditions(m, false);
    m->model->obligations.count = 0;
    TIRX_EACH (i, m->model->roots)
        m->model->roots.items[i]->accesses.count = 0;
    m->frame->function = function;
}
