/* Recording the accesses to global memory. */
#include "footprints.h"

#include <stdlib.h>
#include <string.h>

#define FARTHEST ((sym_int)1 << 50)

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* All but where they lie on the last axis. */
static int compare_rows(const uf_piece *a, const uf_piece *b)
{
    int order = compare_numbers(a->guard->id, b->guard->id);
    order = order ? order : compare_numbers(a->kind.writes, b->kind.writes);
    order = order ? order : compare_numbers(a->kind.atomicity, b->kind.atomicity);
    for (size_t axis = UF_MAX_AXES; !order && axis-- > 1;) {
        order = compare_numbers(a->extents[axis], b->extents[axis]);
        order = order ? order : compare_numbers(a->starts[axis], b->starts[axis]);
    }
    return order;
}

static int compare_pieces(const void *first, const void *second)
{
    const uf_piece *a = first, *b = second;
    int order = compare_rows(a, b);
    order = order ? order : compare_numbers(a->starts[0], b->starts[0]);
    return order ? order : compare_numbers(tirx_span_of(a->by->statement).line, tirx_span_of(b->by->statement).line);
}

static bool absorb(uf_piece *piece, const uf_piece *next)
{
    int64_t end = piece->starts[0] + piece->extents[0], next_end = next->starts[0] + next->extents[0];
    if (compare_rows(piece, next) || next->starts[0] < piece->starts[0] || next->starts[0] > end)
        return false;
    piece->extents[0] = (next_end > end ? next_end : end) - piece->starts[0];
    return true;
}

void uf_merge_pieces(uf_footprint *footprint)
{
    uf_piece *pieces = footprint->pieces.items;
    size_t kept = 0;
    if (pieces)
        qsort(pieces, footprint->pieces.count, sizeof *pieces, compare_pieces);
    for (size_t i = 0; pieces && i < footprint->pieces.count; i++)
        if (!kept || !absorb(&pieces[kept - 1], &pieces[i]))
            pieces[kept++] = pieces[i];
    footprint->merged = footprint->pieces.count = kept;
}

static uf_footprint *footprint_of(uf_unfolder *u, const uf_footprint *wanted)
{
    const sym_ref *bases = wanted->bases;
    void **known =
        UF_REMEMBER(u, wanted->epoch, wanted->storage, wanted->view, bases[0], bases[1], bases[2], bases[3], bases[4]);
    if (!*known) {
        *known = tirx_arena_copy(u->arena, wanted, sizeof *wanted);
        TIRX_ARENA_PUSH(u->arena, u->footprints, *known);
    }
    return *known;
}

static bool depends_on_ticket(uf_unfolder *u, sym_ref term, const uf_ticket *ticket)
{
    return sym_depends(u->ctx, term, SYM_ARGS(ticket->succeeds, ticket->index[0], ticket->index[1], ticket->index[2]));
}

static sym_ref as_own(uf_unfolder *u, const uf_ticket *owner, sym_ref term)
{
    pv_instance own = {0};
    for (int axis = 0; owner && axis < 3; axis++)
        if (!sym_is_const(owner->index[axis]))
            pv_bind(&own, owner->index[axis], u->index[axis]);
    return owner ? pv_at(u->ctx, &own, pv_replace(u->ctx, term, owner->succeeds, sym_const(u->ctx, 1))) : term;
}

/* The answer that the footprint depends on, or NULL for none. */
static const uf_ticket *owner_of(uf_unfolder *u, const uf_footprint *footprint)
{
    const uf_ticket *owner = NULL;
    size_t owners = 0;
    bool is_own = false;
    for (size_t axis = 0; axis < footprint->rank; axis++)
        is_own |= uf_depends_on_cluster(u, footprint->bases[axis]);
    TIRX_EACH (i, u->tickets) {
        bool depends = false;
        for (size_t axis = 0; axis < footprint->rank; axis++)
            depends |= depends_on_ticket(u, footprint->bases[axis], u->tickets.items[i]);
        owner = depends ? u->tickets.items[i] : owner;
        owners += depends;
    }
    sym_refs variables = {0};
    for (size_t axis = 0; owner && axis < footprint->rank; axis++)
        uf_collect_variables(u, as_own(u, owner, footprint->bases[axis]), &variables);
    free(variables.items);
    if (owners && owners + is_own + variables.count > 1)
        uf_refuse(u, "an address that depends on more than one of the cluster's pieces of work is not modelled");
    return owner;
}

