/* The `expand-reductions` pass: `warp_reduce` and `cta_reduce` as shuffles, barriers and accesses to the scratch. The
 * values are combined in the interpreter's order, so that sums of floats round alike. */
#include "hoist.h"
#include "query.h"
#include "rebuild.h"
#include "sym/analyzer.h"
#include "sym/passes.h"

#include <math.h>
#include <string.h>

enum { WARP_SIZE = 32, MAX_WARPS = 32 };

typedef struct {
    tirx_builder *builder;
    const char *how; /* "sum", "max" or "min" */
    tirx_dtype dtype;
} reduction;

static bool is_reduction(const tirx_node *node)
{
    return tirx_is_op(node, TIRX_OP_WARP_REDUCE) || tirx_is_op(node, TIRX_OP_CTA_REDUCE);
}

static const tirx_node *combine(const reduction *r, const tirx_node *a, const tirx_node *b)
{
    bool is_max = strcmp(r->how, "max") == 0;
    if (strcmp(r->how, "sum") == 0)
        return tirx_make_binary(r->builder, TIRX_ADD, a, b);
    if (tirx_dtype_is_float(r->dtype))
        return tirx_make_call(r->builder, is_max ? TIRX_OP_FMAX : TIRX_OP_FMIN, TIRX_LIST(a, b), NULL);
    return tirx_make_binary(r->builder, is_max ? TIRX_MAX : TIRX_MIN, a, b);
}

static const tirx_node *identity(const reduction *r)
{
    bool is_max = strcmp(r->how, "max") == 0, is_signed = r->dtype.code == TIRX_INT;
    if (strcmp(r->how, "sum") == 0)
        return tirx_make_int(r->builder, r->dtype, 0);
    if (tirx_dtype_is_float(r->dtype))
        return tirx_make_float(r->builder, r->dtype, is_max ? -INFINITY : INFINITY);
    if (r->dtype.code == TIRX_BOOL) /* Either infinity is true. */
        return tirx_make_int(r->builder, r->dtype, 1);
    tirx_wide span = (tirx_wide)1 << (r->dtype.bits - is_signed);
    return tirx_make_int(r->builder, r->dtype, !is_max ? span - 1 : is_signed ? -span : 0);
}

/* A butterfly, which leaves in each lane the result for its group of `width` lanes. */
static const tirx_node *reduce_lanes(const reduction *r, tirx_pool *stmts, const tirx_node *value, int width)
{
    tirx_builder *builder = r->builder;
    const tirx_node *all = tirx_make_int(builder, TIRX_DTYPE(UINT, 32), UINT32_MAX);
    value = tirx_as_var(value) ? value : lower_bind_new(builder, stmts, "own", value);
    for (int distance = width / 2; distance > 0; distance /= 2) {
        tirx_nodes args =
            TIRX_LIST(all, value, tirx_make_index(builder, distance), tirx_make_index(builder, WARP_SIZE));
        value = combine(r, value, tirx_make_call(builder, TIRX_OP_SHFL_XOR, args, NULL));
        value = lower_bind_new(builder, stmts, "partial", value);
    }
    return value;
}

static const tirx_node *call_of(tirx_builder *builder, tirx_op_id id)
{
    return tirx_make_call(builder, id, (tirx_nodes){0}, NULL);
}

static const tirx_node *if_zero(tirx_builder *builder, tirx_op_id index, const tirx_node *body)
{
    const tirx_node *is_zero = tirx_make_binary(builder, TIRX_EQ, call_of(builder, index), tirx_make_index(builder, 0));
    return tirx_make_if(builder, is_zero, body, NULL);
}

/* What the first warp does. The lanes beyond `warps` hold the identity, so their steps of the butterfly come to
 * combining with that once, which still matters for -0 and NaN. */
