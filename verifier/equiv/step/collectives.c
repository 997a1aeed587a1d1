/* Calls that other threads can tell: barriers, warp operations, atomics, fences and copies. Each is an event, and a
 * reduction is the events that define it. */
#include "step.h"
#include "tirx/private/query.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORD TIRX_DTYPE(UINT, 32)

static bool is_shuffle(tirx_op_id id)
{
    return id >= TIRX_OP_SHFL && id <= TIRX_OP_SHFL_XOR;
}

static bool is_atomic(tirx_op_id id)
{
    return tirx_op_builtin(id)->role == TIRX_ROLE_ATOMIC || id == TIRX_OP_ATOMIC_UPDATE || id == TIRX_OP_ATOMIC_LOAD;
}

static st_operand integer(st_machine *m, sym_int value)
{
    return (st_operand){{.term = sym_const(m->ctx, value)}, TIRX_DTYPE(INT, 64), false};
}

static const char *signature_of(st_machine *m, tirx_op_id id, tirx_dtype result, const char *details)
{
    return tirx_arena_printf(m->arena, "%s %s%s", tirx_op_builtin(id)->name,
                             id == TIRX_OP_CTA_SYNC ? "" : tirx_dtype_name(result).text, details);
}

static void synchronize_block(st_machine *m, const tirx_node *node)
{
    st_event(m, node, signature_of(m, TIRX_OP_CTA_SYNC, (tirx_dtype){0}, ""), NULL, 0, (tirx_dtype){0}, true);
    st_note_barrier(m);
}

typedef struct {
    st_machine *m;
    const tirx_node *node;
    const char *how; /* "sum", "max" or "min" */
    tirx_dtype dtype;
    st_value scratch;
} reduction;

static st_value combine(const reduction *r, st_value a, st_value b)
{
    st_machine *m = r->m;
    bool is_sum = strcmp(r->how, "sum") == 0, is_max = strcmp(r->how, "max") == 0;
    if (is_sum || !tirx_dtype_is_float(r->dtype))
        return st_combine(m, r->node, is_sum ? TIRX_ADD : is_max ? TIRX_MAX : TIRX_MIN, r->dtype, a, b);
    tirx_dtype dtype = tirx_dtype_with_lanes(r->dtype, 1);
    st_value result;
    sym_ref *lanes = st_lanes(m, r->dtype.lanes, &result);
    for (int lane = 0; lane < r->dtype.lanes; lane++)
        lanes[lane] = st_math(m, is_max ? TIRX_OP_FMAX : TIRX_OP_FMIN, (sym_ref[]){st_lane(a, lane), st_lane(b, lane)},
                              (tirx_dtype[]){dtype, dtype}, 2, dtype);
    return st_derive(m, result, r->dtype.lanes, (st_value[]){a, b}, 2);
}

static st_value reduce_lanes(const reduction *r, st_value value, int width)
{
    st_machine *m = r->m;
    for (int distance = width / 2; distance > 0; distance /= 2) {
        st_operand operands[] = {
            integer(m, UINT32_MAX), {value, r->dtype, false}, integer(m, distance), integer(m, WARP_SIZE)};
        const char *signature = signature_of(m, TIRX_OP_SHFL_XOR, r->dtype, "");
        value = combine(r, value, st_event(m, r->node, signature, operands, TIRX_COUNT(operands), r->dtype, false));
    }
    return value;
}

static st_value access_scratch(const reduction *r, sym_ref condition, sym_ref index, const st_value *stored)
{
    st_machine *m = r->m;
    sym_ref guard = m->guard;
    m->guard = sym_and(m->ctx, guard, st_adopt(m, &m->conditions, condition));
    index = sym_scale(m->ctx, st_adopt(m, &m->indices, index), tirx_dtype_bytes(r->dtype));
    st_value found = st_access_at(m, r->node, st_displace(m, r->scratch, index), r->dtype, stored);
    m->guard = guard;
    return found;
}

/* The first warp's butterfly has the identity in the lanes from `warps` on. Its steps over that distance or more bring
 * each of the other lanes only the identity, and combining with that twice is the same as once. */
