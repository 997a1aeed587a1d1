/* Statements other than loops and regions. */
#include "machine.h"

#include <stdlib.h>
#include <string.h>

void pv_resume(pv_machine *m, pv_state state)
{
    m->state = state;
    m->state.result = (pv_value){0};
    if (state.count > m->cell_roots.count)
        m->state.count = m->cell_roots.count;
    if (m->model->unsupported)
        m->state.guard = sym_bool(m->ctx, false);
}

typedef void (*arm_runner)(pv_machine *m, int side, const void *data);

/* Runs side 0 where `condition` holds and side 1 elsewhere, and joins them. */
static void branch_on(pv_machine *m, sym_ref condition, arm_runner run_arm, const void *data)
{
    sym_ctx *ctx = m->ctx;
    pv_state before = m->state;
    pv_state after[2];
    bool jumps = false;
    for (int side = 0; side < 2; side++) {
        sym_ref guard = sym_and(ctx, before.guard, side ? sym_not(ctx, condition) : condition);
        m->state = pv_state_copy(m, &before);
        m->state.guard = guard;
        run_arm(m, side, data);
        jumps |= m->state.guard != guard;
        after[side] = m->state;
    }
    pv_state joined = pv_join(m, &after[0], &after[1], condition);
    if (!jumps && !sym_is_false(joined.guard))
        joined.guard = before.guard;
    pv_resume(m, joined);
}

static void run_case(pv_machine *m, int side, const void *data)
{
    const tirx_if *branch = data;
    ((pv_path *)m->path)->arms[side] = m->order;
    pv_execute(m, side ? branch->else_case : branch->then_case);
}

/* The lazy choice between two pointers that `stmt` binds a pointer or a view to, unless that is already made. */
static const tirx_call *open_choice(pv_machine *m, const tirx_node *stmt)
{
    const tirx_call *call = tirx_as_bind(stmt) ? tirx_as_call(tirx_as_bind(stmt)->value) : NULL;
    while (call && call->args.count && tirx_op_of(&call->base) && tirx_op_of(&call->base)->role == TIRX_ROLE_POINTER)
        call = tirx_as_call(call->args.items[0]);
    bool is_choice = call && tirx_is_op(&call->base, TIRX_OP_IF_THEN_ELSE) && tirx_as_ptr_type(call->base.type);
    return is_choice && !tirx_map_get(&m->chosen, call) ? call : NULL;
}

static void execute_block(pv_machine *m, tirx_nodes statements);

static void run_with_choice(pv_machine *m, int side, const void *data)
{
    const tirx_nodes *rest = data;
    const tirx_call *choice = open_choice(m, rest->items[0]);
    tirx_map_put(&m->chosen, choice, choice->args.items[1 + side]);
    execute_block(m, *rest);
    tirx_map_put(&m->chosen, choice, NULL);
}

/* A pointer leads to one root, so after a choice between two the rest of the block is run once for each. A barrier in
 * it then counts as two, and is proved only if all threads choose alike. */
static void execute_block(pv_machine *m, tirx_nodes statements)
{
    size_t cells = m->cell_roots.count;
    size_t roots = m->live_roots.count;
    for (size_t i = 0; i < statements.count && !sym_is_false(m->state.guard); i++) {
        const tirx_call *choice = open_choice(m, statements.items[i]);
        if (choice && pv_enter(m, statements.items[i])) {
            tirx_nodes rest = {statements.items + i, statements.count - i};
            branch_on(m, pv_evaluate_condition(m, choice->args.items[0]), run_with_choice, &rest);
            m->depth--;
            break;
        }
        pv_execute(m, statements.items[i]);
    }
    m->cell_roots.count = cells;
    m->live_roots.count = roots;
    pv_resume(m, m->state);
}

static void jump(pv_machine *m, pv_state *target)
{
    *target = pv_join(m, &m->state, target, NULL);
    m->state = pv_unreachable(m);
}

/* The same node may also stand in a branch or a loop. */
bool pv_is_final_return(const pv_machine *m, const tirx_node *jump)
{
    return jump == m->final_return && m->path->parent->stmt->kind == TIRX_REGION;
}

