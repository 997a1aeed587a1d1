/* The descriptors of `tcgen05` and `wgmma`: the matrix that one leads to, and the helpers of T.cuda that write one. */
#include "../script/built.h"
#include "internal.h"

#include "tirx/private/descriptors.h"

#include <stdlib.h>
#include <string.h>

#define WORD PTX_UINT(32)
#define WIDE PTX_INT(64)
#define DESCRIPTOR PTX_UINT(64)

enum { UNIT = 16, FIELD_BITS = 14 }; /* Addresses and offsets count units of 16 bytes. */

/* The architecture with more than 256 KiB of shared memory has one more. */
static int start_bits(const ptx_survey *survey)
{
    const tirx_string_imm *architecture =
        tirx_as_string_imm(tirx_find_attr(tirx_as_function(survey->function)->attrs, "tirx.cuda_arch"));
    return FIELD_BITS + (architecture && strncmp(architecture->value, "sm_107", strlen("sm_107")) == 0);
}

/* A descriptor whose origin does not show can only lead into the one allocation, and most likely does into the pool. */
static const tirx_node *root_of_matrix(ptx_survey *survey, ptx_value descriptor)
{
    const tirx_node *root = ptx_origin_of(survey, descriptor);
    if (root && strcmp(ptx_space_of(survey, root), "shared") == 0)
        return root;
    TIRX_EACH (i, survey->shared) {
        const tirx_node *allocation = survey->shared.items[i];
        bool is_dynamic = strcmp(tirx_as_tensor_type(allocation->type)->scope, "shared.dyn") == 0;
        if (survey->shared.count == 1 || (is_dynamic && ptx_has_no_origin(survey, descriptor)))
            return allocation;
    }
    return NULL;
}

ptx_value ptx_matrix_start(ptx_step *s, ptx_value descriptor)
{
    ptx_value start = ptx_start_of(s, root_of_matrix(s->survey, descriptor));
    if (!start) {
        s->refusal = "with a descriptor that is not computed from the address of exactly one shared tensor";
        return NULL;
    }
    ptx_value units = ptx_op_const(s, TIRX_FLOOR_MOD, descriptor, (tirx_wide)1 << start_bits(s->survey));
    ptx_value own = ptx_op(s, TIRX_SUB, ptx_as(s, WIDE, ptx_address_of(s, start, true)),
                           ptx_op_const(s, TIRX_MUL, ptx_as(s, WIDE, ptx_own_rank(s)), PTX_BLOCK_WINDOW));
    return ptx_displace(s, start, ptx_op(s, TIRX_SUB, ptx_op_const(s, TIRX_MUL, ptx_as(s, WIDE, units), UNIT), own));
}

static ptx_value field(ptx_step *s, ptx_value value, int position)
{
    ptx_value low = ptx_op_const(s, TIRX_FLOOR_MOD, ptx_as(s, WORD, value), 1 << FIELD_BITS);
    return ptx_op_const(s, TIRX_LSHIFT, ptx_as(s, DESCRIPTOR, low), position);
}

static ptx_value matrix_descriptor(ptx_step *s, const tirx_call *call)
{
    enum { LEADING = 16, STRIDE = 32, VERSION = 46, LAYOUT = 61, SWIZZLES = 5 };
    static const int layouts[SWIZZLES] = {0, 6, 4, 2, 1};
    const tirx_node *const *args = call->args.items;
    bool is_tcgen05 = tirx_is_op(&call->base, TIRX_OP_ENCODE_TCGEN05_MATRIX);
    ptx_value start = ptx_name(s, ptx_address_of(s, args[1], true));
    ptx_value leading = ptx_name(s, args[2]), stride = ptx_name(s, args[3]);
    ptx_value swizzle = ptx_name(s, ptx_as(s, PTX_INT(32), args[4])), rest = ptx_const(s, DESCRIPTOR, 0);
    for (int i = 1; i < SWIZZLES - !is_tcgen05; i++)
        rest = ptx_select(s, ptx_op_const(s, TIRX_EQ, swizzle, i),
                          ptx_const(s, DESCRIPTOR, (tirx_wide)layouts[i] << LAYOUT), rest);
    ptx_value offsets = ptx_op(s, TIRX_ADD, field(s, leading, LEADING), field(s, stride, STRIDE));
    rest = ptx_op(s, TIRX_ADD, rest, ptx_op_const(s, TIRX_ADD, offsets, (tirx_wide)is_tcgen05 << VERSION));
    return ptx_op(s, TIRX_ADD, field(s, ptx_op_const(s, TIRX_FLOOR_DIV, start, UNIT), 0), rest);
}

/* What an instruction descriptor is encoded from. */
typedef struct {
    tirx_nodes attrs;
    const char *unknown; /* One that has no encoding. */
} product;

static uint32_t number(product *p, const char *name)
{
    const tirx_int_imm *value = tirx_as_int_imm(tirx_find_attr(p->attrs, name));
    if (value && value->value >= 0 && value->value <= UINT16_MAX)
        return (uint32_t)value->value;
    p->unknown = name;
    return 0;
}

