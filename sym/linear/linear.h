/* A solver for small questions in linear integer arithmetic: clause learning over the simplex method. Nearly all
 * questions are so small that it has answered before Z3 has read them. It works in machine integers, and gives up where
 * they overflow. */
#ifndef SYM_LINEAR_LINEAR_H
#define SYM_LINEAR_LINEAR_H

#include "proof.h"

typedef struct lin_row lin_row;

/* An end of a range, and the true literal that says so. */
typedef struct {
    sym_int value;
    lin_literal literal;
} lin_bound;

/* A variable, or a sum of them whose factors are coprime and start with a positive one. */
typedef struct lin_quantity {
    lin_sum sum;
    uint32_t number;
    TIRX_VEC(lin_literal) thresholds; /* Its propositions, from the weakest. */
    lin_bound low, high;
    /* In the tableau it has a row or a column. A variable is there once a sum needs it, and a sum while it is bounded.
     */
    lin_row *row;
    int column;    /* Or -1. */
    int64_t value; /* Of a column, or of a variable outside the tableau. */
    /* Its value at the tableau's point number `point` is `whole + fraction / LIN_ONE`. */
    uint32_t point;
    sym_int whole, fraction;
    struct lin_quantity *same_hash;
} lin_quantity;

enum { LIN_ONE = 1 << 24 };

/* divisor * quantity = the sum of cells[j] * columns[j], which is now `total`. */
struct lin_row {
    lin_quantity *quantity;
    int64_t divisor;
    sym_int total;
    int64_t *cells;
};

typedef struct {
    TIRX_VEC(lin_row *) rows, spare;
    TIRX_VEC(lin_quantity *) columns;
    size_t width;   /* The cells that each row has room for. */
    sym_int *wide;  /* As many, for a row under construction. */
    uint32_t point; /* Counts its changes. */
} lin_tableau;

/* A conjunction or disjunction of literals. A proposition that stands for one implies it. */
typedef struct {
    const lin_literal *items;
    size_t count;
    bool is_choice;
} lin_gate;

typedef TIRX_VEC(lin_clause *) lin_clauses;

/* What the search knows of a proposition. */
typedef struct {
    lin_quantity *quantity; /* NULL for a gate. */
    lin_gate gate;
    int truth; /* 1, -1, or 0 while it is open. */
    bool is_seen, holds;
    uint32_t level, judged; /* `holds` is from the decision with that number. */
    uint64_t activity;
    lin_clause *reason;
    lin_clauses watchers[2];
} lin_state;

typedef struct {
    lin_literal literal;
    lin_bound replaced;
} lin_assignment;

struct sym_linear_solver {
    sym_ctx *ctx;
    tirx_arena arena;
    lin_proof proof;
    bool has_failed; /* A number or the tableau grew too large. */
    int64_t steps;   /* So far. */
    int64_t last_step;

    tirx_map by_atom, by_formula, by_hash;
    TIRX_VEC(lin_quantity *) variables;
    uint32_t quantity_count;
    lin_tableau tableau;

    TIRX_VEC(lin_state) states;
    TIRX_VEC(lin_literal) choices; /* The gates that are disjunctions. */
    TIRX_VEC(lin_assignment) trail;
    TIRX_VEC(size_t) levels;    /* Where each decision is in the trail. */
    size_t propagated, bounded; /* How much of the trail the clauses and the tableau have seen. */
    uint32_t decisions;
    uint64_t bump;

    TIRX_VEC(lin_literal) literals; /* These three are scratch. */
    TIRX_VEC(int64_t) weights;
    lin_clauses reasons;
};
typedef struct sym_linear_solver lin_solver;

static inline lin_state *lin_state_of(const lin_solver *s, lin_literal literal)
{
    return &s->states.items[literal / 2];
}

static inline int lin_truth(const lin_solver *s, lin_literal literal)
{
    int truth = lin_state_of(s, literal)->truth;
    return lin_is_negative(literal) ? -truth : truth;
}

static inline sym_int lin_least(const lin_solver *s, lin_literal literal)
{
    return s->proof.propositions.items[literal / 2].least;
}

/* Sets `has_failed` if `value` does not fit with either sign. */
static inline int64_t lin_narrow(lin_solver *s, sym_int value)
{
    bool fits = value >= -INT64_MAX && value <= INT64_MAX;
    s->has_failed |= !fits;
    return fits ? (int64_t)value : 1;
}

/* encode.c */

/* The quantity of `sum`, which must have that form and be sorted by variable. */
lin_quantity *lin_quantity_of(lin_solver *s, lin_sum sum);
/* The literal for `quantity >= least`. */
lin_literal lin_at_least(lin_solver *s, lin_quantity *quantity, sym_int least);

/* clauses.c */

/* Takes a new clause into account. After a decision, it must have two literals that are not false. */
void lin_add_clause(lin_solver *s, lin_clause *clause);
void lin_decide(lin_solver *s, lin_literal literal);
void lin_backtrack(lin_solver *s, size_t level);
/* Returns a clause that is false, or NULL. */
lin_clause *lin_propagate(lin_solver *s);
/* Undoes the decisions that made `conflict` false, and adds a clause that keeps them from being made again. */
void lin_learn(lin_solver *s, lin_clause *conflict);

/* simplex.c */

/* Narrows a range by what a literal of the trail says, or takes that back. */
void lin_apply_bound(lin_solver *s, lin_assignment *assignment);
void lin_undo_bound(lin_solver *s, const lin_assignment *assignment);
/* Moves to a rational point within all bounds, or returns a false clause. NULL too once it has failed or has no steps.
 */
lin_clause *lin_find_point(lin_solver *s);
/* Brings `whole` and `fraction` up to date. */
void lin_evaluate(lin_solver *s, lin_quantity *quantity);

/* splits.c */

/* Finds an open literal that is, like its opposite, false at the tableau's point. False if the point is an integer. */
bool lin_find_split(lin_solver *s, lin_literal *split);

#endif
