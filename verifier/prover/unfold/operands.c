/* From expressions to instructions. A formula holds integers and pointers only. Whatever else is in it becomes one of
 * its operands, and so does an integer within arithmetic on floats, of which nothing is known. */
#include "unfolder.h"

#include "tirx/private/query.h"
#include "tirx/reflect.h"

#include <stdlib.h>

void uf_add_operand(uf_compiler *c, uf_instruction *instruction, const tirx_node *node, uf_slot *slot)
{
    TIRX_ARENA_PUSH(c->m->arena, instruction->operands, (uf_operand){node, slot});
}

uf_slot *uf_refuse_operand(uf_compiler *c, const tirx_node *node, const char *reason)
{
    pv_give_up(c->m, node && node->loc ? node : c->statement, "%s", reason);
    return uf_slot_new(c, TIRX_DTYPE(INT, 32));
}

uf_slot *uf_constant_slot(uf_compiler *c, tirx_dtype dtype, sym_ref term)
{
    uf_slot *slot = uf_slot_new(c, dtype);
    slot->is_constant = true;
    slot->constant = term ? uf_known(c->u, term) : (uf_value){.is_uniform = true};
    return slot;
}

static uf_slot *variable(uf_compiler *c, const tirx_node *var)
{
    uf_slot *slot = tirx_map_get(&c->slots, var);
    if (slot)
        return slot;
    pv_value host = pv_evaluate(c->m, var, PV_FEEDS_NOTHING);
    if (!sym_is_false(host.undefined) || (host.root && (!host.root->is_param || host.root->space != PV_GLOBAL)))
        return uf_refuse_operand(c, NULL, "memory that the host allocates is not modelled in a kernel of this kind");
    /* The host has not checked what it takes to steer nothing. */
    slot = uf_constant_slot(c, tirx_dtype_of(var), tirx_dtype_is_float(tirx_dtype_of(var)) ? NULL : host.term);
    slot->constant.may_have_overflowed =
        !host.root && !pv_is_input(c->m->model, host.term) && !pv_class_of(&c->m->slice, var)->feeds;
    slot->storage = host.root ? uf_storage_of(c, host.root) : NULL;
    slot->view = host.view ? tirx_arena_copy(c->m->arena, host.view, sizeof *host.view) : NULL;
    tirx_map_put(&c->slots, var, slot);
    return slot;
}

static bool is_float(const tirx_node *expr)
{
    return tirx_dtype_is_float(tirx_dtype_of(expr));
}

static bool is_pointer(const tirx_node *expr)
{
    return tirx_as_ptr_type(expr->type) || tirx_as_tensor_type(expr->type);
}

typedef enum { IS_EXACT, IS_INEXACT, IS_APART } nature;

static nature nature_of_call(const tirx_call *call, const tirx_op_info *op)
{
    switch (op ? op->id : TIRX_OP_OTHER) {
    case TIRX_OP_LIKELY:
    case TIRX_OP_POPCOUNT:
    case TIRX_OP_CLZ:
    case TIRX_OP_FFS:
        return is_float(call->args.items[0]) ? IS_INEXACT : IS_EXACT;
    case TIRX_OP_REINTERPRET:
        if (is_pointer(&call->base) != is_pointer(call->args.items[0]))
            return IS_APART;
        return is_float(&call->base) || is_float(call->args.items[0]) ||
                       tirx_dtype_of(&call->base).lanes != tirx_dtype_of(call->args.items[0]).lanes
                   ? IS_INEXACT
                   : IS_EXACT;
    case TIRX_OP_FLOAT_FUNCTION:
        return IS_INEXACT;
    case TIRX_OP_REQUIRE_ALIGNED:
        return IS_EXACT;
    case TIRX_OP_ALLOC_TENSOR:
    case TIRX_OP_DECL_TENSOR:
    case TIRX_OP_OTHER:
        return IS_APART;
    default:
        return op->role == TIRX_ROLE_POINTER ? IS_EXACT : op->role == TIRX_ROLE_MATH ? IS_INEXACT : IS_APART;
    }
}

