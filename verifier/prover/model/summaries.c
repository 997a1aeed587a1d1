/* A loop that is not unrolled. One recorded iteration stands for all, and starts from the values of the scalars as
 * functions of the counter. The state after the loop follows from it. */
#include "loops.h"

#include <stdlib.h>

/* An unknown function of `keys`, the enclosing loops' counters and, if it is not NULL, `count`. */
static sym_ref unknown_of(const pv_loop_run *run, const char *name, pv_terms keys, int lanes, sym_ref count,
                          sym_int low, sym_int high)
{
    pv_terms context = pv_context(run->m, lanes);
    pv_add_counters(&keys, run->loop->parent, NULL);
    pv_add_term(&keys, pv_lane(run->m, lanes));
    pv_add_term(&keys, count);
    pv_add_term(&context, count);
    return pv_unknown(run->m->ctx, name, &keys, &context, low, high);
}

static void make_heads(pv_loop_run *run)
{
    TIRX_EACH (i, run->cells) {
        pv_loop_cell *cell = &run->cells.items[i];
        tirx_dtype dtype = cell->root->view->dtype;
        cell->head = cell->closed ? cell->closed
                                  : unknown_of(run, cell->root->name, cell->keys, dtype.lanes, run->count,
                                               pv_lowest(dtype), pv_highest(dtype));
        pv_terms context = pv_context(run->m, dtype.lanes);
        pv_add_term(&context, run->count);
        cell->marker = run->m->probing ? NULL : pv_marker_new(run->m, &context);
    }
}

static pv_instance counting(sym_ref variable, sym_ref value)
{
    pv_instance instance = {0};
    pv_bind(&instance, variable, value);
    return instance;
}

/* A cell that is uninitialized before an iteration has been so since the start, or since the end of an iteration that
 * found it initialized, or since the end of the first. That names the cause without going back step by step. */
static void define_markers(pv_loop_run *run, const pv_state *stayed)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    sym_ref counter = run->loop->counter;
    sym_ref zero = sym_const(ctx, 0);
    TIRX_EACH (i, run->cells) {
        pv_loop_cell *cell = &run->cells.items[i];
        if (!cell->marker)
            continue;
        sym_ref definition = sym_and(ctx, sym_eq(ctx, run->count, zero), cell->initial.undefined);
        if (!sym_is_false(stayed->guard)) {
            sym_ref own = pv_replace(ctx, cell->marker->application, run->count, counter);
            sym_ref first = pv_flag(m, sym_and(ctx, sym_eq(ctx, counter, zero), cell->initial.undefined));
            sym_ref spoils =
                sym_and(ctx, stayed->guard, pv_replace(ctx, stayed->cells[cell->index].undefined, own, first));
            int lanes = cell->root->view->dtype.lanes;
            sym_ref when = unknown_of(run, "when", pv_context(m, 1), lanes, run->count, -1, counter->high);
            pv_instance then = counting(counter, when);
            /* Nor has the latest iteration put it right. */
            pv_instance latest = counting(counter, sym_offset(ctx, run->count, -1));
            sym_ref remains =
                pv_holds(ctx, &latest, pv_replace(ctx, stayed->cells[cell->index].undefined, own, sym_const(ctx, 1)));
            definition = sym_or(ctx, definition,
                                sym_and(ctx, sym_lt(ctx, when, run->count), pv_holds(ctx, &then, spoils), remains));
        }
        cell->marker->definition = definition;
    }
}

/* The state before iteration `count`. Inside the loop its markers stand for definitions that are not known yet. */
static pv_state state_before(const pv_loop_run *run, sym_ref count, bool is_inside)
{
    pv_machine *m = run->m;
    pv_state state = pv_state_copy(m, &run->entry);
    TIRX_EACH (i, run->cells) {
        const pv_loop_cell *cell = &run->cells.items[i];
        pv_value *value = &state.cells[cell->index];
        value->term = pv_replace(m->ctx, cell->head, run->count, count);
        if (cell->advance && !is_inside)
            pv_note_advance(run, cell, count, value->term);
        if (cell->marker)
            value->undefined =
                pv_replace(m->ctx, is_inside ? pv_is_set(m, cell->marker->application) : cell->marker->definition,
                           run->count, count);
    }
    return state;
}

static pv_state state_at(const pv_loop_run *run, const pv_state *state, sym_ref count)
{
    sym_ctx *ctx = run->m->ctx;
    pv_instance then = counting(run->loop->counter, count);
    pv_state result = pv_state_copy(run->m, state);
    result.guard = pv_holds(ctx, &then, state->guard);
    result.count = state->count < run->entry.count ? state->count : run->entry.count;
    for (size_t i = 0; i <= result.count; i++) {
        pv_value *value = i < result.count ? &result.cells[i] : &result.result;
        if (value->term) {
            value->term = pv_at(ctx, &then, value->term);
            value->undefined = pv_at(ctx, &then, value->undefined);
        }
    }
    return result;
}

