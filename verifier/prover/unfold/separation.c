/* The questions about global memory that span paths and clusters. */
#include "footprints.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PAIRS = 3000, LEAST_GAIN = 16 };

/* Pieces that differ only in where they start on the last axis, and are evenly spaced. */
static size_t run_length(const uf_footprint *footprint, size_t first, int64_t *spacing)
{
    const uf_piece *pieces = footprint->pieces.items + first;
    size_t count = 1;
    for (; !footprint->view && first + count < footprint->pieces.count; count++) {
        const uf_piece *next = &pieces[count];
        int64_t gap = next->starts[0] - pieces[count - 1].starts[0];
        if (next->guard != pieces->guard || next->extents[0] != pieces->extents[0] || (count > 1 && gap != *spacing) ||
            next->kind.writes != pieces->kind.writes || next->kind.atomicity != pieces->kind.atomicity)
            break;
        *spacing = gap;
    }
    return count;
}

static bool is_kind(uf_kind a, uf_kind b)
{
    return a.writes == b.writes && a.atomicity == b.atomicity;
}

/* That a piece of that kind has the element, or the byte, `place`. */
static sym_ref covers(uf_unfolder *u, const uf_footprint *footprint, uf_kind kind, const sym_ref *place)
{
    sym_ctx *ctx = u->ctx;
    sym_refs cases = {0};
    for (size_t i = 0, count = 1; i < footprint->pieces.count; i += count) {
        const uf_piece *piece = &footprint->pieces.items[i];
        int64_t spacing = 0;
        count = run_length(footprint, i, &spacing);
        sym_ref has = is_kind(piece->kind, kind) ? piece->guard : sym_bool(ctx, false);
        for (size_t axis = 0; axis < footprint->rank; axis++) {
            sym_ref within = sym_offset(ctx, sym_sub(ctx, place[axis], footprint->bases[axis]), -piece->starts[axis]);
            has = sym_and(
                ctx, has,
                sym_between(ctx, 0, within, (sym_int)spacing * (sym_int)(count - 1) + piece->extents[axis] - 1));
            if (count > 1)
                has = sym_and(ctx, has, sym_between(ctx, 0, sym_mod_by(ctx, within, spacing), piece->extents[0] - 1));
        }
        TIRX_PUSH(cases, has);
    }
    sym_ref any = sym_any(ctx, cases.items, cases.count);
    free(cases.items);
    return any;
}

/* A place in a footprint's own axes. */
typedef struct {
    sym_ref at[UF_MAX_AXES];
    sym_ref is_inside, offset;
    int bytes;
} place;

static place some_place(uf_unfolder *u, const uf_footprint *footprint)
{
    sym_ctx *ctx = u->ctx;
    const pv_view *view = footprint->tile ? NULL : footprint->view;
    place p = {.is_inside = sym_bool(ctx, true), .bytes = view ? tirx_dtype_bytes(view->dtype) : 1};
    sym_ref indices[UF_MAX_AXES];
    for (size_t axis = 0; axis < footprint->rank; axis++) {
        size_t outermost_first = footprint->rank - 1 - axis;
        sym_ref extent = view ? view->shape[outermost_first] : NULL;
        p.at[axis] = indices[outermost_first] =
            sym_var(ctx, "place", footprint->tile ? -SYM_INFINITY : 0, extent ? extent->high : SYM_INFINITY);
        p.is_inside = extent ? sym_and(ctx, p.is_inside, sym_lt(ctx, p.at[axis], extent)) : p.is_inside;
    }
    p.offset = view ? pv_offset_of(ctx, view, pv_element_of(ctx, view, indices, true)) : p.at[0];
    return p;
}

/* Variables of their own for a second visit of a checkpoint, or a second cluster's answers. */
static sym_binding renaming(uf_unfolder *u, sym_ref formula, const uf_footprint *twice)
{
    sym_refs variables = {0};
    uf_collect_variables(u, formula, &variables);
    if (twice && twice->epoch)
        uf_collect_rounds(u, twice->epoch, &variables);
    if (twice && twice->any_tile)
        uf_collect_variables(u, twice->any_tile, &variables);
    sym_ref *from = tirx_arena_copy(u->arena, variables.items, variables.count * sizeof *from);
    sym_ref *to = TIRX_ARENA_NEW(u->arena, sym_ref, variables.count);
    TIRX_EACH (i, variables)
        to[i] = sym_var(u->ctx, "again", from[i]->low, from[i]->high);
    free(variables.items);
    return (sym_binding){from, to, variables.count};
}

