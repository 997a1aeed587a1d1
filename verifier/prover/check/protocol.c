/* Finding the protocol of each launch, and the questions that show that its generations are what they were guessed. */
#include "protocol.h"

#include "../model/descriptors.h"

pv_protocol *pv_protocol_of(const pv_checker *checker, const pv_launch *launch)
{
    TIRX_EACH (i, checker->protocols)
        if (checker->protocols.items[i]->launch == launch)
            return checker->protocols.items[i];
    return NULL;
}

bool pv_fail(pv_protocol *p, tirx_rule rule, const pv_place *place, const char *claim)
{
    if (!p->failure.claim)
        p->failure = (pv_obligation){rule, *place, p->launch->exists, claim};
    return false;
}

sym_ref pv_is_at_gate(const pv_protocol *p, const pv_signal *signal, size_t role, size_t gate)
{
    const pv_gate *which = p->gates.items[gate];
    if (signal->root != which->root)
        return sym_bool(p->ctx, false);
    return sym_eq(p->ctx, pv_in_role(p, role, signal->offset), sym_const(p->ctx, which->offset));
}

sym_ref pv_runs_at_gate(const pv_protocol *p, const pv_signal *signal, size_t role, size_t gate)
{
    return sym_and(p->ctx, p->roles.items[role].member, pv_in_role(p, role, signal->place.guard),
                   pv_is_at_gate(p, signal, role, gate));
}

/* The index of the barrier's kind of meeting, or -1 if its instances cannot be counted. To one block, a barrier of more
 * is one of its own. */
static int meeting_of(pv_protocol *p, const pv_barrier *barrier)
{
    int threads = barrier->group == PV_WARP ? WARP_SIZE : barrier->group == PV_WARPGROUP ? barrier->threads : 0;
    if (!barrier->is_uniform || (barrier->group == PV_WARP && barrier->operand != sym_const(p->ctx, UINT32_MAX)))
        return -1;
    TIRX_EACH (i, p->meetings)
        if (p->meetings.items[i].threads == threads && p->meetings.items[i].orders_memory == barrier->orders_memory)
            return (int)i;
    if (p->meetings.count == MAX_MEETINGS)
        return -1;
    TIRX_ARENA_PUSH(p->checker->arena, p->meetings, (pv_meeting){threads, barrier->orders_memory, !threads, NULL});
    return (int)p->meetings.count - 1;
}

/* Collectives in a row hold a thread up no more than the first does. */
static bool repeats_a_collective(const pv_protocol *p, const pv_barrier *barrier, int meeting)
{
    const pv_signal *last = p->steps.count ? p->steps.items[p->steps.count - 1].signal : NULL;
    return last && last->kind == PV_MEET && last->variant == meeting && !barrier->orders_memory &&
           last->place.guard == barrier->place.guard && last->place.loop == barrier->place.loop;
}

/* Whether the lanes of a mask meet only before every operation on a gate, or only after. Then nobody waits there for a
 * lane that is at a gate and needs them to go on. To leave it out loses only its ordering. */
static bool stands_apart(const pv_protocol *p, const pv_barrier *barrier)
{
    bool has_earlier = false, has_later = false;
    TIRX_EACH (i, p->launch->signals) {
        const pv_signal *signal = p->launch->signals.items[i];
        if (!pv_is_on_gate(signal) || signal->kind == PV_INIT)
            continue;
        if (pv_common_loop(signal->place.loop, barrier->place.loop) != p->launch->host_loop)
            return false;
        *(signal->place.order < barrier->place.order ? &has_earlier : &has_later) = true;
    }
    return barrier->group == PV_WARP && barrier->is_uniform && !(has_earlier && has_later);
}

