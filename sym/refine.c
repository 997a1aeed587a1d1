/* Products by way of linear arithmetic, which unlike Z3's nonlinear solver keeps to its budget.
 *
 * With products taken for variables, "no model" is a proof. A model that gets a product wrong is used twice: its
 * strides are fixed, which makes the problem linear and may give a true model, and lemmas are added that it violates.
 */
#include "internal.h"

#include <stdlib.h>

static void add_formulas(const sym_relaxation *solver, const sym_refs *formulas)
{
    TIRX_EACH (i, *formulas) {
        if (solver->own)
            sym_linear_add(solver->own, formulas->items[i]);
        else
            sym_z3_add(solver->z3, formulas->items[i]);
    }
}

static sym_relaxation relax(sym_ctx *ctx, const sym_problem *problem, sym_refining how)
{
    if (how.with_z3)
        return (sym_relaxation){problem, how, .z3 = sym_z3_open(ctx, SYM_Z3_LINEAR, problem, how.steps)};
    sym_relaxation solver = {problem, how, .own = sym_linear_open(ctx)};
    add_formulas(&solver, &problem->formulas);
    return solver;
}

static bool read_value(const sym_relaxation *solver, sym_ref atom, sym_int *value)
{
    return solver->own ? sym_linear_value_of(solver->own, atom, value) : sym_z3_value(solver->z3, atom, value);
}

static sym_answer check(const sym_relaxation *solver, sym_int *values)
{
    if (solver->z3)
        return sym_z3_check(solver->z3, values);
    sym_answer answer = sym_linear_check(solver->own, solver->how.steps);
    for (size_t i = 0; answer == SYM_SAT && i < solver->problem->variables.count; i++)
        if (!read_value(solver, solver->problem->variables.items[i], &values[i]))
            values[i] = sym_default_value(solver->problem->variables.items[i]);
    return answer;
}

static void close_relaxation(const sym_relaxation *solver)
{
    if (solver->own)
        sym_linear_close(solver->own);
    else
        sym_z3_close(solver->z3);
}

sym_int sym_linear_value(sym_refinement *state, sym_ref term)
{
    const sym_int *known = tirx_map_get(&state->values, term);
    if (known)
        return *known;
    sym_int *args = TIRX_ARENA_NEW(&state->arena, sym_int, term->count + 1);
    sym_int *value = &args[term->count];
    if (term->kind == SYM_SUM || !read_value(&state->solver, term, value)) {
        for (size_t i = 0; i < term->count; i++)
            args[i] = sym_linear_value(state, term->args[i]);
        *value = sym_compute(term, args);
    }
    tirx_map_put(&state->values, term, value);
    return *value;
}

void sym_add_lemma(sym_refinement *state, sym_ref lemma)
{
    if (sym_is_true(lemma) || tirx_map_get(&state->stated, lemma))
        return;
    tirx_map_put(&state->stated, lemma, lemma);
    TIRX_PUSH(state->pending, lemma);
    state->added++;
}

static void find_compared(sym_refinement *state, const sym_problem *problem)
{
    sym_refs comparisons = {0};
    TIRX_EACH (i, problem->formulas)
        for (sym_kind kind = SYM_GE; problem->products.count && kind <= SYM_NE; kind++)
            sym_collect(state->ctx, problem->formulas.items[i], kind, &comparisons);
    TIRX_EACH (i, comparisons) {
        sym_linear linear = sym_summands(comparisons.items[i]->args[0]);
        bool has_product = false;
        TIRX_EACH (j, linear)
            has_product |= linear.atoms[j]->kind == SYM_MUL;
        if (has_product)
            TIRX_PUSH(state->compared, comparisons.items[i]->args[0]);
    }
    free(comparisons.items);
}

/* Sizes are the oldest variables, so fixing all but the last factor of each product fixes the strides. A model's own
 * may be absurdly large or zero, so `preferred`, unless it is 0, is tried in their place. The operands of a
 * BITAND are fixed too. */
