/* A trial is a machine that is kept after its run. */
#include "machine.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEDULES = 8 };

struct interp_subject {
    const tirx_node *module;
    program code;
};

struct interp_trial {
    tirx_input input;
    interp_setting setting;
    program own_code; /* For an input that names iterations. */
    bool *refused;
    machine m;
};

interp_subject *interp_subject_new(const tirx_node *function, const tirx_node *module)
{
    interp_subject *subject = tirx_alloc(1, sizeof *subject);
    subject->module = module;
    interp_compile(&subject->code, tirx_as_function(function), module, &(tirx_input){0});
    return subject;
}

void interp_subject_free(interp_subject *subject)
{
    if (subject)
        interp_program_free(&subject->code);
    free(subject);
}

uint64_t interp_variant_count(const interp_subject *subject)
{
    bool has_choices = subject->code.sees_addresses;
    TIRX_EACH (i, subject->code.code) {
        const instruction *at = &subject->code.code.items[i];
        if (at->opcode == DO_COLLECTIVE && at->variant == TIRX_OP_ELECT)
            return WARP_SIZE - 1;
        has_choices |= at->opcode == DO_ATOMIC || (at->opcode == DO_LAUNCH && at->launch->has_split_barriers);
    }
    return has_choices ? SCHEDULES : 0;
}

bool interp_sums_atomically(const interp_subject *subject)
{
    TIRX_EACH (i, subject->code.code) {
        const instruction *at = &subject->code.code.items[i];
        if ((at->opcode == DO_ATOMIC && at->variant == TIRX_OP_ATOMIC_ADD && tirx_dtype_is_float(at->dtype)) ||
            (at->opcode == DO_COPY && at->transfer->reduces && tirx_dtype_is_float(at->transfer->dtype)))
            return true;
    }
    return false;
}

interp_trial *interp_try(const interp_subject *subject, const tirx_input *input, interp_setting setting)
{
    interp_trial *trial = tirx_alloc(1, sizeof *trial);
    const program *code = input->iterations.count ? &trial->own_code : &subject->code;
    trial->input = *input;
    trial->setting = setting;
    if (input->iterations.count)
        interp_compile(&trial->own_code, subject->code.function, subject->module, input);
    trial->refused = tirx_alloc((size_t)code->shortcut_count + 1, sizeof(bool));
    interp_machine_init(&trial->m, code, &trial->input, trial->refused, input->max_steps);
    interp_apply_setting(&trial->m, &trial->setting);
    interp_run_attempts(&trial->m, trial->refused);
    return trial;
}

void interp_trial_free(interp_trial *trial)
{
    if (!trial)
        return;
    interp_machine_free(&trial->m);
    interp_program_free(&trial->own_code);
    free(trial->refused);
    free(trial);
}

interp_summary interp_summary_of(const interp_trial *trial)
{
    const machine *m = &trial->m;
    bool has_error = interp_has_error(m);
    interp_summary summary = {.end = m->end,
                              .steps = trial->input.max_steps - m->steps_left,
                              .is_clean = m->end == TIRX_RUN_FINISHED && !m->stopped &&
                                          m->host.state == THREAD_EXITED && !has_error,
                              .most_allocated = m->most_allocated,
                              .has_error = has_error,
                              .has_overflowed = m->has_overflowed,
                              .exceeds_grid = m->end == TIRX_RUN_REJECTED && m->kernel.exceeds_grid};
    memcpy(summary.grid, m->kernel.values + LAUNCH_GRID, sizeof summary.grid);
    memcpy(summary.cluster, m->kernel.values + LAUNCH_CLUSTER, sizeof summary.cluster);
    if (m->observer)
        interp_conclude_observing(m, &summary);
    return summary;
}

interp_parameter interp_parameter_of(const interp_trial *trial, size_t position)
{
    const root *parameter = interp_parameter_root(&trial->m, position);
    if (!parameter || parameter->is_null)
        return (interp_parameter){0};
    return (interp_parameter){interp_element_of(parameter->storage),
                              parameter->size == UNBOUNDED ? -1 : parameter->size, parameter->reach,
                              parameter->storage->raw, parameter->facts != NULL};
}

uint64_t interp_initial_bits(const interp_trial *trial, interp_spot spot)
{
    page fresh = {.index = spot.offset / PAGE_BYTES};
    uint64_t bits = 0;
    interp_fill_page(&trial->m, interp_parameter_root(&trial->m, spot.param), &fresh);
    for (int byte = 0; byte < spot.dtype.bits / 8; byte++)
        bits |= (uint64_t)fresh.bytes[spot.offset % PAGE_BYTES + byte] << 8 * byte;
    return interp_wrap(spot.dtype, bits);
}

