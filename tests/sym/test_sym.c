/* Terms and solvers against brute force, on seeded random formulas over small ranges. */
#include "dice.h"
#include "sym/solve.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { VARS = 3, POINTS = 7 * 9 * 6 };
static const int lows[VARS] = {0, -4, 2};
static const int spans[VARS] = {7, 9, 6};

/* A term, and what plain C arithmetic says it is at every point. */
typedef struct {
    sym_ref term;
    long long at[POINTS];
} sample;

typedef struct {
    sym_ctx *ctx;
    sym_ref vars[VARS];
    uint64_t seed;
} generator;

static int coordinate(int point, int var)
{
    for (int i = 0; i < VARS; point /= spans[i++])
        if (i == var)
            return lows[i] + point % spans[i];
    return 0;
}

static generator start(uint64_t seed)
{
    generator gen = {.ctx = sym_ctx_new(), .seed = seed};
    for (int i = 0; i < VARS; i++)
        gen.vars[i] = sym_var(gen.ctx, "v", lows[i], lows[i] + spans[i] - 1);
    return gen;
}

static long long floor_div(long long a, long long b)
{
    return b == 0 ? 0 : (a - ((a % b) + b) % b) / b;
}

static long long apply(int op, long long a, long long b)
{
    long long results[] = {a + b, a - b, a * b, floor_div(a, b), b ? a - b * floor_div(a, b) : 0,
                           a & b, a | b, a ^ b, a < b ? a : b,   a > b ? a : b};
    return results[op];
}

static sample random_formula(generator *gen, int depth);

static sample random_term(generator *gen, int depth)
{
    static sym_ref (*const ops[])(sym_ctx *, sym_ref, sym_ref) = {sym_add,    sym_sub,   sym_mul,    sym_div, sym_mod,
                                                                  sym_bitand, sym_bitor, sym_bitxor, sym_min, sym_max};
    sample result;
    if (depth == 0) {
        int var = roll(&gen->seed, 2 * VARS);
        int constant = roll(&gen->seed, 2) ? 1 << roll(&gen->seed, 5) : roll(&gen->seed, 17) - 4;
        result.term = var < VARS ? gen->vars[var] : sym_const(gen->ctx, constant);
        for (int p = 0; p < POINTS; p++)
            result.at[p] = var < VARS ? coordinate(p, var) : constant;
        return result;
    }
    sample a = random_term(gen, depth - 1);
    sample b = random_term(gen, roll(&gen->seed, depth));
    int op = roll(&gen->seed, TIRX_COUNT(ops) + 1);
    if (op == TIRX_COUNT(ops)) {
        result = random_formula(gen, 0);
        result.term = sym_ite(gen->ctx, result.term, a.term, b.term);
        for (int p = 0; p < POINTS; p++)
            result.at[p] = result.at[p] ? a.at[p] : b.at[p];
        return result;
    }
    result.term = ops[op](gen->ctx, a.term, b.term);
    for (int p = 0; p < POINTS; p++)
        result.at[p] = apply(op, a.at[p], b.at[p]);
    return result;
}

static sample random_formula(generator *gen, int depth)
{
    sample a = depth ? random_formula(gen, depth - 1) : random_term(gen, roll(&gen->seed, 3));
    sample b = depth ? random_formula(gen, depth - 1) : random_term(gen, roll(&gen->seed, 2));
    int op = roll(&gen->seed, 4);
    sym_ctx *ctx = gen->ctx;
    if (depth)
        a.term = op ? sym_and(ctx, a.term, op == 1 ? sym_not(ctx, b.term) : b.term) : sym_or(ctx, a.term, b.term);
    else
        a.term = (op == 0 ? sym_le : op == 1 ? sym_lt : op == 2 ? sym_eq : sym_ne)(ctx, a.term, b.term);
    for (int p = 0; p < POINTS; p++) {
        long long x = a.at[p];
        long long y = b.at[p];
        long long joined[] = {x || y, x && !y, x && y, x && y};
        long long compared[] = {x <= y, x < y, x == y, x != y};
        a.at[p] = depth ? joined[op] : compared[op];
    }
    return a;
}

