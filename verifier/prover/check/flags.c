/* Flags and counters in shared memory that threads spin on. One is a gate if a plain store sets it to 0, and from then
 * on it only counts up: by atomic additions, or by the atomic stores of one thread. */
#include "protocol.h"

#include <stdlib.h>

static int compare_places(const void *a, const void *b)
{
    size_t first = (*(pv_signal *const *)a)->place.order;
    size_t second = (*(pv_signal *const *)b)->place.order;
    return (first > second) - (first < second);
}

/* Adds what `store` does to the flags that are the gates so far, if anything. */
static bool add_signal(pv_protocol *p, pv_launch *launch, const pv_access *store)
{
    sym_ctx *ctx = p->ctx;
    sym_ref coincides = sym_bool(ctx, false);
    sym_ref straddles = coincides;
    TIRX_EACH (i, p->gates) {
        const pv_gate *gate = p->gates.items[i];
        sym_ref distance = sym_offset(ctx, store->offset, -gate->offset);
        if (gate->root != store->root)
            continue;
        sym_ref touches =
            sym_between(ctx, 1 - tirx_dtype_bytes(store->dtype), distance, tirx_dtype_bytes(gate->flag_type) - 1);
        bool is_alike =
            store->dtype.bits == gate->flag_type.bits && store->dtype.lanes == 1 && tirx_dtype_is_integer(store->dtype);
        sym_ref is_this = sym_and(ctx, sym_bool(ctx, is_alike), sym_eq(ctx, distance, sym_const(ctx, 0)));
        coincides = sym_or(ctx, coincides, is_this);
        straddles = sym_or(ctx, straddles, sym_and(ctx, touches, sym_not(ctx, is_this)));
    }
    sym_ref guard = store->place.guard;
    if (pv_refute(p->checker, sym_and(ctx, guard, sym_or(ctx, coincides, straddles))))
        return true;
    sym_ref zero = sym_const(ctx, 0);
    bool is_init = store->mode == PV_WRITE && store->value == zero;
    bool counts = store->is_exchange || (store->added && sym_is_const(store->added) && store->added->low > 0);
    bool is_in_order = !store->copy && !store->lane && !store->may_be_skipped;
    for (const pv_loop *loop = store->place.loop; loop; loop = loop->parent)
        is_in_order &= !loop->is_unordered;
    if (!is_in_order || !(is_init || counts) || !pv_refute(p->checker, sym_and(ctx, guard, straddles)))
        return pv_fail(p, TIRX_RULE_DEADLOCK, &store->place, "this flag is set to 0 once, and then only counts up");
    pv_signal signal = {.place = store->place,
                        .kind = is_init ? PV_INIT : PV_ARRIVE,
                        .root = store->root,
                        .offset = store->offset,
                        .flag_type = store->dtype,
                        .count = is_init        ? zero
                                 : store->added ? store->added
                                                : sym_const(ctx, 1),
                        .bytes = zero,
                        .phase = store->is_exchange ? store->value : NULL,
                        .orders_memory = store->releases};
    if (!pv_refute(p->checker, sym_and(ctx, guard, sym_not(ctx, coincides))))
        signal.place.guard = sym_and(ctx, guard, coincides);
    TIRX_ARENA_PUSH(p->checker->arena, launch->signals, tirx_arena_copy(p->checker->arena, &signal, sizeof signal));
    return true;
}

bool pv_find_flags(pv_protocol *p, pv_launch *launch)
{
    TIRX_EACH (i, launch->signals)
        if (launch->signals.items[i]->passes && !pv_add_gates(p, launch->signals.items[i], sym_const(p->ctx, 0)))
            return false;
    const pv_model *model = p->checker->model;
    for (size_t i = 0; p->gates.count && i < model->roots.count; i++) {
        const pv_root *root = model->roots.items[i];
        for (size_t j = 0; root->space == PV_SHARED && j < root->accesses.count; j++)
            if (root->accesses.items[j]->mode != PV_READ && !add_signal(p, launch, root->accesses.items[j]))
                return false;
    }
    qsort(launch->signals.items, launch->signals.count, sizeof(pv_signal *), compare_places);
    return true;
}

/* What the flag holds once `arrivals` have come. */
static sym_ref value_after(const pv_protocol *p, const pv_gate *gate, sym_ref arrivals)
{
    return sym_scale(p->ctx, arrivals, gate->flag_step);
}

