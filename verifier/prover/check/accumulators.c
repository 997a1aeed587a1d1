/* The registers of `wgmma`. Only their own thread touches them, so its order of statements decides everything. */
#include "protocol.h"

enum { NEARBY_FENCES = 4 };

static bool is_multiplication(const pv_access *access)
{
    return access->copy && access->copy->issue->variant == PV_MULTIPLICATIONS;
}

/* Accumulators of one shape are ordered by the hardware, and operands are only read. */
static bool go_together(const pv_access *a, const pv_access *b)
{
    return is_multiplication(a) && is_multiplication(b) && a->copy->shape == b->copy->shape;
}

/* That none of the nearest fences lies between `earlier`, which may be NULL for the thread's start, and `later`. */
static sym_ref lacks_nearby_fence(pv_protocol *p, const pv_point *earlier, const pv_place *later)
{
    sym_ctx *ctx = p->ctx;
    sym_ref lacks = sym_bool(ctx, true);
    for (size_t i = p->steps.count, tried = 0; i-- > 0 && tried < NEARBY_FENCES;) {
        const pv_signal *fence = p->steps.items[i].signal;
        if (fence->kind != PV_REGISTER_FENCE || fence->place.order > later->order)
            continue;
        tried++;
        pv_points passed = {0};
        pv_add_neighbours(p, &passed, &fence->place, (pv_point){later, NULL}, false);
        TIRX_EACH (j, passed)
            lacks = sym_and(ctx, lacks,
                            sym_not(ctx, earlier ? pv_runs_after(p, passed.items[j], *earlier)
                                                 : pv_holds(ctx, passed.items[j].at, fence->place.guard)));
    }
    return lacks;
}

/* Counting finds a fence wherever it is, but is harder for the solver. `overlap` is left for last, since many accesses
 * ask the same without it. */
static void require_fence(pv_protocol *p, const pv_point *earlier, sym_ref overlap, pv_suspect suspect)
{
    sym_ctx *ctx = p->ctx;
    suspect.rule = TIRX_RULE_MISSING_FENCE;
    suspect.formula = sym_and(ctx, suspect.formula, lacks_nearby_fence(p, earlier, suspect.place));
    if (pv_refute(p->checker, suspect.formula))
        return;
    sym_ref then = earlier ? pv_at(ctx, earlier->at, pv_register_fences_before(p, earlier->place)) : sym_const(ctx, 0);
    suspect.formula =
        sym_and(ctx, suspect.formula, overlap, sym_le(ctx, pv_register_fences_before(p, suspect.place), then));
    pv_suspect_unless_refuted(p->checker, suspect);
}

void pv_check_first_fences(pv_protocol *p)
{
    TIRX_EACH (i, p->steps) {
        const pv_signal *issue = p->steps.items[i].signal;
        if (issue->kind == PV_ISSUE && issue->variant == PV_MULTIPLICATIONS)
            require_fence(p, NULL, sym_bool(p->ctx, true),
                          (pv_suspect){.formula = issue->place.guard,
                                       .place = &issue->place,
                                       .claim = "a `wgmma.fence` comes before the first multiplication"});
    }
}

void pv_check_registers(pv_protocol *p, const pv_access *earlier, const pv_instance *at, const pv_access *later)
{
    sym_ctx *ctx = p->ctx;
    if (go_together(earlier, later))
        return;
    sym_ref both = sym_and(ctx, later->place.guard, pv_holds(ctx, at, earlier->place.guard),
                           pv_before(ctx, &earlier->place, at, &later->place, NULL));
    if (sym_is_false(both))
        return;
    sym_ref overlap =
        sym_and(ctx, later->in_bounds, pv_at(ctx, at, earlier->in_bounds), pv_overlap(ctx, later, NULL, earlier, at));
    pv_suspect suspect = {.formula = both, .place = &later->place, .other = &earlier->place, .other_at = at};
    sym_ref is_early = is_multiplication(earlier)
                           ? sym_and(ctx, both, pv_is_pending(p, earlier, at, (pv_point){&later->place, NULL}))
                           : sym_bool(ctx, false);
    if (!pv_refute(p->checker, is_early)) {
        pv_suspect race = suspect;
        race.rule = TIRX_RULE_DATA_RACE;
        race.formula = sym_and(ctx, is_early, overlap);
        race.claim = "a `wgmma.wait_group` has completed the multiplication whose registers this touches";
        pv_suspect_unless_refuted(p->checker, race);
    }
    suspect.claim = "a `wgmma.fence` lies between this and an earlier access to its registers";
    if (is_multiplication(later))
        require_fence(p, &(pv_point){&earlier->place, at}, overlap, suspect);
}
