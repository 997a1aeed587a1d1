/* Float arithmetic and conversions. What the IR has no operator for is a TIRX_OP_FLOAT_FUNCTION. */
#include "internal.h"

#define SINGLE TIRX_DTYPE(FLOAT, 32)

ptx_value ptx_apply(ptx_step *s, ptx_function function, tirx_dtype result, tirx_nodes operands)
{
    ptx_value args[4] = {tirx_make_index(s->builder, ptx_function_code(function))};
    TIRX_EACH (i, operands)
        args[i + 1] = operands.items[i];
    return tirx_make_call(s->builder, TIRX_OP_FLOAT_FUNCTION, (tirx_nodes){args, operands.count + 1},
                          tirx_make_prim_type(s->builder, result));
}

ptx_value ptx_apply_to_fields(ptx_step *s, ptx_function function, const tirx_ptx_type *type, int bits,
                              tirx_nodes operands)
{
    ptx_value results[2], fields[3];
    for (int lane = 0; lane < type->lanes; lane++) {
        TIRX_EACH (i, operands)
            fields[i] = ptx_field(s, operands.items[i], type->bits, lane);
        results[lane] = ptx_apply(s, function, PTX_UINT(bits < 8 ? 8 : bits), (tirx_nodes){fields, operands.count});
    }
    return ptx_join(s, results, type->lanes, bits);
}

ptx_value ptx_float_field(ptx_step *s, ptx_value word, const tirx_ptx_type *type, int index)
{
    ptx_value field = ptx_field(s, word, type->bits, index);
    if (type->bits > 16)
        return ptx_as(s, TIRX_DTYPE(FLOAT, (uint8_t)type->bits), field);
    tirx_dtype narrow = type->format == PTX_F16 ? TIRX_DTYPE(FLOAT, 16) : TIRX_DTYPE(BFLOAT, 16);
    return tirx_make_cast(s->builder, SINGLE, ptx_as(s, narrow, field));
}

#define MNEMONIC(NAME, mnemonic) mnemonic,

static ptx_function function_of(const ptx_step *s, const tirx_ptx_type *from, const tirx_ptx_type *to)
{
    static const char *const mnemonics[] = {PTX_OPERATIONS(MNEMONIC)};
    static const char *const flags[] = {"ftz", "sat", "relu", "satfinite", "NaN", "abs", "xorsign"};
    ptx_function function = {.operation = PTX_FMA, .from = (ptx_format)from->format, .to = (ptx_format)to->format};
    for (size_t i = 0; i < TIRX_COUNT(mnemonics); i++)
        if (ptx_is(s, mnemonics[i]))
            function.operation = (ptx_operation)i;
    for (size_t i = 0; i < TIRX_COUNT(flags); i++)
        function.flags |= (unsigned)ptx_has(s, flags[i]) << i;
    int to_integer = PTX_CHOICE(s, "rni", "rzi", "rmi", "rpi");
    int rounding = to_integer < 0 ? PTX_CHOICE(s, "rn", "rz", "rm", "rp", "rna", "approx", "full") : to_integer;
    function.rounding = rounding < 0 ? PTX_RN : (ptx_rounding)rounding;
    function.flags |= to_integer < 0 ? 0 : PTX_INTEGRAL;
    return function;
}

/* The IR's own operator, where that means the same, or NULL. */
static ptx_value plain(ptx_step *s, ptx_function function, const ptx_value *operands)
{
    static const tirx_kind kinds[PTX_DOT + 1] = {
        [PTX_ADD] = TIRX_ADD, [PTX_SUB] = TIRX_SUB, [PTX_MUL] = TIRX_MUL, [PTX_DIV] = TIRX_DIV};
    if (function.rounding != PTX_RN || function.flags)
        return NULL;
    if (function.operation == PTX_FMA)
        return ptx_call(s, TIRX_OP_FMA, (tirx_nodes){operands, 3});
    return kinds[function.operation] ? ptx_op(s, kinds[function.operation], operands[0], operands[1]) : NULL;
}

