/* The state of an unfolding, and what its files offer each other. */
#ifndef PROVER_UNFOLDER_H
#define PROVER_UNFOLDER_H

#include "../model/descriptors.h"
#include "clocks.h"
#include "program.h"
#include "unfold.h"

enum { UF_NAMED_BARRIERS = 16, UF_MBARRIER_BYTES = 8, UF_PAGE = 512, UF_BLOCK_STRIDE = 1 << 24 };
enum { UF_WORK_OF_A_SOLVER_STEP = 40 }; /* An instruction is one unit. */

#define UF_FIX_SIZES ": fix its sizes with `--set`, or bound them with `# tirx: assume`"
#define UF_TOO_MANY_PATHS "the inputs decide too many branches for this kernel to be followed" UF_FIX_SIZES

/* A table whose keys are short lists of addresses. */
typedef struct {
    struct uf_memo_entry **entries;
    size_t count, capacity;
} uf_memo;

/* An `if` or a loop that a warp is in. */
typedef struct {
    const uf_lanes *outer;   /* The guard before it. */
    const uf_lanes *waiting; /* The lanes that are at the other arm, or have come to a `continue`. */
    const uf_lanes *left;    /* Those that have finished the first arm, or the loop. */
    size_t jumps, exits;     /* The warp's counts before it. */
    sym_ref rounds;          /* Of a loop so far, and NULL for an `if`. */
    size_t guarded_rounds;
    bool decides; /* On each round, although the loop does not synchronize. */
} uf_frame;

/* A test of an mbarrier, whose success may stand in for a later wait. */
typedef struct {
    uf_stamp end; /* The generation that it is for, but with the seats that test. */
    const uf_lanes *result;
    bool acquires, is_within_block;
} uf_test;

/* Bytes that a thread delivers on some paths only, so far. */
typedef struct {
    uf_stamp end; /* The generation that they count in, but with the seat that delivers. */
    sym_ref when;
    uf_clock knew; /* What had happened before the first of them. It is in the run's arena. */
} uf_promise;

/* What `wgmma` has done with a cell of local memory. */
typedef struct {
    uint32_t time, role; /* Of the last product that took it, if any. */
    bool is_fenced;      /* A `wgmma.fence` has followed every other access. */
    bool is_taken;       /* By a product since that fence. */
} uf_register;

/* A `tcgen05.ld` that has not been waited for. */
typedef struct {
    const uf_instruction *by; /* NULL if its registers are not followed. */
    uint32_t time;
    size_t first, end; /* Cells that hold some of them. */
    int missing;       /* How many have never been among those. */
    bool is_used;
} uf_pending_load;

typedef struct uf_warp {
    struct uf_block *block;
    int number; /* In the block. */
    uf_seats exists;
    sym_ref elected; /* The lane, once something has asked. */

    size_t next;
    int stage;        /* Of an instruction that has had to wait. */
    uf_stamp awaited; /* There: the end of a generation, or with no agent the number of a step of the pair. */
    const uf_lanes *guard;
    uf_frame *frames;
    size_t depth, jumps, exits;
    uf_value *values, *cells;
    bool has_ended, has_returned;
    bool awaits_decision;

    uf_knowledge knows;
    TIRX_VEC(uf_test) tests;
    TIRX_VEC(uf_promise) promises;
    uint32_t cluster_generation; /* Counted from 1, if it has arrived at the cluster's barrier and not waited yet. */
    size_t synchronized_at;      /* The latest barrier at which it has waited for other warps. */
    int registers;
    TIRX_VEC(int) budgets; /* The counts of registers that it has had since. */
    const uf_instruction *budgeted_by;

    uf_register *held;           /* One for each cell, or NULL before its first `wgmma`. */
    TIRX_VEC(uint32_t) products; /* When it ended its pending groups of them. */

    /* Tensor memory. */
    sym_ref unfinished[2]; /* Where a load, and a store, has not been waited for. NULL if none is. */
    TIRX_VEC(uf_pending_load) loads;
    uf_seats lacks_fence_before, lacks_fence_after;
} uf_warp;

typedef struct {
    const uf_instruction *at;
    uf_stamp stamp;
} uf_waiter;

