/* The state of a cluster at a checkpoint, split into what has to be equal for two to be alike, and its terms. */
#ifndef PROVER_UNFOLD_STATES_H
#define PROVER_UNFOLD_STATES_H

#include "unfolder.h"

/* What may take a term's place if it follows no pattern. */
typedef enum {
    UF_KEPT,    /* Nothing. */
    UF_ROUNDS,  /* Nothing. These tell the visits of a checkpoint apart. */
    UF_NUMBER,  /* Any value of its type. */
    UF_DROPPED, /* No term at all. */
    UF_DOUBT,   /* True, which claims least. */
} uf_part_kind;

/* Where the state has a term, or one for each seat. */
typedef struct {
    uf_part_kind kind;
    tirx_dtype dtype;
    const uf_lanes **lanes;
    sym_ref *term;
} uf_part;

/* On the heap. Two states with equal outlines have their parts in the same places. */
typedef struct {
    TIRX_VEC(uint32_t) outline;
    TIRX_VEC(uf_part) parts;
    TIRX_VEC(uf_touch *) touches;
} uf_state;

/* states.c. Times count in the outline only by which stamps they cover, so it has finitely many forms. */
void uf_describe_state(uf_unfolder *u, uf_state *state);
void uf_state_free(uf_state *state);

/* matching.c */

/* Values for the variables of a pattern. It is on the heap. */
typedef struct {
    sym_refs from, to;
} uf_match;

static inline sym_binding uf_binding_of(const uf_match *match)
{
    return (sym_binding){match->from.items, match->to.items, match->from.count};
}

/* Adds guesses that would make `pattern` equal to `term`. */
void uf_guess_match(uf_unfolder *u, uf_match *match, sym_ref pattern, sym_ref term);
/* `now`, with whatever has changed by a fixed step since `before` taking `steps` more of them. NULL if the two differ
 * in more than that and their variables. */
sym_ref uf_extrapolate(uf_unfolder *u, sym_ref before, sym_ref now, sym_ref steps);

#endif
