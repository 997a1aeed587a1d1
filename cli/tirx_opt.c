/* tirx-opt: runs passes, and prints the IR as a script, a tree or the JSON form. */
#include "lower/passes.h"
#include "opt_settings.h"
#include "shield.h"
#include "sym/passes.h"
#include "tirx/print.h"
#include "transformer.h"
#include "validation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cli_transformer base;
    cli_opt_settings settings;
    cli_validation validation;
} job;

static char *format_stage(void *data, tirx_ctx *ctx, const tirx_node *module)
{
    const cli_opt_settings *settings = data;
    tirx_text text = {0};
    if (settings->form == CLI_EMIT_TREE)
        return tirx_format_tree(module, &settings->tree);
    tirx_print_script(ctx, module, NULL, &text);
    return text.data;
}

static void write_stage(void *data, const char *text)
{
    (void)data;
    fputs(text, stderr);
}

static bool run_passes(job *j)
{
    cli_opt_settings *s = &j->settings;
    tirx_pass_printer printer = {s->prints_before, s->prints_after, NULL, format_stage, write_stage, s};
    tirx_pass_timer timer = {0};
    /* In this order, printing is no part of a pass's time. */
    tirx_instrument before = tirx_printing_instrument(&printer), after = before;
    before.after = NULL;
    after.before = NULL;
    tirx_instrument instruments[] = {before, tirx_timing_instrument(&timer), after,
                                     s->validates ? cli_trail_instrument(&j->validation.trail) : (tirx_instrument){0}};
    tirx_pass_context context = s->context;
    context.instruments = instruments;
    context.instrument_count = TIRX_COUNT(instruments);
    tirx_status status = cli_transform(&j->base.input.ctx, &j->base.input.script, &s->pipeline, &context);
    for (size_t i = 0; s->times_passes && i < timer.times.count; i++)
        fprintf(stderr, "%10.3f ms  %s\n", 1000 * timer.times.items[i].seconds, timer.times.items[i].pass->name);
    free(timer.times.items);
    return status == TIRX_OK;
}

static void *transform(void *data)
{
    job *j = data;
    cli_transformer *t = &j->base;
    const tirx_script *script = &t->input.script;
    if (!cli_transformer_select(t))
        return NULL;
    bool is_one_function = t->name && strcmp(script->entries.items[0].name, t->name) == 0;
    if (run_passes(j))
        cli_emit_program(&t->input.ctx, script, j->settings.form, &j->settings.tree, is_one_function, &t->out);
    return NULL;
}

static void list_passes(tirx_text *out)
{
    int width = 0;
    for (size_t i = 0; tirx_pass_at(i); i++)
        width = (int)strlen(tirx_pass_at(i)->name) > width ? (int)strlen(tirx_pass_at(i)->name) : width;
    for (size_t i = 0; tirx_pass_at(i); i++) {
        const tirx_pass *pass = tirx_pass_at(i);
        tirx_text_printf(out, "%-*s  level %d%s%s\n", width, pass->name, pass->opt_level, pass->doc ? "  " : "",
                         pass->doc ? pass->doc : "");
    }
}

/* Also after a pass has failed, since an earlier one may be to blame. */
static int validate(job *j)
{
    if (!j->settings.validates)
        return CLI_EXIT_OK;
    if (!j->validation.trail.passes && j->base.out.length && !j->settings.lists_passes)
        fprintf(stderr, "%s: no pass was run, so none was validated; give `--passes` or `--pipeline`\n",
                cli_opt_command.name);
    j->validation.lists_passes = true;
    cli_validation_start(&j->validation, &j->base.options, j->settings.context.config);
    return cli_validation_finish(&j->validation, &j->base.input);
}

static int run(job *j)
{
    cli_shield_passes(&j->base.options);
    if (j->settings.lists_passes)
        list_passes(&j->base.out);
    else if (cli_transformer_read(&j->base))
        cli_transformer_run(&j->base, transform, j);
    int validated = validate(j);
    j->base.diagnostics.count.bugs += validated == CLI_EXIT_BUG;
    j->base.diagnostics.count.unknown += validated == CLI_EXIT_UNKNOWN;
    return cli_transformer_finish(&j->base, j->settings.output);
}

static bool register_passes(tirx_status (*add)(tirx_ctx *ctx))
{
    tirx_ctx ctx = {0};
    bool done = !add(&ctx) || cli_usage_error(&cli_opt_command, "%s", ctx.message);
    tirx_ctx_clear(&ctx);
    return done;
}

static tirx_status register_simplify(tirx_ctx *ctx)
{
    return tirx_register_pass(ctx, &sym_pass_simplify);
}

int main(int argc, char **argv)
{
    job j = {0};
    int code = CLI_EXIT_INPUT;
    /* Extensions are loaded with the options. Their sequences can name `simplify`, and their passes keep their names
     * whatever passes the pipeline gains. */
    if (register_passes(register_simplify) && cli_parse_options(&cli_opt_command, argc, argv, &j.base.options, &code) &&
        register_passes(lower_register_passes) && cli_read_opt_settings(&j.base.options, &j.settings))
        code = run(&j);
    cli_validation_free(&j.validation);
    cli_opt_settings_free(&j.settings);
    cli_transformer_free(&j.base);
    return code;
}
