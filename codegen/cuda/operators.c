/* Calls of operators and of functions. */
#include "emitter.h"

#include "tirx/private/descriptors.h"

#include <string.h>

typedef enum { COMPUTES, ACTS, WRITES, ORDERS } behaviour;

/* The operators that are one function of CUDA's, or one helper. A signature has a letter for the result and one for
 * each parameter: `v` void, `i` int, `u` uint32, `l` uint64, `f` float, `p` a pointer, `a` a shared address. */
static const struct {
    const char *function, *signature;
    behaviour does;
} functions[TIRX_OP_COUNT] = {
    [TIRX_OP_FDIVIDEF] = {"__fdividef", "fff", COMPUTES},
    [TIRX_OP_FLOAT_AS_UINT] = {"__float_as_uint", "uf", COMPUTES},
    [TIRX_OP_UINT_AS_FLOAT] = {"__uint_as_float", "fu", COMPUTES},
    [TIRX_OP_MAKE_FLOAT2] = {"make_pair", "lff", COMPUTES},
    [TIRX_OP_FLOAT2_X] = {"pair_x", "fl", COMPUTES},
    [TIRX_OP_FLOAT2_Y] = {"pair_y", "fl", COMPUTES},
    [TIRX_OP_FADD2] = {"pair_add", "lll", COMPUTES},
    [TIRX_OP_FMUL2] = {"pair_mul", "lll", COMPUTES},
    [TIRX_OP_HMAX2] = {"bfloat16x2_max", "uuu", COMPUTES},
    [TIRX_OP_HMIN2] = {"bfloat16x2_min", "uuu", COMPUTES},
    [TIRX_OP_PACK_BFLOATS] = {"make_bfloat16x2", "uff", COMPUTES},
    [TIRX_OP_NARROW_FLOAT2] = {"pair_to_bfloat16x2", "ul", COMPUTES},
    [TIRX_OP_WIDEN_BFLOATS] = {"bfloat16x2_to_pair", "lu", COMPUTES},
    [TIRX_OP_PACK_FLOAT8S] = {"make_e4m3x4", "uffff", COMPUTES},
    [TIRX_OP_TMEM_ADDRESS] = {"tensor_memory_address", "uuii", COMPUTES},
    [TIRX_OP_NARROW_ADDRESS] = {"uint32_t", "ul", COMPUTES},
    [TIRX_OP_SHARED_ADDRESS] = {"shared_address", "up", COMPUTES},
    [TIRX_OP_STORE_HALVES] = {"store_as_halves", "vpp", WRITES},
    [TIRX_OP_ENCODE_TCGEN05_MATRIX] = {"encode_tcgen05_matrix", "vpaiii", WRITES},
    [TIRX_OP_ENCODE_WGMMA_MATRIX] = {"encode_wgmma_matrix", "vpaiii", WRITES},
    [TIRX_OP_CHOOSE_SCALES] = {"choose_scales", "vpu", WRITES},
    [TIRX_OP_ACTIVE_MASK] = {"__activemask", "u", ACTS},
    [TIRX_OP_WARP_ACTIVE_MASK] = {"__activemask", "u", ACTS},
    [TIRX_OP_CLOCK] = {"(uint64_t)clock64", "l", ACTS},
    [TIRX_OP_NANO_SLEEP] = {"__nanosleep", "vu", ACTS},
    [TIRX_OP_BALLOT] = {"__ballot_sync", "uuu", ACTS},
    [TIRX_OP_ANY] = {"__any_sync", "iuu", ACTS},
    [TIRX_OP_REDUCE_ADD] = {"__reduce_add_sync", "uuu", ACTS},
    [TIRX_OP_REDUCE_MIN] = {"__reduce_min_sync", "uuu", ACTS},
    [TIRX_OP_ELECT] = {"elect_one", "u", ACTS},
    [TIRX_OP_CTA_SYNC] = {"__syncthreads", "v", ORDERS},
    [TIRX_OP_STORAGE_SYNC] = {"__syncthreads", "v", ORDERS},
    [TIRX_OP_SYNCTHREADS_AND] = {"__syncthreads_and", "ii", ORDERS},
    [TIRX_OP_SYNCTHREADS_OR] = {"__syncthreads_or", "ii", ORDERS},
    [TIRX_OP_WARP_SYNC] = {"__syncwarp", "v", ORDERS},
    [TIRX_OP_WARPGROUP_SYNC] = {"warpgroup_sync", "vi", ORDERS},
    [TIRX_OP_CLUSTER_SYNC] = {"cluster_sync", "v", ORDERS},
    [TIRX_OP_GRID_SYNC] = {"grid_sync", "v", ORDERS},
    [TIRX_OP_THREAD_FENCE] = {"__threadfence", "v", ORDERS},
    [TIRX_OP_WAIT_FOR_PARITY] = {"mbarrier_wait", "vau", ORDERS},
    [TIRX_OP_WAIT_FOR_PARITY_IN_CLUSTER] = {"mbarrier_wait_in_cluster", "vau", ORDERS},
};

