/* What a trial iteration shows about a loop's scalars: closed forms, dependences, and whether to unroll. */
#include "loops.h"

#include <stdlib.h>

enum { MAX_PERIOD = 16, MAX_KEYS = 16, FEW_TRIPS = 8 };

bool pv_varies(const pv_loop_run *run, sym_ref term)
{
    /* Placeholders, like all else that is unknown in an iteration, have the counter among their keys. */
    return sym_depends(run->m->ctx, term, &run->loop->counter, 1);
}

bool pv_is_tracked(const pv_loop_cell *cell)
{
    tirx_dtype dtype = cell->root->view->dtype;
    return cell->root->feeds && !tirx_dtype_is_float(dtype) && dtype.lanes == 1;
}

pv_loop_cell *pv_cell_of(const pv_loop_run *run, sym_ref placeholder)
{
    TIRX_EACH (i, run->cells)
        if (run->cells.items[i].placeholder == placeholder)
            return &run->cells.items[i];
    return NULL;
}

bool pv_is_determined(const pv_loop_run *run, sym_ref term, bool allow_placeholders)
{
    sym_refs applications = {0};
    sym_collect(run->m->ctx, term, SYM_APP, &applications);
    bool determined = true;
    TIRX_EACH (i, applications) {
        sym_ref application = applications.items[i];
        if (pv_cell_of(run, application))
            determined &= allow_placeholders;
        else if (allow_placeholders ||
                 (application->func->id >= run->first_function && !pv_is_lasting_result(application)))
            determined &= !pv_varies(run, application);
    }
    free(applications.items);
    return determined;
}

/* That the cell's value before iteration `count` is what `guess` gives. */
static sym_ref matches(const pv_loop_run *run, sym_ref value, sym_ref guess, sym_ref count)
{
    return sym_eq(run->m->ctx, value, pv_replace(run->m->ctx, guess, run->count, count));
}

/* Proves by induction that each of `count` cells has its guess as a closed form. A NULL guess claims nothing. */
static bool are_inductive(const pv_loop_run *run, const pv_loop_cell *cells, const sym_ref *guesses, size_t count)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref counter = run->loop->counter;
    sym_ref first = sym_bool(ctx, true);
    sym_ref now = first;
    sym_ref then = first;
    for (size_t i = 0; i < count; i++) {
        if (!guesses[i])
            continue;
        first = sym_and(ctx, first, matches(run, cells[i].initial.term, guesses[i], sym_const(ctx, 0)));
        now = sym_and(ctx, now, matches(run, cells[i].placeholder, guesses[i], counter));
        then = sym_and(ctx, then, matches(run, cells[i].next, guesses[i], sym_offset(ctx, counter, 1)));
    }
    return sym_solve(ctx, sym_and(ctx, run->entry.guard, sym_not(ctx, first)), SYM_QUICK, NULL) == SYM_UNSAT &&
           sym_solve(ctx, sym_and(ctx, run->entry.guard, run->stays, now, sym_not(ctx, then)), SYM_QUICK, NULL) ==
               SYM_UNSAT;
}

bool pv_is_inductive(const pv_loop_run *run, const pv_loop_cell *cell, sym_ref guess)
{
    return are_inductive(run, cell, &guess, 1);
}

/* `x = (x + step) % modulus`, which is also how unsigned counters advance. Most of those never wrap. */
static sym_ref wrapping_form(const pv_loop_run *run, const pv_loop_cell *cell)
{
    sym_ctx *ctx = run->m->ctx;
    if (cell->next->kind != SYM_MOD || pv_varies(run, cell->next->args[1]))
        return NULL;
    sym_ref modulus = cell->next->args[1];
    sym_ref step = sym_sub(ctx, cell->next->args[0], cell->placeholder);
    if (pv_varies(run, step))
        return NULL;
    sym_ref total = sym_add(ctx, cell->initial.term, sym_mul(ctx, run->count, step));
    if (pv_is_inductive(run, cell, total))
        return total;
    sym_ref wrapped = sym_mod(ctx, total, modulus);
    if (cell->initial.term->low >= 0 && cell->initial.term->high < modulus->low)
        return wrapped;
    return sym_ite(ctx, sym_eq(ctx, run->count, sym_const(ctx, 0)), cell->initial.term, wrapped);
}

/* A step that grows with the counter, as along the rows of a triangle. */
static sym_ref quadratic_form(const pv_loop_run *run, const pv_loop_cell *cell, sym_ref step)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref growth = sym_cofactor(ctx, step, run->loop->counter);
    sym_ref first = sym_sub(ctx, step, sym_mul(ctx, growth, run->loop->counter));
    if (!sym_is_const(growth) || pv_varies(run, first))
        return NULL;
    sym_ref pairs = sym_div_by(ctx, sym_mul(ctx, run->count, sym_offset(ctx, run->count, -1)), 2);
    return sym_add(ctx, cell->initial.term, sym_add(ctx, sym_mul(ctx, run->count, first), sym_mul(ctx, growth, pairs)));
}

