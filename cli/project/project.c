/* A file follows the nearest pyproject.toml above it that has `[tool.tirx]`. Each folder is asked about once. */
#include "project.h"

#include "paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *take_text(cli_project *p, TIRX_OWNED char *text)
{
    char *kept = tirx_arena_strndup(&p->arena, text, strlen(text));
    free(text);
    return kept;
}

static cli_config *read_config(cli_project *p, const char *path, bool is_named)
{
    cli_config *config = cli_config_read(path, is_named);
    if (config)
        TIRX_ARENA_PUSH(&p->arena, p->configs, config);
    return config;
}

static bool searches(const cli_project *p)
{
    return !cli_given(p->options, "--isolated") && !cli_given(p->options, "--config-file");
}

/* The configuration of the folder that holds the absolute `path`. */
static cli_config *config_above(cli_project *p, const char *path)
{
    if (!searches(p))
        return p->configs.count ? p->configs.items[0] : NULL;
    if (strcmp(path, "/") == 0)
        return NULL;
    char *key = cli_folder_of(path);
    cli_config **known = tirx_name_map_get(&p->configs_by_folder, tirx_key_of(key));
    if (known) {
        free(key);
        return *known;
    }
    const char *folder = take_text(p, key);
    cli_config *config = read_config(p, take_text(p, cli_join_path(folder, "pyproject.toml")), false);
    config = config ? config : config_above(p, folder);
    tirx_name_map_add(&p->arena, &p->configs_by_folder, tirx_key_of(folder),
                      tirx_arena_copy(&p->arena, (void *)&config, sizeof(cli_config *)));
    return config;
}

static cli_baseline *baseline_of(cli_project *p, const cli_config *config)
{
    const cli_argument *written = cli_given(p->options, "--write-baseline");
    const cli_argument *named = written ? written : cli_given(p->options, "--baseline");
    if (!p->suppresses || (!named && !(config && config->baseline)))
        return NULL;
    if (named && p->baselines.count)
        return p->baselines.items[0];
    const char *path = take_text(p, cli_absolute_path(named ? named->value : config->baseline));
    TIRX_EACH (i, p->baselines)
        if (strcmp(p->baselines.items[i]->path, path) == 0)
            return p->baselines.items[i];
    TIRX_ARENA_PUSH(&p->arena, p->baselines, cli_baseline_read(path, written != NULL));
    return p->baselines.items[p->baselines.count - 1];
}

static bool read_shard(cli_project *p, const char *text)
{
    char *count = tirx_arena_printf(&p->arena, "%s", text);
    const char *index = strsep(&count, "/");
    int64_t i, n;
    if (!count || !cli_parse_integer(index, &i) || !cli_parse_integer(count, &n) || i < 1 || i > n)
        return cli_usage_error(p->options->command, "`--shard` needs I/N with I from 1 to N, such as 2/4, not `%s`",
                               text);
    p->shard = (cli_shard){(size_t)i - 1, (size_t)n};
    return true;
}

static bool check_options(const cli_options *options)
{
    static const char *const clashes[][2] = {
        {"--isolated", "--config-file"}, {"--no-suppress", "--write-baseline"}, {"--no-suppress", "--baseline"}};
    for (size_t i = 0; i < TIRX_COUNT(clashes); i++)
        if (cli_given(options, clashes[i][0]) && cli_given(options, clashes[i][1]))
            return cli_usage_error(options->command, "`%s` and `%s` exclude each other", clashes[i][0], clashes[i][1]);
    /* Whoever forgets the value would lose the input that follows. */
    const cli_argument *written = cli_given(options, "--write-baseline");
    return !written || (*written->value && *written->value != '-' && !cli_has_suffix(written->value, ".py")) ||
           cli_usage_error(options->command, "`--write-baseline` needs a file such as tirx-baseline.json, not `%s`",
                           written->value);
}

bool cli_project_open(cli_project *p, const cli_options *options)
{
    *p = (cli_project){.options = options,
                       .shard.count = 1,
                       .writes_baseline = cli_given(options, "--write-baseline"),
                       .suppresses = !cli_given(options, "--no-suppress")};
    const cli_argument *shard = cli_given(options, "--shard"), *config = cli_given(options, "--config-file");
    if (!check_options(options) || (shard && !read_shard(p, shard->value)))
        return false;
    if (config)
        read_config(p, take_text(p, cli_absolute_path(config->value)), true);
    baseline_of(p, NULL);
    return true;
}

bool cli_shards_files(const cli_project *p)
{
    return p->options->python || p->options->command->lints;
}

void cli_project_free(cli_project *p)
{
    TIRX_EACH (i, p->files) {
        cli_outline_free(&p->files.items[i]->outline);
        cli_source_release(p->files.items[i]->source);
    }
    TIRX_EACH (i, p->configs)
        cli_config_free(p->configs.items[i]);
    TIRX_EACH (i, p->baselines)
        cli_baseline_free(p->baselines.items[i]);
    tirx_map_free(&p->used_settings);
    tirx_arena_free(&p->arena);
}

