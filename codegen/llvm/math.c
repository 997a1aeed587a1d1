/* The math functions. As in the interpreter, each is the C library's in doubles, rounded once to its type. */
#include "emitter.h"

#include <string.h>

/* Those that are exact or correctly rounded, so that any width which holds the operands gives the same. */
static const char *exact_intrinsic(tirx_op_id id)
{
    static const char *const names[TIRX_OP_COUNT] = {
        [TIRX_OP_CEIL] = "llvm.ceil",   [TIRX_OP_COPYSIGN] = "llvm.copysign",   [TIRX_OP_FABS] = "llvm.fabs",
        [TIRX_OP_FLOOR] = "llvm.floor", [TIRX_OP_NEARBYINT] = "llvm.nearbyint", [TIRX_OP_ROUND] = "llvm.nearbyint",
        [TIRX_OP_SQRT] = "llvm.sqrt",   [TIRX_OP_TRUNC] = "llvm.trunc",
    };
    return names[id];
}

static LLVMValueRef call_library(host_emitter *e, const char *name, tirx_dtype dtype, host_values args)
{
    const char *symbol = tirx_arena_printf(&e->arena, "%s%s", name, dtype.bits == 32 ? "f" : "");
    LLVMValueRef result = LLVMGetPoison(host_dtype(e, dtype));
    for (int lane = 0; lane < dtype.lanes; lane++) {
        LLVMValueRef scalars[2] = {0};
        TIRX_EACH (i, args)
            scalars[i] = host_lane(e, args.items[i], lane);
        LLVMValueRef call = host_call_symbol(e, symbol, LLVMTypeOf(scalars[0]), (host_values){scalars, args.count});
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, host_attribute(e, "memory", 0));
        LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, host_attribute(e, "willreturn", 0));
        /* A builtin may become other arithmetic, which rounds otherwise, or be called on paths that avoid it. */
        if (!e->options->fast_math || strcmp(name, "pow") != 0)
            LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, host_attribute(e, "nobuiltin", 0));
        result = host_with_lane(e, result, lane, call);
    }
    return result;
}

static LLVMValueRef count_bits(host_emitter *e, const tirx_call *call, tirx_op_id id)
{
    tirx_dtype from = tirx_dtype_of(call->args.items[0]), bits = {TIRX_UINT, from.bits, from.lanes};
    LLVMValueRef value = host_reinterpret(e, host_expression(e, call->args.items[0]), from, bits), count = NULL;
    LLVMValueRef zero_is_poison = host_integer(e, HOST_BOOL, 0);
    if (id == TIRX_OP_POPCOUNT)
        count = host_intrinsic(e, "llvm.ctpop", HOST_VALUES(value), HOST_VALUES(value));
    else
        count = host_intrinsic(e, id == TIRX_OP_CLZ ? "llvm.ctlz" : "llvm.cttz", HOST_VALUES(value),
                               HOST_VALUES(value, zero_is_poison));
    if (id == TIRX_OP_FFS)
        count = LLVMBuildSelect(e->builder, LLVMBuildIsNull(e->builder, value, ""), value,
                                LLVMBuildAdd(e->builder, count, host_integer(e, bits, 1), ""), "");
    return host_cast(e, &call->base, count, bits, tirx_dtype_of(&call->base));
}

/* The float whose bits are one more where `grows` holds, and elsewhere one less. */
static LLVMValueRef neighbour(host_emitter *e, LLVMValueRef value, tirx_dtype dtype, LLVMValueRef grows)
{
    tirx_dtype bits = {TIRX_UINT, dtype.bits, dtype.lanes};
    LLVMValueRef step =
        LLVMBuildSelect(e->builder, grows, host_integer(e, bits, 1), host_integer(e, bits, UINT64_MAX), "");
    return host_reinterpret(e, LLVMBuildAdd(e->builder, host_reinterpret(e, value, dtype, bits), step, ""), bits,
                            dtype);
}

