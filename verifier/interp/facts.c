/* Taking in the preconditions on a parameter's elements and extent, and checking the input against them. */
#include "facts.h"
#include "verifier/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int by_position(const void *a, const void *b)
{
    int64_t left = ((const given_element *)a)->position;
    int64_t right = ((const given_element *)b)->position;
    return (left > right) - (left < right);
}

static int by_number(const void *a, const void *b)
{
    return (*(const real *)a > *(const real *)b) - (*(const real *)a < *(const real *)b);
}

static void add_given(machine *m, const root *parameter, tirx_dtype dtype, int64_t position)
{
    int size = tirx_dtype_bytes(dtype);
    uint8_t bytes[8] = {0};
    uint64_t bits = 0;
    interp_overlay_cells(m, parameter, position * size, size, bytes);
    for (int byte = 0; byte < size; byte++)
        bits |= (uint64_t)bytes[byte] << 8 * byte;
    TIRX_ARENA_PUSH(&m->arena, parameter->facts->given,
                    (given_element){position, real_of(dtype, interp_wrap(dtype, bits))});
}

static void gather_given(machine *m, const root *parameter, tirx_dtype dtype)
{
    struct facts *known = parameter->facts;
    int size = tirx_dtype_bytes(dtype);
    TIRX_EACH (i, m->input->cells) {
        tirx_input_cell cell = m->input->cells.items[i];
        if (cell.param != parameter->storage->var || cell.offset < 0)
            continue;
        for (int64_t at = cell.offset / size; at < known->count && at * size - cell.offset < cell.bytes; at++)
            add_given(m, parameter, dtype, at);
    }
    if (!known->given.count)
        return;
    qsort(known->given.items, known->given.count, sizeof(given_element), by_position);
    known->taken = TIRX_ARENA_NEW(&m->arena, real, known->given.count);
    size_t kept = 0;
    TIRX_EACH (i, known->given) {
        if (kept && known->given.items[kept - 1].position == known->given.items[i].position)
            continue;
        known->taken[kept] = known->given.items[i].number;
        known->given.items[kept++] = known->given.items[i];
    }
    known->given.count = kept;
    qsort(known->taken, kept, sizeof(real), by_number);
}

static bool given_conform(const struct facts *known)
{
    TIRX_EACH (i, known->given) {
        given_element here = known->given.items[i];
        /* Where the elements rise strictly, those in between need room. */
        real slope = known->is_distinct && known->is_sorted ? 1 : 0;
        int64_t column = here.position % known->row;
        if (!(here.number - slope * (real)column >= known->low &&
              here.number + slope * (real)(known->row - 1 - column) < known->high))
            return false;
        if (!i)
            continue;
        given_element before = known->given.items[i - 1];
        bool shares_row = before.position / known->row == here.position / known->row;
        if (known->is_sorted && shares_row &&
            here.number < before.number + slope * (real)(here.position - before.position))
            return false;
        if (known->is_distinct && known->taken[i] == known->taken[i - 1])
            return false;
    }
    return true;
}

static void find_integers(struct facts *known, tirx_dtype dtype)
{
    wide_int lowest = 0;
    wide_int highest = 1;
    if (tirx_dtype_is_float(dtype)) {
        while (real_of(dtype, interp_encode(dtype, (double)(2 * highest + 1))) == (real)(2 * highest + 1))
            highest = 2 * highest + 1;
        lowest = -highest;
    } else {
        lowest = interp_lowest(dtype);
        highest = interp_highest(dtype);
        known->low = fmaxl(known->low, (real)lowest);
        known->high = fminl(known->high, (real)highest + 1);
    }
    known->first = (wide_int)fminl(fmaxl(ceill(known->low), (real)lowest), (real)highest + 1);
    known->after = (wide_int)fminl(fmaxl(ceill(known->high), (real)lowest), (real)highest + 1);
}

static bool can_generate(const struct facts *known, const view *tensor, tirx_dtype dtype)
{
    if (known->is_sorted && tensor->has_layout)
        return false;
    if (known->is_distinct && known->is_sorted && known->given.count)
        return known->row >= known->count && !tirx_dtype_is_float(dtype);
    if (known->is_distinct)
        return known->count <= known->after - known->first;
    if (known->first < known->after)
        return true;
    real middle = real_of(dtype, interp_encode(dtype, (double)((known->low + known->high) / 2)));
    return middle >= known->low && middle < known->high;
}

