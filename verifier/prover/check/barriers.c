/* Convergence: whoever takes part in a barrier or a collective reaches the same instance of it. */
#include "check.h"

#include <stdlib.h>

enum { BARRIER_IDS = 16 };

/* Another thread, in the same iterations. */
static pv_instance other_thread(sym_ctx *ctx, const pv_launch *launch, bool any_block)
{
    pv_terms coordinates = {0};
    pv_instance other = {0};
    pv_add_threads(&coordinates, launch);
    if (any_block)
        pv_add_blocks(&coordinates, launch);
    pv_bind_fresh(ctx, &other, &coordinates);
    return other;
}

static sym_ref lane_at(sym_ctx *ctx, const pv_launch *launch, const pv_instance *instance)
{
    return pv_at(ctx, instance, sym_mod_by(ctx, launch->linear, WARP_SIZE));
}

/* That `other` is one of those whom a thread at the barrier expects. */
static sym_ref is_expected(sym_ctx *ctx, const pv_barrier *barrier, const pv_instance *other)
{
    const pv_launch *launch = barrier->place.launch;
    pv_terms group = pv_barrier_keys(ctx, barrier);
    sym_ref expected = sym_and(ctx, barrier->place.guard, pv_agree(ctx, &group, NULL, other), barrier->assumed,
                               pv_holds(ctx, other, sym_and(ctx, launch->exists, barrier->assumed)));
    if (barrier->group == PV_WARP)
        expected = sym_and(ctx, expected, pv_has_lane(ctx, barrier->operand, lane_at(ctx, launch, other)));
    return expected;
}

/* Whether `first` is in the first arm of an `if` that has `second` in its other. */
static bool is_instead_of(const pv_place *first, const pv_place *second)
{
    for (const pv_path *path = second->path; path; path = path->parent)
        if (path->arms[0] <= first->order && first->order < path->arms[1] && path->arms[1] <= second->order)
            return true;
    return false;
}

/* That `other` runs some barrier or collective after the one that it skipped, or in its place. What another warp does
 * by itself cannot wait for this thread. */
static sym_ref waits_later(pv_checker *checker, const pv_barrier *skipped, const pv_instance *other)
{
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = skipped->place.launch;
    pv_terms warp = pv_group_keys(ctx, launch, PV_WARP);
    sym_refs cases = {0};
    for (size_t i = launch->first_barrier; i < launch->barrier_end; i++) {
        const pv_barrier *barrier = &checker->model->barriers.items[i];
        const pv_place *later = &barrier->place;
        if (i > launch->first_barrier && barrier - 1 != skipped && barrier[-1].place.guard == later->guard &&
            barrier[-1].place.loop == later->loop && barrier[-1].group >= barrier->group)
            continue;
        pv_instance then = *other;
        pv_terms counters = {0};
        pv_add_counters(&counters, later->loop, launch->host_loop);
        pv_bind_fresh(ctx, &then, &counters);
        pv_place in_turn = *later;
        in_turn.order = is_instead_of(later, &skipped->place) ? SIZE_MAX : later->order;
        sym_ref is_later = pv_before(ctx, &skipped->place, NULL, &in_turn, &then);
        if (barrier->group == PV_WARP && skipped->group != PV_WARP)
            is_later = sym_and(ctx, is_later, pv_agree(ctx, &warp, NULL, other));
        if (!sym_is_false(is_later))
            TIRX_PUSH(cases, sym_and(ctx, is_later, pv_holds(ctx, &then, later->guard)));
    }
    sym_ref result = sym_any(ctx, cases.items, cases.count);
    free(cases.items);
    return result;
}

static void suspect(pv_checker *checker, tirx_rule rule, const pv_barrier *barrier, const pv_instance *other,
                    sym_ref formula, const char *claim)
{
    pv_suspect_unless_refuted(checker, (pv_suspect){.rule = rule,
                                                    .formula = formula,
                                                    .place = &barrier->place,
                                                    .other = other ? &barrier->place : NULL,
                                                    .other_at = other,
                                                    .claim = claim});
}

static bool is_like(const pv_barrier *previous, const pv_barrier *barrier)
{
    return previous->place.guard == barrier->place.guard && previous->place.loop == barrier->place.loop &&
           previous->place.launch == barrier->place.launch && previous->group == barrier->group &&
           previous->threads == barrier->threads && previous->operand == barrier->operand;
}

void pv_find_uniform_barriers(pv_checker *checker)
{
    sym_ctx *ctx = checker->ctx;
    TIRX_EACH (i, checker->model->barriers) {
        pv_barrier *barrier = &checker->model->barriers.items[i];
        pv_instance other = other_thread(ctx, barrier->place.launch, barrier->group > PV_BLOCK);
        sym_ref is_absent = sym_not(ctx, pv_holds(ctx, &other, barrier->place.guard));
        barrier->is_uniform = i && is_like(barrier - 1, barrier)
                                  ? barrier[-1].is_uniform
                                  : pv_refute(checker, sym_and(ctx, is_expected(ctx, barrier, &other), is_absent));
    }
}

/* Warps may also meet at a named barrier from different sites or in changing groups, which takes counting. */
static bool asks_for_splitting(pv_checker *checker, const pv_barrier *barrier)
{
    if (barrier->group == PV_WARP || !barrier->operand || checker->stops_early || checker->model->hints->splits_named)
        return false;
    checker->has_new_hints = checker->model->hints->splits_named = true;
    return true;
}

