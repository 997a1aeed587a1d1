/* Compiling the operators that only the threads of a launch can use. */
#include "compiler.h"
#include "number.h"
#include "tirx/private/query.h"

#include <math.h>
#include <string.h>

#define WORD_DTYPE TIRX_DTYPE(UINT, 32)

/* 0, 1 or 2 if `text` is `prefix` and then x, y or z, and otherwise -1. */
int interp_axis_after(const char *prefix, const char *text)
{
    size_t length = strlen(prefix);
    if (!text || strncmp(text, prefix, length) != 0 || text[length] < 'x' || text[length] > 'z' || text[length + 1])
        return -1;
    return text[length] - 'x';
}

void interp_emit_index(compiler *c, const tirx_node *node, tirx_op_id id, int axis, operand out)
{
    c->thread_uses += id != TIRX_OP_BLOCK_DIM && id != TIRX_OP_GRID_DIM && id != TIRX_OP_CLUSTER_DIM;
    interp_emit(c, node, (instruction){.opcode = DO_INDEX, .variant = (uint16_t)id, .out = out.reg, .a = axis});
}

static void emit_barrier(compiler *c, const tirx_node *node, tirx_op_id id, group_level level, reg argument, reg out)
{
    c->launch->syncs_grid |= level == LEVEL_GRID;
    interp_emit(c, node,
                (instruction){.opcode = DO_BARRIER, .variant = (uint16_t)id, .out = out, .a = argument, .b = level});
}

static void emit_combination(compiler *c, const tirx_node *node, const char *how, operand total, operand other)
{
    bool is_max = strcmp(how, "max") == 0;
    if (strcmp(how, "sum") == 0) {
        interp_emit_binary(c, node, TIRX_ADD, total, total, other);
    } else if (!tirx_dtype_is_float(total.dtype)) {
        interp_emit_binary(c, node, is_max ? TIRX_MAX : TIRX_MIN, total, total, other);
    } else {
        tirx_dtype exact = tirx_dtype_with_lanes(TIRX_DTYPE(FLOAT, 64), total.dtype.lanes);
        instruction fields = {.opcode = DO_MATH, .dtype = total.dtype, .from = exact, .out = total.reg};
        fields.variant = is_max ? TIRX_OP_FMAX : TIRX_OP_FMIN;
        fields.a = interp_coerce(c, node, total, exact).reg;
        fields.b = fields.c = interp_coerce(c, node, other, exact).reg;
        interp_emit(c, node, fields);
    }
}

/* A butterfly of shuffles, which leaves the result in `total` in every lane. */
static void emit_warp_reduction(compiler *c, const tirx_node *node, const char *how, int64_t width, operand total)
{
    operand other = interp_reserve(c, total.dtype);
    for (int64_t distance = width / 2; distance > 0; distance /= 2) {
        instruction fields = {.opcode = DO_COLLECTIVE, .variant = TIRX_OP_SHFL_XOR, .dtype = total.dtype};
        fields.out = other.reg;
        fields.a = total.reg;
        fields.b = interp_constant(c, INDEX_DTYPE, (uint64_t)distance).reg;
        fields.c = interp_constant(c, INDEX_DTYPE, 32).reg;
        fields.mask = interp_constant(c, WORD_DTYPE, UINT32_MAX).reg;
        interp_emit(c, node, fields);
        emit_combination(c, node, how, total, other);
    }
}

static int emit_skip_unless(compiler *c, const tirx_node *node, operand index, tirx_kind relation, int64_t bound)
{
    operand holds = interp_reserve(c, TIRX_DTYPE(BOOL, 8));
    interp_emit_binary(c, node, relation, holds, index, interp_constant(c, INDEX_DTYPE, (uint64_t)bound));
    return interp_emit(c, node, (instruction){.opcode = DO_JUMP_UNLESS, .a = holds.reg, .target = NO_JUMP});
}

static void emit_scratch_access(compiler *c, const tirx_node *node, opcode how, operand scratch, operand index,
                                operand data)
{
    operand bytes = interp_reserve(c, INDEX_DTYPE);
    interp_emit_binary(c, node, TIRX_MUL, bytes, index,
                       interp_constant(c, INDEX_DTYPE, (uint64_t)tirx_dtype_bytes(data.dtype)));
    operand element = interp_reserve(c, POINTER_DTYPE);
    element.storage = scratch.storage;
    interp_emit(c, node, (instruction){.opcode = DO_OFFSET, .out = element.reg, .a = scratch.reg, .b = bytes.reg});
    interp_emit_pointer_access(c, node, element,
                               (instruction){.opcode = how, .dtype = data.dtype, .out = data.reg, .b = data.reg});
}

