/* Finds the scripts under a folder. */
#ifndef CLI_FOLDER_H
#define CLI_FOLDER_H

#include <stdbool.h>

/* Whether a path on the command line, which may be "-", names one. */
bool cli_is_folder(const char *path);

/* Gets a script's path and 0, or the path of a folder that cannot be listed and its `errno`. Returns false to stop. */
typedef bool cli_script_visitor(const char *path, int error, void *data);

/* Visits each `*.py` under `folder`, sorted by bytes. It passes over hidden names, Python environments, what Git
 * ignores, and links back to an enclosing folder. */
void cli_each_script(const char *folder, cli_script_visitor *visit, void *data);

typedef struct {
    cli_script_visitor *visit;
    /* If not NULL, it has the last word on each script and folder, by its absolute path. */
    bool (*skips)(const char *path, bool is_folder, bool is_gitignored, void *data);
    void *data;
} cli_walk;

void cli_walk_folder(const char *folder, const cli_walk *walk);

#endif
