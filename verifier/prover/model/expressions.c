/* Expressions other than calls. */
#include "machine.h"

#include <stdlib.h>

sym_ref pv_evaluate_index(pv_machine *m, const tirx_node *expr)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    if (!tirx_dtype_is_integer(dtype) && dtype.code != TIRX_BOOL)
        return pv_give_up(m, expr, "an index or a size that is not an integer is not modelled").term;
    return pv_use(m, expr, pv_evaluate(m, expr, PV_FEEDS_ADDRESS));
}

static sym_ref read_index(void *m, const tirx_node *expr)
{
    return pv_evaluate_index(m, expr);
}

pv_reader pv_index_reader(pv_machine *m)
{
    return (pv_reader){read_index, m};
}

pv_value pv_evaluate_passive(pv_machine *m, const tirx_node *expr, pv_feeds feeds)
{
    size_t actions = m->actions + m->departures;
    m->passive++;
    pv_value value = pv_evaluate(m, expr, feeds);
    m->passive--;
    if (actions == m->actions + m->departures)
        return value;
    return pv_give_up(m, expr,
                      "CUDA may skip or repeat this operand, and it has a barrier, a warp operation or a store: bind "
                      "it to a name first");
}

sym_ref pv_evaluate_condition(pv_machine *m, const tirx_node *expr)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    if (dtype.lanes != 1)
        return pv_is_set(m, pv_give_up(m, expr, "a condition that is not one number is not modelled").term);
    sym_ref term = pv_use(m, expr, pv_evaluate(m, expr, PV_FEEDS_CONDITION));
    return pv_is_set(m, pv_cast(m, term, dtype, TIRX_DTYPE(BOOL, 8), PV_FEEDS_CONDITION));
}

static const pv_value *given_value(const pv_machine *m, const tirx_node *expr)
{
    return m->launch && m->model->hints->run_launch ? tirx_map_get(&m->values, expr) : NULL;
}

/* Long operator chains nest to the left, and are followed without recursion. */
static pv_value evaluate_chain(pv_machine *m, const tirx_node *expr, pv_feeds feeds)
{
    tirx_pool chain = {0};
    for (; tirx_as_binary(expr) && !given_value(m, expr); expr = tirx_as_binary(expr)->a)
        TIRX_PUSH(chain, expr);
    pv_value value = pv_evaluate(m, expr, feeds);
    while (chain.count && !m->model->unsupported) {
        expr = chain.items[--chain.count];
        const tirx_node *right = tirx_as_binary(expr)->b;
        bool is_divisor =
            expr->kind >= TIRX_DIV && expr->kind <= TIRX_FLOOR_MOD && !tirx_dtype_is_float(tirx_dtype_of(expr));
        bool is_logical = expr->kind == TIRX_AND || expr->kind == TIRX_OR;
        pv_value operand = (is_logical ? pv_evaluate_passive
                                       : pv_evaluate)(m, right, is_divisor && !feeds ? PV_FEEDS_CONDITION : feeds);
        if (is_divisor)
            pv_use(m, right, operand);
        value = pv_binary(m, expr, value, operand, feeds);
    }
    free(chain.items);
    return value;
}

static pv_value evaluate_ramp(pv_machine *m, const tirx_ramp *ramp, pv_feeds feeds)
{
    tirx_dtype dtype = tirx_dtype_of(&ramp->base);
    pv_value start = pv_evaluate(m, ramp->start, feeds);
    pv_value stride = pv_evaluate(m, ramp->stride, feeds);
    sym_ref lane = pv_lane(m, dtype.lanes);
    start.undefined = sym_or(m->ctx, start.undefined, stride.undefined);
    if (tirx_dtype_is_integer(dtype) && lane) {
        sym_ref distance = pv_fit(m, &ramp->base, sym_mul(m->ctx, stride.term, lane), dtype, feeds);
        start.term = pv_fit(m, &ramp->base, sym_add(m->ctx, start.term, distance), dtype, feeds);
    } else {
        start.term = pv_fresh(m, "ramp", dtype, NULL);
    }
    return start;
}

static pv_value evaluate_shuffle(pv_machine *m, const tirx_shuffle *shuffle, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    TIRX_VEC(pv_value) lanes = {0};
    TIRX_EACH (i, shuffle->vectors) {
        int count = tirx_dtype_of(shuffle->vectors.items[i]).lanes;
        pv_value vector = pv_evaluate(m, shuffle->vectors.items[i], feeds);
        for (int lane = 0; lane < count; lane++) {
            pv_instance at = {0};
            pv_bind(&at, pv_lane(m, count), sym_const(ctx, lane));
            TIRX_ARENA_PUSH(
                m->arena, lanes,
                (pv_value){.term = pv_at(ctx, &at, vector.term), .undefined = pv_at(ctx, &at, vector.undefined)});
        }
    }
    sym_ref lane = pv_lane(m, (int)shuffle->indices.count);
    pv_value result = pv_defined(m, sym_const(ctx, 0));
    TIRX_EACH (i, shuffle->indices) {
        sym_ref index = pv_evaluate_index(m, shuffle->indices.items[i]);
        if (!sym_is_const(index) || index->constant < 0 || index->constant >= (sym_int)lanes.count)
            return pv_give_up(m, &shuffle->base,
                              "the lanes that `T.Shuffle` picks must be constants within its vectors");
        sym_ref is_this = i == 0 ? sym_bool(ctx, true) : sym_eq(ctx, lane, sym_const(ctx, (sym_int)i));
        result = pv_choose(m, &shuffle->base, is_this, lanes.items[index->constant], result);
    }
    return result;
}

