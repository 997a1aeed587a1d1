/* The passes run in the command's own process, and the few questions that they have for a solver in a worker each. */
#ifndef CLI_SHIELD_H
#define CLI_SHIELD_H

#include "options.h"

/* A worker that dies or passes the limits of `options` leaves its question unproved, with a warning. */
void cli_shield_passes(cli_options *options);

#endif
