/* What a cluster touches of global memory. Accesses whose places differ by constants form one footprint, within which
 * the shadow checks their order. Different footprints, and those of different clusters, must not conflict at all. */
#ifndef PROVER_UNFOLD_FOOTPRINTS_H
#define PROVER_UNFOLD_FOOTPRINTS_H

#include "unfolder.h"

enum { UF_MAX_AXES = 5 };

/* Two accesses conflict unless both only read, or both are atomics of one kind. */
typedef struct {
    bool writes;
    int atomicity; /* 0, or the same for those that are atomic together. */
} uf_kind;

typedef struct {
    const uf_instruction *by;
    sym_ref guard, path; /* The second is a part of the first. */
    uf_kind kind;
    int64_t starts[UF_MAX_AXES], extents[UF_MAX_AXES]; /* Like the bases, these start with the innermost axis. */
} uf_piece;

typedef struct uf_footprint {
    const uf_storage *storage;
    const struct uf_checkpoint *epoch; /* If not NULL, a cluster may have one such footprint for each visit of that. */
    const pv_view *view;               /* Of boxes. Without it there is one axis, of bytes. */
    size_t rank;
    sym_ref bases[UF_MAX_AXES];
    TIRX_VEC(uf_piece)
    pieces;        /* Of all paths. Work that is taken over counts as that of the cluster that it was for. */
    size_t merged; /* How many there were after they were last merged. */

    sym_ref
        any_tile; /* If not NULL, it stands for one footprint for each value of this variable, of whichever cluster. */
    sym_ref tile; /* If not NULL, it meets only those with the same value of this, from whose bases its own count. */
} uf_footprint;

typedef TIRX_VEC(uf_footprint *) uf_footprints;

static inline bool uf_conflict(uf_kind a, uf_kind b)
{
    return (a.writes || b.writes) && (!a.atomicity || a.atomicity != b.atomicity);
}

/* Sorts the pieces, and joins those that are neighbours along the last axis. */
void uf_merge_pieces(uf_footprint *footprint);
/* rows.c: the storage as rows of bytes, with the row and the column of `offset` in `starts`. NULL unless the bytes
 * lie within that row under the guard. */
const pv_view *uf_find_row(uf_unfolder *u, const uf_storage *storage, sym_ref guard, sym_ref offset, int64_t bytes,
                           sym_ref starts[2]);
/* painting.c: whether going through all clusters shows that these footprints, all of one storage, do not conflict. */
bool uf_paint_apart(uf_unfolder *u, uf_footprint *const *footprints, size_t count);

/* tiles.c: the same by the numbers of their tiles. */
bool uf_are_tiles_apart(uf_unfolder *u, uf_footprints footprints);
/* separation.c: the same by comparing each two. With `defers`, the questions are left to the checker. */
bool uf_compare_footprints(uf_unfolder *u, uf_footprints all, bool defers);

#endif
