/* Reads an input: a script, the JSON form, or what Python builds. */
#include "input.h"

#include "tirx/import.h"
#include "tirx/json.h"
#include "tirx/python.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The one that is named, or else the one beside the script if there is one. */
static TIRX_OWNED char *find_preconditions(const cli_input *input)
{
    const char *path = input->source->path;
    struct stat status;
    if (input->options->preconditions)
        return tirx_strdup(input->options->preconditions);
    if (!cli_has_suffix(path, ".py"))
        return NULL;
    tirx_text beside = {0};
    tirx_text_printf(&beside, "%.*s.assume", (int)(strlen(path) - strlen(".py")), path);
    if (lstat(beside.data, &status) == 0)
        return beside.data;
    free(beside.data);
    return NULL;
}

static void import_entries(cli_input *input, tirx_script_options options)
{
    cli_source *source = input->source;
    const tirx_text *bytes = source->is_json ? &source->bytes : &input->imported;
    char *preconditions = find_preconditions(input);
    tirx_import_read(&input->ctx, source->name, tirx_text_string(bytes), bytes->length,
                     &(tirx_import_options){options, preconditions}, &input->script);
    free(preconditions);
    cli_source_attach(source, &input->script);
}

/* What is serialized already needs no Python. */
static bool run_python(cli_input *input)
{
    const cli_options *options = input->options;
    tirx_span file = {.file = input->source->name};
    if (input->source->is_json && options->entries.count)
        return !tirx_fail(&input->ctx, TIRX_ERR_USAGE, file, "`--entry` needs a script, and this is serialized IR");
    if (input->source->is_json)
        return true;
    if (strcmp(input->source->path, "-") == 0)
        return !tirx_fail(&input->ctx, TIRX_ERR_USAGE, file, "`--import` runs a script only from a file");
    cli_python_request request = {input->source->path, options->entries.items, options->entries.count,
                                  options->command->checks_kernels ? options->limits.seconds : 0};
    return cli_python_import(&input->ctx, options->python, &request, &input->imported) == TIRX_OK;
}

static void *read_entries(void *data)
{
    cli_input *input = data;
    const cli_source *source = input->source;
    tirx_script_options options = {.assumptions = input->options->assumptions.items,
                                   .assumption_count = input->options->assumptions.count,
                                   .assumption_used = input->assumption_taken};
    if (input->options->python)
        import_entries(input, options);
    else if ((source->is_json ? tirx_json_read
                              : tirx_script_read)(&input->ctx, source->name, tirx_text_string(&source->bytes),
                                                  source->bytes.length, &options, &input->script) == TIRX_OK)
        tirx_ctx_clear(&input->ctx);
    return NULL;
}

static bool read_guarded(cli_input *input)
{
    if (cli_guard(read_entries, input, (cli_limits){0}) != CLI_GUARD_RETURNED)
        tirx_fail(&input->ctx, TIRX_ERR_IO, (tirx_span){.file = input->source->path},
                  "the system refused to start a thread to read it");
    return input->ctx.status == TIRX_OK;
}

bool cli_input_read(cli_input *input, const cli_options *options, const char *path)
{
    *input = (cli_input){.options = options, .assumption_taken = tirx_alloc(options->assumptions.count, sizeof(bool))};
    input->source = cli_source_load(&input->ctx, path);
    return input->source && (!options->python || run_python(input)) && read_guarded(input);
}

bool cli_input_read_again(cli_input *input, const cli_options *options, const cli_input *first)
{
    *input = (cli_input){.options = options,
                         .source = cli_source_retain(first->source),
                         .assumption_taken = tirx_alloc(options->assumptions.count, sizeof(bool))};
    tirx_text_append(&input->imported, tirx_text_string(&first->imported), first->imported.length);
    return read_guarded(input);
}

void cli_input_free(cli_input *input)
{
    enum { LARGE = 1 << 20 };
    bool is_large = input->imported.length > LARGE || (input->source && input->source->bytes.length > LARGE);
    tirx_script_free(&input->script);
    cli_source_release(input->source);
    tirx_ctx_clear(&input->ctx);
    free(input->assumption_taken);
    free(input->imported.data);
    /* Later workers would otherwise have this memory on top of their limit. */
    if (is_large)
        cli_return_free_memory();
}

static bool mentions(const cli_source *source, const char *word)
{
    return memmem(tirx_text_string(&source->bytes), source->bytes.length, word, strlen(word)) != NULL;
}

bool cli_holds_no_kernel(const cli_input *input)
{
    const cli_source *source = input->source;
    if (input->ctx.status == TIRX_OK)
        return !input->script.entries.count;
    if (!source || input->options->python || source->bytes.length > TIRX_PY_MAX_BYTES)
        return false;
    bool has_decorator = mentions(source, ".function") || mentions(source, ".jit");
    if (input->ctx.status == TIRX_ERR_DIALECT)
        return !has_decorator || !mentions(source, "tvm_tirx");
    return !has_decorator && !mentions(source, "tirx");
}

tirx_span cli_error_span(const tirx_script_entry *entry)
{
    return entry->error_span.file ? entry->error_span : entry->span;
}

bool cli_repeats_error(const tirx_script_entry *entry, const tirx_script_entry *previous)
{
    if (!previous || entry->function || previous->function || entry->status == TIRX_ERR_UNSUPPORTED)
        return false;
    tirx_span a = cli_error_span(entry), b = cli_error_span(previous);
    return a.line == b.line && a.column == b.column && strcmp(a.file, b.file) == 0 &&
           strcmp(entry->message, previous->message) == 0;
}
