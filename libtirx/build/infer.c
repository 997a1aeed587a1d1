/* The type that a call of an operator gives. */
#include "internal.h"

static const tirx_node *pointer_into(tirx_builder *builder, const tirx_node *tensor)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    return tirx_make_ptr_type(builder, type ? type->dtype : (tirx_dtype){0}, type ? type->scope : "global");
}

/* The result of an operator that always gives the same, or `void`. */
static tirx_dtype fixed_result(const tirx_op_info *op)
{
    switch (op->id) {
    case TIRX_OP_FDIVIDEF:
    case TIRX_OP_HALF2FLOAT:
    case TIRX_OP_BFLOAT2FLOAT:
    case TIRX_OP_UINT_AS_FLOAT:
    case TIRX_OP_FLOAT2_X:
    case TIRX_OP_FLOAT2_Y:
        return TIRX_DTYPE(FLOAT, 32);
    case TIRX_OP_FLOAT_AS_UINT:
    case TIRX_OP_BALLOT:
    case TIRX_OP_REDUCE_ADD:
    case TIRX_OP_REDUCE_MIN:
    case TIRX_OP_ELECT:
    case TIRX_OP_SHARED_ADDRESS:
    case TIRX_OP_HMAX2:
    case TIRX_OP_HMIN2:
    case TIRX_OP_PACK_BFLOATS:
    case TIRX_OP_NARROW_FLOAT2:
    case TIRX_OP_PACK_FLOAT8S:
    case TIRX_OP_TMEM_ADDRESS:
    case TIRX_OP_NARROW_ADDRESS:
    case TIRX_OP_ACTIVE_MASK:
    case TIRX_OP_WARP_ACTIVE_MASK:
    case TIRX_OP_PROFILE_START:
    case TIRX_OP_PROFILE_NO_RANGE:
        return TIRX_DTYPE(UINT, 32);
    case TIRX_OP_MAKE_FLOAT2:
    case TIRX_OP_FADD2:
    case TIRX_OP_FMUL2:
    case TIRX_OP_WIDEN_BFLOATS:
    case TIRX_OP_CLOCK:
        return TIRX_DTYPE(UINT, 64);
    case TIRX_OP_SYNCTHREADS_AND:
    case TIRX_OP_SYNCTHREADS_OR:
        return TIRX_DTYPE(INT, 64);
    case TIRX_OP_CLZ:
    case TIRX_OP_FFS:
    case TIRX_OP_ANY:
    case TIRX_OP_ENCODE_MAP:
        return TIRX_DTYPE(INT, 32);
    case TIRX_OP_ISNULLPTR:
    case TIRX_OP_ASSUME:
    case TIRX_OP_MBARRIER_TEST:
        return TIRX_DTYPE(BOOL, 8);
    default:
        if (op->role == TIRX_ROLE_FACT)
            return TIRX_DTYPE(BOOL, 8);
        return op->role == TIRX_ROLE_INDEX ? TIRX_DTYPE(INT, 32) : (tirx_dtype){0};
    }
}

const tirx_node *tirx_infer_call_type(tirx_builder *builder, const tirx_op_info *op, tirx_nodes args)
{
    tirx_op_id id = op->id;
    if (tirx_check_arguments(builder->ctx, tirx_span_of(builder->loc), op, args))
        return NULL;
    if (op->infer_type) {
        const tirx_node *type = op->infer_type(builder, args);
        return type ? type : tirx_build_fail(builder, "`%s` does not take these arguments", tirx_op_short_name(op));
    }
    if (fixed_result(op).code != TIRX_VOID)
        return tirx_make_prim_type(builder, fixed_result(op));
    switch (id) {
    case TIRX_OP_ISNAN:
        return tirx_make_prim_type(builder,
                                   tirx_dtype_with_lanes(TIRX_DTYPE(BOOL, 8), tirx_dtype_of(args.items[0]).lanes));
    case TIRX_OP_LIKELY:
    case TIRX_OP_PTX_ADDR:
    case TIRX_OP_CTA_REDUCE:
    case TIRX_OP_WARP_REDUCE:
        return args.items[0]->type;
    case TIRX_OP_IF_THEN_ELSE:
        return args.items[1]->type;
    case TIRX_OP_TENSOR_DATA_PTR:
        return pointer_into(builder, args.items[0]);
    case TIRX_OP_ADDRESS_OF:
        return pointer_into(builder, tirx_as_tensor_load(args.items[0]) ? tirx_as_tensor_load(args.items[0])->source
                                                                        : args.items[0]);
    case TIRX_OP_HANDLE_ADD_BYTE_OFFSET:
        return tirx_make_ptr_type(builder, (tirx_dtype){0}, "global");
    case TIRX_OP_ALLOCATE_MAP:
        return TIRX_MAKE(builder, PTR_TYPE, ptr_type, .scope = "global",
                         .element_type = TIRX_MAKE(builder, TENSOR_MAP_TYPE, tensor_map_type, .base = {0}));
    case TIRX_OP_MASKED_LOAD:
        return tirx_make_prim_type(builder, tirx_access_dtype(args.items[0], tirx_masked_indices(id, args)));
    case TIRX_OP_SPECIAL_REGISTER:
        return tirx_make_prim_type(
            builder,
            TIRX_DTYPE(INT, tirx_as_int_imm(args.items[0]) && tirx_as_int_imm(args.items[0])->value == 64 ? 64 : 32));
    case TIRX_OP_ATOMIC_UPDATE:
        return args.items[2]->type;
    case TIRX_OP_ARBITRARY:
    case TIRX_OP_FLOAT_FUNCTION:
    case TIRX_OP_ATOMIC_LOAD:
    case TIRX_OP_REINTERPRET:
    case TIRX_OP_MAP_SHARED:
    case TIRX_OP_TMEM_LOAD:
    case TIRX_OP_PTR_BYTE_OFFSET:
    case TIRX_OP_ALLOC_TENSOR:
    case TIRX_OP_DECL_TENSOR:
        return tirx_build_fail(builder, "`%s` needs the type of its result, as `ty=`", tirx_op_short_name(op));
    default:
        if (op->role == TIRX_ROLE_ATOMIC || op->role == TIRX_ROLE_COLLECTIVE)
            return args.items[1]->type;
        return op->role == TIRX_ROLE_MATH ? args.items[0]->type : tirx_make_prim_type(builder, (tirx_dtype){0});
    }
}
