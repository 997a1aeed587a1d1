/* What launches that keep clocks add to the machine: mbarriers, named barriers, copies, fences and flags. */
#ifndef INTERP_ORDER_H
#define INTERP_ORDER_H

#include "machine.h"

/* The clocks after those of the agents. A delivery's actor in BY_DELIVERY is its mbarrier. */
enum {
    /* Relaxed operations and shuffles pass on the clocks from here to LOOSE_END. */
    LOOSE_FIRST = BY_CORE,
    REACHED = BY_WARP, /* What has to have happened, whether or not its effects are visible. */
    LOADED,            /* Loads of tensor memory that are complete, by the first lane of their warp. */
    STORED,
    PASSED,    /* `tcgen05` work with a `fence::before_thread_sync` after it: see interp_passed_index. */
    PUBLISHED, /* Accesses with a `fence.mbarrier_init` after them. */
    LANDED,    /* As BY_DELIVERY, but their bytes need not be visible. */
    LOOSE_END,
    /* Accesses with a proxy fence after them. */
    FENCED_SHARED = LOOSE_END,
    FENCED_ASYNC_COPY,
    FENCED_DELIVERY,
    FENCED_GLOBAL,
    SCOPED, /* What is known without help from the scope `.cta` between blocks: see interp_scoped_index. */
    CLOCKS,
};

/* What precedes some point. A zeroed one is empty. */
typedef struct {
    vector_clock *of[CLOCKS];
} knowledge;

typedef struct {
    int position;
    uint32_t actor;
    uint64_t time; /* 0 if there was none. */
} event;

/* A thread's copies of one kind. */
typedef struct {
    event latest;
    uint64_t count, *commits; /* The times at which its latest groups ended, in a ring. */
} copy_groups;

/* What a thread has last done to another block, which must not have exited by then. */
typedef struct {
    event access, arrival, commit;
} visit;

typedef struct thread_order {
    knowledge known;           /* It leaves out the thread's own accesses. */
    knowledge fenced;          /* What a relaxed operation releases. */
    knowledge seen;            /* What the next fence acquires. */
    knowledge marked, sampled; /* The same two for its next and its latest atomic alone. */
    knowledge before_cores;    /* What it knew at its latest `fence::after_thread_sync`. */
    knowledge inherited;       /* Other threads' `tcgen05` work that its own comes after. */
    copy_groups async, bulk, products;
    uint64_t products_fence, products_done; /* The time of its `wgmma.fence`, and that before which all are complete. */
    uint64_t latest_load;                   /* The time of its warp's latest `tcgen05.ld`. */
    visit *visits;                          /* By rank. NULL until it makes one. */
    uint32_t knows_started;                 /* Ranks. */
    uint64_t cluster_arrivals;
    event cluster_arrival;             /* One that it has not waited for. */
    struct mbarrier *awaited, *tested; /* By its latest wait or test, and its latest failed test. */
    bool has_unfenced_init, has_core_work;
} thread_order;

/* What one thread has done with an mbarrier. */
typedef struct {
    event use, arrival;
    event wait;               /* Its return, if that was in the current generation. */
    int64_t generation;       /* Of the arrival. */
    int64_t generations_seen; /* How many had ended when it last returned. */
} mbarrier_user;

enum { KEPT_GENERATIONS = 3 };

typedef struct mbarrier {
    uint32_t id;
    const char *name;
    bool is_live; /* In the block that started at `birth`. */
    uint64_t birth;
    block *home;
    group members; /* The threads that can reach it. */
    struct mbarrier *next;
    event init;
    uint64_t init_fence; /* When the initializing thread next fenced, or 0. */
    int64_t count, generation;
    int64_t pending, expected, delivered; /* Arrivals and bytes of the current generation. */
    int in_flight;
    knowledge gathered, released;       /* By all arrivals, and by those of the generations that have ended. */
    vector_clock *near, *near_released; /* The same for SCOPED, by those of its own block. */
    mbarrier_user *users;               /* By member. */
    uint32_t user_count;
    TIRX_VEC(event) arrivals[KEPT_GENERATIONS]; /* The counted ones of the latest generations, in a ring. */
} mbarrier;

typedef struct {
    int64_t count;  /* As it was given. */
    uint32_t warps; /* Those that have arrived. */
    event arrivals[WARP_SIZE];
    int repeats;         /* Warps that have waited after they arrived, and so count twice. */
    event repeat, first; /* The two arrivals of the latest of those. */
} named_generation;

typedef struct named_barrier {
    uint64_t birth;
    named_generation current, previous;
    knowledge gathered;
} named_barrier;

typedef struct {
    uint64_t birth;
    uint64_t generation; /* Of its barrier. */
    bool has_arrivals;
    knowledge gathered, released;
    uint64_t stolen;
} cluster_state;

