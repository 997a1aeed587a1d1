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

tirx_status tirx_verify_and_assist(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                                   const tirx_verify_options *options, tirx_assist_options assist, tirx_report *report,
                                   tirx_assistance *assistance)
{
    pv_case subject = {{function, module}, {function, module}, options, .report = report, .assistance = assistance};
    uint64_t work = 0;
    tirx_status status = TIRX_OK;
    if (assist.only_searches)
        tirx_report_add(report, &(tirx_finding){.rule = TIRX_RULE_UNSUPPORTED,
                                                .severity = TIRX_SEVERITY_UNKNOWN,
                                                .message = "no proof was tried",
                                                .primary.span = tirx_span_of(function)});
    else
        status = pv_verify(ctx, function, module, options, (assist.wants_all ? PV_REPORT_ALL : 0) | (assist.unfolds ? PV_UNFOLD : 0), &work, report);
    if (status != TIRX_OK || report->verdict == TIRX_PROVED)
        return status;
    subject.was_costly = work > WORK_OF_A_COSTLY_PROOF;
    tirx_builder builder = {.ctx = ctx};
    status = verifier_expand(&builder, &subject.expanded.function, &subject.expanded.module);
    if (status == TIRX_OK) {
        subject.is_unfolded = assist.unfolds || uf_is_needed(subject.expanded.function);
        if (report->verdict == TIRX_UNKNOWN && assist.search_steps >= 0)
            search(&subject, assist);
        if (report->verdict == TIRX_UNKNOWN)
            pv_find_proved_rules(&subject);
        if (!assist.only_searches)
            pv_suggest_preconditions(&subject);
        offer_preconditions(report, assistance);
    }
    tirx_map_free(&subject.hints.handed);
    tirx_builder_free(&builder);
    return status;
}
