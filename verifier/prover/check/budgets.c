/* Register budgets. No increase waits for ever if the warps' highest counts fit together, counting a decrease only
 * where it cannot itself be waiting for an increase. docs/generations.md has the argument. */
#include "../model/registers.h"
#include "../model/signals.h"
#include "check.h"

enum { GROUP_WARPS = WARPGROUP_SIZE / WARP_SIZE };

typedef struct {
    const pv_signal *signal;
    bool is_certain; /* A decrease that no increase can hold up. */
} request;

typedef struct {
    pv_checker *checker;
    sym_ctx *ctx;
    const pv_launch *launch;
    TIRX_VEC(request) requests;
    const pv_place *first_increase;
    int warps, start;
} budget;

/* A block barrier ahead of all increases in the text is passed before any has begun, and so is all that precedes it. */
static sym_ref passes_early_barrier(const budget *b, size_t order)
{
    sym_ref passes = sym_bool(b->ctx, false);
    for (size_t i = b->launch->first_barrier; i < b->launch->barrier_end; i++) {
        const pv_barrier *barrier = &b->checker->model->barriers.items[i];
        if (barrier->group >= PV_BLOCK && barrier->is_uniform && barrier->place.loop == b->launch->host_loop &&
            barrier->place.order >= order && barrier->place.order < b->first_increase->order)
            passes = sym_or(b->ctx, passes, barrier->place.guard);
    }
    return passes;
}

static bool may_hold_up(const budget *b, const pv_place *wait, const pv_place *decrease)
{
    return wait->order < decrease->order &&
           !pv_refute(b->checker, sym_and(b->ctx, wait->guard, decrease->guard,
                                          sym_not(b->ctx, passes_early_barrier(b, wait->order))));
}

static bool is_certain(const budget *b, const pv_place *decrease)
{
    const pv_launch *launch = b->launch;
    for (size_t i = launch->first_barrier; i < launch->barrier_end; i++) {
        const pv_barrier *barrier = &b->checker->model->barriers.items[i];
        if (barrier->group != PV_WARP && may_hold_up(b, &barrier->place, decrease))
            return false;
    }
    TIRX_EACH (i, launch->signals)
        if (launch->signals.items[i]->kind == PV_WAIT && may_hold_up(b, &launch->signals.items[i]->place, decrease))
            return false;
    return true;
}

/* Lane 0 stands for its warp, since all lanes run a request together. */
static sym_ref is_run_by(const budget *b, size_t index, int warp)
{
    pv_instance lane = {0};
    pv_bind_thread(b->ctx, &lane, b->launch, sym_const(b->ctx, (sym_int)warp * WARP_SIZE));
    return pv_at(b->ctx, &lane, b->requests.items[index].signal->place.guard);
}

static void suspect(const budget *b, tirx_rule rule, const pv_place *place, sym_ref formula, const char *claim)
{
    pv_suspect_unless_refuted(
        b->checker,
        (pv_suspect){.rule = rule, .formula = formula, .place = place, .claim = claim, .has_many_forms = true});
}

/* The most that a thread of the warp holds once its certain decreases are done. Each request has to go its own way. */
static sym_ref follow_warp(const budget *b, int warp)
{
    sym_ctx *ctx = b->ctx;
    sym_ref held = sym_const(ctx, b->start), most = held, has_risen = sym_bool(ctx, false);
    TIRX_EACH (i, b->requests) {
        const pv_signal *signal = b->requests.items[i].signal;
        sym_ref runs = is_run_by(b, i, warp), count = signal->count;
        bool rises = signal->kind == PV_TAKE_REGISTERS;
        suspect(b, TIRX_RULE_ASSERTION, &signal->place,
                sym_and(ctx, runs, rises ? sym_lt(ctx, count, held) : sym_lt(ctx, held, count)),
                rises ? "this increase does not lower the count of registers"
                      : "this decrease does not raise the count of registers");
        if (rises) {
            most = sym_ite(ctx, runs, sym_max(ctx, most, count), most);
            has_risen = sym_or(ctx, has_risen, runs);
        } else if (b->requests.items[i].is_certain) {
            most = sym_ite(ctx, sym_and(ctx, runs, sym_not(ctx, has_risen)), count, most);
        }
        held = sym_ite(ctx, runs, count, held);
    }
    return most;
}

