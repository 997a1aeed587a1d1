/* Data that tells programs apart. One awkward element can make BEFORE unsafe, and so spoil an input, so each input has
 * its own mixture: a style for each tensor, and few or many elements in that style. */
#include "../../interp/input_names.h"
#include "../../interp/number.h"
#include "internal.h"

#include <math.h>

enum { MAX_CELLS = 48, LEAST_RAW_ELEMENTS = 8 };

typedef enum {
    STYLE_INDEX,    /* 0, 1 or 2, or anything below a size. */
    STYLE_SMALL,    /* Of both signs, and exact. */
    STYLE_CONSTANT, /* One of the programs' own, or next to it. */
    STYLE_ROUGH,    /* Of moderate size, with all digits in use. */
    STYLE_WIDE,     /* Of any magnitude. */
    STYLE_EXTREME,
    STYLE_COUNT,
} style;

uint64_t eq_random(eq_search *s, uint64_t limit)
{
    s->random += UINT64_C(0x9E3779B97F4A7C15);
    return limit ? interp_mix(s->random) % limit : interp_mix(s->random);
}

static int64_t between(eq_search *s, int64_t low, int64_t high)
{
    return low + (int64_t)eq_random(s, (uint64_t)(high - low + 1));
}

uint64_t eq_number_bits(tirx_dtype dtype, double number)
{
    const tirx_dtype exact = TIRX_DTYPE(FLOAT, 64);
    return interp_convert(exact, dtype, interp_encode(exact, number));
}

static double any_sign(eq_search *s, double magnitude)
{
    return eq_random(s, 2) ? magnitude : -magnitude;
}

static uint64_t extreme_float(eq_search *s, tirx_dtype dtype)
{
    double largest = tirx_float_max(dtype), least = interp_decode(dtype, 1);
    double epsilon = interp_decode(dtype, interp_encode(dtype, 1) + 1) - 1;
    /* With the ties and the limits of the narrower formats and of the integers. */
    const double values[] = {NAN,     NAN,     INFINITY,        INFINITY,    0,           0,
                             largest, least,   least / epsilon, 1 + epsilon, 2 / epsilon, 0.5,
                             1.5,     2.5,     1 + 0x1p-8,      1 + 0x3p-8,  1 + 0x1p-11, 1 + 0x3p-11,
                             65520,   0x3p-25, 0x1p31,          0x1p32,      464};
    double value = values[eq_random(s, TIRX_COUNT(values))];
    /* The NaN that a GPU makes has every digit set, so rounding it carries. */
    if (isnan(value) && dtype.bits >= 16 && eq_random(s, 2))
        return UINT64_MAX >> (65 - dtype.bits);
    return interp_encode(dtype, isnan(value) ? value : any_sign(s, value));
}

static uint64_t draw_float(eq_search *s, tirx_dtype dtype, style how)
{
    double digits = 1 + ldexp((double)eq_random(s, UINT64_C(1) << 52), -52);
    if (how == STYLE_CONSTANT && s->hints.floats.count) {
        uint64_t bits = interp_encode(dtype, s->hints.floats.items[eq_random(s, s->hints.floats.count)]);
        return interp_wrap(dtype, eq_random(s, 2) || !bits ? bits : bits + (uint64_t)between(s, -1, 1));
    }
    switch (how) {
    case STYLE_INDEX:
        return interp_encode(dtype, (double)between(s, 0, 2));
    case STYLE_SMALL:
        return interp_encode(dtype, (double)between(s, -12, 12) / 2);
    case STYLE_WIDE:
        return eq_random(s, 4) ? interp_encode(dtype, any_sign(s, ldexp(digits, (int)between(s, -30, 30))))
                               : interp_wrap(dtype, eq_random(s, 0));
    case STYLE_EXTREME:
        return extreme_float(s, dtype);
    default:
        return interp_encode(dtype, any_sign(s, ldexp(digits, (int)between(s, -3, 3))));
    }
}

static int64_t any_size(eq_search *s, const eq_case *input)
{
    size_t chosen = eq_scalar_count(s) ? eq_random(s, eq_scalar_count(s)) : 0;
    bool is_size = eq_scalar_count(s) && eq_is_size(s, chosen) && input->scalars[chosen] > 0;
    return is_size ? input->scalars[chosen] : 3;
}

