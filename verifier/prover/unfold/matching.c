/* Guesses about how the terms of two states are related. None has to be right: a match is checked by substituting it,
 * and an extrapolation gives the present term back at 0 steps. */
#include "states.h"

#include <stdlib.h>

static bool has(const sym_refs *terms, sym_ref term)
{
    TIRX_EACH (i, *terms)
        if (terms->items[i] == term)
            return true;
    return false;
}

void uf_collect_variables(uf_unfolder *u, sym_ref term, sym_refs *variables)
{
    void **known = UF_REMEMBER(u, &u->generalized, term);
    if (!*known) {
        sym_refs leaves = {0}, *own = *known = TIRX_ARENA_NEW(u->arena, sym_refs, 1);
        sym_collect(u->ctx, term, SYM_VAR, &leaves);
        sym_collect(u->ctx, term, SYM_APP, &leaves);
        TIRX_EACH (i, leaves)
            if (uf_is_variable(leaves.items[i]))
                TIRX_ARENA_PUSH(u->arena, *own, leaves.items[i]);
        free(leaves.items);
    }
    const sym_refs *own = *known;
    TIRX_EACH (i, *own)
        if (!has(variables, own->items[i]))
            TIRX_PUSH(*variables, own->items[i]);
}

static bool has_variables_beyond(uf_unfolder *u, sym_ref term, const sym_refs *bound)
{
    sym_refs variables = {0};
    uf_collect_variables(u, term, &variables);
    bool is_open = false;
    TIRX_EACH (i, variables)
        is_open |= !has(bound, variables.items[i]);
    free(variables.items);
    return is_open;
}

static bool are_alike(sym_ref a, sym_ref b)
{
    return a->kind == b->kind && a->count == b->count && a->func == b->func && a->count;
}

/* The summands of `term` that are still open are matched in order with those that the others do not account for. */
static void match_sum(uf_unfolder *u, uf_match *match, sym_ref pattern, sym_ref term)
{
    sym_ctx *ctx = u->ctx;
    sym_linear sum = sym_summands(pattern);
    sym_ref open = sym_const(ctx, 0);
    TIRX_EACH (i, sum)
        if (has_variables_beyond(u, sum.atoms[i], &match->from))
            open = sym_add(ctx, open, sym_scale(ctx, sum.atoms[i], sum.coefficients[i]));
    sym_ref rest = sym_sub(ctx, term, sym_substitute(ctx, sym_sub(ctx, pattern, open), uf_binding_of(match)));
    sym_linear wanted = sym_summands(open), found = sym_summands(rest);
    if (wanted.count == 1)
        uf_guess_match(u, match, wanted.atoms[0],
                       sym_div_by(ctx, sym_scale(ctx, rest, wanted.coefficients[0] < 0 ? -1 : 1),
                                  wanted.coefficients[0] < 0 ? -wanted.coefficients[0] : wanted.coefficients[0]));
    for (size_t i = 0; wanted.count > 1 && wanted.count == found.count && i < wanted.count; i++)
        uf_guess_match(u, match, wanted.atoms[i], found.atoms[i]);
}

void uf_guess_match(uf_unfolder *u, uf_match *match, sym_ref pattern, sym_ref term)
{
    if ((pattern->kind >= SYM_GE) != (term->kind >= SYM_GE) || !has_variables_beyond(u, pattern, &match->from))
        return;
    if (uf_is_variable(pattern)) {
        /* It has one value for all elements of a vector. */
        if (u->m->lanes.count && sym_depends(u->ctx, term, u->m->lanes.items, u->m->lanes.count))
            return;
        TIRX_PUSH(match->from, pattern);
        TIRX_PUSH(match->to, term);
    } else if (pattern->kind == SYM_SUM) {
        match_sum(u, match, pattern, term);
    } else {
        for (size_t i = 0; are_alike(pattern, term) && i < pattern->count; i++)
            uf_guess_match(u, match, pattern->args[i], term->args[i]);
    }
}

/* The atom of `before` that has this one's coefficient and kind, and is not in `now` or among `taken`. */
static sym_ref partner_of(sym_linear before, sym_linear now, size_t index, const sym_refs *taken)
{
    TIRX_EACH (i, before) {
        bool is_free = before.coefficients[i] == now.coefficients[index] &&
                       before.atoms[i]->kind == now.atoms[index]->kind && !has(taken, before.atoms[i]);
        TIRX_EACH (j, now)
            is_free &= now.atoms[j] != before.atoms[i];
        if (is_free)
            return before.atoms[i];
    }
    return NULL;
}

static sym_ref extrapolate_sum(uf_unfolder *u, sym_ref before, sym_ref now, sym_ref steps)
{
    sym_ctx *ctx = u->ctx;
    sym_linear old = sym_summands(before), sum = sym_summands(now);
    sym_refs taken = {0};
    sym_ref step = sym_sub(ctx, now, before), result = now;
    for (size_t i = 0; result && i < sum.count; i++) {
        bool is_new = true;
        TIRX_EACH (j, old)
            is_new &= old.atoms[j] != sum.atoms[i];
        sym_ref partner = is_new ? partner_of(old, sum, i, &taken) : NULL;
        if (!partner)
            continue;
        TIRX_PUSH(taken, partner);
        sym_ref moved = uf_extrapolate(u, partner, sum.atoms[i], steps);
        result =
            moved ? sym_add(ctx, result, sym_scale(ctx, sym_sub(ctx, moved, sum.atoms[i]), sum.coefficients[i])) : NULL;
        step = sym_sub(ctx, step, sym_scale(ctx, sym_sub(ctx, sum.atoms[i], partner), sum.coefficients[i]));
    }
    free(taken.items);
    sym_linear parts = sym_summands(step);
    TIRX_EACH (i, parts)
        result = parts.atoms[i]->kind == SYM_VAR && !uf_is_variable(parts.atoms[i]) ? result : NULL;
    return result ? sym_add(ctx, result, sym_mul(ctx, step, steps)) : NULL;
}

sym_ref uf_extrapolate(uf_unfolder *u, sym_ref before, sym_ref now, sym_ref steps)
{
    if (before == now || (uf_is_variable(before) && uf_is_variable(now)))
        return now;
    void **known = UF_REMEMBER(u, &u->checkpoints, before, now, steps);
    if (*known || (before->kind >= SYM_GE) != (now->kind >= SYM_GE))
        return *known == u ? NULL : *known;
    sym_ref result = NULL;
    if (before->kind == SYM_SUM || now->kind == SYM_SUM) {
        result = extrapolate_sum(u, before, now, steps);
    } else if (are_alike(before, now)) {
        sym_ref *args = TIRX_ARENA_NEW(u->arena, sym_ref, now->count);
        size_t count = 0;
        while (count < now->count && (args[count] = uf_extrapolate(u, before->args[count], now->args[count], steps)))
            count++;
        result = count == now->count ? sym_rebuild(u->ctx, now, args) : NULL;
    }
    *known = result ? (void *)result : u;
    return result;
}
