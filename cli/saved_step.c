/* The two programs of a pass that was not proved, as scripts that tirx-equiv reads. */
#include "validation.h"

#include "escape.h"
#include "io.h"
#include "tirx/print.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    tirx_ctx *ctx;
    const tirx_node *module;
    tirx_text script;
} printing;

static void *print(void *data)
{
    printing *p = data;
    tirx_print_script(p->ctx, p->module, &(tirx_print_options){.standalone = true}, &p->script);
    return NULL;
}

static bool make_folder(tirx_ctx *ctx, cli_validation *v)
{
    const char *temporary = getenv("TMPDIR"), *wanted = v->folder;
    bool is_made = v->folder && (mkdir(v->folder, ACCESSPERMS) == 0 || errno == EEXIST);
    if (!v->folder) {
        wanted = tirx_arena_printf(&v->arena, "%s/tirx-validate-XXXXXX", temporary && *temporary ? temporary : "/tmp");
        v->folder = mkdtemp(tirx_arena_printf(&v->arena, "%s", wanted));
        is_made = v->folder;
    }
    return is_made || !tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot make %s: %s", wanted, strerror(errno));
}

/* A function from the JSON form can have any name. */
static const char *as_file_name(tirx_arena *arena, const char *name)
{
    char *plain = tirx_arena_printf(arena, "%.100s", name);
    for (char *c = plain; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    return plain;
}

static void append_word(tirx_text *out, const char *word)
{
    tirx_text_printf(out, " ");
    cli_append_shell_word(out, word);
}

static bool save_side(tirx_ctx *ctx, cli_validation *v, const cli_step *step, bool is_after, tirx_text *command)
{
    tirx_program program = is_after ? step->comparison.after : step->comparison.before;
    const tirx_function *function =
        tirx_as_function(program.function ? program.function : step->comparison.before.function);
    const char *path =
        tirx_arena_printf(&v->arena, "%s%s/%s.%02zu-%s.%s.py", *v->folder == '-' ? "./" : "", v->folder,
                          as_file_name(&v->arena, tirx_as_function(step->comparison.source.function)->name),
                          step->number, step->pass->name, is_after ? "after" : "before");
    printing p = {ctx, .module = program.module};
    if (cli_guard(print, &p, (cli_limits){0}) != CLI_GUARD_RETURNED)
        tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "the system refused to start a thread");
    if (!ctx->status && !cli_replace_file(path, &p.script))
        tirx_fail(ctx, TIRX_ERR_IO, (tirx_span){0}, "cannot write %s: %s", path, strerror(errno));
    free(p.script.data);
    bool is_alone = tirx_as_module(program.module)->functions.count == 1;
    append_word(command, is_alone ? path : tirx_arena_printf(&v->arena, "%s::Module.%s", path, function->name));
    return !ctx->status;
}

static void append_options(cli_validation *v, const cli_options *options, const cli_step *step, tirx_text *command)
{
    const tirx_verify_options *inputs = &v->comparer.options.inputs;
    for (size_t i = 0; i < inputs->fixed_count; i++) {
        if (!cli_has_scalar_input(step->comparison.before.function, inputs->fixed[i].name))
            continue;
        append_word(command, "--set");
        append_word(command,
                    tirx_arena_printf(&v->arena, "%s=%" PRId64, inputs->fixed[i].name, inputs->fixed[i].value));
    }
    if (inputs->max_elements)
        tirx_text_printf(command, " --max-elements %" PRId64, inputs->max_elements);
    if (v->comparer.options.fast_math)
        append_word(command, "--fast-math");
    TIRX_EACH (i, options->extensions) {
        append_word(command, "--load");
        append_word(command, options->extensions.items[i]);
    }
}

bool cli_save_step(cli_validation *v, const cli_options *options, const cli_step *step, tirx_text *out)
{
    tirx_ctx ctx = {0};
    tirx_text command = {0};
    bool is_saved =
        make_folder(&ctx, v) && save_side(&ctx, v, step, false, &command) && save_side(&ctx, v, step, true, &command);
    append_options(v, options, step, &command);
    tirx_text_printf(out, "%s%s", is_saved ? "tirx-equiv" : ctx.message, is_saved ? tirx_text_string(&command) : "");
    free(command.data);
    tirx_ctx_clear(&ctx);
    return is_saved;
}
