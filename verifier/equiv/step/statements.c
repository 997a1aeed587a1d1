/* Statements other than loops and regions. Paths are not joined: each write carries the guard under which it is made.
 */
#include "step.h"

#include "tirx/ptx.h"

#include <string.h>

void st_branch(st_machine *m, sym_ref condition, void (*run)(st_machine *m, int side, void *data), void *data)
{
    sym_ctx *ctx = m->ctx;
    sym_ref outer = m->guard, ends[2];
    size_t jumps = m->jumps;
    for (int side = 0; m->strategy.prunes && side < 2; side++)
        if (st_holds(m, outer, side ? sym_not(ctx, condition) : condition, NULL))
            condition = sym_bool(ctx, !side);
    for (int side = 0; side < 2; side++) {
        m->guard = sym_and(ctx, outer, side ? sym_not(ctx, condition) : condition);
        if (!st_is_over(m))
            run(m, side, data);
        ends[side] = m->guard;
    }
    m->guard = m->jumps == jumps ? outer : sym_or(ctx, ends[0], ends[1]);
}

static void run_case(st_machine *m, int side, void *data)
{
    const tirx_if *branch = data;
    st_execute(m, side ? branch->else_case : branch->then_case);
}

void st_check(st_machine *m, const tirx_node *node, const tirx_node *condition)
{
    sym_ref holds = st_evaluate_condition(m, condition);
    st_learn(m, holds, true);
    st_require(m, node, holds, "this condition always holds", NULL);
}

static void refuse(st_machine *m, int side, void *node)
{
    if (side) {
        st_raise_flag(m, node, m->refused);
        m->guard = sym_bool(m->ctx, false);
        m->jumps++;
        m->departures++;
    }
}

/* On the host a failed one ends the call, and what came before must be safe all the same. Those that open BEFORE, and
 * the driver's rules, say which inputs count. */
static void execute_assert(st_machine *m, const tirx_assert *check)
{
    const tirx_string_imm *first =
        check->message_parts.count ? tirx_as_string_imm(check->message_parts.items[0]) : NULL;
    if (m->launch || (m->side == EQ_BEFORE && !m->has_begun) ||
        (first && strcmp(first->value, TIRX_REFUSED_MAP) == 0)) {
        st_check(m, &check->base, check->condition);
        return;
    }
    sym_ref holds = st_evaluate_condition(m, check->condition);
    if (!st_holds(m, m->guard, holds, NULL))
        st_branch(m, holds, refuse, (void *)check);
}

static void execute_bind(st_machine *m, const tirx_bind *bind)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(bind->var->type);
    bool allocates = type && (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) || st_is_tenant(m, bind));
    st_value value = allocates ? st_allocate(m, bind) : st_evaluate_as(m, bind->value, tirx_dtype_of(bind->var));
    if (type && !allocates && !tirx_is_op(bind->value, TIRX_OP_DECL_TENSOR))
        value = st_view(m, &bind->base, value, type);
    st_define(m, bind->var, value);
}

static void jump(st_machine *m, const tirx_node *stmt)
{
    if (!m->exits) {
        st_fail(m, stmt, NULL, "a jump out of a launch is not modelled");
        return;
    }
    sym_ref *target = stmt->kind == TIRX_BREAK ? &m->exits->broken : &m->exits->continued;
    *target = sym_or(m->ctx, *target, m->guard);
    m->guard = sym_bool(m->ctx, false);
    m->jumps++;
}

static void execute_block(st_machine *m, tirx_nodes stmts)
{
    size_t outside = m->allocated.count, contended = m->contended.count;
    TIRX_EACH (i, stmts)
        st_execute(m, stmts.items[i]);
    while (m->allocated.count > outside)
        m->allocated.items[--m->allocated.count]->has_ended = true;
    m->contended.count = contended;
}

typedef struct {
    st_machine *m;
    const tirx_node *stmt;
} execution;

static void execute(void *data)
{
    st_machine *m = ((execution *)data)->m;
    const tirx_node *stmt = ((execution *)data)->stmt;
    const tirx_tensor_store *store = tirx_as_tensor_store(stmt);
    m->has_begun |= stmt->kind != TIRX_SEQ && stmt->kind != TIRX_ASSERT && stmt->kind != TIRX_BIND;
    switch (stmt->kind) {
    case TIRX_SEQ:
        execute_block(m, tirx_as_seq(stmt)->seq);
        break;
    case TIRX_BIND:
        execute_bind(m, tirx_as_bind(stmt));
        break;
    case TIRX_TENSOR_STORE:
        st_access(m, stmt, store->dest, store->indices, NULL, store->value);
        break;
    case TIRX_EVALUATE:
        st_evaluate(m, tirx_as_evaluate(stmt)->value);
        break;
    case TIRX_RETURN:
        st_return(m, tirx_as_return(stmt));
        break;
    case TIRX_ASSERT:
        execute_assert(m, tirx_as_assert(stmt));
        break;
    case TIRX_IF:
        st_branch(m, st_evaluate_condition(m, tirx_as_if(stmt)->condition), run_case, (void *)stmt);
        break;
    case TIRX_FOR:
    case TIRX_WHILE:
        st_execute_loop(m, stmt);
        break;
    case TIRX_BREAK:
    case TIRX_CONTINUE:
        jump(m, stmt);
        break;
    case TIRX_REGION:
        st_execute_region(m, tirx_as_region(stmt));
        break;
    default:
        st_fail(m, stmt, NULL, "a %s statement is not modelled", tirx_kind_info_of(stmt->kind)->name);
    }
}

void st_execute(st_machine *m, const tirx_node *stmt)
{
    if (!stmt || st_is_over(m) || !st_step(m, stmt))
        return;
    if (m->frame->has_ended) {
        st_fail(m, m->frame->final_return, NULL, "a final `return` that also stands earlier is not modelled");
        return;
    }
    const tirx_node *outer = m->statement;
    m->statement = stmt->loc ? stmt : outer;
    if (tirx_stack_is_low(&m->stack))
        tirx_stack_extend(&m->stack, execute, &(execution){m, stmt});
    else
        execute(&(execution){m, stmt});
    m->statement = outer;
}
