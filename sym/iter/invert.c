/* Recovering the iterators from the values of the indices, which is also the proof that a map is injective.
 *
 * A sum whose scales lie far enough apart gives the value of each of its splits, and splits that cover a mark give the
 * value of its source. */
#include "internal.h"

typedef struct {
    const tirx_iter_split *split;
    const tirx_node *value; /* Before scaling. */
} digit;

typedef struct {
    iter_session *session;
    TIRX_VEC(digit) known;
} recovery;

static const tirx_node *build(recovery *r, tirx_kind kind, const tirx_node *a, const tirx_node *b)
{
    return tirx_amount(r->session->builder, kind, a, b);
}

/* `value` in a type that holds any number below `extent`. */
static const tirx_node *widened(recovery *r, const tirx_node *value, const tirx_node *extent)
{
    return tirx_convert(r->session->builder, tirx_common_dtype(tirx_dtype_of(value), tirx_dtype_of(extent)), value);
}

static void learn_splits(recovery *r, const tirx_iter_sum *sum, const tirx_node *value)
{
    iter_session *s = r->session;
    const tirx_node *low, *width;
    iter_sum terms;
    iter_unpack(&sum->base, &terms);
    if (!iter_is_spaced(s, sum, ITER_SEPARABLE) || !iter_bounds(s, &terms, &low, &width))
        return;
    value = build(r, TIRX_SUB, widened(r, value, width), low);
    TIRX_EACH (i, sum->args) {
        const tirx_iter_split *term = tirx_as_iter_split(sum->args.items[i]);
        const tirx_node *step = iter_magnitude(s, term->scale), *steps = build(r, TIRX_FLOOR_DIV, value, step);
        if (step != term->scale)
            steps = build(r, TIRX_SUB, iter_sub(s, term->extent, s->one), steps);
        TIRX_PUSH(r->known, (digit){term, steps});
        value = build(r, TIRX_FLOOR_MOD, value, step);
    }
}

/* The widest known split of `mark` that starts at `lower_factor`. */
static const digit *next_digit(recovery *r, const tirx_node *mark, const tirx_node *lower_factor)
{
    const digit *best = NULL;
    TIRX_EACH (i, r->known) {
        const tirx_iter_split *split = r->known.items[i].split;
        if (split->source == mark && iter_same(r->session, split->lower_factor, lower_factor) &&
            (!best || iter_looks_larger(r->session, split->extent, best->split->extent)))
            best = &r->known.items[i];
    }
    return best;
}

/* NULL if the known splits do not cover `mark`. */
static const tirx_node *value_of(recovery *r, const tirx_iter_mark *mark)
{
    iter_session *s = r->session;
    const tirx_node *value = s->zero, *period = s->one;
    const digit *next = NULL;
    for (size_t used = 0; used < r->known.count && (next = next_digit(r, &mark->base, period)); used++) {
        value = build(r, TIRX_ADD, build(r, TIRX_MUL, widened(r, next->value, mark->extent), period), value);
        if (iter_is_top(s, next->split))
            return value;
        period = iter_mul(s, period, next->split->extent);
    }
    /* The value is known modulo the period, which is enough if the mark has no more values than that. */
    const tirx_node *least = iter_least(s, mark);
    if (!iter_at_most(s, mark->extent, iter_add(s, least, period)))
        return NULL;
    return build(r, TIRX_ADD, build(r, TIRX_FLOOR_MOD, build(r, TIRX_SUB, value, least), period), least);
}

static void recover_iterator(recovery *r, tirx_pool marks, size_t position, const tirx_node **values)
{
    iter_session *s = r->session;
    sym_iterator iterator = s->domain.iterators[position];
    const tirx_node *steps = iter_at_most(s, iterator.extent, s->one) ? s->zero : NULL;
    for (size_t i = 0; !steps && i < marks.count; i++) {
        const tirx_iter_mark *mark = tirx_as_iter_mark(marks.items[i]);
        if (!tirx_as_iter_sum(mark->source) && tirx_mentions(mark->source, iterator.var))
            steps = value_of(r, mark);
    }
    if (!steps)
        iter_fail(s, "the indices are not seen to determine `%s`", tirx_as_var(iterator.var)->name);
    else if (values)
        values[position] =
            tirx_convert(s->builder, tirx_dtype_of(iterator.var), build(r, TIRX_ADD, steps, iterator.begin));
}

void iter_invert(iter_session *s, tirx_nodes indices, const tirx_node *const *outputs, const tirx_node **values)
{
    recovery r = {.session = s};
    tirx_pool marks = {0};
    const tirx_node *anything = tirx_make_var(s->builder, "index", s->one->type);
    iter_list_marks(s, indices, &marks);
    TIRX_EACH (i, indices)
        learn_splits(&r, tirx_as_iter_sum(indices.items[i]), outputs ? outputs[i] : anything);
    for (size_t i = marks.count; i-- > 0;) {
        const tirx_iter_mark *mark = tirx_as_iter_mark(marks.items[i]);
        const tirx_node *value = tirx_as_iter_sum(mark->source) ? value_of(&r, mark) : NULL;
        if (value)
            learn_splits(&r, tirx_as_iter_sum(mark->source), value);
    }
    for (size_t i = 0; i < s->domain.count; i++)
        recover_iterator(&r, marks, i, values);
    free(r.known.items);
    free((void *)marks.items);
}

bool sym_inverse_iter_map(sym_analyzer *analyzer, const sym_iter_map *map, sym_iter_domain domain, tirx_nodes outputs,
                          const tirx_node **values)
{
    TIRX_EACH (i, outputs)
        if (!iter_is_index_type(tirx_dtype_of(outputs.items[i])))
            return false;
    if (map->errors.count || outputs.count != map->indices.count)
        return false;
    iter_session s;
    iter_open(&s, analyzer, domain, listed(map->indices));
    /* This restates what the predicate let detection assume. The limits themselves are those of the map. */
    iter_read_predicate(&s, false);
    s.limits.count = 0;
    TIRX_EACH (i, map->limits)
        TIRX_PUSH(s.limits, map->limits.items[i]);
    if (!iter_failed(&s))
        iter_invert(&s, listed(map->indices), outputs.items, values);
    return iter_close(&s, NULL);
}
