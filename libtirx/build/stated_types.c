#include "stated_types.h"

#include "tirx/equal.h"

static bool have_types(tirx_nodes values, tirx_nodes types)
{
    for (size_t i = 0; values.count == types.count && i < values.count; i++)
        if (!tirx_same_tree(values.items[i]->type, types.items[i]))
            return false;
    return values.count == types.count;
}

bool tirx_has_its_own_type(const tirx_node *node)
{
    const tirx_func_type *signature = tirx_as_func_type(node->type);
    const tirx_tuple_type *tuple = tirx_as_tuple_type(node->type);
    switch (node->kind) {
    case TIRX_FLOAT_IMM:
    case TIRX_INT_IMM:
        return tirx_dtype_of(node).lanes == 1;
    case TIRX_STRING_IMM:
        return tirx_as_string_type(node->type);
    case TIRX_TENSOR_REGION:
        return tirx_as_tensor_region_type(node->type);
    case TIRX_TENSOR_LOAD:
    case TIRX_SHUFFLE:
        return tirx_as_prim_type(node->type);
    case TIRX_TUPLE:
        return tuple && have_types(tirx_as_tuple(node)->fields, tuple->fields);
    case TIRX_FUNCTION:
        return signature && have_types(tirx_as_function(node)->params, signature->arg_types) &&
               tirx_same_tree(tirx_as_function(node)->ret_type, signature->ret_type);
    case TIRX_OP:
    case TIRX_GLOBAL_VAR:
    case TIRX_DATA_TYPE_IMM:
        return !tuple && !tirx_as_prim_type(node->type) && !tirx_as_ptr_type(node->type) &&
               !tirx_as_tensor_type(node->type);
    default:
        return true;
    }
}
