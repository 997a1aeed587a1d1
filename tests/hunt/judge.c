#include "judge.h"

#include "../../verifier/prover/check/check.h"
#include "runs.h"

#include <stdlib.h>
#include <time.h>

double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void conclude(judgement *made, hunt_result result, const tirx_finding *grounds)
{
    made->result = result;
    tirx_report_free(&made->grounds);
    if (grounds)
        tirx_report_add(&made->grounds, grounds);
}

judgement judgement_of_failure(hunt_result result, const tirx_ctx *ctx)
{
    judgement made = {0};
    conclude(&made, result,
             &(tirx_finding){.rule = TIRX_RULE_UNSUPPORTED, .message = ctx->message, .primary.span = ctx->span});
    return made;
}

/* Searches among the inputs that meet what the report assumed beyond the script, such as the extent behind a pointer,
 * and `condition` unless that is NULL. `refusal` says if those cannot be read. */
static evidence search_within(tirx_ctx *refusal, const hunt_case *tried, const subject *kernel,
                              const tirx_report *report, const char *condition)
{
    TIRX_VEC(const char *) assumed = {0};
    TIRX_EACH (i, report->conditions)
        if (report->conditions.items[i] && *report->conditions.items[i])
            TIRX_PUSH(assumed, report->conditions.items[i]);
    if (condition)
        TIRX_PUSH(assumed, condition);
    if (!assumed.count)
        return search_for_faults(kernel, tried->sizes, tried->seed);
    subject narrowed;
    evidence found = {0};
    if (subject_read(refusal, tried->script, assumed.items, assumed.count, &narrowed))
        found = search_for_faults(&narrowed, tried->sizes, tried->seed);
    subject_free(&narrowed);
    free((void *)assumed.items);
    return found;
}

static const tirx_finding *first_of(const tirx_report *report, tirx_severity severity)
{
    TIRX_EACH (i, report->findings)
        if (report->findings.items[i].severity == severity)
            return &report->findings.items[i];
    return NULL;
}

static void check_proof(const evidence *found, const tirx_report *report, judgement *made)
{
    conclude(made, found->finished ? RESULT_PROVED : RESULT_PROVED_UNRUN, NULL);
    TIRX_EACH (i, found->findings.findings) {
        const tirx_finding *shown = &found->findings.findings.items[i];
        if (shown->severity == TIRX_SEVERITY_ERROR)
            conclude(made, RESULT_WRONG_PROOF, shown);
        else if (!finding_of(report, shown->rule))
            conclude(made, RESULT_MISSED_WARNING, shown);
    }
}

static void check_bug(tirx_ctx *refusal, const hunt_case *tried, const subject *kernel, const tirx_report *report,
                      judgement *made)
{
    const tirx_finding *first = first_of(report, TIRX_SEVERITY_ERROR);
    conclude(made, first ? RESULT_BUG : RESULT_FALSE_ALARM, first);
    for (size_t i = 0; i < report->findings.count && made->result == RESULT_BUG; i++) {
        tirx_finding finding = report->findings.items[i];
        const char *doubt = finding.severity == TIRX_SEVERITY_ERROR ? doubt_about(kernel, &finding) : NULL;
        if (doubt) {
            finding.message = doubt;
            conclude(made, RESULT_FALSE_ALARM, &finding);
        } else if (finding.safe_when) {
            evidence found = search_within(refusal, tried, kernel, report, finding.safe_when);
            made->runs += found.finished;
            if (error_in(&found))
                conclude(made, RESULT_WRONG_CONDITION, error_in(&found));
            tirx_report_free(&found.findings);
        }
    }
}

judgement judge(const hunt_case *tried, const subject *kernel)
{
    tirx_ctx ctx = {0}, refusal = {0};
    tirx_report report = {0};
    judgement made = {0};
    evidence found = {0};
    double start = processor_seconds();
    pv_verify(&ctx, kernel->function, kernel->module, &(tirx_verify_options){0}, tried->unfolds ? PV_UNFOLD : 0,
              &(uint64_t){0}, &report);
    double proving_seconds = processor_seconds() - start;
    if (ctx.status || report.verdict != TIRX_BUG)
        found = search_within(&refusal, tried, kernel, &report, NULL);
    if (ctx.status == TIRX_ERR_USAGE)
        made = judgement_of_failure(found.finished ? RESULT_FALSE_ALARM : RESULT_NO_INPUT, &ctx);
    else if (ctx.status)
        made =
            judgement_of_failure(ctx.status == TIRX_ERR_UNSUPPORTED ? RESULT_UNKNOWN_CLEAN : RESULT_UNREADABLE, &ctx);
    else if (report.verdict == TIRX_BUG)
        check_bug(&refusal, tried, kernel, &report, &made);
    else if (report.verdict == TIRX_PROVED)
        check_proof(&found, &report, &made);
    else
        conclude(&made, error_in(&found) ? RESULT_UNKNOWN_FAULTY : RESULT_UNKNOWN_CLEAN,
                 first_of(&report, TIRX_SEVERITY_UNKNOWN));
    if (refusal.status) {
        tirx_report_free(&made.grounds);
        made = judgement_of_failure(RESULT_UNREADABLE_CONDITION, &refusal);
    }
    made.runs += found.finished;
    made.proving_seconds = proving_seconds;
    tirx_report_free(&found.findings);
    tirx_report_free(&report);
    tirx_ctx_clear(&refusal);
    tirx_ctx_clear(&ctx);
    return made;
}
