/* Iterator maps: indices written as splits and fusions of loop variables, which shows whether they cover their range or
 * can be inverted.
 *
 * An IterMark is a source that lies in [0, extent): an iterator less its begin, or an IterSumExpr. An IterSplitExpr is
 * `source // lower_factor % extent * scale`, and an IterSumExpr adds splits and an offset.
 *
 * Answers hold under the analyzer's context, for all values of the other variables at which the domain has a point, and
 * as long as the extents and offsets of sums, where they are symbolic, fit their type. A failure only means that
 * nothing was shown. Nodes and messages are borrowed from the analyzer's builder, whose `ctx` is left alone. */
#ifndef SYM_ITER_MAP_H
#define SYM_ITER_MAP_H

#include "sym/analyzer.h"

TIRX_BEGIN_DECLS

/* `var` runs over [begin, begin + extent). All three are int32 or int64, and the bounds use no iterator. */
typedef struct {
    const tirx_node *var, *begin, *extent;
} sym_iterator;

/* The points of the box of `iterators` at which `predicate`, which may be NULL, holds. Bounds on sums of iterators that
 * are joined by `and` are understood. */
typedef struct {
    const sym_iterator *iterators;
    size_t count;
    const tirx_node *predicate;
} sym_iter_domain;

/* Another name for it, which sym/sets.h has for a type of its own. The header that comes first decides. */
#ifndef SYM_HAS_DOMAIN
#define SYM_HAS_DOMAIN
typedef sym_iter_domain sym_domain;
#endif

/* With a check, each index has at most one split, so it is `offset + scale * k` for some k in [0, extent). */
typedef enum {
    SYM_UNCHECKED,
    SYM_SURJECTIVE, /* The points of the domain give every combination of the k. */
    SYM_INJECTIVE,  /* No two points give the same indices. */
    SYM_BIJECTIVE = SYM_SURJECTIVE | SYM_INJECTIVE,
} sym_iter_level;

typedef TIRX_VEC(const char *) sym_errors;

typedef struct {
    tirx_pool indices; /* An IterSumExpr equal to each index throughout the domain. Empty after a failure. */
    tirx_pool limits;  /* The IterMarks that the predicate keeps within their extents. */
    sym_errors errors; /* Why it failed. */
} sym_iter_map;

/* Returns whether it succeeded. Free `map` either way. */
bool sym_detect_iter_map(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, sym_iter_level level,
                         sym_iter_map *map);
void sym_iter_map_free(sym_iter_map *map);

/* Fills `results` with an expression of the same type and value for each of `indices`. If detection fails it returns
 * false, and they are the indices themselves. */
bool sym_iter_map_simplify(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, sym_iter_level level,
                           const tirx_node **results);

/* Fills `values` with an expression for each iterator of `domain`, over which `map` was detected: its value at the
 * point where the indices are `outputs`. False if the map is not seen to be injective. */
bool sym_inverse_iter_map(sym_analyzer *analyzer, const sym_iter_map *map, sym_iter_domain domain, tirx_nodes outputs,
                          const tirx_node **values);

/* `index` as an IterSumExpr, largest scale first. What is no split of the iterators goes into the offset. NULL only if
 * `index` is no scalar integer. */
const tirx_node *sym_normalize_to_iter_sum(sym_analyzer *analyzer, const tirx_node *index, sym_iter_domain domain);
/* The ordinary expression for an IterMark, IterSplitExpr or IterSumExpr, valid where each mark lies in its extent. NULL
 * for another node, or for one past the limits of detection. */
const tirx_node *sym_iter_to_expr(sym_analyzer *analyzer, const tirx_node *node);

/* An index as `outer * extent + inner + offset`, where `extent` is that of `inner`. The first two are IterMarks. */
typedef struct {
    const tirx_node *outer, *inner, *offset;
} sym_divided_index;

typedef struct {
    TIRX_VEC(sym_divided_index) indices;                /* Empty after a failure. */
    const tirx_node *outer_predicate, *inner_predicate; /* Together they are the predicate of the domain. */
    sym_errors errors;
} sym_subspace_division;

/* Separates the iterators `inner` from the rest, in indices that pass the check of `level`. Returns whether it
 * succeeded. Free `division` either way. */
bool sym_subspace_divide(sym_analyzer *analyzer, tirx_nodes indices, sym_iter_domain domain, tirx_nodes inner,
                         sym_iter_level level, sym_subspace_division *division);
void sym_subspace_division_free(sym_subspace_division *division);

TIRX_END_DECLS

#endif
