/* A term for each seat of a warp. Loops compute the same ones again and again, so each is made and combined once. */
#include "unfolder.h"

#include "../model/operators.h"

#include <stdlib.h>
#include <string.h>

typedef struct uf_memo_entry {
    uint64_t hash;
    size_t count;
    void *value;
    const void *key[];
} memo_entry;

static memo_entry **find(const uf_memo *memo, uint64_t hash, const void *const *key, size_t count)
{
    for (size_t i = hash;; i++) {
        memo_entry **entry = &memo->entries[i & (memo->capacity - 1)];
        if (!*entry || ((*entry)->hash == hash && (*entry)->count == count &&
                        memcmp((const void *)(*entry)->key, (const void *)key, count * sizeof *key) == 0))
            return entry;
    }
}

static void grow(uf_memo *memo)
{
    uf_memo larger = {.count = memo->count, .capacity = memo->capacity ? 4 * memo->capacity : 1024};
    larger.entries = (memo_entry **)tirx_alloc(larger.capacity, sizeof(memo_entry *));
    for (size_t i = 0; i < memo->capacity; i++)
        if (memo->entries[i])
            *find(&larger, memo->entries[i]->hash, memo->entries[i]->key, memo->entries[i]->count) = memo->entries[i];
    free((void *)memo->entries);
    *memo = larger;
}

void **uf_remember(uf_unfolder *u, const void *const *key, size_t count)
{
    uf_memo *memo = &u->memo;
    if (2 * memo->count >= memo->capacity)
        grow(memo);
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ (uintptr_t)key[i]) * UINT64_C(0x9E3779B97F4A7C15) + (hash >> 29);
    hash ^= hash >> 32;
    memo_entry **entry = find(memo, hash, key, count);
    if (!*entry) {
        *entry = tirx_arena_alloc(u->arena, sizeof(memo_entry) + count * sizeof *key);
        **entry = (memo_entry){hash, count, NULL};
        memcpy((void *)(*entry)->key, (const void *)key, count * sizeof *key);
        memo->count++;
        u->work += 4 * count;
    }
    return &(*entry)->value;
}

const uf_lanes *uf_lanes_of(uf_unfolder *u, const sym_ref at[UF_SEATS])
{
    uf_lanes made = {.is_uniform = true};
    for (int seat = 0; seat < UF_SEATS; seat++) {
        made.at[seat] = at[seat];
        made.is_uniform &= !at[seat] || at[seat] == at[0];
        made.yes |= (uf_seats)(at[seat] && sym_is_true(at[seat])) << seat;
        made.no |= (uf_seats)(at[seat] && sym_is_false(at[seat])) << seat;
    }
    if (made.is_uniform || !at[UF_ELECTED]) {
        made.at[UF_ELECTED] = NULL;
        made.yes = uf_with_elected(made.yes);
        made.no = uf_with_elected(made.no);
    }
    void **known = made.is_uniform ? UF_REMEMBER(u, at[0]) : uf_remember(u, (const void *const *)made.at, UF_SEATS);
    if (!*known)
        *known = tirx_arena_copy(u->arena, &made, sizeof made);
    return *known;
}

const uf_lanes *uf_uniform(uf_unfolder *u, sym_ref term)
{
    const uf_lanes *known = *UF_REMEMBER(u, term);
    sym_ref at[UF_SEATS] = {0};
    for (int lane = 0; !known && lane < WARP_SIZE; lane++)
        at[lane] = term;
    return known ? known : uf_lanes_of(u, at);
}

sym_ref uf_elected_lane(uf_unfolder *u)
{
    uf_warp *w = u->warp;
    if (!w->elected) {
        void **known = UF_REMEMBER(u, &u->tickets, sym_const(u->ctx, w->block->rank * u->warps + w->number));
        pv_terms keys = pv_context(u->m, 1);
        if (!*known)
            *known = (void *)pv_unknown(u->ctx, "elected", &keys, &keys, 0, WARP_SIZE - 1);
        w->elected = *known;
    }
    return w->elected;
}

