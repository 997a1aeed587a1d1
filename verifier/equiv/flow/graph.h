/* The value graph: what each final element of a program is computed from. docs/dataflow.md has the argument.
 *
 * Every value is a `sym` term. An integer is itself and a float is the prover's key for it. A term applies three sorts
 * of function: the contents of a parameter at the call, an operation, and a definition, which is the value that one
 * place of one program has at some coordinates. */
#ifndef FLOW_GRAPH_H
#define FLOW_GRAPH_H

#include "../../prover/model/model.h"
#include "../../prover/model/operators.h"
#include "../equiv.h"

/* One coordinate of time. Threads and lanes are the innermost loops of a store, since its instances need some order. */
typedef struct fl_loop {
    const struct fl_loop *parent;
    sym_ref counter;
    size_t depth;  /* 1 for an outermost one. */
    bool is_added; /* It is no loop of the program. */
} fl_loop;

typedef struct {
    const tirx_node *node;
    const fl_loop *loop;
    size_t order;   /* Of two places in the same iterations of their common loops, the lower runs first. */
    sym_ref domain; /* Holds wherever the place runs, and applies no definition. */
} fl_place;

/* How a parameter or an allocation is addressed. A first reading of both programs settles it. */
typedef struct {
    tirx_dtype dtype;    /* The narrowest scalar that it is accessed as. Addresses count these. */
    bool is_written;     /* By either program. */
    bool has_other_view; /* Not every access goes through the type that it was declared with. */
    const sym_func *contents;
} fl_storage;

typedef struct fl_root {
    const tirx_node *var;
    fl_storage *storage;
    const pv_view *view;  /* As declared. */
    const pv_root *param; /* NULL for an allocation. */
    const fl_loop *loop;  /* Each iteration of it has storage of its own, */
    sym_refs owners;      /* and so has each value of these thread and block coordinates. */
    size_t rank;          /* Of an address. */
    sym_ref extents[MAX_RANK];
    bool is_by_index;                    /* An address is the indices of `view`, whatever its layout. */
    const struct fl_symbol *atomic;      /* The operation of its atomic updates. */
    TIRX_VEC(struct fl_symbol *) stores; /* In order. */
} fl_root;

typedef enum {
    FL_INPUT,
    FL_UNDEFINED, /* What uninitialized storage holds. It equals nothing. */
    FL_OPERATION,
    /* Definitions. */
    FL_STEP, /* What a statement stores. */
    FL_HEAD, /* A scalar as an iteration begins, */
    FL_END,  /* and as it ends. */
    FL_LOAD,
} fl_kind;

typedef enum {
    FL_OTHER,
    FL_ADD,
    FL_MULTIPLY,
    FL_DIVIDE,
    FL_FMA,
    FL_MAX,
    FL_MIN,
    FL_FMAX,
    FL_FMIN,
    FL_AND,
    FL_OR,
    FL_XOR,
    FL_LESS,
    FL_AT_MOST,
    FL_EQUAL,
    FL_CONVERT,
    FL_REINTERPRET,
    FL_PART, /* (value, index): one of the narrower scalars that hold its bits. */
    FL_JOIN,
} fl_operator;

/* Within its domain, a definition is `term` where `when` holds. The cases of one exclude each other and cover it. */
typedef struct fl_case {
    sym_ref when, term;
    const struct fl_symbol *of;
    bool repeats; /* It is a copy, and has been seen to lead back to itself. */
} fl_case;
typedef TIRX_VEC(fl_case) fl_cases;

typedef struct fl_symbol {
    fl_kind kind;
    sym_func *func;
    tirx_dtype dtype;

    /* Of an operation. */
    fl_operator op;
    const tirx_dtype *operands;
    bool commutes; /* In its first two operands. */

    /* Of a definition, whose terms are over `params`. An input has `root` too. */
    eq_side side;
    fl_place place;
    sym_refs params;
    sym_ref body; /* NULL for a load. */
    sym_ref fits; /* That BEFORE's signed arithmetic up to here does not overflow. */
    fl_root *root;
    const sym_ref *address;
    const struct fl_symbol *head; /* Of an FL_END or a store: the value that it replaces. */
    sym_ref initial;              /* Of an FL_HEAD. */
    bool is_blurred;              /* A store at every address, which keeps the old value at most of them. */
    bool is_atomic;

    /* From fl_link. */
    fl_cases links;
    bool is_linked, is_stacked;
    size_t number, least; /* For finding cycles. */
    size_t cycle;         /* The same for definitions that depend on each other. */
    bool is_recurrent;    /* It depends on itself, */
    bool is_computed;     /* and not through copies alone. */
    bool may_be_minus_zero;
    size_t weight;  /* About how many values are combined in it. See FL_LIGHT. */
    fl_cases cases; /* From fl_cases_of. */
    bool has_cases;
} fl_symbol;

