/* Compiling statements. */
#include "compiler.h"
#include "tirx/private/query.h"

void interp_compile_binding(compiler *c, const tirx_node *var, const tirx_node *value)
{
    int thread_uses = c->thread_uses;
    if (tirx_as_tensor_type(var->type)) {
        bool declares = tirx_is_op(value, TIRX_OP_DECL_TENSOR) && tirx_as_call(value)->args.count == 1;
        const tirx_node *pointer = declares ? tirx_as_call(value)->args.items[0] : value;
        view *declared = interp_declare_view(c, var, interp_compile_as(c, pointer, POINTER_DTYPE));
        declared->is_pointee = declares && tirx_find_attr(tirx_as_call(value)->attrs, "pointee");
    } else {
        const char *text = interp_string_of(c, value);
        interp_bind(c, var, interp_compile_as(c, value, interp_dtype_of(c, var)))->text = text;
    }
    ((binding *)tirx_map_get(&c->frame->bindings, var))->varies = c->thread_uses != thread_uses;
}

static reg compile_condition(compiler *c, const tirx_node *condition)
{
    return interp_compile_as(c, condition, TIRX_DTYPE(BOOL, 8)).reg;
}

static const char *message_of(compiler *c, const tirx_assert *assertion)
{
    tirx_text text = {0};
    TIRX_EACH (i, assertion->message_parts) {
        const char *part = interp_string_of(c, assertion->message_parts.items[i]);
        tirx_text_printf(&text, "%s", part ? part : "");
    }
    return tirx_text_finish(&text, &c->program->arena);
}

typedef struct {
    const compiler *compiler;
    bool *found;
} input_search;

/* Any name but a loop's variable may stand for an input. */
static bool find_input(const tirx_node *node, void *data)
{
    const input_search *search = data;
    bool is_counter = false;
    for (const loop *outer = search->compiler->loop; outer; outer = outer->parent)
        is_counter |= tirx_as_for(outer->node) && tirx_as_for(outer->node)->var == node;
    *search->found |= (node->kind == TIRX_VAR && !is_counter) || node->kind == TIRX_CALL;
    return true;
}

void interp_compile_check(compiler *c, const tirx_node *node, const tirx_node *condition, bool is_assumption)
{
    int thread_uses = c->thread_uses;
    bool names_an_input = false;
    tirx_walk(condition, find_input, &(input_search){c, &names_an_input});
    instruction fields = {.opcode = DO_CHECK, .a = compile_condition(c, condition), .text = ""};
    bool rejects = is_assumption ? !c->frame->caller && c->thread_uses == thread_uses && names_an_input : !c->launch;
    fields.variant = rejects ? CHECK_ASSUMPTION : CHECK_ASSERTION;
    if (tirx_as_assert(node))
        fields.text = message_of(c, tirx_as_assert(node));
    if (c->launch)
        c->launch->can_reject |= rejects;
    interp_emit(c, node, fields);
}

static void compile_statements(compiler *c, tirx_nodes statements);

static tirx_nodes statements_of(const tirx_node *const *body)
{
    return tirx_as_seq(*body) ? tirx_as_seq(*body)->seq : (tirx_nodes){body, *body != NULL};
}

/* An `elif` ladder can be long, so an If that ends an `else` is taken in the same loop. */
static void compile_if(compiler *c, const tirx_if *branch)
{
    size_t first_fork = c->program->forks.count;
    int done = NO_JUMP;
    while (branch) {
        reg mark = c->top;
        reg condition = compile_condition(c, branch->condition);
        int skip =
            interp_emit(c, &branch->base, (instruction){.opcode = DO_JUMP_UNLESS, .a = condition, .target = NO_JUMP});
        c->top = mark;
        int sync_count = c->sync_count;
        interp_compile_body(c, branch->then_case);
        tirx_nodes rest = statements_of(&branch->else_case);
        if (rest.count)
            done = interp_emit(c, &branch->base, (instruction){.opcode = DO_JUMP, .target = done});
        if (rest.count && c->sync_count != sync_count)
            TIRX_PUSH(c->program->forks, (fork_arms){skip, interp_here(c), NO_JUMP});
        interp_land(c, skip);
        branch = rest.count ? tirx_as_if(rest.items[rest.count - 1]) : NULL;
        rest.count -= branch != NULL;
        compile_statements(c, rest);
    }
    interp_land(c, done);
    for (size_t i = first_fork; i < c->program->forks.count; i++)
        if (c->program->forks.items[i].end == NO_JUMP)
            c->program->forks.items[i].end = interp_here(c);
}