/* `x += 1` and then `if x == n: x = 0`, which counts modulo n. */
static sym_ref cursor_form(const pv_loop_run *run, const pv_loop_cell *cell)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref test = cell->next->args[0];
    sym_ref sign = test->kind < SYM_AND ? sym_cofactor(ctx, test->args[0], cell->placeholder) : NULL;
    sym_ref stepped = sym_offset(ctx, cell->placeholder, 1);
    if (!sign || !sym_is_const(sign) || (cell->next->args[1] != stepped && cell->next->args[2] != stepped))
        return NULL;
    sym_ref limit = sym_sub(ctx, cell->placeholder, sym_mul(ctx, test->args[0], sign));
    for (int beyond = 1; beyond <= 2 && !pv_varies(run, limit); beyond++) {
        sym_ref guess = sym_mod(ctx, sym_add(ctx, cell->initial.term, run->count), sym_offset(ctx, limit, beyond));
        if (pv_is_inductive(run, cell, guess))
            return guess;
    }
    return NULL;
}

/* A scalar that moves further whenever a remainder of the counter comes round follows the quotient. */
static sym_ref carry_form(const pv_loop_run *run, const pv_loop_cell *cell)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref steps[] = {sym_sub(ctx, cell->next->args[1], cell->placeholder),
                       sym_sub(ctx, cell->next->args[2], cell->placeholder)};
    sym_refs remainders = {0};
    sym_collect(ctx, cell->next->args[0], SYM_MOD, &remainders);
    sym_ref remainder = remainders.count == 1 ? remainders.items[0] : NULL;
    free(remainders.items);
    if (!remainder || !pv_is_determined(run, remainder, false) || pv_varies(run, steps[0]) || pv_varies(run, steps[1]))
        return NULL;
    for (int variant = 0; variant < 4; variant++) {
        sym_ref usual = steps[1 - variant % 2];
        sym_ref quotient = sym_div(ctx, sym_offset(ctx, remainder->args[0], -(variant / 2)), remainder->args[1]);
        sym_ref carries = sym_sub(ctx, pv_replace(ctx, quotient, run->loop->counter, run->count),
                                  pv_replace(ctx, quotient, run->loop->counter, sym_const(ctx, 0)));
        sym_ref guess = sym_add(ctx, sym_add(ctx, cell->initial.term, sym_mul(ctx, run->count, usual)),
                                sym_mul(ctx, carries, sym_sub(ctx, steps[variant % 2], usual)));
        if (pv_is_inductive(run, cell, guess))
            return guess;
    }
    return NULL;
}

/* A scalar that each iteration computes afresh, unless something that does not change says to leave it. */
static sym_ref refreshed_form(const pv_loop_run *run, const pv_loop_cell *cell)
{
    sym_ctx *ctx = run->m->ctx;
    const sym_ref *choice = cell->next->args;
    int kept = choice[1] == cell->placeholder ? 1 : 2;
    if (choice[kept] != cell->placeholder || pv_varies(run, choice[0]) ||
        !pv_is_determined(run, choice[3 - kept], false))
        return NULL;
    sym_ref later = pv_replace(ctx, choice[3 - kept], run->loop->counter, sym_offset(ctx, run->count, -1));
    if (pv_is_inductive(run, cell, later))
        return later;
    sym_ref is_left =
        sym_or(ctx, sym_eq(ctx, run->count, sym_const(ctx, 0)), kept == 1 ? choice[0] : sym_not(ctx, choice[0]));
    return sym_ite(ctx, is_left, cell->initial.term, later);
}

static sym_ref closed_form(const pv_loop_run *run, const pv_loop_cell *cell)
{
    sym_ctx *ctx = run->m->ctx;
    if (cell->next == cell->placeholder)
        return cell->initial.term;
    if (!pv_is_tracked(cell))
        return NULL;
    sym_ref step = sym_sub(ctx, cell->next, cell->placeholder);
    if (!pv_varies(run, step))
        return sym_add(ctx, cell->initial.term, sym_mul(ctx, run->count, step));
    if (pv_is_determined(run, cell->next, false)) {
        sym_ref later = pv_replace(ctx, cell->next, run->loop->counter, sym_offset(ctx, run->count, -1));
        sym_ref zero = sym_const(ctx, 0);
        bool covers_first = pv_replace(ctx, later, run->count, zero) == cell->initial.term;
        return covers_first ? later : sym_ite(ctx, sym_eq(ctx, run->count, zero), cell->initial.term, later);
    }
    sym_ref form = quadratic_form(run, cell, step);
    if (form || cell->next->kind != SYM_ITE)
        return form ? form : wrapping_form(run, cell);
    form = cursor_form(run, cell);
    form = form ? form : carry_form(run, cell);
    return form ? form : refreshed_form(run, cell);
}

