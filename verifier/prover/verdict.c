/* From a checker's suspects to a report. `proved` needs a whole model and no suspect, and `bug` needs a replay. */
#include "verdict.h"

enum { MAX_UNKNOWNS = 8 };

size_t pv_count_findings(const tirx_report *report, tirx_severity severity)
{
    size_t count = 0;
    TIRX_EACH (i, report->findings)
        count += report->findings.items[i].severity == severity;
    return count;
}

bool pv_is_reported(const tirx_report *report, const pv_suspect *suspect)
{
    TIRX_EACH (i, report->findings)
        if (pv_concerns(&report->findings.items[i], suspect))
            return true;
    return false;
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
tirx_verdict pv_conclude(const pv_checker *checker, tirx_report *report)
{
    if (pv_count_findings(report, TIRX_SEVERITY_ERROR))
        return TIRX_BUG;
    if (checker->model->unsupported || sym_exhausted(checker->ctx)) {
        report_unsupported(checker->model, report);
        return TIRX_UNKNOWN;
    }
    tirx_verdict verdict = TIRX_PROVED;
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *suspect = &checker->suspects.items[i];
        if (verifier_is_warning(suspect->rule) && !suspect->is_undecided && !pv_is_reported(report, suspect))
            report_warning(suspect, report);
        if (verifier_is_warning(suspect->rule))
            continue;
        verdict = TIRX_UNKNOWN;
        bool is_consequence = suspect->rule == TIRX_RULE_UNINITIALIZED_READ && pv_has_broken_protocol(checker);
        if (pv_count_findings(report, TIRX_SEVERITY_UNKNOWN) < MAX_UNKNOWNS && !pv_is_reported(report, suspect) &&
            !is_consequence)
            report_unknown(suspect, report);
    }
    return verdict;
}

/* Everything is provable of inputs that do not exist, so a proof needs one that does. */
tirx_status pv_check_inputs_exist(tirx_ctx *ctx, pv_model *model)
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

void pv_add_assumption(tirx_report *report, const char *text, const char *condition)
{
    tirx_arena *arena = &report->arena;
    TIRX_ARENA_PUSH(arena, report->assumptions, tirx_arena_printf(arena, "%s", text));
    TIRX_ARENA_PUSH(arena, report->conditions, condition ? tirx_arena_printf(arena, "%s", condition) : NULL);
}

/* What a broken protocol would have ordered is never asked about, and what it would have filled seems unwritten. */
void pv_report_the_rest(const pv_checker *checker, bool has_stopped, tirx_report *report)
{
    bool is_broken = pv_has_broken_protocol(checker);
    TIRX_EACH (i, checker->suspects) {
        const pv_suspect *suspect = &checker->suspects.items[i];
        if (!verifier_is_warning(suspect->rule) && !pv_is_reported(report, suspect) &&
            !(is_broken && suspect->rule == TIRX_RULE_UNINITIALIZED_READ))
            report_unknown(suspect, report);
    }
    tirx_finding rest = {.rule = TIRX_RULE_UNSUPPORTED,
                         .severity = TIRX_SEVERITY_UNKNOWN,
                         .message = has_stopped ? "what follows the first fault of this cluster is not checked"
                                    : is_broken
                                        ? "what the waits order is not checked, since their protocol does not hold"
                                        : "there are too many findings, and the rest is not checked",
                         .primary.span = tirx_span_of(checker->model->function)};
    if (checker->model->unsupported || sym_exhausted(checker->ctx))
        report_unsupported(checker->model, report);
    else if (has_stopped || is_broken || pv_is_done(checker))
        tirx_report_add(report, &rest);
}

void pv_add_assumptions(tirx_report *report, const pv_model *model)
{
    TIRX_EACH (i, model->assumptions)
        pv_add_assumption(report, model->assumptions.items[i], model->conditions.items[i]);
}
