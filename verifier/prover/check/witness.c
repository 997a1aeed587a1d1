/* From a model of a fault to the smallest input on which the interpreter shows it. The model may rest on values that
 * no run produces, so where the interpreter disagrees, other data and larger sizes are tried. */
#include "check.h"

#include "../model/signals.h"
#include "verifier/input_options.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS_TO_START = 2000,
    SHORT_RUN = 200000,
    LONG_RUN = 4000000,
    ENOUGH_AGREEMENTS = 18,
    SMALL = 64,
    SMALL_FLOORS = 5
};

typedef struct {
    pv_checker *checker;
    pv_suspect *suspect;
    pv_replay_budget *budget;
    tirx_report shown;  /* The suspect's fault, from the latest run that had it. */
    tirx_report others; /* Errors that a run showed while it was looking for this one. */
    int agreements;     /* Runs in which the suspect's two stores raced, but with one value. */
    bool is_steered;    /* By the data. */
    int64_t nodes;      /* Of the function, which each run compiles again. */
    int64_t longest;    /* The steps of the longest run on the latest model. */
    struct {
        sym_ref formula;
        const sym_model *model;
        int64_t work;
    } first; /* The suspect's own model, once it is shrunk. */
} replay;

static bool same_start(tirx_span a, tirx_span b)
{
    return a.line == b.line && a.file && b.file && strcmp(a.file, b.file) == 0;
}

static bool points_at(const tirx_finding *finding, const pv_place *place)
{
    tirx_span span = tirx_span_of(place->node);
    bool found = same_start(finding->primary.span, span);
    TIRX_EACH (i, finding->related)
        found |= same_start(finding->related.items[i].span, span);
    return found;
}

bool pv_concerns(const tirx_finding *finding, const pv_suspect *suspect)
{
    return finding->rule == suspect->rule && points_at(finding, suspect->place) &&
           (!suspect->other || points_at(finding, suspect->other));
}

/* One report per cause: the same rule on the same lines is the same finding. */
static void add_unless_known(tirx_report *report, const tirx_finding *finding)
{
    TIRX_EACH (i, report->findings) {
        const tirx_finding *known = &report->findings.items[i];
        if (known->rule == finding->rule && same_start(known->primary.span, finding->primary.span))
            return;
    }
    tirx_report_add(report, finding);
}

typedef enum { MISSED, SHOWN, TOO_LONG, HOPELESS } outcome;

static bool take_findings(replay *state, const tirx_report *seen)
{
    pv_suspect harmless = *state->suspect;
    harmless.rule = TIRX_RULE_SAME_VALUE_RACE;
    bool is_shown = false;
    TIRX_EACH (i, seen->findings) {
        const tirx_finding *finding = &seen->findings.items[i];
        bool is_error = finding->severity == TIRX_SEVERITY_ERROR && finding->rule != TIRX_RULE_INVALID_LAUNCH;
        if (!is_shown && (pv_concerns(finding, state->suspect) || (is_error && state->suspect->has_many_forms))) {
            tirx_report_free(&state->shown);
            tirx_report_add(&state->shown, finding);
            is_shown = true;
        } else if (state->suspect->rule == TIRX_RULE_DATA_RACE && pv_concerns(finding, &harmless)) {
            state->agreements++;
            if (!state->shown.findings.count)
                tirx_report_add(&state->shown, finding);
        } else if (is_error) {
            /* A launch that fails on one input only puts that input outside the assumptions. */
            add_unless_known(&state->others, finding);
        }
    }
    return is_shown;
}

static outcome run_for(replay *state, tirx_input input, int64_t steps)
{
    const pv_model *model = state->checker->model;
    if (state->budget->steps <= 0 || state->agreements >= ENOUGH_AGREEMENTS)
        return HOPELESS;
    tirx_ctx ctx = {0};
    tirx_report seen = {0};
    int64_t left = 0;
    input.max_steps = steps;
    input.steps_left = &left;
    input.strict_ptx = model->strict_ptx;
    tirx_run_end end = tirx_interpret(&ctx, model->function, model->module, &input, &seen);
    state->budget->steps -= (state->nodes > STEPS_TO_START ? state->nodes : STEPS_TO_START) + steps - left;
    state->longest = steps - left > state->longest ? steps - left : state->longest;
    outcome result = take_findings(state, &seen) ? SHOWN : end == TIRX_RUN_OUT_OF_STEPS ? TOO_LONG : MISSED;
    tirx_report_free(&seen);
    tirx_ctx_clear(&ctx);
    return result;
}

