/* Which gates a launch has, who uses which where, and that an mbarrier is used only while it is live. */
#include "protocol.h"

#include <stdlib.h>

enum { MBARRIER_BYTES = 8, NEARBY_BARRIERS = 12 };

static size_t find_gate(const pv_protocol *p, const pv_root *root, sym_int offset)
{
    size_t i = 0;
    while (i < p->gates.count && (p->gates.items[i]->root != root || p->gates.items[i]->offset != offset))
        i++;
    return i;
}

bool pv_add_gates(pv_protocol *p, const pv_signal *signal, sym_ref arrivals)
{
    sym_ctx *ctx = p->ctx;
    const sym_model *model = NULL;
    sym_answer answer = SYM_UNKNOWN;
    for (sym_ref rest = signal->place.guard; (answer = sym_solve(ctx, rest, p->checker->effort, &model)) == SYM_SAT;) {
        pv_gate gate = {.root = signal->root,
                        .offset = sym_evaluate(model, signal->offset),
                        .arrivals = sym_evaluate(model, arrivals),
                        .flag_type = signal->flag_type};
        size_t index = find_gate(p, gate.root, gate.offset);
        if (index == MAX_GATES)
            return pv_fail(p, TIRX_RULE_BARRIER_MISUSE, &signal->place, "the launch has at most 64 split barriers");
        if (index == p->gates.count)
            TIRX_ARENA_PUSH(p->checker->arena, p->gates, tirx_arena_copy(p->checker->arena, &gate, sizeof gate));
        sym_ref is_this = sym_eq(ctx, signal->offset, sym_const(ctx, gate.offset));
        sym_ref differs = sym_ne(ctx, arrivals, sym_const(ctx, p->gates.items[index]->arrivals));
        if (!tirx_dtype_equal(gate.flag_type, p->gates.items[index]->flag_type) ||
            !pv_refute(p->checker, sym_and(ctx, signal->place.guard, is_this, differs)))
            return pv_fail(p, TIRX_RULE_BARRIER_MISUSE, &signal->place,
                           "this barrier always has one and the same count");
        rest = sym_and(ctx, rest, sym_not(ctx, is_this));
    }
    return answer == SYM_UNSAT ||
           pv_fail(p, TIRX_RULE_BARRIER_MISUSE, &signal->place, "this names one of a fixed set of barriers");
}

