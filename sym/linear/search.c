/* The search. It decides only what the current point makes it decide: a disjunction that the point violates, and then a
 * split of a fraction. So most of a large formula is never looked into, and models stay near zero. */
#include "linear.h"

#include <stdlib.h>

sym_linear_solver *sym_linear_open(sym_ctx *ctx)
{
    lin_solver *s = tirx_alloc(1, sizeof *s);
    s->ctx = ctx;
    s->proof.arena = &s->arena;
    s->bump = 1 << 10;
    return s;
}

void sym_linear_close(sym_linear_solver *s)
{
    s->ctx->work += (uint64_t)s->steps / SYM_LINEAR_STEPS_PER_WORK;
    tirx_map_free(&s->by_atom);
    tirx_map_free(&s->by_formula);
    tirx_map_free(&s->by_hash);
    tirx_arena_free(&s->arena);
    free(s);
}

static bool holds(lin_solver *s, lin_literal literal);

static bool gate_holds(lin_solver *s, lin_gate gate)
{
    TIRX_EACH (i, gate)
        if (holds(s, gate.items[i]) == gate.is_choice)
            return gate.is_choice;
    return !gate.is_choice;
}

/* Whether a literal is true, or is open and holds at the current point. */
static bool holds(lin_solver *s, lin_literal literal)
{
    lin_state *state = lin_state_of(s, literal);
    s->steps++;
    if (state->truth)
        return lin_truth(s, literal) > 0;
    if (state->quantity) {
        lin_evaluate(s, state->quantity);
        sym_int excess = state->quantity->whole - lin_least(s, literal) + lin_is_negative(literal);
        if (state->quantity->fraction && sym_magnitude(excess) <= INT64_MAX)
            excess = excess * LIN_ONE + state->quantity->fraction;
        return lin_is_negative(literal) ? excess <= 0 : excess >= 0;
    }
    if (state->judged != s->decisions) {
        state->judged = s->decisions;
        state->holds = gate_holds(s, state->gate);
    }
    return state->holds;
}

/* Of the ways to meet a violated disjunction, the one that was most involved in recent conflicts. */
static bool find_choice(lin_solver *s, lin_literal *best)
{
    bool is_found = false;
    s->decisions++;
    s->steps += (int64_t)s->choices.count / 4;
    TIRX_EACH (i, s->choices) {
        const lin_state *choice = lin_state_of(s, s->choices.items[i]);
        if (choice->truth <= 0 || gate_holds(s, choice->gate))
            continue;
        TIRX_EACH (j, choice->gate) {
            const lin_state *way = lin_state_of(s, choice->gate.items[j]);
            if (way->truth == 0 && (!is_found || way->activity > lin_state_of(s, *best)->activity)) {
                *best = choice->gate.items[j];
                is_found = true;
            }
        }
    }
    return is_found;
}

static lin_clause *find_conflict(lin_solver *s)
{
    lin_clause *conflict = lin_propagate(s);
    while (!conflict && s->bounded < s->trail.count && !s->has_failed)
        lin_apply_bound(s, &s->trail.items[s->bounded++]);
    return conflict ? conflict : lin_find_point(s);
}

static bool must_stop(const lin_solver *s)
{
    return s->has_failed || s->proof.is_broken || s->steps >= s->last_step;
}

sym_answer sym_linear_check(sym_linear_solver *s, int64_t steps)
{
    s->last_step = s->steps + steps;
    while (!s->proof.is_refuted && !must_stop(s)) {
        lin_literal next = 0;
        lin_clause *conflict = find_conflict(s);
        if (must_stop(s))
            break;
        if (conflict)
            lin_learn(s, conflict);
        else if (!find_choice(s, &next) && !lin_find_split(s, &next))
            return s->has_failed ? SYM_UNKNOWN : SYM_SAT;
        else if (!s->has_failed && lin_truth(s, next) == 0)
            lin_decide(s, next);
    }
    /* A conflict that was cut short is forgotten, so the solver cannot go on. */
    bool is_refuted = s->proof.is_refuted && !s->has_failed;
    s->has_failed = !is_refuted;
    return is_refuted ? SYM_UNSAT : SYM_UNKNOWN;
}

bool sym_linear_value_of(sym_linear_solver *s, sym_ref atom, sym_int *value)
{
    lin_quantity *variable = tirx_map_get(&s->by_atom, atom);
    if (variable) {
        lin_evaluate(s, variable);
        *value = variable->whole;
    }
    return variable != NULL;
}