static const char *const shuffles[TIRX_OP_COUNT] = {
    [TIRX_OP_SHFL] = "__shfl_sync",           [TIRX_OP_WARP_SHUFFLE] = "__shfl_sync",
    [TIRX_OP_SHFL_UP] = "__shfl_up_sync",     [TIRX_OP_WARP_SHUFFLE_UP] = "__shfl_up_sync",
    [TIRX_OP_SHFL_DOWN] = "__shfl_down_sync", [TIRX_OP_WARP_SHUFFLE_DOWN] = "__shfl_down_sync",
    [TIRX_OP_SHFL_XOR] = "__shfl_xor_sync",   [TIRX_OP_WARP_SHUFFLE_XOR] = "__shfl_xor_sync",
};

static tirx_dtype dtype_of_letter(char letter)
{
    return letter == 'i'   ? CUDA_INT
           : letter == 'u' ? CUDA_WORD
           : letter == 'l' ? CUDA_DOUBLE_WORD
           : letter == 'f' ? CUDA_FLOAT
                           : CUDA_VOID;
}

static cuda_value nothing(cuda_emitter *e)
{
    return cuda_scalar(e, (cuda_term){.text = "", .stability = CUDA_FIXED});
}

static int lanes_of(const tirx_call *call)
{
    int lanes = tirx_dtype_of(&call->base).lanes;
    return lanes > 1 ? lanes : 1;
}

static cuda_term pass(cuda_emitter *e, char letter, cuda_term given)
{
    if (letter == 'p' || letter == 'a')
        return letter == 'p' ? cuda_escape(given) : cuda_shared_address(e, given);
    if (given.dtype.code == TIRX_BOOL) /* C++ converts it alike. */
        return given;
    return cuda_convert(e, given, dtype_of_letter(letter));
}

static cuda_value listed_function(cuda_emitter *e, const tirx_call *call, tirx_op_id id)
{
    const char *signature = functions[id].signature;
    behaviour does = functions[id].does;
    const cuda_value *args = cuda_evaluate_all(e, call->args);
    tirx_dtype wanted = cuda_lane_of(tirx_dtype_of(&call->base));
    cuda_value result = cuda_new_value(e, lanes_of(call));
    e->frame.orders_memory |= does == ORDERS;
    e->frame.barriers += does == ORDERS && id != TIRX_OP_THREAD_FENCE;
    if (does >= WRITES)
        cuda_before_write(e);
    for (int lane = 0; lane < result.count; lane++) {
        const char *list = "";
        for (int i = 0; signature[i + 1]; i++)
            list = cuda_append(e, list, pass(e, signature[i + 1], args[i].lanes[lane % args[i].count]).text);
        const char *function = functions[id].function;
        cuda_term term = cuda_term_of(e, dtype_of_letter(*signature), *function == '(' ? CUDA_PREFIX : CUDA_PRIMARY,
                                      "%s(%s)", function, list);
        if (id == TIRX_OP_SYNCTHREADS_AND || id == TIRX_OP_SYNCTHREADS_OR || id == TIRX_OP_ANY)
            term = cuda_convert(e, term, CUDA_BOOL); /* CUDA promises only that it is not 0. */
        term = wanted.code == TIRX_VOID ? term : cuda_convert(e, term, wanted);
        result.lanes[lane] = does == COMPUTES ? term : cuda_perform(e, term);
    }
    return result;
}