/* A definition of more weight than this is a reduction, or uses one, and is not unfolded without need. */
enum { FL_LIGHT = 16 };

/* What has to follow from BEFORE's assumptions for AFTER to accept an input. */
typedef struct {
    const tirx_node *node;
    sym_ref guard, holds;
    const char *claim; /* NULL for a `T.assume`, which the safety proof may check instead. */
} fl_duty;

/* What BEFORE needs in order to be safe. */
typedef struct {
    sym_refs coordinates;
    sym_ref guard, holds;
    sym_ref index, extent; /* If it is that the one lies within the other, and else NULL. */
} fl_need;

typedef struct {
    TIRX_VEC(fl_root *) params; /* As in the model of the inputs. */
    fl_place end;
    sym_ref result;
    tirx_dtype result_type;
    sym_ref fails; /* 1 if an assert ends the call, and else 0. */
    TIRX_VEC(fl_duty) duties;
    TIRX_VEC(fl_need) needs;
    sym_refs facts;              /* About the inputs, from its checks. */
    sym_refs atoms;              /* The quotients, products and the like in its addresses and domains. */
    tirx_map storage;            /* By the variable of an allocation. */
    tirx_map blurred, unguarded; /* The stores whose addresses, and then whose guards, could not be inverted. */
} fl_program;

typedef enum {
    FL_EXACT,
    FL_OPEN_ORDER, /* Sums that BEFORE makes with atomic adds may be reordered. */
    FL_REAL,
} fl_arithmetic;

typedef struct {
    eq_problem *problem;
    tirx_builder builder; /* With a context of its own, since its failures are no errors. */
    pv_model inputs;
    sym_ctx *ctx;
    tirx_arena *arena;
    tirx_program code[EQ_SIDES]; /* With the parameters of the source. */
    fl_program programs[EQ_SIDES];
    fl_arithmetic arithmetic;
    tirx_map symbols; /* By function. */
    tirx_map shared_storage;
    tirx_map bounding; /* The functions of those inputs that loop bounds read. */
    TIRX_VEC(fl_symbol *) operations, definitions;
    const sym_func *pair;
    tirx_map traits, tidied, answers, disguises;
    int hard_questions; /* That more effort did not settle. */
    uint64_t steps;
    eq_gap gap;              /* Why the proof has stopped for good. */
    const fl_symbol *unread; /* If so, the store whose address could not be inverted. */
} fl_graph;

/* terms.c */

/* Returns false. Only the first reason is kept. */
bool fl_give_up(fl_graph *g, eq_side side, const tirx_node *at, const char *format, ...) TIRX_PRINTF(4, 5);
/* So far, in the units of sym_work. */
uint64_t fl_effort(const fl_graph *g);
/* Counts a step. False once the proof has stopped or its effort is spent. */
bool fl_may_go_on(fl_graph *g);

fl_symbol *fl_symbol_new(fl_graph *g, fl_kind kind, const char *name, tirx_dtype dtype, size_t arity);
/* What `term` applies. NULL for any other term. */
fl_symbol *fl_symbol_of(const fl_graph *g, sym_ref term);
fl_symbol *fl_definition_of(const fl_graph *g, sym_ref term);
/* If `term` is what a loop leaves in a scalar, or its old value where the loop does not run: that FL_END. */
const fl_symbol *fl_loop_behind(fl_graph *g, sym_ref term);
/* The operation that `term` applies if it is `op`, or NULL. */
const fl_symbol *fl_applies(const fl_graph *g, sym_ref term, fl_operator op);
/* `term`, which is over the parameters of the definition that `application` applies, at its arguments. */
sym_ref fl_at(fl_graph *g, sym_ref application, sym_ref term);
/* That the arguments of `application` lie in the domain of its definition. */
sym_ref fl_in_domain(fl_graph *g, sym_ref application);
/* `term` with numbers put back together from their digits, as `x` is from `4 * (x // 4) + x % 4`. */
sym_ref fl_tidy(fl_graph *g, sym_ref term);
sym_ref fl_undefined(fl_graph *g, tirx_dtype dtype, sym_refs coordinates);
sym_ref fl_replace(fl_graph *g, sym_ref term, sym_ref from, sym_ref to);
/* One object for two terms, as the key of a map. */
sym_ref fl_pair(fl_graph *g, sym_ref a, sym_ref b);

