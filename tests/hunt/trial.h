/* A judgement as the outcome of a worker process: the grounds are its report, and the line for the log its one value.
 */
#ifndef HUNT_TRIAL_H
#define HUNT_TRIAL_H

#include "log.h"
#include "worker.h"

/* For a worker to call. It passes over a kernel unless `is_new`, which may be NULL, says that its hash is. The case's
 * time counts from `start`. */
void judge_case(const hunt_case *tried, bool (*is_new)(void *data, uint64_t hash), void *data, double start,
                cli_outcome *outcome);
/* For a worker that died, it adds the line that is missing. */
record record_of(cli_outcome *outcome, uint64_t seed);
/* Starts a worker for this case alone, and waits for it. */
hunt_result judge_in_worker(const hunt_case *tried, cli_limits limits, cli_outcome *outcome);

#endif
