/* Compiling mbarriers, asynchronous copies, fences and what blocks do to others of their cluster. */
#include "compiler.h"

#include "tirx/ptx.h"

/* A thread remembers as many groups as a wait may leave pending. */
enum { MAX_PENDING_GROUPS = 1024 };

int64_t interp_constant_at(const tirx_call *call, size_t index)
{
    const tirx_int_imm *constant = tirx_as_int_imm(call->args.items[index]);
    return constant ? constant->value : 0;
}

reg interp_integer_at(compiler *c, const tirx_call *call, size_t index)
{
    return interp_compile_as(c, call->args.items[index], INDEX_DTYPE).reg;
}

operand interp_pointer_at(compiler *c, const tirx_call *call, size_t index)
{
    return interp_compile_as(c, call->args.items[index], POINTER_DTYPE);
}

static void compile_mbarrier(compiler *c, const tirx_call *call, tirx_op_id id, operand out)
{
    operand barrier = interp_pointer_at(c, call, 0);
    instruction fields = {.opcode = DO_MBARRIER, .variant = (uint16_t)id, .out = out.reg, .a = barrier.reg};
    fields.words = c->words;
    fields.b = fields.c = interp_constant(c, INDEX_DTYPE, 0).reg;
    if (id == TIRX_OP_MBARRIER_ARRIVE) {
        fields.b = interp_integer_at(c, call, 1);
        fields.c = interp_integer_at(c, call, 2);
        fields.flags = interp_constant_at(call, 3) ? SYNC_RELEASES : 0;
    } else if (id == TIRX_OP_MBARRIER_WAIT || id == TIRX_OP_MBARRIER_TEST) {
        fields.b = interp_integer_at(c, call, 1);
        fields.flags =
            (interp_constant_at(call, 2) ? SYNC_BY_PARITY : 0) | (interp_constant_at(call, 3) ? SYNC_ACQUIRES : 0);
        c->sync_count++;
    } else if (id == TIRX_OP_COPIES_ARRIVE) {
        fields.flags = interp_constant_at(call, 1) ? SYNC_COUNTS : 0;
    } else if (id == TIRX_OP_TMEM_COMMIT) {
        fields.flags = SYNC_COUNTS;
    } else if (id == TIRX_OP_MBARRIER_EXPECT || id == TIRX_OP_MBARRIER_DELIVER) {
        fields.c = interp_integer_at(c, call, 1);
    } else if (id == TIRX_OP_MBARRIER_INIT) {
        fields.b = interp_integer_at(c, call, 1);
        interp_note_written(c, barrier.storage);
    }
    fields.flags |= tirx_find_attr(call->attrs, "within_block") ? SYNC_WITHIN_BLOCK : 0;
    if (id == TIRX_OP_MBARRIER_TEST)
        interp_note_poll(c);
    c->thread_uses++;
    c->launch->has_split_barriers = true;
    interp_emit(c, &call->base, fields);
}

/* False if the attributes ask for a reduction that is not modelled. */
static bool choose_reduction(const compiler *c, const tirx_call *call, transfer *how)
{
    const tirx_node *name = tirx_find_attr(call->attrs, "reduce");
    const tirx_string_imm *dtype = tirx_as_string_imm(tirx_find_attr(call->attrs, "dtype"));
    how->reduces = name != NULL;
    if (!name)
        return true;
    if (!how->tensor && !(dtype && tirx_dtype_parse(dtype->value, &how->dtype)))
        return false;
    how->dtype.lanes = 1;
    return how->dtype.bits && how->dtype.bits % 8 == 0 && interp_find_update(interp_string_of(c, name), &how->update);
}

static void emit_copy(compiler *c, const tirx_call *call, transfer how, instruction fields)
{
    if (!choose_reduction(c, call, &how)) {
        interp_refuse(c, &call->base, "this reduction is not modelled");
        return;
    }
    how.words = c->words;
    fields.opcode = DO_COPY;
    fields.variant = (uint16_t)tirx_op_of(&call->base)->id;
    fields.transfer = tirx_arena_copy(&c->program->arena, &how, sizeof how);
    interp_note_written(c, how.to);
    c->launch->has_copies = true;
    c->launch->has_split_barriers |= how.has_barrier;
    c->launch->has_proxy_copies |= fields.variant != TIRX_OP_COPY_ASYNC && fields.variant != TIRX_OP_STORE_ASYNC;
    interp_emit(c, &call->base, fields);
}

