/* Choosing a solver, and checking what it returns. */
#include "internal.h"

#include <stdlib.h>

/* Steps are each solver's own units. A theory with none is not tried. */
static const struct {
    unsigned own_steps, linear_steps, nonlinear_steps, bit_steps;
    int refinements, extensions;
} budgets[] = {
    [SYM_GLANCE] = {300000, 20000, 0, 0, 10, 2},
    [SYM_QUICK] = {1000000, 50000, 20000, 0, 20, 12},
    [SYM_THOROUGH] = {5000000, 1500000, 300000, 8000000, 80, 16},
};

void sym_assume(sym_ctx *ctx, sym_ref fact)
{
    sym_list conjuncts = sym_conjuncts(fact);
    TIRX_EACH (i, conjuncts) {
        bool is_known = false;
        TIRX_EACH (j, ctx->facts)
            is_known |= ctx->facts.items[j] == conjuncts.items[i];
        if (!is_known)
            TIRX_PUSH(ctx->facts, conjuncts.items[i]);
    }
}

bool sym_is_model(const sym_problem *problem, const sym_int *values)
{
    sym_evaluator evaluator = {.model = &(sym_model){.terms = problem->variables, .values = values}};
    size_t met = 0;
    while (met < problem->formulas.count && sym_value_in(&evaluator, problem->formulas.items[met]))
        met++;
    sym_evaluator_free(&evaluator);
    return met == problem->formulas.count;
}

/* A model that rests on a wrong product or BITAND is no answer. */
static sym_answer checked(const sym_problem *problem, const sym_int *values, sym_answer answer)
{
    return answer == SYM_SAT && !sym_is_model(problem, values) ? SYM_UNKNOWN : answer;
}

static sym_answer ask_z3(sym_ctx *ctx, sym_z3_theory theory, const sym_problem *problem, unsigned steps,
                         sym_int *values)
{
    sym_z3_solver *solver = sym_z3_open(ctx, theory, problem, steps);
    sym_answer answer = sym_z3_check(solver, values);
    sym_z3_close(solver);
    return checked(problem, values, answer);
}

static sym_answer decide(sym_ctx *ctx, const sym_problem *problem, sym_effort effort, sym_int *values)
{
    enum { FEW_APPLICATIONS = 8 };
    int rounds = budgets[effort].refinements;
    bool is_out_of_lemmas = false;
    sym_answer answer = sym_refine(ctx, problem, (sym_refining){false, budgets[effort].own_steps, 2 * rounds}, values,
                                   &is_out_of_lemmas);
    /* Z3's other models lead to other lemmas, but seldom to better ones. */
    if (answer == SYM_UNKNOWN && (!is_out_of_lemmas || effort == SYM_THOROUGH))
        answer = sym_refine(ctx, problem, (sym_refining){true, budgets[effort].linear_steps, rounds}, values,
                            &is_out_of_lemmas);
    if (answer == SYM_UNKNOWN && budgets[effort].nonlinear_steps && problem->products.count)
        answer = ask_z3(ctx, SYM_Z3_NONLINEAR, problem, budgets[effort].nonlinear_steps, values);
    if (answer == SYM_UNKNOWN && budgets[effort].bit_steps &&
        (problem->bitands.count || !(problem->products.count || problem->applications.count > FEW_APPLICATIONS)))
        answer = ask_z3(ctx, SYM_Z3_BITS, problem, budgets[effort].bit_steps, values);
    return answer;
}

static sym_refs keep_list(sym_ctx *ctx, const sym_refs *list)
{
    return (sym_refs){tirx_arena_copy(&ctx->arena, list->items, list->count * sizeof(sym_ref)), list->count,
                      list->count};
}

static sym_answer solve_once(sym_ctx *ctx, const sym_problem *problem, sym_effort effort, const sym_model **result)
{
    sym_int *values = tirx_alloc(problem->variables.count, sizeof(sym_int));
    sym_answer answer = decide(ctx, problem, effort, values);
    if (answer == SYM_SAT) {
        sym_model *model = TIRX_ARENA_NEW(&ctx->arena, sym_model, 1);
        model->terms = keep_list(ctx, &problem->variables);
        model->applications = keep_list(ctx, &problem->applications);
        model->values = tirx_arena_copy(&ctx->arena, values, problem->variables.count * sizeof(sym_int));
        *result = model;
    }
    free(values);
    return answer;
}

/* A choice with a product in an arm, which hides that product from the lemmas on strides. NULL if there is none. */
static sym_ref find_hidden_product(sym_ctx *ctx, sym_ref formula)
{
    sym_refs choices = {0};
    sym_refs products = {0};
    sym_collect(ctx, formula, SYM_ITE, &choices);
    sym_ref found = NULL;
    for (size_t i = choices.count; i-- > 0 && !found;) {
        sym_collect(ctx, choices.items[i]->args[1], SYM_MUL, &products);
        sym_collect(ctx, choices.items[i]->args[2], SYM_MUL, &products);
        found = products.count ? choices.items[i] : NULL;
    }
    free(choices.items);
    free(products.items);
    return found;
}

static bool is_refuted_by_cases(sym_ctx *ctx, sym_ref formula, int depth)
{
    sym_ref choice = depth > 0 ? find_hidden_product(ctx, formula) : NULL;
    for (int arm = 1; choice && arm <= 2; arm++) {
        sym_ref condition = arm == 1 ? choice->args[0] : sym_not(ctx, choice->args[0]);
        sym_binding binding = {&choice, &choice->args[arm], 1};
        sym_ref part = sym_and(ctx, condition, sym_substitute(ctx, formula, binding));
        sym_answer answer = sym_solve(ctx, part, SYM_QUICK, NULL);
        if (answer == SYM_SAT || (answer == SYM_UNKNOWN && !is_refuted_by_cases(ctx, part, depth - 1)))
            return false;
    }
    return choice != NULL;
}

sym_answer sym_solve(sym_ctx *ctx, sym_ref formula, sym_effort effort, const sym_model **model)
{
    enum { MAX_SPLITS = 3 };
    ctx->last_model = NULL;
    if (sym_is_false(formula) || (effort == SYM_THOROUGH && is_refuted_by_cases(ctx, formula, MAX_SPLITS)))
        return ctx->exhausted ? SYM_UNKNOWN : SYM_UNSAT;
    sym_problem problem;
    sym_problem_build(ctx, formula, &problem);
    const sym_model *found = NULL;
    sym_answer answer = solve_once(ctx, &problem, effort, &found);
    int lazy_rounds = budgets[effort].extensions;
    for (int round = 0; answer == SYM_SAT && sym_problem_extend(&problem, found); round++) {
        /* A proof that needs many instances gets them faster all at once. */
        while (round == lazy_rounds && effort == SYM_THOROUGH && sym_problem_extend(&problem, NULL))
            continue;
        answer = round > lazy_rounds ? SYM_UNKNOWN : solve_once(ctx, &problem, effort, &found);
    }
    sym_problem_free(&problem);
    if (ctx->exhausted)
        return SYM_UNKNOWN;
    ctx->last_model = found;
    if (model && answer == SYM_SAT)
        *model = found;
    return answer;
}

const sym_model *sym_partial_model(const sym_ctx *ctx)
{
    return ctx->last_model;
}

uint64_t sym_work(const sym_ctx *ctx)
{
    return ctx->work;
}
