/* The script functions that build expressions: arithmetic, raw nodes and calls of operators. */
#include "reader.h"

#include <math.h>

/* Appends the named arguments and then the others as operands, leaving out the last named one, which is `ty`. */
static bool collect_operands(reader *r, const native_call *call, size_t named, tirx_pool *operands)
{
    for (size_t i = 0; i < named + call->rest.positional.count; i++) {
        const tirx_node *operand = rd_operand(r, i < named ? call->args[i] : call->rest.positional.items[i - named]);
        if (!operand)
            return false;
        TIRX_ARENA_PUSH(&r->arena, *operands, operand);
    }
    return true;
}

/* The number of parameters before the `*`. */
static size_t count_named(const char *signature)
{
    size_t count = 0;
    for (; *signature && *signature != '*'; signature++)
        count += *signature == ' ';
    return count;
}

static value emit_call(reader *r, tirx_op_id id, tirx_nodes operands, value type)
{
    const tirx_node *result = is_given(type) ? rd_type(r, type) : NULL;
    if (r->ctx.status != TIRX_OK)
        return FAILED;
    const tirx_node *call = tirx_make_call(rd_builder(r), id, operands, result);
    bool is_free = id == TIRX_OP_REINTERPRET || id == TIRX_OP_PTR_BYTE_OFFSET || id == TIRX_OP_HANDLE_ADD_BYTE_OFFSET;
    const tirx_node *usual = call && result && !is_free ? tirx_make_call(rd_builder(r), id, operands, NULL) : NULL;
    if (usual && !tirx_same_tree(usual->type, result))
        return rd_unsupported(r, "a `ty=` that differs from the operator's own result is not modelled");
    return rd_call_result(r, call);
}

static value call_operator(reader *r, const native_call *call)
{
    tirx_pool operands = {0};
    size_t named = count_named(call->native->signature);
    tirx_op_id id = call->native->data;
    if (!collect_operands(r, call, named, &operands))
        return FAILED;
    if ((id == TIRX_OP_SIN || id == TIRX_OP_COS || id == TIRX_OP_TAN) && operands.count &&
        !tirx_dtype_is_float(tirx_dtype_of(operands.items[0])))
        return rd_reject(r, "`%s` takes a float", call->native->name);
    return emit_call(r, id, nodes_of(operands), call->args[named]);
}

/* `warp_sum`, `cta_max` and the like, and `warp_reduce`, whose width may be left out. */
static value call_reduction(reader *r, const native_call *call)
{
    const char *how = strchr(call->native->name, '_') + 1;
    bool names_op = same_text(how, "reduce");
    const value *rest = &call->args[1 + names_op];
    const tirx_node *v = rd_operand(r, call->args[0]), *op = rd_operand(r, names_op ? call->args[1] : str_value(how));
    const tirx_node *size = rd_operand(r, rest[0].kind == V_ABSENT ? int_value(32) : rest[0]);
    if (call->native->data == TIRX_OP_WARP_REDUCE)
        return emit_call(r, TIRX_OP_WARP_REDUCE, TIRX_LIST(v, op, size), ABSENT);
    /* The reference keeps a tensor here and lowers it to its pointer. Later layers need to know only pointers. */
    if (is_tensor(rest[1]) && tirx_as_tensor_type(rest[1].node->type)->layout)
        return rd_unsupported(r, "a scratch tensor with a layout is not modelled; pass its `.data`");
    const tirx_node *scratch = is_tensor(rest[1]) ? rd_data_pointer(r, rest[1].node) : rd_operand(r, rest[1]);
    return emit_call(r, TIRX_OP_CTA_REDUCE, TIRX_LIST(v, op, size, scratch), ABSENT);
}

static bool is_integer(value v)
{
    return v.kind == V_INT || (v.kind == V_EXPR && tirx_dtype_is_integer(tirx_dtype_of(v.node)));
}

