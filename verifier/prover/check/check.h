/* The questions that are put to a model, and what becomes of the answers. */
#ifndef PROVER_CHECK_H
#define PROVER_CHECK_H

#include "../../severity.h"
#include "../model/model.h"
#include "verifier/interp.h"

/* A fault that could not be ruled out. It is a bug only once the interpreter has replayed it. */
typedef struct {
    tirx_rule rule;
    sym_ref formula;
    const pv_place *place;       /* Run by the thread and iteration that its own coordinates name. */
    const pv_place *other;       /* The other end of a race, or the same place in another thread. May be NULL. */
    const pv_instance *other_at; /* Who runs `other`. */
    const char *claim;           /* What had to be shown. */
    const sym_model *model;      /* May be NULL if the solver gave up. */
    bool is_undecided;           /* It did. */
    bool may_agree;              /* The solver could not tell whether the two stores can differ. */
    bool has_many_forms;         /* Any error that a replay shows may be this one. */
    bool stores_agree;           /* Replays showed the race, but always with one value. */
} pv_suspect;

typedef struct {
    pv_model *model;
    sym_ctx *ctx;
    tirx_arena *arena;
    TIRX_VEC(pv_suspect) suspects;
    TIRX_VEC(struct pv_protocol *) protocols;
    TIRX_VEC(struct pv_counter *) counters;
    TIRX_VEC(struct pv_leader *) leaders;
    bool has_new_hints; /* The model should be built again. */
    bool has_confined;  /* Some marker has an `only_if`. */
    tirx_map refuted;
    sym_effort effort;
    sym_ref last_question;
    sym_answer last_answer;
    const sym_model *last_model;
    /* For trying out advice: a condition to assume, the only race to look at, and whether to stop at a suspect. */
    sym_ref given;
    const tirx_node *race_between[2];
    bool stops_early;
    uint64_t trial_work; /* Spent on models of the function with a barrier added. */
    bool goes_on;        /* It wants a suspect at every site that has one, however the verdict stands. */
} pv_checker;

/* checker.c */

/* Finds the invariants, contents and extents that the checks rest on. Free the checker with pv_checker_free. */
void pv_checker_start(pv_checker *checker, pv_model *model, sym_effort effort);
void pv_checker_free(pv_checker *checker);
void pv_check_everything(pv_checker *checker);
/* The suspects that are not warnings. */
size_t pv_count_errors(const pv_checker *checker);
/* Whether the checks need go no further. */
bool pv_is_done(const pv_checker *checker);
/* Whether `formula` is shown to be impossible. */
bool pv_refute(pv_checker *checker, sym_ref formula);
/* Whether there are enough suspects of this rule at these places, so that another needs no question. */
bool pv_has_enough(const pv_checker *checker, tirx_rule rule, const pv_place *place, const pv_place *other);
/* Refutes the suspect's formula, or keeps the suspect. */
void pv_suspect_unless_refuted(pv_checker *checker, pv_suspect suspect);

/* overlap.c */

/* Whether their indices can be compared axis by axis, with no multiplication by a stride. */
bool pv_share_axes(const pv_access *a, const pv_access *b);
/* A quick test. False is certain. */
bool pv_may_overlap(const pv_access *a, const pv_access *b);
/* That two accesses, each within its view's shape, share a byte. */
sym_ref pv_overlap(sym_ctx *ctx, const pv_access *a, const pv_instance *at_a, const pv_access *b,
                   const pv_instance *at_b);
/* That an access within the shape of its view starts within its root. */
sym_ref pv_is_in_storage(sym_ctx *ctx, const pv_access *access);
/* The coordinates in which an instance of `store` can differ from `read` and still write its storage. */
pv_terms pv_writer_coordinates(const pv_access *store, const pv_access *read);
/* An instance of `store`, made of unknown functions of `context`, for saying that there is one. */
pv_instance pv_some_writer(sym_ctx *ctx, const pv_access *store, const pv_access *read, const pv_terms *context);
/* Whether their order may be another than in the lockstep run. */
bool pv_is_handed(const pv_access *store, const pv_access *read);
/* Whether some instance of `store` can come before an instance of `read`. */
bool pv_may_precede(const pv_access *store, const pv_access *read);

/* peers.c */

void pv_find_peers(const pv_model *model);
/* The rank of the accesses if they all share their axes, and otherwise 0. */
size_t pv_shared_rank(const pv_accesses *accesses);
/* Whether one question shows that no two blocks touch the same byte by these accesses, which are of one launch. */
bool pv_stay_in_their_blocks(pv_checker *checker, const pv_accesses *accesses);

/* coverage.c, strides.c and enumeration.c */

/* Equations that isl can solve, and that are likely to mean what those in `wanted` do with its symbolic strides. */
sym_ref pv_without_strides(sym_ctx *ctx, sym_ref wanted, const pv_terms *unknowns);

/* That `read` runs and some of its bytes have not been written. */
sym_ref pv_find_unwritten(pv_checker *checker, const pv_access *read, const pv_terms *context);
/* Instances of `store`, in the same iterations of the loops that it shares with `read`, that may write what it reads.
 */
typedef TIRX_VEC(pv_instance *) pv_instances;
pv_instances pv_guess_writers(pv_checker *checker, const pv_access *store, const pv_access *read);
/* That the bytes [offset, offset + bytes) are among those that earlier stores write in full, found point by point. */
sym_ref pv_enumerate_written(pv_checker *checker, const pv_access *read, sym_ref offset, int bytes);

/* ordering.c */

