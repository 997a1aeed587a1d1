/* The user's Python, running the bridge. One process imports every file of a run, since loading a compiler takes
 * seconds. It and whatever it starts end with this process, however that ends. */
#ifndef CLI_PYTHON_H
#define CLI_PYTHON_H

#include "tirx/diag.h"

#include <sys/types.h>

/* Set `program` and zero the rest. */
typedef struct {
    const char *program;
    pid_t pid, keeper; /* 0 until it is needed. */
    int fd;
} cli_python;

typedef struct {
    const char *path;
    const char *const *entries;
    size_t entry_count;
    double seconds; /* 0 is no limit. */
} cli_python_request;

/* Imports a file, and sets `answer` to what tirx_import_read takes. Call it from the main thread. A file that fails in
 * a process that others have used gets a second try in a new one. */
tirx_status cli_python_import(tirx_ctx *ctx, cli_python *python, const cli_python_request *request, tirx_text *answer);
/* Does nothing unless it is running. */
void cli_python_stop(cli_python *python);

#endif
