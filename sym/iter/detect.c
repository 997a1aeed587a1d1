/* Detecting an iterator map, and simplifying by one. */
#include "internal.h"

#include <stdio.h>

/* Makes `sum` a single split. */
static bool fuse(iter_session *s, iter_sum *sum)
{
    const tirx_node *low, *width;
    iter_sum source = *sum;
    const tirx_node *unit = iter_take_unit(s, &source, NULL);
    source.offset = s->zero;
    if (!iter_bounds(s, &source, &low, &width))
        return iter_fail(s, "the sign of a scale is not known");
    source.offset = iter_sub(s, s->zero, low);
    sum->terms[0] = iter_whole(s, iter_mark(s, &source, width), unit);
    sum->count = 1;
    sum->offset = iter_add(s, sum->offset, iter_mul(s, low, unit));
    return true;
}

/* Each index is read even if another failed, so that all their errors are listed. */
static void read_indices(iter_session *s, tirx_nodes indices, sym_iter_level level, tirx_pool *sums)
{
    sym_errors errors = {0};
    TIRX_EACH (i, indices) {
        char subject[32];
        snprintf(subject, sizeof subject, "index %zu", i);
        s->subject = subject;
        iter_sum sum;
        if (iter_parse(s, indices.items[i], &sum)) {
            iter_use_limits(s, &sum);
            if (level == SYM_UNCHECKED || sum.count < 2 || fuse(s, &sum))
                TIRX_PUSH(*sums, iter_pack(s, &sum));
        }
        s->subject = NULL;
        TIRX_EACH (k, s->errors)
            TIRX_PUSH(errors, s->errors.items[k]);
        s->errors.count = 0;
        if (s->marks.count > ITER_MAX_MARKS)
            break;
    }
    free((void *)s->errors.items);
    s->errors = errors;
}

/* Returns whether it got as far as the checks. */
static bool attempt(iter_session *s, tirx_nodes indices, sym_iter_level level, tirx_pool *sums)
{
    sums->count = 0;
    iter_read_predicate(s, level & SYM_SURJECTIVE);
    if (!iter_failed(s))
        read_indices(s, indices, level, sums);
    if (iter_failed(s))
        return false;
    if (level & SYM_SURJECTIVE)
        iter_check_surjective(s, listed(*sums));
    if (level & SYM_INJECTIVE)
        iter_invert(s, listed(*sums), NULL, NULL);
    return true;
}

/* The two ways to divide give the same values, but either may hide a structure that the other shows. */
void iter_detect(iter_session *s, sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain,
                 sym_iter_level level, tirx_pool *sums)
{
    iter_open(s, analyzer, domain, indices);
    if (attempt(s, indices, level, sums) && iter_failed(s)) {
        sym_errors first = {0};
        iter_close(s, &first);
        iter_open(s, analyzer, domain, indices);
        s->keeps_whole = true;
        attempt(s, indices, level, sums);
        sym_errors unused = iter_failed(s) ? s->errors : first;
        if (iter_failed(s))
            s->errors = first;
        free((void *)unused.items);
    }
    if (iter_failed(s))
        sums->count = 0;
}

bool sym_detect_iter_map(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, sym_iter_level level,
                         sym_iter_map *map)
{
    iter_session s;
    *map = (sym_iter_map){0};
    iter_detect(&s, analyzer, indices, domain, level, &map->indices);
    for (size_t i = 0; !iter_failed(&s) && i < s.limits.count; i++)
        TIRX_PUSH(map->limits, s.limits.items[i]);
    return iter_close(&s, &map->errors);
}

void sym_iter_map_free(sym_iter_map *map)
{
    free((void *)map->indices.items);
    free((void *)map->limits.items);
    free((void *)map->errors.items);
    *map = (sym_iter_map){0};
}

bool sym_iter_map_simplify(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, sym_iter_level level,
                           const tirx_node **results)
{
    iter_session s;
    tirx_pool sums = {0};
    iter_detect(&s, analyzer, indices, domain, level, &sums);
    TIRX_EACH (i, sums)
        sums.items[i] = tirx_convert(s.builder, tirx_dtype_of(indices.items[i]), iter_express(&s, sums.items[i]));
    if (!iter_failed(&s))
        sym_analyzer_sync(analyzer, iter_constrain(s.builder, sym_analyzer_constraints(analyzer), domain));
    TIRX_EACH (i, sums)
        sums.items[i] = sym_simplify(analyzer, sums.items[i]);
    bool simplified = iter_close(&s, NULL);
    TIRX_EACH (i, indices)
        results[i] = simplified && i < sums.count ? sums.items[i] : indices.items[i];
    free((void *)sums.items);
    return simplified;
}

const tirx_node *sym_normalize_to_iter_sum(sym_analyzer *analyzer, const tirx_node *index, sym_iter_domain domain)
{
    if (!tirx_is_a(index, TIRX_INT_EXPR))
        return NULL;
    iter_session s;
    iter_sum sum;
    iter_open(&s, analyzer, domain, TIRX_LIST(index));
    iter_read_predicate(&s, false);
    s.is_lenient = true;
    if (!iter_failed(&s) && iter_parse(&s, index, &sum))
        iter_use_limits(&s, &sum);
    const tirx_node *packed = iter_failed(&s) ? NULL : iter_pack(&s, &sum);
    return iter_close(&s, NULL) ? packed
                                : TIRX_MAKE(sym_analyzer_builder(analyzer), ITER_SUM, iter_sum, .offset = index);
}
