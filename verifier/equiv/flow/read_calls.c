/* Calls of operators. Those that exchange values between lanes are in read_warps.c. */
#include "reader.h"

#include "tirx/ptx.h"

#include <string.h>

enum { MAX_OPERANDS = 3 };

static fl_value nothing(fl_reader *r)
{
    return fl_plain(sym_const(r->ctx, 0));
}

static fl_value refuse_call(fl_reader *r, const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    return fl_refuse(r, &call->base, tirx_arena_printf(r->arena, "`%s`", op ? op->name : "an unknown function"));
}

/* Vectors of different lengths are the same bytes, lowest lane first. */
static fl_value reinterpret(fl_reader *r, const tirx_node *node, sym_ref term, tirx_dtype from, tirx_dtype to)
{
    enum { MAX_PARTS = 16 };
    sym_ctx *ctx = r->ctx;
    if (from.bits * from.lanes != to.bits * to.lanes || from.bits % 8 || to.bits % 8 || !to.bits ||
        to.code == TIRX_BOOL)
        return fl_refuse(r, node, "this `T.reinterpret`");
    if (from.lanes == to.lanes)
        return fl_plain(fl_cast(r->g, FL_REINTERPRET, from, to, term));
    sym_ref lane = to.lanes > 1 ? fl_lane(r, to.lanes) : sym_const(ctx, 0);
    if (from.bits > to.bits) {
        int count = from.bits / to.bits;
        sym_ref whole = fl_replace(r->g, term, fl_lane(r, from.lanes), sym_div_by(ctx, lane, count));
        return fl_plain(fl_part(r->g, from, to, whole, sym_mod_by(ctx, lane, count)));
    }
    sym_ref parts[MAX_PARTS];
    for (int i = 0, count = to.bits / from.bits; i < count; i++)
        parts[i] = fl_replace(r->g, term, fl_lane(r, from.lanes), sym_offset(ctx, sym_scale(ctx, lane, count), i));
    return fl_plain(fl_join(r->g, to, from, parts));
}

static fl_value call_reinterpret(fl_reader *r, const tirx_call *call)
{
    tirx_dtype from = tirx_dtype_of(call->args.items[0]);
    fl_value value = fl_evaluate(r, call->args.items[0]);
    if (value.root)
        return tirx_as_ptr_type(call->base.type) ? value : fl_refuse(r, &call->base, "a pointer used as a number");
    return reinterpret(r, &call->base, fl_exact(r, value, from), from, tirx_dtype_of(&call->base));
}

/* A pure function of the operands from `first` on, lane by lane. */
static fl_value call_function(fl_reader *r, const tirx_call *call, const char *name, size_t first)
{
    static const fl_operator known[TIRX_OP_COUNT] = {
        [TIRX_OP_FMA] = FL_FMA, [TIRX_OP_FMAX] = FL_FMAX, [TIRX_OP_FMIN] = FL_FMIN};
    tirx_op_id id = tirx_op_of(&call->base)->id;
    tirx_dtype to = tirx_dtype_of(&call->base);
    size_t count = call->args.count - first;
    sym_ref args[MAX_OPERANDS];
    tirx_dtype operands[MAX_OPERANDS];
    bool has_one_type = fl_is_ieee(to);
    if (count < 1 || count > MAX_OPERANDS || to.code == TIRX_VOID)
        return refuse_call(r, call);
    for (size_t i = 0; i < count; i++) {
        operands[i] = tirx_dtype_of(call->args.items[first + i]);
        if (operands[i].lanes != to.lanes && operands[i].lanes != 1)
            return refuse_call(r, call);
        args[i] = fl_exact(r, fl_evaluate(r, call->args.items[first + i]), operands[i]);
        has_one_type &= operands[i].code == to.code && operands[i].bits == to.bits;
    }
    if (id == TIRX_OP_HALF2FLOAT || id == TIRX_OP_BFLOAT2FLOAT)
        return fl_convert(r, fl_plain(args[0]), operands[0], to);
    if ((id == TIRX_OP_FLOAT_AS_UINT || id == TIRX_OP_UINT_AS_FLOAT) && operands[0].bits == to.bits &&
        operands[0].code == (id == TIRX_OP_FLOAT_AS_UINT ? TIRX_FLOAT : TIRX_UINT))
        return reinterpret(r, &call->base, args[0], operands[0], to);
    fl_operator op = has_one_type ? known[id] : FL_OTHER;
    if ((op == FL_FMAX || op == FL_FMIN) && count == 2)
        return fl_plain(fl_binary(r->g, op, to, args[0], args[1]));
    return fl_plain(fl_operate(r->g, fl_operation(r->g, op, name, to, operands, count), args));
}

