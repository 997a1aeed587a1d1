/* Symbols, terms over them, and the effort that a proof may take. */
#include "graph.h"

#include <stdlib.h>

enum { WORK_PER_STEP = 20, MAX_WORK = 10000000 };

bool fl_give_up(fl_graph *g, eq_side side, const tirx_node *at, const char *format, ...)
{
    if (g->gap.reason)
        return false;
    va_list args;
    va_start(args, format);
    g->gap.reason = tirx_arena_vprintf(&g->problem->arena, format, args);
    va_end(args);
    g->gap.at[side] = at;
    return false;
}

uint64_t fl_effort(const fl_graph *g)
{
    return sym_work(g->ctx) + WORK_PER_STEP * g->steps;
}

bool fl_may_go_on(fl_graph *g)
{
    g->steps++;
    if (fl_effort(g) > MAX_WORK || sym_exhausted(g->ctx))
        fl_give_up(g, EQ_AFTER, NULL, "following the dataflow of these functions takes too much effort");
    return !g->gap.reason;
}

fl_symbol *fl_symbol_new(fl_graph *g, fl_kind kind, const char *name, tirx_dtype dtype, size_t arity)
{
    fl_symbol *symbol = TIRX_ARENA_NEW(g->arena, fl_symbol, 1);
    *symbol = (fl_symbol){.kind = kind, .dtype = tirx_dtype_with_lanes(dtype, 1)};
    /* There is room for many NaNs, so that two are not taken to have the same bits. */
    sym_int highest = tirx_dtype_is_float(dtype) ? 2 * pv_highest(dtype) : pv_highest(dtype);
    symbol->func = sym_func_new(g->ctx, name, arity, arity, pv_lowest(dtype), highest);
    tirx_map_put(&g->symbols, symbol->func, symbol);
    return symbol;
}

fl_symbol *fl_symbol_of(const fl_graph *g, sym_ref term)
{
    return term->kind == SYM_APP ? tirx_map_get(&g->symbols, term->func) : NULL;
}

fl_symbol *fl_definition_of(const fl_graph *g, sym_ref term)
{
    fl_symbol *symbol = fl_symbol_of(g, term);
    return symbol && symbol->kind >= FL_STEP ? symbol : NULL;
}

const fl_symbol *fl_loop_behind(fl_graph *g, sym_ref term)
{
    const fl_symbol *end = term->kind == SYM_ITE ? fl_definition_of(g, term->args[1]) : NULL;
    return end && end->kind == FL_END && end->is_computed && fl_is_static(g, term->args[0]) ? end : NULL;
}

const fl_symbol *fl_applies(const fl_graph *g, sym_ref term, fl_operator op)
{
    const fl_symbol *symbol = fl_symbol_of(g, term);
    return symbol && symbol->kind == FL_OPERATION && symbol->op == op ? symbol : NULL;
}

static sym_binding binding_of(const fl_graph *g, sym_ref application)
{
    return (sym_binding){fl_symbol_of(g, application)->params.items, application->args, application->count};
}

sym_ref fl_at(fl_graph *g, sym_ref application, sym_ref term)
{
    return fl_tidy(g, sym_substitute(g->ctx, term, binding_of(g, application)));
}

static sym_ref join_digits(sym_ctx *ctx, sym_ref sum)
{
    for (size_t i = 0; sum->kind == SYM_SUM && i < sum->count; i++) {
        sym_ref digit = sum->args[i];
        sym_ref base = digit->kind == SYM_DIV || digit->kind == SYM_MOD ? digit->args[1] : NULL;
        if (!base || !sym_is_const(base) || base->constant <= 0 ||
            (digit->kind == SYM_DIV && sum->coefficients[i] % base->constant))
            continue;
        sym_ref number = digit->args[0];
        sym_ref digits = sym_add(ctx, sym_mul(ctx, sym_div(ctx, number, base), base), sym_mod(ctx, number, base));
        sym_int times = digit->kind == SYM_DIV ? sum->coefficients[i] / base->constant : sum->coefficients[i];
        sym_ref rest = sym_sub(ctx, sum, sym_scale(ctx, digits, times));
        if (sym_summands(digits).count > 1 && sym_summands(rest).count + sym_summands(digits).count <= sum->count)
            return join_digits(ctx, sym_add(ctx, rest, sym_scale(ctx, number, times)));
    }
    return sum;
}

sym_ref fl_tidy(fl_graph *g, sym_ref term)
{
    sym_ref tidy = term->depth > 1 ? tirx_map_get(&g->tidied, term) : term;
    if (tidy)
        return tidy;
    sym_ref *args = tirx_alloc(term->count, sizeof(sym_ref));
    bool has_changed = false;
    for (size_t i = 0; i < term->count; i++) {
        args[i] = fl_tidy(g, term->args[i]);
        has_changed |= args[i] != term->args[i];
    }
    tidy = join_digits(g->ctx, has_changed ? sym_rebuild(g->ctx, term, args) : term);
    free((void *)args);
    tirx_map_put(&g->tidied, term, tidy);
    return tidy;
}

