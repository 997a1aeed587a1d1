/* The state of one execution, and what the parts of the interpreter call in each other. */
#ifndef INTERP_MACHINE_H
#define INTERP_MACHINE_H

#include "clock.h"
#include "number.h"
#include "program.h"
#include "trial.h"
#include "value.h"
#include "verifier/input_options.h"

enum { PAGE_BYTES = 128, WARP_SIZE = 32, WARPGROUP_SIZE = 128, NAMED_BARRIERS = 16 };

/* The bits of a shared address below its rank, and the highest rank that fits above them. */
enum { RANK_SHIFT = 24, MAX_RANK = 255 };

enum { MAX_SHARED_BYTES = 227 << 10, MAX_SHARED_BYTES_OF_SM107 = 327 << 10 };

#define UNBOUNDED (INT64_C(1) << 62)

/* Storage. */

typedef enum { ACCESS_WRITE, ACCESS_READ, ACCESS_ATOMIC, ACCESS_ATOMIC_READ, ACCESS_KINDS } access_kind;

/* Who makes an access. The first three kinds of copy complete in their thread's order, as far as anyone can tell. */
typedef enum {
    BY_THREAD,
    BY_ASYNC_COPY,
    BY_BULK_READ, /* The two halves of a copy in a bulk group. */
    BY_BULK_WRITE,
    BY_DELIVERY,  /* A copy that reports to an mbarrier. */
    BY_WARPGROUP, /* One warp's part of a `wgmma`. Its actor is the first lane. */
    BY_CORE,      /* A `tcgen05.mma` or `cp`. */
    BY_WARP,      /* The store of a `tcgen05.alloc`, which any barrier orders. Its actor is the first lane too. */
    AGENTS,
} agent;

enum { MAX_ROOM = (1 << 15) - 1 };

/* A past access to one granule of a page. That of a copy has the time of its issue. */
typedef struct {
    uint64_t time : 46;
    uint64_t by : 3;
    uint64_t room : 15; /* In the first of a list: how many more to add before tidying it. */
    uint64_t bits;      /* What a write stored, and its taint. */
    taint taint;
    uint32_t actor; /* A thread's, or the number of a delivery. */
    int32_t position;
    uint32_t next;
} record;

typedef struct {
    uint32_t lists[ACCESS_KINDS];
} history;

typedef struct {
    uint32_t root;
    uint32_t generation; /* If it is behind the root's, the contents are stale. */
    int64_t index;
    bool is_written;
    int granule; /* The bytes that share a history: the largest size that every access so far is a multiple of. */
    history *histories;
    taint *taints;                  /* NULL while all are 0. */
    uint32_t *instances;            /* For shared storage allocated in a loop: the iteration that wrote each byte. */
    struct page_sync *sync;         /* NULL until it has an mbarrier or a flag. */
    struct register_use *registers; /* By word. NULL unless its storage feeds the tensor cores. */
    uint8_t bytes[PAGE_BYTES];
} page;

typedef struct {
    const storage *storage;
    uint32_t id, generation;
    int64_t size;   /* In bytes, or UNBOUNDED. */
    int64_t start;  /* Its address, but for the bits that tell roots apart. */
    int64_t reach;  /* The end of the furthest access. */
    uint64_t birth; /* Earlier accesses were to its previous life. */
    taint blank;    /* Of bytes not written since. 0 gives a parameter its initial contents. */
    bool is_null;
    bool missed_store;  /* A faulty store was dropped, so what is uninitialized may only be a consequence. */
    bool is_absent;     /* It stands for shared memory of a rank that the cluster lacks. */
    uint32_t rank;      /* Of its block in the cluster. */
    struct block *home; /* NULL unless it is shared memory. */
    struct facts *facts;
    page *recent;
} root;

typedef struct {
    root *root;
    int64_t offset;
} place;

/* Threads. */

typedef struct block {
    int64_t index[3];
    uint32_t rank;             /* In its cluster. */
    uint32_t first_slot;       /* Of its threads. */
    uint32_t *roots;           /* By storage, once allocated. The owner keeps them when the slot is used again. */
    struct block_order *order; /* It is kept too. */
    uint64_t start;
    bool has_awaited;                  /* One of its threads has waited for the launch before. */
    int barrier_users[NAMED_BARRIERS]; /* One more than the warpgroup that used each since the last block barrier. */
} block;