static bool solve_with_fixed_strides(sym_refinement *state, const sym_problem *problem, sym_int preferred,
                                     sym_int *values)
{
    sym_ctx *ctx = state->ctx;
    sym_refs strides = {0};
    sym_refs constants = {0};
    sym_problem fixed = {.variables = problem->variables};
    TIRX_EACH (i, problem->products) {
        sym_ref product = problem->products.items[i];
        for (size_t j = 0; j + 1 < product->count; j++) {
            sym_ref stride = product->args[j];
            sym_int value = preferred ? sym_greatest(stride->low, sym_least(preferred, stride->high))
                                      : sym_linear_value(state, stride);
            if (stride->kind != SYM_VAR)
                continue;
            TIRX_PUSH(strides, stride);
            TIRX_PUSH(constants, sym_const(ctx, value));
            TIRX_PUSH(fixed.formulas, sym_eq(ctx, stride, sym_const(ctx, value)));
        }
    }
    TIRX_EACH (i, problem->bitands) {
        sym_ref both = problem->bitands.items[i];
        /* Rebuilt around a constant, it would no longer be pure. */
        TIRX_PUSH(strides, both);
        TIRX_PUSH(constants, both);
        sym_int a = preferred ? 0 : sym_linear_value(state, both->args[0]);
        sym_int b = sym_linear_value(state, both->args[1]);
        TIRX_PUSH(fixed.formulas,
                  sym_and(ctx, sym_eq(ctx, both->args[0], sym_const(ctx, a)), sym_eq(ctx, both, sym_const(ctx, a & b)),
                          preferred ? sym_bool(ctx, true) : sym_eq(ctx, both->args[1], sym_const(ctx, b))));
    }
    /* Large strides could multiply past what a coefficient can hold. */
    bool is_small = true;
    TIRX_EACH (i, problem->products) {
        sym_int size = 1;
        for (size_t j = 0; j + 1 < problem->products.items[i]->count; j++)
            size = sym_bound_mul(size,
                                 preferred ? preferred : sym_linear_value(state, problem->products.items[i]->args[j]));
        is_small &= sym_magnitude(size) >> 40 == 0;
    }
    for (size_t i = 0; is_small && i < problem->formulas.count; i++)
        TIRX_PUSH(fixed.formulas, sym_substitute(ctx, problem->formulas.items[i],
                                                 (sym_binding){strides.items, constants.items, strides.count}));
    sym_answer answer = SYM_UNKNOWN;
    if (is_small) {
        sym_relaxation solver = relax(ctx, &fixed, state->solver.how);
        answer = check(&solver, values);
        close_relaxation(&solver);
    }
    free(strides.items);
    free(constants.items);
    free(fixed.formulas.items);
    return answer == SYM_SAT && sym_is_model(problem, values);
}

static void add_lemmas(sym_refinement *state, const sym_problem *problem, int round)
{
    enum { FIRST_SCALING_ROUND = 4, FIRST_CARRY_ROUND = 6, FIRST_TANGENT_ROUND = 10 };
    state->added = 0;
    state->counts_carries = round >= FIRST_CARRY_ROUND;
    sym_add_stride_lemmas(state);
    if (!state->added || round >= FIRST_SCALING_ROUND)
        sym_add_scaled_constraints(state, problem);
    /* Tangents exclude any wrong model, but one point at a time. */
    for (size_t i = 0, needed = !state->added || round >= FIRST_TANGENT_ROUND; needed && i < problem->products.count;
         i++)
        sym_add_tangent_lemmas(state, problem->products.items[i]);
    TIRX_EACH (i, problem->bitands)
        sym_add_bitand_lemmas(state, &problem->bitands, i);
}

sym_answer sym_refine(sym_ctx *ctx, const sym_problem *problem, sym_refining how, sym_int *values,
                      bool *is_out_of_lemmas)
{
    enum { ROUNDS_PER_ATTEMPT = 3 };
    sym_refinement state = {.ctx = ctx, .solver = relax(ctx, problem, how)};
    find_compared(&state, problem);
    sym_answer answer = check(&state.solver, values);
    for (int round = 0; answer == SYM_SAT && !sym_is_model(problem, values); round++) {
        tirx_map_free(&state.values);
        tirx_arena_free(&state.arena);
        add_lemmas(&state, problem, round);
        bool is_attempt = !state.added || round % ROUNDS_PER_ATTEMPT == ROUNDS_PER_ATTEMPT - 1;
        if (is_attempt && (solve_with_fixed_strides(&state, problem, 0, values) ||
                           (round < 3 * ROUNDS_PER_ATTEMPT &&
                            solve_with_fixed_strides(&state, problem, round / ROUNDS_PER_ATTEMPT + 1, values))))
            break;
        add_formulas(&state.solver, &state.pending);
        state.pending.count = 0;
        *is_out_of_lemmas = round == how.rounds || !state.added;
        answer = *is_out_of_lemmas ? SYM_UNKNOWN : check(&state.solver, values);
    }
    close_relaxation(&state.solver);
    free(state.compared.items);
    free(state.pending.items);
    tirx_map_free(&state.stated);
    tirx_map_free(&state.values);
    tirx_arena_free(&state.arena);
    return answer;
}
