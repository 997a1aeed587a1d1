/* The symbolic execution that builds the model: one pass over the function for a typical thread and iteration. */
#ifndef PROVER_MACHINE_H
#define PROVER_MACHINE_H

#include "signals.h"
#include "slice.h"

/* A number, a pointer or a tensor.
 * An integer or a bool is its value, and a float is a key that sorts like it. A vector is one term over the lane
 * variable of its length. A pointer's term is its offset in bytes. */
typedef struct {
    sym_ref term;
    sym_ref undefined; /* Holds whenever the value is uninitialized, and perhaps at other times. */
    pv_root *root;
    const pv_view *view;
} pv_value;

/* The paths that are at one point of the program. Cells are indexed as the machine's `cell_roots`. */
typedef struct {
    sym_ref guard;
    pv_value *cells;
    size_t count;
    pv_value result; /* Of paths that have returned. */
} pv_state;

/* Where the paths that jump are gathered. */
typedef struct {
    pv_state broken, continued;
} pv_loop_exits;

typedef struct pv_frame {
    const struct pv_frame *caller;
    const tirx_function *function;
    pv_state returned;
    bool is_launch; /* A return ends the thread. */
} pv_frame;

/* A float32 that others are compared with: a constant, or else what `integer` converts to. */
typedef struct {
    sym_ref key, integer;
} pv_landmark;

/* The latest operation of some kind, for one that pairs with it. */
typedef struct {
    sym_ref guard;
    const pv_loop *loop;
    size_t exposures;
    pv_signal *signal;
} pv_recent;

/* The latest atomic load. */
typedef struct {
    pv_root *root;
    sym_ref offset, value, guard;
    tirx_dtype dtype;
    size_t exposures;
    bool acquires;
} pv_poll;

/* `operand` is set for an add or a compare-and-swap, and `expected` for the second. A load counts as adding 0. */
typedef struct {
    const pv_root *root;
    const pv_loop *loop;
    sym_ref offset, found, operand, expected;
    bool is_used;
} pv_atomic;

typedef struct pv_machine {
    pv_model *model;
    sym_ctx *ctx;
    tirx_arena *arena;
    pv_slice slice;
    const pv_trial_barrier *trial;
    tirx_map values; /* Of variables, and of the operands that `run_launch` has worked out. */
    tirx_map chosen; /* The arm that a choice between pointers takes, until its statement has run. */
    tirx_map launch_numbers;
    tirx_map shared_roots; /* Of the current launch, by variable. */
    tirx_map floats;       /* By the term for a float's bits, that float. */
    TIRX_VEC(sym_func *) operations;
    TIRX_VEC(pv_root *) cell_roots; /* One for each cell in scope. */
    TIRX_VEC(pv_root *) live_roots;
    sym_refs lanes;
    TIRX_VEC(pv_landmark) landmarks;

    pv_state state;
    pv_launch *launch;
    const pv_loop *loop;
    const pv_path *path;
    pv_loop_exits *exits;
    pv_frame *frame;
    const tirx_node *final_return; /* Of the launch, which is no early one. */
    size_t order;
    size_t actions;        /* How many stores, barriers and collectives there have been. */
    size_t polls, updates; /* Atomics that only ask the same again in each iteration, and the others. */
    size_t departures;     /* How many times paths have left other than by `break` and `continue`. */

    size_t waits;     /* And tests, on gates. */
    size_t exposures; /* How many accesses and waits there have been that a fence would concern. */
    pv_recent fenced, waited;
    pv_poll poll;
    pv_access *latest_access;
    TIRX_VEC(pv_atomic) atomics; /* Those of the trials under way. */
    size_t releases_at;          /* The value of `exposures` with the access that is marked as a release. */
    tirx_map results;            /* By call, the function for its result. */
    tirx_map advances;           /* By the value of a ring cursor after a loop, how it came about. */
    bool splits_named;
    bool needs_whole_warps; /* What a trial found of a loop around rests on the usual lane being elected. */

    const char *gap; /* Why some paths were first given up. */
    const tirx_node *gap_at;

    int probing;          /* A loop is being tried out to see how it changes its scalars, and nothing is recorded. */
    int passive;          /* An operand is being evaluated that CUDA may skip. */
    sym_refs wants_const; /* Operands met while probing that unrolling might make constant. */
    size_t copies;        /* Of the current statement, through unrolling. */
    size_t wraps;         /* How often a term was not shown to fit its type. */
    size_t steps;
    int depth;
} pv_machine;

