/* Replacing calls within expressions by statements, in the order of evaluation. */
#include "hoist.h"

#include "query.h"
#include "rebuild.h"

#include <stdlib.h>

typedef struct {
    const lower_hoisting *how;
    tirx_pool before; /* What must run before the statement at hand. */
    size_t remaining; /* The selected calls in that statement that are still to come. */
    tirx_map counts;
    tirx_arena arena;
    size_t count;
} hoister;

static tirx_step count_within(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    if (node->effect != TIRX_CHANGES_STATE || node->kind == TIRX_SEQ)
        return TIRX_ADVANCE;
    const size_t *known = tirx_map_get(&h->counts, node);
    size_t outer = h->count;
    h->count = known ? *known : h->how->selects(node);
    if (!known) {
        tirx_visit_children(site, node);
        tirx_map_put(&h->counts, node, tirx_arena_copy(&h->arena, &h->count, sizeof h->count));
    }
    h->count += outer;
    return TIRX_ADVANCE;
}

/* The selected calls in an expression, or in the operands of a statement. */
static size_t count_calls(hoister *h, const tirx_node *node)
{
    static const tirx_visit_callback callbacks[] = {{TIRX_ANY_NODE, count_within}, {0}};
    h->count = 0;
    tirx_structural_visit(node, &(tirx_visitor){callbacks, .options = {.data = h, .every_occurrence = true}});
    return h->count;
}

static const tirx_node *hoist_arm(tirx_site *site, const tirx_node *arm, const tirx_node *result)
{
    hoister *h = site->data;
    tirx_builder *builder = site->builder;
    tirx_pool outer = h->before;
    h->before = (tirx_pool){0};
    arm = tirx_mutate(site, arm);
    TIRX_PUSH(h->before, result ? tirx_store(builder, result, TIRX_LIST(tirx_make_index(builder, 0)), arm)
                                : tirx_make_evaluate(builder, arm));
    const tirx_node *body = lower_take_seq(builder, &h->before);
    h->before = outer;
    return body;
}

static const tirx_node *hoist_choice(tirx_site *site, const tirx_call *call)
{
    hoister *h = site->data;
    tirx_builder *builder = site->builder;
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    const tirx_node *zero = tirx_make_index(builder, 0), *result = NULL;
    if (!tirx_as_prim_type(call->base.type))
        return lower_refuse(builder, "this conditional cannot become a branch, since it gives no number; use `if`");
    const tirx_node *condition = tirx_mutate(site, call->args.items[0]);
    if (dtype.code != TIRX_VOID)
        result = lower_new_scalar(builder, &h->before, "choice", dtype);
    const tirx_node *then_case = hoist_arm(site, call->args.items[1], result);
    const tirx_node *else_case = hoist_arm(site, call->args.items[2], result);
    TIRX_PUSH(h->before, tirx_make_if(builder, condition, then_case, else_case));
    return result ? tirx_make_load(builder, result, TIRX_LIST(zero)) : zero;
}

static const tirx_node *hoist_let(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    /* A Let that is shared may be met again in the same scope. */
    const tirx_let *let = tirx_as_let(tirx_renew_definitions(site->builder, node));
    const tirx_node *value = let ? tirx_mutate(site, let->value) : NULL;
    if (!value)
        return NULL;
    TIRX_PUSH(h->before, tirx_make_bind(site->builder, let->var, value));
    return tirx_mutate(site, let->body);
}

/* A load that is an operand of these names a place. */
static const tirx_node *hoist_around_places(tirx_site *site, const tirx_node *node)
{
    tirx_call call = *tirx_as_call(node);
    const tirx_node **args = TIRX_ARENA_NEW(&((hoister *)site->data)->arena, const tirx_node *, call.args.count);
    TIRX_EACH (i, call.args) {
        const tirx_node *arg = call.args.items[i];
        args[i] = tirx_as_tensor_load(arg) ? tirx_mutate_children(site, arg) : tirx_mutate(site, arg);
    }
    call.args.items = args;
    return tirx_remake(site->builder, node, &call);
}

static const tirx_node *hoist_within(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    const tirx_call *call = tirx_as_call(node);
    if (node->kind == TIRX_LET)
        return hoist_let(site, node);
    if (tirx_is_op(node, TIRX_OP_IF_THEN_ELSE))
        return hoist_choice(site, call);
    if (tirx_is_op(node, TIRX_OP_PTX) || tirx_is_op(node, TIRX_OP_ADDRESS_OF) || tirx_is_op(node, TIRX_OP_PIN_REGISTER))
        return hoist_around_places(site, node);
    const tirx_node *result = tirx_mutate_children(site, node);
    if (!result || !h->how->selects(node))
        return result;
    h->remaining--;
    return h->how->expand(site, tirx_as_call(result), &h->before, h->how->data);
}

