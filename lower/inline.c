/* Replaces calls by the bodies of their functions, and drops the private functions that nothing then needs. A body goes
 * before the statement that held the call, as hoist.h describes. */
#include "inline/inline.h"
#include "call_graph.h"
#include "hoist.h"
#include "lower/passes.h"
#include "rebuild.h"

#include <stdlib.h>

/* An expression whose parts are shared may hold exponentially many calls. */
enum { MAX_CALLS = 1 << 18 };

typedef struct {
    inline_candidates candidates;
    inline_place place;
    inline_shared *shared; /* Of the launch at hand. */
    tirx_map remaining;    /* The calls that were left in a launch, which are not the host's to look at again. */
    size_t calls;
    int depth; /* Of the bodies that are being inlined. */
} inliner;

static const tirx_node *inline_within(inliner *in, tirx_builder *b, const tirx_node *body);

static const tirx_node *keep_call(inliner *in, tirx_builder *b, const tirx_node *call, tirx_pool *stmts)
{
    if (in->shared)
        tirx_map_put(&in->remaining, call, call);
    if (!inline_is_void(call->type))
        return lower_bind_new(b, stmts, "result", call);
    TIRX_PUSH(*stmts, tirx_make_evaluate(b, call));
    return tirx_make_index(b, 0);
}

static const tirx_node *replace_call(tirx_site *site, const tirx_call *call, tirx_pool *stmts, void *data)
{
    inliner *in = data;
    tirx_builder *b = site->builder;
    if (++in->calls > MAX_CALLS)
        return lower_refuse(b, "there are more than %d calls to inline", MAX_CALLS);
    const tirx_function *callee = inline_choose(&in->candidates, &call->base, in->place);
    if (!callee || in->depth == INLINE_MAX_DEPTH || tirx_map_get(&in->remaining, call))
        return keep_call(in, b, &call->base, stmts);
    const tirx_node *body = inline_instantiate(b, call, callee, in->shared), *result = tirx_make_index(b, 0);
    body = body ? inline_remove_returns(b, body, callee->name, call->base.type, &result) : NULL;
    in->depth++;
    body = body ? inline_within(in, b, body) : NULL;
    in->depth--;
    TIRX_PUSH(*stmts, body);
    return !body ? NULL : result->effect == TIRX_PURE ? result : lower_bind_new(b, stmts, callee->name, result);
}

static const tirx_node *inline_in_launch(tirx_site *site, const tirx_node *node)
{
    inliner *in = site->data;
    if (!tirx_is_launch(node))
        return tirx_mutate_children(site, node);
    tirx_region region = *tirx_as_region(node);
    inline_shared shared = {0};
    in->shared = &shared;
    in->place = INLINE_IN_LAUNCH;
    region.body = inline_within(in, site->builder, region.body);
    in->place = INLINE_ON_HOST;
    in->shared = NULL;
    TIRX_PUSH(shared.binds, region.body);
    region.body = lower_take_seq(site->builder, &shared.binds);
    tirx_map_free(&shared.variables);
    return tirx_remake(site->builder, node, &region);
}

static const tirx_node *inline_within(inliner *in, tirx_builder *b, const tirx_node *body)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_REGION, inline_in_launch}, {TIRX_ANY_EXPR, lower_keep}, {0}};
    if (!lower_calls_functions(body))
        return body;
    if (in->place == INLINE_ON_HOST)
        body = tirx_structural_mutate(b, body, &(tirx_mutator){callbacks, .options = {in, .every_occurrence = true}});
    return body ? lower_hoist_calls(b, body, &(lower_hoisting){inline_is_call, replace_call, .data = in}) : NULL;
}

static const tirx_node *inline_into(inliner *in, tirx_builder *b, const tirx_node *function)
{
    const tirx_node *body = tirx_as_function(function)->body;
    b->loc = function->loc;
    if (!lower_calls_functions(body) || !inline_can_hoist(body))
        return function;
    return lower_with_body(b, function, inline_within(in, b, body));
}

static bool is_public(const tirx_node *function)
{
    tirx_nodes attrs = tirx_as_function(function)->attrs;
    return tirx_find_attr(attrs, LOWER_SYMBOL) || tirx_find_attr(attrs, LOWER_PACKED);
}

typedef struct {
    inliner *inliner;
    tirx_node_map needed; /* From a function to its result. */
    bool is_stale;
} progress;

static void note_remaining_calls(progress *p, const tirx_node *function)
{
    tirx_node_map callees = {0};
    tirx_find_direct_callees(p->inliner->candidates.module, function, &callees);
    TIRX_EACH (i, callees.entries) {
        const tirx_node *callee = callees.entries.items[i].key;
        if (!tirx_node_map_find(&p->needed, callee))
            tirx_node_map_put(&p->needed, callee, NULL);
        p->is_stale |= inline_must_stay(&p->inliner->candidates, tirx_as_function(callee));
    }
    tirx_node_map_free(&callees);
}

/* Starts from the public functions, or from all if there is none. */
static void inline_needed(progress *p, tirx_builder *b, const tirx_node_map *on_device)
{
    tirx_nodes members = tirx_as_module(p->inliner->candidates.module)->functions;
    for (int any = 0; any < 2 && !p->needed.entries.count; any++)
        TIRX_EACH (i, members)
            if (any || is_public(members.items[i]))
                tirx_node_map_put(&p->needed, members.items[i], NULL);
    for (size_t i = 0; i < p->needed.entries.count && !b->ctx->status; i++) {
        const tirx_node *function = p->needed.entries.items[i].key;
        p->inliner->place = tirx_node_map_find(on_device, function) ? INLINE_IN_DEVICE_FUNCTION : INLINE_ON_HOST;
        const tirx_node *result = inline_into(p->inliner, b, function);
        tirx_node_map_put(&p->needed, function, result);
        if (result)
            note_remaining_calls(p, result);
    }
}

static const tirx_node *inline_calls(const tirx_pass_run *run, const tirx_node *module)
{
    inliner in = {.candidates.module = module};
    progress p = {.inliner = &in};
    tirx_node_map on_device = {0};
    lower_find_device_functions(module, &on_device);
    do {
        tirx_node_map_free(&p.needed);
        p = (progress){.inliner = &in};
        inline_needed(&p, run->builder, &on_device);
    } while (p.is_stale && !run->builder->ctx->status);
    tirx_nodes members = tirx_as_module(module)->functions;
    tirx_pool functions = {0};
    TIRX_EACH (i, members)
        if (tirx_node_map_find(&p.needed, members.items[i]))
            TIRX_PUSH(functions, tirx_node_map_find(&p.needed, members.items[i])->value);
    module = lower_take_module(run->builder, module, &functions);
    tirx_node_map_free(&p.needed);
    tirx_node_map_free(&on_device);
    tirx_map_free(&in.remaining);
    tirx_map_free(&in.candidates.summaries);
    tirx_arena_free(&in.candidates.arena);
    return module;
}

const tirx_pass lower_pass_inline = {"inline", "Replaces calls by the bodies of their functions.",
                                     .run_module = inline_calls};