/* What the elected lane has, whichever that is. */
static sym_ref by_election(uf_unfolder *u, const uf_lanes *lanes)
{
    sym_ctx *ctx = u->ctx;
    sym_ref lane = uf_elected_lane(u), term = lanes->at[0];
    void **known = UF_REMEMBER(u, lanes, lane);
    if (*known || !term)
        return *known;
    bool is_formula = term->kind >= SYM_GE;
    sym_ref step = is_formula ? NULL : sym_sub(ctx, lanes->at[1], term);
    for (int i = 2; step && i < WARP_SIZE; i++)
        step = sym_is_const(step) && sym_sub(ctx, lanes->at[i], lanes->at[i - 1]) == step ? step : NULL;
    term = is_formula ? sym_bool(ctx, false) : step ? sym_add(ctx, term, sym_mul(ctx, step, lane)) : term;
    for (int first = 0, last = 0; !step && first < WARP_SIZE; first = ++last) {
        while (last + 1 < WARP_SIZE && lanes->at[last + 1] == lanes->at[first])
            last++;
        sym_ref is_one = sym_between(ctx, first, lane, last);
        term = is_formula ? sym_or(ctx, term, sym_and(ctx, is_one, lanes->at[first]))
                          : sym_ite(ctx, is_one, lanes->at[first], term);
    }
    return *known = (void *)term;
}

sym_ref uf_at(uf_unfolder *u, const uf_lanes *lanes, uf_seats seat)
{
    if (!lanes)
        return NULL;
    return lanes->at[seat] ? lanes->at[seat] : lanes->is_uniform ? lanes->at[0] : by_election(u, lanes);
}

const uf_lanes *uf_map(uf_unfolder *u, uf_function *function, const uf_lanes *a, const uf_lanes *b, const uf_lanes *c)
{
    bool is_split = uf_is_split(a) || uf_is_split(b) || uf_is_split(c);
    const void *key[] = {NULL, a, b, c, is_split ? uf_elected_lane(u) : NULL};
    memcpy((void *)&key[0], (const void *)&function, sizeof function);
    void **known = uf_remember(u, key, TIRX_COUNT(key));
    sym_ref at[UF_SEATS] = {0}, last[3] = {0};
    for (uf_seats seat = 0; !*known && seat < WARP_SIZE + (uf_seats)is_split; seat++) {
        sym_ref now[3] = {uf_at(u, a, seat), uf_at(u, b, seat), uf_at(u, c, seat)};
        bool is_new = memcmp((const void *)now, (const void *)last, sizeof now) != 0;
        at[seat] = is_new ? function(u->ctx, now[0], now[1], now[2]) : at[seat - 1];
        memcpy((void *)last, (const void *)now, sizeof now);
        u->work += is_new ? 16 : 0;
    }
    if (!*known)
        *known = (void *)uf_lanes_of(u, at);
    return *known;
}

static sym_ref both(sym_ctx *ctx, sym_ref a, sym_ref b, sym_ref unused)
{
    (void)unused;
    return sym_and(ctx, a, b);
}

static sym_ref either(sym_ctx *ctx, sym_ref a, sym_ref b, sym_ref unused)
{
    (void)unused;
    return sym_or(ctx, a, b);
}

/* Where a comparison is settled by one arm of a choice, brings out the choice's condition, so that a path notes it. */
static sym_ref with_choices_lifted(sym_ctx *ctx, sym_ref formula)
{
    if (formula->kind == SYM_AND || formula->kind == SYM_OR) {
        sym_ref result = sym_bool(ctx, formula->kind == SYM_AND);
        for (size_t i = 0; i < formula->count; i++) {
            sym_ref part = formula->args[i];
            sym_ref parts[] = {result,
                               part->kind == SYM_AND || part->kind == SYM_OR ? part : with_choices_lifted(ctx, part)};
            result = (formula->kind == SYM_AND ? sym_all : sym_any)(ctx, parts, TIRX_COUNT(parts));
        }
        return result;
    }
    sym_linear sum = sym_summands(formula->args[0]);
    TIRX_EACH (i, sum) {
        sym_ref atom = sum.atoms[i], arms[2];
        for (int side = 0; atom->kind == SYM_ITE && side < 2; side++) {
            sym_ref change = sym_scale(ctx, sym_sub(ctx, atom->args[1 + side], atom), sum.coefficients[i]);
            arms[side] = sym_rebuild(ctx, formula, &(sym_ref){sym_add(ctx, formula->args[0], change)});
        }
        for (int side = 0; atom->kind == SYM_ITE && side < 2; side++) {
            sym_ref is_other = side ? atom->args[0] : sym_not(ctx, atom->args[0]);
            if (sym_is_false(arms[side]))
                return sym_and(ctx, with_choices_lifted(ctx, is_other), with_choices_lifted(ctx, arms[!side]));
            if (sym_is_true(arms[side]))
                return sym_or(ctx, with_choices_lifted(ctx, sym_not(ctx, is_other)),
                              with_choices_lifted(ctx, arms[!side]));
        }
    }
    return formula;
}

