/* Replaying what an unfolding suspects. Its kernels are large and their sizes mostly fixed, so there are few runs, each
 * of one cluster or two, and they differ in the schedule. */
#include "../../interp/trial.h"
#include "unfold.h"

#include "verifier/input_options.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_CELLS = 4096,
    STEPS_TO_START = 20000,
    USUAL_TRIALS = 6, /* Those after them are for as long as all together have taken less than this: */
    STEPS_FOR_RARE_SCHEDULES = 12000000,
};

/* docs/interpreter.md says what the first five seeds do. The others rank the warps at random, and 31 elects lane 0. */
static const struct {
    uint64_t seed;
    tirx_fill fill;
} trials[] = {{0, TIRX_FILL_ZEROS},  {1, TIRX_FILL_RANDOM},     {2, TIRX_FILL_ASCENDING}, {3, TIRX_FILL_ZEROS},
              {4, TIRX_FILL_ONES},   {6, TIRX_FILL_RANDOM},     {31, TIRX_FILL_ZEROS},    {5, TIRX_FILL_ASCENDING},
              {9, TIRX_FILL_RANDOM}, {12, TIRX_FILL_ASCENDING}, {7, TIRX_FILL_ZEROS},     {8, TIRX_FILL_RANDOM}};

/* The smallest sizes, and for those the first cluster. */
static const sym_model *smallest(pv_checker *checker, const pv_suspect *suspect)
{
    const sym_model *model = suspect->model;
    if (!model || suspect->is_undecided)
        return model;
    sym_refs terms = {0};
    TIRX_EACH (i, checker->model->inputs)
        if (!tirx_dtype_is_float(tirx_dtype_of(checker->model->inputs.items[i].var)))
            TIRX_PUSH(terms, checker->model->inputs.items[i].term);
    for (int axis = 0; suspect->place->launch && axis < 3; axis++)
        TIRX_PUSH(terms, suspect->place->launch->block[axis]);
    model = sym_minimize(checker->ctx, suspect->formula, model, terms.items, terms.count);
    free(terms.items);
    return model;
}

/* The finding about the suspect if there is one, and else the first error. */
static const tirx_finding *best_of(const tirx_report *seen, const pv_suspect *suspect)
{
    const tirx_finding *best = NULL;
    TIRX_EACH (i, seen->findings) {
        const tirx_finding *finding = &seen->findings.items[i];
        if (finding->severity != TIRX_SEVERITY_ERROR || finding->rule == TIRX_RULE_INVALID_LAUNCH)
            continue;
        if (pv_concerns(finding, suspect))
            return finding;
        best = best ? best : finding;
    }
    return best;
}

static void add_cluster(sym_ctx *ctx, const sym_model *model, const pv_launch *launch, const pv_instance *at,
                        tirx_input *input)
{
    tirx_input_block block = {launch->index, {0}};
    sym_int blocks = 1;
    for (int axis = 0; axis < 3; axis++) {
        block.index[axis] = (int64_t)sym_evaluate(model, pv_at(ctx, at, launch->block[axis]));
        blocks *= sym_evaluate(model, launch->grid_dim[axis]);
    }
    if (blocks > 1 &&
        (!input->blocks.count || memcmp(input->blocks.items->index, block.index, sizeof block.index) != 0))
        TIRX_PUSH(input->blocks, block);
}

/* It names every element that the model does, since the preconditions may be about many. */
static tirx_input input_of(const pv_model *events, const pv_suspect *suspect, const sym_model *model)
{
    tirx_input input = pv_whole_input_of(events, model, MAX_CELLS);
    if (suspect->place->launch)
        add_cluster(events->ctx, model, suspect->place->launch, NULL, &input);
    if (suspect->place->launch && suspect->other_at)
        add_cluster(events->ctx, model, suspect->place->launch, suspect->other_at, &input);
    input.strict_ptx = events->strict_ptx;
    return input;
}

/* Returns whether another schedule or other data are worth a run. */
static bool try_input(const interp_subject *code, const tirx_input *input, const pv_suspect *suspect, int64_t *steps,
                      tirx_report *report)
{
    interp_trial *trial = interp_try(code, input, (interp_setting){.seeks_error = true});
    *steps -= STEPS_TO_START + interp_summary_of(trial).steps;
    tirx_report seen = {0};
    interp_report_findings(trial, &seen);
    const tirx_finding *finding = best_of(&seen, suspect);
    if (finding)
        tirx_report_add(report, finding);
    tirx_report_free(&seen);
    interp_trial_free(trial);
    return !finding;
}

void uf_replay(pv_checker *checker, const pv_suspect *suspect, int64_t *steps, tirx_report *report)
{
    const pv_model *events = checker->model;
    const sym_model *model = *steps > 0 ? smallest(checker, suspect) : NULL;
    if (!model)
        return;
    interp_subject *code = interp_subject_new(events->function, events->module);
    tirx_input input = input_of(events, suspect, model);
    int64_t rare_until = *steps - STEPS_FOR_RARE_SCHEDULES;
    for (size_t i = 0; i < TIRX_COUNT(trials) && *steps > 0 && (i < USUAL_TRIALS || *steps > rare_until); i++) {
        input.seed = trials[i].seed;
        input.fill = trials[i].fill;
        input.max_steps = *steps / 2 + 1; /* A schedule that takes long must leave room for the others. */
        if (!try_input(code, &input, suspect, steps, report))
            break;
    }
    tirx_input_free(&input);
    interp_subject_free(code);
}
