/* Integer operations. Signed arithmetic is mathematical and must fit its type, and the rest wraps. */
#include "../../prover/model/operators.h"
#include "step.h"

/* A term that is deeper gets a name, and a product with larger numbers is not multiplied out. */
enum { MAX_DEPTH = 48, MAX_SUMMANDS = 24 };
#define LARGE ((sym_int)1 << 100)

sym_int st_lowest(tirx_dtype dtype)
{
    return dtype.code == TIRX_INT ? pv_lowest(dtype) : 0;
}

sym_int st_highest(tirx_dtype dtype)
{
    return pv_highest(tirx_dtype_is_float(dtype) ? TIRX_DTYPE(UINT, dtype.bits) : dtype);
}

sym_ref st_flag(st_machine *m, sym_ref formula)
{
    return pv_number_of(m->ctx, formula);
}

sym_ref st_is_set(st_machine *m, sym_ref term)
{
    return pv_truth_of(m->ctx, term);
}

sym_ref st_fresh(st_machine *m, const char *name, tirx_dtype dtype)
{
    return sym_var(m->ctx, name, st_lowest(dtype), st_highest(dtype));
}

static sym_ref is_in_type(st_machine *m, sym_ref term, tirx_dtype dtype)
{
    return sym_between(m->ctx, st_lowest(dtype), term, st_highest(dtype));
}

/* `general`, or `simple` where `condition` shows them equal. Only AFTER asks the solver, and only about a form that
 * BEFORE has not used, so that what a pass left alone costs nothing. */
static sym_ref simplest(st_machine *m, sym_ref general, sym_ref simple, sym_ref condition)
{
    if (general == simple || tirx_map_get(&m->general_forms, general))
        return general;
    if (m->side == EQ_BEFORE ? st_is_evident(m, m->guard, condition) : st_holds(m, m->guard, condition, NULL))
        return simple;
    tirx_map_put(&m->general_forms, general, general);
    return general;
}

static sym_ref wrap(st_machine *m, sym_ref term, tirx_dtype dtype)
{
    sym_ref wrapped = pv_wrap(m->ctx, term, dtype);
    if (wrapped == term || sym_is_const(wrapped) || tirx_map_get(&m->general_forms, wrapped))
        return wrapped;
    if (st_is_evident(m, m->guard, is_in_type(m, term, dtype)))
        return term;
    term = st_adopt(m, &m->wrapped, term);
    return simplest(m, pv_wrap(m->ctx, term, dtype), term, is_in_type(m, term, dtype));
}

sym_ref st_fit(st_machine *m, const tirx_node *node, sym_ref term, tirx_dtype dtype)
{
    if (!m->frame->function) /* A precondition. */
        return term;
    if (dtype.code != TIRX_INT)
        return wrap(m, term, dtype);
    st_require(m, node, is_in_type(m, term, dtype), "this arithmetic stays within its type", NULL);
    return term;
}

sym_ref st_cast(st_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to)
{
    if (from.code == to.code && from.bits == to.bits)
        return term;
    if (tirx_dtype_is_float(from) || tirx_dtype_is_float(to))
        return st_float_cast(m, term, from, to);
    if (to.code == TIRX_BOOL)
        return st_flag(m, st_is_set(m, term));
    /* The operand is within its own type even where its interval does not show it. A precondition compares a uint64
     * with a signed number by value. */
    bool widens = st_lowest(to) <= st_lowest(from) && st_highest(from) <= st_highest(to);
    return widens || (!m->frame->function && to.code == TIRX_INT && to.bits == 64) ? term : wrap(m, term, to);
}

sym_ref st_retype(st_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to)
{
    if (to.code == TIRX_BOOL && from.code != TIRX_BOOL && (term->low < 0 || term->high > 1))
        return st_operate(m, st_code(ST_OP + TIRX_OP_REINTERPRET, from, to), &term, 1, false, 0, UINT8_MAX);
    if ((from.code == TIRX_INT) == (to.code == TIRX_INT))
        return term;
    return pv_wrap(m->ctx, term, to.code == TIRX_INT ? to : TIRX_DTYPE(UINT, to.bits));
}

/* Wrapping undoes the remainders of earlier wraps, so the numbers within those count too. It is at most LARGE. */
static sym_int largest_number(sym_ref term, bool opens_remainders)
{
    sym_linear linear = sym_summands(term);
    sym_int largest = 1;
    for (size_t i = 0; i <= linear.count; i++) {
        sym_int number = i < linear.count ? linear.coefficients[i] : linear.constant;
        bool opens = opens_remainders && i < linear.count && linear.atoms[i]->kind == SYM_MOD;
        sym_int within = opens ? largest_number(linear.atoms[i]->args[0], false) : 1;
        number = number < 0 ? -number : number;
        number = number < LARGE / within ? number * within : LARGE;
        largest = number > largest ? number : largest;
    }
    return largest;
}

