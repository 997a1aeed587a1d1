/* Facts about every number of a type, shown by going through them all, a range at a time. */
#include "floats.h"

#include <math.h>
#include <string.h>

enum {
    MAX_RANGES = 1 << 23, /* A float64 takes some tens for each bfloat16. */
    MARGIN_SHIFT = 6, /* Where a range is too coarse, that is mostly at its ends, so a small part is cut off each. */
};

typedef struct {
    const nf_recipe *recipe;
    tirx_dtype from, to;
    int ranges_left;
} proof;

static bool gives(const proof *p, nf_range input, uint64_t expected)
{
    bool takes_any_nan = !nf_is_narrow(p->to) && nf_is_nan(p->to, expected);
    nf_conditions conditions = {0};
    for (int signs = 0; signs <= conditions.makes_nan; signs++) {
        conditions.nans_are_negative = signs;
        nf_range found = nf_bound(p->recipe, input, &conditions);
        bool is_right = takes_any_nan ? nf_is_monotonic(p->to, found) && nf_is_nan(p->to, found.low)
                                      : found.low == expected && found.high == expected;
        if (!is_right || conditions.may_overflow)
            return false;
    }
    return true;
}

static uint64_t wanted(const proof *p, uint64_t input)
{
    return nf_convert(p->from, p->to, input);
}

/* `first` and `last` are what the ends convert to. If those are equal, so is what everything between does. Otherwise
 * the range is cut where the highest bit changes, or after a tie, which stands at the start of such a part. */
static bool holds_on(proof *p, nf_range input, uint64_t first, uint64_t last)
{
    if (--p->ranges_left < 0)
        return false;
    bool is_level = first == last && nf_is_monotonic(p->from, input);
    if (is_level && gives(p, input, first))
        return true;
    if (input.low == input.high)
        return false;
    uint64_t half = UINT64_C(1) << (63 - __builtin_clzll(input.low ^ input.high)), cut = input.high & -half;
    uint64_t margin = half >> MARGIN_SHIFT;
    nf_range inner = {(input.low | (margin - 1)) + 1, (input.high & -margin) - 1};
    if (is_level && margin && inner.low <= inner.high && gives(p, inner, first))
        return holds_on(p, (nf_range){input.low, inner.low - 1}, first, first) &&
               holds_on(p, (nf_range){inner.high + 1, input.high}, first, first);
    if (first != last && wanted(p, input.low + 1) == last && nf_is_monotonic(p->from, input))
        cut = input.low + 1;
    return holds_on(p, (nf_range){input.low, cut - 1}, first, cut - 1 == input.low ? first : wanted(p, cut - 1)) &&
           holds_on(p, (nf_range){cut, input.high}, cut == input.high ? last : wanted(p, cut), last);
}

static bool is_same_recipe(const nf_recipe *a, const nf_recipe *b)
{
    bool is_same = a->count == b->count && a->result == b->result;
    for (int i = 0; is_same && i < a->count; i++) {
        const nf_operation *x = &a->operations[i], *y = &b->operations[i];
        is_same = x->kind == y->kind && tirx_dtype_equal(x->from, y->from) && tirx_dtype_equal(x->to, y->to) &&
                  memcmp(x->operands, y->operands, sizeof x->operands) == 0 && x->constant == y->constant;
    }
    return is_same;
}

bool nf_is_conversion(const tirx_node *module, const tirx_node *value, const tirx_node *input)
{
    nf_recipe first, other;
    proof p = {&first, tirx_dtype_of(input), tirx_dtype_of(value), MAX_RANGES};
    if (!tirx_dtype_is_float(p.to) || p.from.lanes != p.to.lanes || !nf_write_recipe(module, value, input, 0, &first))
        return false;
    for (int lane = 1; lane < p.to.lanes; lane++)
        if (!nf_write_recipe(module, value, input, lane, &other) || !is_same_recipe(&first, &other))
            return false;
    uint64_t top = nf_all_bits(p.from);
    return holds_on(&p, (nf_range){0, top}, wanted(&p, 0), wanted(&p, top));
}

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

bool nf_can_go_through_float32(tirx_op_id id, tirx_dtype narrow)
{
    /* Their results are float32s as they are. */
    static const bool is_exact[TIRX_OP_COUNT] = {
        [TIRX_OP_CEIL] = true, [TIRX_OP_COPYSIGN] = true, [TIRX_OP_FABS] = true,      [TIRX_OP_FLOOR] = true,
        [TIRX_OP_FMOD] = true, [TIRX_OP_ROUND] = true,    [TIRX_OP_NEARBYINT] = true, [TIRX_OP_TRUNC] = true,
        [TIRX_OP_FMAX] = true, [TIRX_OP_FMIN] = true,
    };
    static double (*const definitions[TIRX_OP_COUNT])(double) = {
        [TIRX_OP_COS] = cos,
        [TIRX_OP_ERF] = erf,
        [TIRX_OP_EXP] = exp,
        [TIRX_OP_EXP2] = exp2,
        [TIRX_OP_LOG] = log,
        [TIRX_OP_LOG2] = log2,
        [TIRX_OP_RSQRT] = reciprocal_root,
        [TIRX_OP_SIGMOID] = logistic,
        [TIRX_OP_SIN] = sin,
        [TIRX_OP_SQRT] = sqrt,
        [TIRX_OP_TANH] = tanh,
    };
    if (!definitions[id])
        return is_exact[id];
    tirx_dtype single = TIRX_DTYPE(FLOAT, 32);
    for (uint64_t bits = 0; bits <= nf_all_bits(narrow); bits++) {
        double result = definitions[id](nf_decode(narrow, bits));
        if (nf_encode(narrow, result) != nf_convert(single, narrow, nf_encode(single, result)))
            return false;
    }
    return true;
}
