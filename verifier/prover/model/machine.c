/* The machine's bookkeeping: places, obligations, unknown values, and joining paths. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = 4000000, MAX_DEPTH = 1500 };

static const char marker_name[] = "uninitialized";

pv_marker *pv_marker_of(sym_ref term)
{
    return term->kind == SYM_APP && term->func->name == marker_name ? (pv_marker *)term->func->owner : NULL;
}

pv_marker *pv_marker_new(pv_machine *m, const pv_terms *context)
{
    pv_marker *marker = TIRX_ARENA_NEW(m->arena, pv_marker, 1);
    marker->application = pv_unknown(m->ctx, marker_name, context, context, 0, 1);
    marker->definition = sym_bool(m->ctx, true);
    if (marker->application->func)
        ((sym_func *)marker->application->func)->owner = marker;
    TIRX_ARENA_PUSH(m->arena, m->model->markers, marker);
    return marker;
}

sym_ref pv_name_undefined(pv_machine *m, sym_ref undefined, int lanes)
{
    sym_ref definition = sym_and(m->ctx, m->state.guard, undefined);
    if (m->probing || sym_is_false(definition))
        return sym_bool(m->ctx, false);
    pv_terms context = pv_context(m, lanes);
    pv_marker *marker = pv_marker_new(m, &context);
    marker->definition = definition;
    return pv_is_set(m, marker->application);
}

bool pv_is_input(const pv_model *model, sym_ref term)
{
    TIRX_EACH (i, model->inputs)
        if (model->inputs.items[i].term == term)
            return true;
    return false;
}

bool pv_is_assumed(const pv_model *model, const char *text)
{
    TIRX_EACH (i, model->assumptions)
        if (strcmp(model->assumptions.items[i], text) == 0)
            return true;
    return false;
}

void pv_state_condition(pv_model *model, const char *condition, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *text = tirx_arena_vprintf(model->arena, format, args);
    va_end(args);
    TIRX_EACH (i, model->assumptions) {
        const char **known = &model->conditions.items[i];
        if (strcmp(model->assumptions.items[i], text) != 0)
            continue;
        /* The expansions of an inline helper share their line, and so their words. */
        if (!*known || !condition)
            *known = NULL;
        else if (strcmp(*known, condition) != 0)
            *known = tirx_arena_printf(model->arena, "(%s) and (%s)", *known, condition);
        return;
    }
    TIRX_ARENA_PUSH(model->arena, model->assumptions, text);
    TIRX_ARENA_PUSH(model->arena, model->conditions, condition);
}

/* Literals have no location of their own, so they borrow their statement's. */
static const tirx_node *located(const pv_machine *m, const tirx_node *node)
{
    for (const pv_path *path = m->path; (!node || !node->loc) && path; path = path->parent)
        node = path->stmt;
    return node && node->loc ? node : m->model->function;
}

pv_value pv_give_up(pv_machine *m, const tirx_node *node, const char *format, ...)
{
    if (!m->model->unsupported) {
        va_list args;
        va_start(args, format);
        m->model->unsupported = tirx_arena_vprintf(m->arena, format, args);
        m->model->unsupported_at = located(m, node);
        va_end(args);
    }
    m->state.guard = sym_bool(m->ctx, false);
    return pv_defined(m, sym_const(m->ctx, 0));
}

pv_value pv_give_up_here(pv_machine *m, const tirx_call *call, const char *reason)
{
    const tirx_evaluate *stmt = m->launch && m->path ? tirx_as_evaluate(m->path->stmt) : NULL;
    if (!stmt || stmt->value != &call->base || m->model->unsupported)
        return pv_give_up(m, &call->base, "%s", reason);
    if (!m->gap) {
        m->gap = tirx_arena_printf(m->arena, "%s", reason);
        m->gap_at = located(m, &call->base);
    }
    m->state.guard = sym_bool(m->ctx, false);
    m->departures++;
    return pv_defined(m, sym_const(m->ctx, 0));
}

