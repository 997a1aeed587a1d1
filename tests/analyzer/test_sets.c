/* Bounds, modular sets, comparisons, integer sets and solving: worked examples, and random ones against enumeration. */
#include "generate.h"
#include "scene.h"
#include "sym/sets.h"

#include <stdio.h>

/* Scenes here bind `i`, its ends, `j` and its ends first. */
#define OVER(i_low, i_high, j_low, j_high) "i; " i_low "; " i_high "; j; " j_low "; " j_high "; "
#define BOTH_DOMAINS(s) \
    ((sym_domains){(const sym_var_domain[]){{(s)->exprs[0], {(s)->exprs[1], (s)->exprs[2], false}}, \
                                            {(s)->exprs[3], {(s)->exprs[4], (s)->exprs[5], false}}}, \
                   2})

static const char *interval_text(scene *s, bool found, sym_interval set)
{
    if (!found || set.is_empty)
        return found ? "empty" : "fails";
    return tirx_arena_printf(&s->arena, "[%s, %s]", text_of(s, set.low), text_of(s, set.high));
}

static void bounds_and_modular_sets(void **state)
{
    (void)state;
    static const struct {
        const char *facts, *expr;
        long long low, high, coefficient, base;
    } cases[] = {
        {"", "x", INT32_MIN, INT32_MAX, 1, 0},
        {"0 <= i; i < 8", "i * 4 + 1", 1, 29, 4, 1},
        {"", "x % -4", -3, 0, 1, 0},
        {"", "T.truncmod(x * 2, 8)", -6, 6, 2, 0},
        {"", "T.Cast('uint8', x * 6 + 1)", 1, 255, 2, 1},
        {"x % 4 == 1; x % 6 == 3; 0 <= x; x < 100", "x", 9, 93, 12, 9},
        {"", "T.if_then_else(0 < x and x < 5, x * 3, 30)", 3, 30, 3, 0},
        {"", "T.popcount(u)", 0, 32, 1, 0},
        {"x == 5", "x * x", 25, 25, 0, 25},
    };
    for (size_t i = 0; i < TIRX_COUNT(cases); i++) {
        scene *s = open_scene(cases[i].facts, cases[i].expr);
        sym_bounds bounds = sym_const_bounds(s->analyzer, s->exprs[0]);
        sym_modular modular = sym_modular_set(s->analyzer, s->exprs[0]);
        if (bounds.low != cases[i].low || bounds.high != cases[i].high || modular.coefficient != cases[i].coefficient ||
            modular.base != cases[i].base)
            fail_msg("%s: [%lld, %lld], %lld * k + %lld", cases[i].expr, (long long)bounds.low, (long long)bounds.high,
                     (long long)modular.coefficient, (long long)modular.base);
        close_scene(s);
    }
}

static void the_solvers_prove_more(void **state)
{
    (void)state;
    static const struct {
        const char *facts, *condition;
        bool holds;
    } cases[] = {
        {"", "x % 6 != 1 or x % 4 == 1 or x % 12 == 7", true},
        {"x < 3 or y < 3; 5 < x", "y < 3", true},
        {"0 <= j; j < n; 0 <= k; k < n; i * n + j == m * n + k", "i == m", true},
        {"", "T.truncdiv(x, 4) + T.truncdiv(0 - x, 4) == 0", true},
        {"", "x // 4 + (0 - x) // 4 == 0", false},
        {"", "u < u + T.uint32(1)", false},
        {"A[0] < 3", "A[0] < 3", false},
        {"0 <= x; 0 <= z", "x * y != (x & z) + y * y + 7", false},
        {"", "g < 1.0 or 1.0 <= g", false},
    };
    for (size_t i = 0; i < TIRX_COUNT(cases); i++) {
        scene *s = open_scene(cases[i].facts, cases[i].condition);
        if (sym_can_prove(s->analyzer, s->exprs[0], SYM_BY_BOUNDS) ||
            sym_can_prove(s->analyzer, s->exprs[0], SYM_BY_SOLVER) != cases[i].holds)
            fail_msg("%s", cases[i].condition);
        close_scene(s);
    }
}

