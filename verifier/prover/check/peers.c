/* Sorting the accesses of a root, so that a long kernel needs no look at every pair of them. */
#include "check.h"

#include <stdlib.h>

/* Fewer than this are not worth dividing. */
enum { FEW = 16 };

/* What an access may touch along one axis, or in bytes. */
typedef struct {
    pv_access *access;
    sym_int low, high;
} stretch;

static int by_low(const void *a, const void *b)
{
    const stretch *x = a;
    const stretch *y = b;
    return (x->low > y->low) - (x->low < y->low);
}

size_t pv_shared_rank(const pv_accesses *accesses)
{
    TIRX_EACH (i, *accesses)
        if (!pv_share_axes(accesses->items[0], accesses->items[i]))
            return 0;
    return accesses->count ? accesses->items[0]->view->rank : 0;
}

/* Gives the accesses new, empty lists of peers: one for each run of stretches that overlap. An `axis` of `rank` means
 * their bytes. */
static void divide(tirx_arena *arena, stretch *all, size_t count, size_t axis, size_t rank)
{
    if (count < FEW || axis > rank) {
        pv_accesses *peers = TIRX_ARENA_NEW(arena, pv_accesses, 1);
        for (size_t i = 0; i < count; i++)
            all[i].access->peers = peers;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const pv_access *access = all[i].access;
        sym_ref at = axis < rank ? access->indices[axis] : access->offset;
        all[i].low = at->low;
        all[i].high = at->high + (axis < rank ? 0 : tirx_dtype_bytes(access->dtype) - 1);
    }
    qsort(all, count, sizeof *all, by_low);
    for (size_t first = 0, end = 0; first < count; first = end) {
        sym_int reach = all[end++].high;
        for (; end < count && all[end].low <= reach; end++)
            reach = all[end].high > reach ? all[end].high : reach;
        divide(arena, all + first, end - first, axis + 1, rank);
    }
}

static bool are_alike(const pv_access *a, const pv_access *b)
{
    return a->peers == b->peers && a->mode == b->mode && !a->copy == !b->copy && a->is_strong == b->is_strong &&
           a->offset == b->offset && a->view == b->view && a->lane == b->lane && a->in_bounds == b->in_bounds &&
           tirx_dtype_equal(a->dtype, b->dtype) && a->allocated == b->allocated && a->place.guard == b->place.guard &&
           a->place.loop == b->place.loop && a->place.launch == b->place.launch;
}

/* The latest access of each kind, in an open-addressing table. */
static pv_access **slot_of(pv_access **table, size_t size, const pv_access *access)
{
    uint64_t hash = access->offset->id;
    hash = (hash * 1000003U + access->place.guard->id) * 1000003U + access->in_bounds->id;
    size_t at = (size_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32) % size;
    while (table[at] && !are_alike(table[at], access))
        at = (at + 1) % size;
    return &table[at];
}

static void sort_root(tirx_arena *arena, const pv_root *root)
{
    size_t count = root->accesses.count;
    stretch *all = tirx_alloc(count, sizeof *all);
    TIRX_EACH (i, root->accesses)
        all[i].access = root->accesses.items[i];
    divide(arena, all, count, 0, pv_shared_rank(&root->accesses));
    free(all);
    pv_access **latest = tirx_alloc(2 * count, sizeof *latest);
    TIRX_EACH (i, root->accesses) {
        pv_access *access = root->accesses.items[i];
        access->position = access->peers->count;
        TIRX_ARENA_PUSH(arena, *access->peers, access);
        pv_access **slot = slot_of(latest, 2 * count, access);
        access->first_alike = *slot ? (*slot)->first_alike : access;
        access->previous_alike = *slot;
        access->next_alike = NULL;
        if (*slot)
            (*slot)->next_alike = access;
        *slot = access;
    }
    free(latest);
}

void pv_find_peers(const pv_model *model)
{
    TIRX_EACH (i, model->roots)
        sort_root(model->arena, model->roots.items[i]);
}

static sym_int factor_of(sym_ref sum, sym_ref atom)
{
    sym_linear linear = sym_summands(sum);
    TIRX_EACH (i, linear)
        if (linear.atoms[i] == atom)
            return linear.coefficients[i];
    return 0;
}

static sym_ref position_along(const pv_access *access, size_t axis, size_t rank)
{
    return rank ? access->indices[axis] : access->offset;
}

/* That two instances come within reach of each other along an axis, going by the summands that all accesses share. */
static sym_ref come_near(sym_ctx *ctx, const pv_accesses *accesses, size_t axis, size_t rank, const pv_instance *other)
{
    sym_linear first = sym_summands(position_along(accesses->items[0], axis, rank));
    sym_ref shared = sym_const(ctx, 0);
    TIRX_EACH (i, first) {
        size_t count = 0;
        while (count < accesses->count &&
               factor_of(position_along(accesses->items[count], axis, rank), first.atoms[i]) == first.coefficients[i])
            count++;
        if (count == accesses->count)
            shared = sym_add(ctx, shared, sym_scale(ctx, first.atoms[i], first.coefficients[i]));
    }
    sym_int low = SYM_INFINITY;
    sym_int high = -SYM_INFINITY;
    TIRX_EACH (i, *accesses) {
        sym_ref rest = sym_sub(ctx, position_along(accesses->items[i], axis, rank), shared);
        sym_int end = rest->high + (rank ? 0 : tirx_dtype_bytes(accesses->items[i]->dtype) - 1);
        low = rest->low < low ? rest->low : low;
        high = end > high ? end : high;
    }
    if (low < -INT64_MAX || high > INT64_MAX)
        return sym_bool(ctx, true);
    return sym_between(ctx, low - high, sym_sub(ctx, shared, pv_at(ctx, other, shared)), high - low);
}

bool pv_stay_in_their_blocks(pv_checker *checker, const pv_accesses *accesses)
{
    sym_ctx *ctx = checker->ctx;
    const pv_access *first = accesses->items[0];
    pv_terms blocks = {0};
    pv_add_blocks(&blocks, first->place.launch);
    pv_terms coordinates = blocks;
    pv_add_threads(&coordinates, first->place.launch);
    pv_add_counters(&coordinates, first->place.loop, first->place.launch->host_loop);
    pv_add_term(&coordinates, first->lane);
    pv_instance other = {0};
    pv_bind_fresh(ctx, &other, &coordinates);
    sym_ref meet = sym_not(ctx, pv_agree(ctx, &blocks, NULL, &other));
    size_t rank = pv_shared_rank(accesses);
    for (size_t axis = 0; axis < (rank ? rank : 1); axis++)
        meet = sym_and(ctx, meet, come_near(ctx, accesses, axis, rank, &other));
    return sym_solve(ctx, meet, SYM_GLANCE, NULL) == SYM_UNSAT;
}
