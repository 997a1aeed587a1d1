/* Where dynamic shared memory starts. */
#include "alignment.h"

#include "tirx/op.h"
#include "tirx/private/calls.h"
#include "tirx/reflect.h"

#include <string.h>

/* The driver reserves this much at the start of a block's shared memory, and static allocations come next. */
enum { RESERVED_BYTES = 1024 };

typedef struct {
    int64_t declared;
    bool has_static;
} allocations;

static bool note_declaration(const tirx_node *node, void *data)
{
    allocations *found = data;
    bool allocates = tirx_is_op(node, TIRX_OP_ALLOC_TENSOR);
    const tirx_tensor_type *type =
        allocates || tirx_is_op(node, TIRX_OP_DECL_TENSOR) ? tirx_as_tensor_type(node->type) : NULL;
    found->has_static |= type && allocates && strcmp(type->scope, "shared") == 0;
    if (type && strcmp(type->scope, "shared.dyn") == 0 && type->alignment > found->declared)
        found->declared = type->alignment;
    return true;
}

int64_t verifier_dynamic_alignment(const tirx_node *function, const tirx_node *module, int64_t own)
{
    allocations found = {own, false};
    const tirx_node *code = tirx_module_for(module, function);
    tirx_walk(function, note_declaration, &found);
    if (code)
        tirx_walk(code, note_declaration, &found);
    tirx_release(code);
    return found.has_static || RESERVED_BYTES % found.declared ? own : found.declared;
}
