/* The event model: what a function does, as formulas over its inputs, a thread and loop counters.
 *
 * Terms describe the lockstep run, in which all threads take each statement together. A guard is exact: it holds when
 * that run executes the event. What cannot be computed is an unknown function, whose axioms are true of that run, so a
 * missing axiom can cost a proof but never make a false one. docs/proofs.md has the argument. */
#ifndef PROVER_MODEL_H
#define PROVER_MODEL_H

#include "slice.h"
#include "sym/solve.h"
#include "tirx/layout.h"
#include "tirx/op.h"
#include "tirx/target.h"
#include "verifier/verify.h"

enum { MAX_LOOP_DEPTH = 32, MAX_COORDINATES = MAX_LOOP_DEPTH + 8, MAX_RANK = 16, WARP_SIZE = 32, WARPGROUP_SIZE = 128 };

#define PV_MAX_TRIPS ((sym_int)1 << 62)

/* A loop that was not unrolled. `counter` numbers its iterations from 0. */
typedef struct pv_loop {
    const struct pv_loop *parent;
    const tirx_node *node;
    sym_ref counter;
    sym_ref count; /* Like the counter, but it may also be the number of iterations. */
    sym_ref trips; /* How many iterations run to their end, or the highest count if all do. */
    /* The guards at the loop, at the first event of an iteration, and at the end of one. */
    sym_ref entered, runs, continues;
    bool may_stop_midway; /* Iteration number `trips` may have events. */
    size_t depth;         /* 1 for an outermost loop. */
    bool is_unordered;    /* T.parallel or T.vectorized. */
} pv_loop;

/* A coordinate along an axis of extent 1 is the constant 0, and every other a variable. */
typedef struct {
    int index;
    const tirx_node *node;
    const pv_loop *host_loop;
    sym_ref thread[3], block[3];
    sym_ref block_dim[3], grid_dim[3], cluster_dim[3];
    sym_ref linear, size; /* The thread's number in its block, and how many there are. */
    sym_ref exists;       /* The launch happens and has this thread. */
    sym_ref reaches_end;  /* The thread does not return early. */
    sym_ref assumed;      /* What `T.assume` has promised, while the model is built. */
    sym_ref dynamic_bytes;
    sym_int static_bytes;
    bool is_cooperative;
    size_t first_barrier, barrier_end; /* Its part of the model's barriers. */
    TIRX_VEC(struct pv_signal *) signals;
    TIRX_VEC(struct pv_signal *) spins; /* On global memory, which is no gate. */
    TIRX_VEC(struct pv_fence *) fences; /* Those that concern other blocks or launches. */
    sym_ref elected;                    /* The lane that a whole warp elects, once something has asked. */
} pv_launch;

/* The statements around a place, innermost first. */
typedef struct pv_path {
    const struct pv_path *parent;
    const tirx_node *stmt;
    size_t arms[2]; /* Of an `if`: the order of the first place in each. */
} pv_path;

typedef struct {
    const tirx_node *node;
    const pv_path *path;
    const pv_launch *launch; /* NULL on the host. */
    const pv_loop *loop;
    size_t order; /* Of two places in the same iterations of their common loops, the lower runs first. */
    sym_ref guard;
} pv_place;

typedef enum { PV_GLOBAL, PV_SHARED, PV_PRIVATE } pv_space;

typedef TIRX_VEC(struct pv_access *) pv_accesses;

