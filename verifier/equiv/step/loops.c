/* Loops. One that both sides have is proved by induction: they enter a typical iteration with equal roots, and must
 * leave it so, and go on to the next alike. One of constant length that the other side lacks is unrolled. */
#include "step.h"

#include <string.h>

enum { MAX_COPIES = 4096 };

static bool is_unordered(const tirx_node *stmt)
{
    const tirx_for *loop = tirx_as_for(stmt);
    return loop && (loop->kind == TIRX_FOR_PARALLEL || loop->kind == TIRX_FOR_VECTORIZED);
}

static const tirx_node *body_of(const tirx_node *stmt)
{
    return tirx_as_for(stmt) ? tirx_as_for(stmt)->body : tirx_as_while(stmt)->body;
}

static void require_next_fits(st_machine *m, const tirx_node *stmt, const st_counting *counting, sym_ref index,
                              sym_ref step)
{
    st_use_taint(m, stmt, counting->step_taint);
    if (counting->dtype.code == TIRX_INT)
        st_fit(m, stmt, sym_add(m->ctx, index, step), counting->dtype);
}

/* Runs the body, and leaves the guard at the paths that go on to the next iteration. */
static void iterate(st_machine *m, const tirx_node *stmt, st_exits *exits)
{
    st_exits *outer = m->exits;
    m->exits = exits;
    exits->continued = sym_bool(m->ctx, false);
    sym_ref guard = m->guard, broken = exits->broken;
    size_t departures = m->departures;
    st_execute(m, body_of(stmt));
    m->guard =
        exits->broken == broken && m->departures == departures ? guard : sym_or(m->ctx, m->guard, exits->continued);
    m->exits = outer;
}

/* An unordered loop of AFTER's needs its like in BEFORE, whose safety says that its iterations do not race. */
static bool should_unroll(st_machine *m, const tirx_node *stmt, sym_int trips)
{
    bool has_twin = tirx_map_get(&m->surveys[EQ_AFTER - m->side].loops, st_loop_key(stmt)) != NULL;
    if (trips < 0 || trips > MAX_COPIES / (sym_int)m->copies || trips <= 1)
        return trips == 0 || trips == 1;
    if (is_unordered(stmt) && (m->side == EQ_AFTER || has_twin))
        return false;
    m->hopes.unrolling |= has_twin;
    m->hopes.rolling |= !has_twin;
    return m->strategy.unrolls == ST_UNROLL_ALL || (m->strategy.unrolls == ST_UNROLL_UNMATCHED && !has_twin);
}

static void unroll(st_machine *m, const tirx_for *loop, const st_counting *counting, sym_int trips)
{
    sym_ctx *ctx = m->ctx;
    sym_ref guard = m->guard;
    size_t jumps = m->jumps, departures = m->departures, copies = m->copies;
    st_exits exits = {.broken = sym_bool(ctx, false)};
    sym_ref runs = sym_lt(ctx, counting->begin, counting->end);
    if (trips && !sym_is_true(runs) && !(m->strategy.prunes && st_holds(m, guard, runs, NULL))) {
        exits.broken = sym_and(ctx, guard, sym_not(ctx, runs));
        m->guard = sym_and(ctx, guard, runs);
    }
    m->copies *= trips ? (size_t)trips : 1;
    for (sym_int trip = 0; trip < trips && !st_is_over(m); trip++) {
        sym_ref index = sym_add(ctx, counting->begin, sym_scale(ctx, counting->step, trip));
        st_define(m, loop->var, (st_value){.term = index});
        iterate(m, &loop->base, &exits);
        require_next_fits(m, &loop->base, counting, index, counting->step);
    }
    m->copies = copies;
    m->jumps = jumps + (m->departures - departures);
    m->guard = m->departures == departures ? guard : sym_or(ctx, m->guard, exits.broken);
}

/* The test at the head of an iteration. Returns the value of the variable. */
static sym_ref begin_iteration(st_machine *m, const tirx_node *stmt, const st_counting *counting)
{
    sym_ctx *ctx = m->ctx;
    const tirx_for *loop = tirx_as_for(stmt);
    if (!loop) {
        sym_ref holds = st_evaluate_condition(m, tirx_as_while(stmt)->condition);
        m->guard = sym_and(ctx, m->guard, holds);
        return NULL;
    }
    sym_ref index = st_index_at(ctx, counting, counting->counter);
    sym_ref end = counting->reads_end_again ? st_use_bound(m, loop->end, counting->dtype) : counting->end;
    sym_ref runs = sym_lt(ctx, index, end);
    if (!counting->is_counted && !counting->is_free)
        runs = sym_and(ctx, runs, sym_le(ctx, counting->begin, index));
    m->guard = sym_and(ctx, m->guard, st_adopt(m, &m->conditions, runs));
    st_define(m, loop->var, (st_value){.term = index});
    return index;
}

/* Both must go on to the next iteration on the same paths, and by the same step. */
static void end_iteration(st_machine *m, const tirx_node *stmt, const st_counting *counting, sym_ref index,
                          st_meeting *meeting)
{
    sym_ctx *ctx = m->ctx;
    const tirx_for *loop = tirx_as_for(stmt);
    sym_ref step = loop && counting->reads_step_again ? st_use_bound(m, loop->step, counting->dtype) : counting->step;
    if (loop)
        require_next_fits(m, stmt, counting, index, step);
    if (meeting && m->side == EQ_BEFORE) {
        meeting->goes_on = m->guard;
        meeting->last_step = step;
    } else if (meeting && !(st_proves(m, m->guard, meeting->goes_on) && st_proves(m, meeting->goes_on, m->guard) &&
                            (!counting->is_free || st_proves(m, m->guard, sym_eq(ctx, step, meeting->last_step))))) {
        st_fail(m, stmt, meeting->node, "could not prove that this loop ends when the other function's does");
    }
}