typedef enum {
    THREAD_RUNNING,
    THREAD_WAITING, /* For the rest of its group, at a barrier or a collective. */
    THREAD_BLOCKED, /* Until a generation of a split barrier ends, or its warp gets what it asks for. */
    THREAD_EXITED,
    THREAD_STUCK, /* It met a fault or an unknown value that it cannot go past. */
} thread_state;

/* A position together with the iteration of every loop around it, outermost first. */
typedef struct {
    int position;
    int64_t *iterations;
} instance;

typedef struct {
    value *regs;
    int position;
    thread_state state;
    int turns;      /* Loop iterations left before it lets the others run. */
    uint32_t slot;  /* Among the resident threads. */
    uint32_t actor; /* The slot, but unique in a launch that keeps clocks. */
    int rank;       /* In its block. */
    block *block;   /* NULL for the host. */
    uint32_t *roots;
    uint32_t *declared_in; /* By shared storage: a hash of the iterations in which it last ran a declaration. */
    /* Its accesses before these times are ordered before whatever the live threads of each of its groups do next. */
    uint64_t published[LEVEL_COUNT];
    struct thread_order *order, *kept_order; /* The first is NULL unless the launch keeps clocks. */
    instance waiting;
    instance last_wide_sync;       /* The latest barrier that is for more than its warp. */
    instance last_sync, last_wait; /* The latest barrier or collective, and wait or spin. Position -1 is none. */
    struct {
        int position;
        uint64_t time, changes;
        place where;
    } poll; /* Its latest atomic or failed test. */
} thread;

typedef struct {
    uint32_t first, count;
} group;

/* The clusters to run, by their linear numbers. */
typedef struct {
    int64_t extents[3];
    uint64_t total, count, started;
    bool is_partial;
    TIRX_VEC(uint64_t) named;
    uint64_t passed, stolen; /* In a partial one: of all clusters, and of those that are not named. */
} cluster_queue;

/* The launch under way. Its blocks become resident a cluster at a time. */
typedef struct {
    const instruction *at;
    int64_t values[LAUNCH_VALUES];
    uint32_t block_threads, cluster_blocks;
    uint32_t resident; /* Threads. */
    uint64_t start, residency_start, end;
    uint64_t beside_from, beside_until; /* The times of the launch before, if this one may start while that runs. */
    cluster_queue queue;
    uint32_t first_actor; /* That of slot 0. */
    int64_t shared_bytes; /* Of a block, as far as they are known. */
    uint32_t stalled;     /* Warps that wait for registers, for tensor memory or for their peer. */
    bool checks_scopes;   /* The scope `.cta` is not assumed to reach other blocks. */
    bool keeps_clocks;    /* It has more ways to order threads than barriers of whole groups. */
    bool exceeds_grid;    /* The input is rejected, since the driver would not take its grid. */
    bool is_incomplete;   /* Some thread did not reach its end. */
} kernel_run;

/* Findings. */

/* What a thread was doing at some time. One in the past is filled in by running again up to it, which spares every
 * access the cost of remembering its indices and loop counters. */
typedef struct {
    uint64_t time;
    instance where;
    const char *thread, *block; /* NULL on the host. */
    const char *action, *when;
    int rank;
    int64_t block_index[3];
} moment;

typedef struct {
    tirx_rule rule;
    const instruction *site, *other_site; /* Together with the rule, the cause. */
    const char *message, *help;
    const moment *primary, *other;
    TIRX_VEC(const moment *) more;
    const char *subject; /* For a race, the storage's name; its message waits for both moments. */
    bool both_store;
    place clash;      /* For a race, a byte that both touch. */
    size_t published; /* Its position in the report, from 1. */
} draft;

typedef struct {
    int position;
    uint64_t time;
} origin;

typedef enum {
    USE_ADDRESS,
    USE_CONDITION,
    USE_BOUND,
    USE_LANE,
    USE_LAUNCH,
    USE_DIVISOR,
    USE_OUTPUT,
    USE_BARRIER
} use_kind;

