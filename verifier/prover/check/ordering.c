/* Happens-before between two threads: some instance of a barrier lies between their accesses, and both run it.
 * Only a few instances near the accesses are tried, which can lose an ordering but never invents one. */
#include "check.h"

#include <stdlib.h>

enum { MAX_FENCE_DISTANCE = 40 };

/* The first of the launch's barriers that comes after `order`. */
static size_t first_after(const pv_model *model, const pv_launch *launch, size_t order)
{
    size_t low = launch->first_barrier;
    for (size_t high = launch->barrier_end; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (model->barriers.items[middle].place.order < order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool implies_by_form(sym_ref stronger, sym_ref weaker)
{
    sym_list have = sym_conjuncts(stronger);
    sym_list need = sym_conjuncts(weaker);
    size_t found = 0;
    TIRX_EACH (i, have)
        found += found < need.count && have.items[i] == need.items[found];
    return found == need.count;
}

static bool is_fence(const pv_barrier *barrier, const pv_place *place)
{
    return barrier->orders_memory && barrier->is_uniform && barrier->group >= PV_BLOCK &&
           pv_common_loop(barrier->place.loop, place->loop) == barrier->place.loop &&
           implies_by_form(place->guard, barrier->place.guard);
}

pv_fences pv_find_fences(const pv_model *model, const pv_place *place)
{
    pv_fences fences = {0};
    if (!place->launch)
        return fences;
    size_t split = first_after(model, place->launch, place->order);
    for (size_t step = 0; step < MAX_FENCE_DISTANCE; step++) {
        if (!fences.next && split + step < place->launch->barrier_end &&
            is_fence(&model->barriers.items[split + step], place))
            fences.next = &model->barriers.items[split + step];
        if (!fences.previous && split > place->launch->first_barrier + step &&
            is_fence(&model->barriers.items[split - step - 1], place))
            fences.previous = &model->barriers.items[split - step - 1];
    }
    return fences;
}

static bool is_inside(const pv_barrier *barrier, const pv_loop *loop)
{
    return barrier && pv_common_loop(barrier->place.loop, loop) == loop;
}

bool pv_is_fenced(const pv_place *a, pv_fences around_a, const pv_place *b, pv_fences around_b)
{
    bool in_one_iteration = (around_a.next && around_a.next->place.order < b->order) ||
                            (around_b.previous && around_b.previous->place.order > a->order);
    const pv_loop *common = in_one_iteration ? pv_common_loop(a->loop, b->loop) : NULL;
    /* That barrier also parts `a` from a later iteration's `b`. It remains to part `b` from a later iteration's `a`. */
    return in_one_iteration &&
           (common == a->launch->host_loop || is_inside(around_b.next, common) || is_inside(around_a.previous, common));
}

size_t pv_fenced_below(const pv_place *place, pv_fences around)
{
    bool is_closed =
        around.previous && (place->loop == place->launch->host_loop || is_inside(around.next, place->loop));
    return is_closed ? around.previous->place.order : 0;
}

typedef struct {
    sym_ctx *ctx;
    const pv_place *places[2];
    const pv_instance *instances[2];
    sym_refs separations;
} pair;

/* The instance of `barrier` in the iterations of one of the accesses, moved by `shift` in the innermost loop that they
 * share. In its other loops it is the first iteration, but in the innermost number `pick`, or with -1 the last. */
static void try_instance(pair *both, const pv_barrier *barrier, int anchor, int shift, int pick)
{
    sym_ctx *ctx = both->ctx;
    const pv_place *place = &barrier->place;
    const pv_loop *shared = pv_common_loop(place->loop, both->places[anchor]->loop);
    if ((shift && shared == place->launch->host_loop) || (pick && (shared == place->loop || !place->loop->trips)))
        return;
    pv_instance in[2] = {{{{0}, 0}, {{0}, 0}}, *both->instances[1]};
    for (const pv_loop *loop = place->loop; loop != place->launch->host_loop; loop = loop->parent) {
        sym_ref count = sym_const(ctx, 0);
        if (shared && loop->depth <= shared->depth)
            count = sym_offset(ctx, pv_at(ctx, both->instances[anchor], loop->counter), loop == shared ? shift : 0);
        pv_bind(&in[0], loop->counter, count);
        pv_bind(&in[1], loop->counter, count);
    }
    if (pick) {
        sym_ref count =
            pick > 0 ? sym_const(ctx, pick) : sym_offset(ctx, pv_at(ctx, &in[anchor], place->loop->trips), -1);
        pv_bind(&in[0], place->loop->counter, count);
        pv_bind(&in[1], place->loop->counter, count);
    }
    sym_ref between = sym_bool(ctx, false);
    for (int first = 0; first < 2; first++) {
        sym_ref after_first = pv_before(ctx, both->places[first], both->instances[first], place, &in[0]);
        if (!sym_is_false(after_first))
            between = sym_or(ctx, between,
                             sym_and(ctx, after_first,
                                     pv_before(ctx, place, &in[0], both->places[!first], both->instances[!first])));
    }
    if (sym_is_false(between))
        return;
    pv_terms group = pv_barrier_keys(ctx, barrier);
    sym_ref separates = sym_and(ctx, between, pv_agree(ctx, &group, NULL, both->instances[1]));
    /* Each lane is in its own mask, so two that give the same one wait for each other. */
    bool is_masked = barrier->group == PV_WARP && barrier->operand != sym_const(ctx, UINT32_MAX);
    if (is_masked)
        separates = sym_and(ctx, separates,
                            sym_eq(ctx, pv_at(ctx, &in[0], barrier->operand), pv_at(ctx, &in[1], barrier->operand)));
    for (int thread = 0; thread < 2; thread++)
        if (thread == anchor || !barrier->is_uniform || is_masked)
            separates = sym_and(ctx, separates, pv_holds(ctx, &in[thread], place->guard));
    TIRX_PUSH(both->separations, separates);
}

static bool is_conditional(const pv_barrier *barrier)
{
    const pv_place *place = &barrier->place;
    return place->loop && place->path && place->path->parent && place->path->parent->stmt != place->loop->node;
}

/* Tries the `reach` ordering barriers on each side of position `split`. */
static void try_around(pair *both, const pv_model *model, size_t split, pv_group least, size_t reach, bool shifts)
{
    const pv_launch *launch = both->places[0]->launch;
    for (int direction = -1; direction <= 1; direction += 2) {
        size_t tried = 0;
        for (size_t i = split - (direction < 0); i >= launch->first_barrier && i < launch->barrier_end && tried < reach;
             i += (size_t)direction) {
            const pv_barrier *barrier = &model->barriers.items[i];
            if (!barrier->orders_memory || barrier->group < least)
                continue;
            tried++;
            for (int anchor = 0; anchor < 2; anchor++) {
                for (int shift = -shifts; shift <= shifts; shift++)
                    try_instance(both, barrier, anchor, shift, 0);
                for (int pick = -1; shifts && is_conditional(barrier) && pick <= 1; pick += 2)
                    try_instance(both, barrier, anchor, 0, pick);
            }
        }
    }
}

sym_ref pv_ordered(pv_checker *checker, const pv_place *a, const pv_place *b, const pv_instance *at_b, pv_group least,
                   size_t reach)
{
    const pv_model *model = checker->model;
    pair both = {checker->ctx, {a, b}, {NULL, at_b}, {0}};
    for (int i = 0; i < (a == b ? 1 : 2); i++)
        try_around(&both, model, first_after(model, a->launch, both.places[i]->order), least, reach, reach > 2);
    sym_ref ordered = sym_any(checker->ctx, both.separations.items, both.separations.count);
    free(both.separations.items);
    return ordered;
}