/* That the two conflict, where `other` is the second's cluster. */
static sym_ref race_between(uf_unfolder *u, const uf_footprint *a, uf_kind of_a, const uf_footprint *b, uf_kind of_b,
                            pv_instance *other)
{
    sym_ctx *ctx = u->ctx;
    pv_terms coordinates = pv_context(u->m, 1);
    pv_bind_fresh(ctx, other, &coordinates);
    place first = some_place(u, a), second = a->view == b->view ? first : some_place(u, b);
    sym_ref has_second = covers(u, b, of_b, second.at), is_other = u->all->at[0];
    sym_ref tile = a->tile ? sym_var(ctx, "tile", 0, SYM_INFINITY) : NULL;
    has_second = tile ? sym_and(ctx, has_second, sym_eq(ctx, tile, b->tile)) : has_second;
    sym_binding renamed = {0};
    if (u->generalized.count || u->tickets.count) {
        renamed = renaming(u, has_second, a == b ? a : NULL);
        has_second = sym_substitute(ctx, has_second, renamed);
    }
    if (a == b)
        is_other = a->any_tile ? sym_ne(ctx, a->any_tile, sym_substitute(ctx, a->any_tile, renamed))
                               : sym_not(ctx, pv_agree(ctx, &coordinates, NULL, other));
    if (a == b && a->epoch)
        is_other = sym_or(ctx, is_other, uf_visits_differ(u, a->epoch, renamed));
    return sym_and(ctx, first.is_inside, second.is_inside, covers(u, a, of_a, first.at), pv_at(ctx, other, has_second),
                   sym_between(ctx, 1 - first.bytes, sym_sub(ctx, first.offset, second.offset), second.bytes - 1),
                   is_other, tile ? sym_eq(ctx, tile, a->tile) : u->all->at[0]);
}

static bool ask_about(uf_unfolder *u, const uf_footprint *a, const uf_piece *of_a, const uf_footprint *b,
                      const uf_piece *of_b, bool defers)
{
    pv_instance *other = TIRX_ARENA_NEW(u->arena, pv_instance, 1);
    sym_ref race = race_between(u, a, of_a->kind, b, of_b->kind, other);
    if (!defers)
        return uf_is_refuted(u, race, SYM_THOROUGH);
    const char *claim = tirx_arena_printf(u->arena, "these accesses to `%s` never meet", a->storage->root->name);
    pv_suspect suspect = uf_suspect_at(u, TIRX_RULE_DATA_RACE, of_a->by, race, claim);
    suspect.other = uf_suspect_at(u, TIRX_RULE_DATA_RACE, of_b->by, race, claim).place;
    suspect.other_at = other;
    TIRX_ARENA_PUSH(u->arena, u->result->questions, suspect);
    return true;
}

typedef TIRX_VEC(const uf_piece *) piece_list;

static piece_list one_of_each_kind(uf_unfolder *u, const uf_footprint *footprint)
{
    piece_list kinds = {0};
    TIRX_EACH (i, footprint->pieces) {
        bool is_new = true;
        TIRX_EACH (j, kinds)
            is_new &= !is_kind(kinds.items[j]->kind, footprint->pieces.items[i].kind);
        if (is_new)
            TIRX_ARENA_PUSH(u->arena, kinds, &footprint->pieces.items[i]);
    }
    return kinds;
}

bool uf_compare_footprints(uf_unfolder *u, uf_footprints all, bool defers)
{
    size_t asked = 0;
    bool goes_on = true;
    piece_list *kinds = TIRX_ARENA_NEW(u->arena, piece_list, all.count);
    for (size_t i = 0; i < all.count && goes_on; i++) {
        kinds[i] = one_of_each_kind(u, all.items[i]);
        for (size_t j = 0; j <= i; j++)
            for (size_t k = 0; k < kinds[i].count * kinds[j].count && goes_on; k++) {
                const uf_piece *a = kinds[i].items[k / kinds[j].count], *b = kinds[j].items[k % kinds[j].count];
                if (!uf_conflict(a->kind, b->kind))
                    continue;
                u->at = a->by;
                goes_on = ++asked <= MAX_PAIRS && ask_about(u, all.items[i], a, all.items[j], b, defers);
            }
    }
    return goes_on;
}

/* The checker works out what a raw pointer needs from its accesses. As reads they race with nothing. */
static void add_needs(uf_unfolder *u, const uf_footprint *footprint)
{
    TIRX_EACH (i, footprint->pieces) {
        const uf_piece *piece = &footprint->pieces.items[i];
        if (i + 1 == footprint->pieces.count || piece[1].guard != piece->guard || !is_kind(piece[1].kind, piece->kind))
            uf_add_need(u, footprint->storage->root, piece->by, piece->guard,
                        sym_offset(u->ctx, footprint->bases[0], piece->starts[0] + piece->extents[0] - 1));
    }
}

