/* Searching a program for a node. */
#include "tirx/op.h"
#include "tirx/private/query.h"

typedef struct {
    bool (*test)(const tirx_node *node); /* If it is NULL, `wanted` is looked for. */
    const tirx_node *wanted;
    bool only_statements, found;
} search;

static bool look_at(const tirx_node *node, void *data)
{
    search *s = data;
    if (s->found || (s->only_statements && !tirx_is_a(node, TIRX_ANY_STMT)))
        return false;
    s->found = s->test ? s->test(node) : node == s->wanted;
    return !s->found;
}

static bool finds(const tirx_node *root, search s)
{
    tirx_walk(root, look_at, &s);
    return s.found;
}

bool tirx_any_node(const tirx_node *root, bool (*test)(const tirx_node *node))
{
    return finds(root, (search){.test = test});
}

bool tirx_any_statement(const tirx_node *root, bool (*test)(const tirx_node *stmt))
{
    return finds(root, (search){.test = test, .only_statements = true});
}

bool tirx_mentions(const tirx_node *root, const tirx_node *wanted)
{
    return finds(root, (search){.wanted = wanted});
}

bool tirx_any_changes_state(tirx_nodes nodes)
{
    TIRX_EACH (i, nodes)
        if (nodes.items[i]->effect == TIRX_CHANGES_STATE)
            return true;
    return false;
}

static bool is_call_beyond_indices(const tirx_node *node)
{
    return node->kind == TIRX_CALL && (!tirx_op_of(node) || tirx_op_of(node)->role != TIRX_ROLE_INDEX);
}

bool tirx_calls_beyond_indices(const tirx_node *expr)
{
    return tirx_any_node(expr, is_call_beyond_indices);
}

bool tirx_has_lonely_extent(const tirx_function *function, const tirx_node *param)
{
    tirx_nodes shape = tirx_as_tensor_type(param->type)->shape;
    TIRX_EACH (axis, shape) {
        const tirx_node *symbol = shape.items[axis];
        bool is_lonely = symbol->kind == TIRX_VAR;
        for (size_t i = 0; is_lonely && i < function->params.count; i++)
            is_lonely = function->params.items[i] == param || !tirx_mentions(function->params.items[i]->type, symbol);
        for (size_t other = 0; is_lonely && other < shape.count; other++)
            is_lonely = other == axis || !tirx_mentions(shape.items[other], symbol);
        if (is_lonely && !tirx_mentions(&function->base, symbol))
            return true;
    }
    return false;
}
