/* The registers that `setmaxnreg` hands from warp to warp. docs/clusters.md gives the meaning. */
#ifndef PROVER_REGISTERS_H
#define PROVER_REGISTERS_H

#include "tirx/node.h"

/* What each thread of a launch starts with, in a block of `threads`. The block has that many for each of its threads.
 */
int pv_starting_registers(const tirx_region *entry, int threads);

#endif
