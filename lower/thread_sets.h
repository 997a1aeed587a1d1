/* Which threads of a block can reach a place, as far as the conditions on their indices say. */
#ifndef LOWER_THREAD_SETS_H
#define LOWER_THREAD_SETS_H

#include "tirx/constraints.h"
#include "tirx/target.h"

enum { LOWER_MAX_THREADS = TIRX_CUDA_MAX_BLOCK_THREADS };

typedef struct {
    bool holds[LOWER_MAX_THREADS]; /* By the number of a thread within its block. */
    int size;                      /* Of the block. If that is no constant it is 0, and all threads may exist. */
    bool may_be_fewer;             /* Some condition could not be evaluated, and was taken to hold. */
} lower_thread_set;

/* `launch` is the outermost region of the launch, or NULL. */
void lower_find_threads(const tirx_region *launch, const tirx_node *constraints, lower_thread_set *set);

#endif
