/* What is true of a block at any moment. Nothing is known of where its threads are, except that each has made its
 * arrivals in the generations that have ended, has got through waits for those only, and has passed as many plain
 * barriers as the rest of its group. A team of one thread for each role carries those facts from gate to gate. */
#include "protocol.h"

#include <stdlib.h>

/* For each kind of meeting, a variable for how many a thread has passed. NULL where that is not followed. */
typedef struct {
    sym_ref met[MAX_MEETINGS];
} progress;

typedef struct {
    sym_ref exists;
    progress members[MAX_ROLES];
    bool is_stuck; /* Then every collective counts, since it may hold a thread up. */
} team;

struct pv_moment {
    pv_protocol *p;
    bool is_causal;
    /* By the lead of a ring: its first use that has not ended, and the use after the last that has. */
    sym_ref open[MAX_GATES], ended[MAX_GATES];
    progress seats[2];
    team teams[2]; /* Of the least advanced thread of each role, and of the most. */
};

static sym_ref natural(sym_ctx *ctx, const char *name)
{
    return sym_var(ctx, name, 0, SYM_INFINITY);
}

static bool is_ever_reached(const pv_protocol *p, size_t gate)
{
    TIRX_EACH (role, p->roles)
        if (p->gates.items[gate]->shares[role].quota)
            return true;
    return false;
}

/* A multiplication orders no memory, but it keeps those who run it from getting ahead of each other in time. */
static bool is_followed(const pv_moment *now, const pv_meeting *meeting)
{
    return meeting->orders_memory || (!now->is_causal && meeting->threads == WARPGROUP_SIZE);
}

/* The threads that are known to have passed equally many. */
static int span_of(const pv_protocol *p, const pv_meeting *meeting)
{
    return !meeting->orders_memory && meeting->threads == WARPGROUP_SIZE ? p->together : meeting->threads;
}

pv_moment *pv_moment_of(pv_protocol *p, pv_clock clock)
{
    if (p->moments[clock])
        return p->moments[clock];
    pv_moment *now = p->moments[clock] = TIRX_ARENA_NEW(p->checker->arena, pv_moment, 1);
    now->p = p;
    now->is_causal = clock != PV_IN_TIME;
    TIRX_EACH (i, p->gates) {
        if (p->gates.items[i]->lead != i)
            continue;
        now->open[i] = is_ever_reached(p, i) ? natural(p->ctx, "open") : sym_const(p->ctx, 0);
        now->ended[i] =
            p->gates.items[i]->slots > 1 ? sym_add(p->ctx, now->open[i], natural(p->ctx, "ahead")) : now->open[i];
    }
    TIRX_EACH (i, p->meetings)
        for (int seat = 0; seat < 2 && is_followed(now, &p->meetings.items[i]); seat++)
            now->seats[seat].met[i] =
                seat && !p->meetings.items[i].threads ? now->seats[0].met[i] : natural(p->ctx, "met");
    return now;
}

pv_protocol *pv_protocol_at(const pv_moment *now)
{
    return now->p;
}

/* A count on a ring is a quotient, which a comparison can do without. */
sym_ref pv_at_most(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_ref formula = sym_le(ctx, a, b);
    sym_linear linear = formula->kind == SYM_GE ? sym_summands(formula->args[0]) : (sym_linear){0};
    for (size_t i = linear.count; i-- > 0;) {
        sym_ref atom = linear.atoms[i];
        sym_int sign = linear.coefficients[i];
        if (atom->kind != SYM_DIV || !sym_is_const(atom->args[1]) || (sign != 1 && sign != -1))
            continue;
        sym_int divisor = atom->args[1]->constant;
        sym_ref rest = sym_scale(ctx, sym_sub(ctx, formula->args[0], sym_scale(ctx, atom, sign)), divisor);
        return sym_le(ctx, sym_scale(ctx, atom->args[0], -sign), sym_offset(ctx, rest, sign < 0 ? divisor - 1 : 0));
    }
    return formula;
}

