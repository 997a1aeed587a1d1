/* Attempts at a proof in step, from the cheapest strategy on, and the input that the last one could not rule out. */
#include "step.h"

#include "../../expand.h"

#include <stdlib.h>

enum { MAX_KEPT_TERMS = 200000, WORK_OF_AN_ATTEMPT = 4000000 };

/* The inputs, and the solvers that know of them, serve all the passes of one function. */
struct eq_stepper {
    tirx_program source;
    tirx_verify_options options;
    tirx_ctx ctx;
    tirx_builder builder; /* For the source, once it is restated. */
    pv_model inputs;
};

eq_stepper *eq_stepper_new(tirx_program source, const tirx_verify_options *options)
{
    eq_stepper *stepper = tirx_alloc(1, sizeof *stepper);
    *stepper = (eq_stepper){source, .options = *options};
    return stepper;
}

void eq_stepper_free(eq_stepper *stepper)
{
    if (!stepper)
        return;
    sym_ctx_free(stepper->inputs.ctx);
    tirx_builder_free(&stepper->builder);
    tirx_ctx_clear(&stepper->ctx);
    free(stepper);
}

static const pv_model *inputs_of(eq_stepper *stepper)
{
    pv_model *inputs = &stepper->inputs;
    if (!stepper->builder.ctx) {
        stepper->builder.ctx = &stepper->ctx;
        verifier_expand(&stepper->builder, &stepper->source.function, &stepper->source.module);
    }
    if (inputs->ctx && (sym_exhausted(inputs->ctx) || sym_var(inputs->ctx, "", 0, 1)->id > MAX_KEPT_TERMS)) {
        sym_ctx_free(inputs->ctx);
        inputs->ctx = NULL;
    }
    if (!inputs->ctx)
        pv_model_of_inputs(inputs, stepper->source.function, stepper->source.module, &stepper->options);
    return inputs;
}

st_value st_fail(st_machine *m, const tirx_node *node, const tirx_node *other, const char *format, ...)
{
    if (!m->gap.reason) {
        va_list args;
        va_start(args, format);
        m->gap.reason = tirx_arena_vprintf(m->arena, format, args);
        va_end(args);
        m->gap.at[m->side] = node && node->loc ? node : other ? NULL : m->statement;
        m->gap.at[EQ_AFTER - m->side] = other;
    }
    return (st_value){.term = sym_const(m->ctx, 0)};
}

static void add_cells(st_machine *m, const st_version *version, const sym_model *model, eq_problem *problem,
                      eq_lead *lead)
{
    enum { MAX_CELLS = 256 };
    sym_refs mentioned = {0};
    sym_collect(m->ctx, m->counterexample, SYM_VAR, &mentioned);
    for (size_t i = 0; i < mentioned.count && lead->cells.count < MAX_CELLS; i++) {
        const st_entry *entry = st_definition_of(m, mentioned.items[i]);
        if (!entry || entry->count != 2 || st_find_entry(m, (st_catalog *)&version->found, entry->terms, 2) != entry)
            continue;
        sym_int offset = sym_evaluate(model, entry->terms[0]);
        eq_cell cell = {version->param, (int64_t)offset, (int)entry->terms[1]->constant / 8,
                        (uint64_t)sym_evaluate(model, entry->result)};
        if (offset >= 0 && offset <= INT64_MAX)
            TIRX_ARENA_PUSH(&problem->arena, lead->cells, cell);
    }
    free(mentioned.items);
}

static void add_lead(st_machine *m, eq_problem *problem)
{
    const sym_model *model = NULL;
    if (!m->counterexample || sym_solve(m->ctx, m->counterexample, SYM_QUICK, &model) != SYM_SAT)
        return;
    sym_refs sizes = {0};
    TIRX_EACH (i, m->inputs->inputs)
        if (tirx_is_a(m->inputs->inputs.items[i].var, TIRX_INT_EXPR))
            TIRX_ARENA_PUSH(m->arena, sizes, m->inputs->inputs.items[i].term);
    model = sym_minimize(m->ctx, m->counterexample, model, sizes.items, sizes.count);
    eq_lead lead = {0};
    TIRX_EACH (i, m->inputs->inputs) {
        const pv_input *input = &m->inputs->inputs.items[i];
        if (tirx_is_a(input->var, TIRX_INT_EXPR))
            TIRX_ARENA_PUSH(&problem->arena, lead.scalars,
                            (tirx_size){tirx_as_var(input->var)->name, (int64_t)sym_evaluate(model, input->term)});
    }
    TIRX_EACH (i, tirx_as_function(m->inputs->function)->params)
        if (m->arguments[i].version)
            add_cells(m, m->arguments[i].version, model, problem, &lead);
    TIRX_ARENA_PUSH(&problem->arena, problem->leads, lead);
}