static void settle_facts(machine *m, root *parameter)
{
    struct facts *known = parameter->facts;
    const view *tensor = parameter->storage->view;
    tirx_dtype dtype = interp_element_of(parameter->storage);
    find_integers(known, dtype);
    known->count = parameter->size / tirx_dtype_bytes(dtype);
    if (parameter->size == UNBOUNDED && known->is_distinct)
        known->count = (int64_t)clamp(known->after - known->first, 0, TIRX_DEFAULT_MAX_ELEMENTS);
    known->row = known->count;
    if (tensor->shape.count > 1)
        known->row = (int64_t)m->host.regs[tensor->shape.items[tensor->shape.count - 1]].bits;
    if (!known->count || known->row <= 0) {
        known->count = 0;
        return;
    }
    parameter->generation++;
    gather_given(m, parameter, dtype);
    bool lacks_room = !tirx_dtype_is_float(dtype) && !tensor->has_layout &&
                      known->after - known->first < (known->is_distinct ? known->count : 1);
    if (!(known->low < known->high) || lacks_room || !given_conform(known))
        interp_stop(m, TIRX_RUN_REJECTED, known->node, "the input breaks the preconditions on the elements of `%s`",
                    tensor->name);
    else if (!can_generate(known, tensor, dtype))
        interp_stop(m, TIRX_RUN_UNSUPPORTED, known->node, "cannot make up elements of `%s` that meet its preconditions",
                    tensor->name);
}

static void state_extent(machine *m, const instruction *at, root *parameter, real count)
{
    tirx_dtype element = parameter->storage->view->dtype;
    int64_t bytes = interp_multiply_add((int64_t)fminl(fmaxl(count, 0), (real)UNBOUNDED),
                                        element.code == TIRX_VOID ? 1 : tirx_dtype_bytes(element), 0);
    if (parameter->storage->raw && (parameter->size == UNBOUNDED || bytes > parameter->size))
        parameter->size = bytes;
    else if (bytes > parameter->size)
        interp_stop(m, TIRX_RUN_REJECTED, at->node, "the input breaks the precondition `%s`",
                    tirx_as_precondition(at->node)->text);
}

static void impose_extents(machine *m, const int64_t *extents)
{
    TIRX_EACH (i, m->program->function->params) {
        root *parameter = interp_parameter_root(m, i);
        if (!parameter || !parameter->storage->raw || extents[i] < 0)
            continue;
        if (parameter->size != UNBOUNDED && parameter->size > extents[i])
            interp_stop(m, TIRX_RUN_REJECTED, parameter->storage->var,
                        "the input has only %" PRId64 " of the %" PRId64 " bytes that a precondition on `%s` asks for",
                        extents[i], parameter->size, parameter->storage->view->name);
        else if (parameter->size == UNBOUNDED)
            parameter->size = extents[i];
    }
}

void interp_add_fact(machine *m, const instruction *at)
{
    if (at->variant == TIRX_OP_OTHER) { /* The last fact has been stated. */
        for (size_t id = 1; id < m->roots.count; id++)
            if (m->roots.items[id]->facts)
                settle_facts(m, m->roots.items[id]);
        if (m->setting && m->setting->extents)
            impose_extents(m, m->setting->extents);
        return;
    }
    root *parameter = m->roots.items[m->host.roots[at->storage->index]];
    value a = m->host.regs[at->a];
    value b = m->host.regs[at->b];
    if (a.taint || b.taint)
        interp_stop(m, TIRX_RUN_UNSUPPORTED, at->node, "cannot compute the bounds in this precondition");
    if (at->variant == TIRX_OP_PRE_EXTENT)
        state_extent(m, at, parameter, real_of(at->from, a.bits));
    if (at->variant == TIRX_OP_PRE_EXTENT || at->variant == TIRX_OP_PRE_TENSOR_MAP)
        return;
    if (!parameter->facts) {
        parameter->facts = TIRX_ARENA_NEW(&m->arena, struct facts, 1);
        *parameter->facts = (struct facts){.node = at->node, .low = -INFINITY, .high = INFINITY};
    }
    struct facts *known = parameter->facts;
    known->is_distinct |= at->variant == TIRX_OP_PRE_DISTINCT;
    known->is_sorted |= at->variant == TIRX_OP_PRE_SORTED;
    if (at->variant == TIRX_OP_PRE_IN_RANGE) {
        known->low = fmaxl(known->low, real_of(at->from, a.bits));
        known->high = fminl(known->high, real_of(at->dtype, b.bits));
    }
}