sym_ref pv_has_ended(const pv_moment *now, size_t lead, sym_ref number)
{
    return pv_at_most(now->p->ctx, sym_offset(now->p->ctx, number, 1), now->ended[lead]);
}

sym_ref pv_has_not_ended(const pv_moment *now, size_t lead, sym_ref number)
{
    return pv_at_most(now->p->ctx, now->open[lead], number);
}

/* What a thread's arrivals have come to once it has had its part in `uses` uses. */
static sym_ref arrivals_for(const pv_protocol *p, size_t role, size_t lead, sym_ref uses)
{
    const pv_gate *ring = p->gates.items[lead];
    return sym_scale(p->ctx, uses, ring->slots > 1 ? 1 : ring->shares[role].quota);
}

typedef enum { HAS_REACHED = 1, HAS_NOT_PASSED = 2, IS_AT = 3 } sides;

static sym_ref bound_ring(const pv_moment *now, size_t role, size_t lead, const pv_place *place, sides known)
{
    const pv_protocol *p = now->p;
    sym_ctx *ctx = p->ctx;
    const pv_share *share = &p->gates.items[lead]->shares[role];
    sym_ref ended = now->ended[lead];
    sym_ref all = sym_bool(ctx, true);
    if (known & HAS_REACHED && share->waited.tally && (share->acquires || !now->is_causal))
        all = pv_at_most(ctx, pv_uses_before(p, role, lead, PV_WAIT, place), now->open[lead]);
    if (known & HAS_NOT_PASSED && share->quota && (share->releases || !now->is_causal))
        all = sym_and(
            ctx, all,
            pv_at_most(ctx, arrivals_for(p, role, lead, ended), pv_uses_before(p, role, lead, PV_ARRIVE, place)));
    if (known & HAS_NOT_PASSED && share->byte_quota && !now->is_causal)
        all =
            sym_and(ctx, all,
                    pv_at_most(ctx, sym_scale(ctx, ended, share->byte_quota), pv_count_before(p, share->bytes, place)));
    return all;
}

/* What follows from where a thread of `role` is, over the place's own coordinates. */
static sym_ref bound(const pv_moment *now, size_t role, const progress *own, const pv_place *place, sides known)
{
    pv_protocol *p = now->p;
    sym_ctx *ctx = p->ctx;
    sym_ref all = sym_bool(ctx, true);
    TIRX_EACH (lead, p->gates)
        if (now->open[lead])
            all = sym_and(ctx, all, bound_ring(now, role, lead, place, known));
    TIRX_EACH (i, p->meetings) {
        if (!own->met[i])
            continue;
        sym_ref met = pv_in_role(p, role, pv_meetings_before(p, i, place));
        all = sym_and(ctx, all,
                      known == IS_AT         ? sym_eq(ctx, met, own->met[i])
                      : known == HAS_REACHED ? pv_at_most(ctx, met, own->met[i])
                                             : pv_at_most(ctx, own->met[i], met));
    }
    return all;
}

static sym_ref bound_seat(const pv_moment *now, int seat, pv_point point, sides known)
{
    const pv_protocol *p = now->p;
    sym_ref cases = sym_bool(p->ctx, false);
    TIRX_EACH (role, p->roles)
        if (!sym_is_false(pv_in_role(p, role, point.place->guard)))
            cases = sym_or(
                p->ctx, cases,
                sym_and(p->ctx, p->roles.items[role].member, bound(now, role, &now->seats[seat], point.place, known)));
    return pv_at(p->ctx, point.at, cases);
}

sym_ref pv_has_reached(const pv_moment *now, int seat, pv_point point)
{
    return bound_seat(now, seat, point, HAS_REACHED);
}

sym_ref pv_has_not_passed(const pv_moment *now, int seat, pv_point point)
{
    return bound_seat(now, seat, point, HAS_NOT_PASSED);
}

