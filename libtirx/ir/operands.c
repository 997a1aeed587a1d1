#include "tirx/private/operands.h"

const tirx_node *tirx_pointer_source(const tirx_node *pointer)
{
    const tirx_call *call = tirx_op_of(pointer) ? tirx_as_call(pointer) : NULL;
    switch (call ? tirx_op_of(pointer)->id : TIRX_OP_OTHER) {
    case TIRX_OP_DECL_TENSOR:
    case TIRX_OP_TENSOR_DATA_PTR:
    case TIRX_OP_PTR_BYTE_OFFSET:
    case TIRX_OP_HANDLE_ADD_BYTE_OFFSET:
        return call->args.items[0];
    case TIRX_OP_ADDRESS_OF:
        return tirx_as_tensor_load(call->args.items[0])->source;
    case TIRX_OP_REINTERPRET:
        return tirx_as_ptr_type(call->args.items[0]->type) ? call->args.items[0] : NULL;
    default:
        return NULL;
    }
}

const tirx_node *tirx_without_views(const tirx_node *pointer)
{
    while (tirx_is_op(pointer, TIRX_OP_DECL_TENSOR) || tirx_is_op(pointer, TIRX_OP_TENSOR_DATA_PTR))
        pointer = tirx_pointer_source(pointer);
    return pointer;
}

const char *tirx_extent_field(bool of_block, int axis)
{
    static const char *const names[2][3] = {{"grid.x", "grid.y", "grid.z"}, {"block.x", "block.y", "block.z"}};
    return names[of_block][axis];
}
