/* The part of the model that concerns pipelines: operations on split barriers, groups of copies, and fences.
 * docs/pipelines.md says what they mean. */
#ifndef PROVER_SIGNALS_H
#define PROVER_SIGNALS_H

#include "model.h"
#include "tirx/ptx.h"

/* Assumptions that both ways of proving a launch may list. */
#define PV_BARRIERS_PUBLISH "a block barrier publishes an mbarrier's initialization within its block"
#define PV_READS_PRECEDE "a plain read precedes an asynchronous overwrite that is ordered after it"
#define PV_STORES_STOP "a tensor store stops at the end of a row, even within a chunk of 16 bytes"
#define PV_PENDING_COUNT_FITS "`cp.async.mbarrier.arrive` raises no pending count above 1048575"
#define PV_STARTING_REGISTERS "each thread of a block of %d starts with %d registers"

typedef enum {
    /* On an mbarrier, a named barrier that is split, or a flag. */
    PV_INIT,
    PV_INVALIDATE,
    PV_TEST, /* From which nothing is learnt. */
    PV_ARRIVE,
    PV_EXPECT, /* Of bytes, or that the thread's copies are done. It is no arrival. */
    PV_DELIVER,
    PV_WAIT,
    /* The rest concern one thread. */
    PV_ISSUE, /* Of a copy that joins a group. */
    PV_COMMIT,
    PV_RETIRE,
    PV_PROXY_FENCE,
    PV_INIT_FENCE,
    PV_REGISTER_FENCE,
    PV_GIVE_REGISTERS, /* Until it has `count` of them, like the next. */
    PV_TAKE_REGISTERS,
    /* A plain barrier or a collective, as the checks list it among the others. */
    PV_MEET,
} pv_signal_kind;

/* The variant of what concerns the groups of `wgmma`, beside those of copies. */
enum { PV_MULTIPLICATIONS = TIRX_WAIT_BULK_READS + 1 };

typedef struct pv_signal {
    pv_place place;
    pv_signal_kind kind;
    pv_root *root;  /* NULL for a named barrier. */
    sym_ref offset; /* In the root, or the id. */
    sym_ref count;  /* Of arrivals: those that it makes, or for PV_INIT those that a generation takes. */
    sym_ref bytes;  /* Expected or delivered. */
    sym_ref phase;  /* The parity or the token that a wait or a test is given. */
    sym_ref result; /* An application: the token of an arrival, or whether a test succeeds. */
    sym_ref unless; /* If not NULL, results of tests on which the thread skips this wait. It still counts as run. */
    /* Only on a flag in memory. A spin `passes` if it loads `phase`, which is a variable. A store sets the flag to
     * `phase`. */
    tirx_dtype flag_type;
    sym_ref passes;
    bool by_token;
    bool orders_memory;
    bool follows_copies; /* It holds its generation open until the thread's `cp.async`s are done. */
    /* A tirx_copy_wait for groups, a set of tirx_fenced_space for a fence, the threads that a named barrier takes, or
     * the index of a meeting's kind. */
    int variant;
    int left_pending; /* The groups that PV_RETIRE does not wait for. */
} pv_signal;

/* What the accesses of one asynchronous copy, or one operand of a multiplication, share. */
typedef struct pv_copy {
    const pv_signal *issue; /* PV_DELIVER or PV_ISSUE. */
    bool is_bulk;           /* It uses the async proxy. */
    int shape;              /* Tells the accumulators of `wgmma` apart. 0 for any other access. */
} pv_copy;

typedef enum { PV_ACQUIRES = 1, PV_RELEASES = 2, PV_IS_IN_TOTAL_ORDER = 4, PV_AWAITS_LAUNCHES = 8 } pv_fence_kind;

typedef struct pv_fence {
    pv_place place;
    unsigned kinds;
} pv_fence;

/* The PV_ARRIVE or PV_TEST whose result `term` applies, or NULL. */
const pv_signal *pv_source_of(sym_ref term, pv_signal_kind kind);
/* Whether `term` applies such a result that is one function in a loop's trial and in its recorded run. */
bool pv_is_lasting_result(sym_ref term);

/* sums.c */

/* The sum of `step` over the iterations before number `loop->count`. `given` holds in each of those iterations. */
sym_ref pv_sum_over(pv_model *model, const pv_loop *loop, sym_ref given, sym_ref step);

#endif
