/* How the threads of one block hand work to each other in a launch. docs/generations.md has the argument. */
#ifndef PROVER_PROTOCOL_H
#define PROVER_PROTOCOL_H

#include "../model/signals.h"
#include "check.h"

enum { MAX_ROLES = 32, MAX_GATES = 64, MAX_MEETINGS = 8 };

/* Threads that take the same steps on the same gates and barriers. */
typedef struct {
    sym_ref member;     /* Over the thread's coordinates. */
    sym_ref size;       /* A constant, unless it depends on which lanes are elected. */
    sym_binding facts;  /* The values that some terms have in its threads. */
    uint32_t may, must; /* The warps that have such a thread under some election, and under every one. */
} pv_role;

/* What one thread has done of some kind before any place, as a term. */
typedef struct pv_tally pv_tally;

/* A tally, or the part of it that falls to one slot of a ring that is walked in order. A zeroed one is always 0. */
typedef struct {
    const pv_tally *tally;
    sym_int slot, slots, unit;
} pv_count;

typedef enum {
    PV_AFTER_ARRIVAL,  /* A thread copies what it has just announced. */
    PV_BEFORE_ARRIVAL, /* It has copied all that it announces when it arrives. */
    PV_BY_QUOTA,       /* It copies the same number of bytes in each generation, whoever announces them. */
} pv_delivery;

/* What each thread of a role does on one gate. */
typedef struct {
    pv_count arrived, waited;
    pv_count bytes;     /* Delivered if that is by quota, and otherwise announced and still to be copied. */
    sym_int quota;      /* Its arrivals in each generation, or 0. */
    sym_int byte_quota; /* Or 0. */
    sym_int first;      /* The generation of its first wait: 0 or -1. */
    pv_delivery delivery;
    bool skips_repeats; /* A wait that is written like an earlier one is for the same generation. */
    bool releases, acquires;
} pv_share;

/* An mbarrier, a named barrier that is split, or a flag. */
typedef struct {
    const pv_root *root;
    sym_int offset;
    sym_int arrivals;     /* That a generation takes. */
    tirx_dtype flag_type; /* Zeroed unless it is a flag. */
    sym_int flag_step;    /* What each arrival adds to that. */
    size_t lead;          /* The first gate of its ring. One that is in no ring is a ring of one slot. */
    sym_int slot, slots;
    pv_share shares[MAX_ROLES];
} pv_gate;

/* The plain barriers, or the collectives, at which groups of one size meet. */
typedef struct {
    int threads; /* 0 for the block. */
    bool orders_memory;
    bool is_in_roles; /* The threads of a role all meet alike. */
    const pv_tally *tally;
} pv_meeting;

/* Where `when` holds, a step of the role belongs to that use of the ring. */
typedef struct {
    size_t role, lead;
    sym_ref when, number;
} pv_turn;

typedef struct {
    const pv_signal *signal;
    uint64_t gates[MAX_ROLES]; /* Those that each role may use here. */
    TIRX_VEC(pv_turn) turns;
} pv_step;

typedef struct pv_moment pv_moment;

typedef struct pv_protocol {
    pv_checker *checker;
    sym_ctx *ctx;
    const pv_launch *launch;
    pv_place end;
    TIRX_VEC(pv_step) steps; /* In the order of the text. */
    TIRX_VEC(pv_role) roles;
    TIRX_VEC(pv_gate *) gates;
    TIRX_VEC(pv_meeting) meetings;
    const pv_tally *commits[PV_MULTIPLICATIONS + 1], *register_fences; /* The first by variant. */
    int together; /* The threads that are taken to run a `wgmma` as one: a warp, or a warpgroup. */
    pv_moment *moments[3];
    pv_obligation failure; /* If it has a claim, nothing else here can be relied on. */
    sym_ref clue;          /* NULL, or inputs on which the failure is likely to show. */
} pv_protocol;

/* A place as some thread runs it. A NULL `at` is the place's own coordinates. */
typedef struct {
    const pv_place *place;
    const pv_instance *at;
} pv_point;

static inline bool pv_uses(const pv_step *step, size_t role, size_t gate)
{
    return step->gates[role] >> gate & 1;
}

static inline bool pv_is_on_gate(const pv_signal *signal)
{
    return signal->kind <= PV_WAIT;
}

/* protocol.c */