/* Lowers each size in turn for as long as the fault shows. Small sizes run fast, so it bisects from below. */
static void shrink_by_running(replay *state, tirx_input input, int64_t steps)
{
    TIRX_EACH (i, input.scalars) {
        int64_t *size = &input.scalars.items[i].value;
        int64_t high = *size;
        for (int64_t low = 0; low < high && tirx_dtype_is_integer(tirx_dtype_of(input.scalars.items[i].var));) {
            *size = low + (low < (high - low) / 2 ? low : (high - low) / 2);
            if (run_for(state, input, steps) == SHOWN)
                high = *size;
            else
                low = *size + 1;
        }
        *size = high;
    }
}

/* Leaves the float parameters to the fill, since a model knows nothing of what arithmetic makes of them. */
static void drop_floats(tirx_input *input)
{
    size_t kept = 0;
    TIRX_EACH (i, input->scalars)
        if (!tirx_dtype_is_float(tirx_dtype_of(input->scalars.items[i].var)) || input->scalars.items[i].value)
            input->scalars.items[kept++] = input->scalars.items[i];
    input->scalars.count = kept;
}

static bool has_fixed_sizes(const pv_model *model)
{
    TIRX_EACH (i, model->inputs)
        if (sym_is_const(model->inputs.items[i].term))
            return true;
    return false;
}

static bool is_small(const pv_model *events, const sym_model *model)
{
    TIRX_EACH (i, events->inputs)
        if (!tirx_dtype_is_float(tirx_dtype_of(events->inputs.items[i].var)) &&
            sym_evaluate(model, events->inputs.items[i].term) > SMALL)
            return false;
    return true;
}

typedef struct {
    bool is_guessed; /* The sizes may be larger than the fault needs. */
    bool is_focused; /* It leaves out every iteration that it can. */
    int64_t steps;
} run_plan;

static outcome run_variant(replay *state, tirx_input input, run_plan plan)
{
    outcome result = run_for(state, input, plan.steps);
    if (result == SHOWN && plan.is_guessed && !input.blocks.count && !has_fixed_sizes(state->checker->model))
        shrink_by_running(state, input, plan.steps);
    return result;
}

/* Which role runs ahead, and when copies land, can decide whether a pipeline goes wrong. */
static outcome run_with_other_schedules(replay *state, tirx_input input, run_plan plan)
{
    static const uint64_t schedules[] = {2, 3, 6};
    outcome result = MISSED;
    input.fill = TIRX_FILL_ASCENDING;
    for (size_t i = 0; result == MISSED && i < TIRX_COUNT(schedules); i++) {
        input.seed = schedules[i];
        result = run_variant(state, input, plan);
    }
    return result;
}

/* Whether the contents of a tensor, or a float, can decide a branch or an address. */
static bool is_steered_by_data(const pv_model *model)
{
    bool is_steered = model->unsupported != NULL;
    TIRX_EACH (i, model->roots)
        is_steered |= model->roots.items[i]->is_param && model->roots.items[i]->feeds;
    TIRX_EACH (i, model->inputs)
        is_steered |= tirx_dtype_is_float(tirx_dtype_of(model->inputs.items[i].var));
    return is_steered;
}

/* Where data steer nothing, a fill only brings another schedule, which a long run is not repeated for, or makes racing
 * stores differ. */
static bool is_worth_trying(const replay *state, tirx_fill fill)
{
    return state->is_steered || fill == TIRX_FILL_ZEROS || state->agreements ||
           (fill == TIRX_FILL_RANDOM && state->longest <= SHORT_RUN);
}