/* Returns a barrier that had to be left out, or NULL. */
static const pv_barrier *list_steps(pv_protocol *p)
{
    tirx_arena *arena = p->checker->arena;
    const pv_launch *launch = p->launch;
    const pv_barrier *left_out = NULL;
    size_t next = 0;
    for (size_t i = launch->first_barrier; i <= launch->barrier_end; i++) {
        const pv_barrier *barrier = i < launch->barrier_end ? &p->checker->model->barriers.items[i] : NULL;
        while (next < launch->signals.count &&
               (!barrier || launch->signals.items[next]->place.order < barrier->place.order))
            TIRX_ARENA_PUSH(arena, p->steps, (pv_step){.signal = launch->signals.items[next++]});
        int meeting = barrier ? meeting_of(p, barrier) : -1;
        left_out = meeting < 0 && !left_out && barrier && !stands_apart(p, barrier) ? barrier : left_out;
        if (meeting < 0 || repeats_a_collective(p, barrier, meeting))
            continue;
        pv_signal meet = {.place = barrier->place, .kind = PV_MEET, .variant = meeting};
        TIRX_ARENA_PUSH(arena, p->steps, (pv_step){.signal = tirx_arena_copy(arena, &meet, sizeof meet)});
    }
    return left_out;
}

bool pv_has_gates(const pv_launch *launch)
{
    TIRX_EACH (i, launch->signals)
        if (pv_is_on_gate(launch->signals.items[i]))
            return true;
    return false;
}

static bool is_asynchronous(const pv_launch *launch)
{
    TIRX_EACH (i, launch->signals)
        if (launch->signals.items[i]->kind <= PV_ISSUE)
            return true;
    return false;
}

/* Whether a role that arrives somewhere may speak for warps of a multiplying warpgroup that lack it. */
static bool speaks_for_other_warps(const pv_protocol *p, const pv_signal *issue, size_t speaker)
{
    bool arrives = false, speaks = false;
    TIRX_EACH (i, p->gates)
        arrives |= p->gates.items[i]->shares[speaker].quota > 0;
    TIRX_EACH (role, p->roles)
        speaks |= role != speaker && !sym_is_false(pv_in_role(p, role, issue->place.guard)) &&
                  pv_always_meets(p, WARPGROUP_SIZE, role, speaker) != pv_always_meets(p, WARP_SIZE, role, speaker);
    return arrives && speaks;
}

void pv_assume_joint_warps(pv_model *model)
{
    pv_state_assumption(model, PV_WARPGROUP_RUNS_AS_ONE);
}

static void join_warps_if_needed(pv_protocol *p)
{
    pv_model *model = p->checker->model;
    TIRX_EACH (i, p->steps) {
        const pv_signal *issue = p->steps.items[i].signal;
        if (issue->kind != PV_ISSUE || issue->variant != PV_MULTIPLICATIONS || model->strict_ptx)
            continue;
        TIRX_EACH (role, p->roles)
            if (speaks_for_other_warps(p, issue, role)) {
                p->together = WARPGROUP_SIZE;
                pv_assume_joint_warps(model);
                return;
            }
    }
}

static void build(pv_protocol *p, pv_launch *launch)
{
    if (!pv_find_flags(p, launch))
        return;
    const pv_barrier *left_out = list_steps(p);
    if (!pv_has_gates(launch)) {
        pv_role everyone = {.member = sym_bool(p->ctx, true), .size = p->launch->size};
        TIRX_ARENA_PUSH(p->checker->arena, p->roles, everyone);
    } else if (p->checker->model->unsupported) {
        pv_fail(p, TIRX_RULE_UNSUPPORTED, &p->steps.items[0].signal->place, "the pipeline is modelled to its end");
    } else if (left_out) {
        pv_fail(p, TIRX_RULE_DEADLOCK, &left_out->place,
                "a whole warp or block takes part in this, which is all that is modelled beside split barriers");
    } else if (pv_find_roles(p) && pv_find_gates(p) && pv_number_generations(p)) {
        pv_find_rings(p);
        join_warps_if_needed(p);
    }
}

