/* Expressions other than calls. */
#include "reader.h"

#include <stdlib.h>

enum { MAX_NESTING = 600, MAX_FACTS = 24 };

fl_value fl_refuse(fl_reader *r, const tirx_node *node, const char *what)
{
    fl_give_up(r->g, r->side, node, "the dataflow through %s is not followed", what);
    return fl_plain(sym_const(r->ctx, 0));
}

fl_value fl_plain(sym_ref term)
{
    return (fl_value){.term = term, .ideal = term};
}

sym_ref fl_lane(fl_reader *r, int lanes)
{
    if (lanes <= 1)
        return NULL;
    TIRX_EACH (i, r->lanes)
        if (r->lanes.items[i]->high == lanes - 1)
            return r->lanes.items[i];
    sym_ref lane = sym_var(r->ctx, "lane", 0, lanes - 1);
    TIRX_ARENA_PUSH(r->arena, r->lanes, lane);
    return lane;
}

static void add_counters(fl_reader *r, const fl_loop *loop, sym_refs *coordinates)
{
    if (!loop)
        return;
    add_counters(r, loop->parent, coordinates);
    fl_add_once(r->g, coordinates, loop->counter);
}

sym_refs fl_coordinates(fl_reader *r, int lanes)
{
    sym_refs coordinates = {0};
    add_counters(r, r->loop, &coordinates);
    for (int i = 0; r->launch && i < 6; i++)
        fl_add_once(r->g, &coordinates, (i < 3 ? r->launch->block : r->launch->thread)[2 - i % 3]);
    fl_add_once(r->g, &coordinates, fl_lane(r, lanes));
    return coordinates;
}

sym_ref fl_domain(fl_reader *r)
{
    sym_ref domain = fl_static_part(r->g, r->nest);
    sym_list conjuncts = sym_conjuncts(r->state.guard);
    TIRX_EACH (i, conjuncts)
        if (fl_is_static(r->g, conjuncts.items[i]) && !(fl_traits(r->g, conjuncts.items[i]) & FL_HAS_DATA))
            domain = sym_and(r->ctx, domain, conjuncts.items[i]);
    return domain;
}

fl_symbol *fl_define(fl_reader *r, fl_kind kind, const tirx_node *node, tirx_dtype dtype, sym_refs params)
{
    static const char *const names[] = {[FL_STEP] = "step", [FL_HEAD] = "head", [FL_END] = "end", [FL_LOAD] = "load"};
    fl_symbol *definition = fl_symbol_new(r->g, kind, names[kind], dtype, params.count);
    size_t facts = r->fitting.count < MAX_FACTS ? r->fitting.count : MAX_FACTS;
    definition->side = r->side;
    definition->params = params;
    definition->place = (fl_place){node, r->loop, r->order++, fl_domain(r)};
    definition->fits = sym_all(r->ctx, facts ? r->fitting.items + r->fitting.count - facts : NULL, facts);
    return definition;
}

sym_ref fl_itself(fl_reader *r, const fl_symbol *definition)
{
    return sym_apply(r->ctx, definition->func, definition->params.items);
}

fl_value fl_name(fl_reader *r, const tirx_node *node, fl_value value, tirx_dtype dtype)
{
    if (value.root || fl_definition_of(r->g, value.term) || !(fl_traits(r->g, value.term) & FL_HAS_DEFINITION))
        return value;
    fl_symbol *step = fl_define(r, FL_STEP, node, dtype, fl_coordinates(r, dtype.lanes));
    step->body = fl_exact(r, value, dtype);
    value.term = fl_itself(r, step);
    value.ideal = tirx_dtype_is_float(dtype) ? value.term : value.ideal;
    return value;
}

/* Long operator chains nest to the left, and are followed without recursion. */
static fl_value evaluate_chain(fl_reader *r, const tirx_node *expr)
{
    tirx_pool chain = {0};
    for (; tirx_as_binary(expr); expr = tirx_as_binary(expr)->a)
        TIRX_PUSH(chain, expr);
    fl_value value = fl_evaluate(r, expr);
    while (chain.count && !r->g->gap.reason) {
        expr = chain.items[--chain.count];
        const tirx_binary *binary = tirx_as_binary(expr);
        tirx_dtype dtype = tirx_dtype_of(binary->a);
        fl_value right = fl_evaluate(r, binary->b);
        bool is_logical = expr->kind == TIRX_AND || expr->kind == TIRX_OR;
        if (value.root || right.root || dtype.code == TIRX_VOID ||
            (dtype.code == TIRX_BOOL && expr->kind < TIRX_BITWISE_AND) ||
            (is_logical && binary->b->effect == TIRX_CHANGES_STATE))
            value = fl_refuse(r, expr, "this operator");
        else
            value = fl_combine(r, expr->kind, dtype, value, right);
    }
    free(chain.items);
    return value;
}