/* The plainest data first, so that the replay command is short. */
static outcome run_with_each_fill(replay *state, const sym_model *model, run_plan plan)
{
    static const tirx_fill fills[] = {TIRX_FILL_ZEROS,    TIRX_FILL_ASCENDING, TIRX_FILL_RANDOM,
                                      TIRX_FILL_NEGATIVE, TIRX_FILL_ONES,      TIRX_FILL_DESCENDING};
    tirx_input input = pv_input_of(state->checker->model, state->suspect, model, plan.is_focused);
    outcome result = MISSED;
    /* On a small input, a run may be long only because its data form a cycle. */
    bool may_cycle = state->is_steered && plan.steps == SHORT_RUN && !plan.is_guessed && !plan.is_focused &&
                     is_small(state->checker->model, model);
    for (size_t i = 0; (result == MISSED || (result == TOO_LONG && may_cycle)) && i < 2 * TIRX_COUNT(fills); i++) {
        if (i == 2 && plan.is_guessed)
            drop_floats(&input);
        tirx_input variant = input;
        variant.fill = fills[i / 2];
        variant.seed = variant.fill == TIRX_FILL_RANDOM;
        variant.cells.count = i % 2 ? input.cells.count : 0;
        bool is_new = (i % 2 == 0 || input.cells.count) && is_worth_trying(state, variant.fill);
        outcome now = is_new ? run_variant(state, variant, plan) : MISSED;
        result = now == MISSED ? result : now;
    }
    if (result == MISSED && state->checker->protocols.count && (!plan.is_guessed || state->longest <= SHORT_RUN))
        result = run_with_other_schedules(state, input, plan);
    /* Some faults take many elements like those that the model names. */
    size_t named = input.cells.count;
    pv_spread_cells(&input);
    tirx_input alike = input;
    alike.cells.items += named;
    alike.cells.count -= named;
    if (result == MISSED && alike.cells.count)
        result = run_variant(state, alike, plan);
    tirx_input_free(&input);
    return result;
}

/* A longer run shows nothing more of a loop that may not end. */
static bool may_run_long(const replay *state)
{
    const pv_suspect *suspect = state->suspect;
    return !state->others.findings.count && suspect->rule != TIRX_RULE_UNSUPPORTED &&
           (suspect->rule != TIRX_RULE_DEADLOCK || suspect->has_many_forms);
}

/* The interpreter goes on after a fault, so short runs come first. */
static outcome run_model(replay *state, const sym_model *model, bool is_guessed)
{
    state->longest = 0;
    outcome result = run_with_each_fill(state, model, (run_plan){is_guessed, false, SHORT_RUN});
    const run_plan plans[] = {
        {is_guessed, true, SHORT_RUN}, {is_guessed, false, LONG_RUN}, {is_guessed, true, LONG_RUN}};
    size_t first = is_small(state->checker->model, model);
    for (size_t i = first; result == TOO_LONG && may_run_long(state) && i < TIRX_COUNT(plans); i++) {
        outcome now = run_with_each_fill(state, model, plans[i]);
        result = now == MISSED && plans[i].is_focused ? result : now;
    }
    return result;
}

static sym_refs sizes_of(const pv_model *model)
{
    sym_refs sizes = {0};
    TIRX_EACH (i, model->inputs)
        if (model->inputs.items[i].term->kind == SYM_VAR &&
            !tirx_dtype_is_float(tirx_dtype_of(model->inputs.items[i].var)))
            TIRX_PUSH(sizes, model->inputs.items[i].term);
    return sizes;
}

static sym_ref has_sizes_of(sym_ctx *ctx, const sym_model *model, const sym_refs *sizes)
{
    sym_ref same = sym_bool(ctx, true);
    TIRX_EACH (i, *sizes)
        same = sym_and(ctx, same, sym_eq(ctx, sizes->items[i], sym_const(ctx, sym_evaluate(model, sizes->items[i]))));
    return same;
}

/* The smallest sizes, and for those the earliest blocks and iterations and the smallest data. */
static const sym_model *shrink(const replay *state, sym_ref formula, const sym_model *model, const sym_refs *sizes)
{
    sym_ctx *ctx = state->checker->ctx;
    const pv_suspect *suspect = state->suspect;
    model = sym_minimize(ctx, formula, model, sizes->items, sizes->count);
    formula = sym_and(ctx, formula, has_sizes_of(ctx, model, sizes));
    sym_refs details = {0};
    pv_terms counters = {0};
    pv_add_counters(&counters, suspect->place->loop, NULL);
    TIRX_EACH (i, counters) {
        TIRX_PUSH(details, counters.items[i]);
        TIRX_PUSH(details, pv_at(ctx, suspect->other_at, counters.items[i]));
    }
    sym_list applications = sym_model_applications(model);
    TIRX_EACH (i, applications)
        if (pv_contents_of(applications.items[i]) && !tirx_dtype_is_float(pv_contents_of(applications.items[i])->dtype))
            TIRX_PUSH(details, applications.items[i]);
    TIRX_EACH (i, details) {
        sym_int value = sym_evaluate(model, details.items[i]);
        if (value < -SMALL || value > SMALL)
            model = sym_minimize(ctx, formula, model, &details.items[i], 1);
        value = sym_evaluate(model, details.items[i]);
        value = value < 0 ? -value : value;
        formula =
            sym_and(ctx, formula,
                    sym_between(ctx, value < SMALL ? -SMALL : -value, details.items[i], value < SMALL ? SMALL : value));
    }
    free(details.items);
    return model;
}