/* That some thread of `role` beside the own has not passed `place` in the same iterations. */
static sym_ref has_mate_before(const pv_moment *now, size_t role, const pv_place *place, const pv_instance *mate)
{
    const pv_protocol *p = now->p;
    sym_ctx *ctx = p->ctx;
    sym_ref is_before = bound(now, role, &(progress){{0}}, place, HAS_NOT_PASSED);
    if (pv_at(ctx, mate, is_before) == is_before)
        return is_before;
    sym_ref group = sym_div_by(ctx, p->launch->linear, p->together);
    return sym_and(ctx, sym_eq(ctx, group, pv_at(ctx, mate, group)),
                   pv_at(ctx, mate, sym_and(ctx, p->roles.items[role].member, place->guard, is_before)));
}

sym_ref pv_no_mate_has_passed(const pv_moment *now, pv_point point)
{
    const pv_protocol *p = now->p;
    sym_ctx *ctx = p->ctx;
    sym_ref all = sym_bool(ctx, true);
    pv_terms threads = {0};
    pv_add_threads(&threads, p->launch);
    TIRX_EACH (other, p->roles) {
        sym_ref is_beside = sym_bool(ctx, false);
        TIRX_EACH (role, p->roles)
            if (role != other && !sym_is_false(pv_in_role(p, role, point.place->guard)))
                is_beside =
                    sym_or(ctx, is_beside,
                           sym_and(ctx, p->roles.items[role].member, pv_always_meets(p, p->together, role, other)));
        if (sym_is_false(is_beside))
            continue;
        pv_instance mate = {0};
        pv_bind_fresh(ctx, &mate, &threads);
        all = sym_and(ctx, all, sym_implies(ctx, is_beside, has_mate_before(now, other, point.place, &mate)));
    }
    return pv_at(ctx, point.at, all);
}

sym_ref pv_is_at(const pv_moment *now, int seat, pv_point point)
{
    return bound_seat(now, seat, point, IS_AT);
}

static sym_ref is_open_for(const pv_moment *now, const pv_step *step, size_t role)
{
    sym_ctx *ctx = now->p->ctx;
    sym_ref all = sym_bool(ctx, true);
    TIRX_EACH (i, step->turns) {
        const pv_turn *turn = &step->turns.items[i];
        if (turn->role == role)
            all = sym_and(ctx, all, sym_implies(ctx, turn->when, pv_has_not_ended(now, turn->lead, turn->number)));
    }
    return all;
}

sym_ref pv_is_open(const pv_moment *now, const pv_signal *signal, const pv_instance *at)
{
    const pv_protocol *p = now->p;
    const pv_step *step = p->steps.items;
    while (step->signal != signal)
        step++;
    sym_ref cases = sym_bool(p->ctx, false);
    TIRX_EACH (role, p->roles)
        if (step->gates[role])
            cases = sym_or(p->ctx, cases, sym_and(p->ctx, p->roles.items[role].member, is_open_for(now, step, role)));
    return pv_at(p->ctx, at, cases);
}

/* One thread of a team. In a deadlock it also says where it is held up, and whom it holds up. */
typedef struct {
    const pv_moment *now;
    size_t role;
    const progress *own;
    const pv_step *only;     /* If it is known to be there, with the own coordinates. */
    const sym_ref *lags;     /* For each ring, a variable that is 1 only if the first open use lacks its part. */
    const progress *arrived; /* Of each role: the meetings that it has come to, whether or not it has passed them. */
} member;

static sym_ref lags_at(const member *who, size_t lead, const pv_place *place)
{
    const pv_protocol *p = who->now->p;
    sym_ctx *ctx = p->ctx;
    sym_ref due = sym_offset(ctx, who->now->open[lead], 1);
    sym_ref arrived = pv_uses_before(p, who->role, lead, PV_ARRIVE, place);
    sym_ref lags = pv_at_most(ctx, sym_offset(ctx, arrived, 1), arrivals_for(p, who->role, lead, due));
    TIRX_EACH (i, p->gates) {
        const pv_share *share = &p->gates.items[i]->shares[who->role];
        if (p->gates.items[i]->lead != lead)
            continue;
        sym_ref bytes = pv_count_before(p, share->bytes, place);
        if (share->byte_quota)
            lags = sym_or(ctx, lags, sym_lt(ctx, bytes, sym_scale(ctx, due, share->byte_quota)));
        else if (share->delivery == PV_AFTER_ARRIVAL)
            lags = sym_or(ctx, lags, sym_ne(ctx, bytes, sym_const(ctx, 0)));
    }
    return lags;
}

