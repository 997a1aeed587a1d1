#include "reading.h"

#include <stdlib.h>
#include <string.h>

static bool has_assumption(const cli_options *options, const char *text)
{
    TIRX_EACH (i, options->assumptions)
        if (strcmp(options->assumptions.items[i], text) == 0)
            return true;
    return false;
}

/* The assumptions of the command line stay first. Entries run code, so only `--import` lets them count. */
cli_options cli_configured_options(tirx_arena *arena, const cli_options *given, const cli_settings *settings,
                                   const char *path)
{
    cli_options options = *given;
    options.assumptions = (__typeof__(options.assumptions)){0};
    TIRX_EACH (i, given->assumptions)
        TIRX_ARENA_PUSH(arena, options.assumptions, given->assumptions.items[i]);
    TIRX_EACH (i, settings->assumptions)
        if (!has_assumption(&options, settings->assumptions.items[i]->text.data))
            TIRX_ARENA_PUSH(arena, options.assumptions, settings->assumptions.items[i]->text.data);
    bool takes_entries = given->python && !given->entries.count && cli_has_suffix(path, ".py");
    for (size_t i = 0; takes_entries && i < settings->entries.count; i++)
        TIRX_ARENA_PUSH(arena, options.entries, settings->entries.items[i]->text.data);
    if (!given->has_timeout && settings->seconds >= 0)
        options.limits.seconds = settings->seconds;
    return options;
}

void cli_note_settings(cli_project *project, const cli_settings *settings, const cli_input *input,
                       const tirx_script_entry *entry)
{
    const cli_options *options = input->options;
    bool *is_taken = tirx_alloc(options->assumptions.count, sizeof *is_taken);
    cli_note_assumptions(input, entry, is_taken);
    TIRX_EACH (i, settings->assumptions)
        TIRX_EACH (k, options->assumptions)
            if (is_taken[k] && strcmp(options->assumptions.items[k], settings->assumptions.items[i]->text.data) == 0)
                tirx_map_put(&project->used_settings, settings->assumptions.items[i], settings);
    free(is_taken);
    TIRX_EACH (i, settings->sizes)
        if (cli_has_scalar_input(entry->function, settings->sizes.items[i]->key.data))
            tirx_map_put(&project->used_settings, settings->sizes.items[i], settings);
}
