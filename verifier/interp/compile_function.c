/* Compiling functions: the entry with its parameters and preconditions, and callees in place. */
#include "compiler.h"
#include "tirx/private/query.h"

#include <stdlib.h>
#include <string.h>

/* How many times a function is expanded within itself. A run that goes deeper is unsupported. */
enum { MAX_RECURSION = 8 };
/* The most that a tensor map, or the tensor behind it, needs. */
enum { TENSOR_MAP_ALIGNMENT = 128 };
/* That of a `CUtensorMap`, for one that no precondition describes. */
enum { OPAQUE_MAP_ALIGNMENT = 64 };

static void free_frame(frame *function)
{
    tirx_map_free(&function->bindings);
    tirx_map_free(&function->in_memory);
    tirx_map_free(&function->fragments);
}

static void bind_symbol(compiler *c, const tirx_node *symbol, reg value)
{
    if (tirx_as_var(symbol) && !tirx_map_get(&c->frame->bindings, symbol))
        interp_bind(c, symbol, (operand){.reg = value, .dtype = interp_dtype_of(c, symbol)});
}

static void bind_shape_symbols(compiler *c, const tirx_tensor_type *type, const view *argument)
{
    for (size_t i = 0; type->shape.count == argument->shape.count && i < type->shape.count; i++)
        bind_symbol(c, type->shape.items[i], argument->shape.items[i]);
    const tirx_tile_layout *tile = tirx_as_tile_layout(type->layout);
    for (size_t i = 0; tile && tile->shard.count == argument->digits.count && i < tile->shard.count; i++)
        bind_symbol(c, tirx_as_layout_iter(tile->shard.items[i])->stride, argument->digits.items[i].stride);
}

static void bind_arguments(compiler *c, tirx_nodes params, const binding *args)
{
    TIRX_EACH (i, params) {
        const tirx_tensor_type *type = tirx_as_tensor_type(params.items[i]->type);
        if (!type)
            interp_bind(c, params.items[i], args[i].value)->varies = args[i].varies;
        else if (args[i].view)
            bind_shape_symbols(c, type, args[i].view);
    }
    TIRX_EACH (i, params)
        if (tirx_as_tensor_type(params.items[i]->type))
            interp_declare_view(c, params.items[i], args[i].value);
}

static bool is_storage(const tirx_node *node)
{
    return tirx_as_tensor_type(node->type) || tirx_as_ptr_type(node->type);
}

/* Those on scalars are the caller's to meet. What the others are for shows in the callee's own accesses. */
static void check_preconditions(compiler *c, const tirx_call *call, const tirx_function *callee)
{
    reg mark = c->top;
    c->widens = true;
    TIRX_EACH (i, callee->preconditions) {
        const tirx_precondition *stated = tirx_as_precondition(callee->preconditions.items[i]);
        if (tirx_any_node(stated->condition, is_storage))
            continue;
        instruction check = {.opcode = DO_CHECK, .variant = CHECK_ASSERTION, .text = stated->text};
        check.a = interp_compile_as(c, stated->condition, TIRX_DTYPE(BOOL, 8)).reg;
        interp_emit(c, &call->base, check);
        c->top = mark;
    }
    c->widens = false;
}

static void expand(compiler *c, const tirx_call *call, const tirx_function *callee, operand out)
{
    tirx_arena *arena = &c->program->arena;
    binding *args = TIRX_ARENA_NEW(arena, binding, call->args.count);
    TIRX_EACH (i, call->args) {
        int thread_uses = c->thread_uses;
        args[i].value = interp_compile_as(c, call->args.items[i], interp_dtype_of(c, callee->params.items[i]));
        args[i].view = interp_view_of(c, call->args.items[i]);
        args[i].varies = c->thread_uses != thread_uses;
        if (args[i].view && args[i].view->storage && args[i].view == args[i].view->storage->view)
            args[i].view->storage->indexed = true;
    }
    call_site *site = TIRX_ARENA_NEW(arena, call_site, 1);
    *site = (call_site){&call->base, callee->name, c->frame->call};
    frame *caller = c->frame;
    loop_jumps *jumps = c->jumps;
    const view *words = c->words;
    frame inner = {
        .function = callee, .caller = caller, .call = site, .result = out, .returns = NO_JUMP, .outer_loop = c->loop};
    interp_find_memory_tensors(&inner);
    c->frame = &inner;
    c->jumps = NULL;
    bind_arguments(c, callee->params, args);
    check_preconditions(c, call, callee);
    interp_compile_body(c, callee->body);
    if (out.dtype.code != TIRX_VOID) {
        /* A check, so that a path which no run takes does not count as code that is not modelled. */
        interp_emit(c, &callee->base,
                    (instruction){.opcode = DO_CHECK,
                                  .variant = CHECK_MODELLED,
                                  .a = interp_constant(c, INDEX_DTYPE, 0).reg,
                                  .text = "this function ends without returning a value"});
    }
    interp_land(c, inner.returns);
    c->jumps = jumps;
    c->words = words;
    c->frame = caller;
    free_frame(&inner);
}

