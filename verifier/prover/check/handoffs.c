/* The order that a counter gives to the accesses of two blocks. Each half of such a path stays within one block, and in
 * the iterations of its access, so the text orders its stops. */
#include "counters.h"

static bool encloses(const pv_place *outer, const pv_place *around)
{
    return pv_common_loop(outer->loop, around->loop) == outer->loop;
}

static sym_ref is_run(sym_ctx *ctx, pv_stop stop)
{
    return pv_holds(ctx, stop.who, stop.place->guard);
}

typedef struct pv_leader {
    sym_ref guard;
    pv_instance thread;
} pv_leader;

/* A thread that runs `place` in some model, or the one that its warp elects. NULL if there is none. */
static const pv_instance *leader_of(pv_checker *checker, const pv_place *place)
{
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = place->launch;
    TIRX_EACH (i, checker->leaders)
        if (checker->leaders.items[i]->guard == place->guard)
            return &checker->leaders.items[i]->thread;
    const sym_model *model = NULL;
    if (sym_solve(ctx, place->guard, SYM_QUICK, &model) != SYM_SAT)
        return NULL;
    pv_leader *known = TIRX_ARENA_NEW(checker->arena, pv_leader, 1);
    pv_instance *leader = &known->thread;
    known->guard = place->guard;
    for (int axis = 0; axis < 3; axis++)
        pv_bind(leader, launch->thread[axis], sym_const(ctx, sym_evaluate(model, launch->thread[axis])));
    if (launch->elected && sym_depends(ctx, place->guard, &launch->elected, 1)) {
        sym_ref warp = sym_scale(ctx, sym_div_by(ctx, launch->linear, WARP_SIZE), WARP_SIZE);
        sym_ref linear = pv_at(ctx, leader, sym_add(ctx, warp, launch->elected));
        *leader = (pv_instance){0};
        pv_bind_thread(ctx, leader, launch, linear);
    }
    TIRX_ARENA_PUSH(checker->arena, checker->leaders, known);
    return leader;
}

pv_stops pv_likely_runners(pv_checker *checker, const pv_place *place, const pv_place *around)
{
    pv_stops stops = {0};
    if (!encloses(place, around))
        return stops;
    TIRX_ARENA_PUSH(checker->arena, stops, (pv_stop){place, NULL});
    const pv_instance *leader = leader_of(checker, place);
    if (leader)
        TIRX_ARENA_PUSH(checker->arena, stops, (pv_stop){place, leader});
    return stops;
}

sym_ref pv_leads_to(pv_checker *checker, pv_stop first, pv_stop second, const pv_place *around)
{
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = around->launch;
    if (first.place->order > second.place->order)
        return sym_bool(ctx, false);
    pv_terms threads = {0};
    pv_add_threads(&threads, launch);
    sym_ref leads = pv_agree(ctx, &threads, first.who, second.who);
    for (size_t i = launch->first_barrier; i < launch->barrier_end && !sym_is_true(leads); i++) {
        const pv_barrier *barrier = &checker->model->barriers.items[i];
        if (!barrier->orders_memory || !barrier->is_uniform || !encloses(&barrier->place, around) ||
            barrier->place.order < first.place->order || barrier->place.order > second.place->order ||
            (barrier->group == PV_WARP && barrier->operand != sym_const(ctx, UINT32_MAX)))
            continue;
        pv_terms group = pv_barrier_keys(ctx, barrier);
        leads = sym_or(
            ctx, leads,
            sym_and(ctx, pv_holds(ctx, first.who, barrier->place.guard), pv_agree(ctx, &group, first.who, second.who)));
    }
    return sym_and(ctx, is_run(ctx, first), is_run(ctx, second), leads);
}

/* One half of a path: an update or an observation, and what makes it release or acquire. */
typedef struct {
    pv_checker *checker;
    const pv_place *around;
    pv_manner manner;
    pv_stop atomic;
    bool is_marked;
} half;

/* The stops at which the half releases, or acquires. Each serves only if it leads to the atomic, or that to it. */
static pv_stops fences_of(const half *h, pv_fence_kind kind)
{
    tirx_arena *arena = h->checker->arena;
    const pv_launch *launch = h->around->launch;
    pv_stops stops = {0};
    if (h->manner == PV_BY_OWN_THREAD && h->is_marked)
        TIRX_ARENA_PUSH(arena, stops, h->atomic);
    TIRX_EACH (i, launch->fences) {
        const pv_fence *fence = launch->fences.items[i];
        if (!encloses(&fence->place, h->around))
            continue;
        if (h->manner == PV_BY_OWN_THREAD && fence->kinds & kind)
            TIRX_ARENA_PUSH(arena, stops, (pv_stop){&fence->place, h->atomic.who});
        if (h->manner != PV_BY_TOTAL_ORDER || !(fence->kinds & PV_IS_IN_TOTAL_ORDER))
            continue;
        pv_stops runners = pv_likely_runners(h->checker, &fence->place, h->around);
        TIRX_EACH (j, runners)
            TIRX_ARENA_PUSH(arena, stops, runners.items[j]);
    }
    return stops;
}