/* x * y + z in doubles, made odd if the sum is inexact, so that rounding it to a narrower type is the only rounding. */
static LLVMValueRef multiply_add_to_odd(host_emitter *e, tirx_dtype wide, const LLVMValueRef *args)
{
    LLVMBuilderRef b = e->builder;
    tirx_dtype bits = {TIRX_UINT, 64, wide.lanes};
    LLVMValueRef zero = host_real(e, wide, 0), product = LLVMBuildFMul(b, args[0], args[1], "");
    LLVMValueRef sum = LLVMBuildFAdd(b, product, args[2], ""), part = LLVMBuildFSub(b, sum, product, "");
    LLVMValueRef error = LLVMBuildFAdd(b, LLVMBuildFSub(b, product, LLVMBuildFSub(b, sum, part, ""), ""),
                                       LLVMBuildFSub(b, args[2], part, ""), "");
    LLVMValueRef low_bit = LLVMBuildAnd(b, host_reinterpret(e, sum, wide, bits), host_integer(e, bits, 1), "");
    LLVMValueRef moves =
        LLVMBuildAnd(b, LLVMBuildFCmp(b, LLVMRealONE, error, zero, ""), LLVMBuildIsNull(b, low_bit, ""), "");
    LLVMValueRef grows = LLVMBuildXor(b, LLVMBuildFCmp(b, LLVMRealOGT, error, zero, ""),
                                      LLVMBuildFCmp(b, LLVMRealOLT, sum, zero, ""), "");
    return LLVMBuildSelect(b, moves, neighbour(e, sum, wide, grows), sum, "");
}

static LLVMValueRef next_after(host_emitter *e, const tirx_node *node, tirx_dtype wide, LLVMValueRef x, LLVMValueRef y)
{
    LLVMBuilderRef b = e->builder;
    tirx_dtype to = tirx_dtype_of(node), bits = {TIRX_UINT, to.bits, to.lanes};
    LLVMValueRef zero = host_real(e, wide, 0);
    LLVMValueRef same = LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, x, x, ""), x, y, "");
    same = host_cast(e, node, same, wide, to);
    if (to.code != TIRX_FLOAT)
        return same;
    LLVMValueRef grows =
        LLVMBuildXor(b, LLVMBuildFCmp(b, LLVMRealOLT, x, y, ""), LLVMBuildFCmp(b, LLVMRealOLT, x, zero, ""), "");
    LLVMValueRef least =
        LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOLT, y, zero, ""),
                        host_integer(e, bits, UINT64_C(1) << (to.bits - 1) | 1), host_integer(e, bits, 1), "");
    LLVMValueRef next =
        LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealOEQ, x, zero, ""), host_reinterpret(e, least, bits, to),
                        neighbour(e, host_cast(e, node, x, wide, to), to, grows), "");
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUEQ, x, y, ""), same, next, "");
}

/* An exponent that is NaN counts as a large one. */
static LLVMValueRef scale(host_emitter *e, const tirx_node *node, tirx_dtype dtype, LLVMValueRef x, LLVMValueRef power)
{
    LLVMValueRef is_nan = LLVMBuildFCmp(e->builder, LLVMRealUNO, power, power, "");
    power = LLVMBuildSelect(e->builder, is_nan, host_real(e, dtype, INT32_MAX), power, "");
    return call_library(e, "ldexp", dtype,
                        HOST_VALUES(x, host_cast(e, node, power, dtype, (tirx_dtype){TIRX_INT, 32, dtype.lanes})));
}