static bool packs(const tirx_shuffle *shuffle)
{
    bool is_in_order = shuffle->vectors.count == shuffle->indices.count && shuffle->indices.count > 1;
    for (size_t i = 0; is_in_order && i < shuffle->indices.count; i++) {
        const tirx_int_imm *index = tirx_as_int_imm(shuffle->indices.items[i]);
        is_in_order = index && index->value == (int64_t)i && tirx_dtype_of(shuffle->vectors.items[i]).lanes == 1;
    }
    return is_in_order;
}

static bool unpacks(const tirx_shuffle *shuffle)
{
    bool is_single = shuffle->vectors.count == 1 && shuffle->indices.count == 1;
    const tirx_int_imm *index = is_single ? tirx_as_int_imm(shuffle->indices.items[0]) : NULL;
    return index && index->value >= 0 && index->value < tirx_dtype_of(shuffle->vectors.items[0]).lanes;
}

static nature nature_of(const tirx_node *expr)
{
    switch (expr->kind) {
    case TIRX_CALL:
        return nature_of_call(tirx_as_call(expr), tirx_op_of(expr));
    case TIRX_CAST:
        return is_float(expr) || is_float(tirx_as_cast(expr)->value) ? IS_INEXACT : IS_EXACT;
    case TIRX_INT_IMM:
    case TIRX_FLOAT_IMM:
    case TIRX_NOT:
    case TIRX_BITWISE_NOT:
    case TIRX_RAMP:
    case TIRX_BROADCAST:
        return is_float(expr) ? IS_INEXACT : IS_EXACT;
    case TIRX_SHUFFLE:
        return packs(tirx_as_shuffle(expr)) || unpacks(tirx_as_shuffle(expr)) ? IS_APART
               : is_float(expr)                                               ? IS_INEXACT
                                                                              : IS_EXACT;
    default:
        return !tirx_as_binary(expr) ? IS_APART : is_float(tirx_as_binary(expr)->a) ? IS_INEXACT : IS_EXACT;
    }
}

static bool can_overflow(const tirx_node *expr)
{
    tirx_kind kind = expr->kind;
    tirx_dtype dtype = tirx_dtype_of(expr);
    const tirx_int_imm *amount = tirx_as_binary(expr) ? tirx_as_int_imm(tirx_as_binary(expr)->b) : NULL;
    if ((kind == TIRX_LSHIFT || kind == TIRX_RSHIFT) && (!amount || amount->value < 0 || amount->value >= dtype.bits))
        return true;
    bool divides = (kind == TIRX_DIV || kind == TIRX_FLOOR_DIV) && (!amount || amount->value < 0);
    return dtype.code == TIRX_INT && (kind == TIRX_ADD || kind == TIRX_SUB || kind == TIRX_MUL || kind == TIRX_LSHIFT ||
                                      kind == TIRX_RAMP || divides);
}

/* It has an obligation even where its value is of no interest. */
static bool must_be_evaluated(const tirx_node *expr)
{
    const tirx_int_imm *divisor = tirx_as_binary(expr) ? tirx_as_int_imm(tirx_as_binary(expr)->b) : NULL;
    bool divides = expr->kind >= TIRX_DIV && expr->kind <= TIRX_FLOOR_MOD && !(divisor && divisor->value);
    return divides || is_pointer(expr) || tirx_is_op(expr, TIRX_OP_REQUIRE_ALIGNED);
}

typedef struct {
    uf_compiler *c;
    uf_instruction *into;
    nature nature;
} gathering;

static void add_leaf(gathering *g, const tirx_node *expr)
{
    TIRX_EACH (i, g->into->operands)
        if (g->into->operands.items[i].node == expr) {
            if (tirx_any_changes_state(TIRX_LIST(expr)))
                uf_refuse_operand(g->c, expr, "one call with an effect stands twice in this expression");
            return;
        }
    uf_add_operand(g->c, g->into, expr, uf_compile_value(g->c, expr));
}

static void gather(gathering *g, const tirx_node *expr);

