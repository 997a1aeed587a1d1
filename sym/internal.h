/* What the files of this library share. */
#ifndef SYM_INTERNAL_H
#define SYM_INTERNAL_H

#include "sym/solve.h"

/* A term with its caches. */
typedef struct {
    sym_term term;
    sym_ref self; /* Lets a term stand as a list of one. */
    uint64_t hash;
    uint64_t leaves;          /* A bit for each variable and application below, shared between many of them. */
    uint32_t first_variables; /* Exactly which of the context's first 32 variables it depends on. */
    sym_ref negation;
    /* The same value over variables, sums, products and BITAND only. A variable that stands in for something else has
     * that as its `origin`, and a `definition` that ties it down. */
    sym_ref pure, origin, definition;
    sym_ref natural; /* Of a variable: another, whose interval starts at 0. */
    uint64_t stamp;  /* Of the last traversal that came here, which left its result in `memo`. */
    sym_ref memo;
} sym_node;

static inline sym_node *sym_node_of(sym_ref term)
{
    return (sym_node *)term;
}

struct sym_ctx {
    tirx_arena arena;
    sym_node **table;
    size_t table_size;
    uint32_t term_count, func_count, variable_count;
    sym_ref truths[2], naturals[64]; /* The commonest terms, once they have been made. */
    uint64_t stamp;
    bool exhausted, has_isl_failed;
    uint64_t work;
    const sym_model *last_model;
    sym_refs facts;
    struct isl_ctx *isl; /* Both start at their first use. */
    struct sym_z3 *z3;
};

struct sym_model {
    sym_refs terms; /* Pure variables, sorted by id. */
    const sym_int *values;
    sym_refs applications;
};

/* Saturating arithmetic on interval ends, and exact arithmetic that marks the context exhausted on overflow. */
sym_int sym_bound_add(sym_int a, sym_int b);
sym_int sym_bound_mul(sym_int a, sym_int b);
sym_int sym_exact_add(sym_ctx *ctx, sym_int a, sym_int b);
sym_int sym_exact_mul(sym_ctx *ctx, sym_int a, sym_int b);
sym_int sym_floor_div(sym_int a, sym_int b);
sym_int sym_floor_mod(sym_int a, sym_int b);
sym_int sym_gcd(sym_int a, sym_int b);
/* Of the coefficients, without the constant. 0 if there are none. */
sym_int sym_common_factor(sym_linear linear);
/* The value of the interval of `term` that is nearest 0. */
sym_int sym_default_value(sym_ref term);

typedef struct {
    char text[48];
} sym_digits;
sym_digits sym_decimal(sym_int value);

static inline sym_int sym_least(sym_int a, sym_int b)
{
    return a < b ? a : b;
}

static inline sym_int sym_greatest(sym_int a, sym_int b)
{
    return a > b ? a : b;
}

static inline sym_int sym_magnitude(sym_int a)
{
    return a < 0 ? -a : a;
}

static inline bool sym_is_formula(sym_ref term)
{
    return term->kind >= SYM_GE;
}

/* The arguments that its value depends on, which come first. */
static inline size_t sym_key_count(sym_ref term)
{
    return term->kind == SYM_APP ? term->func->key_count : term->count;
}

/* The shared term equal to `shape`, with no simplification except that a one-point interval gives a constant. */
sym_ref sym_intern(sym_ctx *ctx, const sym_term *shape);
int sym_compare_ids(const void *a, const void *b);

/* A sum under construction, in any order and with repeats. */
typedef struct {
    sym_ref atom;
    sym_int coefficient;
} sym_summand;
typedef struct {
    TIRX_VEC(sym_summand) parts;
    sym_int constant;
} sym_sum;
void sym_sum_add(sym_ctx *ctx, sym_sum *sum, sym_ref term, sym_int times);
/* Frees `sum`. */
sym_ref sym_sum_finish(sym_ctx *ctx, sym_sum *sum);

/* The value of `term`, which is no variable or application, given the values of its arguments. */
sym_int sym_compute(sym_ref term, const sym_int *args);

/* Evaluates many terms under one model, and what they share only once. */
typedef struct {
    const sym_model *model;
    tirx_map known;
    tirx_arena scratch;
} sym_evaluator;
sym_int sym_value_in(sym_evaluator *evaluator, sym_ref term);
void sym_evaluator_free(sym_evaluator *evaluator);

/* Simplifies the conjuncts `formulas`, the first of which is the question. With the result they say what they did. */
sym_ref sym_preprocess(sym_ctx *ctx, sym_refs *formulas);
sym_ref sym_purify(sym_ctx *ctx, sym_ref term);

