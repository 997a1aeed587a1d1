/* What is asked of the solvers. Each answer is kept. */
#include "graph.h"

#include <stdlib.h>

enum { MAX_HARD_QUESTIONS = 2 };

typedef struct {
    sym_answer answer;
    sym_effort effort;
    const sym_model *model;
} verdict;

/* The solvers are weak on bit operations, and those of a swizzle have few values to try. */
static bool is_refuted_by_trying(fl_graph *g, sym_ref formula)
{
    enum { SMALL = 1024 };
    sym_refs bits = {0};
    sym_collect(g->ctx, formula, SYM_BITAND, &bits);
    free(bits.items);
    sym_ref small = sym_bool(g->ctx, true);
    sym_list conjuncts = sym_conjuncts(formula);
    for (size_t i = 0; bits.count && i < conjuncts.count; i++) {
        sym_refs used = fl_collect(g, conjuncts.items[i], SYM_VAR);
        bool is_small = !fl_collect(g, conjuncts.items[i], SYM_APP).count;
        TIRX_EACH (j, used)
            is_small &= used.items[j]->high - used.items[j]->low < SMALL;
        small = is_small ? sym_and(g->ctx, small, conjuncts.items[i]) : small;
    }
    return fl_collect(g, small, SYM_BITAND).count && sym_is_false_everywhere(g->ctx, small);
}

static const verdict *ask(fl_graph *g, sym_ref formula, sym_effort effort)
{
    formula = fl_tidy(g, formula);
    verdict *known = tirx_map_get(&g->answers, formula);
    if (known && (known->answer != SYM_UNKNOWN || known->effort >= effort))
        return known;
    known = TIRX_ARENA_NEW(g->arena, verdict, 1);
    known->effort = effort;
    if (fl_may_go_on(g) && effort == SYM_QUICK && is_refuted_by_trying(g, formula))
        known->answer = SYM_UNSAT;
    else if (fl_may_go_on(g))
        known->answer = sym_solve(g->ctx, formula, effort, &known->model);
    if (known->answer == SYM_UNKNOWN && !g->gap.reason)
        known->model = sym_partial_model(g->ctx);
    if (!g->gap.reason)
        tirx_map_put(&g->answers, formula, known);
    return known;
}

bool fl_is_impossible(fl_graph *g, sym_ref formula)
{
    return sym_is_false(formula) || ask(g, formula, SYM_QUICK)->answer == SYM_UNSAT;
}

const sym_model *fl_example(fl_graph *g, sym_ref formula)
{
    return ask(g, formula, SYM_QUICK)->model;
}

bool fl_implies(fl_graph *g, sym_ref given, sym_ref formula)
{
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts)
        if (!fl_is_impossible(g, sym_and(g->ctx, given, sym_not(g->ctx, conjuncts.items[i]))))
            return false;
    return true;
}

bool fl_implies_surely(fl_graph *g, sym_ref given, sym_ref formula)
{
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts) {
        sym_ref opposite = sym_and(g->ctx, given, sym_not(g->ctx, conjuncts.items[i]));
        if (sym_is_false(opposite))
            continue;
        const verdict *found = ask(g, opposite, SYM_QUICK);
        if (found->answer == SYM_UNKNOWN && g->hard_questions < MAX_HARD_QUESTIONS) {
            found = ask(g, opposite, SYM_THOROUGH);
            g->hard_questions += found->answer != SYM_UNSAT;
        }
        if (found->answer != SYM_UNSAT)
            return false;
    }
    return true;
}

sym_ref fl_beyond(fl_graph *g, sym_ref given, sym_ref formula)
{
    sym_ref kept = sym_bool(g->ctx, true);
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts)
        if (!fl_implies(g, sym_and(g->ctx, given, kept), conjuncts.items[i]))
            kept = sym_and(g->ctx, kept, conjuncts.items[i]);
    return kept;
}

sym_ref fl_visible_multiple(sym_ctx *ctx, sym_ref value, sym_ref divisor)
{
    sym_linear below = sym_summands(divisor);
    size_t leading = 0;
    TIRX_EACH (i, below)
        leading = sym_factors(below.atoms[i]).count >= sym_factors(below.atoms[leading]).count ? i : leading;
    sym_list factors = below.count ? sym_factors(below.atoms[leading]) : (sym_list){0};
    TIRX_EACH (i, factors)
        value = sym_cofactor(ctx, value, factors.items[i]);
    sym_int unit = below.count ? below.coefficients[leading] : below.constant;
    sym_linear above = sym_summands(value);
    sym_ref multiple = sym_const(ctx, above.constant / unit);
    TIRX_EACH (i, above)
        multiple = sym_add(ctx, multiple, sym_scale(ctx, above.atoms[i], above.coefficients[i] / unit));
    return multiple;
}

sym_ref fl_quotient(fl_graph *g, sym_ref given, sym_ref value, sym_ref divisor)
{
    sym_ctx *ctx = g->ctx;
    if (sym_is_const(divisor))
        return sym_div(ctx, value, divisor);
    sym_ref multiple = fl_visible_multiple(ctx, value, divisor);
    sym_ref zero = sym_const(ctx, 0);
    given = sym_and(ctx, given, sym_lt(ctx, zero, divisor));
    for (int less = 0; less <= 1 && (multiple != zero || !less); less++) {
        sym_ref quotient = sym_offset(ctx, multiple, -less);
        sym_ref rest = sym_sub(ctx, value, sym_mul(ctx, quotient, divisor));
        if (fl_implies(g, given, sym_and(ctx, sym_le(ctx, zero, rest), sym_lt(ctx, rest, divisor))))
            return quotient;
    }
    return sym_add(ctx, multiple, sym_div(ctx, sym_sub(ctx, value, sym_mul(ctx, multiple, divisor)), divisor));
}
