/* Local and shared memory. */
#include "emitter.h"

#include "tirx/scope.h"
#include "tirx/target.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_BYTES = 1 << 30, LARGEST_ALIGNMENT = 1 << 15 };

static bool raise_alignment(const tirx_node *node, void *data)
{
    int64_t *alignment = data;
    const tirx_tensor_type *type = tirx_is_op(node, TIRX_OP_DECL_TENSOR) ? tirx_as_tensor_type(node->type) : NULL;
    if (type && strcmp(type->scope, "shared.dyn") == 0 && type->alignment > *alignment)
        *alignment = type->alignment;
    return node->kind == TIRX_FUNCTION || tirx_is_a(node, TIRX_ANY_STMT);
}

static const char *alignment_text(cuda_emitter *e, int64_t alignment, tirx_dtype lane)
{
    if (alignment > LARGEST_ALIGNMENT || alignment < 1 || (alignment & (alignment - 1)))
        cuda_refuse(e, "CUDA cannot align memory to %" PRId64 " bytes", alignment);
    return alignment > tirx_dtype_bytes(lane) ? cuda_format(e, "__align__(%" PRId64 ") ", alignment) : "";
}

/* Its start is aligned as its views say, which a proof relies on. All such arrays of one name in a file must agree, so
 * the name tells their alignment. */
static cuda_term dynamic_memory(cuda_emitter *e, const tirx_node *tensor, cuda_term pointer)
{
    int64_t alignment = tirx_as_tensor_type(tensor->type)->alignment;
    if (e->frame.has_dynamic_memory)
        cuda_refuse(e, "a kernel can have only one allocation in \"shared.dyn\": make the others views of it");
    e->frame.has_dynamic_memory = true;
    tirx_walk(&e->frame.function->base, raise_alignment, &alignment);
    const char *array = cuda_take_name(e, cuda_format(e, "dynamic_shared_%" PRId64, alignment));
    cuda_write(e, "extern __shared__ %suint8_t %s[];", alignment_text(e, alignment, TIRX_DTYPE(UINT, 8)), array);
    cuda_term bytes = {.text = array, .precedence = CUDA_PRIMARY, .pointee = "uint8_t", .storage = pointer.storage};
    return cuda_define(e, cuda_cast_pointer(e, bytes, pointer.pointee), pointer.text);
}

/* In units of its C++ type. */
static int64_t length_of(cuda_emitter *e, const tirx_node *tensor)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    const char *name = tirx_as_var(tensor)->name;
    if (type->shape.count != 1 || type->layout) {
        cuda_refuse(e, "the allocation of `%s` has not been flattened", name);
        return 1;
    }
    cuda_term extent = cuda_evaluate_as(e, type->shape.items[0], CUDA_LONG);
    if (!extent.is_constant)
        cuda_refuse(e, "the size of `%s` must be a constant: only \"shared.dyn\" can be sized at the launch", name);
    else if (extent.constant < 0 || extent.constant > LARGEST_BYTES / tirx_dtype_bytes(type->dtype))
        cuda_refuse(e, "a GPU has no room for the %" PRId64 " elements of `%s`", extent.constant, name);
    int64_t lanes = e->ctx->status ? 0 : extent.constant * type->dtype.lanes;
    return !lanes ? 1 : type->dtype.bits < 8 ? (lanes * type->dtype.bits + 7) / 8 : lanes;
}

static cuda_term static_memory(cuda_emitter *e, const tirx_node *tensor, cuda_term pointer)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    tirx_dtype lane = pointer.storage->lane;
    int64_t length = length_of(e, tensor), alignment = type->alignment;
    bool is_local = pointer.storage->is_local;
    e->frame.static_bytes += is_local ? 0 : length * tirx_dtype_bytes(lane);
    if (e->frame.static_bytes > TIRX_CUDA_MAX_STATIC_SHARED_BYTES)
        cuda_refuse(e, "`%s` brings static shared memory to %" PRId64 " bytes: beyond %d, it must be \"shared.dyn\"",
                    tirx_as_var(tensor)->name, e->frame.static_bytes, TIRX_CUDA_MAX_STATIC_SHARED_BYTES);
    /* No access needs more, and more would only grow the stack. */
    while (is_local && (alignment > CUDA_WIDEST_ACCESS || alignment > length * tirx_dtype_bytes(lane)))
        alignment /= 2;
    if (!is_local || length > 1) {
        cuda_write(e, "%s%s%s %s[%" PRId64 "];", is_local ? "" : "__shared__ ", alignment_text(e, alignment, lane),
                   pointer.pointee, pointer.text, length);
        return pointer;
    }
    cuda_write(e, "%s %s;", pointer.pointee, pointer.text);
    e->undefined = pointer.variable = pointer.text;
    pointer.text = cuda_format(e, "&%s", pointer.variable);
    pointer.precedence = CUDA_PREFIX;
    return pointer;
}

void cuda_allocate(cuda_emitter *e, const tirx_node *tensor)
{
    const tirx_tensor_type *type = tirx_as_tensor_type(tensor->type);
    const tirx_memory_scope *scope = tirx_find_memory_scope(type->scope);
    if (!scope || !scope->state_space || scope->shared_by == TIRX_SCOPE_KERNEL) {
        cuda_refuse(e, "device code cannot allocate `%s` in the scope \"%s\"", tirx_as_var(tensor)->name, type->scope);
        return;
    }
    cuda_storage *storage = TIRX_ARENA_NEW(&e->arena, cuda_storage, 1);
    *storage = (cuda_storage){.lane = cuda_lane_of(type->dtype), .is_local = scope->shared_by == TIRX_SCOPE_THREAD};
    cuda_term pointer = {.text = cuda_take_name(e, tirx_as_var(tensor)->name),
                         .precedence = CUDA_PRIMARY,
                         .stability = CUDA_FIXED,
                         .pointee = cuda_pointee(e, storage, storage->lane),
                         .storage = storage};
    pointer = scope->is_dynamic ? dynamic_memory(e, tensor, pointer) : static_memory(e, tensor, pointer);
    cuda_set_binding(e, tensor, cuda_scalar(e, pointer));
}