/* A parameter or an allocation: the bytes that views and pointers resolve to. */
typedef struct pv_root {
    const tirx_node *var;
    const char *name;
    pv_space space;
    const pv_place *allocated; /* Most recently, for shared memory is the same bytes each time. NULL for a parameter. */
    pv_feeds feeds;
    bool is_param;
    bool is_mapped; /* It stands for the tensor behind a tensor map, which is as large as the map says. */
    bool is_handed; /* Split barriers may order its accesses, so the lockstep order says nothing of them. */
    sym_ref bytes;  /* NULL behind a raw pointer of unstated extent. */
    int alignment, element_bytes;
    sym_ref is_null;
    sym_ref address;            /* Of its first byte, once something has asked. */
    sym_ref shared_address;     /* The same in the 32 bits of shared memory. */
    const struct pv_view *view; /* As declared. */
    sym_func *initial;          /* A parameter's contents at the call, by the indices of `view`. */
    sym_ref least, limit;       /* From `in_range`, or NULL. */
    pv_accesses accesses;
    int narrowest; /* The bytes of the narrowest. */

    /* While the model is built. */
    size_t first_cell, cell_count; /* Small private storage is followed in registers, and has no accesses. */
    const pv_loop *version_loop;   /* Loads agree until the next store, in the same iterations of this loop. */
    TIRX_VEC(sym_func *) versions; /* One for each dtype loaded since that store. */
    bool is_pristine;              /* A parameter that has had no store. */
} pv_root;

typedef struct pv_view {
    const char *name;
    pv_root *root;
    sym_ref base; /* In bytes. */
    tirx_dtype dtype;
    size_t rank;
    sym_ref shape[MAX_RANK];
    bool has_layout;
    size_t digit_count;
    sym_ref extents[MAX_RANK], strides[MAX_RANK], offset, span;
    tirx_swizzle swizzle;
    bool is_fixed; /* The same for every thread and iteration. */
} pv_view;

typedef enum { PV_READ, PV_WRITE, PV_ATOMIC } pv_mode;

typedef struct pv_access {
    pv_place place;
    pv_mode mode;
    bool is_strong;             /* A read that atomics of its size do not race with, so that it may find anything. */
    bool is_exchange, releases; /* Of an atomic. */
    bool is_release, acquires;  /* By the instruction's own order, and not through a fence. */
    bool may_be_skipped;        /* By CUDA, in an operand whose value is not needed. */
    const struct pv_copy *copy; /* If it is asynchronous. */
    pv_root *root;
    const pv_place *allocated;
    const pv_view *view; /* NULL through a pointer. */
    const sym_ref *indices;
    sym_ref element; /* In the view, before any swizzle. */
    sym_ref offset;  /* In the root, in bytes. */
    tirx_dtype dtype;
    sym_ref lane;                   /* One more coordinate if the index is a vector, else NULL. */
    sym_ref in_bounds;              /* Of the view's axes. */
    sym_ref value;                  /* Stored, or loaded, or the operand of an atomic. */
    sym_ref value_lane;             /* The variable in `value` if `dtype` is a vector. */
    sym_ref added, expected;        /* One is set for an atomic add, and the other for a compare-and-swap. */
    sym_ref wraps_after;            /* The limit of `atom.inc`. */
    sym_ref undefined;              /* When a stored value is uninitialized. */
    const struct pv_marker *marker; /* Of a read or an atomic outside the parameters. */
    sym_ref result;                 /* An application for the loaded or old value that can take an axiom, or NULL. */

    /* Set by the check. */
    pv_accesses *peers; /* In order, itself among them. It overlaps no other access. */
    size_t position;    /* Among those. */
    /* Accesses that are alike differ only in their values and their order: a thread runs all or none in an iteration.
     */
    const struct pv_access *first_alike, *previous_alike, *next_alike;
} pv_access;

/* The owner of a function that stands for memory. Its last key is a byte offset, unless it is the root's `initial`. */
typedef struct {
    const pv_root *root;
    tirx_dtype dtype;
} pv_contents;

/* Says whether a value is uninitialized: `application` is 1 only where `definition` holds, or for a read, where the
 * bytes were never written or were written with such a value. A definition speaks of earlier markers only. */
typedef struct pv_marker {
    sym_ref application, definition;
    pv_access *read;
    sym_ref unwritten; /* For the check, like the rest. */
    sym_ref only_if;   /* A condition that is simpler than the definition, or NULL. */
    bool is_needed, is_live;
} pv_marker;

typedef enum { PV_WARP, PV_WARPGROUP, PV_BLOCK, PV_CLUSTER, PV_GRID } pv_group;

