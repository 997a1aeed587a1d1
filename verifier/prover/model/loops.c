/* Running loops. A trial run shows how an iteration changes the scalars. A short loop that shifts or halves is then
 * unrolled in full, and any other goes to summaries.c. */
#include "loops.h"

/* Each level of nesting doubles the trial runs. */
enum { MAX_TRIAL_DEPTH = 7, MAX_COPIES = 1100 };

sym_ref pv_loop_index(const pv_loop_run *run, sym_ref count)
{
    return sym_add(run->m->ctx, run->begin, sym_mul(run->m->ctx, count, run->step));
}

sym_ref pv_in_range(const pv_loop_run *run, sym_ref count)
{
    sym_ctx *ctx = run->m->ctx;
    if (!run->counted)
        return sym_bool(ctx, true);
    sym_ref is_below = sym_lt(ctx, pv_loop_index(run, count), run->end);
    return run->step->low >= 0 ? is_below : sym_and(ctx, is_below, sym_lt(ctx, run->begin, run->end));
}

bool pv_is_monotonic(const pv_loop_run *run, sym_ref formula)
{
    sym_ctx *ctx = run->m->ctx;
    sym_ref counter = run->loop->counter;
    pv_instance next = {0};
    pv_bind(&next, counter, sym_offset(ctx, counter, 1));
    sym_ref resumes = sym_and(ctx, run->entry.guard, sym_not(ctx, formula), pv_holds(ctx, &next, formula));
    return !run->m->probing && sym_solve(ctx, resumes, SYM_QUICK, NULL) == SYM_UNSAT;
}

/* CUDA reads a bound again after each iteration, and those reads can race. The CPU back ends differ on that, so only
 * a bound that keeps its value means one thing. */
static void read_again(const pv_loop_run *run, const tirx_node *bound, sym_ref value)
{
    pv_machine *m = run->m;
    if (m->probing || !pv_reads_written(&m->slice, bound, m->launch ? m->launch->node : run->stmt))
        return;
    sym_ref again = pv_evaluate_index(m, bound);
    if (pv_reads_written(&m->slice, bound, run->stmt))
        pv_forbid(
            m, TIRX_RULE_UNSUPPORTED, run->stmt, sym_ne(m->ctx, again, value),
            "this loop leaves its bounds alone, which CUDA reads each time and LLVM once: bind them to names first");
}

static void end_iteration(pv_loop_run *run, sym_ref count)
{
    pv_machine *m = run->m;
    if (m->trial && m->trial->stmt == run->stmt && m->trial->at_loop_end && m->launch)
        pv_synchronize(m, run->stmt, PV_BLOCK, true, NULL);
    if (!run->counted)
        return;
    sym_ref next = sym_add(m->ctx, pv_loop_index(run, count), run->step);
    pv_forbid(m, TIRX_RULE_INDEX_OVERFLOW, run->stmt,
              sym_lt(m->ctx, sym_const(m->ctx, pv_highest(tirx_dtype_of(run->counted->var))), next),
              "the loop variable stays within its type");
    read_again(run, run->counted->step, run->step);
    read_again(run, run->counted->end, run->end);
}

pv_iteration pv_run_iteration(pv_loop_run *run, sym_ref count)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    pv_iteration result = {.condition = sym_bool(ctx, true), .runs = m->state.guard};
    size_t actions = m->actions;
    pv_loop_exits exits = {pv_unreachable(m), pv_unreachable(m)};
    pv_loop_exits *outer_exits = m->exits;
    pv_state returned = m->frame->returned;
    m->frame->returned = pv_unreachable(m);
    if (run->counted) {
        pv_define(m, run->counted->var, pv_defined(m, pv_loop_index(run, count)));
    } else {
        result.condition = pv_evaluate_condition(m, tirx_as_while(run->stmt)->condition);
        exits.broken = pv_state_copy(m, &m->state);
        exits.broken.guard = sym_and(ctx, m->state.guard, sym_not(ctx, result.condition));
        /* If the condition alone ends the loop, and for good, it alone says whether the body runs. */
        bool is_enough = !sym_is_const(count) && !run->has_exits && !sym_is_false(m->state.guard) &&
                         pv_is_monotonic(run, result.condition);
        m->state.guard = sym_and(ctx, is_enough ? run->entry.guard : m->state.guard, result.condition);
    }
    sym_ref guard = m->state.guard;
    result.acts_in_condition = actions != m->actions;
    result.runs = result.acts_in_condition ? result.runs : guard;
    size_t departures = m->departures;
    m->exits = &exits;
    pv_execute(m, run->body);
    m->exits = outer_exits;
    pv_state stayed = pv_join(m, &exits.continued, &m->state, NULL);
    if (departures == m->departures && !pv_effects_of(&m->slice, run->stmt)->breaks && !sym_is_false(stayed.guard))
        stayed.guard = guard;
    pv_resume(m, stayed);
    end_iteration(run, count);
    result.stayed = m->state;
    result.broken = exits.broken;
    result.returned = m->frame->returned;
    m->frame->returned = returned;
    return result;
}

