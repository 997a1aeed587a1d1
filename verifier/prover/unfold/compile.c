/* From the statements of a launch to flat code. */
#include "unfolder.h"

#include "../check/counters.h"
#include "tirx/private/query.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LOCAL_BYTES = 1 << 16 };

uf_instruction *uf_instruction_new(uf_compiler *c, uf_opcode code, const tirx_node *node)
{
    uf_instruction *made = TIRX_ARENA_NEW(c->m->arena, uf_instruction, 1);
    *made = (uf_instruction){.code = code, .node = node, .statement = c->statement};
    return made;
}

/* Until it has waited, a launch that starts early may only read what no earlier one has written. */
static void check_early(uf_compiler *c, const uf_instruction *at)
{
    bool is_call = at->code == UF_CALL;
    unsigned written = is_call ? uf_operator_for(tirx_op_builtin(at->op))->written : at->code == UF_STORE;
    c->is_early &= !is_call || at->op != TIRX_OP_AWAIT_LAUNCHES;
    for (size_t i = 0; (is_call || at->code == UF_LOAD || at->code == UF_STORE) && i < at->operands.count; i++) {
        const uf_storage *storage = at->operands.items[i].slot->storage;
        if (storage && storage->root->space == PV_GLOBAL && (written >> i & 1 || !storage->root->is_pristine))
            pv_give_up(c->m, c->statement,
                       "in a kernel of this kind, a thread must pass `griddepcontrol.wait` on its way to this access");
    }
}

void uf_emit(uf_compiler *c, uf_instruction *instruction)
{
    if (c->is_early)
        check_early(c, instruction);
    instruction->may_be_skipped = c->skippable;
    if (instruction->result && instruction->result->index == SIZE_MAX)
        instruction->result->index = c->live_values++;
    if (c->live_values > c->program->values)
        c->program->values = c->live_values;
    TIRX_ARENA_PUSH(c->m->arena, c->program->code, instruction);
}

/* It gets its place when an instruction first gives it a value. */
uf_slot *uf_slot_new(uf_compiler *c, tirx_dtype dtype)
{
    uf_slot *slot = TIRX_ARENA_NEW(c->m->arena, uf_slot, 1);
    *slot = (uf_slot){.index = SIZE_MAX, .dtype = dtype};
    return slot;
}

uf_storage *uf_storage_of(uf_compiler *c, pv_root *root)
{
    uf_storage *storage = tirx_map_get(&c->storages, root);
    if (storage)
        return storage;
    storage = TIRX_ARENA_NEW(c->m->arena, uf_storage, 1);
    storage->root = root;
    storage->index = root->space == PV_SHARED ? c->program->shared_count++ : 0;
    tirx_map_put(&c->storages, root, storage);
    TIRX_ARENA_PUSH(c->m->arena, c->program->storages, storage);
    return storage;
}

static uf_instruction *emit_marker(uf_compiler *c, uf_opcode code, const tirx_node *node, uf_slot *operand)
{
    uf_instruction *marker = uf_instruction_new(c, code, node);
    if (operand)
        uf_add_operand(c, marker, node, operand);
    uf_emit(c, marker);
    return marker;
}

static size_t here(const uf_compiler *c)
{
    return c->program->code.count;
}

/* Where the instructions from `first` on lead if no lane is left. Those within inner blocks have their own. */
static void close_block(uf_compiler *c, size_t first)
{
    for (size_t i = first; i < here(c); i++)
        if (!c->program->code.items[i]->target)
            c->program->code.items[i]->target = here(c);
}

/* It goes on to the next instruction and says so, which keeps it out of the block around. */
static void emit_closer(uf_compiler *c, uf_opcode code, const tirx_node *node)
{
    uf_instruction *closer = emit_marker(c, code, node, NULL);
    closer->target = here(c);
}

static void enter(uf_compiler *c)
{
    if (++c->depth > c->program->depth)
        c->program->depth = c->depth;
}

void uf_compile_branch(uf_compiler *c, const tirx_node *node, const tirx_node *condition, uf_arm_compiler *compile_arm,
                       const void *data)
{
    uf_slot *holds = uf_compile_condition(c, condition);
    if (holds->is_constant && holds->constant.term && sym_is_const(holds->constant.term->at[0])) {
        compile_arm(c, !holds->constant.term->at[0]->constant, data);
        return;
    }
    size_t decisions = c->decisions;
    uf_instruction *opener = emit_marker(c, UF_IF, node, holds);
    enter(c);
    for (int side = 0; side < 2; side++) {
        size_t first = here(c), live = c->live_values;
        bool is_early = c->is_early;
        compile_arm(c, side, data);
        c->is_early = is_early;
        c->live_values = live;
        close_block(c, first);
        emit_closer(c, side ? UF_END_IF : UF_ELSE, node);
    }
    c->depth--;
    opener->is_decisive = c->decisions != decisions;
}

