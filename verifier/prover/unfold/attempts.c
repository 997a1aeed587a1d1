/* From a function to a verdict, by unfolding its launches. */
#include "../verdict.h"
#include "unfold.h"

#include <stdlib.h> // XXX

enum { STEPS_FOR_REPLAYS = 400000000, WORK_OF_A_COSTLY_ATTEMPT = 15000000 };

typedef struct {
    const tirx_node *function, *module;
    const tirx_verify_options *options;
    bool wants_all;
    int64_t steps; /* Those that are left for replays. */
    uint64_t work;
} task;

static tirx_status attempt(tirx_ctx *ctx, task *t, bool *generalizes, tirx_report *report)
{
    uf_result result = {.builder.ctx = &(tirx_ctx){0}, .may_generalize = *generalizes};
    pv_hints hints = {.run_launch = uf_unfold_launch, .data = &result};
    pv_model model;
    pv_model_build(&model, t->function, t->module, t->options, &hints, NULL);
    tirx_status status = pv_check_inputs_exist(ctx, &model);
    pv_checker checker;
    pv_checker_start(&checker, &model, SYM_THOROUGH);
    checker.goes_on = t->wants_all;
    uf_add_suspects(&checker, &result);
    pv_check_everything(&checker);
    for (size_t i = 0; i < checker.suspects.count && !pv_count_findings(report, TIRX_SEVERITY_ERROR); i++)
        if (!verifier_is_warning(checker.suspects.items[i].rule))
            uf_replay(&checker, &checker.suspects.items[i], &t->steps, report);
    report->verdict = status == TIRX_OK ? pv_conclude(&checker, report) : TIRX_UNKNOWN;
    bool has_said_so = report->verdict == TIRX_UNKNOWN && (model.unsupported || sym_exhausted(model.ctx));
    if (status == TIRX_OK && t->wants_all && report->verdict != TIRX_PROVED && !has_said_so)
        pv_report_the_rest(&checker, result.failures.count, report);
    pv_add_assumptions(report, &model);
    t->work += sym_work(model.ctx) + result.work;
    *generalizes = result.has_generalized;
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
    task t = {function, module, options, wants_all, getenv("UF_DRY") ? 0 : STEPS_FOR_REPLAYS, 0};
    bool generalizes = !getenv("UF_PLAIN");
    tirx_status status = attempt(ctx, &t, &generalizes, report);
    if (status == TIRX_OK && report->verdict == TIRX_UNKNOWN && generalizes && t.work < WORK_OF_A_COSTLY_ATTEMPT && !getenv("UF_DRY")) {
        tirx_report plain = {0};
        status = attempt(ctx, &t, &(bool){false}, &plain);
        tirx_report_free(plain.verdict == TIRX_UNKNOWN ? &plain : report);
        *report = plain.verdict == TIRX_UNKNOWN ? *report : plain;
    }
    *work += t.work;
    return status;
}