/* Steps through iterations by substitution, for the cells whose next value follows from the present ones. */
typedef struct {
    const pv_loop_run *run;
    sym_ref *from, *to, *next; /* The counter comes last. */
    size_t count;
} simulation;

static simulation simulation_new(const pv_loop_run *run)
{
    size_t room = run->cells.count + 1;
    simulation sim = {.run = run, .from = TIRX_ARENA_NEW(run->m->arena, sym_ref, 3 * room)};
    sim.to = sim.from + room;
    sim.next = sim.to + room;
    TIRX_EACH (i, run->cells) {
        const pv_loop_cell *cell = &run->cells.items[i];
        if (pv_is_tracked(cell) && pv_is_determined(run, cell->next, true)) {
            sim.from[sim.count] = cell->placeholder;
            sim.to[sim.count++] = cell->initial.term;
        }
    }
    sim.from[sim.count] = run->loop->counter;
    sim.to[sim.count] = sym_const(run->m->ctx, 0);
    return sim;
}

static sym_ref simulated(const simulation *sim, sym_ref term)
{
    return sym_substitute(sim->run->m->ctx, term, (sym_binding){sim->from, sim->to, sim->count + 1});
}

/* False once a value is too large to go on with. */
static bool advance(simulation *sim)
{
    enum { MAX_DEPTH = 150 };
    const sym_int limit = (sym_int)1 << 64;
    bool is_small = true;
    for (size_t i = 0; i < sim->count; i++) {
        sym_ref next = pv_cell_of(sim->run, sim->from[i])->next;
        /* A product of two variables could square its size at each step. */
        sym_refs products = {0};
        sym_collect(sim->run->m->ctx, next, SYM_MUL, &products);
        free(products.items);
        sim->next[i] = products.count ? sim->from[i] : simulated(sim, next);
        is_small &= sim->next[i]->depth < MAX_DEPTH && sim->next[i]->low > -limit && sim->next[i]->high < limit;
    }
    for (size_t i = 0; i < sim->count; i++)
        sim->to[i] = sim->next[i];
    sim->to[sim->count] = sym_offset(sim->run->m->ctx, sim->to[sim->count], 1);
    return is_small;
}

/* The value at `count % period`, as a cursor if it is one and else as a table. */
static sym_ref periodic_form(const pv_loop_run *run, const sym_ref *values, size_t period)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref cursor = sym_mod_by(ctx, sym_add(ctx, values[0], run->count), (sym_int)period);
    sym_ref phase = sym_mod_by(ctx, run->count, (sym_int)period);
    if (period == 2 && sym_is_const(sym_sub(ctx, values[1], values[0])))
        return sym_add(ctx, values[0], sym_mul(ctx, phase, sym_sub(ctx, values[1], values[0])));
    sym_ref table = values[period - 1];
    bool is_cursor = true;
    for (size_t i = period; i-- > 0;) {
        is_cursor &= pv_replace(ctx, cursor, run->count, sym_const(ctx, (sym_int)i)) == values[i];
        if (i + 1 < period && values[i] != values[i + 1])
            table = sym_ite(ctx, sym_le(ctx, phase, sym_const(ctx, (sym_int)i)), values[i], table);
    }
    return is_cursor ? cursor : table;
}

/* Ring cursors, phase bits and offsets that swap: a period guessed from the first iterations. */
static sym_ref guess_periodic(const pv_loop_run *run, const pv_loop_cell *cell)
{
    sym_ref values[3 * MAX_PERIOD];
    simulation sim = simulation_new(run);
    for (size_t i = 0; i < TIRX_COUNT(values); i++) {
        values[i] = simulated(&sim, cell->placeholder);
        if (values[i]->depth > values[0]->depth + 2 || pv_varies(run, values[i]) || !advance(&sim))
            return NULL;
    }
    for (size_t period = 1; period <= MAX_PERIOD; period++) {
        bool repeats = true;
        for (size_t i = period; i < TIRX_COUNT(values); i++)
            repeats &= values[i] == values[i - period];
        if (repeats)
            return periodic_form(run, values, period);
    }
    return NULL;
}

void pv_adopt_form(pv_loop_run *run, pv_loop_cell *cell, sym_ref closed)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref now = pv_replace(ctx, closed, run->count, run->loop->counter);
    cell->closed = closed;
    run->stays = pv_replace(ctx, run->stays, cell->placeholder, now);
    run->condition = pv_replace(ctx, run->condition, cell->placeholder, now);
    TIRX_EACH (i, run->cells)
        run->cells.items[i].next = pv_replace(ctx, run->cells.items[i].next, cell->placeholder, now);
}