/* That the wait's use is open. It is also one of those that the thread waits for in all, which spares the solver a
 * comparison of products. */
static sym_ref waits_in_vain(const member *who, const pv_step *wait)
{
    const pv_protocol *p = who->now->p;
    sym_ref all = is_open_for(who->now, wait, who->role);
    TIRX_EACH (i, wait->turns) {
        const pv_turn *turn = &wait->turns.items[i];
        if (turn->role != who->role)
            continue;
        sym_ref total = pv_uses_before(p, who->role, turn->lead, PV_WAIT, &p->end);
        all = sym_and(p->ctx, all, sym_implies(p->ctx, turn->when, sym_lt(p->ctx, turn->number, total)));
    }
    return all;
}

/* `step` is NULL for the exit. */
static sym_ref is_held_up(const member *who, const pv_step *step, const pv_place *place)
{
    const pv_protocol *p = who->now->p;
    sym_ctx *ctx = p->ctx;
    size_t meeting = step && step->signal->kind == PV_MEET ? (size_t)step->signal->variant : MAX_MEETINGS;
    const progress *arrived = &who->arrived[who->role];
    sym_ref all = step && meeting == MAX_MEETINGS ? waits_in_vain(who, step) : sym_bool(ctx, true);
    TIRX_EACH (gate, p->gates)
        if (who->lags[gate])
            all = sym_and(ctx, all,
                          sym_implies(ctx, sym_lt(ctx, sym_const(ctx, 0), who->lags[gate]), lags_at(who, gate, place)));
    TIRX_EACH (i, p->meetings)
        if (who->own->met[i])
            all = sym_and(ctx, all, sym_eq(ctx, arrived->met[i], sym_offset(ctx, who->own->met[i], i == meeting)));
    sym_ref is_missed = sym_bool(ctx, meeting == MAX_MEETINGS);
    for (size_t other = 0; meeting < MAX_MEETINGS && other < p->roles.count; other++)
        if (other != who->role && pv_may_meet(p, p->meetings.items[meeting].threads, who->role, other))
            is_missed = sym_or(ctx, is_missed,
                               sym_and(ctx, sym_lt(ctx, sym_const(ctx, 0), p->roles.items[other].size),
                                       sym_lt(ctx, who->arrived[other].met[meeting], arrived->met[meeting])));
    return sym_and(ctx, all, is_missed);
}

static sym_ref stands_at(const member *who, const pv_step *step)
{
    const pv_protocol *p = who->now->p;
    const pv_place *place = step ? &step->signal->place : &p->end;
    sym_ref guard = pv_in_role(p, who->role, place->guard);
    if (sym_is_false(guard))
        return guard;
    return sym_and(p->ctx, guard, bound(who->now, who->role, who->own, place, IS_AT),
                   who->lags ? is_held_up(who, step, place) : guard);
}

/* Between two places where it may have to wait, a thread only arrives. So what holds of it there holds at the next. */
static sym_ref is_somewhere(const member *who)
{
    pv_protocol *p = who->now->p;
    sym_ctx *ctx = p->ctx;
    const pv_role *role = &p->roles.items[who->role];
    if (who->only)
        return sym_and(ctx, role->member, stands_at(who, who->only));
    pv_terms threads = {0};
    pv_instance thread = {0};
    pv_add_threads(&threads, p->launch);
    pv_bind_fresh(ctx, &thread, &threads);
    sym_refs places = {0};
    tirx_map twins = {0};
    TIRX_PUSH(places, stands_at(who, NULL));
    TIRX_EACH (i, p->steps) {
        const pv_step *step = &p->steps.items[i];
        if (step->signal->kind == PV_MEET ? !who->own->met[step->signal->variant]
                                          : step->signal->kind != PV_WAIT || !step->gates[who->role])
            continue;
        pv_terms counters = {0};
        pv_instance at = {0};
        pv_add_counters(&counters, step->signal->place.loop, p->launch->host_loop);
        pv_bind_twins(ctx, &twins, &at, &counters);
        TIRX_PUSH(places, pv_at(ctx, &at, stands_at(who, step)));
    }
    sym_ref somewhere = sym_any(ctx, places.items, places.count);
    if (pv_at(ctx, &thread, somewhere) != somewhere)
        somewhere = pv_at(ctx, &thread, sym_and(ctx, role->member, somewhere));
    tirx_map_free(&twins);
    free(places.items);
    return sym_implies(ctx, sym_lt(ctx, sym_const(ctx, 0), role->size), somewhere);
}

