/* A proof assumes that a `while` loop ends, unless that depends on what it polls. The interpreter calls any loop with
 * an atomic that repeats its state a spin, so the oracle has to tell the two apart. */
#ifndef HUNT_ENDLESS_H
#define HUNT_ENDLESS_H

#include "subject.h"
#include "verifier/report.h"

/* Whether `finding` is a spin in a loop in which no condition can depend on an atomic or an instruction. */
bool is_merely_endless(const subject *kernel, const tirx_finding *finding);

#endif