static void compile_block(uf_compiler *c, const tirx_node *block);

static void compile_case(uf_compiler *c, int side, const void *data)
{
    const tirx_if *branch = data;
    compile_block(c, side ? branch->else_case : branch->then_case);
}

static void assign(uf_compiler *c, const tirx_node *node, uf_slot *target, uf_slot *value)
{
    uf_instruction *copy = uf_instruction_new(c, UF_ASSIGN, node);
    uf_add_operand(c, copy, node, value);
    copy->result = target;
    uf_emit(c, copy);
}

/* An end or a step that the body changes would be read once by some compilers, and anew by others. */
static bool is_plain_loop(uf_compiler *c, const tirx_for *loop)
{
    pv_slice *slice = &c->m->slice;
    if (loop->kind == TIRX_FOR_PARALLEL || loop->kind == TIRX_FOR_VECTORIZED)
        pv_give_up(c->m, c->statement, "a parallel or vectorized loop is not modelled in a kernel of this kind");
    else if (pv_reads_written(slice, loop->end, loop->body) || pv_reads_written(slice, loop->step, loop->body))
        pv_give_up(c->m, c->statement, "a loop that changes its own bounds is not modelled");
    else if (!tirx_same_tree(loop->var->type, loop->end->type) || !tirx_same_tree(loop->var->type, loop->step->type) ||
             !tirx_same_tree(loop->var->type, loop->begin->type))
        pv_give_up(c->m, c->statement, "a loop whose bounds differ in type is not modelled in a kernel of this kind");
    return !c->m->model->unsupported;
}

/* The bounds are read before the first round, whether or not there is one. Returns the counter. */
static uf_slot *compile_bounds(uf_compiler *c, const tirx_for *loop, uf_instruction *opener)
{
    uf_slot *counter = uf_slot_new(c, tirx_dtype_of(loop->var));
    assign(c, &loop->base, counter, uf_compile_value(c, loop->begin));
    tirx_map_put(&c->slots, loop->var, counter);
    uf_add_operand(c, opener, loop->begin, counter);
    uf_add_operand(c, opener, loop->end, uf_compile_passive(c, loop->end));
    uf_add_operand(c, opener, loop->step, uf_compile_passive(c, loop->step));
    return counter;
}

/* From the head of a loop to the jump back there. Returns its test. */
static uf_instruction *compile_round(uf_compiler *c, const tirx_node *stmt, uf_slot *counter)
{
    const tirx_for *counted = tirx_as_for(stmt);
    size_t head = here(c), live = c->live_values;
    c->passive += counted != NULL;
    uf_slot *goes_on =
        uf_compile_condition(c, counted ? tirx_make_binary(c->builder, TIRX_LT, counted->var, counted->end)
                                        : tirx_as_while(stmt)->condition);
    c->passive -= counted != NULL;
    uf_instruction *test = emit_marker(c, UF_WHILE, stmt, goes_on);
    c->live_values = live;
    size_t body = here(c);
    bool is_early = c->is_early;
    compile_block(c, counted ? counted->body : tirx_as_while(stmt)->body);
    c->is_early = is_early;
    close_block(c, body);
    emit_closer(c, UF_NEXT, stmt);
    if (counted)
        assign(c, stmt, counter,
               uf_compile_passive(c, tirx_make_binary(c->builder, TIRX_ADD, counted->var, counted->step)));
    c->live_values = live;
    emit_marker(c, UF_REPEAT, stmt, NULL)->target = head;
    close_block(c, head);
    return test;
}

