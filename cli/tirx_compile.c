/* tirx-compile: verifies kernels, lowers them, and writes a library or one of its parts. */
#include "compile_settings.h"
#include "exports.h"
#include "lower/passes.h"
#include "shield.h"
#include "transformer.h"
#include "validation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    cli_transformer base;
    cli_compile_settings settings;
    TIRX_VEC(tirx_report) reports; /* Of the selected entries, in order. */
    tirx_builder builder;
    tirx_pool config;
    const tirx_node *module, *lowered; /* NULL after a failure. */
    cli_validation validation;
} job;

static void keep_report(cli_result *result, void *data)
{
    job *j = data;
    TIRX_PUSH(j->reports, result->outcome.report);
    result->outcome.report = (tirx_report){0};
}

/* Returns the exit status, which is 0 if the kernels may be compiled. */
static int verify(job *j)
{
    const cli_compile_settings *s = &j->settings;
    cli_checker prover = cli_prover(&j->settings.proof);
    /* Standard output is the code's, if that goes there. */
    cli_sink sink = {.fd = s->output ? STDOUT_FILENO : STDERR_FILENO, .keep = keep_report, .data = j};
    int code = cli_check_input(&j->base.input, j->base.name, &prover, sink);
    if (code == CLI_EXIT_UNKNOWN && s->allows_unknown)
        return CLI_EXIT_OK;
    if (code == CLI_EXIT_BUG || code == CLI_EXIT_UNKNOWN)
        fprintf(stderr, "%s: nothing was written; `%s` compiles it all the same\n", cli_compile_command.name,
                code == CLI_EXIT_BUG ? "--no-verify" : "--allow-unknown");
    return code;
}

/* NULL if some entry could not be read, or an option suits none. */
static const tirx_node *gather(job *j, tirx_builder *builder)
{
    cli_transformer *t = &j->base;
    if (!cli_transformer_select(t) || t->diagnostics.count.unknown)
        return NULL;
    cli_checker prover = cli_prover(&j->settings.proof);
    TIRX_VEC(cli_export) exports = {0};
    TIRX_EACH (i, t->input.script.entries) {
        const tirx_script_entry *entry = &t->input.script.entries.items[i];
        if (!cli_is_selected(entry, t->name))
            continue;
        prover.notice(entry, prover.data);
        const tirx_report *report = exports.count < j->reports.count ? &j->reports.items[exports.count] : NULL;
        TIRX_ARENA_PUSH(&t->arena, exports, (cli_export){entry, report});
    }
    if (!exports.count)
        cli_reject_selection(&t->input, t->name, 0);
    prover.find_unused_options(builder->ctx, prover.data);
    return builder->ctx->status ? NULL : cli_make_exports(builder, exports.items, exports.count);
}

static void generate_device(job *j, const tirx_node *lowered)
{
    const cli_compile_settings *s = &j->settings;
    tirx_ctx *ctx = &j->base.input.ctx;
    tirx_text source = {0};
    if (!codegen_cuda(ctx, lowered, &s->target, &source) && !source.length)
        tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){.file = j->base.input.source->name},
                  "there is no device code: nothing that was selected launches a kernel");
    if (!ctx->status && s->product == CLI_CUDA)
        tirx_text_append(&j->base.out, source.data, source.length);
    else if (!ctx->status)
        codegen_nvrtc(ctx, source.data, &s->target, s->product == CLI_PTX ? CODEGEN_PTX : CODEGEN_CUBIN, &j->base.out);
    free(source.data);
}

static void generate_host(job *j, const tirx_node *lowered)
{
    const cli_compile_settings *s = &j->settings;
    tirx_ctx *ctx = &j->base.input.ctx;
    tirx_text source = {0}, image = {0}, object = {0};
    if (!codegen_cuda(ctx, lowered, &s->target, &source) && source.length)
        codegen_nvrtc(ctx, source.data, &s->target, CODEGEN_CUBIN, &image);
    if (!ctx->status && s->product == CLI_LLVM)
        codegen_host(ctx, lowered, &image, &s->target, CODEGEN_LLVM, &j->base.out);
    else if (!ctx->status && !codegen_host(ctx, lowered, &image, &s->target, CODEGEN_OBJECT, &object))
        codegen_link(ctx, &object, s->product == CLI_OBJECT ? CODEGEN_RELOCATABLE : CODEGEN_SHARED, &j->base.out);
    free(source.data);
    free(image.data);
    free(object.data);
}

static tirx_nodes config_of(const job *j)
{
    return (tirx_nodes){j->config.items, j->config.count};
}

static void *lower(void *data)
{
    job *j = data;
    j->module = gather(j, &j->builder);
    if (!j->module)
        return NULL;
    cli_choose_arch(j->module, &j->settings);
    cli_configure_passes(&j->builder, &j->settings, &j->config);
    tirx_instrument recorder = cli_trail_instrument(&j->validation.trail);
    tirx_pass_context context = {.opt_level = TIRX_DEFAULT_OPT_LEVEL,
                                 .config = config_of(j),
                                 .instruments = &recorder,
                                 .instrument_count = j->settings.validates,
                                 .checks_each_pass = true};
    if (j->settings.product != CLI_HEADER)
        j->lowered = tirx_run_pass(&j->builder, &lower_pipeline, j->module, &context);
    return NULL;
}

static void *generate(void *data)
{
    job *j = data;
    cli_product product = j->settings.product;
    if (j->module && product == CLI_HEADER)
        codegen_header(j->builder.ctx, j->module, config_of(j), &j->base.out);
    else if (j->lowered && (product == CLI_CUDA || product == CLI_PTX || product == CLI_CUBIN))
        generate_device(j, j->lowered);
    else if (j->lowered)
        generate_host(j, j->lowered);
    return NULL;
}

/* The passes are proved while the code is generated, and nothing is written until both are done. */
static void compile(job *j)
{
    cli_validation *validation = &j->validation;
    j->builder.ctx = &j->base.input.ctx;
    cli_shield_passes(&j->base.options);
    cli_transformer_run(&j->base, lower, j);
    validation->lists_passes = j->settings.lists_passes;
    validation->unknown_warns = true;
    cli_validation_start(validation, &j->base.options, config_of(j));
    cli_transformer_run(&j->base, generate, j);
    if (cli_validation_finish(validation, &j->base.input) != CLI_EXIT_BUG)
        return;
    j->base.diagnostics.count.bugs++;
    fprintf(stderr,
            "%s: nothing was written; this is a defect of the compiler, please report it with the saved scripts\n",
            cli_compile_command.name);
}

static int run(job *j)
{
    bool is_read = cli_transformer_read(&j->base);
    int code = j->settings.verifies ? verify(j) : CLI_EXIT_OK;
    if (code != CLI_EXIT_OK)
        return code;
    if (is_read)
        compile(j);
    return cli_transformer_finish(&j->base, j->settings.output);
}

int main(int argc, char **argv)
{
    job j = {0};
    int code = CLI_EXIT_INPUT;
    if (cli_parse_options(&cli_compile_command, argc, argv, &j.base.options, &code) &&
        cli_read_compile_settings(&j.base.options, &j.settings))
        code = run(&j);
    TIRX_EACH (i, j.reports)
        tirx_report_free(&j.reports.items[i]);
    free(j.reports.items);
    cli_validation_free(&j.validation);
    free((void *)j.config.items);
    tirx_builder_free(&j.builder);
    tirx_arena_free(&j.settings.proof.arena);
    cli_transformer_free(&j.base);
    return code;
}
