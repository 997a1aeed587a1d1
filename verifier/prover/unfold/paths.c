/* Decisions. Each path repeats the choices of the one before, up to the last that had another side left. */
#include "unfolder.h"

enum { MAX_FORKS = 600, MAX_VALUES = 256 };

static const char variable_name[] = "unknown";

bool uf_is_replaying(const uf_unfolder *u)
{
    return u->run.forks < u->replayed;
}

bool uf_is_refuted(uf_unfolder *u, sym_ref formula, sym_effort effort)
{
    if (sym_is_false(formula))
        return true;
    sym_ref known = tirx_map_get(&u->answers, formula);
    if (!known) {
        uint64_t before = sym_work(u->ctx);
        sym_answer answer = sym_solve(u->ctx, formula, effort, NULL);
        known =
            sym_bool(u->ctx, answer == SYM_SAT || (answer == SYM_UNKNOWN && !sym_is_false_everywhere(u->ctx, formula)));
        u->work += (sym_work(u->ctx) - before) * UF_WORK_OF_A_SOLVER_STEP;
        tirx_map_put(&u->answers, formula, known);
    }
    return sym_is_false(known);
}

/* What holds on every path is asked once. */
bool uf_is_impossible(uf_unfolder *u, sym_ref formula)
{
    if (sym_is_false(formula) || sym_is_true(formula))
        return sym_is_false(formula);
    return uf_is_refuted(u, sym_and(u->ctx, u->exists, formula), SYM_QUICK) ||
           uf_is_refuted(u, sym_and(u->ctx, u->run.path, formula), SYM_QUICK);
}

void uf_note_fact(uf_unfolder *u, uf_run *run, sym_ref fact)
{
    for (size_t i = 0; fact->kind == SYM_AND && i < fact->count; i++)
        uf_note_fact(u, run, fact->args[i]);
    tirx_map_put(&run->decided, sym_not(u->ctx, fact), u->none->at[0]);
    tirx_map_put(&run->decided, fact, u->all->at[0]);
}

static sym_ref note(uf_unfolder *u, sym_ref formula, bool holds)
{
    uf_note_fact(u, &u->run, holds ? formula : sym_not(u->ctx, formula));
    return sym_bool(u->ctx, holds);
}

sym_ref uf_simplify(uf_unfolder *u, sym_ref formula)
{
    if (sym_is_true(formula) || sym_is_false(formula))
        return formula;
    sym_ref known = tirx_map_get(&u->run.decided, formula);
    if (known)
        return known;
    if (uf_is_impossible(u, formula))
        return note(u, formula, false);
    return uf_is_impossible(u, sym_not(u->ctx, formula)) ? note(u, formula, true) : formula;
}

void uf_add_fact(uf_unfolder *u, sym_ref fact)
{
    u->run.path = sym_and(u->ctx, u->run.path, fact);
    TIRX_ARENA_PUSH(&u->run.arena, u->run.facts, fact);
    uf_note_fact(u, &u->run, fact);
}

/* The false side comes first, since that is where a loop ends, and short paths have the smallest witnesses. */
bool uf_decide(uf_unfolder *u, sym_ref formula)
{
    sym_ref simplified = uf_simplify(u, formula);
    if (simplified != formula || sym_is_true(formula) || sym_is_false(formula) || uf_has_stopped(u))
        return sym_is_true(simplified);
    uf_run *run = &u->run;
    if (run->forks == MAX_FORKS)
        return uf_refuse(u, UF_TOO_MANY_PATHS);
    if (run->forks == u->choices.count)
        TIRX_ARENA_PUSH(u->arena, u->choices, false);
    bool holds = u->choices.items[run->forks++];
    uf_add_fact(u, holds ? formula : sym_not(u->ctx, formula));
    return holds;
}

bool uf_next_path(uf_unfolder *u)
{
    while (u->choices.count && u->choices.items[u->choices.count - 1])
        u->choices.count--;
    if (u->choices.count)
        u->choices.items[u->choices.count - 1] = true;
    u->replayed = u->choices.count;
    return u->choices.count;
}

static bool has_choices(uf_unfolder *u, sym_ref term)
{
    if (!term->count || term->kind == SYM_APP || term->kind == SYM_ITE)
        return term->kind == SYM_ITE;
    void **known = UF_REMEMBER(u, &u->replayed, term);
    for (size_t i = 0; !*known && i < term->count; i++)
        *known = has_choices(u, term->args[i]) ? (void *)term : NULL;
    *known = *known ? *known : u;
    return *known != u;
}

