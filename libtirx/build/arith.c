/* Operators and their folding. These follow the reference compiler even where it is odd, as in `x * 0.0`, because what
 * it builds is the program that runs. */
#include "internal.h"

#include <float.h>
#include <math.h>

static bool promote(tirx_builder *builder, const char *what, const tirx_node **a, const tirx_node **b)
{
    tirx_dtype common = tirx_common_dtype(tirx_dtype_of(*a), tirx_dtype_of(*b));
    if (common.code == TIRX_VOID)
        return tirx_build_fail(builder, "%s cannot combine %s with %s", what, tirx_type_text(*a).text,
                               tirx_type_text(*b).text);
    *a = tirx_convert(builder, common, *a);
    *b = tirx_convert(builder, common, *b);
    return *a && *b;
}

static bool is_constant(const tirx_node *node, int constant)
{
    return (tirx_as_int_imm(node) && tirx_as_int_imm(node)->value == constant) ||
           (tirx_as_float_imm(node) && tirx_as_float_imm(node)->value == constant);
}

static bool holds(tirx_kind kind, bool less, bool equal, bool greater)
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

static bool is_index_type(tirx_dtype dtype)
{
    return dtype.code == TIRX_INT && dtype.bits >= 32 && dtype.lanes == 1;
}

/* Whether the reference folds `kind` on two constants of `dtype` at all. */
static bool folds_integers(tirx_kind kind, tirx_dtype dtype)
{
    if (kind == TIRX_MOD || kind == TIRX_FLOOR_MOD)
        return is_index_type(dtype) || dtype.bits == 64 || (kind == TIRX_FLOOR_MOD && dtype.code == TIRX_UINT);
    return kind < TIRX_LSHIFT || kind > TIRX_BITWISE_XOR || is_index_type(dtype);
}

/* The divisor is not zero and a shift is in range. Gives a value that fits no type if the result is too wide. */
static tirx_wide compute(tirx_kind kind, tirx_wide x, tirx_wide y)
{
    tirx_wide product = 0;
    switch (kind) {
    case TIRX_ADD:
        return x + y;
    case TIRX_SUB:
        return x - y;
    case TIRX_MUL:
        return __builtin_mul_overflow(x, y, &product) ? (tirx_wide)1 << 64 : product;
    case TIRX_DIV:
        return x / y;
    case TIRX_MOD:
        return x % y;
    case TIRX_FLOOR_DIV:
        return x / y - (x % y != 0 && (x < 0) != (y < 0));
    case TIRX_FLOOR_MOD:
        return x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0);
    case TIRX_MIN:
        return x < y ? x : y;
    case TIRX_MAX:
        return x > y ? x : y;
    case TIRX_LSHIFT:
        return x * ((tirx_wide)1 << y);
    case TIRX_RSHIFT:
        return x >> y;
    case TIRX_BITWISE_OR:
    case TIRX_OR:
        return x | y;
    case TIRX_BITWISE_XOR:
        return x ^ y;
    default:
        return x & y;
    }
}

static const tirx_node *fold_integers(tirx_builder *builder, tirx_kind kind, tirx_dtype dtype, tirx_wide x, tirx_wide y)
{
    if (tirx_is_comparison(kind))
        return tirx_make_int(builder, TIRX_DTYPE(BOOL, 8), holds(kind, x < y, x == y, y < x));
    if (!folds_integers(kind, dtype) || !tirx_int_fits(dtype, compute(kind, x, y)))
        return NULL;
    return tirx_make_int(builder, dtype, compute(kind, x, y));
}

static double compute_float(tirx_kind kind, double x, double y)
{
    if (kind == TIRX_ADD || kind == TIRX_SUB)
        return kind == TIRX_ADD ? x + y : x - y;
    return kind == TIRX_MUL ? x * y : x / y;
}

