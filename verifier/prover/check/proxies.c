/* Proxy fences. One has to lie between an ordinary access and a later bulk copy of its bytes. That is shown for the
 * first fence of the one thread after its access, or for the last fence of the other before its copy. */
#include "protocol.h"

void pv_assume_ordering(pv_checker *checker, pv_suspect fault, const char *assumption)
{
    fault.rule = TIRX_RULE_MISSING_FENCE;
    if (checker->model->strict_ptx)
        pv_suspect_unless_refuted(checker, fault);
    else if (!pv_is_assumed(checker->model, assumption) && !pv_refute(checker, fault.formula))
        pv_state_assumption(checker->model, "%s", assumption);
}

static pv_points fences_near(pv_protocol *p, const pv_root *root, pv_point point, bool is_after)
{
    enum { MAX_FENCES = 8 };
    int space = root->space == PV_SHARED ? TIRX_FENCE_SHARED : TIRX_FENCE_GLOBAL;
    pv_points found = {0};
    size_t split = 0;
    while (split < p->steps.count && p->steps.items[split].signal->place.order < point.place->order)
        split++;
    /* The nearest come first, and then those on the other side, which a loop may bring round. */
    for (size_t i = 0; i < p->steps.count && found.count < MAX_FENCES; i++) {
        const pv_signal *fence =
            p->steps.items[(is_after ? split + i : split + p->steps.count - 1 - i) % p->steps.count].signal;
        if (fence->kind == PV_PROXY_FENCE && fence->variant & space &&
            !sym_is_false(sym_and(p->ctx, fence->place.guard, point.place->guard)))
            pv_add_neighbours(p, &found, &fence->place, point, is_after);
    }
    return found;
}

/* That the copy is issued after the access, while that thread has not passed a fence since. */
static sym_ref lacks_first_fence(pv_moment *now, const pv_access *copy, const pv_access *plain, const pv_instance *at)
{
    pv_protocol *p = pv_protocol_at(now);
    sym_ctx *ctx = p->ctx;
    pv_point issue = {&copy->place, NULL};
    pv_point access = {&plain->place, at};
    sym_ref is_same = pv_same_thread(p, at);
    sym_ref all = sym_and(ctx, pv_is_at(now, 0, issue), pv_has_reached(now, 1, access),
                          sym_implies(ctx, is_same, pv_before(ctx, access.place, at, issue.place, NULL)));
    if (copy->copy->issue->kind == PV_DELIVER)
        all = sym_and(ctx, all, pv_is_open(now, copy->copy->issue, NULL));
    pv_points fences = fences_near(p, plain->root, access, true);
    TIRX_EACH (i, fences) {
        pv_point fence = fences.items[i];
        sym_ref follows = pv_runs_after(p, fence, access);
        if (plain->copy)
            follows = sym_and(ctx, follows, sym_not(ctx, pv_is_pending(p, plain, at, fence)));
        sym_ref is_ahead = sym_implies(ctx, is_same, pv_before(ctx, issue.place, NULL, fence.place, fence.at));
        all = sym_and(ctx, all, sym_implies(ctx, follows, sym_and(ctx, is_ahead, pv_has_not_passed(now, 1, fence))));
    }
    return all;
}

/* `fault`, and that the access is unfinished at the last fence that the copy's thread runs before it. */
static sym_ref lacks_last_fence(pv_protocol *p, const pv_access *copy, const pv_access *plain, const pv_instance *at,
                                sym_ref fault)
{
    sym_ctx *ctx = p->ctx;
    pv_moment *then = pv_moment_of(p, PV_SECOND_CAUSAL);
    pv_points fences = fences_near(p, plain->root, (pv_point){&copy->place, NULL}, false);
    sym_ref all = sym_bool(ctx, true);
    TIRX_EACH (i, fences) {
        pv_point fence = fences.items[i];
        sym_ref is_last = pv_holds(ctx, fence.at, fence.place->guard);
        TIRX_EACH (j, fences)
            if (i != j)
                is_last = sym_and(ctx, is_last, sym_not(ctx, pv_runs_after(p, fences.items[j], fence)));
        all = sym_and(ctx, all, sym_implies(ctx, is_last, pv_overtakes(then, fence, plain, at)));
    }
    return fences.count ? pv_at_a_moment(then, sym_and(ctx, fault, all), at) : fault;
}

void pv_check_proxies(pv_protocol *p, const pv_access *copy, const pv_access *plain, const pv_instance *at,
                      sym_ref collision)
{
    static const char assumption[] = PV_READS_PRECEDE;
    pv_checker *checker = p->checker;
    if (plain->mode == PV_READ && !checker->model->strict_ptx && pv_is_assumed(checker->model, assumption))
        return;
    pv_moment *now = pv_moment_of(p, PV_CAUSAL);
    sym_ref fault = pv_at_a_moment(now, sym_and(p->ctx, collision, lacks_first_fence(now, copy, plain, at)), at);
    pv_suspect suspect = {.rule = TIRX_RULE_MISSING_FENCE,
                          .formula = sym_is_false(fault) ? fault : lacks_last_fence(p, copy, plain, at, fault),
                          .place = &copy->place,
                          .other = &plain->place,
                          .other_at = at,
                          .claim = "a proxy fence lies between this copy and an earlier access to its bytes"};
    if (plain->mode == PV_READ)
        pv_assume_ordering(checker, suspect, assumption);
    else
        pv_suspect_unless_refuted(checker, suspect);
}
