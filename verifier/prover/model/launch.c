/* Running launches. */
#include "machine.h"

#include "tirx/reflect.h"

#include <string.h>

/* The body of a region of the current launch. */
static void execute_body(pv_machine *m, const tirx_region *region)
{
    if (tirx_is_op(&region->base, TIRX_OP_LAUNCH_THREAD)) {
        sym_ref extent = NULL;
        sym_ref index = pv_tagged_index(m->launch, region, &extent);
        if (!index) {
            pv_give_up(m, &region->base, "only the tags `blockIdx` and `threadIdx` are modelled");
            return;
        }
        if (pv_evaluate_index(m, region->args.items[1]) != extent)
            pv_give_up(m, &region->base, "this extent differs from the one that the launch has for its axis");
        pv_define(m, region->body_params.items[0], pv_defined(m, index));
    }
    pv_execute(m, region->body);
}

typedef struct {
    pv_machine *m;
    tirx_map callees;
} shared_search;

/* A static allocation takes its room whether or not a thread comes to it. */
static bool count_unreached(const tirx_node *node, void *data)
{
    shared_search *search = data;
    pv_machine *m = search->m;
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_global_var *name = tirx_as_global_var(node);
    const tirx_function *callee = name ? tirx_find_function(m->model->module, name->name) : NULL;
    if (callee && callee->body && !tirx_map_get(&search->callees, callee)) {
        tirx_map_put(&search->callees, callee, callee);
        tirx_walk(callee->body, count_unreached, search);
    } else if (bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) && !tirx_map_get(&m->shared_roots, bind->var) &&
               strcmp(tirx_as_tensor_type(bind->var->type)->scope, "shared") == 0) {
        m->launch->static_bytes += pv_literal_bytes(m->ctx, tirx_as_tensor_type(bind->var->type))->constant;
    }
    return true;
}

static void run_threads(pv_machine *m, const tirx_region *region)
{
    pv_frame frame = {
        .caller = m->frame, .function = m->frame->function, .returned = pv_unreachable(m), .is_launch = true};
    pv_loop_exits *exits = m->exits;
    size_t departures = m->departures;
    m->frame = &frame;
    m->exits = NULL;
    m->final_return = pv_final_return(region->body);
    m->launch->first_barrier = m->model->barriers.count;
    tirx_map_free(&m->results);
    m->fenced = m->waited = (pv_recent){0};
    TIRX_EACH (i, m->live_roots)
        pv_classify_root(m, m->live_roots.items[i]);
    if (m->model->hints->run_launch)
        m->model->hints->run_launch(m, region, m->model->hints->data);
    else
        execute_body(m, region);
    m->launch->barrier_end = m->model->barriers.count;
    m->launch->reaches_end = m->state.guard;
    m->final_return = NULL;
    m->frame = (pv_frame *)frame.caller;
    m->exits = exits;
    m->departures = departures;
    shared_search search = {.m = m};
    tirx_walk(region->body, count_unreached, &search);
    tirx_map_free(&search.callees);
    tirx_map_free(&m->shared_roots);
}

/* That the inputs are the smallest with which `formula` holds. */
static sym_ref smallest_inputs(pv_machine *m, sym_ref formula, const sym_model *model)
{
    sym_refs inputs = {0};
    TIRX_EACH (i, m->model->inputs)
        TIRX_ARENA_PUSH(m->arena, inputs, m->model->inputs.items[i].term);
    model = sym_minimize(m->ctx, formula, model, inputs.items, inputs.count);
    sym_ref fixed = sym_bool(m->ctx, true);
    TIRX_EACH (i, inputs)
        fixed = sym_and(m->ctx, fixed,
                        sym_eq(m->ctx, inputs.items[i], sym_const(m->ctx, sym_evaluate(model, inputs.items[i]))));
    return fixed;
}

