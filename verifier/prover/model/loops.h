/* A loop on its way into the model: what loops.c and the files that study its trial share. */
#ifndef PROVER_LOOPS_H
#define PROVER_LOOPS_H

#include "machine.h"

/* A cell that the loop may change. */
typedef struct {
    size_t index;
    const pv_root *root;
    pv_value initial;
    /* From the trial iteration: a stand-in for the value at its start, and the value at its end. */
    sym_ref placeholder, next;
    sym_ref closed;  /* Its value before iteration `count`, if that has a closed form. */
    sym_ref advance; /* Of a ring cursor: how far it has moved by then. */
    pv_terms keys;   /* What else it depends on, besides loop counters. */
    sym_ref head;    /* `closed`, or an unknown function. */
    pv_marker *marker;
} pv_loop_cell;

/* A loop that is a wait, where `loads` holds. That is NULL for any other loop. */
typedef struct {
    sym_ref loads;
    pv_signal wait;
} pv_spin;

typedef struct {
    pv_machine *m;
    const tirx_node *stmt, *body;
    const tirx_for *counted; /* NULL for a `while`. */
    pv_state entry;
    pv_loop *loop;
    sym_ref count; /* Like the counter, but it may also be the number of iterations. */
    sym_ref begin, end, step, trips;
    TIRX_VEC(pv_loop_cell) cells;

    /* From the trial iteration. */
    sym_ref condition;       /* Of a `while`. */
    sym_ref stays;           /* Given that the loop was entered, the iteration runs to its end. */
    uint32_t first_function; /* Functions from this id on belong to the trial. */
    bool has_exits, prefers_unrolling;
    bool ends_on_a_poll;
    pv_terms exit_keys;
    size_t exposures; /* The machine's, before it. */
    pv_spin spin;
} pv_loop_run;

/* Where the paths of one iteration went. */
typedef struct {
    pv_state stayed, broken, returned;
    sym_ref condition;
    sym_ref runs; /* The guard at its first event. */
    bool acts_in_condition;
} pv_iteration;

enum { MAX_UNROLLED_TRIPS = 64 };

/* Whether `term` can differ between iterations. */
bool pv_varies(const pv_loop_run *run, sym_ref term);
/* The cell that `placeholder` stands for, or NULL. */
pv_loop_cell *pv_cell_of(const pv_loop_run *run, sym_ref placeholder);
bool pv_is_tracked(const pv_loop_cell *cell);
/* Whether everything in `term` that changes with the iteration is the counter, a placeholder if those are allowed, or
 * read from a parameter. */
bool pv_is_determined(const pv_loop_run *run, sym_ref term, bool allow_placeholders);
/* Whether `guess` is the cell's closed form. */
bool pv_is_inductive(const pv_loop_run *run, const pv_loop_cell *cell, sym_ref guess);
void pv_adopt_form(pv_loop_run *run, pv_loop_cell *cell, sym_ref closed);
/* Keeps how far the cursor has moved by iteration `count` to get to `value`, which a remainder no longer shows. */
void pv_note_advance(const pv_loop_run *run, const pv_loop_cell *cell, sym_ref count, sym_ref value);
/* False if it found no closed form. */
bool pv_adopt_cursors(pv_loop_run *run);
void pv_find_closed_forms(pv_loop_run *run);
/* Finds on what each remaining cell, and the number of iterations, depend. */
void pv_find_keys(pv_loop_run *run);
/* Right after the trial. `earlier` and `actions` are what the machine had before it. */
pv_spin pv_find_spin(const pv_loop_run *run, const pv_poll *earlier, size_t actions);
/* Whether the loop's end may depend on one of the machine's `atomics`, from position `first` on, with which it could
 * wait. */
bool pv_ends_on_a_poll(const pv_loop_run *run, size_t first);
void pv_record_spin(const pv_loop_run *run);
/* How many iterations to unroll, or 0 to keep the loop. */
size_t pv_unrolled_trips(pv_loop_run *run);

/* loops.c, for summaries.c */

sym_ref pv_loop_index(const pv_loop_run *run, sym_ref count);
/* That a `for` loop's bounds allow iteration `count`. */
sym_ref pv_in_range(const pv_loop_run *run, sym_ref count);
/* Whether `formula`, over the counter, can never hold again once it has failed. */
bool pv_is_monotonic(const pv_loop_run *run, sym_ref formula);
void pv_enter_loop(pv_loop_run *run, sym_ref guard);
void pv_leave_loop(pv_loop_run *run);
/* Runs iteration `count` from the current state. */
pv_iteration pv_run_iteration(pv_loop_run *run, sym_ref count);

/* summaries.c */

void pv_summarize_loop(pv_loop_run *run);

#endif
