/* Integer operators as terms, before any question of overflow. */
#include "operators.h"

sym_ref pv_number_of(sym_ctx *ctx, sym_ref formula)
{
    return sym_ite(ctx, formula, sym_const(ctx, 1), sym_const(ctx, 0));
}

sym_ref pv_truth_of(sym_ctx *ctx, sym_ref number)
{
    return sym_ne(ctx, number, sym_const(ctx, 0));
}

sym_ref pv_compare(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b)
{
    if (kind == TIRX_EQ || kind == TIRX_NE)
        return (kind == TIRX_EQ ? sym_eq : sym_ne)(ctx, a, b);
    bool is_mirrored = kind == TIRX_GT || kind == TIRX_GE;
    return (kind == TIRX_LT || kind == TIRX_GT ? sym_lt : sym_le)(ctx, is_mirrored ? b : a, is_mirrored ? a : b);
}

sym_ref pv_connect(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b)
{
    if (kind == TIRX_AND || kind == TIRX_BITWISE_AND || kind == TIRX_MIN)
        return sym_and(ctx, a, b);
    if (kind == TIRX_OR || kind == TIRX_BITWISE_OR || kind == TIRX_MAX)
        return sym_or(ctx, a, b);
    if (kind != TIRX_BITWISE_XOR)
        return NULL;
    sym_ref not_both = sym_not(ctx, sym_and(ctx, a, b));
    return sym_and(ctx, sym_or(ctx, a, b), not_both);
}

sym_ref pv_within_type(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b)
{
    switch (kind) {
    case TIRX_MIN:
        return sym_min(ctx, a, b);
    case TIRX_MAX:
        return sym_max(ctx, a, b);
    case TIRX_AND:
    case TIRX_BITWISE_AND:
        return sym_bitand(ctx, a, b);
    case TIRX_OR:
    case TIRX_BITWISE_OR:
        return sym_bitor(ctx, a, b);
    case TIRX_BITWISE_XOR:
        return sym_bitxor(ctx, a, b);
    default:
        return NULL;
    }
}

sym_ref pv_divide(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref b)
{
    sym_ref (*floored)(sym_ctx *, sym_ref, sym_ref) = kind == TIRX_MOD || kind == TIRX_FLOOR_MOD ? sym_mod : sym_div;
    sym_ref result = floored(ctx, a, b);
    if (kind == TIRX_FLOOR_DIV || kind == TIRX_FLOOR_MOD)
        return result;
    sym_ref zero = sym_const(ctx, 0);
    sym_ref same_sign = sym_or(ctx, sym_and(ctx, sym_le(ctx, zero, a), sym_le(ctx, zero, b)),
                               sym_and(ctx, sym_lt(ctx, a, zero), sym_lt(ctx, b, zero)));
    return sym_ite(ctx, same_sign, result, sym_scale(ctx, floored(ctx, sym_scale(ctx, a, -1), b), -1));
}

sym_ref pv_shift(sym_ctx *ctx, tirx_kind kind, sym_ref a, sym_ref amount, sym_int least, sym_int most)
{
    sym_ref result = NULL;
    for (sym_int by = most; by >= least; by--) {
        sym_int unit = (sym_int)1 << by;
        sym_ref shifted = kind == TIRX_LSHIFT ? sym_scale(ctx, a, unit) : sym_div_by(ctx, a, unit);
        result = result ? sym_ite(ctx, sym_le(ctx, amount, sym_const(ctx, by)), shifted, result) : shifted;
    }
    return result;
}