/* A launch that the driver refuses runs nothing, so it is a fault only if it is refused for every input. */
static void check_limits(pv_machine *m, const pv_launch *launch, sym_ref fits)
{
    sym_ctx *ctx = m->ctx;
    sym_ref shared =
        sym_offset(ctx, launch->dynamic_bytes ? launch->dynamic_bytes : sym_const(ctx, 0), launch->static_bytes);
    fits = sym_and(ctx, fits, sym_bool(ctx, launch->static_bytes <= MAX_STATIC_SHARED),
                   sym_between(ctx, 0, shared, pv_most_shared(m->model->function)));
    if (m->probing || sym_is_true(fits))
        return;
    static const char claim[] = "this launch is within the limits of the hardware";
    const sym_model *model = NULL;
    sym_ref succeeds = sym_and(ctx, m->state.guard, fits);
    if (sym_solve(ctx, succeeds, SYM_THOROUGH, &model) != SYM_SAT) {
        pv_forbid(m, TIRX_RULE_INVALID_LAUNCH, launch->node, sym_not(ctx, fits), claim);
        return;
    }
    if (sym_solve(ctx, sym_and(ctx, m->state.guard, sym_not(ctx, fits)), SYM_QUICK, NULL) == SYM_UNSAT)
        return;
    pv_state_declared(
        m->model, "each launch fits the driver's limits, such as 65535 blocks in y and z and 1024 threads in a block");
    /* That one iteration fits does not show that any input gets through them all. */
    pv_terms counters = pv_context(m, 1);
    if (sym_depends(ctx, fits, counters.items, counters.count))
        pv_forbid(m, TIRX_RULE_INVALID_LAUNCH, launch->node,
                  sym_and(ctx, smallest_inputs(m, succeeds, model), sym_not(ctx, fits)), claim);
}

/* Such a launch can overlap the one before it until it executes `griddepcontrol.wait`, which is not modelled. */
static void note_early_start(pv_machine *m, const tirx_region *region)
{
    const tirx_node *field = tirx_launch_field(region, "programmatic_stream_serialization");
    if (field && !(tirx_as_int_imm(field) && !tirx_as_int_imm(field)->value))
        pv_state_assumption(m->model, "a launch with `programmatic_stream_serialization` shares no memory with an "
                                      "earlier one that is still running");
}

static void execute_launch(pv_machine *m, const tirx_region *region)
{
    sym_ctx *ctx = m->ctx;
    const int *number = tirx_map_get(&m->launch_numbers, region);
    pv_launch *launch = TIRX_ARENA_NEW(m->arena, pv_launch, 1);
    *launch = (pv_launch){
        .index = number ? *number : -1, .node = &region->base, .host_loop = m->loop, .assumed = sym_bool(ctx, true)};
    for (const pv_loop *loop = m->loop; loop; loop = loop->parent)
        if (loop->is_unordered)
            pv_give_up(m, &region->base, "a launch inside a parallel loop is not modelled");
    const char *refusal = pv_read_launch(ctx, region, pv_index_reader(m), launch);
    if (refusal)
        pv_give_up(m, &region->base, "%s", refusal);
    note_early_start(m, region);
    sym_ref fits = pv_lay_out(ctx, launch);
    m->launch = launch;
    pv_state host = pv_state_copy(m, &m->state);
    launch->exists = sym_and(ctx, launch->exists, host.guard, fits);
    m->state.guard = launch->exists;
    run_threads(m, region);
    m->launch = NULL;
    pv_resume(m, host);
    check_limits(m, launch, fits);
    /* The call fails with a launch that is refused. Going on regardless, as happens in a loop, only adds paths. */
    if (!m->loop && m->frame->caller == NULL) {
        if (m->model->accepted == m->state.guard && !sym_is_false(fits))
            m->model->accepted = sym_and(ctx, m->state.guard, fits);
        m->state.guard = sym_and(ctx, m->state.guard, fits);
    }
    if (!m->probing)
        TIRX_ARENA_PUSH(m->arena, m->model->launches, launch);
}

void pv_execute_region(pv_machine *m, const tirx_region *region)
{
    bool is_entry = tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY);
    if (!is_entry && !tirx_is_op(&region->base, TIRX_OP_LAUNCH_THREAD))
        pv_give_up(m, &region->base, "this kind of region is not modelled");
    else if (!m->launch)
        execute_launch(m, region);
    else if (is_entry)
        pv_give_up(m, &region->base, "a launch inside a launch is not modelled");
    else
        execute_body(m, region);
}

sym_ref pv_launch_index(pv_machine *m, const tirx_call *call)
{
    const tirx_string_imm *name = call->args.count ? tirx_as_string_imm(call->args.items[0]) : NULL;
    sym_ref index = pv_index_in(m->ctx, m->launch, tirx_op_of(&call->base)->id, name ? name->value : "x");
    return index ? index : pv_give_up(m, &call->base, "the axis must be \"x\", \"y\" or \"z\"").term;
}
