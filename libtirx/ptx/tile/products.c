/* The tile operation of `tcgen05.mma`, and the descriptors that the layouts of shared operands give. */
#include "../../script/vocabulary.h"
#include "tile.h"
#include "tirx/private/descriptors.h"
#include "tirx/private/query.h"

#include <string.h>

#define WORD PTX_UINT(32)

enum { UNIT = 16, UNIT_BITS = 128, FIELD = 1 << 14, WIDE_ATOMS = 4 }; /* The last is a mode of swizzling. */

/* From 0 for none to 3 for 128 bytes, or WIDE_ATOMS. Negative if the hardware has no such. */
static int swizzle_of(const tirx_tensor_type *type)
{
    tirx_swizzle swizzle = tirx_layout_swizzle(type->layout);
    int64_t atom_bits = swizzle.length ? (int64_t)type->dtype.bits << swizzle.changed : 0;
    if (atom_bits == UNIT_BITS && swizzle.source == swizzle.changed + 3 && swizzle.length <= 3)
        return swizzle.length;
    if (atom_bits == 2 * (int64_t)UNIT_BITS && swizzle.source == swizzle.changed + 2 && swizzle.length == 2)
        return WIDE_ATOMS;
    return swizzle.length ? -1 : 0;
}

/* In units, from the start of the tensor to the element `step` further along one of its last two axes. */
static int64_t stride_of(const tile *t, const atom *a, size_t along, int64_t step)
{
    tirx_builder *b = t->s->builder;
    const tirx_tensor_type *type = ptx_tile_type_of(a);
    const tirx_node *layout = (const tirx_node *)tirx_layout_tile_of(tirx_layout_of(b, type));
    ptx_value indices[MAX_AXES], places[2];
    size_t rank = type->shape.count;
    int64_t elements = -1;
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < rank; i++)
            indices[i] = tirx_make_index(b, k && i == rank - 2 + along ? step : 0);
        places[k] = tirx_layout_apply(b, layout, "m", type->shape, (tirx_nodes){indices, rank});
    }
    if (places[0] && places[1] && tirx_constant_difference(places[1], places[0], &elements) && elements >= 0 &&
        elements < (int64_t)FIELD * UNIT_BITS / type->dtype.bits && elements * type->dtype.bits % UNIT_BITS == 0)
        return elements * type->dtype.bits / UNIT_BITS;
    t->s->refusal = "unless the strides of its shared operands are constant multiples of 16 bytes";
    return 0;
}

/* The hardware walks rows as wide as the swizzle, in groups of 8 or 4, and swizzles the addresses itself. */
ptx_value ptx_tile_describe(const tile *t, const atom *a, bool is_transposed, bool is_copied)
{
    static const int layouts[] = {0, 6, 4, 2, 1};
    const tirx_tensor_type *type = t->s->refusal ? NULL : ptx_tile_type_of(a);
    int mode = type ? swizzle_of(type) : 0, bits = type ? type->dtype.bits : 0;
    if (type && (!tirx_is_shared_scope(type->scope) || mode < 0 || UNIT_BITS % bits ||
                 (mode == WIDE_ATOMS) != (is_transposed && bits == 32)))
        t->s->refusal = "unless its matrices lie in shared memory, with a swizzle that the hardware has for them";
    if (!type || t->s->refusal)
        return NULL;
    tirx_builder *b = t->s->builder;
    axis row = a->issue.items[is_transposed], column = a->issue.items[!is_transposed];
    int64_t width = (UNIT_BITS << (mode == WIDE_ATOMS ? 3 : mode)) / bits, height = mode == WIDE_ATOMS ? 4 : 8;
    bool is_swapped = is_transposed && !mode, has_chunks = column.extent > width && !(is_copied && mode);
    int64_t down = row.extent > height ? stride_of(t, a, is_transposed, height) : is_swapped;
    int64_t across = has_chunks ? stride_of(t, a, !is_transposed, width) : !is_swapped;
    ptx_value distance = column.index;
    if (has_chunks)
        distance = tirx_arith(
            b, TIRX_ADD, ptx_tile_by(t, TIRX_FLOOR_MOD, distance, width),
            ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_DIV, distance, width), across * UNIT_BITS / bits));
    distance = tirx_arith(b, TIRX_ADD, distance,
                          ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_MOD, row.index, height), width));
    distance = tirx_arith(
        b, TIRX_ADD, distance,
        ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_DIV, row.index, height), down * UNIT_BITS / bits));
    ptx_tile_require_distance(t, a, "m", distance);
    ptx_value first = ptx_tile_place(t, a, "m", true);
    ptx_tile_require(t, a, ptx_tile_by(t, TIRX_EQ, ptx_tile_by(t, TIRX_FLOOR_MOD, first, UNIT_BITS / bits), 0));
    ptx_tile_require(t, a, ptx_const(t->s, PTX_BOOL, type->alignment % (mode ? width * height * bits / 8 : UNIT) == 0));
    ptx_value data = ptx_call(t->s, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(tirx_as_tensor_region(a->region)->source));
    ptx_value units = ptx_op(t->s, TIRX_ADD, ptx_op_const(t->s, TIRX_FLOOR_DIV, ptx_address_of(t->s, data, true), UNIT),
                             ptx_as(t->s, WORD, ptx_tile_by(t, TIRX_FLOOR_DIV, first, UNIT_BITS / bits)));
    tirx_wide rest = (tirx_wide)layouts[mode] << 61 | (tirx_wide)1 << 46 |
                     (tirx_wide)(is_swapped ? across : down) << 32 | (tirx_wide)(is_swapped ? down : across) << 16;
    return ptx_op_const(t->s, TIRX_ADD, ptx_as(t->s, PTX_UINT(64), ptx_op_const(t->s, TIRX_FLOOR_MOD, units, FIELD)),
                        rest);
}

