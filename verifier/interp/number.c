/* Conversions, binary operators and math functions on one lane. */
#include "number.h"

#include "program.h"

#include <math.h>

wide_int interp_lowest(tirx_dtype integer)
{
    return integer.code == TIRX_INT ? -((wide_int)1 << (integer.bits - 1)) : 0;
}

wide_int interp_highest(tirx_dtype integer)
{
    return integer.code == TIRX_BOOL ? 1 : ((wide_int)1 << (integer.bits - (integer.code == TIRX_INT))) - 1;
}

static uint64_t from_double(tirx_dtype to, double number)
{
    if (tirx_dtype_is_float(to))
        return interp_encode(to, number);
    if (to.code == TIRX_BOOL)
        return number != 0;
    if (isnan(number))
        return 0;
    if (number <= (double)interp_lowest(to))
        return (uint64_t)interp_lowest(to);
    return (uint64_t)(number >= (double)interp_highest(to) ? interp_highest(to) : (wide_int)number);
}

static uint64_t integer_to_float(tirx_dtype to, wide_int number)
{
    uint64_t magnitude = (uint64_t)(number < 0 ? -number : number);
    /* Folding the bits that a double would round away into one avoids rounding twice. */
    const uint64_t lost = 0x7FF;
    if (to.bits < 64 && magnitude >> 53 && magnitude & lost)
        magnitude = (magnitude & ~lost) | (lost + 1);
    return interp_encode(to, number < 0 ? -(double)magnitude : (double)magnitude);
}

uint64_t interp_convert(tirx_dtype from, tirx_dtype to, uint64_t bits)
{
    if (tirx_dtype_is_float(from))
        return from_double(to, interp_decode(from, bits));
    if (tirx_dtype_is_float(to))
        return integer_to_float(to, interp_integer(from, bits));
    return to.code == TIRX_BOOL ? bits != 0 : interp_wrap(to, bits);
}

static bool compare(tirx_kind kind, bool less, bool equal, bool greater)
{
    switch (kind) {
    case TIRX_EQ:
        return equal;
    case TIRX_NE:
        return !equal;
    case TIRX_LT:
        return less;
    case TIRX_LE:
        return less || equal;
    case TIRX_GT:
        return greater;
    default:
        return greater || equal;
    }
}

/* A double has more than twice the digits of every narrower format, so rounding its result again is harmless. */
static uint64_t float_binary(tirx_kind kind, tirx_dtype dtype, double a, double b)
{
    switch (kind) {
    case TIRX_ADD:
        return interp_encode(dtype, a + b);
    case TIRX_SUB:
        return interp_encode(dtype, a - b);
    case TIRX_MUL:
        return interp_encode(dtype, a * b);
    case TIRX_DIV:
        return interp_encode(dtype, a / b);
    case TIRX_MOD:
        return interp_encode(dtype, fmod(a, b));
    case TIRX_FLOOR_DIV:
        return interp_encode(dtype, floor(a / b));
    case TIRX_FLOOR_MOD:
        return interp_encode(dtype, a - floor(a / b) * b);
    case TIRX_MIN:
        return interp_encode(dtype, isnan(a) || a < b || (a == b && signbit(a)) ? a : b);
    case TIRX_MAX:
        return interp_encode(dtype, isnan(a) || a > b || (a == b && !signbit(a)) ? a : b);
    default:
        return compare(kind, a < b, a == b, b < a);
    }
}

static wide_int divide(tirx_kind kind, wide_int a, wide_int b)
{
    wide_int quotient = a / b;
    bool floors = kind == TIRX_FLOOR_DIV || kind == TIRX_FLOOR_MOD;
    if (floors && quotient * b != a && (a < 0) != (b < 0))
        quotient--;
    return kind == TIRX_DIV || kind == TIRX_FLOOR_DIV ? quotient : a - quotient * b;
}

/* Exact for signed operands, and right in its low bits for unsigned ones. */
static wide_int integer_binary(tirx_kind kind, tirx_dtype dtype, wide_int a, wide_int b)
{
    switch (kind) {
    case TIRX_ADD:
        return a + b;
    case TIRX_SUB:
        return a - b;
    case TIRX_MUL:
        return dtype.code == TIRX_INT ? a * b : (wide_int)((uint64_t)a * (uint64_t)b);
    case TIRX_MIN:
        return a < b ? a : b;
    case TIRX_MAX:
        return a > b ? a : b;
    case TIRX_LSHIFT:
        return a * ((wide_int)1 << b);
    case TIRX_RSHIFT:
        return a >> b;
    case TIRX_AND:
    case TIRX_BITWISE_AND:
        return a & b;
    case TIRX_OR:
    case TIRX_BITWISE_OR:
        return a | b;
    case TIRX_BITWISE_XOR:
        return a ^ b;
    default:
        return divide(kind, a, b);
    }
}

number_status interp_binary(tirx_kind kind, tirx_dtype dtype, uint64_t a, uint64_t b, uint64_t *result)
{
    *result = 0;
    if (tirx_dtype_is_float(dtype)) {
        *result = float_binary(kind, dtype, interp_decode(dtype, a), interp_decode(dtype, b));
        return NUMBER_OK;
    }
    wide_int left = interp_integer(dtype, a);
    wide_int right = interp_integer(dtype, b);
    if (kind >= TIRX_EQ && kind <= TIRX_GE) {
        *result = compare(kind, left < right, left == right, right < left);
        return NUMBER_OK;
    }
    if (kind >= TIRX_DIV && kind <= TIRX_FLOOR_MOD && right == 0)
        return NUMBER_ZERO_DIVISOR;
    if ((kind == TIRX_LSHIFT || kind == TIRX_RSHIFT) && (right < 0 || right >= dtype.bits))
        return NUMBER_OVERFLOW;
    wide_int exact = integer_binary(kind, dtype, left, right);
    *result = dtype.code == TIRX_BOOL ? (uint64_t)exact & 1 : interp_wrap(dtype, (uint64_t)exact);
    return dtype.code == TIRX_INT && (int64_t)*result != exact ? NUMBER_OVERFLOW : NUMBER_OK;
}

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