/* A conjunction of pure formulas, with the definitions of its variables. Past the first few, instances of axioms
 * wait until a model violates them. All vectors are on the heap. */
typedef struct {
    sym_refs formulas;
    sym_refs variables, products, bitands;
    sym_refs applications;
    struct sym_builder *builder;
} sym_problem;
void sym_problem_build(sym_ctx *ctx, sym_ref formula, sym_problem *problem);
/* Adds the waiting formulas that `model` violates, or all of them if it is NULL. Returns whether there were any. */
bool sym_problem_extend(sym_problem *problem, const sym_model *model);
void sym_problem_free(sym_problem *problem);

/* `values` holds one for each of the problem's variables, as the solvers give them with SYM_SAT. */
bool sym_is_model(const sym_problem *problem, const sym_int *values);

/* Our own solver, in linear/. It takes products and BITANDs for variables. */
typedef struct sym_linear_solver sym_linear_solver;
enum { SYM_LINEAR_STEPS_PER_WORK = 32 };
TIRX_OWNED sym_linear_solver *sym_linear_open(sym_ctx *ctx);
void sym_linear_add(sym_linear_solver *solver, sym_ref formula);
/* Once it has given up, it always does. */
sym_answer sym_linear_check(sym_linear_solver *solver, int64_t steps);
/* After SYM_SAT: the value of something that the solver takes for a variable. False if it has not met it. */
bool sym_linear_value_of(sym_linear_solver *solver, sym_ref atom, sym_int *value);
void sym_linear_close(sym_linear_solver *solver);

/* LINEAR takes products and BITANDs for variables, NONLINEAR only BITANDs, and BITS is exact. */
typedef enum { SYM_Z3_LINEAR, SYM_Z3_NONLINEAR, SYM_Z3_BITS } sym_z3_theory;
typedef struct sym_z3_solver sym_z3_solver;
/* A solver that holds the problem, and spends at most `steps` on each check. If Z3 fails, checks give SYM_UNKNOWN. */
TIRX_OWNED sym_z3_solver *sym_z3_open(sym_ctx *ctx, sym_z3_theory theory, const sym_problem *problem, unsigned steps);
void sym_z3_add(sym_z3_solver *to, sym_ref formula);
sym_answer sym_z3_check(sym_z3_solver *to, sym_int *values);
/* After SYM_SAT: the value of something that the solver takes for a variable. False if it has not met it. */
bool sym_z3_value(sym_z3_solver *solver, sym_ref term, sym_int *value);
void sym_z3_close(sym_z3_solver *to);

typedef struct {
    bool with_z3;   /* In place of our own solver. */
    unsigned steps; /* For each check, in that solver's units. */
    int rounds;
} sym_refining;

/* Decides a problem with products or BITANDs by adding linear lemmas that its linear models violate. Sets
 * `is_out_of_lemmas` if the solver answered every time, and still nothing was decided. */
sym_answer sym_refine(sym_ctx *ctx, const sym_problem *problem, sym_refining how, sym_int *values,
                      bool *is_out_of_lemmas);

/* A problem with its products and BITANDs taken for variables, in one of the two solvers. */
typedef struct {
    const sym_problem *problem;
    sym_refining how;
    sym_linear_solver *own;
    sym_z3_solver *z3;
} sym_relaxation;

/* The lemmas so far, and the linear model that the next ones have to exclude. */
typedef struct {
    sym_ctx *ctx;
    sym_relaxation solver;
    sym_refs compared; /* Terms with products whose signs matter. */
    sym_refs pending;  /* Lemmas wait until the model has been read in full. */
    tirx_map stated, values;
    tirx_arena arena;
    size_t added;
    bool counts_carries; /* Lemmas also compare a product with twice its stride. */
} sym_refinement;
/* The value of a pure term in that model, in which a product need not be the product of its factors. */
sym_int sym_linear_value(sym_refinement *state, sym_ref term);
void sym_add_lemma(sym_refinement *state, sym_ref lemma);
void sym_add_stride_lemmas(sym_refinement *state);
void sym_add_scaled_constraints(sym_refinement *state, const sym_problem *problem);
void sym_add_tangent_lemmas(sym_refinement *state, sym_ref product);
void sym_add_bitand_lemmas(sym_refinement *state, const sym_refs *bitands, size_t index);

void sym_isl_free(sym_ctx *ctx);
void sym_z3_free(sym_ctx *ctx);

#endif
