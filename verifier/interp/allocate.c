/* Layouts, and the roots that parameters and allocations get. */
#include "machine.h"

#include <stdlib.h>

/* In alignments, from one variant of a trial to the next. It changes many bits of an address. */
enum { ADDRESS_STRIDE = 85 };

static int64_t swizzle(const tirx_compose_layout *how, int64_t element)
{
    uint64_t chunk = (uint64_t)(element >> how->per_element);
    uint64_t mask = (UINT64_C(1) << how->swizzle_len) - 1;
    uint64_t flipped = how->swizzle_inner ? (chunk >> how->atom_len) & mask : (chunk & mask) << how->atom_len;
    return (int64_t)((uint64_t)element ^ (flipped << how->per_element));
}

int64_t interp_lay_out(const value *regs, const view *tensor, int64_t flat)
{
    if (!tensor->has_layout)
        return flat;
    int64_t element = (int64_t)regs[tensor->offset].bits;
    for (size_t i = tensor->digits.count; i-- > 0;) {
        int64_t extent = (int64_t)regs[tensor->digits.items[i].extent].bits;
        int64_t digit = flat;
        if (i > 0 && extent > 0) {
            digit = flat % extent < 0 ? flat % extent + extent : flat % extent;
            flat = (flat - digit) / extent;
        }
        element = interp_multiply_add(digit, (int64_t)regs[tensor->digits.items[i].stride].bits, element);
    }
    return tensor->swizzle ? swizzle(tensor->swizzle, element) : element;
}

static int64_t extend_span(const value *regs, layout_digit digit, int64_t span)
{
    int64_t extent = (int64_t)regs[digit.extent].bits;
    int64_t stride = (int64_t)regs[digit.stride].bits;
    return extent > 0 && stride > 0 ? interp_multiply_add(extent - 1, stride, span) : span;
}

int64_t interp_span_of(const value *regs, const view *tensor)
{
    int64_t span = 1;
    TIRX_EACH (i, tensor->shape) {
        int64_t extent = (int64_t)regs[tensor->shape.items[i]].bits;
        span = interp_multiply_add(span, extent > 0 ? extent : 0, 0);
    }
    if (span && tensor->has_layout) {
        span = interp_multiply_add((int64_t)regs[tensor->offset].bits, 1, 1);
        TIRX_EACH (i, tensor->digits)
            span = extend_span(regs, tensor->digits.items[i], span);
        TIRX_EACH (i, tensor->replicas)
            span = extend_span(regs, tensor->replicas.items[i], span);
    }
    const tirx_compose_layout *how = tensor->swizzle;
    if (how) {
        int64_t unit = INT64_C(1) << (how->per_element + how->swizzle_len + (how->swizzle_inner ? 0 : how->atom_len));
        span = (span + unit - 1) / unit * unit;
    }
    int bits = tensor->dtype.bits * tensor->dtype.lanes;
    if (span < 0)
        return 0;
    return bits % 8 ? (interp_multiply_add(span, bits, 0) + 7) / 8 : interp_multiply_add(span, bits / 8, 0);
}

taint interp_taint_of_view(const value *regs, const view *tensor)
{
    taint marks = tensor->has_layout ? regs[tensor->offset].taint : 0;
    TIRX_EACH (i, tensor->shape)
        marks = interp_merge(marks, regs[tensor->shape.items[i]].taint);
    TIRX_EACH (i, tensor->digits) {
        marks = interp_merge(marks, regs[tensor->digits.items[i].extent].taint);
        marks = interp_merge(marks, regs[tensor->digits.items[i].stride].taint);
    }
    return marks;
}

static root *root_for(machine *m, uint32_t *roots, const storage *source)
{
    if (!roots[source->index]) {
        root *made = interp_hold(m, sizeof(root));
        *made = (root){.storage = source, .id = (uint32_t)m->roots.count, .generation = 1};
        bool moves = m->setting && !(m->program->has_matrices && interp_is_shared(source));
        made->start = source->alignment * (1 + (moves ? (int64_t)m->setting->variant * ADDRESS_STRIDE : 0));
        TIRX_PUSH(m->roots, made);
        roots[source->index] = made->id;
    }
    return m->roots.items[roots[source->index]];
}