/* An iteration is reached when the one before it ran to its end. Returns whether that rests on all the earlier. */
static bool define_reached(const pv_loop_run *run, sym_ref reached, sym_ref stays)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    sym_ref own = pv_replace(ctx, reached, run->count, run->loop->counter);
    sym_ref alone = pv_replace(ctx, stays, own, sym_const(ctx, 1));
    bool is_recursive = alone != stays && !pv_is_monotonic(run, alone);
    stays = is_recursive ? stays : alone;
    pv_instance previous = counting(run->loop->counter, sym_offset(ctx, run->count, -1));
    sym_ref follows = sym_or(ctx, sym_eq(ctx, run->count, sym_const(ctx, 0)), pv_holds(ctx, &previous, stays));
    pv_add_axiom(ctx, reached, sym_implies(ctx, run->entry.guard, sym_eq(ctx, reached, pv_flag(m, follows))));
    return is_recursive;
}

/* The first iteration in which the condition of a `while` fails, if that only compares the counter with a limit. Then
 * two roles' loops are seen to agree, and a cursor has a closed form in the loop around. Otherwise NULL. */
static sym_ref solve_condition(const pv_loop_run *run, sym_ref condition)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref counter = run->loop->counter;
    if (run->counted || run->has_exits || !run->m->slice.is_asynchronous || condition->kind != SYM_GE)
        return NULL;
    sym_ref step = sym_scale(ctx, sym_cofactor(ctx, condition->args[0], counter), -1);
    sym_ref room = sym_add(ctx, condition->args[0], sym_mul(ctx, step, counter));
    if (step->low <= 0 || pv_varies(run, step) || pv_varies(run, room) || room->high >= counter->high)
        return NULL;
    return sym_max(ctx, sym_offset(ctx, sym_div(ctx, room, step), 1), sym_const(ctx, 0));
}

/* Only what comes after the loop mentions the iteration that leaves it, so only there is the loop assumed to end. */
static pv_state leave_early(pv_loop_run *run, const pv_iteration *result, sym_ref is_reached)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    sym_ref solved = solve_condition(run, result->condition);
    sym_int most = run->counted ? run->count->high : run->loop->counter->high;
    sym_ref last = solved ? solved : unknown_of(run, "last", run->exit_keys, 1, NULL, 0, most);
    run->loop->trips = last;
    pv_instance then = counting(run->loop->counter, last);
    sym_ref leaves = sym_and(ctx, pv_replace(ctx, is_reached, run->count, last),
                             sym_not(ctx, pv_holds(ctx, &then, result->stayed.guard)));
    if (!solved)
        pv_add_axiom(ctx, last, sym_implies(ctx, run->entry.guard, leaves));
    pv_state returned = state_at(run, &result->returned, last);
    m->frame->returned = pv_join(m, &m->frame->returned, &returned, NULL);
    pv_state broken = state_at(run, &result->broken, last);
    pv_state finished = state_before(run, last, false);
    finished.guard = sym_and(ctx, finished.guard, sym_not(ctx, pv_in_range(run, last)));
    if (!run->counted && !run->has_exits) {
        finished.guard = broken.guard;
        return finished;
    }
    return pv_join(m, &finished, &broken, sym_not(ctx, pv_in_range(run, last)));
}

/* A count of what a thread does in all enters questions about the loop's own events, which may not rest on its ending.
 * So it gets trips that are the highest count if the loop goes on for ever, and else those of the code after it. */
static void allow_for_no_end(pv_loop_run *run, const pv_iteration *result, sym_ref is_reached)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref last = run->loop->trips;
    sym_ref trips = run->loop->trips = unknown_of(run, "trips", run->exit_keys, 1, NULL, 0, run->count->high);
    pv_instance then = counting(run->loop->counter, trips);
    sym_ref stops = sym_or(ctx, sym_eq(ctx, trips, sym_const(ctx, run->count->high)),
                           sym_not(ctx, pv_holds(ctx, &then, result->stayed.guard)));
    pv_add_axiom(
        ctx, trips,
        sym_implies(ctx, run->entry.guard, sym_and(ctx, pv_replace(ctx, is_reached, run->count, trips), stops)));
    if (run->m->slice.is_asynchronous)
        pv_add_axiom(ctx, last, sym_implies(ctx, run->entry.guard, sym_eq(ctx, last, trips)));
}

/* Data that at most decide a branch, in an array or in a scratch register that each iteration overwrites, are not worth
 * a search for invariants. */
static bool is_mere_data(const pv_loop_run *run, const pv_loop_cell *cell, sym_ref next)
{
    if (cell->root->feeds == PV_FEEDS_ADDRESS)
        return false;
    sym_refs unknowns = {0};
    sym_collect(run->m->ctx, next, SYM_APP, &unknowns);
    bool is_scratch = unknowns.count && cell->root->view->dtype.code == TIRX_UINT;
    TIRX_EACH (i, unknowns)
        is_scratch &= unknowns.items[i]->func != cell->head->func;
    free(unknowns.items);
    return is_scratch || cell->root->cell_count > 1;
}

