/* Computes in wider floats with those that a back end lacks: bfloat16 on the host, and all narrower ones everywhere.
 *
 * Tensors, variables and choices keep their types, since a back end can move the bits. Each operation rounds its result
 * once. For `+ - * /` and the square root that may go through float32, which has more than twice the digits; most
 * other functions go through float64, as their definition does. Conversions are calls of new private functions. */
#include "call_graph.h"
#include "floats/floats.h"
#include "query.h"
#include "rebuild.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    floats_library library;
    bool fast_math;
    const tirx_function *function;
    tirx_map wider; /* From a constant that was made to its float32, and with fast math from a result too. */
} legalizer;

static bool is_lacking(const legalizer *l, tirx_dtype dtype)
{
    return floats_is_narrow(dtype) && !(dtype.code == TIRX_BFLOAT && l->library.on_device);
}

static bool has_lacking_type(const legalizer *l, const tirx_node *value)
{
    return is_lacking(l, tirx_dtype_of(value));
}

/* Exactly. A value of a type that the back end has stays as it is. */
static const tirx_node *widen(legalizer *l, const tirx_node *value)
{
    if (!value || !has_lacking_type(l, value))
        return value;
    if (tirx_as_broadcast(value))
        return tirx_make_broadcast(l->library.builder, widen(l, tirx_as_broadcast(value)->value),
                                   tirx_dtype_of(value).lanes);
    const tirx_node *known = tirx_map_get(&l->wider, value);
    return known ? known : floats_widen(&l->library, value);
}

static const tirx_node *convert(legalizer *l, tirx_dtype dtype, const tirx_node *value)
{
    if (!value || tirx_dtype_equal(dtype, tirx_dtype_of(value)))
        return value;
    value = widen(l, value);
    if (is_lacking(l, dtype))
        return floats_narrow(&l->library, dtype, value);
    return !value || tirx_dtype_equal(dtype, tirx_dtype_of(value)) ? value
                                                                   : tirx_make_cast(l->library.builder, dtype, value);
}

static const tirx_node *as_float(legalizer *l, int bits, const tirx_node *value)
{
    return convert(l, (tirx_dtype){TIRX_FLOAT, (uint8_t)bits, tirx_dtype_of(value).lanes}, value);
}

/* Spells out the conversion to `dtype` that a call or a `return` implies, if the back end could not make it. */
static const tirx_node *pass_as(legalizer *l, tirx_dtype dtype, const tirx_node *value)
{
    int lanes = tirx_dtype_of(value).lanes;
    bool is_needed = lanes && dtype.lanes && (is_lacking(l, dtype) || has_lacking_type(l, value));
    return is_needed ? convert(l, tirx_dtype_with_lanes(dtype, lanes), value) : value;
}

static const tirx_node *round_result(legalizer *l, tirx_dtype dtype, const tirx_node *wide)
{
    const tirx_node *rounded = convert(l, dtype, wide);
    if (rounded && l->fast_math && tirx_dtype_of(wide).bits == 32)
        tirx_map_put(&l->wider, rounded, wide);
    return rounded;
}

static const tirx_node *rewrite_constant(tirx_site *site, const tirx_node *node)
{
    legalizer *l = site->data;
    tirx_builder *b = site->builder;
    tirx_dtype dtype = tirx_dtype_of(node);
    if (!is_lacking(l, dtype))
        return node;
    uint32_t bits = floats_encode(dtype, tirx_as_float_imm(node)->value);
    const tirx_node *constant = floats_reinterpret(b, dtype, tirx_make_int(b, TIRX_DTYPE(UINT, dtype.bits), bits));
    if (constant)
        tirx_map_put(&l->wider, constant, tirx_make_float(b, TIRX_DTYPE(FLOAT, 32), floats_decode(dtype, bits)));
    return constant;
}

static const tirx_node *rewrite_cast(tirx_site *site, const tirx_node *node)
{
    const tirx_node *value = tirx_as_cast(node)->value;
    bool is_needed = has_lacking_type(site->data, node) || has_lacking_type(site->data, value);
    return is_needed ? convert(site->data, tirx_dtype_of(node), value) : node;
}

