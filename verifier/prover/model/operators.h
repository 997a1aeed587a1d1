/* The IR's integer operators over the mathematical integers. The prover and both proofs of equivalence read them from
 * here, and each adds its own account of overflow. The interpreter and the simplifier have theirs, on purpose. */
#ifndef PROVER_OPERATORS_H
#define PROVER_OPERATORS_H

#include "sym/term.h"
#include "tirx/node.h"

/* A bool is the number 0 or 1. These go from a formula to that and back. */
sym_ref pv_number_of(sym_ctx *ctx, sym_ref formula);
sym_ref pv_truth_of(sym_ctx *ctx, sym_ref number);

static inline bool pv_is_comparison(tirx_kind kind)
{
    return kind >= TIRX_EQ && kind <= TIRX_GE;
}

/* A formula, from two numbers. */
sym_ref pv_compare(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b);
/* A formula from two formulas, for what `kind` does to bools. NULL if it is arithmetic. */
sym_ref pv_connect(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b);
/* The result of an operator that never leaves the type of its operands: `min`, `max` or one on bits. Else NULL. */
sym_ref pv_within_type(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b);
/* Any of the four quotients and remainders. */
sym_ref pv_divide(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b);
/* A shift by an amount from `least` to `most`, as a choice among constant ones, which keeps it linear. NULL if there is
 * no such amount. */
sym_ref pv_shift(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref amount, sym_int least, sym_int most);

#endif
