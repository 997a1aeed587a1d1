/* From a formula to a problem that the solvers can take: its pure form, with definitions and instances of axioms.
 * Leaving an instance out is always safe, since it only admits more models. */
#include "internal.h"

#include <stdlib.h>

/* An axiom may mention its own function, as one iteration mentions the last, so chains of instances are cut off. */
enum { MAX_REPEATS = 1, MAX_CHAIN = 16, MAX_INSTANCES = 400, MAX_PEERS = 48, MAX_EAGER = 8 };
enum { TERMS_PER_WORK = 4, WORK_PER_INSTANCE = 3 };

/* The applications whose axioms led to a formula, latest first. */
typedef struct chain {
    const sym_func *func;
    const struct chain *earlier;
} chain;

typedef struct {
    sym_ref formula;
    const chain *cause;
} instance;

typedef struct sym_builder {
    sym_ctx *ctx;
    sym_problem *problem;
    TIRX_VEC(instance) waiting;
    int axioms, pairs; /* How many have been added without waiting. */
    tirx_map seen;
    TIRX_VEC(const chain *) chains; /* For each application. */
    size_t closed;                  /* How many applications have had their axioms added. */
    tirx_arena arena;
} builder;

static void add_pure(builder *build, sym_ref formula, const chain *cause);

static void scan(builder *build, sym_ref term, const chain *cause)
{
    if (tirx_map_get(&build->seen, term))
        return;
    tirx_map_put(&build->seen, term, term);
    for (size_t i = 0; i < term->count; i++)
        scan(build, term->args[i], cause);
    sym_problem *problem = build->problem;
    const sym_node *node = sym_node_of(term);
    if (term->kind == SYM_MUL)
        TIRX_PUSH(problem->products, term);
    if (term->kind == SYM_BITAND)
        TIRX_PUSH(problem->bitands, term);
    if (term->kind == SYM_VAR)
        TIRX_PUSH(problem->variables, term);
    if (node->definition)
        add_pure(build, node->definition, cause);
    if (node->origin && node->origin->kind == SYM_APP) {
        TIRX_PUSH(problem->applications, node->origin);
        TIRX_PUSH(build->chains, cause);
        /* A model must also say where the function was applied. */
        for (size_t i = 0; i < node->origin->func->key_count; i++)
            scan(build, sym_purify(build->ctx, node->origin->args[i]), cause);
    }
}

static void add_pure(builder *build, sym_ref formula, const chain *cause)
{
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts) {
        /* Marked apart from `scan`, which may have met it as a mere part of something. */
        const void *asserted = &sym_node_of(conjuncts.items[i])->self;
        if (tirx_map_get(&build->seen, asserted))
            continue;
        tirx_map_put(&build->seen, asserted, asserted);
        TIRX_PUSH(build->problem->formulas, conjuncts.items[i]);
        scan(build, conjuncts.items[i], cause);
    }
}

static void add(builder *build, sym_ref formula, const chain *cause)
{
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts)
        add_pure(build, sym_purify(build->ctx, conjuncts.items[i]), cause);
}

static void offer(builder *build, sym_ref formula, const chain *cause, int *eager)
{
    if (sym_is_true(formula))
        return;
    if (eager && (*eager)++ < MAX_EAGER)
        add(build, formula, cause);
    else
        TIRX_PUSH(build->waiting, (instance){formula, cause});
}

static sym_ref instantiate(sym_ctx *ctx, sym_ref axiom, sym_binding binding)
{
    sym_ref result = sym_substitute(ctx, axiom, binding);
    return sym_implies(ctx, sym_within(ctx, binding), result);
}

static sym_ref instantiate_pair(sym_ctx *ctx, sym_ref a, sym_ref b)
{
    const sym_func *func = a->func;
    sym_ref *from = tirx_alloc(4 * func->arity, sizeof(sym_ref));
    sym_ref *to = from + 2 * func->arity;
    for (size_t i = 0; i < func->arity; i++) {
        from[i] = func->params[i];
        to[i] = a->args[i];
        from[func->arity + i] = func->other_params[i];
        to[func->arity + i] = b->args[i];
    }
    sym_ref result = instantiate(ctx, func->pair_axiom, (sym_binding){from, to, 2 * func->arity});
    free(from);
    return result;
}

static void relate(builder *build, sym_ref a, sym_ref b, const chain *cause)
{
    sym_ctx *ctx = build->ctx;
    sym_ref same_keys = sym_bool(ctx, true);
    for (size_t i = 0; i < a->func->key_count; i++)
        same_keys = sym_and(ctx, same_keys, sym_eq(ctx, a->args[i], b->args[i]));
    offer(build, sym_implies(ctx, same_keys, sym_eq(ctx, a, b)), cause, &build->pairs);
    if (a->func->pair_axiom) {
        offer(build, instantiate_pair(ctx, a, b), cause, &build->pairs);
        offer(build, instantiate_pair(ctx, b, a), cause, &build->pairs);
    }
}

static bool may_extend(const chain *cause, const sym_func *func)
{
    int length = 0;
    int repeats = 0;
    for (; cause; cause = cause->earlier, length++)
        repeats += cause->func == func;
    return length < MAX_CHAIN && repeats <= MAX_REPEATS;
}

static void close_over_applications(builder *build)
{
    const sym_refs *applications = &build->problem->applications;
    for (; build->closed < applications->count && build->closed < MAX_INSTANCES; build->closed++) {
        sym_ref application = applications->items[build->closed];
        const sym_func *func = application->func;
        chain *cause = TIRX_ARENA_NEW(&build->arena, chain, 1);
        *cause = (chain){func, build->chains.items[build->closed]};
        for (size_t i = 0, peers = 0; i < build->closed && peers < MAX_PEERS; i++) {
            if (applications->items[i]->func == func) {
                relate(build, applications->items[i], application, cause);
                peers++;
            }
        }
        if (func->axiom && may_extend(cause->earlier, func))
            offer(build,
                  instantiate(build->ctx, func->axiom, (sym_binding){func->params, application->args, func->arity}),
                  cause, &build->axioms);
    }
}

