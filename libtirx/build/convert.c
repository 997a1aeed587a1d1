/* The type in which two operands meet, and the conversion to a type. Both follow the reference compiler. */
#include "internal.h"

#include <float.h>
#include <math.h>

/* Of two families, the one with the higher rank wins. */
static int family_rank(tirx_dtype dtype)
{
    switch (dtype.code) {
    case TIRX_BOOL:
        return 0;
    case TIRX_INT:
    case TIRX_UINT:
        return 1;
    case TIRX_FLOAT:
        return 64;
    default:
        return dtype.bits;
    }
}

static tirx_dtype common_scalar(tirx_dtype a, tirx_dtype b)
{
    if (family_rank(a) != family_rank(b))
        return family_rank(a) > family_rank(b) ? a : b;
    if (a.bits != b.bits)
        return a.bits > b.bits ? a : b;
    if (a.code == b.code || a.code == TIRX_UINT)
        return a;
    return b.code == TIRX_UINT ? b : (tirx_dtype){0};
}

tirx_dtype tirx_common_dtype(tirx_dtype a, tirx_dtype b)
{
    if (a.code == TIRX_VOID || b.code == TIRX_VOID || (a.lanes != b.lanes && a.lanes > 1 && b.lanes > 1))
        return (tirx_dtype){0};
    tirx_dtype common = common_scalar(a, b);
    return common.code == TIRX_VOID ? common : tirx_dtype_with_lanes(common, a.lanes > b.lanes ? a.lanes : b.lanes);
}

/* The value of a FloatImm as its type holds it. Fails for a 16-bit float that would have to be rounded. */
static bool held_value(const tirx_node *node, double *real)
{
    tirx_dtype dtype = tirx_dtype_of(node);
    int exponent = 0;
    *real = dtype.bits == 32 ? (float)tirx_as_float_imm(node)->value : tirx_as_float_imm(node)->value;
    double digits = ldexp(frexp(*real, &exponent), dtype.code == TIRX_BFLOAT ? 8 : 11);
    return dtype.bits != 16 || isnan(*real) || digits == trunc(digits);
}

/* NULL if the Cast stays. Among floats, only float16, bfloat16 and float32 take a constant without one. */
static const tirx_node *fold_cast(tirx_builder *builder, tirx_dtype dtype, const tirx_node *value)
{
    tirx_wide integer = 0;
    double real = 0;
    bool is_integer = tirx_int_value(value, &integer);
    if (is_integer)
        real = dtype.code == TIRX_FLOAT ? (float)integer : (double)integer;
    else if (!tirx_as_float_imm(value) || !held_value(value, &real))
        return NULL;
    if (tirx_dtype_is_float(dtype)) {
        bool in_range = integer <= INT64_MAX && (!isfinite(real) || fabs(real) <= tirx_float_max(dtype));
        if (!in_range || (dtype.bits != 16 && dtype.bits != 32))
            return NULL;
        return tirx_make_float(builder, dtype, dtype.bits == 32 ? (float)real : real);
    }
    if (!is_integer && (!(fabs(real) < 0x1p64) || (dtype.code == TIRX_BOOL && real != trunc(real))))
        return NULL;
    integer = is_integer ? integer : (tirx_wide)real;
    return tirx_int_fits(dtype, integer) ? tirx_make_int(builder, dtype, integer) : NULL;
}

static const tirx_node *convert_scalar(tirx_builder *builder, tirx_dtype dtype, const tirx_node *value)
{
    if (tirx_dtype_equal(dtype, tirx_dtype_of(value)))
        return value;
    const tirx_node *folded = fold_cast(builder, dtype, value);
    return folded ? folded : tirx_make_cast(builder, dtype, value);
}

const tirx_node *tirx_convert(tirx_builder *builder, tirx_dtype dtype, const tirx_node *value)
{
    tirx_dtype source = tirx_dtype_of(value);
    if (!value || (source.code != TIRX_VOID && tirx_dtype_equal(source, dtype)))
        return value;
    if (source.lanes == dtype.lanes && tirx_as_broadcast(value))
        value = tirx_as_broadcast(value)->value;
    else if (source.lanes != 1 || dtype.code == TIRX_VOID)
        return tirx_make_cast(builder, dtype, value);
    value = convert_scalar(builder, tirx_dtype_with_lanes(dtype, 1), value);
    return dtype.lanes > 1 ? tirx_make_broadcast(builder, value, dtype.lanes) : value;
}