typedef struct block_order {
    named_barrier *named[NAMED_BARRIERS]; /* By id, once any block in this slot has used it. */
    mbarrier *mbarriers;                  /* Those that it has initialized. */
    knowledge fenced, seen;               /* By the full fences, and by the atomics, of all its threads. */
    struct tensor_memory *tmem;           /* These two are kept once any block in this slot has needed them. */
    struct warp_table *warps;
    cluster_state *cluster; /* Likewise, in the first block of a cluster. */
    int64_t refusal;        /* One more than the delivery that first told it that there is nothing to steal. */
} block_order;

/* What the atomics on one word have released. */
typedef struct {
    uint64_t birth;
    knowledge released;
} flag;

enum { MBARRIER_BYTES = 8, FLAG_BYTES = 4 };

typedef struct page_sync {
    mbarrier *mbarriers[PAGE_BYTES / MBARRIER_BYTES];
    flag *flags[PAGE_BYTES / FLAG_BYTES];
} page_sync;

/* What a copy will tell an mbarrier when it is complete. */
typedef struct landing {
    struct landing *next;
    mbarrier *barrier;
    event issue;
    int64_t bytes;
    int64_t delivery; /* Its number, or -1 for an arrival. */
    knowledge carried;
} landing;

static inline event interp_event(const machine *m, const thread *t)
{
    return (event){t->position, t->actor, m->time};
}

/* The first lane of the thread's warp. */
static inline uint32_t interp_warp_actor(const thread *t)
{
    return t->actor - (uint32_t)t->rank % WARP_SIZE;
}

/* A thread's multiplications and copies are kept apart from the loads and stores of the warp that it leads. */
static inline uint32_t interp_passed_index(uint32_t actor, bool is_of_warp)
{
    return 2 * actor + is_of_warp;
}

static inline uint32_t interp_scoped_index(uint32_t actor, bool is_mbarrier)
{
    return 2 * actor + is_mbarrier;
}

/* Of a resident thread. */
static inline thread *interp_thread_of(const machine *m, uint32_t actor)
{
    return m->threads.items[actor - m->kernel.first_actor];
}

static inline mbarrier_user *interp_user_of(const mbarrier *barrier, const thread *t)
{
    return &barrier->users[t->slot - barrier->members.first];
}

/* order.c */
bool interp_needs_clocks(const launch *kernel);
void interp_start_block_order(machine *m, block *home);
void interp_start_order(machine *m, thread *t);
void interp_join(machine *m, knowledge *known, const knowledge *other);
void interp_assign(machine *m, knowledge *known, const knowledge *other);
void interp_clear(machine *m, knowledge *known);
/* Adds to `into` what a thread passes on with a release, with a relaxed operation, and by just having come so far. */
void interp_release_to(machine *m, const thread *t, knowledge *into);
void interp_relax_to(machine *m, const thread *t, knowledge *into);
void interp_reach_to(machine *m, const thread *t, knowledge *into);
/* Unless it `acquires`, the thread sees the accesses in `from` only after a fence. */
void interp_learn(machine *m, thread *t, const knowledge *from, bool acquires);
bool interp_includes(const machine *m, const knowledge *known, const record *past);
bool interp_has_reached(const knowledge *known, event past);
/* Whether a proxy fence lies between an access through the generic proxy and where the thread is. */
bool interp_is_fenced(const machine *m, const thread *t, const root *owner, const record *past);
/* The members in `lanes`, a mask that repeats for each warp, have met. It is a barrier if it `orders`. */
void interp_share(machine *m, group members, uint32_t lanes, bool orders);
/* Raises one of the clocks of every lane, which have just met. */
void interp_tell_lanes(machine *m, group warp, int which, uint32_t actor, uint64_t time);
void interp_fence(machine *m, thread *t, const instruction *at);
/* The thread has just made an atomic access. */
void interp_pass_flag(machine *m, thread *t, place where, bool writes);
page_sync *interp_sync_of(machine *m, place where);

/* mbarrier.c */
void interp_use_mbarrier(machine *m, thread *t, const instruction *at);
/* The live mbarrier that the current event uses through `pointer`, or NULL if the thread is now stuck. */
mbarrier *interp_find_mbarrier(machine *m, thread *t, value pointer, const view *words);
void interp_complete_on(machine *m, landing *done);
void interp_fence_inits(machine *m, thread *t);
/* The current event is an ordinary access of, or a copy to or from, these bytes of a page. */
void interp_check_overlap(machine *m, const thread *t, const root *owner, const page *part, int64_t offset);

/* misuse.c */
/* NULL if this cause has a finding, which interp_relate then passes over. */
draft *interp_blame(machine *m, tirx_rule rule, event culprit, const char *format, ...) TIRX_PRINTF(4, 5);
#define interp_misuse(m, ...) interp_blame(m, TIRX_RULE_BARRIER_MISUSE, __VA_ARGS__)
void interp_relate(machine *m, draft *found, event other, const char *help);
/* The current generation ends with `last`. */
void interp_check_lapping(machine *m, mbarrier *barrier, event last);
/* The current event begins a wait by parity, which in this run is for the generation `awaited`. */
void interp_check_parity(machine *m, const thread *t, const mbarrier *barrier, int64_t awaited);

