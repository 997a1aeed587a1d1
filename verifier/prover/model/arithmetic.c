/* Integer operations. Signed arithmetic that matters is mathematical and must be shown to fit; the rest wraps. */
#include "machine.h"
#include "operators.h"

/* A longer shift in a precondition gives any value at all. */
enum { MAX_PRECONDITION_SHIFT = 62 };

sym_int pv_lowest(tirx_dtype dtype)
{
    if (tirx_dtype_is_float(dtype))
        return -pv_float_limit(dtype) - 1;
    return dtype.code == TIRX_INT ? -(((sym_int)1 << dtype.bits) / 2) : 0;
}

sym_int pv_highest(tirx_dtype dtype)
{
    if (tirx_dtype_is_float(dtype))
        return pv_float_limit(dtype) + 1;
    return dtype.code == TIRX_BOOL ? 1 : ((sym_int)1 << dtype.bits) / (dtype.code == TIRX_INT ? 2 : 1) - 1;
}

sym_ref pv_wrap(sym_ctx *ctx, sym_ref term, tirx_dtype dtype)
{
    sym_int low = pv_lowest(dtype);
    if (term->low >= low && term->high <= pv_highest(dtype))
        return term;
    return sym_offset(ctx, sym_mod_by(ctx, sym_offset(ctx, term, -low), pv_highest(dtype) - low + 1), low);
}

/* Wrapping is hard on the solvers, and index arithmetic seldom wraps. A value matters only where the guard holds. */
static sym_ref wrap_if_needed(pv_machine *m, sym_ref term, tirx_dtype dtype, pv_feeds feeds)
{
    sym_ref wraps = sym_not(m->ctx, sym_between(m->ctx, pv_lowest(dtype), term, pv_highest(dtype)));
    if (feeds && !m->probing && m->frame->function &&
        sym_solve(m->ctx, sym_and(m->ctx, m->state.guard, wraps), SYM_QUICK, NULL) == SYM_UNSAT)
        return term;
    sym_ref wrapped = pv_wrap(m->ctx, term, dtype);
    m->wraps += wrapped != term && !sym_is_const(term);
    return wrapped;
}

sym_ref pv_fit(pv_machine *m, const tirx_node *node, sym_ref term, tirx_dtype dtype, pv_feeds feeds)
{
    if (m->frame->function == NULL) /* A precondition. */
        return term;
    if (dtype.code != TIRX_INT || feeds == PV_FEEDS_NOTHING)
        return wrap_if_needed(m, term, dtype, feeds);
    pv_forbid(m, TIRX_RULE_INDEX_OVERFLOW, node,
              sym_not(m->ctx, sym_between(m->ctx, pv_lowest(dtype), term, pv_highest(dtype))),
              "this arithmetic stays within its type");
    return term;
}

sym_ref pv_is_set(pv_machine *m, sym_ref term)
{
    return pv_truth_of(m->ctx, term);
}

sym_ref pv_flag(pv_machine *m, sym_ref formula)
{
    return pv_number_of(m->ctx, formula);
}

void pv_prefer_const(pv_machine *m, sym_ref term)
{
    if (m->probing && !sym_is_const(term))
        TIRX_ARENA_PUSH(m->arena, m->wants_const, term);
}

sym_ref pv_cast(pv_machine *m, sym_ref term, tirx_dtype from, tirx_dtype to, pv_feeds feeds)
{
    if (tirx_dtype_is_float(from) || tirx_dtype_is_float(to))
        return pv_float_cast(m, term, from, to, feeds);
    if (to.code == TIRX_BOOL)
        return pv_flag(m, pv_is_set(m, term));
    /* The operand is within its own type even where its interval does not show it. */
    bool widens = pv_lowest(to) <= pv_lowest(from) && pv_highest(from) <= pv_highest(to);
    /* That is how a precondition compares a uint64 with a signed number, by value. */
    bool is_by_value = !m->frame->function && tirx_dtype_equal(to, TIRX_DTYPE(INT, 64));
    return widens || is_by_value ? term : wrap_if_needed(m, term, to, feeds);
}

static sym_ref shift(pv_machine *m, const tirx_node *node, sym_ref a, sym_ref amount, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    tirx_dtype dtype = tirx_dtype_of(node);
    bool is_precondition = !m->frame->function;
    int width = is_precondition ? MAX_PRECONDITION_SHIFT + 1 : dtype.bits;
    sym_ref is_valid = sym_between(ctx, 0, amount, width - 1);
    if (feeds != PV_FEEDS_NOTHING) {
        pv_forbid(m, TIRX_RULE_INDEX_OVERFLOW, node, sym_not(ctx, is_valid),
                  "this shift is by less than the width of its type");
        pv_prefer_const(m, amount);
    } else if (!sym_is_const(amount) || !sym_is_true(is_valid)) {
        return sym_is_true(is_valid)
                   ? pv_opaque(m, node->kind == TIRX_LSHIFT ? "<<" : ">>", dtype, dtype, SYM_ARGS(a, amount))
                   : pv_fresh(m, "shift", dtype, NULL);
    }
    sym_ref result = pv_shift(ctx, node->kind, a, amount, amount->low > 0 ? amount->low : 0,
                              amount->high < width ? amount->high : width - 1);
    result = result ? result : a;
    if (is_precondition)
        return sym_ite(ctx, is_valid, result, sym_var(ctx, "shift", -SYM_INFINITY, SYM_INFINITY));
    return node->kind == TIRX_LSHIFT ? pv_fit(m, node, result, dtype, feeds) : result;
}