enum { FL_HAS_INPUT = 1, FL_HAS_OPERATION = 2, FL_HAS_DEFINITION = 4, FL_HAS_UNDEFINED = 8, FL_HAS_VARIABLE = 16 };
enum { FL_HAS_STATE = FL_HAS_DEFINITION | FL_HAS_UNDEFINED, FL_HAS_DATA = FL_HAS_INPUT | FL_HAS_STATE };
/* Which of these occur in `term`. A variable is one other than the scalar inputs. */
unsigned fl_traits(fl_graph *g, sym_ref term);
/* Whether `term` is a function of coordinates, scalar inputs and integers in parameters that nothing writes. */
bool fl_is_static(fl_graph *g, sym_ref term);
/* The static conjuncts of `formula`, and the others. */
sym_ref fl_static_part(fl_graph *g, sym_ref formula);
sym_ref fl_dynamic_part(fl_graph *g, sym_ref formula);
/* The distinct terms of that kind in `term`, inner ones first, in the arena. */
sym_refs fl_collect(fl_graph *g, sym_ref term, sym_kind kind);
sym_int fl_common_divisor(sym_int a, sym_int b);
bool fl_contains(sym_refs terms, sym_ref term);
void fl_add_once(fl_graph *g, sym_refs *terms, sym_ref term);

/* questions.c */

/* True is a proof, and false says nothing. */
bool fl_is_impossible(fl_graph *g, sym_ref formula);
/* Values for which `formula` seems to hold, or NULL. */
const sym_model *fl_example(fl_graph *g, sym_ref formula);
bool fl_implies(fl_graph *g, sym_ref given, sym_ref formula);
/* The same with more effort. */
bool fl_implies_surely(fl_graph *g, sym_ref given, sym_ref formula);
/* `formula` without the conjuncts that `given` implies. */
sym_ref fl_beyond(fl_graph *g, sym_ref given, sym_ref formula);
/* How many times `divisor`, which is not 0, goes into those summands of `value` that its leading summand divides. */
sym_ref fl_visible_multiple(sym_ctx *ctx, sym_ref value, sym_ref divisor);
/* The quotient of `value` and a positive `divisor`, with the multiples that show taken out of the division. */
sym_ref fl_quotient(fl_graph *g, sym_ref given, sym_ref value, sym_ref divisor);

/* operations.c */

/* Constants are worked out only for the types that fl_is_ieee accepts. */
sym_ref fl_float(fl_graph *g, double value, tirx_dtype dtype);
double fl_float_value(sym_ref constant, tirx_dtype dtype);
bool fl_is_ieee(tirx_dtype dtype);
/* `name` tells apart those of FL_OTHER. */
const fl_symbol *fl_operation(fl_graph *g, fl_operator op, const char *name, tirx_dtype dtype,
                              const tirx_dtype *operands, size_t count);
/* A simpler term for the operation, or NULL. */
sym_ref fl_simplify(fl_graph *g, const fl_symbol *operation, const sym_ref *args);
sym_ref fl_operate(fl_graph *g, const fl_symbol *operation, const sym_ref *args);
/* Both operands are of `dtype`, and so is the result unless `op` compares. */
sym_ref fl_binary(fl_graph *g, fl_operator op, tirx_dtype dtype, sym_ref a, sym_ref b);
/* Over the reals, a choice of the greater or the lesser of two values as that operation. Otherwise `term`. */
sym_ref fl_as_extreme(fl_graph *g, sym_ref term);
/* `kind` is a bitwise `and`, `or` or `xor`, whose bits are not worked out. */
sym_ref fl_bitwise(fl_graph *g, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b);
sym_ref fl_negate(fl_graph *g, tirx_dtype dtype, sym_ref a);
/* `op` is FL_CONVERT or FL_REINTERPRET. */
sym_ref fl_cast(fl_graph *g, fl_operator op, tirx_dtype from, tirx_dtype to, sym_ref a);
sym_ref fl_part(fl_graph *g, tirx_dtype whole, tirx_dtype part, sym_ref value, sym_ref index);
sym_ref fl_join(fl_graph *g, tirx_dtype whole, tirx_dtype part, const sym_ref *parts);