/* Periodic scalars often feed each other, so the guesses are tried together before they are tried alone. */
static bool adopt_periodic(pv_loop_run *run)
{
    sym_ref *guesses = TIRX_ARENA_NEW(run->m->arena, sym_ref, run->cells.count);
    size_t count = 0;
    TIRX_EACH (i, run->cells) {
        const pv_loop_cell *cell = &run->cells.items[i];
        guesses[i] = !cell->closed && pv_is_tracked(cell) ? guess_periodic(run, cell) : NULL;
        count += guesses[i] != NULL;
    }
    bool all_hold = count > 1 && are_inductive(run, run->cells.items, guesses, run->cells.count);
    bool progress = false;
    TIRX_EACH (i, run->cells) {
        if (guesses[i] && (all_hold || pv_is_inductive(run, &run->cells.items[i], guesses[i]))) {
            pv_adopt_form(run, &run->cells.items[i], guesses[i]);
            progress = true;
        }
    }
    return progress;
}

void pv_find_closed_forms(pv_loop_run *run)
{
    for (bool progress = true; progress;) {
        progress = run->m->slice.is_asynchronous && pv_adopt_cursors(run);
        TIRX_EACH (i, run->cells) {
            pv_loop_cell *cell = &run->cells.items[i];
            sym_ref closed = cell->closed ? NULL : closed_form(run, cell);
            if (closed)
                pv_adopt_form(run, cell, closed);
            progress |= closed != NULL;
        }
        progress = progress || adopt_periodic(run);
    }
}

typedef struct {
    const pv_loop_run *run;
    pv_terms threads;
    pv_terms *keys;
    bool is_full;
    tirx_map seen;
} key_search;

/* A recurrence is a function of the largest parts of its terms that no iteration changes. Those that differ between
 * threads are its keys: two threads that agree on them agree on every iteration. */
static void add_keys(key_search *search, sym_ref term)
{
    sym_ctx *ctx = search->run->m->ctx;
    if (tirx_map_get(&search->seen, term) || !sym_depends(ctx, term, search->threads.items, search->threads.count))
        return;
    tirx_map_put(&search->seen, term, term);
    const pv_loop_cell *cell = term->kind == SYM_APP ? pv_cell_of(search->run, term) : NULL;
    if (cell) {
        add_keys(search, cell->initial.term);
        add_keys(search, cell->next);
    } else if (term->kind != SYM_SUM && term->kind < SYM_GE && !pv_varies(search->run, term)) {
        TIRX_EACH (i, search->run->m->lanes)
            search->is_full |= sym_depends(ctx, term, &search->run->m->lanes.items[i], 1);
        search->is_full |= search->keys->count >= MAX_KEYS;
        if (!search->is_full)
            pv_add_term(search->keys, term);
    } else {
        for (size_t i = 0; i < (term->kind == SYM_APP ? term->func->key_count : term->count); i++)
            add_keys(search, term->args[i]);
    }
}

static void find_keys(const pv_loop_run *run, sym_ref term, pv_terms *keys)
{
    key_search search = {.run = run, .keys = keys};
    pv_add_blocks(&search.threads, run->m->launch);
    pv_add_threads(&search.threads, run->m->launch);
    keys->count = 0;
    add_keys(&search, term);
    if (search.is_full)
        *keys = search.threads;
    tirx_map_free(&search.seen);
}

void pv_find_keys(pv_loop_run *run)
{
    TIRX_EACH (i, run->cells)
        if (!run->cells.items[i].closed)
            find_keys(run, run->cells.items[i].placeholder, &run->cells.items[i].keys);
    find_keys(run, run->stays, &run->exit_keys);
}

size_t pv_unrolled_trips(pv_loop_run *run)
{
    bool has_open_cell = false;
    bool has_open_index = false;
    TIRX_EACH (i, run->cells) {
        const pv_loop_cell *cell = &run->cells.items[i];
        bool is_open = !cell->closed && pv_is_tracked(cell);
        has_open_cell |= is_open && pv_is_determined(run, cell->next, true);
        has_open_index |= is_open && cell->root->feeds == PV_FEEDS_ADDRESS;
    }
    bool is_wanted = has_open_cell || run->prefers_unrolling;
    if (run->counted) {
        if (!sym_is_const(run->trips) || run->trips->constant > MAX_UNROLLED_TRIPS)
            return 0;
        return is_wanted || (has_open_index && run->trips->constant <= FEW_TRIPS) ? (size_t)run->trips->constant : 0;
    }
    simulation sim = simulation_new(run);
    for (size_t trips = 0; is_wanted && trips <= MAX_UNROLLED_TRIPS; trips++) {
        if (sym_is_false(simulated(&sim, run->condition)))
            return trips ? trips : 1;
        if (!advance(&sim))
            break;
    }
    return 0;
}