static void comparisons_and_unfit_operands(void **state)
{
    (void)state;
    scene *s = open_scene("i < n", "i; n; i + 1; T.Cast('int64', i); g; x");
    sym_analyzer *an = s->analyzer;
    const tirx_node *i = s->exprs[0], *n = s->exprs[1], *real = s->exprs[4];
    assert_int_equal(sym_try_compare(an, i, n, SYM_BY_BOUNDS), SYM_MAY_BE_LESS);
    assert_int_equal(sym_try_compare(an, n, s->exprs[2], SYM_BY_BOUNDS), SYM_MAY_BE_GREATER | SYM_MAY_EQUAL);
    assert_int_equal(sym_try_compare(an, i, s->exprs[5], SYM_BY_SOLVER), SYM_ANY_ORDER);
    assert_true(sym_can_prove_equal(an, i, s->exprs[3], SYM_BY_BOUNDS));
    sym_analyzer_sync(an, NULL);
    assert_int_equal(sym_try_compare(an, i, n, SYM_BY_BOUNDS), SYM_ANY_ORDER);
    const tirx_node *unfit[] = {real, NULL, s->function->body,
                                s->function->params.items[s->function->params.count - 1]};
    for (size_t k = 0; k < TIRX_COUNT(unfit); k++) {
        sym_interval set = sym_int_set(an, unfit[k], (sym_domains){0});
        assert_ptr_equal(sym_simplify(an, unfit[k]), unfit[k]);
        assert_false(sym_can_prove(an, unfit[k], SYM_BY_SOLVER) ||
                     sym_can_prove_equal(an, unfit[k], unfit[k], SYM_BY_SOLVER));
        assert_true(sym_const_bounds(an, unfit[k]).high == SYM_NO_BOUND &&
                    sym_modular_set(an, unfit[k]).coefficient == 1);
        assert_false(set.low || set.high || sym_deduce_bound(an, i, unfit[k], (sym_domains){0}, &set));
    }
    close_scene(s);
}

static void integer_sets(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"", OVER("0", "m - 1", "0", "3") "i * 4 + j + x", "[x, m * 4 + x - 1]"},
        {"", OVER("0", "m - 1", "0", "n - 1") "i * n + j", "[0, m * n - 1]"},
        {"", OVER("0", "n", "0", "i") "x - j", "[x - n, x]"},
        {"", OVER("x * 8", "x * 8 + 3", "0", "0") "i % 8", "[0, 3]"},
        {"", OVER("x", "x + 3", "0", "0") "i % 8", "[0, 7]"},
        {"", OVER("x", "y", "0", "0") "i // 4", "[x // 4, y // 4]"},
        {"", OVER("1", "2", "0", "0") "i * x", "[T.min(x, x * 2), T.max(x, x * 2)]"},
        {"", OVER("0", "7", "0", "0") "T.min(i, n)", "[T.min(n, 0), T.min(n, 7)]"},
        {"", OVER("0", "7", "0", "0") "T.Ramp(x + i, 2, 4)", "[x, x + 13]"},
        {"", OVER("0", "7", "0", "0") "A[i]", "[, ]"},
    };
    for (size_t i = 0; i < TIRX_COUNT(cases); i++) {
        scene *s = open_scene(cases[i][0], cases[i][1]);
        assert_string_equal(interval_text(s, true, sym_int_set(s->analyzer, s->exprs[6], BOTH_DOMAINS(s))),
                            cases[i][2]);
        close_scene(s);
    }
}

static void unions_and_intersections(void **state)
{
    (void)state;
    scene *s = open_scene("", "x; x + 3; x + 8; y");
    sym_analyzer *an = s->analyzer;
    sym_interval near = {s->exprs[0], s->exprs[1], false}, far = {s->exprs[2], NULL, false},
                 other = {s->exprs[3], s->exprs[2], false};
    sym_interval nothing = sym_interval_intersection(an, near, far);
    assert_true(nothing.is_empty);
    assert_string_equal(interval_text(s, true, sym_interval_union(an, near, far)), "[x, ]");
    assert_string_equal(interval_text(s, true, sym_interval_union(an, nothing, near)), "[x, x + 3]");
    assert_string_equal(interval_text(s, true, sym_interval_union(an, near, other)), "[T.min(x, y), x + 8]");
    assert_string_equal(interval_text(s, true, sym_interval_intersection(an, near, other)), "[T.max(x, y), x + 3]");
    close_scene(s);
}

