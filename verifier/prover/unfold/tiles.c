/* Persistent kernels work on the tile whose number is the cluster's index plus a shift that grows with the round. With
 * that number as a variable, one question stands for all rounds. Shifts are guesses: any shift gives an equivalent
 * formula, of which conjuncts are then only dropped. */
#include "footprints.h"

#include <stdlib.h>

#define HIGHEST_TILE ((sym_int)1 << 40)
enum { SHIFTS_FOR_A_FAULT = 3, MAX_SHIFTS = 200, MAX_PATTERNS = 16 };

static sym_ref tile_variable(uf_unfolder *u)
{
    void **known = UF_REMEMBER(u, &u->index, NULL);
    return *known = *known ? *known : (void *)uf_variable(u, HIGHEST_TILE);
}

static sym_int coefficient_in(sym_ref formula, sym_ref atom)
{
    sym_linear sum = formula->kind == SYM_GE ? sym_summands(formula->args[0]) : (sym_linear){0};
    TIRX_EACH (i, sum)
        if (sum.atoms[i] == atom)
            return sum.coefficients[i];
    return 0;
}

/* The shift in a fact that bounds the number of a tile from either side, or NULL. */
static sym_ref shift_in(uf_unfolder *u, sym_ref fact)
{
    sym_ctx *ctx = u->ctx;
    fact = coefficient_in(fact, u->index[0]) > 0 ? sym_not(ctx, fact) : fact;
    sym_int scale = -coefficient_in(fact, u->index[0]);
    if (scale <= 0)
        return NULL;
    sym_linear sum = sym_summands(fact->args[0]);
    sym_ref shift = sym_const(ctx, (-sum.constant - 1) / scale);
    TIRX_EACH (i, sum)
        if (uf_is_variable(sum.atoms[i]))
            shift = sym_add(ctx, shift, sym_scale(ctx, sum.atoms[i], -sum.coefficients[i] / scale));
    return shift->low >= 0 && shift->high <= HIGHEST_TILE - u->index[0]->high ? shift : NULL;
}

static sym_ref for_any_tile(uf_unfolder *u, sym_ref term, sym_ref shift)
{
    return pv_replace(u->ctx, term, u->index[0], sym_sub(u->ctx, tile_variable(u), shift));
}

static bool is_about_the_tile_alone(uf_unfolder *u, sym_ref term)
{
    sym_refs variables = {0};
    uf_collect_variables(u, term, &variables);
    bool is_alone = !variables.count || (variables.count == 1 && variables.items[0] == tile_variable(u));
    free(variables.items);
    return is_alone;
}

/* Of the bounds on the tile's number, it keeps only the tightest from above, and none that is about a later tile. */
static sym_ref guard_for_any_tile(uf_unfolder *u, sym_ref guard, sym_ref shift)
{
    void **known = UF_REMEMBER(u, &u->index, guard, shift);
    sym_ref kept = u->all->at[0], bound = NULL;
    sym_list conjuncts = sym_conjuncts(guard);
    for (size_t i = 0; !*known && i < conjuncts.count; i++) {
        sym_ref own_shift = shift_in(u, conjuncts.items[i]);
        sym_ref fact = for_any_tile(u, conjuncts.items[i], shift);
        if (own_shift == shift && coefficient_in(conjuncts.items[i], u->index[0]) < 0)
            bound = bound ? sym_and(u->ctx, bound, fact) : fact;
        else if (!own_shift && is_about_the_tile_alone(u, fact))
            kept = sym_and(u->ctx, kept, fact);
    }
    bound = bound && is_about_the_tile_alone(u, bound) ? bound : u->all->at[0];
    return *known = *known ? *known : (void *)sym_and(u->ctx, kept, bound);
}

static bool divides_by_a_variable(uf_unfolder *u, sym_ref formula)
{
    sym_refs found = {0};
    sym_collect(u->ctx, formula, SYM_DIV, &found);
    sym_collect(u->ctx, formula, SYM_MOD, &found);
    bool does = false;
    TIRX_EACH (i, found)
        does |= !sym_is_const(found.items[i]->args[1]) && uf_depends_on_cluster(u, found.items[i]);
    free(found.items);
    return does;
}

static void add_shift(sym_refs *shifts, sym_ref shift)
{
    TIRX_EACH (i, *shifts)
        shift = shifts->items[i] == shift ? NULL : shift;
    if (shift && shifts->count < MAX_SHIFTS)
        TIRX_PUSH(*shifts, shift);
}

