/* Starting, stopping and freeing a machine. */
#include "machine.h"

#include <stdlib.h>

#define MAX_BYTES_HELD ((size_t)1 << 30)
enum { MAX_ORIGINS = 1 << 18 };

void interp_stop(machine *m, tirx_run_end end, const tirx_node *node, const char *format, ...)
{
    static const tirx_status statuses[] = {[TIRX_RUN_REJECTED] = TIRX_ERR_USAGE,
                                           [TIRX_RUN_UNSUPPORTED] = TIRX_ERR_UNSUPPORTED,
                                           [TIRX_RUN_OUT_OF_STEPS] = TIRX_ERR_LIMIT};
    if (m->stopped)
        return;
    m->stopped = true;
    m->end = end;
    tirx_span span = tirx_span_of(node);
    tirx_ctx_clear(&m->ctx);
    va_list args;
    va_start(args, format);
    tirx_vfail(&m->ctx, statuses[end], span.file ? span : tirx_span_of(&m->program->function->base), format, args);
    va_end(args);
}

void interp_cannot_vouch(machine *m, const tirx_node *node, const char *reason)
{
    if (m->end != TIRX_RUN_FINISHED)
        return;
    m->end = TIRX_RUN_UNSUPPORTED;
    tirx_fail(&m->ctx, TIRX_ERR_UNSUPPORTED, tirx_span_of(node), "%s", reason);
}

void *interp_hold(machine *m, size_t bytes)
{
    m->bytes_held += bytes;
    size_t tables = m->records.count * sizeof(record) + m->deliveries.count * sizeof(delivery) + m->clocks.bytes;
    if (m->bytes_held + tables > MAX_BYTES_HELD)
        interp_stop(m, TIRX_RUN_UNSUPPORTED, NULL,
                    "this run needs more than 1 GiB; choose smaller sizes, or name blocks or iterations");
    return tirx_arena_alloc(&m->arena, bytes);
}

void interp_init_thread(machine *m, thread *t)
{
    const program *code = m->program;
    t->regs = interp_hold(m, sizeof(value) * (code->constants.count + (size_t)code->register_count));
    t->regs += code->constants.count;
    TIRX_EACH (i, code->constants)
        t->regs[-1 - (reg)i].bits = code->constants.items[i];
    t->roots = interp_hold(m, sizeof *t->roots * code->storages.count);
    t->declared_in = interp_hold(m, sizeof *t->declared_in * code->storages.count);
    t->waiting.iterations = interp_hold(m, 4 * sizeof(int64_t) * (size_t)code->max_depth);
    t->last_sync.iterations = t->waiting.iterations + code->max_depth;
    t->last_wait.iterations = t->last_sync.iterations + code->max_depth;
    t->last_wide_sync.iterations = t->last_wait.iterations + code->max_depth;
}

static void set_scalar(machine *m, const scalar_input *scalar, size_t number)
{
    tirx_dtype dtype = tirx_dtype_of(scalar->var);
    const tirx_input_scalar *given = NULL;
    TIRX_EACH (i, m->input->scalars)
        if (m->input->scalars.items[i].var == scalar->var)
            given = &m->input->scalars.items[i];
    const char *name = interp_name_of(scalar->var);
    if (dtype.code == TIRX_VOID)
        return;
    if (!given && scalar->is_needed) {
        interp_stop(m, TIRX_RUN_REJECTED, NULL, "the size `%s` has no value; give it one with --set %s=N", name, name);
        return;
    }
    uint64_t bits = given             ? (uint64_t)given->value
                    : scalar->is_idle ? 0
                                      : interp_fill_value(m->input, dtype, ~number, 0);
    if (!tirx_dtype_is_float(dtype) &&
        (interp_integer(dtype, bits) < interp_lowest(dtype) || interp_integer(dtype, bits) > interp_highest(dtype)))
        interp_stop(m, TIRX_RUN_REJECTED, NULL, "the value of `%s` does not fit %s", name, tirx_dtype_name(dtype).text);
    for (int lane = 0; lane < dtype.lanes; lane++)
        m->host.regs[scalar->reg + lane].bits = interp_wrap(dtype, bits);
}

void interp_machine_init(machine *m, const program *code, const tirx_input *input, const bool *refused, int64_t steps)
{
    *m = (machine){
        .program = code, .input = input, .schedule = input->seed, .refused = refused, .doubt = -1, .steps_left = steps};
    interp_init_thread(m, &m->host);
    /* Number 0 means none in each of these, and the shortcuts take the next origins. */
    TIRX_PUSH(m->roots, NULL);
    TIRX_PUSH(m->records, (record){0});
    for (int i = 0; i <= code->shortcut_count; i++)
        TIRX_PUSH(m->origins, (origin){0});
    TIRX_EACH (i, code->scalars)
        set_scalar(m, &code->scalars.items[i], i);
}

void interp_apply_setting(machine *m, const interp_setting *setting)
{
    m->setting = setting;
    m->schedule += setting ? setting->variant : 0;
}

void interp_machine_init_like(machine *m, const machine *model, int64_t steps)
{
    interp_machine_init(m, model->program, model->input, model->refused, steps);
    interp_apply_setting(m, model->setting);
}

void interp_machine_free(machine *m)
{
    free((void *)m->threads.items);
    free((void *)m->blocks.items);
    free((void *)m->roots.items);
    free((void *)m->pages);
    free(m->records.items);
    free(m->sorted_records.items);
    free(m->targets.items);
    free(m->deliveries.items);
    tirx_arena_free(&m->clocks.arena);
    free(m->origins.items);
    free(m->drafts.items);
    tirx_map_free(&m->drafted_races);
    tirx_map_free(&m->absent_roots);
    tirx_map_free(&m->first_uses);
    free((void *)m->past.items);
    tirx_ctx_clear(&m->ctx);
    tirx_arena_free(&m->arena);
}

taint interp_taint_of_shortcut(int shortcut)
{
    return TAINT_UNKNOWN | (taint)(shortcut + 1);
}

void interp_doubt(machine *m, taint unknown)
{
    int number = (int)(unknown & TAINT_ORIGIN);
    if (m->doubt < 0 && number <= m->program->shortcut_count)
        m->doubt = number - 1;
}

taint interp_new_origin(machine *m, taint flag, int position)
{
    /* A hash can overflow without end. Past a limit each site keeps only its latest origin, which is as real. */
    if (m->origins.count >= MAX_ORIGINS && !m->latest_origins)
        m->latest_origins = interp_hold(m, sizeof *m->latest_origins * m->program->code.count);
    uint32_t number = m->latest_origins ? m->latest_origins[position] : 0;
    if (!number) {
        number = (uint32_t)m->origins.count;
        TIRX_PUSH(m->origins, (origin){0});
    }
    if (m->latest_origins)
        m->latest_origins[position] = number;
    m->origins.items[number] = (origin){position, m->time};
    return flag | number;
}
