/* Starting isl, and passing numbers to and from it. */
#ifndef SYM_ISL_SUPPORT_H
#define SYM_ISL_SUPPORT_H

#include "internal.h"

#include <isl/ctx.h>
#include <isl/mat.h>
#include <isl/val.h>

/* The context's isl, with errors cleared and a fresh allowance of `operations`. Past that, calls return NULL. */
isl_ctx *sym_isl_begin(sym_ctx *ctx, unsigned long operations);
/* Sets one element. Takes and gives the matrix. */
isl_mat *sym_isl_set(isl_mat *matrix, size_t row, size_t column, sym_int value);
isl_mat *sym_isl_zeros(isl_ctx *isl, size_t rows, size_t columns);
/* Takes `value`. False if it is NULL, no integer, or too large. */
bool sym_isl_integer(isl_val *value, sym_int *result);

#endif