bool uf_is_impossible_for_any_tile(uf_unfolder *u, sym_ref fault)
{
    if (!u->run.facts.count || sym_is_const(u->index[0]) || !divides_by_a_variable(u, fault))
        return false;
    sym_refs shifts = {0};
    for (size_t i = u->run.facts.count; i-- > 0 && shifts.count < SHIFTS_FOR_A_FAULT;) {
        sym_list conjuncts = sym_conjuncts(u->run.facts.items[i]);
        TIRX_EACH (j, conjuncts)
            add_shift(&shifts, shift_in(u, conjuncts.items[j]));
    }
    bool is_refuted = false;
    for (size_t i = 0; !is_refuted && i < shifts.count; i++) {
        sym_ref general = guard_for_any_tile(u, sym_and(u->ctx, u->run.path, fault), shifts.items[i]);
        is_refuted = uf_is_refuted(u, general, SYM_QUICK);
    }
    free(shifts.items);
    return is_refuted;
}

/* Footprints. */

/* A footprint over the tile's number, and those that it stands for. Their pieces lie relative to its bases. */
typedef struct {
    uf_footprint general;
    uf_footprints instances;
} pattern;

typedef struct {
    uf_unfolder *u;
    sym_refs shifts;
    TIRX_VEC(pattern *) patterns;
    uf_footprints all; /* The general ones, and those that fit none. */
} sorting;

/* Whether the two atoms of `distance` are a number and its remainder, which cancel wherever the footprint is touched.
 * A cast leaves those in the rounds in which it could not be shown not to wrap. */
static bool is_idle_wrap(uf_unfolder *u, const uf_footprint *footprint, sym_ref shift, sym_ref distance)
{
    sym_linear sum = sym_summands(distance);
    bool is_idle = false;
    for (size_t i = 0; sum.count == 2 && i < 2; i++)
        is_idle |= sum.atoms[i]->kind == SYM_MOD && sum.atoms[i]->args[0] == sum.atoms[!i];
    sym_ref wraps = sym_ne(u->ctx, distance, sym_const(u->ctx, sum.constant));
    for (size_t i = 0; is_idle && i < footprint->pieces.count; i++) {
        sym_ref fault = sym_and(u->ctx, footprint->pieces.items[i].guard, wraps);
        is_idle = uf_is_refuted(u, guard_for_any_tile(u, fault, shift), SYM_THOROUGH);
    }
    return is_idle;
}

/* Sets by how much the footprint's bases lie beyond the pattern's at that tile, if that is constant. */
static bool fits(uf_unfolder *u, const uf_footprint *general, const uf_footprint *footprint, sym_ref shift,
                 int64_t *distances)
{
    bool does = general->view == footprint->view;
    for (size_t axis = 0; does && axis < footprint->rank; axis++) {
        sym_ref base = pv_replace(u->ctx, general->bases[axis], tile_variable(u), sym_add(u->ctx, u->index[0], shift));
        sym_ref distance = sym_sub(u->ctx, footprint->bases[axis], base);
        sym_int constant = sym_summands(distance).constant;
        does = constant > -HIGHEST_TILE && constant < HIGHEST_TILE &&
               (sym_is_const(distance) || is_idle_wrap(u, footprint, shift, distance));
        distances[axis] = (int64_t)constant;
    }
    return does;
}

static bool bounds_the_tile(uf_unfolder *u, const uf_footprint *footprint, sym_ref shift)
{
    sym_list conjuncts = sym_conjuncts(footprint->pieces.items[0].guard);
    TIRX_EACH (i, conjuncts)
        if (shift_in(u, conjuncts.items[i]) == shift && coefficient_in(conjuncts.items[i], u->index[0]) < 0)
            return true;
    return false;
}

