/* Sums and products in a normal form, and conditional values. */
#include "internal.h"

#include <stdlib.h>

/* Past these a product is left as it stands rather than multiplied out. */
enum { MAX_MONOMIALS = 128, MAX_FACTORS = 8 };

void sym_sum_add(sym_ctx *ctx, sym_sum *sum, sym_ref term, sym_int times)
{
    sym_linear linear = sym_summands(term);
    sum->constant = sym_exact_add(ctx, sum->constant, sym_exact_mul(ctx, linear.constant, times));
    TIRX_EACH (i, linear)
        TIRX_PUSH(sum->parts, (sym_summand){linear.atoms[i], sym_exact_mul(ctx, linear.coefficients[i], times)});
}

sym_ref sym_sum_finish(sym_ctx *ctx, sym_sum *sum)
{
    size_t total = sum->parts.count;
    if (total > 1)
        qsort(sum->parts.items, total, sizeof(sym_summand), sym_compare_ids);
    sym_int *coefficients = tirx_alloc(total, sizeof(sym_int) + sizeof(sym_ref));
    sym_ref *atoms = (sym_ref *)(coefficients + total);
    sym_term shape = {.kind = SYM_SUM, .constant = sum->constant, .low = sum->constant, .high = sum->constant};
    for (size_t i = 0; i < total;) {
        sym_ref atom = sum->parts.items[i].atom;
        sym_int coefficient = 0;
        for (; i < total && sum->parts.items[i].atom == atom; i++)
            coefficient = sym_exact_add(ctx, coefficient, sum->parts.items[i].coefficient);
        if (coefficient == 0)
            continue;
        atoms[shape.count] = atom;
        coefficients[shape.count++] = coefficient;
        sym_int low = sym_bound_mul(coefficient, coefficient > 0 ? atom->low : atom->high);
        sym_int high = sym_bound_mul(coefficient, coefficient > 0 ? atom->high : atom->low);
        /* A partial sum that saturates the wrong way is no bound at all. */
        shape.low = sym_bound_add(shape.low, low);
        shape.high = sym_bound_add(shape.high, high);
        if (shape.low >= SYM_INFINITY)
            shape.low = -SYM_INFINITY;
        if (shape.high <= -SYM_INFINITY)
            shape.high = SYM_INFINITY;
    }
    if (shape.count) {
        shape.args = atoms;
        shape.coefficients = coefficients;
    }
    bool is_atom = shape.count == 1 && coefficients[0] == 1 && shape.constant == 0;
    sym_ref result = is_atom ? atoms[0] : sym_intern(ctx, &shape);
    free(coefficients);
    free(sum->parts.items);
    *sum = (sym_sum){0};
    return result;
}

static sym_ref combine(sym_ctx *ctx, sym_ref a, sym_int a_times, sym_ref b, sym_int b_times)
{
    if (sym_is_const(b) && b->constant == 0 && a_times == 1)
        return a;
    sym_sum sum = {0};
    sym_sum_add(ctx, &sum, a, a_times);
    sym_sum_add(ctx, &sum, b, b_times);
    return sym_sum_finish(ctx, &sum);
}

sym_ref sym_add(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return combine(ctx, a, 1, b, 1);
}

sym_ref sym_sub(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return combine(ctx, a, 1, b, -1);
}

sym_ref sym_offset(sym_ctx *ctx, sym_ref a, sym_int by)
{
    return by == 0 ? a : sym_add(ctx, a, sym_const(ctx, by));
}

sym_ref sym_scale(sym_ctx *ctx, sym_ref a, sym_int by)
{
    sym_sum sum = {0};
    sym_sum_add(ctx, &sum, a, by);
    return sym_sum_finish(ctx, &sum);
}

static size_t add_factors(sym_ref *factors, size_t count, sym_ref term)
{
    if (term->kind != SYM_MUL || term->count > MAX_FACTORS) {
        factors[count] = term;
        return count + 1;
    }
    for (size_t i = 0; i < term->count; i++)
        factors[count++] = term->args[i];
    return count;
}

static sym_ref product(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_ref factors[2 * MAX_FACTORS];
    size_t count = add_factors(factors, add_factors(factors, 0, a), b);
    qsort(factors, count, sizeof(sym_ref), sym_compare_ids);
    sym_term shape = {.kind = SYM_MUL, .args = factors, .count = count, .low = 1, .high = 1};
    for (size_t i = 0; i < count; i++) {
        sym_int corners[] = {sym_bound_mul(shape.low, factors[i]->low), sym_bound_mul(shape.low, factors[i]->high),
                             sym_bound_mul(shape.high, factors[i]->low), sym_bound_mul(shape.high, factors[i]->high)};
        shape.low = sym_least(sym_least(corners[0], corners[1]), sym_least(corners[2], corners[3]));
        shape.high = sym_greatest(sym_greatest(corners[0], corners[1]), sym_greatest(corners[2], corners[3]));
    }
    return sym_intern(ctx, &shape);
}

