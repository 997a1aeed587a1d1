/* From a function to a verdict: the choice of a method, and the attempts at a proof in lockstep. */
#include "../expand.h"
#include "tirx/private/query.h"
#include "tirx/ptx.h"
#include "unfold/unfold.h"
#include "verdict.h"

#include <string.h>

enum {
    MAX_ERRORS = 4,
    MAX_REPLAYS_AFTER_A_BUG = 6,
    WORK_AFTER_A_BUG = 150000,
    WORK_OF_A_COSTLY_MODEL = 15000000,
    STEPS_FOR_ANY_SUSPECT = 400000,
    STEPS_AFTER_A_BUG = 300000,
    WORK_FOR_FURTHER_REPLAYS = 5000000,
    REPLAYS_IN_VAIN = 24
};

static void replay_suspects(pv_checker *checker, const tirx_verify_options *options, tirx_report *report)
{
    static const pv_replay_budget budgets[] = {[SYM_QUICK] = {2000000, 100000}, [SYM_THOROUGH] = {12000000, 1000000}};
    pv_replay_budget budget = budgets[checker->effort];
    int later_replays = 0;
    uint64_t work_end = UINT64_MAX;
    for (size_t i = 0;
         i < checker->suspects.count && later_replays < MAX_REPLAYS_AFTER_A_BUG && sym_work(checker->ctx) < work_end;
         i++) {
        pv_suspect *suspect = &checker->suspects.items[i];
        size_t errors = pv_count_findings(report, TIRX_SEVERITY_ERROR);
        if (errors >= MAX_ERRORS || pv_is_reported(report, suspect) || (errors && suspect->is_undecided))
            continue;
        later_replays += errors > 0;
        if (errors && budget.steps > STEPS_AFTER_A_BUG)
            budget.steps = STEPS_AFTER_A_BUG;
        /* What earlier suspects have spent in vain must not cost this one the run on its own model. */
        if (!errors && !suspect->is_undecided && budget.steps < STEPS_FOR_ANY_SUSPECT)
            budget.steps = STEPS_FOR_ANY_SUSPECT;
        size_t before = report->findings.count;
        const sym_model *witness = pv_replay(checker, suspect, &budget, report);
        if (!errors && pv_count_findings(report, TIRX_SEVERITY_ERROR))
            work_end = sym_work(checker->ctx) + WORK_AFTER_A_BUG;
        if (witness && report->findings.count > before && !verifier_is_warning(suspect->rule))
            pv_advise(checker, options, suspect, witness, &report->findings.items[before], &report->arena);
    }
}

/* A race that is real, and harmless in every run, is seldom settled by more effort. */
static bool is_worth_more_effort(const pv_checker *checker)
{
    TIRX_EACH (i, checker->suspects)
        if (checker->suspects.items[i].stores_agree && !checker->suspects.items[i].may_agree)
            return false;
    return true;
}

typedef enum { IS_SETTLED, NEEDS_MORE_EFFORT, NEEDS_A_NEW_MODEL } attempt_end;

static attempt_end attempt(pv_model *model, const tirx_verify_options *options, sym_effort effort, tirx_report *report)
{
    pv_checker checker;
    pv_checker_start(&checker, model, effort);
    pv_check_everything(&checker);
    if (checker.has_new_hints) {
        pv_checker_free(&checker);
        return NEEDS_A_NEW_MODEL;
    }
    replay_suspects(&checker, options, report);
    report->verdict = pv_conclude(&checker, report);
    /* Where no proof can come, only the questions that were left unasked are worth another attempt. */
    bool may_change = pv_is_done(&checker) || (!model->unsupported && is_worth_more_effort(&checker));
    pv_checker_free(&checker);
    pv_add_assumptions(report, model);
    return report->verdict == TIRX_UNKNOWN && may_change ? NEEDS_MORE_EFFORT : IS_SETTLED;
}

static void replay_the_rest(pv_checker *checker, tirx_report *report)
{
    uint64_t work_end = sym_work(checker->ctx) + WORK_FOR_FURTHER_REPLAYS;
    for (size_t i = 0, in_vain = 0;
         i < checker->suspects.count && in_vain < REPLAYS_IN_VAIN && sym_work(checker->ctx) < work_end; i++) {
        pv_suspect *suspect = &checker->suspects.items[i];
        if (suspect->is_undecided || verifier_is_warning(suspect->rule) || pv_is_reported(report, suspect))
            continue;
        /* In a report of its own, a race is not merged with another that has one end in common. */
        tirx_report shown = {0};
        pv_replay(checker, suspect, &(pv_replay_budget){STEPS_FOR_ANY_SUSPECT, WORK_AFTER_A_BUG}, &shown);
        if (shown.findings.count && pv_concerns(&shown.findings.items[0], suspect))
            tirx_report_add(report, &shown.findings.items[0]);
        else
            in_vain++;
        tirx_report_free(&shown);
    }
}