/* read_*.c */

/* Fills in one side's program. A survey only settles how its storage is addressed. */
bool fl_read(fl_graph *g, eq_side side, bool is_survey);
/* The contents of `root` at the call, or what it holds uninitialized. */
sym_ref fl_initial(fl_graph *g, const fl_root *root, const sym_ref *address, tirx_dtype dtype);
/* What the parameter holds at `address` when the program ends. */
sym_ref fl_final(fl_graph *g, eq_side side, fl_root *root, const sym_ref *address);

/* invert.c */

/* Guesses the last values of `unknowns`, in lexical order, that meet `wanted`. */
const sym_ref *fl_guess_last(fl_graph *g, sym_ref given, sym_ref wanted, sym_refs unknowns);

/* writers.c */

/* An instance of a store, over the parameters of a load. */
typedef struct {
    const fl_symbol *store; /* NULL if there is none. */
    const sym_ref *args;
    sym_ref when;
} fl_writer;
typedef TIRX_VEC(fl_writer) fl_writers;
/* The last of the stores that `load` can see, case by case, passing over those in `ignored`, which may be NULL. */
bool fl_find_writers(fl_graph *g, const fl_symbol *load, const tirx_map *ignored, fl_writers *writers);
sym_ref fl_written_value(fl_graph *g, const fl_symbol *load, const fl_writer *writer);
/* That one instance runs before another. Their arguments are for the parameters of the two definitions. */
sym_ref fl_precedes(fl_graph *g, const fl_symbol *a, const sym_ref *at_a, const fl_symbol *b, const sym_ref *at_b);
/* Arguments for a store in the same storage and the same iteration of `shared`. Its new variables go to `unknowns`. */
const sym_ref *fl_any_instance(fl_graph *g, const fl_symbol *store, const fl_loop *shared, sym_refs *unknowns);
/* That the store runs at `args`, and at the address of `load`. */
sym_ref fl_hits(fl_graph *g, const fl_symbol *store, const sym_ref *args, const fl_symbol *load);

/* links.c */

/* Works out what the definitions behind `terms` depend on. */
bool fl_link(fl_graph *g, sym_refs terms);
bool fl_may_be_minus_zero(fl_graph *g, sym_ref term);

/* cases.c */

/* Makes the links of a definition that has a body. */
void fl_split_body(fl_graph *g, fl_symbol *definition);
void fl_choose_arithmetic(fl_graph *g, fl_arithmetic arithmetic);
/* Whether the case does more than copy, and with the help of other definitions. */
bool fl_computes(fl_graph *g, const fl_case *which);
fl_cases fl_cases_of(fl_graph *g, fl_symbol *definition);
/* The first term behind `term` that is no definition, if `given` decides each case on the way. Else NULL. */
sym_ref fl_follow_copies(fl_graph *g, sym_ref given, sym_ref term);
/* Conditions, which may overlap, under which the operation `term` equals something simpler. */
fl_cases fl_identities(fl_graph *g, sym_ref term);
/* Whether what a definition is cannot be told from the lockstep run, since it is a sum in no particular order. */
bool fl_is_unordered(const fl_graph *g, const fl_symbol *definition);

/* dataflow.c */

/* Gives the search an input for which `doubt` may hold. */
void fl_suggest(fl_graph *g, sym_ref doubt);

/* needs.c */

typedef TIRX_VEC(const char *) fl_texts;
/* Both append preconditions that every input that counts meets: by BEFORE's checks, and by its accesses and arithmetic.
 */
void fl_state_facts(fl_graph *g, fl_texts *texts);
void fl_derive_preconditions(fl_graph *g, fl_texts *texts);

/* safety.c */

/* Fills in `code` and `inputs`. */
bool fl_share_inputs(fl_graph *g);
/* That AFTER accepts the inputs that BEFORE does, and is safe on them. */
bool fl_prove_safe(fl_graph *g);

#endif