/* That the update releases what precedes `from`. */
static sym_ref releases(const half *update, pv_stop from)
{
    sym_ctx *ctx = update->checker->ctx;
    sym_ref any = sym_bool(ctx, false);
    pv_stops fences = fences_of(update, PV_RELEASES);
    TIRX_EACH (i, fences)
        any = sym_or(ctx, any,
                     sym_and(ctx, pv_leads_to(update->checker, from, fences.items[i], update->around),
                             pv_leads_to(update->checker, fences.items[i], update->atomic, update->around)));
    return any;
}

/* That the observation acquires before `to`, or if there is an `update` before that releases. */
static sym_ref acquires(const half *observation, pv_stop to, const half *update)
{
    pv_checker *checker = observation->checker;
    sym_ctx *ctx = checker->ctx;
    sym_ref any = sym_bool(ctx, false);
    pv_stops fences = fences_of(observation, PV_ACQUIRES);
    TIRX_EACH (i, fences) {
        pv_stop fence = fences.items[i];
        any = sym_or(ctx, any,
                     sym_and(ctx, pv_leads_to(checker, observation->atomic, fence, observation->around),
                             update ? releases(update, fence) : pv_leads_to(checker, fence, to, observation->around)));
    }
    return any;
}

/* That the block of the update has acquired at least the rung below. */
static sym_ref stands_on_rung_below(pv_checker *checker, const pv_counter *counter, sym_ref rung, pv_manner manner)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *update = counter->update;
    half own = {checker, &update->place, manner, {&update->place, NULL}, update->is_release};
    sym_ref stands = sym_eq(ctx, rung, sym_offset(ctx, counter->start, 1));
    TIRX_EACH (i, counter->observers) {
        const pv_observer *observer = &counter->observers.items[i];
        pv_stops runners =
            observer->is_update ? (pv_stops){0} : pv_likely_runners(checker, &observer->place, &update->place);
        TIRX_EACH (j, runners) {
            const pv_instance *who = runners.items[j].who;
            half seen = {checker, &update->place, manner, runners.items[j], observer->acquires};
            stands = sym_or(ctx, stands,
                            sym_and(ctx, sym_eq(ctx, pv_at(ctx, who, observer->offset), update->offset),
                                    sym_le(ctx, sym_offset(ctx, rung, -1), pv_at(ctx, who, observer->value)),
                                    acquires(&seen, own.atomic, &own)));
        }
    }
    return stands;
}

static void try_rung(pv_checker *checker, pv_counter *counter, sym_ref rung)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *update = counter->update;
    pv_instance other = pv_other_update(ctx, counter);
    sym_ref is_within =
        sym_and(ctx, sym_lt(ctx, counter->start, rung), sym_le(ctx, rung, sym_const(ctx, pv_highest(update->dtype))));
    if (!pv_refute(checker, sym_and(ctx, update->place.guard, sym_not(ctx, is_within))) ||
        !pv_refute(checker, sym_and(ctx, pv_are_rival_updates(ctx, counter, &other),
                                    sym_eq(ctx, rung, pv_at(ctx, &other, rung)))))
        return;
    for (pv_manner manner = 0; manner < PV_MANNERS; manner++)
        if (!counter->rungs[manner] &&
            pv_refute(checker, sym_and(ctx, update->place.guard,
                                       sym_not(ctx, stands_on_rung_below(checker, counter, rung, manner)))))
            counter->rungs[manner] = rung;
}

/* An addition does not say what its rung is, so the one coordinate that tells the updates apart is tried. */
void pv_seek_rungs(pv_checker *checker, pv_counter *counter)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *update = counter->update;
    if (counter->has_sought_rungs || counter->is_reset || !sym_is_true(checker->given))
        return;
    counter->has_sought_rungs = true;
    if (update->is_exchange)
        try_rung(checker, counter, update->value);
    else if (update->added == sym_const(ctx, 1) && counter->most && counter->numbers.count == 1)
        try_rung(checker, counter, sym_offset(ctx, sym_add(ctx, counter->start, counter->numbers.items[0]), 1));
}

