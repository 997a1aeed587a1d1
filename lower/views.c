/* Which storage a tensor or a pointer leads into, and how its address is aligned. */
#include "views.h"

#include "query.h"
#include "tirx/private/operands.h"

enum { LARGEST_POWER = 1 << 30 };

static int64_t lowest_bit(tirx_wide bits)
{
    bits |= LARGEST_POWER;
    return (int64_t)(bits & -bits);
}

int64_t lower_power_dividing(sym_analyzer *analyzer, const tirx_node *amount)
{
    sym_modular modular = sym_modular_set(analyzer, amount);
    return lowest_bit(modular.coefficient | modular.base);
}

static void note(lower_views *views, const tirx_node *var, lower_origin origin)
{
    tirx_map_put(&views->origins, var, tirx_arena_copy(&views->arena, &origin, sizeof origin));
}

void lower_note_parameters(lower_views *views, const tirx_function *function)
{
    TIRX_EACH (i, function->params) {
        const tirx_node *param = function->params.items[i];
        const tirx_tensor_type *type = tirx_as_tensor_type(param->type);
        note(views, param, (lower_origin){param, type ? lowest_bit(type->alignment) : LOWER_POINTER_ALIGNMENT});
    }
}

lower_origin lower_origin_of(const lower_views *views, const tirx_node *var)
{
    const lower_origin *known = tirx_map_get(&views->origins, var);
    return known ? *known : (lower_origin){NULL, 1};
}

/* A power of two that divides the distance of `pointer` from what it is made from. */
static int64_t step_of(sym_analyzer *analyzer, const tirx_node *pointer)
{
    if (tirx_is_op(pointer, TIRX_OP_PTR_BYTE_OFFSET) || tirx_is_op(pointer, TIRX_OP_HANDLE_ADD_BYTE_OFFSET))
        return lower_power_dividing(analyzer, tirx_as_call(pointer)->args.items[1]);
    if (!tirx_is_op(pointer, TIRX_OP_ADDRESS_OF))
        return tirx_without_views(pointer) != pointer || tirx_is_op(pointer, TIRX_OP_REINTERPRET) ? LARGEST_POWER : 1;
    const tirx_tensor_load *element = tirx_as_tensor_load(tirx_as_call(pointer)->args.items[0]);
    const tirx_tensor_type *type = tirx_as_tensor_type(element->source->type);
    bool is_flat = element->indices.count == 1 && !type->layout;
    int64_t elements = is_flat ? lower_power_dividing(analyzer, element->indices.items[0]) : 1;
    return type->dtype.bits % 8 ? 1 : lowest_bit((tirx_wide)elements * tirx_dtype_bytes(type->dtype));
}

void lower_note_binding(lower_views *views, sym_analyzer *analyzer, const tirx_bind *bind)
{
    if (tirx_is_op(bind->value, TIRX_OP_ALLOC_TENSOR)) {
        note(views, bind->var, (lower_origin){bind->var, lowest_bit(tirx_as_tensor_type(bind->var->type)->alignment)});
        return;
    }
    const tirx_node *pointer = bind->value;
    int64_t steps = 0;
    for (; pointer && pointer->kind != TIRX_VAR; pointer = tirx_pointer_source(pointer))
        steps |= step_of(analyzer, pointer);
    lower_origin origin = lower_origin_of(views, pointer);
    if (pointer)
        note(views, bind->var, (lower_origin){origin.root, lowest_bit(origin.alignment | steps)});
}

void lower_views_free(lower_views *views)
{
    tirx_map_free(&views->origins);
    tirx_arena_free(&views->arena);
}