static void gather_all(gathering *g, tirx_nodes operands)
{
    TIRX_EACH (i, operands)
        gather(g, operands.items[i]);
}

static bool gather_child(const tirx_node *child, void *data)
{
    if (tirx_is_a(child, TIRX_ANY_EXPR) && child->kind != TIRX_OP)
        gather(data, child);
    return true;
}

typedef struct {
    bool elects, does_more;
} effects;

static bool note_effect(const tirx_node *node, void *data)
{
    effects *found = data;
    const tirx_op_info *op = tirx_op_of(node);
    bool elects = op && op->id == TIRX_OP_ELECT;
    found->elects |= elects;
    found->does_more |= !elects && op && tirx_op_effect(op) == TIRX_CHANGES_STATE;
    return true;
}

static bool only_elects(const tirx_node *expr)
{
    effects found = {0};
    if (tirx_any_changes_state(TIRX_LIST(expr)))
        tirx_walk(expr, note_effect, &found);
    return found.elects && !found.does_more;
}

static void require_warp_at_right_side(uf_compiler *c, int side, const void *data)
{
    const tirx_node *expr = data;
    if (side != (expr->kind == TIRX_OR))
        return;
    uf_instruction *meeting = uf_instruction_new(c, UF_CALL, expr);
    meeting->op = TIRX_OP_REQUIRE_WARP;
    uf_emit(c, meeting);
}

/* An election means the same whether or not CUDA skips it, as long as the whole warp does or none of it. */
static void gather_logical(gathering *g, const tirx_binary *both)
{
    bool elects = only_elects(both->b) && !tirx_any_changes_state(TIRX_LIST(both->a));
    if (elects)
        uf_compile_branch(g->c, &both->base, both->a, require_warp_at_right_side, both);
    gather(g, both->a);
    int *depth = elects ? &g->c->skippable : &g->c->passive;
    ++*depth;
    gather(g, both->b);
    --*depth;
}

static void gather_parts(gathering *g, const tirx_node *expr)
{
    const tirx_tensor_load *addressed =
        tirx_is_op(expr, TIRX_OP_ADDRESS_OF) ? tirx_as_tensor_load(tirx_as_call(expr)->args.items[0]) : NULL;
    if (addressed) {
        gather(g, addressed->source);
        gather_all(g, addressed->indices);
    } else if (expr->kind == TIRX_AND || expr->kind == TIRX_OR) {
        gather_logical(g, tirx_as_binary(expr));
    } else {
        tirx_each_child(expr, gather_child, g);
    }
}

static void gather(gathering *g, const tirx_node *expr)
{
    if (tirx_is_a(expr, TIRX_ANY_CONSTANT) || !pv_enter(g->c->m, expr))
        return;
    if (nature_of(expr) != g->nature) {
        add_leaf(g, expr);
    } else {
        g->into->can_overflow |= g->nature == IS_EXACT && can_overflow(expr);
        if (g->nature == IS_EXACT && must_be_evaluated(expr))
            g->into->result->need = UF_STEERS;
        gather_parts(g, expr);
    }
    g->c->m->depth--;
}

static uf_slot *finish_formula(uf_compiler *c, uf_instruction *formula, bool gives_pointer)
{
    uf_slot *result = formula->result;
    bool is_constant = true;
    TIRX_EACH (i, formula->operands) {
        const uf_slot *operand = formula->operands.items[i].slot;
        is_constant &= operand->is_constant && operand->constant.term && !operand->constant.may_have_overflowed;
        if (gives_pointer && operand->storage && result->storage)
            return uf_refuse_operand(c, formula->node, "a pointer that is computed from two is not modelled");
        result->storage = gives_pointer && operand->storage ? operand->storage : result->storage;
    }
    if (c->m->model->unsupported || (gives_pointer && !result->storage))
        return uf_refuse_operand(c, formula->node, "this is not a pointer into a parameter or an allocation");
    result->is_constant = is_constant && formula->code != UF_MIX && uf_fold(c->u, formula, &result->constant);
    if (!result->is_constant)
        uf_emit(c, formula);
    return result;
}