static const tirx_node *range(tirx_builder *builder, const tirx_node *begin, const tirx_node *extent)
{
    return TIRX_MAKE(builder, RANGE, range, .begin = begin, .extent = extent);
}

static void regions(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {OVER("0", "7", "0", "3") "i * 4 + j + x; 1", "[x, x + 31]", "[x, x + 31]", "[x, x + 31]"},
        {OVER("0", "7", "0", "3") "i * 8 + j; 1", "[0, 59]", "[0, 3]", "fails"},
        {OVER("0", "7", "0", "3") "i * 8 + j; 5", "[0, 63]", "[0, 63]", "[0, 63]"},
        {OVER("0", "m - 1", "0", "n - 1") "i * n + j; 1", "[0, m * n - 1]", "[0, m * n - 1]", "[0, m * n - 1]"},
        {OVER("0", "7", "0", "3") "(i + j) // 2; 1", "[0, 5]", "[0, 5]", "[0, 5]"},
        {OVER("0", "7", "0", "3") "i * i; 1", "[0, 49]", "[0, 0]", "fails"},
    };
    for (size_t i = 0; i < TIRX_COUNT(cases); i++) {
        scene *s = open_scene("", cases[i][0]);
        for (sym_estimate estimate = SYM_SUPERSET; estimate <= SYM_EXACT_SET; estimate++) {
            sym_interval axis;
            bool found = sym_estimate_region(s->analyzer, TIRX_LIST(range(&s->builder, s->exprs[6], s->exprs[7])),
                                             BOTH_DOMAINS(s), estimate, &axis);
            assert_string_equal(interval_text(s, found, axis), cases[i][1 + estimate]);
        }
        close_scene(s);
    }
}

static void deduced_bounds(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {OVER("0", "3", "0", "0") "x; x * 4 + i < n", "[, n // 4 - 1]"},
        {OVER("0", "3", "0", "0") "x; x - i >= 0 and x + i <= n", "[3, n - 3]"},
        {OVER("0", "3", "0", "0") "x; 7 - x * 2 < i", "[4, ]"},
        {OVER("0", "3", "0", "0") "x; x // 4 < n", "[, n * 4 - 1]"},
        {OVER("0", "3", "0", "0") "x; x == i", "empty"},
        {OVER("0", "3", "0", "0") "x; x != 3", "fails"},
        {OVER("0", "3", "0", "0") "x; x * y < 3", "fails"},
        {OVER("0", "3", "0", "0") "x; x % 4 < 3", "fails"},
    };
    for (size_t i = 0; i < TIRX_COUNT(cases); i++) {
        scene *s = open_scene("", cases[i][0]);
        sym_interval values = {0};
        bool found = sym_deduce_bound(s->analyzer, s->exprs[6], s->exprs[7], BOTH_DOMAINS(s), &values);
        assert_string_equal(interval_text(s, found, values), cases[i][1]);
        close_scene(s);
    }
}

static void linear_equations_and_clips(void **state)
{
    (void)state;
    scene *s = open_scene("", "i; j; (i * n + j) * 4 + x - i; i * j; i // 2; 0 <= i and i < n and j * 2 <= 7; i < j");
    tirx_nodes vars = {s->exprs, 2};
    const tirx_node *coefficients[3];
    sym_interval bounds[2];
    assert_true(sym_detect_linear_equation(s->analyzer, s->exprs[2], vars, coefficients));
    assert_string_equal(text_of(s, coefficients[0]), "n * 4 - 1");
    assert_string_equal(text_of(s, coefficients[1]), "4");
    assert_string_equal(text_of(s, coefficients[2]), "x");
    assert_false(sym_detect_linear_equation(s->analyzer, s->exprs[3], vars, coefficients));
    assert_false(sym_detect_linear_equation(s->analyzer, s->exprs[4], vars, coefficients));
    assert_true(sym_detect_clip_bound(s->analyzer, s->exprs[5], vars, bounds));
    assert_string_equal(interval_text(s, true, bounds[0]), "[0, n - 1]");
    assert_string_equal(interval_text(s, true, bounds[1]), "[, 3]");
    assert_false(sym_detect_clip_bound(s->analyzer, s->exprs[6], vars, bounds));
    close_scene(s);
}