static const tirx_node *reduce_partials(const reduction *r, const tirx_node *scratch, int warps)
{
    tirx_builder *builder = r->builder;
    const tirx_node *lane = call_of(builder, TIRX_OP_LANE_ID);
    const tirx_node *value = tirx_make_load(builder, scratch, TIRX_LIST(lane));
    tirx_pool stmts = {0};
    if (warps < WARP_SIZE) {
        const tirx_node *has_partial = tirx_make_binary(builder, TIRX_LT, lane, tirx_make_index(builder, warps));
        value = tirx_dtype_is_integer(r->dtype) ? value : combine(r, value, identity(r));
        value = tirx_choose(builder, has_partial, value, identity(r));
    }
    value = reduce_lanes(r, &stmts, value, warps);
    value = tirx_store(builder, scratch, TIRX_LIST(tirx_make_index(builder, 0)), value);
    TIRX_PUSH(stmts, if_zero(builder, TIRX_OP_LANE_ID, value));
    return lower_take_seq(builder, &stmts);
}

static const tirx_node *reduce_block(const reduction *r, tirx_pool *stmts, const tirx_call *call, int warps)
{
    tirx_builder *builder = r->builder;
    const tirx_node *pointer = call->args.items[3];
    const tirx_node *barrier = tirx_make_evaluate(builder, call_of(builder, TIRX_OP_CTA_SYNC));
    /* Every warp of the block stores, however many are counted. */
    const tirx_node *type = TIRX_MAKE(
        builder, TENSOR_TYPE, tensor_type, .dtype = r->dtype, .shape = TIRX_LIST(tirx_make_index(builder, MAX_WARPS)),
        .scope = tirx_as_ptr_type(pointer->type)->scope, .alignment = tirx_dtype_bytes(r->dtype));
    const tirx_node *value = call->args.items[0];
    value = pointer->effect == TIRX_PURE ? value : lower_bind_new(builder, stmts, "own", value);
    const tirx_node *scratch = lower_bind_new(builder, stmts, "partials", lower_view(builder, pointer, type));
    value = reduce_lanes(r, stmts, value, WARP_SIZE);
    value = tirx_store(builder, scratch, TIRX_LIST(call_of(builder, TIRX_OP_WARP_ID)), value);
    TIRX_PUSH(*stmts, if_zero(builder, TIRX_OP_LANE_ID, value));
    TIRX_PUSH(*stmts, barrier);
    TIRX_PUSH(*stmts, if_zero(builder, TIRX_OP_WARP_ID, reduce_partials(r, scratch, warps)));
    TIRX_PUSH(*stmts, barrier);
    return lower_bind_new(builder, stmts, "reduced",
                          tirx_make_load(builder, scratch, TIRX_LIST(tirx_make_index(builder, 0))));
}

static const tirx_node *expand_reduction(tirx_site *site, const tirx_call *call, tirx_pool *stmts, void *analyzer)
{
    reduction r = {site->builder, tirx_as_string_imm(call->args.items[1])->value, tirx_dtype_of(&call->base)};
    sym_bounds count = {0, 0};
    if (tirx_int_value(call->args.items[2], &count.low)) {
        count.high = count.low;
    } else if (call->args.items[2]->effect == TIRX_PURE) {
        sym_analyzer_sync(analyzer, site->constraints);
        count = sym_const_bounds(analyzer, call->args.items[2]);
    }
    if (count.low != count.high || count.low < 1 || count.low > WARP_SIZE || count.low & (count.low - 1))
        return lower_refuse(r.builder, "a reduction must be over a constant power of two, up to 32, of lanes or warps");
    if (!tirx_dtype_equal(r.dtype, tirx_dtype_of(call->args.items[0])))
        return lower_refuse(r.builder, "a reduction must have the type of its value");
    if (tirx_is_op(&call->base, TIRX_OP_WARP_REDUCE))
        return reduce_lanes(&r, stmts, call->args.items[0], (int)count.low);
    return reduce_block(&r, stmts, call, (int)count.low);
}

static const tirx_node *expand_reductions(const tirx_pass_run *run, const tirx_node *function)
{
    const tirx_node *body = tirx_as_function(function)->body;
    if (!tirx_any_node(body, is_reduction))
        return function;
    lower_hoisting how = {is_reduction, expand_reduction, sym_analyzer_new(run->builder),
                          sym_constrain_function(run->builder, tirx_as_function(function))};
    body = lower_hoist_calls(run->builder, body, &how);
    sym_analyzer_free(how.data);
    return lower_with_body(run->builder, function, body);
}

const tirx_pass lower_pass_expand_reductions = {
    .name = "expand-reductions",
    .doc = "Turn reductions over a warp or a block into shuffles, barriers and accesses to their scratch.",
    .run_function = expand_reductions,
};