static bool has_negative_size(const value *regs, const view *tensor)
{
    TIRX_EACH (i, tensor->shape)
        if ((int64_t)regs[tensor->shape.items[i]].bits < 0)
            return true;
    TIRX_EACH (i, tensor->digits)
        if ((int64_t)regs[tensor->digits.items[i].stride].bits < 0)
            return true;
    return false;
}

void interp_set_up_parameter(machine *m, const instruction *at)
{
    const storage *parameter = at->storage;
    const view *tensor = parameter->view;
    value *regs = m->host.regs;
    root *made = root_for(m, m->host.roots, parameter);
    regs[at->out] = (value){.root = made->id};
    made->size = parameter->raw ? UNBOUNDED : interp_span_of(regs, tensor);
    made->is_null = tirx_as_none_type(parameter->var->type) != NULL;
    TIRX_EACH (i, m->input->null_params)
        made->is_null |= m->input->null_params.items[i] == parameter->var;
    if (interp_taint_of_view(regs, tensor) || (!parameter->raw && made->size == UNBOUNDED))
        interp_stop(m, TIRX_RUN_REJECTED, at->node, "the shape of `%s` cannot be computed for this input",
                    tensor->name);
    else if (has_negative_size(regs, tensor) && !(parameter->raw && tensor->shape.count == 1))
        interp_stop(m, TIRX_RUN_REJECTED, at->node, "`%s` has a negative extent or stride", tensor->name);
}

static void note_elements(machine *m, const value *regs, const view *tensor)
{
    int64_t elements = 1;
    TIRX_EACH (i, tensor->shape) {
        int64_t extent = interp_multiply_add((int64_t)regs[tensor->shape.items[i]].bits, 1, 0);
        elements = interp_multiply_add(elements, extent ? llabs(extent) : 1, 0);
    }
    m->most_allocated = elements > m->most_allocated ? elements : m->most_allocated;
}

static void begin_life(root *made, block *home, uint64_t birth)
{
    made->birth = birth;
    made->home = home;
    made->rank = home ? home->rank : 0;
    made->missed_store = false;
    interp_forget(made, TAINT_UNWRITTEN);
}

root *interp_root_in(machine *m, block *home, const root *model)
{
    root *made = root_for(m, home->roots, model->storage);
    if (made->birth != home->start) {
        made->size = model->size;
        begin_life(made, home, home->start);
    }
    return made;
}

void interp_allocate(machine *m, thread *t, const instruction *at)
{
    const storage *source = at->storage->same_as ? at->storage->same_as : at->storage;
    if (source->kind == STORAGE_REGISTER) {
        for (int lane = 0; lane < at->dtype.lanes; lane++)
            t->regs[at->out + lane] = (value){.taint = TAINT_UNWRITTEN};
        return;
    }
    if (!interp_can_use(m, t, interp_taint_of_view(t->regs, at->storage->view), USE_ADDRESS)) {
        t->state = THREAD_STUCK;
        return;
    }
    bool is_shared = t->block && source->kind != STORAGE_PRIVATE;
    root *made = root_for(m, is_shared ? t->block->roots : t->roots, source);
    t->regs[at->out] = (value){.root = made->id};
    if (is_shared)
        interp_note_declaration(t, at->storage);
    if (is_shared && made->birth == t->block->start)
        return;
    made->size = interp_span_of(t->regs, source->view);
    if (!source->has_fixed_size)
        note_elements(m, t->regs, source->view);
    begin_life(made, is_shared ? t->block : NULL, is_shared ? t->block->start : m->time + 1);
    if (source->kind != STORAGE_DYNAMIC_SHARED)
        return;
    if (m->kernel.at->launch->given[LAUNCH_DYNAMIC_BYTES])
        made->size = m->kernel.values[LAUNCH_DYNAMIC_BYTES];
    else
        interp_check_shared_bytes(m, made->size);
}
