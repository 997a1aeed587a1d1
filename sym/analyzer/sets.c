/* The sets of values that expressions take, and of elements that regions touch. */
#include "relax.h"

#include "tirx/traverse.h"

#include <stdlib.h>

static bool has_empty_domain(sym_domains domains)
{
    TIRX_EACH (i, domains)
        if (domains.items[i].values.is_empty)
            return true;
    return false;
}

/* Where there is no symbolic end a constant will do, unless it says no more than the type. */
static span cover(relaxation *r, form *f, tirx_dtype dtype)
{
    span s = ana_relax(r, f);
    if (!f)
        return s;
    interval bounds = ana_bounds(r->an, f), type = range_of(dtype);
    if (!s.low || is_constant(s.low)) {
        wide low = s.low ? wide_max(s.low->constant, bounds.low) : bounds.low;
        s.low = low > type.low || low == 0 ? ana_constant(r->an, low) : NULL;
    }
    if (!s.high || is_constant(s.high)) {
        wide high = s.high ? wide_min(s.high->constant, bounds.high) : bounds.high;
        s.high = high < type.high ? ana_constant(r->an, high) : NULL;
    }
    return s;
}

sym_interval sym_int_set(sym_analyzer *an, const tirx_node *expr, sym_domains domains)
{
    relaxation r;
    sym_interval result = {.is_empty = true};
    if (has_empty_domain(domains))
        return result;
    ana_relax_begin(&r, an, domains);
    span s = cover(&r, ana_read_value(an, expr), tirx_dtype_of(expr));
    ana_relax_leave(&r);
    ana_interval_of_span(an, s, tirx_dtype_of(expr), &result);
    ana_relax_end(&r);
    return result;
}

static sym_interval join(sym_analyzer *an, sym_interval a, sym_interval b, bool is_union)
{
    const tirx_node *const ends[] = {a.low, b.low, a.high, b.high};
    form *forms[TIRX_COUNT(ends)];
    tirx_dtype like = TIRX_DTYPE(INT, 32);
    question q;
    ana_begin(an, &q);
    for (size_t i = 0; i < TIRX_COUNT(ends); i++) {
        forms[i] = ana_read_value(an, ends[i]);
        like = tirx_dtype_of(ends[i]).bits == 64 ? TIRX_DTYPE(INT, 64) : like;
    }
    span s = is_union
                 ? (span){ana_extremum(an, LEAST, forms[0], forms[1]), ana_extremum(an, GREATEST, forms[2], forms[3])}
                 : (span){ana_tighter(an, GREATEST, forms[0], forms[1]), ana_tighter(an, LEAST, forms[2], forms[3])};
    ana_interval_of_span(an, s, like, &a);
    ana_end(an, &q);
    return a;
}

sym_interval sym_interval_union(sym_analyzer *an, sym_interval a, sym_interval b)
{
    return a.is_empty ? b : b.is_empty ? a : join(an, a, b, true);
}

sym_interval sym_interval_intersection(sym_analyzer *an, sym_interval a, sym_interval b)
{
    return a.is_empty ? a : b.is_empty ? b : join(an, a, b, false);
}

/* Showing that a box has no gaps: each variable may move one thing, by steps no longer than what is covered so far. */
typedef struct {
    relaxation r;
    bool *is_used;
    size_t culprit; /* After a failure, a variable that stood in the way. */
} coverage;

static bool blame(coverage *c, const form *f)
{
    TIRX_EACH (i, c->r)
        if (ana_varies(f, &c->r.variables[i], 1))
            c->culprit = i;
    return false;
}

static bool varies(const coverage *c, const form *f)
{
    return ana_varies(f, c->r.variables, c->r.count);
}

static bool is_dense(coverage *c, form *f, form *width);

/* Whether `atom` takes every value between its ends, whatever the other atoms do. */
static bool is_dense_atom(coverage *c, form *atom)
{
    sym_analyzer *an = c->r.an;
    TIRX_EACH (i, c->r) {
        span s = c->r.spans[i];
        if (atom->leaf == c->r.variables[i] && !c->is_used[i] && s.low && s.high && !varies(c, s.low) &&
            !varies(c, s.high))
            return c->is_used[i] = true;
    }
    if ((atom->kind != QUOTIENT && atom->kind != REMAINDER) || !is_constant(atom->b))
        return blame(c, atom);
    span inner = ana_relax(&c->r, atom->a);
    if (atom->kind == REMAINDER &&
        !ana_is_at_most(an, ana_add(an, inner.low, atom->b), ana_affine(an, inner.high, 1, 1)))
        return blame(c, atom);
    return is_dense(c, atom->a, atom->kind == QUOTIENT ? atom->b : ana_constant(an, 1));
}

/* The length of a summand's step, and of all its steps together. */
static bool measure(coverage *c, summand item, form **step, form **reach)
{
    sym_analyzer *an = c->r.an;
    form *factors[MAX_FACTORS], *moving = item.atom;
    for (size_t i = ana_factors(item.atom, factors); i-- > 0;)
        moving = varies(c, factors[i]) ? factors[i] : moving;
    form *stride = ana_cofactor(an, item.atom, moving);
    if (varies(c, stride) || !ana_is_nonnegative(an, stride))
        return blame(c, item.atom);
    span s = ana_relax(&c->r, moving);
    *step = ana_affine(an, stride, wide_abs(item.coefficient), 0);
    *reach = ana_multiply(an, *step, ana_subtract(an, s.high, s.low));
    return is_dense_atom(c, moving);
}