/* An mbarrier, a named barrier or the cluster's. Its agent's time is the number of generations known to have ended. */
typedef struct uf_barrier {
    struct uf_block *block;
    const uf_storage *storage;
    int64_t offset;
    uf_agent agent;
    uint32_t ended;
    int64_t count, pending;
    uf_clock gathered; /* What all arrivals so far have passed on. */
    uf_clock passed;   /* The same when the last generation ended. */

    /* An mbarrier. */
    bool has_remote_release;
    const uf_instruction *initialized_by;
    uf_stamp initialized, fenced; /* The second is the next proxy fence of that thread, if any. */
    int64_t expected;             /* In this generation. */
    sym_ref balance;              /* The bytes that are expected and not delivered. */
    TIRX_VEC(uf_waiter) waiters;  /* For the last generation. */
    TIRX_VEC(uf_waiter) expecters;
    TIRX_VEC(uf_waiter) users; /* The latest use by each agent, if the program ever invalidates one. */
    uf_clock arrived;          /* The part of `gathered` that came with arrivals. */

    /* The others. */
    TIRX_VEC(const uf_warp *) members; /* Of the current generation. */
    const uf_instruction *site;        /* Of the last of them. */
} uf_barrier;

typedef enum { UF_READ, UF_WRITE, UF_ATOMIC, UF_STRONG_READ } uf_mode;
typedef enum {
    UF_PLAIN,
    UF_BULK,
    UF_CORE_COPY,
    UF_CORE_MULTIPLY,
    UF_MBARRIER,
    UF_INVALIDATION,
    UF_ALLOCATION
} uf_origin;

/* One access, by one or more lanes of a warp or by something that they have started. */
typedef struct {
    const uf_instruction *by;
    uf_stamp stamp;
    sym_ref guard;
    uf_mode mode;
    uf_origin origin;
    int element_bytes;     /* Of an atomic. */
    bool is_inexact;       /* It touches only some of the bytes that it is recorded for. */
    uint32_t accumulator;  /* The place and the shape of that of a tensor core, or 0. */
    bool needs_no_release; /* Any barrier passes it on. */
    size_t serial;

    /* What a write leaves. Without a term, that is not known. */
    sym_ref term, undefined;
    const void *identity; /* Or NULL. */
    tirx_dtype dtype;
    int64_t offset;
    bool may_have_overflowed;
} uf_touch;

/* What a later access to a byte must be ordered after. */
typedef struct uf_touches {
    uf_touch *touch;
    const struct uf_touches *rest;
} uf_touches;

/* What a write has taken the place of. A store that races with it and agrees must still follow these. */
typedef struct {
    const uf_touches *writes, *reads;
    const struct uf_checkpoint *epoch; /* A later one does not describe them. */
} uf_replaced;

typedef struct {
    const uf_touches *writes, *reads;
    const uf_replaced *replaced; /* By the oldest of the writes. NULL if that is nothing, or no store can agree. */
    sym_ref undefined;
    bool may_have_overflowed;
    size_t last_serial; /* The latest touch of it, and what that made of it. */
    uint32_t successor;
} uf_history;

/* The number of a history for each byte, or for each cell of tensor memory. Only global memory is in pages. */
typedef struct {
    const char *name;
    pv_space space;
    bool is_tensor_memory;
    uint32_t *cells;
    int64_t size;
    tirx_map pages;
    sym_refs page_starts; /* On the heap. */
} uf_memory;

/* What an access has found. */
typedef struct {
    sym_ref undefined;
    bool may_have_overflowed;
} uf_found;

typedef struct {
    sym_ref start; /* As the kernel sees it. */
    int first, columns;
    bool is_live, is_for_pair;
} uf_allocation;

/* Something that has to be over when a block exits. */
typedef struct {
    const uf_instruction *by;
    uf_stamp stamp;
    tirx_rule rule;
} uf_visit;

typedef struct uf_block {
    int rank;
    pv_launch launch; /* With its own coordinates. */
    uf_warp *warps;
    uf_memory *shared;
    uf_barrier named[UF_NAMED_BARRIERS];
    TIRX_VEC(uf_barrier *) mbarriers;
    uf_agent started;
    uf_clock at_exit;
    TIRX_VEC(uf_visit) visits;

    uf_memory tensor_memory;
    TIRX_VEC(uf_allocation) allocations;
    const uf_instruction *allocated_by;
    uf_stamp allocated;
    size_t allocations_seen; /* By its own warps. */
    bool has_relinquished;
    TIRX_VEC(int) pair_steps; /* The columns of its allocations with the other block so far, negated for a release. */
    uf_stamp stepped;

    int spare_registers;
    TIRX_VEC(uf_stamp) grants;
} uf_block;