static sym_ref requests_before(const budget *b, size_t index, int warp)
{
    sym_ref count = sym_const(b->ctx, 0);
    for (size_t i = 0; i < index; i++)
        count = sym_ite(b->ctx, is_run_by(b, i, warp), sym_offset(b->ctx, count, 1), count);
    return count;
}

/* Each request of a warp is matched by the next warp of its group, and those of the last by the first. */
static void check_agreement(const budget *b, size_t index, int warp)
{
    sym_ctx *ctx = b->ctx;
    const pv_signal *signal = b->requests.items[index].signal;
    int next = (warp + 1) % GROUP_WARPS && warp + 1 < b->warps ? warp + 1 : warp - warp % GROUP_WARPS;
    sym_ref is_alone = is_run_by(b, index, warp);
    for (size_t i = 0; i < b->requests.count && !sym_is_false(is_alone); i++) {
        const pv_signal *other = b->requests.items[i].signal;
        if (other->kind != signal->kind || other->count != signal->count)
            continue;
        sym_ref is_in_turn = sym_eq(ctx, requests_before(b, i, next), requests_before(b, index, warp));
        is_alone = sym_and(ctx, is_alone, sym_not(ctx, sym_and(ctx, is_run_by(b, i, next), is_in_turn)));
    }
    suspect(b, TIRX_RULE_BARRIER_DIVERGENCE, &signal->place, is_alone,
            "the warps of a warpgroup ask for the same counts of registers");
}

static void check_launch(budget *b)
{
    sym_ctx *ctx = b->ctx;
    int threads = (int)b->launch->size->constant;
    b->warps = (threads + WARP_SIZE - 1) / WARP_SIZE;
    b->start = pv_starting_registers(tirx_as_region(b->launch->node), threads);
    pv_state_assumption(b->checker->model, PV_STARTING_REGISTERS, threads, b->start);
    for (size_t i = 0; b->first_increase && i < b->requests.count; i++) {
        const pv_signal *signal = b->requests.items[i].signal;
        b->requests.items[i].is_certain = signal->kind == PV_GIVE_REGISTERS && is_certain(b, &signal->place);
    }
    sym_ref total = sym_const(ctx, 0);
    for (int warp = 0; warp < b->warps; warp++) {
        total = sym_add(ctx, total, follow_warp(b, warp));
        TIRX_EACH (i, b->requests)
            check_agreement(b, i, warp);
    }
    if (b->first_increase)
        suspect(b, TIRX_RULE_DEADLOCK, b->first_increase,
                sym_and(ctx, b->launch->exists, sym_lt(ctx, sym_const(ctx, (sym_int)b->warps * b->start), total)),
                "the block always comes to have the registers that its warps ask for");
}

void pv_check_budgets(pv_checker *checker)
{
    TIRX_EACH (i, checker->model->launches) {
        budget b = {.checker = checker, .ctx = checker->ctx, .launch = checker->model->launches.items[i]};
        TIRX_EACH (j, b.launch->signals) {
            const pv_signal *signal = b.launch->signals.items[j];
            if (signal->kind == PV_GIVE_REGISTERS || signal->kind == PV_TAKE_REGISTERS)
                TIRX_ARENA_PUSH(checker->arena, b.requests, (request){signal, false});
            if (signal->kind == PV_TAKE_REGISTERS && !b.first_increase)
                b.first_increase = &signal->place;
        }
        if (b.requests.count)
            check_launch(&b);
    }
}