/* A large argument needs more digits of pi than the inline code has. */
static LLVMValueRef sine_or_cosine(host_emitter *e, const tirx_node *node, tirx_dtype dtype, LLVMValueRef x,
                                   bool is_cosine)
{
    const tirx_dtype wide = TIRX_DTYPE(FLOAT, 64);
    /* An unused result may come of memory that was never written, and LLVM gives a branch on that no meaning. */
    x = LLVMBuildFreeze(e->builder, x, "");
    LLVMValueRef result = x;
    for (int lane = 0; lane < dtype.lanes; lane++) {
        LLVMValueRef angle = host_cast(e, node, host_lane(e, x, lane), tirx_dtype_with_lanes(dtype, 1), wide);
        LLVMValueRef size = host_intrinsic(e, "llvm.fabs", HOST_VALUES(angle), HOST_VALUES(angle));
        LLVMBasicBlockRef large = host_new_block(e, "large"), done = host_new_block(e, "computed");
        host_jump_unless(e, LLVMBuildFCmp(e->builder, LLVMRealOLT, size, host_real(e, wide, HOST_SINE_LIMIT), ""),
                         large);
        LLVMBasicBlockRef arms[] = {LLVMGetInsertBlock(e->builder), large};
        LLVMValueRef values[] = {host_sine(e, angle, is_cosine), NULL};
        host_jump(e, done, large);
        values[1] = call_library(e, is_cosine ? "cos" : "sin", wide, HOST_VALUES(angle));
        host_jump(e, done, done);
        LLVMValueRef value = LLVMBuildPhi(e->builder, host_dtype(e, wide), "");
        LLVMAddIncoming(value, values, arms, TIRX_COUNT(arms));
        result = host_with_lane(e, result, lane, host_cast(e, node, value, wide, tirx_dtype_with_lanes(dtype, 1)));
    }
    return result;
}

/* A NaN is passed over. */
static LLVMValueRef choose_number(host_emitter *e, const char *intrinsic, LLVMValueRef x, LLVMValueRef y)
{
    x = LLVMBuildSelect(e->builder, LLVMBuildFCmp(e->builder, LLVMRealUNO, x, x, ""), y, x, "");
    y = LLVMBuildSelect(e->builder, LLVMBuildFCmp(e->builder, LLVMRealUNO, y, y, ""), x, y, "");
    return host_intrinsic(e, intrinsic, HOST_VALUES(x), HOST_VALUES(x, y));
}

/* The result has `dtype`, like the operands. */
static LLVMValueRef apply(host_emitter *e, const tirx_node *node, tirx_op_id id, tirx_dtype dtype, host_values args)
{
    LLVMBuilderRef b = e->builder;
    LLVMValueRef x = args.items[0], one = host_real(e, dtype, 1);
    if (exact_intrinsic(id))
        return host_intrinsic(e, exact_intrinsic(id), HOST_VALUES(x), args);
    tirx_dtype from = tirx_dtype_of(tirx_as_call(node)->args.items[0]);
    bool is_single = from.code == TIRX_FLOAT && from.bits <= 32 && tirx_dtype_equal(from, tirx_dtype_of(node));
    if (is_single && (id == TIRX_OP_EXP || id == TIRX_OP_TANH))
        return (id == TIRX_OP_EXP ? host_exponential : host_hyperbolic_tangent)(e, dtype, x);
    if (is_single && (id == TIRX_OP_SIN || id == TIRX_OP_COS))
        return sine_or_cosine(e, node, dtype, x, id == TIRX_OP_COS);
    if (is_single && id == TIRX_OP_LOG)
        return host_logarithm(e, dtype, x);
    switch (id) {
    case TIRX_OP_FMA:
        if (dtype.bits != tirx_dtype_of(node).bits)
            return multiply_add_to_odd(e, dtype, args.items);
        return host_intrinsic(e, "llvm.fma", HOST_VALUES(x), args);
    case TIRX_OP_FDIVIDEF:
        return LLVMBuildFDiv(b, x, args.items[1], "");
    case TIRX_OP_FMAX:
    case TIRX_OP_FMIN:
        return choose_number(e, id == TIRX_OP_FMAX ? "llvm.maximum" : "llvm.minimum", x, args.items[1]);
    case TIRX_OP_RSQRT:
        return LLVMBuildFDiv(b, one, apply(e, node, TIRX_OP_SQRT, dtype, args), "");
    case TIRX_OP_SIGMOID:
        x = apply(e, node, TIRX_OP_EXP, dtype, HOST_VALUES(LLVMBuildFNeg(b, x, "")));
        return LLVMBuildFDiv(b, one, LLVMBuildFAdd(b, one, x, ""), "");
    case TIRX_OP_LDEXP:
        return scale(e, node, dtype, x, args.items[1]);
    default:
        return call_library(e, strrchr(tirx_op_builtin(id)->name, '.') + 1, dtype, args);
    }
}