/* NULL if the launch has nothing asynchronous. */
pv_protocol *pv_protocol_of(const pv_checker *checker, const pv_launch *launch);
/* Keeps the first failure, and returns false. */
bool pv_fail(pv_protocol *p, tirx_rule rule, const pv_place *place, const char *claim);
void pv_assume_joint_warps(pv_model *model);
/* That `signal` is on `gate`, in the threads of `role`. */
sym_ref pv_is_at_gate(const pv_protocol *p, const pv_signal *signal, size_t role, size_t gate);
/* That a thread of `role` runs `signal` on `gate`. */
sym_ref pv_runs_at_gate(const pv_protocol *p, const pv_signal *signal, size_t role, size_t gate);

/* roles.c */

bool pv_find_roles(pv_protocol *p);
/* A term that equals `term` in the threads of the role. */
sym_ref pv_in_role(const pv_protocol *p, size_t role, sym_ref term);
/* Whether some group of `threads`, or the block for 0, may have both roles, and that each that has the first
 * certainly has the second. */
bool pv_may_meet(const pv_protocol *p, int threads, size_t role, size_t other);
sym_ref pv_always_meets(const pv_protocol *p, int threads, size_t role, size_t other);
bool pv_meets_others(const pv_protocol *p, int threads, size_t role);

/* tallies.c */

/* `amount` is added wherever the thread runs `place` and `when` holds. */
typedef struct {
    const pv_place *place;
    sym_ref when, amount;
} pv_item;
typedef TIRX_VEC(pv_item) pv_items;

/* `items` are in the order of the text. A NULL `role` is any thread. */
const pv_tally *pv_tally_new(pv_protocol *p, const pv_role *role, pv_items items);
/* Both hold only where the place's guard does. */
sym_ref pv_tally_before(const pv_protocol *p, const pv_tally *tally, const pv_place *place);
sym_ref pv_count_before(const pv_protocol *p, pv_count count, const pv_place *place);
sym_ref pv_meetings_before(pv_protocol *p, size_t meeting, const pv_place *place);
sym_ref pv_commits_before(pv_protocol *p, int variant, const pv_place *place);
sym_ref pv_register_fences_before(pv_protocol *p, const pv_place *place);

/* gates.c */

/* Adds a gate for each value that the offset of `signal` can have. */
bool pv_add_gates(pv_protocol *p, const pv_signal *signal, sym_ref arrivals);
bool pv_find_gates(pv_protocol *p);
void pv_check_lifetimes(pv_protocol *p);

/* flags.c */

/* Adds their gates, and the stores to them as signals of the launch. */
bool pv_find_flags(pv_protocol *p, pv_launch *launch);
bool pv_check_updates(pv_protocol *p, size_t gate);
sym_ref pv_spins_for_its_generation(const pv_protocol *p, const pv_signal *spin, size_t role, size_t gate);
/* Whether the step is on flags that one thread updates, or is a spin that any later value lets through. */
bool pv_is_harmless_out_of_turn(pv_protocol *p, const pv_step *step, size_t role);

/* generations.c and deliveries.c */

bool pv_number_generations(pv_protocol *p);
bool pv_balance_bytes(pv_protocol *p, size_t gate);
/* The generation that a thread of `role` counts in, or waits for, if it runs `signal` on `gate`. */
sym_ref pv_generation_of(const pv_protocol *p, const pv_signal *signal, size_t role, size_t gate);
/* The sum of `amount` over the role's sites of one kind that run together with its first on the gate, or -1 if that is
 * no constant. */
sym_int pv_guess_quota(const pv_protocol *p, size_t role, size_t gate, pv_signal_kind kind, bool of_bytes);
/* Whether `amounts`, one for each thread of each role, add up to `total`. */
bool pv_adds_up(pv_protocol *p, const sym_int *amounts, sym_int total);

/* rings.c */

void pv_find_rings(pv_protocol *p);
/* The first use of the ring that the thread has not waited for, or for another `kind` how often it has arrived. */
sym_ref pv_uses_before(const pv_protocol *p, size_t role, size_t lead, pv_signal_kind kind, const pv_place *place);

/* moments.c. A moment is an unknown state of the block, with two seats for the threads that a question is about. */

typedef enum {
    PV_IN_TIME,
    PV_CAUSAL,        /* All that happens before two events: only releases and acquires count. */
    PV_SECOND_CAUSAL, /* For a question about two such states. */
} pv_clock;