/* That `value` can be observed only after the update, whose coordinates are the own. */
static sym_ref comes_after(sym_ctx *ctx, const pv_counter *counter, const pv_observer *observer, sym_ref value,
                           pv_manner manner)
{
    const pv_access *update = counter->update;
    sym_ref fits = NULL, full = pv_full_count(ctx, counter, &fits);
    sym_ref after = sym_bool(ctx, false);
    if (counter->most && !counter->numbers.count && !counter->is_reset)
        after = sym_ne(ctx, value, counter->start);
    if (full && observer->is_update)
        full = sym_sub(ctx, full, update->added ? update->added : sym_const(ctx, 1));
    if (full && (observer->is_update || !update->wraps_after))
        after = sym_or(ctx, after, sym_and(ctx, fits, sym_le(ctx, full, value)));
    return counter->rungs[manner] ? sym_or(ctx, after, sym_le(ctx, counter->rungs[manner], value)) : after;
}

typedef struct {
    pv_checker *checker;
    const pv_counter *counter;
    const pv_access *first, *second;
    const pv_instance *at_first, *at_second;
    sym_ref value; /* A variable for what is observed. */
} passage;

/* An update needs no release to precede whatever follows an observation that comes after it. */
static sym_ref passes_between(const passage *path, const half *update, const pv_observer *observer, pv_stop seen)
{
    pv_checker *checker = path->checker;
    sym_ctx *ctx = checker->ctx;
    const pv_access *access = path->counter->update;
    pv_stop from = {&path->first->place, NULL}, to = {&path->second->place, NULL};
    half observation = {checker, to.place, update->manner, seen, observer->acquires};
    bool is_itself = path->first == access && !access->is_exchange;
    sym_ref out = is_itself ? sym_bool(ctx, !update->atomic.who) : releases(update, from);
    sym_ref in = is_itself ? pv_leads_to(checker, seen, to, to.place) : acquires(&observation, to, NULL);
    if (sym_is_false(out) || sym_is_false(in))
        return sym_bool(ctx, false);
    sym_ref after = comes_after(ctx, path->counter, observer, path->value, update->manner);
    after = pv_at(ctx, path->at_first, pv_at(ctx, update->atomic.who, after));
    sym_ref word = pv_at(ctx, path->at_first, pv_at(ctx, update->atomic.who, access->offset));
    return sym_and(
        ctx, pv_at(ctx, path->at_first, out), pv_at(ctx, path->at_second, in),
        sym_eq(ctx, word, pv_at(ctx, path->at_second, pv_at(ctx, seen.who, observer->offset))),
        pv_replace(ctx, after, path->value, pv_at(ctx, path->at_second, pv_at(ctx, seen.who, observer->value))));
}

static sym_ref passes_through(const passage *path)
{
    pv_checker *checker = path->checker;
    const pv_access *access = path->counter->update;
    sym_ref any = sym_bool(checker->ctx, false);
    pv_stops updates = pv_likely_runners(checker, &access->place, &path->first->place);
    TIRX_EACH (i, path->counter->observers) {
        const pv_observer *observer = &path->counter->observers.items[i];
        pv_stops runners = pv_likely_runners(checker, &observer->place, &path->second->place);
        for (size_t j = 0; j < updates.count * runners.count * PV_MANNERS; j++) {
            half update = {checker, &path->first->place, (pv_manner)(j % PV_MANNERS),
                           updates.items[j / PV_MANNERS % updates.count], access->is_release};
            any = sym_or(checker->ctx, any,
                         passes_between(path, &update, observer, runners.items[j / PV_MANNERS / updates.count]));
        }
    }
    return any;
}

sym_ref pv_is_handed_on(pv_checker *checker, const pv_access *first, const pv_instance *at_first,
                        const pv_access *second, const pv_instance *at_second)
{
    sym_ctx *ctx = checker->ctx;
    passage path = {
        checker, NULL, first, second, at_first, at_second, sym_var(ctx, "observed", -SYM_INFINITY, SYM_INFINITY)};
    sym_ref any = sym_bool(ctx, false);
    TIRX_EACH (i, checker->counters) {
        if (checker->counters.items[i]->update->place.launch != first->place.launch)
            continue;
        pv_seek_rungs(checker, checker->counters.items[i]);
        path.counter = checker->counters.items[i];
        any = sym_or(ctx, any, passes_through(&path));
    }
    return any;
}
