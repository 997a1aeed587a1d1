/* The `vectorize` pass: a `T.vectorized` loop is cut into chunks of as many iterations as a vector holds, and each
 * chunk becomes vector operations. What cannot be shown to allow that becomes a plain loop. */
#include "call_graph.h"
#include "query.h"
#include "rebuild.h"
#include "sym/passes.h"
#include "trips.h"
#include "vectorize/widen.h"

enum { DEVICE_VECTOR_BYTES = 16, HOST_VECTOR_BYTES = 64, MAX_LANES = 16, LARGEST_BODY = 768, FEW_CHUNKS = 8 };

typedef struct {
    sym_analyzer *analyzer;
    lower_views views;
    bool is_on_device;
} vectorizer;

/* A loop of `trips` iterations, which are `step` apart. */
typedef struct {
    const tirx_for *loop;
    tirx_wide trips, step;
} counted;

static bool is_vectorized(const tirx_node *node)
{
    return tirx_as_for(node) && tirx_as_for(node)->kind == TIRX_FOR_VECTORIZED;
}

static const tirx_node *advanced(tirx_builder *builder, const tirx_node *value, tirx_wide distance)
{
    return tirx_arith(builder, TIRX_ADD, value, tirx_make_int(builder, tirx_dtype_of(value), distance));
}

static const tirx_node *plain_loop(tirx_builder *builder, const tirx_for *original, const tirx_node *begin,
                                   const tirx_node *end)
{
    tirx_for loop = *original;
    loop.begin = begin;
    loop.end = end;
    loop.kind = TIRX_FOR_SERIAL;
    return tirx_make(builder, TIRX_FOR, &loop);
}

/* NULL if chunks of that many lanes are not shown to be right. */
static const tirx_node *cut_into_chunks(tirx_site *site, const counted *c, int lanes)
{
    vectorizer *state = site->data;
    tirx_builder *builder = site->builder;
    const tirx_for *loop = c->loop;
    tirx_dtype dtype = tirx_dtype_of(loop->var);
    tirx_wide chunks = c->trips / lanes, span = c->step * lanes;
    const tirx_node *zero = tirx_make_int(builder, dtype, 0), *count = tirx_make_int(builder, dtype, chunks);
    const tirx_node *chunk = chunks > 1 ? tirx_make_var(builder, "chunk", loop->var->type) : zero;
    const tirx_node *first = tirx_arith(builder, TIRX_ADD, loop->begin,
                                        tirx_arith(builder, TIRX_MUL, chunk, tirx_make_int(builder, dtype, span)));
    vec_widener w = {builder, state->analyzer, site->constraints, .lanes = lanes,
                     .one_by_one = plain_loop(builder, loop, first, advanced(builder, first, span - c->step + 1))};
    w.facts = chunks > 1 ? tirx_constrain_range(builder, w.facts, chunk, zero, count) : w.facts;
    tirx_map_put(&w.values, loop->var, tirx_make_ramp(builder, first, tirx_make_int(builder, dtype, c->step), lanes));
    const tirx_node *body = vec_widen_statements(&w, tirx_as_seq(loop->body)->seq);
    bool is_right =
        body && vec_are_independent(&w, &state->views) && (!state->is_on_device || vec_are_aligned(&w, &state->views));
    vec_widener_free(&w);
    if (!is_right)
        return NULL;
    if (chunks > 1) {
        /* Constant indices let a local array stay in registers. */
        tirx_for_kind kind = chunks <= FEW_CHUNKS ? TIRX_FOR_UNROLLED : TIRX_FOR_SERIAL;
        body = TIRX_MAKE(builder, FOR, for, .var = chunk, .begin = zero, .end = count, .step = tirx_make_int(builder, dtype, 1), .kind = kind, .body = body);
    }
    if (chunks * lanes == c->trips)
        return body;
    return tirx_make_seq(
        builder, TIRX_LIST(body, plain_loop(builder, loop, advanced(builder, loop->begin, chunks * span), loop->end)));
}

