/* What the interpreter shows of a kernel. The inputs come from dice, and never from the prover. */
#ifndef HUNT_RUNS_H
#define HUNT_RUNS_H

#include "subject.h"
#include "verifier/report.h"

typedef struct {
    int finished, accepted; /* A run that is accepted may still run out of steps. */
    tirx_report findings;   /* Each warning's first, and then an error if there is one, at which the search stopped. */
} evidence;

/* Runs `kernel` on many sizes, contents and schedules that are within the assumptions of every proof. */
evidence search_for_faults(const subject *kernel, const char *sizes, uint64_t seed);
/* The first of that rule, or NULL. */
const tirx_finding *finding_of(const tirx_report *report, tirx_rule rule);
/* The error that was found, or NULL. */
const tirx_finding *error_in(const evidence *found);
/* Why running the printed replay arguments of `finding` does not bear it out, or NULL if it does. */
const char *doubt_about(const subject *kernel, const tirx_finding *finding);

#endif