static loop *new_loop(compiler *c, const tirx_node *node, bool is_unordered)
{
    loop *made = TIRX_ARENA_NEW(&c->program->arena, loop, 1);
    *made = (loop){.node = node,
                   .parent = c->loop,
                   .unordered = c->loop ? c->loop->unordered : NULL,
                   .depth = interp_depth_of(c->loop) + 1,
                   .on_device = c->launch != NULL,
                   .state = interp_reserve(c, tirx_dtype_with_lanes(INDEX_DTYPE, LOOP_STATE_SIZE)).reg};
    if (is_unordered)
        made->unordered = made;
    if (made->depth > c->program->max_depth)
        c->program->max_depth = made->depth;
    return made;
}

static void enter_loop(compiler *c, loop *entered)
{
    c->loop = entered;
    interp_emit(c, entered->node, (instruction){.opcode = DO_LOOP_ENTER});
    entered->head = interp_here(c);
}

/* Everything after the loop's test. `step` is given if it must be computed anew after each iteration. */
static void finish_loop(compiler *c, const tirx_node *body, const tirx_node *step, tirx_dtype dtype)
{
    loop *self = c->loop;
    loop_jumps jumps = {.breaks = self->test, .continues = NO_JUMP};
    loop_jumps *outer_jumps = c->jumps;
    c->jumps = &jumps;
    int leap = interp_prepare_leap(c);
    interp_compile_body(c, body);
    interp_land(c, jumps.continues);
    if (step)
        interp_compile_into(c, step, (operand){.reg = self->step, .dtype = dtype});
    c->pending_steps++;
    interp_emit(c, self->node, (instruction){.opcode = DO_LOOP_NEXT, .dtype = dtype, .target = self->head});
    if (leap != NO_JUMP)
        interp_compile_leap(c, leap, body);
    interp_land(c, jumps.breaks);
    c->jumps = outer_jumps;
    c->loop = self->parent;
}

static bool is_load(const tirx_node *node)
{
    return node->kind == TIRX_TENSOR_LOAD;
}

/* CUDA reads a loop's end and step again on each iteration, where LLVM reads them once. */
static bool is_read_again(const compiler *c, const tirx_node *bound)
{
    return c->launch && tirx_any_node(bound, is_load) && !tirx_calls_beyond_indices(bound);
}

static void compile_for(compiler *c, const tirx_for *counted)
{
    int thread_uses = c->thread_uses;
    tirx_dtype dtype = interp_dtype_of(c, counted->var);
    loop *self =
        new_loop(c, &counted->base, counted->kind == TIRX_FOR_PARALLEL || counted->kind == TIRX_FOR_VECTORIZED);
    operand counter = interp_reserve(c, dtype);
    operand end = interp_reserve(c, dtype);
    operand step = interp_reserve(c, dtype);
    self->counter = counter.reg;
    self->end = end.reg;
    self->step = step.reg;
    interp_compile_into(c, counted->begin, counter);
    interp_compile_into(c, counted->step, step);
    bool varies = c->thread_uses != thread_uses;
    bool reads_end_again = is_read_again(c, counted->end);
    if (!reads_end_again)
        interp_compile_into(c, counted->end, end);
    enter_loop(c, self);
    if (reads_end_again)
        interp_compile_into(c, counted->end, end);
    self->test =
        interp_emit(c, &counted->base, (instruction){.opcode = DO_LOOP_TEST, .dtype = dtype, .target = NO_JUMP});
    interp_bind(c, counted->var, counter)->varies = varies;
    finish_loop(c, counted->body, is_read_again(c, counted->step) ? counted->step : NULL, dtype);
}

