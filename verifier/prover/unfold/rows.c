/* Where the length of a tensor's rows is a size, the places of neighbouring rows differ by no constant. As a row and a
 * column they do, and so they fall into one footprint. */
#include "footprints.h"

#define MOST_ROWS ((sym_int)1 << 62)

/* The storage as rows of bytes, whose length is a multiple of one size. NULL if its tensor has no such rows. */
static const pv_view *rows_of(uf_unfolder *u, const uf_storage *storage)
{
    void **known = UF_REMEMBER(u, &storage->root, NULL);
    const pv_view *view = storage->root->view;
    sym_ref strides[MAX_RANK], length = NULL;
    if (!*known && storage->root->bytes && view && view->rank > 1 && uf_strides_of(u->ctx, view, strides))
        for (size_t axis = 0; axis < view->rank; axis++)
            length = sym_is_const(strides[axis]) ? length : strides[axis];
    sym_linear sum = length ? sym_summands(length) : (sym_linear){0};
    if (sum.count == 1 && !sum.constant && sum.coefficients[0] > 0 && sum.atoms[0]->kind == SYM_VAR) {
        pv_view rows = {storage->root->name, storage->root, u->zeros->at[0],
                        TIRX_DTYPE(UINT, 8), .rank = 2,     .shape = {sym_const(u->ctx, MOST_ROWS), length}};
        *known = tirx_arena_copy(u->arena, &rows, sizeof rows);
    }
    *known = *known ? *known : u;
    return *known == u ? NULL : *known;
}

const pv_view *uf_find_row(uf_unfolder *u, const uf_storage *storage, sym_ref guard, sym_ref offset, int64_t bytes,
                           sym_ref starts[2])
{
    sym_ctx *ctx = u->ctx;
    const pv_view *rows = rows_of(u, storage);
    if (!rows)
        return NULL;
    sym_ref length = rows->shape[1];
    sym_linear size = sym_summands(length);
    offset = uf_settled(u, offset);
    starts[0] = sym_div_by(ctx, sym_cofactor(ctx, offset, size.atoms[0]), size.coefficients[0]);
    starts[1] = sym_sub(ctx, offset, sym_mul(ctx, starts[0], length));
    sym_ref leaves_its_row =
        sym_or(ctx, sym_lt(ctx, starts[1], u->zeros->at[0]), sym_lt(ctx, length, sym_offset(ctx, starts[1], bytes)));
    return uf_is_impossible(u, sym_and(ctx, guard, leaves_its_row)) ? rows : NULL;
}