static void compile_flat_copy(compiler *c, const tirx_call *call, tirx_op_id id)
{
    operand to = interp_pointer_at(c, call, 0);
    operand from = interp_pointer_at(c, call, 1);
    transfer how = {.to = to.storage, .has_barrier = id == TIRX_OP_COPY_BULK && call->args.count > 3};
    instruction fields = {.a = to.reg, .b = from.reg, .c = interp_integer_at(c, call, 2)};
    how.bytes_read = id == TIRX_OP_COPY_ASYNC ? interp_integer_at(c, call, 3) : fields.c;
    if (how.has_barrier)
        how.barrier = interp_pointer_at(c, call, 3).reg;
    emit_copy(c, call, how, fields);
}

/* `st.async` and the answer to a request for work are copies that have no source in memory. */
static void compile_message(compiler *c, const tirx_call *call, tirx_op_id id)
{
    bool stores = id == TIRX_OP_STORE_ASYNC;
    operand to = interp_pointer_at(c, call, 0);
    instruction fields = {.a = to.reg};
    if (stores) {
        operand data = interp_compile_expr(c, call->args.items[1]);
        fields.b = data.reg;
        fields.dtype = data.dtype;
    } else if (interp_constant_at(call, 2)) {
        fields.flags = SYNC_MULTICASTS;
    }
    transfer how = {.to = to.storage, .has_barrier = true, .barrier = interp_pointer_at(c, call, stores ? 2 : 1).reg};
    c->launch->has_async_stores |= stores;
    c->launch->reaches_blocks |= fields.flags != 0;
    if (stores && (!fields.dtype.bits || fields.dtype.bits % 8))
        interp_refuse(c, &call->base, "elements of type %s are not modelled in memory",
                      tirx_dtype_name(fields.dtype).text);
    else
        emit_copy(c, call, how, fields);
}

static bool is_modelled_box(const transfer *how)
{
    int64_t bytes = tirx_dtype_bytes(how->dtype);
    TIRX_EACH (axis, how->tensor->shape) {
        if (how->extents[axis] < 1 || how->extents[axis] > MAX_COPY_BYTES || bytes > MAX_COPY_BYTES)
            return false;
        bytes *= how->extents[axis];
    }
    bool is_swizzle = how->swizzle == 0 || how->swizzle == 32 || how->swizzle == 64 || how->swizzle == 128;
    return is_swizzle && bytes <= MAX_COPY_BYTES && how->dtype.bits % 8 == 0 && !how->tensor->has_thread_axes;
}

static void compile_box(compiler *c, const tirx_call *call, bool loads)
{
    size_t first = loads ? 4 : 3;
    operand shared = interp_pointer_at(c, call, 0);
    view *tensor = interp_view_of(c, call->args.items[1]);
    if (!tensor || tensor->shape.count > MAX_BOX_RANK || call->args.count != first + 2 * tensor->shape.count) {
        interp_refuse(c, &call->base, "this box does not match a tensor");
        return;
    }
    transfer how = {.to = loads ? shared.storage : tensor->storage, .tensor = tensor, .has_barrier = loads};
    how.dtype = tensor->dtype;
    how.swizzle = interp_constant_at(call, 2);
    how.fills_with_nan = loads && tirx_find_attr(call->attrs, "fills_with_nan");
    how.rounds_to_tf32 = loads && tirx_find_attr(call->attrs, "rounds_to_tf32");
    if (loads)
        how.barrier = interp_pointer_at(c, call, 3).reg;
    TIRX_EACH (axis, tensor->shape) {
        how.starts[axis] = interp_integer_at(c, call, first + 2 * axis);
        how.extents[axis] = interp_constant_at(call, first + 2 * axis + 1);
    }
    if (tensor->storage && tensor == tensor->storage->view)
        tensor->storage->indexed = true;
    if (is_modelled_box(&how))
        emit_copy(c, call, how,
                  (instruction){.a = loads ? shared.reg : tensor->pointer, .b = loads ? tensor->pointer : shared.reg});
    else
        interp_refuse(c, &call->base, "a box of this size, element type or swizzle is not modelled");
}

