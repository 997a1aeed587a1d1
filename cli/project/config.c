#include "config.h"

#include "paths.h"
#include "tirx/private/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_pattern(cli_config *c, cli_patterns *patterns, const char *text, size_t length, tirx_span span)
{
    size_t sign = *text == '!';
    if (strncmp(text + sign, "../", 3) == 0 || length == sign)
        tirx_fail(&c->error, TIRX_ERR_USAGE, span, "a pattern must name something under the folder of this file");
    /* Git has no use for `./`, and `/` anchors a pattern as that seems to. */
    size_t dot = strncmp(text + sign, "./", 2) == 0;
    const char *pattern = tirx_arena_printf(&c->arena, "%s%s", sign ? "!" : "", text + sign + dot);
    cli_add_pattern(&c->arena, patterns, pattern, length - dot);
}

/* Adds a scope for a `FILE::KERNEL`. Any other pattern joins `whole`. */
static void add_target(cli_config *c, cli_scope *whole, const char *text, tirx_span span)
{
    const char *mark = strstr(text, "::");
    cli_scope scope = {.table = whole->table, .level = CLI_FOR_KERNELS, .kernel = mark ? mark + 2 : NULL};
    add_pattern(c, mark ? &scope.files : &whole->files, text, mark ? (size_t)(mark - text) : strlen(text), span);
    if (*text == '!' && (mark || whole->files.count == 1))
        tirx_fail(&c->error, TIRX_ERR_USAGE, span,
                  "`!` only takes back files that an earlier pattern of a list matched");
    if (mark && !*scope.kernel)
        tirx_fail(&c->error, TIRX_ERR_USAGE, span, "a kernel's name must follow `::`");
    if (mark)
        TIRX_ARENA_PUSH(&c->arena, c->scopes, scope);
}

static void check_table(cli_config *c, const cli_toml *table, cli_level level)
{
    cli_settings unused = cli_default_settings();
    cli_apply_settings(&c->error, &c->arena, table, level, &unused);
}

/* The scopes from `first` on share its table. */
static void finish_scopes(cli_config *c, cli_scope whole, size_t first)
{
    check_table(c, whole.table, c->scopes.count > first ? CLI_FOR_KERNELS : CLI_FOR_FILES);
    if (whole.files.count)
        TIRX_ARENA_PUSH(&c->arena, c->scopes, whole);
}

static void read_override(cli_config *c, const cli_toml *table)
{
    if (!cli_expect_kind(&c->error, table, "overrides", CLI_TOML_TABLE))
        return;
    check_table(c, table, CLI_FOR_FILES);
    const cli_toml *files = cli_toml_get(table, "files");
    if (!files || !files->items.count)
        tirx_fail(&c->error, TIRX_ERR_USAGE, table->span,
                  "an override needs `files`, such as [\"kernels/*.py\", \"norm.py::rms\"]");
    cli_scope whole = {.table = table, .level = CLI_FOR_FILES};
    size_t first = c->scopes.count;
    for (size_t i = 0; files && !c->error.status && i < files->items.count; i++)
        add_target(c, &whole, files->items.items[i]->text.data, files->items.items[i]->span);
    finish_scopes(c, whole, first);
}

/* It is short for an override that has only `ignore`. */
static void read_file_ignores(cli_config *c, const cli_toml *item)
{
    cli_toml *table = TIRX_ARENA_NEW(&c->arena, cli_toml, 1), *list = tirx_arena_copy(&c->arena, item, sizeof *item);
    list->key = (cli_toml_text){"ignore", strlen("ignore")};
    TIRX_ARENA_PUSH(&c->arena, table->items, list);
    cli_scope whole = {.table = table, .level = CLI_FOR_FILES};
    size_t first = c->scopes.count;
    if (item->kind == CLI_TOML_TABLE)
        tirx_fail(&c->error, TIRX_ERR_USAGE, item->key_span, "a pattern that has a dot needs quotes");
    cli_expect_strings(&c->error, item, item->key.data);
    add_target(c, &whole, item->key.data, item->key_span);
    finish_scopes(c, whole, first);
}

static cli_values items_of(const cli_toml *table, const char *key)
{
    const cli_toml *value = cli_toml_get(table, key);
    return value ? (cli_values){(const cli_toml **)value->items.items, value->items.count, 0} : (cli_values){0};
}

static void read_excludes(cli_config *c, cli_values patterns)
{
    TIRX_EACH (i, patterns)
        add_pattern(c, &c->excludes, patterns.items[i]->text.data, patterns.items[i]->text.length,
                    patterns.items[i]->span);
}

/* The version comes first, since a newer one explains whatever else is wrong. */
static bool check_project(cli_config *c, const cli_toml *table)
{
    const cli_toml *version = cli_toml_get(table, "version"), *overrides = cli_toml_get(table, "overrides");
    if (version && version->kind == CLI_TOML_INTEGER && version->integer != CLI_CONFIG_VERSION)
        tirx_fail(&c->error, TIRX_ERR_USAGE, version->span,
                  "this configuration has version %" PRId64 ", and tirx " TIRX_VERSION " reads version %d%s",
                  version->integer, CLI_CONFIG_VERSION, version->integer > CLI_CONFIG_VERSION ? ": upgrade tirx" : "");
    if (cli_expect_kind(&c->error, table, "tool.tirx", CLI_TOML_TABLE))
        check_table(c, table, CLI_FOR_PROJECT);
    if (overrides && overrides->kind != CLI_TOML_ARRAY)
        tirx_fail(&c->error, TIRX_ERR_USAGE, overrides->key_span,
                  "`overrides` is a list of tables: open each with `[[tool.tirx.overrides]]`");
    return !c->error.status;
}

