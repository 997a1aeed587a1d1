/* The clauses of a refutation. They can be made only here, where each step is checked, so the search that finds them
 * need not be trusted. */
#ifndef SYM_LINEAR_PROOF_H
#define SYM_LINEAR_PROOF_H

#include "../internal.h"

/* Twice the number of a proposition, plus one for its negation. */
typedef uint32_t lin_literal;

static inline lin_literal lin_not(lin_literal literal)
{
    return literal ^ 1U;
}

static inline bool lin_is_negative(lin_literal literal)
{
    return literal & 1U;
}

typedef struct {
    uint32_t variable;
    int64_t times;
} lin_summand;

/* A sum of multiples of integer variables. */
typedef struct {
    const lin_summand *items;
    size_t count;
} lin_sum;

/* One of the literals is true. They may be put in another order. */
typedef struct {
    size_t count;
    lin_literal items[];
} lin_clause;

/* It says `sum >= least`, unless the sum is empty. Then only premises give it a meaning. */
typedef struct {
    lin_sum sum;
    sym_int least;
    uint32_t true_until[2]; /* For each literal, the last step in which it counts as true. */
} lin_proposition;

typedef struct {
    tirx_arena *arena;
    TIRX_VEC(lin_proposition) propositions;
    TIRX_VEC(sym_int) totals; /* For each variable. Zero between steps. */
    uint32_t step;
    bool is_refuted; /* The premises cannot all hold. */
    bool is_broken;  /* A step did not follow, and the later ones count for nothing. */
} lin_proof;

lin_literal lin_propose(lin_proof *proof, lin_sum sum, sym_int least);

lin_clause *lin_premise(lin_proof *proof, const lin_literal *literals, size_t count);
/* The opposites of the literals are inequalities. Times their `weights`, they must add up to `0 >= c` for a c > 0. */
lin_clause *lin_combine(lin_proof *proof, const lin_literal *literals, const int64_t *weights, size_t count);
/* Given the opposites of the literals, and all clauses of one literal so far, each of the `reasons` must in turn leave
 * just one literal that can be true, until one leaves none. */
lin_clause *lin_resolve(lin_proof *proof, const lin_literal *literals, size_t count, lin_clause *const *reasons,
                        size_t reason_count);

#endif