/* Resolving links takes a system call for each level, so it is done once for a folder. */
static TIRX_OWNED char *absolute_path(cli_project *p, const char *path)
{
    const char *slash = strrchr(path, '/');
    char *spelling = cli_folder_of(path);
    char *folder = tirx_name_map_get(&p->folders_by_spelling, tirx_key_of(spelling));
    if (!folder) {
        const char *inside = take_text(p, cli_absolute_path(tirx_arena_printf(&p->arena, "%s/_", spelling)));
        folder = take_text(p, cli_folder_of(inside));
        tirx_name_map_add(&p->arena, &p->folders_by_spelling, tirx_key_of(take_text(p, tirx_strdup(spelling))), folder);
    }
    free(spelling);
    return cli_join_path(folder, slash ? slash + 1 : path);
}

cli_file *cli_find_file(const cli_project *p, const char *path)
{
    return tirx_name_map_get(&p->files_by_path, tirx_key_of(path));
}

cli_file *cli_project_file(cli_project *p, const char *path)
{
    char *absolute = absolute_path(p, strcmp(path, "-") == 0 ? "<stdin>" : path);
    cli_file *file = cli_find_file(p, absolute);
    if (file) {
        free(absolute);
        return file;
    }
    cli_file added = {.path = take_text(p, absolute)};
    added.config = config_above(p, added.path);
    file = tirx_arena_copy(&p->arena, &added, sizeof added);
    tirx_name_map_add(&p->arena, &p->files_by_path, tirx_key_of(file->path), file);
    file->baseline = baseline_of(p, file->config);
    TIRX_ARENA_PUSH(&p->arena, p->files, file);
    return file;
}

const tirx_ctx *cli_file_fault(const cli_file *file)
{
    if (file->config && file->config->error.status)
        return &file->config->error;
    return file->baseline && file->baseline->error.status ? &file->baseline->error : NULL;
}

cli_outline *cli_file_outline(cli_file *file, cli_source *source, const char *path)
{
    if (file->has_outline)
        return &file->outline;
    tirx_ctx ctx = {0};
    struct stat status;
    if (source)
        cli_source_retain(source);
    else if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        source = cli_source_load(&ctx, path);
    file->has_outline = true;
    file->outline = source ? cli_outline_of(source) : (cli_outline){0};
    file->source = file->outline.ignores.count ? cli_source_retain(source) : NULL;
    cli_source_release(source);
    tirx_ctx_clear(&ctx);
    return &file->outline;
}

cli_kernel *cli_add_kernel(cli_project *p, cli_file *file, cli_kernel kernel)
{
    size_t *position = tirx_name_map_get(&file->positions, tirx_key_of(kernel.name));
    if (!position) {
        position = TIRX_ARENA_NEW(&p->arena, size_t, 1);
        tirx_name_map_add(&p->arena, &file->positions, tirx_key_of(kernel.name), position);
    }
    *position = file->kernels.count;
    TIRX_ARENA_PUSH(&p->arena, file->kernels, kernel);
    return &file->kernels.items[*position];
}

cli_kernel *cli_find_kernel(const cli_file *file, const char *name)
{
    const size_t *position = tirx_name_map_get(&file->positions, tirx_key_of(name));
    return position ? &file->kernels.items[*position] : NULL;
}

bool cli_project_skips(cli_project *p, const char *path, bool is_folder, bool is_gitignored)
{
    const cli_config *config = config_above(p, path);
    const char *relative = config ? cli_path_under(config->folder, path) : NULL;
    return (is_gitignored && !(config && config->overrules_gitignore)) ||
           (relative && cli_match_path(&config->excludes, relative, is_folder) == CLI_MATCHED);
}

/* A walk would never have reached a configuration that lies in an excluded folder, so that is looked for further up. */
bool cli_project_excludes(cli_project *p, const char *path, bool is_folder)
{
    char *absolute = is_folder ? cli_absolute_path(path) : absolute_path(p, path);
    bool found = false, is_forced = cli_given(p->options, "--force-exclude");
    const cli_config *config = strcmp(path, "-") == 0 ? NULL : config_above(p, absolute);
    for (const char *subject = absolute; config && !found; is_folder = true) {
        const char *relative = cli_path_under(config->folder, subject);
        found = (is_forced || config->forces_exclude) && relative &&
                cli_covers_path(&config->excludes, relative, is_folder);
        subject = config->folder;
        config = searches(p) ? config_above(p, subject) : NULL;
    }
    free(absolute);
    return found;
}

void cli_note_walk(cli_project *p, const char *spelling)
{
    const char *path = take_text(p, cli_absolute_path(tirx_arena_printf(&p->arena, "%s/", spelling)));
    TIRX_ARENA_PUSH(&p->arena, p->walked, path);
}

bool cli_has_walked(const cli_project *p, const char *path)
{
    TIRX_EACH (i, p->walked)
        if (cli_path_under(p->walked.items[i], path))
            return true;
    return false;
}
