/* Seeded choices for the tests of this folder. */
#ifndef TESTS_SYM_DICE_H
#define TESTS_SYM_DICE_H

#include "../faults/dice.h"

/* A number below `count`. */
static inline int roll(uint64_t *seed, int count)
{
    return (int)dice_below(seed, (size_t)count);
}

#endif