/* A barrier or a warp collective. PV_WARPGROUP is any group of whole warps that starts at a multiple of its size. */
typedef struct {
    pv_place place;
    pv_group group;
    int threads; /* Of a PV_WARPGROUP. */
    bool orders_memory;
    bool excuses_none; /* Not even a thread that has exited. */
    bool is_uniform;   /* Set by the check: if one thread of a group runs an instance, all do. */
    sym_ref operand;   /* The lane mask of a warp operation, or the id of a named barrier. */
    sym_ref assumed;   /* What `T.assume` has promised so far. */
} pv_barrier;

/* `fault` includes the guard, and must be impossible. */
typedef struct {
    tirx_rule rule;
    pv_place place;
    sym_ref fault;
    const char *claim; /* What has to be shown, such as "`X` is indexed within its shape". */
} pv_obligation;

/* A scalar that a loop changes in a way that has no closed form. */
typedef struct {
    sym_ref head; /* An application: its value before iteration number `count`. */
    sym_ref initial, next;
    bool is_element; /* Of an array. */
} pv_carried;

typedef struct {
    const pv_loop *loop;
    sym_ref count;             /* A variable that, unlike the counter, may equal the number of iterations. */
    sym_ref entered, reached;  /* The second is over `count`. */
    sym_ref goes_on;           /* The loop's own test, in iteration `counter`. */
    sym_ref reach;             /* The application in `reached`, if it takes induction to say how far the loop gets. */
    sym_ref continues;         /* Iteration `counter` runs to its end. */
    sym_ref index, begin, end; /* Of a `for` loop, with `index` over `count`. NULL for a `while`. */
    TIRX_VEC(pv_carried) carried;
} pv_recurrence;

/* A shuffle of an index: where `arrives` holds, `received` is what some lane has `sent`. */
typedef struct {
    sym_ref guard, sent;
    sym_ref arrives, received;
} pv_transfer;

typedef struct {
    const tirx_node *var;
    sym_ref term;
} pv_input;

struct pv_machine;

/* What the checks found that a model should have been built with, none of which is ever needed for soundness. */
typedef struct {
    tirx_map handed;   /* The variables of roots. */
    bool splits_named; /* Named barriers are to be followed like mbarriers. */
    /* If set, it takes the place of the symbolic execution of each launch's body. */
    void (*run_launch)(struct pv_machine *m, const tirx_region *region, void *data);
    void *data;
} pv_hints;

typedef struct {
    sym_ctx *ctx;
    tirx_arena *arena; /* The context's, which holds everything here. */
    const tirx_node *function, *module;
    int64_t max_elements;
    bool strict_ptx;
    pv_hints *hints;
    TIRX_VEC(pv_input) inputs;
    TIRX_VEC(pv_root *) roots;
    TIRX_VEC(pv_launch *) launches;
    TIRX_VEC(const pv_loop *) loops;
    TIRX_VEC(pv_marker *) markers;
    TIRX_VEC(pv_barrier) barriers;
    TIRX_VEC(pv_obligation) obligations;
    TIRX_VEC(pv_obligation) uses; /* Where an uninitialized value would be a fault. Their formulas hold markers. */
    TIRX_VEC(pv_recurrence) recurrences;
    TIRX_VEC(pv_transfer) transfers;
    sym_refs sums; /* Over iterations before number `sum_count`, where there is no closed form. */
    sym_ref sum_count;
    TIRX_VEC(const char *) assumptions, conditions; /* As in a tirx_report. */
    sym_ref accepted;                               /* The inputs that pass the function's unconditional asserts. */
    /* Set if the model stops short, so that nothing can be proved from it. */
    const char *unsupported;
    const tirx_node *unsupported_at;
} pv_model;

/* A block barrier that is not in the source, for trying out a fix. */
typedef struct {
    const tirx_node *stmt;
    bool at_loop_end; /* Else before `stmt`. */
} pv_trial_barrier;