static bool join(sorting *s, pattern *p, const uf_footprint *footprint)
{
    uf_unfolder *u = s->u;
    int64_t distances[UF_MAX_AXES] = {0};
    size_t chosen = 0;
    while (chosen < s->shifts.count && !(bounds_the_tile(u, footprint, s->shifts.items[chosen]) &&
                                         fits(u, &p->general, footprint, s->shifts.items[chosen], distances)))
        chosen++;
    if (chosen == s->shifts.count)
        return false;
    uf_footprint *instance = tirx_arena_copy(u->arena, footprint, sizeof *footprint);
    instance->tile = sym_add(u->ctx, u->index[0], s->shifts.items[chosen]);
    instance->pieces.items =
        tirx_arena_copy(u->arena, footprint->pieces.items, footprint->pieces.count * sizeof(uf_piece));
    TIRX_EACH (i, instance->pieces) {
        uf_piece *piece = &instance->pieces.items[i];
        for (size_t axis = 0; axis < footprint->rank; axis++)
            piece->starts[axis] += distances[axis];
        TIRX_ARENA_PUSH(u->arena, p->general.pieces, *piece);
        p->general.pieces.items[p->general.pieces.count - 1].guard =
            guard_for_any_tile(u, piece->guard, s->shifts.items[chosen]);
    }
    for (size_t axis = 0; axis < footprint->rank; axis++)
        instance->bases[axis] = u->zeros->at[0];
    TIRX_ARENA_PUSH(u->arena, p->instances, instance);
    return true;
}

/* Of the shifts that make the bases a function of the tile alone, the footprint's own leaves no constant beside it. */
static pattern *pattern_for(sorting *s, const uf_footprint *footprint)
{
    uf_unfolder *u = s->u;
    pattern *best = NULL;
    sym_int least = SYM_INFINITY;
    TIRX_EACH (i, s->shifts) {
        pattern made = {.general = {footprint->storage, .view = footprint->view, .rank = footprint->rank,
                                    .any_tile = tile_variable(u)}};
        bool is_general = bounds_the_tile(u, footprint, s->shifts.items[i]);
        sym_refs sums = {0};
        for (size_t axis = 0; is_general && axis < footprint->rank; axis++) {
            made.general.bases[axis] = for_any_tile(u, footprint->bases[axis], s->shifts.items[i]);
            is_general = is_about_the_tile_alone(u, made.general.bases[axis]);
            sym_collect(u->ctx, made.general.bases[axis], SYM_SUM, &sums);
        }
        sym_int constants = 0;
        TIRX_EACH (j, sums)
            constants += sums.items[j]->count ? sums.items[j]->constant * (sums.items[j]->constant < 0 ? -1 : 1) : 0;
        free(sums.items);
        if (is_general && constants < least) {
            least = constants;
            best = tirx_arena_copy(u->arena, &made, sizeof made);
        }
    }
    return best;
}

static void sort(sorting *s, uf_footprint *footprint)
{
    TIRX_EACH (i, s->patterns)
        if (join(s, s->patterns.items[i], footprint))
            return;
    pattern *made = footprint->epoch && s->patterns.count < MAX_PATTERNS ? pattern_for(s, footprint) : NULL;
    bool has_joined = made && join(s, made, footprint);
    if (has_joined)
        TIRX_ARENA_PUSH(s->u->arena, s->patterns, made);
    TIRX_ARENA_PUSH(s->u->arena, s->all, has_joined ? &made->general : footprint);
}

/* Two accesses of one pattern are for different tiles, or for the same one, where its bases cancel. */
bool uf_are_tiles_apart(uf_unfolder *u, uf_footprints footprints)
{
    if (!u->generalized.count || sym_is_const(u->index[0]) || !sym_is_const(u->index[1]) || !sym_is_const(u->index[2]))
        return false;
    sorting s = {.u = u};
    for (size_t i = footprints.count; i-- > 0;) {
        const uf_footprint *footprint = footprints.items[i];
        sym_list conjuncts = sym_conjuncts(footprint->pieces.count ? footprint->pieces.items[0].guard : u->exists);
        TIRX_EACH (j, conjuncts)
            add_shift(&s.shifts, shift_in(u, conjuncts.items[j]));
    }
    for (int is_early = 0; is_early < 2; is_early++)
        TIRX_EACH (i, footprints)
            if (footprints.items[i]->pieces.count && (footprints.items[i]->epoch == NULL) == is_early)
                sort(&s, footprints.items[i]);
    free(s.shifts.items);
    TIRX_EACH (i, s.patterns)
        uf_merge_pieces(&s.patterns.items[i]->general);
    bool are_apart = s.patterns.count && uf_compare_footprints(u, s.all, false);
    for (size_t i = 0; are_apart && i < s.patterns.count; i++)
        are_apart = uf_compare_footprints(u, s.patterns.items[i]->instances, false);
    return are_apart;
}