static bool is_idle(const st_effects *effects)
{
    TIRX_EACH (i, effects->written)
        if (effects->written.items[i]->is_visible || !effects->written.items[i]->var)
            return false;
    return !effects->has_events;
}

typedef struct {
    const tirx_node *stmt;
    const st_effects *effects;
} sought;

/* Whether BEFORE's idle loop seems to be this one, rather than one that AFTER has dropped. */
static bool resembles(const st_meeting *meeting, const void *data)
{
    const sought *own = data;
    bool keeps_a_root = false;
    TIRX_EACH (i, meeting->cuts) {
        const st_root *root = meeting->cuts.items[i].root;
        TIRX_EACH (j, own->effects->written)
            keeps_a_root |= root->partner == own->effects->written.items[j] ||
                            strcmp(root->name, own->effects->written.items[j]->name) == 0;
    }
    return keeps_a_root || (!meeting->cuts.count && !own->effects->written.count &&
                            st_loop_key(meeting->node) == st_loop_key(own->stmt));
}

/* NULL for a loop that changes nothing that matters, surely ends, and has no like in BEFORE. */
static st_meeting *find_twin(st_machine *m, const tirx_node *stmt, const st_effects *effects, st_counting *counting)
{
    size_t position = m->position;
    const st_meeting *next = st_skip_idle(m, m->end, resembles, &(sought){stmt, effects});
    bool is_found = next && next->kind == ST_LOOP && next->is_idle == is_idle(effects);
    if (!is_found && is_idle(effects)) {
        m->position = position;
        bool has_any = position < m->end && m->trace.items[position]->is_idle;
        if (!has_any && counting->begin && !counting->is_free && !is_unordered(stmt))
            return NULL;
    }
    st_meeting *meeting = st_meet(m, ST_LOOP, stmt);
    m->hopes.pruning |= meeting && meeting->node->kind != stmt->kind;
    if (meeting && is_unordered(stmt) && !meeting->is_unordered)
        st_fail(m, stmt, meeting->node, "could not prove that the iterations of this loop are independent");
    if (meeting && !st_count_alike(m, counting, &meeting->counting))
        st_fail(m, stmt, meeting->node,
                "could not prove that this loop has as many iterations as the other function's");
    return meeting;
}

static void induct(st_machine *m, const tirx_node *stmt, st_counting counting)
{
    st_effects effects = st_effects_of(m, stmt);
    st_meeting *meeting = m->side == EQ_BEFORE ? st_meet(m, ST_LOOP, stmt) : find_twin(m, stmt, &effects, &counting);
    if (m->gap.reason)
        return;
    st_meeting *own = m->side == EQ_BEFORE ? meeting : NULL;
    if (counting.begin)
        counting.counter = meeting && m->side == EQ_AFTER ? meeting->counting.counter
                                                          : st_new_counter(m, tirx_as_for(stmt), &counting);
    if (own) {
        own->counting = counting;
        own->is_unordered = is_unordered(stmt);
    }
    sym_ref guard = m->guard;
    size_t jumps = m->jumps, departures = m->departures, end = m->end, events = m->events;
    m->guard = meeting ? meeting->guard : guard;
    m->end = meeting ? m->end : m->position;
    st_note_scope(m, true, false, is_unordered(stmt));
    st_enter_scope(m, &effects.written, meeting, is_unordered(stmt));
    sym_ref index = begin_iteration(m, stmt, &counting);
    st_exits exits = {.broken = sym_bool(m->ctx, false)};
    iterate(m, stmt, &exits);
    if (is_unordered(stmt) && m->side == EQ_AFTER && (!sym_is_false(exits.broken) || m->departures != departures))
        st_fail(m, stmt, NULL, "leaving an unordered loop early is not modelled");
    end_iteration(m, stmt, &counting, index, meeting);
    if (own)
        own->is_idle = is_idle(&effects) && m->events == events;
    if (meeting)
        st_part(m, meeting);
    else
        m->end = end;
    st_leave_scope(m, &effects.written, meeting, is_unordered(stmt));
    st_note_scope(m, false, false, false);
    m->jumps = jumps + (m->departures - departures);
    m->guard = m->departures == departures ? guard : st_still_here(m, guard, &effects.written);
}

static bool never_starts(st_machine *m, const tirx_while *loop)
{
    if (tirx_as_int_imm(loop->condition))
        return !tirx_as_int_imm(loop->condition)->value;
    return m->strategy.prunes && loop->condition->effect != TIRX_CHANGES_STATE &&
           st_holds(m, m->guard, sym_not(m->ctx, st_evaluate_condition(m, loop->condition)), NULL);
}

void st_execute_loop(st_machine *m, const tirx_node *stmt)
{
    const tirx_for *loop = tirx_as_for(stmt);
    st_counting counting = loop ? st_read_counting(m, loop) : (st_counting){0};
    sym_int trips = loop ? st_count_trips(m, &counting) : -1;
    if ((!loop && never_starts(m, tirx_as_while(stmt))) || st_is_over(m))
        return;
    if (loop && should_unroll(m, stmt, trips))
        unroll(m, loop, &counting, trips);
    else
        induct(m, stmt, counting);
}