sym_ref sym_mul(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    if (sym_is_const(a) || sym_is_const(b))
        return sym_is_const(a) ? sym_scale(ctx, b, a->constant) : sym_scale(ctx, a, b->constant);
    /* A choice between constants keeps the product linear. */
    for (int side = 0; side < 2; side++) {
        sym_ref choice = side ? b : a;
        sym_ref other = side ? a : b;
        if (choice->kind == SYM_ITE && sym_is_const(choice->args[1]) && sym_is_const(choice->args[2]))
            return sym_ite(ctx, choice->args[0], sym_mul(ctx, choice->args[1], other),
                           sym_mul(ctx, choice->args[2], other));
    }
    sym_linear left = sym_summands(a);
    sym_linear right = sym_summands(b);
    if (left.count * right.count > MAX_MONOMIALS)
        return product(ctx, a, b);
    sym_sum sum = {0};
    sym_sum_add(ctx, &sum, b, left.constant);
    TIRX_EACH (i, left) {
        sym_sum_add(ctx, &sum, left.atoms[i], sym_exact_mul(ctx, left.coefficients[i], right.constant));
        TIRX_EACH (j, right)
            sym_sum_add(ctx, &sum, product(ctx, left.atoms[i], right.atoms[j]),
                        sym_exact_mul(ctx, left.coefficients[i], right.coefficients[j]));
    }
    return sym_sum_finish(ctx, &sum);
}

sym_ref sym_without_factor(sym_ctx *ctx, sym_ref term, sym_ref factor)
{
    sym_list factors = sym_factors(term);
    size_t skipped = 0;
    while (skipped < factors.count && factors.items[skipped] != factor)
        skipped++;
    sym_ref rest = skipped < factors.count ? sym_const(ctx, 1) : NULL;
    for (size_t i = 0; rest && i < factors.count; i++)
        rest = i == skipped ? rest : sym_mul(ctx, rest, factors.items[i]);
    return rest;
}

sym_ref sym_cofactor(sym_ctx *ctx, sym_ref term, sym_ref factor)
{
    sym_linear linear = sym_summands(term);
    sym_sum sum = {0};
    TIRX_EACH (i, linear) {
        sym_ref rest = sym_without_factor(ctx, linear.atoms[i], factor);
        if (rest)
            sym_sum_add(ctx, &sum, rest, linear.coefficients[i]);
    }
    return sym_sum_finish(ctx, &sum);
}

/* Widens the interval of `shape` to hold `arm` where `condition` is true. Adding a known non-negative term to the arm
 * often cancels its variables, which is what bounds a minimum by both its operands. */
static void include_arm(sym_ctx *ctx, sym_term *shape, sym_ref condition, sym_ref arm)
{
    sym_int low = arm->low;
    sym_int high = arm->high;
    if (condition->kind == SYM_GE && !sym_is_const(arm)) {
        low = sym_greatest(low, sym_sub(ctx, arm, condition->args[0])->low);
        high = sym_least(high, sym_add(ctx, arm, condition->args[0])->high);
    }
    shape->low = sym_least(shape->low, low);
    shape->high = sym_greatest(shape->high, high);
}

sym_ref sym_ite(sym_ctx *ctx, sym_ref condition, sym_ref a, sym_ref b)
{
    if (sym_is_true(condition) || a == b)
        return a;
    if (sym_is_false(condition))
        return b;
    if (a->kind == SYM_ITE && a->args[0] == condition)
        return sym_ite(ctx, condition, a->args[1], b);
    if (b->kind == SYM_ITE && b->args[0] == condition)
        return sym_ite(ctx, condition, a, b->args[2]);
    sym_ref args[] = {condition, a, b};
    sym_term shape = {.kind = SYM_ITE, .args = args, .count = 3, .low = SYM_INFINITY, .high = -SYM_INFINITY};
    include_arm(ctx, &shape, condition, a);
    include_arm(ctx, &shape, condition->kind == SYM_GE ? sym_not(ctx, condition) : condition, b);
    return sym_intern(ctx, &shape);
}

sym_ref sym_min(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    if (a->id > b->id)
        return sym_min(ctx, b, a);
    return sym_is_true(sym_le(ctx, b, a)) ? b : sym_ite(ctx, sym_le(ctx, a, b), a, b);
}

sym_ref sym_max(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    if (a->id > b->id)
        return sym_max(ctx, b, a);
    return sym_is_true(sym_le(ctx, b, a)) ? a : sym_ite(ctx, sym_le(ctx, a, b), b, a);
}
