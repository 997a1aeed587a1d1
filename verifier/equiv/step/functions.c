/* Frames. A call is followed into its callee. To return is to set a flag and a result, which are roots like any other,
 * so that a loop carries them as it would the variables that inlining makes for them. */
#include "step.h"

#define FLAG TIRX_DTYPE(UINT, 8)
#define STATUS TIRX_DTYPE(INT, 64)

enum { MAX_RECURSION = 8 };

st_root *st_flag_new(st_machine *m, const char *name)
{
    st_root *flag = st_root_new(m, name, NULL, sym_const(m->ctx, 1), 1);
    flag->is_defined = true;
    st_write_lane(m, NULL, flag, sym_const(m->ctx, 0), FLAG, sym_const(m->ctx, 0), NULL);
    return flag;
}

void st_raise_flag(st_machine *m, const tirx_node *node, st_root *flag)
{
    st_write_lane(m, node, flag, sym_const(m->ctx, 0), FLAG, sym_const(m->ctx, 1), NULL);
}

static bool count_return(const tirx_node *node, void *count)
{
    *(size_t *)count += node->kind == TIRX_RETURN;
    return !node->type && node->kind != TIRX_REGION;
}

/* VOID unless the function declares that it returns a number. */
static tirx_dtype declared_result(const st_frame *frame)
{
    const tirx_prim_type *type = frame->is_launch ? NULL : tirx_as_prim_type(frame->function->ret_type);
    return type ? type->dtype : (tirx_dtype){0};
}

/* An entry that declares no result may return a status all the same, and to run off its end is to return 0. */
static void make_result(st_machine *m, st_frame *frame)
{
    sym_ref zero = sym_const(m->ctx, 0);
    bool has_number = declared_result(frame).code != TIRX_VOID;
    if (!has_number && frame->caller)
        return;
    sym_ref bytes = sym_const(m->ctx, tirx_dtype_bytes(has_number ? declared_result(frame) : STATUS));
    frame->result = st_root_new(m, frame->function->name, NULL, bytes, TIRX_DEFAULT_ALIGNMENT);
    frame->result->is_defined = !frame->caller;
    if (!has_number)
        st_write_lane(m, NULL, frame->result, zero, STATUS, zero, NULL);
}

void st_open_frame(st_machine *m, st_frame *frame, const tirx_node *body)
{
    frame->caller = m->frame;
    frame->guard = m->guard;
    frame->events = m->events;
    frame->direct.term = sym_const(m->ctx, 0);
    m->frame = frame;
    m->scopes++;
    tirx_nodes stmts = tirx_as_seq(body)->seq;
    size_t returns = 0;
    if (!frame->is_launch)
        tirx_walk(body, count_return, &returns);
    if (frame->is_launch)
        frame->final_return = pv_final_return(body);
    else if (returns == 1 && frame->caller && tirx_as_return(stmts.items[stmts.count - 1]))
        frame->final_return = stmts.items[stmts.count - 1];
    if (!frame->is_launch && (frame->final_return || !returns) && frame->caller)
        return;
    frame->returned = st_flag_new(m, frame->is_launch ? "exited" : "returned");
    if (!frame->is_launch)
        make_result(m, frame);
}

st_frame *st_launch_frame(const st_machine *m)
{
    st_frame *frame = m->frame;
    while (frame && !frame->is_launch)
        frame = frame->caller;
    return frame;
}

void st_leave(st_machine *m, const tirx_node *node, st_frame *frame)
{
    if (!st_is_over(m))
        st_raise_flag(m, node, frame->returned);
    m->guard = sym_bool(m->ctx, false);
    if (frame->is_launch)
        st_note_exit(m);
    frame->returns++;
    m->jumps++;
    m->departures++;
}

void st_return(st_machine *m, const tirx_return *statement)
{
    const tirx_node *node = &statement->base;
    st_frame *frame = m->frame;
    tirx_dtype dtype = declared_result(frame), given = tirx_dtype_of(statement->value);
    if (dtype.code == TIRX_VOID && frame->result && given.code != TIRX_VOID)
        dtype = tirx_dtype_is_float(given) ? TIRX_DTYPE(FLOAT, 64) : STATUS;
    bool has_number = dtype.code != TIRX_VOID;
    st_value value = has_number ? st_evaluate_as(m, statement->value, dtype) : st_evaluate(m, statement->value);
    if (node == frame->final_return) {
        frame->direct = value;
        frame->has_ended = true;
        return;
    }
    if (!frame->returned || (value.pointer && !frame->is_launch))
        st_fail(m, node, NULL, "this `return` is not modelled");
    else if (has_number)
        st_access_at(m, node, st_pointer_to(m, frame->result, sym_const(m->ctx, 0)), dtype, &value);
    st_leave(m, node, frame);
}

static sym_ref unless_set(st_machine *m, sym_ref guard, const st_root *flag, const st_roots *roots)
{
    if (!flag || (roots && !st_has_root(roots, flag)))
        return guard;
    sym_ref value = st_look_up(m, &flag->contents, guard, sym_const(m->ctx, 0), FLAG).term;
    return sym_and(m->ctx, guard, sym_not(m->ctx, st_is_set(m, value)));
}