void interp_compile_call(compiler *c, const tirx_call *call, operand out)
{
    const tirx_global_var *name = tirx_as_global_var(call->op);
    const tirx_function *callee = name ? tirx_find_function(c->module, name->name) : NULL;
    int recursion = c->frame->function == callee;
    for (const frame *active = c->frame->caller; active; active = active->caller)
        recursion += active->function == callee;
    if (!callee)
        interp_refuse(c, &call->base, "the function called here is not in the module");
    else if (callee->params.count != call->args.count)
        interp_refuse(c, &call->base, "`%s` takes %zu arguments", callee->name, callee->params.count);
    else if (recursion >= MAX_RECURSION)
        interp_refuse(c, &call->base, "recursion more than %d calls deep is not modelled", MAX_RECURSION);
    else
        expand(c, call, callee, out);
}

static void compile_parameters(compiler *c, const tirx_function *function)
{
    tirx_pool scalars = {0};
    tirx_scalar_inputs(function, &scalars);
    TIRX_EACH (i, scalars) {
        const tirx_node *var = scalars.items[i];
        operand value = interp_reserve(c, interp_dtype_of(c, var));
        interp_bind(c, var, value);
        bool is_parameter = false;
        TIRX_EACH (k, function->params)
            is_parameter |= function->params.items[k] == var;
        TIRX_PUSH(c->program->scalars, (scalar_input){var, value.reg, !is_parameter, false});
    }
    free((void *)scalars.items);
    TIRX_EACH (i, function->params) {
        const tirx_node *var = function->params.items[i];
        if (tirx_as_prim_type(var->type))
            continue;
        operand pointer = interp_reserve(c, POINTER_DTYPE);
        storage *made = interp_new_storage(c, STORAGE_PARAMETER, var, interp_declare_view(c, var, pointer));
        made->raw = !tirx_as_tensor_type(var->type);
        if (tirx_as_ptr_type(var->type) && tirx_as_tensor_map_type(tirx_as_ptr_type(var->type)->element_type))
            made->alignment = OPAQUE_MAP_ALIGNMENT;
        interp_emit(c, var, (instruction){.opcode = DO_PARAMETER, .out = pointer.reg, .storage = made});
    }
}

static void compile_fact(compiler *c, const tirx_precondition *precondition)
{
    const tirx_call *fact = tirx_as_call(precondition->condition);
    tirx_op_id id = tirx_op_of(&fact->base)->id;
    storage *subject = fact->args.count ? interp_compile_expr(c, fact->args.items[0]).storage : NULL;
    if (!subject || (int)fact->args.count != tirx_op_of(&fact->base)->max_args) {
        interp_refuse(c, &precondition->base, "`%s` is not about a parameter", precondition->text);
        return;
    }
    if (id == TIRX_OP_PRE_TENSOR_MAP && subject->alignment < TENSOR_MAP_ALIGNMENT)
        subject->alignment = TENSOR_MAP_ALIGNMENT;
    instruction fields = {.opcode = DO_FACT, .variant = (uint16_t)id, .storage = subject};
    fields.a = fields.b = interp_constant(c, INDEX_DTYPE, 0).reg;
    if (fact->args.count > 1) {
        operand first = interp_compile_expr(c, fact->args.items[1]);
        fields.a = first.reg;
        fields.from = first.dtype;
    }
    if (fact->args.count > 2) {
        operand second = interp_compile_expr(c, fact->args.items[2]);
        fields.b = second.reg;
        fields.dtype = second.dtype;
    }
    interp_emit(c, &precondition->base, fields);
}