static fl_value call_if_then_else(fl_reader *r, const tirx_call *call)
{
    sym_ref condition = fl_evaluate_condition(r, call->args.items[0]);
    sym_ref guard = r->state.guard;
    fl_value arms[2];
    for (int i = 0; i < 2; i++) {
        const tirx_node *arm = call->args.items[1 + i];
        sym_ref taken = sym_and(r->ctx, guard, i ? sym_not(r->ctx, condition) : condition);
        r->state.guard = taken;
        arms[i] = sym_is_false(taken) ? (fl_value){0} : fl_evaluate(r, arm);
        if (r->state.guard != taken)
            return fl_refuse(r, arm, "a jump in a conditional expression");
        /* `T.if_then_else` does not promote: the second arm is converted to the type of the first. */
        if (arms[i].term && !arms[i].root)
            arms[i] = fl_convert(r, arms[i], tirx_dtype_of(arm), tirx_dtype_of(&call->base));
    }
    r->state.guard = guard;
    if (!arms[0].term || !arms[1].term)
        return arms[0].term ? arms[0] : arms[1].term ? arms[1] : nothing(r);
    return fl_choose(r, &call->base, condition, arms[0], arms[1]);
}

static fl_value address_of(fl_reader *r, const tirx_call *call)
{
    const tirx_tensor_load *load = tirx_as_tensor_load(call->args.items[0]);
    fl_value pointer = load ? fl_evaluate(r, load->source) : (fl_value){0};
    if (!pointer.view || pointer.view->rank != load->indices.count || pointer.view->dtype.bits % 8)
        return refuse_call(r, call);
    sym_ref indices[MAX_RANK];
    TIRX_EACH (i, load->indices) {
        if (tirx_dtype_of(load->indices.items[i]).lanes != 1)
            return refuse_call(r, call);
        indices[i] = fl_evaluate_index(r, load->indices.items[i]);
    }
    sym_ref offset = pv_offset_of(r->ctx, pointer.view, pv_element_of(r->ctx, pointer.view, indices, false));
    return (fl_value){offset, offset, pointer.root, NULL};
}

static fl_value call_pointer(fl_reader *r, const tirx_call *call, tirx_op_id id)
{
    if (id == TIRX_OP_ADDRESS_OF)
        return address_of(r, call);
    fl_value pointer = call->args.count ? fl_evaluate(r, call->args.items[0]) : (fl_value){0};
    if (!pointer.root)
        return refuse_call(r, call);
    pointer.view = NULL;
    if (id == TIRX_OP_DECL_TENSOR)
        return fl_view(r, &call->base, call->base.type, pointer);
    if (id == TIRX_OP_ISNULLPTR) {
        sym_ref zero = sym_const(r->ctx, 0);
        sym_ref is_null = pointer.root->param ? pointer.root->param->is_null : sym_bool(r->ctx, false);
        is_null = sym_and(r->ctx, is_null, sym_eq(r->ctx, pointer.ideal, zero));
        return fl_plain(sym_ite(r->ctx, is_null, sym_const(r->ctx, 1), zero));
    }
    if (id != TIRX_OP_TENSOR_DATA_PTR)
        pointer.term = pointer.ideal = sym_add(r->ctx, pointer.ideal, fl_evaluate_index(r, call->args.items[1]));
    return pointer;
}