/* named.c */
/* The live lanes of a warp have met at a named barrier. */
void interp_arrive_named(machine *m, const thread *waiter, group warp);
/* Ends the generations that wait for a whole block whose other warps have exited. Returns whether there was one. */
bool interp_release_named(machine *m);
/* NULL if the block has not used it. */
named_barrier *interp_named_barrier(const block *home, uint64_t id);
/* Reports a warp that has counted twice in a generation, for when that may not be what was meant. */
bool interp_report_repeat(machine *m, const named_generation *generation, uint64_t id);
int64_t interp_warps_needed(const machine *m, int64_t count);

/* copy.c */
void interp_copy(machine *m, thread *t, const instruction *at);

/* remote.c */
/* `rank` must be one that the cluster has. */
block *interp_block_at(const machine *m, const thread *t, uint32_t rank);
/* Whether they are the same block, or of one cluster whose blocks reach each other. */
bool interp_are_neighbours(const machine *m, const block *a, const block *b);
value interp_map_shared(machine *m, const thread *t, value pointer, value rank);
/* The current event accesses shared memory of another block. */
void interp_visit(machine *m, const thread *t, const root *owner, agent by);
/* The current event arrives on, or otherwise changes, an mbarrier of another block. */
void interp_visit_mbarrier(machine *m, const thread *t, const mbarrier *barrier);
/* For a block that has exited, whose threads together know `known`. */
void interp_check_visitors(machine *m, const block *home, const knowledge *known);

/* cluster.c */
cluster_state *interp_cluster_of(machine *m, const thread *t);
/* Either half of the cluster barrier, or both for a `cluster_sync`. */
void interp_use_cluster_barrier(machine *m, thread *t, const instruction *at);
bool interp_waits_for_cluster(const machine *m, const thread *t);
/* Ends the generations at which all have arrived. Returns whether there was one. */
bool interp_release_clusters(machine *m);
/* Answers a request for work with four words. False if the thread is now stuck. */
bool interp_cancel_cluster(machine *m, thread *t, value answer[4]);

/* joint.c */
/* The threads of a warp or a warpgroup have met at an instruction that they do as one. It may block them. */
void interp_act_jointly(machine *m, const instruction *at, group members);
/* Lets the warps go on that can now have what they asked for. Returns whether there was one. */
bool interp_release_stalled(machine *m);
/* What a blocked warp waits for, and why it never comes. */
const char *interp_stall_text(machine *m, const thread *t);
void interp_explain_stall(machine *m, const thread *t, draft *found);
/* For a block that has exited. */
void interp_check_joint_work(machine *m, const block *home);

/* tmem_access.c and multiply.c: the instructions DO_CORE. */
void interp_copy_to_tmem(machine *m, thread *t, const instruction *at);
void interp_multiply(machine *m, thread *t, const instruction *at);

/* registers.c: the current event is an ordinary access to storage that feeds the tensor cores. */
void interp_touch_registers(machine *m, const thread *t, place where, int size);

/* completion.c */
void interp_use_group(machine *m, thread *t, const instruction *at);
/* The current event starts a copy that reports to `barrier`. Returns the number of the delivery. */
uint32_t interp_send_bytes(machine *m, const thread *t, mbarrier *barrier, int64_t bytes, uint32_t ranks);
void interp_send_arrival(machine *m, const thread *t, mbarrier *barrier);
void interp_send_commit(machine *m, const thread *t, mbarrier *barrier);
/* Ends a group, and gives the time before which the work is complete if only `pending` groups are not. */
void interp_commit_group(const machine *m, copy_groups *groups);
uint64_t interp_time_of_groups(const machine *m, const copy_groups *groups, uint64_t pending);
/* Completes those that the schedule does not let take longer. */
void interp_hasten_copies(machine *m);
/* Completes copies until a generation ends. Returns whether any was in flight. */
bool interp_land_copies(machine *m);
void interp_drop_copies(machine *m);
/* For when every resident thread has exited. */
void interp_report_unfinished(machine *m);

/* schedule.c */
/* Whether a thread lets others run after every arrival. */
bool interp_interleaves(const machine *m);
/* Whether the seed lets some warps run ahead of the others. */
bool interp_ranks_warps(const machine *m);
/* Whether a copy in flight completes now, and whether a new one will before the earlier ones. */
bool interp_lands_at_once(const machine *m);
bool interp_overtakes(const machine *m);
/* How many clusters one may take over. */
uint64_t interp_greed(const machine *m, const block *first);
/* Which of so many free places an allocation of tensor memory gets. */
int interp_choose_room(const machine *m, int count);

#endif
