/* Putting the launches that were split off back where they are called. A tensor map, and an assumption about the
 * inputs, mean something only within the function that has them. */
#include "expand.h"

#include "tirx/pass.h"
#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <stdlib.h>

typedef struct {
    const tirx_node *module;
    tirx_node_map checks; /* For each kernel that was put back, a function that has its preconditions. */
} rejoining;

/* The kernel that `value` calls with arguments of just its types, or NULL. */
static const tirx_function *kernel_of(const tirx_node *module, const tirx_node *value)
{
    const tirx_call *call = tirx_as_call(value);
    const tirx_global_var *name = call ? tirx_as_global_var(call->op) : NULL;
    const tirx_function *kernel = name ? tirx_find_function(module, name->name) : NULL;
    if (!kernel || !kernel->body || !tirx_find_attr(kernel->attrs, TIRX_KERNEL_ATTR))
        return NULL;
    tirx_nodes body = tirx_as_seq(kernel->body)->seq;
    bool fits =
        body.count == 1 && tirx_is_op(body.items[0], TIRX_OP_DEVICE_ENTRY) && call->args.count == kernel->params.count;
    for (size_t i = 0; fits && i < call->args.count; i++)
        fits = !tirx_as_tensor_type(call->args.items[i]->type) &&
               tirx_same_tree(call->args.items[i]->type, kernel->params.items[i]->type);
    return fits ? kernel : NULL;
}

static bool is_pointer(const tirx_node *node)
{
    return tirx_is_a(node, TIRX_POINTER_EXPR);
}

/* It takes the kernel's scalars and does nothing, so that a call of it checks the preconditions on those. */
static const tirx_node *make_check(tirx_builder *builder, const tirx_function *kernel)
{
    tirx_pool params = {0}, stated = {0};
    TIRX_EACH (i, kernel->params)
        if (tirx_is_a(kernel->params.items[i], TIRX_PRIM_VAR))
            TIRX_PUSH(params, kernel->params.items[i]);
    TIRX_EACH (i, kernel->preconditions)
        if (!tirx_any_node(kernel->preconditions.items[i], is_pointer))
            TIRX_PUSH(stated, kernel->preconditions.items[i]);
    tirx_text name = {0};
    tirx_text_printf(&name, "%s (launch)", kernel->name);
    tirx_function check = {kernel->base,
                           name.data,
                           {params.items, params.count},
                           kernel->ret_type,
                           {stated.items, stated.count},
                           .body = tirx_make_seq(builder, (tirx_nodes){0})};
    const tirx_node *made = tirx_remake(builder, &kernel->base, &check);
    free(name.data);
    free((void *)params.items);
    free((void *)stated.items);
    return made;
}

static const tirx_node *call_check(tirx_builder *builder, rejoining *state, const tirx_function *kernel, tirx_call call)
{
    if (!tirx_node_map_find(&state->checks, &kernel->base))
        tirx_node_map_put(&state->checks, &kernel->base, make_check(builder, kernel));
    const tirx_node *check = tirx_node_map_find(&state->checks, &kernel->base)->value;
    if (!check)
        return NULL;
    call.op =
        TIRX_MAKE(builder, GLOBAL_VAR, global_var, .base.type = check->type, .name = tirx_as_function(check)->name);
    return tirx_make_evaluate(builder, tirx_make(builder, TIRX_CALL, &call));
}

static const tirx_node *put_back(tirx_site *site, const tirx_node *node)
{
    rejoining *state = site->data;
    tirx_builder *builder = site->builder;
    const tirx_function *kernel = kernel_of(state->module, tirx_as_evaluate(node)->value);
    if (!kernel)
        return node;
    tirx_call call = *tirx_as_call(tirx_as_evaluate(node)->value);
    tirx_node_map values = {0};
    tirx_pool stmts = {0}, scalars = {0};
    const tirx_function *copy = tirx_as_function(tirx_renew_definitions(builder, &kernel->base));
    for (size_t i = 0; copy && i < call.args.count; i++) {
        const tirx_node *param = copy->params.items[i], *arg = call.args.items[i];
        if (arg->kind == TIRX_VAR)
            tirx_node_map_put(&values, param, arg);
        else
            TIRX_PUSH(stmts, tirx_make_bind(builder, param, arg));
        if (tirx_is_a(param, TIRX_PRIM_VAR))
            TIRX_PUSH(scalars, arg->kind == TIRX_VAR ? arg : param);
    }
    call.args = (tirx_nodes){scalars.items, scalars.count};
    if (copy && kernel->preconditions.count)
        TIRX_PUSH(stmts, call_check(builder, state, kernel, call));
    TIRX_PUSH(stmts, copy ? tirx_substitute(builder, copy->body, &values) : NULL);
    node = builder->ctx->status ? NULL : tirx_make_seq(builder, (tirx_nodes){stmts.items, stmts.count});
    tirx_node_map_free(&values);
    free((void *)stmts.items);
    free((void *)scalars.items);
    return node;
}

static const tirx_node *keep(tirx_site *site, const tirx_node *node)
{
    (void)site;
    return node;
}

tirx_status verifier_rejoin(tirx_builder *builder, const tirx_node **function, const tirx_node **module)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_EVALUATE, put_back}, {TIRX_ANY_EXPR, keep}, {0}};
    rejoining state = {.module = *module};
    tirx_function joined = *tirx_as_function(*function);
    if (!*module || !joined.body)
        return TIRX_OK;
    joined.body = tirx_structural_mutate(
        builder, joined.body, &(tirx_mutator){callbacks, .options = {.data = &state, .every_occurrence = true}});
    if (joined.body && joined.body != tirx_as_function(*function)->body) {
        const tirx_node *entry = tirx_remake(builder, *function, &joined);
        tirx_nodes members = tirx_as_module(*module)->functions;
        tirx_pool functions = {0};
        TIRX_EACH (i, members)
            TIRX_PUSH(functions, members.items[i] == *function ? entry : members.items[i]);
        TIRX_EACH (i, state.checks.entries)
            TIRX_PUSH(functions, state.checks.entries.items[i].value);
        *function = entry;
        *module = tirx_make_module(builder, (tirx_nodes){functions.items, functions.count});
        free((void *)functions.items);
    }
    tirx_node_map_free(&state.checks);
    return builder->ctx->status;
}
