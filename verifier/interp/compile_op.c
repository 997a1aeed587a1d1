/* Compiling calls of operators, other than those on threads. */
#include "compiler.h"

#include <string.h>

static void emit_reinterpret(compiler *c, const tirx_node *node, operand value, operand *out)
{
    instruction fields = {.dtype = out->dtype, .from = value.dtype, .out = out->reg, .a = value.reg};
    bool from_pointer = value.dtype.code == TIRX_VOID;
    bool to_pointer = out->dtype.code == TIRX_VOID;
    int from_bits = from_pointer ? 64 : value.dtype.bits * value.dtype.lanes;
    int to_bits = to_pointer ? 64 : out->dtype.bits * out->dtype.lanes;
    if (from_bits != to_bits || ((from_pointer || to_pointer) && value.dtype.lanes != out->dtype.lanes)) {
        interp_refuse(c, node, "cannot reinterpret %d bits as %s", from_bits, tirx_dtype_name(out->dtype).text);
        return;
    }
    if (from_pointer)
        fields.opcode = to_pointer ? DO_MOVE : DO_POINTER_TO_BITS;
    else
        fields.opcode = to_pointer ? DO_BITS_TO_POINTER : DO_REINTERPRET;
    c->program->sees_addresses |= fields.opcode == DO_POINTER_TO_BITS;
    out->storage = to_pointer ? value.storage : NULL;
    interp_emit(c, node, fields);
}

static void compile_function_of_lanes(compiler *c, const tirx_call *call, tirx_op_id id, operand out)
{
    bool counts_bits = id == TIRX_OP_CLZ || id == TIRX_OP_POPCOUNT || id == TIRX_OP_FFS;
    tirx_dtype from = counts_bits ? interp_dtype_of(c, call->args.items[0]) : TIRX_DTYPE(FLOAT, 64);
    from.lanes = out.dtype.lanes;
    if (from.code == TIRX_VOID || out.dtype.code == TIRX_VOID) {
        interp_refuse(c, &call->base, "arithmetic on a pointer is not modelled");
        return;
    }
    reg args[3];
    for (size_t i = 0; i < TIRX_COUNT(args); i++)
        args[i] = i == 0 || i < call->args.count ? interp_compile_as(c, call->args.items[i], from).reg : args[0];
    interp_emit(c, &call->base,
                (instruction){.opcode = DO_MATH,
                              .variant = (uint16_t)id,
                              .dtype = out.dtype,
                              .from = from,
                              .out = out.reg,
                              .a = args[0],
                              .b = args[1],
                              .c = args[2]});
}

static void compile_math(compiler *c, const tirx_call *call, tirx_op_id id, operand *out)
{
    const tirx_node *node = &call->base;
    const tirx_node *first = call->args.items[0];
    const tirx_dtype single = TIRX_DTYPE(FLOAT, 32);
    const tirx_dtype twin = tirx_dtype_with_lanes(single, 2);
    operand pair;
    switch (id) {
    case TIRX_OP_HALF2FLOAT:
    case TIRX_OP_BFLOAT2FLOAT:
        interp_compile_into(c, first, *out);
        break;
    case TIRX_OP_FLOAT_AS_UINT:
        emit_reinterpret(c, node, interp_compile_as(c, first, single), out);
        break;
    case TIRX_OP_UINT_AS_FLOAT:
        emit_reinterpret(c, node, interp_compile_as(c, first, TIRX_DTYPE(UINT, 32)), out);
        break;
    case TIRX_OP_MAKE_FLOAT2:
        pair = interp_reserve(c, twin);
        for (int lane = 0; lane < 2; lane++)
            interp_compile_into(c, call->args.items[lane], (operand){.reg = pair.reg + lane, .dtype = single});
        emit_reinterpret(c, node, pair, out);
        break;
    case TIRX_OP_FLOAT2_X:
    case TIRX_OP_FLOAT2_Y:
        pair = interp_reserve(c, twin);
        emit_reinterpret(c, node, interp_compile_as(c, first, TIRX_DTYPE(UINT, 64)), &pair);
        interp_move(c, node, *out, (operand){.reg = pair.reg + (id == TIRX_OP_FLOAT2_Y)});
        break;
    default:
        compile_function_of_lanes(c, call, id, *out);
    }
}