static bool has_stopped(const tirx_report *report)
{
    TIRX_EACH (i, report->findings)
        if (report->findings.items[i].rule == TIRX_RULE_UNSUPPORTED)
            return true;
    return false;
}

/* Adds to a report that is no proof, and can never make it one. */
static void go_on(const tirx_node *function, const tirx_node *module, const tirx_verify_options *options,
                  pv_hints *hints, tirx_report *report)
{
    for (bool is_done = false; !is_done;) {
        pv_model model;
        pv_checker checker;
        pv_model_build(&model, function, module, options, hints, NULL);
        pv_checker_start(&checker, &model, SYM_THOROUGH);
        checker.goes_on = true;
        pv_check_everything(&checker);
        is_done = !checker.has_new_hints;
        if (is_done) {
            replay_the_rest(&checker, report);
            pv_report_the_rest(&checker, false, report);
        }
        pv_checker_free(&checker);
        sym_ctx_free(model.ctx);
    }
    report->verdict = pv_count_findings(report, TIRX_SEVERITY_ERROR) ? TIRX_BUG : TIRX_UNKNOWN;
}

static bool is_noncoherent_load(const tirx_node *node)
{
    tirx_ptx instruction;
    const char *modifier = tirx_ptx_of(node, &instruction) ? strstr(instruction.opcode, ".nc") : NULL;
    return modifier && (modifier[3] == '.' || !modifier[3]);
}

/* What the restating of an instruction takes for granted. */
static void add_assumptions_of_instructions(tirx_report *report, const tirx_node *function, const tirx_node *module)
{
    if (tirx_any_node(function, is_noncoherent_load) || (module && tirx_any_node(module, is_noncoherent_load)))
        pv_add_assumption(report, "`ld.global.nc` reads nothing that its own launch has written", NULL);
    if (tirx_any_node(function, tirx_ptx_reads_active_lanes))
        pv_add_assumption(report, "`activemask` names all lanes that have taken the same branches", NULL);
}

/* Most bugs show with little effort, and most proofs need little, so hard questions wait for a second attempt. */
tirx_status pv_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                      const tirx_verify_options *options, unsigned wishes, uint64_t *work, tirx_report *report)
{
    tirx_builder builder = {.ctx = ctx};
    const tirx_node *given = function, *given_module = module;
    tirx_status status = verifier_expand(&builder, &function, &module);
    pv_hints hints = {0};
    bool is_unfolded = status == TIRX_OK && (wishes & PV_UNFOLD || uf_is_needed(function, module));
    if (is_unfolded)
        status = uf_verify(ctx, function, module, options, wishes & PV_REPORT_ALL, work, report);
    attempt_end end = status == TIRX_OK && !is_unfolded ? NEEDS_A_NEW_MODEL : IS_SETTLED;
    for (sym_effort effort = SYM_QUICK; end != IS_SETTLED && effort <= SYM_THOROUGH;
         effort += end == NEEDS_MORE_EFFORT) {
        pv_model model;
        tirx_report_free(report);
        pv_model_build(&model, function, module, options, &hints, NULL);
        /* A model that took this much is not built twice. */
        if (sym_work(model.ctx) > WORK_OF_A_COSTLY_MODEL)
            effort = SYM_THOROUGH;
        status = pv_check_inputs_exist(ctx, &model);
        end = status == TIRX_OK ? attempt(&model, options, effort, report) : IS_SETTLED;
        *work += sym_work(model.ctx);
        sym_ctx_free(model.ctx);
    }
    if (wishes & PV_REPORT_ALL && !is_unfolded && status == TIRX_OK && report->verdict != TIRX_PROVED &&
        !has_stopped(report))
        go_on(function, module, options, &hints, report);
    add_assumptions_of_instructions(report, given, given_module);
    tirx_map_free(&hints.handed);
    tirx_builder_free(&builder);
    return status;
}

tirx_status tirx_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                        const tirx_verify_options *options, tirx_report *report)
{
    return pv_verify(ctx, function, module, options, 0, &(uint64_t){0}, report);
}

tirx_status tirx_verify_all(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                            const tirx_verify_options *options, tirx_report *report)
{
    return pv_verify(ctx, function, module, options, PV_REPORT_ALL, &(uint64_t){0}, report);
}