static void unroll(pv_loop_run *run, size_t trips)
{
    pv_machine *m = run->m;
    size_t departures = m->departures;
    size_t copies = m->copies;
    pv_state broken = pv_unreachable(m);
    m->copies *= trips;
    /* A `while` tests its condition once more. */
    for (size_t i = 0; i < trips + !run->counted && !sym_is_false(m->state.guard); i++) {
        pv_iteration result = pv_run_iteration(run, sym_const(m->ctx, (sym_int)i));
        broken = pv_join(m, &broken, &result.broken, NULL);
        m->frame->returned = pv_join(m, &m->frame->returned, &result.returned, NULL);
    }
    m->copies = copies;
    if (!run->counted && !sym_is_false(m->state.guard) &&
        sym_solve(m->ctx, m->state.guard, SYM_THOROUGH, NULL) != SYM_UNSAT)
        pv_give_up(m, run->stmt, "this loop could not be unrolled in full");
    pv_state after = run->counted ? pv_join(m, &broken, &m->state, NULL) : broken;
    if (departures == m->departures && !sym_is_false(after.guard))
        after.guard = run->entry.guard;
    pv_resume(m, after);
}

void pv_enter_loop(pv_loop_run *run, sym_ref guard)
{
    pv_machine *m = run->m;
    m->state = pv_state_copy(m, &run->entry);
    m->state.guard = sym_and(m->ctx, run->entry.guard, guard, pv_in_range(run, run->loop->counter));
    m->loop = run->loop;
    pv_forget_writes(m, run->stmt);
}

void pv_leave_loop(pv_loop_run *run)
{
    run->m->loop = run->loop->parent;
    pv_forget_writes(run->m, run->stmt);
}

static void try_iteration(pv_loop_run *run)
{
    pv_machine *m = run->m;
    size_t departures = m->departures;
    size_t first_wish = m->wants_const.count;
    size_t landmarks = m->landmarks.count;
    size_t actions = m->actions;
    pv_poll earlier = m->poll;
    size_t first_atomic = m->atomics.count;
    run->exposures = m->exposures;
    run->first_function = sym_func_new(m->ctx, "trial", 0, 0, 0, 0)->id;
    m->probing++;
    pv_enter_loop(run, sym_bool(m->ctx, true));
    TIRX_EACH (i, run->cells) {
        pv_loop_cell *cell = &run->cells.items[i];
        cell->placeholder = pv_fresh(m, cell->root->name, cell->root->view->dtype, NULL);
        m->state.cells[cell->index] = pv_defined(m, cell->placeholder);
    }
    pv_iteration result = pv_run_iteration(run, run->loop->counter);
    pv_leave_loop(run);
    m->probing--;
    m->landmarks.count = landmarks;
    run->has_exits |= departures != m->departures;
    m->departures = departures;
    run->condition = result.condition;
    run->stays = pv_conjuncts_beyond(m->ctx, result.stayed.guard, run->entry.guard);
    TIRX_EACH (i, run->cells) {
        pv_loop_cell *cell = &run->cells.items[i];
        cell->next = sym_is_false(result.stayed.guard) ? cell->placeholder : result.stayed.cells[cell->index].term;
    }
    for (size_t i = first_wish; i < m->wants_const.count; i++)
        run->prefers_unrolling |= pv_varies(run, m->wants_const.items[i]);
    if (!m->probing)
        m->wants_const.count = first_wish;
    pv_resume(m, pv_state_copy(m, &run->entry));
    run->ends_on_a_poll = pv_ends_on_a_poll(run, first_atomic);
    if (!m->probing)
        m->atomics.count = first_atomic;
    run->spin = pv_find_spin(run, &earlier, actions);
    pv_find_closed_forms(run);
    pv_find_keys(run);
}

