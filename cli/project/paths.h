/* Where files are. */
#ifndef CLI_PROJECT_PATHS_H
#define CLI_PROJECT_PATHS_H

#include "tirx/support.h"

TIRX_OWNED char *cli_join_path(const char *folder, const char *name);
bool cli_exists(const char *path);
bool cli_folder_has(const char *folder, const char *name);
/* "." for a bare name. The folder of "/" is itself. */
TIRX_OWNED char *cli_folder_of(const char *path);
/* With the links among its folders resolved, as far as those exist. */
TIRX_OWNED char *cli_absolute_path(const char *path);

/* These take absolute paths. */

/* The end of `path` that lies under `folder`, or NULL if it is elsewhere. */
const char *cli_path_under(const char *folder, const char *path);
/* How to get from `folder` to `path`, perhaps through `..`. */
TIRX_OWNED char *cli_relative_path(const char *folder, const char *path);
/* From the working folder, as messages spell it. */
TIRX_OWNED char *cli_shown_path(const char *path);

#endif