static void record_recurrence(const pv_loop_run *run, const pv_iteration *result, sym_ref is_reached, sym_ref reach)
{
    const pv_state *stayed = &result->stayed;
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    pv_recurrence recurrence = {.loop = run->loop,
                                .count = run->count,
                                .entered = run->entry.guard,
                                .goes_on = sym_and(ctx, result->condition, pv_in_range(run, run->loop->counter)),
                                .reach = reach,
                                .continues = stayed->guard};
    recurrence.reached = sym_and(ctx, run->entry.guard, is_reached);
    if (run->counted) {
        recurrence.index = pv_loop_index(run, run->count);
        recurrence.begin = run->begin;
        recurrence.end = run->end;
        sym_ref follows =
            sym_or(ctx, sym_eq(ctx, run->count, sym_const(ctx, 0)), pv_in_range(run, sym_offset(ctx, run->count, -1)));
        recurrence.reached = sym_and(ctx, recurrence.reached, follows);
    }
    TIRX_EACH (i, run->cells) {
        const pv_loop_cell *cell = &run->cells.items[i];
        tirx_dtype dtype = cell->root->view->dtype;
        if (cell->closed || !cell->root->feeds || tirx_dtype_is_float(dtype) || dtype.lanes > 1)
            continue;
        sym_ref next = sym_is_false(stayed->guard) ? cell->initial.term : stayed->cells[cell->index].term;
        if (!is_mere_data(run, cell, next))
            TIRX_ARENA_PUSH(m->arena, recurrence.carried,
                            (pv_carried){cell->head, cell->initial.term, next, cell->root->cell_count > 1});
    }
    if ((recurrence.carried.count || reach) && !m->probing)
        TIRX_ARENA_PUSH(m->arena, m->model->recurrences, recurrence);
}

/* A loop that counts nothing and only asks the same of memory again waits for another thread. */
static void check_spin(const pv_loop_run *run, size_t polls, size_t updates)
{
    pv_machine *m = run->m;
    bool spins = !run->counted && !run->spin.loads && m->polls > polls && m->updates == updates;
    TIRX_EACH (i, run->cells)
        spins &= !run->cells.items[i].closed || !run->cells.items[i].root->feeds;
    if (spins)
        pv_forbid(m, TIRX_RULE_UNSUPPORTED, run->stmt, sym_bool(m->ctx, true), "this wait for another thread ends");
}

/* A loop that waits for other threads may not be assumed to end: what it waits for would then be taken to come. */
static void check_ending(pv_loop_run *run, const pv_iteration *result, sym_ref is_reached, size_t waits)
{
    pv_machine *m = run->m;
    if (run->counted || run->spin.loads || m->probing)
        return;
    if (m->waits == waits && !run->ends_on_a_poll) {
        pv_state_assumption(m->model, "every `while` loop ends");
        if (!solve_condition(run, result->condition))
            allow_for_no_end(run, result, is_reached);
        return;
    }
    pv_state here = m->state;
    m->state.guard = result->stayed.guard;
    m->loop = run->loop;
    pv_forbid(m, TIRX_RULE_DEADLOCK, run->stmt, sym_le(m->ctx, sym_const(m->ctx, PV_MAX_TRIPS / 2), run->loop->counter),
              "this loop, which waits for other threads, ends");
    m->loop = run->loop->parent;
    m->state = here;
}

void pv_summarize_loop(pv_loop_run *run)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    sym_ref counter = run->loop->counter;
    size_t departures = m->departures;
    sym_ref reached = run->has_exits || !run->counted ? unknown_of(run, "reached", run->exit_keys, 1, run->count, 0, 1)
                                                      : sym_const(ctx, 1);
    sym_ref is_reached = pv_is_set(m, reached);
    make_heads(run);
    if (!m->probing)
        TIRX_ARENA_PUSH(m->arena, m->model->loops, run->loop);
    pv_state first = state_before(run, counter, true);
    pv_enter_loop(run, pv_replace(ctx, is_reached, run->count, counter));
    m->state.cells = first.cells;
    size_t polls = m->polls;
    size_t updates = m->updates;
    size_t waits = m->waits;
    pv_iteration result = pv_run_iteration(run, counter);
    check_spin(run, polls, updates);
    m->polls = run->spin.loads ? polls : m->polls;
    pv_leave_loop(run);
    run->loop->runs = result.runs;
    run->loop->continues = result.stayed.guard;
    run->loop->may_stop_midway = run->has_exits || result.acts_in_condition;
    if (!run->has_exits && departures != m->departures)
        pv_give_up(m, run->stmt, "the ways out of this loop could not be found");
    define_markers(run, &result.stayed);
    bool is_recursive = !sym_is_const(reached) && define_reached(run, reached, result.stayed.guard);
    record_recurrence(run, &result, is_reached, is_recursive ? reached : NULL);
    if (sym_is_const(reached)) {
        pv_resume(m, state_before(run, run->trips, false));
        return;
    }
    pv_state after = leave_early(run, &result, is_reached);
    if (departures == m->departures && !sym_is_false(after.guard))
        after.guard = run->entry.guard;
    check_ending(run, &result, is_reached, waits);
    pv_resume(m, after);
    if (run->spin.loads)
        pv_record_spin(run);
}
