/* The descriptors of matrices in shared memory and of `tcgen05.mma`, and where they put each element. */
#include "cores.h"

enum { LINE_BYTES = 128, ATOM_ROWS = 8 };

static int field_of(uint64_t descriptor, int first, int bits)
{
    return (int)(descriptor >> first & ((UINT64_C(1) << bits) - 1));
}

const char *interp_decode_matrix(uint64_t descriptor, bool is_wgmma, matrix *found)
{
    static const int swizzles[8] = {0, 128, 128, -1, 64, -1, 32, -1};
    int mode = field_of(descriptor, 61, 3) & (is_wgmma ? ~1 : ~0);
    found->leading = (int64_t)field_of(descriptor, 16, 14) * CHUNK_BYTES;
    found->stride = (int64_t)field_of(descriptor, 32, 14) * CHUNK_BYTES;
    found->base = field_of(descriptor, 49, 3);
    found->swizzle = swizzles[mode];
    found->has_wide_atoms = mode == 1;
    found->spills = !is_wgmma && field_of(descriptor, 52, 1);
    if (found->swizzle < 0 || (!is_wgmma && (field_of(descriptor, 46, 3) != 1 || field_of(descriptor, 53, 8))))
        return "this is no valid matrix descriptor";
    bool is_transposed = found->format.is_transposed;
    if (found->has_wide_atoms != (is_transposed && found->format.bits == 32) ||
        (!is_transposed && found->swizzle && found->swizzle < found->depth_bytes) ||
        (found->spills && (is_transposed || found->swizzle != LINE_BYTES || found->base)))
        return "a matrix of this type, order and swizzle is not modelled";
    return NULL;
}

/* Of byte `along` of a row, when rows are contiguous. */
static int64_t offset_in_row(const matrix *from, int row, int along)
{
    int width = from->swizzle ? from->swizzle : CHUNK_BYTES;
    int64_t offset = row / ATOM_ROWS * from->stride + (int64_t)(row % ATOM_ROWS) * width;
    if (!from->swizzle)
        return from->start.offset + offset + along / CHUNK_BYTES * from->leading + along % CHUNK_BYTES;
    int64_t beyond = ((from->start.root->start + from->start.offset) & (LINE_BYTES - 1)) + along - LINE_BYTES;
    return offset + (from->spills && beyond >= 0 ? from->spill + beyond : from->start.offset + along);
}

/* Of byte `across` of the elements at one depth, when those are contiguous. */
static int64_t offset_at_depth(const matrix *from, int depth, int across)
{
    int width = from->swizzle ? from->swizzle : CHUNK_BYTES;
    int atom = from->has_wide_atoms ? ATOM_ROWS / 2 : ATOM_ROWS;
    int64_t next_across = from->swizzle ? from->leading : from->stride;
    int64_t next_depth = from->swizzle ? from->stride : from->leading;
    return from->start.offset + across / width * next_across + across % width + depth / atom * next_depth +
           (int64_t)(depth % atom) * width;
}

static place swizzled(const matrix *from, int64_t offset)
{
    root *owner = from->start.root;
    int64_t address = owner->start + offset;
    int unit = from->has_wide_atoms ? 2 * CHUNK_BYTES : CHUNK_BYTES;
    int64_t line = from->swizzle ? ((address >> 7) - from->base) & (from->swizzle / unit - 1) : 0;
    return (place){owner, (address ^ line * unit) - owner->start};
}

place interp_find_chunk(const matrix *from, int row, int along)
{
    int size = from->format.bits / 8;
    return swizzled(from, from->format.is_transposed ? offset_at_depth(from, along / size, row * size)
                                                     : offset_in_row(from, row, along));
}

/* False if the kind has no type of this number. */
static bool decode_type(product_kind kind, int number, factor_format *format)
{
    static const tirx_dtype narrow[8] = {
        {TIRX_FLOAT8_E4M3FN, 8, 1}, {TIRX_FLOAT8_E5M2, 8, 1},   {0},
        {TIRX_FLOAT6_E2M3FN, 6, 1}, {TIRX_FLOAT6_E3M2FN, 6, 1}, {TIRX_FLOAT4_E2M1FN, 4, 1}};
    switch (kind) {
    case KIND_F16:
        *format = (factor_format){.dtype = number ? TIRX_DTYPE(BFLOAT, 16) : TIRX_DTYPE(FLOAT, 16), .bits = 16};
        return number <= 1;
    case KIND_TF32:
        *format = (factor_format){.dtype = TIRX_DTYPE(FLOAT, 32), .bits = 32};
        return number == 2;
    case KIND_I8:
        *format = (factor_format){.dtype = number ? TIRX_DTYPE(INT, 8) : TIRX_DTYPE(UINT, 8), .bits = 8};
        return number <= 1;
    case KIND_MXF4:
    case KIND_MXF4NVF4:
        *format = (factor_format){.dtype = TIRX_DTYPE(FLOAT4_E2M1FN, 4), .bits = 4};
        return number == 1;
    default:
        *format = (factor_format){.dtype = narrow[number], .bits = 8};
        return format->dtype.bits;
    }
}