/* Facts come first, because they decide what a condition reads from a tensor. */
static void compile_preconditions(compiler *c, tirx_nodes preconditions, bool facts)
{
    reg mark = c->top;
    c->widens = true;
    TIRX_EACH (i, preconditions) {
        const tirx_precondition *precondition = tirx_as_precondition(preconditions.items[i]);
        const tirx_op_info *op = tirx_op_of(precondition->condition);
        if ((op && op->role == TIRX_ROLE_FACT) != facts)
            continue;
        if (facts) {
            compile_fact(c, precondition);
        } else {
            instruction check = {.opcode = DO_CHECK, .variant = CHECK_PRECONDITION, .text = precondition->text};
            check.a = interp_compile_as(c, precondition->condition, TIRX_DTYPE(BOOL, 8)).reg;
            interp_emit(c, &precondition->base, check);
        }
        c->top = mark;
    }
    c->widens = false;
}

typedef struct {
    compiler *compiler;
    storage *parameter;
    size_t axis;
} shape_search;

static bool note_lone_symbol(const tirx_node *node, void *data)
{
    const shape_search *search = data;
    const binding *bound = tirx_map_get(&search->compiler->frame->bindings, node);
    for (size_t i = 0; bound && bound->uses == 1 && i < search->compiler->program->scalars.count; i++) {
        scalar_input *symbol = &search->compiler->program->scalars.items[i];
        if (symbol->var == node && symbol->is_needed) {
            search->parameter->raw = true;
            symbol->is_needed = search->axis > 0; /* The later axes still place the elements. */
            symbol->is_idle = !symbol->is_needed;
        }
    }
    return true;
}

/* A shape symbol that nothing else uses says nothing about a tensor that is only addressed. */
static void find_raw_tensor(compiler *c, storage *parameter)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(parameter->var->type);
    if (!type || parameter->kind != STORAGE_PARAMETER || parameter->indexed)
        return;
    TIRX_EACH (axis, type->shape)
        tirx_walk(type->shape.items[axis], note_lone_symbol, &(shape_search){c, parameter, axis});
}

static void mark_written(compiler *c)
{
    bool anything = c->writes_anything;
    TIRX_EACH (i, c->program->code) {
        const instruction *at = &c->program->code.items[i];
        if (at->opcode != DO_STORE && at->opcode != DO_ATOMIC)
            continue;
        if (at->access->storage)
            c->program->storages.items[at->access->storage->index]->written = true;
        else
            anything = true;
    }
    TIRX_EACH (i, c->program->storages)
        c->program->storages.items[i]->written |= anything;
}

void interp_compile(program *out, const tirx_function *function, const tirx_node *module, const tirx_input *input)
{
    *out = (program){.function = function};
    const tirx_string_imm *arch = tirx_as_string_imm(tirx_find_attr(function->attrs, "tirx.cuda_arch"));
    out->is_for_sm107 = arch && strncmp(arch->value, "sm_107", strlen("sm_107")) == 0;
    frame entry = {.function = function};
    compiler c = {.program = out, .module = module, .input = input, .frame = &entry};
    interp_find_memory_tensors(&entry);
    compile_parameters(&c, function);
    compile_preconditions(&c, function->preconditions, true);
    interp_emit(&c, &function->base, (instruction){.opcode = DO_FACT, .variant = TIRX_OP_OTHER});
    compile_preconditions(&c, function->preconditions, false);
    out->body = interp_here(&c);
    interp_compile_body(&c, function->body);
    interp_emit(&c, &function->base, (instruction){.opcode = DO_FINISH});
    TIRX_EACH (i, out->storages)
        find_raw_tensor(&c, out->storages.items[i]);
    mark_written(&c);
    free_frame(&entry);
}

void interp_program_free(program *code)
{
    free(code->code.items);
    free(code->constants.items);
    free((void *)code->storages.items);
    free(code->scalars.items);
    free(code->forks.items);
    tirx_arena_free(&code->arena);
}