static void compile_loop(uf_compiler *c, const tirx_node *stmt)
{
    const tirx_for *counted = tirx_as_for(stmt);
    if (counted && !is_plain_loop(c, counted))
        return;
    uf_instruction *opener = uf_instruction_new(c, UF_LOOP, stmt);
    uf_slot *counter = counted ? compile_bounds(c, counted, opener) : NULL;
    size_t decisions = c->decisions;
    bool breaks = c->breaks;
    uf_emit(c, opener);
    enter(c);
    c->loops++;
    c->breaks = false;
    uf_instruction *test = compile_round(c, stmt, counter);
    test->is_decisive = c->decisions != decisions;
    opener->runs_its_course = !c->breaks && !test->is_decisive;
    opener->loop_end = here(c);
    emit_closer(c, UF_END_LOOP, stmt);
    c->breaks = breaks;
    c->loops--;
    c->depth--;
}

void uf_compile_once(uf_compiler *c, const tirx_node *node, const tirx_node *block)
{
    uf_instruction *opener = emit_marker(c, UF_LOOP, node, NULL);
    size_t first = here(c);
    bool is_early = c->is_early;
    enter(c);
    compile_block(c, block);
    emit_marker(c, UF_BREAK, node, NULL);
    close_block(c, first);
    opener->loop_end = here(c);
    emit_closer(c, UF_END_LOOP, node);
    c->depth--;
    c->is_early = is_early;
}

static void compile_jump(uf_compiler *c, const tirx_node *stmt)
{
    c->breaks |= stmt->kind == TIRX_BREAK;
    emit_marker(c, stmt->kind == TIRX_BREAK ? UF_BREAK : UF_CONTINUE, stmt, NULL);
}

static bool has_literal_shape(const tirx_tensor_type *type)
{
    bool is_literal = !type->layout;
    TIRX_EACH (i, type->shape)
        is_literal &= type->shape.items[i]->kind == TIRX_INT_IMM;
    return is_literal;
}

static void compile_allocation(uf_compiler *c, const tirx_bind *bind)
{
    pv_machine *m = c->m;
    const char *scope = tirx_as_tensor_type(bind->var->type)->scope;
    bool is_local = strcmp(scope, "local") == 0;
    if (!is_local && c->loops) {
        pv_give_up(m, c->statement, "shared memory that is declared inside a loop is not modelled in this kernel");
        return;
    }
    /* The machine reads the shape, and knows nothing of this call's arguments. */
    if (c->callee && !has_literal_shape(tirx_as_tensor_type(bind->var->type))) {
        pv_give_up(m, c->statement, "a callee's allocation must have a literal shape in a kernel of this kind");
        return;
    }
    pv_root *root = is_local ? pv_root_new(m, bind->var) : pv_allocate(m, bind->var, &bind->base).root;
    if (m->model->unsupported)
        return;
    if (!sym_is_const(root->bytes) || root->bytes->constant < 0 ||
        root->bytes->constant > (is_local ? MAX_LOCAL_BYTES : UF_BLOCK_STRIDE / 2)) {
        pv_give_up(m, c->statement, "the size of `%s` must be a small constant in a kernel of this kind", root->name);
        return;
    }
    if (is_local) {
        root->space = PV_PRIVATE;
        m->model->roots.count--;
    }
    uf_slot *tensor = uf_slot_new(c, (tirx_dtype){0});
    *tensor = (uf_slot){.storage = uf_storage_of(c, root), .view = (pv_view *)root->view, .is_constant = true};
    tensor->constant = uf_known(c->u, sym_const(m->ctx, 0));
    tirx_map_put(&c->slots, bind->var, tensor);
    if (is_local) {
        tensor->storage->outer = c->locals;
        emit_marker(c, UF_ALLOCATE, &bind->base, tensor);
        c->locals = tensor->storage;
    }
}

static void compile_store(uf_compiler *c, const tirx_tensor_store *store)
{
    uf_slot *value = uf_compile_value(c, store->value);
    uf_slot *place = uf_compile_place(c, &store->base, store->dest, store->indices);
    if (c->m->model->unsupported)
        return;
    if (value->storage || !tirx_dtype_equal(value->dtype, place->dtype)) {
        pv_give_up(c->m, c->statement, "storing a pointer, or a value of another type, is not modelled");
        return;
    }
    place->storage->is_written = true;
    uf_instruction *instruction = uf_instruction_new(c, UF_STORE, &store->base);
    uf_add_operand(c, instruction, store->dest, place);
    uf_add_operand(c, instruction, store->value, value);
    uf_emit(c, instruction);
}

static void compile_exit(uf_compiler *c, const tirx_node *node)
{
    if (node == c->m->final_return && !c->depth)
        return;
    emit_marker(c, UF_EXIT, node, NULL);
    c->decisions++;
}

