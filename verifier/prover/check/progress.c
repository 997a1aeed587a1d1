/* That each spin on global memory ends: a passing value is written by someone who cannot be waiting for the spinner,
 * and it stays until the spin has seen it. */
#include "counters.h"

#include <stdlib.h>

typedef enum { BY_BLOCKS, BY_TEXT } order;

typedef struct {
    pv_checker *checker;
    sym_ctx *ctx;
    const pv_signal *spin;
    const pv_counter *counter;
    order by;
} waiter;

static sym_ref passes(const waiter *w, sym_ref value)
{
    return pv_replace(w->ctx, w->spin->passes, w->spin->phase, pv_wrap(w->ctx, value, w->spin->flag_type));
}

static sym_ref updates_the_word(const waiter *w, const pv_instance *at)
{
    const pv_access *update = w->counter->update;
    return sym_and(w->ctx, pv_holds(w->ctx, at, update->place.guard),
                   sym_eq(w->ctx, pv_at(w->ctx, at, update->offset), w->spin->offset));
}

static sym_ref is_ahead(const waiter *w, const pv_instance *at)
{
    sym_ctx *ctx = w->ctx;
    if (w->by == BY_TEXT)
        return pv_before(ctx, &w->counter->update->place, at, &w->spin->place, NULL);
    sym_ref is_lower = sym_bool(ctx, false);
    for (int axis = 0; axis < 3; axis++) {
        sym_ref own = w->spin->place.launch->block[axis], other = pv_at(ctx, at, own);
        is_lower = sym_or(ctx, sym_lt(ctx, other, own), sym_and(ctx, sym_eq(ctx, other, own), is_lower));
    }
    return is_lower;
}

/* That the next rung is the spinner's own block's, after the spin. With `at` NULL, the present one is the start. */
static sym_ref holds_next_rung(const waiter *w, sym_ref rung, const pv_instance *at)
{
    sym_ctx *ctx = w->ctx;
    sym_ref holds = sym_bool(ctx, false);
    pv_stops own = pv_likely_runners(w->checker, &w->counter->update->place, &w->spin->place);
    TIRX_EACH (i, own) {
        const pv_instance *who = own.items[i].who;
        sym_ref present = at ? pv_at(ctx, at, rung) : pv_at(ctx, who, w->counter->start);
        holds =
            sym_or(ctx, holds,
                   sym_and(ctx, updates_the_word(w, who), passes(w, present),
                           sym_eq(ctx, pv_at(ctx, who, rung), sym_offset(ctx, present, 1)),
                           pv_leads_to(w->checker, (pv_stop){&w->spin->place, NULL}, own.items[i], &w->spin->place)));
    }
    return holds;
}

static sym_ref any_rung(const pv_counter *counter)
{
    return counter->rungs[PV_BY_OWN_THREAD] ? counter->rungs[PV_BY_OWN_THREAD] : counter->rungs[PV_BY_TOTAL_ORDER];
}

/* That the instance `at` of the update lets the spin through for good. */
static sym_ref is_ended_by(const waiter *w, const pv_instance *at)
{
    sym_ctx *ctx = w->ctx;
    const pv_counter *counter = w->counter;
    const pv_access *update = counter->update;
    sym_ref later = sym_var(ctx, "later", pv_lowest(update->dtype), pv_highest(update->dtype));
    sym_ref rung = any_rung(counter), stays = sym_bool(ctx, false);
    if (counter->most && !counter->numbers.count && (update->is_exchange || update->added))
        stays = passes(w, pv_at(ctx, at, update->added ? sym_add(ctx, counter->start, update->added) : update->value));
    if (rung)
        stays = sym_or(ctx, stays, holds_next_rung(w, rung, at),
                       sym_implies(ctx, sym_le(ctx, pv_at(ctx, at, rung), later), passes(w, later)));
    return sym_and(ctx, updates_the_word(w, at), is_ahead(w, at), stays);
}

/* That a count becomes full: any numbers within the launch are those of an update that runs. */
static sym_ref is_ended_by_all(const waiter *w, pv_stop runner)
{
    sym_ctx *ctx = w->ctx;
    const pv_launch *launch = w->spin->place.launch;
    sym_ref fits = NULL, full = pv_full_count(ctx, w->counter, &fits);
    if (!full || !w->counter->update->added)
        return sym_bool(ctx, false);
    pv_terms varied = {0};
    bool has_threads = false;
    TIRX_EACH (i, w->counter->numbers) {
        has_threads |= w->counter->numbers.items[i] == launch->linear;
        pv_add_term(&varied, w->counter->numbers.items[i] == launch->linear ? NULL : w->counter->numbers.items[i]);
    }
    if (has_threads)
        pv_add_threads(&varied, launch);
    pv_instance any = runner.who && !has_threads ? *runner.who : (pv_instance){0}, numbered = {0};
    pv_bind_fresh(ctx, &numbered, &varied);
    TIRX_EACH (i, varied)
        pv_bind(&any, varied.items[i], numbered.to.items[i]);
    sym_ref counts = sym_and(ctx, updates_the_word(w, &any), is_ahead(w, &any), pv_at(ctx, &any, fits),
                             passes(w, pv_at(ctx, &any, full)));
    return sym_implies(ctx, pv_holds(ctx, &numbered, launch->exists), counts);
}