static void simplification_keeps_values_and_intervals_hold_them(void **state)
{
    (void)state;
    generator gen = start(1);
    for (int round = 0; round < 1500; round++) {
        sample made = round % 4 ? random_term(&gen, 1 + round % 4) : random_formula(&gen, 2);
        sym_program *program = sym_compile(gen.ctx, gen.vars, VARS, &made.term, 1);
        assert_non_null(program);
        for (int p = 0; p < POINTS; p++) {
            sym_int value = 0;
            sym_run(program, (sym_int[]){coordinate(p, 0), coordinate(p, 1), coordinate(p, 2)}, &value);
            assert_true(value == made.at[p]);
            assert_true(made.term->low <= value && value <= made.term->high);
        }
    }
    assert_false(sym_exhausted(gen.ctx));
    sym_ctx_free(gen.ctx);
}

static void the_solver_agrees_with_enumeration(void **state)
{
    (void)state;
    generator gen = start(2);
    int answers[3] = {0};
    for (int round = 0; round < 600; round++) {
        sample made = random_formula(&gen, 1 + round % 2);
        bool satisfiable = false;
        for (int p = 0; p < POINTS; p++)
            satisfiable |= made.at[p] != 0;
        const sym_model *model = NULL;
        sym_answer answer = sym_solve(gen.ctx, made.term, SYM_THOROUGH, &model);
        assert_int_equal(answer, satisfiable ? SYM_SAT : SYM_UNSAT);
        answers[answer]++;
        int point = 0;
        for (int i = VARS - 1; model && i >= 0; i--)
            point = point * spans[i] + (int)sym_evaluate(model, gen.vars[i]) - lows[i];
        assert_true(!model || made.at[point]);
    }
    assert_true(answers[SYM_SAT] > 100 && answers[SYM_UNSAT] > 100);
    sym_ctx_free(gen.ctx);
}

static void trying_every_point_agrees_with_enumeration(void **state)
{
    (void)state;
    generator gen = start(3);
    int empty = 0;
    for (int round = 0; round < 2000; round++) {
        sample made = random_formula(&gen, 1 + round % 2);
        bool satisfiable = false;
        for (int p = 0; p < POINTS; p++)
            satisfiable |= made.at[p] != 0;
        assert_int_equal(sym_is_false_everywhere(gen.ctx, made.term), !satisfiable);
        empty += !satisfiable && !sym_is_false(made.term);
    }
    assert_true(empty > 50);
    sym_ref large = sym_var(gen.ctx, "large", 0, 1 << 30);
    sym_ref square = sym_mul(gen.ctx, large, large);
    assert_false(sym_is_false_everywhere(gen.ctx, sym_eq(gen.ctx, square, sym_const(gen.ctx, (sym_int)1 << 50))));
    sym_ctx_free(gen.ctx);
}

static void row_major_indices_are_injective_for_every_stride(void **state)
{
    (void)state;
    sym_ctx *ctx = sym_ctx_new();
    sym_ref v[5];
    for (int i = 0; i < 5; i++)
        v[i] = sym_var(ctx, "v", 0, 1 << 30);
    sym_ref clash = sym_and(
        ctx, sym_ne(ctx, v[1], v[2]), sym_lt(ctx, v[3], v[0]),
        sym_eq(ctx, sym_add(ctx, sym_mul(ctx, v[1], v[0]), v[3]), sym_add(ctx, sym_mul(ctx, v[2], v[0]), v[4])));
    assert_int_equal(sym_solve(ctx, sym_and(ctx, clash, sym_lt(ctx, v[4], v[0])), SYM_QUICK, NULL), SYM_UNSAT);
    assert_int_equal(sym_solve(ctx, sym_and(ctx, clash, sym_le(ctx, v[4], v[0])), SYM_QUICK, NULL), SYM_SAT);
    sym_ctx_free(ctx);
}

