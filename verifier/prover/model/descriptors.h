/* The memory that a tensor core touches, decoded from the descriptors of its matrices and of its instruction. */
#ifndef PROVER_DESCRIPTORS_H
#define PROVER_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>

#define PV_WARPGROUP_RUNS_AS_ONE \
    "a warpgroup runs each `wgmma.mma_async` as one, so that the wait of one warp completes the reads of all"

enum { PV_MATRIX_LEVELS = 4 };

/* Runs of `bytes`, a multiple of 16, that start at the matrix's start plus one multiple of each level's stride. Those
 * addresses are then swizzled: bits 4 and up are XORed with bits 7 and up, as many as `swizzle / 16` has below it.
 * The padding of 4-bit and 6-bit elements counts as theirs. It is zeroed for an operand that is not in shared memory.
 */
typedef struct {
    int bytes;
    struct {
        int count, stride;
    } levels[PV_MATRIX_LEVELS]; /* Those of the rows come first, innermost first. An unused one has the count 1. */
    int swizzle;                /* 0, 32, 64 or 128. */
    /* What a run has beyond the 128 aligned bytes that the matrix starts in lies at a second start instead, with the
     * same levels. Bits 16 to 30 of the descriptor hold that shared address, divided by 16. */
    bool spills;
} pv_matrix;

/* `columns` from the operand's address, in `lanes` of each quarter of 32 lanes from the address's own lane on. It is
 * zeroed for an operand that is not in tensor memory. */
typedef struct {
    int lanes, columns;
    bool ends_short; /* Only the first 16 lanes of the last column count. */
} pv_patch;

/* What one block of the pair has of each operand. A copy has a source `b` and a target `d`. */
typedef struct {
    pv_matrix a, b;
    pv_patch d, a_patch;
    /* From the first column that is read to the last, which has gaps if K needs two groups of scales and 128 does not
     * divide N. The top two bits of these addresses are ignored. */
    pv_patch scales[2];
} pv_operands;

typedef struct {
    const char *modifiers; /* The call's attribute. */
    uint64_t a, b;         /* The matrix descriptors, of which the starts are ignored. */
    uint32_t instruction;
    bool is_pair, has_a_in_tensor_memory;
    bool follows_spills; /* Otherwise a matrix that `spills` is refused. */
} pv_described;

/* For TIRX_OP_TMEM_MULTIPLY and TIRX_OP_TMEM_COPY. Each returns why the operation is not modelled, or NULL. */
const char *pv_decode_multiply(const pv_described *operation, pv_operands *operands);
const char *pv_decode_copy(const pv_described *operation, pv_operands *operands);

/* `rows` of an operand of `wgmma`, whose descriptors have a format of their own. Only 16-bit elements are transposed.
 */
const char *pv_decode_warpgroup_matrix(uint64_t descriptor, int rows, bool is_transposed, pv_matrix *matrix);
/* N and K of "m64nNkK" in one number, or 0. Sets N. */
int pv_read_warpgroup_shape(const char *modifiers, int *columns);
/* Whether `word` is among the parts of `modifiers` between dots. */
bool pv_has_modifier(const char *modifiers, const char *word);

#endif