/* Random cases: two more variables, each with up to SIDE values from a start that may be symbolic. */

enum { SIDE = 4, FEW_WORLDS = 4, LARGEST_BOX = 4096 };

typedef struct {
    generator *g;
    sym_var_domain domains[2];
    int sides[2];
} grid;

static grid open_grid(uint64_t seed)
{
    grid d = {.g = open_generator(seed, seed % 4 != 0)};
    generator *g = d.g;
    tirx_dtype dtype = TIRX_DTYPE(INT, 32);
    add_random_fact(g);
    for (int i = 0; i < 2; i++) {
        const tirx_node *low = below(g, 2) ? tirx_make_index(&g->builder, 0) : random_expr(g, dtype, (int)below(g, 2));
        d.sides[i] = 1 + (int)below(g, SIDE);
        d.domains[i].values.low = low;
        d.domains[i].values.high =
            tirx_make_binary(&g->builder, TIRX_ADD, low, tirx_make_index(&g->builder, d.sides[i] - 1));
        d.domains[i].var = new_variable(g, dtype);
    }
    return d;
}

static int points(const grid *d)
{
    return d->sides[0] * d->sides[1];
}

/* The world is undefined if an end of a domain is. */
static world at_point(const grid *d, const world *outside, int point)
{
    world w = *outside;
    for (int i = 0; i < 2; i++) {
        tirx_wide high = evaluate(&w, d->domains[i].values.high).lanes[0].integer;
        set_variable(&w, d->domains[i].var,
                     (number){.integer = high - (i ? point / d->sides[0] : point % d->sides[0])});
    }
    return w;
}

/* The ends are evaluated where the variables of the domains have no values. False if one is undefined. */
static bool ends_in(const world *w, sym_interval set, sym_bounds *ends)
{
    *ends = set.is_empty ? (sym_bounds){1, 0} : (sym_bounds){-SYM_NO_BOUND, SYM_NO_BOUND};
    return !w->is_undefined && (set.is_empty || ((!set.low || integer_in(w, set.low, &ends->low)) &&
                                                 (!set.high || integer_in(w, set.high, &ends->high))));
}

static bool holds(sym_bounds ends, tirx_wide integer)
{
    return ends.low <= integer && integer <= ends.high;
}

static void integer_sets_cover(void **state)
{
    (void)state;
    unsigned long long cases = seed_count(4000), bounded = 0, runs = 0;
    for (uint64_t seed = 0; seed < cases; seed++) {
        grid d = open_grid(seed + 3000000019);
        generator *g = d.g;
        const tirx_node *expr =
            random_expr(g, tirx_dtype_is_float(g->types[0]) ? TIRX_DTYPE(INT, 64) : g->types[0], 1 + (int)below(g, 4));
        sym_interval set = sym_int_set(g->analyzer, expr, (sym_domains){d.domains, 2});
        sym_bounds ends;
        tirx_wide integer;
        bounded += set.low && set.high;
        for (const world *outside = g->worlds; outside < g->worlds + FEW_WORLDS; outside++)
            for (int point = 0; point < points(&d) && ends_in(outside, set, &ends); point++) {
                world w = at_point(&d, outside, point);
                if (integer_in(&w, expr, &integer) && ++runs && !holds(ends, integer))
                    report(g, "a value is outside its set", &w, TIRX_LIST(expr, set.low, set.high));
            }
        close_generator(g);
    }
    print_message("%llu cases, %llu bounded, %llu defined evaluations\n", cases, bounded, runs);
    assert_true(bounded * 2 > cases && runs > cases);
}