static value arithmetic(reader *r, const native_call *call)
{
    if (call->native->data == TIRX_DIV && (!is_integer(call->args[0]) || !is_integer(call->args[1])))
        return rd_reject(r, "`truncdiv` takes integers");
    return rd_ir_binary(r, call->native->data, call->args[0], call->args[1]);
}

static value ceildiv(reader *r, const native_call *call)
{
    const tirx_node *a = rd_operand(r, call->args[0]), *b = rd_operand(r, call->args[1]);
    return expr_value(tirx_ceildiv(rd_builder(r), a, b));
}

static value absolute(reader *r, const native_call *call)
{
    return expr_value(tirx_abs(rd_builder(r), rd_operand(r, call->args[0])));
}

static const tirx_node *opposite(tirx_builder *builder, const tirx_node *condition)
{
    if (tirx_as_int_imm(condition))
        return tirx_make_int(builder, tirx_dtype_of(condition), !tirx_as_int_imm(condition)->value);
    return tirx_make_unary(builder, TIRX_NOT, condition);
}

/* `isinf`, and `isfinite` if `data` is set. */
static value classify(reader *r, const native_call *call)
{
    tirx_builder *builder = rd_builder(r);
    const tirx_node *x = rd_operand(r, call->args[0]);
    tirx_dtype dtype = tirx_dtype_of(x);
    if (dtype.code != TIRX_FLOAT && !tirx_dtype_is_integer(dtype))
        return rd_reject(r, "`%s` does not take %s", call->native->name, tirx_dtype_name(dtype).text);
    const tirx_node *is_number = opposite(builder, tirx_make_call(builder, TIRX_OP_ISNAN, TIRX_LIST(x), NULL));
    const tirx_node *is_infinite = tirx_make_int(builder, tirx_dtype_of(is_number), 0);
    if (dtype.code == TIRX_FLOAT) {
        const tirx_node *infinity = tirx_make_float(builder, dtype, INFINITY);
        is_infinite =
            tirx_arith(builder, TIRX_AND, tirx_arith(builder, TIRX_EQ, tirx_abs(builder, x), infinity), is_number);
    }
    return expr_value(call->native->data ? tirx_arith(builder, TIRX_AND, opposite(builder, is_infinite), is_number)
                                         : is_infinite);
}

/* `min_value`, `infinity` and `max_value`, for a `data` of -1, 0 and 1. */
static value extreme(reader *r, const native_call *call)
{
    tirx_dtype dtype;
    int sign = call->native->data;
    if (!rd_dtype(r, call->args[0], &dtype))
        return FAILED;
    if (dtype.lanes != 1 || dtype.code == TIRX_BOOL || (!sign && dtype.code != TIRX_FLOAT))
        return rd_reject(r, "%s has no `%s`", tirx_dtype_name(dtype).text, call->native->name);
    if (tirx_dtype_is_float(dtype))
        return expr_value(tirx_make_float(rd_builder(r), dtype, sign ? sign * tirx_float_max(dtype) : INFINITY));
    tirx_wide count = (tirx_wide)1 << dtype.bits, lowest = dtype.code == TIRX_INT ? -count / 2 : 0;
    return expr_value(tirx_make_int(rd_builder(r), dtype, sign < 0 ? lowest : lowest + count - 1));
}

static value logical(reader *r, const native_call *call)
{
    value result = call->args[0];
    TIRX_EACH (i, call->rest.positional)
        result = rd_logical(r, call->native->data, result, call->rest.positional.items[i]);
    return result;
}

static value choose(reader *r, const native_call *call)
{
    return rd_choose(r, call->args[0], call->args[1], call->args[2]);
}

static value cast(reader *r, const native_call *call)
{
    tirx_dtype dtype;
    if (!rd_dtype(r, call->args[is_given(call->args[1]) ? 1 : 2], &dtype))
        return FAILED;
    return expr_value(tirx_convert(rd_builder(r), dtype, rd_operand(r, call->args[0])));
}

static value raw_unary(reader *r, const native_call *call)
{
    if (same_text(call->native->name, "logical_not") && call->args[0].kind != V_EXPR)
        return rd_unary(r, TIRX_PY_NOT, call->args[0]);
    return expr_value(tirx_make_unary(rd_builder(r), call->native->data, rd_operand(r, call->args[0])));
}