sym_ref fl_in_domain(fl_graph *g, sym_ref application)
{
    sym_ref inside = fl_at(g, application, fl_symbol_of(g, application)->place.domain);
    return sym_and(g->ctx, inside, sym_within(g->ctx, binding_of(g, application)));
}

sym_ref fl_undefined(fl_graph *g, tirx_dtype dtype, sym_refs coordinates)
{
    return sym_apply(g->ctx, fl_symbol_new(g, FL_UNDEFINED, "undefined", dtype, coordinates.count)->func,
                     coordinates.items);
}

sym_ref fl_replace(fl_graph *g, sym_ref term, sym_ref from, sym_ref to)
{
    return from && !sym_is_const(from) ? sym_substitute(g->ctx, term, (sym_binding){&from, &to, 1}) : term;
}

sym_ref fl_pair(fl_graph *g, sym_ref a, sym_ref b)
{
    if (!g->pair)
        g->pair = sym_func_new(g->ctx, "pair", 2, 2, 0, 1);
    return sym_apply(g->ctx, g->pair, (sym_ref[]){a, b});
}

unsigned fl_traits(fl_graph *g, sym_ref term)
{
    static const char sets[2 * FL_HAS_VARIABLE];
    static const unsigned of_kind[] = {FL_HAS_INPUT, FL_HAS_UNDEFINED, FL_HAS_OPERATION, FL_HAS_DEFINITION};
    const char *known = tirx_map_get(&g->traits, term);
    if (known)
        return (unsigned)(known - sets);
    const fl_symbol *symbol = fl_symbol_of(g, term);
    unsigned traits = term->kind == SYM_VAR && !pv_is_input(&g->inputs, term) ? FL_HAS_VARIABLE : 0;
    if (term->kind == SYM_APP)
        traits = !symbol ? FL_HAS_INPUT : of_kind[symbol->kind < FL_STEP ? symbol->kind : FL_STEP];
    for (size_t i = 0; i < term->count; i++)
        traits |= fl_traits(g, term->args[i]);
    tirx_map_put(&g->traits, term, sets + traits);
    return traits;
}

bool fl_is_static(fl_graph *g, sym_ref term)
{
    unsigned traits = fl_traits(g, term);
    if (traits & FL_HAS_STATE || !(traits & FL_HAS_OPERATION) || !(traits & FL_HAS_VARIABLE))
        return !(traits & FL_HAS_STATE);
    const fl_symbol *symbol = fl_symbol_of(g, term);
    bool is_static = !symbol || symbol->kind != FL_OPERATION;
    for (size_t i = 0; is_static && i < term->count; i++)
        is_static = fl_may_go_on(g) && fl_is_static(g, term->args[i]);
    return is_static;
}

static sym_ref select_conjuncts(fl_graph *g, sym_ref formula, bool is_static)
{
    sym_refs kept = {0};
    sym_list conjuncts = sym_conjuncts(formula);
    TIRX_EACH (i, conjuncts)
        if (fl_is_static(g, conjuncts.items[i]) == is_static)
            TIRX_PUSH(kept, conjuncts.items[i]);
    formula = sym_all(g->ctx, kept.items, kept.count);
    free(kept.items);
    return formula;
}

sym_ref fl_static_part(fl_graph *g, sym_ref formula)
{
    return select_conjuncts(g, formula, true);
}

sym_ref fl_dynamic_part(fl_graph *g, sym_ref formula)
{
    return select_conjuncts(g, formula, false);
}

sym_refs fl_collect(fl_graph *g, sym_ref term, sym_kind kind)
{
    sym_refs found = {0};
    sym_collect(g->ctx, term, kind, &found);
    sym_refs kept = {NULL, found.count, found.count};
    if (found.count)
        kept.items = tirx_arena_copy(g->arena, found.items, found.count * sizeof(sym_ref));
    free(found.items);
    return kept;
}

sym_int fl_common_divisor(sym_int a, sym_int b)
{
    return b ? fl_common_divisor(b, a % b) : a < 0 ? -a : a;
}

bool fl_contains(sym_refs terms, sym_ref term)
{
    TIRX_EACH (i, terms)
        if (terms.items[i] == term)
            return true;
    return false;
}

void fl_add_once(fl_graph *g, sym_refs *terms, sym_ref term)
{
    if (term && !sym_is_const(term) && !fl_contains(*terms, term))
        TIRX_ARENA_PUSH(g->arena, *terms, term);
}
