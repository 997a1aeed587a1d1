#include "paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *cli_join_path(const char *folder, const char *name)
{
    tirx_text path = {0};
    tirx_text_append(&path, folder, strlen(folder));
    if (path.length && folder[path.length - 1] != '/')
        tirx_text_append(&path, "/", 1);
    tirx_text_append(&path, name, strlen(name));
    return path.data ? path.data : tirx_strdup("");
}

bool cli_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool cli_folder_has(const char *folder, const char *name)
{
    char *path = cli_join_path(folder, name);
    bool found = cli_exists(path);
    free(path);
    return found;
}

char *cli_folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    char *folder = tirx_strdup(slash ? path : ".");
    if (slash)
        folder[slash == path ? 1 : slash - path] = '\0';
    return folder;
}

char *cli_absolute_path(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    bool has_no_name = !*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
    char *whole = has_no_name ? realpath(path, NULL) : NULL;
    if (whole)
        return whole;
    char *folder = cli_folder_of(path), *real = realpath(folder, NULL);
    if (!real && errno == ENOENT && slash && strlen(path) < PATH_MAX)
        real = cli_absolute_path(folder);
    whole = cli_join_path(real ? real : "/", real ? name : path);
    free(folder);
    free(real);
    return whole;
}

const char *cli_path_under(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

char *cli_relative_path(const char *folder, const char *path)
{
    tirx_text way = {0};
    char *above = tirx_strdup(folder);
    while (!cli_path_under(above, path) && strlen(above) > 1) {
        char *next = cli_folder_of(above);
        free(above);
        above = next;
        tirx_text_printf(&way, "../");
    }
    tirx_text_printf(&way, "%s", cli_path_under(above, path) ? cli_path_under(above, path) : path);
    free(above);
    return way.data;
}

char *cli_shown_path(const char *path)
{
    char *here = realpath(".", NULL), *shown = here ? cli_relative_path(here, path) : tirx_strdup(path);
    free(here);
    return shown;
}