/* False if the body never runs. */
static bool read_bounds(pv_loop_run *run)
{
    pv_machine *m = run->m;
    sym_ctx *ctx = m->ctx;
    const tirx_for *loop = run->counted;
    if (pv_effects_of(&m->slice, loop->end)->written.count || pv_effects_of(&m->slice, loop->step)->written.count) {
        pv_give_up(m, run->stmt, "a bound that writes memory is not modelled: bind it to a name first");
        return false;
    }
    run->begin = pv_evaluate_index(m, loop->begin);
    run->end = pv_use(m, loop->end, pv_evaluate_passive(m, loop->end, PV_FEEDS_ADDRESS));
    run->step = pv_use(m, loop->step, pv_evaluate_passive(m, loop->step, PV_FEEDS_ADDRESS));
    sym_ref zero = sym_const(ctx, 0);
    sym_ref distance = sym_sub(ctx, run->end, run->begin);
    pv_forbid(m, TIRX_RULE_INDEX_OVERFLOW, run->stmt,
              sym_and(ctx, sym_lt(ctx, zero, distance), sym_le(ctx, run->step, zero)),
              "the step of this loop is positive");
    if (run->step->high <= 0 || distance->high <= 0)
        return false;
    sym_ref trips = sym_offset(ctx, sym_div(ctx, sym_offset(ctx, distance, -1), run->step), 1);
    bool is_exact = distance->low >= 0 && run->step->low > 0;
    run->trips = is_exact ? trips : sym_ite(ctx, sym_lt(ctx, zero, distance), trips, zero);
    pv_prefer_const(m, run->step);
    return run->trips->high > 0;
}

static void prepare(pv_loop_run *run)
{
    pv_machine *m = run->m;
    sym_int trips = run->counted ? run->trips->high : PV_MAX_TRIPS;
    const char *name = run->counted ? tirx_as_var(run->counted->var)->name : "iteration";
    run->count = sym_var(m->ctx, name, 0, trips);
    run->loop = TIRX_ARENA_NEW(m->arena, pv_loop, 1);
    *run->loop = (pv_loop){.parent = m->loop,
                           .node = run->stmt,
                           .counter = sym_var(m->ctx, name, 0, trips - 1),
                           .count = run->count,
                           .trips = run->trips,
                           .entered = run->entry.guard,
                           .depth = m->loop ? m->loop->depth + 1 : 1,
                           .is_unordered = run->counted && (run->counted->kind == TIRX_FOR_PARALLEL ||
                                                            run->counted->kind == TIRX_FOR_VECTORIZED)};
    pv_add_blocks(&run->exit_keys, m->launch);
    pv_add_threads(&run->exit_keys, m->launch);
    TIRX_EACH (i, m->cell_roots) {
        const pv_root *root = m->cell_roots.items[i];
        if (pv_may_write(&m->slice, run->stmt, root->var))
            TIRX_ARENA_PUSH(
                m->arena, run->cells,
                (pv_loop_cell){.index = i, .root = root, .initial = m->state.cells[i], .keys = run->exit_keys});
    }
}

static bool rests_on_an_election(const pv_loop_run *run)
{
    const pv_machine *m = run->m;
    sym_ref elected = m->launch && run->stays && run->has_exits ? m->launch->elected : NULL;
    bool rests = elected && sym_depends(m->ctx, run->stays, &elected, 1);
    for (size_t i = 0; elected && i < run->cells.count; i++)
        rests |= sym_depends(m->ctx, run->cells.items[i].next, &elected, 1);
    return rests;
}

void pv_execute_loop(pv_machine *m, const tirx_node *stmt)
{
    pv_loop_run run = {.m = m, .stmt = stmt, .counted = tirx_as_for(stmt)};
    run.body = run.counted ? run.counted->body : tirx_as_while(stmt)->body;
    if (m->loop && m->loop->depth >= MAX_LOOP_DEPTH)
        pv_give_up(m, stmt, "loops nested more than %d deep are not modelled", MAX_LOOP_DEPTH);
    if ((run.counted && !read_bounds(&run)) || sym_is_false(m->state.guard))
        return;
    run.entry = pv_state_copy(m, &m->state);
    if (run.counted && sym_is_const(run.trips) && run.trips->constant == 1) {
        unroll(&run, 1);
        return;
    }
    prepare(&run);
    const pv_effects *effects = pv_effects_of(&m->slice, stmt);
    bool is_short = run.counted && run.trips->high <= MAX_UNROLLED_TRIPS;
    bool needs_trial = !run.counted || run.cells.count || effects->breaks || effects->leaves || is_short;
    run.has_exits = effects->breaks;
    if (needs_trial && m->probing < MAX_TRIAL_DEPTH)
        try_iteration(&run);
    else
        run.has_exits |= effects->leaves;
    if (run.has_exits && run.loop->is_unordered)
        pv_give_up(m, stmt, "leaving a parallel or vectorized loop early is not modelled");
    if (m->model->unsupported)
        return;
    size_t trips = run.stays && !run.loop->is_unordered && !run.spin.loads ? pv_unrolled_trips(&run) : 0;
    if (trips && trips * m->copies <= MAX_COPIES) {
        unroll(&run, trips);
        return;
    }
    bool needed_whole_warps = m->needs_whole_warps;
    m->needs_whole_warps |= rests_on_an_election(&run);
    pv_summarize_loop(&run);
    m->needs_whole_warps = needed_whole_warps;
}