static uf_slot *compile_formula(uf_compiler *c, const tirx_node *expr)
{
    gathering g = {c, NULL, nature_of(expr)};
    g.into = uf_instruction_new(c, g.nature == IS_EXACT ? UF_FORMULA : UF_MIX, expr);
    g.into->result = uf_slot_new(c, tirx_dtype_of(expr));
    gather(&g, expr);
    return finish_formula(c, g.into, is_pointer(expr));
}

uf_slot *uf_compile_place(uf_compiler *c, const tirx_node *node, const tirx_node *tensor, tirx_nodes indices)
{
    gathering g = {c, uf_instruction_new(c, UF_LOCATE, node), IS_EXACT};
    tirx_dtype dtype = tirx_as_tensor_type(tensor->type)->dtype;
    int lanes = indices.count ? tirx_dtype_of(indices.items[indices.count - 1]).lanes : 1;
    g.into->result = uf_slot_new(c, tirx_dtype_with_lanes(dtype, dtype.lanes * lanes));
    g.into->result->need = UF_STEERS;
    gather(&g, tensor);
    gather_all(&g, indices);
    return finish_formula(c, g.into, true);
}

static uf_slot *compile_load(uf_compiler *c, const tirx_tensor_load *load)
{
    uf_instruction *instruction = uf_instruction_new(c, UF_LOAD, &load->base);
    uf_add_operand(c, instruction, load->source, uf_compile_place(c, &load->base, load->source, load->indices));
    instruction->result = uf_slot_new(c, tirx_dtype_of(&load->base));
    uf_emit(c, instruction);
    return instruction->result;
}

uf_slot *uf_compile_passive(uf_compiler *c, const tirx_node *expr)
{
    c->passive++;
    uf_slot *slot = uf_compile_value(c, expr);
    c->passive--;
    return slot;
}

uf_slot *uf_compile_condition(uf_compiler *c, const tirx_node *expr)
{
    if (!expr || tirx_dtype_of(expr).lanes != 1 || is_float(expr) || is_pointer(expr))
        return uf_refuse_operand(c, expr,
                                 "a condition that is not one integer is not modelled in a kernel of this kind");
    return uf_compile_value(c, expr);
}

static uf_slot *compile_select(uf_compiler *c, const tirx_select *select)
{
    bool is_scalar = tirx_dtype_of(select->condition).lanes == 1;
    uf_instruction *choice = uf_instruction_new(c, is_scalar ? UF_CHOOSE : UF_MIX, &select->base);
    uf_add_operand(c, choice, select->condition, uf_compile_value(c, select->condition));
    uf_add_operand(c, choice, select->true_value, uf_compile_passive(c, select->true_value));
    uf_add_operand(c, choice, select->false_value, uf_compile_passive(c, select->false_value));
    choice->result = uf_slot_new(c, tirx_dtype_of(&select->base));
    choice->result->storage = choice->operands.items[1].slot->storage;
    if (choice->result->storage != choice->operands.items[2].slot->storage || choice->operands.items[1].slot->view)
        return uf_refuse_operand(c, &select->base,
                                 "a choice between two tensors is not modelled in a kernel of this kind");
    uf_emit(c, choice);
    return choice->result;
}

static uf_slot *compile_elements(uf_compiler *c, const tirx_shuffle *shuffle)
{
    uf_instruction *made = uf_instruction_new(c, packs(shuffle) ? UF_PACK : UF_UNPACK, &shuffle->base);
    TIRX_EACH (i, shuffle->vectors)
        uf_add_operand(c, made, shuffle->vectors.items[i], uf_compile_value(c, shuffle->vectors.items[i]));
    if (made->code == UF_UNPACK)
        uf_add_operand(c, made, shuffle->indices.items[0], uf_compile_value(c, shuffle->indices.items[0]));
    made->result = uf_slot_new(c, tirx_dtype_of(&shuffle->base));
    uf_emit(c, made);
    return made->result;
}