static cuda_value math(cuda_emitter *e, const tirx_call *call, const tirx_op_info *op)
{
    enum { MOST_OPERANDS = 3 };
    const cuda_value *args = cuda_evaluate_all(e, call->args);
    tirx_dtype dtype = cuda_lane_of(tirx_dtype_of(&call->base));
    cuda_value result = cuda_new_value(e, lanes_of(call));
    bool converts = op->id == TIRX_OP_HALF2FLOAT || op->id == TIRX_OP_BFLOAT2FLOAT || op->id == TIRX_OP_LIKELY;
    for (int lane = 0; lane < result.count; lane++) {
        cuda_term operands[MOST_OPERANDS] = {0};
        TIRX_EACH (i, call->args)
            operands[i] = args[i].lanes[lane % args[i].count];
        result.lanes[lane] = converts ? cuda_convert(e, operands[0], dtype) : cuda_math(e, op, operands, dtype);
    }
    return result;
}

static cuda_value reinterpret(cuda_emitter *e, const tirx_call *call)
{
    cuda_value value = cuda_evaluate(e, call->args.items[0]);
    if (!tirx_as_ptr_type(call->base.type))
        return cuda_reinterpret(e, value, tirx_dtype_of(&call->base));
    if (value.lanes[0].pointee)
        return value;
    cuda_term address = cuda_reinterpret(e, value, CUDA_DOUBLE_WORD).lanes[0];
    return cuda_scalar(e, cuda_cast_pointer(e, address, cuda_pointee_of(e, NULL, call->base.type)));
}

static cuda_value displace(cuda_emitter *e, const tirx_call *call)
{
    const cuda_value *args = cuda_evaluate_all(e, call->args);
    cuda_term base = args[0].lanes[0], bytes = args[1].lanes[0];
    return cuda_scalar(e, base.pointee ? cuda_add_bytes(e, base, bytes)
                                       : cuda_binary(e, TIRX_ADD, base, cuda_convert(e, bytes, base.dtype)));
}

static cuda_value print(cuda_emitter *e, const tirx_call *call)
{
    enum { MOST_VALUES = 32 };
    const cuda_value *args = cuda_evaluate_all(e, call->args);
    const char *list = "";
    if (call->args.count > MOST_VALUES + 1)
        cuda_refuse(e, "CUDA's `printf` takes at most %d values", MOST_VALUES);
    for (size_t i = 0; i < call->args.count && !e->ctx->status; i++) {
        cuda_term term = args[i].lanes[0];
        if (args[i].count > 1 || (term.dtype.code == TIRX_VOID && !term.pointee))
            cuda_refuse(e, "argument %zu of `printf` must be a scalar, a pointer or a string", i + 1);
        bool is_narrow = tirx_dtype_is_float(term.dtype) && term.dtype.bits < 32;
        list = cuda_append(e, list, is_narrow ? cuda_convert(e, term, CUDA_FLOAT).text : term.text);
    }
    cuda_write(e, "printf(%s);", list);
    return nothing(e);
}

static cuda_value special_register(cuda_emitter *e, const tirx_call *call)
{
    int64_t bits = tirx_as_int_imm(call->args.items[0])->value;
    const char *name = tirx_as_string_imm(call->args.items[1])->value, *rest = name + cuda_identifier_length(name);
    if ((bits != 32 && bits != 64) || rest == name || rest[*rest == '.' ? 1 + cuda_identifier_length(rest + 1) : 0]) {
        cuda_refuse(e, "`mov_sreg` needs 32 or 64 bits, and the name of a special register");
        return nothing(e);
    }
    tirx_dtype dtype = TIRX_DTYPE(UINT, (uint8_t)bits);
    const char *variable = cuda_take_name(e, name);
    cuda_write(e, "%s %s;", cuda_type(e, dtype), variable);
    cuda_write(e, "asm volatile(\"mov.u%d %%0, %%%%%s;\" : \"=%c\"(%s));", (int)bits, name, bits == 32 ? 'r' : 'l',
               variable);
    return cuda_scalar(e, cuda_convert(e, cuda_unpack(e, variable, dtype).lanes[0], tirx_dtype_of(&call->base)));
}