pv_moment *pv_moment_of(pv_protocol *p, pv_clock clock);
pv_protocol *pv_protocol_at(const pv_moment *now);
/* `a <= b`, in a form that suits counts. */
sym_ref pv_at_most(sym_ctx *ctx, sym_ref a, sym_ref b);
/* That a use of a ring has ended, and that it has not. Each is only implied by the fact, so neither may be negated. */
sym_ref pv_has_ended(const pv_moment *now, size_t lead, sym_ref number);
sym_ref pv_has_not_ended(const pv_moment *now, size_t lead, sym_ref number);
sym_ref pv_has_reached(const pv_moment *now, int seat, pv_point point);
sym_ref pv_has_not_passed(const pv_moment *now, int seat, pv_point point);
/* What follows for the others who run the multiplications of the point's thread with it, if none has passed it. */
sym_ref pv_no_mate_has_passed(const pv_moment *now, pv_point point);
sym_ref pv_is_at(const pv_moment *now, int seat, pv_point point);
/* That the generation of `point`, which is `signal`'s, has not ended. */
sym_ref pv_is_open(const pv_moment *now, const pv_signal *signal, const pv_instance *at);
/* What else is true of a moment whose first seat has the thread of the own coordinates, and the second that of `at`.
 * Each level up to PV_LEVELS says more, and costs more. */
enum { PV_LEVELS = 3 };
sym_ref pv_is_consistent(pv_moment *now, const pv_instance *at, int level);
/* `formula` and as much of that as it takes to be false. */
sym_ref pv_at_a_moment(pv_moment *now, sym_ref formula, const pv_instance *at);
/* That no thread can go on, and the least advanced one of `role` is at `wait` with the own coordinates. */
sym_ref pv_is_stuck(pv_protocol *p, size_t role, const pv_step *wait);
/* That all threads have exited. */
sym_ref pv_all_have_exited(const pv_moment *now);

/* flights.c */

typedef TIRX_VEC(pv_point) pv_points;
/* Some instances of `site` near `point`, in its thread, that may come just before it, or just after. */
void pv_add_neighbours(pv_protocol *p, pv_points *found, const pv_place *site, pv_point point, bool is_after);
/* That a thread runs `later`, and after `earlier`. */
sym_ref pv_runs_after(const pv_protocol *p, pv_point later, pv_point earlier);
sym_ref pv_same_thread(const pv_protocol *p, const pv_instance *at);
/* That the seat's thread has not finished `access`: it has not got past it, or the copy is not complete. */
sym_ref pv_is_unfinished(pv_moment *now, int seat, const pv_access *access, const pv_instance *at);
/* That the copy's own thread has not waited for its group when it comes to `later`. */
sym_ref pv_is_pending(pv_protocol *p, const pv_access *access, const pv_instance *at, pv_point later);
/* That the thread of the own coordinates is at `later` while `access` is unfinished in the thread of `at`. */
sym_ref pv_overtakes(pv_moment *now, pv_point later, const pv_access *access, const pv_instance *at);
/* The same formula, with a hint for the solver: two uses of one slot of a ring are the same, or a lap or more apart. */
sym_ref pv_with_laps(sym_ctx *ctx, sym_ref collision);
/* That a multiplication makes the first access, and that the thread of the second runs it too and has waited for it.
 * So many threads are taken to run it `together`. */
sym_ref pv_is_awaited_by_mate(pv_protocol *p, const pv_access *first, const pv_instance *at_first,
                              const pv_access *second, const pv_instance *at_second, int together);
/* That nothing orders two accesses of one block. The result is false if it is shown to be impossible with `collision`.
 */
sym_ref pv_are_concurrent(pv_protocol *p, const pv_access *a, const pv_access *b, const pv_instance *at_b,
                          sym_ref collision);
void pv_check_unfinished(pv_protocol *p);

/* accumulators.c */

void pv_check_first_fences(pv_protocol *p);
/* For two accesses to a thread's own storage, of which a multiplication makes at least one. */
void pv_check_registers(pv_protocol *p, const pv_access *earlier, const pv_instance *at, const pv_access *later);

/* proxies.c */

/* `collision` is that `copy` and the instance `at` of `plain` share a byte. */
void pv_check_proxies(pv_protocol *p, const pv_access *copy, const pv_access *plain, const pv_instance *at,
                      sym_ref collision);
/* The fault is a `missing-fence` with --strict-ptx, and otherwise the proof lists `assumption`. */
void pv_assume_ordering(pv_checker *checker, pv_suspect fault, const char *assumption);

#endif
