/* Turning the bounds in a predicate into marks with smaller extents. */
#include "internal.h"
#include "tirx/reflect.h"

static bool gather(const tirx_node *node, void *data)
{
    if (node->kind != TIRX_AND)
        TIRX_PUSH(*(tirx_pool *)data, node);
    return node->kind == TIRX_AND;
}

void iter_conjuncts(const tirx_node *predicate, tirx_pool *conjuncts)
{
    if (predicate)
        tirx_walk(predicate, gather, conjuncts);
}

/* Records that `sum` is not negative. */
static bool add_limit(iter_session *s, iter_sum sum)
{
    const tirx_node *low, *width, *spare;
    iter_use_limits(s, &sum);
    iter_sort(s, &sum);
    sum.offset = iter_divide_amount(s, sum.offset, iter_take_unit(s, &sum, NULL), &spare);
    if (!iter_bounds(s, &sum, &low, &width))
        return iter_fail(s, "the sign of a scale is not known");
    if (iter_at_most(s, s->zero, low))
        return true;
    const tirx_node *first = iter_at_most(s, low, s->zero) ? s->zero : iter_arith(s, TIRX_MAX, low, s->zero);
    const tirx_node *end = iter_add(s, low, width), *extent = iter_sub(s, end, first);
    if (iter_at_most(s, extent, s->zero))
        return iter_fail(s, "no point of the domain satisfies it");
    iter_assume_positive(s, extent);
    if (!sum.count)
        return true;
    /* The mark runs in the direction of the leading iterator. */
    bool descends = iter_sign(s, sum.terms[0].scale) < 0;
    iter_sum source = {.offset = descends ? iter_sub(s, end, s->one) : iter_sub(s, s->zero, first)};
    iter_add_scaled(s, &source, &sum, iter_number(s, descends ? -1 : 1));
    if (iter_failed(s))
        return false;
    const tirx_node *mark = iter_mark(s, &source, extent);
    TIRX_PUSH(s->limits, mark);
    tirx_node_map_free(&s->parsed);
    s->parsed = (tirx_node_map){0};
    return true;
}

/* Records that `small + gap <= large`. */
static bool add_order(iter_session *s, const tirx_node *small, const tirx_node *large, bool gap)
{
    iter_sum difference, subtracted;
    if (!iter_parse(s, large, &difference) || !iter_parse(s, small, &subtracted))
        return false;
    iter_add_scaled(s, &difference, &subtracted, iter_number(s, -1));
    difference.offset = iter_sub(s, difference.offset, iter_number(s, gap));
    return add_limit(s, difference);
}

static bool add_conjunct(iter_session *s, const tirx_node *conjunct)
{
    bool holds = true;
    for (; tirx_as_not(conjunct); conjunct = tirx_as_not(conjunct)->a)
        holds = !holds;
    const tirx_binary *compared = tirx_as_binary(conjunct);
    uint32_t kind = conjunct->kind;
    if (kind == (holds ? TIRX_EQ : TIRX_NE))
        return add_order(s, compared->a, compared->b, false) && add_order(s, compared->b, compared->a, false);
    if (kind < TIRX_LT || kind > TIRX_GE)
        return iter_fail(s, "a part of it is no bound on an integer");
    bool ascends = (kind == TIRX_LT || kind == TIRX_LE) == holds;
    bool is_strict = (kind == TIRX_LT || kind == TIRX_GT) == holds;
    return add_order(s, ascends ? compared->a : compared->b, ascends ? compared->b : compared->a, is_strict);
}

static size_t count_iterators(const iter_session *s, const tirx_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < s->domain.count; i++)
        count += tirx_mentions(node, s->domain.iterators[i].var);
    return count;
}

/* A bound on few iterators comes first, since a wider sum may contain what it bounds. */
void iter_read_predicate(iter_session *s, bool must_use_all)
{
    const tirx_node *predicate = s->domain.predicate;
    if (!predicate || iter_failed(s))
        return;
    s->subject = "the predicate";
    if (!tirx_dtype_equal(tirx_dtype_of(predicate), TIRX_DTYPE(BOOL, 8))) {
        iter_fail(s, "it is no boolean");
        return;
    }
    tirx_pool conjuncts = {0};
    iter_conjuncts(predicate, &conjuncts);
    size_t *widths = tirx_alloc(conjuncts.count, sizeof *widths);
    TIRX_EACH (i, conjuncts)
        widths[i] = count_iterators(s, conjuncts.items[i]);
    for (size_t width = 0; width <= s->domain.count; width++)
        for (size_t i = 0; i < conjuncts.count && !iter_failed(s); i++) {
            if (widths[i] != width)
                continue;
            if (!width)
                sym_analyzer_sync(s->analyzer,
                                  tirx_constrain_condition(s->builder, sym_analyzer_constraints(s->analyzer),
                                                           conjuncts.items[i], true));
            else if (!add_conjunct(s, conjuncts.items[i]) && !must_use_all && s->marks.count <= ITER_MAX_MARKS)
                s->errors.count = 0;
        }
    free(widths);
    free((void *)conjuncts.items);
    s->subject = NULL;
}
