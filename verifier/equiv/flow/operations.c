/* Operations on floats and bits. They are unknown functions, apart from the identities here, which hold for every
 * operand if all NaNs count as one. */
#include "../floats/floats.h"
#include "graph.h"

#include <math.h>
#include <string.h>

enum { MAX_PARTS = 16 };

bool fl_is_ieee(tirx_dtype dtype)
{
    return dtype.code == TIRX_FLOAT || dtype.code == TIRX_BFLOAT;
}

sym_ref fl_float(fl_graph *g, double value, tirx_dtype dtype)
{
    return sym_const(g->ctx, pv_float_key(nf_decode(dtype, nf_encode(dtype, value)), dtype));
}

double fl_float_value(sym_ref constant, tirx_dtype dtype)
{
    bool is_negative = constant->constant < 0;
    int64_t wide_bits = (int64_t)(is_negative ? -constant->constant - 1 : constant->constant);
    int32_t narrow_bits = (int32_t)wide_bits;
    double wide = 0;
    float narrow = 0;
    memcpy(&wide, &wide_bits, sizeof wide);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    return copysign(dtype.bits == 64 ? wide : narrow, is_negative ? -1 : 1);
}

/* The keys' order, except that -0, which is -1, is not below +0. */
static sym_ref is_below(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    return sym_and(ctx, sym_lt(ctx, a, b),
                   sym_or(ctx, sym_ne(ctx, a, sym_const(ctx, -1)), sym_ne(ctx, b, sym_const(ctx, 0))));
}

/* What the solver may know of an operation, or NULL. */
static sym_ref meaning_of(fl_graph *g, const fl_symbol *operation, sym_ref a, sym_ref b)
{
    sym_ctx *ctx = g->ctx;
    fl_operator op = operation->op;
    if ((op == FL_MAX || op == FL_MIN) && !tirx_dtype_is_float(operation->dtype))
        return op == FL_MAX ? sym_max(ctx, a, b) : sym_min(ctx, a, b);
    if (op < FL_LESS || op > FL_EQUAL || !fl_is_ieee(operation->operands[0]))
        return NULL;
    sym_ref limit = sym_const(ctx, pv_float_limit(operation->operands[0]));
    sym_ref holds = op == FL_LESS ? is_below(ctx, a, b) : sym_not(ctx, is_below(ctx, b, a));
    if (op == FL_EQUAL)
        holds = sym_and(ctx, holds, sym_not(ctx, is_below(ctx, a, b)));
    holds = sym_and(ctx, holds, sym_le(ctx, a, limit), sym_le(ctx, b, limit));
    return pv_number_of(ctx, holds);
}

static void state_meaning(fl_graph *g, const fl_symbol *operation)
{
    sym_ref *params = TIRX_ARENA_NEW(g->arena, sym_ref, 2);
    for (int i = 0; i < 2; i++)
        params[i] = sym_var(g->ctx, "operand", -((sym_int)1 << 66), (sym_int)1 << 66);
    sym_ref meaning = meaning_of(g, operation, params[0], params[1]);
    if (!meaning)
        return;
    sym_ref is_typed = sym_between(g->ctx, operation->func->low, meaning, operation->func->high);
    operation->func->params = params;
    operation->func->axiom =
        sym_implies(g->ctx, is_typed, sym_eq(g->ctx, sym_apply(g->ctx, operation->func, params), meaning));
}

const fl_symbol *fl_operation(fl_graph *g, fl_operator op, const char *name, tirx_dtype dtype,
                              const tirx_dtype *operands, size_t count)
{
    dtype.lanes = 1;
    TIRX_EACH (i, g->operations) {
        const fl_symbol *known = g->operations.items[i];
        bool is_same = known->op == op && known->func->arity == count && tirx_dtype_equal(known->dtype, dtype) &&
                       strcmp(known->func->name, name) == 0;
        for (size_t j = 0; is_same && j < count; j++)
            is_same = tirx_dtype_equal(known->operands[j], tirx_dtype_with_lanes(operands[j], 1));
        if (is_same)
            return known;
    }
    fl_symbol *operation = fl_symbol_new(g, FL_OPERATION, name, dtype, count);
    tirx_dtype *scalars = TIRX_ARENA_NEW(g->arena, tirx_dtype, count + 1);
    for (size_t j = 0; j < count; j++)
        scalars[j] = tirx_dtype_with_lanes(operands[j], 1);
    operation->op = op;
    operation->operands = scalars;
    operation->commutes = op == FL_EQUAL || (op >= FL_ADD && op <= FL_XOR && op != FL_DIVIDE);
    if (count == 2)
        state_meaning(g, operation);
    TIRX_ARENA_PUSH(g->arena, g->operations, operation);
    return operation;
}

