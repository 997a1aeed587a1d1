/* What would make a fault go away. Nothing is suggested before it has been proved to work. */
#include "check.h"

#include <stdlib.h>

enum { MAX_TRIALS = 5, MAX_MODULI = 4, MAX_FULL_CHECKS = 3, WORK_FOR_BARRIERS = 400000 };

static bool has_errors(const pv_checker *checker)
{
    return pv_count_errors(checker) || checker->has_new_hints || checker->model->unsupported ||
           sym_exhausted(checker->ctx);
}

/* Whether all threads reach the barrier, and with it the two places no longer race. */
static bool barrier_helps(pv_checker *asker, const tirx_verify_options *options, const pv_suspect *race,
                          pv_trial_barrier trial)
{
    const pv_model *original = asker->model;
    pv_model model;
    pv_checker checker;
    pv_model_build(&model, original->function, original->module, options, original->hints, &trial);
    pv_checker_start(&checker, &model, SYM_QUICK);
    checker.stops_early = true;
    checker.race_between[0] = race->place->node;
    checker.race_between[1] = race->other->node;
    pv_check_barriers(&checker);
    pv_check_protocols(&checker);
    pv_check_races(&checker);
    bool helps = !has_errors(&checker);
    asker->trial_work += sym_work(model.ctx);
    pv_checker_free(&checker);
    sym_ctx_free(model.ctx);
    return helps;
}

static bool encloses(const tirx_node *stmt, const pv_path *path)
{
    while (path && path->stmt != stmt)
        path = path->parent;
    return path != NULL;
}

/* Before the later access or a statement around it, outermost first; then at the end of each loop around both. */
static size_t list_trials(const pv_suspect *race, pv_trial_barrier *trials)
{
    const pv_path *earlier = race->place->path;
    const pv_path *later = race->other->path;
    const tirx_node *launch = race->place->launch->node;
    const tirx_node *before[2] = {NULL, NULL};
    for (const pv_path *path = later; path && !encloses(path->stmt, earlier); path = path->parent) {
        before[1] = before[0];
        before[0] = path->stmt;
    }
    size_t count = 0;
    for (const pv_path *path = later; path && path->stmt != launch && count + 2 < MAX_TRIALS; path = path->parent)
        if ((path->stmt->kind == TIRX_FOR || path->stmt->kind == TIRX_WHILE) && encloses(path->stmt, earlier))
            trials[count++] = (pv_trial_barrier){path->stmt, true};
    for (int i = 0; i < 2 && before[i]; i++)
        trials[count++] = (pv_trial_barrier){before[i], false};
    return count;
}

static bool find_continue(const tirx_node *node, void *found)
{
    *(bool *)found |= node->kind == TIRX_CONTINUE;
    return !node->type;
}

static bool has_continue(const tirx_node *loop)
{
    bool found = false;
    tirx_walk(loop, find_continue, &found);
    return found;
}

static const char *suggest_barrier(pv_checker *checker, const tirx_verify_options *options, const pv_suspect *race,
                                   tirx_arena *arena)
{
    pv_trial_barrier trials[MAX_TRIALS];
    size_t count = race->place->launch ? list_trials(race, trials) : 0;
    for (size_t i = 0; i < count && checker->trial_work < WORK_FOR_BARRIERS; i++) {
        int line = tirx_span_of(trials[i].stmt).line;
        /* A `continue` would skip a barrier that is written at the end of the body. */
        if (!line || (trials[i].at_loop_end && has_continue(trials[i].stmt)) ||
            !barrier_helps(checker, options, race, trials[i]))
            continue;
        return tirx_arena_printf(arena, "a `T.cuda.cta_sync()` %s line %d removes this race",
                                 trials[i].at_loop_end ? "at the end of the loop on" : "before", line);
    }
    return NULL;
}

static void propose_multiples(sym_ctx *ctx, sym_ref formula, sym_ref size, sym_refs *conditions)
{
    enum { MAX_TILE = 1 << 16 };
    sym_int tiles[MAX_MODULI];
    size_t count = 0;
    sym_refs sums = {0};
    sym_collect(ctx, formula, SYM_SUM, &sums);
    TIRX_EACH (i, sums) {
        sym_linear linear = sym_summands(sums.items[i]);
        for (size_t j = 0; j < linear.count && count < MAX_MODULI && sym_depends(ctx, sums.items[i], &size, 1); j++) {
            sym_int tile = linear.coefficients[j] < 0 ? -linear.coefficients[j] : linear.coefficients[j];
            size_t at = 0;
            while (at < count && tiles[at] < tile)
                at++;
            if (tile < 2 || tile > MAX_TILE || (at < count && tiles[at] == tile))
                continue;
            for (size_t k = count++; k > at; k--)
                tiles[k] = tiles[k - 1];
            tiles[at] = tile;
        }
    }
    for (size_t i = 0; i < count; i++)
        TIRX_PUSH(*conditions, sym_eq(ctx, sym_mod_by(ctx, size, tiles[i]), sym_const(ctx, 0)));
    free(sums.items);
}

