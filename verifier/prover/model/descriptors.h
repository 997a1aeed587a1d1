/* The memory that a tensor core touches, decoded from the descriptors of its matrices and of its instruction. */
#ifndef PROVER_DESCRIPTORS_H
#define PROVER_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>

enum { PV_MATRIX_LEVELS = 4 };

/* Runs of `bytes`, a multiple of 16, that start at the matrix's start plus one multiple of each level's stride. Those
 * addresses are then swizzled: bits 4 and up are XORed with bits 7 and up, as many as `swizzle / 16` has below it. */
typedef struct {
    int bytes;
    struct {
        int count, stride;
    } levels[PV_MATRIX_LEVELS]; /* An unused one has the count 1. */
    int swizzle;                /* 0, 32, 64 or 128. */
} pv_matrix;

/* `columns` from the operand's address, in `lanes` of each quarter of 32 lanes from the address's own lane on. It is
 * zeroed for an operand that is not in tensor memory. */
typedef struct {
    int lanes, columns;
} pv_patch;

/* What one block of the pair has of each operand. A copy has a source `b` and a target `d`. */
typedef struct {
    pv_matrix a, b;
    pv_patch d, a_patch, scales[2];
} pv_operands;

typedef struct {
    const char *modifiers; /* The call's attribute. */
    uint64_t a, b;         /* The matrix descriptors, of which the starts are ignored. */
    uint32_t instruction;
    bool is_pair, has_a_in_tensor_memory;
} pv_described;

/* For TIRX_OP_TMEM_MULTIPLY and TIRX_OP_TMEM_COPY. Each returns why the operation is not modelled, or NULL. */
const char *pv_decode_multiply(const pv_described *operation, pv_operands *operands);
const char *pv_decode_copy(const pv_described *operation, pv_operands *operands);

#endif
