/* When an access is unfinished: before its thread has run it, and for a copy until its group or its generation ends. */
#include "protocol.h"

#include <stdlib.h>

enum { NEARBY_WAITS = 4, NEARBY_BARRIERS = 12 };

sym_ref pv_same_thread(const pv_protocol *p, const pv_instance *at)
{
    pv_terms threads = {0};
    pv_add_threads(&threads, p->launch);
    return pv_agree(p->ctx, &threads, NULL, at);
}

sym_ref pv_runs_after(const pv_protocol *p, pv_point later, pv_point earlier)
{
    return sym_and(p->ctx, pv_holds(p->ctx, later.at, later.place->guard),
                   pv_before(p->ctx, earlier.place, earlier.at, later.place, later.at));
}

/* Binds the counters of `loop` and its parents: to those of `point` down to `shifted`, where it is the next or the
 * previous iteration, and further in to the first or the last. */
static void bind_near(pv_protocol *p, pv_instance *at, const pv_loop *loop, pv_point point, const pv_loop *shifted,
                      bool is_after)
{
    sym_ctx *ctx = p->ctx;
    if (loop == p->launch->host_loop)
        return;
    bind_near(p, at, loop->parent, point, shifted, is_after);
    sym_ref number = pv_at(ctx, point.at, loop->counter);
    if (pv_common_loop(loop, point.place->loop) != loop || (shifted && loop->depth > shifted->depth))
        number = is_after ? sym_const(ctx, 0) : sym_offset(ctx, pv_at(ctx, at, loop->trips), -1);
    else if (loop == shifted)
        number = sym_offset(ctx, number, is_after ? 1 : -1);
    pv_bind(at, loop->counter, number);
}

void pv_add_neighbours(pv_protocol *p, pv_points *found, const pv_place *site, pv_point point, bool is_after)
{
    pv_terms threads = {0};
    pv_add_threads(&threads, p->launch);
    const pv_loop *shifted = NULL;
    do {
        pv_instance *at = TIRX_ARENA_NEW(p->checker->arena, pv_instance, 1);
        TIRX_EACH (i, threads)
            pv_bind(at, threads.items[i], pv_at(p->ctx, point.at, threads.items[i]));
        bind_near(p, at, site->loop, point, shifted, is_after);
        if (shifted || (is_after ? site->order > point.place->order : site->order < point.place->order))
            TIRX_ARENA_PUSH(p->checker->arena, *found, (pv_point){site, at});
        shifted = shifted ? shifted->parent : pv_common_loop(site->loop, point.place->loop);
    } while (shifted != p->launch->host_loop);
}

static bool may_retire(const pv_signal *wait, const pv_access *access)
{
    bool waits_for_reads = wait->variant == TIRX_WAIT_BULK_READS && access->mode == PV_READ;
    return wait->kind == PV_RETIRE &&
           (waits_for_reads ? TIRX_WAIT_BULK : wait->variant) == access->copy->issue->variant;
}

/* That so many groups have been committed since the copy's issue that `wait` does not leave its group pending. */
static sym_ref retires(pv_protocol *p, const pv_signal *wait, const pv_instance *at_wait, const pv_access *access,
                       const pv_instance *at)
{
    sym_ctx *ctx = p->ctx;
    const pv_signal *issue = access->copy->issue;
    sym_ref group = pv_at(ctx, at, pv_commits_before(p, issue->variant, &issue->place));
    sym_ref committed = pv_at(ctx, at_wait, pv_commits_before(p, issue->variant, &wait->place));
    return sym_and(ctx, pv_holds(ctx, at_wait, wait->place.guard),
                   sym_lt(ctx, sym_offset(ctx, group, wait->left_pending), committed));
}

