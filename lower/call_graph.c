#include "call_graph.h"

#include "tirx/op.h"

typedef struct {
    const tirx_node *module;
    tirx_node_map *reached;
} search;

/* Only what changes state can hold a call, so most expressions need no walk. */
static bool holds_no_call(const tirx_node *child, void *data)
{
    (void)data;
    return child->effect != TIRX_CHANGES_STATE;
}

static bool note_callee(const tirx_node *node, void *data)
{
    const search *s = data;
    const tirx_function *callee = tirx_callee_of(s->module, node);
    if (callee)
        tirx_node_map_put(s->reached, &callee->base, NULL);
    return !tirx_each_child(node, holds_no_call, NULL);
}

void lower_find_direct_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached)
{
    tirx_walk(root, note_callee, &(search){module, reached});
}

void lower_find_callees(const tirx_node *module, const tirx_node *root, tirx_node_map *reached)
{
    size_t next = reached->entries.count;
    lower_find_direct_callees(module, root, reached);
    for (; next < reached->entries.count; next++)
        lower_find_direct_callees(module, reached->entries.items[next].key, reached);
}

static bool note_launch(const tirx_node *node, void *data)
{
    const search *s = data;
    if (!tirx_is_launch(node))
        return !node->type || node->kind == TIRX_FUNCTION;
    lower_find_callees(s->module, tirx_as_region(node)->body, s->reached);
    return false;
}

void lower_find_device_functions(const tirx_node *module, tirx_node_map *reached)
{
    tirx_walk(module, note_launch, &(search){module, reached});
}