typedef struct {
    tile *t;
    int64_t m, n, k, blocks;
    bool is_stationary, transposes[2];
    axes of_d, of_factors[2];
} product;

static bool read_shape(product *p)
{
    const tirx_tuple *given = tirx_as_tuple(ptx_tile_keyword(p->t, "instruction_shape"));
    int64_t *extents[] = {&p->m, &p->n, &p->k};
    for (size_t i = 0; i < TIRX_COUNT(extents); i++) {
        const tirx_int_imm *extent = given && given->fields.count == 3 ? tirx_as_int_imm(given->fields.items[i]) : NULL;
        *extents[i] = extent && extent->value > 0 && extent->value <= 256 && extent->value % 8 == 0 ? extent->value : 0;
    }
    for (size_t i = 0; i < 2; i++) {
        ptx_value major = ptx_tile_keyword(p->t, i ? "b_major" : "a_major");
        const char *name = !major ? "k" : tirx_as_string_imm(major) ? tirx_as_string_imm(major)->value : "";
        p->transposes[i] = strcmp(name, "mn") == 0;
        if (!p->transposes[i] && strcmp(name, "k") != 0)
            p->t->s->refusal = "with a major order other than \"k\" and \"mn\"";
    }
    if (!p->n || !p->k || (p->m != 64 * p->blocks && p->m != 128 * p->blocks))
        p->t->s->refusal = "unless `instruction_shape` has constant M, N and K, with 64 or 128 rows for each block";
    return !p->t->s->refusal;
}

static ptx_value first_cell(const tile *t, const atom *a)
{
    return ptx_tile_first_cell(t, a, ptx_tile_place(t, a, "TLane", true));
}

/* Whether 64 rows fill the lanes by folding their columns in two. Otherwise they take half of each warp's. */
static bool is_folded(const product *p)
{
    return p->m == 64 * p->blocks && (p->blocks == 2 || p->is_stationary);
}

static ptx_value place_accumulator(const product *p, const atom *d)
{
    const tile *t = p->t;
    tirx_builder *b = t->s->builder;
    ptx_value lane = d->issue.items[0].index, column = d->issue.items[1].index;
    if (is_folded(p)) {
        lane = tirx_arith(b, TIRX_ADD, lane,
                          ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_DIV, column, p->n / 2), 64));
        column = ptx_tile_by(t, TIRX_FLOOR_MOD, column, p->n / 2);
    } else if (p->m == 64) {
        lane = tirx_arith(b, TIRX_ADD, lane, ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_DIV, lane, 16), 16));
    }
    ptx_tile_require_copies(t, d, 1, 0);
    ptx_tile_require_distance(t, d, "TLane", lane);
    ptx_tile_require_distance(t, d, "TCol",
                              ptx_tile_by(t, TIRX_MUL, column, ptx_tile_type_of(d)->dtype.bits == 16 ? 2 : 1));
    return first_cell(t, d);
}

static bool is_in_columns(ptx_value region)
{
    return strcmp(tirx_as_tensor_type(tirx_as_tensor_region(region)->source->type)->scope, "tmem") == 0;
}

