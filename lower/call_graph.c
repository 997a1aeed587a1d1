#include "call_graph.h"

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