static st_value reduce_block(const reduction *r, st_value value, int warps)
{
    st_machine *m = r->m;
    sym_ctx *ctx = m->ctx;
    const tirx_dtype exact = TIRX_DTYPE(FLOAT, 64);
    sym_ref zero = sym_const(ctx, 0), guard = m->guard;
    sym_ref lane = pv_index_in(ctx, m->launch, TIRX_OP_LANE_ID, "x"),
            warp = pv_index_in(ctx, m->launch, TIRX_OP_WARP_ID, "x");
    double extreme = strcmp(r->how, "sum") == 0 ? 0 : strcmp(r->how, "max") == 0 ? -INFINITY : INFINITY;
    st_value identity = st_convert(m, r->node, (st_value){.term = st_float(m, extreme, exact)}, exact, r->dtype);
    value = reduce_lanes(r, value, WARP_SIZE);
    access_scratch(r, sym_eq(ctx, lane, zero), warp, &value);
    synchronize_block(m, r->node);
    m->guard = sym_and(ctx, guard, st_adopt(m, &m->conditions, sym_eq(ctx, warp, zero)));
    sym_ref has_partial = sym_lt(ctx, lane, sym_const(ctx, warps));
    value = access_scratch(r, has_partial, lane, NULL);
    if (warps < WARP_SIZE)
        value = st_choose(m, has_partial, tirx_dtype_is_integer(r->dtype) ? value : combine(r, value, identity),
                          identity, r->dtype.lanes);
    value = reduce_lanes(r, value, warps);
    access_scratch(r, sym_eq(ctx, lane, zero), zero, &value);
    m->guard = guard;
    synchronize_block(m, r->node);
    return access_scratch(r, sym_bool(ctx, true), zero, NULL);
}

static st_value call_reduction(st_machine *m, const tirx_call *call, tirx_op_id id)
{
    reduction r = {m, &call->base, st_evaluate(m, call->args.items[1]).text, .dtype = tirx_dtype_of(&call->base)};
    sym_ref count = st_evaluate_index(m, call->args.items[2]);
    if (!r.how || !sym_is_const(count) || count->low < 1 || count->low > WARP_SIZE || count->low & (count->low - 1) ||
        (strcmp(r.how, "sum") != 0 && strcmp(r.how, "max") != 0 && strcmp(r.how, "min") != 0))
        return st_fail(m, r.node, NULL, "a reduction must be a sum, max or min over a constant power of two up to 32");
    st_value value = st_evaluate_as(m, call->args.items[0], r.dtype);
    if (id == TIRX_OP_WARP_REDUCE)
        return reduce_lanes(&r, value, (int)count->low);
    r.scratch = st_evaluate_pointer(m, call->args.items[3]);
    return reduce_block(&r, value, (int)count->low);
}

static void describe_attributes(st_machine *m, const tirx_call *call, tirx_text *details)
{
    TIRX_EACH (i, call->attrs) {
        const tirx_attr *attr = tirx_as_attr(call->attrs.items[i]);
        tirx_wide number = 0;
        if (!tirx_as_string_imm(attr->value) && !tirx_int_value(attr->value, &number))
            st_fail(m, &call->base, NULL, "the attribute `%s` is not modelled", attr->name);
        tirx_text_printf(details, " %s=%lld%s", attr->name, (long long)number,
                         tirx_as_string_imm(attr->value) ? tirx_as_string_imm(attr->value)->value : "");
    }
}

/* An integer counts by its value, except that an atomic is as wide as its operand and a shuffle has its result's type.
 */
static st_operand evaluate_operand(st_machine *m, const tirx_call *call, tirx_op_id id, size_t index,
                                   tirx_text *details)
{
    const tirx_node *arg = call->args.items[index];
    tirx_dtype dtype = tirx_dtype_of(arg);
    if (is_shuffle(id) && index < 2)
        dtype = index ? tirx_dtype_of(&call->base) : WORD;
    else if (is_atomic(id) || id == TIRX_OP_ARBITRARY || !tirx_dtype_is_integer(dtype))
        tirx_text_printf(details, " %zu:%s", index, tirx_dtype_name(dtype).text);
    st_operand operand = {st_evaluate_as(m, arg, dtype), dtype, st_writes_argument(call, index)};
    if (operand.value.text)
        tirx_text_printf(details, "=%s", operand.value.text);
    if (id != TIRX_OP_LOAD_BOX && id != TIRX_OP_STORE_BOX)
        operand.value.view = NULL;
    return operand;
}