/* `trial` may be NULL. Free the model with sym_ctx_free on its `ctx`. */
void pv_model_build(pv_model *model, const tirx_node *function, const tirx_node *module,
                    const tirx_verify_options *options, pv_hints *hints, const pv_trial_barrier *trial);
/* The same with the inputs alone: their terms, their roots, and the facts that are assumed of them. */
void pv_model_of_inputs(pv_model *model, const tirx_node *function, const tirx_node *module,
                        const tirx_verify_options *options);
bool pv_is_input(const pv_model *model, sym_ref term);
/* `condition` is as in a tirx_report. */
void pv_state_condition(pv_model *model, const char *condition, const char *format, ...) TIRX_PRINTF(3, 4);
/* An assumption that no precondition can state, and one that needs none. */
#define pv_state_assumption(model, ...) pv_state_condition(model, NULL, __VA_ARGS__)
#define pv_state_declared(model, ...) pv_state_condition(model, "", __VA_ARGS__)
bool pv_is_assumed(const pv_model *model, const char *text);
/* What `term` applies, or NULL if it is something else. */
pv_marker *pv_marker_of(sym_ref term);
const pv_contents *pv_contents_of(sym_ref term);
/* Whether the only unknown functions in `term` are the contents of parameters at the call. */
bool pv_applies_only_inputs(sym_ctx *ctx, sym_ref term);

/* Whether `term` stands for the bits of a float where that is a NaN. It is an arm of a choice on that float. */
bool pv_is_nan_bits(sym_ref term);

/* The range of the terms of a type, and the key of a float's infinity. */
sym_int pv_lowest(tirx_dtype dtype);
sym_int pv_highest(tirx_dtype dtype);
sym_int pv_float_limit(tirx_dtype dtype);
sym_int pv_float_key(double value, tirx_dtype dtype);
sym_ref pv_wrap(sym_ctx *ctx, sym_ref term, tirx_dtype dtype);

/* Layouts and launches, for any way of reading their integer expressions. */

typedef struct {
    sym_ref (*read)(void *data, const tirx_node *expr);
    void *data;
} pv_reader;

/* Fills all of `view` that the type gives. Returns why it is not modelled, or NULL. */
const char *pv_read_tensor_type(sym_ctx *ctx, const tirx_tensor_type *type, pv_reader reader, pv_view *view);
sym_ref pv_element_of(sym_ctx *ctx, const pv_view *view, const sym_ref *indices, bool in_bounds);
sym_ref pv_offset_of(sym_ctx *ctx, const pv_view *view, sym_ref element);
/* The bytes that a view's own storage takes. */
sym_ref pv_view_bytes(sym_ctx *ctx, const pv_view *view);
/* Those of a type, or 0 unless literals give them. */
sym_ref pv_literal_bytes(sym_ctx *ctx, const tirx_tensor_type *type);

enum { MAX_STATIC_SHARED = TIRX_CUDA_MAX_STATIC_SHARED_BYTES, MAX_SHARED = 227 * 1024 };

/* `sm_107a` has more shared and more tensor memory than the others. */
bool pv_is_for_sm107(const tirx_node *function);
int pv_most_shared(const tirx_node *function);
/* Fills in the extents, `dynamic_bytes` and `is_cooperative`. Returns why the launch is not modelled, or NULL. */
const char *pv_read_launch(sym_ctx *ctx, const tirx_region *region, pv_reader reader, pv_launch *launch);
/* Makes the coordinates, and returns the condition under which the driver accepts the extents. */
sym_ref pv_lay_out(sym_ctx *ctx, pv_launch *launch);
/* The coordinate that a `launch_thread` region binds, and its extent. NULL for a tag that is not modelled. */
sym_ref pv_tagged_index(const pv_launch *launch, const tirx_region *region, sym_ref *extent);
/* The value of an operator of TIRX_ROLE_INDEX, along an axis that is "x", "y" or "z". NULL for any other. */
sym_ref pv_index_in(sym_ctx *ctx, const pv_launch *launch, tirx_op_id id, const char *axis_name);
/* The jump that ends the body of a launch, and so is no early one, or NULL. */
const tirx_node *pv_final_return(const tirx_node *body);

