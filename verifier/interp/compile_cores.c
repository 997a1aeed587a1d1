/* Compiling the instructions of the tensor cores, and register budgets. */
#include "compiler.h"

#include <stdlib.h>
#include <string.h>

#define WORD_DTYPE TIRX_DTYPE(UINT, 32)

enum { MAX_REGISTERS = 256, MAX_FRAGMENT = 256, MAX_COLUMNS_OF_PRODUCT = 256, LEFT_REGISTERS = 4 };

static const char *modifiers_of(const compiler *c, const tirx_call *call)
{
    const tirx_node *given = tirx_find_attr(call->attrs, "modifiers");
    const char *text = given ? interp_string_of(c, given) : NULL;
    return text ? text : "";
}

/* What follows the first of some modifiers, which dots join. */
static const char *after_first(const char *modifiers)
{
    const char *dot = strchr(modifiers, '.');
    return dot ? dot + 1 : "";
}

static bool starts_with(const char *modifiers, const char *word)
{
    return strcspn(modifiers, ".") == strlen(word) && strncmp(modifiers, word, strlen(word)) == 0;
}

static bool has(const char *modifiers, const char *word)
{
    while (*modifiers && !starts_with(modifiers, word))
        modifiers = after_first(modifiers);
    return *modifiers;
}

static reg word_at(compiler *c, const tirx_call *call, size_t index)
{
    return interp_compile_as(c, call->args.items[index], WORD_DTYPE).reg;
}

static reg condition_at(compiler *c, const tirx_call *call, size_t index)
{
    return interp_compile_as(c, call->args.items[index], TIRX_DTYPE(BOOL, 8)).reg;
}

static matrix_operand matrix_at(compiler *c, const tirx_call *call, size_t index)
{
    if (interp_dtype_of(c, call->args.items[index]).code != TIRX_VOID)
        return (matrix_operand){.start = word_at(c, call, index)};
    reg start = interp_pointer_at(c, call, index).reg;
    c->launch->has_proxy_copies = c->program->has_matrices = true;
    return (matrix_operand){start, interp_compile_as(c, call->args.items[index + 1], TIRX_DTYPE(UINT, 64)).reg, true};
}

static bool compile_allocation(compiler *c, const tirx_call *call, core_operands *how, instruction *fields)
{
    if (fields->variant == TIRX_OP_TMEM_ALLOCATE) {
        operand slot = interp_pointer_at(c, call, 0);
        interp_note_written(c, slot.storage);
        fields->a = slot.reg;
    } else {
        fields->a = word_at(c, call, 0);
    }
    fields->b = word_at(c, call, 1);
    how->is_pair = interp_constant_at(call, 2);
    how->is_exclusive = tirx_find_attr(call->attrs, "exclusive") != NULL;
    return true;
}

static bool compile_fragments(compiler *c, const tirx_call *call, core_operands *how, instruction *fields)
{
    const tirx_int_imm *split = tirx_as_int_imm(tirx_find_attr(call->attrs, "split"));
    int64_t lanes = interp_constant_at(call, 1), bits = interp_constant_at(call, 2),
            repeats = interp_constant_at(call, 3);
    bool is_halved = lanes == 16 && bits == 32;
    if ((bits != 32 && bits != 64 && bits != 128 && bits != 256) || (lanes != 16 && (lanes != 32 || bits != 32)) ||
        repeats < 1 || repeats > MAX_FRAGMENT ||
        (is_halved && !(split && split->value >= 0 && split->value <= UINT16_MAX)))
        return false;
    *how = (core_operands){.lanes = (int)lanes, .bits = (int)bits, .repeats = (int)repeats};
    how->split = is_halved ? (int)split->value : 0;
    how->is_used = fields->variant == TIRX_OP_TMEM_LOAD && tirx_find_attr(call->attrs, "is_used");
    fields->a = word_at(c, call, 0);
    if (fields->variant == TIRX_OP_TMEM_STORE) {
        operand data = interp_compile_expr(c, call->args.items[4]);
        fields->b = data.reg;
        fields->dtype = data.dtype;
    }
    c->thread_uses++;
    return fields->dtype.bits == 32 && fields->dtype.lanes == repeats * (bits > 64 ? bits / 64 : 1);
}

