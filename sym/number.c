/* Arithmetic on 128-bit numbers and on interval ends. */
#include "internal.h"

static sym_int saturate(sym_int value)
{
    return sym_greatest(-SYM_INFINITY, sym_least(value, SYM_INFINITY));
}

/* Lower ends never reach +infinity, nor upper ends -infinity: sym_intern sees to that. */
sym_int sym_bound_add(sym_int a, sym_int b)
{
    if (sym_magnitude(a) >= SYM_INFINITY)
        return a;
    return sym_magnitude(b) >= SYM_INFINITY ? b : saturate(a + b);
}

sym_int sym_bound_mul(sym_int a, sym_int b)
{
    if (a == 0 || b == 0)
        return 0;
    bool is_small = a == (int32_t)a && b == (int64_t)b;
    if (!is_small && sym_magnitude(a) > SYM_INFINITY / sym_magnitude(b))
        return (a < 0) == (b < 0) ? SYM_INFINITY : -SYM_INFINITY;
    return a * b;
}

static sym_int exact(sym_ctx *ctx, sym_int value)
{
    if (sym_magnitude(value) < SYM_INFINITY)
        return value;
    ctx->exhausted = true;
    return 0;
}

sym_int sym_exact_add(sym_ctx *ctx, sym_int a, sym_int b)
{
    return exact(ctx, sym_bound_add(a, b));
}

sym_int sym_exact_mul(sym_ctx *ctx, sym_int a, sym_int b)
{
    return exact(ctx, sym_bound_mul(a, b));
}

/* Dividing in 64 bits is several times faster. */
static bool are_short(sym_int a, sym_int b)
{
    return a == (int64_t)a && a != INT64_MIN && b == (int64_t)b;
}

sym_int sym_floor_div(sym_int a, sym_int b)
{
    if (b == 0)
        return 0;
    sym_int quotient = are_short(a, b) ? (int64_t)a / (int64_t)b : a / b;
    return quotient - (quotient * b != a && (a < 0) != (b < 0));
}

sym_int sym_floor_mod(sym_int a, sym_int b)
{
    return b == 0 ? 0 : a - sym_floor_div(a, b) * b;
}

sym_int sym_gcd(sym_int a, sym_int b)
{
    while (b != 0) {
        sym_int rest = are_short(a, b) ? (int64_t)a % (int64_t)b : a % b;
        a = b;
        b = rest;
    }
    return sym_magnitude(a);
}

sym_int sym_default_value(sym_ref term)
{
    return sym_greatest(term->low, sym_least(0, term->high));
}

sym_digits sym_decimal(sym_int value)
{
    sym_digits digits = {{0}};
    size_t length = value < 0;
    digits.text[0] = '-';
    sym_int rest = sym_magnitude(value);
    for (sym_int probe = rest; probe > 9; probe /= 10)
        length++;
    do {
        digits.text[length--] = (char)('0' + (int)(rest % 10));
        rest /= 10;
    } while (rest > 0);
    return digits;
}