static fl_value evaluate_ramp(fl_reader *r, const tirx_ramp *ramp)
{
    tirx_dtype dtype = tirx_dtype_of(&ramp->base);
    sym_ref lane = fl_lane(r, dtype.lanes);
    if (!tirx_dtype_is_integer(dtype) || !lane || tirx_dtype_of(ramp->start).lanes != 1)
        return fl_refuse(r, &ramp->base, "this ramp");
    fl_value start = fl_evaluate(r, ramp->start);
    fl_value distance = fl_combine(r, TIRX_MUL, dtype, fl_evaluate(r, ramp->stride), fl_plain(lane));
    /* The prover checks only the lanes themselves. */
    if (dtype.code == TIRX_INT)
        fl_require(r, &ramp->base, sym_between(r->ctx, pv_lowest(dtype), distance.ideal, pv_highest(dtype)),
                   "this ramp stays within its type");
    return fl_combine(r, TIRX_ADD, dtype, start, distance);
}

static fl_value evaluate_shuffle(fl_reader *r, const tirx_shuffle *shuffle)
{
    TIRX_VEC(fl_value) lanes = {0};
    TIRX_EACH (i, shuffle->vectors) {
        int count = tirx_dtype_of(shuffle->vectors.items[i]).lanes;
        fl_value vector = fl_evaluate(r, shuffle->vectors.items[i]);
        for (int lane = 0; lane < count; lane++) {
            fl_value one = {.term = fl_replace(r->g, vector.term, fl_lane(r, count), sym_const(r->ctx, lane))};
            one.ideal = fl_replace(r->g, vector.ideal, fl_lane(r, count), sym_const(r->ctx, lane));
            TIRX_ARENA_PUSH(r->arena, lanes, one);
        }
    }
    sym_ref lane = fl_lane(r, (int)shuffle->indices.count);
    fl_value result = fl_plain(sym_const(r->ctx, 0));
    TIRX_EACH (i, shuffle->indices) {
        sym_ref index = fl_evaluate_index(r, shuffle->indices.items[i]);
        if (!sym_is_const(index) || index->constant < 0 || index->constant >= (sym_int)lanes.count)
            return fl_refuse(r, &shuffle->base, "a `T.Shuffle` whose lanes are not constants");
        sym_ref is_this = i ? sym_eq(r->ctx, lane, sym_const(r->ctx, (sym_int)i)) : sym_bool(r->ctx, true);
        result = fl_choose(r, &shuffle->base, is_this, lanes.items[index->constant], result);
    }
    return result;
}

/* Safety says nothing of an overflow in the condition of a Select whose value is only data. */
static fl_value evaluate_select(fl_reader *r, const tirx_select *select)
{
    if (select->true_value->effect == TIRX_CHANGES_STATE || select->false_value->effect == TIRX_CHANGES_STATE)
        return fl_refuse(r, &select->base, "a `T.Select` whose arms have effects");
    tirx_dtype dtype = tirx_dtype_of(select->condition);
    fl_value condition = fl_evaluate(r, select->condition);
    fl_value a = fl_evaluate(r, select->true_value);
    fl_value b = fl_evaluate(r, select->false_value);
    fl_value result = fl_choose(r, &select->base, pv_truth_of(r->ctx, fl_exact(r, condition, dtype)), a, b);
    if (tirx_dtype_is_float(tirx_dtype_of(&select->base)) || result.root)
        return (fl_value){result.term, result.term, result.root, result.view};
    result.ideal = sym_ite(r->ctx, pv_truth_of(r->ctx, fl_ideal(r, condition, dtype)), a.ideal, b.ideal);
    return result;
}

static fl_value evaluate_unary(fl_reader *r, const tirx_node *expr, const tirx_node *operand)
{
    sym_ctx *ctx = r->ctx;
    tirx_dtype dtype = tirx_dtype_of(expr);
    fl_value value = fl_evaluate(r, operand);
    if (value.root || dtype.code == TIRX_VOID)
        return fl_refuse(r, expr, "a pointer used as a number");
    value = fl_convert(r, value, tirx_dtype_of(operand), dtype);
    if (expr->kind == TIRX_CAST)
        return value;
    if (dtype.code == TIRX_BOOL)
        return (fl_value){.term = pv_number_of(ctx, sym_not(ctx, pv_truth_of(ctx, value.term))),
                          .ideal = pv_number_of(ctx, sym_not(ctx, pv_truth_of(ctx, value.ideal)))};
    sym_ref ones = sym_const(ctx, pv_lowest(dtype) + pv_highest(dtype));
    return (fl_value){.term = sym_sub(ctx, ones, value.term), .ideal = sym_sub(ctx, ones, value.ideal)};
}

