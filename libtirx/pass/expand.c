/* Replacing the operators of extensions by what they expand to. */
#include "tirx/expand.h"

#include "tirx/private/query.h"
#include "tirx/traverse.h"

#include <stdlib.h>

enum { MAX_DEPTH = 16 };

typedef struct {
    const tirx_expander *expander;
    int depth;
} expansion;

/* Whether a hook may repeat or drop the argument without changing what is checked. */
static bool is_inert(const tirx_node *arg)
{
    return arg->kind == TIRX_VAR || tirx_is_a(arg, TIRX_ANY_CONSTANT);
}

static const tirx_node *meaning_of(tirx_site *site, const tirx_call *call)
{
    const tirx_op_info *op = tirx_op_of(&call->base);
    const tirx_expander *expander = ((expansion *)site->data)->expander;
    tirx_builder *builder = site->builder;
    if (!op->expand)
        return expander->by_footprint(builder, call, expander->data);
    const tirx_node *expanded = op->expand(builder, call->args);
    if (expanded && tirx_same_tree(expanded->type, call->base.type))
        return expanded;
    tirx_fail(builder->ctx, TIRX_ERR_TYPE, tirx_span_of(&call->base), "`%s` does not expand to a value of its type",
              op->name);
    return NULL;
}

/* Each argument is evaluated once, before the call. */
static const tirx_node *with_named_arguments(tirx_site *site, const tirx_call *call)
{
    tirx_builder *builder = site->builder;
    tirx_pool names = {0};
    TIRX_EACH (i, call->args) {
        const tirx_node *arg = call->args.items[i];
        TIRX_PUSH(names, is_inert(arg) ? arg : tirx_make_var(builder, "argument", arg->type));
    }
    tirx_call named = *call;
    named.args = (tirx_nodes){names.items, names.count};
    const tirx_node *result = meaning_of(site, &named);
    for (size_t i = names.count; i--;)
        if (names.items[i] != call->args.items[i])
            result = tirx_make_let(builder, names.items[i], call->args.items[i], result);
    free((void *)names.items);
    return result;
}

static const tirx_node *expand_further(tirx_site *site, const tirx_node *original, const tirx_node *expanded)
{
    expansion *state = site->data;
    if (state->depth == MAX_DEPTH) {
        tirx_fail(site->builder->ctx, TIRX_ERR_LIMIT, tirx_span_of(original), "`%s` expands more than %d levels deep",
                  tirx_op_of(original)->name, MAX_DEPTH);
        return NULL;
    }
    state->depth++;
    expanded = tirx_mutate(site, expanded);
    state->depth--;
    return expanded;
}

static const tirx_node *expand_call(tirx_site *site, const tirx_node *node)
{
    node = tirx_mutate_children(site, node);
    const tirx_call *call = tirx_as_call(node);
    const tirx_op_info *op = tirx_op_of(node);
    if (!op || op->id != TIRX_OP_OTHER)
        return node;
    const tirx_expander *expander = ((expansion *)site->data)->expander;
    if (!op->expand && !(op->footprint && expander->by_footprint))
        return expander->otherwise ? expander->otherwise(site->builder, call, expander->data) : node;
    TIRX_EACH (i, call->args)
        if (!is_inert(call->args.items[i]) && tirx_dtype_of(call->args.items[i]).code == TIRX_VOID &&
            !tirx_is_a(call->args.items[i], TIRX_POINTER_EXPR))
            return node;
    return expand_further(site, node, with_named_arguments(site, call));
}

static const tirx_node *expand_region(tirx_site *site, const tirx_node *node)
{
    node = tirx_mutate_children(site, node);
    const tirx_op_info *op = tirx_op_of(node);
    return op && op->expand_region ? expand_further(site, node, op->expand_region(site->builder, tirx_as_region(node)))
                                   : node;
}

static bool is_extension(const tirx_node *node)
{
    return tirx_is_op(node, TIRX_OP_OTHER);
}

static bool uses_extensions(const tirx_node *root)
{
    return root && tirx_op_at(TIRX_OP_COUNT - 1) && tirx_any_node(root, is_extension);
}

/* A call that stands in several places is expanded at each, since an expansion defines variables. */
const tirx_node *tirx_expand_operators(tirx_builder *builder, const tirx_node *root, const tirx_expander *expander)
{
    static const tirx_mutate_callback callbacks[] = {{TIRX_CALL, expand_call}, {TIRX_REGION, expand_region}, {0}};
    static const tirx_expander plain = {0};
    expansion state = {.expander = expander ? expander : &plain};
    if (!uses_extensions(root))
        return root;
    return tirx_structural_mutate(builder, root,
                                  &(tirx_mutator){callbacks, .options = {.data = &state, .every_occurrence = true}});
}
