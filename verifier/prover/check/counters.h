/* Flags and counters in global memory, through which blocks hand data on. docs/counters.md has the argument. */
#ifndef PROVER_COUNTERS_H
#define PROVER_COUNTERS_H

#include "../model/signals.h"
#include "check.h"

/* Where a thread learns a value of a word. */
typedef struct {
    pv_place place;
    sym_ref offset, value;
    bool acquires, is_update;
} pv_observer;

/* The two ways to release and acquire, which do not mix. */
typedef enum { PV_BY_OWN_THREAD, PV_BY_TOTAL_ORDER, PV_MANNERS } pv_manner;

/* The words that one statement of a launch updates. The terms are over that statement's coordinates. */
typedef struct pv_counter {
    const pv_access *update;
    TIRX_VEC(pv_observer) observers;
    bool is_reset; /* By a plain store further down. */
    sym_ref start;
    /* If `numbers` tell the updates of a word apart, there are at most `most`. That is NULL if none do. */
    pv_terms numbers;
    sym_ref most;
    bool has_sought_rungs;
    sym_ref rungs[PV_MANNERS]; /* NULL unless it is a ladder. */
} pv_counter;

/* counters.c */

/* Whether `update` may change the word of `dtype` at `offset`. False is certain. */
bool pv_may_update(const pv_access *update, sym_ref offset, tirx_dtype dtype);
/* What a word holds once all `most` updates have added to it, and that it then has not wrapped. NULL for no count. */
sym_ref pv_full_count(sym_ctx *ctx, const pv_counter *counter, sym_ref *fits);
/* That the update and its instance `other` are two, on one word. */
sym_ref pv_are_rival_updates(sym_ctx *ctx, const pv_counter *counter, const pv_instance *other);
pv_instance pv_other_update(sym_ctx *ctx, const pv_counter *counter);

/* handoffs.c */

/* A place in the iterations of the own coordinates, as the thread that `who` binds runs it. NULL is the own thread. */
typedef struct {
    const pv_place *place;
    const pv_instance *who;
} pv_stop;
typedef TIRX_VEC(pv_stop) pv_stops;

/* The threads of the own block that are likely to run `place`, if that is in the iterations of `around`. */
pv_stops pv_likely_runners(pv_checker *checker, const pv_place *place, const pv_place *around);
/* That both run, and program order or a barrier leads from the first to the second. */
sym_ref pv_leads_to(pv_checker *checker, pv_stop first, pv_stop second, const pv_place *around);
void pv_seek_rungs(pv_checker *checker, pv_counter *counter);

/* early_starts.c: whether the launch may start while those before it are still running. */
bool pv_starts_early(const pv_launch *launch);

#endif
