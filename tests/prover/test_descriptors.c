/* Footprints against the PTX ISA's canonical layouts, worked out one element at a time, and against its tables. */
#include "descriptors.h"
#include "tirx/support.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { LEADING = 16384, STRIDE = 1024, SPAN = 1 << 19 };
enum { TRANSPOSE_A = 1 << 15, TRANSPOSE_B = 1 << 16 };

static uint64_t strides(void)
{
    return (uint64_t)(LEADING / 16) << 16 | (uint64_t)(STRIDE / 16) << 32 | 0x123;
}

static uint64_t descriptor(int swizzle)
{
    uint64_t mode = swizzle == 128 ? 2 : swizzle == 64 ? 4 : swizzle == 32 ? 6 : 0;
    return strides() | (uint64_t)1 << 46 | mode << 61;
}

static pv_described multiply(const char *modifiers, int m, int n, uint32_t bits, bool is_pair)
{
    return (pv_described){.modifiers = modifiers,
                          .a = descriptor(128),
                          .b = descriptor(128),
                          .instruction = (uint32_t)(m >> 4) << 24 | (uint32_t)(n >> 3) << 17 | bits,
                          .is_pair = is_pair};
}

static pv_operands decoded(pv_described operation)
{
    pv_operands operands;
    assert_null(pv_decode_multiply(&operation, &operands));
    return operands;
}

/* Before the swizzle, of the element in `row` along M or N and at `k`. */
static int canonical(int row, int k, int size, int swizzle, bool is_transposed)
{
    int t = 16 / size, width = swizzle ? swizzle / size : t;
    if (!is_transposed)
        return row % 8 * width * size + row / 8 * STRIDE + k % t * size + k / t * (swizzle ? 16 : LEADING);
    return row % width * size + row / width * (swizzle ? LEADING : STRIDE) + k % 8 * width * size +
           k / 8 * (swizzle ? STRIDE : LEADING);
}

static void expect_layout(const pv_matrix *matrix, int rows, int depth, int size, int swizzle, bool is_transposed)
{
    static unsigned char found[SPAN / 16], expected[SPAN / 16];
    memset(found, 0, sizeof found);
    memset(expected, 0, sizeof expected);
    for (int row = 0; row < rows; row++)
        for (int k = 0; k < depth / size; k++)
            expected[canonical(row, k, size, swizzle, is_transposed) / 16] = 1;
    int runs = 1;
    for (int level = 0; level < PV_MATRIX_LEVELS; level++)
        runs *= matrix->levels[level].count;
    for (int run = 0; run < runs; run++) {
        int start = 0;
        for (int level = 0, rest = run; level < PV_MATRIX_LEVELS; rest /= matrix->levels[level++].count)
            start += rest % matrix->levels[level].count * matrix->levels[level].stride;
        memset(found + start / 16, 1, (size_t)matrix->bytes / 16);
    }
    assert_int_equal(runs * matrix->bytes, rows * depth);
    assert_int_equal(matrix->swizzle, swizzle);
    assert_int_equal(memcmp(found, expected, sizeof found), 0);
}

static const int swizzles[] = {0, 32, 64, 128};

static void matrices_have_their_canonical_layouts(void **state)
{
    (void)state;
    static const char *const kinds[] = {[1] = "kind::i8", [2] = "kind::f16", [4] = "kind::tf32"};
    for (int size = 1; size <= 4; size *= 2)
        for (size_t i = 0; i < TIRX_COUNT(swizzles); i++)
            for (int form = 0; form < (size == 4 ? 2 : 4); form++)
                for (int n = 32; n <= 256; n *= 2) {
                    bool is_pair = form & 1, is_transposed = form & 2;
                    pv_described operation =
                        multiply(kinds[size], 128, n, is_transposed ? TRANSPOSE_A | TRANSPOSE_B : 0, is_pair);
                    operation.a = operation.b = descriptor(swizzles[i]);
                    pv_operands operands = decoded(operation);
                    expect_layout(&operands.a, 128 >> is_pair, 32, size, swizzles[i], is_transposed);
                    expect_layout(&operands.b, n >> is_pair, 32, size, swizzles[i], is_transposed);
                }
}

static void warpgroups_number_their_swizzles_otherwise(void **state)
{
    (void)state;
    for (uint64_t mode = 0; mode < 4; mode++)
        for (int is_transposed = 0; is_transposed < 2; is_transposed++) {
            pv_matrix matrix;
            assert_null(pv_decode_warpgroup_matrix(strides() | mode << 62, 192, is_transposed, &matrix));
            expect_layout(&matrix, 192, 32, 2, mode ? 256 >> mode : 0, is_transposed);
        }
}

static void accumulators_follow_the_data_paths(void **state)
{
    (void)state;
    static const struct {
        const char *modifiers;
        int m, blocks, lanes, columns;
    } paths[] = {{"kind::f16", 256, 2, 32, 128},    {"kind::f16", 128, 2, 32, 64},   {"kind::f16", 128, 1, 32, 128},
                 {"ws.kind::f16", 128, 1, 32, 128}, {"ws.kind::f16", 64, 1, 32, 64}, {"kind::f16", 64, 1, 16, 128},
                 {"ws.kind::f16", 32, 1, 32, 32}};
    for (size_t i = 0; i < TIRX_COUNT(paths); i++) {
        pv_described operation = multiply(paths[i].modifiers, paths[i].m, 128, 0, paths[i].blocks == 2);
        operation.has_a_in_tensor_memory = true;
        pv_operands operands = decoded(operation);
        assert_int_equal(operands.d.lanes, paths[i].lanes);
        assert_int_equal(operands.d.columns, paths[i].columns);
        assert_int_equal(operands.a_patch.lanes, paths[i].lanes);
        assert_int_equal(operands.a_patch.columns, 8);
        assert_int_equal(operands.a.bytes + operands.scales[0].columns + operands.scales[1].columns, 0);
    }
}

