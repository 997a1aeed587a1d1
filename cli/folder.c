/* A depth-first walk that holds only the names along the current path. */
#include "folder.h"

#include "project/gitignore.h"
#include "project/paths.h"
#include "source.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct level {
    const struct level *outer;
    const char *path, *absolute;
    const cli_gitignore *ignored; /* Until it is entered, the rules above it. */
    struct stat status;
} level;

static bool is_environment(const char *folder)
{
    return cli_folder_has(folder, "pyvenv.cfg") || cli_folder_has(folder, "conda-meta");
}

static bool is_loop(const level *folder)
{
    for (const level *outer = folder->outer; outer; outer = outer->outer)
        if (outer->status.st_dev == folder->status.st_dev && outer->status.st_ino == folder->status.st_ino)
            return true;
    return false;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool is_skipped(const cli_walk *w, const level *entry, bool is_folder)
{
    bool is_ignored = cli_is_gitignored(entry->ignored, entry->absolute, is_folder);
    return w->skips ? w->skips(entry->absolute, is_folder, is_ignored, w->data) : is_ignored;
}

static bool walk(const cli_walk *w, level *folder);

static bool walk_entry(const cli_walk *w, const level *folder, const char *name)
{
    char *path = cli_join_path(folder->path, name), *absolute = cli_join_path(folder->absolute, name);
    level entry = {.outer = folder, .path = path, .absolute = absolute, .ignored = folder->ignored};
    int error = stat(path, &entry.status) == 0 ? 0 : errno;
    bool is_script = cli_has_suffix(name, ".py"), more = true;
    /* A script that cannot be reached is reported by the attempt to read it. A dead link hides nothing else. */
    if (is_script && (error || S_ISREG(entry.status.st_mode)))
        more = is_skipped(w, &entry, false) || w->visit(path, 0, w->data);
    else if (error && error != ENOENT && error != ELOOP && error != ENOTDIR)
        more = is_skipped(w, &entry, true) || w->visit(path, error, w->data);
    else if (!error && S_ISDIR(entry.status.st_mode))
        more = is_loop(&entry) || is_skipped(w, &entry, true) || is_environment(path) || walk(w, &entry);
    free(path);
    free(absolute);
    return more;
}

static bool walk(const cli_walk *w, level *folder)
{
    struct dirent **entries;
    int count = scandir(folder->path, &entries, is_visible, by_name);
    if (count < 0)
        return w->visit(folder->path, errno, w->data);
    tirx_arena arena = {0};
    folder->ignored = cli_gitignore_enter(&arena, folder->ignored, folder->absolute);
    bool more = true;
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_type != DT_REG || cli_has_suffix(entries[i]->d_name, ".py"))
            more = more && walk_entry(w, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    tirx_arena_free(&arena);
    return more;
}

void cli_walk_folder(const char *folder, const cli_walk *w)
{
    tirx_arena arena = {0};
    char *absolute = realpath(folder, NULL);
    level root = {.path = folder, .absolute = absolute};
    if (!absolute || stat(folder, &root.status) != 0) {
        w->visit(folder, errno, w->data);
    } else {
        root.ignored = cli_gitignore_above(&arena, absolute);
        walk(w, &root);
    }
    free(absolute);
    tirx_arena_free(&arena);
}

void cli_each_script(const char *folder, cli_script_visitor *visit, void *data)
{
    cli_walk_folder(folder, &(cli_walk){.visit = visit, .data = data});
}

bool cli_is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
