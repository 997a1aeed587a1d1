/* Turns a case into a test. */
#ifndef HUNT_SAVE_H
#define HUNT_SAVE_H

#include "cases.h"
#include "guard.h"

/* Shrinks the case of `seed` while its result and rule stay, whatever they are, and writes it into `folder`. False if
 * it could not, which it has said. */
bool shrink_and_save(const corpus *originals, uint64_t seed, cli_limits limits, const char *folder);

#endif
