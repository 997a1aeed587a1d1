/* Replaying what an unfolding suspects. Its kernels are large and their sizes mostly fixed, so there are few runs, each
 * of one cluster, and they differ in the schedule. */
#include "unfold.h"

#include "verifier/input_options.h"

#include <stdlib.h>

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

void uf_replay(pv_checker *checker, const pv_suspect *suspect, int64_t *steps, tirx_report *report)
{
    static const struct {
        uint64_t seed;
        tirx_fill fill;
    } trials[] = {{0, TIRX_FILL_ZEROS},     {1, TIRX_FILL_RANDOM}, {2, TIRX_FILL_ASCENDING},
                  {3, TIRX_FILL_ASCENDING}, {4, TIRX_FILL_ONES},   {6, TIRX_FILL_RANDOM}};
    const pv_model *events = checker->model;
    const sym_model *model = smallest(checker, suspect);
    if (!model)
        return;
    tirx_input input = pv_input_of(events, suspect, model, true);
    input.strict_ptx = events->strict_ptx;
    input.steps_left = steps;
    bool is_shown = false;
    for (size_t i = 0; !is_shown && *steps > 0 && i < TIRX_COUNT(trials); i++) {
        tirx_ctx ctx = {0};
        tirx_report seen = {0};
        input.seed = trials[i].seed;
        input.fill = trials[i].fill;
        input.max_steps = *steps;
        tirx_interpret(&ctx, events->function, events->module, &input, &seen);
        const tirx_finding *finding = best_of(&seen, suspect);
        if (finding)
            tirx_report_add(report, finding);
        is_shown = finding;
        tirx_report_free(&seen);
        tirx_ctx_clear(&ctx);
    }
    tirx_input_free(&input);
}
