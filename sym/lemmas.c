/* Linear facts about products and BITANDs, chosen to exclude a model that gets them wrong. Each is true of all
 * integers. */
#include "internal.h"

#include <stdlib.h>

enum { MAX_COMPARED = 200, MAX_COFACTORS = 32, MAX_PER_STRIDE = 6 };
enum { MAX_EXPANDED_BITS = 12, MAX_POWER = 64, MAX_PAIRED_BITANDS = 6 };

static void add_distinct(sym_refs *items, sym_ref item)
{
    TIRX_EACH (i, *items)
        if (items->items[i] == item)
            return;
    TIRX_PUSH(*items, item);
}

/* `term` with coprime coefficients, of which the first is positive. */
static sym_ref primitive(sym_ctx *ctx, sym_ref term)
{
    sym_linear linear = sym_summands(term);
    sym_int factor = sym_common_factor(linear);
    return linear.count ? sym_div_by(ctx, term, linear.coefficients[0] < 0 ? -factor : factor) : term;
}

static size_t occurrences(sym_ctx *ctx, sym_linear linear, sym_ref factor)
{
    size_t count = 0;
    TIRX_EACH (i, linear)
        count += linear.atoms[i]->kind == SYM_MUL && sym_without_factor(ctx, linear.atoms[i], factor);
    return count;
}

/* The factors that the most products of `term` share. They are its innermost strides, as in Horner's form. */
static void add_strides(sym_ctx *ctx, sym_ref term, sym_refs *strides)
{
    sym_linear linear = sym_summands(term);
    size_t most = 1;
    for (int is_known = 0; is_known < 2; is_known++) {
        TIRX_EACH (i, linear) {
            for (size_t j = 0; linear.atoms[i]->kind == SYM_MUL && j < linear.atoms[i]->count; j++) {
                size_t count = occurrences(ctx, linear, linear.atoms[i]->args[j]);
                if (is_known && count == most)
                    add_distinct(strides, linear.atoms[i]->args[j]);
                most = count > most ? count : most;
            }
        }
    }
}

static bool is_violated(sym_refinement *state, sym_ref stride, sym_ref times)
{
    sym_int unit = sym_linear_value(state, stride);
    sym_int sign = sym_linear_value(state, times) * (unit < 0 ? -1 : 1);
    sym_int value = sym_linear_value(state, sym_mul(state->ctx, stride, times));
    if (sign == 0 || unit == 0)
        return value != 0;
    return sign > 0 ? value < sym_magnitude(unit) : value > -sym_magnitude(unit);
}

/* Index arithmetic multiplies by strides. What multiplies a stride is below, at or above zero, and the product is then
 * at most minus the stride, zero, or at least the stride. This is what splits `row * n + col` into axes. */
static void add_trichotomy(sym_refinement *state, sym_ref stride, sym_ref times)
{
    sym_ctx *ctx = state->ctx;
    if (sym_linear_value(state, stride) < 0)
        stride = sym_scale(ctx, stride, -1);
    sym_ref product = sym_mul(ctx, stride, times);
    sym_ref zero = sym_const(ctx, 0);
    sym_ref is_negative = sym_lt(ctx, stride, zero);
    sym_add_lemma(state, sym_or(ctx, is_negative, sym_lt(ctx, times, zero), sym_le(ctx, zero, product)));
    sym_add_lemma(state, sym_or(ctx, is_negative, sym_lt(ctx, zero, times), sym_le(ctx, product, zero)));
    sym_add_lemma(state, sym_or(ctx, is_negative, sym_le(ctx, times, zero), sym_le(ctx, stride, product)));
    sym_add_lemma(state,
                  sym_or(ctx, is_negative, sym_le(ctx, zero, times), sym_le(ctx, sym_add(ctx, product, stride), zero)));
    sym_add_lemma(state, sym_or(ctx, sym_ne(ctx, stride, zero), sym_eq(ctx, product, zero)));
}

/* Returns how many lemmas it added about `stride * times`. If `times` is itself a multiple of a stride, the two
 * together are one, like the size of a plane. */
static int refine_product(sym_refinement *state, sym_ref stride, sym_ref times)
{
    sym_ctx *ctx = state->ctx;
    if (sym_is_const(times))
        return 0;
    int added = 0;
    sym_list factors = sym_factors(sym_summands(times).atoms[0]);
    TIRX_EACH (i, factors) {
        sym_ref rest = sym_cofactor(ctx, times, factors.items[i]);
        if (!added && !sym_is_const(rest) && sym_mul(ctx, rest, factors.items[i]) == times)
            added += refine_product(state, sym_mul(ctx, stride, factors.items[i]), primitive(ctx, rest));
    }
    if (is_violated(state, stride, times)) {
        add_trichotomy(state, stride, times);
        add_distinct(&state->compared, times);
        return added + 1;
    }
    /* A carry into the next row is a difference of one stride exactly. */
    sym_ref beyond = sym_offset(ctx, times, sym_linear_value(state, times) < 0 ? 1 : -1);
    if (!state->counts_carries || !is_violated(state, stride, beyond))
        return added;
    add_trichotomy(state, stride, beyond);
    return added + 1;
}