static void read_project(cli_config *c, const cli_toml *table)
{
    if (!check_project(c, table))
        return;
    TIRX_ARENA_PUSH(&c->arena, c->scopes, (cli_scope){.table = table, .level = CLI_FOR_PROJECT});
    read_excludes(c, items_of(table, "exclude"));
    read_excludes(c, items_of(table, "extend-exclude"));
    const cli_toml *forces = cli_toml_get(table, "force-exclude"), *respects = cli_toml_get(table, "respect-gitignore");
    c->forces_exclude = forces && forces->integer;
    c->overrules_gitignore = respects && !respects->integer;
    const cli_toml *baseline = cli_toml_get(table, "baseline");
    if (baseline)
        c->baseline = *baseline->text.data == '/'
                          ? baseline->text.data
                          : tirx_arena_printf(&c->arena, "%s/%s", c->folder, baseline->text.data);
    cli_values overrides = items_of(table, "overrides"), ignores = items_of(table, "per-file-ignores");
    for (size_t i = 0; !c->error.status && i < overrides.count; i++)
        read_override(c, overrides.items[i]);
    for (size_t i = 0; !c->error.status && i < ignores.count; i++)
        read_file_ignores(c, ignores.items[i]);
}

/* In UTF-16 too. */
static bool mentions_us(const tirx_text *bytes)
{
    const char *text = tirx_text_string(bytes);
    return memmem(text, bytes->length, "tirx", 4) || memmem(text, bytes->length, "t\0i\0r\0x", 7);
}

/* Returns whether the file is one of ours. That of a project which does not mention us may be as broken as it likes. */
static bool read_file(cli_config *c, const char *path, bool is_named, tirx_text *bytes)
{
    if (!tirx_read_regular_file(path, CLI_TOML_MAX_BYTES, bytes)) {
        int error = errno;
        tirx_fail(&c->error, TIRX_ERR_IO, (tirx_span){.file = c->name}, "cannot read the configuration: %s",
                  error == EINVAL ? "it is no regular file" : strerror(error));
        return is_named || (error != EINVAL && error != EISDIR);
    }
    const cli_toml *root = cli_toml_parse(&c->error, &c->arena, c->name, tirx_text_string(bytes), bytes->length);
    const cli_toml *table = cli_toml_get(cli_toml_get(root, "tool"), "tirx");
    if (!table && is_named && strcmp(strrchr(path, '/'), "/pyproject.toml") != 0)
        table = root;
    if (table)
        read_project(c, table);
    else if (is_named)
        tirx_fail(&c->error, TIRX_ERR_USAGE, (tirx_span){.file = c->name}, "this file has no `[tool.tirx]`");
    return table || is_named || (!root && (mentions_us(bytes) || bytes->length > CLI_TOML_MAX_BYTES));
}

cli_config *cli_config_read(const char *path, bool is_named)
{
    if (!is_named && !cli_exists(path))
        return NULL;
    cli_config *c = tirx_alloc(1, sizeof *c);
    char *folder = cli_folder_of(path), *name = cli_shown_path(path);
    c->folder = tirx_arena_printf(&c->arena, "%s", folder);
    c->name = tirx_arena_printf(&c->arena, "%s", name);
    tirx_text bytes = {0};
    bool is_ours = read_file(c, path, is_named, &bytes);
    if (c->error.status)
        c->scopes.count = c->excludes.count = 0;
    free(bytes.data);
    free(folder);
    free(name);
    if (is_ours)
        return c;
    cli_config_free(c);
    return NULL;
}

void cli_config_free(cli_config *config)
{
    if (!config)
        return;
    tirx_ctx_clear(&config->error);
    tirx_arena_free(&config->arena);
    free(config);
}

bool cli_scope_has_file(const cli_config *config, const cli_scope *scope, const char *path)
{
    const char *relative = cli_path_under(config->folder, path);
    /* Only `--config-file` has files elsewhere. They have no more than their name to match. */
    return !scope->files.count || cli_covers_path(&scope->files, relative ? relative : strrchr(path, '/') + 1, false);
}

/* A module stands for its functions, and a collection for its items. */
static bool has_kernel(const cli_scope *scope, const char *kernel)
{
    size_t length = scope->kernel ? strlen(scope->kernel) : 0;
    return !scope->kernel || (kernel && strncmp(kernel, scope->kernel, length) == 0 && strchr(".[#", kernel[length]));
}

cli_settings cli_settings_for(tirx_arena *arena, const cli_config *config, const char *path, const char *kernel)
{
    cli_settings settings = cli_default_settings();
    for (size_t i = 0; config && i < config->scopes.count; i++) {
        const cli_scope *scope = &config->scopes.items[i];
        if (has_kernel(scope, kernel) && cli_scope_has_file(config, scope, path))
            cli_apply_settings(&(tirx_ctx){0}, arena, scope->table, scope->level, &settings);
    }
    return settings;
}