static value raw_binary(reader *r, const native_call *call)
{
    const tirx_node *a = rd_operand(r, call->args[0]), *b = rd_operand(r, call->args[1]);
    return expr_value(tirx_make_binary(rd_builder(r), call->native->data, a, b));
}

static value raw_cast(reader *r, const native_call *call)
{
    tirx_dtype dtype;
    if (!rd_dtype(r, call->args[0], &dtype))
        return FAILED;
    return expr_value(tirx_make_cast(rd_builder(r), dtype, rd_operand(r, call->args[1])));
}

static value raw_select(reader *r, const native_call *call)
{
    const tirx_node *condition = rd_operand(r, call->args[0]);
    const tirx_node *a = rd_operand(r, call->args[1]), *b = rd_operand(r, call->args[2]);
    return expr_value(tirx_make_select(rd_builder(r), condition, a, b));
}

/* `Ramp`, and `Broadcast`, which has one operand fewer. */
static value raw_vector(reader *r, const native_call *call)
{
    int64_t lanes = 0;
    bool is_ramp = call->native->data == TIRX_RAMP;
    const tirx_node *first = rd_operand(r, call->args[0]), *stride = is_ramp ? rd_operand(r, call->args[1]) : NULL;
    if (!rd_int64(r, "the number of lanes", call->args[is_ramp ? 2 : 1], &lanes))
        return FAILED;
    int width = lanes > 0 && lanes <= UINT16_MAX ? (int)lanes : 0;
    return expr_value(is_ramp ? tirx_make_ramp(rd_builder(r), first, stride, width)
                              : tirx_make_broadcast(rd_builder(r), first, width));
}

static value raw_shuffle(reader *r, const native_call *call)
{
    tirx_pool vectors = {0}, indices = {0};
    if (!rd_operands(r, call->args[0], &vectors) || !rd_operands(r, call->args[1], &indices))
        return FAILED;
    return expr_value(tirx_make_shuffle(rd_builder(r), nodes_of(vectors), nodes_of(indices)));
}

static value raw_let(reader *r, const native_call *call)
{
    value where = call->args[1];
    if (where.kind != V_DICT || where.object->keys.count != 1)
        return rd_reject(r, "`where` must be a dict of one variable");
    const tirx_node *body = rd_operand(r, call->args[0]), *var = rd_operand(r, where.object->keys.items[0]);
    const tirx_node *bound = rd_operand(r, where.object->items.items[0]);
    return expr_value(TIRX_MAKE(rd_builder(r), LET, let, .base.type = body ? body->type : NULL, .var = var,
                                .value = bound, .body = body));
}

/* The shared address of the same place in the even block of a pair. */
static value leader_address(reader *r, const native_call *call)
{
    tirx_builder *b = rd_builder(r);
    const tirx_node *own = tirx_make_call(b, TIRX_OP_SHARED_ADDRESS, TIRX_LIST(rd_operand(r, call->args[0])), NULL);
    return expr_value(tirx_arith(b, TIRX_BITWISE_AND, own, tirx_make_int(b, TIRX_DTYPE(UINT, 32), 0xFEFFFFFF)));
}

// clang-format off
#define OP(name, ID, params) {name, call_operator, params "* ty?", TIRX_OP_##ID}
#define OP1(name, ID) OP(name, ID, "x ")
#define OP2(name, ID) OP(name, ID, "x1 x2 ")
#define RAW(KIND, name) {name, raw_binary, "a b", TIRX_##KIND},
#define GPU_SHUFFLE(name, ID, lane) OP(name, ID, "mask value " lane " width warp_size ")