bool interp_allow_pending(compiler *c, const tirx_call *call, int64_t pending)
{
    if (pending < 0 || pending > MAX_PENDING_GROUPS) {
        interp_refuse(c, &call->base, "a wait is modelled for at most %d pending groups", MAX_PENDING_GROUPS);
        return false;
    }
    if (pending > c->program->most_pending)
        c->program->most_pending = (int)pending;
    return true;
}

static void compile_group(compiler *c, const tirx_call *call, tirx_op_id id)
{
    int64_t kind = interp_constant_at(call, 0);
    int64_t pending = id == TIRX_OP_WAIT_COPIES ? interp_constant_at(call, 1) : 0;
    if (!interp_allow_pending(c, call, kind < 0 || kind > TIRX_WAIT_BULK_READS ? -1 : pending))
        return;
    c->launch->has_copies = true;
    interp_emit(c, &call->base,
                (instruction){.opcode = DO_COPY_GROUP, .variant = (uint16_t)id, .a = (reg)kind, .b = (reg)pending});
}

static void compile_fence(compiler *c, const tirx_call *call, tirx_op_id id)
{
    instruction fields = {.opcode = DO_FENCE, .variant = (uint16_t)id};
    if (id == TIRX_OP_PROXY_FENCE)
        fields.flags = (uint32_t)interp_constant_at(call, 0);
    else if (id == TIRX_OP_ORDER_FENCE)
        fields.flags =
            (interp_constant_at(call, 0) ? SYNC_ACQUIRES : 0) | (interp_constant_at(call, 1) ? SYNC_RELEASES : 0);
    else if (id == TIRX_OP_TMEM_FENCE)
        fields.flags = interp_constant_at(call, 0) ? SYNC_ACQUIRES : SYNC_RELEASES;
    else if (id == TIRX_OP_THREAD_FENCE)
        fields.flags = tirx_find_attr(call->attrs, "of_access") ? SYNC_OF_ACCESS : SYNC_ACQUIRES | SYNC_RELEASES;
    c->launch->has_fences |= id == TIRX_OP_ORDER_FENCE || id == TIRX_OP_THREAD_FENCE;
    interp_emit(c, &call->base, fields);
}

void interp_compile_pipeline_op(compiler *c, const tirx_call *call, operand out)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (!c->launch) {
        if (op->id != TIRX_OP_THREAD_FENCE)
            interp_refuse(c, &call->base, "`%s` stands outside any launch", op->name);
    } else if ((op->id >= TIRX_OP_MBARRIER_INIT && op->id <= TIRX_OP_COPIES_ARRIVE) ||
               op->id == TIRX_OP_MBARRIER_DELIVER || op->id == TIRX_OP_TMEM_COMMIT) {
        compile_mbarrier(c, call, op->id, out);
    } else if (op->id == TIRX_OP_STORE_ASYNC || op->id == TIRX_OP_CANCEL_CLUSTER) {
        compile_message(c, call, op->id);
    } else if (op->id == TIRX_OP_COPY_ASYNC || op->id == TIRX_OP_COPY_BULK) {
        compile_flat_copy(c, call, op->id);
    } else if (op->id == TIRX_OP_LOAD_BOX || op->id == TIRX_OP_STORE_BOX) {
        compile_box(c, call, op->id == TIRX_OP_LOAD_BOX);
    } else if (op->id == TIRX_OP_COMMIT_COPIES || op->id == TIRX_OP_WAIT_COPIES) {
        compile_group(c, call, op->id);
    } else {
        compile_fence(c, call, op->id);
    }
}

void interp_compile_cluster_op(compiler *c, const tirx_call *call, operand *out)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (!c->launch) {
        interp_refuse(c, &call->base, "`%s` stands outside any launch", op->name);
        return;
    }
    instruction fields = {.opcode = DO_CLUSTER, .variant = (uint16_t)op->id};
    if (op->id == TIRX_OP_MAP_SHARED) {
        operand pointer = interp_pointer_at(c, call, 0);
        fields = (instruction){
            .opcode = DO_MAP_SHARED, .out = out->reg, .a = pointer.reg, .b = interp_integer_at(c, call, 1)};
        out->storage = pointer.storage;
    } else {
        fields.flags = op->id == TIRX_OP_CLUSTER_ARRIVE && interp_constant_at(call, 0) ? SYNC_RELEASES : 0;
        c->launch->has_cluster_arrivals = true;
        c->sync_count++;
    }
    c->launch->reaches_blocks = c->launch->has_split_barriers = true;
    interp_emit(c, &call->base, fields);
}