static void compile_check(uf_compiler *c, const tirx_node *node, const tirx_node *condition)
{
    uf_instruction *check = uf_instruction_new(c, UF_CALL, node);
    check->op = TIRX_OP_TRAP_UNLESS;
    uf_add_operand(c, check, node, uf_compile_condition(c, condition));
    uf_emit(c, check);
}

static void compile_evaluation(uf_compiler *c, const tirx_node *value)
{
    const tirx_op_info *op = tirx_op_of(value);
    if (op && op->role == TIRX_ROLE_JUMP)
        compile_exit(c, value);
    else if (op && op->role == TIRX_ROLE_CHECK)
        compile_check(c, value, tirx_as_call(value)->args.items[0]);
    else if (op && !uf_operator_for(op) && op->role != TIRX_ROLE_MATH && op->role != TIRX_ROLE_POINTER &&
             !tirx_dtype_of(value).bits && op->id != TIRX_OP_REQUIRE_ALIGNED)
        emit_marker(c, UF_UNMODELLED, value, NULL);
    else
        uf_compile_value(c, value);
}

static void compile_statement(uf_compiler *c, const tirx_node *stmt)
{
    const tirx_bind *bind = tirx_as_bind(stmt);
    if (bind && tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR))
        compile_allocation(c, bind);
    else if (bind)
        tirx_map_put(&c->slots, bind->var, uf_compile_value(c, bind->value));
    else if (stmt->kind == TIRX_TENSOR_STORE)
        compile_store(c, tirx_as_tensor_store(stmt));
    else if (stmt->kind == TIRX_EVALUATE)
        compile_evaluation(c, tirx_as_evaluate(stmt)->value);
    else if (stmt->kind == TIRX_ASSERT)
        compile_check(c, stmt, tirx_as_assert(stmt)->condition);
    else if (stmt->kind == TIRX_IF)
        uf_compile_branch(c, stmt, tirx_as_if(stmt)->condition, compile_case, stmt);
    else if (stmt->kind == TIRX_FOR || stmt->kind == TIRX_WHILE)
        compile_loop(c, stmt);
    else if (stmt->kind == TIRX_SEQ)
        compile_block(c, stmt);
    else if ((stmt->kind == TIRX_BREAK || stmt->kind == TIRX_CONTINUE) && uf_is_in_own_loop(c))
        compile_jump(c, stmt);
    else if (stmt->kind == TIRX_RETURN && c->callee)
        uf_compile_return(c, tirx_as_return(stmt));
    else if (stmt->kind == TIRX_RETURN && tirx_as_int_imm(tirx_as_return(stmt)->value))
        compile_exit(c, stmt);
    else
        pv_give_up(c->m, c->statement, "a %s statement is not modelled in a kernel of this kind",
                   tirx_kind_info_of(stmt->kind)->name);
}

static void compile_block(uf_compiler *c, const tirx_node *block)
{
    if (!block || !pv_enter(c->m, block))
        return;
    const tirx_node *outer = c->statement;
    const uf_storage *locals = c->locals;
    size_t live = c->live_values;
    tirx_nodes statements = tirx_as_seq(block)->seq;
    for (size_t i = 0; i < statements.count && !c->m->model->unsupported; i++) {
        size_t before = c->live_values;
        c->statement = statements.items[i]->loc ? statements.items[i] : outer;
        c->builder->loc = c->statement->loc;
        compile_statement(c, statements.items[i]);
        if (statements.items[i]->kind != TIRX_BIND)
            c->live_values = before;
    }
    c->statement = outer;
    c->locals = locals;
    c->live_values = live;
    c->m->depth--;
}

/* The nodes that it makes have to outlive the model's findings, like the function's own. */
void uf_compile(uf_unfolder *u, const tirx_region *region)
{
    uf_compiler c = {
        .u = u, .m = u->m, .program = &u->program, .builder = &u->result->builder, .statement = &region->base};
    if (!tirx_is_op(&region->base, TIRX_OP_DEVICE_ENTRY))
        pv_give_up(u->m, &region->base, "a kernel of this kind is modelled only under `T.device_entry`");
    c.is_early = u->m->model->launches.count && pv_starts_early(u->launch);
    compile_block(&c, region->body);
    close_block(&c, 0);
    if (!u->m->model->unsupported)
        uf_finish_program(u);
    tirx_map_free(&c.slots);
    tirx_map_free(&c.storages);
    tirx_map_free(&c.owners);
}