/* Lemma `dense`: whether runs of `width` numbers that start at the values of `f` leave no gap. */
static bool is_dense(coverage *c, form *f, form *width)
{
    form *steps[MAX_SUMMANDS], *reaches[MAX_SUMMANDS];
    bool is_pending[MAX_SUMMANDS];
    TIRX_EACH (i, *f)
        if ((is_pending[i] = varies(c, f->items[i].atom)) && !measure(c, f->items[i], &steps[i], &reaches[i]))
            return false;
    TIRX_EACH (round, *f)
        TIRX_EACH (i, *f)
            if (is_pending[i] && ana_is_at_most(c->r.an, steps[i], width)) {
                width = ana_add(c->r.an, width, reaches[i]);
                is_pending[i] = false;
            }
    TIRX_EACH (i, *f)
        if (is_pending[i])
            return blame(c, f->items[i].atom);
    return true;
}

static bool span_of_axis(coverage *c, const tirx_range *range, bool is_exact, span *s)
{
    sym_analyzer *an = c->r.an;
    form *begin = ana_read_value(an, range->begin), *extent = ana_read_value(an, range->extent);
    form *last = ana_affine(an, ana_add(an, begin, extent), 1, -1);
    if (!is_exact) {
        *s = (span){cover(&c->r, begin, tirx_dtype_of(range->begin)).low, ana_relax(&c->r, last).high};
        return true;
    }
    if (!last || varies(c, extent))
        return last && blame(c, extent);
    *s = (span){ana_relax(&c->r, begin).low, ana_relax(&c->r, last).high};
    return is_dense(c, begin, extent) && s->low && s->high;
}

static bool find_box(sym_analyzer *an, tirx_nodes region, sym_domains domains, bool is_exact, sym_interval *axes,
                     size_t *culprit)
{
    coverage c = {.is_used = tirx_alloc(domains.count, sizeof(bool)), .culprit = domains.count};
    span *spans = tirx_alloc(region.count, sizeof(span));
    bool found = true;
    ana_relax_begin(&c.r, an, domains);
    for (size_t i = 0; found && i < region.count; i++)
        found = span_of_axis(&c, tirx_as_range(region.items[i]), is_exact, &spans[i]);
    /* A domain that depends on another may be empty for some of its values. */
    for (size_t i = 0; is_exact && i < domains.count; i++)
        if ((c.r.spans[i].low && varies(&c, c.r.spans[i].low)) ||
            (c.r.spans[i].high && varies(&c, c.r.spans[i].high))) {
            found = false;
            c.culprit = domains.count;
        }
    ana_relax_leave(&c.r);
    for (size_t i = 0; found && i < region.count; i++)
        found = ana_interval_of_span(an, spans[i], tirx_dtype_of(tirx_as_range(region.items[i])->begin), &axes[i]) ||
                !is_exact;
    ana_relax_end(&c.r);
    *culprit = c.culprit;
    free(c.is_used);
    free(spans);
    return found;
}

/* Holding a variable at the start of its domain leaves part of what is touched. */
static bool find_box_without(sym_analyzer *an, tirx_nodes region, sym_domains domains, size_t held, sym_interval *axes)
{
    tirx_builder *builder = sym_analyzer_builder(an);
    sym_var_domain domain = domains.items[held];
    if (!tirx_is_a(domain.values.low, TIRX_INT_EXPR) || !tirx_is_a(domain.var, TIRX_INT_EXPR))
        return false;
    tirx_node_map start = {0};
    tirx_pool ranges = {0};
    TIRX_VEC(sym_var_domain) others = {0};
    question q;
    bool is_whole = true;
    ana_begin(an, &q);
    tirx_node_map_put(&start, domain.var, tirx_convert(builder, tirx_dtype_of(domain.var), domain.values.low));
    TIRX_EACH (i, region) {
        TIRX_PUSH(ranges, tirx_substitute(builder, region.items[i], &start));
        is_whole &= ranges.items[i] != NULL;
    }
    ana_end(an, &q);
    TIRX_EACH (i, domains)
        if (i != held)
            TIRX_PUSH(others, domains.items[i]);
    bool found = is_whole && sym_estimate_region(an, (tirx_nodes){ranges.items, ranges.count},
                                                 (sym_domains){others.items, others.count}, SYM_SUBSET, axes);
    tirx_node_map_free(&start);
    free(ranges.items);
    free(others.items);
    return found;
}

bool sym_estimate_region(sym_analyzer *an, tirx_nodes region, sym_domains domains, sym_estimate estimate,
                         sym_interval *axes)
{
    size_t culprit;
    bool is_box = true;
    TIRX_EACH (i, region) {
        axes[i] = (sym_interval){.is_empty = has_empty_domain(domains)};
        is_box &= tirx_as_range(region.items[i]) != NULL;
    }
    if (!is_box || has_empty_domain(domains))
        return is_box || estimate == SYM_SUPERSET;
    if (find_box(an, region, domains, estimate != SYM_SUPERSET, axes, &culprit))
        return true;
    return estimate == SYM_SUBSET && culprit < domains.count && find_box_without(an, region, domains, culprit, axes);
}