static const tirx_node *rewrite_binary(tirx_site *site, const tirx_node *node)
{
    legalizer *l = site->data;
    const tirx_binary *binary = tirx_as_binary(node);
    if (!binary || !has_lacking_type(l, binary->a))
        return node;
    int bits = node->kind == TIRX_FLOOR_DIV || node->kind == TIRX_FLOOR_MOD ? 64 : 32;
    const tirx_node *a = as_float(l, bits, binary->a);
    const tirx_node *wide = tirx_make_binary(site->builder, node->kind, a, as_float(l, bits, binary->b));
    return has_lacking_type(l, node) ? round_result(l, tirx_dtype_of(node), wide) : wide;
}

static bool suits_float32(const legalizer *l, const tirx_call *call, tirx_op_id id)
{
    /* The first are exact. For the others, a test shows that no narrow argument is harmed by the second rounding. */
    static const bool rounds_alike[TIRX_OP_COUNT] = {
        [TIRX_OP_CEIL] = true, [TIRX_OP_COPYSIGN] = true, [TIRX_OP_FABS] = true,      [TIRX_OP_FLOOR] = true,
        [TIRX_OP_FMOD] = true, [TIRX_OP_ROUND] = true,    [TIRX_OP_NEARBYINT] = true, [TIRX_OP_TRUNC] = true,
        [TIRX_OP_FMAX] = true, [TIRX_OP_FMIN] = true,     [TIRX_OP_ERF] = true,       [TIRX_OP_EXP] = true,
        [TIRX_OP_EXP2] = true, [TIRX_OP_LOG] = true,      [TIRX_OP_RSQRT] = true,     [TIRX_OP_SIGMOID] = true,
        [TIRX_OP_SQRT] = true, [TIRX_OP_TANH] = true,
    };
    TIRX_EACH (i, call->args)
        if (!tirx_dtype_equal(tirx_dtype_of(call->args.items[i]), tirx_dtype_of(&call->base)))
            return false;
    return id != TIRX_OP_NEXTAFTER && (rounds_alike[id] || l->fast_math);
}

/* A math function whose result is of a lacking type. */
static const tirx_node *rewrite_function_of_numbers(legalizer *l, const tirx_call *call, tirx_op_id id)
{
    tirx_builder *b = l->library.builder;
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    int bits = suits_float32(l, call, id) ? 32 : 64;
    const tirx_node *operands[3] = {0};
    TIRX_EACH (i, call->args)
        operands[i] = as_float(l, bits, call->args.items[i]);
    tirx_nodes args = {operands, call->args.count};
    if (b->ctx->status)
        return NULL;
    if (id == TIRX_OP_NEXTAFTER)
        return floats_next_after(&l->library, dtype, args);
    if (id == TIRX_OP_FMA && bits == 64)
        return convert(l, dtype, floats_multiply_add(&l->library, args));
    return round_result(l, dtype, tirx_make_call(b, id, args, NULL));
}

static bool counts_bits(tirx_op_id id)
{
    return id == TIRX_OP_CLZ || id == TIRX_OP_POPCOUNT || id == TIRX_OP_FFS;
}

static const tirx_node *rewrite_argument(legalizer *l, const tirx_call *call, size_t index)
{
    const tirx_node *node = &call->base, *argument = call->args.items[index];
    const tirx_function *callee = tirx_callee_of(l->library.module, node);
    const tirx_op_info *op = tirx_op_of(node);
    if (callee && index < callee->params.count)
        return pass_as(l, tirx_dtype_of(callee->params.items[index]), argument);
    if (!op || op->id == TIRX_OP_OTHER || op->id == TIRX_OP_FLOAT_FUNCTION)
        return argument;
    if (op->id == TIRX_OP_LIKELY || (op->id == TIRX_OP_IF_THEN_ELSE && index > 0))
        return pass_as(l, tirx_dtype_of(node), argument);
    if (op->id == TIRX_OP_ATOMIC_CAS && index == 1)
        return pass_as(l, tirx_dtype_of(call->args.items[2]), argument);
    if (counts_bits(op->id))
        return has_lacking_type(l, argument) ? floats_bits_of(l->library.builder, argument) : argument;
    bool takes_numbers = op->role == TIRX_ROLE_MATH || op->role == TIRX_ROLE_HELPER || op->id == TIRX_OP_PRINTF;
    return takes_numbers ? widen(l, argument) : argument;
}