sym_ref pv_is_pending(pv_protocol *p, const pv_access *access, const pv_instance *at, pv_point later)
{
    sym_ctx *ctx = p->ctx;
    sym_ref pending = sym_bool(ctx, true);
    size_t tried[2] = {0, 0};
    for (size_t i = p->steps.count; access->copy->issue->kind == PV_ISSUE && i-- > 0;) {
        const pv_signal *wait = p->steps.items[i].signal;
        bool is_later = wait->place.order >= later.place->order;
        if (!may_retire(wait, access) || sym_is_false(sym_and(ctx, wait->place.guard, access->place.guard)) ||
            (is_later && pv_common_loop(wait->place.loop, later.place->loop) == p->launch->host_loop) ||
            tried[is_later]++ >= NEARBY_WAITS)
            continue;
        pv_points passed = {0};
        pv_add_neighbours(p, &passed, &wait->place, later, false);
        TIRX_EACH (j, passed)
            pending = sym_and(ctx, pending, sym_not(ctx, retires(p, wait, passed.items[j].at, access, at)));
    }
    return pending;
}

/* That no generation that waits for the copy has ended. */
static sym_ref is_awaited(const pv_moment *now, const pv_access *access, const pv_instance *at)
{
    pv_protocol *p = pv_protocol_at(now);
    const pv_signal *issue = access->copy->issue;
    if (issue->kind == PV_DELIVER)
        return pv_is_open(now, issue, at);
    sym_ref open = sym_bool(p->ctx, true);
    for (size_t i = 0; !access->copy->is_bulk && i < p->steps.count; i++) {
        const pv_signal *arrival = p->steps.items[i].signal;
        pv_points later = {0};
        if (arrival->follows_copies)
            pv_add_neighbours(p, &later, &arrival->place, (pv_point){&issue->place, at}, true);
        TIRX_EACH (j, later)
            open = sym_and(p->ctx, open,
                           sym_implies(p->ctx, pv_holds(p->ctx, later.items[j].at, arrival->place.guard),
                                       pv_is_open(now, arrival, later.items[j].at)));
    }
    return open;
}

/* Either no wait ever retires the copy, or its thread has not got past the first that does. */
static sym_ref is_before_its_wait(const pv_moment *now, int seat, const pv_access *access, const pv_instance *at)
{
    pv_protocol *p = pv_protocol_at(now);
    sym_ctx *ctx = p->ctx;
    pv_terms threads = {0};
    pv_instance thread = {0};
    pv_add_threads(&threads, p->launch);
    TIRX_EACH (i, threads)
        pv_bind(&thread, threads.items[i], pv_at(ctx, at, threads.items[i]));
    sym_ref cases = pv_is_pending(p, access, at, (pv_point){&p->end, &thread});
    TIRX_EACH (i, p->steps) {
        const pv_signal *wait = p->steps.items[i].signal;
        if (!may_retire(wait, access))
            continue;
        pv_terms counters = {0};
        pv_instance then = thread;
        pv_add_counters(&counters, wait->place.loop, p->launch->host_loop);
        pv_bind_fresh(ctx, &then, &counters);
        pv_point first = {&wait->place, &then};
        sym_ref is_ahead = pv_has_not_passed(now, seat, first);
        if (wait->variant == PV_MULTIPLICATIONS)
            is_ahead = sym_and(ctx, is_ahead, pv_no_mate_has_passed(now, first));
        cases =
            sym_or(ctx, cases,
                   sym_and(ctx, retires(p, wait, &then, access, at), pv_is_pending(p, access, at, first), is_ahead));
    }
    return cases;
}

sym_ref pv_is_unfinished(pv_moment *now, int seat, const pv_access *access, const pv_instance *at)
{
    if (!access->copy)
        return pv_has_not_passed(now, seat, (pv_point){&access->place, at});
    sym_ref awaited = is_awaited(now, access, at);
    if (access->copy->issue->kind == PV_DELIVER)
        return awaited;
    return sym_and(pv_protocol_at(now)->ctx, awaited, is_before_its_wait(now, seat, access, at));
}