typedef struct {
    place place;
    int64_t element; /* Its offset within the view. */
    uint64_t time;
    taint failure; /* Not 0 if the lane cannot be accessed. */
    bool is_active;
} lane_target;

/* A copy that reports to an mbarrier. */
typedef struct {
    const struct mbarrier *barrier;
    const block *home; /* That of its thread. */
    uint32_t ranks;    /* The blocks of that cluster whose shared memory it uses. */
    int position;
    uint64_t issued, landed; /* `landed` is 0 while it is in flight. */
} delivery;

typedef struct {
    const program *program;
    const tirx_input *input;
    const interp_setting *setting; /* NULL unless this is a trial. */
    struct observer *observer;     /* May be NULL. */
    struct tracer *tracer;         /* May be NULL. */
    uint64_t schedule;             /* The seed of the order of threads. */
    bool has_overflowed;           /* Some signed arithmetic has, whatever became of the result. */
    int64_t most_allocated;        /* Elements of a tensor of dynamic shape, with each extent by its magnitude. */
    const bool *refused;           /* By shortcut: it proved useless in an earlier attempt. */
    int doubt;                     /* A shortcut that hid something which mattered, or -1. */
    int64_t steps_left;
    uint64_t time; /* Counts the events that a finding may later refer to. */
    bool stopped;
    tirx_run_end end;
    tirx_ctx ctx;
    tirx_arena arena;
    size_t bytes_held;

    thread host;
    kernel_run kernel;
    TIRX_VEC(thread *) threads; /* Slots, which later blocks use again. */
    TIRX_VEC(block *) blocks;
    bool memory_changed, while_yielded, polled, generation_ended; /* In the current round. */
    uint64_t rounds;
    uint64_t changes;     /* To any memory or barrier. */
    uint64_t global_poll; /* The time of the latest atomic on memory that other blocks can reach. */
    bool is_watching;     /* For a spin that never ends, which needs a fair schedule. */

    clock_pool clocks;
    uint32_t mbarrier_count;
    TIRX_VEC(delivery) deliveries; /* Of the launch. */
    struct {
        struct landing *first, *last, *unused;
        int count;
    } landings; /* What copies in flight still have to tell mbarriers. */

    tirx_map first_uses; /* When a lane first touched a register of a `tcgen05.ld` that it had not waited for. */
    struct evaluation *evaluations; /* Recent results of float instructions. NULL until the first. */
    struct core_bench *bench;       /* Where products are computed. NULL until the first. */

    TIRX_VEC(root *) roots;
    tirx_map absent_roots; /* By storage and rank. */
    page **pages;          /* A hash table. */
    size_t page_count, page_capacity;
    TIRX_VEC(record) records;
    uint32_t free_records;
    TIRX_VEC(record) sorted_records;
    TIRX_VEC(lane_target) targets;

    TIRX_VEC(origin) origins;
    uint32_t *latest_origins; /* By position, once the table is full. */
    TIRX_VEC(draft) drafts;
    tirx_map drafted_races;  /* By two positions and the rule. */
    TIRX_VEC(moment *) past; /* Moments that are still to be filled in. */
    moment **wanted;         /* When running again: those moments, by time, and then NULL. */
} machine;

static inline const instruction *interp_code(const machine *m, int position)
{
    return &m->program->code.items[position];
}

static inline int interp_position(const machine *m, const instruction *at)
{
    return (int)(at - m->program->code.items);
}

/* Saturates at plus or minus UNBOUNDED. */
static inline int64_t interp_multiply_add(int64_t a, int64_t b, int64_t c)
{
    wide_int exact = (wide_int)a * b + c;
    if (exact > UNBOUNDED)
        return UNBOUNDED;
    return exact < -UNBOUNDED ? -UNBOUNDED : (int64_t)exact;
}

static inline void interp_note_change(machine *m)
{
    m->memory_changed = true;
    m->changes++;
}

static inline bool interp_is_shared(const storage *source)
{
    return source->kind == STORAGE_SHARED || source->kind == STORAGE_DYNAMIC_SHARED;
}

static inline int interp_most_shared_bytes(const machine *m)
{
    return m->program->is_for_sm107 ? MAX_SHARED_BYTES_OF_SM107 : MAX_SHARED_BYTES;
}

