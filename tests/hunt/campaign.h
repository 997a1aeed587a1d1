/* Judges many seeds in worker processes, logs each, and saves the failures. */
#ifndef HUNT_CAMPAIGN_H
#define HUNT_CAMPAIGN_H

#include "guard.h"
#include "log.h"

typedef struct {
    const corpus *originals;
    const char *folder, *log_path;
    uint64_t first_seed;
    uint64_t cases; /* It ends once the log has that many that count. */
    int jobs;
    bool stops_at_failure, unfolds;
    cli_limits limits;
} campaign;

hunt_case planned_case(tirx_arena *arena, const campaign *plan, uint64_t seed);
/* Leaves out the seeds that the log has already. False if it could not go on, which it has said. */
bool run_campaign(const campaign *plan);

#endif