static int compare_offsets(const void *a, const void *b)
{
    const pv_gate *first = *(pv_gate *const *)a;
    const pv_gate *second = *(pv_gate *const *)b;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static bool find_uses(pv_protocol *p, pv_step *step)
{
    sym_ctx *ctx = p->ctx;
    const pv_signal *signal = step->signal;
    sym_ref is_stray = signal->place.guard;
    TIRX_EACH (gate, p->gates) {
        if (p->gates.items[gate]->root == signal->root &&
            p->gates.items[gate]->flag_type.bits == signal->flag_type.bits)
            is_stray =
                sym_and(ctx, is_stray, sym_ne(ctx, signal->offset, sym_const(ctx, p->gates.items[gate]->offset)));
        for (size_t role = 0; signal->kind >= PV_ARRIVE && role < p->roles.count; role++)
            if (!pv_refute(p->checker, pv_runs_at_gate(p, signal, role, gate)))
                step->gates[role] |= UINT64_C(1) << gate;
    }
    return pv_refute(p->checker, is_stray) ||
           pv_fail(p, TIRX_RULE_BARRIER_MISUSE, &signal->place, "this mbarrier has been initialized");
}

/* A plain barrier of the block has id 0. */
static bool has_own_ids(pv_protocol *p)
{
    const pv_launch *launch = p->launch;
    for (size_t i = launch->first_barrier; find_gate(p, NULL, 0) < p->gates.count && i < launch->barrier_end; i++) {
        const pv_barrier *barrier = &p->checker->model->barriers.items[i];
        if (barrier->group >= PV_BLOCK)
            return pv_fail(p, TIRX_RULE_BARRIER_MISUSE, &barrier->place, "no named barrier shares the id 0 with this");
    }
    return true;
}

bool pv_find_gates(pv_protocol *p)
{
    TIRX_EACH (i, p->steps) {
        const pv_signal *signal = p->steps.items[i].signal;
        bool is_named = signal->kind == PV_ARRIVE && !signal->root;
        if ((is_named || (signal->kind == PV_INIT && !signal->flag_type.bits)) &&
            !pv_add_gates(p, signal, is_named ? sym_const(p->ctx, signal->variant) : signal->count))
            return false;
    }
    if (p->gates.count)
        qsort(p->gates.items, p->gates.count, sizeof(pv_gate *), compare_offsets);
    TIRX_EACH (i, p->steps)
        if (pv_is_on_gate(p->steps.items[i].signal) && !find_uses(p, &p->steps.items[i]))
            return false;
    return has_own_ids(p);
}

static pv_instance any_instance(const pv_protocol *p, const pv_place *place)
{
    pv_terms coordinates = {0};
    pv_instance instance = {0};
    pv_add_threads(&coordinates, p->launch);
    pv_add_counters(&coordinates, place->loop, p->launch->host_loop);
    pv_bind_fresh(p->ctx, &instance, &coordinates);
    return instance;
}

/* That `other` happens before `own`, or after it, by program order or a plain barrier. */
static sym_ref is_ordered(pv_protocol *p, const pv_place *own, pv_point other, bool other_is_first)
{
    sym_ctx *ctx = p->ctx;
    const pv_model *model = p->checker->model;
    const pv_place *first = other_is_first ? other.place : own;
    const pv_place *second = other_is_first ? own : other.place;
    sym_ref in_order =
        pv_before(ctx, first, other_is_first ? other.at : NULL, second, other_is_first ? NULL : other.at);
    if (sym_is_false(in_order) || (sym_is_true(in_order) && pv_is_fenced(first, pv_find_fences(model, first), second,
                                                                         pv_find_fences(model, second))))
        return in_order;
    return sym_and(ctx, in_order,
                   sym_or(ctx, pv_same_thread(p, other.at),
                          pv_ordered(p->checker, own, other.place, other.at, PV_WARP, NEARBY_BARRIERS)));
}

static void suspect(pv_protocol *p, const pv_place *place, pv_point other, sym_ref formula, const char *claim)
{
    pv_suspect_unless_refuted(p->checker, (pv_suspect){.rule = TIRX_RULE_BARRIER_MISUSE,
                                                       .formula = formula,
                                                       .place = place,
                                                       .other = other.place,
                                                       .other_at = other.at,
                                                       .claim = claim,
                                                       .has_many_forms = true});
}

/* That the instance `at` of `setup` is on the mbarrier that `signal` is on. */
static sym_ref sets_up(sym_ctx *ctx, const pv_signal *setup, const pv_instance *at, const pv_signal *signal)
{
    return sym_and(ctx, signal->place.guard, pv_holds(ctx, at, setup->place.guard),
                   sym_eq(ctx, pv_at(ctx, at, setup->offset), signal->offset));
}

/* That a fence of the initializing thread comes between the initialization and `use`. */
static sym_ref is_published(pv_protocol *p, pv_point init, const pv_signal *use)
{
    sym_ctx *ctx = p->ctx;
    pv_points fences = {0};
    TIRX_EACH (i, p->steps) {
        const pv_signal *fence = p->steps.items[i].signal;
        if (fence->kind == PV_INIT_FENCE || (fence->kind == PV_PROXY_FENCE && fence->variant & TIRX_FENCE_SHARED))
            pv_add_neighbours(p, &fences, &fence->place, init, true);
    }
    sym_ref published = use->kind == PV_DELIVER ? sym_bool(ctx, false) : pv_same_thread(p, init.at);
    TIRX_EACH (i, fences)
        published = sym_or(
            ctx, published,
            sym_and(ctx, pv_runs_after(p, fences.items[i], init), is_ordered(p, &use->place, fences.items[i], true)));
    return published;
}

/* Gates may order a use before the invalidation too. A copy goes on using its gate after it is issued. */
static void check_invalidation(pv_protocol *p, pv_point invalidation, const pv_signal *use, sym_ref collides,
                               sym_ref is_unordered)
{
    sym_ctx *ctx = p->ctx;
    pv_moment *now = pv_moment_of(p, PV_IN_TIME);
    pv_point own = {&use->place, NULL};
    sym_ref is_in_use = sym_and(ctx, is_unordered, pv_has_not_passed(now, 0, own));
    sym_ref holds_nothing_open =
        sym_and(ctx, sym_bool(ctx, use->kind == PV_DELIVER), sym_le(ctx, use->bytes, sym_const(ctx, 0)));
    if (use->kind == PV_DELIVER || use->follows_copies)
        is_in_use =
            sym_or(ctx, is_in_use, sym_and(ctx, collides, sym_or(ctx, holds_nothing_open, pv_is_open(now, use, NULL))));
    is_in_use = sym_and(ctx, is_in_use, pv_is_at(now, 1, invalidation));
    suspect(p, &use->place, invalidation, pv_at_a_moment(now, is_in_use, invalidation.at),
            "each use of this mbarrier is over when it is invalidated");
}

static void check_use(pv_protocol *p, const pv_signal *setup, const pv_signal *use)
{
    sym_ctx *ctx = p->ctx;
    pv_instance at = any_instance(p, &setup->place);
    pv_point point = {&setup->place, &at};
    sym_ref collides = sets_up(ctx, setup, &at, use);
    bool is_init = setup->kind == PV_INIT;
    if (sym_is_false(collides))
        return;
    if (use->kind == setup->kind) {
        sym_ref is_itself = use == setup ? pv_agree(ctx, &at.from, NULL, &at) : sym_bool(ctx, false);
        suspect(p, &use->place, point, sym_and(ctx, collides, sym_not(ctx, is_itself)),
                is_init ? "each mbarrier is initialized only once" : "each mbarrier is invalidated only once");
        return;
    }
    sym_ref is_unordered = sym_and(ctx, collides, sym_not(ctx, is_ordered(p, &use->place, point, is_init)));
    if (!is_init) {
        check_invalidation(p, point, use, collides, is_unordered);
        return;
    }
    suspect(p, &use->place, point, is_unordered, "a barrier orders the initialization of this mbarrier before its use");
    if (use->kind != PV_INVALIDATE && !use->flag_type.bits)
        pv_assume_ordering(p->checker,
                           (pv_suspect){.formula = sym_and(ctx, collides, sym_not(ctx, is_published(p, point, use))),
                                        .place = &use->place,
                                        .other = &setup->place,
                                        .other_at = &at,
                                        .claim = "a fence publishes the initialization of this mbarrier"},
                           PV_BARRIERS_PUBLISH);
}

/* That some instance of `init` is on the gate. The guess comes from a model, where an elected thread is any one. */
static sym_ref initializes(pv_protocol *p, const pv_signal *init, const pv_gate *gate)
{
    sym_ctx *ctx = p->ctx;
    const pv_launch *launch = p->launch;
    sym_ref does = sym_and(ctx, init->place.guard, sym_eq(ctx, init->offset, sym_const(ctx, gate->offset)));
    const sym_model *model = NULL;
    if (init->root != gate->root || sym_solve(ctx, does, SYM_QUICK, &model) != SYM_SAT)
        return sym_bool(ctx, false);
    pv_instance at = any_instance(p, &init->place);
    TIRX_EACH (i, at.from)
        at.to.items[i] = sym_const(ctx, sym_evaluate(model, at.from.items[i]));
    if (launch->elected && sym_depends(ctx, does, &launch->elected, 1)) {
        sym_int first = sym_evaluate(model, launch->linear) / WARP_SIZE * WARP_SIZE;
        pv_bind_thread(ctx, &at, launch, sym_offset(ctx, pv_at(ctx, &at, launch->elected), first));
    }
    return pv_holds(ctx, &at, does);
}

static void check_existence(pv_protocol *p, const pv_gate *gate)
{
    sym_ctx *ctx = p->ctx;
    sym_ref is_missing = sym_bool(ctx, true);
    TIRX_EACH (i, p->steps)
        if (p->steps.items[i].signal->kind == PV_INIT)
            is_missing = sym_and(ctx, is_missing, sym_not(ctx, initializes(p, p->steps.items[i].signal, gate)));
    if (pv_refute(p->checker, sym_and(ctx, p->launch->exists, is_missing)))
        return;
    TIRX_EACH (i, p->steps) {
        const pv_signal *use = p->steps.items[i].signal;
        if (pv_is_on_gate(use) && use->kind != PV_INIT && use->root == gate->root)
            suspect(p, &use->place, (pv_point){0},
                    sym_and(ctx, use->place.guard, sym_eq(ctx, use->offset, sym_const(ctx, gate->offset)), is_missing),
                    "this mbarrier has been initialized");
    }
}

/* The bytes of an mbarrier may hold data before it is initialized. */
static void check_bytes(pv_protocol *p, const pv_signal *init, const pv_access *access)
{
    sym_ctx *ctx = p->ctx;
    pv_instance at = any_instance(p, &init->place);
    sym_ref offset = pv_at(ctx, &at, init->offset);
    sym_ref overlaps =
        sym_between(ctx, 1 - tirx_dtype_bytes(access->dtype), sym_sub(ctx, access->offset, offset), MBARRIER_BYTES - 1);
    if (sym_is_false(overlaps))
        return;
    pv_point point = {&init->place, &at};
    sym_ref fault =
        sym_and(ctx, access->place.guard, access->in_bounds, pv_holds(ctx, &at, init->place.guard), overlaps);
    if (!access->copy)
        fault = sym_and(ctx, fault, sym_not(ctx, is_ordered(p, &access->place, point, false)));
    suspect(p, &access->place, point, fault, "this access leaves the bytes of a live mbarrier alone");
}

void pv_check_lifetimes(pv_protocol *p)
{
    TIRX_EACH (gate, p->gates)
        if (p->gates.items[gate]->root)
            check_existence(p, p->gates.items[gate]);
    TIRX_EACH (i, p->steps) {
        const pv_signal *setup = p->steps.items[i].signal;
        for (size_t j = 0; setup->kind <= PV_INVALIDATE && j < p->steps.count; j++) {
            const pv_signal *use = p->steps.items[j].signal;
            if (pv_is_on_gate(use) && use->root == setup->root && use->kind >= setup->kind)
                check_use(p, setup, use);
        }
        for (size_t j = 0; setup->kind == PV_INIT && !setup->flag_type.bits && j < setup->root->accesses.count; j++)
            check_bytes(p, setup, setup->root->accesses.items[j]);
    }
}
