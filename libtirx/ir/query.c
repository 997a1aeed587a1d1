/* Small questions about built-in nodes. */
#include "tirx/private/query.h"
#include "internal.h"

#include <stdlib.h>
#include <string.h>

tirx_dtype tirx_dtype_of(const tirx_node *expr)
{
    const tirx_prim_type *type = expr ? tirx_as_prim_type(expr->type) : NULL;
    return type ? type->dtype : (tirx_dtype){0};
}

const tirx_node *tirx_find_attr(tirx_nodes attrs, const char *name)
{
    TIRX_EACH (i, attrs) {
        const tirx_attr *attr = tirx_as_attr(attrs.items[i]);
        if (attr && strcmp(attr->name, name) == 0)
            return attr->value;
    }
    return NULL;
}

const tirx_function *tirx_callee_of(const tirx_node *module, const tirx_node *node)
{
    const tirx_global_var *name = tirx_as_call(node) ? tirx_as_global_var(tirx_as_call(node)->op) : NULL;
    return name ? tirx_find_function(module, name->name) : NULL;
}

bool tirx_is_launch(const tirx_node *node)
{
    return tirx_is_op(node, TIRX_OP_DEVICE_ENTRY) || tirx_is_op(node, TIRX_OP_LAUNCH_THREAD);
}

static bool add_scalar(const tirx_node *node, void *data)
{
    tirx_pool *vars = data;
    if (node->kind != TIRX_VAR || !tirx_as_prim_type(node->type))
        return true;
    TIRX_EACH (i, *vars)
        if (vars->items[i] == node)
            return true;
    TIRX_PUSH(*vars, node);
    return true;
}

void tirx_scalar_inputs(const tirx_function *function, tirx_pool *vars)
{
    TIRX_EACH (i, function->params) {
        add_scalar(function->params.items[i], vars);
        tirx_walk(function->params.items[i]->type, add_scalar, vars);
    }
}

tirx_span tirx_span_of(const tirx_node *node)
{
    if (node && tirx_info_of(node)->category != TIRX_IS_LOCATION)
        node = node->loc;
    while (tirx_as_call_site_loc(node))
        node = tirx_as_call_site_loc(node)->callee;
    const tirx_source_loc *loc = tirx_as_source_loc(node);
    /* It is also asked where a location that failed its own check is. */
    if (!loc || !tirx_as_string_imm(loc->file))
        return (tirx_span){0};
    return (tirx_span){tirx_as_string_imm(loc->file)->value, (int)loc->line, (int)loc->column, (int)loc->end_line,
                       (int)loc->end_column};
}

const char *tirx_name_in_list(const tirx_node *item)
{
    return tirx_as_attr(item) ? tirx_as_attr(item)->name : tirx_as_function(item) ? tirx_as_function(item)->name : "";
}

static int by_name(const void *a, const void *b)
{
    return strcmp(tirx_name_in_list(*(const tirx_node *const *)a), tirx_name_in_list(*(const tirx_node *const *)b));
}

const tirx_node **tirx_sorted_by_name(tirx_nodes list)
{
    const tirx_node **sorted = tirx_alloc(list.count, sizeof *sorted);
    TIRX_EACH (i, list)
        sorted[i] = list.items[i];
    qsort((void *)sorted, list.count, sizeof *sorted, by_name);
    return sorted;
}

int64_t tirx_kernel_attribute(const tirx_region *entry, const char *name)
{
    const tirx_tuple *pairs = tirx_as_tuple(tirx_find_attr(entry->attrs, "cuda.kernel_attrs"));
    for (size_t i = 0; pairs && i < pairs->fields.count; i++) {
        const tirx_tuple *pair = tirx_as_tuple(pairs->fields.items[i]);
        const tirx_string_imm *key = pair && pair->fields.count == 2 ? tirx_as_string_imm(pair->fields.items[0]) : NULL;
        if (key && strcmp(key->value, name) == 0 && tirx_as_int_imm(pair->fields.items[1]))
            return tirx_as_int_imm(pair->fields.items[1])->value;
    }
    return 0;
}