static void longer_rows_have_more_scales(void **state)
{
    (void)state;
    static const struct {
        const char *modifiers;
        int n;
        uint32_t bits;
        int depth, of_a, of_b;
    } forms[] = {
        {"kind::f8f6f4", 256, 1U << 29, 64, 0, 0},
        {"kind::mxf8f6f4.block_scale", 16, 3U << 29 | 3U << 4, 32, 4, 1},
        {"kind::mxf8f6f4.block_scale.block32", 192, 1U << 31 | 2U << 4, 64, 4, 6},
        {"kind::mxf4.block_scale.scale_vec::2X", 128, 2U << 29, 32, 4, 4},
        {"kind::mxf4nvf4.block_scale.scale_vec::4X", 256, 0, 32, 4, 8},
        {"kind::mxf4nvf4.block_scale.block16", 256, 1U << 31 | 2U << 29 | 2U << 4, 48, 8, 16},
        {"kind::mxf4.block_scale.block32", 128, 1U << 31 | 1U << 29 | 2U << 4, 48, 4, 8},
        {"kind::mxf4nvf4.block_scale.block16", 192, 1U << 3 | 1U << 12, 64, 8, 14},
    };
    for (size_t i = 0; i < TIRX_COUNT(forms); i++) {
        pv_operands operands = decoded(multiply(forms[i].modifiers, 256, forms[i].n, forms[i].bits, true));
        expect_layout(&operands.b, forms[i].n / 2, forms[i].depth, 1, 128, false);
        assert_int_equal(operands.scales[0].columns, forms[i].of_a);
        assert_int_equal(operands.scales[1].columns, forms[i].of_b);
    }
}

static void copies_fill_all_lanes(void **state)
{
    (void)state;
    static const struct {
        const char *modifiers;
        int rows, depth;
    } shapes[] = {{"128x256b", 128, 32},
                  {"128x128b.b8x16.b6x16_p32", 128, 16},
                  {"64x128b.warpx2::02_13", 64, 16},
                  {"32x128b.warpx4", 32, 16}};
    pv_operands operands;
    for (size_t i = 0; i < TIRX_COUNT(shapes); i++)
        for (size_t j = 0; j < TIRX_COUNT(swizzles); j++) {
            assert_null(pv_decode_copy(&(pv_described){.modifiers = shapes[i].modifiers, .b = descriptor(swizzles[j])},
                                       &operands));
            expect_layout(&operands.b, shapes[i].rows, shapes[i].depth, 1, swizzles[j], false);
            assert_int_equal(operands.d.lanes * 4 * operands.d.columns * 4, 128 * shapes[i].depth);
        }
    assert_non_null(pv_decode_copy(&(pv_described){.modifiers = "4x256b", .b = descriptor(0)}, &operands));
}

static void expect_refusal(pv_described operation, uint64_t flipped, const char *words)
{
    pv_operands operands;
    operation.b ^= flipped;
    const char *refusal = pv_decode_multiply(&operation, &operands);
    assert_true(refusal && strstr(refusal, words));
}

static void what_is_not_established_is_refused(void **state)
{
    (void)state;
    pv_described plain = multiply("kind::f16", 128, 64, 0, false);
    expect_refusal(plain, (uint64_t)1 << 49, "base offset");
    expect_refusal(plain, (uint64_t)1 << 46, "reserved");
    expect_refusal(plain, (uint64_t)1 << 61, "reserved");
    expect_refusal(plain, (uint64_t)3 << 61, "32 bytes together");
    expect_refusal(plain, (uint64_t)1 << 52, "absolute");
    expect_refusal(multiply("kind::f1", 128, 64, 0, false), 0, "kind");
    expect_refusal(multiply("kind::f16", 128, 64, 1 << 2, false), 0, "sparse");
    expect_refusal(multiply("kind::f16", 128, 64, 1 << 29, false), 0, "reserved");
    expect_refusal(multiply("kind::f16", 256, 64, 0, false), 0, "shape");
    expect_refusal(multiply("kind::f16", 256, 8, 0, true), 0, "shape");
    expect_refusal(multiply("kind::f16", 128, 0, 0, false), 0, "shape");
    expect_refusal(multiply("kind::f16", 128, 96, TRANSPOSE_B, false), 0, "within a repeat");
    expect_refusal(multiply("kind::tf32", 128, 64, TRANSPOSE_B, false), 0, "32 bytes together");
    expect_refusal(multiply("kind::f8f6f4", 128, 64, 1 << 29, false), (uint64_t)1 << 63, "longer rows");
    expect_refusal(multiply("kind::mxf4nvf4.block_scale", 128, 64, 0, false), 0, "how many scales");
    expect_refusal(multiply("kind::mxf4.block_scale", 128, 64, 1 << 4, false), 0, "misaligned");
    expect_refusal(multiply("kind::mxf4.block_scale", 128, 64, 0, true), 0, "M = 128");
    plain.b |= (uint64_t)1 << 52;
    plain.follows_spills = true;
    assert_true(decoded(plain).b.spills && !decoded(plain).a.spills);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matrices_have_their_canonical_layouts),
        cmocka_unit_test(warpgroups_number_their_swizzles_otherwise),
        cmocka_unit_test(accumulators_follow_the_data_paths),
        cmocka_unit_test(longer_rows_have_more_scales),
        cmocka_unit_test(copies_fill_all_lanes),
        cmocka_unit_test(what_is_not_established_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
