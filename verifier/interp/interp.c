/* The entry points: compile once, then run, giving up any shortcut that hides something which matters. */
#include "../expand.h"
#include "machine.h"

#include <stdlib.h>
#include <string.h>

static bool deserves_another_attempt(const machine *m)
{
    return m->doubt >= 0 && !m->refused[m->doubt] && m->end == TIRX_RUN_FINISHED && !interp_has_error(m);
}

void interp_run_attempts(machine *m, bool *refused)
{
    for (;;) {
        if (m->setting && !m->setting->seeks_error)
            interp_start_observing(m);
        interp_run_host(m);
        if (!deserves_another_attempt(m))
            return;
        machine spent = *m;
        refused[m->doubt] = true;
        interp_machine_free(m);
        interp_machine_init_like(m, &spent, spent.steps_left);
    }
}

tirx_run_end tirx_interpret_contents(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module,
                                     const tirx_input *input, tirx_report *report, tirx_contents *contents,
                                     size_t count)
{
    tirx_builder builder = {.ctx = ctx};
    if (verifier_expand(&builder, &function, &module) != TIRX_OK) {
        tirx_builder_free(&builder);
        return TIRX_RUN_REJECTED;
    }
    program code;
    interp_compile(&code, tirx_as_function(function), module, input);
    bool *refused = tirx_alloc((size_t)code.shortcut_count + 1, sizeof(bool));
    machine m;
    interp_machine_init(&m, &code, input, refused, input->max_steps > 0 ? input->max_steps : INT64_MAX);
    for (size_t i = 0; i < count; i++)
        if (!interp_find_parameter(&code, contents[i].name) && strcmp(contents[i].name, RETURN_VALUE) != 0)
            interp_stop(&m, TIRX_RUN_REJECTED, NULL, "`%s` has no tensor or pointer parameter `%s`",
                        code.function->name, contents[i].name);
    interp_run_attempts(&m, refused);
    if (input->steps_left)
        *input->steps_left = m.steps_left;
    interp_publish(&m, report);
    tirx_run_end end = m.end;
    if (end != TIRX_RUN_FINISHED)
        tirx_fail(ctx, m.ctx.status, m.ctx.span, "%s", m.ctx.message);
    for (size_t i = 0; i < count && end != TIRX_RUN_REJECTED; i++)
        interp_read_contents(&m, &contents[i], &report->arena);
    interp_machine_free(&m);
    free(refused);
    interp_program_free(&code);
    tirx_builder_free(&builder);
    return end;
}

tirx_run_end tirx_interpret(tirx_ctx *ctx, const tirx_node *function, const tirx_node *module, const tirx_input *input,
                            tirx_report *report)
{
    return tirx_interpret_contents(ctx, function, module, input, report, NULL, 0);
}