static void applications_agree_on_equal_keys_and_obey_their_axiom(void **state)
{
    (void)state;
    sym_ctx *ctx = sym_ctx_new();
    sym_ref params[] = {sym_var(ctx, "key", 0, 9), sym_var(ctx, "place", 0, 9)};
    sym_func *f = sym_func_new(ctx, "f", 1, 2, -100, 100);
    f->params = params;
    f->axiom = sym_le(ctx, params[1], sym_apply(ctx, f, params));
    sym_ref x = sym_var(ctx, "x", 0, 20);
    sym_ref y = sym_var(ctx, "y", 0, 20);
    sym_ref at_x = sym_apply(ctx, f, (sym_ref[]){x, sym_const(ctx, 3)});
    sym_ref differ = sym_ne(ctx, at_x, sym_apply(ctx, f, (sym_ref[]){y, sym_const(ctx, 4)}));
    assert_int_equal(sym_solve(ctx, differ, SYM_QUICK, NULL), SYM_SAT);
    assert_int_equal(sym_solve(ctx, sym_and(ctx, differ, sym_eq(ctx, x, y)), SYM_QUICK, NULL), SYM_UNSAT);

    /* The axiom says nothing outside the bounds of its parameters. */
    const sym_model *model = NULL;
    sym_ref small = sym_lt(ctx, at_x, sym_const(ctx, 3));
    assert_int_equal(sym_solve(ctx, small, SYM_QUICK, &model), SYM_SAT);
    assert_true(sym_evaluate(sym_minimize(ctx, small, model, &x, 1), x) == 10);
    sym_ctx_free(ctx);
}

static void guesses_invert_a_tiled_index(void **state)
{
    (void)state;
    sym_ctx *ctx = sym_ctx_new();
    sym_ref unknowns[] = {sym_var(ctx, "t", 0, 31), sym_var(ctx, "k", 0, 7)};
    sym_ref target = sym_var(ctx, "target", 0, 255);
    sym_ref hit = sym_eq(ctx, sym_add(ctx, unknowns[0], sym_scale(ctx, unknowns[1], 32)), target);
    sym_refs guesses = {0};
    sym_guess_solutions(ctx, hit, unknowns, 2, &guesses);
    assert_int_equal(guesses.count, 2);
    sym_binding guess = {unknowns, guesses.items, 2};
    sym_ref works = sym_and(ctx, sym_within(ctx, guess), sym_substitute(ctx, hit, guess));
    assert_int_equal(sym_solve(ctx, sym_not(ctx, works), SYM_QUICK, NULL), SYM_UNSAT);
    free(guesses.items);
    sym_ctx_free(ctx);
}

static void a_number_too_large_is_never_a_proof(void **state)
{
    (void)state;
    sym_ctx *ctx = sym_ctx_new();
    sym_ref huge = sym_const(ctx, (sym_int)1 << 100);
    sym_ref wrong = sym_lt(ctx, sym_const(ctx, 0), sym_mul(ctx, huge, huge));
    assert_int_equal(sym_solve(ctx, wrong, SYM_QUICK, NULL), SYM_UNKNOWN);
    sym_ctx_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simplification_keeps_values_and_intervals_hold_them),
        cmocka_unit_test(the_solver_agrees_with_enumeration),
        cmocka_unit_test(trying_every_point_agrees_with_enumeration),
        cmocka_unit_test(row_major_indices_are_injective_for_every_stride),
        cmocka_unit_test(applications_agree_on_equal_keys_and_obey_their_axiom),
        cmocka_unit_test(guesses_invert_a_tiled_index),
        cmocka_unit_test(a_number_too_large_is_never_a_proof),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
