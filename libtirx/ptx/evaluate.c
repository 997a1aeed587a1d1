/* Float instructions on bits. A long double holds every operand exactly, and each result is rounded once. */
#include "function.h"

#include "tirx/ptx.h"

#include <float.h>
#include <math.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

typedef long double real;

typedef enum { IEEE, ONE_NAN, ALL_FINITE } specials;

/* `padding` bits lie below the mantissa. */
typedef struct {
    int exponent, mantissa;
    specials specials;
    int padding;
} layout;

static const layout layouts[PTX_FORMATS] = {
    [PTX_F64] = {11, 52, .specials = IEEE},      [PTX_F32] = {8, 23, .specials = IEEE},
    [PTX_TF32] = {8, 10, .specials = IEEE, 13},  [PTX_F16] = {5, 10, .specials = IEEE},
    [PTX_BF16] = {8, 7, .specials = IEEE},       [PTX_E4M3] = {4, 3, .specials = ONE_NAN},
    [PTX_E5M2] = {5, 2, .specials = IEEE},       [PTX_E2M3] = {2, 3, .specials = ALL_FINITE},
    [PTX_E3M2] = {3, 2, .specials = ALL_FINITE}, [PTX_E2M1] = {2, 1, .specials = ALL_FINITE},
    [PTX_UE8M0] = {8, 0, .specials = ONE_NAN},
};

static uint64_t sign_bit(layout format)
{
    return UINT64_C(1) << (format.exponent + format.mantissa);
}

static int bias(layout format)
{
    return (1 << format.exponent) / 2 - 1;
}

static uint64_t largest_finite(layout format)
{
    uint64_t reserved = format.specials == IEEE ? UINT64_C(1) << format.mantissa : format.specials == ONE_NAN;
    return sign_bit(format) - 1 - reserved;
}

static real decode(ptx_format name, uint64_t bits, bool flushes)
{
    if (name <= PTX_S64)
        return name == PTX_S64 ? (real)(int64_t)bits : (real)bits;
    layout format = layouts[name];
    bits >>= format.padding;
    uint64_t magnitude = bits & (sign_bit(format) - 1), one = UINT64_C(1) << format.mantissa;
    int exponent = (int)(magnitude >> format.mantissa);
    real number = format.specials == IEEE && magnitude == largest_finite(format) + 1 ? INFINITY : NAN;
    if (magnitude <= largest_finite(format) && (exponent || name == PTX_UE8M0))
        number = ldexpl((real)(one + magnitude % one), exponent - bias(format) - format.mantissa);
    else if (!exponent)
        number = flushes ? 0 : ldexpl((real)magnitude, 1 - bias(format) - format.mantissa);
    return name != PTX_UE8M0 && bits & sign_bit(format) ? -number : number;
}

static real round_to_integer(real number, ptx_rounding rounding)
{
    switch (rounding) {
    case PTX_RZ:
        return truncl(number);
    case PTX_RM:
        return floorl(number);
    case PTX_RP:
        return ceill(number);
    case PTX_RNA:
        return roundl(number);
    default:
        return nearbyintl(number);
    }
}

/* The bits of a finite number without its sign, which may lie past the largest. A carry lands in the exponent. */
static uint64_t round_magnitude(ptx_format name, real number, ptx_rounding rounding)
{
    layout format = layouts[name];
    int lowest = (name != PTX_UE8M0) - bias(format);
    int exponent = number != 0 && ilogbl(number) > lowest ? ilogbl(number) : lowest;
    if (exponent > bias(format) + 1)
        return largest_finite(format) + 1;
    uint64_t digits = (uint64_t)fabsl(round_to_integer(ldexpl(number, format.mantissa - exponent), rounding));
    if (name == PTX_UE8M0 && digits)
        digits--;
    return ((uint64_t)(exponent - lowest) << format.mantissa) + digits;
}

static uint64_t encode(ptx_function f, real number, bool flushes)
{
    layout format = layouts[f.to];
    uint64_t largest = largest_finite(format);
    if (isnan(number))
        return (sign_bit(format) << format.padding) - 1;
    if (f.to == PTX_UE8M0)
        number = fabsl(number);
    uint64_t magnitude = isinf(number) ? largest + 1 : round_magnitude(f.to, number, f.rounding);
    bool rounds_inward = f.rounding == PTX_RZ || f.rounding == (signbit(number) ? PTX_RP : PTX_RM);
    if (magnitude > largest)
        magnitude = largest + !(f.flags & PTX_SATFINITE || (rounds_inward && !isinf(number)));
    if (flushes && magnitude >> format.mantissa == 0)
        magnitude = 0;
    return (signbit(number) ? sign_bit(format) | magnitude : magnitude) << format.padding;
}