/* An operation that surely touches what a pointer leads to is safe only if that is within its storage. */
static void learn_bounds(st_machine *m, tirx_op_id id, const st_operand *operands, size_t count)
{
    sym_ctx *ctx = m->ctx;
    sym_ref guard = m->guard;
    for (size_t i = 0; i < count; i++) {
        const st_pointer *place = operands[i].value.pointer;
        bool may_be_empty = (id == TIRX_OP_COPY_ASYNC && i == 1) || (id == TIRX_OP_COPY_BULK && i < 2);
        if (!place || place->otherwise || operands[i].value.view)
            continue;
        if (may_be_empty)
            m->guard = sym_and(ctx, guard,
                               sym_lt(ctx, sym_const(ctx, 0), operands[id == TIRX_OP_COPY_BULK ? 2 : 3].value.term));
        st_learn(
            m,
            sym_and(ctx, sym_le(ctx, sym_const(ctx, 0), place->offset), sym_lt(ctx, place->offset, place->root->bytes)),
            false);
        m->guard = guard;
    }
}

static bool is_of_coordinates(st_machine *m, sym_ref term)
{
    pv_terms coordinates = {0};
    pv_add_threads(&coordinates, m->launch);
    pv_add_blocks(&coordinates, m->launch);
    sym_refs variables = {0};
    sym_collect(m->ctx, term, SYM_VAR, &variables);
    bool is_known = true;
    TIRX_EACH (i, variables)
        is_known &= pv_is_input(m->inputs, variables.items[i]) ||
                    sym_depends(m->ctx, variables.items[i], coordinates.items, coordinates.count);
    free(variables.items);
    return is_known;
}

/* Compilers open a kernel by broadcasting its warp's number from lane 0, to tell the hardware that it is uniform. If
 * every thread does that before any other event, it changes nothing and waits for nothing. */
static bool is_idle_broadcast(st_machine *m, const st_operand *operands)
{
    sym_ctx *ctx = m->ctx;
    const st_frame *launch = st_launch_frame(m);
    st_value value = operands[1].value;
    if (m->events != launch->events || m->guard != launch->guard || m->depth != launch->returned->birth_depth ||
        operands[0].value.term != sym_const(ctx, UINT32_MAX) || operands[2].value.term != sym_const(ctx, 0) ||
        operands[3].value.term != sym_const(ctx, WARP_SIZE) || value.lanes || value.pointer || value.taint ||
        !is_of_coordinates(m, value.term))
        return false;
    pv_instance first = {0};
    pv_bind_thread(ctx, &first, m->launch, sym_scale(ctx, sym_div_by(ctx, m->launch->linear, WARP_SIZE), WARP_SIZE));
    return st_holds(m, m->guard, sym_eq(ctx, value.term, pv_at(ctx, &first, value.term)), NULL);
}

st_value st_call_event(st_machine *m, const tirx_call *call, const tirx_op_info *op)
{
    const tirx_node *node = &call->base;
    const st_value nothing = {.term = sym_const(m->ctx, 0)};
    tirx_op_id id = op->id;
    size_t count = call->args.count;
    if (!m->launch && !is_atomic(id) && id != TIRX_OP_ARBITRARY)
        return st_fail(m, node, NULL, "`%s` has no meaning outside a launch", op->name);
    if (id == TIRX_OP_WARP_REDUCE || id == TIRX_OP_CTA_REDUCE)
        return call_reduction(m, call, id);
    const char *scope = id == TIRX_OP_STORAGE_SYNC ? st_evaluate(m, call->args.items[0]).text : NULL;
    if (scope && strcmp(scope, "warp") == 0)
        return nothing;
    if (id == TIRX_OP_CTA_SYNC || (scope && tirx_is_shared_scope(scope))) {
        synchronize_block(m, node);
        return nothing;
    }
    if (id >= TIRX_OP_WARP_SHUFFLE && id <= TIRX_OP_WARP_SHUFFLE_XOR) {
        id = id - TIRX_OP_WARP_SHUFFLE + TIRX_OP_SHFL;
        count--;
    }
    tirx_text details = {0};
    describe_attributes(m, call, &details);
    st_operand *operands = TIRX_ARENA_NEW(m->arena, st_operand, count);
    for (size_t i = 0; i < count; i++)
        operands[i] = evaluate_operand(m, call, id, i, &details);
    for (size_t i = 0; id == TIRX_OP_WARPGROUP_MULTIPLY && i < count; i++)
        for (const st_pointer *place = operands[i].value.pointer; place; place = place->otherwise)
            if (!place->root->contenders)
                return st_fail(m, node, NULL, "could not tell where this multiplication's operands are allocated");
    tirx_dtype result = tirx_dtype_of(node);
    const char *signature = signature_of(m, id, result, tirx_text_finish(&details, m->arena));
    if (id == TIRX_OP_SHFL && is_idle_broadcast(m, operands))
        return operands[1].value;
    if (st_orders_memory(op))
        learn_bounds(m, id, operands, count);
    return st_event(m, node, signature, operands, count, result, st_orders_memory(op));
}