static inline place interp_place_of(const machine *m, value pointer)
{
    return (place){m->roots.items[pointer.root], (int64_t)pointer.bits};
}

/* One coordinate of the `number`th point of a box, x fastest. */
static inline int64_t interp_coordinate(const int64_t extents[3], uint64_t number, int axis)
{
    for (int inner = 0; inner < axis; inner++)
        number /= (uint64_t)extents[inner];
    return (int64_t)(number % (uint64_t)extents[axis]);
}

static inline bool interp_is_wanted(const machine *m)
{
    return m->wanted && *m->wanted && (*m->wanted)->time == m->time;
}

/* Begins an event, and says whether interp_capture must describe it. */
static inline bool interp_tick(machine *m)
{
    m->time++;
    return interp_is_wanted(m);
}

/* interp.c: runs `m`, which has been started, giving up any shortcut that hides something which matters. */
void interp_run_attempts(machine *m, bool *refused);

/* machine.c */
void interp_machine_init(machine *m, const program *code, const tirx_input *input, const bool *refused, int64_t steps);
/* Starts `m` as `model` was started, to be run once more. */
void interp_machine_init_like(machine *m, const machine *model, int64_t steps);
/* Between starting a machine and running it. */
void interp_apply_setting(machine *m, const interp_setting *setting);
void interp_machine_free(machine *m);
void interp_init_thread(machine *m, thread *t);
/* Zeroed memory that lasts as long as the machine, and counts against its limit. */
void *interp_hold(machine *m, size_t bytes);
void interp_stop(machine *m, tirx_run_end end, const tirx_node *node, const char *format, ...) TIRX_PRINTF(4, 5);
/* The run goes on, but will end as unsupported. */
void interp_cannot_vouch(machine *m, const tirx_node *node, const char *reason);
/* Something unknown mattered. If a shortcut made it so, the run may be repeated without that one. */
void interp_doubt(machine *m, taint unknown);
taint interp_taint_of_shortcut(int shortcut);
/* The taint of a bad value that the current event made at `position`. */
taint interp_new_origin(machine *m, taint flag, int position);

/* execute.c */
/* Runs until the thread waits, ends or has had its turn. */
void interp_run(machine *m, thread *t);
void interp_run_host(machine *m);
void interp_step(machine *m, thread *t);
uint64_t interp_shared_address_of(const root *owner);
/* Whether the thread can act on a value with this taint. If not, it is stuck. */
bool interp_can_follow(machine *m, thread *t, taint marks, use_kind use);

/* compute.c: the instructions up to DO_WRITE_SCALAR. */
void interp_compute(machine *m, thread *t, const instruction *at);

/* memory.c */
page *interp_page(machine *m, root *owner, int64_t offset);
/* `size` is at most 8. Bytes that were never written, or not in `iteration`, leave a taint without an origin. */
value interp_read(machine *m, place from, int size, uint32_t iteration);
/* Gives what asynchronous work finds unwritten an origin: `*unwritten`, which is made if it is still 0. */
taint interp_trace_unwritten(machine *m, const thread *t, taint marks, bool missed_store, taint *unwritten);
void interp_write(machine *m, place to, int size, uint32_t iteration, value data);
void interp_note_declaration(thread *t, const storage *declared);
/* Which iteration's allocation this thread is using, for shared storage allocated in a loop; otherwise 0. */
uint32_t interp_iteration_of(const thread *t, const storage *source);
void interp_forget(root *owner, taint unknown);
void interp_forget_writes(machine *m, thread *t, const write_set *writes, taint unknown);

/* allocate.c */
void interp_set_up_parameter(machine *m, const instruction *at);
void interp_allocate(machine *m, thread *t, const instruction *at);
/* The same shared memory in another block, which may not have come to its allocation yet. */
root *interp_root_in(machine *m, block *home, const root *model);
/* The bytes that a tensor spans. */
int64_t interp_span_of(const value *regs, const view *tensor);
/* Where its layout puts the element that is `flat` in row-major order. */
int64_t interp_lay_out(const value *regs, const view *tensor, int64_t flat);
taint interp_taint_of_view(const value *regs, const view *tensor);