uf_slot *uf_start_merging(uf_compiler *c, const tirx_node *expr, const uf_lanes *undefined)
{
    tirx_dtype dtype = tirx_dtype_of(expr);
    uf_slot *nothing = uf_constant_slot(c, dtype, is_float(expr) ? NULL : sym_const(c->m->ctx, 0));
    nothing->constant.undefined = undefined;
    uf_instruction *start = uf_instruction_new(c, UF_ASSIGN, expr);
    uf_add_operand(c, start, expr, nothing);
    start->result = uf_slot_new(c, dtype);
    uf_emit(c, start);
    return start->result;
}

void uf_merge(uf_compiler *c, uf_slot *result, const tirx_node *expr)
{
    uf_instruction *merge = uf_instruction_new(c, UF_MERGE, expr);
    uf_add_operand(c, merge, expr, uf_compile_value(c, expr));
    merge->result = result;
    uf_emit(c, merge);
}

typedef struct {
    const tirx_call *call;
    uf_slot *result;
} lazy_choice;

static void compile_lazy_arm(uf_compiler *c, int side, const void *data)
{
    const lazy_choice *choice = data;
    const tirx_node *arm = choice->call->args.items[1 + side];
    if (is_pointer(arm) || !tirx_same_tree(arm->type, choice->call->base.type)) {
        uf_refuse_operand(c, &choice->call->base,
                          "a lazy choice between pointers or types is not modelled in this kernel");
        return;
    }
    uf_merge(c, choice->result, arm);
}

static uf_slot *compile_lazy_choice(uf_compiler *c, const tirx_call *call)
{
    uf_slot *result = uf_start_merging(c, &call->base, NULL);
    uf_compile_branch(c, &call->base, call->args.items[0], compile_lazy_arm, &(lazy_choice){call, result});
    return result;
}

static sym_ref read_extent(void *data, const tirx_node *expr)
{
    uf_compiler *c = data;
    const uf_slot *slot = uf_compile_value(c, expr);
    if (slot->is_constant && slot->constant.term && !slot->constant.may_have_overflowed)
        return slot->constant.term->at[0];
    uf_refuse_operand(c, expr, "a shape that the threads compute is not modelled in a kernel of this kind");
    return sym_const(c->m->ctx, 1);
}

/* It is its pointer, with a shape that no thread has a say in. */
uf_slot *uf_compile_view(uf_compiler *c, const tirx_node *node, uf_slot *pointer, const tirx_tensor_type *type)
{
    pv_machine *m = c->m;
    if (!pointer->storage)
        return uf_refuse_operand(c, node, "this is not a pointer into a parameter or an allocation");
    uf_slot *tensor = uf_slot_new(c, (tirx_dtype){0});
    tensor->storage = pointer->storage;
    tensor->view = TIRX_ARENA_NEW(m->arena, pv_view, 1);
    const char *refusal = pv_read_tensor_type(m->ctx, type, (pv_reader){read_extent, c}, tensor->view);
    if (refusal)
        return uf_refuse_operand(c, node, refusal);
    tensor->view->root = pointer->storage->root;
    tensor->is_constant = pointer->is_constant;
    tensor->constant = pointer->constant;
    uf_instruction *copy = uf_instruction_new(c, UF_ASSIGN, node);
    uf_add_operand(c, copy, node, pointer);
    copy->result = tensor;
    if (!tensor->is_constant)
        uf_emit(c, copy);
    return tensor;
}