static void execute_return(pv_machine *m, const tirx_node *stmt)
{
    if (pv_is_final_return(m, stmt))
        return;
    pv_frame *frame = m->frame;
    const tirx_node *value = tirx_as_return(stmt)->value;
    pv_value result = pv_evaluate(m, value, pv_class_of(&m->slice, &frame->function->base)->feeds);
    const tirx_prim_type *type = tirx_as_prim_type(frame->function->ret_type);
    if (!frame->caller)
        pv_use(m, stmt, result);
    else if (frame->is_launch || (type && type->dtype.code == TIRX_VOID) ||
             tirx_as_tuple_type(frame->function->ret_type))
        result = (pv_value){0};
    else if (type && !tirx_dtype_equal(type->dtype, tirx_dtype_of(value)))
        pv_give_up(m, stmt, "this returns %s from a function of type %s", tirx_dtype_name(tirx_dtype_of(value)).text,
                   tirx_dtype_name(type->dtype).text);
    m->state.result = frame->caller ? result : (pv_value){0};
    m->departures++;
    jump(m, &frame->returned);
}

/* Whether `condition` is about the entry function's inputs alone. */
static bool is_about_inputs(pv_machine *m, sym_ref condition)
{
    pv_terms threads = {0};
    pv_add_threads(&threads, m->launch);
    pv_add_blocks(&threads, m->launch);
    bool only_inputs = !sym_depends(m->ctx, condition, threads.items, threads.count);
    for (const pv_frame *frame = m->frame; frame->caller; frame = frame->caller)
        only_inputs &= frame->is_launch;
    /* A promise that no input bears on could silence all that follows, so it is checked instead. */
    sym_refs inputs = {0};
    sym_collect(m->ctx, condition, SYM_APP, &inputs);
    TIRX_EACH (i, m->model->inputs)
        TIRX_PUSH(inputs, m->model->inputs.items[i].term);
    only_inputs &= sym_depends(m->ctx, condition, inputs.items, inputs.count);
    free(inputs.items);
    return only_inputs && pv_applies_only_inputs(m->ctx, condition);
}

static bool find_thread_index(const tirx_node *node, void *found)
{
    const tirx_op_info *op = tirx_op_of(node);
    *(bool *)found |= op && op->role == TIRX_ROLE_INDEX && op->id != TIRX_OP_BLOCK_DIM && op->id != TIRX_OP_GRID_DIM;
    return true;
}

/* `condition` as a precondition, or NULL unless it speaks of integer inputs alone. */
static const char *as_precondition(pv_machine *m, sym_ref condition)
{
    sym_refs atoms = {0};
    size_t integers = 0;
    sym_collect(m->ctx, condition, SYM_VAR, &atoms);
    sym_collect(m->ctx, condition, SYM_APP, &atoms);
    TIRX_EACH (i, atoms)
        TIRX_EACH (j, m->model->inputs) {
            const pv_input *input = &m->model->inputs.items[j];
            integers += input->term == atoms.items[i] && tirx_is_a(input->var, TIRX_INT_EXPR);
        }
    free(atoms.items);
    if (!integers || integers != atoms.count)
        return NULL;
    tirx_text text = {0};
    sym_print(&text, condition);
    return tirx_text_finish(&text, m->arena);
}

/* It holds where `guard` does. The threads of a launch all make the same promise. */
static void state_promise(pv_machine *m, const tirx_node *node, sym_ref guard, sym_ref holds)
{
    guard = pv_conjuncts_beyond(m->ctx, guard, m->model->accepted);
    guard = m->launch ? pv_conjuncts_beyond(m->ctx, guard, m->launch->exists) : guard;
    pv_state_condition(m->model, m->loop ? NULL : as_precondition(m, sym_implies(m->ctx, guard, holds)),
                       "the `T.assume` on line %d holds", tirx_span_of(pv_here(m, node).node).line);
}

void pv_state_assert(pv_machine *m, const tirx_node *node)
{
    const tirx_assert *check = tirx_as_assert(node);
    const tirx_string_imm *first =
        check && check->message_parts.count ? tirx_as_string_imm(check->message_parts.items[0]) : NULL;
    if (first && strcmp(first->value, TIRX_REFUSED_MAP) == 0) {
        pv_state_declared(m->model, "the driver accepts each tensor map");
        return;
    }
    pv_state_declared(m->model, "the `assert` on line %d holds", tirx_span_of(pv_here(m, node).node).line);
}