/* initial.c */
uint64_t interp_fill_value(const tirx_input *input, tirx_dtype dtype, uint64_t salt, int64_t position);
tirx_dtype interp_element_of(const storage *parameter);
void interp_fill_page(const machine *m, const root *parameter, page *blank);
void interp_add_fact(machine *m, const instruction *at);

/* access.c */
void interp_access(machine *m, thread *t, const instruction *at);
void interp_require_aligned(machine *m, const thread *t, const instruction *at);
void interp_take_address(machine *m, thread *t, const instruction *at);
value interp_updated(atomic_update how, tirx_dtype dtype, value old, value operand);

/* access_text.c */
const char *interp_access_text(machine *m, const thread *t, int lane, place where);
const char *interp_place_text(machine *m, const thread *t, place where);
/* Such as " of block 1" if `home`, which may be NULL, is not the thread's own block, and otherwise "". */
const char *interp_abroad_text(machine *m, const thread *t, const block *home);
/* In terms of `words` or a view outside it, if one of them holds the place. */
const char *interp_mbarrier_text(machine *m, const thread *t, const view *words, place where);
/* For an access that leaves its root. `subject` is NULL to name the root. */
const char *interp_overrun_text(machine *m, const char *subject, const char *verb, place where);
const char *interp_accessed_name(const instruction *at, const root *owner);
/* `axis` is -1 if it is the root's bytes that the access leaves. */
void interp_report_bounds(machine *m, const thread *t, int lane, place where, int axis);
void interp_report_alignment(machine *m, const thread *t, int lane, place where, int needed);

/* races.c */
/* Checks the access that is the current event against earlier ones, and remembers it. */
void interp_track(machine *m, const thread *t, access_kind kind, place where, int size, value data);
/* The same for a copy, which `source` describes but for its data. */
void interp_track_copy(machine *m, const thread *t, record source, access_kind kind, place where, int size, value data);

/* race_text.c */
/* The current event `now` is not ordered with `earlier`. */
void interp_report_race(machine *m, const thread *t, place where, const record *now, const record *earlier,
                        bool both_store);
/* Only an arrival or a wait with the scope `.cta` orders the two, which are of different blocks. */
void interp_report_scope(machine *m, const root *owner, const record *now, const record *earlier);
/* Such as "copy" or "`tcgen05.mma`", for an instruction whose accesses are not its thread's own. */
const char *interp_work_name(const instruction *at);
void interp_report_proxy(machine *m, const root *owner, const record *now, const record *earlier, bool was_read);
/* Gives a race its message, once its moments are filled in. */
void interp_word_race(machine *m, draft *race);

/* launch.c */
void interp_launch(machine *m, const instruction *at);
group interp_group_of(const machine *m, const thread *t, group_level level);
int64_t interp_index(const machine *m, const thread *t, tirx_op_id id, int axis);
void interp_check_shared_bytes(machine *m, int64_t dynamic_bytes);
void interp_report_launch(machine *m, const thread *t, const char *format, ...) TIRX_PRINTF(3, 4);

/* queue.c */
void interp_choose_clusters(machine *m);
/* These give the index of the cluster's first block. To steal fails if no cluster is left. */
void interp_next_cluster(machine *m, int64_t first[3]);
bool interp_steal_cluster(machine *m, int64_t first[3]);

/* schedule.c */
/* Lets threads run, and returns whether any may be able to go on. */
bool interp_run_round(machine *m);

/* spin.c */
typedef struct {
    uint64_t time, changes, state;
} spin_watch;

void interp_watch(machine *m, spin_watch *watch);
/* Whether the resident threads are back where they were, with nothing changed. */
bool interp_has_cycled(machine *m, const spin_watch *watch);

/* deadlock.c: for when no resident thread can go on, except those that have polled in vain after the time `since`. */
void interp_report_deadlock(machine *m, uint64_t since);