/* The answer to one attempt at taking over a cluster. */
typedef struct {
    sym_ref succeeds, index[3]; /* Variables, unless an axis has one cluster. The first is 0 or 1. */
} uf_ticket;

/* A footprint that has been touched in the work that an answer gave. */
typedef struct {
    const uf_ticket *owner;
    const struct uf_footprint *footprint;
} uf_claim;

/* What an arrival gave, and the end of its generation. */
typedef struct {
    sym_ref term;
    uf_stamp end;
} uf_token;

/* The order of the accesses to one footprint in global memory. */
typedef struct {
    const struct uf_site *site;
    uf_memory *memory;
} uf_shadow;

/* All that one path changes. */
typedef struct {
    tirx_arena arena;
    sym_ref path;
    sym_refs facts;                    /* What it is made of, in order. */
    const struct uf_checkpoint *epoch; /* The latest generalized one, or NULL. */
    size_t checkpoints;                /* How many it has passed. */
    sym_ref attempts;                  /* At taking over a cluster, so far. */
    TIRX_VEC(uf_claim) claims;
    size_t collected; /* How many histories there were when it was last copied. */
    tirx_map decided; /* From a formula to true or false. */
    TIRX_VEC(uf_token) tokens;
    size_t forks, tickets;
    sym_ref last_success; /* Of the latest attempt, as a number. */
    size_t touches;       /* And unknown values, which take their numbers from the same count. */
    uf_agent agents;
    uf_block *blocks;
    uf_barrier *cluster;
    TIRX_VEC(uf_history) histories;
    TIRX_VEC(uf_shadow) shadows;
    tirx_map shadowed;           /* From a site to its memory. */
    TIRX_VEC(uf_clock *) clocks; /* To be freed. */
    bool may_fork, is_over;
} uf_run;

typedef struct uf_unfolder {
    pv_machine *m;
    sym_ctx *ctx;
    tirx_arena *arena;
    uf_result *result;
    pv_launch *launch; /* Its blocks are the first of each cluster. */
    sym_ref index[3], clusters[3];
    int cluster_dim[3], block_dim[3], blocks, warps;
    sym_ref exists;
    uf_program program;
    uf_memo memo;
    const uf_lanes *all, *none, *zeros;

    TIRX_VEC(bool) choices; /* Of the current path. The first `replayed` were made by an earlier one. */
    size_t replayed;
    TIRX_VEC(struct uf_checkpoint *) checkpoints, generalized; /* Of the current path, and of all. */
    tirx_map answers;
    TIRX_VEC(const uf_ticket *) tickets;
    TIRX_VEC(struct uf_footprint *) footprints;
    uint64_t work, max_work;
    bool has_failed;

    uf_run run;
    uf_warp *warp;
    const uf_instruction *at;
} uf_unfolder;

/* lanes.c */

/* The place for the value of `key`, which is NULL at first. */
void **uf_remember(uf_unfolder *u, const void *const *key, size_t count);
#define UF_REMEMBER(u, ...) \
    uf_remember(u, (const void *const[]){__VA_ARGS__}, sizeof((const void *const[]){__VA_ARGS__}) / sizeof(void *))
const uf_lanes *uf_lanes_of(uf_unfolder *u, const sym_ref at[UF_SEATS]);
const uf_lanes *uf_uniform(uf_unfolder *u, sym_ref term);
sym_ref uf_elected_lane(uf_unfolder *u);
/* The term of a seat of the current warp. */
sym_ref uf_at(uf_unfolder *u, const uf_lanes *lanes, uf_seats seat);
/* Applies `function` seat by seat. `b` and `c` may be NULL. */
typedef sym_ref uf_function(sym_ctx *ctx, sym_ref a, sym_ref b, sym_ref c);
const uf_lanes *uf_map(uf_unfolder *u, uf_function *function, const uf_lanes *a, const uf_lanes *b, const uf_lanes *c);
const uf_lanes *uf_and(uf_unfolder *u, const uf_lanes *a, const uf_lanes *b);
const uf_lanes *uf_or(uf_unfolder *u, const uf_lanes *a, const uf_lanes *b); /* NULL is false, there and back. */
const uf_lanes *uf_not(uf_unfolder *u, const uf_lanes *a);
const uf_lanes *uf_is_set(uf_unfolder *u, const uf_lanes *a);
/* That the formula holds in some seat. */
sym_ref uf_anywhere(uf_unfolder *u, const uf_lanes *formula);
uf_value uf_choose(uf_unfolder *u, const uf_lanes *condition, uf_value a, uf_value b);
uf_value uf_known(uf_unfolder *u, sym_ref term);
/* Adds to `value` that it is computed from `source`. */
void uf_derive(uf_unfolder *u, uf_value *value, uf_value source);