static void compile_while(compiler *c, const tirx_while *repeated)
{
    loop *self = new_loop(c, &repeated->base, false);
    enter_loop(c, self);
    self->condition = compile_condition(c, repeated->condition);
    self->test = interp_emit(c, &repeated->base,
                             (instruction){.opcode = DO_JUMP_UNLESS, .a = self->condition, .target = NO_JUMP});
    finish_loop(c, repeated->body, NULL, POINTER_DTYPE);
}

static void compile_loop_jump(compiler *c, const tirx_node *node)
{
    if (!c->jumps) {
        interp_refuse(c, node, "this jump has no loop to leave");
        return;
    }
    bool breaks = node->kind == TIRX_BREAK;
    int *chain = breaks ? &c->jumps->breaks : &c->jumps->continues;
    *chain = interp_emit(c, node, (instruction){.opcode = DO_JUMP, .target = *chain});
    c->loop->is_left_early |= breaks;
    c->loop->has_continue |= !breaks;
}

static void compile_return(compiler *c, const tirx_return *statement)
{
    const tirx_node *node = &statement->base;
    frame *function = c->frame;
    operand value = interp_compile_expr(c, statement->value);
    if (function->has_kernel) {
        interp_emit(c, node, (instruction){.opcode = DO_EXIT, .variant = node != c->last_statement});
    } else if (!function->caller) {
        interp_emit(c, node, (instruction){.opcode = DO_FINISH, .dtype = value.dtype, .a = value.reg});
    } else {
        if (function->result.dtype.code != TIRX_VOID || value.dtype.code == TIRX_VOID)
            interp_move(c, node, function->result, interp_coerce(c, node, value, function->result.dtype));
        function->returns = interp_emit(c, node, (instruction){.opcode = DO_JUMP, .target = function->returns});
        for (loop *left = c->loop; left != function->outer_loop; left = left->parent)
            left->is_left_early = true;
    }
}

static void compile_statement(compiler *c, const tirx_node *node)
{
    reg mark = c->top;
    const view *words = c->words;
    const tirx_bind *bind = tirx_as_bind(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    switch (node->kind) {
    case TIRX_SEQ:
        compile_statements(c, tirx_as_seq(node)->seq);
        return;
    case TIRX_BIND: /* Its registers stay taken to the end of the scope. */
        if (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR) && tirx_as_tensor_type(bind->var->type))
            interp_compile_allocation(c, bind);
        else
            interp_compile_binding(c, bind->var, bind->value);
        return;
    case TIRX_TENSOR_STORE:
        interp_compile_store(c, node, store->dest, store->indices, NULL, store->value);
        break;
    case TIRX_EVALUATE:
        c->discarded = tirx_as_evaluate(node)->value;
        interp_compile_expr(c, c->discarded);
        break;
    case TIRX_RETURN:
        compile_return(c, tirx_as_return(node));
        break;
    case TIRX_ASSERT:
        interp_compile_check(c, node, tirx_as_assert(node)->condition, false);
        break;
    case TIRX_IF:
        compile_if(c, tirx_as_if(node));
        break;
    case TIRX_FOR:
        compile_for(c, tirx_as_for(node));
        break;
    case TIRX_WHILE:
        compile_while(c, tirx_as_while(node));
        break;
    case TIRX_BREAK:
    case TIRX_CONTINUE:
        compile_loop_jump(c, node);
        break;
    case TIRX_REGION:
        interp_compile_region(c, tirx_as_region(node));
        break;
    default:
        interp_refuse(c, node, "a %s is not modelled", tirx_kind_info_of(node->kind)->name);
    }
    c->top = mark;
    c->words = words;
}

static void compile_statements(compiler *c, tirx_nodes statements)
{
    for (size_t i = 0; i < statements.count && interp_descend(c, statements.items[i]); i++) {
        c->pending_steps++;
        compile_statement(c, statements.items[i]);
        c->nesting--;
    }
}

void interp_compile_body(compiler *c, const tirx_node *body)
{
    reg mark = c->top;
    const view *words = c->words;
    compile_statements(c, statements_of(&body));
    c->top = mark;
    c->words = words;
}
