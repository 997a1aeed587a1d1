/* Where the grid is fixed and the addresses depend on the cluster's index alone, no solver is needed: each footprint of
 * each cluster is tried against a map of the bytes that those before it have touched. */
#include "footprints.h"

#include <stdlib.h>

enum { PAGE_BYTES = 1 << 15, WORD_BYTES = 64, MAX_KINDS = 8, MAX_CLUSTERS = 1 << 20 };
#define MAX_EFFORT UINT64_C(400000000)
#define FARTHEST ((sym_int)1 << 40)

/* A bit for each byte. */
typedef struct {
    uf_kind kind;
    tirx_map pages;
    int64_t last_number;
    uint64_t *last_page;
} layer;

typedef struct {
    uf_unfolder *u;
    tirx_arena arena;
    layer layers[MAX_KINDS];
    size_t count;
    uint64_t effort;
    bool is_painting; /* Else it is testing. */
    bool has_failed;
} canvas;

static uint64_t *word_at(canvas *c, layer *l, int64_t byte)
{
    int64_t number = byte / PAGE_BYTES;
    if (!l->last_page || l->last_number != number) {
        sym_ref key = sym_const(c->u->ctx, number);
        l->last_number = number;
        l->last_page = tirx_map_get(&l->pages, key);
        if (!l->last_page) {
            l->last_page = TIRX_ARENA_NEW(&c->arena, uint64_t, PAGE_BYTES / WORD_BYTES);
            tirx_map_put(&l->pages, key, l->last_page);
            c->effort += PAGE_BYTES / WORD_BYTES * 4;
        }
    }
    return &l->last_page[byte % PAGE_BYTES / WORD_BYTES];
}

static void cover(canvas *c, layer *l, int64_t start, int64_t end)
{
    for (int64_t next = 0; start < end; start = next, c->effort++) {
        next = (start / WORD_BYTES + 1) * WORD_BYTES;
        next = next < end ? next : end;
        uint64_t bits = ~UINT64_C(0) >> (WORD_BYTES - (next - start)) << start % WORD_BYTES;
        uint64_t *word = word_at(c, l, start);
        c->has_failed |= !c->is_painting && *word & bits;
        *word |= c->is_painting ? bits : 0;
    }
}

static bool is_for(const canvas *c, const layer *l, uf_kind kind)
{
    return c->is_painting ? l->kind.writes == kind.writes && l->kind.atomicity == kind.atomicity
                          : uf_conflict(l->kind, kind);
}

/* A negative offset is refuted apart, so a piece that has one is there only because its guard was weakened. */
static void cover_range(canvas *c, uf_kind kind, sym_int start, sym_int end)
{
    c->has_failed |= end > FARTHEST || c->effort > MAX_EFFORT;
    bool has_layer = !c->is_painting;
    for (size_t i = 0; i < c->count; i++)
        has_layer |= is_for(c, &c->layers[i], kind);
    c->has_failed |= !has_layer && c->count == MAX_KINDS;
    if (!has_layer && !c->has_failed)
        c->layers[c->count++].kind = kind;
    for (size_t i = 0; i < c->count && !c->has_failed && end > 0; i++)
        if (is_for(c, &c->layers[i], kind))
            cover(c, &c->layers[i], start < 0 ? 0 : (int64_t)start, (int64_t)end);
}

/* The extents and strides of a footprint's axes, innermost first, and where they start. All in bytes. */
typedef struct {
    sym_int extents[UF_MAX_AXES], strides[UF_MAX_AXES], start;
    sym_program *program; /* From the cluster's index to the bases, and then each different guard. */
    sym_int *values;
} geometry;

static void cover_box(canvas *c, const geometry *g, const uf_piece *piece, size_t axis, sym_int offset)
{
    sym_int first = g->values[axis] + piece->starts[axis], end = first + piece->extents[axis];
    first = first < 0 ? 0 : first;
    end = end > g->extents[axis] ? g->extents[axis] : end;
    if (!axis && first < end)
        cover_range(c, piece->kind, offset + first * g->strides[0], offset + end * g->strides[0]);
    for (sym_int i = first; axis && i < end && !c->has_failed; i++)
        cover_box(c, g, piece, axis - 1, offset + i * g->strides[axis]);
}

static void cover_footprint(canvas *c, const uf_footprint *footprint, const geometry *g)
{
    const sym_int *guard = g->values + footprint->rank;
    for (size_t i = 0; i < footprint->pieces.count && !c->has_failed; i++, c->effort++) {
        const uf_piece *piece = &footprint->pieces.items[i];
        guard += i && piece->guard != piece[-1].guard;
        if (*guard)
            cover_box(c, g, piece, footprint->rank - 1, g->start);
    }
    c->has_failed |= c->effort > MAX_EFFORT;
}

