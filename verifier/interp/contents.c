/* The final contents of a parameter. */
#include "machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LIMIT = 1 << 16 };

const storage *interp_find_parameter(const program *code, const char *name)
{
    TIRX_EACH (i, code->storages) {
        const storage *candidate = code->storages.items[i];
        if (candidate->kind == STORAGE_PARAMETER && strcmp(candidate->view->name, name) == 0)
            return candidate;
    }
    return NULL;
}

root *interp_parameter_root(const machine *m, size_t position)
{
    const tirx_node *var = m->program->function->params.items[position];
    TIRX_EACH (i, m->program->storages) {
        const storage *candidate = m->program->storages.items[i];
        if (candidate->kind == STORAGE_PARAMETER && candidate->var == var)
            return m->roots.items[m->host.roots[candidate->index]];
    }
    return NULL;
}

/* A tensor that is never indexed counts as a raw pointer, but is shown in its shape if the run kept to that. */
static bool has_shape(const machine *m, const root *parameter)
{
    const storage *source = parameter->storage;
    if (!source->raw || source->element.bits % 8)
        return source->element.bits % 8 == 0;
    int64_t bytes = tirx_as_tensor_type(source->var->type) ? interp_span_of(m->host.regs, source->view) : 0;
    return parameter->size == UNBOUNDED && bytes > 0 && bytes != UNBOUNDED && bytes >= parameter->reach;
}

/* The axes to print: the lanes of a vector element are one more, and a raw pointer has only one. */
typedef TIRX_VEC(int64_t) extents;

static void find_extents(machine *m, const root *parameter, tirx_dtype lane, extents *axes)
{
    const storage *source = parameter->storage;
    if (!has_shape(m, parameter)) {
        int64_t bytes = parameter->size == UNBOUNDED ? parameter->reach : parameter->size;
        TIRX_ARENA_PUSH(&m->arena, *axes, bytes / tirx_dtype_bytes(lane));
        return;
    }
    TIRX_EACH (i, source->view->shape)
        TIRX_ARENA_PUSH(&m->arena, *axes, (int64_t)m->host.regs[source->view->shape.items[i]].bits);
    if (source->element.lanes > 1 || !axes->count)
        TIRX_ARENA_PUSH(&m->arena, *axes, source->element.lanes);
}

static value read_lane(machine *m, root *parameter, tirx_dtype lane, int64_t flat)
{
    const storage *source = parameter->storage;
    int size = tirx_dtype_bytes(lane);
    if (has_shape(m, parameter)) {
        int lanes = source->element.lanes;
        flat = interp_multiply_add(interp_lay_out(m->host.regs, source->view, flat / lanes), lanes, flat % lanes);
    }
    if (flat < 0 || flat >= parameter->size / size)
        return (value){.taint = TAINT_UNKNOWN};
    value held = interp_read(m, (place){parameter, flat * size}, size, 0);
    held.bits = interp_wrap(lane, held.bits);
    return held;
}

/* How many axes, from the last, start anew at `flat`. */
static size_t axes_starting(const extents *axes, int64_t flat)
{
    size_t count = 0;
    for (; count < axes->count && flat % axes->items[axes->count - 1 - count] == 0; count++)
        flat /= axes->items[axes->count - 1 - count];
    return count;
}

static void repeat(tirx_text *text, const char *bracket, size_t count)
{
    while (count--)
        tirx_text_append(text, bracket, 1);
}

static void add_lane(tirx_contents *contents, int64_t flat, tirx_dtype lane, value held, tirx_text *text)
{
    const tirx_dtype exact = TIRX_DTYPE(FLOAT, 64);
    bool is_unknown = held.taint & TAINT_UNKNOWN;
    contents->values[flat] = is_unknown ? NAN : interp_decode(exact, interp_convert(lane, exact, held.bits));
    if (is_unknown)
        tirx_text_printf(text, "?");
    else
        interp_print_number(text, lane, held.bits);
}

static void read_return_value(const machine *m, tirx_contents *contents, tirx_arena *arena)
{
    const instruction *at = interp_code(m, m->host.position);
    bool has_returned = m->host.state == THREAD_EXITED && at->dtype.code != TIRX_VOID;
    tirx_text text = {0};
    contents->count = contents->total = has_returned ? at->dtype.lanes : 0;
    contents->values = TIRX_ARENA_NEW(arena, double, (size_t)contents->count);
    tirx_text_printf(&text, RETURN_VALUE " = %s", contents->count != 1 ? "[" : "");
    for (int lane = 0; lane < contents->count; lane++) {
        tirx_text_printf(&text, "%s", lane ? ", " : "");
        add_lane(contents, lane, tirx_dtype_with_lanes(at->dtype, 1), m->host.regs[at->a + lane], &text);
    }
    repeat(&text, "]", contents->count != 1);
    contents->text = tirx_text_finish(&text, arena);
}

void interp_read_contents(machine *m, tirx_contents *contents, tirx_arena *arena)
{
    const storage *source = interp_find_parameter(m->program, contents->name);
    if (!source) {
        read_return_value(m, contents, arena);
        return;
    }
    root *parameter = m->roots.items[m->host.roots[source->index]];
    tirx_dtype lane = interp_element_of(source);
    extents axes = {0};
    contents->total = parameter && !parameter->is_null;
    if (contents->total)
        find_extents(m, parameter, lane, &axes);
    TIRX_EACH (i, axes)
        contents->total = interp_multiply_add(contents->total, axes.items[i], 0);
    int64_t limit = contents->limit > 0 ? contents->limit : DEFAULT_LIMIT;
    contents->count = contents->total < limit ? contents->total : limit;
    contents->values = TIRX_ARENA_NEW(arena, double, (size_t)contents->count);
    tirx_text text = {0};
    tirx_text_printf(&text, "%s = ", contents->name);
    size_t open = contents->count ? axes.count : 1;
    repeat(&text, "[", open);
    for (int64_t flat = 0; flat < contents->count; flat++) {
        if (flat) {
            repeat(&text, "]", axes_starting(&axes, flat));
            tirx_text_printf(&text, ", ");
            repeat(&text, "[", axes_starting(&axes, flat));
        }
        add_lane(contents, flat, lane, read_lane(m, parameter, lane, flat), &text);
    }
    if (contents->count < contents->total)
        tirx_text_printf(&text, ", ...");
    repeat(&text, "]", open);
    contents->text = tirx_text_finish(&text, arena);
}
