/* A solver's model as an input for the interpreter. */
#include "check.h"

#include <stdlib.h>
#include <string.h>

enum { FEW_BLOCKS = 32, FEW_ITERATIONS = 4096, MAX_CELLS = 64 };

#define QUIET_NAN_32 UINT64_C(0x7FC00000)
#define QUIET_NAN_64 UINT64_C(0x7FF8000000000000)

/* The nearest float16 above a float32, both without their signs. */
static uint64_t to_half(uint64_t single)
{
    enum { DROPPED_BITS = 13, REBIAS = (127 - 15) << 10, HALF_INFINITY = 0x7C00 };
    uint64_t rounded = (single + (1 << DROPPED_BITS) - 1) >> DROPPED_BITS;
    if (rounded <= REBIAS)
        return single != 0;
    return rounded - REBIAS < HALF_INFINITY ? rounded - REBIAS : HALF_INFINITY;
}

/* The bits of a value. False for a float of a type that keys do not spell out. */
static bool bits_of(sym_int value, tirx_dtype dtype, uint64_t *bits)
{
    *bits = (uint64_t)value;
    if (!tirx_dtype_is_float(dtype))
        return true;
    uint64_t sign = UINT64_C(1) << (dtype.bits - 1);
    uint64_t magnitude = (uint64_t)(value < 0 ? -value - 1 : value);
    if (value > pv_float_limit(dtype))
        /* The NaN that `nan` spells. */
        magnitude = dtype.bits == 64 ? QUIET_NAN_64 : dtype.bits == 32 ? QUIET_NAN_32 : sign - 1;
    else if (dtype.bits == 16)
        magnitude = dtype.code == TIRX_BFLOAT ? (magnitude + 0xFFFF) >> 16 : to_half(magnitude);
    *bits = magnitude | (value < 0 ? sign : 0);
    return dtype.bits >= 16;
}

/* The byte offset of the element that `application` of a parameter's contents reads, or -1. */
static sym_int offset_of(const sym_model *model, sym_ref application, const pv_root *root)
{
    if (application->func != root->initial)
        return sym_evaluate(model, application->args[application->count - 1]);
    const pv_view *view = root->view;
    sym_int element = 0;
    for (size_t axis = 0; axis < view->rank; axis++) {
        sym_int index = sym_evaluate(model, application->args[axis]);
        /* The shape of a raw pointer says nothing, and the caller holds the offset to the storage. */
        bool is_bounded = view->shape[axis] && (view->rank > 1 || view->has_layout);
        sym_int extent = is_bounded ? sym_evaluate(model, view->shape[axis]) : INT32_MAX;
        if (index < 0 || index >= extent || view->swizzle.length ||
            (view->has_layout && view->digit_count != view->rank))
            return -1;
        element =
            view->has_layout ? element + index * sym_evaluate(model, view->strides[axis]) : element * extent + index;
    }
    return element * root->element_bytes;
}

static void add_cells(const sym_model *model, size_t max_cells, tirx_input *input)
{
    sym_list applications = sym_model_applications(model);
    for (size_t i = 0; i < applications.count && input->cells.count < max_cells; i++) {
        const pv_contents *contents = pv_contents_of(applications.items[i]);
        if (!contents || !contents->root->is_param)
            continue;
        const pv_root *root = contents->root;
        sym_int offset = offset_of(model, applications.items[i], root);
        tirx_input_cell cell = {root->var, (int64_t)offset, tirx_dtype_bytes(contents->dtype), 0};
        bool is_new =
            offset >= 0 && offset + cell.bytes <= (root->bytes ? sym_evaluate(model, root->bytes) : INT64_MAX);
        TIRX_EACH (j, input->cells)
            is_new &= input->cells.items[j].param != cell.param || input->cells.items[j].offset != cell.offset;
        if (is_new && bits_of(sym_evaluate(model, applications.items[i]), contents->dtype, &cell.bits))
            TIRX_PUSH(input->cells, cell);
    }
}

static void add_iteration(tirx_input *input, const pv_loop *loop, sym_int iteration)
{
    TIRX_PUSH(input->iterations, (tirx_input_iteration){tirx_span_of(loop->node).line, (int64_t)iteration});
}

/* Names the block and the iterations of one end of the fault, where running everything before them would be slow. */
static void add_focus(sym_ctx *ctx, const sym_model *model, const pv_place *place, const pv_instance *at,
                      bool all_loops, tirx_input *input)
{
    const pv_launch *launch = place->launch;
    tirx_input_block block = {launch ? launch->index : -1, {0}};
    sym_int blocks = 1;
    for (int axis = 0; launch && axis < 3; axis++) {
        block.index[axis] = (int64_t)sym_evaluate(model, pv_at(ctx, at, launch->block[axis]));
        blocks *= sym_evaluate(model, launch->grid_dim[axis]);
    }
    bool is_new = block.launch >= 0 && (blocks > FEW_BLOCKS || (all_loops && blocks > 1));
    TIRX_EACH (i, input->blocks)
        is_new &= memcmp(input->blocks.items[i].index, block.index, sizeof block.index) != 0;
    if (is_new)
        TIRX_PUSH(input->blocks, block);
    for (const pv_loop *loop = place->loop; loop; loop = loop->parent) {
        sym_int iteration = sym_evaluate(model, pv_at(ctx, at, loop->counter));
        if (all_loops ? loop->counter->high > FEW_BLOCKS : iteration > FEW_ITERATIONS)
            add_iteration(input, loop, iteration);
    }
}

tirx_input pv_whole_input_of(const pv_model *events, const sym_model *model, size_t max_cells)
{
    tirx_input input = {0};
    TIRX_EACH (i, events->inputs) {
        uint64_t bits = 0;
        const pv_input *scalar = &events->inputs.items[i];
        if (bits_of(sym_evaluate(model, scalar->term), tirx_dtype_of(scalar->var), &bits))
            TIRX_PUSH(input.scalars, (tirx_input_scalar){scalar->var, (int64_t)bits});
    }
    TIRX_EACH (i, events->roots)
        if (sym_evaluate(model, events->roots.items[i]->is_null))
            TIRX_PUSH(input.null_params, events->roots.items[i]->var);
    add_cells(model, max_cells, &input);
    return input;
}

tirx_input pv_input_of(const pv_model *events, const pv_suspect *suspect, const sym_model *model, bool all_loops)
{
    tirx_input input = pv_whole_input_of(events, model, MAX_CELLS);
    add_focus(events->ctx, model, suspect->place, NULL, all_loops, &input);
    if (suspect->other)
        add_focus(events->ctx, model, suspect->other, suspect->other_at, all_loops, &input);
    for (size_t i = 0; all_loops && i < events->loops.count; i++)
        if (events->loops.items[i]->counter->high > FEW_ITERATIONS)
            add_iteration(&input, events->loops.items[i], 0);
    return input;
}

void pv_spread_cells(tirx_input *input)
{
    for (size_t i = 0, count = input->cells.count; i < count; i++) {
        tirx_input_cell cell = input->cells.items[i];
        const tirx_tensor_type *type = tirx_as_tensor_type(cell.param->type);
        bool is_first = type && type->dtype.bits == 8 * cell.bytes && cell.bits;
        for (size_t j = count; j < input->cells.count; j++)
            is_first &= input->cells.items[j].param != cell.param;
        cell.offset = TIRX_EVERY_ELEMENT;
        if (is_first)
            TIRX_PUSH(input->cells, cell);
    }
}
