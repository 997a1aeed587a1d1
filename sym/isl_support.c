#include "isl_support.h"

#include <isl/options.h>

isl_ctx *sym_isl_begin(sym_ctx *ctx, unsigned long operations)
{
    if (!ctx->isl) {
        ctx->isl = isl_ctx_alloc();
        if (!ctx->isl)
            return NULL;
        isl_options_set_on_error(ctx->isl, ISL_ON_ERROR_CONTINUE);
    }
    isl_ctx_reset_error(ctx->isl);
    isl_ctx_reset_operations(ctx->isl);
    isl_ctx_set_max_operations(ctx->isl, operations);
    return ctx->isl;
}

void sym_isl_free(sym_ctx *ctx)
{
    if (ctx->isl)
        isl_ctx_free(ctx->isl);
    ctx->isl = NULL;
}

isl_mat *sym_isl_set(isl_mat *matrix, size_t row, size_t column, sym_int value)
{
    if (!matrix || value == (int)value)
        return isl_mat_set_element_si(matrix, (int)row, (int)column, (int)value);
    uint64_t chunks[] = {(uint64_t)sym_magnitude(value), (uint64_t)(sym_magnitude(value) >> 64)};
    isl_val *magnitude = isl_val_int_from_chunks(isl_mat_get_ctx(matrix), 2, sizeof chunks[0], chunks);
    return isl_mat_set_element_val(matrix, (int)row, (int)column, value < 0 ? isl_val_neg(magnitude) : magnitude);
}

isl_mat *sym_isl_zeros(isl_ctx *isl, size_t rows, size_t columns)
{
    return isl_mat_add_zero_rows(isl_mat_alloc(isl, 0, (unsigned)columns), (unsigned)rows);
}

bool sym_isl_integer(isl_val *value, sym_int *result)
{
    uint64_t chunks[2] = {0, 0};
    bool fits = isl_val_is_int(value) == isl_bool_true && isl_val_n_abs_num_chunks(value, sizeof chunks[0]) <= 2 &&
                isl_val_get_abs_num_chunks(value, sizeof chunks[0], chunks) == isl_stat_ok && chunks[1] >> 56 == 0;
    if (fits)
        *result = ((sym_int)chunks[1] << 64 | chunks[0]) * (isl_val_is_neg(value) == isl_bool_true ? -1 : 1);
    isl_val_free(value);
    return fits;
}
