#include "call_graph.h"

#include "lower/passes.h"
#include "rebuild.h"
#include "tirx/op.h"

typedef struct {
    const tirx_node *module;
    tirx_node_map *reached;
} search;

static bool note_launch(const tirx_node *node, void *data)
{
    const search *s = data;
    if (!tirx_is_launch(node))
        return !node->type || node->kind == TIRX_FUNCTION;
    tirx_find_callees(s->module, tirx_as_region(node)->body, s->reached);
    return false;
}

void lower_find_device_functions(const tirx_node *module, tirx_node_map *reached)
{
    tirx_walk(module, note_launch, &(search){module, reached});
}

const tirx_node *lower_each_function(const tirx_pass_run *run, const tirx_node *module, lower_function_pass *rewrite)
{
    tirx_nodes members = tirx_as_module(module)->functions;
    tirx_node_map called = {0}, on_device = {0};
    tirx_pool functions = {0};
    tirx_find_direct_callees(module, module, &called);
    if (called.entries.count)
        lower_find_device_functions(module, &on_device);
    for (size_t i = 0; i < members.count && !run->builder->ctx->status; i++) {
        const tirx_node *member = members.items[i];
        const tirx_function *function = tirx_as_function(member);
        lower_callers callers = {tirx_find_attr(function->attrs, LOWER_SYMBOL) && !tirx_node_map_find(&called, member),
                                 tirx_node_map_find(&on_device, member)};
        TIRX_PUSH(functions, function->body ? rewrite(run, member, callers) : member);
    }
    tirx_node_map_free(&called);
    tirx_node_map_free(&on_device);
    return lower_take_module(run->builder, module, &functions);
}
