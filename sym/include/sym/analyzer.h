/* Simplifying IR expressions and proving things about them, under a constraint context.
 *
 * An expression is *defined* where it evaluates without a division by zero, a shift by an amount outside its type, or
 * an int32 or int64 `+ - * /` that leaves its type. Other integer arithmetic wraps. Every answer holds wherever the
 * facts of the context hold and the expressions asked about are defined; for a vector, in each lane.
 *
 * No function fails: what is not understood is left as it is, or not proved. The verifier must not use this header. */
#ifndef SYM_ANALYZER_H
#define SYM_ANALYZER_H

#include "tirx/constraints.h"

TIRX_BEGIN_DECLS

typedef struct sym_analyzer sym_analyzer;

/* Starts with no facts. Results are borrowed from `builder`, which must outlive the analyzer, or from the arguments.
 * An analyzer keeps what it has seen until it is freed, so make one for each function or job. */
TIRX_OWNED sym_analyzer *sym_analyzer_new(tirx_builder *builder);
void sym_analyzer_free(sym_analyzer *analyzer);
tirx_builder *sym_analyzer_builder(const sym_analyzer *analyzer);

/* Makes `constraints`, which may be NULL, the context. It costs only the facts that the two contexts do not share. */
void sym_analyzer_sync(sym_analyzer *analyzer, const tirx_node *constraints);
/* The context, borrowed until the next sync. */
const tirx_node *sym_analyzer_constraints(const sym_analyzer *analyzer);

/* An expression of the same type that is defined wherever `expr` is, has the same value, and changes state in the same
 * way. It is `expr` itself if nothing shorter was found, and NULL for NULL. It calls no solver. */
const tirx_node *sym_simplify(sym_analyzer *analyzer, const tirx_node *expr);

typedef enum {
    SYM_BY_BOUNDS, /* What the simplifier sees: microseconds. */
    SYM_BY_SOLVER, /* Failing that, the solvers, within a fixed number of steps: milliseconds. */
} sym_strength;

/* True is a proof, and false says nothing. Loads are taken to happen at one moment. */
bool sym_can_prove(sym_analyzer *analyzer, const tirx_node *condition, sym_strength strength);
/* Integers of different types are compared by value. Nothing else is proved equal. */
bool sym_can_prove_equal(sym_analyzer *analyzer, const tirx_node *a, const tirx_node *b, sym_strength strength);

enum { SYM_MAY_EQUAL = 1, SYM_MAY_BE_LESS = 2, SYM_MAY_BE_GREATER = 4, SYM_ANY_ORDER = 7 };
/* The ways in which the integer `a` may compare with `b`. SYM_ANY_ORDER for anything but integers. */
unsigned sym_try_compare(sym_analyzer *analyzer, const tirx_node *a, const tirx_node *b, sym_strength strength);

/* Both ends are included. */
typedef struct {
    tirx_wide low, high;
} sym_bounds;
/* Never wider than the type of an integer or boolean `expr`. For another type the ends are -/+ SYM_NO_BOUND. */
sym_bounds sym_const_bounds(sym_analyzer *analyzer, const tirx_node *expr);
#define SYM_NO_BOUND ((tirx_wide)1 << 120)

/* The numbers `coefficient * k + base`. A constant has the coefficient 0; otherwise 0 <= base < coefficient. */
typedef struct {
    tirx_wide coefficient, base;
} sym_modular;
sym_modular sym_modular_set(sym_analyzer *analyzer, const tirx_node *expr);

TIRX_END_DECLS

#endif
