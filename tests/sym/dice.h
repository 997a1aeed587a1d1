/* Seeded choices for the tests of this folder. */
#ifndef TESTS_SYM_DICE_H
#define TESTS_SYM_DICE_H

#include <stdint.h>

/* A number below `count`. */
static inline int roll(uint64_t *seed, int count)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((*seed >> 33) % (uint64_t)count);
}

#endif