/* Instances: one execution of a place, by one thread in one iteration. */

typedef struct {
    sym_ref items[2 * MAX_COORDINATES];
    size_t count;
} pv_terms;

/* What stands for each of a place's coordinates. One that is not listed stands for itself. */
typedef struct {
    pv_terms from, to;
} pv_instance;

void pv_add_term(pv_terms *terms, sym_ref term); /* Skips NULL, constants and repeats. */
void pv_add_threads(pv_terms *terms, const pv_launch *launch);
void pv_add_blocks(pv_terms *terms, const pv_launch *launch);
/* The counters of `loop` and its parents, up to but not including `outer`. */
void pv_add_counters(pv_terms *terms, const pv_loop *loop, const pv_loop *outer);
pv_terms pv_coordinates(const pv_place *place);

void pv_bind(pv_instance *instance, sym_ref coordinate, sym_ref value);
/* Binds each of `coordinates` to a new variable with the same bounds. */
void pv_bind_fresh(sym_ctx *ctx, pv_instance *instance, const pv_terms *coordinates);
/* The same, with the variable that `twins` has for a coordinate from an earlier call. */
void pv_bind_twins(sym_ctx *ctx, tirx_map *twins, pv_instance *instance, const pv_terms *coordinates);
/* Binds the thread coordinates to those of thread number `linear` of the same block. */
void pv_bind_thread(sym_ctx *ctx, pv_instance *instance, const pv_launch *launch, sym_ref linear);
sym_ref pv_at(sym_ctx *ctx, const pv_instance *instance, sym_ref term);
/* `formula` at the instance, and that its coordinates are within their bounds. */
sym_ref pv_holds(sym_ctx *ctx, const pv_instance *instance, sym_ref formula);
/* `term` with one variable replaced. */
sym_ref pv_replace(sym_ctx *ctx, sym_ref term, sym_ref from, sym_ref to);

/* A value of a new unknown function, which depends on `keys` only, and whose axiom may speak of `context`. */
sym_ref pv_unknown(sym_ctx *ctx, const char *name, const pv_terms *keys, const pv_terms *context, sym_int low,
                   sym_int high);
/* Adds to the axiom of the function that `application`, as pv_unknown returned it, applies. */
void pv_add_axiom(sym_ctx *ctx, sym_ref application, sym_ref axiom);
/* Gives the instance that plays the second application in a pair axiom. Call it once per function. */
pv_instance pv_second_application(sym_ctx *ctx, sym_ref application);

/* The conjuncts of `a` that `b` lacks. */
sym_ref pv_conjuncts_beyond(sym_ctx *ctx, sym_ref a, sym_ref b);
const pv_loop *pv_common_loop(const pv_loop *a, const pv_loop *b);
/* That `a` comes before `b` in the lockstep run. */
sym_ref pv_before(sym_ctx *ctx, const pv_place *a, const pv_instance *at_a, const pv_place *b, const pv_instance *at_b);
/* That the terms agree between two instances. */
sym_ref pv_agree(sym_ctx *ctx, const pv_terms *terms, const pv_instance *a, const pv_instance *b);
/* The terms on which the threads of one group agree. That of a PV_WARPGROUP has to be asked of its barrier. */
pv_terms pv_group_keys(sym_ctx *ctx, const pv_launch *launch, pv_group group);
pv_terms pv_barrier_keys(sym_ctx *ctx, const pv_barrier *barrier);
/* What the result of a shuffle equals, in terms of the lane that it came from, except where `unless` holds. NULL for
 * any other term. */
sym_ref pv_exchanged(sym_ctx *ctx, sym_ref term, sym_ref *unless);
/* That bit `lane` of `mask` is set. */
sym_ref pv_has_lane(sym_ctx *ctx, sym_ref mask, sym_ref lane);
/* The same in terms of who voted, or NULL if `mask` is no ballot. */
sym_ref pv_ballot_has_lane(sym_ctx *ctx, sym_ref mask, sym_ref lane);

#endif