static inline bool uf_is_split(const uf_lanes *lanes)
{
    return lanes && lanes->at[UF_ELECTED];
}

static inline uf_seats uf_seats_of(const uf_lanes *lanes)
{
    return uf_is_split(lanes) ? UF_ALL_SEATS : UF_ALL_LANES;
}

/* paths.c */

/* Whether the formula holds. If that is open, it does on this path or not, and another path takes the other side. */
bool uf_decide(uf_unfolder *u, sym_ref formula);
/* The formula, or true or false if the path settles it. */
sym_ref uf_simplify(uf_unfolder *u, sym_ref formula);
/* A term that equals `term` on this path. It asks no solver. */
sym_ref uf_settled(uf_unfolder *u, sym_ref term);
/* The value of the term, with a path for each that it may have. */
sym_int uf_constant(uf_unfolder *u, sym_ref term);
void uf_add_fact(uf_unfolder *u, sym_ref fact);
/* Lets `run` know without a solver what follows from its path. */
void uf_note_fact(uf_unfolder *u, uf_run *run, sym_ref fact);
/* The first is about this path, and the second about none. */
bool uf_is_impossible(uf_unfolder *u, sym_ref formula);
bool uf_is_refuted(uf_unfolder *u, sym_ref formula, sym_effort effort);
/* False once every path has been taken. */
bool uf_next_path(uf_unfolder *u);
bool uf_is_replaying(const uf_unfolder *u);
/* A value that is new on this path, and belongs to the cluster. A vector's is a term over its lane variable. */
sym_ref uf_unknown(uf_unfolder *u, tirx_dtype dtype, size_t serial, sym_int position);
const uf_lanes *uf_fresh(uf_unfolder *u, tirx_dtype dtype, bool is_uniform);

/* Whether the term is one that an unfolding has made to stand for any of several values. */
bool uf_is_variable(sym_ref term);
sym_ref uf_variable(uf_unfolder *u, sym_int highest);
bool uf_depends_on_cluster(uf_unfolder *u, sym_ref term);

/* runs.c */

void uf_start_run(uf_unfolder *u);
/* A copy that has only what can still be reached. */
uf_run uf_copy_run(uf_unfolder *u, const uf_run *from);
void uf_run_free(const uf_unfolder *u, uf_run *run);

/* generalize.c */

/* No warp can go on without a decision. Ends the path if an earlier state covers this one, and makes this one more
 * general if it is like an earlier one. */
void uf_pass_checkpoint(uf_unfolder *u);
/* That two visits of a generalized checkpoint differ, if `other` has the variables of the second. */
sym_ref uf_visits_differ(uf_unfolder *u, const struct uf_checkpoint *epoch, sym_binding other);
void uf_collect_rounds(uf_unfolder *u, const struct uf_checkpoint *epoch, sym_refs *variables);
/* Appends the variables of `term` that the heap vector lacks. */
void uf_collect_variables(uf_unfolder *u, sym_ref term, sym_refs *variables);

/* suspects.c */

pv_suspect uf_suspect_at(uf_unfolder *u, tirx_rule rule, const uf_instruction *at, sym_ref fault, const char *claim);
/* `fault` must be impossible on this path. The unfolding goes on as if it were. */
void uf_forbid(uf_unfolder *u, tirx_rule rule, const tirx_node *node, sym_ref fault, const char *claim);
void uf_forbid_lanes(uf_unfolder *u, tirx_rule rule, const tirx_node *node, const uf_lanes *fault, const char *claim);
/* Ends the unfolding at the current instruction, unless the rule is a warning. `other` may be NULL. Returns false. */
bool uf_fail(uf_unfolder *u, tirx_rule rule, const uf_instruction *other, const char *claim);
bool uf_fail_where(uf_unfolder *u, tirx_rule rule, const uf_instruction *other, sym_ref fault, const char *claim);
bool uf_refuse(uf_unfolder *u, const char *reason);
typedef enum {
    UF_BARRIERS_PUBLISH,
    UF_READS_PRECEDE,
    UF_BLOCK_SCOPE_SUFFICES,
    UF_COMPLETIONS_PASS,
    UF_CORES_KEEP_ORDER,
    UF_USE_COMPLETES,
    UF_WARP_COUNTS_TWICE
} uf_ordering;
/* The proof lists it, or with --strict-ptx fails. */
void uf_assume(uf_unfolder *u, uf_ordering ordering);
/* The proof lists it. It is a literal. */
void uf_state_once(uf_unfolder *u, const char *assumption);