static pv_value evaluate_select(pv_machine *m, const tirx_select *select, pv_feeds feeds)
{
    pv_value condition = pv_evaluate(m, select->condition, feeds);
    pv_value a = pv_evaluate_passive(m, select->true_value, feeds);
    pv_value result = pv_choose(m, &select->base, pv_is_set(m, condition.term), a,
                                pv_evaluate_passive(m, select->false_value, feeds));
    result.undefined = sym_or(m->ctx, result.undefined, condition.undefined);
    return result;
}

static pv_value evaluate_unary(pv_machine *m, const tirx_node *expr, const tirx_node *operand, pv_feeds feeds)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    pv_value value = pv_evaluate(m, operand, feeds);
    if (value.root)
        return pv_give_up(m, expr, "a pointer used as a number is not modelled");
    if (expr->kind == TIRX_CAST)
        value.term = pv_cast(m, value.term, tirx_dtype_of(operand), dtype, feeds);
    else if (dtype.code == TIRX_BOOL)
        value.term = pv_flag(m, sym_not(m->ctx, pv_is_set(m, value.term)));
    else
        value.term = sym_sub(m->ctx, sym_const(m->ctx, pv_lowest(dtype) + pv_highest(dtype)), value.term);
    return value;
}

static sym_ref float_literal(pv_machine *m, const tirx_node *expr, pv_feeds feeds)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    sym_ref key = pv_float_const(m, tirx_as_float_imm(expr)->value, dtype);
    if (feeds && dtype.bits <= 32 && sym_is_const(key))
        pv_add_constant_landmark(m, key);
    return key;
}

static pv_value evaluate(pv_machine *m, const tirx_node *expr, pv_feeds feeds)
{
    switch (expr->kind) {
    case TIRX_INT_IMM: {
        int64_t value = tirx_as_int_imm(expr)->value;
        bool is_unsigned = tirx_dtype_of(expr).code == TIRX_UINT;
        return pv_defined(m, sym_const(m->ctx, is_unsigned ? (sym_int)(uint64_t)value : value));
    }
    case TIRX_FLOAT_IMM:
        return pv_defined(m, float_literal(m, expr, feeds));
    case TIRX_STRING_IMM:
        return pv_defined(m, sym_const(m->ctx, 0));
    case TIRX_VAR: {
        const pv_value *value = tirx_map_get(&m->values, expr);
        return value ? *value : pv_give_up(m, expr, "`%s` has no value here", tirx_as_var(expr)->name);
    }
    case TIRX_TENSOR_LOAD:
        return pv_load(m, expr, tirx_as_tensor_load(expr)->source, tirx_as_tensor_load(expr)->indices, NULL);
    case TIRX_CALL:
        return pv_call(m, tirx_as_call(expr), feeds);
    case TIRX_CAST:
        return evaluate_unary(m, expr, tirx_as_cast(expr)->value, feeds);
    case TIRX_NOT:
        return evaluate_unary(m, expr, tirx_as_not(expr)->a, feeds);
    case TIRX_BITWISE_NOT:
        return evaluate_unary(m, expr, tirx_as_bitwise_not(expr)->a, feeds);
    case TIRX_SELECT:
        return evaluate_select(m, tirx_as_select(expr), feeds);
    case TIRX_LET: {
        const tirx_let *let = tirx_as_let(expr);
        pv_define(m, let->var, pv_evaluate(m, let->value, pv_class_of(&m->slice, let->var)->feeds));
        return pv_evaluate(m, let->body, feeds);
    }
    case TIRX_RAMP:
        return evaluate_ramp(m, tirx_as_ramp(expr), feeds);
    case TIRX_BROADCAST:
        return pv_evaluate(m, tirx_as_broadcast(expr)->value, feeds);
    case TIRX_SHUFFLE:
        return evaluate_shuffle(m, tirx_as_shuffle(expr), feeds);
    default:
        if (tirx_as_binary(expr))
            return evaluate_chain(m, expr, feeds);
        return pv_give_up(m, expr, "a %s expression is not modelled", tirx_kind_info_of(expr->kind)->name);
    }
}

pv_value pv_evaluate(pv_machine *m, const tirx_node *expr, pv_feeds feeds)
{
    if (!pv_enter(m, expr))
        return pv_defined(m, sym_const(m->ctx, 0));
    const pv_value *given = given_value(m, expr);
    pv_value value = given ? *given : evaluate(m, expr, feeds);
    m->depth--;
    return value;
}