/* Where D is folded, each half of the lanes has an A: a replica, or with B stationary one of its own. */
static ptx_value place_left_factor(const product *p, ptx_value region)
{
    const tile *t = p->t;
    bool has_banks = is_in_columns(region) && is_folded(p) && p->is_stationary;
    const int64_t extents[] = {2, p->m / p->blocks, p->k, 0};
    atom a = ptx_tile_atom(t, region, &p->of_factors[0], extents + !has_banks);
    if (!is_in_columns(region))
        return ptx_tile_describe(t, &a, p->transposes[0], false);
    ptx_value lane = a.issue.items[has_banks].index;
    if (has_banks)
        lane = tirx_arith(t->s->builder, TIRX_ADD, lane, ptx_tile_by(t, TIRX_MUL, a.issue.items[0].index, 64));
    ptx_tile_require_copies(t, &a, is_folded(p) && !has_banks ? 2 : 1, 64);
    ptx_tile_require_distance(t, &a, "TLane", lane);
    ptx_tile_require_distance(t, &a, "TCol", a.issue.items[has_banks + 1].index);
    return first_cell(t, &a);
}

/* Adds the id of the first scale within its cell to the instruction descriptor. */
static ptx_value place_scales(const product *p, ptx_value region, size_t side, ptx_value *descriptor)
{
    const tile *t = p->t;
    int choice = PTX_CHOICE(t->s, "scale_vec::1X", "scale_vec::2X", "scale_vec::4X");
    if (choice < 0) {
        t->s->refusal = "with block scales but no `.scale_vec`";
        return NULL;
    }
    atom scales =
        ptx_tile_atom(t, region, &p->of_factors[side], (int64_t[]){side ? p->n : p->m / p->blocks, 1 << choice, 0});
    ptx_value row = scales.issue.items[0].index, first = ptx_tile_place(t, &scales, "TCol", true);
    ptx_value cell = ptx_tile_by(t, TIRX_MUL, ptx_tile_by(t, TIRX_FLOOR_DIV, row, PTX_WARP_SIZE), 4);
    ptx_tile_require_copies(t, &scales, 4, PTX_WARP_SIZE);
    ptx_tile_require_distance(t, &scales, "TLane", ptx_tile_by(t, TIRX_FLOOR_MOD, row, PTX_WARP_SIZE));
    ptx_tile_require_distance(t, &scales, "TCol",
                              tirx_arith(t->s->builder, TIRX_ADD, cell, scales.issue.items[1].index));
    ptx_tile_require(t, &scales, ptx_tile_by(t, TIRX_EQ, ptx_tile_by(t, TIRX_FLOOR_MOD, first, 1 << choice), 0));
    ptx_value id = ptx_as(t->s, WORD, ptx_tile_by(t, TIRX_FLOOR_MOD, first, 4));
    *descriptor = ptx_op(t->s, TIRX_ADD, *descriptor, ptx_op_const(t->s, TIRX_LSHIFT, id, side ? 4 : 29));
    return first_cell(t, &scales);
}

/* The value of one attribute of the encoder. A type is that of its operand unless a keyword names another. */
static ptx_value setting(const product *p, const rd_descriptor_field *field, size_t position, tirx_nodes args)
{
    static const char *const formats[] = {NULL, "a_format", "b_format", NULL, NULL};
    tirx_builder *b = p->t->s->builder;
    if (field->holds == RD_NAME) {
        ptx_value format = formats[position] ? ptx_tile_keyword(p->t, formats[position]) : NULL;
        tirx_dtype own = tirx_as_tensor_type(tirx_as_tensor_region(args.items[position])->source->type)->dtype;
        return format ? format : tirx_make_string(b, tirx_dtype_name(own).text);
    }
    if (field->holds == RD_COUNT)
        return tirx_make_index(b, *field->name == 'M'   ? p->m
                                  : *field->name == 'N' ? p->n
                                  : *field->name == 'K' ? p->k
                                                        : p->blocks);
    if (strncmp(field->name, "trans_", strlen("trans_")) == 0)
        return tirx_make_index(b, p->transposes[field->name[strlen("trans_")] == 'b']);
    ptx_value given = strcmp(field->name, "is_sparse") == 0 ? NULL : ptx_tile_keyword(p->t, field->name);
    return given ? given : tirx_make_index(b, 0);
}