static operand identity_of(compiler *c, const tirx_node *node, const char *how, tirx_dtype dtype)
{
    double extreme = strcmp(how, "max") == 0 ? -INFINITY : INFINITY;
    const tirx_dtype exact = TIRX_DTYPE(FLOAT, 64);
    uint64_t bits = interp_encode(exact, strcmp(how, "sum") == 0 ? 0 : extreme);
    return interp_coerce(c, node, interp_constant(c, exact, bits), dtype);
}

/* Each warp leaves its result in scratch; the first warp reduces those into scratch[0], which every thread reads. */
static void emit_block_reduction(compiler *c, const tirx_call *call, const char *how, int64_t warps, operand total)
{
    const tirx_node *node = &call->base;
    operand scratch = interp_compile_as(c, call->args.items[3], POINTER_DTYPE);
    operand zero = interp_constant(c, INDEX_DTYPE, 0);
    operand lane = interp_reserve(c, INDEX_DTYPE);
    operand warp = interp_reserve(c, INDEX_DTYPE);
    interp_emit_index(c, node, TIRX_OP_LANE_ID, 0, lane);
    interp_emit_index(c, node, TIRX_OP_WARP_ID, 0, warp);

    emit_warp_reduction(c, node, how, 32, total);
    int skip = emit_skip_unless(c, node, lane, TIRX_EQ, 0);
    emit_scratch_access(c, node, DO_STORE, scratch, warp, total);
    interp_land(c, skip);
    emit_barrier(c, node, TIRX_OP_CTA_SYNC, LEVEL_BLOCK, zero.reg, 0);

    int other_warps = emit_skip_unless(c, node, warp, TIRX_EQ, 0);
    interp_move(c, node, total, identity_of(c, node, how, total.dtype));
    skip = emit_skip_unless(c, node, lane, TIRX_LT, warps);
    emit_scratch_access(c, node, DO_LOAD, scratch, lane, total);
    interp_land(c, skip);
    emit_warp_reduction(c, node, how, 32, total);
    skip = emit_skip_unless(c, node, lane, TIRX_EQ, 0);
    emit_scratch_access(c, node, DO_STORE, scratch, zero, total);
    interp_land(c, skip);
    interp_land(c, other_warps);

    emit_barrier(c, node, TIRX_OP_CTA_SYNC, LEVEL_BLOCK, zero.reg, 0);
    emit_scratch_access(c, node, DO_LOAD, scratch, zero, total);
}

static void compile_reduction(compiler *c, const tirx_call *call, tirx_op_id id, operand out)
{
    const char *how = interp_string_of(c, call->args.items[1]);
    int64_t count = 0;
    bool is_known = how && (strcmp(how, "sum") == 0 || strcmp(how, "max") == 0 || strcmp(how, "min") == 0);
    if (!is_known || !interp_is_constant(c, interp_compile_expr(c, call->args.items[2]).reg, &count) || count < 1 ||
        count > 32 || (count & (count - 1))) {
        interp_refuse(c, &call->base, "a reduction must be a sum, max or min over a constant power of two up to 32");
        return;
    }
    interp_compile_into(c, call->args.items[0], out);
    if (id == TIRX_OP_WARP_REDUCE)
        emit_warp_reduction(c, &call->base, how, count, out);
    else
        emit_block_reduction(c, call, how, count, out);
}

static void compile_barrier(compiler *c, const tirx_call *call, tirx_op_id id, operand out)
{
    operand argument = interp_constant(c, INDEX_DTYPE, 0);
    group_level level = LEVEL_BLOCK;
    if (id == TIRX_OP_STORAGE_SYNC) {
        const char *scope = interp_string_of(c, call->args.items[0]);
        if (scope && strcmp(scope, "warp") == 0)
            return;
        if (!scope || !tirx_is_shared_scope(scope)) {
            interp_refuse(c, &call->base, "only a storage barrier on shared memory is modelled");
            return;
        }
    } else if (id == TIRX_OP_SYNCTHREADS_AND || id == TIRX_OP_SYNCTHREADS_OR) {
        argument = interp_compile_as(c, call->args.items[0], TIRX_DTYPE(INT, 32));
    } else if (id == TIRX_OP_WARPGROUP_SYNC) {
        argument = interp_compile_as(c, call->args.items[0], INDEX_DTYPE);
        level = LEVEL_WARPGROUP;
    } else if (id == TIRX_OP_WARP_SYNC) {
        level = LEVEL_WARP;
    } else if (id != TIRX_OP_CTA_SYNC) {
        level = id == TIRX_OP_CLUSTER_SYNC ? LEVEL_CLUSTER : LEVEL_GRID;
    }
    emit_barrier(c, &call->base, id, level, argument.reg, out.reg);
}

