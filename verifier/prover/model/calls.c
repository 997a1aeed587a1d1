/* Calls of operators, by role. Those that involve other threads have files of their own. */
#include "copies.h"

#include "tirx/ptx.h"

#include <string.h>

static pv_value unmodelled(pv_machine *m, const tirx_call *call)
{
    return pv_give_up_here(m, call, tirx_unmodelled_text(&call->base).text);
}

static int count_in_constant(tirx_op_id id, uint64_t word, int bits)
{
    word &= UINT64_MAX >> (64 - bits);
    if (id == TIRX_OP_POPCOUNT)
        return __builtin_popcountll(word);
    if (id == TIRX_OP_FFS)
        return word ? __builtin_ctzll(word) + 1 : 0;
    return word ? __builtin_clzll(word) - (64 - bits) : bits;
}

/* A count of bits is opaque, but small. */
static sym_ref count_bits(pv_machine *m, const tirx_op_info *op, tirx_dtype from, sym_ref operand)
{
    sym_ctx *ctx = m->ctx;
    if (sym_is_const(operand))
        return sym_const(ctx, count_in_constant(op->id, (uint64_t)operand->constant, from.bits));
    sym_ref votes = m->launch && from.bits == 32 ? pv_count_votes(m, op->id, operand) : NULL;
    if (votes)
        return votes;
    sym_ref opaque = pv_opaque(m, op->name, from, TIRX_DTYPE(UINT, 8), &operand, 1);
    sym_ref nonzero = sym_offset(ctx, sym_mod_by(ctx, opaque, from.bits), op->id != TIRX_OP_CLZ);
    return sym_ite(ctx, pv_is_set(m, operand), nonzero, sym_const(ctx, op->id == TIRX_OP_CLZ ? from.bits : 0));
}

static pv_value call_math(pv_machine *m, const tirx_call *call, const tirx_op_info *op, pv_feeds feeds)
{
    sym_ref args[3];
    tirx_dtype from = tirx_dtype_of(call->args.items[0]);
    tirx_dtype to = tirx_dtype_of(&call->base);
    pv_value result = pv_defined(m, NULL);
    bool has_one_type = true;
    for (size_t i = 0; i < call->args.count && i < TIRX_COUNT(args); i++) {
        pv_value arg = pv_evaluate(m, call->args.items[i], feeds);
        args[i] = arg.term;
        result.undefined = sym_or(m->ctx, result.undefined, arg.undefined);
        has_one_type &= tirx_dtype_equal(from, tirx_dtype_of(call->args.items[i]));
    }
    if (from.lanes != to.lanes || call->args.count == 0 || call->args.count > TIRX_COUNT(args))
        return unmodelled(m, call);
    bool counts_bits = op->id == TIRX_OP_POPCOUNT || op->id == TIRX_OP_CLZ || op->id == TIRX_OP_FFS;
    if (counts_bits && tirx_dtype_is_integer(from) && (op->id != TIRX_OP_FFS || from.bits == 32))
        result.term = count_bits(m, op, from, args[0]);
    else if (op->id == TIRX_OP_ISNAN && tirx_dtype_is_float(from))
        result.term = pv_flag(m, sym_eq(m->ctx, args[0], sym_const(m->ctx, pv_highest(from))));
    else if (op->id == TIRX_OP_FLOAT_AS_UINT && from.bits == to.bits)
        result.term = pv_float_bits(m, args[0], from, to);
    else if (has_one_type)
        result.term = pv_opaque(m, op->name, from, to, args, call->args.count);
    else
        result.term = pv_fresh(m, op->name, to, NULL);
    if (feeds == PV_FEEDS_ADDRESS && tirx_dtype_equal(from, to))
        result.term = pv_bound_rounding(m, op->id, to, args[0], result.term);
    /* All NaNs share a key, but not their bits. */
    bool shows_bits = op->id == TIRX_OP_COPYSIGN || (!tirx_dtype_is_float(to) && op->id != TIRX_OP_ISNAN);
    for (size_t i = 0; shows_bits && tirx_dtype_is_float(from) && i < call->args.count; i++)
        result.term = sym_ite(m->ctx, sym_eq(m->ctx, args[i], sym_const(m->ctx, pv_highest(from))),
                              pv_fresh(m, op->name, to, NULL), result.term);
    return result;
}