static void run_side(st_machine *m, eq_side side)
{
    m->side = side;
    m->end = m->trace.count;
    m->has_begun = false;
    m->copies = 1;
    m->pools = NULL;
    st_call_entry(m);
    tirx_map *own[] = {&m->counts, &m->addressed, &m->memo, &m->shared};
    for (size_t i = 0; i < TIRX_COUNT(own); i++)
        tirx_map_free(own[i]);
}

/* Returns what might do better, if it fails. */
static st_hopes attempt(const pv_model *inputs, eq_problem *problem, const st_survey *surveys, st_strategy strategy,
                        eq_gap *gap)
{
    tirx_arena arena = {0};
    st_machine m = {inputs->ctx,      &arena,
                    problem->builder, inputs,
                    strategy,         problem->restated,
                    surveys,          .work_limit = sym_work(inputs->ctx) + WORK_OF_AN_ATTEMPT};
    if (inputs->unsupported)
        st_fail(&m, inputs->unsupported_at, NULL, "%s", inputs->unsupported);
    else
        st_make_arguments(&m);
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES && !m.gap.reason; side++)
        run_side(&m, side);
    if (!m.gap.reason) {
        m.guard = sym_bool(m.ctx, true);
        st_part(&m, &(st_meeting){.end = m.trace.count});
        st_compare_results(&m);
        st_check_pools(&m);
        st_step(&m, NULL);
    }
    *gap = m.gap;
    if (gap->reason) {
        gap->reason = tirx_arena_printf(&problem->arena, "%s", gap->reason);
        add_lead(&m, problem);
    }
    st_facts_free(m.facts);
    tirx_map *shared[] = {&m.entries, &m.operations, &m.definitions, &m.unwritten, &m.general_forms, &m.signs};
    for (size_t i = 0; i < TIRX_COUNT(shared); i++)
        tirx_map_free(shared[i]);
    tirx_arena_free(&arena);
    return m.hopes;
}

/* The next strategy that could make a difference, if there is one. */
static bool escalate(st_strategy *strategy, st_hopes hopes)
{
    if (hopes.pruning && !strategy->prunes)
        return strategy->prunes = true;
    if (hopes.rolling && strategy->unrolls == ST_UNROLL_UNMATCHED) {
        strategy->unrolls = ST_UNROLL_NONE;
        return true;
    }
    if ((hopes.unrolling || hopes.rolling) && strategy->unrolls != ST_UNROLL_ALL) {
        strategy->unrolls = ST_UNROLL_ALL;
        return true;
    }
    return false;
}

bool eq_prove_in_step(eq_stepper *stepper, eq_problem *problem, eq_gap *gap)
{
    st_survey surveys[EQ_SIDES] = {0};
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES; side++)
        st_survey_program(problem->restated[side], &surveys[side]);
    st_strategy strategy = {.unrolls = ST_UNROLL_UNMATCHED, .effort = SYM_QUICK};
    eq_gap latest;
    st_hopes first = attempt(inputs_of(stepper), problem, surveys, strategy, gap), hopes = first;
    for (latest = *gap; latest.reason && escalate(&strategy, hopes);)
        hopes = attempt(inputs_of(stepper), problem, surveys, strategy, &latest);
    if (latest.reason && first.effort)
        attempt(inputs_of(stepper), problem, surveys, (st_strategy){first.pruning, ST_UNROLL_UNMATCHED, SYM_THOROUGH},
                &latest);
    for (eq_side side = EQ_BEFORE; side < EQ_SIDES; side++) {
        tirx_map_free(&surveys[side].allocations);
        tirx_map_free(&surveys[side].views);
        tirx_map_free(&surveys[side].loops);
        tirx_map_free(&surveys[side].multiplied);
    }
    *gap = latest.reason ? *gap : latest;
    return !latest.reason;
}