/* Each with the sign that makes it positive in the model, as the indices and sizes that they stand for are. */
static void find_cofactors(sym_refinement *state, sym_ref stride, sym_refs *cofactors)
{
    sym_ctx *ctx = state->ctx;
    for (size_t i = 0; i < state->compared.count && cofactors->count < MAX_COFACTORS; i++) {
        sym_refs own = {0};
        add_strides(ctx, state->compared.items[i], &own);
        TIRX_EACH (j, own) {
            sym_ref times =
                own.items[j] == stride ? primitive(ctx, sym_cofactor(ctx, state->compared.items[i], stride)) : NULL;
            if (times)
                add_distinct(cofactors, sym_linear_value(state, times) < 0 ? sym_scale(ctx, times, -1) : times);
        }
        free(own.items);
    }
}

/* Two comparisons bear on each other through the difference of what they multiply a stride by. */
static int refine_pairs(sym_refinement *state, sym_ref stride)
{
    sym_ctx *ctx = state->ctx;
    sym_refs cofactors = {0};
    find_cofactors(state, stride, &cofactors);
    int added = 0;
    TIRX_EACH (i, cofactors)
        for (size_t j = 0; j < i && added < MAX_PER_STRIDE; j++)
            added +=
                refine_product(state, stride, primitive(ctx, sym_sub(ctx, cofactors.items[i], cofactors.items[j])));
    free(cofactors.items);
    return added;
}

void sym_add_stride_lemmas(sym_refinement *state)
{
    sym_ctx *ctx = state->ctx;
    sym_refs strides = {0};
    int added = 0;
    /* The list grows as it is read, which follows each index down through its axes. */
    for (size_t i = 0; i < state->compared.count && i < MAX_COMPARED; i++) {
        sym_refs own = {0};
        add_strides(ctx, state->compared.items[i], &own);
        TIRX_EACH (j, own) {
            added += refine_product(state, own.items[j],
                                    primitive(ctx, sym_cofactor(ctx, state->compared.items[i], own.items[j])));
            add_distinct(&strides, own.items[j]);
        }
        free(own.items);
    }
    if (strides.count)
        qsort(strides.items, strides.count, sizeof(sym_ref), sym_compare_ids);
    for (size_t i = 0, paired = 0; i < strides.count && paired < MAX_PER_STRIDE && added < MAX_PER_STRIDE; i++)
        paired += (size_t)refine_pairs(state, strides.items[i]);
    free(strides.items);
}

/* A linear constraint times a stride that already multiplies one of its terms: from `j < bins`, `j * n < bins * n`. */
void sym_add_scaled_constraints(sym_refinement *state, const sym_problem *problem)
{
    sym_ctx *ctx = state->ctx;
    TIRX_EACH (i, problem->formulas) {
        sym_ref formula = problem->formulas.items[i];
        sym_linear linear =
            formula->kind == SYM_GE || formula->kind == SYM_EQ ? sym_summands(formula->args[0]) : (sym_linear){0};
        bool is_linear = linear.count > 0;
        TIRX_EACH (j, linear)
            is_linear &= linear.atoms[j]->kind != SYM_MUL;
        for (size_t pair = 0; is_linear && pair < linear.count * problem->products.count; pair++) {
            sym_ref stride = sym_without_factor(ctx, problem->products.items[pair / linear.count],
                                                linear.atoms[pair % linear.count]);
            sym_ref times = formula->args[0];
            if (!stride || state->added >= MAX_COMPARED / 4 || !is_violated(state, stride, times))
                continue;
            add_trichotomy(state, stride, times);
            TIRX_EACH (j, linear)
                add_distinct(&state->compared, sym_mul(ctx, stride, linear.atoms[j]));
        }
    }
}

/* (x - a) * (y - b) has the sign that its factors give it, where a and b are their values in the model. */
void sym_add_tangent_lemmas(sym_refinement *state, sym_ref product)
{
    const sym_int limit = 1 << 16; /* Larger coefficients slow the linear solver down more than they help. */
    sym_ctx *ctx = state->ctx;
    sym_ref x = product->args[0];
    sym_ref y = sym_without_factor(ctx, product, x);
    sym_int a = sym_linear_value(state, x);
    sym_int b = sym_linear_value(state, y);
    if (sym_magnitude(a) > limit || sym_magnitude(b) > limit || sym_linear_value(state, product) == a * b)
        return;
    sym_ref zero = sym_const(ctx, 0);
    sym_ref offsets[] = {sym_offset(ctx, x, -a), sym_offset(ctx, y, -b)};
    sym_ref error = sym_mul(ctx, offsets[0], offsets[1]);
    for (int first = -1; first <= 1; first += 2)
        for (int second = -1; second <= 1; second += 2)
            sym_add_lemma(state, sym_or(ctx, sym_lt(ctx, sym_scale(ctx, offsets[0], first), zero),
                                        sym_lt(ctx, sym_scale(ctx, offsets[1], second), zero),
                                        sym_le(ctx, zero, sym_scale(ctx, error, (sym_int)first * second))));
}

