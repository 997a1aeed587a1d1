/* Dividing an iterator map between the inner iterators and the rest. */
#include "internal.h"

enum { OUTER = 1, INNER = 2 };

/* Which of the two sides `node` uses. */
static unsigned sides_of(const iter_session *s, const tirx_node *node, tirx_nodes inner)
{
    unsigned sides = 0;
    for (size_t i = 0; i < s->domain.count; i++) {
        const tirx_node *var = s->domain.iterators[i].var;
        bool is_inner = false;
        TIRX_EACH (k, inner)
            is_inner |= inner.items[k] == var;
        if (tirx_mentions(node, var))
            sides |= is_inner ? INNER : OUTER;
    }
    return sides;
}

static void divide_predicate(iter_session *s, tirx_nodes inner, sym_subspace_division *division)
{
    tirx_pool conjuncts = {0};
    iter_conjuncts(s->domain.predicate, &conjuncts);
    division->outer_predicate = division->inner_predicate = tirx_make_int(s->builder, TIRX_DTYPE(BOOL, 8), 1);
    TIRX_EACH (i, conjuncts) {
        unsigned sides = sides_of(s, conjuncts.items[i], inner);
        const tirx_node **side = sides == INNER ? &division->inner_predicate : &division->outer_predicate;
        if (sides == (OUTER | INNER))
            iter_fail(s, "the predicate ties an inner iterator to an outer one");
        *side = tirx_arith(s->builder, TIRX_AND, *side, conjuncts.items[i]);
    }
    free((void *)conjuncts.items);
}

/* Marks `terms`, which have no offset, from their least value, which `low` gets. NULL if that is not known. */
static const tirx_node *mark_from_least(iter_session *s, iter_sum *terms, const tirx_node **low)
{
    const tirx_node *width;
    if (!iter_bounds(s, terms, low, &width))
        return NULL;
    terms->offset = iter_sub(s, s->zero, *low);
    return iter_mark(s, terms, width);
}

static bool divide_index(iter_session *s, const tirx_node *index, size_t position, tirx_nodes inner,
                         sym_divided_index *divided)
{
    iter_sum fused, sum = {.offset = s->zero}, outer_terms = sum, inner_terms = sum;
    iter_unpack(index, &fused);
    iter_add_scaled(s, &sum, &fused, s->one);
    TIRX_EACH (i, sum) {
        unsigned sides = sides_of(s, sum.terms[i].source, inner);
        if (sides == (OUTER | INNER))
            return iter_fail(s, "index %zu splits a sum of inner and outer iterators", position);
        iter_sum *side = sides == INNER ? &inner_terms : &outer_terms;
        side->terms[side->count++] = sum.terms[i];
    }
    const tirx_node *inner_low, *outer_low;
    if (!(divided->inner = mark_from_least(s, &inner_terms, &inner_low)))
        return iter_fail(s, "index %zu has a scale whose sign is not known", position);
    const tirx_node *extent = tirx_as_iter_mark(divided->inner)->extent;
    TIRX_EACH (i, outer_terms)
        if (!(outer_terms.terms[i].scale = iter_quotient(s, outer_terms.terms[i].scale, extent)))
            return iter_fail(s, "in index %zu, an outer iterator does not step by the whole inner extent", position);
    if (!(divided->outer = mark_from_least(s, &outer_terms, &outer_low)))
        return iter_fail(s, "index %zu has a scale whose sign is not known", position);
    divided->offset = iter_add(s, iter_add(s, sum.offset, inner_low), iter_mul(s, outer_low, extent));
    return true;
}

bool sym_subspace_divide(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, tirx_nodes inner,
                         sym_iter_level level, sym_subspace_division *division)
{
    iter_session s;
    tirx_pool sums = {0};
    *division = (sym_subspace_division){0};
    iter_detect(&s, analyzer, indices, domain, level, &sums);
    TIRX_EACH (i, inner)
        if (!tirx_as_var(inner.items[i]) || !iter_find_iterator(&s, inner.items[i]))
            iter_fail(&s, "inner iterator %zu is not in the domain", i);
    if (!iter_failed(&s))
        divide_predicate(&s, inner, division);
    for (size_t i = 0; i < sums.count && !iter_failed(&s); i++) {
        sym_divided_index divided;
        if (divide_index(&s, sums.items[i], i, inner, &divided))
            TIRX_PUSH(division->indices, divided);
    }
    free((void *)sums.items);
    if (iter_failed(&s))
        division->indices.count = 0;
    return iter_close(&s, &division->errors);
}

void sym_subspace_division_free(sym_subspace_division *division)
{
    free(division->indices.items);
    free((void *)division->errors.items);
    *division = (sym_subspace_division){0};
}
