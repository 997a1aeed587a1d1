/* Turns a case into a test. */
#ifndef HUNT_SAVE_H
#define HUNT_SAVE_H

#include "campaign.h"

/* Shrinks the case of `seed` while its result and rule stay, whatever they are, and writes it into the plan's folder.
 * False if it could not, which it has said. */
bool shrink_and_save(const campaign *plan, uint64_t seed);

#endif
