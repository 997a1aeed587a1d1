/* The linear solver against Z3 on seeded formulas over wide ranges, and its proof checker against wrong steps. */
#include "../../sym/linear/proof.h"
#include "dice.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

enum { VARS = 6, STEPS = 3000000, Z3_STEPS = 200000 };

typedef struct {
    sym_ctx *ctx;
    sym_ref vars[VARS];
    uint64_t seed;
} generator;

static sym_ref random_sum(generator *gen)
{
    static const int factors[] = {1, 1, 1, 2, 3, 4, 6, 10, 32, 128, 1000};
    sym_ref sum = sym_const(gen->ctx, roll(&gen->seed, 3) ? roll(&gen->seed, 9) - 4 : roll(&gen->seed, 2001) - 1000);
    for (int parts = 1 + roll(&gen->seed, 3); parts > 0; parts--) {
        int factor = factors[roll(&gen->seed, TIRX_COUNT(factors))];
        factor = roll(&gen->seed, 2) ? factor : -factor;
        sum = sym_add(gen->ctx, sum, sym_scale(gen->ctx, gen->vars[roll(&gen->seed, VARS)], factor));
    }
    return sum;
}

static sym_ref random_formula(generator *gen, int depth)
{
    static sym_ref (*const comparisons[])(sym_ctx *, sym_ref, sym_ref) = {sym_le, sym_lt, sym_eq, sym_ne};
    if (depth == 0 || roll(&gen->seed, 2)) {
        sym_ref sum = random_sum(gen);
        return comparisons[roll(&gen->seed, TIRX_COUNT(comparisons))](gen->ctx, sum, sym_const(gen->ctx, 0));
    }
    sym_ref parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] = random_formula(gen, depth - 1);
    return (depth % 2 ? sym_all : sym_any)(gen->ctx, parts, 2);
}

static generator start(uint64_t seed)
{
    static const sym_int ranges[][2] = {{0, 1},       {0, 31},          {-7, 9},
                                        {0, 1 << 30}, {INT32_MIN, 100}, {-SYM_INFINITY, SYM_INFINITY}};
    generator gen = {.ctx = sym_ctx_new(), .seed = seed};
    for (int i = 0; i < VARS; i++) {
        const sym_int *range = ranges[roll(&gen.seed, TIRX_COUNT(ranges))];
        gen.vars[i] = sym_var(gen.ctx, "v", range[0], range[1]);
    }
    return gen;
}

static void assert_has_a_model(sym_linear_solver *solver, const sym_problem *problem)
{
    sym_int values[VARS];
    TIRX_EACH (i, problem->variables) {
        sym_ref variable = problem->variables.items[i];
        if (!sym_linear_value_of(solver, variable, &values[i]))
            values[i] = sym_default_value(variable);
        assert_true(variable->low <= values[i] && values[i] <= variable->high);
    }
    assert_true(sym_is_model(problem, values));
}

static sym_answer ask_z3(sym_ctx *ctx, const sym_problem *problem)
{
    sym_int values[VARS];
    sym_z3_solver *solver = sym_z3_open(ctx, SYM_Z3_LINEAR, problem, Z3_STEPS);
    sym_answer answer = sym_z3_check(solver, values);
    sym_z3_close(solver);
    return answer;
}

/* Formulas are added until there is no model, so each refutation is of a question that was only just too much. */
static void every_answer_is_right_as_formulas_are_added(void **state)
{
    (void)state;
    enum { CONTEXTS = 30, PROBLEMS = 20 };
    int confirmed = 0;
    for (uint64_t seed = 0; seed < CONTEXTS; seed++) {
        generator gen = start(seed);
        for (int round = 0; round < PROBLEMS; round++) {
            sym_problem problem = {.variables = {gen.vars, VARS, VARS}};
            sym_linear_solver *solver = sym_linear_open(gen.ctx);
            sym_answer answer = SYM_SAT;
            while (answer == SYM_SAT) {
                assert_has_a_model(solver, &problem);
                sym_ref next = random_formula(&gen, 2 + 2 * roll(&gen.seed, 2));
                TIRX_PUSH(problem.formulas, next);
                sym_linear_add(solver, next);
                answer = sym_linear_check(solver, STEPS);
            }
            sym_answer second = answer == SYM_UNSAT ? ask_z3(gen.ctx, &problem) : SYM_UNKNOWN;
            assert_int_not_equal(second, SYM_SAT);
            confirmed += second == SYM_UNSAT;
            sym_linear_close(solver);
            free(problem.formulas.items);
        }
        sym_ctx_free(gen.ctx);
    }
    assert_true(confirmed > CONTEXTS * PROBLEMS * 95 / 100);
}

