/* Inverting index maps.
 *
 * A point is an image exactly if the inverse takes it into the ranges and the map takes that back to it. The padding
 * predicate is the negation of this, less the parts that are proved, so it is exact whatever the form of the map. */
#include "index_map.h"

#include <stdio.h>

typedef struct {
    sym_analyzer *analyzer;
    tirx_builder *builder;
    const tirx_index_map *map;
    sym_iter_domain source, image;
    tirx_arena arena;
    const tirx_node **outputs, **values; /* The initial and the final indices of the inverse. */
    const tirx_node *padding;
} inversion;

static void assume(inversion *v, const tirx_node *condition)
{
    sym_analyzer_sync(v->analyzer,
                      tirx_constrain_condition(v->builder, sym_analyzer_constraints(v->analyzer), condition, true));
}

static bool name_outputs(inversion *v, tirx_nodes ranges, bool from_zero)
{
    size_t count = v->map->final_indices.count;
    const tirx_node **mapped = TIRX_ARENA_NEW(&v->arena, const tirx_node *, count + 1);
    sym_iterator *iterators = TIRX_ARENA_NEW(&v->arena, sym_iterator, count + 1);
    const tirx_node *zero = tirx_make_index(v->builder, 0);
    v->outputs = TIRX_ARENA_NEW(&v->arena, const tirx_node *, count + 1);
    v->image = (sym_iter_domain){iterators, count, NULL};
    if (!sym_map_ranges(v->analyzer, &v->map->base, ranges, mapped))
        return false;
    for (size_t i = 0; i < v->source.count; i++)
        assume(v, tirx_arith(v->builder, TIRX_LT, zero, v->source.iterators[i].extent));
    for (size_t i = 0; i < count; i++) {
        const tirx_range *range = tirx_as_range(mapped[i]);
        char name[32];
        snprintf(name, sizeof name, "axis%zu", i);
        v->outputs[i] = tirx_make_var(v->builder, name, v->map->final_indices.items[i]->type);
        iterators[i] = (sym_iterator){v->outputs[i], range->begin, range->extent};
        if (from_zero && sym_can_prove(v->analyzer, tirx_arith(v->builder, TIRX_LE, zero, range->begin), SYM_BY_SOLVER))
            iterators[i] =
                (sym_iterator){v->outputs[i], zero, tirx_amount(v->builder, TIRX_ADD, range->begin, range->extent)};
        if (!iterators[i].extent)
            return false;
    }
    return true;
}

static bool find_values(inversion *v)
{
    sym_iter_map detected;
    v->values = TIRX_ARENA_NEW(&v->arena, const tirx_node *, v->source.count + 1);
    bool found =
        sym_detect_iter_map(v->analyzer, v->map->final_indices, v->source, SYM_INJECTIVE, &detected) &&
        sym_inverse_iter_map(v->analyzer, &detected, v->source, (tirx_nodes){v->outputs, v->image.count}, v->values);
    if (found)
        sym_iter_map_simplify(v->analyzer, (tirx_nodes){v->values, v->source.count}, v->image, SYM_UNCHECKED,
                              v->values);
    else
        index_map_report(v->builder, "this index map is not seen to be injective", detected.errors);
    sym_iter_map_free(&detected);
    return found;
}

/* Adds to the padding the points at which `a` and `b` compare as `fails` says, and takes the rest not to. */
static void require(inversion *v, tirx_kind fails, const tirx_node *a, const tirx_node *b)
{
    const tirx_node *failure = tirx_arith(v->builder, fails, a, b);
    const tirx_node *success = tirx_make_unary(v->builder, TIRX_NOT, failure);
    if (!success)
        v->padding = NULL;
    if (!success || sym_can_prove(v->analyzer, success, SYM_BY_SOLVER))
        return;
    v->padding = tirx_arith(v->builder, TIRX_OR, v->padding, sym_simplify(v->analyzer, failure));
    assume(v, success);
}

static bool find_padding(inversion *v)
{
    tirx_nodes again = {NULL, v->image.count};
    const tirx_node **results = TIRX_ARENA_NEW(&v->arena, const tirx_node *, again.count + 1);
    again.items = results;
    if (!sym_map_indices(v->analyzer, &v->map->base, (tirx_nodes){v->values, v->source.count}, results))
        return false;
    sym_iter_map_simplify(v->analyzer, again, v->image, SYM_UNCHECKED, results);
    sym_analyzer_sync(v->analyzer, iter_constrain(v->builder, sym_analyzer_constraints(v->analyzer), v->image));
    v->padding = tirx_make_int(v->builder, TIRX_DTYPE(BOOL, 8), 0);
    for (size_t i = 0; i < v->source.count; i++) {
        sym_iterator range = v->source.iterators[i];
        require(v, TIRX_LT, v->values[i], range.begin);
        require(v, TIRX_GE, v->values[i], tirx_amount(v->builder, TIRX_ADD, range.begin, range.extent));
    }
    TIRX_EACH (i, again)
        require(v, TIRX_NE, results[i], v->outputs[i]);
    return v->padding;
}

static const tirx_node *invert(sym_analyzer *analyzer, const tirx_node *map, tirx_nodes ranges, bool from_zero,
                               const tirx_node **padding)
{
    tirx_builder *builder = sym_analyzer_builder(analyzer);
    sym_iterator *iterators = index_map_iterators(builder, map, ranges);
    const tirx_node *outer = tirx_keep(&builder->pool, tirx_retain(sym_analyzer_constraints(analyzer)));
    inversion v = {analyzer, builder, tirx_as_index_map(map), .source = {iterators, ranges.count, NULL}};
    const tirx_node *inverse = NULL;
    if (iterators && v.map && name_outputs(&v, ranges, from_zero) && find_values(&v) && find_padding(&v))
        inverse =
            sym_make_index_map(builder, (tirx_nodes){v.outputs, v.image.count}, (tirx_nodes){v.values, ranges.count});
    *padding = inverse ? v.padding : NULL;
    sym_analyzer_sync(analyzer, outer);
    tirx_arena_free(&v.arena);
    free(iterators);
    return inverse;
}

const tirx_node *sym_invert_padded_index_map(sym_analyzer *analyzer, const tirx_node *map, tirx_nodes ranges,
                                             const tirx_node **padding)
{
    return invert(analyzer, map, ranges, true, padding);
}

const tirx_node *sym_invert_index_map(sym_analyzer *analyzer, const tirx_node *map, tirx_nodes ranges)
{
    const tirx_node *padding, *inverse = invert(analyzer, map, ranges, false, &padding);
    if (!inverse || tirx_amount_is(padding, 0))
        return inverse;
    index_map_fail(sym_analyzer_builder(analyzer), TIRX_ERR_UNSUPPORTED,
                   "this index map is not seen to fill its ranges; only an inverse with padding was found");
    return NULL;
}