static sym_ref multiply(st_machine *m, const tirx_node *node, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    if (sym_is_const(a) && sym_is_const(b) && dtype.code == TIRX_UINT && m->frame->function)
        return pv_wrap(m->ctx, sym_const(m->ctx, (uint64_t)a->constant * (uint64_t)b->constant), dtype);
    if (!m->frame->function || (largest_number(a, true) < LARGE / largest_number(b, true) &&
                                sym_summands(a).count * sym_summands(b).count <= MAX_SUMMANDS))
        return st_fit(m, node, sym_mul(m->ctx, a, b), dtype);
    if (dtype.code == TIRX_INT) {
        sym_ref overflows = st_operate(m, st_code(ST_OVERFLOWS, dtype, dtype), SYM_ARGS(a, b), true, 0, 1);
        st_require(m, node, sym_not(m->ctx, st_is_set(m, overflows)), "this product stays within its type", NULL);
    }
    return st_operate(m, st_code(TIRX_MUL, dtype, dtype), SYM_ARGS(a, b), true, st_lowest(dtype), st_highest(dtype));
}

/* Two to the power of `amount`, which means something from 0 to 63. */
static sym_ref power_of_two(st_machine *m, sym_ref amount)
{
    enum { LAST = 63 };
    int low = amount->low < 0 ? 0 : amount->low > LAST ? LAST : (int)amount->low;
    int high = amount->high < 0 ? 0 : amount->high > LAST ? LAST : (int)amount->high;
    return st_operate(m, st_code(ST_POWER, (tirx_dtype){0}, (tirx_dtype){0}), &amount, 1, false, (sym_int)1 << low,
                      (sym_int)1 << high);
}

static sym_ref shift(st_machine *m, const tirx_node *node, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref amount)
{
    sym_ctx *ctx = m->ctx;
    sym_ref is_valid = sym_between(ctx, 0, amount, m->frame->function ? dtype.bits - 1 : 62);
    if (dtype.code == TIRX_INT && m->frame->function)
        st_require(m, node, is_valid, "this shift is by less than the width of its type", NULL);
    sym_ref unit = power_of_two(m, amount);
    sym_ref result = kind == TIRX_LSHIFT ? multiply(m, node, dtype, a, unit) : sym_div(ctx, a, unit);
    if (sym_is_true(is_valid) || (dtype.code == TIRX_INT && m->frame->function))
        return result;
    sym_ref any = m->frame->function ? st_operate(m, st_code(kind, dtype, dtype), SYM_ARGS(a, amount), false,
                                                  st_lowest(dtype), st_highest(dtype))
                                     : sym_var(ctx, "shift", -SYM_INFINITY, SYM_INFINITY);
    return simplest(m, sym_ite(ctx, is_valid, result, any), result, is_valid);
}

static sym_ref signs_differ(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    sym_ref a_is_natural = sym_le(ctx, sym_const(ctx, 0), a), b_is_natural = sym_le(ctx, sym_const(ctx, 0), b);
    return sym_or(ctx, sym_and(ctx, a_is_natural, sym_not(ctx, b_is_natural)),
                  sym_and(ctx, b_is_natural, sym_not(ctx, a_is_natural)));
}

/* Multiples of a variable divisor are taken out first. Truncating is rounding down, and then up again where there is a
 * remainder and the signs differ. */
static sym_ref divide(st_machine *m, const tirx_node *node, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    sym_ctx *ctx = m->ctx;
    sym_ref zero = sym_const(ctx, 0);
    if (m->frame->function)
        st_require(m, node, st_is_set(m, b), "this divisor is never zero", NULL);
    bool is_remainder = kind == TIRX_MOD || kind == TIRX_FLOOR_MOD;
    sym_ref times = b->kind == SYM_SUM || b->kind == SYM_MUL ? zero : sym_cofactor(ctx, a, b);
    sym_ref rest = sym_sub(ctx, a, sym_mul(ctx, times, b));
    sym_ref remainder = rest == zero ? zero : sym_mod(ctx, rest, b);
    sym_ref result = is_remainder ? remainder : sym_add(ctx, times, rest == zero ? zero : sym_div(ctx, rest, b));
    if ((kind == TIRX_DIV || kind == TIRX_MOD) && dtype.code == TIRX_INT) {
        sym_ref rounds_up = sym_and(ctx, signs_differ(ctx, a, b), st_is_set(m, remainder));
        sym_ref corrected = is_remainder ? sym_sub(ctx, result, b) : sym_offset(ctx, result, 1);
        sym_ref are_natural = sym_and(ctx, sym_le(ctx, zero, a), sym_le(ctx, zero, b));
        result = simplest(m, sym_ite(ctx, rounds_up, corrected, result), result, are_natural);
    }
    /* Only the lowest value divided by -1 can overflow. */
    if (!is_remainder && dtype.code == TIRX_INT && m->frame->function)
        st_require(m, node,
                   sym_or(ctx, sym_ne(ctx, b, sym_const(ctx, -1)), sym_lt(ctx, sym_const(ctx, st_lowest(dtype)), a)),
                   "this quotient stays within its type", NULL);
    return result;
}

