/* Making, applying and composing index maps. */
#include "index_map.h"

#include "tirx/traverse.h"

bool index_map_fail(tirx_builder *builder, tirx_status status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tirx_vfail(builder->ctx, status, tirx_span_of(builder->loc), format, args);
    va_end(args);
    return false;
}

bool index_map_report(tirx_builder *builder, const char *what, sym_errors errors)
{
    tirx_text text = {0};
    TIRX_EACH (i, errors)
        tirx_text_printf(&text, "%s%s", i ? "; " : ": ", errors.items[i]);
    index_map_fail(builder, TIRX_ERR_UNSUPPORTED, "%s%s", what, tirx_text_string(&text));
    free(text.data);
    return false;
}

const tirx_node *sym_make_index_map(tirx_builder *builder, tirx_nodes initial_indices, tirx_nodes final_indices)
{
    return TIRX_MAKE(builder, INDEX_MAP, index_map, .initial_indices = initial_indices, .final_indices = final_indices);
}

static const tirx_index_map *expect_rank(tirx_builder *builder, const tirx_node *node, size_t rank)
{
    const tirx_index_map *map = TIRX_EXPECT(builder->ctx, node, INDEX_MAP, index_map);
    if (!map || map->initial_indices.count == rank)
        return map;
    index_map_fail(builder, TIRX_ERR_TYPE, "this index map takes %zu indices, not %zu", map->initial_indices.count,
                   rank);
    return NULL;
}

sym_iterator *index_map_iterators(tirx_builder *builder, const tirx_node *map, tirx_nodes ranges)
{
    if (!expect_rank(builder, map, ranges.count))
        return NULL;
    TIRX_EACH (i, ranges)
        if (!tirx_expect(builder->ctx, ranges.items[i], TIRX_RANGE))
            return NULL;
    sym_iterator *iterators = tirx_alloc(ranges.count, sizeof *iterators);
    TIRX_EACH (i, ranges) {
        const tirx_range *range = tirx_as_range(ranges.items[i]);
        iterators[i] = (sym_iterator){tirx_as_index_map(map)->initial_indices.items[i], range->begin, range->extent};
    }
    return iterators;
}

bool sym_map_indices(sym_analyzer *analyzer, const tirx_node *map, tirx_nodes indices, const tirx_node **results)
{
    tirx_builder *builder = sym_analyzer_builder(analyzer);
    const tirx_index_map *function = expect_rank(builder, map, indices.count);
    tirx_node_map values = {0};
    bool mapped = function;
    for (size_t i = 0; mapped && i < indices.count; i++) {
        const tirx_node *var = function->initial_indices.items[i];
        if ((mapped = tirx_expect(builder->ctx, indices.items[i], TIRX_INT_EXPR)))
            tirx_node_map_put(&values, var, tirx_convert(builder, tirx_dtype_of(var), indices.items[i]));
    }
    for (size_t i = 0; mapped && i < function->final_indices.count; i++) {
        results[i] = sym_simplify(analyzer, tirx_substitute(builder, function->final_indices.items[i], &values));
        mapped = results[i];
    }
    tirx_node_map_free(&values);
    return mapped;
}

/* For what is no sum of splits, such as a swizzle. */
static bool bound_by_constants(iter_session *s, const tirx_node *index, const tirx_node **low, const tirx_node **width)
{
    const tirx_node *outer = tirx_keep(&s->builder->pool, tirx_retain(sym_analyzer_constraints(s->analyzer)));
    sym_analyzer_sync(s->analyzer, iter_constrain(s->builder, outer, s->domain));
    sym_bounds bounds = sym_const_bounds(s->analyzer, index);
    sym_analyzer_sync(s->analyzer, outer);
    /* A bound anywhere near the end of the type comes from the type, and says nothing about the index. */
    tirx_wide far = (tirx_wide)1 << (tirx_dtype_of(index).bits - 2);
    if (bounds.low <= -far || bounds.high >= far)
        return iter_fail(s, "no bound is known for a final index");
    *low = iter_number(s, bounds.low);
    *width = iter_number(s, bounds.high - bounds.low + 1);
    return true;
}

static const tirx_node *range_of(iter_session *s, const tirx_node *index)
{
    const tirx_node *low = s->zero, *width = index->kind == TIRX_FLOOR_MOD ? tirx_as_binary(index)->b : NULL;
    iter_sum sum;
    if (!iter_parse(s, index, &sum))
        return NULL;
    bool is_tile = width && !iter_find_iterator(s, width) && iter_at_most(s, s->one, width);
    if (!is_tile && (iter_find_iterator(s, sum.offset) || !iter_bounds(s, &sum, &low, &width)) &&
        !bound_by_constants(s, index, &low, &width))
        return NULL;
    return TIRX_MAKE(s->builder, RANGE, range, .begin = low, .extent = width);
}