static const tirx_node *rewrite_arguments(legalizer *l, const tirx_call *call)
{
    tirx_pool args = {0};
    bool has_changed = false;
    TIRX_EACH (i, call->args) {
        TIRX_PUSH(args, rewrite_argument(l, call, i));
        has_changed |= args.items[i] != call->args.items[i];
    }
    tirx_call fields = *call;
    fields.args = lower_listed(args);
    const tirx_node *made = has_changed ? tirx_make(l->library.builder, TIRX_CALL, &fields) : &call->base;
    free((void *)args.items);
    return made;
}

static const tirx_node *rewrite_call(tirx_site *site, const tirx_node *node)
{
    legalizer *l = site->data;
    const tirx_call *call = tirx_as_call(node);
    const tirx_op_info *op = tirx_op_of(node);
    tirx_op_id id = op ? op->id : TIRX_OP_OTHER;
    tirx_dtype dtype = tirx_dtype_of(node);
    if ((id == TIRX_OP_HALF2FLOAT || id == TIRX_OP_BFLOAT2FLOAT) && has_lacking_type(l, call->args.items[0]))
        return convert(l, dtype, call->args.items[0]);
    if (!is_lacking(l, dtype) || id == TIRX_OP_OTHER)
        return rewrite_arguments(l, call);
    if (counts_bits(id)) {
        const tirx_node *bits = floats_bits_of(site->builder, call->args.items[0]);
        return convert(l, dtype, bits ? tirx_make_call(site->builder, id, TIRX_LIST(bits), bits->type) : NULL);
    }
    if (op->role == TIRX_ROLE_MATH)
        return rewrite_function_of_numbers(l, call, id);
    /* A device cannot swap a single byte, and its back end says so. */
    if (id == TIRX_OP_ATOMIC_ADD && !l->library.on_device && dtype.lanes == 1)
        return floats_atomic_add(&l->library, call->args.items[0], call->args.items[1]);
    return rewrite_arguments(l, call);
}

static const tirx_node *rewrite_return(tirx_site *site, const tirx_node *node)
{
    legalizer *l = site->data;
    const tirx_prim_type *type = l->function ? tirx_as_prim_type(l->function->ret_type) : NULL;
    const tirx_node *value = type ? pass_as(l, type->dtype, tirx_as_return(node)->value) : tirx_as_return(node)->value;
    return value == tirx_as_return(node)->value ? node : TIRX_MAKE(site->builder, RETURN, return, .value = value);
}

static const tirx_node *rewrite_body(legalizer *l, const tirx_node *body);

/* The launch values are the host's. The body is rewritten apart, since it may share expressions with host code. */
static const tirx_node *rewrite_launch(tirx_site *site, const tirx_node *node)
{
    legalizer *l = site->data;
    const tirx_function *function = l->function;
    tirx_region fields = *tirx_as_region(node);
    tirx_pool args = {0};
    bool has_changed = false;
    TIRX_EACH (i, fields.args) {
        TIRX_PUSH(args, tirx_mutate(site, fields.args.items[i]));
        has_changed |= args.items[i] != fields.args.items[i];
    }
    fields.args = lower_listed(args);
    l->library.on_device = true;
    l->function = NULL;
    fields.body = rewrite_body(l, fields.body);
    l->library.on_device = false;
    l->function = function;
    site->builder->loc = node->loc;
    has_changed |= fields.body != tirx_as_region(node)->body;
    const tirx_node *made = has_changed ? tirx_remake(site->builder, node, &fields) : node;
    free((void *)args.items);
    return made;
}

static const tirx_node *rewrite(tirx_site *site, const tirx_node *node)
{
    const legalizer *l = site->data;
    if (tirx_is_launch(node) && !l->library.on_device)
        return rewrite_launch(site, node);
    const tirx_node *loc = site->builder->loc;
    node = tirx_mutate_children(site, node);
    site->builder->loc = loc;
    switch (node ? node->kind : TIRX_ANY_NODE) {
    case TIRX_FLOAT_IMM:
        return rewrite_constant(site, node);
    case TIRX_CAST:
        return rewrite_cast(site, node);
    case TIRX_CALL:
        return rewrite_call(site, node);
    case TIRX_RETURN:
        return rewrite_return(site, node);
    default:
        return rewrite_binary(site, node);
    }
}