static sym_ref logical(st_machine *m, const tirx_node *node, tirx_kind kind, sym_ref a, sym_ref b)
{
    sym_ref result = pv_connect(m->ctx, kind, a, b);
    if (!result)
        st_fail(m, node, NULL, "arithmetic on two bools is not modelled");
    return result ? result : a;
}

/* Its sign is remembered, since the solver would need all the bits to find it. */
static sym_ref exclusive_or(st_machine *m, sym_ref a, sym_ref b)
{
    sym_ref result = sym_bitxor(m->ctx, a, b);
    if (!sym_is_const(a) && !sym_is_const(b) && result->kind == SYM_SUM && !tirx_map_get(&m->signs, result))
        tirx_map_put(&m->signs, result, signs_differ(m->ctx, a, b));
    return result;
}

static sym_ref compare(st_machine *m, tirx_kind kind, sym_ref a, sym_ref b)
{
    sym_ctx *ctx = m->ctx;
    sym_ref is_negative = b == sym_const(ctx, 0) ? tirx_map_get(&m->signs, a) : NULL;
    if (is_negative && (kind == TIRX_LT || kind == TIRX_GE))
        return kind == TIRX_LT ? is_negative : sym_not(ctx, is_negative);
    return pv_compare(ctx, kind, a, b);
}

/* A division has many spellings, and multiplying them out would hide that they agree. */
static sym_ref adopt_factor(st_machine *m, sym_ref term)
{
    sym_linear linear = sym_summands(term);
    for (size_t i = 0; i < linear.count; i++)
        if (linear.atoms[i]->kind != SYM_VAR && linear.atoms[i]->kind != SYM_MUL)
            return st_adopt(m, &m->factors, term);
    return term;
}

static sym_ref compute(st_machine *m, const tirx_node *node, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    sym_ctx *ctx = m->ctx;
    if (pv_is_comparison(kind))
        return st_flag(m, compare(m, kind, a, b));
    if (dtype.code == TIRX_BOOL)
        return st_flag(m, logical(m, node, kind, st_is_set(m, a), st_is_set(m, b)));
    /* What is not linear is hard on the solver unless its operands are the very same. */
    bool is_hard = kind >= TIRX_BITWISE_AND ? !sym_is_const(a) : kind >= TIRX_DIV && kind <= TIRX_FLOOR_MOD;
    if (is_hard && !sym_is_const(b) && m->frame->function) {
        a = st_adopt(m, &m->operands, a);
        b = st_adopt(m, &m->operands, b);
    } else if (kind == TIRX_MUL && !sym_is_const(a) && !sym_is_const(b) && m->frame->function) {
        a = adopt_factor(m, a);
        b = adopt_factor(m, b);
    }
    switch (kind) {
    case TIRX_ADD:
        return st_fit(m, node, sym_add(ctx, a, b), dtype);
    case TIRX_SUB:
        return st_fit(m, node, sym_sub(ctx, a, b), dtype);
    case TIRX_MUL:
        return multiply(m, node, dtype, a, b);
    case TIRX_LSHIFT:
    case TIRX_RSHIFT:
        return shift(m, node, kind, dtype, a, b);
    case TIRX_BITWISE_XOR:
        return exclusive_or(m, a, b);
    case TIRX_DIV:
    case TIRX_MOD:
    case TIRX_FLOOR_DIV:
    case TIRX_FLOOR_MOD:
        return divide(m, node, kind, dtype, a, b);
    default:
        return pv_within_type(ctx, kind, a, b);
    }
}

sym_ref st_binary(st_machine *m, const tirx_node *node, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    if (tirx_dtype_is_float(dtype))
        return st_float_binary(m, kind, dtype, a, b);
    sym_ref result = compute(m, node, kind, dtype, a, b);
    bool is_small = result->depth <= MAX_DEPTH && sym_summands(result).count <= MAX_SUMMANDS * MAX_SUMMANDS;
    if (is_small || pv_is_comparison(kind) || !m->frame->function)
        return result;
    return st_operate(m, st_code(ST_NAME, dtype, dtype), &result, 1, false, st_lowest(dtype), st_highest(dtype));
}