void ptx_arithmetic(ptx_step *s)
{
    const tirx_ptx_type *type = s->match.types[0];
    ptx_function function = function_of(s, type, type);
    tirx_dtype dtype = tirx_ptx_register(type);
    if (dtype.code != TIRX_FLOAT) {
        s->out[0] = ptx_apply_to_fields(s, function, type, type->bits, (tirx_nodes){s->in, s->inputs});
        return;
    }
    ptx_value operands[3] = {0};
    for (size_t i = 0; i < s->inputs; i++)
        operands[i] = ptx_float_field(s, s->in[i], s->match.operands[i + 1].type, 0);
    size_t count = s->inputs;
    if (count == 3 && (function.operation == PTX_MIN || function.operation == PTX_MAX)) {
        operands[0] = ptx_apply(s, function, dtype, (tirx_nodes){operands, 2});
        operands[1] = operands[--count];
    }
    s->out[0] = plain(s, function, operands);
    if (!s->out[0])
        s->out[0] = ptx_apply(s, function, dtype, (tirx_nodes){operands, count});
}

void ptx_copy_sign(ptx_step *s)
{
    s->out[0] = ptx_call(s, TIRX_OP_COPYSIGN, TIRX_LIST(ptx_typed(s, 1), ptx_typed(s, 0)));
}

/* Of two sources, the first goes to the upper field. */
void ptx_convert(ptx_step *s)
{
    const tirx_ptx_type *to = s->match.types[0], *from = s->match.types[1];
    ptx_function function = function_of(s, from, to);
    tirx_dtype result = to->lanes == 1 ? tirx_ptx_register(to) : PTX_UINT(to->bits < 8 ? 8 : to->bits);
    ptx_value source = ptx_as(s, tirx_ptx_register(from), s->in[0]);
    if (from->holds != TIRX_PTX_FLOAT)
        source = ptx_as(s, from->holds == TIRX_PTX_SIGNED ? PTX_INT(64) : PTX_UINT(64), source);
    if (from->lanes == 2) {
        s->out[0] = ptx_apply_to_fields(s, function, from, to->bits, TIRX_LIST(source));
    } else if (to->lanes == 2) {
        ptx_value fields[] = {ptx_apply(s, function, result, TIRX_LIST(ptx_as(s, SINGLE, s->in[1]))),
                              ptx_apply(s, function, result, TIRX_LIST(source))};
        s->out[0] = ptx_join(s, fields, 2, to->bits);
    } else if (from->holds == TIRX_PTX_FLOAT && from->bits == 16 && to->format == PTX_F32 && !function.flags) {
        s->out[0] = ptx_float_field(s, source, from, 0);
    } else {
        s->out[0] = ptx_apply(s, function, result, TIRX_LIST(source));
    }
}

/* The random bits are added to those that are then cut off. That is exact unless the result is subnormal. */
void ptx_convert_at_random(ptx_step *s)
{
    enum { INFINITE = 0x7F800000 };
    const tirx_ptx_type *to = s->match.types[0];
    ptx_function function = function_of(s, s->match.types[1], to);
    int cut = to->format == PTX_F16 ? 0x1FFF : 0xFFFF;
    ptx_value fields[2];
    function.rounding = PTX_APPROX;
    for (int i = 0; i < 2; i++) {
        ptx_value bits = ptx_name(s, ptx_as(s, PTX_UINT(32), s->in[1 - i]));
        ptx_value noise =
            ptx_op_const(s, TIRX_BITWISE_AND, ptx_as(s, PTX_UINT(32), ptx_field(s, s->in[2], 16, i)), cut);
        ptx_value rounded = ptx_op_const(s, TIRX_BITWISE_AND, ptx_op(s, TIRX_ADD, bits, noise), ~cut);
        ptx_value is_finite = ptx_op_const(s, TIRX_LT, ptx_op_const(s, TIRX_BITWISE_AND, bits, INT32_MAX), INFINITE);
        fields[i] =
            ptx_apply(s, function, PTX_UINT(16), TIRX_LIST(ptx_as(s, SINGLE, ptx_select(s, is_finite, rounded, bits))));
    }
    s->out[0] = ptx_join(s, fields, 2, 16);
}

