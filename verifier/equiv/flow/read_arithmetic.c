/* Arithmetic and conversions on values, each in its wrapped and its ideal form. */
#include "reader.h"

#include <stdlib.h>

static bool is_wrap(sym_ref remainder)
{
    sym_int modulus = sym_is_const(remainder->args[1]) ? remainder->args[1]->constant : 0;
    return modulus == 1 << 8 || modulus == 1 << 16 || modulus == (sym_int)1 << 32 || modulus == (sym_int)1 << 64;
}

/* Wrapping is hard on the solvers, and arithmetic on coordinates seldom wraps. */
static sym_ref without_idle_wraps(fl_reader *r, sym_ref term)
{
    sym_refs tried = {0};
    sym_refs remainders = r->is_survey ? tried : fl_collect(r->g, term, SYM_MOD);
    for (size_t i = 0; i < remainders.count; i++) {
        sym_ref wrap = remainders.items[i];
        if (!is_wrap(wrap) || fl_traits(r->g, wrap) & ~(FL_HAS_VARIABLE | FL_HAS_INPUT) || fl_contains(tried, wrap))
            continue;
        fl_add_once(r->g, &tried, wrap);
        sym_int modulus = wrap->args[1]->constant;
        sym_ref domain = fl_domain(r);
        for (int turns = 0; turns <= (sym_summands(wrap->args[0]).constant > modulus / 2); turns++) {
            sym_ref plain = sym_offset(r->ctx, wrap->args[0], -turns * modulus);
            if (!fl_implies(r->g, domain, sym_between(r->ctx, 0, plain, modulus - 1)))
                continue;
            term = fl_replace(r->g, term, wrap, plain);
            remainders = fl_collect(r->g, term, SYM_MOD);
            i = SIZE_MAX;
            break;
        }
    }
    return term;
}

static sym_ref wrapped(fl_reader *r, sym_ref term, tirx_dtype dtype)
{
    return tirx_dtype_is_integer(dtype) && !r->is_precondition ? pv_wrap(r->ctx, term, dtype) : term;
}

/* The integer of a value for which `ideal` is right. */
static sym_ref ideal_number(fl_reader *r, fl_value value, tirx_dtype dtype)
{
    return dtype.code == TIRX_INT ? value.ideal : wrapped(r, value.ideal, dtype);
}

sym_ref fl_exact(fl_reader *r, fl_value value, tirx_dtype dtype)
{
    return tirx_dtype_is_float(dtype) ? value.term : without_idle_wraps(r, wrapped(r, value.term, dtype));
}

sym_ref fl_ideal(fl_reader *r, fl_value value, tirx_dtype dtype)
{
    return without_idle_wraps(r, ideal_number(r, value, dtype));
}

fl_value fl_choose(fl_reader *r, const tirx_node *node, sym_ref condition, fl_value a, fl_value b)
{
    if (sym_is_true(condition) || sym_is_false(condition))
        return sym_is_true(condition) ? a : b;
    if (a.root != b.root || a.view != b.view)
        return fl_refuse(r, node, "a choice between pointers");
    a.term = sym_ite(r->ctx, condition, a.term, b.term);
    a.ideal = sym_ite(r->ctx, condition, a.ideal, b.ideal);
    return a;
}

static sym_ref opaque(fl_reader *r, const char *name, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    const tirx_dtype operands[] = {dtype, dtype};
    return fl_operate(r->g, fl_operation(r->g, FL_OTHER, name, dtype, operands, 2), (sym_ref[]){a, b});
}

sym_ref fl_float_literal(fl_reader *r, double value, tirx_dtype dtype)
{
    const tirx_dtype exact = TIRX_DTYPE(FLOAT, 64);
    return fl_cast(r->g, FL_CONVERT, exact, dtype, fl_float(r->g, value, exact));
}