/* Whether the text alone shows that a block barrier separates every two instances within one block. */
typedef struct {
    const pv_barrier *previous,
        *next; /* The nearest that the whole block passes whenever one thread runs the access. */
} pv_fences;
pv_fences pv_find_fences(const pv_model *model, const pv_place *place);
bool pv_is_fenced(const pv_place *a, pv_fences around_a, const pv_place *b, pv_fences around_b);
/* The order below which every place of its launch is fenced from `place`. */
size_t pv_fenced_below(const pv_place *place, pv_fences around);
/* That a barrier of at least the group `least` lies between the two, considering `reach` barriers around each. */
sym_ref pv_ordered(pv_checker *checker, const pv_place *a, const pv_place *b, const pv_instance *at_b, pv_group least,
                   size_t reach);

/* candidates.c */

pv_terms pv_likely_bounds(const pv_model *model);
/* Formulas over the loop's `count` and the heads of its scalars, in the model's arena. */
sym_refs pv_propose_invariants(const pv_model *model, const pv_recurrence *loop, sym_effort effort);

/* contents.c */

/* False if there was nothing to say. */
bool pv_describe_contents(pv_checker *checker);
/* Adds to the axiom of `read->result`, a function of `context`, which stores it can come from. Returns that one in
 * the same iteration of the read's innermost loop certainly does, or false. */
sym_ref pv_describe_read(pv_checker *checker, const pv_access *read, const pv_terms *context);

/* counters.c, handoffs.c, progress.c and early_starts.c */

void pv_find_counters(pv_checker *checker);
/* Whether the root may hold a counter through which blocks hand data on. */
bool pv_may_hand_on(const pv_root *root);
bool pv_has_counters(const pv_checker *checker, const pv_launch *launch);
/* That a counter orders the one access before the other, which is in another block. */
sym_ref pv_is_handed_on(pv_checker *checker, const pv_access *first, const pv_instance *at_first,
                        const pv_access *second, const pv_instance *at_second);
void pv_check_spins(pv_checker *checker);
void pv_check_early_starts(pv_checker *checker);

/* One file each. */

void pv_find_invariants(pv_checker *checker, bool with_memory);
void pv_resolve_markers(pv_checker *checker);
/* What holds where a live marker is 1. */
sym_ref pv_definition_of(pv_checker *checker, const pv_marker *marker);
void pv_confine_markers(pv_checker *checker);
/* A formula that holds whenever `formula` does, with each marker replaced by the condition that confines it, or by 1.
 */
sym_ref pv_with_confined_markers(sym_ctx *ctx, sym_ref formula);
bool pv_is_ruled_out_by_confinement(pv_checker *checker, sym_ref fault);
void pv_check_uses(pv_checker *checker);
void pv_describe_tickets(pv_checker *checker);
void pv_infer_extents(pv_checker *checker);
/* Sets `is_uniform` where it can, and suspects nothing. */
void pv_find_uniform_barriers(pv_checker *checker);
void pv_check_barriers(pv_checker *checker);
void pv_check_budgets(pv_checker *checker);
bool pv_has_gates(const pv_launch *launch);
void pv_find_protocols(pv_checker *checker);
void pv_check_protocols(pv_checker *checker);
/* Then `pv_check_protocols` has a suspect, and no data is known to pass through a gate. */
bool pv_has_broken_protocol(const pv_checker *checker);
/* Makes the protocols put their questions to `checker`, which may be a copy of the one that found them. */
void pv_lend_protocols(pv_checker *checker);
/* Whether the instance `at` of `store` is complete before `read` starts, wherever both run and `given` holds. */
bool pv_happens_before(pv_checker *checker, const pv_access *store, const pv_instance *at, const pv_access *read,
                       sym_ref given);
void pv_check_races(pv_checker *checker);
/* Whether in `race` the two stores are shown to put one value at one offset. */
bool pv_computes_the_same(pv_checker *checker, sym_ref race, const pv_access *a, const pv_access *b,
                          const pv_instance *at_b);

/* input.c, witness.c and advice.c */

/* The scalars, null parameters and up to `max_cells` elements that `model` gives. Free it with tirx_input_free. */
tirx_input pv_whole_input_of(const pv_model *events, const sym_model *model, size_t max_cells);
/* With `all_loops` it leaves out every iteration that it can. Free it with tirx_input_free. */
tirx_input pv_input_of(const pv_model *events, const pv_suspect *suspect, const sym_model *model, bool all_loops);
/* Fills the rest of each tensor with the first of its cells that is not zero. */
void pv_spread_cells(tirx_input *input);

/* What the interpreter may still spend, and the solver on larger inputs. */
typedef struct {
    int64_t steps, work;
} pv_replay_budget;

/* Looks for an input on which the interpreter shows the suspect's fault, and adds what it shows to `report`. Returns
 * the model of that input, or NULL. */
const sym_model *pv_replay(pv_checker *checker, pv_suspect *suspect, pv_replay_budget *budget, tirx_report *report);
/* Whether `finding` is about the suspect's rule and places. */
bool pv_concerns(const tirx_finding *finding, const pv_suspect *suspect);
void pv_advise(pv_checker *checker, const tirx_verify_options *options, const pv_suspect *suspect,
               const sym_model *witness, tirx_finding *finding, tirx_arena *arena);

enum { PV_REPORT_ALL = 1, PV_UNFOLD = 2 };
/* verify.c: tirx_verify with those wishes. It adds to `work` what it spent, in the units of sym_work. */
tirx_status pv_verify(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                      const tirx_verify_options *options, unsigned wishes, uint64_t *work, tirx_report *report);

#endif