static void follow_meetings(const pv_moment *now, team *crew)
{
    const pv_protocol *p = now->p;
    TIRX_EACH (role, p->roles)
        TIRX_EACH (i, p->meetings) {
            const pv_meeting *meeting = &p->meetings.items[i];
            if (!meeting->threads && meeting->orders_memory)
                crew->members[role].met[i] = now->seats[0].met[i];
            else if (pv_meets_others(p, meeting->threads, role) && (is_followed(now, meeting) || crew->is_stuck))
                crew->members[role].met[i] = natural(p->ctx, "met");
        }
}

/* A thread of `role` has passed as many meetings as those in its group, who lie between their roles' extremes. */
static sym_ref is_within(const pv_protocol *p, size_t role, const progress *own, const team *crew, bool is_most)
{
    sym_ref all = sym_bool(p->ctx, true);
    TIRX_EACH (other, p->roles)
        TIRX_EACH (i, p->meetings) {
            sym_ref extreme = crew->members[other].met[i];
            if (!own->met[i] || !extreme)
                continue;
            sym_ref is_inside = is_most ? sym_le(p->ctx, own->met[i], extreme) : sym_le(p->ctx, extreme, own->met[i]);
            int threads = crew->is_stuck ? p->meetings.items[i].threads : span_of(p, &p->meetings.items[i]);
            all = sym_and(p->ctx, all, sym_implies(p->ctx, pv_always_meets(p, threads, role, other), is_inside));
        }
    return all;
}

static const team *team_of(pv_moment *now, bool is_most)
{
    const pv_protocol *p = now->p;
    team *crew = &now->teams[is_most];
    if (crew->exists)
        return crew;
    follow_meetings(now, crew);
    crew->exists = sym_bool(p->ctx, true);
    TIRX_EACH (role, p->roles) {
        const progress *own = &crew->members[role];
        crew->exists = sym_and(p->ctx, crew->exists, is_somewhere(&(member){.now = now, .role = role, .own = own}),
                               is_within(p, role, own, crew, is_most));
        if (is_most)
            crew->exists = sym_and(p->ctx, crew->exists, is_within(p, role, own, &now->teams[0], false),
                                   is_within(p, role, &now->teams[0].members[role], crew, true));
    }
    return crew;
}

/* The most advanced threads matter only where a barrier within the block passes on what another role has waited for. */
static bool has_mixed_groups(const pv_protocol *p)
{
    TIRX_EACH (i, p->meetings)
        if (p->meetings.items[i].threads && p->meetings.items[i].orders_memory && p->meetings.items[i].is_in_roles)
            return true;
    return false;
}

