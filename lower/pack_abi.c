/* Gives each exported function an entry point with the TVM-FFI ABI, which checks the arguments and then calls it.
 *
 * The checks are calls of the runtime. After one fails the others do nothing, so one test after the last will do. */
#include "abi/draft.h"
#include "abi/emit.h"

#include <stdlib.h>
#include <string.h>

#define INT32 TIRX_DTYPE(INT, 32)
#define INT64 TIRX_DTYPE(INT, 64)
#define FLOAT64 TIRX_DTYPE(FLOAT, 64)

typedef struct {
    const tirx_pass_run *run;
    tirx_builder *builder;
    const tirx_function *original, *lowered; /* The second may have more parameters. */
    const char *symbol;
    lower_contract contract;
    abi_block block;
    const tirx_node *frame;
    bool allocates;
} entry;

static const tirx_node *runtime_value(entry *e, const char *function, size_t index, const tirx_node *type)
{
    return abi_call_runtime(e->builder, function, TIRX_LIST(e->frame, tirx_make_index(e->builder, index)), type);
}

static void emit_call(entry *e, const char *function, tirx_nodes args)
{
    tirx_pool operands = {0};
    TIRX_PUSH(operands, e->frame);
    TIRX_EACH (i, args)
        TIRX_PUSH(operands, args.items[i]);
    const tirx_node *call = abi_call_runtime(e->builder, function, lower_listed(operands), NULL);
    abi_emit(&e->block, tirx_make_evaluate(e->builder, call));
    free((void *)operands.items);
}

static void emit_checks(entry *e, const tirx_node *args, const tirx_node *count)
{
    tirx_builder *b = e->builder;
    size_t parameters = e->original->params.count;
    size_t words = RT_FRAME_WORDS + parameters * RT_PARAMETER_WORDS + e->contract.symbols.count * RT_SYMBOL_WORDS;
    const tirx_node *storage = abi_array(&e->block, "frame_words", INT64, words, RT_FRAME_ALIGNMENT);
    e->frame = abi_bind(&e->block, "frame", abi_reinterpret(b, abi_handle_type(b), abi_address(b, storage)));
    int64_t limit = tirx_pass_config_int(e->run->context, LOWER_MAX_ELEMENTS, LOWER_DEFAULT_MAX_ELEMENTS);
    emit_call(e, "tirx_rt_begin",
              TIRX_LIST(tirx_make_string(b, e->contract.signature), args, count, tirx_make_index(b, parameters),
                        tirx_make_int(b, INT64, limit)));
    TIRX_EACH (i, e->contract.checks)
        emit_call(e, e->contract.checks.items[i].function, e->contract.checks.items[i].args);
    abi_emit_checked(&e->block, "tirx_rt_status", TIRX_LIST(e->frame));
}

static bool is_narrow_float(tirx_dtype dtype)
{
    return tirx_dtype_is_float(dtype) && dtype.bits < 32;
}

static const tirx_node *bits_type(tirx_builder *b, tirx_dtype dtype)
{
    return tirx_make_prim_type(b, TIRX_DTYPE(UINT, dtype.bits));
}

static const tirx_node *scalar_argument(entry *e, const tirx_node *param)
{
    tirx_builder *b = e->builder;
    tirx_dtype dtype = tirx_dtype_of(param);
    size_t slot = abi_position(lower_listed(e->contract.symbols), param);
    if (tirx_dtype_is_float(dtype) && !is_narrow_float(dtype))
        return tirx_convert(b, dtype, runtime_value(e, "tirx_rt_real", slot, tirx_make_prim_type(b, FLOAT64)));
    const tirx_node *integer = runtime_value(e, "tirx_rt_integer", slot, tirx_make_prim_type(b, INT64));
    if (is_narrow_float(dtype))
        return abi_reinterpret(b, param->type, tirx_convert(b, TIRX_DTYPE(UINT, dtype.bits), integer));
    return tirx_convert(b, dtype, integer);
}

static const tirx_node *argument_for(entry *e, size_t i)
{
    tirx_builder *b = e->builder;
    const tirx_node *param = e->lowered->params.items[i];
    const tirx_tensor_type *tensor = tirx_as_tensor_type(param->type);
    if (tirx_as_prim_type(param->type))
        return abi_bind(&e->block, tirx_as_var(param)->name, scalar_argument(e, param));
    if (i >= e->original->params.count)
        return e->frame;
    const tirx_node *type = tensor ? tirx_make_ptr_type(b, tensor->dtype, "global") : param->type;
    return abi_bind(&e->block, tirx_as_var(param)->name, runtime_value(e, "tirx_rt_address", i, type));
}

static void emit_result(entry *e, const tirx_node *result, const tirx_node *value)
{
    tirx_builder *b = e->builder;
    tirx_dtype dtype = tirx_dtype_of(value);
    const char *function = "tirx_rt_return_integer";
    if (tirx_as_ptr_type(value->type)) {
        function = "tirx_rt_return_address";
    } else if (is_narrow_float(dtype)) {
        value = tirx_convert(b, INT64, abi_reinterpret(b, bits_type(b, dtype), value));
    } else if (tirx_dtype_is_float(dtype)) {
        function = "tirx_rt_return_real";
        value = tirx_convert(b, FLOAT64, value);
    } else {
        value = tirx_convert(b, INT64, value);
    }
    const tirx_node *operands[] = {result, value, tirx_make_index(b, rt_pack_dtype(dtype))};
    tirx_nodes args = {operands, strcmp(function, "tirx_rt_return_integer") == 0 ? 3 : 2};
    abi_emit(&e->block, tirx_make_evaluate(b, abi_call_runtime(b, function, args, NULL)));
}

