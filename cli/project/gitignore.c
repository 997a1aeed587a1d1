/* The user's own core.excludesFile is left out, so that every machine checks the same files. */
#include "gitignore.h"

#include "paths.h"
#include "tirx/private/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_BYTES = 1 << 20 };

struct cli_gitignore {
    const cli_gitignore *outer;
    const char *folder;
    cli_patterns patterns;
};

/* As in Git, a file that is a link is passed over. So is one that cannot be read, since that only checks more. */
static void add_file(tirx_arena *arena, const char *folder, const char *name, cli_patterns *patterns)
{
    char *path = cli_join_path(folder, name);
    tirx_text bytes = {0};
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && tirx_read_regular_file(path, MAX_BYTES, &bytes) &&
        bytes.length <= MAX_BYTES)
        cli_add_pattern_lines(arena, patterns, tirx_text_string(&bytes), bytes.length);
    free(bytes.data);
    free(path);
}

/* The folder that the file `name` names after `prefix`, or NULL. */
static const char *follow(tirx_arena *arena, const char *folder, const char *name, const char *prefix)
{
    tirx_text bytes = {0};
    bool is_read = tirx_read_regular_file(tirx_arena_printf(arena, "%s/%s", folder, name), MAX_BYTES, &bytes);
    char *line = tirx_text_finish(&bytes, arena);
    if (!is_read || strncmp(line, prefix, strlen(prefix)) != 0)
        return NULL;
    line += strlen(prefix);
    line[strcspn(line, "\r\n")] = '\0';
    return *line == '/' ? line : tirx_arena_printf(arena, "%s/%s", folder, line);
}

/* In a submodule or a linked worktree, `.git` is a file that points elsewhere. */
static void add_excludes(tirx_arena *arena, const char *root, cli_patterns *patterns)
{
    const char *own = follow(arena, root, ".git", "gitdir: ");
    const char *common = own ? follow(arena, own, "commondir", "") : NULL;
    add_file(arena, common ? common : own ? own : root, own ? "info/exclude" : ".git/info/exclude", patterns);
}

const cli_gitignore *cli_gitignore_enter(tirx_arena *arena, const cli_gitignore *outer, const char *folder)
{
    cli_gitignore rules = {.outer = outer};
    if (cli_folder_has(folder, ".git")) {
        rules.outer = NULL;
        add_excludes(arena, folder, &rules.patterns);
    }
    add_file(arena, folder, ".gitignore", &rules.patterns);
    if (!rules.patterns.count)
        return rules.outer;
    rules.folder = tirx_arena_printf(arena, "%s", folder);
    return tirx_arena_copy(arena, &rules, sizeof rules);
}

bool cli_is_gitignored(const cli_gitignore *rules, const char *path, bool is_folder)
{
    cli_match match = CLI_UNMATCHED;
    for (; rules && match == CLI_UNMATCHED; rules = rules->outer)
        match = cli_match_path(&rules->patterns, cli_path_under(rules->folder, path), is_folder);
    return match == CLI_MATCHED;
}

static TIRX_OWNED char *find_root(const char *folder)
{
    char *root = tirx_strdup(folder);
    while (!cli_folder_has(root, ".git")) {
        char *above = strcmp(root, "/") == 0 ? NULL : cli_folder_of(root);
        free(root);
        if (!above)
            return realpath(".", NULL);
        root = above;
    }
    return root;
}

const cli_gitignore *cli_gitignore_above(tirx_arena *arena, const char *folder)
{
    char *root = find_root(folder), *path = tirx_arena_printf(arena, "%s/", folder);
    const char *rest = root ? cli_path_under(root, folder) : NULL;
    const cli_gitignore *rules = rest && *rest ? cli_gitignore_enter(arena, NULL, root) : NULL;
    for (char *slash = rest ? strchr(path + (rest - folder), '/') : NULL; slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (cli_is_gitignored(rules, path, true))
            rules = NULL;
        rules = slash[1] ? cli_gitignore_enter(arena, rules, path) : rules;
        *slash = '/';
    }
    free(root);
    return rules;
}
