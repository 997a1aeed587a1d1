/* Comparisons and their Boolean combinations. */
#include "internal.h"

#include <stdlib.h>

static sym_ref raw(sym_ctx *ctx, sym_kind kind, const sym_ref *args, size_t count)
{
    return sym_intern(ctx, &(sym_term){.kind = kind, .args = count ? args : NULL, .count = count, .high = 1});
}

sym_ref sym_bool(sym_ctx *ctx, bool value)
{
    if (!ctx->truths[value])
        ctx->truths[value] = raw(ctx, value ? SYM_AND : SYM_OR, NULL, 0);
    return ctx->truths[value];
}

sym_int sym_common_factor(sym_linear linear)
{
    sym_int factor = 0;
    TIRX_EACH (i, linear)
        factor = sym_gcd(factor, linear.coefficients[i]);
    return factor;
}

/* Divides the coefficients exactly, and the constant rounding down. */
static sym_ref divide_through(sym_ctx *ctx, sym_ref term, sym_int factor)
{
    if (factor == 1 || factor == 0)
        return term;
    sym_linear linear = sym_summands(term);
    sym_sum sum = {.constant = sym_floor_div(linear.constant, factor)};
    TIRX_EACH (i, linear)
        sym_sum_add(ctx, &sum, linear.atoms[i], linear.coefficients[i] / factor);
    return sym_sum_finish(ctx, &sum);
}

static sym_ref compare(sym_ctx *ctx, sym_kind kind, sym_ref term);

/* Comparing a choice of constants with a constant is a question about the condition. NULL for other terms. */
static sym_ref compare_choice(sym_ctx *ctx, sym_kind kind, sym_linear linear)
{
    sym_ref choice = linear.atoms[0];
    if (linear.count != 1 || choice->kind != SYM_ITE || !sym_is_const(choice->args[1]) ||
        !sym_is_const(choice->args[2]))
        return NULL;
    sym_ref arms[2];
    for (int i = 0; i < 2; i++) {
        sym_ref value = sym_offset(ctx, sym_scale(ctx, choice->args[1 + i], linear.coefficients[0]), linear.constant);
        arms[i] = sym_and(ctx, i ? sym_not(ctx, choice->args[0]) : choice->args[0], compare(ctx, kind, value));
    }
    return sym_any(ctx, arms, 2);
}

/* `term >= 0` or `term == 0`. */
static sym_ref compare(sym_ctx *ctx, sym_kind kind, sym_ref term)
{
    if (term->high < 0 || (kind == SYM_EQ && term->low > 0))
        return sym_bool(ctx, false);
    if (sym_is_const(term) || (kind == SYM_GE && term->low >= 0))
        return sym_bool(ctx, true);
    sym_linear linear = sym_summands(term);
    sym_ref by_cases = compare_choice(ctx, kind, linear);
    if (by_cases)
        return by_cases;
    sym_int factor = sym_common_factor(linear);
    if (kind == SYM_EQ) {
        if (sym_floor_mod(linear.constant, factor) != 0)
            return sym_bool(ctx, false);
        if (linear.coefficients[0] < 0)
            factor = -factor;
    }
    term = divide_through(ctx, term, factor);
    return raw(ctx, kind, &term, 1);
}

sym_ref sym_le(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return compare(ctx, SYM_GE, sym_sub(ctx, b, a));
}

sym_ref sym_lt(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return sym_le(ctx, sym_offset(ctx, a, 1), b);
}

sym_ref sym_eq(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return compare(ctx, SYM_EQ, sym_sub(ctx, a, b));
}

sym_ref sym_ne(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return sym_not(ctx, sym_eq(ctx, a, b));
}

sym_ref sym_between(sym_ctx *ctx, sym_int low, sym_ref a, sym_int high)
{
    sym_ref above = a->low >= low ? sym_bool(ctx, true) : sym_le(ctx, sym_const(ctx, low), a);
    return a->high <= high ? above : sym_and(ctx, above, sym_le(ctx, a, sym_const(ctx, high)));
}

sym_ref sym_not(sym_ctx *ctx, sym_ref a)
{
    if (sym_node_of(a)->negation)
        return sym_node_of(a)->negation;
    sym_ref negation = NULL;
    if (a->kind == SYM_GE) {
        sym_ref opposite = sym_offset(ctx, sym_scale(ctx, a->args[0], -1), -1);
        negation = raw(ctx, SYM_GE, &opposite, 1);
    } else if (a->kind == SYM_EQ || a->kind == SYM_NE) {
        negation = raw(ctx, a->kind == SYM_EQ ? SYM_NE : SYM_EQ, a->args, 1);
    } else {
        sym_ref *parts = tirx_alloc(a->count, sizeof(sym_ref));
        for (size_t i = 0; i < a->count; i++)
            parts[i] = sym_not(ctx, a->args[i]);
        qsort(parts, a->count, sizeof(sym_ref), sym_compare_ids);
        negation = raw(ctx, a->kind == SYM_AND ? SYM_OR : SYM_AND, parts, a->count);
        free(parts);
    }
    sym_node_of(a)->negation = negation;
    sym_node_of(negation)->negation = a;
    return negation;
}