/* The writer is guessed from the address, or is in the block before along some axis. */
static bool ends(const waiter *w)
{
    sym_ctx *ctx = w->ctx;
    const pv_access *update = w->counter->update;
    const pv_launch *launch = update->place.launch;
    sym_ref stuck = w->spin->place.guard;
    pv_stops runners = pv_likely_runners(w->checker, &update->place, &w->spin->place);
    TIRX_EACH (i, runners) {
        if (w->by == BY_TEXT &&
            pv_refute(w->checker, sym_and(ctx, stuck, sym_not(ctx, is_ended_by_all(w, runners.items[i])))))
            return true;
        for (int axis = 0; axis < 3; axis++) {
            pv_instance before = runners.items[i].who ? *runners.items[i].who : (pv_instance){0};
            pv_bind(&before, launch->block[axis], sym_offset(ctx, launch->block[axis], -1));
            stuck = sym_and(ctx, stuck, sym_not(ctx, is_ended_by(w, &before)));
        }
    }
    if (any_rung(w->counter))
        stuck = sym_and(ctx, stuck, sym_not(ctx, holds_next_rung(w, any_rung(w->counter), NULL)));
    if (pv_refute(w->checker, stuck))
        return true;
    pv_access read = *update;
    read.place = w->spin->place;
    read.offset = w->spin->offset;
    pv_instances writers = runners.count ? pv_guess_writers(w->checker, update, &read) : (pv_instances){0};
    TIRX_EACH (i, writers)
        stuck = sym_and(ctx, stuck, sym_not(ctx, is_ended_by(w, writers.items[i])));
    return pv_refute(w->checker, stuck);
}

/* Whether some value passes, wherever the spin runs. Every term from after a spin takes that for granted, and the proof
 * that it ends uses such terms, so this has to be shown without them. */
static bool can_pass(pv_checker *checker, const pv_signal *spin)
{
    sym_ctx *ctx = checker->ctx;
    sym_refs values = {0};
    sym_guess_solutions(ctx, spin->passes, &spin->phase, 1, &values);
    const sym_int usual[] = {0, 1, spin->phase->high};
    for (size_t i = 0; i < TIRX_COUNT(usual); i++)
        TIRX_PUSH(values, sym_const(ctx, usual[i]));
    sym_ref stuck = spin->place.guard;
    TIRX_EACH (i, values) {
        sym_ref value = pv_wrap(ctx, values.items[i], spin->flag_type);
        stuck = sym_and(ctx, stuck, sym_not(ctx, pv_replace(ctx, spin->passes, spin->phase, value)));
    }
    free(values.items);
    return pv_refute(checker, stuck);
}

static bool is_shown_to_end(pv_checker *checker, const pv_signal *spin, order by)
{
    TIRX_EACH (i, checker->counters) {
        pv_counter *counter = checker->counters.items[i];
        const pv_access *update = counter->update;
        if (update->root != spin->root || update->place.launch != spin->place.launch || counter->is_reset ||
            update->dtype.bits != spin->flag_type.bits || !pv_may_update(update, spin->offset, spin->flag_type))
            continue;
        pv_seek_rungs(checker, counter);
        if (ends(&(waiter){checker, checker->ctx, spin, counter, by}))
            return can_pass(checker, spin);
    }
    return false;
}

static bool may_go_by(const pv_checker *checker, const pv_launch *launch, order by)
{
    if (by == BY_TEXT)
        return launch->is_cooperative && !launch->signals.count;
    bool may = true;
    for (int axis = 0; axis < 3; axis++)
        may &= launch->cluster_dim[axis] == sym_const(checker->ctx, 1);
    for (size_t i = launch->first_barrier; i < launch->barrier_end; i++)
        may &= checker->model->barriers.items[i].group != PV_GRID;
    return may;
}

/* The first spin that may run and is not shown to end by that order, or NULL. */
static const pv_signal *first_in_doubt(pv_checker *checker, const pv_launch *launch, order by)
{
    TIRX_EACH (i, launch->spins) {
        const pv_signal *spin = launch->spins.items[i];
        if (!(may_go_by(checker, launch, by) && is_shown_to_end(checker, spin, by)) &&
            !pv_refute(checker, spin->place.guard))
            return spin;
    }
    return NULL;
}

void pv_check_spins(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->launches) {
        const pv_launch *launch = checker->model->launches.items[i];
        const pv_signal *spin = first_in_doubt(checker, launch, BY_BLOCKS);
        if (launch->spins.count && !spin && !launch->is_cooperative)
            pv_state_assumption(checker->model, "the blocks of a launch start in the order of their linear index");
        if (spin && first_in_doubt(checker, launch, BY_TEXT))
            pv_suspect_unless_refuted(checker, (pv_suspect){.rule = TIRX_RULE_DEADLOCK,
                                                            .formula = spin->place.guard,
                                                            .place = &spin->place,
                                                            .claim = "this wait for another thread ends"});
    }
}