static sym_ref float_binary(fl_reader *r, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    static const fl_operator operators[TIRX_BUILTIN_KINDS] = {
        [TIRX_ADD] = FL_ADD, [TIRX_MUL] = FL_MULTIPLY, [TIRX_DIV] = FL_DIVIDE, [TIRX_MAX] = FL_MAX,
        [TIRX_MIN] = FL_MIN, [TIRX_LT] = FL_LESS,      [TIRX_LE] = FL_AT_MOST, [TIRX_EQ] = FL_EQUAL};
    if (kind == TIRX_GT || kind == TIRX_GE)
        return float_binary(r, kind == TIRX_GT ? TIRX_LT : TIRX_LE, dtype, b, a);
    if (kind == TIRX_NE)
        return pv_number_of(r->ctx, sym_not(r->ctx, pv_truth_of(r->ctx, float_binary(r, TIRX_EQ, dtype, a, b))));
    if (kind == TIRX_SUB && fl_is_ieee(dtype))
        return fl_binary(r->g, FL_ADD, dtype, a, fl_negate(r->g, dtype, b));
    if (operators[kind] && (fl_is_ieee(dtype) || kind >= TIRX_EQ))
        return fl_binary(r->g, operators[kind], dtype, a, b);
    return opaque(r, tirx_kind_info_of(kind)->name, dtype, a, b);
}

fl_value fl_convert(fl_reader *r, fl_value value, tirx_dtype from, tirx_dtype to)
{
    sym_ctx *ctx = r->ctx;
    if (from.code == to.code && from.bits == to.bits)
        return value;
    if (tirx_dtype_is_float(from) && to.code == TIRX_BOOL)
        return fl_plain(float_binary(r, TIRX_NE, from, value.term, fl_float_literal(r, 0, from)));
    if (tirx_dtype_is_float(from) || tirx_dtype_is_float(to))
        return fl_plain(fl_cast(r->g, FL_CONVERT, from, to, fl_exact(r, value, from)));
    sym_ref term = wrapped(r, value.term, from);
    sym_ref ideal = ideal_number(r, value, from);
    if (to.code == TIRX_BOOL)
        return (fl_value){.term = pv_number_of(ctx, pv_truth_of(ctx, term)),
                          .ideal = pv_number_of(ctx, pv_truth_of(ctx, ideal))};
    bool widens = pv_lowest(to) <= pv_lowest(from) && pv_highest(from) <= pv_highest(to);
    if (r->is_precondition && !widens && to.bits < 64)
        return fl_plain(pv_wrap(ctx, term, to));
    return (fl_value){.term = term, .ideal = widens ? ideal : wrapped(r, ideal, to)};
}

/* A shift by a few possible amounts is a choice among them. */
static sym_ref shift(fl_reader *r, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref amount)
{
    enum { MAX_AMOUNTS = 8 };
    if (amount->low < 0 || amount->high >= dtype.bits || amount->high - amount->low >= MAX_AMOUNTS)
        return r->is_precondition ? fl_refuse(r, NULL, "a shift in a precondition").term
                                  : opaque(r, tirx_kind_info_of(kind)->name, dtype, a, amount);
    return pv_shift(r->ctx, kind, a, amount, amount->low, amount->high);
}

static sym_ref integer_binary(fl_reader *r, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    sym_ctx *ctx = r->ctx;
    if (pv_is_comparison(kind))
        return pv_number_of(ctx, pv_compare(ctx, kind, a, b));
    if (dtype.code == TIRX_BOOL && kind == TIRX_BITWISE_XOR)
        return pv_number_of(ctx, sym_ne(ctx, a, b));
    if (dtype.code == TIRX_BOOL && (kind >= TIRX_AND || kind == TIRX_BITWISE_AND || kind == TIRX_BITWISE_OR))
        return pv_number_of(ctx, pv_connect(ctx, kind, pv_truth_of(ctx, a), pv_truth_of(ctx, b)));
    switch (kind) {
    case TIRX_ADD:
        return sym_add(ctx, a, b);
    case TIRX_SUB:
        return sym_sub(ctx, a, b);
    case TIRX_MUL:
        return sym_mul(ctx, a, b);
    case TIRX_LSHIFT:
    case TIRX_RSHIFT:
        return shift(r, kind, dtype, a, b);
    case TIRX_DIV:
    case TIRX_MOD:
    case TIRX_FLOOR_DIV:
    case TIRX_FLOOR_MOD:
        return pv_divide(ctx, kind, a, b);
    default:
        return pv_within_type(ctx, kind, a, b);
    }
}