const native rd_math_natives[] = {
    OP1("acos", ACOS), OP1("acosh", ACOSH), OP1("asin", ASIN), OP1("asinh", ASINH), OP1("atan", ATAN),
    OP2("atan2", ATAN2), OP1("atanh", ATANH), OP1("ceil", CEIL), OP1("clz", CLZ), OP2("copysign", COPYSIGN),
    OP1("cos", COS), OP1("cosh", COSH), OP1("erf", ERF), OP1("exp", EXP), OP1("exp10", EXP10), OP1("exp2", EXP2),
    OP1("fabs", FABS), OP1("floor", FLOOR), OP("fma", FMA, "x y z "), OP("fmod", FMOD, "x y "), OP2("hypot", HYPOT),
    OP1("isnan", ISNAN), OP2("ldexp", LDEXP), OP1("log", LOG), OP1("log10", LOG10), OP1("log1p", LOG1P),
    OP1("log2", LOG2), OP1("nearbyint", NEARBYINT), OP2("nextafter", NEXTAFTER), OP1("popcount", POPCOUNT),
    OP("pow", POW, "x y "), OP1("round", ROUND), OP1("rsqrt", RSQRT), OP1("sigmoid", SIGMOID), OP1("sin", SIN),
    OP1("sinh", SINH), OP1("sqrt", SQRT), OP1("tan", TAN), OP1("tanh", TANH), OP1("trunc", TRUNC),

    OP("if_then_else", IF_THEN_ELSE, "condition true_value false_value "), OP1("likely", LIKELY),
    OP("reinterpret", REINTERPRET, "value "), OP("tensor_data_ptr", TENSOR_DATA_PTR, "tensor "),
    OP("ptr_byte_offset", PTR_BYTE_OFFSET, "data byte_offset "), OP1("isnullptr", ISNULLPTR),
    OP("handle_add_byte_offset", HANDLE_ADD_BYTE_OFFSET, "handle offset "),
    {"masked_load", call_operator, "tensor index *args ty?", TIRX_OP_MASKED_LOAD},
    {"masked_store", call_operator, "tensor value index *args ty?", TIRX_OP_MASKED_STORE},
    OP("gpu_storage_sync", STORAGE_SYNC, "storage_scope "), OP("gpu_thread_return", THREAD_RETURN, ""),
    GPU_SHUFFLE("gpu_warp_shuffle", WARP_SHUFFLE, "warp_id"),
    GPU_SHUFFLE("gpu_warp_shuffle_up", WARP_SHUFFLE_UP, "offset"),
    GPU_SHUFFLE("gpu_warp_shuffle_down", WARP_SHUFFLE_DOWN, "offset"),
    GPU_SHUFFLE("gpu_warp_shuffle_xor", WARP_SHUFFLE_XOR, "lane_mask"),
    OP("gpu_warp_activemask", WARP_ACTIVE_MASK, ""),
    OP("assume", ASSUME, "cond "), OP("assume_always", ASSUME_ALWAYS, "predicate "),
    OP("atomic_add", ATOMIC_ADD, "pointer value "),

    {"min", arithmetic, "a b", TIRX_MIN}, {"max", arithmetic, "a b", TIRX_MAX},
    {"floordiv", arithmetic, "a b", TIRX_FLOOR_DIV}, {"floormod", arithmetic, "a b", TIRX_FLOOR_MOD},
    {"truncdiv", arithmetic, "a b", TIRX_DIV}, {"truncmod", arithmetic, "a b", TIRX_MOD},
    {"shift_left", arithmetic, "x y", TIRX_LSHIFT}, {"shift_right", arithmetic, "x y", TIRX_RSHIFT},
    {"bitwise_and", arithmetic, "x y", TIRX_BITWISE_AND}, {"bitwise_or", arithmetic, "x y", TIRX_BITWISE_OR},
    {"bitwise_xor", arithmetic, "x y", TIRX_BITWISE_XOR}, {"bitwise_not", raw_unary, "x", TIRX_BITWISE_NOT},
    {"logical_and", logical, "first *rest", TIRX_AND}, {"logical_or", logical, "first *rest", TIRX_OR},
    {"logical_not", raw_unary, "value", TIRX_NOT}, {"select", choose, "condition true_value false_value", 0},
    {"ceildiv", ceildiv, "lhs rhs", 0}, {"abs", absolute, "x", 0}, {"cast", cast, "value dtype? * ty?", 0},
    {"isinf", classify, "x", false}, {"isfinite", classify, "x", true},
    {"min_value", extreme, "* ty", -1}, {"infinity", extreme, "* ty", 0}, {"max_value", extreme, "* ty", 1},

    TIRX_BINARY_NODES(RAW)
    {"Not", raw_unary, "a", TIRX_NOT}, {"BitwiseNot", raw_unary, "a", TIRX_BITWISE_NOT},
    {"Cast", raw_cast, "ty value", 0}, {"Select", raw_select, "condition true_value false_value", 0},
    {"Ramp", raw_vector, "base stride lanes", TIRX_RAMP}, {"ramp", raw_vector, "base stride lanes", TIRX_RAMP},
    {"Broadcast", raw_vector, "value lanes", TIRX_BROADCAST}, {"broadcast", raw_vector, "value lanes", TIRX_BROADCAST},
    {"Shuffle", raw_shuffle, "vectors indices", 0}, {"Let", raw_let, "expr where", 0},
    {0},
};