static bool read_axes(sym_ctx *ctx, const uf_footprint *footprint, geometry *g)
{
    const pv_view *view = footprint->view;
    g->extents[0] = SYM_INFINITY;
    g->strides[0] = 1;
    if (!view)
        return true;
    sym_ref strides[UF_MAX_AXES], start = uf_strides_of(ctx, view, strides);
    bool is_fixed = start && sym_is_const(start);
    for (size_t axis = 0; is_fixed && axis < view->rank; axis++) {
        sym_ref extent = view->shape[view->rank - 1 - axis], stride = strides[view->rank - 1 - axis];
        is_fixed = sym_is_const(extent) && sym_is_const(stride);
        g->extents[axis] = extent->constant;
        g->strides[axis] = stride->constant;
    }
    g->start = is_fixed ? start->constant : 0;
    return is_fixed && g->strides[0] == tirx_dtype_bytes(view->dtype);
}

/* Without what it says of anything but the cluster's index. */
static sym_ref weakened(uf_unfolder *u, const pv_terms *inputs, sym_ref guard)
{
    sym_ref kept = u->all->at[0];
    sym_list conjuncts = sym_conjuncts(guard);
    TIRX_EACH (i, conjuncts) {
        void **known = UF_REMEMBER(u, &u->program, conjuncts.items[i]);
        if (!*known)
            *known =
                (void *)(sym_compile(u->ctx, inputs->items, inputs->count, &conjuncts.items[i], 1) ? conjuncts.items[i]
                                                                                                   : u->all->at[0]);
        kept = sym_and(u->ctx, kept, *known);
    }
    return kept;
}

static bool prepare(canvas *c, const pv_terms *inputs, uf_footprint *footprint, geometry *g)
{
    uf_unfolder *u = c->u;
    TIRX_EACH (i, footprint->pieces)
        footprint->pieces.items[i].guard = weakened(u, inputs, footprint->pieces.items[i].guard);
    uf_merge_pieces(footprint);
    sym_refs outputs = {0};
    for (size_t axis = 0; axis < footprint->rank; axis++)
        TIRX_ARENA_PUSH(&c->arena, outputs, footprint->bases[axis]);
    TIRX_EACH (i, footprint->pieces)
        if (!i || footprint->pieces.items[i].guard != footprint->pieces.items[i - 1].guard)
            TIRX_ARENA_PUSH(&c->arena, outputs, footprint->pieces.items[i].guard);
    g->program = sym_compile(u->ctx, inputs->items, inputs->count, outputs.items, outputs.count);
    g->values = TIRX_ARENA_NEW(&c->arena, sym_int, outputs.count);
    return g->program && !footprint->epoch && read_axes(u->ctx, footprint, g);
}

bool uf_paint_apart(uf_unfolder *u, uf_footprint *const *footprints, size_t count)
{
    pv_terms inputs = {0};
    sym_int clusters = 1;
    for (int axis = 0; axis < 3; axis++) {
        pv_add_term(&inputs, u->index[axis]);
        clusters *= u->index[axis]->high + 1;
    }
    canvas c = {.u = u, .has_failed = clusters > MAX_CLUSTERS};
    uf_footprint *copies = TIRX_ARENA_NEW(&c.arena, uf_footprint, count);
    geometry *geometries = TIRX_ARENA_NEW(&c.arena, geometry, count);
    for (size_t i = 0; i < count && !c.has_failed; i++) {
        copies[i] = *footprints[i];
        copies[i].pieces.items =
            tirx_arena_copy(&c.arena, copies[i].pieces.items, copies[i].pieces.count * sizeof(uf_piece));
        c.has_failed = !prepare(&c, &inputs, &copies[i], &geometries[i]);
    }
    for (sym_int cluster = 0; cluster < clusters && !c.has_failed; cluster++) {
        sym_int index[3], rest = cluster;
        TIRX_EACH (i, inputs) {
            index[i] = rest % (inputs.items[i]->high + 1);
            rest /= inputs.items[i]->high + 1;
        }
        for (size_t i = 0; i < 2 * count && !c.has_failed; i++) {
            c.is_painting = i % 2;
            if (!c.is_painting)
                sym_run(geometries[i / 2].program, index, geometries[i / 2].values);
            cover_footprint(&c, &copies[i / 2], &geometries[i / 2]);
        }
    }
    for (size_t i = 0; i < c.count; i++)
        tirx_map_free(&c.layers[i].pages);
    tirx_arena_free(&c.arena);
    return !c.has_failed;
}