static bool is_huge(sym_ref term)
{
    const sym_int limit = (sym_int)1 << 100;
    return term->low < -limit || term->high > limit;
}

/* A product of two 64-bit numbers is beyond the terms' arithmetic. */
static sym_ref operate_on_integers(fl_reader *r, tirx_kind kind, tirx_dtype dtype, sym_ref a, sym_ref b)
{
    double size = ((double)a->high - (double)a->low + 1) * ((double)b->high - (double)b->low + 1);
    bool has_large_factor = (sym_is_const(a) && llabs((long long)(a->low >> 32)) > 1) ||
                            (sym_is_const(b) && llabs((long long)(b->low >> 32)) > 1);
    if (kind != TIRX_MUL || r->is_precondition || (size < 0x1p100 && !(has_large_factor && size > 0x1p33)))
        return integer_binary(r, kind, dtype, a, b);
    return fl_binary(r->g, FL_MULTIPLY, dtype, wrapped(r, a, dtype), wrapped(r, b, dtype));
}

static bool is_bitwise(tirx_kind kind)
{
    return kind >= TIRX_BITWISE_AND && kind <= TIRX_BITWISE_XOR;
}

/* The solvers do better with an unknown function than with the bits of such a number. */
static bool is_wide(sym_ref term)
{
    return term->high - term->low > UINT8_MAX;
}

fl_value fl_combine(fl_reader *r, tirx_kind kind, tirx_dtype dtype, fl_value a, fl_value b)
{
    if (tirx_dtype_is_float(dtype))
        return fl_plain(float_binary(r, kind, dtype, a.term, b.term));
    bool is_ring = kind == TIRX_ADD || kind == TIRX_SUB || kind == TIRX_MUL;
    sym_ref terms[] = {a.term, b.term};
    sym_ref ideals[] = {a.ideal, b.ideal};
    for (int i = 0; i < 2 && !is_ring; i++) {
        terms[i] = wrapped(r, terms[i], dtype);
        ideals[i] = ideal_number(r, i ? b : a, dtype);
    }
    bool has_data = (fl_traits(r->g, terms[0]) | fl_traits(r->g, terms[1])) & FL_HAS_DATA;
    fl_value result = {.ideal = operate_on_integers(r, kind, dtype, ideals[0], ideals[1])};
    if (has_data && is_bitwise(kind) && is_wide(terms[0]) && is_wide(terms[1]) && !r->is_precondition)
        return fl_plain(fl_bitwise(r->g, kind, dtype, terms[0], terms[1]));
    result.term = has_data && (kind == TIRX_MAX || kind == TIRX_MIN)
                      ? fl_binary(r->g, kind == TIRX_MAX ? FL_MAX : FL_MIN, dtype, terms[0], terms[1])
                      : operate_on_integers(r, kind, dtype, terms[0], terms[1]);
    if (r->is_precondition)
        return fl_plain(result.ideal);
    if (r->side == EQ_BEFORE && dtype.code == TIRX_INT && (is_ring || kind == TIRX_LSHIFT) && !r->probing) {
        sym_ref fits = sym_between(r->ctx, pv_lowest(dtype), result.ideal, pv_highest(dtype));
        fl_note_need(r, dtype.lanes, (fl_need){.holds = fits});
        if (!sym_is_true(fits))
            TIRX_ARENA_PUSH(r->arena, r->fitting, sym_implies(r->ctx, r->state.guard, fits));
    }
    if (kind >= TIRX_DIV && kind <= TIRX_FLOOR_MOD)
        fl_note_need(r, dtype.lanes, (fl_need){.holds = pv_truth_of(r->ctx, terms[1])});
    result.term = is_huge(result.term) ? wrapped(r, result.term, dtype) : result.term;
    result.ideal = is_huge(result.ideal) ? wrapped(r, result.term, dtype) : result.ideal;
    return result;
}