const native rd_cuda_natives[] = {
    OP("thread_idx", THREAD_IDX, "axis "), OP("block_idx", BLOCK_IDX, "axis "), OP("block_dim", BLOCK_DIM, "axis "),
    OP("grid_dim", GRID_DIM, "axis "), OP("cluster_id", CLUSTER_ID, "axis "), OP("cluster_dim", CLUSTER_DIM, "axis "),
    OP("cluster_cta_id", CLUSTER_CTA_ID, "axis "), OP("linear_thread_id", LINEAR_THREAD_ID, ""),
    OP("thread_rank", THREAD_RANK, ""), OP("lane_id", LANE_ID, ""), OP("warp_id", WARP_ID, ""),
    OP("warpgroup_id", WARPGROUP_ID, ""), OP("warp_in_warpgroup", WARP_IN_WARPGROUP, ""),
    OP("thread_in_warpgroup", THREAD_IN_WARPGROUP, ""),

    OP("cta_sync", CTA_SYNC, ""), OP("warp_sync", WARP_SYNC, ""), OP("warpgroup_sync", WARPGROUP_SYNC, "bar_no "),
    OP("cluster_sync", CLUSTER_SYNC, ""), OP("grid_sync", GRID_SYNC, ""), OP("thread_fence", THREAD_FENCE, ""),
    OP("syncthreads_and", SYNCTHREADS_AND, "cond "), OP("syncthreads_or", SYNCTHREADS_OR, "cond "),
    OP("atomic_add", ATOMIC_ADD, "res_addr value "), OP("atomic_cas", ATOMIC_CAS, "ptr old_val new_val "),
    OP("__shfl_sync", SHFL, "mask var lane width "), OP("__shfl_xor_sync", SHFL_XOR, "mask var lane_mask width "),
    OP("__shfl_up_sync", SHFL_UP, "mask var delta width "), OP("__shfl_down_sync", SHFL_DOWN, "mask var delta width "),
    OP("ballot_sync", BALLOT, "mask pred "), OP("any_sync", ANY, "mask pred "), OP("elect_sync", ELECT, ""),
    OP("reduce_add_sync_u32", REDUCE_ADD, "mask value "), OP("reduce_min_sync_u32", REDUCE_MIN, "mask value "),
    {"warp_reduce", call_reduction, "value op width?", TIRX_OP_WARP_REDUCE},
    {"warp_sum", call_reduction, "value width?", TIRX_OP_WARP_REDUCE},
    {"warp_max", call_reduction, "value width?", TIRX_OP_WARP_REDUCE},
    {"warp_min", call_reduction, "value width?", TIRX_OP_WARP_REDUCE},
    {"cta_reduce", call_reduction, "value op num_warps scratch", TIRX_OP_CTA_REDUCE},
    {"cta_sum", call_reduction, "value num_warps scratch", TIRX_OP_CTA_REDUCE},
    {"cta_max", call_reduction, "value num_warps scratch", TIRX_OP_CTA_REDUCE},
    {"cta_min", call_reduction, "value num_warps scratch", TIRX_OP_CTA_REDUCE},

    OP("fdividef", FDIVIDEF, "x y "), OP("ffs_u32", FFS, "value "), OP("half2float", HALF2FLOAT, "src "),
    OP("bfloat162float", BFLOAT2FLOAT, "src "), OP1("float_as_uint", FLOAT_AS_UINT),
    OP("uint_as_float", UINT_AS_FLOAT, "bits "), OP("make_float2", MAKE_FLOAT2, "x y "),
    OP("float2_x", FLOAT2_X, "packed "), OP("float2_y", FLOAT2_Y, "packed "),
    OP("trap_when_assert_failed", TRAP_UNLESS, "cond "), OP("nano_sleep", NANO_SLEEP, "time "),
    OP("cvta_generic_to_shared", SHARED_ADDRESS, "ptr "), OP("smem_addr_from_uint64", NARROW_ADDRESS, "cluster_addr "),
    OP("fadd2_rn", FADD2, "a b "), OP("fmul2_rn", FMUL2, "a b "), OP("hmax2", HMAX2, "a b "), OP("hmin2", HMIN2, "a b "),
    OP("float22bfloat162_rn", PACK_BFLOATS, "v0 v1 "), OP("float22bfloat162_rn_from_float2", NARROW_FLOAT2, "packed "),
    OP("bfloat1622float2", WIDEN_BFLOATS, "packed "), OP("fp8x4_e4m3_from_float4", PACK_FLOAT8S, "x y z w "),
    OP("float22half2", STORE_HALVES, "dst src "), OP("get_tmem_addr", TMEM_ADDRESS, "addr row_offset col_offset "),
    OP("mov_sreg", SPECIAL_REGISTER, "bits reg_name "), OP("clock64", CLOCK, ""),
    OP("mbarrier_wait", WAIT_FOR_PARITY, "bar phase "),
    OP("mbarrier_wait_acquire_cluster", WAIT_FOR_PARITY_IN_CLUSTER, "bar phase "),
    OP("tcgen05_encode_matrix_descriptor", ENCODE_TCGEN05_MATRIX, "desc addr ldo sdo swizzle "),
    OP("wgmma_encode_matrix_descriptor", ENCODE_WGMMA_MATRIX, "desc addr ldo sdo swizzle "),
    OP("runtime_instr_desc", CHOOSE_SCALES, "desc sf_id "), OP("wgmma_noop_barrier", PIN_REGISTER, "reg "),
    OP("__activemask", ACTIVE_MASK, ""), OP("iket_range_pop", PROFILE_POP, ""),
    OP("iket_sentinel_token", PROFILE_NO_RANGE, "name "),
    {"iket_mark", call_operator, "name *payload ty?", TIRX_OP_PROFILE_MARK},
    {"iket_range_start", call_operator, "name *payload ty?", TIRX_OP_PROFILE_START},
    {"iket_range_end", call_operator, "token *payload ty?", TIRX_OP_PROFILE_END},
    {"iket_range_push", call_operator, "name *payload ty?", TIRX_OP_PROFILE_PUSH},
    {"sm100_2sm_leader_smem_addr", leader_address, "ptr", 0},
    {"printf", call_operator, "fmt *args ty?", TIRX_OP_PRINTF},
    {0},
};
// clang-format on

const char *rd_namespace_of(const tirx_op_info *op)
{
    bool is_cuda = strncmp(op->name, "tirx.cuda.", strlen("tirx.cuda.")) == 0;
    const native *found = rd_find_native(is_cuda ? rd_cuda_natives : rd_math_natives, strrchr(op->name, '.') + 1);
    if (!found || (found->call != call_operator && found->call != call_reduction) || found->data != (int)op->id)
        return NULL;
    return is_cuda ? "T.cuda" : "T";
}