/* A floor for the first size, and how much higher it is for each next one. */
typedef struct {
    int first, rise;
} staircase;

/* Adds to `formula` that each size is at least its floor, where that is possible, and finds a model. With the sizes
 * near that, a question that was too hard may be easy. */
static const sym_model *model_from(replay *state, sym_ref *formula, const sym_refs *sizes, staircase floors)
{
    sym_ctx *ctx = state->checker->ctx;
    sym_effort effort = state->checker->effort == SYM_QUICK ? SYM_GLANCE : SYM_QUICK;
    const sym_model *model = NULL;
    sym_ref small = *formula;
    TIRX_EACH (i, *sizes)
        small = sym_and(ctx, small, sym_between(ctx, -floors.first, sizes->items[i], (sym_int)4 * floors.first));
    sym_answer answer = sym_solve(ctx, small, effort, &model);
    if (answer == SYM_SAT)
        *formula = small;
    for (size_t i = 0; answer != SYM_UNKNOWN && i < sizes->count; i++) {
        sym_ref size = sizes->items[i];
        sym_int least = floors.first + floors.rise * (sym_int)(i % 4);
        sym_ref larger =
            sym_and(ctx, *formula, sym_le(ctx, sym_const(ctx, least < size->high ? least : size->high), size));
        if (sym_solve(ctx, larger, effort, &model) == SYM_SAT)
            *formula = larger;
    }
    return model;
}

/* Following an uninitialized value to its use is hard for the solver and easy for the interpreter, so the smallest
 * inputs on which anything uninitialized is read at all are tried first. */
static const sym_model *replay_unwritten_reads(replay *state, const sym_refs *sizes)
{
    enum { MAX_READS = 4 };
    const pv_model *events = state->checker->model;
    for (size_t i = 0, tried = 0; i < events->markers.count && tried < MAX_READS; i++) {
        const pv_marker *marker = events->markers.items[i];
        const sym_model *model = NULL;
        if (!marker->is_live || !marker->read ||
            sym_solve(events->ctx, marker->unwritten, SYM_QUICK, &model) != SYM_SAT)
            continue;
        tried++;
        model = shrink(state, marker->unwritten, model, sizes);
        if (run_model(state, model, false) == SHOWN)
            return model;
    }
    return NULL;
}

/* A model with sizes from `least` up: of the fault while the solver has work to spare, and else of any input. */
static const sym_model *larger_model(replay *state, const sym_refs *sizes, staircase least)
{
    sym_ctx *ctx = state->checker->ctx;
    uint64_t start = sym_work(ctx);
    sym_ref formula = state->suspect->formula;
    const sym_model *model = state->budget->work > 0 ? model_from(state, &formula, sizes, least) : NULL;
    if (!model) {
        formula = state->checker->model->accepted;
        model = model_from(state, &formula, sizes, least);
    }
    bool is_known = model && formula == state->first.formula; /* The floors have added nothing. */
    model = is_known ? state->first.model : model ? shrink(state, formula, model, sizes) : NULL;
    state->budget->work -= (int64_t)(sym_work(ctx) - start) + (is_known ? state->first.work : 0);
    return model;
}

/* A protocol whose proof broke off says nothing of where its fault is, so this tries inputs until each of its
 * steps has run on one. */
static const sym_model *replay_each_branch(replay *state, const sym_refs *sizes)
{
    enum { MAX_INPUTS = 6, A_FEW_TRIPS = 5 };
    sym_ctx *ctx = state->checker->ctx;
    const pv_launch *launch = state->suspect->place->launch;
    sym_ref tried = sym_bool(ctx, false);
    for (size_t i = 0, inputs = 0; launch && i < launch->signals.count && inputs < MAX_INPUTS; i++) {
        sym_ref runs = sym_and(ctx, state->checker->model->accepted, launch->signals.items[i]->place.guard);
        if (sym_solve(ctx, sym_and(ctx, runs, tried), SYM_GLANCE, NULL) != SYM_UNSAT)
            continue;
        inputs++;
        const sym_model *model = model_from(state, &runs, sizes, (staircase){A_FEW_TRIPS, 0});
        if (!model)
            continue;
        model = shrink(state, runs, model, sizes);
        tirx_input input = pv_input_of(state->checker->model, state->suspect, model, false);
        run_plan plan = {true, false, LONG_RUN / 2};
        outcome result = run_variant(state, input, plan);
        result = result == MISSED ? run_with_other_schedules(state, input, plan) : result;
        tirx_input_free(&input);
        if (result == SHOWN)
            return model;
        tried = sym_or(ctx, tried, has_sizes_of(ctx, model, sizes));
    }
    return NULL;
}