static const tirx_node *rewrite_body(legalizer *l, const tirx_node *body)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_PRIM_EXPR, rewrite}, {TIRX_REGION, rewrite}, {TIRX_RETURN, rewrite}, {0}};
    return tirx_structural_mutate(l->library.builder, body, &(tirx_mutator){.callbacks = callbacks, .options.data = l});
}

typedef struct {
    const tirx_node *module;
    tirx_map reached;
    tirx_pool pending;
} host_search;

static void reach(host_search *search, const tirx_function *function)
{
    if (function && function->body && !tirx_map_get(&search->reached, function)) {
        tirx_map_put(&search->reached, function, function);
        TIRX_PUSH(search->pending, function->body);
    }
}

static tirx_step note_host_call(tirx_site *site, const tirx_node *node)
{
    host_search *search = site->data;
    reach(search, tirx_callee_of(search->module, node));
    return tirx_is_launch(node) ? TIRX_SKIP : TIRX_ADVANCE;
}

/* Those that the host may run, even if a kernel calls them too. */
static tirx_map find_host_functions(const tirx_node *module)
{
    static const tirx_visit_callback callbacks[] = {{TIRX_CALL, note_host_call}, {TIRX_REGION, note_host_call}, {0}};
    tirx_nodes functions = tirx_as_module(module)->functions;
    host_search search = {.module = module};
    tirx_node_map on_device = {0};
    lower_find_device_functions(module, &on_device);
    TIRX_EACH (i, functions) {
        const tirx_function *function = tirx_as_function(functions.items[i]);
        if (!tirx_node_map_find(&on_device, &function->base) || tirx_find_attr(function->attrs, LOWER_SYMBOL))
            reach(&search, function);
    }
    while (search.pending.count)
        tirx_structural_walk(search.pending.items[--search.pending.count], TIRX_PRE_ORDER,
                             &(tirx_visitor){.callbacks = callbacks, .options.data = &search});
    tirx_node_map_free(&on_device);
    free((void *)search.pending.items);
    return search.reached;
}

static bool has_narrow_type(const tirx_node *node)
{
    const tirx_function *function = tirx_as_function(node);
    const tirx_prim_type *type = tirx_as_prim_type(function ? function->ret_type : node->type);
    return type && floats_is_narrow(type->dtype);
}

static bool has_float8_instructions(const tirx_pass_context *context)
{
    const tirx_string_imm *arch = tirx_as_string_imm(tirx_find_attr(context->config, LOWER_ARCH));
    return arch && strncmp(arch->value, "sm_", 3) == 0 && strtol(arch->value + 3, NULL, 10) >= 89;
}

static const tirx_node *legalize_floats(const tirx_pass_run *run, const tirx_node *module)
{
    if (!tirx_any_node(module, has_narrow_type))
        return module;
    legalizer l = {.library = {run->builder, module, .has_float8_instructions = has_float8_instructions(run->context)},
                   .fast_math = tirx_pass_config_int(run->context, LOWER_FAST_MATH, 0)};
    tirx_map on_host = find_host_functions(module);
    tirx_nodes originals = tirx_as_module(module)->functions;
    tirx_pool functions = {0};
    TIRX_EACH (i, originals) {
        const tirx_node *function = originals.items[i];
        l.function = tirx_as_function(function);
        l.library.on_device = !tirx_map_get(&on_host, function);
        if (l.function->body)
            function = lower_with_body(run->builder, function, rewrite_body(&l, l.function->body));
        TIRX_PUSH(functions, function);
    }
    TIRX_EACH (i, l.library.made)
        TIRX_PUSH(functions, l.library.made.items[i]);
    tirx_map_free(&on_host);
    tirx_map_free(&l.wider);
    tirx_arena_free(&l.library.arena);
    return lower_take_module(run->builder, module, &functions);
}

const tirx_pass lower_pass_legalize_floats = {
    "legalize-floats", "Computes in wider floats with those that a back end lacks.", .run_module = legalize_floats};