static ptx_value describe_product(const product *p, tirx_nodes args)
{
    ptx_step *s = p->t->s;
    tirx_op_id id = ptx_has(s, "block_scale") ? TIRX_OP_ENCODE_SCALED_PRODUCT : TIRX_OP_ENCODE_PRODUCT;
    ptx_value settings[RD_DESCRIPTOR_FIELDS];
    size_t count = 0;
    for (const rd_descriptor_field *field = NULL; (field = rd_next_descriptor_field(id, field)); count++)
        settings[count] = setting(p, field, count, args);
    ptx_value anywhere = ptx_call(s, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(tirx_as_tensor_region(args.items[0])->source));
    const tirx_call *call = tirx_as_call(rd_make_descriptor(s->builder, id, anywhere, settings));
    uint32_t bits = 0;
    if (!call || tirx_instruction_descriptor(call, &bits))
        s->refusal = "with types that no instruction descriptor has, or with signs that are no constants";
    return ptx_const(s, WORD, bits);
}

static ptx_value mask_or_zero(const tile *t, ptx_value given, tirx_dtype dtype)
{
    if (given && !tirx_is_a(given, TIRX_INT_EXPR))
        t->s->refusal = "with a mask that is no integer";
    return given && !t->s->refusal ? ptx_as(t->s, dtype, given) : ptx_const(t->s, dtype, 0);
}

/* Appends the masks of the lanes that are left out. */
static size_t add_lane_masks(const product *p, ptx_value *operands, size_t count)
{
    ptx_value given = ptx_tile_keyword(p->t, "disable_output_lane");
    const tirx_tuple *masks = tirx_as_tuple(given);
    size_t words = 4 * (size_t)p->blocks;
    if (given && (!masks || masks->fields.count != words))
        p->t->s->refusal = "unless `disable_output_lane` has four masks for each block";
    for (size_t i = 0; i < words && !p->t->s->refusal; i++)
        operands[count++] = mask_or_zero(p->t, masks ? masks->fields.items[i] : NULL, WORD);
    return count;
}

/* The repeats of D end in (M, N), those of A in (M, K) and those of B in (N, K). D accumulates along K. */
static bool find_repeats(product *p, tirx_nodes args)
{
    tile *t = p->t;
    bool fits = args.count == (ptx_has(t->s, "block_scale") ? 5 : 3);
    TIRX_EACH (i, args)
        fits &= tirx_as_tensor_region(args.items[i]) != NULL;
    if (!fits || !ptx_tile_start_copy(t, args.items[0], 2) || t->repeats.count < 2) {
        t->s->refusal = t->s->refusal ? t->s->refusal : MISSHAPEN;
        return false;
    }
    p->of_d = p->of_factors[0] = p->of_factors[1] = t->repeats;
    size_t last = t->repeats.count - 1;
    p->of_factors[1].items[last - 1] = p->of_d.items[last];
    p->of_factors[0].items[last] = p->of_factors[1].items[last] =
        ptx_tile_add_repeat(t, ptx_tile_extent(args.items[1], t->group.count + last));
    return true;
}

void ptx_tile_multiply(tile *t, tirx_ptx instruction, tirx_nodes args)
{
    ptx_step *s = t->s;
    product p = {t, .blocks = ptx_has(s, "cta_group::2") ? 2 : 1, .is_stationary = ptx_has(s, "ws")};
    if (!read_shape(&p) || !find_repeats(&p, args))
        return;
    atom d = ptx_tile_atom(t, args.items[0], &p.of_d, (int64_t[]){p.m / p.blocks, p.n, 0});
    atom b = ptx_tile_atom(t, args.items[2], &p.of_factors[1], (int64_t[]){p.n / p.blocks, p.k, 0});
    ptx_value operands[TIRX_PTX_MAX_LISTED];
    size_t count = 0;
    operands[count++] = place_accumulator(&p, &d);
    operands[count++] = place_left_factor(&p, args.items[1]);
    operands[count++] = ptx_tile_describe(t, &b, p.transposes[1], false);
    operands[count++] = describe_product(&p, args);
    for (size_t side = 0; 3 + side < args.count; side++)
        operands[count++] = place_scales(&p, args.items[3 + side], side, &operands[3]);
    if (args.count == 3 && !p.is_stationary)
        count = add_lane_masks(&p, operands, count);
    ptx_value given = ptx_tile_keyword(t, "accum");
    ptx_value adds = ptx_tile_by(t, TIRX_NE, t->repeats.items[t->repeats.count - 1].index, 0);
    tirx_ptx_mark(&instruction.predicates, count);
    operands[count++] = given ? tirx_arith(s->builder, TIRX_OR, adds, tirx_convert(s->builder, PTX_BOOL, given)) : adds;
    if (p.is_stationary)
        operands[count++] = mask_or_zero(t, ptx_tile_keyword(t, "zero_column_mask"), PTX_UINT(64));
    ptx_tile_issue(t, instruction, (tirx_nodes){operands, count});
}