/* What the lowest bit of field `index` of an `.s2f6x2` is worth, with its scale. */
static ptx_value fixed_point_unit(ptx_step *s, int index)
{
    const tirx_dtype dtype = TIRX_DTYPE(FLOAT, 64);
    ptx_value unit = tirx_make_float(s->builder, dtype, 1.0 / 64);
    if (!ptx_has(s, "scaled::n2::ue8m0"))
        return unit;
    ptx_function widen = {PTX_CVT, .from = PTX_UE8M0, .to = PTX_F64};
    return ptx_op(s, TIRX_MUL, ptx_apply(s, widen, dtype, TIRX_LIST(ptx_field(s, s->in[s->inputs - 1], 8, index))),
                  unit);
}

void ptx_to_fixed_point(ptx_step *s)
{
    const tirx_dtype dtype = TIRX_DTYPE(FLOAT, 64);
    const tirx_ptx_type *from = s->match.types[1];
    ptx_function round = {PTX_CVT, PTX_APPROX, PTX_INTEGRAL, PTX_F64, PTX_F64};
    ptx_value fields[2], most = ptx_const(s, PTX_INT(32), INT8_MAX);
    for (int i = 0; i < 2; i++) {
        ptx_value value = from->lanes == 2 ? ptx_float_field(s, s->in[0], from, i) : ptx_as(s, SINGLE, s->in[1 - i]);
        value = ptx_op(s, TIRX_DIV, tirx_make_cast(s->builder, dtype, value), fixed_point_unit(s, i));
        value = ptx_name(s, ptx_apply(s, round, dtype, TIRX_LIST(value)));
        ptx_value units = ptx_op(s, TIRX_MIN, tirx_make_cast(s->builder, PTX_INT(32), value), most);
        fields[i] = ptx_select(s, ptx_op(s, TIRX_EQ, value, value),
                               ptx_op_const(s, TIRX_MAX, units, ptx_has(s, "relu") ? 0 : -INT8_MAX), most);
    }
    s->out[0] = ptx_join(s, fields, 2, 8);
}

void ptx_from_fixed_point(ptx_step *s)
{
    ptx_function function = function_of(s, s->match.types[0], s->match.types[0]);
    ptx_value fields[2];
    function.from = PTX_F64;
    for (int i = 0; i < 2; i++) {
        ptx_value units =
            tirx_make_cast(s->builder, TIRX_DTYPE(FLOAT, 64), ptx_as(s, PTX_INT(8), ptx_field(s, s->in[0], 8, i)));
        fields[i] = ptx_apply(s, function, PTX_UINT(16), TIRX_LIST(ptx_op(s, TIRX_MUL, units, fixed_point_unit(s, i))));
    }
    s->out[0] = ptx_join(s, fields, 2, 16);
}

/* A Cast saturates and takes a NaN to 0. Where either type has 64 bits, PTX takes it to the top bit instead. */
void ptx_truncate(ptx_step *s)
{
    const tirx_ptx_type *to = s->match.types[0], *from = s->match.types[1];
    tirx_dtype dtype = tirx_ptx_register(to);
    ptx_value value = ptx_float_field(s, ptx_as(s, tirx_ptx_register(from), s->in[0]), from, 0);
    ptx_value whole = value;
    if (!ptx_has(s, "rzi")) {
        ptx_function function = function_of(s, from, from);
        function.from = function.to = from->bits == 64 ? PTX_F64 : PTX_F32;
        function.flags &= from->format == PTX_F32 ? PTX_INTEGRAL | PTX_FTZ : PTX_INTEGRAL;
        whole = ptx_apply(s, function, tirx_dtype_of(value), TIRX_LIST(value));
    }
    s->out[0] = tirx_make_cast(s->builder, dtype, whole);
    if (from->bits == 64 || to->bits == 64)
        s->out[0] = ptx_select(s, ptx_op(s, TIRX_EQ, value, value), s->out[0],
                               ptx_const(s, dtype, (tirx_wide)1 << (to->bits - 1)));
}
