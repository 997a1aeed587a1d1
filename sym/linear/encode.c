/* From formulas to premises. This and proof.c are what an answer of SYM_UNSAT rests on. */
#include "linear.h"

#include <string.h>

static lin_literal new_proposition(lin_solver *s, lin_quantity *quantity, sym_int least)
{
    TIRX_ARENA_PUSH(&s->arena, s->states, (lin_state){.quantity = quantity});
    s->steps += 8;
    return lin_propose(&s->proof, quantity ? quantity->sum : (lin_sum){0}, least);
}

static void add_premise(lin_solver *s, const lin_literal *literals, size_t count)
{
    lin_add_clause(s, lin_premise(&s->proof, literals, count));
}

static void add_order(lin_solver *s, lin_literal weaker, lin_literal stronger)
{
    lin_add_clause(s, lin_combine(&s->proof, (lin_literal[]){weaker, lin_not(stronger)}, (int64_t[]){1, 1}, 2));
}

lin_literal lin_at_least(lin_solver *s, lin_quantity *quantity, sym_int least)
{
    size_t at = 0;
    size_t count = quantity->thresholds.count;
    while (at < count && lin_least(s, quantity->thresholds.items[at]) < least)
        at++;
    if (at < count && lin_least(s, quantity->thresholds.items[at]) == least)
        return quantity->thresholds.items[at];
    lin_literal literal = new_proposition(s, quantity, least);
    TIRX_ARENA_PUSH(&s->arena, quantity->thresholds, literal);
    lin_literal *sorted = quantity->thresholds.items;
    memmove(&sorted[at + 1], &sorted[at], (count - at) * sizeof *sorted);
    sorted[at] = literal;
    if (at > 0)
        add_order(s, sorted[at - 1], literal);
    if (at < count)
        add_order(s, literal, sorted[at + 1]);
    return literal;
}

static lin_quantity *new_quantity(lin_solver *s, lin_sum sum)
{
    lin_quantity *quantity = TIRX_ARENA_NEW(&s->arena, lin_quantity, 1);
    quantity->sum = (lin_sum){tirx_arena_copy(&s->arena, sum.items, sum.count * sizeof *sum.items), sum.count};
    quantity->number = s->quantity_count++;
    quantity->low.value = -SYM_INFINITY;
    quantity->high.value = SYM_INFINITY;
    quantity->column = -1;
    return quantity;
}

static bool is_same_sum(lin_sum a, lin_sum b)
{
    bool is_same = a.count == b.count;
    for (size_t i = 0; is_same && i < a.count; i++)
        is_same = a.items[i].variable == b.items[i].variable && a.items[i].times == b.items[i].times;
    return is_same;
}

lin_quantity *lin_quantity_of(lin_solver *s, lin_sum sum)
{
    if (sum.count == 1 && sum.items[0].times == 1)
        return s->variables.items[sum.items[0].variable];
    uintptr_t hash = 0;
    TIRX_EACH (i, sum)
        hash = (hash * 1000003U + sum.items[i].variable) * 1000003U + (uintptr_t)sum.items[i].times;
    const void *key = (const void *)(hash | 1U); /* NOLINT(performance-no-int-to-ptr) */
    lin_quantity *first = tirx_map_get(&s->by_hash, key);
    for (lin_quantity *known = first; known; known = known->same_hash)
        if (is_same_sum(known->sum, sum))
            return known;
    lin_quantity *quantity = new_quantity(s, sum);
    quantity->same_hash = first;
    tirx_map_put(&s->by_hash, key, quantity);
    return quantity;
}

/* Any atom of a sum is taken for a variable, of which only its interval is known. */
static uint32_t variable_of(lin_solver *s, sym_ref atom)
{
    lin_quantity *variable = tirx_map_get(&s->by_atom, atom);
    if (!variable) {
        variable = new_quantity(s, (lin_sum){&(lin_summand){(uint32_t)s->variables.count, 1}, 1});
        variable->value = lin_narrow(s, sym_default_value(atom));
        TIRX_ARENA_PUSH(&s->arena, s->variables, variable);
        tirx_map_put(&s->by_atom, atom, variable);
        if (atom->low > -SYM_INFINITY)
            add_premise(s, (lin_literal[]){lin_at_least(s, variable, atom->low)}, 1);
        if (atom->high < SYM_INFINITY)
            add_premise(s, (lin_literal[]){lin_not(lin_at_least(s, variable, atom->high + 1))}, 1);
    }
    return variable->sum.items[0].variable;
}