/* A double has more than twice the digits of the narrower types, so rounding its result again is harmless. */
static sym_ref fold(fl_graph *g, const fl_symbol *operation, const sym_ref *args)
{
    sym_ref meaning = meaning_of(g, operation, args[0], args[1]);
    if (meaning || !fl_is_ieee(operation->operands[0]))
        return meaning;
    double a = fl_float_value(args[0], operation->operands[0]);
    double b = fl_float_value(args[1], operation->operands[1]);
    bool is_less = args[0]->constant < args[1]->constant;
    switch (operation->op) {
    case FL_ADD:
        return fl_float(g, a + b, operation->dtype);
    case FL_MULTIPLY:
        return fl_float(g, a * b, operation->dtype);
    case FL_DIVIDE:
        return fl_float(g, a / b, operation->dtype);
    default:
        return isnan(a) || isnan(b) ? NULL : args[is_less == (operation->op == FL_MAX || operation->op == FL_FMAX)];
    }
}

/* `other` combined with a constant. */
static sym_ref with_constant(fl_graph *g, const fl_symbol *operation, sym_ref other, double constant)
{
    tirx_dtype dtype = operation->dtype;
    bool is_real = g->arithmetic == FL_REAL;
    switch (operation->op) {
    case FL_ADD:
        return constant == 0 && (signbit(constant) || is_real || !fl_may_be_minus_zero(g, other)) ? other : NULL;
    case FL_MULTIPLY:
        for (int i = 0; constant == -1 && i < 2 && fl_applies(g, other, FL_MULTIPLY) == operation; i++)
            if (other->args[i] == fl_float(g, -1, dtype))
                return other->args[1 - i];
        if (constant == 2)
            return fl_binary(g, FL_ADD, dtype, other, other);
        return constant == 1 ? other : constant == 0 && is_real ? fl_float(g, 0, dtype) : NULL;
    case FL_MAX:
        return constant == -INFINITY ? other : NULL;
    case FL_MIN:
        return constant == INFINITY ? other : NULL;
    default:
        return NULL;
    }
}

static sym_ref simplify_arithmetic(fl_graph *g, const fl_symbol *operation, const sym_ref *args)
{
    tirx_dtype dtype = operation->dtype;
    sym_ref simpler = sym_is_const(args[0]) && sym_is_const(args[1]) ? fold(g, operation, args) : NULL;
    if (operation->op >= FL_LESS && args[0] == args[1] && (operation->op == FL_LESS || g->arithmetic == FL_REAL))
        return sym_const(g->ctx, operation->op != FL_LESS);
    if (simpler || !fl_is_ieee(dtype))
        return simpler;
    if (operation->op >= FL_FMAX && g->arithmetic == FL_REAL)
        return fl_binary(g, operation->op - FL_FMAX + FL_MAX, dtype, args[0], args[1]);
    if (operation->op >= FL_MAX && args[0] == args[1])
        return args[0];
    if (operation->op == FL_DIVIDE && sym_is_const(args[1])) {
        int exponent = 0;
        double divisor = fl_float_value(args[1], dtype);
        sym_ref inverse = fl_float(g, 1 / divisor, dtype);
        bool is_exact = fabs(frexp(divisor, &exponent)) == 0.5 && fl_float_value(inverse, dtype) * divisor == 1;
        return is_exact ? fl_binary(g, FL_MULTIPLY, dtype, args[0], inverse) : NULL;
    }
    for (int i = 0; i < 2 && !simpler; i++)
        if (sym_is_const(args[i]))
            simpler = with_constant(g, operation, args[1 - i], fl_float_value(args[i], dtype));
    return simpler;
}

static bool widens(tirx_dtype from, tirx_dtype to)
{
    return fl_is_ieee(from) && fl_is_ieee(to) && from.bits < to.bits;
}