/* Narrow operands are spelled out bit by bit. */
static void expand_bits(sym_refinement *state, sym_ref both)
{
    sym_ctx *ctx = state->ctx;
    sym_ref terms[] = {both->args[0], both->args[1], both};
    sym_ref zero = sym_const(ctx, 0);
    sym_sum sums[3] = {{.constant = 0}};
    for (sym_int unit = 1; unit <= sym_greatest(terms[0]->high, terms[1]->high); unit *= 2) {
        sym_ref is_set[3];
        for (int i = 0; i < 3; i++) {
            sym_ref bit = sym_var(ctx, "bit", 0, 1);
            is_set[i] = sym_lt(ctx, zero, bit);
            sym_sum_add(ctx, &sums[i], bit, unit);
        }
        sym_ref in_both = sym_and(ctx, is_set[0], is_set[1]);
        sym_add_lemma(state, sym_and(ctx, sym_implies(ctx, in_both, is_set[2]), sym_implies(ctx, is_set[2], in_both)));
    }
    for (int i = 0; i < 3; i++)
        sym_add_lemma(state, sym_eq(ctx, terms[i], sym_sum_finish(ctx, &sums[i])));
}

static sym_ref either_bit(sym_ctx *ctx, sym_ref both, sym_int common_times)
{
    return sym_add(ctx, sym_add(ctx, both->args[0], both->args[1]), sym_scale(ctx, both, common_times));
}

/* `x & (x - 1)` is 0 for the powers of two. */
static void add_power_lemma(sym_refinement *state, sym_ref both, sym_ref x, sym_ref other)
{
    sym_ctx *ctx = state->ctx;
    if (sym_linear_value(state, x) != sym_linear_value(state, other) + 1 || x->high >> MAX_POWER)
        return;
    sym_ref zero = sym_const(ctx, 0);
    sym_ref is_power = sym_eq(ctx, x, zero);
    for (sym_int power = 1; power <= x->high; power *= 2)
        is_power = sym_or(ctx, is_power, sym_eq(ctx, x, sym_const(ctx, power)));
    sym_ref is_other_case = sym_or(ctx, sym_lt(ctx, x, zero), sym_ne(ctx, x, sym_offset(ctx, other, 1)));
    sym_add_lemma(state, sym_or(ctx, is_other_case, sym_ne(ctx, both, zero), is_power));
    sym_add_lemma(state, sym_or(ctx, is_other_case, sym_eq(ctx, both, zero), sym_not(ctx, is_power)));
}

/* XOR with one mask is its own inverse, and so one to one. */
static void add_mask_lemmas(sym_refinement *state, sym_ref first, sym_ref second)
{
    sym_ctx *ctx = state->ctx;
    for (int sides = 0; sides < 4; sides++) {
        sym_ref masks[] = {first->args[sides & 1], second->args[sides >> 1]};
        sym_ref a = first->args[!(sides & 1)];
        sym_ref b = second->args[!(sides >> 1)];
        if (sym_linear_value(state, masks[0]) != sym_linear_value(state, masks[1]))
            continue;
        sym_ref differ = sym_ne(ctx, masks[0], masks[1]);
        sym_ref same[] = {sym_eq(ctx, a, b), sym_eq(ctx, either_bit(ctx, first, -2), either_bit(ctx, second, -2)),
                          sym_eq(ctx, either_bit(ctx, first, -2), b), sym_eq(ctx, either_bit(ctx, second, -2), a)};
        for (int i = 0; i < 4; i++)
            sym_add_lemma(state, sym_or(ctx, differ, sym_not(ctx, same[i]), same[i ^ 1]));
    }
}

void sym_add_bitand_lemmas(sym_refinement *state, const sym_refs *bitands, size_t index)
{
    sym_ctx *ctx = state->ctx;
    sym_ref both = bitands->items[index];
    sym_ref zero = sym_const(ctx, 0);
    sym_ref a = both->args[0];
    sym_ref b = both->args[1];
    if (sym_linear_value(state, both) == (sym_linear_value(state, a) & sym_linear_value(state, b)))
        return;
    size_t added = state->added;
    for (int i = 0; i < 2; i++) {
        sym_ref inside = sym_and(ctx, sym_le(ctx, zero, both), sym_le(ctx, both, both->args[i]));
        sym_add_lemma(state, sym_or(ctx, sym_lt(ctx, both->args[i], zero), inside));
        add_power_lemma(state, both, both->args[i], both->args[!i]);
    }
    sym_int ones = 1;
    while (ones < (a->high | b->high) && ones < SYM_INFINITY)
        ones = 2 * ones + 1;
    if (a->low >= 0 && b->low >= 0 && ones < SYM_INFINITY - 1)
        sym_add_lemma(state, sym_le(ctx, either_bit(ctx, both, -1), sym_const(ctx, ones)));
    for (size_t i = 0; i < bitands->count && bitands->count <= MAX_PAIRED_BITANDS; i++)
        if (i != index)
            add_mask_lemmas(state, both, bitands->items[i]);
    if (added == state->added && a->low >= 0 && b->low >= 0 && (a->high | b->high) >> MAX_EXPANDED_BITS == 0)
        expand_bits(state, both);
}