sym_ref pv_is_consistent(pv_moment *now, const pv_instance *at, int level)
{
    const pv_protocol *p = now->p;
    sym_ctx *ctx = p->ctx;
    sym_ref all = sym_bool(ctx, true);
    for (size_t i = 0; at && i < p->meetings.count; i++) {
        if (!now->seats[0].met[i] || !p->meetings.items[i].threads)
            continue;
        sym_ref group = sym_div_by(ctx, p->launch->linear, span_of(p, &p->meetings.items[i]));
        all = sym_and(ctx, all,
                      sym_implies(ctx, sym_eq(ctx, group, pv_at(ctx, at, group)),
                                  sym_eq(ctx, now->seats[0].met[i], now->seats[1].met[i])));
    }
    for (int is_most = 0; p->gates.count && is_most < level && (!is_most || has_mixed_groups(p)); is_most++) {
        const team *crew = team_of(now, is_most);
        all = sym_and(ctx, all, crew->exists);
        for (int seat = 0; seat < (at ? 2 : 1); seat++)
            TIRX_EACH (role, p->roles)
                all = sym_and(ctx, all,
                              sym_implies(ctx, pv_at(ctx, seat ? at : NULL, p->roles.items[role].member),
                                          is_within(p, role, &now->seats[seat], crew, is_most)));
    }
    return all;
}

sym_ref pv_at_a_moment(pv_moment *now, sym_ref formula, const pv_instance *at)
{
    sym_ctx *ctx = now->p->ctx;
    sym_ref question = formula;
    for (int level = 0; level < PV_LEVELS && !sym_is_false(question); level++) {
        question = sym_and(ctx, formula, pv_is_consistent(now, at, level));
        if (pv_refute(now->p->checker, question))
            return sym_bool(ctx, false);
    }
    return question;
}

/* Gives each role that has a part in the gate a variable in `lags`, and returns that one of them is 1. */
static sym_ref is_held_open(const pv_protocol *p, size_t gate, sym_ref lags[MAX_ROLES][MAX_GATES])
{
    sym_ctx *ctx = p->ctx;
    sym_ref zero = sym_const(ctx, 0);
    sym_ref any = sym_bool(ctx, !is_ever_reached(p, gate));
    TIRX_EACH (role, p->roles) {
        const pv_share *share = &p->gates.items[gate]->shares[role];
        if (!share->quota && !share->byte_quota)
            continue;
        lags[role][gate] = sym_var(ctx, "lags", 0, 1);
        any = sym_or(ctx, any,
                     sym_and(ctx, sym_lt(ctx, zero, p->roles.items[role].size), sym_lt(ctx, zero, lags[role][gate])));
    }
    return any;
}

sym_ref pv_is_stuck(pv_protocol *p, size_t role, const pv_step *wait)
{
    sym_ctx *ctx = p->ctx;
    const pv_moment *now = pv_moment_of(p, PV_IN_TIME);
    team crew = {.exists = sym_bool(ctx, true), .is_stuck = true};
    progress arrived[MAX_ROLES] = {{{0}}};
    sym_ref lags[MAX_ROLES][MAX_GATES] = {{0}};
    follow_meetings(now, &crew);
    TIRX_EACH (lead, p->gates)
        if (now->open[lead])
            crew.exists = sym_and(ctx, crew.exists, is_held_open(p, lead, lags));
    TIRX_EACH (i, p->roles)
        TIRX_EACH (j, p->meetings)
            arrived[i].met[j] = crew.members[i].met[j] ? natural(ctx, "arrived") : NULL;
    TIRX_EACH (i, p->roles) {
        member who = {now, i, &crew.members[i], i == role ? wait : NULL, lags[i], arrived};
        crew.exists = sym_and(ctx, crew.exists, is_somewhere(&who), is_within(p, i, who.own, &crew, false));
    }
    return crew.exists;
}

sym_ref pv_all_have_exited(const pv_moment *now)
{
    const pv_protocol *p = now->p;
    sym_ctx *ctx = p->ctx;
    sym_ref all = sym_bool(ctx, true);
    TIRX_EACH (role, p->roles) {
        pv_terms threads = {0};
        pv_instance thread = {0};
        pv_add_threads(&threads, p->launch);
        pv_bind_fresh(ctx, &thread, &threads);
        sym_ref has_exited =
            sym_and(ctx, p->roles.items[role].member, bound(now, role, &(progress){{0}}, &p->end, HAS_REACHED));
        if (p->roles.items[role].must)
            all = sym_and(ctx, all, pv_at(ctx, &thread, has_exited));
    }
    return all;
}