/* machine.c */

/* Stops the model here. The result is a harmless value to go on with. */
pv_value pv_give_up(pv_machine *m, const tirx_node *node, const char *format, ...) TIRX_PRINTF(3, 4);
/* The same for a call, but if that is a whole statement of a launch, only the paths that reach it end. The model then
 * proves nothing, and still shows the faults on the others. */
pv_value pv_give_up_here(pv_machine *m, const tirx_call *call, const char *reason);
/* Counts a step and a level of recursion. If true, the caller must decrement `depth` when it is done. */
bool pv_enter(pv_machine *m, const tirx_node *node);
pv_place pv_here(pv_machine *m, const tirx_node *node);
pv_value pv_defined(pv_machine *m, sym_ref term);
void pv_define(pv_machine *m, const tirx_node *var, pv_value value);
void pv_forbid(pv_machine *m, tirx_rule rule, const tirx_node *node, sym_ref fault, const char *claim);
/* `value` reaches an output, an address or a branch here. Returns its term. */
sym_ref pv_use(pv_machine *m, const tirx_node *node, pv_value value);
/* The variable that numbers the lanes of vectors of that length. NULL for a scalar. */
sym_ref pv_lane(pv_machine *m, int lanes);
pv_terms pv_context(pv_machine *m, int lanes);
/* A value of `dtype` about which nothing is known but that it depends on `keys` only. If that is NULL, it is
 * different for each thread and iteration. */
sym_ref pv_fresh(pv_machine *m, const char *name, tirx_dtype dtype, const pv_terms *keys);
pv_marker *pv_marker_new(pv_machine *m, const pv_terms *context);
/* A marker that stands for `undefined`, of a value with so many lanes, wherever the current guard holds. */
sym_ref pv_name_undefined(pv_machine *m, sym_ref undefined, int lanes);

pv_state pv_state_copy(pv_machine *m, const pv_state *state);
pv_state pv_unreachable(pv_machine *m);
pv_value pv_choose(pv_machine *m, const tirx_node *node, sym_ref condition, pv_value a, pv_value b);
/* The union of disjoint paths. `condition`, if not NULL, holds on those of `a` and on none of `b`. */
pv_state pv_join(pv_machine *m, const pv_state *a, const pv_state *b, sym_ref condition);

/* arithmetic.c */

/* The result of arithmetic in `dtype`: wrapped, unless it is signed and `feeds` something, when it has to fit. */
sym_ref pv_fit(pv_machine *m, const tirx_node *node, sym_ref term, tirx_dtype dtype, pv_feeds feeds);
sym_ref pv_is_set(pv_machine *m, sym_ref term);
sym_ref pv_flag(pv_machine *m, sym_ref formula);
pv_value pv_binary(pv_machine *m, const tirx_node *node, pv_value a, pv_value b, pv_feeds feeds);
sym_ref pv_cast(pv_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to, pv_feeds feeds);
void pv_prefer_const(pv_machine *m, sym_ref term);

/* floats.c and landmarks.c */

enum { EXACT_IN_FLOAT32 = 1 << 24 };
sym_ref pv_is_number(pv_machine *m, sym_ref key, tirx_dtype dtype);

