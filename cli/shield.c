#include "shield.h"

#include "sym/shield.h"
#include "worker.h"

#include <signal.h>
#include <stdio.h>

typedef struct {
    bool (*proves)(const void *question);
    const void *question;
} request;

static void answer(const void *data, cli_outcome *outcome)
{
    const request *asked = data;
    outcome->clean = asked->proves(asked->question);
}

static bool ask_a_worker(bool (*proves)(const void *question), const void *question, void *data)
{
    const cli_options *options = data;
    cli_outcome outcome = {0};
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, the worker's status would be lost. */
    cli_worker_run(answer, &(request){proves, question}, options->limits, &outcome);
    if (outcome.report.findings.count)
        fprintf(stderr, "%s: warning: a pass had a question for a solver, which stays open: %s\n",
                options->command->name, outcome.report.findings.items[0].message);
    bool is_proved = outcome.clean;
    cli_outcome_free(&outcome);
    return is_proved;
}

void cli_shield_passes(cli_options *options)
{
    sym_shield_solvers(ask_a_worker, options);
}
