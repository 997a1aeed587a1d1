/* From a function to a verdict, by unfolding its launches. */
#include "../verdict.h"
#include "unfold.h"

enum { STEPS_FOR_REPLAYS = 80000000, WORK_OF_A_COSTLY_ATTEMPT = 15000000, WORK_FOR_ANY_ATTEMPT = 200000 };

typedef struct {
    const tirx_node *function, *module;
    const tirx_verify_options *options;
    bool wants_all;
    int64_t steps; /* Those that are left for replays. */
    uint64_t work, next_limit;
    bool may_gain_by_another, lacks_identities;
} task;

static tirx_status attempt(tirx_ctx *ctx, task *t, bool is_first, tirx_report *report)
{
    uf_result result = {.builder.ctx = &(tirx_ctx){0},
                        .may_generalize = is_first,
                        .identifies = t->lacks_identities,
                        .max_work = t->next_limit};
    pv_hints hints = {.run_launch = uf_unfold_launch, .data = &result};
    pv_model model;
    pv_model_build(&model, t->function, t->module, t->options, &hints, NULL);
    tirx_status status = pv_check_inputs_exist(ctx, &model);
    pv_checker checker;
    pv_checker_start(&checker, &model, SYM_THOROUGH);
    checker.goes_on = t->wants_all;
    uf_add_suspects(&checker, &result);
    pv_check_everything(&checker);
    if (checker.has_new_hints && !model.unsupported) { /* The checker has stopped halfway. */
        model.unsupported = "what the host does here is not modelled beside a kernel of this kind";
        model.unsupported_at = t->function;
    }
    t->lacks_identities = is_first && result.lacks_identities && result.failures.count && !result.has_generalized;
    for (size_t i = 0;
         !t->lacks_identities && i < checker.suspects.count && !pv_count_findings(report, TIRX_SEVERITY_ERROR); i++)
        if (!verifier_is_warning(checker.suspects.items[i].rule))
            uf_replay(&checker, &checker.suspects.items[i], &t->steps, report);
    report->verdict = status == TIRX_OK ? pv_conclude(&checker, report) : TIRX_UNKNOWN;
    bool has_said_so = report->verdict == TIRX_UNKNOWN && (model.unsupported || sym_exhausted(model.ctx));
    if (status == TIRX_OK && t->wants_all && report->verdict != TIRX_PROVED && !has_said_so)
        pv_report_the_rest(&checker, result.failures.count, report);
    pv_add_assumptions(report, &model);
    t->work += sym_work(model.ctx) + result.work;
    t->next_limit = result.has_generalized ? WORK_FOR_ANY_ATTEMPT + 4 * result.work : 0;
    t->may_gain_by_another = result.has_generalized && t->work < WORK_OF_A_COSTLY_ATTEMPT;
    pv_checker_free(&checker);
    sym_ctx_free(model.ctx);
    tirx_builder_free(&result.builder);
    tirx_ctx_clear(result.builder.ctx);
    tirx_map_free(&hints.handed);
    return status;
}

/* A generalized state covers some that cannot occur, so a loop with a small bound may yet be followed to its end. */
tirx_status uf_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                      const tirx_verify_options *options, bool wants_all, uint64_t *work, tirx_report *report)
{
    task t = {function, module, options, wants_all, .steps = STEPS_FOR_REPLAYS};
    tirx_status status = attempt(ctx, &t, true, report);
    bool replaces = t.lacks_identities;
    if (status == TIRX_OK && report->verdict == TIRX_UNKNOWN && (replaces || t.may_gain_by_another)) {
        tirx_report second = {0};
        status = attempt(ctx, &t, false, &second);
        replaces |= second.verdict != TIRX_UNKNOWN;
        tirx_report_free(replaces ? report : &second);
        *report = replaces ? second : *report;
    }
    *work += t.work;
    return status;
}