/* Only a count in 16 bits is worth a run long enough to fill it. */
static bool has_short_value(const replay *state)
{
    sym_refs applications = {0};
    sym_collect(state->checker->ctx, state->suspect->formula, SYM_APP, &applications);
    bool found = false;
    TIRX_EACH (i, applications)
        found |= applications.items[i]->high - applications.items[i]->low == UINT16_MAX;
    free(applications.items);
    return found;
}

static const sym_model *search(replay *state, const sym_refs *sizes)
{
    /* Many faults need sizes that differ. */
    static const staircase floors[] = {{1, 0}, {2, 1}, {4, -1}, {5, 0}, {37, 2}, {300, -7}, {1100, 0}, {70000, 0}};
    const pv_suspect *suspect = state->suspect;
    const sym_model *model =
        suspect->rule == TIRX_RULE_UNINITIALIZED_READ ? replay_unwritten_reads(state, sizes) : NULL;
    /* The first attempt has been deep into one input, so the second starts broad. */
    if (suspect->has_many_forms && state->checker->effort == SYM_THOROUGH && pv_has_broken_protocol(state->checker))
        model = replay_each_branch(state, sizes);
    outcome result = model ? SHOWN : MISSED;
    if (!model && suspect->model && !state->others.findings.count) {
        uint64_t start = sym_work(state->checker->ctx);
        model = suspect->is_undecided ? suspect->model : shrink(state, suspect->formula, suspect->model, sizes);
        state->first.formula = suspect->is_undecided ? NULL : suspect->formula;
        state->first.model = model;
        state->first.work = (int64_t)(sym_work(state->checker->ctx) - start);
        if (!suspect->is_undecided || is_small(state->checker->model, model))
            result = run_model(state, model, suspect->is_undecided);
    }
    size_t rounds = verifier_is_warning(suspect->rule) ? 0
                    : sizes->count                     ? TIRX_COUNT(floors) - !has_short_value(state)
                                                       : 1;
    /* A second attempt may yet prove what the solver gave up on. */
    if (suspect->is_undecided && state->checker->effort == SYM_QUICK && rounds > SMALL_FLOORS)
        rounds = SMALL_FLOORS;
    for (size_t i = 0; i < rounds && (result == MISSED || (result == TOO_LONG && !i)) && !state->others.findings.count;
         i++) {
        model = larger_model(state, sizes, floors[i]);
        result = model ? run_model(state, model, true) : MISSED;
        /* Hundreds of everything were not enough, and what is larger still costs many times as much. */
        if (i >= SMALL_FLOORS && state->longest > SHORT_RUN && !has_short_value(state))
            break;
    }
    state->suspect->stores_agree = result != SHOWN && state->agreements;
    return result == SHOWN ? model : NULL;
}

static bool count_node(const tirx_node *node, void *count)
{
    (void)node;
    ++*(int64_t *)count;
    return true;
}

const sym_model *pv_replay(pv_checker *checker, pv_suspect *suspect, pv_replay_budget *budget, tirx_report *report)
{
    replay state = {.checker = checker, .suspect = suspect, .budget = budget};
    state.is_steered = is_steered_by_data(checker->model);
    tirx_walk(checker->model->function, count_node, &state.nodes);
    sym_refs sizes = sizes_of(checker->model);
    const sym_model *model = budget->steps > 0 ? search(&state, &sizes) : NULL;
    if (state.shown.findings.count)
        add_unless_known(report, &state.shown.findings.items[0]);
    /* What stood in the way of this fault is a real one, and perhaps its cause. */
    bool has_error = false;
    TIRX_EACH (i, report->findings)
        has_error |= report->findings.items[i].severity == TIRX_SEVERITY_ERROR;
    if (!has_error && state.others.findings.count)
        add_unless_known(report, &state.others.findings.items[0]);
    tirx_report_free(&state.shown);
    tirx_report_free(&state.others);
    free(sizes.items);
    return model;
}
