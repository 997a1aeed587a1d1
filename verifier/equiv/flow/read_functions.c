/* Functions: the entry with its preconditions, and callees in place. */
#include "reader.h"

static tirx_dtype declared_result(const tirx_function *function)
{
    const tirx_prim_type *type = tirx_as_prim_type(function->ret_type);
    return type ? type->dtype : (tirx_dtype){0};
}

void fl_execute_return(fl_reader *r, const tirx_node *stmt)
{
    const tirx_node *returned = tirx_as_return(stmt)->value;
    const fl_cell *cell = &r->cells.items[r->frame->result];
    tirx_dtype dtype = cell->dtype;
    fl_value value = fl_evaluate(r, returned);
    if (r->launch != r->frame->launch) {
        fl_jump_to(r, stmt, FL_EXIT);
        return;
    }
    if (!r->frame->caller && tirx_dtype_is_integer(tirx_dtype_of(returned)) &&
        !declared_result(r->frame->function).code)
        value = fl_convert(r, value, tirx_dtype_of(returned), dtype);
    else if (tirx_as_ptr_type(r->frame->function->ret_type) ||
             (dtype.code != TIRX_VOID && !tirx_dtype_equal(dtype, tirx_dtype_of(returned))))
        fl_refuse(r, stmt, "this result");
    if (dtype.code != TIRX_VOID)
        r->state.cells[r->frame->result] = fl_name(r, stmt, value, dtype);
    fl_jump_to(r, stmt, FL_RETURN);
}

/* Runs the body, whose parameters are bound, and gives its result. */
static fl_value run_function(fl_reader *r, const tirx_function *function)
{
    fl_frame frame = {r->frame, function, r->launch, r->cells.count};
    fl_state returned = r->jumps[FL_RETURN];
    sym_ref guard = r->state.guard;
    sym_ref exited = r->jumps[FL_EXIT].guard;
    fl_add_cell(r, &function->base, r->frame ? declared_result(function) : r->program->result_type);
    if (!r->frame && !declared_result(function).code)
        r->state.cells[frame.result] = fl_plain(sym_const(r->ctx, 0));
    r->frame = &frame;
    r->jumps[FL_RETURN] = (fl_state){0};
    fl_execute(r, function->body);
    r->state = fl_join_states(r, &function->base, r->state, r->jumps[FL_RETURN]);
    r->state.guard = r->jumps[FL_EXIT].guard == exited ? guard : r->state.guard;
    fl_value result = r->state.count > frame.result ? r->state.cells[frame.result] : fl_plain(sym_const(r->ctx, 0));
    r->frame = frame.caller;
    r->jumps[FL_RETURN] = returned;
    r->cells.count = r->state.count = frame.result;
    return result;
}

/* A shape symbol takes its value from the first axis that it names alone. */
static void bind_arguments(fl_reader *r, const tirx_call *call, const tirx_function *callee, fl_value *args)
{
    TIRX_EACH (i, callee->params) {
        const tirx_prim_type *scalar = tirx_as_prim_type(callee->params.items[i]->type);
        if (scalar ? !tirx_dtype_equal(scalar->dtype, tirx_dtype_of(call->args.items[i])) : !args[i].root)
            fl_refuse(r, &call->base, "an argument of another type");
        fl_bind(r, callee->params.items[i], (fl_value){args[i].term, args[i].ideal, args[i].root, NULL});
    }
    TIRX_EACH (i, callee->params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(callee->params.items[i]->type);
        const pv_view *given = args[i].view;
        for (size_t axis = 0; type && given && given->rank == type->shape.count && axis < given->rank; axis++)
            if (type->shape.items[axis]->kind == TIRX_VAR && !tirx_map_get(&r->values, type->shape.items[axis]))
                fl_bind(r, type->shape.items[axis], fl_plain(given->shape[axis]));
    }
    TIRX_EACH (i, callee->params)
        if (tirx_as_tensor_type(callee->params.items[i]->type))
            fl_bind(r, callee->params.items[i], fl_view(r, &call->base, callee->params.items[i]->type, args[i]));
}

