/* Preconditions on elements, as facts.c gathers them and initial.c meets them. */
#ifndef INTERP_FACTS_H
#define INTERP_FACTS_H

#include "machine.h"

/* Holds every 64-bit integer and every float exactly. */
typedef long double real;

typedef struct {
    int64_t position;
    real number;
} given_element;

/* What the preconditions say about the elements of a parameter. */
struct facts {
    const tirx_node *node;
    bool is_distinct, is_sorted;
    real low, high;        /* low <= element < high */
    wide_int first, after; /* The same for the integers that the type holds exactly. */
    int64_t count, row;
    TIRX_VEC(given_element) given; /* By position. */
    real *taken;                   /* Their numbers, ascending. */
};

static inline real real_of(tirx_dtype dtype, uint64_t bits)
{
    return tirx_dtype_is_float(dtype) ? (real)interp_decode(dtype, bits) : (real)interp_integer(dtype, bits);
}

static inline wide_int clamp(wide_int number, wide_int low, wide_int high)
{
    if (number > high)
        number = high;
    return number < low ? low : number;
}

/* Copies the given cells that fall within `count` bytes from `start` on. */
void interp_overlay_cells(const machine *m, const root *parameter, int64_t start, int count, uint8_t *bytes);

#endif