static wide_int draw_integer(eq_search *s, tirx_dtype dtype, style how, int64_t size)
{
    bool is_negative = dtype.code == TIRX_INT && eq_random(s, 2);
    if (how == STYLE_CONSTANT && s->hints.integers.count) {
        wide_int constant = s->hints.integers.items[eq_random(s, s->hints.integers.count)];
        constant *= eq_random(s, 2) ? 1 : is_negative ? -between(s, 1, 3) : between(s, 1, 3);
        return eq_random(s, 2) ? constant : constant + between(s, -1, 1);
    }
    switch (how) {
    case STYLE_INDEX:
        return between(s, 0, size - 1);
    case STYLE_SMALL:
        return between(s, dtype.code == TIRX_INT ? -9 : 0, 9);
    case STYLE_WIDE: {
        uint64_t magnitude = eq_random(s, 0) >> (64 - between(s, 1, dtype.bits - (dtype.code == TIRX_INT)));
        return is_negative ? -(wide_int)magnitude : magnitude;
    }
    case STYLE_EXTREME: {
        wide_int edge = eq_random(s, 2) ? (wide_int)1 << between(s, 0, dtype.bits - 1) : interp_highest(dtype) + 1;
        return (is_negative ? -edge : edge) + between(s, -1, 1);
    }
    default:
        return between(s, dtype.code == TIRX_INT ? -1000 : 0, 1000);
    }
}

static uint64_t draw(eq_search *s, tirx_dtype dtype, style how, int64_t size)
{
    if (tirx_dtype_is_float(dtype))
        return draw_float(s, dtype, how);
    return dtype.code == TIRX_BOOL ? eq_random(s, 2) : interp_wrap(dtype, (uint64_t)draw_integer(s, dtype, how, size));
}

/* How many elements are worth setting. */
static int64_t element_count(interp_parameter found)
{
    if (found.dtype.code == TIRX_VOID || found.has_facts)
        return 0;
    int64_t size = found.dtype.bits / 8, reached = found.reach / size;
    return found.bytes >= 0 ? found.bytes / size : reached > LEAST_RAW_ELEMENTS ? reached : LEAST_RAW_ELEMENTS;
}

/* Where there are too many, the first, the last and some of the rest. */
static int64_t spread(eq_search *s, int64_t number, int64_t count)
{
    if (count <= MAX_CELLS || number < MAX_CELLS / 2)
        return number;
    return number < MAX_CELLS * 3 / 4 ? count - 1 - (number - MAX_CELLS / 2) : between(s, 0, count - 1);
}

static void add_cell(eq_search *s, eq_case *input, size_t position, tirx_dtype dtype, int64_t element, uint64_t bits)
{
    int size = dtype.bits / 8;
    TIRX_ARENA_PUSH(s->arena, input->cells,
                    (eq_cell){position, element < 0 ? TIRX_EVERY_ELEMENT : element * size, size, bits});
}

/* An untyped pointer has no elements for an option to name, so it keeps its fill. */
static void fill_tensor(eq_search *s, eq_case *input, size_t position, interp_parameter found, style how, int64_t size)
{
    int64_t count = element_count(found);
    bool is_typed = tirx_dtype_equal(interp_lane_type(s->source->params.items[position]), found.dtype);
    if (count > MAX_CELLS && is_typed && (how == STYLE_INDEX || eq_random(s, 2)))
        add_cell(s, input, position, found.dtype, -1, draw(s, found.dtype, how, size));
    for (int64_t number = 0; number < count && number < MAX_CELLS; number++)
        add_cell(s, input, position, found.dtype, spread(s, number, count), draw(s, found.dtype, how, size));
}

static int64_t least_size(const eq_search *s, const eq_case *input)
{
    int64_t least = 2;
    bool is_first = true;
    for (size_t i = 0; i < eq_scalar_count(s); i++) {
        if (eq_is_size(s, i) && input->scalars[i] > 0 && (is_first || input->scalars[i] < least)) {
            least = input->scalars[i];
            is_first = false;
        }
    }
    return least;
}

