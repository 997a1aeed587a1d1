#include "rebuild.h"

#include <stdlib.h>

const tirx_node *lower_refuse(tirx_builder *builder, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tirx_vfail(builder->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(builder->loc), format, args);
    va_end(args);
    return NULL;
}

const tirx_node *lower_take_seq(tirx_builder *builder, tirx_pool *stmts)
{
    const tirx_node *seq = builder->ctx->status ? NULL : tirx_make_seq(builder, lower_listed(*stmts));
    free((void *)stmts->items);
    *stmts = (tirx_pool){0};
    return seq;
}

const tirx_node *lower_bind_new(tirx_builder *builder, tirx_pool *stmts, const char *name, const tirx_node *value)
{
    const tirx_node *var = value ? tirx_make_var(builder, name, value->type) : NULL;
    TIRX_PUSH(*stmts, tirx_make_bind(builder, var, value));
    return var;
}

const tirx_node *lower_view(tirx_builder *builder, const tirx_node *storage, const tirx_node *type)
{
    if (storage && tirx_as_tensor_type(storage->type))
        storage = tirx_make_call(builder, TIRX_OP_TENSOR_DATA_PTR, TIRX_LIST(storage), NULL);
    if (!storage || !type)
        return NULL;
    return TIRX_MAKE(builder, CALL, call, .base.type = type, .op = tirx_make_op(builder, TIRX_OP_DECL_TENSOR),
                     .args = TIRX_LIST(storage), .ty_args = TIRX_LIST(type));
}

bool lower_is_flat(const tirx_tensor_type *type)
{
    return type->shape.count == 1 && !type->layout;
}

const tirx_node *lower_flat_type(tirx_builder *builder, const tirx_tensor_type *type, const tirx_node *extent)
{
    tirx_tensor_type flat = *type;
    flat.shape = (tirx_nodes){&extent, 1};
    flat.layout = NULL;
    return extent ? tirx_make(builder, TIRX_TENSOR_TYPE, &flat) : NULL;
}

const tirx_node *lower_unbounded(tirx_builder *builder, const tirx_node *extent)
{
    tirx_dtype dtype = tirx_dtype_of(extent);
    bool is_narrow = dtype.bits < 32 || tirx_dtype_equal(dtype, TIRX_DTYPE(INT, 32));
    return extent ? tirx_make_index(builder, is_narrow ? INT32_MAX : INT64_MAX) : NULL;
}

const tirx_node *lower_take_module(tirx_builder *builder, const tirx_node *module, tirx_pool *functions)
{
    tirx_module changed = *tirx_as_module(module);
    bool is_same = changed.functions.count == functions->count;
    for (size_t i = 0; is_same && i < functions->count; i++)
        is_same = changed.functions.items[i] == functions->items[i];
    changed.functions = lower_listed(*functions);
    module = builder->ctx->status ? NULL : is_same ? module : tirx_make(builder, TIRX_MODULE, &changed);
    free((void *)functions->items);
    *functions = (tirx_pool){0};
    return module;
}

void lower_note_definitions(const tirx_node *node, tirx_map *defined)
{
    for (const tirx_field *field = tirx_kind_info_of(node->kind)->fields; field->name; field++) {
        bool defines = field->traits & (TIRX_DEFINES | TIRX_DEFINES_BY_PATTERN);
        tirx_nodes vars = defines ? tirx_field_nodes(node, field) : (tirx_nodes){0};
        TIRX_EACH (i, vars)
            tirx_map_put(defined, vars.items[i], node);
    }
}

static bool note_definitions(const tirx_node *node, void *defined)
{
    lower_note_definitions(node, defined);
    if (tirx_as_call(node) && tirx_as_tensor_type(node->type))
        tirx_walk(node->type, note_definitions, defined);
    return true;
}

void lower_find_definitions(const tirx_node *root, tirx_map *defined)
{
    tirx_walk(root, note_definitions, defined);
}

const tirx_node *lower_with_body(tirx_builder *builder, const tirx_node *function, const tirx_node *body)
{
    tirx_function changed = *tirx_as_function(function);
    if (!body || body == changed.body)
        return body ? function : NULL;
    changed.body = body;
    return tirx_remake(builder, function, &changed);
}

const tirx_node *lower_new_allocation(tirx_builder *builder, tirx_pool *stmts, const char *name, const tirx_node *type)
{
    const tirx_node *op = tirx_make_op(builder, TIRX_OP_ALLOC_TENSOR);
    return lower_bind_new(builder, stmts, name,
                          TIRX_MAKE(builder, CALL, call, .base.type = type, .op = op, .ty_args = TIRX_LIST(type)));
}

const tirx_node *lower_new_scalar(tirx_builder *builder, tirx_pool *stmts, const char *name, tirx_dtype dtype)
{
    const tirx_node *type = tirx_make_tensor_type(builder, dtype, TIRX_LIST(tirx_make_index(builder, 1)), "local");
    return lower_new_allocation(builder, stmts, name, type);
}

const tirx_node *lower_keep(tirx_site *site, const tirx_node *node)
{
    (void)site;
    return node;
}
