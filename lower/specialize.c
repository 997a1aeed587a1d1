/* Gives the shape symbols and integer parameters that the configuration names their values. A function still takes the
 * same arguments, and what they must be shows in a constant shape or in a precondition. */
#include "call_graph.h"
#include "lower/passes.h"
#include "rebuild.h"

#include <stdlib.h>

static const tirx_node *configured(const tirx_pass_run *run, const tirx_node *var)
{
    tirx_text key = {0};
    tirx_text_printf(&key, LOWER_FIXED "%s", tirx_as_var(var)->name);
    const tirx_node *value = tirx_find_attr(run->context->config, key.data);
    free(key.data);
    return value;
}

static bool is_extent(const tirx_function *function, const tirx_node *var)
{
    TIRX_EACH (i, function->params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(function->params.items[i]->type);
        for (size_t axis = 0; type && axis < type->shape.count; axis++)
            if (type->shape.items[axis] == var)
                return true;
    }
    return false;
}

static const tirx_node *constant_for(tirx_builder *b, const tirx_function *function, const tirx_node *var,
                                     const tirx_node *given)
{
    tirx_dtype dtype = tirx_dtype_of(var);
    tirx_wide value = 0;
    const char *fault = NULL;
    if (!tirx_int_value(given, &value) || tirx_dtype_is_float(dtype) || dtype.lanes != 1)
        fault = "only integers can be fixed";
    else if (!tirx_int_fits(dtype, value))
        fault = "it does not fit its type";
    else if (value < 0 && is_extent(function, var))
        fault = "an extent cannot be negative";
    if (!fault)
        return tirx_make_int(b, dtype, value);
    tirx_fail(b->ctx, TIRX_ERR_USAGE, tirx_span_of(&function->base), "`%s` of `%s` cannot have that value: %s",
              tirx_as_var(var)->name, function->name, fault);
    return NULL;
}

static const tirx_node *replace_variable(tirx_site *site, const tirx_node *var)
{
    const tirx_node *value = tirx_map_get(site->data, var);
    return value ? value : var;
}

/* No later pass looks into types, where a constant extent must show as one. */
static const tirx_node *fold_amount(tirx_site *site, const tirx_node *node)
{
    const tirx_binary *binary = tirx_as_binary(node);
    const tirx_cast *cast = tirx_as_cast(node);
    if (cast && tirx_as_int_imm(cast->value))
        return tirx_convert(site->builder, tirx_dtype_of(node), cast->value);
    if (!binary || node->kind > TIRX_MAX || !tirx_as_int_imm(binary->a) || !tirx_as_int_imm(binary->b) ||
        (node->kind >= TIRX_DIV && !tirx_as_int_imm(binary->b)->value))
        return node;
    return tirx_arith(site->builder, node->kind, binary->a, binary->b);
}

static const tirx_node *replace_in_type(tirx_site *site, const tirx_node *node)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_INT_EXPR, fold_amount}, {0}};
    const tirx_node *type = tirx_mutate_children(site, node);
    if (!type || type == node)
        return type;
    return tirx_structural_map(site->builder, type, TIRX_POST_ORDER, &(tirx_mutator){.callbacks = callbacks});
}

static const tirx_node *equality(tirx_builder *b, const tirx_node *param, const tirx_node *value)
{
    tirx_text text = {0};
    tirx_text_printf(&text, "%s == %lld", tirx_as_var(param)->name, (long long)tirx_as_int_imm(value)->value);
    const tirx_node *stated = TIRX_MAKE(b, PRECONDITION, precondition, .text = text.data,
                                        .condition = tirx_make_binary(b, TIRX_EQ, param, value));
    free(text.data);
    return stated;
}

/* The fixed parameters are left out while the values go in, and then put back. */
static const tirx_node *with_values(tirx_builder *b, const tirx_function *function, tirx_map *values)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_VAR, replace_variable}, {TIRX_TENSOR_TYPE, replace_in_type}, {0}};
    tirx_function changed = *function;
    tirx_pool params = {0}, stated = {0};
    TIRX_EACH (i, function->params)
        if (!tirx_map_get(values, function->params.items[i]))
            TIRX_PUSH(params, function->params.items[i]);
    changed.params = lower_listed(params);
    const tirx_function *fixed = tirx_as_function(tirx_structural_mutate(
        b, tirx_remake(b, &function->base, &changed), &(tirx_mutator){callbacks, .options.data = values}));
    params.count = 0;
    for (size_t i = 0, next = 0; fixed && i < function->params.count; i++) {
        const tirx_node *param = function->params.items[i], *value = tirx_map_get(values, param);
        TIRX_PUSH(params, value ? param : fixed->params.items[next++]);
        if (value)
            TIRX_PUSH(stated, equality(b, param, value));
    }
    for (size_t i = 0; fixed && i < fixed->preconditions.count; i++)
        TIRX_PUSH(stated, fixed->preconditions.items[i]);
    changed = fixed ? *fixed : changed;
    changed.params = lower_listed(params);
    changed.preconditions = lower_listed(stated);
    const tirx_node *result = fixed ? tirx_remake(b, &fixed->base, &changed) : NULL;
    free((void *)params.items);
    free((void *)stated.items);
    return result;
}

static const tirx_node *specialize_function(const tirx_pass_run *run, const tirx_function *function)
{
    tirx_builder *b = run->builder;
    tirx_pool inputs = {0};
    tirx_map values = {0};
    b->loc = function->base.loc;
    tirx_scalar_inputs(function, &inputs);
    TIRX_EACH (i, inputs) {
        const tirx_node *given = configured(run, inputs.items[i]);
        if (given)
            tirx_map_put(&values, inputs.items[i], constant_for(b, function, inputs.items[i], given));
    }
    const tirx_node *result = values.count && !b->ctx->status ? with_values(b, function, &values) : &function->base;
    free((void *)inputs.items);
    tirx_map_free(&values);
    return result;
}

/* The callers of a function need not pass those values. */
static const tirx_node *specialize(const tirx_pass_run *run, const tirx_node *module)
{
    tirx_nodes members = tirx_as_module(module)->functions;
    tirx_node_map called = {0};
    tirx_pool functions = {0};
    tirx_find_callees(module, module, &called);
    TIRX_EACH (i, members) {
        const tirx_node *member = members.items[i];
        TIRX_PUSH(functions,
                  tirx_node_map_find(&called, member) ? member : specialize_function(run, tirx_as_function(member)));
    }
    tirx_node_map_free(&called);
    return lower_take_module(run->builder, module, &functions);
}

const tirx_pass lower_pass_specialize = {"specialize", "Fixes the sizes that `set.NAME` gives.",
                                         .run_module = specialize};