bool pv_enter(pv_machine *m, const tirx_node *node)
{
    if (m->depth >= MAX_DEPTH)
        pv_give_up(m, node, "this is nested more than %d deep", MAX_DEPTH);
    else if (m->steps++ >= MAX_STEPS || sym_exhausted(m->ctx))
        pv_give_up(m, node, "the function grows too large to analyze here");
    m->depth += !m->model->unsupported;
    return !m->model->unsupported;
}

pv_place pv_here(pv_machine *m, const tirx_node *node)
{
    return (pv_place){located(m, node), m->path, m->launch, m->loop, m->order++, m->state.guard};
}

pv_value pv_defined(pv_machine *m, sym_ref term)
{
    return (pv_value){.term = term, .undefined = sym_bool(m->ctx, false)};
}

void pv_define(pv_machine *m, const tirx_node *var, pv_value value)
{
    pv_value *slot = tirx_map_get(&m->values, var);
    if (!slot) {
        slot = TIRX_ARENA_NEW(m->arena, pv_value, 1);
        tirx_map_put(&m->values, var, slot);
    }
    *slot = value;
}

void pv_forbid(pv_machine *m, tirx_rule rule, const tirx_node *node, sym_ref fault, const char *claim)
{
    if (m->probing || sym_is_false(fault))
        return;
    pv_obligation obligation = {rule, pv_here(m, node), sym_and(m->ctx, m->state.guard, fault), claim};
    if (sym_is_false(obligation.fault))
        return;
    if (rule == TIRX_RULE_UNINITIALIZED_READ)
        TIRX_ARENA_PUSH(m->arena, m->model->uses, obligation);
    else
        TIRX_ARENA_PUSH(m->arena, m->model->obligations, obligation);
}

sym_ref pv_use(pv_machine *m, const tirx_node *node, pv_value value)
{
    pv_forbid(m, TIRX_RULE_UNINITIALIZED_READ, node, value.undefined, "the value used here has been initialized");
    return value.term;
}

sym_ref pv_lane(pv_machine *m, int lanes)
{
    if (lanes <= 1)
        return NULL;
    TIRX_EACH (i, m->lanes)
        if (m->lanes.items[i]->high == lanes - 1)
            return m->lanes.items[i];
    TIRX_ARENA_PUSH(m->arena, m->lanes, sym_var(m->ctx, "lane", 0, lanes - 1));
    return m->lanes.items[m->lanes.count - 1];
}

pv_terms pv_context(pv_machine *m, int lanes)
{
    pv_terms context = pv_coordinates(&(pv_place){.launch = m->launch, .loop = m->loop});
    pv_add_term(&context, pv_lane(m, lanes));
    return context;
}

sym_ref pv_fresh(pv_machine *m, const char *name, tirx_dtype dtype, const pv_terms *keys)
{
    pv_terms context = pv_context(m, dtype.lanes);
    pv_terms all_keys = keys ? *keys : context;
    pv_add_term(&all_keys, pv_lane(m, dtype.lanes));
    return pv_unknown(m->ctx, name, &all_keys, &context, pv_lowest(dtype), pv_highest(dtype));
}

pv_state pv_state_copy(pv_machine *m, const pv_state *state)
{
    pv_state copy = *state;
    copy.cells = tirx_arena_copy(m->arena, state->cells, state->count * sizeof(pv_value));
    m->steps += state->count / 8;
    return copy;
}

pv_state pv_unreachable(pv_machine *m)
{
    return (pv_state){.guard = sym_bool(m->ctx, false)};
}

pv_value pv_choose(pv_machine *m, const tirx_node *node, sym_ref condition, pv_value a, pv_value b)
{
    sym_ctx *ctx = m->ctx;
    if (sym_is_true(condition) || sym_is_false(condition))
        return sym_is_true(condition) ? a : b;
    if (a.root != b.root || a.view != b.view)
        return pv_give_up(m, node,
                          "a pointer that may lead to either of two tensors is modelled only as `p = a if c else b`");
    a.term = sym_ite(ctx, condition, a.term, b.term);
    if (a.undefined != b.undefined)
        a.undefined =
            sym_or(ctx, sym_and(ctx, condition, a.undefined), sym_and(ctx, sym_not(ctx, condition), b.undefined));
    return a;
}

