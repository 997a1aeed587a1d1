/* Counting what a thread has done before a place. A tally has the shape of the loops that hold its items. */
#include "protocol.h"

#include <stdlib.h>

typedef struct {
    size_t order;  /* Of its first item. */
    sym_ref total; /* What it adds in one iteration of the loop around it. */
    const struct pv_tally *inner;
} entry;

struct pv_tally {
    const pv_role *role;
    const pv_loop *loop;
    sym_ref earlier; /* The sum over the iterations before number `loop->count`. */
    TIRX_VEC(entry) entries;
};

static sym_ref in_role(sym_ctx *ctx, const pv_role *role, sym_ref term)
{
    return role ? sym_substitute(ctx, term, role->facts) : term;
}

/* The loop just inside `outer` that holds `place`, or NULL. */
static const pv_loop *loop_inside(const pv_loop *outer, const pv_place *place)
{
    const pv_loop *loop = place->loop;
    while (loop && loop != outer && loop->parent != outer)
        loop = loop->parent;
    return loop == outer ? NULL : loop;
}

static sym_ref body_total(sym_ctx *ctx, const pv_tally *tally)
{
    sym_ref total = sym_const(ctx, 0);
    TIRX_EACH (i, tally->entries)
        total = sym_add(ctx, total, tally->entries.items[i].total);
    return total;
}

static sym_ref loop_total(sym_ctx *ctx, const pv_tally *tally)
{
    const pv_loop *loop = tally->loop;
    sym_ref trips = in_role(ctx, tally->role, loop->trips);
    sym_ref total = pv_replace(ctx, tally->earlier, loop->count, trips);
    if (!loop->may_stop_midway)
        return total;
    pv_instance last = {0};
    pv_bind(&last, loop->counter, trips);
    return sym_add(ctx, total,
                   sym_ite(ctx, pv_holds(ctx, &last, in_role(ctx, tally->role, loop->runs)),
                           pv_at(ctx, &last, body_total(ctx, tally)), sym_const(ctx, 0)));
}

static const pv_tally *build(pv_protocol *p, const pv_role *role, const pv_loop *loop, const pv_item *items,
                             size_t count)
{
    sym_ctx *ctx = p->ctx;
    bool is_outermost = loop == p->launch->host_loop;
    sym_ref runs = in_role(ctx, role, is_outermost ? p->launch->exists : loop->runs);
    pv_tally *tally = TIRX_ARENA_NEW(p->checker->arena, pv_tally, 1);
    *tally = (pv_tally){.role = role, .loop = loop};
    for (size_t i = 0, end = 1; i < count; i = end++) {
        const pv_loop *inner = loop_inside(loop, items[i].place);
        while (inner && end < count && loop_inside(loop, items[end].place) == inner)
            end++;
        entry next = {items[i].place->order, NULL, inner ? build(p, role, inner, items + i, end - i) : NULL};
        sym_ref when = inner ? inner->entered : sym_and(ctx, items[i].place->guard, items[i].when);
        next.total =
            sym_ite(ctx, pv_conjuncts_beyond(ctx, in_role(ctx, role, when), runs),
                    inner ? loop_total(ctx, next.inner) : in_role(ctx, role, items[i].amount), sym_const(ctx, 0));
        TIRX_ARENA_PUSH(p->checker->arena, tally->entries, next);
    }
    if (!is_outermost) {
        sym_ref given = role ? sym_and(ctx, role->member, in_role(ctx, role, loop->continues)) : loop->continues;
        tally->earlier = pv_sum_over(p->checker->model, loop, given, body_total(ctx, tally));
    }
    return tally;
}

const pv_tally *pv_tally_new(pv_protocol *p, const pv_role *role, pv_items items)
{
    return build(p, role, p->launch->host_loop, items.items, items.count);
}

/* A term that equals `term` where `guard` holds. */
static sym_ref given_guard(sym_ctx *ctx, sym_ref term, sym_ref guard)
{
    sym_refs from = {0};
    sym_refs to = {0};
    sym_list conjuncts = sym_conjuncts(guard);
    for (size_t i = 0; i < 2 * conjuncts.count; i++) {
        TIRX_PUSH(from, i % 2 ? sym_not(ctx, conjuncts.items[i / 2]) : conjuncts.items[i / 2]);
        TIRX_PUSH(to, sym_bool(ctx, i % 2 == 0));
    }
    term = sym_substitute(ctx, term, (sym_binding){from.items, to.items, from.count});
    free(from.items);
    free(to.items);
    return term;
}

sym_ref pv_tally_before(const pv_protocol *p, const pv_tally *tally, const pv_place *place)
{
    sym_ctx *ctx = p->ctx;
    sym_ref guard = in_role(ctx, tally ? tally->role : NULL, place->guard);
    sym_ref sum = sym_const(ctx, 0);
    while (tally) {
        const pv_loop *around = loop_inside(tally->loop, place);
        const pv_tally *inner = NULL;
        TIRX_EACH (i, tally->entries) {
            const entry *next = &tally->entries.items[i];
            if (next->inner && next->inner->loop == around)
                inner = next->inner;
            else if (next->order < place->order)
                sum = sym_add(ctx, sum, next->total);
        }
        if (inner)
            sum = sym_add(ctx, sum, pv_replace(ctx, inner->earlier, around->count, around->counter));
        tally = inner;
    }
    return sym_is_false(guard) ? sum : given_guard(ctx, sum, guard);
}

sym_ref pv_count_before(const pv_protocol *p, pv_count count, const pv_place *place)
{
    sym_ctx *ctx = p->ctx;
    if (!count.tally)
        return sym_const(ctx, 0);
    sym_ref uses = pv_tally_before(p, count.tally, place);
    return sym_scale(ctx, sym_div_by(ctx, sym_offset(ctx, uses, count.slots - 1 - count.slot), count.slots),
                     count.unit);
}

static sym_ref steps_before(pv_protocol *p, const pv_tally **tally, pv_signal_kind kind, int variant,
                            const pv_place *place)
{
    pv_items items = {0};
    for (size_t i = 0; !*tally && i < p->steps.count; i++) {
        const pv_signal *signal = p->steps.items[i].signal;
        if (signal->kind == kind && signal->variant == variant)
            TIRX_PUSH(items, (pv_item){&signal->place, sym_bool(p->ctx, true), sym_const(p->ctx, 1)});
    }
    if (!*tally)
        *tally = pv_tally_new(p, NULL, items);
    free(items.items);
    return pv_tally_before(p, *tally, place);
}

sym_ref pv_meetings_before(pv_protocol *p, size_t meeting, const pv_place *place)
{
    return steps_before(p, &p->meetings.items[meeting].tally, PV_MEET, (int)meeting, place);
}

sym_ref pv_commits_before(pv_protocol *p, int variant, const pv_place *place)
{
    return steps_before(p, &p->commits[variant], PV_COMMIT, variant, place);
}

sym_ref pv_register_fences_before(pv_protocol *p, const pv_place *place)
{
    return steps_before(p, &p->register_fences, PV_REGISTER_FENCE, PV_MULTIPLICATIONS, place);
}