eq_case eq_with_indices(eq_search *s, const eq_sighting *base)
{
    eq_case input = base->input;
    input.cells = (eq_cells){0};
    TIRX_EACH (i, s->source->params)
        if (tirx_dtype_is_integer(base->parameters[i].dtype))
            fill_tensor(s, &input, i, base->parameters[i], STYLE_INDEX, least_size(s, &input));
    return input;
}

bool eq_with_extreme(eq_search *s, const eq_sighting *base, size_t position, size_t choice, eq_case *input)
{
    static const double extremes[] = {INFINITY, -INFINITY, 0, NAN, -0.0};
    interp_parameter found = base->parameters[position];
    if (!found.reach || !element_count(found) ||
        choice >= (tirx_dtype_is_float(found.dtype) ? TIRX_COUNT(extremes) : 3) ||
        !tirx_dtype_equal(interp_lane_type(s->source->params.items[position]), found.dtype))
        return false;
    *input = base->input;
    input->cells = (eq_cells){0};
    TIRX_EACH (i, base->input.cells)
        if (base->input.cells.items[i].param != position)
            TIRX_ARENA_PUSH(s->arena, input->cells, base->input.cells.items[i]);
    add_cell(s, input, position, found.dtype, -1, eq_number_bits(found.dtype, extremes[choice]));
    return true;
}

static bool is_parameter(const eq_search *s, size_t input)
{
    TIRX_EACH (i, s->source->params)
        if (s->source->params.items[i] == s->inputs->inputs.items[input].var)
            return true;
    return false;
}

static style any_style(eq_search *s)
{
    return (style)eq_random(s, STYLE_COUNT);
}

/* Half of the time all that is changed shares one style. */
static style style_like(eq_search *s, style common)
{
    return common < STYLE_COUNT ? common : any_style(s);
}

static void vary_scalars(eq_search *s, eq_case *input, style common)
{
    int64_t *scalars = eq_copy_scalars(s, input->scalars);
    for (size_t i = 0; i < eq_scalar_count(s); i++) {
        tirx_dtype dtype = eq_scalar_type(s, i);
        if (!is_parameter(s, i) || !eq_random(s, tirx_dtype_is_float(dtype) ? 4 : 2))
            continue;
        uint64_t bits = draw(s, dtype, style_like(s, common), any_size(s, input));
        scalars[i] = tirx_dtype_is_float(dtype) ? (int64_t)bits : eq_clamp(s, i, interp_integer(dtype, bits));
    }
    input->scalars = scalars;
}

static void vary_nulls(eq_search *s, eq_case *input)
{
    TIRX_EACH (k, s->inputs->roots) {
        const pv_root *root = s->inputs->roots.items[k];
        for (size_t i = 0; i < s->source->params.count && i < 64; i++)
            if (s->source->params.items[i] == root->var && !sym_is_false(root->is_null) && !eq_random(s, 3))
                input->nulls |= UINT64_C(1) << i;
    }
}

eq_case eq_with_awkward_data(eq_search *s, const eq_sighting *base)
{
    eq_case input = base->input;
    style common = eq_random(s, 2) ? any_style(s) : STYLE_COUNT;
    /* Cells that the base has are what made it safe. */
    input.cells = eq_random(s, 4) ? eq_copy_cells(s, input.cells) : (eq_cells){0};
    input.fill = eq_random(s, 2) ? TIRX_FILL_RANDOM : (tirx_fill)eq_random(s, TIRX_FILL_COUNT);
    input.seed = eq_random(s, 40);
    vary_scalars(s, &input, common);
    vary_nulls(s, &input);
    TIRX_EACH (i, s->source->params) {
        interp_parameter found = base->parameters[i];
        int64_t count = element_count(found);
        uint64_t amount = count ? eq_random(s, 6) : 0;
        if (amount > 2)
            fill_tensor(s, &input, i, found, style_like(s, common), any_size(s, &input));
        for (uint64_t k = 0; amount <= 2 && k < amount; k++)
            add_cell(s, &input, i, found.dtype,
                     spread(s, between(s, 0, (count < MAX_CELLS ? count : MAX_CELLS) - 1), count),
                     draw(s, found.dtype, style_like(s, common), any_size(s, &input)));
    }
    return input;
}