sym_ref pv_conjuncts_beyond(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_list own = sym_conjuncts(a);
    sym_list other = sym_conjuncts(b);
    sym_refs rest = {0};
    size_t j = 0;
    TIRX_EACH (i, own) {
        while (j < other.count && other.items[j]->id < own.items[i]->id)
            j++;
        if (j == other.count || other.items[j] != own.items[i])
            TIRX_PUSH(rest, own.items[i]);
    }
    sym_ref result = sym_all(ctx, rest.items, rest.count);
    free(rest.items);
    return result;
}

pv_state pv_join(pv_machine *m, const pv_state *a, const pv_state *b, sym_ref condition)
{
    if (sym_is_false(a->guard) || sym_is_false(b->guard))
        return pv_state_copy(m, sym_is_false(a->guard) ? b : a);
    /* Where one of two disjoint guards holds, what it has of its own says which. */
    if (!condition)
        condition = pv_conjuncts_beyond(m->ctx, a->guard, b->guard);
    /* Cells that only one side has belong to a scope that has ended. */
    pv_state joined = pv_state_copy(m, a->count < b->count ? a : b);
    joined.guard = sym_or(m->ctx, a->guard, b->guard);
    for (size_t i = 0; i < joined.count; i++)
        joined.cells[i] = pv_choose(m, NULL, condition, a->cells[i], b->cells[i]);
    joined.result =
        a->result.term && b->result.term ? pv_choose(m, NULL, condition, a->result, b->result) : (pv_value){0};
    return joined;
}

static bool number_launch(const tirx_node *node, void *data)
{
    pv_machine *m = data;
    if (node->kind == TIRX_REGION) {
        int number = (int)m->launch_numbers.count;
        tirx_map_put(&m->launch_numbers, node, tirx_arena_copy(m->arena, &number, sizeof number));
    }
    return node->kind != TIRX_REGION && !node->type;
}

/* Without `hints` it stops after the inputs. */
static void build(pv_model *model, const tirx_node *function, const tirx_node *module,
                  const tirx_verify_options *options, pv_hints *hints, const pv_trial_barrier *trial)
{
    sym_ctx *ctx = sym_ctx_new();
    *model = (pv_model){.ctx = ctx,
                        .arena = sym_arena(ctx),
                        .function = function,
                        .module = module,
                        .max_elements = options->max_elements ? options->max_elements : TIRX_DEFAULT_MAX_ELEMENTS,
                        .strict_ptx = options->strict_ptx,
                        .hints = hints,
                        .accepted = sym_bool(ctx, true)};
    pv_machine m = {.model = model, .ctx = ctx, .arena = model->arena, .trial = trial, .copies = 1};
    pv_frame frame = {.function = tirx_as_function(function), .returned = pv_unreachable(&m)};
    m.frame = &frame;
    m.state.guard = sym_bool(ctx, true);
    pv_slice_build(&m.slice, function, module);
    m.splits_named = m.slice.arrives_at_named || (hints && hints->splits_named);
    tirx_walk(frame.function->body, number_launch, &m);
    pv_declare_inputs(&m, options);
    pv_execute(&m, hints ? frame.function->body : NULL);
    if (m.gap) {
        model->unsupported = m.gap;
        model->unsupported_at = m.gap_at;
    }
    pv_slice_free(&m.slice);
    tirx_map_free(&m.values);
    tirx_map_free(&m.chosen);
    tirx_map_free(&m.floats);
    tirx_map_free(&m.results);
    tirx_map_free(&m.advances);
    tirx_map_free(&m.shared_roots);
    tirx_map_free(&m.launch_numbers);
}

void pv_model_build(pv_model *model, const tirx_node *function, const tirx_node *module,
                    const tirx_verify_options *options, pv_hints *hints, const pv_trial_barrier *trial)
{
    build(model, function, module, options, hints, trial);
}

void pv_model_of_inputs(pv_model *model, const tirx_node *function, const tirx_node *module,
                        const tirx_verify_options *options)
{
    build(model, function, module, options, NULL, NULL);
}
