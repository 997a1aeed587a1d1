/* Lints one file, and turns what comes of it into results. */
#include "linting.h"

#include "tirx/import.h"
#include "tirx/json.h"

#include <string.h>

/* Serialized IR is in our JSON form, or in that of `ir.save_json` in either dialect. */
static void lint_serialized(cli_input *input, const lint_options *options, lint_result *result)
{
    static const char key[] = "\"root_index\"";
    const cli_source *source = input->source;
    const char *bytes = tirx_text_string(&source->bytes);
    size_t size = source->bytes.length;
    if (tirx_json_read(&input->ctx, source->name, bytes, size, &options->script, &result->script) != TIRX_OK &&
        memmem(bytes, size, key, strlen(key))) {
        tirx_ctx_clear(&input->ctx);
        tirx_script_free(&result->script);
        tirx_import_read(&input->ctx, source->name, bytes, size, &(tirx_import_options){options->script, NULL},
                         &result->script);
    }
    cli_source_attach(input->source, &result->script);
    if (input->ctx.status == TIRX_OK)
        lint_ir(options, result);
}

static void add_error(cli_lint_job *job, cli_source *source, tirx_status status, tirx_span span, const char *message)
{
    cli_result result = {.source = cli_source_retain(source)};
    tirx_fail(&result.outcome.error, status, span, "%s", message);
    TIRX_PUSH(job->results, result);
}

static void add_kernel(cli_lint_job *job, cli_source *source, lint_kernel *kernel)
{
    const tirx_script_entry *entry = kernel->entry;
    cli_result result = cli_result_of(source, entry, false);
    cli_outcome *outcome = &result.outcome;
    outcome->report = kernel->report;
    outcome->clean = true;
    outcome->lint = (cli_lint_outcome){
        .ran = true, .is_strict = job->settings.is_strict, .tells_unread = job->is_named, .fixes = kernel->fixes};
    if (entry->status == TIRX_ERR_UNSUPPORTED)
        outcome->lint.unread = tirx_arena_printf(&outcome->report.arena, "%s", entry->message);
    kernel->report = (tirx_report){0};
    TIRX_PUSH(job->results, result);
}

static void add_kernels(cli_lint_job *job, cli_source *source, lint_result *result)
{
    const tirx_script_entry *previous = NULL;
    TIRX_EACH (i, result->kernels) {
        lint_kernel *kernel = &result->kernels.items[i];
        const tirx_script_entry *entry = kernel->entry;
        if (!cli_is_named(entry, job->name))
            continue;
        bool is_refused = entry->status != TIRX_OK && entry->status != TIRX_ERR_UNSUPPORTED;
        if (kernel->report.findings.count || (!is_refused && !entry->is_helper))
            add_kernel(job, source, kernel);
        if (is_refused && !kernel->is_explained && !cli_repeats_error(entry, previous))
            add_error(job, source, entry->status, cli_error_span(entry), entry->message);
        previous = is_refused ? entry : NULL;
    }
}

static bool selects_something(const cli_lint_job *job, const lint_result *result)
{
    TIRX_EACH (i, result->kernels)
        if (cli_is_named(result->kernels.items[i].entry, job->name))
            return true;
    return !job->name && result->has_script_code;
}

void cli_run_lint_job(cli_lint_job *job)
{
    cli_input input = {.options = job->options};
    lint_result result = {0};
    cli_source *source = input.source = job->source ? job->source : cli_source_load(&input.ctx, job->path);
    job->source = NULL;
    if (source && source->is_json)
        lint_serialized(&input, &job->settings.lint, &result);
    else if (source &&
             (job->is_named || lint_may_hold_kernel(job->path, tirx_text_string(&source->bytes), source->bytes.length)))
        lint_source(&input.ctx, source->name, tirx_text_string(&source->bytes), source->bytes.length,
                    &job->settings.lint, &result);
    add_kernels(job, source, &result);
    if (job->fixed)
        TIRX_PUSH(job->results, (cli_result){.outcome.lint.fixed = job->fixed});
    input.script.entries = result.script.entries;
    if (!job->is_named && (input.ctx.status == TIRX_ERR_DIALECT || cli_holds_no_kernel(&input)))
        tirx_ctx_clear(&input.ctx);
    else if (input.ctx.status == TIRX_OK && !selects_something(job, &result))
        cli_reject_selection(&input, job->name, 0);
    if (input.ctx.status != TIRX_OK)
        add_error(job, source, input.ctx.status, input.ctx.span, input.ctx.message);
    input.script = (tirx_script){0};
    cli_input_free(&input);
    lint_result_free(&result);
}
