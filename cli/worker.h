/* A forked process that checks one kernel at a time. Whatever happens to it costs that kernel an `unknown`, and no
 * more. */
#ifndef CLI_WORKER_H
#define CLI_WORKER_H

#include "guard.h"
#include "outcome.h"

#include <sys/types.h>

/* A zeroed one is not running. */
typedef struct {
    pid_t pid;
    int fd; /* Readable when there is something to receive. */
    cli_limits limits;
    tirx_text received;
} cli_worker;

typedef void cli_task(const void *data, cli_outcome *outcome);

/* The worker dies with the calling thread. Returns false with `errno` set. */
bool cli_worker_start(cli_worker *worker, cli_task *task, const void *data, cli_limits limits);
/* The same, but after its answer the worker may still be running, and then takes the task of the next such call. It
 * sees memory as it was when it started, so that task's `data` must have been ready by then. Kill it in the end. */
bool cli_worker_assign(cli_worker *worker, cli_task *task, const void *data, cli_limits limits);
/* Adds an `unknown` finding that gives `errno` as the reason. */
void cli_worker_not_started(tirx_span kernel, cli_outcome *outcome);
/* Waits for more of the answer. Once that is whole or the worker has ended, fills `outcome` and returns true.
 * If it gave no whole answer, the outcome has an `unknown` finding at `kernel` that says why. */
bool cli_worker_receive(cli_worker *worker, tirx_span kernel, cli_outcome *outcome);
/* Starts a worker and waits for its outcome. */
void cli_worker_run(cli_task *task, const void *data, cli_limits limits, cli_outcome *outcome);
/* Does nothing unless it is running. */
void cli_worker_kill(cli_worker *worker);

typedef void cli_series_task(void *data, size_t index, cli_outcome *outcome);

/* Checks that run in order in one worker, so that each can use what the earlier ones left in `data`. The limits hold
 * for each. If the worker dies, a new one goes on with the next check. Set the first four fields and zero the rest. */
typedef struct {
    cli_series_task *task;
    void *data;
    size_t count;
    cli_limits limits;
    size_t next;
    cli_worker worker;
} cli_series;

/* Lets the checks begin while the caller does something else. */
void cli_series_start(cli_series *series);
/* Waits for the next check, and fills the empty `outcome` as cli_worker_receive does. To stop before the last, kill the
 * worker. */
void cli_series_next(cli_series *series, tirx_span kernel, cli_outcome *outcome);

#endif