/* As in CUDA, a NaN is passed over, and -0 is below +0. */
static double greater(double x, double y)
{
    return x == y && !signbit(x) ? x : x == y ? y : fmax(x, y);
}

static double lesser(double x, double y)
{
    return -greater(-x, -y);
}

static double quotient_of(double x, double y)
{
    return x / y;
}

static double scale(double x, double exponent)
{
    return ldexp(x, (int)fmax(-9999, fmin(exponent, 9999)));
}

static double (*const unary_functions[TIRX_OP_COUNT])(double) = {
    [TIRX_OP_ACOS] = acos,       [TIRX_OP_ACOSH] = acosh,
    [TIRX_OP_ASIN] = asin,       [TIRX_OP_ASINH] = asinh,
    [TIRX_OP_ATAN] = atan,       [TIRX_OP_ATANH] = atanh,
    [TIRX_OP_CEIL] = ceil,       [TIRX_OP_COS] = cos,
    [TIRX_OP_COSH] = cosh,       [TIRX_OP_ERF] = erf,
    [TIRX_OP_EXP] = exp,         [TIRX_OP_EXP10] = exp10,
    [TIRX_OP_EXP2] = exp2,       [TIRX_OP_FABS] = fabs,
    [TIRX_OP_FLOOR] = floor,     [TIRX_OP_LOG] = log,
    [TIRX_OP_LOG10] = log10,     [TIRX_OP_LOG1P] = log1p,
    [TIRX_OP_LOG2] = log2,       [TIRX_OP_NEARBYINT] = nearbyint,
    [TIRX_OP_ROUND] = nearbyint, [TIRX_OP_RSQRT] = reciprocal_root,
    [TIRX_OP_SIGMOID] = sigmoid, [TIRX_OP_SIN] = sin,
    [TIRX_OP_SINH] = sinh,       [TIRX_OP_SQRT] = sqrt,
    [TIRX_OP_TAN] = tan,         [TIRX_OP_TANH] = tanh,
    [TIRX_OP_TRUNC] = trunc,
};

static double (*const binary_functions[TIRX_OP_COUNT])(double, double) = {
    [TIRX_OP_ATAN2] = atan2,  [TIRX_OP_COPYSIGN] = copysign, [TIRX_OP_FMOD] = fmod,
    [TIRX_OP_HYPOT] = hypot,  [TIRX_OP_LDEXP] = scale,       [TIRX_OP_POW] = pow,
    [TIRX_OP_FMAX] = greater, [TIRX_OP_FMIN] = lesser,       [TIRX_OP_FDIVIDEF] = quotient_of,
};

static uint64_t fused_multiply_add(tirx_dtype to, double x, double y, double z)
{
    if (to.bits == 64)
        return from_double(to, fma(x, y, z));
    /* The product is exact. Rounding the sum to an odd double keeps what the final rounding needs to know. */
    double product = x * y;
    double sum = product + z;
    double part = sum - product;
    double error = (product - (sum - part)) + (z - part);
    if (isfinite(sum) && error != 0 && !(interp_encode(TIRX_DTYPE(FLOAT, 64), sum) & 1))
        sum = nextafter(sum, error > 0 ? INFINITY : -INFINITY);
    return from_double(to, sum);
}

static uint64_t next_after(tirx_dtype to, double x, double y)
{
    if (isnan(x) || isnan(y) || x == y || !tirx_dtype_is_float(to))
        return from_double(to, isnan(x) ? x : y);
    if (x == 0)
        return (uint64_t)(y < 0) << (to.bits - 1) | 1;
    return (x < y) == (x > 0) ? interp_encode(to, x) + 1 : interp_encode(to, x) - 1;
}

static int count_bits(int op, tirx_dtype from, uint64_t bits)
{
    bits = interp_wrap(TIRX_DTYPE(UINT, from.bits), bits);
    if (op == TIRX_OP_POPCOUNT)
        return __builtin_popcountll(bits);
    if (op == TIRX_OP_FFS)
        return bits ? __builtin_ctzll(bits) + 1 : 0;
    return bits ? __builtin_clzll(bits) - (64 - from.bits) : from.bits;
}

uint64_t interp_math(int op, tirx_dtype from, tirx_dtype to, const uint64_t args[3])
{
    if (op == TIRX_OP_POPCOUNT || op == TIRX_OP_FFS || op == TIRX_OP_CLZ)
        return from_double(to, count_bits(op, from, args[0]));
    double x = interp_decode(from, args[0]);
    double y = interp_decode(from, args[1]);
    if (unary_functions[op])
        return from_double(to, unary_functions[op](x));
    if (binary_functions[op])
        return from_double(to, binary_functions[op](x, y));
    if (op == TIRX_OP_FMA)
        return fused_multiply_add(to, x, y, interp_decode(from, args[2]));
    return op == TIRX_OP_NEXTAFTER ? next_after(to, x, y) : isnan(x) != 0;
}
