/* A copy of a function's body for one call. */
#include "inline.h"
#include "tirx/layout.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tirx_builder *builder;
    const tirx_node *call_loc;
    inline_shared *shared;
    tirx_map values;  /* For parameters and shape symbols. */
    tirx_map defined; /* By the callee's body. */
    tirx_pool stmts;
} instance;

bool inline_is_shared_allocation(const tirx_node *node)
{
    const tirx_bind *bind = tirx_as_bind(node);
    return bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) &&
           strcmp(tirx_as_tensor_type(bind->var->type)->scope, "shared") == 0;
}

const tirx_node *inline_coerce(tirx_builder *b, const tirx_node *value, const tirx_node *type)
{
    if (value && tirx_as_tensor_type(value->type) && tirx_as_ptr_type(type))
        value = tirx_make_call(b, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(value), NULL);
    if (!value || tirx_same_tree(value->type, type))
        return value;
    const tirx_ptr_type *from = tirx_as_ptr_type(value->type), *to = tirx_as_ptr_type(type);
    if (from && to && tirx_same_tree(from->element_type, to->element_type))
        return value;
    if (from && to)
        return tirx_make_call(b, TIRX_OP_REINTERPRET, TIRX_LIST(value),
                              TIRX_MAKE(b, PTR_TYPE, ptr_type, .element_type = to->element_type, .scope = from->scope));
    if (tirx_as_prim_type(type) && tirx_dtype_of(value).code != TIRX_VOID)
        return tirx_convert(b, tirx_as_prim_type(type)->dtype, value);
    return lower_refuse(b, "a value that goes into or comes out of this call is not of the declared kind");
}

static const tirx_node *amount_for(const tirx_node *symbol, const tirx_tensor_type *declared,
                                   const tirx_tensor_type *given)
{
    if (!declared || !given || given->base.effect != TIRX_PURE)
        return NULL;
    return lower_amount_for(symbol, declared, given->shape, tirx_layout_tile_of(given->layout));
}

/* What the call gives a scalar parameter or a shape symbol, or NULL. */
static const tirx_node *value_for(const tirx_node *scalar, const tirx_call *call, const tirx_function *callee)
{
    const tirx_node *found = NULL;
    TIRX_EACH (i, callee->params) {
        const tirx_node *param = callee->params.items[i], *arg = call->args.items[i];
        if (param == scalar)
            return arg;
        found = found ? found : amount_for(scalar, tirx_as_tensor_type(param->type), tirx_as_tensor_type(arg->type));
    }
    return found;
}

static bool names_storage(const tirx_node *expr)
{
    return tirx_as_ptr_type(expr->type) || tirx_is_a(expr, TIRX_TENSOR_VAR);
}

bool inline_can_bind(const tirx_call *call, const tirx_function *callee)
{
    bool can = call->args.count == callee->params.count;
    for (size_t i = 0; can && i < call->args.count; i++) {
        const tirx_node *param = callee->params.items[i], *arg = call->args.items[i];
        can = names_storage(param) ? names_storage(arg) : param->type->kind == arg->type->kind;
    }
    tirx_pool scalars = {0};
    tirx_scalar_inputs(callee, &scalars);
    for (size_t i = 0; can && i < scalars.count; i++)
        can = value_for(scalars.items[i], call, callee) != NULL;
    free((void *)scalars.items);
    return can;
}

static const tirx_node *replace_variable(tirx_site *site, const tirx_node *var)
{
    const tirx_node *value = tirx_map_get(&((instance *)site->data)->values, var);
    return value ? value : var;
}

static const tirx_node *located(instance *in, const tirx_node *stmt)
{
    const tirx_kind_info *info = tirx_kind_info_of(stmt->kind);
    tirx_node *copy = memcpy(tirx_alloc(1, info->size), stmt, info->size);
    copy->loc = stmt->loc && stmt->loc != in->call_loc
                    ? TIRX_MAKE(in->builder, CALL_SITE_LOC, call_site_loc, .callee = stmt->loc, .caller = in->call_loc)
                    : in->call_loc;
    stmt = tirx_make(in->builder, stmt->kind, copy);
    free(copy);
    return stmt;
}