static const char *argument(cuda_emitter *e, const tirx_node *parameter, cuda_value given)
{
    tirx_dtype dtype = tirx_dtype_of(parameter);
    if (dtype.code == TIRX_VOID) {
        bool is_pointer = tirx_as_ptr_type(parameter->type) || tirx_as_tensor_type(parameter->type);
        const char *pointee = is_pointer ? cuda_pointee_of(e, NULL, parameter->type) : "void";
        return cuda_cast_pointer(e, cuda_escape(given.lanes[0]), pointee).text;
    }
    cuda_value converted = cuda_new_value(e, dtype.lanes);
    for (int i = 0; i < converted.count; i++)
        converted.lanes[i] = cuda_convert(e, given.lanes[i % given.count], cuda_lane_of(dtype));
    return cuda_pack(e, converted);
}

static cuda_value call_function(cuda_emitter *e, const tirx_call *call)
{
    const tirx_global_var *name = tirx_as_global_var(call->op);
    const tirx_function *callee = name ? tirx_find_function(e->module, name->name) : NULL;
    const char *function = callee ? tirx_map_get(&e->device_names, callee) : NULL;
    if (!function || callee->params.count != call->args.count) {
        cuda_refuse(e, "device code can call only a function of its module that has a body and launches nothing");
        return nothing(e);
    }
    const cuda_value *args = cuda_evaluate_all(e, call->args);
    tirx_text list = {0};
    TIRX_EACH (i, call->args)
        tirx_text_printf(&list, "%s%s", i ? ", " : "", argument(e, callee->params.items[i], args[i]));
    e->frame.orders_memory |= e->callees.orders_memory;
    e->frame.hides_writes |= e->callees.hides_writes;
    cuda_before_write(e);
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    cuda_term term = cuda_term_of(e, dtype, CUDA_PRIMARY, "%s(%s)", function, tirx_text_finish(&list, &e->arena));
    term.pointee = tirx_as_ptr_type(call->base.type) ? cuda_pointee_of(e, NULL, call->base.type) : NULL;
    term = cuda_perform(e, term);
    return dtype.lanes > 1 ? cuda_unpack(e, term.text, dtype) : cuda_scalar(e, term);
}

static void encode_product(cuda_emitter *e, const tirx_call *call)
{
    uint32_t bits = 0;
    const char *unknown = tirx_instruction_descriptor(call, &bits);
    if (unknown)
        cuda_refuse(e, "an instruction descriptor cannot have this `%s`", unknown);
    cuda_term target = cuda_escape(cuda_evaluate(e, call->args.items[0]).lanes[0]);
    cuda_before_write(e);
    cuda_write(e, "*(any_uint32_t *)%s = %#xu;", cuda_within(e, target, CUDA_PREFIX), bits);
}

/* The compiler moves no use of the register across this. */
static void pin_register(cuda_emitter *e, const tirx_node *operand)
{
    const tirx_tensor_load *element = tirx_as_tensor_load(operand);
    const tirx_node *index = element ? cuda_index_of(e, element->source, element->indices) : NULL;
    if (!index || tirx_dtype_of(operand).bits != 32) {
        cuda_refuse(e, "`wgmma_noop_barrier` takes an element of 32 bits");
        return;
    }
    cuda_term place = cuda_element(e, element->source, cuda_evaluate(e, index).lanes[0]);
    cuda_escape(cuda_evaluate(e, element->source).lanes[0]);
    cuda_before_write(e);
    cuda_write(e, "asm volatile(\"\" : \"+%c\"(%s) : : \"memory\");", tirx_dtype_is_float(place.dtype) ? 'f' : 'r',
               place.text);
}

/* Profiling is off. */
static cuda_value profile(cuda_emitter *e, const tirx_call *call)
{
    TIRX_EACH (i, call->args)
        if (call->args.items[i]->effect == TIRX_CHANGES_STATE)
            cuda_evaluate(e, call->args.items[i]);
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    return dtype.lanes == 1 ? cuda_scalar(e, cuda_integer(e, dtype, 0)) : nothing(e);
}