static void emit_body(entry *e, const tirx_node *result)
{
    tirx_builder *b = e->builder;
    tirx_pool args = {0};
    TIRX_EACH (i, e->lowered->params)
        if (!tirx_as_none_type(e->lowered->params.items[i]->type))
            TIRX_ARENA_PUSH(&e->contract.arena, args, argument_for(e, i));
    const tirx_node *type = e->lowered->ret_type;
    bool has_result = tirx_as_ptr_type(type) || (tirx_as_prim_type(type) && tirx_as_prim_type(type)->dtype.lanes);
    const tirx_node *name =
        TIRX_MAKE(b, GLOBAL_VAR, global_var, .base.type = e->lowered->base.type, .name = e->lowered->name);
    const tirx_node *call = TIRX_MAKE(b, CALL, call, .op = name, .args = {args.items, args.count},
                                      .base.type = has_result ? type : tirx_make_prim_type(b, (tirx_dtype){0}));
    const tirx_node *value = has_result ? abi_bind(&e->block, "value", call) : NULL;
    if (!has_result)
        abi_emit(&e->block, tirx_make_evaluate(b, call));
    if (e->allocates && e->contract.launches)
        abi_emit_checked(&e->block, "tirx_rt_release", TIRX_LIST(e->frame));
    if (value)
        emit_result(e, result, value);
    abi_emit(&e->block, TIRX_MAKE(b, RETURN, return, .value = tirx_make_index(b, 0)));
}

static const tirx_node *make_entry(entry *e)
{
    tirx_builder *b = e->builder;
    const tirx_node *handle = abi_handle_type(b), *integer = tirx_make_prim_type(b, INT32);
    const tirx_node *params[] = {tirx_make_var(b, "self", handle), tirx_make_var(b, "args", handle),
                                 tirx_make_var(b, "count", integer), tirx_make_var(b, "result", handle)};
    emit_checks(e, params[1], params[2]);
    emit_body(e, params[3]);
    const tirx_node *body = abi_finish(&e->block);
    const char *name = tirx_arena_printf(&e->contract.arena, "__tvm_ffi_%s", e->symbol);
    return body ? tirx_make_function(b, name, (tirx_nodes){params, TIRX_COUNT(params)}, integer, body,
                                     TIRX_LIST(tirx_make_attr(b, LOWER_PACKED, tirx_make_index(b, 1))))
                : NULL;
}

/* What only its entry point calls may rely on the check of overlaps, and needs no slot for None. */
static const tirx_node *make_private(entry *e, bool is_called)
{
    tirx_builder *b = e->builder;
    tirx_function function = *e->lowered;
    tirx_pool attrs = {0}, params = {0};
    TIRX_EACH (i, function.attrs) {
        const char *name = tirx_as_attr(function.attrs.items[i])->name;
        if (strcmp(name, LOWER_SYMBOL) != 0 && strcmp(name, ABI_USES) != 0 && strcmp(name, LOWER_NOALIAS) != 0)
            TIRX_ARENA_PUSH(&e->contract.arena, attrs, function.attrs.items[i]);
    }
    if (!is_called)
        TIRX_ARENA_PUSH(&e->contract.arena, attrs, tirx_make_attr(b, LOWER_NOALIAS, tirx_make_index(b, 1)));
    TIRX_EACH (i, function.params) {
        const tirx_node *param = function.params.items[i];
        if (!tirx_as_none_type(param->type))
            TIRX_ARENA_PUSH(&e->contract.arena, params, param);
        else if (is_called || tirx_mentions(function.body, param))
            tirx_fail(b->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(&function.base), "`%s` is None, and cannot be used",
                      tirx_as_var(param)->name);
    }
    function.attrs = lower_listed(attrs);
    function.params = lower_listed(params);
    return tirx_remake(b, &e->lowered->base, &function);
}

static bool is_exported(const tirx_function *function)
{
    return function && function->body && tirx_as_string_imm(tirx_find_attr(function->attrs, LOWER_SYMBOL));
}

static const tirx_node *pack_module(const tirx_pass_run *run, const tirx_node *module)
{
    tirx_builder *b = run->builder;
    bool allocates = false;
    const tirx_node *shaped = abi_pass_shapes(b, module);
    const tirx_node *lowered = shaped ? abi_call_driver(run, shaped, &allocates) : NULL;
    if (!lowered)
        return NULL;
    tirx_nodes given = tirx_as_module(lowered)->functions;
    tirx_nodes originals = tirx_as_module(module)->functions;
    tirx_pool functions = {0};
    tirx_node_map called = {0};
    tirx_find_direct_callees(module, module, &called);
    for (size_t i = 0; !b->ctx->status && i < originals.count; i++) {
        entry e = {run,
                   b,
                   tirx_as_function(originals.items[i]),
                   tirx_as_function(given.items[i]),
                   .block.builder = b,
                   .allocates = allocates};
        b->loc = originals.items[i]->loc;
        if (!is_exported(e.original)) {
            TIRX_PUSH(functions, &e.lowered->base);
        } else if (!lower_make_contract(b, e.original, module, run->context, &e.contract)) {
            e.symbol = tirx_as_string_imm(tirx_find_attr(e.original->attrs, LOWER_SYMBOL))->value;
            TIRX_PUSH(functions, make_private(&e, tirx_node_map_find(&called, &e.original->base)));
            TIRX_PUSH(functions, make_entry(&e));
        }
        tirx_arena_free(&e.contract.arena);
    }
    const tirx_node *result = lower_take_module(b, lowered, &functions);
    tirx_node_map_free(&called);
    return result;
}

const tirx_pass lower_pass_pack_abi = {
    .name = "pack-abi",
    .doc = "Give exported functions the TVM-FFI ABI and its checks, and make launches calls of the runtime.",
    .run_module = pack_module,
};