/* A float's key is not its bits, so the operands' types are part of the function's name. */
static pv_value call_float_function(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    uint32_t function = (uint32_t)tirx_as_int_imm(call->args.items[0])->value;
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    pv_value result = pv_defined(m, NULL);
    sym_ref args[3];
    size_t count = call->args.count - 1;
    tirx_text name = {0};
    tirx_text_printf(&name, "float function %u", function);
    for (size_t i = 0; i < count; i++) {
        pv_value arg = pv_evaluate(m, call->args.items[i + 1], feeds ? PV_FEEDS_CONDITION : feeds);
        args[i] = arg.term;
        result.undefined = sym_or(m->ctx, result.undefined, arg.undefined);
        tirx_text_printf(&name, " %s", tirx_dtype_name(tirx_dtype_of(call->args.items[i + 1])).text);
    }
    result.term = pv_opaque(m, tirx_text_finish(&name, m->arena), dtype, dtype, args, count);
    if (count == 2 && tirx_ptx_commutes(function) &&
        tirx_same_tree(call->args.items[1]->type, call->args.items[2]->type))
        result.term = pv_butterfly(m, args[0], args[1], result.term, dtype);
    return result;
}

static pv_value call_if_then_else(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    sym_ctx *ctx = m->ctx;
    const tirx_node *chosen = tirx_map_get(&m->chosen, call);
    if (chosen) {
        /* The same node may stand in a later statement, where its condition is read anew. */
        tirx_map_put(&m->chosen, call, NULL);
        return pv_evaluate(m, chosen, feeds);
    }
    sym_ref condition = pv_evaluate_condition(m, call->args.items[0]);
    pv_state before = pv_state_copy(m, &m->state);
    pv_state after[2];
    pv_value arms[2];
    bool may_leave = false;
    for (int i = 0; i < 2; i++) {
        const tirx_node *arm = call->args.items[1 + i];
        sym_ref guard = sym_and(ctx, before.guard, i ? sym_not(ctx, condition) : condition);
        m->state = pv_state_copy(m, &before);
        m->state.guard = guard;
        arms[i] = sym_is_false(guard) ? (pv_value){0} : pv_evaluate(m, arm, feeds);
        /* `T.if_then_else` does not promote: the second arm is converted to the type of the first. */
        if (arms[i].term && !arms[i].root && !tirx_dtype_equal(tirx_dtype_of(arm), tirx_dtype_of(&call->base)))
            arms[i].term = pv_cast(m, arms[i].term, tirx_dtype_of(arm), tirx_dtype_of(&call->base), feeds);
        may_leave |= m->state.guard != guard;
        after[i] = m->state;
    }
    m->state = before;
    if (may_leave)
        m->state.guard = sym_or(ctx, after[0].guard, after[1].guard);
    if (!arms[0].term || !arms[1].term)
        return arms[0].term ? arms[0] : arms[1].term ? arms[1] : pv_defined(m, sym_const(ctx, 0));
    return pv_choose(m, &call->base, condition, arms[0], arms[1]);
}

/* That `formula` holds in some lane of `operand`. */
static sym_ref in_any_lane(pv_machine *m, sym_ref formula, const tirx_node *operand)
{
    int lanes = tirx_dtype_of(operand).lanes;
    sym_ref any = sym_bool(m->ctx, false);
    for (int lane = 0; lane < lanes; lane++) {
        pv_instance at = {0};
        pv_bind(&at, pv_lane(m, lanes), sym_const(m->ctx, lane));
        any = sym_or(m->ctx, any, pv_at(m->ctx, &at, formula));
    }
    return any;
}

static pv_value call_reinterpret(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    tirx_dtype from = tirx_dtype_of(call->args.items[0]);
    tirx_dtype to = tirx_dtype_of(&call->base);
    pv_value value = pv_evaluate(m, call->args.items[0], feeds);
    if (value.root && tirx_as_ptr_type(call->base.type))
        return value;
    if (value.root || to.code == TIRX_VOID)
        return (value.root ? pv_pointer_to_integer : pv_integer_to_pointer)(m, &call->base, value);
    if (from.bits * from.lanes != to.bits * to.lanes)
        return pv_give_up(m, &call->base, "`T.reinterpret` between types of different widths is not modelled");
    if (to.code == TIRX_BOOL && from.code != TIRX_BOOL)
        return pv_give_up(m, &call->base, "`T.reinterpret` to a bool is not modelled, since not all bits are one");
    if (from.lanes == to.lanes && tirx_dtype_is_integer(from) && tirx_dtype_is_integer(to)) {
        value.term = pv_wrap(m->ctx, value.term, to);
        return value;
    }
    if (from.lanes != to.lanes)
        return (pv_value){.term = pv_fresh(m, "bits", to, NULL),
                          .undefined = in_any_lane(m, value.undefined, call->args.items[0])};
    sym_ref known =
        tirx_dtype_is_float(from) ? pv_float_bits(m, value.term, from, to) : pv_float_behind(m, value.term, to);
    value.term = known ? known : pv_opaque(m, "bits", from, to, &value.term, 1);
    return value;
}