static void check_arrival(pv_checker *checker, pv_barrier *barrier)
{
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = barrier->place.launch;
    pv_instance other = other_thread(ctx, launch, barrier->group > PV_BLOCK);
    sym_ref expected = is_expected(ctx, barrier, &other);
    sym_ref comes = pv_holds(ctx, &other, barrier->place.guard);
    if (barrier->operand && !sym_is_const(barrier->operand))
        suspect(checker, TIRX_RULE_BARRIER_DIVERGENCE, barrier, &other,
                sym_and(ctx, expected, comes, sym_ne(ctx, barrier->operand, pv_at(ctx, &other, barrier->operand))),
                "all who take part give the same mask or barrier id");
    sym_ref fault = sym_and(ctx, expected, sym_not(ctx, comes));
    if (pv_refute(checker, fault)) {
        /* What holds only under a trial condition is not kept. */
        barrier->is_uniform = sym_is_true(checker->given) || barrier->is_uniform;
        return;
    }
    if (asks_for_splitting(checker, barrier))
        return;
    /* The hardware releases warp, block and cluster barriers from waiting for a thread that has exited. */
    sym_ref missing = fault;
    if (barrier->group == PV_WARP && !barrier->excuses_none)
        fault = sym_and(ctx, fault, waits_later(checker, barrier, &other));
    if ((barrier->group == PV_BLOCK || barrier->group == PV_CLUSTER) && !barrier->excuses_none) {
        fault = sym_and(ctx, fault,
                        sym_or(ctx, pv_holds(ctx, &other, launch->reaches_end), waits_later(checker, barrier, &other)));
        if (pv_refute(checker, fault))
            suspect(checker, TIRX_RULE_EXIT_BEFORE_BARRIER, barrier, &other, missing,
                    "no thread returns before this barrier");
    }
    suspect(checker, TIRX_RULE_BARRIER_DIVERGENCE, barrier, &other, fault,
            "every thread that takes part in this reaches it");
}

/* That a thread outside the group at `barrier`, or one that expects another count, uses its id at `rival`. */
static sym_ref shares_id(sym_ctx *ctx, const pv_barrier *barrier, const pv_barrier *rival)
{
    const pv_launch *launch = barrier->place.launch;
    pv_instance other = other_thread(ctx, launch, false);
    pv_terms counters = {0};
    pv_add_counters(&counters, rival->place.loop, launch->host_loop);
    pv_bind_fresh(ctx, &other, &counters);
    sym_ref id = rival->operand ? pv_at(ctx, &other, rival->operand) : sym_const(ctx, 0);
    pv_terms group = pv_barrier_keys(ctx, barrier);
    sym_ref differs = rival->group >= PV_BLOCK             ? sym_lt(ctx, sym_const(ctx, barrier->threads), launch->size)
                      : rival->threads != barrier->threads ? sym_bool(ctx, true)
                                                           : sym_not(ctx, pv_agree(ctx, &group, NULL, &other));
    return sym_and(ctx, sym_eq(ctx, barrier->operand, id), differs, pv_holds(ctx, &other, rival->place.guard));
}

/* The hardware releases a named barrier when any threads make up its count. It stands for a group only if that is
 * whole, and nobody else uses the id. */
static void check_named_barrier(pv_checker *checker, const pv_barrier *barrier)
{
    sym_ctx *ctx = checker->ctx;
    const pv_launch *launch = barrier->place.launch;
    sym_ref is_bad = sym_not(ctx, sym_between(ctx, 0, barrier->operand, BARRIER_IDS - 1));
    const pv_barrier *previous = NULL;
    for (size_t i = launch->first_barrier; barrier->threads && i < launch->barrier_end; i++) {
        const pv_barrier *rival = &checker->model->barriers.items[i];
        if (rival->group == PV_WARP || rival->group == PV_CLUSTER || !rival->orders_memory ||
            (previous && previous->operand == rival->operand && previous->threads == rival->threads &&
             previous->place.guard == rival->place.guard))
            continue;
        previous = rival;
        is_bad = sym_or(ctx, is_bad, shares_id(ctx, barrier, rival));
    }
    if (barrier->threads) {
        sym_ref group = sym_div_by(ctx, launch->linear, barrier->threads);
        is_bad =
            sym_or(ctx, is_bad, sym_lt(ctx, launch->size, sym_scale(ctx, sym_offset(ctx, group, 1), barrier->threads)));
    }
    is_bad = sym_and(ctx, barrier->place.guard, is_bad);
    if (!pv_refute(checker, is_bad) && !asks_for_splitting(checker, barrier))
        suspect(checker, TIRX_RULE_UNSUPPORTED, barrier, NULL, is_bad,
                "each group of warps that meets here is whole and has a barrier id of its own, up to 15");
}

void pv_check_barriers(pv_checker *checker)
{
    sym_ctx *ctx = checker->ctx;
    for (size_t i = 0; i < checker->model->barriers.count && !pv_is_done(checker); i++) {
        pv_barrier *barrier = &checker->model->barriers.items[i];
        if (i && barrier[-1].is_uniform && is_like(barrier - 1, barrier)) {
            barrier->is_uniform = true;
            continue;
        }
        if (barrier->group == PV_WARP)
            suspect(
                checker, TIRX_RULE_BARRIER_DIVERGENCE, barrier, NULL,
                sym_and(ctx, barrier->place.guard,
                        sym_not(ctx, pv_has_lane(ctx, barrier->operand, lane_at(ctx, barrier->place.launch, NULL)))),
                "each lane that runs this is in its mask");
        if (barrier->group != PV_WARP && barrier->operand)
            check_named_barrier(checker, barrier);
        check_arrival(checker, barrier);
    }
}
