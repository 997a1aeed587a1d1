/* From a function to a verdict. `proved` needs a whole model and no suspect, and `bug` needs a replay. */
#include "../expand.h"
#include "check/check.h"
#include "tirx/private/query.h"
#include "tirx/ptx.h"
#include "unfold/unfold.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ERRORS = 4,
    MAX_UNKNOWNS = 8,
    MAX_REPLAYS_AFTER_A_BUG = 6,
    WORK_AFTER_A_BUG = 150000,
    WORK_OF_A_COSTLY_MODEL = 15000000,
    STEPS_FOR_ANY_SUSPECT = 400000,
    STEPS_AFTER_A_BUG = 300000,
    WORK_FOR_FURTHER_REPLAYS = 5000000,
    REPLAYS_IN_VAIN = 24,
    STEPS_FOR_UNFOLDED = 400000000
};

static size_t count_findings(const tirx_report *report, tirx_severity severity)
{
    size_t count = 0;
    TIRX_EACH (i, report->findings)
        count += report->findings.items[i].severity == severity;
    return count;
}

static bool is_reported(const tirx_report *report, const pv_suspect *suspect)
{
    TIRX_EACH (i, report->findings)
        if (pv_concerns(&report->findings.items[i], suspect))
            return true;
    return false;
}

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
        size_t errors = count_findings(report, TIRX_SEVERITY_ERROR);
        if (errors >= MAX_ERRORS || is_reported(report, suspect) || (errors && suspect->is_undecided))
            continue;
        later_replays += errors > 0;
        if (errors && budget.steps > STEPS_AFTER_A_BUG)
            budget.steps = STEPS_AFTER_A_BUG;
        /* What earlier suspects have spent in vain must not cost this one the run on its own model. */
        if (!errors && !suspect->is_undecided && budget.steps < STEPS_FOR_ANY_SUSPECT)
            budget.steps = STEPS_FOR_ANY_SUSPECT;
        size_t before = report->findings.count;
        const sym_model *witness = pv_replay(checker, suspect, &budget, report);
        if (!errors && count_findings(report, TIRX_SEVERITY_ERROR))
            work_end = sym_work(checker->ctx) + WORK_AFTER_A_BUG;
        if (witness && report->findings.count > before && !verifier_is_warning(suspect->rule))
            pv_advise(checker, options, suspect, witness, &report->findings.items[before], &report->arena);
    }
}

static void report_unknown(const pv_suspect *suspect, tirx_report *report)
{
    tirx_finding finding = {
        .rule = suspect->rule, .severity = TIRX_SEVERITY_UNKNOWN, .primary.span = tirx_span_of(suspect->place->node)};
    finding.message = tirx_arena_printf(&report->arena, "could not prove that %s", suspect->claim);
    if (suspect->other && suspect->other->node != suspect->place->node)
        TIRX_ARENA_PUSH(&report->arena, finding.related,
                        (tirx_label){tirx_span_of(suspect->other->node), "the other access"});
    if (suspect->stores_agree) {
        finding.message = "could not prove that these racing stores always write the same value";
        finding.primary.message = "they did on every input that was tried";
        finding.help = "if only one thread should write each place, check the indices";
    } else if (suspect->rule != TIRX_RULE_UNSUPPORTED) {
        finding.primary.message =
            !suspect->is_undecided ? "no input that was tried shows a fault here" : "the solver gave up here";
        finding.help =
            !suspect->is_undecided
                ? "if this rests on a fact about the inputs, state it with `# tirx: assume`; if on a computed value, "
                  "guard or clamp it"
                : "fixing a size with `--set`, or bounding it with `# tirx: assume`, makes the question easier";
    }
    tirx_report_add(report, &finding);
}

/* A warning is no part of the verdict, so it may be given without a replay as long as it says "may". */
static void report_warning(const pv_suspect *suspect, tirx_report *report)
{
    bool is_race = suspect->rule == TIRX_RULE_SAME_VALUE_RACE;
    const tirx_node *node = suspect->other ? suspect->other->node : suspect->place->node;
    tirx_finding finding = {
        .rule = suspect->rule, .severity = TIRX_SEVERITY_WARNING, .primary.span = tirx_span_of(node)};
    finding.message = is_race ? "two unordered stores may write the same place, though with the same value"
                      : suspect->rule == TIRX_RULE_UNFINISHED_COPY
                          ? "the block may exit while this copy still uses its shared memory"
                          : "some threads may return before this barrier";
    if (node != suspect->place->node)
        TIRX_ARENA_PUSH(&report->arena, finding.related,
                        (tirx_label){tirx_span_of(suspect->place->node), "the other store"});
    tirx_report_add(report, &finding);
}