static pv_value call_arbitrary(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    sym_ref undefined = sym_bool(m->ctx, false);
    TIRX_EACH (i, call->args)
        undefined = sym_or(m->ctx, undefined,
                           in_any_lane(m, pv_evaluate(m, call->args.items[i], feeds).undefined, call->args.items[i]));
    return (pv_value){.term = pv_fresh(m, "arbitrary", tirx_dtype_of(&call->base), NULL), .undefined = undefined};
}

pv_value pv_evaluate_pointer(pv_machine *m, const tirx_node *expr)
{
    pv_value pointer = pv_evaluate(m, expr, PV_FEEDS_ADDRESS);
    if (!pointer.root)
        return pv_give_up(m, expr, "this is not a pointer into a parameter or an allocation");
    pointer.view = NULL;
    return pointer;
}

static pv_value call_pointer(pv_machine *m, const tirx_call *call, const tirx_op_info *op)
{
    if (op->id == TIRX_OP_ALLOC_TENSOR)
        return pv_give_up(m, &call->base, "an allocation that is not given a name is not modelled");
    if (op->id == TIRX_OP_ADDRESS_OF)
        return tirx_as_tensor_load(call->args.items[0]) ? pv_address_of(m, tirx_as_tensor_load(call->args.items[0]))
                                                        : unmodelled(m, call);
    pv_value pointer = pv_evaluate_pointer(m, call->args.items[0]);
    if (!pointer.root || op->id == TIRX_OP_TENSOR_DATA_PTR)
        return pointer;
    if (op->id == TIRX_OP_ISNULLPTR) {
        /* An offset from a null pointer is not null. */
        sym_ref is_null = sym_and(m->ctx, pointer.root->is_null, sym_not(m->ctx, pv_is_set(m, pointer.term)));
        return (pv_value){.term = pv_flag(m, is_null), .undefined = pointer.undefined};
    }
    if (op->id == TIRX_OP_DECL_TENSOR) {
        sym_ref base = pv_use(m, &call->base, pointer);
        pointer.view = pv_view_new(m, &call->base, tirx_as_tensor_type(call->base.type), pointer.root, base);
        return pointer;
    }
    pointer.term = sym_add(m->ctx, pointer.term, pv_evaluate_index(m, call->args.items[1]));
    return pointer;
}

static void count_atomic(pv_machine *m, sym_ref offset, sym_ref expected, sym_ref value)
{
    bool is_poll = m->loop && (expected || value == sym_const(m->ctx, 0)) &&
                   !sym_depends(m->ctx, offset, &m->loop->counter, 1) &&
                   !sym_depends(m->ctx, expected ? expected : value, &m->loop->counter, 1);
    m->polls += is_poll;
    m->updates += !is_poll;
}

static pv_value note_atomic(pv_machine *m, pv_value pointer, pv_atomic atomic, pv_value found)
{
    atomic.root = pointer.root;
    atomic.loop = m->loop;
    atomic.offset = pointer.term;
    atomic.found = found.term;
    if (m->probing)
        TIRX_ARENA_PUSH(m->arena, m->atomics, atomic);
    return found;
}

static pv_value call_atomic(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    pv_value pointer = pv_evaluate_pointer(m, call->args.items[0]);
    if (!pointer.root)
        return pointer;
    const tirx_node *operand = call->args.items[call->args.count - 1];
    pv_value expected =
        call->args.count == 3 ? pv_evaluate(m, call->args.items[1], pointer.root->feeds) : pv_defined(m, NULL);
    pv_value value = pv_evaluate(m, operand, pointer.root->feeds);
    value.undefined = sym_or(m->ctx, value.undefined, expected.undefined);
    count_atomic(m, pointer.term, expected.term, value.term);
    /* The operand is converted to what the pointer points to, which is also the type of the result. */
    const tirx_ptr_type *type = tirx_as_ptr_type(call->args.items[0]->type);
    const tirx_prim_type *element = type ? tirx_as_prim_type(type->element_type) : NULL;
    if (element && element->dtype.code != TIRX_VOID &&
        tirx_dtype_bytes(element->dtype) != tirx_dtype_bytes(tirx_dtype_of(operand)))
        return pv_give_up(m, &call->base, "an atomic whose operand is not as wide as the element is not modelled");
    pv_atomic atomic = {.operand = value.term, .expected = expected.term, .is_used = feeds};
    return note_atomic(m, pointer, atomic,
                       pv_update(m, &call->base, pointer, tirx_dtype_of(operand), expected.term, value));
}