static inline bool uf_has_stopped(const uf_unfolder *u)
{
    return u->has_failed || u->run.is_over || u->m->model->unsupported;
}

/* formulas.c */

/* False if it has obligations, which a constant could not carry. */
bool uf_fold(uf_unfolder *u, const uf_instruction *at, uf_value *value);
uf_value uf_evaluate(uf_unfolder *u, const uf_instruction *at);
/* Has the lanes that are here answer for an access of `dtype` at a pointer, as a load or a store would. */
void uf_check_pointer(uf_unfolder *u, size_t operand, tirx_dtype dtype);

/* execute.c. An operand is one of the current instruction. */

/* Runs the current warp until it ends or has to wait. False if it could not take a step. */
bool uf_run_warp(uf_unfolder *u);
uf_value uf_operand_value(const uf_unfolder *u, size_t operand);
/* The terms of an operand that is used as an address, a condition or the like. */
const uf_lanes *uf_use(uf_unfolder *u, size_t operand);
/* The same for one seat, and its value. */
sym_ref uf_term(uf_unfolder *u, size_t operand, uf_seats seat);
sym_int uf_number(uf_unfolder *u, size_t operand, uf_seats seat);
int64_t uf_literal(const uf_unfolder *u, size_t operand);
const tirx_node *uf_attribute(const uf_unfolder *u, const char *name);
void uf_give(uf_unfolder *u, uf_value value);
/* The only seat that may be here, or else UF_SEATS. */
uf_seats uf_lone_seat(const uf_unfolder *u);
/* The seats that may run the instruction, which are lanes or else the elected one. */
uf_seats uf_candidates(uf_unfolder *u);
/* Those that do, with a path for each way that it can be. */
uf_seats uf_actors(uf_unfolder *u);
/* The same, but with those that a test of an mbarrier may spare it. */
uf_seats uf_waiters(uf_unfolder *u);
/* The lanes that are here and meet the instruction's condition. Sets those that do not. */
const uf_lanes *uf_divide(uf_unfolder *u, const uf_lanes **others);
/* With the elected seat if all lanes are among them. */
static inline uf_seats uf_with_elected(uf_seats seats)
{
    return (seats & UF_ALL_LANES) == UF_ALL_LANES ? UF_ALL_SEATS : seats;
}

/* loops.c */

void uf_enter_loop(uf_unfolder *u, uf_frame *loop);
void uf_test_loop(uf_unfolder *u, uf_frame *loop);
void uf_end_round(uf_unfolder *u, uf_frame *loop);
void uf_jump(uf_unfolder *u, bool breaks);
/* Whether the end of a loop with this code may depend on an atomic that finds the same again and again. */
bool uf_may_poll(uf_instruction *const *code, size_t count);

/* calls.c */

typedef struct {
    bool (*run)(uf_unfolder *u); /* False if the warp has to wait, and try again. */
    unsigned data;               /* The operands that do not steer, as bits. */
    unsigned written;            /* The pointers and tensors that it writes through. */
    bool is_decisive;
} uf_operator;

/* NULL if the operator is not modelled. */
const uf_operator *uf_operator_for(const tirx_op_info *op);
typedef bool uf_handler(uf_unfolder *u);

/* vectors.c */

const uf_lanes *uf_differ(uf_unfolder *u, const uf_lanes *a, const uf_lanes *b);
const uf_lanes *uf_equals(uf_unfolder *u, const uf_lanes *lanes, sym_int value);
uf_value uf_pack(uf_unfolder *u);
uf_value uf_unpack(uf_unfolder *u);
/* Whether an element of a vector is initialized, whatever the others are. */
static inline bool uf_is_sound(uint32_t sound_elements, int element)
{
    return element < 32 && sound_elements >> element & 1;
}
/* The `bytes` at `offset` of a term of `dtype`, which lie within one element, as an unsigned number. */
sym_ref uf_piece_of(uf_unfolder *u, sym_ref term, tirx_dtype dtype, int offset, int bytes);
/* A term of an integer `dtype` from unsigned pieces of `bytes` each. */
sym_ref uf_assemble(uf_unfolder *u, const sym_ref *pieces, int bytes, tirx_dtype dtype);