void pv_check(pv_machine *m, const tirx_node *node, const tirx_node *condition, bool is_assumption)
{
    sym_ctx *ctx = m->ctx;
    sym_ref holds = pv_evaluate_condition(m, condition);
    bool names_a_thread = false;
    tirx_walk(condition, find_thread_index, &names_a_thread);

    if (is_assumption ? names_a_thread || !is_about_inputs(m, holds) : m->launch != NULL) {
        pv_forbid(m, TIRX_RULE_ASSERTION, node, sym_not(ctx, holds), "this condition always holds");
        return;
    }
    if (sym_is_true(holds))
        return;
    bool is_unconditional =
        !m->loop &&
        m->state.guard == (m->launch ? sym_and(ctx, m->model->accepted, m->launch->exists) : m->model->accepted);
    if (!m->probing) {
        if (is_assumption)
            state_promise(m, node, m->state.guard, holds);
        else
            pv_state_assert(m, node);
        if (m->launch)
            m->launch->assumed = sym_and(ctx, m->launch->assumed,
                                         m->loop == m->launch->host_loop ? sym_implies(ctx, m->state.guard, holds)
                                                                         : sym_bool(ctx, true));
        if (is_unconditional)
            m->model->accepted = sym_and(ctx, m->model->accepted, holds);
    }
    m->state.guard = sym_and(ctx, m->state.guard, holds);
    m->departures++;
}

static void execute(pv_machine *m, const tirx_node *stmt)
{
    const tirx_bind *bind = tirx_as_bind(stmt);
    const tirx_tensor_store *store = tirx_as_tensor_store(stmt);
    switch (stmt->kind) {
    case TIRX_BIND:
        pv_define(m, bind->var,
                  tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR)
                      ? pv_allocate(m, bind->var, stmt)
                      : pv_evaluate(m, bind->value, pv_class_of(&m->slice, bind->var)->feeds));
        break;
    case TIRX_TENSOR_STORE:
        pv_store(m, stmt, store->dest, store->indices, NULL, store->value);
        break;
    case TIRX_EVALUATE:
        pv_evaluate(m, tirx_as_evaluate(stmt)->value, PV_FEEDS_NOTHING);
        break;
    case TIRX_RETURN:
        execute_return(m, stmt);
        break;
    case TIRX_ASSERT:
        pv_check(m, stmt, tirx_as_assert(stmt)->condition, false);
        break;
    case TIRX_IF:
        branch_on(m, pv_evaluate_condition(m, tirx_as_if(stmt)->condition), run_case, stmt);
        break;
    case TIRX_FOR:
    case TIRX_WHILE:
        pv_execute_loop(m, stmt);
        break;
    case TIRX_BREAK:
    case TIRX_CONTINUE:
        if (m->exits)
            jump(m, stmt->kind == TIRX_BREAK ? &m->exits->broken : &m->exits->continued);
        else
            pv_give_up(m, stmt, "a jump out of a launch is not modelled");
        break;
    case TIRX_REGION:
        pv_execute_region(m, tirx_as_region(stmt));
        break;
    default:
        pv_give_up(m, stmt, "a %s statement is not modelled", tirx_kind_info_of(stmt->kind)->name);
    }
}

void pv_execute(pv_machine *m, const tirx_node *stmt)
{
    if (!stmt || sym_is_false(m->state.guard) || !pv_enter(m, stmt))
        return;
    if (stmt->kind == TIRX_SEQ) {
        execute_block(m, tirx_as_seq(stmt)->seq);
    } else {
        pv_path *path = TIRX_ARENA_NEW(m->arena, pv_path, 1);
        *path = (pv_path){.parent = m->path, .stmt = stmt};
        if (m->trial && m->trial->stmt == stmt && !m->trial->at_loop_end && m->launch)
            pv_synchronize(m, stmt, PV_BLOCK, true, NULL);
        m->path = path;
        execute(m, stmt);
        m->path = path->parent;
    }
    m->depth--;
}
