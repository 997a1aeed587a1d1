/* Which entries of an input the command line selects, and which of its assumptions they take. */
#include "input.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *cli_split_path(const char *argument, const char **selected)
{
    char *path = tirx_strdup(argument), *name = NULL;
    struct stat status;
    for (char *found = strstr(path, "::"); found && stat(path, &status) != 0; found = strstr(found + 1, "::"))
        name = found + 2;
    if (name)
        name[-2] = '\0';
    *selected = name;
    return path;
}

bool cli_is_named(const tirx_script_entry *entry, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    return !name || (strncmp(entry->name, name, length) == 0 && (!entry->name[length] || entry->name[length] == '.'));
}

bool cli_is_selected(const tirx_script_entry *entry, const char *name)
{
    return cli_is_named(entry, name) &&
           (!entry->is_helper || !entry->function || (name && strcmp(entry->name, name) == 0));
}

void cli_reject_selection(cli_input *input, const char *name, size_t selected)
{
    tirx_ctx *ctx = &input->ctx;
    const cli_source *source = input->source;
    const tirx_script *script = &input->script;
    tirx_span file = {.file = source->name};
    tirx_text names = {0};
    TIRX_EACH (i, script->entries)
        tirx_text_printf(&names, "%s`%s`", i ? ", " : "", script->entries.items[i].name);
    if (selected)
        tirx_fail(ctx, TIRX_ERR_USAGE, file, "choose one kernel, as in `%s::%s`; this file has %s", source->path,
                  script->entries.items[0].name, names.data);
    else if (name && names.data)
        tirx_fail(ctx, TIRX_ERR_USAGE, file, "no kernel is called `%s`; this file has %s", name, names.data);
    else if (input->options->python && !source->is_json)
        tirx_fail(ctx, TIRX_ERR_USAGE, file,
                  "this file holds no kernel: no top-level variable holds a function that it built; "
                  "build one with `--entry`, as in `--entry 'factory(128)'`");
    else
        tirx_fail(ctx, TIRX_ERR_USAGE, file, "this file holds no kernel: %s",
                  source->is_json ? "it has no entries" : "it defines no `@T.function` of `tvm_tirx.script.tirx`");
    free(names.data);
}

bool cli_has_scalar_input(const tirx_node *function, const char *name)
{
    tirx_pool inputs = {0};
    bool found = false;
    tirx_scalar_inputs(tirx_as_function(function), &inputs);
    TIRX_EACH (i, inputs)
        found |= strcmp(tirx_as_var(inputs.items[i])->name, name) == 0;
    free((void *)inputs.items);
    return found;
}

bool cli_is_part_of(const tirx_node *precondition, const char *assumption)
{
    return strstr(assumption, tirx_as_precondition(precondition)->text) != NULL;
}

bool cli_is_from_options(const cli_options *options, const tirx_node *precondition)
{
    TIRX_EACH (i, options->assumptions)
        if (cli_is_part_of(precondition, options->assumptions.items[i]))
            return true;
    return false;
}

void cli_note_assumptions(const cli_input *input, const tirx_script_entry *entry, bool *used)
{
    tirx_nodes preconditions = tirx_as_function(entry->function)->preconditions;
    TIRX_EACH (i, input->options->assumptions)
        TIRX_EACH (j, preconditions)
            used[i] |= input->assumption_taken[i] &&
                       cli_is_part_of(preconditions.items[j], input->options->assumptions.items[i]);
}

void cli_reject_assumption(tirx_ctx *ctx, const char *assumption)
{
    tirx_fail(ctx, TIRX_ERR_USAGE, (tirx_span){0}, "no kernel has all the names in `--assume %s`", assumption);
}