/* An update that does not add, or a load. Either may be how a thread waits for another. */
static pv_value call_other_atomic(pv_machine *m, const tirx_call *call, bool is_load, pv_feeds feeds)
{
    pv_value pointer = pv_evaluate_pointer(m, call->args.items[0]);
    if (!pointer.root)
        return pointer;
    tirx_dtype dtype = tirx_dtype_of(&call->base);
    pv_value value =
        is_load ? pv_defined(m, sym_const(m->ctx, 0)) : pv_evaluate(m, call->args.items[2], pointer.root->feeds);
    m->polls += m->loop != NULL;
    pv_value found =
        is_load ? pv_load_atomically(m, &call->base, pointer, dtype)
                : pv_replace_atomically(m, &call->base, pointer, dtype,
                                        strcmp(tirx_as_string_imm(call->args.items[1])->value, "exch") == 0, value);
    if (!is_load && strcmp(tirx_as_string_imm(call->args.items[1])->value, "inc") == 0)
        m->latest_access->wraps_after = value.term;
    return note_atomic(m, pointer, (pv_atomic){.operand = is_load ? value.term : NULL, .is_used = feeds}, found);
}

static pv_value call_on_address(pv_machine *m, const tirx_call *call, tirx_op_id id)
{
    pv_value pointer = pv_evaluate_pointer(m, call->args.items[0]);
    if (!pointer.root || id == TIRX_OP_SHARED_ADDRESS)
        return pointer.root ? pv_shared_address(m, &call->base, pointer) : pointer;
    const tirx_int_imm *bytes = tirx_as_int_imm(call->args.items[1]);
    if (!bytes || bytes->value < 1)
        return unmodelled(m, call);
    static const char *const spaces[] = {[PV_GLOBAL] = "global", [PV_SHARED] = "shared", [PV_PRIVATE] = "local"};
    const tirx_string_imm *space = tirx_as_string_imm(tirx_find_attr(call->attrs, "space"));
    if (space && strcmp(space->value, spaces[pointer.root->space]) != 0)
        return pv_give_up(m, &call->base, "this instruction needs %s memory, and `%s` is in %s memory", space->value,
                          pointer.root->name, spaces[pointer.root->space]);
    pv_forbid(m, TIRX_RULE_MISALIGNED_ACCESS, &call->base,
              pv_is_misaligned(m, pointer.root, pv_use(m, &call->base, pointer), bytes->value),
              "this access is aligned to its size");
    return pv_defined(m, sym_const(m->ctx, 0));
}

static pv_value call_asynchronous(pv_machine *m, const tirx_call *call, tirx_op_id id)
{
    if (!m->launch)
        return unmodelled(m, call);
    if (pv_is_of_warpgroup(id))
        pv_warpgroup_call(m, call, id);
    else if (pv_is_copy(id))
        pv_copy_call(m, call, id);
    else
        return pv_signal_call(m, call, id);
    return pv_defined(m, sym_const(m->ctx, 0));
}

/* What instructions are restated in. */
static pv_value call_primitive(pv_machine *m, const tirx_call *call, tirx_op_id id, pv_feeds feeds)
{
    switch (id) {
    case TIRX_OP_FLOAT_FUNCTION:
        return call_float_function(m, call, feeds);
    case TIRX_OP_SHARED_ADDRESS:
    case TIRX_OP_REQUIRE_ALIGNED:
        return call_on_address(m, call, id);
    case TIRX_OP_ATOMIC_UPDATE:
    case TIRX_OP_ATOMIC_LOAD:
        return call_other_atomic(m, call, id == TIRX_OP_ATOMIC_LOAD, feeds);
    case TIRX_OP_REQUIRE_WARP:
    case TIRX_OP_LANES_SYNC:
    case TIRX_OP_NAMED_BARRIER:
        return m->launch ? pv_barrier_call(m, call, feeds) : unmodelled(m, call);
    case TIRX_OP_SET_REGISTERS:
    case TIRX_OP_AWAIT_LAUNCHES:
        return call_asynchronous(m, call, id);
    default:
        return pv_is_asynchronous(id) ? call_asynchronous(m, call, id) : unmodelled(m, call);
    }
}