sym_ref pv_float_const(pv_machine *m, double value, tirx_dtype dtype);
/* The result of a pure operation that is not modelled further: equal operands give equal results. */
sym_ref pv_opaque(pv_machine *m, const char *name, tirx_dtype from, tirx_dtype to, const sym_ref *args, size_t count);
sym_ref pv_float_binary(pv_machine *m, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b, pv_feeds feeds);
sym_ref pv_float_cast(pv_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to, pv_feeds feeds);
/* The bits of a float, as another type of its width. */
sym_ref pv_float_bits(pv_machine *m, sym_ref key, tirx_dtype from, tirx_dtype to);
/* The float of type `to` that pv_float_bits made `bits` from, or NULL. */
sym_ref pv_float_behind(pv_machine *m, sym_ref bits, tirx_dtype to);
sym_ref pv_float_to_integer(pv_machine *m, sym_ref key, tirx_dtype from, tirx_dtype to);
void pv_add_landmark(pv_machine *m, sym_ref key, sym_ref integer);
void pv_add_constant_landmark(pv_machine *m, sym_ref key);
/* Both give the value of `opaque`, with bounds if the operation keeps the order of its operand. */
sym_ref pv_bound_arithmetic(pv_machine *m, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b, sym_ref opaque);
sym_ref pv_bound_rounding(pv_machine *m, tirx_op_id id, tirx_dtype dtype, sym_ref operand, sym_ref opaque);

/* expressions.c and calls.c */

pv_value pv_evaluate(pv_machine *m, const tirx_node *expr, pv_feeds feeds);
/* For an operand that the compiled code may skip, or run again. */
pv_value pv_evaluate_passive(pv_machine *m, const tirx_node *expr, pv_feeds feeds);
/* A number that is used as an address or the like. */
sym_ref pv_evaluate_index(pv_machine *m, const tirx_node *expr);
pv_reader pv_index_reader(pv_machine *m);
sym_ref pv_evaluate_condition(pv_machine *m, const tirx_node *expr);
/* Its root is NULL if the model has stopped. */
pv_value pv_evaluate_pointer(pv_machine *m, const tirx_node *expr);
pv_value pv_call(pv_machine *m, const tirx_call *call, pv_feeds feeds);

/* addresses.c */

sym_ref pv_root_address(pv_machine *m, pv_root *root);
pv_value pv_pointer_to_integer(pv_machine *m, const tirx_node *node, pv_value pointer);
pv_value pv_integer_to_pointer(pv_machine *m, const tirx_node *node, pv_value address);
pv_value pv_shared_address(pv_machine *m, const tirx_node *node, pv_value pointer);
sym_ref pv_is_misaligned(pv_machine *m, pv_root *root, sym_ref offset, sym_int alignment);

/* views.c, versions.c and memory.c */

/* What the access finds in memory. Sets the `keys` that this depends on. */
sym_ref pv_contents_at(pv_machine *m, const pv_access *access, pv_terms *keys);
void pv_forget(pv_machine *m, pv_root *root);
pv_view *pv_view_new(pv_machine *m, const tirx_node *node, const tirx_tensor_type *type, pv_root *root, sym_ref base);
pv_root *pv_root_new(pv_machine *m, const tirx_node *var);
pv_value pv_allocate(pv_machine *m, const tirx_node *var, const tirx_node *node);
pv_value pv_address_of(pv_machine *m, const tirx_tensor_load *load);
/* `mask` may be NULL. */
pv_value pv_load(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices,
                 const tirx_node *mask);
void pv_store(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices, const tirx_node *mask,
              const tirx_node *value);
/* The obligations of a load or a store, without the access. Fills in its place. False if the model has stopped. */
bool pv_locate(pv_machine *m, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices, pv_mode mode,
               pv_access *access);
/* Those that it lies within its root, and is aligned. */
void pv_check_storage(pv_machine *m, const pv_access *access, const tirx_node *node);
/* Records `access`, and gives what a read or an atomic finds. */
pv_value pv_perform(pv_machine *m, const tirx_node *node, pv_access access, pv_value stored);
/* An access through a pointer. `value` is what a write stores, and the result is what a read or an atomic gives. */
pv_value pv_access_pointer(pv_machine *m, const tirx_node *node, pv_mode mode, pv_value pointer, tirx_dtype dtype,
                           pv_value value);
/* An atomic add of `value`, or with `expected` a compare-and-swap. */
pv_value pv_update(pv_machine *m, const tirx_node *node, pv_value pointer, tirx_dtype dtype, sym_ref expected,
                   pv_value value);