static int decode_depth(bool is_for_sm107, product_kind kind, uint32_t descriptor)
{
    int doubling = kind == KIND_F8F6F4 ? 29 : kind == KIND_MXF8F6F4 ? 31 : kind >= KIND_MXF4 ? 3 : -1;
    if (doubling >= 0 && field_of(descriptor, doubling, 1))
        return is_for_sm107 ? 64 : 0;
    return kind >= KIND_MXF4 && field_of(descriptor, 31, 1) ? 48 : 32;
}

static bool decode_scales(const core_operands *how, uint32_t descriptor, product *out)
{
    int depth = out->depth_bytes * 8 / out->formats[0].bits;
    int type = field_of(descriptor, 23, 2);
    out->sum = TIRX_DTYPE(FLOAT, 32);
    out->scale = type == 0 ? TIRX_DTYPE(FLOAT8_E4M3FN, 8) : type == 1 ? TIRX_DTYPE(FLOAT8_E8M0FNU, 8) : (tirx_dtype){0};
    out->scale_ids[0] = field_of(descriptor, 29, 2);
    out->scale_ids[1] = field_of(descriptor, 4, 2);
    out->scale_count = how->scale_count ? how->scale_count : depth / how->scale_block;
    return how->has_scales && out->scale_count && depth % out->scale_count == 0;
}

static bool decode_sum(product_kind kind, uint32_t descriptor, product *out)
{
    int type = field_of(descriptor, 4, 2);
    out->sum = type == 2 ? TIRX_DTYPE(INT, 32) : TIRX_DTYPE(FLOAT, type ? 32 : 16);
    out->saturates = field_of(descriptor, 3, 1);
    return kind == KIND_I8 ? type == 2 : type <= 1;
}

static bool decode_shape(const core_operands *how, uint32_t descriptor, product *out)
{
    int blocks = how->is_pair ? 2 : 1;
    out->rows =
        (how->kind >= KIND_MXF8F6F4 ? field_of(descriptor, 27, 2) << 7 : field_of(descriptor, 24, 5) << 4) / blocks;
    out->columns = field_of(descriptor, 17, 6) << 3;
    if (out->rows != TMEM_LANES && out->rows != TMEM_LANES / 2 && !(out->rows == WARP_SIZE && how->is_stationary))
        return false;
    out->is_thin = out->rows < TMEM_LANES && !how->is_pair && !how->is_stationary;
    out->folds = out->is_thin ? 1 : TMEM_LANES / out->rows;
    int unit = (out->formats[1].is_transposed && out->formats[1].bits == 8 ? 16 : 8) * blocks;
    return out->columns && out->columns <= MAX_ROWS && out->columns % unit == 0;
}

const char *interp_decode_product(const core_operands *how, uint32_t descriptor, bool is_for_sm107, product *out)
{
    *out = (product){.depth_bytes = decode_depth(is_for_sm107, how->kind, descriptor)};
    if (field_of(descriptor, 2, 1))
        return "a sparse product is not modelled";
    for (int side = 0; side < 2; side++) {
        factor_format *format = &out->formats[side];
        if (!decode_type(how->kind, field_of(descriptor, 7 + 3 * side, how->kind >= KIND_MXF4 ? 2 : 3), format))
            return "this instruction descriptor names a type that its kind lacks";
        format->is_negated = field_of(descriptor, 13 + side, 1);
        format->is_transposed = field_of(descriptor, 15 + side, 1);
        if (format->is_transposed && (format->bits < 8 || (!side && !how->left.is_shared)))
            return "this instruction descriptor transposes a matrix that cannot be";
    }
    if (!out->depth_bytes || !decode_shape(how, descriptor, out))
        return "this instruction descriptor has no valid shape";
    bool is_valid =
        how->kind >= KIND_MXF8F6F4 ? decode_scales(how, descriptor, out) : decode_sum(how->kind, descriptor, out);
    return is_valid ? NULL : "this instruction descriptor has no valid type of sums or scales";
}

/* Each column has the scales of 32 rows, four to a cell. */
int interp_scale_column(const product *shape, int side, int row, int part)
{
    int next_four = side && shape->columns / shape->folds > TMEM_LANES ? 8 : 4;
    return (shape->scale_ids[side] + part) / CELL_BYTES * next_four + row / WARP_SIZE;
}