/* Negates a formula, and tests a number. */
static sym_ref to_formula(sym_ctx *ctx, sym_ref a, sym_ref unused, sym_ref also_unused)
{
    (void)unused, (void)also_unused;
    if (!a)
        return NULL;
    return a->kind >= SYM_GE ? sym_not(ctx, a) : with_choices_lifted(ctx, pv_truth_of(ctx, a));
}

static sym_ref choice(sym_ctx *ctx, sym_ref condition, sym_ref a, sym_ref b)
{
    if (!a || !b)
        return NULL;
    if (b->kind == SYM_ITE && (b->args[0] == condition || b->args[0] == sym_not(ctx, condition)))
        b = b->args[b->args[0] == condition ? 2 : 1];
    if (a == b || a->kind < SYM_GE)
        return a == b ? a : sym_ite(ctx, condition, a, b);
    return sym_or(ctx, sym_and(ctx, condition, a), sym_and(ctx, sym_not(ctx, condition), b));
}

const uf_lanes *uf_and(uf_unfolder *u, const uf_lanes *a, const uf_lanes *b)
{
    if (a == u->all || b == u->none || a == b)
        return b;
    return b == u->all || a == u->none ? a : uf_map(u, both, a, b, NULL);
}

const uf_lanes *uf_or(uf_unfolder *u, const uf_lanes *a, const uf_lanes *b)
{
    if (!a || a == b || (b && a == u->none))
        return b;
    return !b || b == u->none ? a : uf_map(u, either, a, b, NULL);
}

const uf_lanes *uf_not(uf_unfolder *u, const uf_lanes *a)
{
    return a == u->all ? u->none : a == u->none ? u->all : uf_map(u, to_formula, a, NULL, NULL);
}

const uf_lanes *uf_is_set(uf_unfolder *u, const uf_lanes *a)
{
    return uf_map(u, to_formula, a, NULL, NULL);
}

sym_ref uf_anywhere(uf_unfolder *u, const uf_lanes *formula)
{
    if (!formula || formula->is_uniform)
        return formula ? formula->at[0] : u->none->at[0];
    void **known = UF_REMEMBER(u, formula, NULL);
    if (!*known)
        *known = (void *)sym_any(u->ctx, formula->at, WARP_SIZE + (size_t)uf_is_split(formula));
    return *known;
}

static const uf_lanes *choose_lanes(uf_unfolder *u, const uf_lanes *condition, const uf_lanes *a, const uf_lanes *b)
{
    return a == b ? a : uf_map(u, choice, condition, a, b);
}

uf_value uf_choose(uf_unfolder *u, const uf_lanes *condition, uf_value a, uf_value b)
{
    if (condition == u->all || condition == u->none)
        return condition == u->all ? a : b;
    uf_value chosen = {.is_uniform = a.is_uniform && b.is_uniform && condition->is_uniform,
                       .may_have_overflowed = a.may_have_overflowed || b.may_have_overflowed};
    chosen.sound_elements =
        (a.undefined ? a.sound_elements : UINT32_MAX) & (b.undefined ? b.sound_elements : UINT32_MAX);
    chosen.term = a.term && b.term ? choose_lanes(u, condition, a.term, b.term) : NULL;
    if (a.undefined || b.undefined)
        chosen.undefined =
            choose_lanes(u, condition, a.undefined ? a.undefined : u->none, b.undefined ? b.undefined : u->none);
    chosen.undefined = chosen.undefined == u->none ? NULL : chosen.undefined;
    if (a.rank || b.rank) {
        const uf_lanes *own = uf_uniform(u, sym_const(u->ctx, u->warp->block->rank));
        chosen.rank = choose_lanes(u, condition, a.rank ? a.rank : own, b.rank ? b.rank : own);
    }
    return chosen;
}

uf_value uf_known(uf_unfolder *u, sym_ref term)
{
    return (uf_value){.term = uf_uniform(u, term), .is_uniform = true};
}

void uf_derive(uf_unfolder *u, uf_value *value, uf_value source)
{
    value->undefined = uf_or(u, value->undefined, source.undefined);
    value->sound_elements = 0;
    value->sound_in_lanes = NULL;
    value->is_uniform &= source.is_uniform;
    value->may_have_overflowed |= source.may_have_overflowed;
}