/* Any other atomic update. */
pv_value pv_replace_atomically(pv_machine *m, const tirx_node *node, pv_value pointer, tirx_dtype dtype,
                               bool is_exchange, pv_value value);
pv_value pv_load_atomically(pv_machine *m, const tirx_node *node, pv_value pointer, tirx_dtype dtype);
/* Makes the function for a parameter's contents at the call. */
void pv_declare_contents(pv_machine *m, pv_root *root);
/* Forgets what is known of the memory that `stmt` may write. */
void pv_forget_writes(pv_machine *m, const tirx_node *stmt);

/* Decides whether the current launch may hand `root` from thread to thread. */
void pv_classify_root(pv_machine *m, pv_root *root);

/* signals.c, spins.c and copies.c */

/* A constant operand, or a large number in place of one that is out of any useful range. */
int pv_constant_argument(const tirx_call *call, size_t index);
pv_signal pv_signal_on(pv_machine *m, pv_signal_kind kind, const tirx_node *mbarrier);
pv_signal *pv_record_signal(pv_machine *m, const tirx_node *node, pv_signal signal);
pv_value pv_signal_call(pv_machine *m, const tirx_call *call, tirx_op_id id);
void pv_order_fence(pv_machine *m, bool acquires, bool releases);
/* Records a fence of these pv_fence_kinds, as far as its attributes let it concern other blocks. */
void pv_note_fence(pv_machine *m, const tirx_call *call, unsigned kinds);
/* Whether a fence has made all that the thread did before visible to whoever sees its next signal. */
bool pv_is_after_fence(const pv_machine *m);
void pv_record_wait(pv_machine *m, const tirx_node *node, pv_signal wait);
/* Marks the access before as an acquire, or else the one after as a release. */
void pv_order_access(pv_machine *m, bool acquires);
void pv_note_poll(pv_machine *m, pv_value pointer, tirx_dtype dtype, sym_ref value);
void pv_split_barrier(pv_machine *m, const tirx_node *node, sym_ref id, int threads, bool waits);
void pv_copy_call(pv_machine *m, const tirx_call *call, tirx_op_id id);

/* statements.c, functions.c, loops.c, launch.c, barriers.c, collectives.c, votes.c and inputs.c */

void pv_execute(pv_machine *m, const tirx_node *stmt);
/* Goes on with the paths in `state`, without the cells of scopes that have ended. */
void pv_resume(pv_machine *m, pv_state state);
bool pv_is_final_return(const pv_machine *m, const tirx_node *jump);
void pv_execute_loop(pv_machine *m, const tirx_node *stmt);
void pv_state_assert(pv_machine *m, const tirx_node *node);
void pv_check(pv_machine *m, const tirx_node *node, const tirx_node *condition, bool is_assumption);
pv_value pv_call_function(pv_machine *m, const tirx_call *call, const tirx_function *callee);
void pv_execute_region(pv_machine *m, const tirx_region *region);
sym_ref pv_launch_index(pv_machine *m, const tirx_call *call);
void pv_synchronize(pv_machine *m, const tirx_node *node, pv_group group, bool orders_memory, sym_ref operand);
void pv_require_warp(pv_machine *m, const tirx_node *node);
pv_value pv_barrier_call(pv_machine *m, const tirx_call *call, pv_feeds feeds);
pv_value pv_collective_call(pv_machine *m, const tirx_call *call, pv_feeds feeds);
/* `popcount`, `ffs` or `clz` of 32 bits that come from a ballot, or NULL if they are no form that it knows. */
sym_ref pv_count_votes(pv_machine *m, tirx_op_id id, sym_ref operand);
/* The same value as `result`, the outcome of a commutative operation, in a form that shows which lanes agree on it. */
sym_ref pv_butterfly(pv_machine *m, sym_ref a, sym_ref b, sym_ref result, tirx_dtype dtype);
void pv_declare_inputs(pv_machine *m, const tirx_verify_options *options);

#endif
