/* Counting the uses of variables. */
#include "uses.h"

#include "engine.h"
#include "tirx/private/operands.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    lint *l;
    lint_uses *found;
    const tirx_node *passed; /* The child of the node at hand that is counted otherwise. */
    bool is_input;
} counter;

static lint_use *use_of(counter *c, const tirx_node *var)
{
    lint_use *use = tirx_map_get(&c->l->engine->uses, var);
    if (!use) {
        use = tirx_arena_copy(&c->l->arena, &(lint_use){var, .is_input = c->is_input}, sizeof *use);
        tirx_map_put(&c->l->engine->uses, var, use);
        TIRX_ARENA_PUSH(&c->l->arena, c->found->all, use);
    }
    return use;
}

static bool count_child(const tirx_node *child, void *data)
{
    counter *c = data;
    if (child == c->passed)
        c->passed = NULL;
    else if (child->kind == TIRX_VAR)
        use_of(c, child)->others++;
    return true;
}

static bool count_node(const tirx_node *node, void *data)
{
    counter *c = data;
    const tirx_tensor_load *load = tirx_as_tensor_load(node);
    const tirx_tensor_store *store = tirx_as_tensor_store(node);
    if (node->kind == TIRX_VAR || node->kind == TIRX_INT_IMM)
        return false;
    if (node->kind == TIRX_CALL && tirx_as_tensor_type(node->type))
        tirx_walk(node->type, count_node, c);
    const tirx_tensor_load *addressed =
        tirx_is_op(node, TIRX_OP_ADDRESS_OF) ? tirx_as_tensor_load(tirx_as_call(node)->args.items[0]) : NULL;
    if (addressed)
        use_of(c, addressed->source)->others++;
    c->passed = NULL;
    if (load)
        use_of(c, c->passed = load->source)->loads++;
    else if (store && !use_of(c, c->passed = store->dest)->stores++)
        use_of(c, store->dest)->first_store = node;
    else if (tirx_as_bind(node))
        use_of(c, c->passed = tirx_as_bind(node)->var)->bind = tirx_as_bind(node);
    tirx_each_child(node, count_child, c);
    return true;
}

static const void *count(lint *l, const tirx_function *function)
{
    counter c = {l, TIRX_ARENA_NEW(&l->arena, lint_uses, 1), .is_input = true};
    tirx_pool scalars = {0};
    tirx_scalar_inputs(function, &scalars);
    TIRX_EACH (i, function->params)
        use_of(&c, function->params.items[i]);
    TIRX_EACH (i, scalars)
        use_of(&c, scalars.items[i]);
    free((void *)scalars.items);
    c.is_input = false;
    tirx_walk(function->body, count_node, &c);
    return c.found;
}

const lint_uses *lint_uses_of(lint *l)
{
    return lint_analysis(l, count);
}

const lint_use *lint_use_of(lint *l, const tirx_node *var)
{
    lint_uses_of(l);
    return tirx_map_get(&l->engine->uses, var);
}

bool lint_is_authored(const lint *l, const tirx_node *node)
{
    tirx_span span = tirx_span_of(node);
    return span.line && !(l->entry->printed_name && strcmp(span.file, l->entry->printed_name) == 0);
}

bool lint_is_input(lint *l, const tirx_node *var)
{
    const lint_use *use = lint_use_of(l, var);
    return use && use->is_input;
}

const tirx_node *lint_root_of(lint *l, const tirx_node *expr)
{
    enum { MAX_STEPS = 64 };
    for (int step = 0; expr && step < MAX_STEPS; step++) {
        const lint_use *use = expr->kind == TIRX_VAR ? lint_use_of(l, expr) : NULL;
        if (use && (use->is_input || (use->bind && tirx_is_op(use->bind->value, TIRX_OP_ALLOC_TENSOR))))
            return expr;
        expr = !use ? tirx_pointer_source(expr) : use->bind ? use->bind->value : NULL;
    }
    return NULL;
}