static void report_unsupported(const pv_model *model, tirx_report *report)
{
    tirx_report_add(
        report,
        &(tirx_finding){.rule = TIRX_RULE_UNSUPPORTED,
                        .severity = TIRX_SEVERITY_UNKNOWN,
                        .message = model->unsupported ? model->unsupported : "the function grows too large to analyze",
                        .primary.span = tirx_span_of(model->unsupported ? model->unsupported_at : model->function)});
}

/* Unknowns beside a bug are mostly its consequences, and are left out. */
static tirx_verdict conclude(const pv_checker *checker, tirx_report *report)
{
    if (count_findings(report, TIRX_SEVERITY_ERROR))
        return TIRX_BUG;
    if (checker->model->unsupported || sym_exhausted(checker->ctx)) {
        report_unsupported(checker->model, report);
        return TIRX_UNKNOWN;
    }
    tirx_verdict verdict = TIRX_PROVED;
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *suspect = &checker->suspects.items[i];
        if (verifier_is_warning(suspect->rule) && !suspect->is_undecided && !is_reported(report, suspect))
            report_warning(suspect, report);
        if (verifier_is_warning(suspect->rule))
            continue;
        verdict = TIRX_UNKNOWN;
        bool is_consequence = suspect->rule == TIRX_RULE_UNINITIALIZED_READ && pv_has_broken_protocol(checker);
        if (count_findings(report, TIRX_SEVERITY_UNKNOWN) < MAX_UNKNOWNS && !is_reported(report, suspect) &&
            !is_consequence)
            report_unknown(suspect, report);
    }
    return verdict;
}

/* Everything is provable of inputs that do not exist, so a proof needs one that does. */
static tirx_status check_inputs_exist(tirx_ctx *ctx, pv_model *model)
{
    sym_answer answer = sym_solve(model->ctx, sym_bool(model->ctx, true), SYM_THOROUGH, NULL);
    tirx_span span = tirx_span_of(model->function);
    const char *name = tirx_as_function(model->function)->name;
    if (answer == SYM_UNSAT)
        return tirx_fail(ctx, TIRX_ERR_USAGE, span,
                         "no input of `%s` meets its preconditions, its fixed sizes and the limit on elements", name);
    if (answer == SYM_SAT)
        answer = sym_solve(model->ctx, model->accepted, SYM_THOROUGH, NULL);
    if (answer == SYM_UNSAT)
        return tirx_fail(ctx, TIRX_ERR_USAGE, span,
                         "no input of `%s` that meets its preconditions and fixed sizes passes its asserts", name);
    if (answer == SYM_UNKNOWN && !model->unsupported) {
        model->unsupported = "could not show that any input meets the preconditions and the asserts";
        model->unsupported_at = model->function;
    }
    return TIRX_OK;
}

/* A race that is real, and harmless in every run, is seldom settled by more effort. */
static bool is_worth_more_effort(const pv_checker *checker)
{
    TIRX_EACH (i, checker->suspects)
        if (checker->suspects.items[i].stores_agree && !checker->suspects.items[i].may_agree)
            return false;
    return true;
}

static void add_assumption(tirx_report *report, const char *text, const char *condition)
{
    tirx_arena *arena = &report->arena;
    TIRX_ARENA_PUSH(arena, report->assumptions, tirx_arena_printf(arena, "%s", text));
    TIRX_ARENA_PUSH(arena, report->conditions, condition ? tirx_arena_printf(arena, "%s", condition) : NULL);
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
    report->verdict = conclude(&checker, report);
    /* Where no proof can come, only the questions that were left unasked are worth another attempt. */
    bool may_change = pv_is_done(&checker) || (!model->unsupported && is_worth_more_effort(&checker));
    pv_checker_free(&checker);
    TIRX_EACH (i, model->assumptions)
        add_assumption(report, model->assumptions.items[i], model->conditions.items[i]);
    return report->verdict == TIRX_UNKNOWN && may_change ? NEEDS_MORE_EFFORT : IS_SETTLED;
}

static tirx_status pv_unfold(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                      const tirx_verify_options *options, uint64_t *work, tirx_report *report)
{
    uf_result result = {.builder.ctx = &(tirx_ctx){0}, .may_generalize = !getenv("UF_PLAIN")};
    pv_hints hints = {.run_launch = uf_unfold_launch, .data = &result};
    pv_model model;
    pv_model_build(&model, function, module, options, &hints, NULL);
    tirx_status status = check_inputs_exist(ctx, &model);
    pv_checker checker;
    pv_checker_start(&checker, &model, SYM_THOROUGH);
    uf_add_suspects(&checker, &result);
    pv_check_everything(&checker);
    int64_t steps = getenv("UF_DRY") ? 0 : STEPS_FOR_UNFOLDED;
    for (size_t i = 0; i < checker.suspects.count && !count_findings(report, TIRX_SEVERITY_ERROR); i++)
        if (!verifier_is_warning(checker.suspects.items[i].rule))
            uf_replay(&checker, &checker.suspects.items[i], &steps, report);
    report->verdict = status == TIRX_OK ? conclude(&checker, report) : TIRX_UNKNOWN;
    TIRX_EACH (i, model.assumptions)
        add_assumption(report, model.assumptions.items[i], model.conditions.items[i]);
    *work += sym_work(model.ctx) + result.work;
    pv_checker_free(&checker);
    sym_ctx_free(model.ctx);
    tirx_builder_free(&result.builder);
    tirx_ctx_clear(result.builder.ctx);
    tirx_map_free(&hints.handed);
    return status;
}

