#include "trial.h"

#include <string.h>

void judge_case(const hunt_case *tried, bool (*is_new)(void *data, uint64_t hash), void *data, double start,
                cli_outcome *outcome)
{
    tirx_ctx ctx = {0};
    subject kernel;
    judgement made = {.result = RESULT_REPEATED};
    uint64_t hash = subject_read(&ctx, tried->script, NULL, 0, &kernel) ? subject_hash(&kernel) : 0;
    if (ctx.status)
        made = judgement_of_failure(RESULT_UNREADABLE, &ctx);
    else if (!is_new || is_new(data, hash))
        made = judge(tried, &kernel);
    record fields = {tried->seed, hash, made.result, made.runs, processor_seconds() - start, made.proving_seconds};
    outcome->report = made.grounds;
    const char *line = format_record(&outcome->report.arena, fields, tried->origin, &outcome->report);
    TIRX_ARENA_PUSH(&outcome->report.arena, outcome->values, line);
    subject_free(&kernel);
    tirx_ctx_clear(&ctx);
}

record record_of(cli_outcome *outcome, uint64_t seed)
{
    record fields = {.seed = seed, .hash = 2 * seed};
    if (outcome->values.count && parse_record(outcome->values.items[0], &fields))
        return fields;
    const char *reason = outcome->report.findings.items[0].message;
    fields.result = strstr(reason, "ran out of time") || strstr(reason, "MiB") ? RESULT_OVER_LIMIT : RESULT_CRASH;
    const char *line = format_record(&outcome->report.arena, fields, "", &outcome->report);
    TIRX_ARENA_PUSH(&outcome->report.arena, outcome->values, line);
    return fields;
}

static void judge_alone(const void *tried, cli_outcome *outcome)
{
    judge_case(tried, NULL, NULL, processor_seconds(), outcome);
}

hunt_result judge_in_worker(const hunt_case *tried, cli_limits limits, cli_outcome *outcome)
{
    *outcome = (cli_outcome){0};
    cli_worker_run(judge_alone, tried, limits, outcome);
    return record_of(outcome, tried->seed).result;
}
