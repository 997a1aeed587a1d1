/* The back ends pass a tensor as its address alone, so the symbols of its type become parameters of their own. */
#include "draft.h"
#include "emit.h"

#include "../query.h"
#include "tirx/layout.h"
#include "tirx/traverse.h"

#include <stdlib.h>

static void find_implicit_symbols(const tirx_function *function, tirx_pool *implicit)
{
    tirx_pool inputs = {0};
    if (!tirx_find_attr(function->attrs, LOWER_KERNEL))
        tirx_scalar_inputs(function, &inputs);
    TIRX_EACH (i, inputs)
        if (abi_position(function->params, inputs.items[i]) == function->params.count)
            TIRX_PUSH(*implicit, inputs.items[i]);
    free((void *)inputs.items);
}

static const tirx_node *find_in_argument(tirx_builder *b, const tirx_node *symbol, const tirx_tensor_type *declared,
                                         const tirx_tensor_type *given)
{
    const tirx_node *extent = lower_amount_for(symbol, declared, given->shape, NULL);
    if (extent || !tirx_as_tile_layout(declared->layout))
        return extent;
    return lower_amount_for(symbol, declared, given->shape, tirx_as_tile_layout(tirx_layout_of(b, given)));
}

static const tirx_node *value_of(tirx_builder *b, const tirx_call *call, const tirx_function *callee,
                                 const tirx_node *symbol)
{
    for (size_t i = 0; i < callee->params.count && i < call->args.count; i++) {
        const tirx_tensor_type *declared = tirx_as_tensor_type(callee->params.items[i]->type);
        const tirx_tensor_type *given = tirx_as_tensor_type(call->args.items[i]->type);
        const tirx_node *value = declared && given ? find_in_argument(b, symbol, declared, given) : NULL;
        if (value)
            return tirx_convert(b, tirx_dtype_of(symbol), value);
    }
    tirx_fail(b->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(&call->base),
              "the arguments of this call do not show the size `%s` of `%s`: make it a parameter",
              tirx_as_var(symbol)->name, callee->name);
    return NULL;
}

static const tirx_node *pass_symbols(tirx_site *site, const tirx_node *node)
{
    const tirx_function *callee = tirx_callee_of(site->data, node);
    tirx_pool implicit = {0}, args = {0};
    if (callee)
        find_implicit_symbols(callee, &implicit);
    if (!implicit.count)
        return node;
    tirx_call call = *tirx_as_call(node);
    TIRX_EACH (i, call.args)
        TIRX_PUSH(args, call.args.items[i]);
    TIRX_EACH (i, implicit)
        TIRX_PUSH(args, value_of(site->builder, tirx_as_call(node), callee, implicit.items[i]));
    call.args = lower_listed(args);
    const tirx_node *result = tirx_make(site->builder, TIRX_CALL, &call);
    free((void *)implicit.items);
    free((void *)args.items);
    return result;
}

static const tirx_node *take_symbols(tirx_builder *b, const tirx_node *node, const tirx_node *module)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_CALL, pass_symbols}, {0}};
    tirx_function function = *tirx_as_function(node);
    tirx_pool params = {0};
    TIRX_EACH (i, function.params)
        TIRX_PUSH(params, function.params.items[i]);
    find_implicit_symbols(&function, &params);
    if (lower_calls_functions(function.body))
        function.body = tirx_structural_map(b, function.body, TIRX_POST_ORDER,
                                            &(tirx_mutator){callbacks, .options.data = (void *)module});
    bool is_same = params.count == function.params.count && function.body == tirx_as_function(node)->body;
    function.params = lower_listed(params);
    b->loc = node->loc;
    const tirx_node *result = b->ctx->status ? NULL : is_same ? node : tirx_remake(b, node, &function);
    free((void *)params.items);
    return result;
}

const tirx_node *abi_pass_shapes(tirx_builder *builder, const tirx_node *module)
{
    tirx_nodes given = tirx_as_module(module)->functions;
    tirx_pool functions = {0};
    TIRX_EACH (i, given)
        TIRX_PUSH(functions, take_symbols(builder, given.items[i], module));
    return lower_take_module(builder, module, &functions);
}