static fl_value evaluate_load(fl_reader *r, const tirx_tensor_load *load)
{
    if (fl_cell_of(r, load->source)) {
        TIRX_EACH (i, load->indices)
            fl_evaluate(r, load->indices.items[i]);
        return *fl_cell_of(r, load->source);
    }
    fl_target from = fl_element(r, &load->base, load->source, load->indices);
    return fl_plain(fl_load(r, &from));
}

static fl_value evaluate(fl_reader *r, const tirx_node *expr)
{
    tirx_wide number = 0;
    const fl_value *value = NULL;
    switch (expr->kind) {
    case TIRX_INT_IMM:
        tirx_int_value(expr, &number);
        return fl_plain(sym_const(r->ctx, number));
    case TIRX_FLOAT_IMM:
        return fl_plain(fl_float_literal(r, tirx_as_float_imm(expr)->value, tirx_dtype_of(expr)));
    case TIRX_STRING_IMM:
        return fl_plain(sym_const(r->ctx, 0));
    case TIRX_VAR:
        value = tirx_map_get(&r->values, expr);
        return value ? *value : fl_refuse(r, expr, "a variable with no value");
    case TIRX_TENSOR_LOAD:
        return evaluate_load(r, tirx_as_tensor_load(expr));
    case TIRX_CALL:
        return fl_call(r, tirx_as_call(expr));
    case TIRX_CAST:
        return evaluate_unary(r, expr, tirx_as_cast(expr)->value);
    case TIRX_NOT:
        return evaluate_unary(r, expr, tirx_as_not(expr)->a);
    case TIRX_BITWISE_NOT:
        return evaluate_unary(r, expr, tirx_as_bitwise_not(expr)->a);
    case TIRX_SELECT:
        return evaluate_select(r, tirx_as_select(expr));
    case TIRX_LET:
        fl_bind(r, tirx_as_let(expr)->var, fl_evaluate(r, tirx_as_let(expr)->value));
        return fl_evaluate(r, tirx_as_let(expr)->body);
    case TIRX_RAMP:
        return evaluate_ramp(r, tirx_as_ramp(expr));
    case TIRX_BROADCAST:
        return fl_evaluate(r, tirx_as_broadcast(expr)->value);
    case TIRX_SHUFFLE:
        return evaluate_shuffle(r, tirx_as_shuffle(expr));
    default:
        return tirx_as_binary(expr) ? evaluate_chain(r, expr) : fl_refuse(r, expr, "this kind of expression");
    }
}

fl_value fl_evaluate(fl_reader *r, const tirx_node *expr)
{
    if (!fl_may_go_on(r->g) || r->depth >= MAX_NESTING)
        return fl_refuse(r, expr, "code nested this deeply");
    r->depth++;
    fl_value value = evaluate(r, expr);
    r->depth--;
    return value;
}

sym_ref fl_evaluate_index(fl_reader *r, const tirx_node *expr)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    if (!tirx_dtype_is_integer(dtype) && dtype.code != TIRX_BOOL)
        return fl_refuse(r, expr, "an index that is not an integer").term;
    return fl_ideal(r, fl_evaluate(r, expr), dtype);
}

sym_ref fl_evaluate_condition(fl_reader *r, const tirx_node *expr)
{
    const tirx_dtype truth = TIRX_DTYPE(BOOL, 8);
    tirx_dtype dtype = tirx_dtype_of(expr);
    fl_value value = dtype.lanes != 1 ? fl_refuse(r, expr, "this condition") : fl_evaluate(r, expr);
    return pv_truth_of(r->ctx, fl_ideal(r, r->g->gap.reason ? value : fl_convert(r, value, dtype, truth), truth));
}

/* Shapes and extents may be read more than once. */
static sym_ref read_index(void *reader, const tirx_node *expr)
{
    if (expr->effect == TIRX_CHANGES_STATE)
        return fl_refuse(reader, expr, "a size with effects").term;
    return fl_evaluate_index(reader, expr);
}

pv_reader fl_index_reader(fl_reader *r)
{
    return (pv_reader){read_index, r};
}
