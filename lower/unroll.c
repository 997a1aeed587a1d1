/* The `unroll` pass: each `T.unroll` loop becomes a copy of its body for each iteration, or else a plain loop. */
#include "call_graph.h"
#include "query.h"
#include "rebuild.h"
#include "sym/passes.h"
#include "tirx/private/query.h"
#include "trips.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LIMIT = 1 << 21 }; /* The nodes that unrolling may add to one function. */

typedef struct {
    sym_analyzer *analyzer;
    tirx_wide budget;
} unroller;

static bool is_unrolled(const tirx_node *node)
{
    return tirx_as_for(node) && tirx_as_for(node)->kind == TIRX_FOR_UNROLLED;
}

/* What a body holds. */
typedef struct {
    tirx_wide size; /* In nodes, once the loops in it with literal bounds are unrolled. */
    bool breaks, continues, has_unrolled, has_unsized_shared;
    tirx_pool shared; /* Its allocations of shared memory, of which the copies must not each get their own. */
    int launches;
} survey;

static bool is_shared_allocation(const tirx_node *node)
{
    const tirx_bind *bind = tirx_as_bind(node);
    return bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) &&
           tirx_is_shared_scope(tirx_as_tensor_type(bind->var->type)->scope);
}

static bool is_variable(const tirx_node *node)
{
    return node->kind == TIRX_VAR;
}

static tirx_step survey_node(tirx_site *site, const tirx_node *node)
{
    const tirx_wide huge = (tirx_wide)1 << 40;
    survey *found = site->data;
    const tirx_for *loop = tirx_as_for(node);
    bool is_launch = tirx_is_launch(node);
    tirx_wide before = found->size++, begin, end, step;
    found->has_unrolled |= is_unrolled(node);
    if (!found->launches && is_shared_allocation(node)) {
        TIRX_PUSH(found->shared, node);
        found->has_unsized_shared |= tirx_any_node(tirx_as_bind(node)->var->type, is_variable);
    }
    if (node->kind == TIRX_VAR)
        return TIRX_ADVANCE;
    found->launches += is_launch;
    tirx_visit_children(site, node);
    found->launches -= is_launch;
    if (is_unrolled(node) && tirx_int_value(loop->begin, &begin) && tirx_int_value(loop->end, &end) &&
        tirx_int_value(loop->step, &step) && step > 0 && begin < end)
        found->size = before + (found->size - before) * ((end - begin + step - 1) / step);
    found->size = found->size < huge ? found->size : huge;
    return TIRX_ADVANCE;
}

static tirx_step survey_jump(tirx_site *site, const tirx_node *node)
{
    survey *found = site->data;
    found->breaks |= node->kind == TIRX_BREAK;
    found->continues |= node->kind == TIRX_CONTINUE;
    bool owns_jumps = node->kind == TIRX_FOR || node->kind == TIRX_WHILE;
    return owns_jumps || !tirx_is_a(node, TIRX_ANY_STMT) ? TIRX_SKIP : TIRX_ADVANCE;
}

static survey survey_body(const tirx_node *body)
{
    static const tirx_visit_callback all[] = {{TIRX_ANY_NODE, survey_node}, {0}};
    static const tirx_visit_callback jumps[] = {{TIRX_ANY_NODE, survey_jump}, {0}};
    survey found = {0};
    tirx_structural_walk(body, TIRX_PRE_ORDER, &(tirx_visitor){jumps, .options.data = &found});
    tirx_structural_visit(body, &(tirx_visitor){all, .options.data = &found});
    return found;
}

typedef struct {
    const tirx_node *var, *value;
    tirx_map hoisted; /* The variables of the shared allocations. */
} copier;

static const tirx_node *copy_variable(tirx_site *site, const tirx_node *var)
{
    const copier *c = site->data;
    if (site->def_kind == TIRX_USE)
        return var == c->var ? c->value : var;
    return tirx_map_get(&c->hoisted, var) ? var : tirx_make_var(site->builder, tirx_as_var(var)->name, var->type);
}

static const tirx_node *copy_binding(tirx_site *site, const tirx_node *bind)
{
    const copier *c = site->data;
    return tirx_map_get(&c->hoisted, tirx_as_bind(bind)->var) ? tirx_make_seq(site->builder, (tirx_nodes){0}) : bind;
}

static const tirx_node *mark_break(tirx_site *site, const tirx_node *jump)
{
    return tirx_make_seq(site->builder, TIRX_LIST(site->data, jump));
}

/* A loop of one iteration, which gives the jumps in `body` somewhere to go. */
static const tirx_node *once(tirx_builder *builder, const tirx_node *body)
{
    const tirx_node *zero = tirx_make_index(builder, 0);
    return tirx_make_for(builder, tirx_make_var(builder, "once", zero->type), zero, tirx_make_index(builder, 1), body);
}