/* Whether floats give what doubles would, or need not. */
static bool suits_floats(const host_emitter *e, const tirx_call *call, tirx_op_id id)
{
    tirx_dtype to = tirx_dtype_of(&call->base);
    TIRX_EACH (i, call->args)
        if (!tirx_dtype_equal(tirx_dtype_of(call->args.items[i]), to))
            return false;
    if (to.code != TIRX_FLOAT || to.bits > 32 || id == TIRX_OP_NEXTAFTER)
        return false;
    if (id == TIRX_OP_FMA)
        return to.bits == 32;
    bool chooses = id == TIRX_OP_FMAX || id == TIRX_OP_FMIN;
    return exact_intrinsic(id) || chooses || id == TIRX_OP_FDIVIDEF || id == TIRX_OP_FMOD || e->options->fast_math;
}

static LLVMValueRef function_of_numbers(host_emitter *e, const tirx_call *call, tirx_op_id id)
{
    const tirx_node *node = &call->base;
    tirx_dtype to = tirx_dtype_of(node), dtype = {TIRX_FLOAT, suits_floats(e, call, id) ? 32 : 64, to.lanes};
    LLVMValueRef args[3] = {0};
    TIRX_EACH (i, call->args)
        args[i] = host_expression_as(e, call->args.items[i], dtype);
    if (id == TIRX_OP_ISNAN)
        return host_cast(e, node, LLVMBuildFCmp(e->builder, LLVMRealUNO, args[0], args[0], ""),
                         tirx_dtype_with_lanes(HOST_BOOL, to.lanes), to);
    if (id == TIRX_OP_NEXTAFTER)
        return next_after(e, node, dtype, args[0], args[1]);
    return host_cast(e, node, apply(e, node, id, dtype, (host_values){args, (unsigned)call->args.count}), dtype, to);
}

/* The helpers of T.cuda that only move bits. `value` has `dtype`. */
static LLVMValueRef give_bits(host_emitter *e, const tirx_node *node, LLVMValueRef value, tirx_dtype dtype)
{
    tirx_dtype to = tirx_dtype_of(node);
    if (to.bits * to.lanes != dtype.bits * dtype.lanes)
        return host_refuse(e, node, "`%s` cannot give %s", tirx_op_of(node)->name, tirx_dtype_name(to).text);
    return host_reinterpret(e, value, dtype, to);
}

LLVMValueRef host_math(host_emitter *e, const tirx_call *call, tirx_op_id id)
{
    const tirx_node *node = &call->base, *first = call->args.items[0];
    const tirx_dtype single = TIRX_DTYPE(FLOAT, 32), pair = tirx_dtype_with_lanes(single, 2);
    LLVMValueRef both = LLVMGetPoison(host_dtype(e, pair));
    switch (id) {
    case TIRX_OP_CLZ:
    case TIRX_OP_FFS:
    case TIRX_OP_POPCOUNT:
        return count_bits(e, call, id);
    case TIRX_OP_HALF2FLOAT:
    case TIRX_OP_BFLOAT2FLOAT:
        return host_expression_as(e, first, tirx_dtype_of(node));
    case TIRX_OP_FLOAT_AS_UINT:
        return give_bits(e, node, host_expression_as(e, first, single), single);
    case TIRX_OP_UINT_AS_FLOAT:
        return give_bits(e, node, host_expression_as(e, first, TIRX_DTYPE(UINT, 32)), TIRX_DTYPE(UINT, 32));
    case TIRX_OP_MAKE_FLOAT2:
        for (int lane = 0; lane < 2; lane++)
            both = host_with_lane(e, both, lane, host_expression_as(e, call->args.items[lane], single));
        return give_bits(e, node, both, pair);
    case TIRX_OP_FLOAT2_X:
    case TIRX_OP_FLOAT2_Y:
        both = host_reinterpret(e, host_expression_as(e, first, TIRX_DTYPE(UINT, 64)), TIRX_DTYPE(UINT, 64), pair);
        return give_bits(e, node, host_lane(e, both, id == TIRX_OP_FLOAT2_Y), single);
    default:
        return function_of_numbers(e, call, id);
    }
}