/* sync.c */
void interp_locate(const machine *m, const thread *t, instance *where);
/* Negative if `a` comes before `b` in a thread that reaches both. */
int interp_compare_instances(const machine *m, const instance *a, const instance *b);
void interp_arrive(machine *m, thread *t, const instruction *at);
/* Lets every group whose members have all arrived go on. Returns whether there was one. */
bool interp_release(machine *m);
/* Takes a thread past the barrier or the collective at which it is. */
void interp_resume(const machine *m, thread *t);
/* Whether the barrier of `waiter` can do without a thread that has exited. If not, it reports why. */
bool interp_excuse(machine *m, const thread *waiter, const thread *gone);
/* Reports the threads that wait for others which have gone around their barrier. Returns whether that, or a
 * shortcut, explains why they cannot go on. */
bool interp_report_divergence(machine *m);

/* collective.c: gives each lane in `active` its result. */
void interp_exchange(machine *m, const instruction *at, group warp, uint32_t active);

/* leap.c */
bool interp_runs_iteration(const machine *m, const thread *t, const loop *named);
void interp_leap(machine *m, thread *t, const instruction *at);

/* findings.c */
/* A new finding to fill in, or NULL if this cause has one. `other_site` may be NULL. */
draft *interp_draft(machine *m, tirx_rule rule, const instruction *site, const instruction *other_site);
moment *interp_now(machine *m, const thread *t, const char *format, ...) TIRX_PRINTF(3, 4);
/* Such as "block (3, 0)". */
const char *interp_block_text(machine *m, const block *home);
const moment *interp_then(machine *m, int position, uint64_t time);
void interp_capture(machine *m, const thread *t, const char *format, ...) TIRX_PRINTF(3, 4);
/* Whether a value with this taint can be used. If not, it reports why. */
bool interp_can_use(machine *m, const thread *t, taint marks, use_kind use);
tirx_severity interp_severity_of(tirx_rule rule);
bool interp_has_error(const machine *m);
/* Whether a race that is still to come could take the place of one of the errors, as its cause. */
bool interp_may_withdraw(const machine *m);
/* `site` is NULL for any. */
bool interp_has_draft(const machine *m, tirx_rule rule, const instruction *site);
const char *interp_number_text(machine *m, tirx_dtype dtype, uint64_t bits);
/* False if either is NULL. */
bool interp_differ(const char *a, const char *b);
bool interp_same_span(const tirx_node *a, const tirx_node *b);

/* observe.c: what a trial wants to know beyond faults. The hooks need `m->observer`. */
void interp_start_observing(machine *m);
void interp_observe_result(machine *m, const thread *t, const instruction *at, int lane, value result);
/* Before `part` of the access is made. */
void interp_observe_access(machine *m, const thread *t, const instruction *at, place where, int part);
void interp_observe_copy(machine *m, const thread *t, const transfer *how, place to, place from, int size);
/* Whether it is news that two atomics on `owner` are unordered, and a note that they are. */
bool interp_asks_for_contention(const machine *m, const root *owner);
void interp_observe_contention(machine *m, const root *owner);
void interp_observe_iteration(machine *m, const thread *t, const loop *active);
/* Fills in what only the observer knows. */
void interp_conclude_observing(const machine *m, interp_summary *summary);
/* The last write to the watched spot, or NULL. */
const moment *interp_watched_write(const machine *m);

/* trace.c: the hooks need `m->tracer`. An access is outside if it leaves its axis or its storage. */
void interp_trace_access(machine *m, const thread *t, int lane, place where, int bytes, bool is_outside);
void interp_trace_copy(machine *m, const thread *t, place where, int64_t bytes, bool writes, bool is_outside);
bool interp_traces_races(const machine *m);
void interp_trace_race(machine *m, const thread *t, tirx_rule rule, place where, int position, int other_position);

/* publish.c */
tirx_label interp_label_of(machine *m, const moment *at, bool names_block);
void interp_publish(machine *m, tirx_report *report);

/* replay.c: the options that give the machine's input. */
void interp_replay_arguments(machine *m, tirx_finding *finding);

/* contents.c */
const storage *interp_find_parameter(const program *code, const char *name);
/* The root of the parameter at that position, or NULL if it is a scalar or was not set up. */
root *interp_parameter_root(const machine *m, size_t position);
/* As a name in a tirx_contents. No parameter of a script can have it. */
#define RETURN_VALUE "return"
void interp_read_contents(machine *m, tirx_contents *contents, tirx_arena *arena);

#endif