static sym_answer solve_alone(sym_ctx *ctx, sym_ref formula, int64_t steps)
{
    sym_linear_solver *solver = sym_linear_open(ctx);
    sym_linear_add(solver, formula);
    sym_answer answer = sym_linear_check(solver, steps);
    sym_linear_close(solver);
    return answer;
}

static void tiles_do_not_overlap_however_many_there_are(void **state)
{
    (void)state;
    sym_ctx *ctx = sym_ctx_new();
    sym_ref threads[2];
    sym_ref indices[2];
    for (int i = 0; i < 2; i++) {
        threads[i] = sym_var(ctx, "t", 0, 127);
        indices[i] = sym_add(ctx, threads[i], sym_scale(ctx, sym_var(ctx, "b", 0, 1 << 30), 128));
    }
    sym_ref clash = sym_and(ctx, sym_eq(ctx, indices[0], indices[1]), sym_ne(ctx, threads[0], threads[1]));
    assert_int_equal(solve_alone(ctx, clash, 2000), SYM_UNSAT);
    assert_int_equal(solve_alone(ctx, clash, 1), SYM_UNKNOWN);
    sym_ctx_free(ctx);
}

/* With the factor cut to 64 bits, or replaced by 1, there would be no model. */
static void a_factor_beyond_machine_integers_is_left_to_z3(void **state)
{
    (void)state;
    sym_ctx *ctx = sym_ctx_new();
    sym_ref sum = sym_add(ctx, sym_scale(ctx, sym_var(ctx, "x", 0, 1), (sym_int)1 << 64), sym_var(ctx, "y", 0, 3));
    sym_ref large = sym_le(ctx, sym_const(ctx, 100), sum);
    assert_int_equal(solve_alone(ctx, large, STEPS), SYM_UNKNOWN);
    assert_int_equal(sym_solve(ctx, large, SYM_GLANCE, NULL), SYM_SAT);
    sym_ctx_free(ctx);
}

/* Whether the checker believes that `x >= 3`, `y >= 0` and `2x + y < limit` contradict each other. */
static bool accepts_combination(sym_int limit, const int64_t *weights, size_t count)
{
    static const lin_summand x[] = {{0, 1}}, y[] = {{1, 1}}, both[] = {{0, 2}, {1, 1}};
    tirx_arena arena = {0};
    lin_proof proof = {.arena = &arena};
    lin_literal literals[3];
    literals[0] = lin_propose(&proof, (lin_sum){both, 2}, limit);
    literals[1] = lin_not(lin_propose(&proof, (lin_sum){x, 1}, 3));
    literals[2] = lin_not(lin_propose(&proof, (lin_sum){y, 1}, 0));
    lin_combine(&proof, literals, weights, count);
    tirx_arena_free(&arena);
    return !proof.is_broken;
}

static void the_checker_refuses_inequalities_that_do_not_add_up(void **state)
{
    (void)state;
    assert_true(accepts_combination(6, (int64_t[]){1, 2, 1}, 3));
    assert_false(accepts_combination(7, (int64_t[]){1, 2, 1}, 3));
    assert_false(accepts_combination(6, (int64_t[]){1, 3, 1}, 3));
    assert_false(accepts_combination(6, (int64_t[]){1, 2}, 2));
    assert_false(accepts_combination(9, (int64_t[]){-1, -2, -1}, 3));
    assert_false(accepts_combination(-SYM_INFINITY, (int64_t[]){1 << 20, 2 << 20, 1 << 20}, 3));
}

static void the_checker_refuses_a_clause_that_does_not_follow(void **state)
{
    (void)state;
    tirx_arena arena = {0};
    lin_proof proof = {.arena = &arena};
    lin_literal p = lin_propose(&proof, (lin_sum){0}, 0);
    lin_literal q = lin_propose(&proof, (lin_sum){0}, 0);
    lin_clause *reasons[] = {lin_premise(&proof, (lin_literal[]){p, q}, 2),
                             lin_premise(&proof, (lin_literal[]){p, lin_not(q)}, 2)};
    lin_resolve(&proof, &p, 1, reasons, 2);
    assert_false(proof.is_broken);
    lin_resolve(&proof, NULL, 0, reasons, 2);
    assert_true(proof.is_broken && !proof.is_refuted);
    /* Nothing counts after a wrong step. */
    lin_clause *denial = lin_premise(&proof, (lin_literal[]){lin_not(p)}, 1);
    lin_resolve(&proof, NULL, 0, &denial, 1);
    assert_false(proof.is_refuted);
    tirx_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_answer_is_right_as_formulas_are_added),
        cmocka_unit_test(tiles_do_not_overlap_however_many_there_are),
        cmocka_unit_test(a_factor_beyond_machine_integers_is_left_to_z3),
        cmocka_unit_test(the_checker_refuses_inequalities_that_do_not_add_up),
        cmocka_unit_test(the_checker_refuses_a_clause_that_does_not_follow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