static const tirx_node *hoist_expression(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    if (!h->remaining || node->effect == TIRX_PURE)
        return node;
    const tirx_node *result = count_calls(h, node) ? hoist_within(site, node) : node;
    bool is_value = result && (tirx_dtype_of(result).code != TIRX_VOID || tirx_as_ptr_type(result->type));
    if (!is_value || !h->remaining || result->effect == TIRX_PURE)
        return result;
    return lower_bind_new(site->builder, &h->before, "operand", result);
}

/* The value is computed before the indices. */
static const tirx_node *hoist_store(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    tirx_tensor_store store = *tirx_as_tensor_store(node);
    const tirx_node **indices = TIRX_ARENA_NEW(&h->arena, const tirx_node *, store.indices.count);
    store.value = tirx_mutate(site, store.value);
    TIRX_EACH (i, store.indices)
        indices[i] = tirx_mutate(site, store.indices.items[i]);
    store.indices.items = indices;
    return tirx_remake(site->builder, node, &store);
}

/* A bound that holds a call is computed once. */
static const tirx_node *hoist_for(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    tirx_for loop = *tirx_as_for(node);
    const tirx_node **bounds[] = {&loop.begin, &loop.step, &loop.end};
    for (size_t i = 0; i < TIRX_COUNT(bounds); i++)
        if (i == 0 || count_calls(h, *bounds[i]))
            *bounds[i] = lower_bind_new(site->builder, &h->before, "bound", tirx_mutate(site, *bounds[i]));
    loop.body = tirx_mutate(site, loop.body);
    return tirx_remake(site->builder, node, &loop);
}

/* The condition moves into the body, so that its statements run before each iteration. */
static const tirx_node *hoist_while(tirx_site *site, const tirx_node *node)
{
    hoister *h = site->data;
    tirx_builder *builder = site->builder;
    const tirx_dtype truth = TIRX_DTYPE(BOOL, 8);
    const tirx_node *holds = tirx_convert(builder, truth, tirx_mutate(site, tirx_as_while(node)->condition));
    const tirx_node *body = tirx_mutate(site, tirx_as_while(node)->body);
    TIRX_PUSH(h->before, tirx_make_if(builder, tirx_make_unary(builder, TIRX_NOT, holds),
                                      TIRX_MAKE(builder, BREAK, break, .base = {0}), NULL));
    TIRX_PUSH(h->before, body);
    body = lower_take_seq(builder, &h->before);
    h->before = (tirx_pool){0};
    return TIRX_MAKE(builder, WHILE, while, .condition = tirx_make_int(builder, truth, 1), .body = body);
}

static const tirx_node *hoist_statement(tirx_site *site, const tirx_node *node)
{
    static const tirx_mutate_hook in_other_order[TIRX_MAX_KINDS] = {
        [TIRX_TENSOR_STORE] = hoist_store, [TIRX_FOR] = hoist_for, [TIRX_WHILE] = hoist_while};
    hoister *h = site->data;
    if (node->kind == TIRX_SEQ)
        return tirx_mutate_children(site, node);
    tirx_pool outer = h->before;
    h->before = (tirx_pool){0};
    h->remaining = count_calls(h, node);
    tirx_mutate_hook hook = h->remaining ? in_other_order[node->kind] : NULL;
    const tirx_node *result = (hook ? hook : tirx_mutate_children)(site, node);
    if (h->before.count) {
        TIRX_PUSH(h->before, result);
        result = lower_take_seq(site->builder, &h->before);
    }
    h->before = outer;
    return result;
}

const tirx_node *lower_hoist_calls(tirx_builder *builder, const tirx_node *body, const lower_hoisting *how)
{
    static const tirx_mutate_callback callbacks[] = {
        {TIRX_ANY_STMT, hoist_statement}, {TIRX_ANY_EXPR, hoist_expression}, {0}};
    hoister h = {.how = how};
    tirx_traversal_options options = {&h, true, how->constraints, true};
    body = tirx_structural_mutate(builder, body, &(tirx_mutator){callbacks, NULL, options});
    tirx_map_free(&h.counts);
    tirx_arena_free(&h.arena);
    return body;
}