/* A ladder of conditional expressions continues in its last arm, and can be long. */
static void compile_choice(compiler *c, const tirx_call *call, operand out)
{
    int done = NO_JUMP;
    const tirx_node *rest = &call->base;
    do {
        tirx_nodes args = tirx_as_call(rest)->args;
        reg mark = c->top;
        reg condition = interp_compile_as(c, args.items[0], TIRX_DTYPE(BOOL, 8)).reg;
        int skip =
            interp_emit(c, args.items[0], (instruction){.opcode = DO_JUMP_UNLESS, .a = condition, .target = NO_JUMP});
        c->top = mark;
        interp_compile_into(c, args.items[1], out);
        done = interp_emit(c, rest, (instruction){.opcode = DO_JUMP, .target = done});
        interp_land(c, skip);
        rest = args.items[2];
    } while (tirx_is_op(rest, TIRX_OP_IF_THEN_ELSE) && tirx_as_call(rest)->args.count == 3 &&
             tirx_dtype_equal(interp_dtype_of(c, rest), out.dtype));
    interp_compile_into(c, rest, out);
    interp_land(c, done);
}

static void compile_arbitrary(compiler *c, const tirx_call *call, operand out)
{
    operand digest = interp_reserve(c, INDEX_DTYPE);
    instruction fields = {
        .opcode = DO_ARBITRARY, .dtype = digest.dtype, .out = digest.reg, .a = interp_constant(c, INDEX_DTYPE, 0).reg};
    TIRX_EACH (i, call->args) {
        operand input = interp_compile_expr(c, call->args.items[i]);
        fields.b = input.reg;
        fields.c = input.dtype.lanes;
        interp_emit(c, &call->base, fields);
        fields.a = digest.reg;
    }
    interp_emit(c, &call->base,
                (instruction){.opcode = DO_ARBITRARY, .dtype = out.dtype, .out = out.reg, .a = fields.a});
}

static void compile_float_function(compiler *c, const tirx_call *call, operand out)
{
    reg args[3];
    for (size_t i = 0; i < TIRX_COUNT(args); i++)
        args[i] = i == 0 || i + 1 < call->args.count ? interp_compile_expr(c, call->args.items[i + 1]).reg : args[0];
    interp_emit(c, &call->base,
                (instruction){.opcode = DO_FLOAT_FUNCTION,
                              .function = (uint32_t)tirx_as_int_imm(call->args.items[0])->value,
                              .dtype = out.dtype,
                              .out = out.reg,
                              .a = args[0],
                              .b = args[1],
                              .c = args[2]});
}

static void compile_address(compiler *c, const tirx_call *call, operand *out)
{
    const tirx_tensor_load *element = tirx_as_tensor_load(call->args.items[0]);
    const view *tensor = element ? interp_view_of(c, element->source) : NULL;
    if (!tensor) {
        interp_refuse(c, &call->base, "only the address of a tensor's element is modelled");
        return;
    }
    out->storage = tensor->storage;
    interp_compile_access(c, &call->base, element->source, element->indices, NULL,
                          (instruction){.opcode = DO_ADDRESS, .dtype = out->dtype, .out = out->reg});
}

static void compile_pointer(compiler *c, const tirx_call *call, tirx_op_id id, operand *out)
{
    if (id == TIRX_OP_ADDRESS_OF) {
        compile_address(c, call, out);
        return;
    }
    if (id == TIRX_OP_ALLOC_TENSOR || id == TIRX_OP_DECL_TENSOR) {
        interp_refuse(c, &call->base, "a tensor without a name is not modelled");
        return;
    }
    operand pointer = interp_compile_as(c, call->args.items[0], POINTER_DTYPE);
    instruction fields = {.opcode = DO_MOVE, .dtype = out->dtype, .out = out->reg, .a = pointer.reg};
    if (id == TIRX_OP_ISNULLPTR) {
        fields.opcode = DO_IS_NULL;
    } else if (id != TIRX_OP_TENSOR_DATA_PTR) {
        fields.opcode = DO_OFFSET;
        fields.b = interp_compile_as(c, call->args.items[1], INDEX_DTYPE).reg;
    }
    out->storage = id == TIRX_OP_ISNULLPTR ? NULL : pointer.storage;
    interp_emit(c, &call->base, fields);
}