static const instruction *finish_of(const machine *m)
{
    return interp_code(m, m->host.position);
}

bool interp_final_bits(interp_trial *trial, interp_spot spot, uint64_t *bits)
{
    machine *m = &trial->m;
    value held = {.taint = TAINT_UNKNOWN};
    root *parameter = spot.param == INTERP_RESULT ? NULL : interp_parameter_root(m, spot.param);
    if (parameter && spot.offset <= parameter->size - spot.dtype.bits / 8)
        held = interp_read(m, (place){parameter, spot.offset}, spot.dtype.bits / 8, 0);
    else if (spot.param == INTERP_RESULT &&
             tirx_dtype_equal(tirx_dtype_with_lanes(finish_of(m)->dtype, 1), spot.dtype) &&
             spot.offset < finish_of(m)->dtype.lanes)
        held = m->host.regs[finish_of(m)->a + spot.offset];
    *bits = interp_wrap(spot.dtype, held.bits);
    return !(held.taint & (TAINT_UNKNOWN | TAINT_UNINITIALIZED));
}

typedef TIRX_VEC(int64_t) page_list;

static void add_written_pages(const machine *m, size_t position, page_list *pages)
{
    const root *parameter = interp_parameter_root(m, position);
    for (size_t i = 0; parameter && parameter->storage->written && i < m->page_capacity; i++)
        if (m->pages[i] && m->pages[i]->root == parameter->id && m->pages[i]->is_written)
            TIRX_PUSH(*pages, m->pages[i]->index);
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

void interp_each_output(interp_trial *a, interp_trial *b, bool (*visit)(void *data, interp_spot spot), void *data)
{
    tirx_dtype result = finish_of(&a->m)->dtype;
    bool goes_on = true;
    for (int lane = 0; goes_on && result.code != TIRX_VOID && lane < result.lanes; lane++)
        goes_on = visit(data, (interp_spot){INTERP_RESULT, lane, tirx_dtype_with_lanes(result, 1)});
    page_list pages = {0};
    for (size_t position = 0; goes_on && position < a->m.program->function->params.count; position++) {
        tirx_dtype dtype = interp_parameter_of(a, position).dtype;
        pages.count = 0;
        add_written_pages(&a->m, position, &pages);
        add_written_pages(&b->m, position, &pages);
        if (dtype.code == TIRX_VOID || !pages.count)
            continue;
        qsort(pages.items, pages.count, sizeof *pages.items, ascending);
        for (size_t i = 0; i < pages.count; i++)
            for (int at = 0; goes_on && (!i || pages.items[i] != pages.items[i - 1]) && at < PAGE_BYTES;
                 at += dtype.bits / 8)
                goes_on = visit(data, (interp_spot){position, pages.items[i] * PAGE_BYTES + at, dtype});
    }
    free(pages.items);
}

void interp_report_findings(interp_trial *trial, tirx_report *report)
{
    interp_publish(&trial->m, report);
}

tirx_label interp_reason(const interp_trial *trial)
{
    return (tirx_label){trial->m.ctx.span, trial->m.ctx.message};
}

tirx_label interp_last_write(interp_trial *trial)
{
    machine *m = &trial->m;
    if (trial->setting.watched->param == INTERP_RESULT)
        return (tirx_label){tirx_span_of(finish_of(m)->node), "returns it here"};
    const moment *last = interp_watched_write(m);
    return last ? interp_label_of(m, last, true) : (tirx_label){0};
}

const char *interp_spot_text(interp_trial *trial, interp_spot spot)
{
    machine *m = &trial->m;
    root *parameter = interp_parameter_root(m, spot.param);
    const view *tensor = parameter->storage->view;
    if (tensor->dtype.code == TIRX_VOID)
        return tirx_arena_printf(&m->arena, "byte %" PRId64 " of %s", spot.offset, tensor->name);
    return interp_place_text(m, &m->host, (place){parameter, spot.offset});
}

const char *interp_initial_text(interp_trial *trial, size_t position, int64_t limit)
{
    root *parameter = interp_parameter_root(&trial->m, position);
    tirx_contents contents = {.name = parameter->storage->view->name, .limit = limit};
    interp_forget(parameter, 0);
    interp_read_contents(&trial->m, &contents, &trial->m.arena);
    return contents.text;
}

void interp_describe_input(interp_trial *trial, tirx_finding *finding)
{
    finding->replay.count = finding->replay.capacity = 0;
    interp_replay_arguments(&trial->m, finding);
}