/* An inexact sum gets an odd last digit, which keeps what the final rounding needs to know. */
static real sum(real a, real b, ptx_rounding rounding)
{
    real total = rounding == PTX_RM ? -(-a - b) : a + b;
    real part = total - a;
    real error = (a - (total - part)) + (b - part);
    if (!isfinite(total) || error == 0 || fmodl(ldexpl(total, LDBL_MANT_DIG - 1 - ilogbl(total)), 2) != 0)
        return total;
    return nextafterl(total, error > 0 ? INFINITY : -INFINITY);
}

static real extreme(ptx_function f, real a, real b)
{
    bool differ_in_sign = !signbit(a) != !signbit(b);
    if (f.flags & PTX_MAGNITUDES) {
        a = fabsl(a);
        b = fabsl(b);
    }
    bool a_is_less = a < b || (a == b && signbit(a));
    real chosen = a_is_less == (f.operation == PTX_MIN) ? a : b;
    if (isnan(a) || isnan(b))
        chosen = f.flags & PTX_KEEPS_NAN ? NAN : fmaxl(a, b);
    return f.flags & PTX_XORSIGN && differ_in_sign ? -chosen : chosen;
}

/* A long double is too short to round a double twice, so these are left to the machine, which rounds to nearest. */
static real compute_double(ptx_operation operation, double a, double b, double c)
{
    switch (operation) {
    case PTX_MUL:
        return a * b;
    case PTX_FMA:
        return fma(a, b, c);
    case PTX_DIV:
        return a / b;
    case PTX_RCP:
        return 1 / a;
    default:
        return sqrt(a);
    }
}

static real compute(ptx_function f, real a, real b, real c)
{
    bool is_double = f.from == PTX_F64;
    /* `div.approx` multiplies by the reciprocal, and takes a subnormal one for zero. */
    if (f.operation == PTX_DIV && f.rounding == PTX_APPROX && fabsl(b) > 1 / (real)FLT_MIN)
        return a * copysignl(0, b);
    switch (f.operation) {
    case PTX_ADD:
        return sum(a, b, f.rounding);
    case PTX_SUB:
        return sum(a, -b, f.rounding);
    case PTX_MUL:
    case PTX_FMA:
        if (is_double)
            return compute_double(f.operation, (double)a, (double)b, (double)c);
        return f.operation == PTX_MUL ? a * b : sum(a * b, c, f.rounding);
    case PTX_DIV:
    case PTX_RCP:
    case PTX_SQRT:
        /* For narrower formats a double lands on a boundary of rounding only if it is exact. */
        return compute_double(f.operation, (double)a, (double)b, 0);
    case PTX_MIN:
    case PTX_MAX:
        return extreme(f, a, b);
    case PTX_ABS:
        return fabsl(a);
    case PTX_NEG:
        return -a;
    case PTX_RSQRT:
        return 1 / sqrtl(a);
    case PTX_EX2:
        return exp2((double)a);
    case PTX_LG2:
        return log2((double)a);
    case PTX_SIN:
        return sin((double)a);
    case PTX_COS:
        return cos((double)a);
    case PTX_TANH:
        return tanh((double)a);
    default:
        return f.flags & PTX_INTEGRAL ? round_to_integer(a, f.rounding) : a;
    }
}

static uint64_t dot(ptx_function f, const uint64_t operands[3])
{
    layout format = layouts[f.from];
    real total = decode(PTX_F32, operands[2], false);
    for (int at = 0; at < 32; at += 1 + format.exponent + format.mantissa + format.padding)
        total += decode(f.from, operands[0] >> at, false) * decode(f.to, operands[1] >> at, false);
    return encode((ptx_function){.to = PTX_F32}, total, false);
}

uint64_t tirx_ptx_evaluate(uint32_t function, const uint64_t operands[3])
{
    ptx_function f = ptx_function_of(function);
    if (f.operation == PTX_DOT)
        return dot(f, operands);
    /* In a conversion only the f32 side is flushed. */
    bool flushes_in = f.flags & PTX_FTZ && (f.operation != PTX_CVT || f.from == PTX_F32);
    bool flushes_out = f.flags & PTX_FTZ && (f.operation != PTX_CVT || f.to == PTX_F32);
    real result = compute(f, decode(f.from, operands[0], flushes_in), decode(f.from, operands[1], flushes_in),
                          decode(f.from, operands[2], flushes_in));
    if (f.flags & PTX_SAT)
        result = result > 0 ? fminl(result, 1) : 0;
    if (f.flags & PTX_RELU && result <= 0)
        result = 0;
    return encode(f, result, flushes_out);
}

bool tirx_ptx_commutes(uint32_t function)
{
    return ptx_function_of(function).operation <= PTX_MAX;
}