static void compile_masked(compiler *c, const tirx_call *call, bool stores, operand out)
{
    tirx_nodes args = call->args;
    size_t first = stores ? 2 : 1;
    tirx_nodes indices = {args.items + first, args.count - first - 1};
    const tirx_node *mask = args.items[args.count - 1];
    if (stores)
        interp_compile_store(c, &call->base, args.items[0], indices, mask, args.items[1]);
    else
        interp_compile_access(c, &call->base, args.items[0], indices, mask,
                              (instruction){.opcode = DO_LOAD, .dtype = out.dtype, .out = out.reg});
}

bool interp_find_update(const char *name, atomic_update *update)
{
    static const char *const names[] = {
        [UPDATE_EXCH] = "exch", [UPDATE_MIN] = "min", [UPDATE_MAX] = "max", [UPDATE_AND] = "and", [UPDATE_OR] = "or",
        [UPDATE_XOR] = "xor",   [UPDATE_INC] = "inc", [UPDATE_DEC] = "dec", [UPDATE_ADD] = "add"};
    for (size_t i = 0; name && i < TIRX_COUNT(names); i++) {
        *update = (atomic_update)i;
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return false;
}

/* False if the operation is not modelled. */
static bool choose_update(compiler *c, const tirx_call *call, instruction *fields)
{
    atomic_update update = UPDATE_EXCH;
    bool is_known = interp_find_update(interp_string_of(c, call->args.items[1]), &update);
    fields->function = update;
    return is_known && (update == UPDATE_EXCH || tirx_dtype_is_integer(fields->dtype));
}

static void note_observed(compiler *c, storage *source)
{
    interp_note_poll(c);
    if (source)
        source->is_observed = true;
    c->program->observes_anything |= !source || source->same_as;
    if (c->launch)
        c->launch->observes_atomics = true;
}

static void compile_atomic(compiler *c, const tirx_call *call, tirx_op_id id, operand out)
{
    operand pointer = interp_compile_as(c, call->args.items[0], POINTER_DTYPE);
    const tirx_node *value = call->args.items[call->args.count - 1];
    operand old = interp_reserve(c, id == TIRX_OP_ATOMIC_LOAD ? out.dtype : interp_dtype_of(c, value));
    instruction fields = {.opcode = DO_ATOMIC, .variant = (uint16_t)id, .dtype = old.dtype, .out = old.reg};
    fields.function = UPDATE_ADD;
    if (id == TIRX_OP_ATOMIC_CAS)
        fields.c = interp_compile_as(c, call->args.items[1], old.dtype).reg;
    if (id == TIRX_OP_ATOMIC_UPDATE && !choose_update(c, call, &fields)) {
        interp_refuse(c, &call->base, "this atomic operation is not modelled");
        return;
    }
    if (id != TIRX_OP_ATOMIC_LOAD)
        fields.b = interp_compile_as(c, value, old.dtype).reg;
    interp_emit_pointer_access(c, &call->base, pointer, fields);
    if (out.dtype.code != TIRX_VOID)
        interp_move(c, &call->base, out, interp_coerce(c, &call->base, old, out.dtype));
    if (c->discarded != &call->base)
        note_observed(c, pointer.storage);
    c->thread_uses++;
}

static void compile_alignment(compiler *c, const tirx_call *call)
{
    const tirx_int_imm *bytes = tirx_as_int_imm(call->args.items[1]);
    operand pointer = interp_compile_as(c, call->args.items[0], POINTER_DTYPE);
    if (!bytes || bytes->value < 1 || bytes->value > INT16_MAX || bytes->value & (bytes->value - 1))
        interp_refuse(c, &call->base, "an alignment must be a small constant power of two");
    else
        interp_emit(c, &call->base,
                    (instruction){.opcode = DO_REQUIRE_ALIGNED, .a = pointer.reg, .b = (reg)bytes->value});
}

/* The operators that instructions are restated in. False for any other. */
static bool compile_primitive(compiler *c, const tirx_call *call, tirx_op_id id, operand *result)
{
    operand out = *result;
    switch (id) {
    case TIRX_OP_FLOAT_FUNCTION:
        compile_float_function(c, call, out);
        return true;
    case TIRX_OP_SHARED_ADDRESS:
        c->program->sees_addresses = true;
        interp_emit(c, &call->base,
                    (instruction){.opcode = DO_SHARED_ADDRESS,
                                  .out = out.reg,
                                  .a = interp_compile_as(c, call->args.items[0], POINTER_DTYPE).reg});
        return true;
    case TIRX_OP_REQUIRE_ALIGNED:
        compile_alignment(c, call);
        return true;
    case TIRX_OP_ATOMIC_UPDATE:
    case TIRX_OP_ATOMIC_LOAD:
        compile_atomic(c, call, id, out);
        return true;
    case TIRX_OP_REQUIRE_WARP:
    case TIRX_OP_LANES_SYNC:
    case TIRX_OP_NAMED_BARRIER:
        interp_compile_thread_op(c, call, out);
        return true;
    case TIRX_OP_AWAIT_LAUNCHES:
        if (c->launch)
            interp_emit(c, &call->base, (instruction){.opcode = DO_FENCE, .variant = (uint16_t)id});
        return true;
    case TIRX_OP_MAP_SHARED:
    case TIRX_OP_CLUSTER_ARRIVE:
    case TIRX_OP_CLUSTER_WAIT:
        interp_compile_cluster_op(c, call, result);
        return true;
    case TIRX_OP_THREAD_FENCE:
    case TIRX_OP_MBARRIER_DELIVER:
    case TIRX_OP_STORE_ASYNC:
    case TIRX_OP_CANCEL_CLUSTER:
    case TIRX_OP_TMEM_FENCE:
    case TIRX_OP_TMEM_COMMIT:
        interp_compile_pipeline_op(c, call, out);
        return true;
    case TIRX_OP_SET_REGISTERS:
    case TIRX_OP_TMEM_ALLOCATE:
    case TIRX_OP_TMEM_RELEASE:
    case TIRX_OP_TMEM_RELINQUISH:
    case TIRX_OP_TMEM_LOAD:
    case TIRX_OP_TMEM_STORE:
    case TIRX_OP_TMEM_WAIT:
    case TIRX_OP_TMEM_COPY:
    case TIRX_OP_TMEM_MULTIPLY:
    case TIRX_OP_WARPGROUP_MULTIPLY:
    case TIRX_OP_WARPGROUP_FENCE:
    case TIRX_OP_WARPGROUP_COMMIT:
    case TIRX_OP_WARPGROUP_WAIT:
        interp_compile_core_op(c, call, out);
        return true;
    default:
        if (id < TIRX_OP_MBARRIER_INIT || id > TIRX_OP_ORDER_FENCE)
            return false;
        interp_compile_pipeline_op(c, call, out);
        return true;
    }
}

void interp_compile_op(compiler *c, const tirx_call *call, operand *out)
{
    const tirx_node *node = &call->base;
    const tirx_op_info *op = tirx_op_of(node);
    int count = (int)call->args.count;
    bool is_modelled = op->id != TIRX_OP_OTHER && count >= op->min_args && (op->max_args < 0 || count <= op->max_args);
    if (is_modelled && compile_primitive(c, call, op->id, out))
        return;
    switch (is_modelled ? op->role : TIRX_ROLE_OPAQUE) {
    case TIRX_ROLE_MATH:
        compile_math(c, call, op->id, out);
        break;
    case TIRX_ROLE_VALUE:
        if (op->id == TIRX_OP_IF_THEN_ELSE)
            compile_choice(c, call, *out);
        else if (op->id == TIRX_OP_ARBITRARY)
            compile_arbitrary(c, call, *out);
        else if (op->id == TIRX_OP_LIKELY)
            interp_compile_into(c, call->args.items[0], *out);
        else
            emit_reinterpret(c, node, interp_compile_expr(c, call->args.items[0]), out);
        break;
    case TIRX_ROLE_POINTER:
        compile_pointer(c, call, op->id, out);
        break;
    case TIRX_ROLE_ACCESS:
        compile_masked(c, call, op->id == TIRX_OP_MASKED_STORE, *out);
        break;
    case TIRX_ROLE_ATOMIC:
        compile_atomic(c, call, op->id, *out);
        break;
    case TIRX_ROLE_INDEX:
    case TIRX_ROLE_BARRIER:
    case TIRX_ROLE_COLLECTIVE:
    case TIRX_ROLE_JUMP:
        interp_compile_thread_op(c, call, *out);
        break;
    case TIRX_ROLE_CHECK:
        interp_compile_check(c, node, call->args.items[0], op->id != TIRX_OP_TRAP_UNLESS);
        break;
    case TIRX_ROLE_INERT:
        TIRX_EACH (i, call->args)
            interp_compile_expr(c, call->args.items[i]);
        break;
    default:
        interp_refuse(c, node, "%s", tirx_unmodelled_text(node).text);
    }
}