static bool compile_copy(compiler *c, const tirx_call *call, core_operands *how, instruction *fields)
{
    static const struct {
        const char *name;
        int lanes, bits;
    } shapes[] = {{"128x256b", 128, 256}, {"128x128b", 128, 128}, {"64x128b", 64, 128}, {"32x128b", 32, 128}};
    const char *modifiers = modifiers_of(c, call);
    for (size_t i = 0; i < TIRX_COUNT(shapes); i++)
        if (has(modifiers, shapes[i].name))
            *how = (core_operands){.lanes = shapes[i].lanes, .bits = shapes[i].bits};
    how->pairs_neighbours = how->lanes == 64 && has(modifiers, "warpx2::01_23");
    how->packed_bits = has(modifiers, "b4x16_p64") ? 4 : has(modifiers, "b6x16_p32") ? 6 : 0;
    how->is_pair = interp_constant_at(call, 3);
    fields->opcode = DO_CORE;
    fields->a = word_at(c, call, 0);
    how->left = matrix_at(c, call, 1);
    return how->lanes && how->left.is_shared;
}

static bool compile_product(compiler *c, const tirx_call *call, core_operands *how, instruction *fields)
{
    static const char *const kinds[] = {[KIND_F16] = "kind::f16",           [KIND_TF32] = "kind::tf32",
                                        [KIND_F8F6F4] = "kind::f8f6f4",     [KIND_I8] = "kind::i8",
                                        [KIND_MXF8F6F4] = "kind::mxf8f6f4", [KIND_MXF4] = "kind::mxf4",
                                        [KIND_MXF4NVF4] = "kind::mxf4nvf4"};
    const char *modifiers = modifiers_of(c, call);
    size_t kind = 0;
    while (kind < TIRX_COUNT(kinds) && !has(modifiers, kinds[kind]))
        kind++;
    how->kind = (product_kind)kind;
    how->is_stationary = has(modifiers, "ws");
    how->scale_count = has(modifiers, "scale_vec::1X")   ? 1
                       : has(modifiers, "scale_vec::2X") ? 2
                       : has(modifiers, "scale_vec::4X") ? 4
                                                         : 0;
    how->scale_block = how->scale_count ? 0 : has(modifiers, "block16") ? 16 : 32;
    how->is_pair = interp_constant_at(call, 7);
    how->has_scales = call->args.count == 10;
    fields->opcode = DO_CORE;
    fields->a = word_at(c, call, 0);
    how->left = matrix_at(c, call, 1);
    how->right = matrix_at(c, call, 3);
    fields->b = word_at(c, call, 5);
    fields->c = condition_at(c, call, 6);
    for (size_t side = 0; how->has_scales && side < 2; side++)
        how->scales[side] = word_at(c, call, 8 + side);
    return kind < TIRX_COUNT(kinds) && how->right.is_shared && !has(modifiers, "sp") && !has(modifiers, "ashift");
}

/* The type that the first of the modifiers names, or TIRX_VOID. */
static tirx_dtype type_named(const char *modifiers)
{
    static const struct {
        const char *name;
        tirx_dtype dtype;
    } types[] = {{"f32", {TIRX_FLOAT, 32, 1}},
                 {"tf32", {TIRX_FLOAT, 32, 1}},
                 {"f16", {TIRX_FLOAT, 16, 1}},
                 {"bf16", {TIRX_BFLOAT, 16, 1}},
                 {"e4m3", {TIRX_FLOAT8_E4M3FN, 8, 1}},
                 {"e5m2", {TIRX_FLOAT8_E5M2, 8, 1}},
                 {"s32", {TIRX_INT, 32, 1}},
                 {"s8", {TIRX_INT, 8, 1}},
                 {"u8", {TIRX_UINT, 8, 1}},
                 {"b1", {TIRX_UINT, 1, 1}}};
    for (size_t i = 0; i < TIRX_COUNT(types); i++)
        if (starts_with(modifiers, types[i].name))
            return types[i].dtype;
    return (tirx_dtype){0};
}

static bool read_spelling(const char *modifiers, core_operands *how)
{
    long columns = strncmp(modifiers, "m64n", strlen("m64n")) == 0 ? strtol(modifiers + strlen("m64n"), NULL, 10) : 0;
    const char *types = after_first(modifiers);
    how->sum = type_named(types);
    how->saturates = has(modifiers, "satfinite");
    for (int side = 0; side < 2; side++) {
        types = after_first(types);
        factor_format *format = &how->formats[side];
        *format =
            (factor_format){type_named(types), type_named(types).bits, has(modifiers, side ? "negate_b" : "negate_a"),
                            has(modifiers, side ? "transpose_b" : "transpose_a")};
        if (!format->bits || format->bits != how->formats[0].bits || (format->is_transposed && format->bits != 16) ||
            tirx_dtype_is_float(format->dtype) != tirx_dtype_is_float(how->sum))
            return false;
    }
    how->columns = columns <= MAX_COLUMNS_OF_PRODUCT ? (int)columns : 0;
    return how->columns > 0 && columns % 8 == 0 && how->sum.bits >= 16;
}