/* Mostly multiples of the newest `count` variables, which chance alone would seldom add up. */
static const tirx_node *nearly_linear(generator *g, unsigned count)
{
    tirx_builder *b = &g->builder;
    tirx_dtype dtype = TIRX_DTYPE(INT, 32);
    const tirx_node *sum = random_expr(g, dtype, !below(g, 4));
    for (unsigned i = 0; i < count; i++) {
        const tirx_node *factor = below(g, 8) ? tirx_make_index(b, (int)below(g, 7) - 2) : random_expr(g, dtype, 0);
        if (below(g, 3))
            sum =
                tirx_make_binary(b, TIRX_ADD, sum,
                                 tirx_make_binary(b, TIRX_MUL, g->variables.items[g->variables.count - 1 - i], factor));
        if (!below(g, 6))
            sum = tirx_make_binary(b, below(g, 2) ? TIRX_FLOOR_DIV : TIRX_FLOOR_MOD, sum,
                                   tirx_make_index(b, 2 + below(g, 3)));
    }
    return sum;
}

/* Counts the cells of `box` that are touched and the points that touch others. False if anything is undefined. */
static bool enumerate(const grid *d, const world *outside, tirx_nodes region, const sym_bounds *box, int *missed,
                      int *strayed)
{
    bool is_touched[LARGEST_BOX] = {0};
    tirx_wide width = box[0].high - box[0].low + 1, height = box[1].high - box[1].low + 1, begin[2], extent[2];
    if (width <= 0 || height <= 0 || width > LARGEST_BOX || height > LARGEST_BOX / width)
        return false;
    *missed = (int)(width * height);
    *strayed = 0;
    for (int point = 0; point < points(d); point++) {
        world w = at_point(d, outside, point);
        for (int axis = 0; axis < 2; axis++)
            if (!integer_in(&w, tirx_as_range(region.items[axis])->begin, &begin[axis]) ||
                !integer_in(&w, tirx_as_range(region.items[axis])->extent, &extent[axis]))
                return false;
        for (int cell = 0; cell < extent[0] * extent[1]; cell++) {
            tirx_wide x = begin[0] + cell % extent[0], y = begin[1] + cell / extent[0];
            if (!holds(box[0], x) || !holds(box[1], y)) {
                ++*strayed;
                continue;
            }
            bool *touched = &is_touched[(y - box[1].low) * width + x - box[0].low];
            *missed -= !*touched;
            *touched = true;
        }
    }
    return true;
}

static void regions_compare_as_estimated(void **state)
{
    (void)state;
    unsigned long long cases = seed_count(2000), checked[3] = {0};
    for (uint64_t seed = 0; seed < cases; seed++) {
        grid d = open_grid(seed + 4000000007);
        generator *g = d.g;
        const tirx_node *ranges[2];
        for (int axis = 0; axis < 2; axis++) {
            const tirx_node *begin = nearly_linear(g, 2 - axis);
            ranges[axis] = range(&g->builder, begin, tirx_make_index(&g->builder, 1 + below(g, 3)));
        }
        for (sym_estimate estimate = SYM_SUPERSET; estimate <= SYM_EXACT_SET; estimate++) {
            sym_interval axes[2];
            sym_bounds box[2];
            int missed, strayed;
            if (!sym_estimate_region(g->analyzer, (tirx_nodes){ranges, 2}, (sym_domains){d.domains, 2}, estimate, axes))
                continue;
            for (const world *w = g->worlds; w < g->worlds + FEW_WORLDS; w++) {
                if (!ends_in(w, axes[0], &box[0]) || !ends_in(w, axes[1], &box[1]) ||
                    !enumerate(&d, w, (tirx_nodes){ranges, 2}, box, &missed, &strayed))
                    continue;
                checked[estimate]++;
                if ((missed && estimate != SYM_SUPERSET) || (strayed && estimate != SYM_SUBSET))
                    report(g, missed ? "the box has a gap" : "the box is too small", w,
                           TIRX_LIST(d.domains[0].values.high, d.domains[1].values.high, ranges[0], ranges[1],
                                     axes[0].low, axes[0].high, axes[1].low, axes[1].high));
            }
        }
        close_generator(g);
    }
    print_message("%llu cases; boxes checked: %llu supersets, %llu subsets, %llu exact\n", cases, checked[0],
                  checked[1], checked[2]);
    assert_true(checked[SYM_EXACT_SET] * 10 > cases && checked[SYM_SUBSET] > checked[SYM_EXACT_SET]);
}