static const tirx_node *value_in_trip(tirx_builder *builder, const tirx_for *loop, tirx_wide offset)
{
    tirx_dtype dtype = tirx_dtype_of(loop->var);
    tirx_wide begin;
    if (tirx_int_value(loop->begin, &begin))
        return tirx_make_int(builder, dtype, begin + offset);
    return tirx_arith(builder, TIRX_ADD, loop->begin, tirx_make_int(builder, dtype, offset));
}

/* `continue` ends a copy and `break` ends them all. With both, a flag tells the later copies of a `break`. */
static const tirx_node *copy_body(tirx_builder *builder, const tirx_for *loop, tirx_wide trips, tirx_wide step,
                                  const survey *found)
{
    static const tirx_mutate_callback copying[] = {{TIRX_VAR, copy_variable}, {TIRX_BIND, copy_binding}, {0}};
    static const tirx_mutate_callback marking[] = {
        {TIRX_BREAK, mark_break}, {TIRX_FOR, lower_keep}, {TIRX_WHILE, lower_keep}, {TIRX_ANY_EXPR, lower_keep}, {0}};
    const tirx_node *body = loop->body, *goes_on = NULL;
    copier c = {.var = loop->var};
    tirx_pool stmts = {0};
    TIRX_EACH (i, found->shared) {
        TIRX_PUSH(stmts, found->shared.items[i]);
        tirx_map_put(&c.hoisted, tirx_as_bind(found->shared.items[i])->var, loop);
    }
    if (found->breaks && found->continues) {
        const tirx_node *zero = tirx_make_index(builder, 0), *one = tirx_make_index(builder, 1);
        const tirx_node *flag = lower_new_scalar(builder, &stmts, "goes_on", TIRX_DTYPE(BOOL, 8));
        const tirx_node *stops = tirx_store(builder, flag, TIRX_LIST(zero), zero);
        TIRX_PUSH(stmts, tirx_store(builder, flag, TIRX_LIST(zero), one));
        goes_on = tirx_make_load(builder, flag, TIRX_LIST(zero));
        body = tirx_structural_mutate(builder, body, &(tirx_mutator){marking, .options.data = (void *)stops});
    }
    for (tirx_wide trip = 0; trip < trips && !builder->ctx->status; trip++) {
        c.value = value_in_trip(builder, loop, trip * step);
        const tirx_node *copy =
            tirx_structural_map(builder, body, TIRX_POST_ORDER, &(tirx_mutator){copying, .options.data = &c});
        copy = found->continues ? once(builder, copy) : copy;
        TIRX_PUSH(stmts, goes_on ? tirx_make_if(builder, goes_on, copy, NULL) : copy);
    }
    const tirx_node *all = lower_take_seq(builder, &stmts);
    tirx_map_free(&c.hoisted);
    return found->breaks && !found->continues ? once(builder, all) : all;
}

/* Outer loops go first, because the bounds of inner ones may depend on them. */
static const tirx_node *unroll_loop(tirx_site *site, const tirx_node *node)
{
    unroller *state = site->data;
    tirx_for loop = *tirx_as_for(node);
    if (!is_unrolled(node))
        return tirx_mutate_children(site, node);
    tirx_wide step = 0, trips = lower_count_trips(state->analyzer, site->constraints, &loop, &step);
    survey found = survey_body(loop.body);
    const tirx_node *result;
    if (trips < 0 || trips * found.size > state->budget || found.has_unsized_shared) {
        loop.kind = TIRX_FOR_SERIAL;
        result = tirx_make(site->builder, TIRX_FOR, &loop);
        result = result ? tirx_mutate_children(site, result) : NULL;
    } else {
        /* Inner loops are paid for here, unless they turn out to cost more. */
        tirx_wide paid = state->budget - trips * found.size;
        result = copy_body(site->builder, &loop, trips, step, &found);
        state->budget -= trips;
        result = found.has_unrolled ? tirx_mutate(site, result) : result;
        state->budget = paid < state->budget ? paid : state->budget;
    }
    free((void *)found.shared.items);
    return result;
}

static const tirx_node *unroll_function(const tirx_pass_run *run, const tirx_node *function)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_FOR, unroll_loop}, {TIRX_ANY_EXPR, lower_keep}, {0}};
    const tirx_node *body = tirx_as_function(function)->body;
    if (!tirx_any_statement(body, is_unrolled))
        return function;
    unroller state = {sym_analyzer_new(run->builder),
                      tirx_pass_config_int(run->context, "unroll_limit", DEFAULT_LIMIT)};
    tirx_traversal_options options = {&state, true, sym_constrain_function(run->builder, tirx_as_function(function)),
                                      true};
    body = tirx_structural_mutate(run->builder, body, &(tirx_mutator){callbacks, NULL, options});
    sym_analyzer_free(state.analyzer);
    return lower_with_body(run->builder, function, body);
}

const tirx_pass lower_pass_unroll = {
    .name = "unroll",
    .doc = "Replace each `T.unroll` loop by a copy of its body for each iteration.",
    .run_function = unroll_function,
};
