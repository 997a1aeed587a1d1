#include "trail.h"

#include "lower/passes.h"
#include "tirx/private/calls.h"

#include <string.h>

static const char *symbol_of(const tirx_function *function)
{
    const tirx_string_imm *symbol =
        function && function->body ? tirx_as_string_imm(tirx_find_attr(function->attrs, LOWER_SYMBOL)) : NULL;
    return symbol ? symbol->value : NULL;
}

/* Any other function is validated through its callers. */
static void start_tracks(cli_trail *trail, const tirx_node *module)
{
    tirx_nodes functions = tirx_as_module(module)->functions;
    tirx_node_map called = {0};
    TIRX_EACH (i, trail->tracks)
        trail->tracks.items[i].has_ended = true;
    for (size_t i = 0; functions.count > 1 && i < functions.count; i++) {
        bool is_called = tirx_node_map_find(&called, functions.items[i]);
        tirx_find_direct_callees(module, functions.items[i], &called);
        if (!is_called)
            tirx_node_map_remove(&called, functions.items[i]);
    }
    TIRX_EACH (i, functions) {
        const tirx_function *function = tirx_as_function(functions.items[i]);
        if (symbol_of(function) || (function->body && !tirx_node_map_find(&called, &function->base)))
            TIRX_ARENA_PUSH(&trail->arena, trail->tracks, (cli_track){.source = {&function->base, module}});
    }
    tirx_node_map_free(&called);
}

/* An exported function is known by its symbol, whatever a pass calls it. */
static const tirx_function *find_again(const tirx_function *function, const tirx_node *module)
{
    const tirx_function *same = tirx_find_function(module, function->name);
    const char *symbol = symbol_of(function);
    if (!symbol)
        return same && same->body ? same : NULL;
    if (symbol_of(same) && strcmp(symbol_of(same), symbol) == 0)
        return same;
    TIRX_EACH (i, tirx_as_module(module)->functions) {
        const tirx_function *other = tirx_as_function(tirx_as_module(module)->functions.items[i]);
        if (symbol_of(other) && strcmp(symbol_of(other), symbol) == 0)
            return other;
    }
    return NULL;
}

static void extend(cli_trail *trail, cli_track *track, const tirx_pass_run *run, const tirx_node *result)
{
    tirx_program before =
        track->steps.count ? track->steps.items[track->steps.count - 1].comparison.after : track->source;
    const tirx_function *after = find_again(tirx_as_function(before.function), result);
    cli_step_kind kind = result == run->module               ? CLI_STEP_UNCHANGED
                         : run->pass == &lower_pass_pack_abi ? CLI_STEP_TRUSTED
                         : after                             ? CLI_STEP_CHANGED
                                                             : CLI_STEP_DROPPED;
    track->has_ended = kind == CLI_STEP_TRUSTED || kind == CLI_STEP_DROPPED;
    if (kind == CLI_STEP_DROPPED && !symbol_of(tirx_as_function(before.function)))
        return;
    cli_comparison comparison = {
        track->source, before, {(const tirx_node *)after, result}, tirx_span_of(track->source.function)};
    TIRX_ARENA_PUSH(&trail->arena, track->steps, (cli_step){kind, run->pass, trail->passes, comparison});
}

static tirx_status record(void *data, const tirx_pass_run *run, const tirx_node *result)
{
    cli_trail *trail = data;
    if (run->module != trail->module)
        trail->passes = 0;
    if (run->module != trail->module || trail->is_after_trusted)
        start_tracks(trail, tirx_keep(&trail->pool, tirx_retain(run->module)));
    trail->passes++;
    trail->module = tirx_keep(&trail->pool, tirx_retain(result));
    trail->is_after_trusted = run->pass == &lower_pass_pack_abi && result != run->module;
    TIRX_EACH (i, trail->tracks)
        if (!trail->tracks.items[i].has_ended)
            extend(trail, &trail->tracks.items[i], run, result);
    return TIRX_OK;
}

tirx_instrument cli_trail_instrument(cli_trail *trail)
{
    return (tirx_instrument){.after = record, .data = trail};
}

void cli_trail_free(cli_trail *trail)
{
    tirx_pool_drain(&trail->pool);
    tirx_arena_free(&trail->arena);
}