static const tirx_node *copy_statement(tirx_site *site, const tirx_node *stmt)
{
    instance *in = site->data;
    const tirx_bind *bind = tirx_as_bind(stmt);
    if (inline_is_shared_allocation(stmt) && in->shared) {
        if (!tirx_map_get(&in->shared->variables, stmt))
            tirx_map_put(&in->shared->variables, stmt,
                         lower_bind_new(site->builder, &in->shared->binds, tirx_as_var(bind->var)->name, bind->value));
        tirx_map_put(&in->values, bind->var, tirx_map_get(&in->shared->variables, stmt));
        return tirx_make_seq(site->builder, (tirx_nodes){0});
    }
    stmt = tirx_mutate_children(site, stmt);
    return stmt && in->call_loc && !tirx_as_seq(stmt) ? located(in, stmt) : stmt;
}

static const tirx_node *copy(instance *in, const tirx_node *node)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_VAR, replace_variable}, {TIRX_ANY_STMT, copy_statement}, {0}};
    return tirx_structural_mutate(in->builder, node, &(tirx_mutator){callbacks, .options.data = in});
}

static void give(instance *in, const tirx_node *var, const tirx_node *value)
{
    bool is_plain = tirx_is_a(value, TIRX_ANY_CONSTANT) || (tirx_as_var(value) && !tirx_map_get(&in->defined, value));
    tirx_map_put(&in->values, var,
                 is_plain ? value : lower_bind_new(in->builder, &in->stmts, tirx_as_var(var)->name, value));
}

/* The callee sees the bytes in its own shape, but they stay where they are, and as aligned as they are. */
static const tirx_node *view_for(instance *in, const tirx_node *param, const tirx_node *arg)
{
    const tirx_node *declared = copy(in, param->type);
    if (!declared)
        return NULL;
    tirx_tensor_type type = *tirx_as_tensor_type(declared);
    const tirx_tensor_type *given = tirx_as_tensor_type(arg->type);
    type.scope = given ? given->scope : tirx_as_ptr_type(arg->type)->scope;
    type.alignment = given ? given->alignment : tirx_dtype_bytes(tirx_dtype_with_lanes(type.dtype, 1));
    declared = tirx_make(in->builder, TIRX_TENSOR_TYPE, &type);
    return declared && tirx_same_tree(declared, arg->type) ? arg : lower_view(in->builder, arg, declared);
}

static void bind_parameters(instance *in, const tirx_call *call, const tirx_function *callee)
{
    tirx_builder *b = in->builder;
    tirx_pool scalars = {0}, args = {0};
    TIRX_EACH (i, callee->params) {
        const tirx_node *param = callee->params.items[i], *arg = call->args.items[i];
        if (!tirx_as_tensor_type(param->type))
            give(in, param, inline_coerce(b, arg, param->type));
        else if (arg->effect != TIRX_PURE)
            arg = lower_bind_new(b, &in->stmts, tirx_as_var(param)->name, arg);
        TIRX_PUSH(args, arg);
    }
    tirx_scalar_inputs(callee, &scalars);
    TIRX_EACH (i, scalars)
        if (!tirx_map_get(&in->values, scalars.items[i]))
            give(in, scalars.items[i],
                 inline_coerce(b, value_for(scalars.items[i], call, callee), scalars.items[i]->type));
    for (size_t i = 0; i < args.count && !b->ctx->status; i++)
        if (tirx_as_tensor_type(callee->params.items[i]->type))
            give(in, callee->params.items[i], view_for(in, callee->params.items[i], args.items[i]));
    free((void *)scalars.items);
    free((void *)args.items);
}

const tirx_node *inline_instantiate(tirx_builder *builder, const tirx_call *call, const tirx_function *callee,
                                    inline_shared *shared)
{
    instance in = {builder, builder->loc, .shared = shared};
    lower_find_definitions(callee->body, &in.defined);
    bind_parameters(&in, call, callee);
    const tirx_node *body = builder->ctx->status ? NULL : tirx_renew_definitions(builder, copy(&in, callee->body));
    TIRX_PUSH(in.stmts, body);
    tirx_map_free(&in.values);
    tirx_map_free(&in.defined);
    return lower_take_seq(builder, &in.stmts);
}
