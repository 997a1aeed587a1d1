/* A `while` that only loads one flag until it has some value is a wait. In shared memory that is on a gate. */
#include "loops.h"

#include <stdlib.h>

static bool is_unchanged_since(const pv_machine *m, const pv_poll *poll)
{
    return poll->value && poll->exposures == m->exposures;
}

void pv_note_poll(pv_machine *m, pv_value pointer, tirx_dtype dtype, sym_ref value)
{
    m->poll = (pv_poll){pointer.root, pointer.term, value, m->state.guard, dtype, m->exposures, false};
}

void pv_order_access(pv_machine *m, bool acquires)
{
    if (!acquires)
        m->releases_at = m->exposures + 1;
    else if (is_unchanged_since(m, &m->poll))
        m->poll.acquires = true;
    if (acquires && m->latest_access && m->latest_access->place.guard == m->state.guard)
        m->latest_access->acquires = true;
}

/* `formula`, over the cells at the start of an iteration, with their values before the loop or after the trial. */
static sym_ref with_cells(const pv_loop_run *run, sym_ref formula, bool are_initial)
{
    sym_ref *terms = TIRX_ARENA_NEW(run->m->arena, sym_ref, 2 * run->cells.count + 2);
    sym_ref *values = terms + run->cells.count + 1;
    TIRX_EACH (i, run->cells) {
        terms[i] = run->cells.items[i].placeholder;
        values[i] = are_initial ? run->cells.items[i].initial.term : run->cells.items[i].next;
    }
    return sym_substitute(run->m->ctx, formula, (sym_binding){terms, values, run->cells.count});
}

pv_spin pv_find_spin(const pv_loop_run *run, const pv_poll *earlier, size_t actions)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    const pv_poll *poll = &m->poll;
    sym_ref goes_in = sym_and(ctx, run->entry.guard, run->condition);
    if (run->counted || !m->launch || m->actions != actions || !is_unchanged_since(m, poll) ||
        poll->exposures != run->exposures + 1 || poll->root->space == PV_PRIVATE ||
        !tirx_dtype_is_integer(poll->dtype) || poll->dtype.lanes > 1 || pv_varies(run, poll->offset) ||
        pv_effects_of(&m->slice, run->stmt)->leaves || !sym_is_true(pv_conjuncts_beyond(ctx, poll->guard, goes_in)))
        return (pv_spin){0};
    sym_ref seen = sym_var(ctx, "flag", pv_lowest(poll->dtype), pv_highest(poll->dtype));
    sym_ref again =
        sym_and(ctx, pv_conjuncts_beyond(ctx, run->stays, run->condition), with_cells(run, run->condition, false));
    again = pv_replace(ctx, again, poll->value, seen);
    pv_spin spin = {.loads = with_cells(run, run->condition, true)};
    if (pv_varies(run, again) || pv_varies(run, spin.loads))
        return (pv_spin){0};
    spin.wait = (pv_signal){.kind = PV_WAIT,
                            .root = poll->root,
                            .offset = poll->offset,
                            .flag_type = poll->dtype,
                            .phase = seen,
                            .passes = sym_not(ctx, again),
                            .orders_memory = poll->acquires};
    /* The first load may stand before the loop. */
    if (earlier->value && earlier->exposures == run->exposures && earlier->guard == run->entry.guard &&
        earlier->root == poll->root && earlier->offset == poll->offset &&
        tirx_dtype_equal(earlier->dtype, poll->dtype) && pv_replace(ctx, again, seen, earlier->value) == spin.loads) {
        spin.loads = sym_bool(ctx, true);
        spin.wait.orders_memory &= earlier->acquires;
    }
    return spin;
}

static bool only_raises(const pv_atomic *atomic)
{
    return atomic->operand && !atomic->expected && atomic->operand->low > 0;
}

/* Whether the loop can go on after a swap that found what it expected, and left that in place. */
static bool may_swap_in_vain(const pv_loop_run *run, const pv_atomic *swap)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref in_vain = sym_and(ctx, sym_eq(ctx, swap->found, swap->expected), sym_eq(ctx, swap->operand, swap->expected),
                              run->entry.guard, run->stays, with_cells(run, run->condition, false));
    return swap->loop == run->loop && sym_solve(ctx, in_vain, SYM_QUICK, NULL) != SYM_UNSAT;
}

/* Tickets run out unless they are given back, and a swap that expects what it last found gets its turn, whatever the
 * others do. Any other atomic may ask the same of its place for ever, and one that only reads may go round several. */
static bool may_poll(const pv_loop_run *run, size_t first, const pv_atomic *atomic)
{
    bool may_only_read =
        atomic->operand && !atomic->expected && atomic->operand->low <= 0 && atomic->operand->high >= 0;
    if (!atomic->is_used || (!may_only_read && pv_varies(run, atomic->offset)))
        return false;
    if (atomic->expected)
        return !pv_varies(run, atomic->expected) || may_swap_in_vain(run, atomic);
    bool may = !only_raises(atomic);
    for (size_t i = first; i < run->m->atomics.count; i++) {
        const pv_atomic *other = &run->m->atomics.items[i];
        may |= other->root == atomic->root && other->offset == atomic->offset && !only_raises(other);
    }
    return may;
}

/* Whether `application` has the counter for a key. A poll has, and so has whatever one can hide behind: a shuffle, a
 * load or an inner loop. */
static bool is_per_iteration(const pv_loop_run *run, sym_ref application)
{
    for (size_t i = 0; i < application->func->key_count; i++)
        if (application->args[i] == run->loop->counter)
            return true;
    return false;
}

bool pv_ends_on_a_poll(const pv_loop_run *run, size_t first)
{
    const pv_machine *m = run->m;
    tirx_map harmless = {0};
    bool polls = false;
    for (size_t i = first; !run->counted && i < m->atomics.count; i++) {
        if (may_poll(run, first, &m->atomics.items[i]))
            polls = true;
        else
            tirx_map_put(&harmless, m->atomics.items[i].found, run);
    }
    sym_refs causes = {0};
    if (polls)
        sym_collect(m->ctx, run->stays, SYM_APP, &causes);
    bool depends = false;
    for (size_t i = 0; i < causes.count && !depends; i++) {
        sym_ref cause = causes.items[i];
        if (tirx_map_get(&harmless, cause))
            continue;
        tirx_map_put(&harmless, cause, run);
        const pv_loop_cell *cell = pv_cell_of(run, cause);
        if (cell)
            sym_collect(m->ctx, cell->next, SYM_APP, &causes);
        depends = !cell && is_per_iteration(run, cause);
    }
    free(causes.items);
    tirx_map_free(&harmless);
    return depends;
}

void pv_record_spin(const pv_loop_run *run)
{
    pv_machine *m = run->m;
    sym_ref guard = m->state.guard;
    m->state.guard = sym_and(m->ctx, run->entry.guard, run->spin.loads);
    pv_signal wait = run->spin.wait;
    m->actions++; /* It orders memory, so it may not stand in an operand that CUDA can skip. */
    if (wait.root->space == PV_SHARED) {
        pv_record_wait(m, run->stmt, wait);
    } else if (!m->probing && !sym_is_false(m->state.guard)) {
        wait.place = pv_here(m, run->stmt);
        TIRX_ARENA_PUSH(m->arena, m->launch->spins, tirx_arena_copy(m->arena, &wait, sizeof wait));
    }
    m->state.guard = m->model->unsupported ? m->state.guard : guard;
}