void pv_find_protocols(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->launches) {
        pv_launch *launch = checker->model->launches.items[i];
        if (!is_asynchronous(launch))
            continue;
        if (!checker->protocols.count)
            pv_find_uniform_barriers(checker);
        pv_protocol *p = TIRX_ARENA_NEW(checker->arena, pv_protocol, 1);
        *p = (pv_protocol){.checker = checker, .ctx = checker->ctx, .launch = launch, .together = WARP_SIZE};
        p->end = (pv_place){launch->node, NULL, launch, launch->host_loop, SIZE_MAX, launch->exists};
        TIRX_ARENA_PUSH(checker->arena, checker->protocols, p);
        build(p, launch);
    }
}

static void suspect(pv_protocol *p, tirx_rule rule, const pv_place *place, sym_ref formula, const char *claim)
{
    pv_suspect_unless_refuted(
        p->checker,
        (pv_suspect){.rule = rule, .formula = formula, .place = place, .claim = claim, .has_many_forms = true});
}

/* A wait has to return before the next generation ends, and all else has to come after the previous one has. */
static void check_timing(pv_protocol *p, const pv_step *step, const pv_turn *turn)
{
    sym_ctx *ctx = p->ctx;
    const pv_signal *signal = step->signal;
    const pv_gate *ring = p->gates.items[turn->lead];
    bool is_wait = signal->kind == PV_WAIT;
    if (pv_has_enough(p->checker, TIRX_RULE_BARRIER_MISUSE, &signal->place, NULL) ||
        pv_is_harmless_out_of_turn(p, step, turn->role))
        return;
    pv_moment *now = pv_moment_of(p, PV_IN_TIME);
    sym_ref is_untimely = is_wait ? pv_has_ended(now, turn->lead, sym_offset(ctx, turn->number, ring->slots))
                                  : pv_has_not_ended(now, turn->lead, sym_offset(ctx, turn->number, -ring->slots));
    sym_ref fault = sym_and(ctx, p->roles.items[turn->role].member, pv_in_role(p, turn->role, signal->place.guard),
                            turn->when, is_untimely, pv_is_at(now, 0, (pv_point){&signal->place, NULL}));
    suspect(p, TIRX_RULE_BARRIER_MISUSE, &signal->place, pv_at_a_moment(now, fault, NULL),
            is_wait ? "this wait returns before the barrier's next generation can end"
                    : "the barrier's previous generation has ended when this counts on it");
}

static void check_protocol(pv_protocol *p)
{
    if (p->failure.claim) {
        if (p->clue)
            suspect(p, p->failure.rule, &p->failure.place, p->clue, p->failure.claim);
        suspect(p, p->failure.rule, &p->failure.place, p->failure.fault, p->failure.claim);
        return;
    }
    pv_check_lifetimes(p);
    pv_check_first_fences(p);
    TIRX_EACH (i, p->steps)
        TIRX_EACH (j, p->steps.items[i].turns)
            check_timing(p, &p->steps.items[i], &p->steps.items[i].turns.items[j]);
    TIRX_EACH (i, p->steps) {
        const pv_step *step = &p->steps.items[i];
        for (size_t role = 0; step->signal->kind == PV_WAIT && role < p->roles.count; role++)
            if (step->gates[role] && !pv_is_done(p->checker))
                suspect(p, TIRX_RULE_DEADLOCK, &step->signal->place, pv_is_stuck(p, role, step), "this wait ends");
    }
    pv_check_unfinished(p);
}

void pv_check_protocols(pv_checker *checker)
{
    TIRX_EACH (i, checker->protocols)
        check_protocol(checker->protocols.items[i]);
}

bool pv_has_broken_protocol(const pv_checker *checker)
{
    TIRX_EACH (i, checker->protocols)
        if (checker->protocols.items[i]->failure.claim)
            return true;
    return false;
}

void pv_lend_protocols(pv_checker *checker)
{
    TIRX_EACH (i, checker->protocols)
        checker->protocols.items[i]->checker = checker;
}