/* Keeps what the guard says of the owner alone. That the owner's attempt has succeeded is one of those things. */
static sym_ref guard_as_own(uf_unfolder *u, const uf_ticket *owner, sym_ref guard)
{
    if (!owner)
        return guard;
    void **known = UF_REMEMBER(u, &u->footprints, owner, guard);
    sym_ref kept = u->exists;
    sym_list conjuncts = sym_conjuncts(guard);
    for (size_t i = 0; !*known && i < conjuncts.count; i++) {
        sym_refs variables = {0};
        uf_collect_variables(u, as_own(u, owner, conjuncts.items[i]), &variables);
        free(variables.items);
        bool is_kept = !variables.count && !uf_depends_on_cluster(u, conjuncts.items[i]);
        kept = is_kept ? sym_and(u->ctx, kept, as_own(u, owner, conjuncts.items[i])) : kept;
    }
    return *known = *known ? *known : (void *)kept;
}

/* How a footprint, as the cluster sees it, is kept. */
typedef struct uf_site {
    uf_footprint *footprint;
    const uf_ticket *owner;
} site;

/* Whatever is taken for an owner's work must not be done once its attempt has failed. */
static void add_piece(uf_unfolder *u, const site *s, uf_piece piece)
{
    if (s->owner &&
        !uf_is_impossible(u, sym_and(u->ctx, piece.guard, sym_not(u->ctx, pv_is_set(u->m, s->owner->succeeds)))))
        uf_refuse(u, "an access whose address depends on an attempt to take over work that may have failed is not "
                     "modelled");
    uf_footprint *footprint = s->footprint;
    void **guard = UF_REMEMBER(u, &u->footprints, u->run.path, piece.guard, s->owner);
    if (!*guard)
        *guard = (void *)guard_as_own(u, s->owner, sym_and(u->ctx, u->run.path, piece.guard));
    piece.guard = *guard;
    piece.path = guard_as_own(u, s->owner, u->run.path);
    if (!footprint->pieces.count || !absorb(&footprint->pieces.items[footprint->pieces.count - 1], &piece))
        TIRX_PUSH(footprint->pieces, piece);
    if (footprint->pieces.count > 2 * footprint->merged + 1024)
        uf_merge_pieces(footprint);
    u->work += 8;
}

static site *site_of(uf_unfolder *u, uf_footprint seen)
{
    const sym_ref *bases = seen.bases;
    void **known =
        UF_REMEMBER(u, seen.epoch, seen.storage, seen.view, bases[0], bases[1], bases[2], bases[3], bases[4], u);
    if (*known)
        return *known;
    site *made = *known = TIRX_ARENA_NEW(u->arena, site, 1);
    made->owner = owner_of(u, &seen);
    for (size_t axis = 0; axis < seen.rank; axis++)
        seen.bases[axis] = as_own(u, made->owner, seen.bases[axis]);
    seen.epoch = made->owner ? NULL : seen.epoch;
    made->footprint = footprint_of(u, &seen);
    return made;
}

static uf_memory *shadow_of(uf_unfolder *u, const site *s)
{
    uf_memory *memory = tirx_map_get(&u->run.shadowed, s);
    if (memory)
        return memory;
    memory = TIRX_ARENA_NEW(&u->run.arena, uf_memory, 1);
    *memory = (uf_memory){.name = s->footprint->storage->root->name, .space = PV_GLOBAL};
    tirx_map_put(&u->run.shadowed, s, memory);
    TIRX_ARENA_PUSH(&u->run.arena, u->run.shadows, (uf_shadow){s, memory});
    TIRX_EACH (i, u->run.claims)
        if (u->run.claims.items[i].owner == s->owner && u->run.claims.items[i].footprint == s->footprint)
            uf_refuse(u, "the stores for one piece of work that was taken over are spread too far to be followed");
    if (s->owner)
        TIRX_ARENA_PUSH(&u->run.arena, u->run.claims, (uf_claim){s->owner, s->footprint});
    return memory;
}

