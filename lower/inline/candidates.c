/* Which calls are inlined. */
#include "../call_graph.h"
#include "inline.h"
#include "lower/passes.h"

/* Calls that fan out at each level would make exponentially much code, so a function's copies are limited. */
enum { MAX_COPIED_STATEMENTS = 20000 };

typedef struct {
    size_t statements; /* With those of the callees that are inlined. */
    size_t calls;      /* Of it, in the whole module. */
    bool is_started, is_known, stays, is_for_host, allocates_shared;
} summary;

typedef struct {
    inline_candidates *all;
    summary *own;
    int depth;
} survey;

static summary *summary_of(inline_candidates *all, const tirx_function *function, int depth);

static bool find_variable(const tirx_node *node, void *found)
{
    *(bool *)found |= node->kind == TIRX_VAR;
    return true;
}

static bool find_return(const tirx_node *node, void *found)
{
    *(bool *)found |= node->kind == TIRX_RETURN;
    return !node->type;
}

static tirx_step note_node(tirx_site *site, const tirx_node *node)
{
    const survey *s = site->data;
    const tirx_function *callee = tirx_callee_of(s->all->module, node);
    const summary *inner = callee ? summary_of(s->all, callee, s->depth + 1) : NULL;
    s->own->statements += inner && inner->is_known && !inner->stays ? inner->statements + 1 : inner || !node->type;
    s->own->is_for_host |= tirx_is_op(node, TIRX_OP_DEVICE_ENTRY);
    if (tirx_is_launch(node))
        tirx_walk(node, find_return, &s->own->is_for_host);
    if (inline_is_shared_allocation(node)) {
        s->own->allocates_shared = true;
        tirx_walk(tirx_as_bind(node)->var->type, find_variable, &s->own->stays);
    }
    return TIRX_ADVANCE;
}

static summary *blank_summary(inline_candidates *all, const tirx_function *function)
{
    if (!tirx_map_get(&all->summaries, function))
        tirx_map_put(&all->summaries, function, TIRX_ARENA_NEW(&all->arena, summary, 1));
    return tirx_map_get(&all->summaries, function);
}

static bool count_call(const tirx_node *node, void *data)
{
    inline_candidates *all = data;
    if (tirx_callee_of(all->module, node))
        blank_summary(all, tirx_callee_of(all->module, node))->calls++;
    return true;
}

bool inline_is_call(const tirx_node *node)
{
    return tirx_as_call(node) && tirx_as_global_var(tirx_as_call(node)->op);
}

/* A tile operation repeats its operands, no variable holds a pointer that a branch chooses, a type has no statements,
 * and nothing is known of an extension's expressions. */
static bool holds_trapped_call(const tirx_node *node)
{
    bool traps = tirx_is_op(node, TIRX_OP_TILE_APPLY) || tirx_is_op(node, TIRX_OP_TILE_EWISE) ||
                 (tirx_is_op(node, TIRX_OP_IF_THEN_ELSE) && !tirx_as_prim_type(node->type)) ||
                 (node->kind >= TIRX_BUILTIN_KINDS && node->type);
    return (traps && tirx_any_node(node, inline_is_call)) ||
           (tirx_as_call(node) && tirx_as_tensor_type(node->type) && tirx_any_node(node->type, inline_is_call));
}

bool inline_can_hoist(const tirx_node *body)
{
    return !tirx_any_node(body, holds_trapped_call);
}

static bool is_recursive(const tirx_node *module, const tirx_function *function)
{
    tirx_node_map reached = {0};
    tirx_find_callees(module, &function->base, &reached);
    bool is_reached = tirx_node_map_find(&reached, &function->base) != NULL;
    tirx_node_map_free(&reached);
    return is_reached;
}

static summary *summary_of(inline_candidates *all, const tirx_function *function, int depth)
{
    static const tirx_visit_callback callbacks[] = {{TIRX_CALL, note_node}, {TIRX_ANY_STMT, note_node}, {0}};
    if (!all->summaries.count)
        tirx_walk(all->module, count_call, all);
    summary *own = blank_summary(all, function);
    if (own->is_started)
        return own;
    own->is_started = true;
    own->stays = !function->body || depth > INLINE_MAX_DEPTH || tirx_find_attr(function->attrs, LOWER_KERNEL) ||
                 is_recursive(all->module, function) || !inline_can_hoist(function->body);
    if (!own->stays)
        tirx_structural_walk(function->body, TIRX_PRE_ORDER,
                             &(tirx_visitor){callbacks, .options.data = &(survey){all, own, depth}});
    own->stays |= own->calls > 1 && own->calls * own->statements > MAX_COPIED_STATEMENTS;
    own->is_known = true;
    return own;
}

const tirx_function *inline_choose(inline_candidates *all, const tirx_node *node, inline_place place)
{
    const tirx_function *callee = tirx_callee_of(all->module, node);
    const summary *known = callee ? summary_of(all, callee, 0) : NULL;
    if (!known || known->stays || (known->is_for_host && place != INLINE_ON_HOST) ||
        (known->allocates_shared && place == INLINE_IN_DEVICE_FUNCTION))
        return NULL;
    return inline_can_bind(tirx_as_call(node), callee) && inline_can_remove_returns(callee->body, node->type) ? callee
                                                                                                              : NULL;
}

bool inline_must_stay(inline_candidates *all, const tirx_function *function)
{
    summary *known = summary_of(all, function, 0);
    bool is_news = known->allocates_shared && !known->stays;
    known->stays |= is_news;
    return is_news;
}