/* That a thread which has come to `later` has not finished its own `access`. */
static sym_ref is_left_behind(pv_moment *now, const pv_access *access, const pv_instance *at, pv_point later)
{
    pv_protocol *p = pv_protocol_at(now);
    if (!access->copy)
        return sym_not(p->ctx, pv_before(p->ctx, &access->place, at, later.place, later.at));
    return sym_and(p->ctx, pv_is_pending(p, access, at, later), is_awaited(now, access, at));
}

sym_ref pv_overtakes(pv_moment *now, pv_point later, const pv_access *access, const pv_instance *at)
{
    pv_protocol *p = pv_protocol_at(now);
    sym_ctx *ctx = p->ctx;
    sym_ref is_same = pv_same_thread(p, at);
    return sym_and(ctx, pv_is_at(now, 0, later),
                   sym_or(ctx, sym_and(ctx, is_same, is_left_behind(now, access, at, later)),
                          sym_and(ctx, sym_not(ctx, is_same), pv_is_unfinished(now, 1, access, at))));
}

static sym_ref is_under_way(pv_moment *now, int seat, const pv_access *access, const pv_instance *at)
{
    pv_point point = {&access->place, at};
    if (!access->copy)
        return pv_is_at(now, seat, point);
    return sym_and(pv_protocol_at(now)->ctx, pv_has_reached(now, seat, point), pv_is_unfinished(now, seat, access, at));
}

/* That one thread comes to `later`, in the given seat, while its own earlier copy is under way. */
static sym_ref runs_into(pv_moment *now, const pv_access *copy, const pv_instance *at_copy, int seat, pv_point later)
{
    sym_ctx *ctx = pv_protocol_at(now)->ctx;
    sym_ref is_earlier = pv_before(ctx, &copy->place, at_copy, later.place, later.at);
    if (!copy->copy || sym_is_false(is_earlier))
        return sym_bool(ctx, false);
    return sym_and(ctx, is_earlier, is_left_behind(now, copy, at_copy, later), pv_is_at(now, seat, later));
}

sym_ref pv_is_awaited_by_mate(pv_protocol *p, const pv_access *first, const pv_instance *at_first,
                              const pv_access *second, const pv_instance *at_second, int together)
{
    sym_ctx *ctx = p->ctx;
    if (!first->copy || first->copy->issue->variant != PV_MULTIPLICATIONS)
        return sym_bool(ctx, false);
    pv_terms threads = {0};
    pv_add_threads(&threads, p->launch);
    pv_instance own = at_first ? *at_first : (pv_instance){0};
    TIRX_EACH (i, threads)
        pv_bind(&own, threads.items[i], pv_at(ctx, at_second, threads.items[i]));
    sym_ref group = sym_div_by(ctx, p->launch->linear, together);
    sym_ref is_mate = sym_eq(ctx, pv_at(ctx, at_first, group), pv_at(ctx, at_second, group));
    return sym_and(ctx, is_mate, pv_holds(ctx, &own, first->copy->issue->place.guard),
                   pv_before(ctx, &first->place, &own, &second->place, at_second),
                   sym_not(ctx, pv_is_pending(p, first, &own, (pv_point){&second->place, at_second})));
}

sym_ref pv_with_laps(sym_ctx *ctx, sym_ref collision)
{
    enum { MAX_SLOTS = 16, MAX_REMAINDERS = 6 };
    sym_refs all = {0};
    sym_collect(ctx, collision, SYM_MOD, &all);
    sym_ref slots[MAX_REMAINDERS];
    size_t count = 0;
    TIRX_EACH (i, all)
        if (count < MAX_REMAINDERS && all.items[i]->high < MAX_SLOTS && sym_is_const(all.items[i]->args[1]) &&
            all.items[i]->args[0]->high > INT16_MAX)
            slots[count++] = all.items[i];
    free(all.items);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            sym_ref size = slots[i]->args[1];
            if (slots[j]->args[1] != size)
                continue;
            sym_ref gap = sym_sub(ctx, slots[i]->args[0], slots[j]->args[0]);
            sym_ref is_whole = sym_or(ctx, sym_eq(ctx, gap, sym_const(ctx, 0)), sym_le(ctx, size, gap),
                                      sym_le(ctx, gap, sym_scale(ctx, size, -1)));
            collision =
                sym_and(ctx, collision,
                        sym_or(ctx, sym_lt(ctx, slots[i], slots[j]), sym_lt(ctx, slots[j], slots[i]), is_whole));
        }
    }
    return collision;
}