/* The code of the type that the attribute names. The words of `codes` are the names for 0, 1 and so on. */
static uint32_t format(product *p, const char *name, const char *const *codes)
{
    const tirx_string_imm *dtype = tirx_as_string_imm(tirx_find_attr(p->attrs, name));
    for (uint32_t code = 0; dtype && codes[code]; code++)
        if (rd_is_listed(codes[code], dtype->value))
            return code;
    p->unknown = name;
    return 0;
}

const char *tirx_instruction_descriptor(const tirx_call *call, uint32_t *bits)
{
    enum { FOUR_BITS = 5, LONG_K = 96 };
    static const char *const factors[] = {"float16 float8_e4m3fn float8_e4m3fnuz uint8",
                                          "bfloat16 float8_e5m2 int8",
                                          "tf32",
                                          "float6_e2m3fn",
                                          "float6_e3m2fn",
                                          "float4_e2m1fn",
                                          NULL};
    static const char *const sums[] = {"float16", "float32", "int32", NULL};
    static const char *const scales[] = {"float8_e4m3fn float8_e4m3fnuz", "float8_e8m0fnu", NULL};
    static const struct {
        const char *name;
        int position;
    } flags[] = {{"is_sparse", 2}, {"neg_a", 13}, {"neg_b", 14}, {"trans_a", 15}, {"trans_b", 16}};
    product own = {.attrs = call->attrs}, *p = &own;
    uint32_t a = format(p, "a_dtype", factors), b = format(p, "b_dtype", factors);
    *bits = (number(p, "N") / 8 % 64) << 17;
    *bits |= (number(p, "M") / 16 % 32) << 24;
    for (size_t i = 0; i < TIRX_COUNT(flags); i++)
        *bits |= (uint32_t)(number(p, flags[i].name) != 0) << flags[i].position;
    if (tirx_is_op(&call->base, TIRX_OP_ENCODE_PRODUCT)) {
        *bits |= (uint32_t)(number(p, "sat_d") != 0) << 3;
        *bits |= format(p, "d_dtype", sums) << 4;
    } else {
        *bits |= format(p, "sfa_dtype", scales) << 23;
        *bits |= (uint32_t)(number(p, "K") == LONG_K) << 31;
        if (a == FOUR_BITS && b == FOUR_BITS) /* The kinds that have only this type call it 1. */
            a = b = 1;
    }
    *bits |= a << 7 | b << 10;
    return p->unknown;
}

static ptx_value instruction_descriptor(ptx_step *s, const tirx_call *call)
{
    uint32_t bits = 0;
    const char *unknown = tirx_instruction_descriptor(call, &bits);
    if (unknown)
        s->refusal = tirx_arena_printf(&s->survey->arena, "with this `%s`", unknown);
    return ptx_const(s, WORD, bits);
}

/* What `pointer` points to. An element of the right width stays one, so that a register's address is not taken. */
static ptx_value pointee(ptx_step *s, ptx_value pointer, tirx_dtype dtype)
{
    ptx_value element = tirx_is_op(pointer, TIRX_OP_ADDRESS_OF) ? tirx_as_call(pointer)->args.items[0] : NULL;
    if (element && tirx_dtype_of(element).bits == dtype.bits && tirx_dtype_of(element).lanes == 1 &&
        ptx_is_register(element))
        return element;
    pointer = ptx_resolve_address(s, pointer);
    return pointer ? ptx_read(s, ptx_view(s, pointer, dtype)) : NULL;
}

static ptx_value with_scales(ptx_step *s, ptx_value descriptor, ptx_value id)
{
    enum { OF_B = 4, OF_A = 29, BOTH = 3 << OF_A | 3 << OF_B };
    id = ptx_name(s, ptx_as(s, WORD, id));
    ptx_value ids =
        ptx_op(s, TIRX_BITWISE_OR, ptx_op_const(s, TIRX_LSHIFT, id, OF_A), ptx_op_const(s, TIRX_LSHIFT, id, OF_B));
    return ptx_op(s, TIRX_BITWISE_OR, ptx_op_const(s, TIRX_BITWISE_AND, ptx_as(s, WORD, descriptor), ~BOTH), ids);
}

const tirx_node *ptx_restate_encoder(tirx_builder *builder, ptx_survey *survey, const tirx_call *call)
{
    if (tirx_find_attr(call->attrs, "reason"))
        return tirx_make_evaluate(builder, &call->base);
    ptx_step step = {.builder = builder, .survey = survey}, *s = &step;
    bool is_of_matrix = call->args.count > 2;
    ptx_value target = pointee(s, call->args.items[0], is_of_matrix ? DESCRIPTOR : WORD);
    ptx_value value = !target                ? NULL
                      : is_of_matrix         ? matrix_descriptor(s, call)
                      : call->args.count > 1 ? with_scales(s, target, call->args.items[1])
                                             : instruction_descriptor(s, call);
    const tirx_tensor_load *element = tirx_as_tensor_load(target);
    if (element)
        ptx_emit(s, tirx_store(builder, element->source, element->indices, ptx_as(s, tirx_dtype_of(target), value)));
    const tirx_node *result = s->refusal ? ptx_refused(s, &call->base, strrchr(tirx_op_of(&call->base)->name, '.') + 1)
                                         : ptx_take_statements(s, 0);
    free((void *)step.stmts.items);
    return result;
}
