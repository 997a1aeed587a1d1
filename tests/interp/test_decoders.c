/* The interpreter and the prover decode descriptors apart. On random ones, they must find the same footprints. */
#include "../../verifier/interp/cores.h"
#include "../../verifier/prover/model/descriptors.h"
#include "../faults/dice.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

enum { TRIALS = 6000, CHUNKS = 1 << 14 };

typedef struct {
    bool has[CHUNKS];
} footprint;

static void add_run(footprint *found, const pv_matrix *runs, int level, int64_t address)
{
    for (int i = 0; level < PV_MATRIX_LEVELS && i < runs->levels[level].count; i++)
        add_run(found, runs, level + 1, address + (int64_t)i * runs->levels[level].stride);
    for (int64_t at = address; level == PV_MATRIX_LEVELS && at < address + runs->bytes; at += CHUNK_BYTES)
        found->has[at / CHUNK_BYTES ^ (runs->swizzle ? at / 128 % (runs->swizzle / CHUNK_BYTES) : 0)] = true;
}

static void compare_matrix(const pv_matrix *runs, uint64_t descriptor, bool is_wgmma, factor_format format, int rows,
                           int depth_bytes)
{
    static footprint proved, run;
    root pool = {.start = 1024};
    matrix own = {
        .start = {&pool, (int64_t)(descriptor & 0xFF) * CHUNK_BYTES}, .format = format, .depth_bytes = depth_bytes};
    memset(&proved, 0, sizeof proved);
    memset(&run, 0, sizeof run);
    assert_null(interp_decode_matrix(descriptor, is_wgmma, &own));
    add_run(&proved, runs, 0, pool.start + own.start.offset);
    int size = format.bits / 8;
    for (int row = 0; row < rows; row += format.is_transposed ? CHUNK_BYTES / size : 1)
        for (int along = 0; along < depth_bytes; along += format.is_transposed ? size : CHUNK_BYTES)
            run.has[(pool.start + interp_find_chunk(&own, row, along).offset) / CHUNK_BYTES] = true;
    assert_int_equal(memcmp(&proved, &run, sizeof run), 0);
}

static uint64_t draw_matrix(uint64_t *d)
{
    uint64_t start = dice_below(d, 256), leading = dice_below(d, 256), stride = dice_below(d, 256);
    return start | leading << 16 | stride << 32 | UINT64_C(1) << 46 | (uint64_t)dice_below(d, 4) << 62;
}

static const struct {
    const char *modifiers;
    core_operands how;
    uint32_t types;
} spellings[] = {
    {"kind::f16", {.kind = KIND_F16}, 0x10},
    {"ws.kind::f16", {.kind = KIND_F16, .is_stationary = true}, 0x490},
    {"kind::tf32", {.kind = KIND_TF32}, 0x910},
    {"kind::i8", {.kind = KIND_I8}, 0x20},
    {"kind::f8f6f4", {.kind = KIND_F8F6F4}, 0x10},
    {"kind::f8f6f4", {.kind = KIND_F8F6F4}, 0x20000010},
    {"kind::mxf8f6f4.block_scale.scale_vec::1X", {.kind = KIND_MXF8F6F4, .has_scales = true, .scale_count = 1}, 0},
    {"kind::mxf8f6f4.block_scale.block32", {.kind = KIND_MXF8F6F4, .has_scales = true, .scale_block = 32}, 0x80000000},
    {"kind::mxf4.block_scale.block32", {.kind = KIND_MXF4, .has_scales = true, .scale_block = 32}, 0x480},
    {"kind::mxf4.block_scale.block32", {.kind = KIND_MXF4, .has_scales = true, .scale_block = 32}, 0x80000480},
    {"kind::mxf4nvf4.block_scale.block16", {.kind = KIND_MXF4NVF4, .has_scales = true, .scale_block = 16}, 0x80000480},
    {"kind::mxf4nvf4.block_scale.block16", {.kind = KIND_MXF4NVF4, .has_scales = true, .scale_block = 16}, 0x488},
};

static void compare_product(const pv_described *given, const pv_operands *proved, const core_operands *how)
{
    product shape;
    assert_null(interp_decode_product(how, given->instruction, true, &shape));
    assert_int_equal(proved->d.lanes, shape.is_thin ? BAND : WARP_SIZE);
    assert_int_equal(proved->d.columns, shape.columns / shape.folds);
    compare_matrix(&proved->a, given->a, false, shape.formats[0], shape.rows, shape.depth_bytes);
    compare_matrix(&proved->b, given->b, false, shape.formats[1], shape.columns / (how->is_pair ? 2 : 1),
                   shape.depth_bytes);
    for (int side = 0; how->has_scales && side < 2; side++)
        assert_int_equal(
            proved->scales[side].columns,
            1 + interp_scale_column(&shape, side, (side ? shape.columns : shape.rows) - 1, shape.scale_count - 1));
}

static void test_products(void **state)
{
    (void)state;
    uint64_t d = 17;
    int compared[TIRX_COUNT(spellings)] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t which = (size_t)trial % TIRX_COUNT(spellings);
        core_operands how = spellings[which].how;
        how.left.is_shared = true;
        how.is_pair = dice_below(&d, 2);
        pv_described given = {.modifiers = spellings[which].modifiers, .is_pair = how.is_pair};
        given.a = draw_matrix(&d);
        given.b = draw_matrix(&d);
        given.instruction =
            spellings[which].types | (how.has_scales ? 1U << 27 << dice_below(&d, 2) : 1U << 25 << dice_below(&d, 4));
        given.instruction |= (uint32_t)(1 + dice_below(&d, 32)) << 17;
        given.instruction |= how.kind < KIND_MXF4 ? (uint32_t)dice_below(&d, 4) << 15 : 0;
        given.instruction |= how.has_scales && dice_below(&d, 2) ? (uint32_t)dice_below(&d, 4) * (1 << 29 | 1 << 4) : 0;
        pv_operands proved;
        if (pv_decode_multiply(&given, &proved))
            continue;
        compare_product(&given, &proved, &how);
        compared[which]++;
    }
    for (size_t which = 0; which < TIRX_COUNT(spellings); which++)
        assert_true(compared[which] >= 5);
}

static void test_warpgroups(void **state)
{
    (void)state;
    uint64_t d = 17;
    int compared = 0;
    for (int trial = 0; trial < TRIALS / 10; trial++) {
        uint64_t descriptor = draw_matrix(&d);
        int rows = 8 + 8 * (int)dice_below(&d, 32);
        factor_format format = {.bits = 16, .is_transposed = trial % 2};
        pv_matrix runs;
        if (pv_decode_warpgroup_matrix(descriptor, rows, format.is_transposed, &runs))
            continue;
        compare_matrix(&runs, descriptor, true, format, rows, 32);
        compared++;
    }
    assert_true(compared > TRIALS / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_products), cmocka_unit_test(test_warpgroups)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
