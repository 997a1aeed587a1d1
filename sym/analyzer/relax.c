/* Intervals with symbolic ends. Each step is monotonic in its operands: lemmas `monotonic-*`. */
#include "relax.h"

#include <stdlib.h>

enum { MAX_NESTING = 6 };

void ana_relax_begin(relaxation *r, sym_analyzer *an, sym_domains domains)
{
    *r = (relaxation){.an = an, .count = domains.count};
    r->variables = tirx_alloc(domains.count, sizeof(term *));
    r->spans = tirx_alloc(domains.count, sizeof(span));
    ana_begin(an, &r->question);
    r->outer = ana_enter(an);
    TIRX_EACH (i, domains) {
        const sym_var_domain *domain = &domains.items[i];
        r->variables[i] = ana_atomic_term(an, domain->var);
        r->spans[i] = (span){ana_read_value(an, domain->values.low), ana_read_value(an, domain->values.high)};
    }
    TIRX_EACH (i, domains) {
        if (r->spans[i].low && has_value(r->variables[i]))
            ana_assume_ordered(an, TIRX_LE, ana_read(an, domains.items[i].values.low), r->variables[i]);
        if (r->spans[i].high && has_value(r->variables[i]))
            ana_assume_ordered(an, TIRX_LE, r->variables[i], ana_read(an, domains.items[i].values.high));
    }
}

void ana_relax_leave(relaxation *r)
{
    ana_leave(r->an, r->outer);
}

void ana_relax_end(relaxation *r)
{
    ana_end(r->an, &r->question);
    free(r->variables);
    free(r->spans);
}

bool ana_varies(const form *f, term *const *variables, size_t count)
{
    if (f->is_vector)
        return true;
    if (f->kind == LEAF)
        return f->leaf->effect == TIRX_CHANGES_STATE || ana_mentions(f->leaf, variables, count, DEEP);
    if (f->kind != SUM)
        return ana_varies(f->a, variables, count) || ana_varies(f->b, variables, count);
    TIRX_EACH (i, *f)
        if (ana_varies(f->items[i].atom, variables, count))
            return true;
    return false;
}

form *ana_tighter(sym_analyzer *an, form_kind kind, form *a, form *b)
{
    return a && b ? ana_extremum(an, kind, a, b) : a ? a : b;
}

static span hull(sym_analyzer *an, span a, span b)
{
    return (span){ana_extremum(an, LEAST, a.low, b.low), ana_extremum(an, GREATEST, a.high, b.high)};
}

static span constant_span(sym_analyzer *an, form *f)
{
    interval bounds = ana_bounds(an, f);
    return (span){ana_constant(an, bounds.low), ana_constant(an, bounds.high)};
}

static bool varies(const relaxation *r, const form *f)
{
    return ana_varies(f, r->variables, r->count);
}

static span relax_leaf(relaxation *r, form *f)
{
    term *t = f->leaf;
    if (r->depth == MAX_NESTING)
        return constant_span(r->an, f);
    TIRX_EACH (i, *r) {
        if (r->variables[i] != t)
            continue;
        r->depth++;
        span values = {ana_relax(r, r->spans[i].low).low, ana_relax(r, r->spans[i].high).high};
        r->depth--;
        return values;
    }
    if (t->is.kind != TIRX_SELECT || !ana_may_open(r->an, t))
        return constant_span(r->an, f);
    r->depth++;
    span first = ana_relax(r, ana_value(r->an, t->is.args[1])), second = ana_relax(r, ana_value(r->an, t->is.args[2]));
    r->depth--;
    return hull(r->an, first, second);
}

static span scaled(sym_analyzer *an, span s, form *factor)
{
    span forward = {ana_multiply(an, s.low, factor), ana_multiply(an, s.high, factor)};
    span backward = {forward.high, forward.low};
    if (ana_is_nonnegative(an, factor))
        return forward;
    return ana_is_nonnegative(an, ana_affine(an, factor, -1, 0)) ? backward : hull(an, forward, backward);
}

static span relax_product(relaxation *r, form *f)
{
    sym_analyzer *an = r->an;
    span a = ana_relax(r, f->a), b = ana_relax(r, f->b);
    if (!varies(r, f->a) || !varies(r, f->b))
        return varies(r, f->a) ? scaled(an, a, f->b) : scaled(an, b, f->a);
    if (ana_is_nonnegative(an, a.low) && ana_is_nonnegative(an, b.low))
        return (span){ana_multiply(an, a.low, b.low), ana_multiply(an, a.high, b.high)};
    return constant_span(an, f);
}

static span relax_division(relaxation *r, form *f)
{
    sym_analyzer *an = r->an;
    if (varies(r, f->b) || !ana_is_nonnegative(an, f->b))
        return constant_span(an, f);
    span a = ana_relax(r, f->a), quotient = {ana_quotient(an, a.low, f->b), ana_quotient(an, a.high, f->b)};
    if (f->kind == QUOTIENT)
        return quotient;
    if (quotient.low && quotient.low == quotient.high)
        return (span){ana_remainder(an, a.low, f->b), ana_remainder(an, a.high, f->b)};
    return is_constant(f->b) ? constant_span(an, f) : (span){ana_constant(an, 0), ana_affine(an, f->b, 1, -1)};
}

static span relax_extremum(relaxation *r, form *f)
{
    span a = ana_relax(r, f->a), b = ana_relax(r, f->b);
    if (f->kind == LEAST)
        return (span){ana_extremum(r->an, LEAST, a.low, b.low), ana_tighter(r->an, LEAST, a.high, b.high)};
    return (span){ana_tighter(r->an, GREATEST, a.low, b.low), ana_extremum(r->an, GREATEST, a.high, b.high)};
}

static span relax_sum(relaxation *r, form *f)
{
    span total = {ana_constant(r->an, f->constant), ana_constant(r->an, f->constant)};
    TIRX_EACH (i, *f) {
        wide coefficient = f->items[i].coefficient;
        span part = ana_relax(r, f->items[i].atom);
        total.low = ana_combine(r->an, total.low, 1, coefficient > 0 ? part.low : part.high, coefficient);
        total.high = ana_combine(r->an, total.high, 1, coefficient > 0 ? part.high : part.low, coefficient);
    }
    return total;
}

span ana_relax(relaxation *r, form *f)
{
    if (!f || !varies(r, f))
        return (span){f, f};
    switch (f->kind) {
    case SUM:
        return relax_sum(r, f);
    case LEAF:
        return relax_leaf(r, f);
    case PRODUCT:
        return relax_product(r, f);
    case QUOTIENT:
    case REMAINDER:
        return relax_division(r, f);
    default:
        return relax_extremum(r, f);
    }
}

const tirx_node *ana_index_node(sym_analyzer *an, form *f, tirx_dtype like)
{
    bool is_narrow = like.code == TIRX_INT ? like.bits <= 32 : like.bits < 32;
    term *t = is_narrow ? ana_spell_unchecked(an, f, TIRX_DTYPE(INT, 32)) : NULL;
    return ana_node_of(an, t ? t : ana_spell_unchecked(an, f, TIRX_DTYPE(INT, 64)));
}

bool ana_interval_of_span(sym_analyzer *an, span s, tirx_dtype like, sym_interval *out)
{
    *out = (sym_interval){.is_empty = ana_is_less(an, s.high, s.low)};
    if (out->is_empty)
        return true;
    out->low = ana_index_node(an, s.low, like);
    out->high = ana_index_node(an, s.high, like);
    return !s.low == !out->low && !s.high == !out->high;
}
