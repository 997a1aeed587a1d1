/* The trail of literals: unit propagation with two watched literals, and learning from conflicts. */
#include "linear.h"

static void assign(lin_solver *s, lin_literal literal, lin_clause *reason)
{
    lin_state *state = lin_state_of(s, literal);
    state->truth = lin_is_negative(literal) ? -1 : 1;
    state->level = (uint32_t)s->levels.count;
    state->reason = reason;
    TIRX_ARENA_PUSH(&s->arena, s->trail, (lin_assignment){.literal = literal});
    /* Later steps take it for granted. */
    if (!s->levels.count && reason && reason->count > 1)
        lin_resolve(&s->proof, &literal, 1, &reason, 1);
}

static void watch(lin_solver *s, lin_literal literal, lin_clause *clause)
{
    TIRX_ARENA_PUSH(&s->arena, lin_state_of(s, literal)->watchers[lin_is_negative(literal)], clause);
}

static void swap_literals(lin_clause *clause, size_t a, size_t b)
{
    lin_literal first = clause->items[a];
    clause->items[a] = clause->items[b];
    clause->items[b] = first;
}

static void watch_first_two(lin_solver *s, lin_clause *clause)
{
    for (size_t i = 0; clause->count > 1 && i < 2; i++)
        watch(s, clause->items[i], clause);
}

void lin_add_clause(lin_solver *s, lin_clause *clause)
{
    size_t open = 0;
    TIRX_EACH (i, *clause) {
        if (lin_truth(s, clause->items[i]) > 0 && lin_state_of(s, clause->items[i])->level == 0)
            return;
        if (lin_truth(s, clause->items[i]) >= 0)
            swap_literals(clause, i, open++);
    }
    if (open > 1)
        watch_first_two(s, clause);
    else if (open == 0)
        lin_resolve(&s->proof, NULL, 0, &clause, 1);
    else if (lin_truth(s, clause->items[0]) == 0)
        assign(s, clause->items[0], clause);
}

void lin_decide(lin_solver *s, lin_literal literal)
{
    TIRX_ARENA_PUSH(&s->arena, s->levels, s->trail.count);
    assign(s, literal, NULL);
}

void lin_backtrack(lin_solver *s, size_t level)
{
    if (level >= s->levels.count)
        return;
    size_t end = s->levels.items[level];
    while (s->trail.count > end) {
        const lin_assignment *last = &s->trail.items[--s->trail.count];
        if (s->trail.count < s->bounded)
            lin_undo_bound(s, last);
        lin_state_of(s, last->literal)->truth = 0;
    }
    s->levels.count = level;
    s->propagated = s->propagated < end ? s->propagated : end;
    s->bounded = s->bounded < end ? s->bounded : end;
}

/* Whether `clause` has found another literal to watch than its second. */
static bool move_watch(lin_solver *s, lin_clause *clause)
{
    for (size_t i = 2; i < clause->count; i++) {
        if (lin_truth(s, clause->items[i]) >= 0) {
            swap_literals(clause, 1, i);
            watch(s, clause->items[1], clause);
            return true;
        }
    }
    return false;
}

lin_clause *lin_propagate(lin_solver *s)
{
    lin_clause *conflict = NULL;
    while (!conflict && s->propagated < s->trail.count) {
        lin_literal lost = lin_not(s->trail.items[s->propagated++].literal);
        lin_clauses *watchers = &lin_state_of(s, lost)->watchers[lin_is_negative(lost)];
        size_t kept = 0;
        s->steps += 1 + (int64_t)watchers->count;
        TIRX_EACH (i, *watchers) {
            lin_clause *clause = watchers->items[i];
            if (clause->items[0] == lost)
                swap_literals(clause, 0, 1);
            int other = conflict ? 1 : lin_truth(s, clause->items[0]);
            if (other <= 0 && move_watch(s, clause))
                continue;
            watchers->items[kept++] = clause;
            if (other < 0)
                conflict = clause;
            else if (other == 0)
                assign(s, clause->items[0], clause);
        }
        watchers->count = kept;
    }
    return conflict;
}

/* Moves the literal that became false last, of those from `first` on, to that position, and returns its level. */
static size_t put_latest_at(const lin_solver *s, lin_clause *clause, size_t first)
{
    for (size_t i = first + 1; i < clause->count; i++)
        if (lin_state_of(s, clause->items[i])->level > lin_state_of(s, clause->items[first])->level)
            swap_literals(clause, i, first);
    return first < clause->count ? lin_state_of(s, clause->items[first])->level : 0;
}

/* Marks the false literals of `reason`. Those of earlier levels join the new clause, and the others are counted. */
static size_t take_reason(lin_solver *s, lin_clause *reason)
{
    size_t current = 0;
    TIRX_ARENA_PUSH(&s->arena, s->reasons, reason);
    s->steps += 2 * (int64_t)reason->count;
    TIRX_EACH (i, *reason) {
        lin_state *state = lin_state_of(s, reason->items[i]);
        if (state->is_seen || state->level == 0 || lin_truth(s, reason->items[i]) > 0)
            continue;
        state->is_seen = true;
        state->activity += s->bump;
        if (state->level == s->levels.count)
            current++;
        else
            TIRX_ARENA_PUSH(&s->arena, s->literals, reason->items[i]);
    }
    return current;
}

/* Resolves until one literal of the current level is left, which comes first. */
static lin_clause *analyze(lin_solver *s, lin_clause *conflict)
{
    s->literals.count = s->reasons.count = 0;
    TIRX_ARENA_PUSH(&s->arena, s->literals, 0);
    size_t current = take_reason(s, conflict);
    for (size_t at = s->trail.count; current > 0;) {
        lin_literal literal = s->trail.items[--at].literal;
        lin_state *state = lin_state_of(s, literal);
        if (!state->is_seen)
            continue;
        state->is_seen = false;
        s->literals.items[0] = lin_not(literal);
        if (--current > 0)
            current += take_reason(s, state->reason);
    }
    TIRX_EACH (i, s->literals)
        lin_state_of(s, s->literals.items[i])->is_seen = false;
    for (size_t i = 0, j = s->reasons.count - 1; i < j; i++, j--) {
        lin_clause *latest = s->reasons.items[i];
        s->reasons.items[i] = s->reasons.items[j];
        s->reasons.items[j] = latest;
    }
    return lin_resolve(&s->proof, s->literals.items, s->literals.count, s->reasons.items, s->reasons.count);
}

/* Recent conflicts count for more. */
static void age_activities(lin_solver *s)
{
    enum { SHIFT = 32 };
    s->bump += s->bump / 16 + 1;
    if (s->bump >> (SHIFT + 16) == 0)
        return;
    s->bump >>= SHIFT;
    TIRX_EACH (i, s->states)
        s->states.items[i].activity >>= SHIFT;
}

void lin_learn(lin_solver *s, lin_clause *conflict)
{
    lin_backtrack(s, put_latest_at(s, conflict, 0));
    if (s->levels.count == 0) {
        lin_resolve(&s->proof, NULL, 0, &conflict, 1);
        return;
    }
    age_activities(s);
    lin_clause *learnt = analyze(s, conflict);
    lin_backtrack(s, put_latest_at(s, learnt, 1));
    watch_first_two(s, learnt);
    assign(s, learnt->items[0], learnt);
}