fl_value fl_call_function(fl_reader *r, const tirx_call *call, const tirx_function *callee)
{
    for (const fl_frame *frame = r->frame; frame; frame = frame->caller)
        if (frame->function == callee)
            return fl_refuse(r, &call->base, "recursion");
    if (!callee->body || call->args.count != callee->params.count)
        return fl_refuse(r, &call->base, "this call");
    fl_value *args = TIRX_ARENA_NEW(r->arena, fl_value, call->args.count + 1);
    TIRX_EACH (i, call->args)
        args[i] = fl_evaluate(r, call->args.items[i]);
    tirx_map values = r->values;
    r->values = (tirx_map){0};
    bind_arguments(r, call, callee, args);
    fl_value result = fl_is_reached(&r->state) ? run_function(r, callee) : fl_plain(sym_const(r->ctx, 0));
    tirx_map_free(&r->values);
    r->values = values;
    return result;
}

/* Marks the tensors that are named other than by a plain load or store. */
static bool find_aliases(const tirx_node *node, void *aliased)
{
    const tirx_call *call = tirx_as_call(node);
    for (size_t i = 0; call && i < call->args.count; i++) {
        const tirx_tensor_load *load = tirx_as_tensor_load(call->args.items[i]);
        tirx_map_put(aliased, load && tirx_is_op(node, TIRX_OP_ADDRESS_OF) ? load->source : call->args.items[i], node);
    }
    if (tirx_as_bind(node))
        tirx_map_put(aliased, tirx_as_bind(node)->value, node);
    return true;
}

/* Each precondition of AFTER has to be one of the source's, or follow from them. */
static void read_preconditions(fl_reader *r, tirx_nodes preconditions)
{
    tirx_nodes assumed = tirx_as_function(r->g->inputs.function)->preconditions;
    r->is_precondition = true;
    TIRX_EACH (i, preconditions) {
        const tirx_node *condition = tirx_as_precondition(preconditions.items[i])->condition;
        bool is_shared = false;
        TIRX_EACH (j, assumed)
            is_shared |= tirx_structural_equal(condition, tirx_as_precondition(assumed.items[j])->condition, false);
        if (is_shared)
            continue;
        sym_ref holds = pv_is_arithmetic(condition) ? fl_evaluate_condition(r, condition) : sym_bool(r->ctx, false);
        TIRX_ARENA_PUSH(r->arena, r->program->duties,
                        (fl_duty){preconditions.items[i], r->state.guard, holds, .claim = "this precondition holds"});
    }
    r->is_precondition = false;
}

bool fl_read(fl_graph *g, eq_side side, bool is_survey)
{
    const tirx_function *function = tirx_as_function(g->code[side].function);
    fl_program *program = &g->programs[side];
    *program = (fl_program){.storage = program->storage, .blurred = program->blurred, .unguarded = program->unguarded};
    sym_ref always = sym_bool(g->ctx, true);
    fl_reader r = {g, g->ctx, g->arena, side, program, is_survey, .state.guard = always, .nest = always};
    tirx_walk(&function->base, find_aliases, &r.aliased);
    if (g->code[side].module)
        tirx_walk(g->code[side].module, find_aliases, &r.aliased);
    fl_declare_params(&r);
    if (side == EQ_AFTER)
        read_preconditions(&r, function->preconditions);
    /* A caller sees an integer that is returned even if none is declared. */
    program->result_type = declared_result(function).code ? declared_result(function) : TIRX_DTYPE(INT, 64);
    fl_value result = run_function(&r, function);
    sym_ref zero = sym_const(g->ctx, 0);
    sym_ref fails = r.jumps[FL_EXIT].guard ? r.jumps[FL_EXIT].guard : sym_not(g->ctx, always);
    program->fails = sym_ite(g->ctx, fails, sym_const(g->ctx, 1), zero);
    program->result = sym_ite(g->ctx, fails, zero, fl_exact(&r, result, program->result_type));
    program->end = (fl_place){&function->base, NULL, r.order, always};
    tirx_map_free(&r.values);
    tirx_map_free(&r.aliased);
    tirx_map_free(&r.shared);
    return !g->gap.reason;
}