/* locals.c */

void uf_allocate_local(uf_unfolder *u);
uf_value uf_load_local(uf_unfolder *u);
void uf_store_local(uf_unfolder *u);

/* identities.c */

/* Has `step` run the current instruction, and gives identities to what it has set. */
bool uf_step_and_identify(uf_unfolder *u, uf_handler *step);
/* The same for two stores of one type only if they store the same. It may be NULL. */
const void *uf_identity_of_store(uf_unfolder *u, size_t operand, uf_seats seat);
void uf_note_global_store(uf_unfolder *u, const uf_storage *storage);

/* shadow.c */

uf_touch *uf_touch_new(uf_unfolder *u, uf_mode mode, uf_origin origin, uf_stamp stamp, sym_ref guard);
/* Checks and records that `seats` of the current warp touch the bytes, and adds to `found` if that is not NULL. */
void uf_touch_range(uf_unfolder *u, uf_memory *memory, uf_touch *touch, uf_seats seats, int64_t start, int64_t bytes,
                    uf_found *found);
/* Which of `count` elements of `size` bytes may be uninitialized, as bits. */
uint32_t uf_unsound_elements(const uf_unfolder *u, const uf_memory *memory, int64_t offset, int size, int count);
/* The one write that all those bytes of shared memory have, or NULL. */
const uf_touch *uf_writer_of(const uf_unfolder *u, const uf_memory *memory, int64_t offset, int bytes);
/* That one of the bytes, which are within the memory, is not initialized. */
sym_ref uf_undefined_in(uf_unfolder *u, const uf_memory *memory, int64_t offset, int64_t bytes);
/* What a load of an integer `dtype` finds, or NULL if that is not known. With `must`, it is then an unknown. */
sym_ref uf_contents(uf_unfolder *u, const uf_memory *memory, int64_t offset, tirx_dtype dtype, bool must);
void uf_memory_free(uf_memory *memory);

/* accesses.c */

/* The block that a pointer leads into for a seat, or NULL after a failure. */
uf_block *uf_block_of(uf_unfolder *u, size_t operand, uf_seats seat);
/* The same for a pointer into shared memory. Sets the memory, and checks that `bytes` lie within it. */
uf_memory *uf_shared_at(uf_unfolder *u, size_t operand, uf_seats seat, int64_t bytes, uf_block **block,
                        int64_t *offset);
/* Notes that the block must not exit before `stamp`, and checks that it has started. */
void uf_visit_block(uf_unfolder *u, uf_block *block, uf_seats seats, uf_stamp stamp, tirx_rule rule);
/* An access through the pointer that is the operand. `stored` may be NULL. */
uf_value uf_access(uf_unfolder *u, size_t operand, uf_mode mode, tirx_dtype dtype, const uf_value *stored);
uf_handler uf_atomic;

/* footprints.c and separation.c */

/* `touch` is by `seats`. A box has a start and an extent for each axis of its view, and anything else one, in bytes. */
void uf_touch_global(uf_unfolder *u, const uf_storage *storage, const pv_view *view, uf_touch *touch, uf_seats seats,
                     const sym_ref *starts, const int64_t *extents);
/* Drops their shadows, so that whatever comes later must not conflict with them at all. */
void uf_forget_footprints(uf_run *run);
/* Has the checker infer that a raw pointer's storage reaches so far. */
void uf_add_need(uf_unfolder *u, pv_root *root, const uf_instruction *by, sym_ref guard, sym_ref last_byte);
/* After the last path. */
void uf_check_footprints(uf_unfolder *u);

/* tiles.c: like uf_is_impossible, but by a question that the rounds of a persistent kernel share. */
bool uf_is_impossible_for_any_tile(uf_unfolder *u, sym_ref fault);

/* warps.c */

/* Whether the whole warp runs the instruction, or none of it. If so it has met. */
bool uf_require_warp(uf_unfolder *u);
uf_handler uf_whole_warp, uf_elect, uf_shuffle, uf_vote, uf_reduce_warp, uf_sync_lanes;

/* barriers.c */