/* Equal quotients and remainders mean equal dividends, which the products in their definitions hide. */
static void relate_divisions(builder *build)
{
    enum { MAX_DIVISIONS = 16 };
    sym_ctx *ctx = build->ctx;
    sym_refs found = {0};
    TIRX_EACH (i, build->problem->variables) {
        sym_ref origin = sym_node_of(build->problem->variables.items[i])->origin;
        if (origin && origin->kind == SYM_DIV && !sym_is_const(origin->args[1]) && found.count < MAX_DIVISIONS)
            TIRX_PUSH(found, origin);
    }
    for (size_t pair = 0; pair < found.count * found.count; pair++) {
        sym_ref x = found.items[pair / found.count];
        sym_ref y = found.items[pair % found.count];
        sym_ref divisor = x->args[1];
        if (x->id >= y->id || divisor != y->args[1])
            continue;
        sym_ref rests = sym_sub(ctx, sym_mod(ctx, x->args[0], divisor), sym_mod(ctx, y->args[0], divisor));
        sym_ref applies = sym_and(ctx, sym_eq(ctx, x, y), sym_ne(ctx, divisor, sym_const(ctx, 0)));
        add(build, sym_implies(ctx, applies, sym_eq(ctx, sym_sub(ctx, x->args[0], y->args[0]), rests)), NULL);
    }
    free(found.items);
}

/* Limits on the product of sizes matter to overflow, which asks for something large, and slow all else down. */
static bool has_large_numbers(const builder *build)
{
    enum { LARGE = 1 << 28 };
    sym_refs comparisons = {0};
    bool found = false;
    TIRX_EACH (i, build->problem->formulas)
        for (sym_kind kind = SYM_GE; kind <= SYM_EQ; kind++)
            sym_collect(build->ctx, build->problem->formulas.items[i], kind, &comparisons);
    TIRX_EACH (i, comparisons) {
        sym_linear linear = sym_summands(comparisons.items[i]->args[0]);
        found |= linear.constant <= -LARGE;
        TIRX_EACH (j, linear)
            found |= sym_magnitude(linear.coefficients[j]) >= LARGE;
    }
    free(comparisons.items);
    return found;
}

static bool is_needed_now(const builder *build, sym_ref fact, bool limits_matter)
{
    sym_refs products = {0};
    sym_collect(build->ctx, fact, SYM_MUL, &products);
    bool is_limit = fact->kind == SYM_GE && fact->args[0]->constant > 1 << 16;
    bool is_needed = products.count == 0 || (build->problem->products.count && (limits_matter || !is_limit));
    TIRX_EACH (i, products)
        for (size_t j = 0; j < products.items[i]->count; j++)
            is_needed &=
                products.items[i]->args[j]->kind != SYM_VAR || tirx_map_get(&build->seen, products.items[i]->args[j]);
    free(products.items);
    return is_needed;
}

static void settle(builder *build)
{
    sym_refs *variables = &build->problem->variables;
    close_over_applications(build);
    if (variables->count)
        qsort(variables->items, variables->count, sizeof(sym_ref), sym_compare_ids);
}

void sym_problem_build(sym_ctx *ctx, sym_ref formula, sym_problem *problem)
{
    builder *build = tirx_alloc(1, sizeof *build);
    *build = (builder){.ctx = ctx, .problem = problem};
    *problem = (sym_problem){.builder = build};
    sym_refs formulas = {0};
    TIRX_PUSH(formulas, formula);
    TIRX_EACH (i, ctx->facts)
        TIRX_PUSH(formulas, ctx->facts.items[i]);
    sym_ref equations = sym_preprocess(ctx, &formulas);
    add(build, formulas.items[0], NULL);
    close_over_applications(build);
    relate_divisions(build);
    bool limits_matter = problem->products.count && has_large_numbers(build);
    add(build, equations, NULL);
    for (size_t i = 1; i < formulas.count; i++) {
        if (is_needed_now(build, formulas.items[i], limits_matter))
            add(build, formulas.items[i], NULL);
        else
            offer(build, formulas.items[i], NULL, NULL);
    }
    free(formulas.items);
    settle(build);
}

bool sym_problem_extend(sym_problem *problem, const sym_model *model)
{
    builder *build = problem->builder;
    size_t kept = 0;
    size_t count = build->waiting.count;
    sym_evaluator evaluator = {.model = model};
    TIRX_EACH (i, build->waiting) {
        instance next = build->waiting.items[i];
        if (model && sym_value_in(&evaluator, next.formula))
            build->waiting.items[kept++] = next;
        else
            add(build, next.formula, next.cause);
    }
    build->ctx->work += evaluator.known.count / TERMS_PER_WORK;
    sym_evaluator_free(&evaluator);
    build->waiting.count = kept;
    settle(build);
    return kept < count;
}

void sym_problem_free(sym_problem *problem)
{
    builder *build = problem->builder;
    build->ctx->work += build->seen.count / TERMS_PER_WORK + WORK_PER_INSTANCE * build->waiting.count;
    tirx_map_free(&build->seen);
    tirx_arena_free(&build->arena);
    free(build->chains.items);
    free(build->waiting.items);
    free(build);
    free(problem->formulas.items);
    free(problem->variables.items);
    free(problem->products.items);
    free(problem->bitands.items);
    free(problem->applications.items);
    *problem = (sym_problem){0};
}