/* Conditions that just exclude the smallest witness. */
static sym_refs propose_conditions(const pv_model *model, const pv_suspect *suspect, const sym_model *witness)
{
    sym_ctx *ctx = model->ctx;
    sym_refs conditions = {0};
    TIRX_EACH (i, model->inputs) {
        sym_ref size = model->inputs.items[i].term;
        if (size->kind != SYM_VAR || !tirx_dtype_is_integer(tirx_dtype_of(model->inputs.items[i].var)))
            continue;
        sym_int value = sym_evaluate(witness, size);
        if (value > 2)
            TIRX_PUSH(conditions, sym_le(ctx, size, sym_const(ctx, value - 1)));
        if (value <= 0)
            TIRX_PUSH(conditions, sym_le(ctx, sym_const(ctx, value + 1), size));
        propose_multiples(ctx, suspect->formula, size, &conditions);
        TIRX_EACH (j, model->inputs) {
            sym_ref other = model->inputs.items[j].term;
            if (other->kind == SYM_VAR && tirx_dtype_is_integer(tirx_dtype_of(model->inputs.items[j].var)) &&
                value > sym_evaluate(witness, other))
                TIRX_PUSH(conditions, sym_le(ctx, size, other));
        }
    }
    return conditions;
}

static bool is_safe_given(pv_checker *checker, sym_ref condition)
{
    pv_checker trial = *checker;
    trial.given = condition;
    trial.stops_early = true;
    trial.suspects.count = trial.suspects.capacity = 0;
    trial.suspects.items = NULL;
    pv_lend_protocols(&trial);
    pv_check_everything(&trial);
    pv_lend_protocols(checker);
    return !has_errors(&trial);
}

/* Whether each value of the one size that breaks `condition` has the fault, with the other inputs of the witness. */
static bool is_necessary(pv_checker *checker, const pv_suspect *suspect, const sym_model *witness, sym_ref condition)
{
    sym_ctx *ctx = checker->ctx;
    sym_refs leaves = {0};
    sym_refs values = {0};
    sym_collect(ctx, suspect->formula, SYM_APP, &leaves);
    bool is_exact = leaves.count == 0;
    sym_collect(ctx, suspect->formula, SYM_VAR, &leaves);
    TIRX_EACH (i, leaves)
        TIRX_PUSH(values, sym_depends(ctx, condition, &leaves.items[i], 1)
                              ? leaves.items[i]
                              : sym_const(ctx, sym_evaluate(witness, leaves.items[i])));
    sym_ref fault = sym_substitute(ctx, suspect->formula, (sym_binding){leaves.items, values.items, leaves.count});
    free(leaves.items);
    free(values.items);
    return is_exact && pv_refute(checker, sym_and(ctx, sym_not(ctx, condition), sym_not(ctx, fault)));
}

static void find_safe_sizes(pv_checker *checker, const pv_suspect *suspect, const sym_model *witness,
                            tirx_finding *finding, tirx_arena *arena)
{
    sym_ctx *ctx = checker->ctx;
    sym_refs conditions = propose_conditions(checker->model, suspect, witness);
    sym_ref runs = suspect->place->guard;
    for (size_t i = 0, checks = 0; i < conditions.count && checks < MAX_FULL_CHECKS && !finding->safe_when; i++) {
        sym_ref condition = conditions.items[i];
        /* A condition under which the faulty line never runs is no help. */
        if (sym_solve(ctx, sym_and(ctx, suspect->formula, condition), SYM_GLANCE, NULL) != SYM_UNSAT ||
            sym_solve(ctx, sym_and(ctx, runs, condition), SYM_GLANCE, NULL) != SYM_SAT)
            continue;
        checks++;
        if (!is_safe_given(checker, condition))
            continue;
        tirx_text text = {0};
        sym_print(&text, condition);
        finding->safe_when = tirx_text_finish(&text, arena);
        finding->is_safe_only_then = is_necessary(checker, suspect, witness, condition);
    }
    free(conditions.items);
}

void pv_advise(pv_checker *checker, const tirx_verify_options *options, const pv_suspect *suspect,
               const sym_model *witness, tirx_finding *finding, tirx_arena *arena)
{
    if (checker->model->unsupported)
        return;
    find_safe_sizes(checker, suspect, witness, finding, arena);
    const char *help = suspect->rule == TIRX_RULE_DATA_RACE ? suggest_barrier(checker, options, suspect, arena) : NULL;
    finding->help = help ? help : finding->help;
}