/* Puts pointers to registers side by side. False unless all are known to be local memory. */
static bool compile_registers(compiler *c, const tirx_call *call, size_t first, size_t count, reg *start)
{
    *start = c->top;
    for (size_t i = first; i < first + count; i++) {
        operand held = interp_reserve(c, POINTER_DTYPE);
        operand pointer = interp_pointer_at(c, call, i);
        if (!pointer.storage || pointer.storage->kind != STORAGE_PRIVATE)
            return false;
        pointer.storage->feeds_cores = true;
        interp_move(c, &call->base, held, pointer);
        c->top = held.reg + 1;
    }
    return true;
}

static bool compile_joint_product(compiler *c, const tirx_call *call, core_operands *how, instruction *fields)
{
    const char *modifiers = modifiers_of(c, call);
    bool has_registers = has(modifiers, "registers");
    size_t first = 3 + (has_registers ? LEFT_REGISTERS : 2);
    if (!read_spelling(modifiers, how) || call->args.count != first + (size_t)how->columns * how->sum.bits / 64)
        return false;
    *fields = (instruction){.opcode = DO_BARRIER, .variant = fields->variant, .b = LEVEL_WARPGROUP};
    fields->c = condition_at(c, call, 0);
    how->right = matrix_at(c, call, 1);
    if (!has_registers)
        how->left = matrix_at(c, call, 3);
    return how->right.is_shared &&
           (has_registers ? compile_registers(c, call, 3, LEFT_REGISTERS, &how->left.start) : how->left.is_shared) &&
           compile_registers(c, call, first, call->args.count - first, &fields->a);
}

/* False if this form is not modelled. */
static bool compile_operands(compiler *c, const tirx_call *call, core_operands *how, instruction *fields)
{
    int64_t first = call->args.count ? interp_constant_at(call, 0) : 0;
    switch (fields->variant) {
    case TIRX_OP_SET_REGISTERS:
        fields->b = (reg)first;
        fields->c = interp_constant_at(call, 1) != 0;
        if (fields->c && fields->b > c->launch->most_registers)
            c->launch->most_registers = fields->b;
        return first >= 0 && first <= MAX_REGISTERS;
    case TIRX_OP_TMEM_ALLOCATE:
    case TIRX_OP_TMEM_RELEASE:
        return compile_allocation(c, call, how, fields);
    case TIRX_OP_TMEM_LOAD:
    case TIRX_OP_TMEM_STORE:
        return compile_fragments(c, call, how, fields);
    case TIRX_OP_TMEM_COPY:
        return compile_copy(c, call, how, fields);
    case TIRX_OP_TMEM_MULTIPLY:
        return compile_product(c, call, how, fields);
    case TIRX_OP_WARPGROUP_MULTIPLY:
        return compile_joint_product(c, call, how, fields);
    default:
        fields->b = (reg)first;
        return fields->variant != TIRX_OP_WARPGROUP_WAIT || interp_allow_pending(c, call, first);
    }
}

void interp_compile_core_op(compiler *c, const tirx_call *call, operand out)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (!c->launch) {
        interp_refuse(c, &call->base, "`%s` stands outside any launch", op->name);
        return;
    }
    core_operands how = {0};
    instruction fields = {.opcode = DO_COLLECTIVE, .variant = (uint16_t)op->id, .dtype = out.dtype, .out = out.reg};
    fields.mask = interp_constant(c, WORD_DTYPE, UINT32_MAX).reg;
    if (!compile_operands(c, call, &how, &fields)) {
        interp_refuse(c, &call->base, "`%s` is not modelled with this shape or these operands", op->name);
        return;
    }
    fields.core = tirx_arena_copy(&c->program->arena, &how, sizeof how);
    c->launch->has_split_barriers = true;
    c->launch->reaches_blocks |= how.is_pair;
    interp_emit(c, &call->base, fields);
}