sym_ref uf_settled(uf_unfolder *u, sym_ref term)
{
    sym_ref decided = term->kind >= SYM_GE ? tirx_map_get(&u->run.decided, term) : NULL;
    if (decided || !u->run.decided.count || (term->kind < SYM_AND && !has_choices(u, term)))
        return decided ? decided : term;
    if (term->kind == SYM_ITE) {
        sym_ref condition = uf_settled(u, term->args[0]);
        if (sym_is_true(condition) || sym_is_false(condition))
            return uf_settled(u, term->args[sym_is_true(condition) ? 1 : 2]);
    }
    void **known = UF_REMEMBER(u, &u->replayed, term, u->run.path);
    if (!*known) {
        sym_ref *args = TIRX_ARENA_NEW(u->arena, sym_ref, term->count);
        for (size_t i = 0; i < term->count; i++)
            args[i] = uf_settled(u, term->args[i]);
        sym_ref rebuilt = sym_rebuild(u->ctx, term, args);
        decided = rebuilt->kind >= SYM_GE ? tirx_map_get(&u->run.decided, rebuilt) : NULL;
        *known = (void *)(decided ? decided : rebuilt);
    }
    return *known;
}

/* Each path must try the same values in the same order, so they are remembered. */
static sym_ref some_value(uf_unfolder *u, sym_ref term)
{
    void **known = UF_REMEMBER(u, &u->choices, u->run.path, term);
    const sym_model *model = NULL;
    if (!*known && sym_solve(u->ctx, sym_and(u->ctx, u->run.path, sym_le(u->ctx, term, sym_const(u->ctx, term->high))),
                             SYM_QUICK, &model) == SYM_SAT)
        *known = (void *)sym_const(u->ctx, sym_evaluate(model, term));
    return *known;
}

sym_int uf_constant(uf_unfolder *u, sym_ref term)
{
    term = uf_settled(u, term);
    for (int tried = 0; !sym_is_const(term) && !uf_has_stopped(u); tried++) {
        sym_ref value = tried < MAX_VALUES ? some_value(u, term) : NULL;
        if (!value)
            uf_refuse(u, "this operand depends on the inputs, and has too many values for each to be followed");
        else if (!uf_decide(u, sym_ne(u->ctx, term, value)))
            return value->constant;
    }
    return sym_is_const(term) ? term->constant : 0;
}

sym_ref uf_unknown(uf_unfolder *u, tirx_dtype dtype, size_t serial, sym_int position)
{
    sym_ctx *ctx = u->ctx;
    sym_ref lane = pv_lane(u->m, dtype.lanes);
    sym_ref keys[] = {u->index[0], u->index[1], u->index[2], sym_const(ctx, position), lane ? lane : sym_const(ctx, 0)};
    sym_int low = pv_lowest(dtype), high = pv_highest(dtype);
    void **known = UF_REMEMBER(u, &u->answers, sym_const(ctx, serial), sym_const(ctx, high));
    if (!*known)
        *known = sym_func_new(ctx, variable_name, TIRX_COUNT(keys), TIRX_COUNT(keys), low, high);
    u->work += 16;
    return sym_apply(ctx, *known, keys);
}

const uf_lanes *uf_fresh(uf_unfolder *u, tirx_dtype dtype, bool is_uniform)
{
    size_t serial = ++u->run.touches;
    if (is_uniform)
        return uf_uniform(u, uf_unknown(u, dtype, serial, 0));
    sym_ref at[UF_SEATS] = {0};
    for (int lane = 0; lane < WARP_SIZE; lane++)
        at[lane] = uf_unknown(u, dtype, serial, lane);
    return uf_lanes_of(u, at);
}

bool uf_is_variable(sym_ref term)
{
    return term->kind == SYM_VAR ? term->name == variable_name
                                 : term->kind == SYM_APP && term->func->name == variable_name;
}

sym_ref uf_variable(uf_unfolder *u, sym_int highest)
{
    return sym_var(u->ctx, variable_name, 0, highest);
}

bool uf_depends_on_cluster(uf_unfolder *u, sym_ref term)
{
    pv_terms own = pv_context(u->m, 1);
    return sym_depends(u->ctx, term, own.items, own.count);
}