static void replay_the_rest(pv_checker *checker, tirx_report *report)
{
    uint64_t work_end = sym_work(checker->ctx) + WORK_FOR_FURTHER_REPLAYS;
    for (size_t i = 0, in_vain = 0;
         i < checker->suspects.count && in_vain < REPLAYS_IN_VAIN && sym_work(checker->ctx) < work_end; i++) {
        pv_suspect *suspect = &checker->suspects.items[i];
        if (suspect->is_undecided || verifier_is_warning(suspect->rule) || is_reported(report, suspect))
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

/* What a broken protocol would have ordered is never asked about, and what it would have filled seems unwritten. */
static void report_the_rest(const pv_checker *checker, tirx_report *report)
{
    bool is_broken = pv_has_broken_protocol(checker);
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *suspect = &checker->suspects.items[i];
        if (!verifier_is_warning(suspect->rule) && !is_reported(report, suspect) &&
            !(is_broken && suspect->rule == TIRX_RULE_UNINITIALIZED_READ))
            report_unknown(suspect, report);
    }
    tirx_finding rest = {.rule = TIRX_RULE_UNSUPPORTED,
                         .severity = TIRX_SEVERITY_UNKNOWN,
                         .message = is_broken
                                        ? "what the waits order is not checked, since their protocol does not hold"
                                        : "there are too many findings, and the rest is not checked",
                         .primary.span = tirx_span_of(checker->model->function)};
    if (checker->model->unsupported || sym_exhausted(checker->ctx))
        report_unsupported(checker->model, report);
    else if (is_broken || pv_is_done(checker))
        tirx_report_add(report, &rest);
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
            report_the_rest(&checker, report);
        }
        pv_checker_free(&checker);
        sym_ctx_free(model.ctx);
    }
    report->verdict = count_findings(report, TIRX_SEVERITY_ERROR) ? TIRX_BUG : TIRX_UNKNOWN;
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
        add_assumption(report, "`ld.global.nc` reads nothing that its own launch has written", NULL);
    if (tirx_any_node(function, tirx_ptx_reads_active_lanes))
        add_assumption(report, "`activemask` names all lanes that have taken the same branches", NULL);
}

/* Most bugs show with little effort, and most proofs need little, so hard questions wait for a second attempt. */
tirx_status pv_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                      const tirx_verify_options *options, bool wants_all, uint64_t *work, tirx_report *report)
{
    tirx_builder builder = {.ctx = ctx};
    const tirx_node *given = function, *given_module = module;
    tirx_status status = verifier_expand(&builder, &function, &module);
    pv_hints hints = {0};
    bool is_unfolded = status == TIRX_OK && (uf_is_needed(function) || getenv("UF_ALL"));
    if (is_unfolded)
        status = pv_unfold(ctx, function, module, options, work, report);
    attempt_end end = status == TIRX_OK && !is_unfolded ? NEEDS_A_NEW_MODEL : IS_SETTLED;
    for (sym_effort effort = SYM_QUICK; end != IS_SETTLED && effort <= SYM_THOROUGH;
         effort += end == NEEDS_MORE_EFFORT) {
        pv_model model;
        tirx_report_free(report);
        pv_model_build(&model, function, module, options, &hints, NULL);
        /* A model that took this much is not built twice. */
        if (sym_work(model.ctx) > WORK_OF_A_COSTLY_MODEL)
            effort = SYM_THOROUGH;
        status = check_inputs_exist(ctx, &model);
        end = status == TIRX_OK ? attempt(&model, options, effort, report) : IS_SETTLED;
        *work += sym_work(model.ctx);
        sym_ctx_free(model.ctx);
    }
    if (wants_all && !is_unfolded && status == TIRX_OK && report->verdict != TIRX_PROVED && !has_stopped(report))
        go_on(function, module, options, &hints, report);
    add_assumptions_of_instructions(report, given, given_module);
    tirx_map_free(&hints.handed);
    tirx_builder_free(&builder);
    return status;
}

tirx_status tirx_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                        const tirx_verify_options *options, tirx_report *report)
{
    return pv_verify(ctx, function, module, options, false, &(uint64_t){0}, report);
}

tirx_status tirx_verify_all(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                            const tirx_verify_options *options, tirx_report *report)
{
    return pv_verify(ctx, function, module, options, true, &(uint64_t){0}, report);
}