static bool note_element(const tirx_node *node, void *narrowest)
{
    const tirx_node *value = tirx_as_tensor_store(node) ? tirx_as_tensor_store(node)->value : node;
    bool is_access = node->kind == TIRX_TENSOR_LOAD || node->kind == TIRX_TENSOR_STORE;
    int bytes = tirx_dtype_bytes(tirx_dtype_of(value));
    if (is_access && bytes < *(int *)narrowest)
        *(int *)narrowest = bytes;
    return true;
}

/* As many as fill a vector of the narrowest elements that the body moves. */
static int most_lanes(const vectorizer *state, const counted *c)
{
    int narrowest = 8, lanes = MAX_LANES;
    tirx_walk(c->loop->body, note_element, &narrowest);
    while (lanes > c->trips || lanes * narrowest > (state->is_on_device ? DEVICE_VECTOR_BYTES : HOST_VECTOR_BYTES))
        lanes /= 2;
    return lanes;
}

static bool count_trips(tirx_site *site, counted *c)
{
    const tirx_for *loop = c->loop;
    tirx_dtype dtype = tirx_dtype_of(loop->var);
    if (dtype.code != TIRX_INT || dtype.bits < 32)
        return false;
    c->trips = lower_count_trips(((vectorizer *)site->data)->analyzer, site->constraints, loop, &c->step);
    return c->trips >= 2 && tirx_int_fits(dtype, c->trips * c->step);
}

static const tirx_node *vectorize_loop(tirx_site *site, const tirx_node *original)
{
    const tirx_node *node = tirx_mutate_children(site, original), *result = NULL;
    counted c = {.loop = tirx_as_for(node)};
    if (!is_vectorized(node))
        return node;
    bool is_hopeless = !count_trips(site, &c) || !lower_is_small(c.loop->body, LARGEST_BODY);
    for (int lanes = is_hopeless ? 0 : most_lanes(site->data, &c); lanes > 1 && !result; lanes /= 2)
        result = cut_into_chunks(site, &c, lanes);
    return result ? result : plain_loop(site->builder, c.loop, c.loop->begin, c.loop->end);
}

static const tirx_node *note_binding(tirx_site *site, const tirx_node *node)
{
    vectorizer *state = site->data;
    if (!tirx_as_prim_type(tirx_as_bind(node)->var->type)) {
        sym_analyzer_sync(state->analyzer, site->constraints);
        lower_note_binding(&state->views, state->analyzer, tirx_as_bind(node));
    }
    return node;
}

static const tirx_node *enter_region(tirx_site *site, const tirx_node *node)
{
    vectorizer *state = site->data;
    bool was_on_device = state->is_on_device;
    state->is_on_device |= tirx_is_launch(node);
    node = tirx_mutate_children(site, node);
    state->is_on_device = was_on_device;
    return node;
}

static const tirx_node *vectorize_function(const tirx_pass_run *run, const tirx_node *node, lower_callers callers)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_ANY_EXPR, lower_keep},
                                                     {TIRX_FOR, vectorize_loop},
                                                     {TIRX_BIND, note_binding},
                                                     {TIRX_REGION, enter_region},
                                                     {0}};
    const tirx_function *function = tirx_as_function(node);
    if (!tirx_any_statement(function->body, is_vectorized))
        return node;
    vectorizer state = {sym_analyzer_new(run->builder), .is_on_device = callers.is_on_device};
    if (callers.is_entry)
        lower_note_parameters(&state.views, function);
    tirx_traversal_options options = {&state, true, sym_constrain_function(run->builder, function), true};
    const tirx_node *body =
        tirx_structural_mutate(run->builder, function->body, &(tirx_mutator){callbacks, NULL, options});
    sym_analyzer_free(state.analyzer);
    lower_views_free(&state.views);
    return lower_with_body(run->builder, node, body);
}

static const tirx_node *vectorize(const tirx_pass_run *run, const tirx_node *module)
{
    return lower_each_function(run, module, vectorize_function);
}

const tirx_pass lower_pass_vectorize = {
    .name = "vectorize",
    .doc = "Turn `T.vectorized` loops into vector operations, or into plain loops where that is not proved right.",
    .opt_level = 1,
    .run_module = vectorize,
};