bool sym_map_ranges(sym_analyzer *analyzer, const tirx_node *map, tirx_nodes ranges, const tirx_node **results)
{
    tirx_builder *builder = sym_analyzer_builder(analyzer);
    sym_iterator *iterators = index_map_iterators(builder, map, ranges);
    if (!iterators)
        return false;
    tirx_nodes indices = tirx_as_index_map(map)->final_indices;
    iter_session s;
    sym_errors errors = {0};
    iter_open(&s, analyzer, (sym_iter_domain){iterators, ranges.count, NULL}, indices);
    s.is_lenient = true;
    for (size_t i = 0; i < indices.count && !iter_failed(&s); i++)
        results[i] = range_of(&s, indices.items[i]);
    bool mapped = iter_close(&s, &errors) || index_map_report(builder, "these ranges cannot be mapped", errors);
    free((void *)errors.items);
    free(iterators);
    return mapped;
}

bool sym_map_shape(sym_analyzer *analyzer, const tirx_node *map, tirx_nodes shape, const tirx_node **results)
{
    tirx_builder *builder = sym_analyzer_builder(analyzer);
    const tirx_node *zero = tirx_make_index(builder, 0);
    const tirx_node *outer = tirx_keep(&builder->pool, tirx_retain(sym_analyzer_constraints(analyzer))), *facts = outer;
    tirx_pool ranges = {0};
    TIRX_EACH (i, shape)
        TIRX_PUSH(ranges, TIRX_MAKE(builder, RANGE, range, .begin = zero, .extent = shape.items[i]));
    bool mapped = sym_map_ranges(analyzer, map, listed(ranges), results);
    free((void *)ranges.items);
    for (size_t i = 0; mapped && i < shape.count; i++)
        facts = tirx_constrain_condition(builder, facts, tirx_arith(builder, TIRX_LT, zero, shape.items[i]), true);
    sym_analyzer_sync(analyzer, facts);
    for (size_t i = 0; mapped && i < tirx_as_index_map(map)->final_indices.count; i++) {
        const tirx_range *range = tirx_as_range(results[i]);
        const tirx_node *end = tirx_amount(builder, TIRX_ADD, range->begin, range->extent);
        results[i] = end == range->extent ? end : sym_simplify(analyzer, end);
        mapped = end && (sym_can_prove(analyzer, tirx_arith(builder, TIRX_LE, zero, range->begin), SYM_BY_SOLVER) ||
                         index_map_fail(builder, TIRX_ERR_UNSUPPORTED, "final index %zu may be negative", i));
    }
    sym_analyzer_sync(analyzer, outer);
    return mapped;
}

const tirx_node *sym_compose_index_maps(sym_analyzer *analyzer, const tirx_node *first, const tirx_node *second)
{
    tirx_builder *builder = sym_analyzer_builder(analyzer);
    if (!tirx_expect(builder->ctx, first, TIRX_INDEX_MAP) || !tirx_expect(builder->ctx, second, TIRX_INDEX_MAP))
        return NULL;
    /* New variables, because a variable has one definition and the context may say something of the old ones. */
    const tirx_index_map *fresh = tirx_as_index_map(tirx_renew_definitions(builder, first));
    size_t count = tirx_as_index_map(second)->final_indices.count;
    const tirx_node **results = tirx_alloc(count, sizeof *results), *composed = NULL;
    if (fresh && sym_map_indices(analyzer, second, fresh->final_indices, results))
        composed = sym_make_index_map(builder, fresh->initial_indices, (tirx_nodes){results, count});
    free((void *)results);
    return composed;
}

bool sym_index_maps_equal(sym_analyzer *analyzer, const tirx_node *a, const tirx_node *b)
{
    const tirx_index_map *first = tirx_as_index_map(a), *second = tirx_as_index_map(b);
    if (!first || !second || first->initial_indices.count != second->initial_indices.count ||
        first->final_indices.count != second->final_indices.count)
        return false;
    first = tirx_as_index_map(tirx_renew_definitions(sym_analyzer_builder(analyzer), a));
    const tirx_node **results = tirx_alloc(second->final_indices.count, sizeof *results);
    bool equal = first && sym_map_indices(analyzer, b, first->initial_indices, results);
    for (size_t i = 0; equal && i < second->final_indices.count; i++)
        equal = sym_can_prove_equal(analyzer, first->final_indices.items[i], results[i], SYM_BY_SOLVER);
    free((void *)results);
    return equal;
}