static fl_value call_masked(fl_reader *r, const tirx_call *call, bool is_store)
{
    const tirx_node *const *args = call->args.items;
    const tirx_node *mask = args[call->args.count - 1];
    if (tirx_any_changes_state(call->args))
        return fl_refuse(r, &call->base, "a masked access whose operands have effects");
    sym_ref value = is_store ? fl_exact(r, fl_evaluate(r, args[1]), tirx_dtype_of(args[1])) : NULL;
    sym_ref is_enabled = sym_ne(r->ctx, fl_evaluate_index(r, mask), sym_const(r->ctx, 0));
    fl_target target =
        fl_element(r, &call->base, args[0], (tirx_nodes){args + 1 + is_store, call->args.count - 2 - is_store});
    int lanes = tirx_dtype_of(mask).lanes;
    if (!target.root || (lanes > 1 && (lanes != target.dtype.lanes || target.view->dtype.lanes > 1)) ||
        !tirx_dtype_equal(target.dtype, tirx_dtype_of(is_store ? args[1] : &call->base)))
        return refuse_call(r, call);
    sym_ref guard = r->state.guard;
    r->state.guard = sym_and(r->ctx, guard, is_enabled);
    if (is_store)
        fl_store(r, &target, value, NULL);
    sym_ref zero = sym_const(r->ctx, 0);
    value = is_store ? zero : sym_ite(r->ctx, is_enabled, fl_load(r, &target), zero);
    r->state.guard = guard;
    return fl_plain(value);
}

/* Only updates that commute are followed, so that integers end up the same in every order. */
static fl_value call_atomic(fl_reader *r, const tirx_call *call)
{
    const tirx_node *operand = call->args.items[call->args.count - 1];
    tirx_dtype dtype = tirx_dtype_of(operand);
    const tirx_string_imm *how = call->args.count == 3 ? tirx_as_string_imm(call->args.items[1]) : NULL;
    static const char *const names[] = {
        [FL_ADD] = "add", [FL_MAX] = "max", [FL_MIN] = "min", [FL_AND] = "and", [FL_OR] = "or", [FL_XOR] = "xor"};
    const char *name = how ? how->value : "add";
    fl_operator op = FL_XOR;
    while (op && (!names[op] || strcmp(names[op], name) != 0))
        op--;
    if (r->discarded != &call->base)
        return fl_refuse(r, &call->base, "the result of an atomic operation");
    if (!op || !(tirx_dtype_is_integer(dtype) || (op == FL_ADD && fl_is_ieee(dtype))))
        return refuse_call(r, call);
    fl_target target = fl_pointee(r, &call->base, fl_evaluate(r, call->args.items[0]), dtype);
    sym_ref value = fl_exact(r, fl_evaluate(r, operand), dtype);
    fl_store(r, &target, value, fl_operation(r->g, op, name, dtype, (tirx_dtype[]){dtype, dtype}, 2));
    return nothing(r);
}

/* Where nothing races with a copy, it may as well happen at its issue. */
static fl_value call_copy(fl_reader *r, const tirx_call *call)
{
    sym_ctx *ctx = r->ctx;
    fl_value to = fl_evaluate(r, call->args.items[0]);
    fl_value from = fl_evaluate(r, call->args.items[1]);
    sym_ref size = fl_evaluate_index(r, call->args.items[2]);
    sym_ref read = fl_evaluate_index(r, call->args.items[3]);
    if (!from.root || !sym_is_const(size) || (size->constant != 4 && size->constant != 8 && size->constant != 16))
        return refuse_call(r, call);
    tirx_dtype dtype = from.root->storage->dtype;
    dtype = dtype.code == TIRX_BOOL ? TIRX_DTYPE(UINT, 8) : dtype;
    dtype = dtype.bits && dtype.bits <= 32 && (fl_is_ieee(dtype) || !tirx_dtype_is_float(dtype)) ? dtype
                                                                                                 : TIRX_DTYPE(UINT, 32);
    int width = dtype.bits / 8;
    dtype.lanes = (uint16_t)(size->constant / width);
    sym_ref zero = sym_const(ctx, 0);
    sym_ref guard = r->state.guard;
    if (!r->is_survey && !fl_implies(r->g, guard, sym_eq(ctx, sym_mod_by(ctx, read, width), zero)))
        return fl_refuse(r, &call->base, "a copy of part of an element");
    sym_ref is_read = sym_lt(ctx, dtype.lanes > 1 ? sym_scale(ctx, fl_lane(r, dtype.lanes), width) : zero, read);
    fl_target source = fl_pointee(r, &call->base, from, dtype);
    fl_target target = fl_pointee(r, &call->base, to, dtype);
    r->state.guard = sym_and(ctx, guard, is_read);
    sym_ref value = sym_ite(ctx, is_read, fl_load(r, &source), zero);
    r->state.guard = guard;
    fl_store(r, &target, value, NULL);
    return nothing(r);
}

