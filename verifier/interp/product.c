/* The arithmetic of the tensor cores. Hardware does not say in which order it adds, or with how many bits. Here each
 * instruction sums in `double`, and rounds once. */
#include "cores.h"

#include <math.h>
#include <string.h>

enum { TF32_DROPPED_BITS = 13 };

static const float *table_of(machine *m, tirx_dtype dtype)
{
    float **table = &interp_bench_of(m)->decoded[dtype.code];
    if (!*table) {
        *table = interp_hold(m, sizeof(float) << dtype.bits);
        for (uint32_t bits = 0; !(bits >> dtype.bits); bits++)
            (*table)[bits] = (float)interp_decode(dtype, bits);
    }
    return *table;
}

double interp_decode_narrow(machine *m, tirx_dtype dtype, uint32_t bits)
{
    return table_of(m, dtype)[bits];
}

/* Elements that are narrower than their containers lie packed at the start of each 16 bytes. */
static uint32_t element_of(const uint8_t *row, factor_format format, int index)
{
    int bits = format.dtype.bits;
    int first = bits < format.bits ? index / CHUNK_BYTES * CHUNK_BYTES * 8 + index % CHUNK_BYTES * bits : index * bits;
    uint32_t window = 0;
    for (int byte = 0; byte * 8 < first % 8 + bits; byte++)
        window |= (uint32_t)row[first / 8 + byte] << 8 * byte;
    return bits < 32 ? window >> first % 8 & ((UINT32_C(1) << bits) - 1) : window;
}

/* Returns whether all are finite. */
static bool decode_row(machine *m, const uint8_t *row, factor_format format, int depth, double *numbers)
{
    tirx_dtype dtype = format.dtype;
    const float *table = tirx_dtype_is_float(dtype) && dtype.bits < 32 ? table_of(m, dtype) : NULL;
    bool is_finite = true;
    for (int k = 0; k < depth; k++) {
        uint32_t bits = dtype.bits == 8 ? row[k] : element_of(row, format, k);
        double number = table              ? table[bits]
                        : dtype.bits == 32 ? interp_decode(dtype, bits >> TF32_DROPPED_BITS << TF32_DROPPED_BITS)
                                           : (double)(int64_t)interp_wrap(dtype, bits);
        numbers[k] = format.is_negated ? -number : number;
        is_finite &= isfinite(number) != 0;
    }
    return is_finite;
}

void interp_decode_factor(machine *m, factor_format format, int rows, int depth_bytes, factor *out)
{
    static const uint8_t zeros[MAX_DEPTH_BYTES];
    const stored_rows *stored = &interp_bench_of(m)->stored;
    bool is_known = format.dtype.code != TIRX_VOID && !(format.is_transposed && format.dtype.bits < 8);
    out->depth = depth_bytes * 8 / format.bits;
    out->is_finite = true;
    for (int row = 0; row < rows; row++) {
        double *numbers = out->numbers + (ptrdiff_t)row * out->depth;
        out->taints[row] = interp_merge(stored->row_taints[row], is_known ? 0 : TAINT_ARBITRARY);
        out->is_zero[row] = out->taints[row] || memcmp(stored->bytes[row], zeros, (size_t)depth_bytes) == 0;
        if (out->is_zero[row])
            memset(numbers, 0, sizeof *numbers * (size_t)out->depth);
        else
            out->is_finite &= decode_row(m, stored->bytes[row], format, out->depth, numbers);
    }
}

void interp_lay_out_band(const factor *left, int first_row, left_band *band)
{
    band->is_finite = left->is_finite;
    band->is_zero = true;
    for (int row = 0; row < BAND; row++) {
        band->is_zero &= left->is_zero[first_row + row];
        for (int k = 0; k < left->depth; k++)
            band->numbers[k][row] = left->numbers[(first_row + row) * left->depth + k];
    }
}

bool interp_multiply_band(const left_band *band, const factor *right, int row, double sums[BAND])
{
    if ((band->is_finite && right->is_zero[row]) || (right->is_finite && band->is_zero))
        return false;
    const double *numbers = right->numbers + (ptrdiff_t)row * right->depth;
    double totals[BAND] = {0};
    for (int k = 0; k < right->depth; k++)
#pragma GCC unroll 16
        for (int i = 0; i < BAND; i++)
            totals[i] += band->numbers[k][i] * numbers[k];
    memcpy(sums, totals, sizeof totals);
    return true;
}

static uint32_t add_one(tirx_dtype dtype, bool saturates, uint32_t old, double sum)
{
    if (tirx_dtype_is_float(dtype))
        return (uint32_t)interp_encode(dtype, interp_decode(dtype, interp_wrap(dtype, old)) + sum);
    int64_t exact = (int32_t)old + (int64_t)sum;
    if (saturates)
        exact = exact < INT32_MIN ? INT32_MIN : exact > INT32_MAX ? INT32_MAX : exact;
    return (uint32_t)exact;
}

void interp_accumulate(tirx_dtype dtype, bool saturates, uint32_t elements[BAND], const double sums[BAND])
{
    if (dtype.code != TIRX_FLOAT || dtype.bits != 32) {
        for (int i = 0; i < BAND; i++)
            elements[i] = add_one(dtype, saturates, elements[i], sums[i]);
        return;
    }
    float singles[BAND];
    memcpy(singles, elements, sizeof singles);
    for (int i = 0; i < BAND; i++)
        singles[i] = (float)(singles[i] + sums[i]);
    memcpy(elements, singles, sizeof singles);
}
