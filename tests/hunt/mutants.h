/* Small faults in barriers, bounds, indices, parities and counts. */
#ifndef HUNT_MUTANTS_H
#define HUNT_MUTANTS_H

#include "subject.h"

/* The script of `function` after up to `count` changes, whose names are appended to `changes`. `module` may be NULL. */
named_script mutate_kernel(tirx_arena *arena, const tirx_node *function, const tirx_node *module, uint64_t seed,
                           int count, tirx_text *changes);

#endif