static const tirx_node *fold_floats(tirx_builder *builder, tirx_kind kind, const tirx_node *a, const tirx_node *b)
{
    double x = tirx_as_float_imm(a)->value, y = tirx_as_float_imm(b)->value;
    tirx_dtype dtype = tirx_dtype_of(a);
    if (tirx_is_comparison(kind))
        return tirx_make_int(builder, TIRX_DTYPE(BOOL, 8), holds(kind, x < y, x == y, y < x));
    if (kind == TIRX_MIN || kind == TIRX_MAX)
        return isnan(x) || (kind == TIRX_MIN ? x < y : x > y) ? a : b;
    if (kind > TIRX_DIV || dtype.bits < 32)
        return NULL;
    if (dtype.bits == 64)
        return tirx_make_float(builder, dtype, compute_float(kind, x, y));
    double exact = compute_float(kind, (float)x, (float)y);
    return isfinite(exact) && fabs(exact) > FLT_MAX ? NULL : tirx_make_float(builder, dtype, (float)exact);
}

static const tirx_node *fold_identity(tirx_builder *builder, tirx_kind kind, const tirx_node *a, const tirx_node *b)
{
    bool is_index = is_index_type(tirx_dtype_of(a));
    switch (kind) {
    case TIRX_ADD:
        if (is_constant(a, 0))
            return b;
        return is_constant(b, 0) ? a : NULL;
    case TIRX_SUB:
        return is_constant(b, 0) ? a : NULL;
    case TIRX_MUL:
        if (is_constant(a, 1) || is_constant(a, 0))
            return is_constant(a, 1) ? b : a;
        if (is_constant(b, 1))
            return a;
        return is_constant(b, 0) ? b : NULL;
    case TIRX_DIV:
    case TIRX_FLOOR_DIV:
        return is_constant(a, 0) || is_constant(b, 1) ? a : NULL;
    case TIRX_MOD:
    case TIRX_FLOOR_MOD:
        return is_index && (is_constant(a, 0) || is_constant(b, 1)) ? tirx_make_int(builder, tirx_dtype_of(a), 0)
                                                                    : NULL;
    case TIRX_MIN:
    case TIRX_MAX:
        return a == b ? a : NULL;
    case TIRX_LSHIFT:
    case TIRX_RSHIFT:
        return is_index && is_constant(b, 0) ? a : NULL;
    case TIRX_AND:
    case TIRX_OR:
        if (tirx_as_int_imm(a))
            return is_constant(a, kind == TIRX_AND) ? b : a;
        if (tirx_as_int_imm(b))
            return is_constant(b, kind == TIRX_AND) ? a : b;
        return NULL;
    default:
        return NULL;
    }
}

static bool check_before_promotion(tirx_builder *builder, tirx_kind kind, const tirx_node *operand)
{
    tirx_dtype dtype = tirx_dtype_of(operand);
    bool takes_integers =
        kind == TIRX_FLOOR_DIV || kind == TIRX_FLOOR_MOD || kind == TIRX_LSHIFT || kind == TIRX_RSHIFT;
    bool takes_bools = kind == TIRX_AND || kind == TIRX_OR;
    if ((takes_integers && !tirx_dtype_is_integer(dtype)) || (takes_bools && dtype.code != TIRX_BOOL))
        return tirx_build_fail(builder, "%s takes %s, not %s", tirx_binary_text(kind),
                               takes_bools ? "booleans" : "integers", tirx_type_text(operand).text);
    return true;
}

static bool check_right_operand(tirx_builder *builder, tirx_kind kind, const tirx_node *a, const tirx_node *b)
{
    tirx_dtype dtype = tirx_dtype_of(b);
    tirx_wide amount = 0;
    bool divides = kind == TIRX_DIV || kind == TIRX_FLOOR_DIV;
    if (kind == TIRX_MOD || kind == TIRX_FLOOR_MOD)
        divides = is_index_type(dtype) || (tirx_as_int_imm(a) && folds_integers(kind, dtype));
    if (divides && is_constant(b, 0))
        return tirx_build_fail(builder, "division by the constant zero");
    if ((kind == TIRX_LSHIFT || kind == TIRX_RSHIFT) && is_index_type(dtype) && tirx_int_value(b, &amount) &&
        (amount < 0 || amount >= dtype.bits))
        return tirx_build_fail(builder, "a shift of %s takes an amount from 0 to %d", tirx_dtype_name(dtype).text,
                               dtype.bits - 1);
    return true;
}