static const tirx_node *nearly_linear_condition(generator *g)
{
    static const tirx_kind kinds[] = {TIRX_LT, TIRX_LE, TIRX_GT, TIRX_GE, TIRX_EQ};
    tirx_kind kind = kinds[below(g, TIRX_COUNT(kinds))];
    const tirx_node *left = nearly_linear(g, 3);
    const tirx_node *part = tirx_make_binary(&g->builder, kind, left, random_expr(g, TIRX_DTYPE(INT, 32), 0));
    return below(g, 3) ? part : tirx_make_binary(&g->builder, TIRX_AND, part, nearly_linear_condition(g));
}

/* Over domains the bound must be sufficient. With none it must be exact, and may use their variables. */
static void deduced_bounds_hold(void **state)
{
    (void)state;
    unsigned long long cases = seed_count(2000), solved = 0, runs = 0;
    for (uint64_t seed = 0; seed < cases; seed++) {
        grid d = open_grid(seed + 5000000029);
        generator *g = d.g;
        const tirx_node *var = new_variable(g, TIRX_DTYPE(INT, 32)), *condition = nearly_linear_condition(g);
        bool is_exact = below(g, 2), found;
        sym_interval set;
        solved += found =
            sym_deduce_bound(g->analyzer, var, condition, (sym_domains){d.domains, is_exact ? 0 : 2}, &set);
        for (int trial = 0; found && trial < 64; trial++) {
            const world *outside = &g->worlds[trial % WORLDS];
            world w = at_point(&d, outside, (int)below(g, points(&d)));
            sym_bounds ends;
            if (!ends_in(is_exact ? &w : outside, set, &ends))
                continue;
            tirx_wide end = below(g, 2) ? ends.low : ends.high, truth;
            tirx_wide integer = (tirx_int_fits(TIRX_DTYPE(INT, 31), end) ? end : 0) + (int)below(g, 5) - 2;
            set_variable(&w, var, (number){.integer = integer});
            if (integer_in(&w, condition, &truth) && ++runs && (holds(ends, integer) ? !truth : truth && is_exact))
                report(g, "the bound is wrong", &w, TIRX_LIST(condition, set.low, set.high));
        }
        close_generator(g);
    }
    print_message("%llu cases, %llu solved, %llu defined evaluations\n", cases, solved, runs);
    assert_true(solved * 5 > cases && runs > cases);
}

static void linear_equations_add_up(void **state)
{
    (void)state;
    unsigned long long cases = seed_count(1000), solved = 0;
    for (uint64_t seed = 0; seed < cases; seed++) {
        grid d = open_grid(seed + 6000000001);
        generator *g = d.g;
        const tirx_node *expr = nearly_linear(g, 2), *vars[] = {d.domains[0].var, d.domains[1].var}, *parts[3];
        bool found = sym_detect_linear_equation(g->analyzer, expr, (tirx_nodes){vars, 2}, parts);
        solved += found;
        for (const world *outside = g->worlds; found && outside < g->worlds + WORLDS; outside++) {
            world w = at_point(&d, outside, (int)below(g, points(&d)));
            tirx_wide whole, a, b, rest, x, y;
            if (integer_in(&w, expr, &whole) && integer_in(&w, vars[0], &x) && integer_in(&w, vars[1], &y) &&
                integer_in(outside, parts[0], &a) && integer_in(outside, parts[1], &b) &&
                integer_in(outside, parts[2], &rest) && a * x + b * y + rest != whole)
                report(g, "the parts do not add up", &w, TIRX_LIST(expr, parts[0], parts[1], parts[2]));
        }
        close_generator(g);
    }
    print_message("%llu cases, %llu solved\n", cases, solved);
    assert_true(solved * 5 > cases);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_and_modular_sets),
        cmocka_unit_test(the_solvers_prove_more),
        cmocka_unit_test(comparisons_and_unfit_operands),
        cmocka_unit_test(integer_sets),
        cmocka_unit_test(unions_and_intersections),
        cmocka_unit_test(regions),
        cmocka_unit_test(deduced_bounds),
        cmocka_unit_test(linear_equations_and_clips),
        cmocka_unit_test(integer_sets_cover),
        cmocka_unit_test(regions_compare_as_estimated),
        cmocka_unit_test(deduced_bounds_hold),
        cmocka_unit_test(linear_equations_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