static sym_ref simplify_conversion(fl_graph *g, const fl_symbol *operation, sym_ref value)
{
    const sym_int exact_in_double = (sym_int)1 << 53;
    tirx_dtype from = operation->operands[0];
    tirx_dtype to = operation->dtype;
    if (sym_is_const(value) && fl_is_ieee(from) && fl_is_ieee(to))
        return fl_float(g, fl_float_value(value, from), to);
    if (sym_is_const(value) && !tirx_dtype_is_float(from) && fl_is_ieee(to))
        return value->low > -exact_in_double && value->low < exact_in_double ? fl_float(g, (double)value->low, to)
                                                                             : NULL;
    const fl_symbol *inner = fl_applies(g, value, FL_CONVERT);
    return inner && widens(inner->operands[0], from) ? fl_cast(g, FL_CONVERT, inner->operands[0], to, value->args[0])
                                                     : NULL;
}

/* Zero is the one constant with the same bits in every type that has a sign. */
static bool is_zero_bits(sym_ref value, tirx_dtype from, tirx_dtype to)
{
    return sym_is_const(value) && value->constant == 0 && (fl_is_ieee(from) || tirx_dtype_is_integer(from)) &&
           (fl_is_ieee(to) || tirx_dtype_is_integer(to));
}

static sym_ref simplify_part(fl_graph *g, const fl_symbol *operation, sym_ref whole, sym_ref index)
{
    const fl_symbol *join = fl_applies(g, whole, FL_JOIN);
    if (is_zero_bits(whole, operation->operands[0], operation->dtype))
        return whole;
    if (!join || join->operands[0].bits != operation->dtype.bits || index->low < 0 ||
        index->high >= (sym_int)whole->count)
        return NULL;
    sym_ref chosen = NULL;
    for (size_t i = whole->count; i-- > 0;) {
        sym_ref part = fl_cast(g, FL_REINTERPRET, join->operands[0], operation->dtype, whole->args[i]);
        chosen = chosen ? sym_ite(g->ctx, sym_eq(g->ctx, index, sym_const(g->ctx, (sym_int)i)), part, chosen) : part;
    }
    return chosen;
}

static sym_ref simplify_join(fl_graph *g, const fl_symbol *operation, const sym_ref *parts)
{
    const fl_symbol *split = fl_applies(g, parts[0], FL_PART);
    bool is_zero = true;
    bool is_whole = split && split->operands[0].bits == operation->dtype.bits;
    for (size_t i = 0; i < operation->func->arity; i++) {
        is_zero &= is_zero_bits(parts[i], operation->operands[0], operation->dtype);
        is_whole = is_whole && fl_applies(g, parts[i], FL_PART) == split && parts[i]->args[0] == parts[0]->args[0] &&
                   parts[i]->args[1] == sym_const(g->ctx, (sym_int)i);
    }
    if (is_whole)
        return fl_cast(g, FL_REINTERPRET, split->operands[0], operation->dtype, parts[0]->args[0]);
    return is_zero ? parts[0] : NULL;
}

sym_ref fl_simplify(fl_graph *g, const fl_symbol *operation, const sym_ref *args)
{
    const fl_symbol *inner = NULL;
    switch (operation->op) {
    case FL_OTHER:
        if (g->arithmetic != FL_REAL || !fl_is_ieee(operation->operands[0]))
            return NULL;
        if (strcmp(operation->func->name, "prim.isnan") == 0)
            return sym_const(g->ctx, 0);
        if (strcmp(operation->func->name, "prim.rsqrt") != 0 || !fl_is_ieee(operation->dtype))
            return NULL;
        inner = fl_operation(g, FL_OTHER, "prim.sqrt", operation->dtype, operation->operands, 1);
        return fl_binary(g, FL_DIVIDE, operation->dtype, fl_float(g, 1, operation->dtype), fl_operate(g, inner, args));
    case FL_AT_MOST:
        if (g->arithmetic != FL_REAL)
            return simplify_arithmetic(g, operation, args);
        return sym_sub(g->ctx, sym_const(g->ctx, 1), fl_binary(g, FL_LESS, operation->operands[0], args[1], args[0]));
    case FL_AND:
    case FL_OR:
    case FL_XOR:
        if (!sym_is_const(args[0]) && !sym_is_const(args[1]))
            return NULL;
        return (operation->op == FL_AND  ? sym_bitand
                : operation->op == FL_OR ? sym_bitor
                                         : sym_bitxor)(g->ctx, args[0], args[1]);
    case FL_FMA:
        if (g->arithmetic != FL_REAL)
            return NULL;
        return fl_binary(g, FL_ADD, operation->dtype, args[2],
                         fl_binary(g, FL_MULTIPLY, operation->dtype, args[0], args[1]));
    case FL_CONVERT:
        return simplify_conversion(g, operation, args[0]);
    case FL_REINTERPRET:
        inner = fl_applies(g, args[0], FL_REINTERPRET);
        if (inner && inner->dtype.code != TIRX_BOOL)
            return fl_cast(g, FL_REINTERPRET, inner->operands[0], operation->dtype, args[0]->args[0]);
        return is_zero_bits(args[0], operation->operands[0], operation->dtype) ? args[0] : NULL;
    case FL_PART:
        return simplify_part(g, operation, args[0], args[1]);
    case FL_JOIN:
        return simplify_join(g, operation, args);
    default:
        return simplify_arithmetic(g, operation, args);
    }
}