const tirx_node *tirx_arith(tirx_builder *builder, tirx_kind kind, const tirx_node *a, const tirx_node *b)
{
    if (!a || !b || !check_before_promotion(builder, kind, a) || !check_before_promotion(builder, kind, b) ||
        !promote(builder, tirx_binary_text(kind), &a, &b) || !check_right_operand(builder, kind, a, b))
        return NULL;
    tirx_wide x = 0, y = 0;
    const tirx_node *folded = NULL;
    bool floats = tirx_as_float_imm(a) && tirx_as_float_imm(b);
    if (tirx_int_value(a, &x) && tirx_int_value(b, &y))
        folded = fold_integers(builder, kind, tirx_dtype_of(a), x, y);
    else if (!floats || !(folded = fold_floats(builder, kind, a, b)))
        folded = fold_identity(builder, kind, a, b);
    return folded ? folded : tirx_make_binary(builder, kind, a, b);
}

const tirx_node *tirx_choose(tirx_builder *builder, const tirx_node *condition, const tirx_node *a, const tirx_node *b)
{
    if (!condition || !a || !b || !promote(builder, "a conditional expression", &a, &b))
        return NULL;
    if (tirx_as_int_imm(condition) && tirx_dtype_of(condition).code == TIRX_BOOL)
        return tirx_as_int_imm(condition)->value ? a : b;
    return tirx_make_call(builder, TIRX_OP_IF_THEN_ELSE, TIRX_LIST(condition, a, b), NULL);
}

const tirx_node *tirx_ceildiv(tirx_builder *builder, const tirx_node *a, const tirx_node *b)
{
    if (!a || !b || !check_before_promotion(builder, TIRX_FLOOR_DIV, a) ||
        !check_before_promotion(builder, TIRX_FLOOR_DIV, b) || !promote(builder, "ceildiv", &a, &b))
        return NULL;
    const tirx_node *sum = tirx_arith(builder, TIRX_ADD, a, b);
    const tirx_node *one = tirx_make_int(builder, tirx_dtype_of(a), 1);
    return tirx_arith(builder, TIRX_FLOOR_DIV, tirx_arith(builder, TIRX_SUB, sum, one), b);
}

const tirx_node *tirx_negate(tirx_builder *builder, const tirx_node *a)
{
    tirx_dtype dtype = tirx_dtype_of(a);
    if (a && dtype.code != TIRX_INT && !tirx_dtype_is_float(dtype))
        return tirx_build_fail(builder, "%s cannot be negated", tirx_type_text(a).text);
    return a ? tirx_arith(builder, TIRX_MUL, a, tirx_make_int(builder, dtype, -1)) : NULL;
}

const tirx_node *tirx_abs(tirx_builder *builder, const tirx_node *a)
{
    tirx_dtype dtype = tirx_dtype_of(a);
    if (!a || dtype.code == TIRX_UINT)
        return a;
    bool is_float = dtype.code == TIRX_FLOAT || dtype.code == TIRX_BFLOAT;
    if (is_float && tirx_as_float_imm(a))
        return tirx_make_float(builder, dtype, fabs(tirx_as_float_imm(a)->value));
    if (is_float)
        return tirx_make_call(builder, TIRX_OP_FABS, TIRX_LIST(a), NULL);
    if (dtype.code != TIRX_INT)
        return tirx_build_fail(builder, "%s has no absolute value", tirx_type_text(a).text);
    const tirx_node *zero = tirx_make_int(builder, dtype, 0);
    const tirx_node *opposite = tirx_arith(builder, TIRX_SUB, zero, a);
    if (tirx_as_int_imm(opposite))
        return tirx_as_int_imm(a)->value < 0 ? opposite : a;
    return tirx_make_select(builder, tirx_arith(builder, TIRX_GE, a, zero), a, opposite);
}

const tirx_node *tirx_store(tirx_builder *builder, const tirx_node *tensor, tirx_nodes indices, const tirx_node *value)
{
    tirx_dtype dtype = tirx_access_dtype(tensor, indices);
    if (tirx_is_number(value) && tirx_dtype_of(value).lanes == dtype.lanes)
        value = tirx_convert(builder, dtype, value);
    return TIRX_MAKE(builder, TENSOR_STORE, tensor_store, .dest = tensor, .indices = indices, .value = value);
}
