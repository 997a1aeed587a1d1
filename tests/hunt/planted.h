/* Faults to plant in the prover, which show that a campaign would find such things. */
#ifndef HUNT_PLANTED_H
#define HUNT_PLANTED_H

#include <stdbool.h>

/* From now on the prover has the fault of that name, in this process and its children. False if there is none. */
bool plant_fault(const char *name);
void print_faults(void);

#endif