sym_ref fl_operate(fl_graph *g, const fl_symbol *operation, const sym_ref *args)
{
    sym_ref simpler = fl_simplify(g, operation, args);
    return simpler ? simpler : sym_apply(g->ctx, operation->func, args);
}

sym_ref fl_binary(fl_graph *g, fl_operator op, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    static const char *const names[] = {"",     "add", "multiply", "divide", "fma",  "max",     "min",  "fmax",
                                        "fmin", "and", "or",       "xor",    "less", "at_most", "equal"};
    tirx_dtype result = op >= FL_LESS ? TIRX_DTYPE(BOOL, 8) : dtype;
    return fl_operate(g, fl_operation(g, op, names[op], result, (tirx_dtype[]){dtype, dtype}, 2), (sym_ref[]){a, b});
}

sym_ref fl_as_extreme(fl_graph *g, sym_ref term)
{
    sym_ref test = g->arithmetic == FL_REAL && term->kind == SYM_ITE ? term->args[0] : NULL;
    sym_ref flag = test && (test->kind == SYM_NE || test->kind == SYM_EQ) ? test->args[0] : NULL;
    const fl_symbol *comparison = flag ? fl_symbol_of(g, flag) : NULL;
    if (!comparison || (comparison->op != FL_LESS && comparison->op != FL_AT_MOST) ||
        !fl_is_ieee(comparison->operands[0]))
        return term;
    sym_ref if_below = term->args[test->kind == SYM_NE ? 1 : 2];
    sym_ref if_above = term->args[test->kind == SYM_NE ? 2 : 1];
    for (int i = 0; i < 2; i++)
        if (if_below == flag->args[i] && if_above == flag->args[1 - i])
            return fl_binary(g, i ? FL_MAX : FL_MIN, comparison->operands[0], if_below, if_above);
    return term;
}

sym_ref fl_bitwise(fl_graph *g, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    return fl_binary(g, kind == TIRX_BITWISE_AND ? FL_AND : kind == TIRX_BITWISE_OR ? FL_OR : FL_XOR, dtype, a, b);
}

sym_ref fl_negate(fl_graph *g, tirx_dtype dtype, sym_ref a)
{
    return fl_binary(g, FL_MULTIPLY, dtype, a, fl_float(g, -1, dtype));
}

sym_ref fl_cast(fl_graph *g, fl_operator op, tirx_dtype from, tirx_dtype to, sym_ref a)
{
    from.lanes = to.lanes = 1;
    if (tirx_dtype_equal(from, to))
        return a;
    if (!tirx_dtype_is_float(from) && tirx_dtype_is_integer(to))
        return pv_wrap(g->ctx, a, to);
    /* What an integer converts to depends on its value alone. */
    if (op == FL_CONVERT && !tirx_dtype_is_float(from) && !(from.code == TIRX_UINT && from.bits == 64))
        from = TIRX_DTYPE(INT, 64);
    return fl_operate(g, fl_operation(g, op, op == FL_CONVERT ? "convert" : "reinterpret", to, &from, 1), &a);
}

sym_ref fl_part(fl_graph *g, tirx_dtype whole, tirx_dtype part, sym_ref value, sym_ref index)
{
    const tirx_dtype operands[] = {whole, TIRX_DTYPE(INT, 32)};
    return fl_operate(g, fl_operation(g, FL_PART, "part", part, operands, 2), (sym_ref[]){value, index});
}

sym_ref fl_join(fl_graph *g, tirx_dtype whole, tirx_dtype part, const sym_ref *parts)
{
    tirx_dtype operands[MAX_PARTS];
    for (size_t i = 0; i < MAX_PARTS; i++)
        operands[i] = part;
    return fl_operate(g, fl_operation(g, FL_JOIN, "join", whole, operands, (size_t)(whole.bits / part.bits)), parts);
}