static pv_value call_masked(pv_machine *m, const tirx_call *call, bool is_store)
{
    const tirx_node *const *args = call->args.items;
    tirx_nodes indices = {args + 1 + is_store, call->args.count - 2 - is_store};
    if (!is_store)
        return pv_load(m, &call->base, args[0], indices, args[call->args.count - 1]);
    pv_store(m, &call->base, args[0], indices, args[call->args.count - 1], args[1]);
    return pv_defined(m, sym_const(m->ctx, 0));
}

static pv_value call_for_effect(pv_machine *m, const tirx_call *call, const tirx_op_info *op)
{
    if (op->role == TIRX_ROLE_CHECK)
        pv_check(m, &call->base, call->args.items[0], op->id != TIRX_OP_TRAP_UNLESS);
    if (op->role == TIRX_ROLE_JUMP && !pv_is_final_return(m, &call->base)) {
        m->state.guard = sym_bool(m->ctx, false);
        m->departures++;
    }
    const tirx_node *mark = tirx_find_attr(call->attrs, "of_access");
    if (op->id == TIRX_OP_THREAD_FENCE && !mark) {
        pv_order_fence(m, true, true);
        pv_note_fence(m, call, PV_ACQUIRES | PV_RELEASES | PV_IS_IN_TOTAL_ORDER);
    }
    if (op->id == TIRX_OP_THREAD_FENCE && tirx_as_string_imm(mark))
        pv_order_access(m, strcmp(tirx_as_string_imm(mark)->value, "acquire") == 0);
    for (size_t i = 0; op->role == TIRX_ROLE_INERT && i < call->args.count; i++)
        pv_evaluate(m, call->args.items[i], PV_FEEDS_NOTHING);
    return pv_defined(m, sym_const(m->ctx, 0));
}

static bool needs_a_launch(const tirx_op_info *op)
{
    return op->role == TIRX_ROLE_INDEX || op->role == TIRX_ROLE_BARRIER || op->role == TIRX_ROLE_COLLECTIVE ||
           op->role == TIRX_ROLE_JUMP || op->id == TIRX_OP_THREAD_FENCE || op->id == TIRX_OP_TRAP_UNLESS;
}

pv_value pv_call(pv_machine *m, const tirx_call *call, pv_feeds feeds)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    if (!op) {
        const tirx_function *callee = tirx_callee_of(m->model->module, &call->base);
        return callee ? pv_call_function(m, call, callee)
                      : pv_give_up(m, &call->base, "the function called here is not known");
    }
    if (op->id == TIRX_OP_OTHER)
        return unmodelled(m, call);
    if (needs_a_launch(op) && !m->launch)
        return pv_give_up(m, &call->base, "`%s` has no meaning outside a launch", op->name);
    switch (op->role) {
    case TIRX_ROLE_MATH:
        return call_math(m, call, op, feeds);
    case TIRX_ROLE_VALUE:
        if (op->id == TIRX_OP_ARBITRARY)
            return call_arbitrary(m, call, feeds);
        if (op->id == TIRX_OP_LIKELY)
            return pv_evaluate(m, call->args.items[0], feeds);
        return op->id == TIRX_OP_REINTERPRET ? call_reinterpret(m, call, feeds) : call_if_then_else(m, call, feeds);
    case TIRX_ROLE_POINTER:
        return call_pointer(m, call, op);
    case TIRX_ROLE_ACCESS:
        return call_masked(m, call, op->id == TIRX_OP_MASKED_STORE);
    case TIRX_ROLE_ATOMIC:
        return call_atomic(m, call, feeds);
    case TIRX_ROLE_INDEX:
        return pv_defined(m, pv_launch_index(m, call));
    case TIRX_ROLE_BARRIER:
        return pv_barrier_call(m, call, feeds);
    case TIRX_ROLE_COLLECTIVE:
        return pv_collective_call(m, call, feeds);
    case TIRX_ROLE_CHECK:
    case TIRX_ROLE_JUMP:
    case TIRX_ROLE_INERT:
        return call_for_effect(m, call, op);
    default:
        return call_primitive(m, call, op->id, feeds);
    }
}