sym_ref st_still_here(st_machine *m, sym_ref guard, const st_roots *roots)
{
    guard = unless_set(m, guard, m->launch ? NULL : m->refused, roots);
    const st_frame *launch = st_launch_frame(m);
    if (roots && m->frame != launch)
        guard = unless_set(m, guard, m->frame->returned, roots);
    return unless_set(m, guard, launch ? launch->returned : NULL, roots);
}

sym_ref st_precondition(st_machine *m, const tirx_node *precondition)
{
    const tirx_node *condition = tirx_as_precondition(precondition)->condition;
    if (!pv_is_arithmetic(condition))
        return NULL;
    const tirx_function *function = m->frame->function;
    m->frame->function = NULL;
    m->scopes++;
    st_value holds = st_evaluate_as(m, condition, TIRX_DTYPE(BOOL, 8));
    m->frame->function = function;
    m->scopes++;
    st_use_taint(m, precondition, holds.taint);
    return st_is_set(m, holds.term);
}

/* A shape symbol takes its value from the first axis that it names alone. */
static void bind_arguments(st_machine *m, const tirx_call *call, const tirx_function *callee, const st_value *args)
{
    TIRX_EACH (i, callee->params)
        st_define(m, callee->params.items[i],
                  (st_value){args[i].term, args[i].lanes, args[i].pointer, .text = args[i].text, .taint = args[i].taint,
                             .taints = args[i].taints});
    TIRX_EACH (i, callee->params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(callee->params.items[i]->type);
        const pv_view *given = args[i].view;
        for (size_t axis = 0; type && given && given->rank == type->shape.count && axis < given->rank; axis++)
            if (type->shape.items[axis]->kind == TIRX_VAR && !st_value_of(m, type->shape.items[axis]))
                st_define(m, type->shape.items[axis], (st_value){.term = given->shape[axis], .taint = args[i].taint});
    }
    TIRX_EACH (i, callee->params)
        if (tirx_as_tensor_type(callee->params.items[i]->type))
            st_define(m, callee->params.items[i],
                      st_view(m, &call->base, args[i], tirx_as_tensor_type(callee->params.items[i]->type)));
    TIRX_EACH (i, callee->preconditions) {
        sym_ref holds = st_precondition(m, callee->preconditions.items[i]);
        if (holds)
            st_learn(m, holds, true);
        if (holds)
            st_require(m, &call->base, holds, "is called as its preconditions ask", callee->name);
    }
}

static bool may_descend(st_machine *m, const tirx_call *call, const tirx_function *callee)
{
    int depth = 0;
    for (const st_frame *frame = m->frame; frame; frame = frame->caller)
        depth += frame->function == callee && !frame->is_launch;
    if (depth < MAX_RECURSION)
        return !st_is_over(m);
    if (!st_holds(m, m->guard, sym_bool(m->ctx, false), NULL))
        st_fail(m, &call->base, NULL, "recursion more than %d calls deep is not modelled", MAX_RECURSION);
    return false;
}

st_value st_call_function(st_machine *m, const tirx_call *call)
{
    const tirx_node *node = &call->base;
    const tirx_function *callee = tirx_callee_of(m->programs[m->side].module, node);
    if (!callee || !callee->body || call->args.count != callee->params.count)
        return st_fail(m, node, NULL, "the function called here is not known");
    st_value *args = TIRX_ARENA_NEW(m->arena, st_value, call->args.count);
    TIRX_EACH (i, call->args)
        args[i] = st_evaluate_as(m, call->args.items[i], tirx_dtype_of(callee->params.items[i]));
    if (!may_descend(m, call, callee))
        return (st_value){.term = sym_const(m->ctx, 0)};

    sym_ref guard = m->guard;
    size_t jumps = m->jumps, departures = m->departures;
    st_exits *exits = m->exits;
    st_frame frame = {.function = callee};
    m->exits = NULL;
    st_open_frame(m, &frame, callee->body);
    bind_arguments(m, call, callee, args);
    st_execute(m, callee->body);
    m->frame = frame.caller;
    m->exits = exits;
    m->scopes++;
    tirx_map_free(&frame.values);
    m->departures -= frame.returns;
    m->jumps = jumps + (m->departures - departures);
    m->guard = m->departures == departures ? guard : st_still_here(m, guard, NULL);

    const tirx_prim_type *type = tirx_as_prim_type(callee->ret_type);
    if (!type || type->dtype.code == TIRX_VOID)
        return frame.direct;
    if (!frame.result && !frame.final_return)
        return st_fail(m, node, NULL, "`%s` returns no value", callee->name);
    st_value result =
        frame.result ? st_access_at(m, node, st_pointer_to(m, frame.result, sym_const(m->ctx, 0)), type->dtype, NULL)
                     : frame.direct;
    return st_convert(m, node, result, type->dtype, tirx_dtype_of(node));
}
