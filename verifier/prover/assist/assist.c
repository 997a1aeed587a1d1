/* After the verdict: a search for a fault, the rules that hold all the same, and preconditions that would do. */
#include "assist.h"

#include "../../expand.h"

#include <string.h>

enum { WORK_OF_A_COSTLY_PROOF = 12000000 };

static bool has_finding(const tirx_report *report, tirx_rule rule, tirx_span span)
{
    TIRX_EACH (i, report->findings) {
        const tirx_finding *known = &report->findings.items[i];
        if (known->rule == rule && known->primary.span.line == span.line && known->primary.span.file && span.file &&
            strcmp(known->primary.span.file, span.file) == 0)
            return true;
    }
    return false;
}

/* Unknowns beside a bug are left out, unless the caller may set the bug aside. */
static void take_errors(tirx_report *report, const tirx_report *found, bool wants_all)
{
    size_t kept = 0;
    TIRX_EACH (i, report->findings) {
        tirx_finding finding = report->findings.items[i];
        if (finding.severity != TIRX_SEVERITY_UNKNOWN ||
            (wants_all && !has_finding(found, finding.rule, finding.primary.span)))
            report->findings.items[kept++] = finding;
    }
    report->findings.count = kept;
    TIRX_EACH (i, found->findings)
        tirx_report_add(report, &found->findings.items[i]);
    report->verdict = TIRX_BUG;
}

static void search(pv_case *subject, tirx_assist_options assist)
{
    tirx_report found = {0};
    pv_search_sizes(subject, assist.search_steps, &found);
    if (found.findings.count) {
        take_errors(subject->report, &found, assist.wants_all);
        *subject->assistance = (tirx_assistance){0};
    }
    tirx_report_free(&found);
}

/* Every format shows a finding's help. */
static void offer_preconditions(tirx_report *report, const tirx_assistance *assistance)
{
    size_t first = 0;
    while (first < report->findings.count && report->findings.items[first].severity == TIRX_SEVERITY_WARNING)
        first++;
    if (!assistance->preconditions.count || first == report->findings.count)
        return;
    tirx_finding *finding = &report->findings.items[first];
    tirx_text text = {0};
    if (finding->help && finding->severity == TIRX_SEVERITY_ERROR)
        tirx_text_printf(&text, "%s; or, ", finding->help);
    tirx_text_printf(&text, "if the callers guarantee it, this proves the function: `# tirx: assume ");
    TIRX_EACH (i, assistance->preconditions)
        tirx_text_printf(&text, "%s%s", i ? " and " : "", assistance->preconditions.items[i]);
    tirx_text_printf(&text, "`");
    finding->help = tirx_text_finish(&text, &report->arena);
}

/* Unfolding a large function for all sizes can take long to reach a fault that any run shows. A fault that may rest on
 * a table of indices is left to the proof, which can then suggest the precondition. */
static bool has_plain_fault(pv_case *subject)
{
    tirx_report found = {0};
    pv_glance(subject, &found);
    tirx_rule rule = found.findings.count ? found.findings.items[0].rule : TIRX_RULE_UNSUPPORTED;
    bool is_plain = rule == TIRX_RULE_BARRIER_MISUSE || rule == TIRX_RULE_BARRIER_DIVERGENCE ||
                    rule == TIRX_RULE_TENSOR_MEMORY_MISUSE || rule == TIRX_RULE_MISSING_FENCE ||
                    rule == TIRX_RULE_DEADLOCK || rule == TIRX_RULE_DATA_RACE;
    if (is_plain)
        take_errors(subject->report, &found, false);
    tirx_report_free(&found);
    return is_plain;
}

static tirx_status try_proof(tirx_ctx *ctx, pv_case *subject, tirx_assist_options assist)
{
    if (assist.only_searches) {
        tirx_report_add(subject->report, &(tirx_finding){.rule = TIRX_RULE_UNSUPPORTED,
                                                         .severity = TIRX_SEVERITY_UNKNOWN,
                                                         .message = "no proof was tried",
                                                         .primary.span = tirx_span_of(subject->written.function)});
        return TIRX_OK;
    }
    uint64_t work = 0;
    unsigned wishes = (assist.wants_all ? PV_REPORT_ALL : 0) | (assist.unfolds ? PV_UNFOLD : 0);
    tirx_status status = pv_verify(ctx, subject->written.function, subject->written.module, subject->options, wishes,
                                   &work, subject->report);
    subject->was_costly = work > WORK_OF_A_COSTLY_PROOF;
    return status;
}

static tirx_status verify_and_assist(tirx_ctx *ctx, pv_case *subject, tirx_assist_options assist)
{
    bool searches = assist.search_steps >= 0;
    if (subject->is_unfolded && searches && !assist.wants_all && !assist.only_searches && has_plain_fault(subject))
        return TIRX_OK;
    tirx_status status = try_proof(ctx, subject, assist);
    if (status != TIRX_OK || subject->report->verdict == TIRX_PROVED)
        return status;
    if (subject->report->verdict == TIRX_UNKNOWN && searches)
        search(subject, assist);
    if (subject->report->verdict == TIRX_UNKNOWN)
        pv_find_proved_rules(subject);
    if (!assist.only_searches)
        pv_suggest_preconditions(subject);
    offer_preconditions(subject->report, subject->assistance);
    return TIRX_OK;
}

tirx_status tirx_verify_and_assist(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                                   const tirx_verify_options *options, tirx_assist_options assist, tirx_report *report,
                                   tirx_assistance *assistance)
{
    pv_case subject = {{function, module}, {function, module}, options, .report = report, .assistance = assistance};
    tirx_builder builder = {.ctx = ctx};
    tirx_status status = verifier_expand(&builder, &subject.expanded.function, &subject.expanded.module);
    if (status == TIRX_OK) {
        subject.is_unfolded = assist.unfolds || uf_is_needed(subject.expanded.function, subject.expanded.module);
        status = verify_and_assist(ctx, &subject, assist);
    }
    tirx_map_free(&subject.hints.handed);
    tirx_builder_free(&builder);
    return status;
}
