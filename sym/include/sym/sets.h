/* Sets of integers with symbolic ends, and solving for variables. sym/analyzer.h says what "defined" means.
 *
 * The expressions that come back are int32 or int64, and may overflow although the input does not: `n - 1` for the
 * lowest `n`. Each answer holds wherever they and the input are defined. */
#ifndef SYM_SETS_H
#define SYM_SETS_H

#include "sym/analyzer.h"

TIRX_BEGIN_DECLS

/* Both ends are included, and a NULL end is no bound, so a zeroed one holds every integer. One whose ends cross is
 * empty too: `is_empty` says only that this is known. */
typedef struct {
    const tirx_node *low, *high;
    bool is_empty;
} sym_interval;

/* The values of an integer variable, of which the context must say no more than this. The ends may use the variables
 * of other domains. */
typedef struct {
    const tirx_node *var;
    sym_interval values;
} sym_var_domain;

/* Another name for it, which sym/iter_map.h has for a type of its own. The header that comes first decides. */
#ifndef SYM_HAS_DOMAIN
#define SYM_HAS_DOMAIN
typedef sym_var_domain sym_domain;
#endif

typedef struct {
    const sym_var_domain *items;
    size_t count;
} sym_domains;

/* Covers the values of `expr`, in all its lanes, as the variables range over their domains. Its ends use none of them.
 */
sym_interval sym_int_set(sym_analyzer *analyzer, const tirx_node *expr, sym_domains domains);
/* Each covers the union or the intersection. The second is exact unless an end is a uint64 that may exceed an int64. */
sym_interval sym_interval_union(sym_analyzer *analyzer, sym_interval a, sym_interval b);
sym_interval sym_interval_intersection(sym_analyzer *analyzer, sym_interval a, sym_interval b);

typedef enum { SYM_SUPERSET, SYM_SUBSET, SYM_EXACT_SET } sym_estimate;

/* Fills `axes` with a box that compares so with the elements which `region`, a list of Ranges, touches over the
 * domains. A superset is always found. The other two may fail, and take every domain and extent not to be empty. */
bool sym_estimate_region(sym_analyzer *analyzer, tirx_nodes region, sym_domains domains, sym_estimate estimate,
                         sym_interval *axes);

/* Values of `var` for which `condition` holds everywhere in the domains. With no domains they are all such values.
 * False unless the condition is a conjunction of comparisons, other than `!=`, in which `var` occurs linearly. */
bool sym_deduce_bound(sym_analyzer *analyzer, const tirx_node *var, const tirx_node *condition, sym_domains domains,
                      sym_interval *values);
/* The interval for each of `vars`, such that `condition` holds exactly when all are within theirs. False unless each
 * part of the conjunction bounds one variable. */
bool sym_detect_clip_bound(sym_analyzer *analyzer, const tirx_node *condition, tirx_nodes vars, sym_interval *bounds);
/* Writes `expr` as a sum of a multiple of each of `vars` and a rest, none of which uses them. `coefficients` gets
 * `vars.count + 1` expressions, the rest last. */
bool sym_detect_linear_equation(sym_analyzer *analyzer, const tirx_node *expr, tirx_nodes vars,
                                const tirx_node **coefficients);

TIRX_END_DECLS

#endif