/* The cells form a ring, so that a row which starts before its base goes on where the others start. */
static void shadow_row(uf_unfolder *u, uf_memory *memory, uf_touch *touch, uf_seats seats, uint64_t start,
                       int64_t length)
{
    const int64_t cells = INT64_C(1) << 62, first = (int64_t)(start % (uint64_t)cells);
    int64_t before_the_end = length < cells - first ? length : cells - first;
    uf_touch_range(u, memory, touch, seats, first, before_the_end, NULL);
    uf_touch_range(u, memory, touch, seats, 0, length - before_the_end, NULL);
}

/* Boxes are shadowed in strides of our own. Equal elements get equal cells, and others seldom do. */
static void shadow_rows(uf_unfolder *u, uf_memory *memory, const uf_piece *piece, uf_touch *touch, uf_seats seats,
                        size_t axis, uint64_t start)
{
    static const uint64_t strides[UF_MAX_AXES] = {1, 0x10200, 0x100400600, 0x10000A00200, 0x1001000C00A00};
    if (axis >= UF_MAX_AXES)
        return;
    start += (uint64_t)piece->starts[axis] * strides[axis];
    if (!axis)
        shadow_row(u, memory, touch, seats, start, piece->extents[0]);
    for (int64_t i = 0; axis && i < piece->extents[axis]; i++)
        shadow_rows(u, memory, piece, touch, seats, axis - 1, start + (uint64_t)i * strides[axis]);
}

void uf_touch_global(uf_unfolder *u, const uf_storage *storage, const pv_view *view, uf_touch *touch, uf_seats seats,
                     const sym_ref *starts, const int64_t *extents)
{
    sym_ref in_rows[2];
    const int64_t of_a_row[] = {1, extents[0]};
    if (!view && storage->is_written &&
        (view = uf_find_row(u, storage, touch->guard, starts[0], extents[0], in_rows))) {
        starts = in_rows;
        extents = of_a_row;
    }
    uf_footprint seen = {.storage = storage, .view = view, .rank = view ? view->rank : 1};
    uf_piece piece = {.by = u->at, .guard = touch->guard};
    seen.epoch = storage->is_written ? u->run.epoch : NULL;
    piece.kind.writes = touch->mode == UF_WRITE || touch->mode == UF_ATOMIC;
    piece.kind.atomicity = touch->mode < UF_ATOMIC ? 0 : 2 * touch->element_bytes + (touch->origin == UF_BULK);
    for (size_t axis = 0; axis < seen.rank; axis++) {
        sym_ref start = uf_settled(u, starts[seen.rank - 1 - axis]);
        sym_int constant = sym_summands(start).constant;
        constant = constant < -FARTHEST || constant > FARTHEST ? 0 : constant;
        seen.bases[axis] = sym_offset(u->ctx, start, -constant);
        piece.starts[axis] = (int64_t)constant;
        piece.extents[axis] = extents[seen.rank - 1 - axis];
    }
    site *s = site_of(u, seen);
    if (!uf_is_replaying(u))
        add_piece(u, s, piece);
    if (!storage->is_written)
        return;
    touch->offset = piece.starts[0];
    if (piece.kind.writes)
        uf_note_global_store(u, storage);
    shadow_rows(u, shadow_of(u, s), &piece, touch, seats, seen.rank - 1, 0);
}

void uf_forget_footprints(uf_run *run)
{
    TIRX_EACH (i, run->shadows)
        uf_memory_free(run->shadows.items[i].memory);
    run->shadows.count = 0;
    tirx_map_free(&run->shadowed);
}