static bool contains(const sym_refs *sorted, sym_ref item)
{
    return item && bsearch(&item, sorted->items, sorted->count, sizeof(sym_ref), sym_compare_ids);
}

static sym_ref junction(sym_ctx *ctx, sym_kind kind, const sym_ref *items, size_t count);

/* What is left of `part`, an OR within an AND or the reverse, once its siblings are taken for granted. */
static sym_ref given_siblings(sym_ctx *ctx, sym_ref part, const sym_refs *siblings)
{
    sym_refs rest = {0};
    bool is_absorbed = false;
    for (size_t i = 0; i < part->count; i++) {
        is_absorbed |= contains(siblings, part->args[i]);
        if (!contains(siblings, sym_not(ctx, part->args[i])))
            TIRX_PUSH(rest, part->args[i]);
    }
    if (is_absorbed)
        part = sym_bool(ctx, part->kind == SYM_OR);
    else if (rest.count < part->count)
        part = junction(ctx, part->kind, rest.items, rest.count);
    free(rest.items);
    return part;
}

static sym_ref simplify_junction(sym_ctx *ctx, sym_kind kind, sym_refs *parts)
{
    TIRX_EACH (i, *parts) {
        sym_ref part = parts->items[i];
        if (part->count == 0 || contains(parts, sym_node_of(part)->negation))
            return sym_bool(ctx, kind == SYM_OR);
    }
    TIRX_EACH (i, *parts) {
        sym_ref part = parts->items[i];
        sym_ref simpler = part->kind >= SYM_AND ? given_siblings(ctx, part, parts) : part;
        if (simpler != part) {
            parts->items[i] = simpler;
            return junction(ctx, kind, parts->items, parts->count);
        }
    }
    return raw(ctx, kind, parts->items, parts->count);
}

static sym_ref junction(sym_ctx *ctx, sym_kind kind, const sym_ref *items, size_t count)
{
    /* Most often one of two is true or false. */
    for (size_t i = 0; count == 2 && i < 2; i++)
        if (items[i]->kind >= SYM_AND && items[i]->count == 0)
            return items[i]->kind == kind ? items[!i] : items[i];
    sym_refs parts = {0};
    for (size_t i = 0; i < count; i++) {
        if (items[i]->kind != kind)
            TIRX_PUSH(parts, items[i]);
        for (size_t j = 0; items[i]->kind == kind && j < items[i]->count; j++)
            TIRX_PUSH(parts, items[i]->args[j]);
    }
    if (parts.count == 0)
        return sym_bool(ctx, kind == SYM_AND);
    qsort(parts.items, parts.count, sizeof(sym_ref), sym_compare_ids);
    size_t distinct = 1;
    for (size_t i = 1; i < parts.count; i++)
        if (parts.items[i] != parts.items[distinct - 1])
            parts.items[distinct++] = parts.items[i];
    parts.count = distinct;
    sym_ref result = distinct == 1 ? parts.items[0] : simplify_junction(ctx, kind, &parts);
    free(parts.items);
    return result;
}

sym_ref sym_all(sym_ctx *ctx, const sym_ref *items, size_t count)
{
    return junction(ctx, SYM_AND, items, count);
}

/* Factors the conjuncts that two alternatives share, so that the guards of two branches join into the one before. */
static sym_ref either(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_list left = sym_conjuncts(a);
    sym_list right = sym_conjuncts(b);
    sym_refs common = {0};
    sym_refs rest[2] = {{0}};
    for (size_t i = 0, j = 0; i < left.count || j < right.count;) {
        if (i < left.count && j < right.count && left.items[i] == right.items[j]) {
            TIRX_PUSH(common, left.items[i++]);
            j++;
        } else if (j == right.count || (i < left.count && left.items[i]->id < right.items[j]->id)) {
            TIRX_PUSH(rest[0], left.items[i++]);
        } else {
            TIRX_PUSH(rest[1], right.items[j++]);
        }
    }
    a = sym_all(ctx, rest[0].items, rest[0].count);
    b = sym_all(ctx, rest[1].items, rest[1].count);
    sym_ref choice = junction(ctx, SYM_OR, (sym_ref[]){a, b}, 2);
    TIRX_PUSH(common, choice);
    sym_ref result = sym_all(ctx, common.items, common.count);
    free(common.items);
    free(rest[0].items);
    free(rest[1].items);
    return result;
}

sym_ref sym_any(sym_ctx *ctx, const sym_ref *items, size_t count)
{
    if (count == 2 && items[0]->kind == SYM_AND && items[1]->kind == SYM_AND)
        return either(ctx, items[0], items[1]);
    return junction(ctx, SYM_OR, items, count);
}

sym_ref sym_implies(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return sym_or(ctx, sym_not(ctx, a), b);
}
