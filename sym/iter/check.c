/* Whether indices take every combination of their values.
 *
 * They do if the splits of each mark are digits that can be chosen apart, and each fused mark takes every value that
 * those choices ask of it: then a choice for the indices passes down, mark by mark, to a point of the domain. */
#include "internal.h"

static void list_under(const tirx_node *sum, tirx_map *seen, tirx_pool *marks);

static void list_mark(const tirx_node *mark, tirx_map *seen, tirx_pool *marks)
{
    if (tirx_map_get(seen, mark))
        return;
    tirx_map_put(seen, mark, mark);
    list_under(tirx_as_iter_mark(mark)->source, seen, marks);
    TIRX_PUSH(*marks, mark);
}

static void list_under(const tirx_node *sum, tirx_map *seen, tirx_pool *marks)
{
    for (size_t i = 0; tirx_as_iter_sum(sum) && i < tirx_as_iter_sum(sum)->args.count; i++)
        list_mark(tirx_as_iter_split(tirx_as_iter_sum(sum)->args.items[i])->source, seen, marks);
}

void iter_list_marks(iter_session *s, tirx_nodes indices, tirx_pool *marks)
{
    tirx_map seen = {0};
    TIRX_EACH (i, indices)
        list_under(indices.items[i], &seen, marks);
    TIRX_EACH (i, s->limits)
        list_mark(s->limits.items[i], &seen, marks);
    tirx_map_free(&seen);
}

const char *iter_name(const iter_session *s, const tirx_node *mark)
{
    tirx_text text = {0};
    size_t count = 0;
    for (size_t i = 0; i < s->domain.count; i++)
        if (tirx_mentions(mark, s->domain.iterators[i].var))
            tirx_text_printf(&text, "%s`%s`", count++ ? ", " : "", tirx_as_var(s->domain.iterators[i].var)->name);
    tirx_text whole = {0};
    tirx_text_printf(&whole, "%s%s", tirx_as_iter_sum(tirx_as_iter_mark(mark)->source) ? "a sum of " : "",
                     tirx_text_string(&text));
    const tirx_node *name = tirx_make_string(s->builder, tirx_text_string(&whole));
    free(text.data);
    free(whole.data);
    return tirx_as_string_imm(name)->value;
}

bool iter_is_spaced(iter_session *s, const tirx_iter_sum *sum, iter_spacing spacing)
{
    const tirx_node *reach = s->one;
    for (size_t i = sum->args.count; i-- > 0;) {
        const tirx_iter_split *term = tirx_as_iter_split(sum->args.items[i]);
        const tirx_node *step = iter_magnitude(s, term->scale);
        if (!step || !(spacing == ITER_GAPLESS ? iter_at_most(s, step, reach) : iter_at_most(s, reach, step)))
            return false;
        reach = iter_extend(s, reach, term->extent, step);
    }
    return true;
}

const tirx_node *iter_least(iter_session *s, const tirx_iter_mark *mark)
{
    const tirx_node *low, *width;
    iter_sum source;
    if (!tirx_as_iter_sum(mark->source))
        return s->zero;
    iter_unpack(mark->source, &source);
    if (!iter_bounds(s, &source, &low, &width) || iter_at_most(s, low, s->zero))
        return s->zero;
    return iter_arith(s, TIRX_MAX, low, s->zero);
}

/* Adds the splits of `mark` in `sum`, each with its lower factor for a scale. */
static void add_uses(iter_session *s, iter_sum *uses, const tirx_node *mark, const tirx_iter_sum *sum)
{
    for (size_t i = 0; sum && i < sum->args.count; i++) {
        tirx_iter_split use = *tirx_as_iter_split(sum->args.items[i]);
        use.scale = use.lower_factor;
        if (use.source == mark && uses->count == ITER_MAX_TERMS) {
            iter_fail(s, "%s has more than %d splits", iter_name(s, mark), ITER_MAX_TERMS);
            return;
        }
        if (use.source == mark)
            uses->terms[uses->count++] = use;
    }
}

static bool check_mark(iter_session *s, const tirx_iter_mark *mark, const iter_sum *uses)
{
    const tirx_node *period = s->one, *reach = s->one;
    for (size_t i = uses->count; i-- > 0;) {
        const tirx_iter_split *use = &uses->terms[i];
        if (!iter_quotient(s, use->lower_factor, period))
            return iter_fail(s, "two splits of %s are not independent", iter_name(s, &mark->base));
        period = iter_mul(s, use->lower_factor, use->extent);
        reach = iter_extend(s, reach, use->extent, use->lower_factor);
    }
    if (tirx_as_iter_sum(mark->source) && !iter_is_spaced(s, tirx_as_iter_sum(mark->source), ITER_GAPLESS))
        return iter_fail(s, "%s may skip values", iter_name(s, &mark->base));
    if (!uses->count)
        return true;
    /* Either the mark runs through a whole period, or it has the least and the greatest combination of the digits. */
    const tirx_node *least = iter_least(s, mark), *lowest = uses->terms[uses->count - 1].lower_factor;
    bool has_last = uses->count == 1 && iter_same(s, uses->terms[0].extent, iter_ceildiv(s, mark->extent, lowest));
    if (((has_last || iter_at_most(s, reach, mark->extent)) && iter_at_most(s, iter_add(s, least, s->one), lowest)) ||
        iter_at_most(s, iter_add(s, least, period), mark->extent))
        return true;
    return iter_fail(s, "the splits of %s are padded: some of their values may not occur", iter_name(s, &mark->base));
}

void iter_check_surjective(iter_session *s, tirx_nodes indices)
{
    tirx_pool marks = {0};
    iter_list_marks(s, indices, &marks);
    TIRX_EACH (i, marks) {
        iter_sum uses = {.count = 0};
        TIRX_EACH (k, indices)
            add_uses(s, &uses, marks.items[i], tirx_as_iter_sum(indices.items[k]));
        TIRX_EACH (k, marks)
            add_uses(s, &uses, marks.items[i], tirx_as_iter_sum(tirx_as_iter_mark(marks.items[k])->source));
        iter_sort(s, &uses);
        check_mark(s, tirx_as_iter_mark(marks.items[i]), &uses);
    }
    free((void *)marks.items);
}