uf_handler uf_block_barrier, uf_cluster_arrive, uf_cluster_wait, uf_cluster_sync;
/* The current warp has ended. */
void uf_leave_barriers(uf_unfolder *u);
bool uf_is_at_same_instance(const uf_warp *a, const uf_warp *b);
void uf_end_generation(uf_unfolder *u, uf_barrier *barrier);

/* mbarriers.c */

/* The mbarrier at an operand, or at that place in `block` if that is not NULL, after the checks that the seat may use
 * it. NULL after a failure. */
uf_barrier *uf_mbarrier_at(uf_unfolder *u, uf_block *block, size_t operand, uf_seats seat, bool is_by_copy);
/* Once no warp can go on: decides whether the bytes of some generation add up, or returns false. */
bool uf_settle_balances(uf_unfolder *u);
/* The seats have run a proxy fence. */
void uf_fence_initializations(uf_unfolder *u, uf_seats seats);
void uf_check_open_generations(uf_unfolder *u, const uf_block *block);
/* When what counts in the current generation is complete. */
uf_stamp uf_end_of(const uf_barrier *barrier);
void uf_deliver(uf_unfolder *u, uf_barrier *barrier, uf_seats seat, sym_ref guard, int64_t bytes);
/* An arrival that comes once the seat's work of `stream` so far is done. */
void uf_arrive_after(uf_unfolder *u, uf_barrier *barrier, uf_seats seat, uf_stream stream, bool counts);
uf_handler uf_initialize, uf_invalidate, uf_expect, uf_arrive, uf_wait, uf_test_barrier, uf_deliver_bytes;

/* copies.c */

/* Sets the bytes between neighbours along each axis, and returns the offset of the first element. NULL if the view is
 * not laid out by strides. */
sym_ref uf_strides_of(sym_ctx *ctx, const pv_view *view, sym_ref *strides);
uf_handler uf_copy_async, uf_copy_bulk, uf_copy_box, uf_store_async, uf_commit_copies, uf_wait_for_copies,
    uf_arrive_after_copies;

/* stealing.c and budgets.c */

uf_handler uf_cancel_cluster, uf_set_registers;
/* Once no warp can go on: gives the registers that are asked for, or returns false. */
bool uf_grant_registers(uf_unfolder *u);
void uf_check_budgets(uf_unfolder *u, const uf_block *block);

/* first_uses.c. The cells are those of the current warp. */

void uf_start_load(uf_unfolder *u, uint32_t time);
/* All lanes write them, with registers of the load `by` if that is not NULL. */
void uf_fill_cells(uf_unfolder *u, const uf_instruction *by, size_t first, size_t end);
/* All lanes read them. */
void uf_use_cells(uf_unfolder *u, size_t first, size_t end);

/* warpgroups.c */

uf_handler uf_use_warpgroup;
/* An ordinary access may touch these cells of the current warp. */
void uf_touch_registers(uf_unfolder *u, size_t first, size_t end);

/* tensor_memory.c and tensor_cores.c */

/* The read of a matrix in shared memory, whose pointer is `operand` and whose descriptor follows that. */
typedef struct {
    const pv_matrix *matrix;
    size_t operand;
    int64_t skipped; /* Bytes from the pointer to the start. */
    uf_seats seats;
    uf_touch *touch;
    uf_found *found;
    uint32_t *unsound_words; /* If not NULL, gets those of some chunk, for the first and the last 16 of each 32 rows. */
} uf_reading;
void uf_read_matrix(uf_unfolder *u, uf_block *block, const uf_reading *reading);

enum { UF_TENSOR_LANES = 128, UF_TENSOR_COLUMNS = 576, UF_LANE_GROUP = 16, UF_LANE_UNIT = 1 << 16 };
/* Touches `columns` from `address` in `lanes` of each of the `quarters`, which are bits. */
void uf_touch_columns(uf_unfolder *u, uf_block *block, uf_touch *touch, uf_seats seats, sym_ref address,
                      unsigned quarters, int lanes, int columns, uf_found *found);
/* A number below 2^13 that tells apart the addresses that may be used. */
uint32_t uf_place_of_columns(uf_unfolder *u, uf_block *block, sym_ref address);
void uf_check_released(uf_unfolder *u, const uf_block *block);
uf_handler uf_allocate_columns, uf_release_columns, uf_relinquish, uf_move_registers, uf_wait_for_moves,
    uf_tensor_fence, uf_use_cores, uf_commit_cores;

#endif