/* The literal for `term >= least`. */
static lin_literal encode_comparison(lin_solver *s, sym_ref term, sym_int least)
{
    sym_linear linear = sym_summands(term);
    lin_summand *items = TIRX_ARENA_NEW(&s->arena, lin_summand, linear.count);
    TIRX_EACH (i, linear) {
        lin_summand next = {variable_of(s, linear.atoms[i]), lin_narrow(s, linear.coefficients[i])};
        size_t at = i;
        for (; at > 0 && items[at - 1].variable > next.variable; at--)
            items[at] = items[at - 1];
        items[at] = next;
    }
    s->has_failed |= linear.count == 0;
    bool is_flipped = linear.count && items[0].times < 0;
    for (size_t i = 0; is_flipped && i < linear.count; i++)
        items[i].times = -items[i].times;
    lin_quantity *quantity = lin_quantity_of(s, (lin_sum){items, linear.count});
    least -= linear.constant;
    return is_flipped ? lin_not(lin_at_least(s, quantity, 1 - least)) : lin_at_least(s, quantity, least);
}

static lin_literal new_gate(lin_solver *s, const lin_literal *parts, size_t count, bool is_choice)
{
    lin_literal gate = new_proposition(s, NULL, 0);
    lin_literal *clause = TIRX_ARENA_NEW(&s->arena, lin_literal, count + 1);
    clause[0] = lin_not(gate);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = is_choice ? 0 : distinct;
        while (at < distinct && clause[1 + at] != parts[i])
            at++;
        if (at == distinct)
            clause[1 + distinct++] = parts[i];
    }
    lin_state_of(s, gate)->gate = (lin_gate){clause + 1, distinct, is_choice};
    if (is_choice) {
        TIRX_ARENA_PUSH(&s->arena, s->choices, gate);
        add_premise(s, clause, distinct + 1);
    }
    for (size_t i = 0; !is_choice && i < count; i++)
        add_premise(s, (lin_literal[]){lin_not(gate), parts[i]}, 2);
    return gate;
}

static lin_literal encode(lin_solver *s, sym_ref formula);

static lin_literal encode_anew(lin_solver *s, sym_ref formula)
{
    s->has_failed |= !sym_is_formula(formula);
    if (formula->kind == SYM_GE)
        return encode_comparison(s, formula->args[0], 0);
    if (formula->kind == SYM_EQ || formula->kind == SYM_NE) {
        lin_literal natural = encode_comparison(s, formula->args[0], 0);
        lin_literal positive = encode_comparison(s, formula->args[0], 1);
        return formula->kind == SYM_EQ ? new_gate(s, (lin_literal[]){natural, lin_not(positive)}, 2, false)
                                       : new_gate(s, (lin_literal[]){positive, lin_not(natural)}, 2, true);
    }
    lin_literal *parts = TIRX_ARENA_NEW(&s->arena, lin_literal, formula->count);
    for (size_t i = 0; i < formula->count; i++)
        parts[i] = encode(s, formula->args[i]);
    return new_gate(s, parts, formula->count, formula->kind == SYM_OR);
}

/* A literal that implies `formula`, and that may be true wherever `formula` is. */
static lin_literal encode(lin_solver *s, sym_ref formula)
{
    lin_literal *known = tirx_map_get(&s->by_formula, formula);
    if (!known) {
        known = TIRX_ARENA_NEW(&s->arena, lin_literal, 1);
        *known = encode_anew(s, formula);
        tirx_map_put(&s->by_formula, formula, known);
    }
    return *known;
}

void sym_linear_add(sym_linear_solver *s, sym_ref formula)
{
    lin_backtrack(s, 0);
    sym_list conjuncts = sym_conjuncts(formula);
    /* A premise that was made with a number that did not fit is not the formula. */
    for (size_t i = 0; i < conjuncts.count && !s->has_failed; i++)
        add_premise(s, (lin_literal[]){encode(s, conjuncts.items[i])}, 1);
}