static void act(cuda_emitter *e, const tirx_call *call, const tirx_op_info *op)
{
    tirx_nodes args = call->args;
    switch (op->id) {
    case TIRX_OP_MASKED_STORE:
        cuda_store(e, args.items[0], (tirx_nodes){args.items + 2, args.count - 3}, args.items[args.count - 1],
                   args.items[1]);
        break;
    case TIRX_OP_PTX:
        cuda_instruction(e, &call->base);
        break;
    case TIRX_OP_ENCODE_PRODUCT:
    case TIRX_OP_ENCODE_SCALED_PRODUCT:
        encode_product(e, call);
        break;
    case TIRX_OP_PIN_REGISTER:
        pin_register(e, args.items[0]);
        break;
    case TIRX_OP_TRAP_UNLESS:
        cuda_write(e, "if (%s) __trap();", cuda_not(e, cuda_evaluate_as(e, args.items[0], CUDA_BOOL)).text);
        break;
    case TIRX_OP_THREAD_RETURN:
        cuda_write(e, "%s;", e->frame.entry ? "return" : "exit_thread()");
        break;
    case TIRX_OP_CTA_REDUCE:
    case TIRX_OP_WARP_REDUCE:
    case TIRX_OP_TILE_APPLY:
    case TIRX_OP_TILE_EWISE:
        cuda_refuse(e, "`%s` has not been expanded", op->name);
        break;
    default:
        cuda_refuse(e, "`%s` cannot be compiled as device code", op->name);
    }
}

cuda_value cuda_call(cuda_emitter *e, const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    tirx_nodes args = call->args;
    if (!op)
        return call_function(e, call);
    if (op->id == TIRX_OP_STORAGE_SYNC && strcmp(tirx_as_string_imm(args.items[0])->value, "warp") == 0)
        return nothing(e);
    if (functions[op->id].function)
        return listed_function(e, call, op->id);
    if (op->id >= TIRX_OP_PROFILE_MARK && op->id <= TIRX_OP_PROFILE_NO_RANGE)
        return profile(e, call);
    if (shuffles[op->id])
        return cuda_shuffle(e, call, shuffles[op->id]);
    if ((op->role == TIRX_ROLE_MATH && op->id != TIRX_OP_OTHER) || op->id == TIRX_OP_LIKELY)
        return math(e, call, op);
    if (op->role == TIRX_ROLE_INDEX)
        return cuda_scalar(e, cuda_convert(e, cuda_thread_index(e, op->id, args), tirx_dtype_of(&call->base)));
    switch (op->id) {
    case TIRX_OP_IF_THEN_ELSE:
        return cuda_if_then_else(e, call);
    case TIRX_OP_REINTERPRET:
        return reinterpret(e, call);
    case TIRX_OP_DECL_TENSOR:
    case TIRX_OP_TENSOR_DATA_PTR:
        return cuda_evaluate(e, args.items[0]);
    case TIRX_OP_ADDRESS_OF:
        return cuda_scalar(e, cuda_address_of(e, args.items[0]));
    case TIRX_OP_PTR_BYTE_OFFSET:
    case TIRX_OP_HANDLE_ADD_BYTE_OFFSET:
    case TIRX_OP_PTX_ADDR:
        return displace(e, call);
    case TIRX_OP_ISNULLPTR:
        return cuda_scalar(e, cuda_term_of(e, CUDA_BOOL, CUDA_COMPARISON, "%s == nullptr",
                                           cuda_within(e, cuda_evaluate(e, args.items[0]).lanes[0], CUDA_SUM)));
    case TIRX_OP_MASKED_LOAD:
        return cuda_load(e, args.items[0], (tirx_nodes){args.items + 1, args.count - 2}, args.items[args.count - 1]);
    case TIRX_OP_ATOMIC_ADD:
    case TIRX_OP_ATOMIC_CAS:
        return cuda_atomic(e, call);
    case TIRX_OP_ASSUME:
    case TIRX_OP_ASSUME_ALWAYS:
        if (args.items[0]->effect == TIRX_CHANGES_STATE)
            cuda_evaluate(e, args.items[0]);
        return cuda_scalar(e, cuda_integer(e, CUDA_BOOL, 1));
    case TIRX_OP_PRINTF:
        return print(e, call);
    case TIRX_OP_SPECIAL_REGISTER:
        return special_register(e, call);
    case TIRX_OP_OPAQUE:
        return cuda_foreign_call(e, call);
    default:
        act(e, call, op);
        return nothing(e);
    }
}