static void compile_collective(compiler *c, const tirx_call *call, tirx_op_id id, operand out)
{
    tirx_nodes args = call->args;
    if (id >= TIRX_OP_WARP_SHUFFLE && id <= TIRX_OP_WARP_SHUFFLE_XOR)
        id = id - TIRX_OP_WARP_SHUFFLE + TIRX_OP_SHFL;
    instruction fields = {.opcode = DO_COLLECTIVE, .variant = (uint16_t)id, .dtype = out.dtype, .out = out.reg};
    fields.a = fields.b = fields.c = fields.mask = interp_constant(c, WORD_DTYPE, UINT32_MAX).reg;
    if (id != TIRX_OP_ELECT) {
        bool is_shuffle = id <= TIRX_OP_SHFL_XOR;
        fields.mask = interp_compile_as(c, args.items[0], WORD_DTYPE).reg;
        fields.a = interp_compile_as(c, args.items[1], is_shuffle ? out.dtype : WORD_DTYPE).reg;
        if (is_shuffle) {
            fields.b = interp_compile_as(c, args.items[2], INDEX_DTYPE).reg;
            fields.c = interp_compile_as(c, args.items[3], INDEX_DTYPE).reg;
        }
    }
    c->thread_uses++;
    interp_emit(c, &call->base, fields);
}

static void compile_lane_meeting(compiler *c, const tirx_call *call, tirx_op_id id)
{
    operand mask = call->args.count ? interp_compile_as(c, call->args.items[0], WORD_DTYPE)
                                    : interp_constant(c, WORD_DTYPE, UINT32_MAX);
    int64_t lanes = 0;
    c->launch->has_lane_barriers |= !interp_is_constant(c, mask.reg, &lanes) || lanes != UINT32_MAX;
    interp_emit(c, &call->base, (instruction){.opcode = DO_COLLECTIVE, .variant = (uint16_t)id, .mask = mask.reg});
}

/* The lanes of a warp meet first, and then arrive together. */
static void compile_named_barrier(compiler *c, const tirx_call *call)
{
    const tirx_int_imm *waits = tirx_as_int_imm(call->args.items[2]);
    instruction fields = {.opcode = DO_BARRIER, .variant = TIRX_OP_NAMED_BARRIER, .b = LEVEL_WARP};
    fields.a = interp_compile_as(c, call->args.items[0], INDEX_DTYPE).reg;
    fields.c = interp_compile_as(c, call->args.items[1], INDEX_DTYPE).reg;
    fields.flags = waits && waits->value ? SYNC_WAITS : 0;
    c->launch->has_split_barriers = true;
    c->launch->has_named_arrivals |= !fields.flags;
    interp_emit(c, &call->base, fields);
}

void interp_compile_thread_op(compiler *c, const tirx_call *call, operand out)
{
    const tirx_node *node = &call->base;
    const tirx_op_info *op = tirx_op_of(node);
    if (!c->launch) {
        interp_refuse(c, node, "`%s` stands outside any launch", op->name);
    } else if (op->role == TIRX_ROLE_JUMP) {
        const tirx_evaluate *last = tirx_as_evaluate(c->last_statement);
        interp_emit(c, node, (instruction){.opcode = DO_EXIT, .variant = !last || last->value != node});
    } else if (op->id == TIRX_OP_CTA_REDUCE || op->id == TIRX_OP_WARP_REDUCE) {
        compile_reduction(c, call, op->id, out);
    } else if (op->id == TIRX_OP_NAMED_BARRIER) {
        compile_named_barrier(c, call);
    } else if (op->id == TIRX_OP_REQUIRE_WARP || op->id == TIRX_OP_LANES_SYNC) {
        compile_lane_meeting(c, call, op->id);
    } else if (op->role == TIRX_ROLE_BARRIER) {
        compile_barrier(c, call, op->id, out);
    } else if (op->role == TIRX_ROLE_COLLECTIVE) {
        compile_collective(c, call, op->id, out);
    } else {
        int axis = call->args.count ? interp_axis_after("", interp_string_of(c, call->args.items[0])) : 0;
        if (axis < 0)
            interp_refuse(c, node, "an axis must be \"x\", \"y\" or \"z\"");
        else
            interp_emit_index(c, node, op->id, axis, out);
    }
}