/* Whether each of the role's updates leaves the value that its count says, within the flag's type. */
static bool counts_up(pv_protocol *p, const pv_signal *update, size_t role, size_t index)
{
    sym_ctx *ctx = p->ctx;
    pv_gate *gate = p->gates.items[index];
    sym_ref runs = pv_runs_at_gate(p, update, role, index);
    sym_ref ended = sym_offset(ctx, pv_generation_of(p, update, role, index), 1);
    const sym_model *model = NULL;
    if (!gate->flag_step && update->phase &&
        sym_solve(ctx, sym_and(ctx, runs, sym_eq(ctx, ended, sym_const(ctx, 1))), SYM_QUICK, &model) == SYM_SAT)
        gate->flag_step = sym_evaluate(model, update->phase);
    gate->flag_step = gate->flag_step ? gate->flag_step : 1;
    sym_ref value = value_after(p, gate, sym_scale(ctx, ended, gate->arrivals));
    sym_ref is_right = update->phase
                           ? sym_and(ctx, sym_bool(ctx, gate->arrivals == 1), sym_eq(ctx, update->phase, value))
                           : sym_bool(ctx, gate->flag_step == 1);
    is_right = sym_and(ctx, is_right, sym_between(ctx, 1, value, pv_highest(gate->flag_type)));
    return pv_refute(p->checker, sym_and(ctx, runs, sym_not(ctx, is_right)));
}

bool pv_check_updates(pv_protocol *p, size_t gate)
{
    TIRX_EACH (i, p->steps) {
        const pv_signal *update = p->steps.items[i].signal;
        for (size_t role = 0; update->kind == PV_ARRIVE && role < p->roles.count; role++)
            if (pv_uses(&p->steps.items[i], role, gate) && !counts_up(p, update, role, gate))
                return pv_fail(p, TIRX_RULE_DEADLOCK, &update->place,
                               "this flag counts up in equal steps within its type");
    }
    pv_gate *flag = p->gates.items[gate];
    flag->flag_step = flag->flag_step ? flag->flag_step : 1;
    flag->arrivals = flag->arrivals ? flag->arrivals : 1;
    return true;
}

/* That the spin is wrong about a value that the flag may hold, from the generation before its own up to `beyond` after.
 */
static sym_ref misjudges(const pv_protocol *p, const pv_signal *spin, size_t role, size_t index, sym_int beyond)
{
    sym_ctx *ctx = p->ctx;
    const pv_gate *gate = p->gates.items[index];
    sym_ref arrivals = sym_var(ctx, "arrivals", 0, pv_highest(gate->flag_type));
    sym_ref due = sym_scale(ctx, sym_offset(ctx, pv_generation_of(p, spin, role, index), 1), gate->arrivals);
    pv_instance seen = {0};
    pv_bind(&seen, spin->phase, value_after(p, gate, arrivals));
    sym_ref passes = pv_at(ctx, &seen, pv_in_role(p, role, spin->passes));
    sym_ref has_ended = sym_le(ctx, due, arrivals);
    sym_ref is_possible = pv_holds(ctx, &seen, sym_le(ctx, sym_offset(ctx, due, -gate->arrivals), arrivals));
    if (beyond)
        is_possible = sym_and(ctx, is_possible, sym_lt(ctx, arrivals, sym_offset(ctx, due, beyond * gate->arrivals)));
    return sym_and(
        ctx, is_possible,
        sym_or(ctx, sym_and(ctx, passes, sym_not(ctx, has_ended)), sym_and(ctx, sym_not(ctx, passes), has_ended)));
}

sym_ref pv_spins_for_its_generation(const pv_protocol *p, const pv_signal *spin, size_t role, size_t gate)
{
    return sym_not(p->ctx, misjudges(p, spin, role, gate, 1));
}

bool pv_is_harmless_out_of_turn(pv_protocol *p, const pv_step *step, size_t role)
{
    bool is_harmless = true;
    TIRX_EACH (i, p->gates) {
        const pv_gate *gate = p->gates.items[i];
        if (!pv_uses(step, role, i))
            continue;
        if (!gate->flag_type.bits)
            return false;
        is_harmless &= step->signal->kind != PV_WAIT
                           ? gate->shares[role].quota == gate->arrivals
                           : pv_refute(p->checker, sym_and(p->ctx, pv_runs_at_gate(p, step->signal, role, i),
                                                           misjudges(p, step->signal, role, i, 0)));
    }
    return is_harmless;
}