sym_ref pv_are_concurrent(pv_protocol *p, const pv_access *a, const pv_access *b, const pv_instance *at_b,
                          sym_ref collision)
{
    sym_ctx *ctx = p->ctx;
    pv_moment *now = pv_moment_of(p, PV_CAUSAL);
    sym_ref is_same = pv_same_thread(p, at_b);
    sym_ref alone = sym_and(ctx, collision, is_same);
    sym_ref apart = sym_and(ctx, collision, sym_not(ctx, is_same));
    if (!a->copy && !b->copy)
        apart = sym_and(ctx, apart,
                        sym_not(ctx, pv_ordered(p->checker, &a->place, &b->place, at_b, PV_WARP, NEARBY_BARRIERS)));
    sym_ref fault = sym_bool(ctx, false);
    if (!pv_refute(p->checker, apart))
        fault = pv_at_a_moment(now, sym_and(ctx, apart, is_under_way(now, 0, a, NULL), is_under_way(now, 1, b, at_b)),
                               at_b);
    if ((!a->copy && !b->copy) || pv_refute(p->checker, alone))
        return fault;
    sym_ref a_is_first = sym_and(ctx, alone, runs_into(now, a, NULL, 1, (pv_point){&b->place, at_b}));
    fault = sym_or(ctx, fault, pv_at_a_moment(now, a_is_first, at_b));
    if (a == b)
        return fault;
    sym_ref b_is_first = sym_and(ctx, alone, runs_into(now, b, at_b, 0, (pv_point){&a->place, NULL}));
    return sym_or(ctx, fault, pv_at_a_moment(now, b_is_first, at_b));
}

bool pv_happens_before(pv_checker *checker, const pv_access *store, const pv_instance *at, const pv_access *read,
                       sym_ref given)
{
    sym_ctx *ctx = checker->ctx;
    pv_protocol *p = pv_protocol_of(checker, read->place.launch);
    if (!p || p->failure.claim)
        return false;
    pv_terms scope = {0};
    pv_add_blocks(&scope, p->launch);
    pv_add_counters(&scope, p->launch->host_loop, NULL);
    pv_moment *now = pv_moment_of(p, PV_CAUSAL);
    sym_ref both = sym_and(ctx, given, read->place.guard, read->in_bounds, pv_holds(ctx, at, store->place.guard));
    sym_ref is_early = sym_and(ctx, both, pv_overtakes(now, (pv_point){&read->place, NULL}, store, at));
    return pv_refute(checker, sym_and(ctx, both, sym_not(ctx, pv_agree(ctx, &scope, NULL, at)))) &&
           sym_is_false(pv_at_a_moment(now, is_early, at));
}

void pv_check_unfinished(pv_protocol *p)
{
    sym_ctx *ctx = p->ctx;
    pv_moment *now = pv_moment_of(p, PV_IN_TIME);
    sym_ref have_exited = pv_all_have_exited(now);
    TIRX_EACH (i, p->checker->model->roots) {
        const pv_root *root = p->checker->model->roots.items[i];
        for (size_t j = 0; root->space == PV_SHARED && j < root->accesses.count; j++) {
            const pv_access *access = root->accesses.items[j];
            if (!access->copy || access->place.launch != p->launch)
                continue;
            sym_ref is_left = is_left_behind(now, access, NULL, (pv_point){&p->end, NULL});
            pv_suspect_unless_refuted(p->checker,
                                      (pv_suspect){.rule = TIRX_RULE_UNFINISHED_COPY,
                                                   .formula = sym_and(ctx, access->place.guard, is_left, have_exited),
                                                   .place = &access->place,
                                                   .claim = "this copy is complete when its block exits"});
        }
    }
}