void uf_add_need(uf_unfolder *u, pv_root *root, const uf_instruction *by, sym_ref guard, sym_ref last_byte)
{
    pv_access *access = TIRX_ARENA_NEW(u->arena, pv_access, 1);
    *access = (pv_access){.place = *uf_suspect_at(u, TIRX_RULE_OUT_OF_BOUNDS, by, NULL, NULL).place,
                          .root = root,
                          .offset = last_byte,
                          .dtype = TIRX_DTYPE(UINT, 8),
                          .in_bounds = u->all->at[0]};
    access->place.guard = guard;
    access->place.order = u->m->order++;
    root->narrowest = 1;
    TIRX_ARENA_PUSH(u->arena, root->accesses, access);
}

static bool is_row_after(const uf_piece *piece, const uf_piece *next)
{
    uf_piece moved = *piece;
    moved.starts[1] += moved.extents[1];
    moved.extents[1] = next->extents[1];
    return is_kind(piece->kind, next->kind) && memcmp(moved.starts, next->starts, sizeof moved.starts) == 0 &&
           memcmp(moved.extents, next->extents, sizeof moved.extents) == 0;
}

/* The footprint under only its paths and the facts that all of its pieces share, so that they join into few. */
static uf_footprint *coarsened(uf_unfolder *u, const uf_footprint *footprint)
{
    uf_footprint *made = tirx_arena_copy(u->arena, footprint, sizeof *footprint);
    uf_piece *pieces = tirx_arena_copy(u->arena, made->pieces.items, made->pieces.count * sizeof *pieces);
    sym_ref shared = made->pieces.count ? pieces->guard : NULL;
    sym_refs paths = {0};
    TIRX_EACH (i, made->pieces) {
        if (i && pieces[i].guard != pieces[i - 1].guard)
            shared = pv_conjuncts_beyond(u->ctx, shared, pv_conjuncts_beyond(u->ctx, shared, pieces[i].guard));
        if (!i || pieces[i].path != pieces[i - 1].path)
            TIRX_PUSH(paths, pieces[i].path);
    }
    shared = shared ? sym_and(u->ctx, shared, sym_any(u->ctx, paths.items, paths.count)) : NULL;
    free(paths.items);
    TIRX_EACH (i, made->pieces)
        pieces[i].guard = shared;
    made->pieces.items = pieces;
    uf_merge_pieces(made);
    size_t kept = 0;
    TIRX_EACH (i, made->pieces) {
        if (kept && made->rank > 1 && is_row_after(&pieces[kept - 1], &pieces[i]))
            pieces[kept - 1].extents[1] += pieces[i].extents[1];
        else
            pieces[kept++] = pieces[i];
    }
    made->pieces.count = kept;
    return made;
}

static bool are_apart_when_coarsened(uf_unfolder *u, uf_footprints footprints)
{
    uf_footprints coarse = {0};
    size_t before = 0, after = 0;
    TIRX_EACH (i, footprints) {
        TIRX_ARENA_PUSH(u->arena, coarse, coarsened(u, footprints.items[i]));
        before += footprints.items[i]->pieces.count;
        after += coarse.items[i]->pieces.count;
    }
    return before >= LEAST_GAIN * after && (uf_are_tiles_apart(u, coarse) || uf_compare_footprints(u, coarse, false));
}

void uf_check_footprints(uf_unfolder *u)
{
    TIRX_EACH (i, u->program.storages) {
        const uf_storage *storage = u->program.storages.items[i];
        uf_footprints own = {0};
        for (size_t j = 0; storage->root->space == PV_GLOBAL && j < u->footprints.count; j++) {
            uf_footprint *footprint = u->footprints.items[j];
            if (footprint->storage != storage)
                continue;
            uf_merge_pieces(footprint);
            TIRX_ARENA_PUSH(u->arena, own, footprint);
            if (!storage->root->bytes && !footprint->view)
                add_needs(u, footprint);
        }
        if (own.count && storage->is_written && !uf_has_stopped(u) && !uf_paint_apart(u, own.items, own.count) &&
            !are_apart_when_coarsened(u, own) && !uf_are_tiles_apart(u, own) && !uf_compare_footprints(u, own, true))
            uf_refuse(u, "this memory is accessed in too many patterns for each two to be compared");
    }
}