static uf_slot *compile_operator(uf_compiler *c, const tirx_call *call, const tirx_op_info *op)
{
    const uf_operator *known = uf_operator_for(op);
    if (!known)
        return uf_refuse_operand(c, &call->base, tirx_unmodelled_text(&call->base).text);
    if (c->passive && tirx_op_effect(op) == TIRX_CHANGES_STATE && op->id != TIRX_OP_MAP_SHARED)
        return uf_refuse_operand(c, &call->base,
                                 "CUDA may skip or repeat this operand, and it has an effect: bind it first");
    uf_instruction *instruction = uf_instruction_new(c, UF_CALL, &call->base);
    instruction->op = op->id;
    TIRX_EACH (i, call->args) {
        uf_slot *operand = uf_compile_value(c, call->args.items[i]);
        uf_add_operand(c, instruction, call->args.items[i], operand);
        if (operand->storage && known->written >> i & 1)
            operand->storage->is_written = true;
        if (operand->storage && known->written && known->run == uf_atomic)
            operand->storage->has_atomics = true;
    }
    instruction->result = uf_slot_new(c, tirx_dtype_of(&call->base));
    if (op->id == TIRX_OP_MAP_SHARED)
        instruction->result->storage = instruction->operands.items[0].slot->storage;
    else if (is_pointer(&call->base))
        return uf_refuse_operand(c, &call->base,
                                 "an integer that is turned into a pointer is not modelled in this kernel");
    c->decisions += known->is_decisive;
    uf_emit(c, instruction);
    return instruction->result;
}

/* Kernels encode a descriptor for the null pointer, and fill in its start later. */
static bool is_address_of_nothing(const tirx_node *expr)
{
    const tirx_node *pointer = tirx_is_op(expr, TIRX_OP_SHARED_ADDRESS) ? tirx_as_call(expr)->args.items[0] : NULL;
    return tirx_is_op(pointer, TIRX_OP_REINTERPRET) && tirx_as_int_imm(tirx_as_call(pointer)->args.items[0]);
}

static uf_slot *compile_anything(uf_compiler *c, const tirx_node *expr)
{
    uf_instruction *mix = uf_instruction_new(c, UF_MIX, expr);
    mix->result = uf_slot_new(c, tirx_dtype_of(expr));
    uf_emit(c, mix);
    return mix->result;
}

static uf_slot *compile_apart(uf_compiler *c, const tirx_node *expr)
{
    const tirx_let *let = tirx_as_let(expr);
    const tirx_op_info *op = tirx_op_of(expr);
    if (expr->kind == TIRX_VAR)
        return variable(c, expr);
    if (expr->kind == TIRX_TENSOR_LOAD)
        return compile_load(c, tirx_as_tensor_load(expr));
    if (expr->kind == TIRX_SELECT)
        return compile_select(c, tirx_as_select(expr));
    if (expr->kind == TIRX_SHUFFLE)
        return compile_elements(c, tirx_as_shuffle(expr));
    if (let) {
        tirx_map_put(&c->slots, let->var, uf_compile_value(c, let->value));
        return uf_compile_value(c, let->body);
    }
    if (!op)
        return expr->kind == TIRX_CALL ? uf_compile_call(c, tirx_as_call(expr))
                                       : uf_refuse_operand(c, expr, "this is not modelled in a kernel of this kind");
    if (is_address_of_nothing(expr))
        return compile_anything(c, expr);
    if (op->id == TIRX_OP_IF_THEN_ELSE)
        return compile_lazy_choice(c, tirx_as_call(expr));
    if (op->id != TIRX_OP_DECL_TENSOR)
        return compile_operator(c, tirx_as_call(expr), op);
    uf_slot *pointer = uf_compile_value(c, tirx_as_call(expr)->args.items[0]);
    return uf_compile_view(c, expr, pointer, tirx_as_tensor_type(expr->type));
}

uf_slot *uf_compile_value(uf_compiler *c, const tirx_node *expr)
{
    if (!expr || !pv_enter(c->m, expr))
        return uf_refuse_operand(c, NULL, "this statement is not modelled in a kernel of this kind");
    uf_slot *slot = NULL;
    if (tirx_is_a(expr, TIRX_ANY_CONSTANT))
        slot = uf_constant_slot(c, tirx_dtype_of(expr),
                                expr->kind == TIRX_INT_IMM ? pv_evaluate(c->m, expr, PV_FEEDS_NOTHING).term : NULL);
    else
        slot = nature_of(expr) == IS_APART ? compile_apart(c, expr) : compile_formula(c, expr);
    c->m->depth--;
    return slot;
}