static sym_ref divide(pv_machine *m, const tirx_node *node, sym_ref a, sym_ref b, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    sym_ref zero = sym_const(ctx, 0);
    pv_forbid(m, TIRX_RULE_DIVISION_BY_ZERO, node, sym_eq(ctx, b, zero), "this divisor is never zero");
    pv_prefer_const(m, b);
    bool is_remainder = node->kind == TIRX_MOD || node->kind == TIRX_FLOOR_MOD;
    sym_ref result = pv_divide(ctx, node->kind, a, b);
    /* Only the lowest value divided by -1 can overflow. */
    return is_remainder || b->low >= 0 ? result : pv_fit(m, node, result, tirx_dtype_of(node), feeds);
}

static sym_ref integer_binary(pv_machine *m, const tirx_node *node, sym_ref a, sym_ref b, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    tirx_dtype dtype = tirx_dtype_of(node);
    tirx_kind kind = node->kind;
    if (dtype.code == TIRX_BOOL && (kind >= TIRX_AND || (kind >= TIRX_BITWISE_AND && kind <= TIRX_BITWISE_XOR)))
        return pv_flag(m, pv_connect(ctx, kind, pv_is_set(m, a), pv_is_set(m, b)));
    if (dtype.code == TIRX_BOOL && kind < TIRX_MIN)
        return pv_give_up(m, node, "arithmetic on two bools is not modelled").term;
    if (pv_is_comparison(kind))
        return pv_flag(m, pv_compare(ctx, kind, a, b));
    switch (kind) {
    case TIRX_ADD:
        return pv_fit(m, node, sym_add(ctx, a, b), dtype, feeds);
    case TIRX_SUB:
        return pv_fit(m, node, sym_sub(ctx, a, b), dtype, feeds);
    case TIRX_MUL:
        if (feeds == PV_FEEDS_NOTHING && !sym_is_const(a) && !sym_is_const(b))
            return pv_opaque(m, "*", dtype, dtype, SYM_ARGS(a, b));
        return pv_fit(m, node, sym_mul(ctx, a, b), dtype, feeds);
    case TIRX_LSHIFT:
    case TIRX_RSHIFT:
        return shift(m, node, a, b, feeds);
    case TIRX_DIV:
    case TIRX_MOD:
    case TIRX_FLOOR_DIV:
    case TIRX_FLOOR_MOD:
        return divide(m, node, a, b, feeds);
    default:
        return pv_within_type(ctx, kind, a, b);
    }
}

/* The result of `and` is uninitialized only if neither side is a sound false, and likewise for `or`. */
static sym_ref undefined_result(pv_machine *m, const tirx_node *node, pv_value a, pv_value b)
{
    sym_ctx *ctx = m->ctx;
    if (node->kind != TIRX_AND && node->kind != TIRX_OR)
        return sym_or(ctx, a.undefined, b.undefined);
    sym_ref a_passes = node->kind == TIRX_AND ? pv_is_set(m, a.term) : sym_not(ctx, pv_is_set(m, a.term));
    return sym_or(ctx, a.undefined, sym_and(ctx, a_passes, b.undefined));
}

pv_value pv_binary(pv_machine *m, const tirx_node *node, pv_value a, pv_value b, pv_feeds feeds)
{
    enum { MAX_IDLE_DEPTH = 100 };
    tirx_dtype operands = tirx_dtype_of(tirx_as_binary(node)->a);
    tirx_kind kind = node->kind;
    if (a.root || b.root)
        return pv_give_up(m, node, "arithmetic and comparisons on pointers are not modelled");
    pv_value result = {.undefined = undefined_result(m, node, a, b)};
    if (tirx_dtype_is_float(operands))
        result.term = pv_float_binary(m, kind, operands, a.term, b.term, feeds);
    else
        result.term = integer_binary(m, node, a.term, b.term, feeds);
    if (kind == TIRX_ADD || kind == TIRX_MUL || kind == TIRX_MIN || kind == TIRX_MAX ||
        (kind >= TIRX_BITWISE_AND && kind <= TIRX_BITWISE_XOR))
        result.term = pv_butterfly(m, a.term, b.term, result.term, operands);
    if (result.term->depth > MAX_IDLE_DEPTH && (feeds == PV_FEEDS_NOTHING || tirx_dtype_is_float(tirx_dtype_of(node))))
        result.term = pv_fresh(m, "value", tirx_dtype_of(node), NULL);
    return result;
}