static fl_value call_index(fl_reader *r, const tirx_call *call, tirx_op_id id)
{
    const tirx_string_imm *axis = call->args.count ? tirx_as_string_imm(call->args.items[0]) : NULL;
    sym_ref index = r->launch ? pv_index_in(r->ctx, r->launch, id, axis ? axis->value : "x") : NULL;
    return index ? fl_plain(index) : refuse_call(r, call);
}

/* The lockstep order respects every barrier at which threads meet in one place, so none of them has to be followed. */
static fl_value call_for_nothing(fl_reader *r, const tirx_call *call)
{
    TIRX_EACH (i, call->args)
        if (call->args.items[i]->effect != TIRX_PURE)
            fl_evaluate(r, call->args.items[i]);
    return nothing(r);
}

static fl_value call_by_role(fl_reader *r, const tirx_call *call, const tirx_op_info *op)
{
    switch (op->role) {
    case TIRX_ROLE_MATH:
        return call_function(r, call, op->name, 0);
    case TIRX_ROLE_POINTER:
        return call_pointer(r, call, op->id);
    case TIRX_ROLE_ACCESS:
        return call_masked(r, call, op->id == TIRX_OP_MASKED_STORE);
    case TIRX_ROLE_INDEX:
        return call_index(r, call, op->id);
    case TIRX_ROLE_COLLECTIVE:
        return fl_exchange(r, call, op->id);
    case TIRX_ROLE_CHECK:
        fl_check(r, &call->base, call->args.items[0], op->id != TIRX_OP_TRAP_UNLESS);
        return nothing(r);
    case TIRX_ROLE_JUMP:
        if (!r->launch)
            return refuse_call(r, call);
        fl_jump_to(r, &call->base, FL_EXIT);
        return nothing(r);
    case TIRX_ROLE_INERT:
        return call_for_nothing(r, call);
    default:
        return refuse_call(r, call);
    }
}

fl_value fl_call(fl_reader *r, const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    const tirx_function *callee = op ? NULL : tirx_callee_of(r->g->code[r->side].module, &call->base);
    switch (op ? op->id : TIRX_OP_OTHER) {
    case TIRX_OP_OTHER:
        return callee ? fl_call_function(r, call, callee) : refuse_call(r, call);
    case TIRX_OP_IF_THEN_ELSE:
        return call_if_then_else(r, call);
    case TIRX_OP_LIKELY:
        return fl_evaluate(r, call->args.items[0]);
    case TIRX_OP_REINTERPRET:
        return call_reinterpret(r, call);
    case TIRX_OP_FLOAT_FUNCTION:
        return call_function(
            r, call, tirx_arena_printf(r->arena, "function %u", (uint32_t)tirx_as_int_imm(call->args.items[0])->value),
            1);
    case TIRX_OP_ATOMIC_ADD:
    case TIRX_OP_ATOMIC_UPDATE:
        return call_atomic(r, call);
    case TIRX_OP_COPY_ASYNC:
        return call_copy(r, call);
    case TIRX_OP_CTA_REDUCE:
        return fl_exchange(r, call, op->id);
    case TIRX_OP_CTA_SYNC:
    case TIRX_OP_STORAGE_SYNC:
    case TIRX_OP_WARP_SYNC:
    case TIRX_OP_WARPGROUP_SYNC:
    case TIRX_OP_CLUSTER_SYNC:
    case TIRX_OP_GRID_SYNC:
    case TIRX_OP_LANES_SYNC:
    case TIRX_OP_REQUIRE_WARP:
    case TIRX_OP_REQUIRE_ALIGNED:
    case TIRX_OP_COMMIT_COPIES:
    case TIRX_OP_WAIT_COPIES:
    case TIRX_OP_SET_REGISTERS:
    case TIRX_OP_AWAIT_LAUNCHES:
        return call_for_nothing(r, call);
    default:
        return call_by_role(r, call, op);
    }
}
