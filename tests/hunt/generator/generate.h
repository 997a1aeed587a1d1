/* Random kernel scripts. */
#ifndef HUNT_GENERATE_H
#define HUNT_GENERATE_H

#include "tirx/support.h"

/* A script that defines `kernel`, in `arena`. It is meant to be safe but for `slips` small mistakes, at most 2. Nothing
 * relies on that: a mistake may be harmless, and the oracle alone says what is safe. */
const char *generate_kernel(tirx_arena *arena, uint64_t seed, int slips);

#endif
