/* The source files that locations name. A `def` gives a function its place, and comments give it preconditions. */
#include "importer.h"
#include "tirx/private/file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct source_file {
    const char *path;
    const tirx_py_module *tree;
    const char *fault; /* Why a file that may hold preconditions has no tree. */
    tirx_span fault_at;
};

const char *im_shown_path(import_job *job, const char *file)
{
    struct stat named, script;
    if (stat(file, &named) == 0 && stat(job->path, &script) == 0 && named.st_dev == script.st_dev &&
        named.st_ino == script.st_ino)
        return job->path;
    char *folder = getcwd(NULL, 0);
    size_t length = folder ? strlen(folder) : 0;
    bool is_inside = folder && strncmp(file, folder, length) == 0 && file[length] == '/';
    free(folder);
    return is_inside ? file + length + 1 : file;
}

static const source_file *load(import_job *job, const char *path)
{
    TIRX_EACH (i, job->sources)
        if (is_same(job->sources.items[i]->path, path))
            return job->sources.items[i];
    source_file *source = TIRX_ARENA_NEW(&job->arena, source_file, 1);
    source->path = tirx_arena_strndup(&job->arena, path, strlen(path));
    TIRX_ARENA_PUSH(&job->arena, job->sources, source);
    tirx_text bytes = {0};
    tirx_ctx syntax = {0};
    if (tirx_read_small_file(path, TIRX_PY_MAX_BYTES, &bytes))
        source->tree = tirx_py_parse_module(&syntax, &job->arena, source->path, tirx_text_string(&bytes), bytes.length);
    if (syntax.status != TIRX_OK && strstr(tirx_text_string(&bytes), "# tirx:")) {
        source->fault = tirx_arena_printf(&job->arena, "%s", syntax.message);
        source->fault_at = tirx_span_copy(&job->arena, syntax.span);
    }
    tirx_ctx_clear(&syntax);
    free(bytes.data);
    return source;
}

tirx_status im_find_def(import_job *job, tirx_ctx *ctx, tirx_span place, const tirx_py_module **tree,
                        const tirx_py_stmt **def)
{
    const source_file *source = place.line ? load(job, place.file) : NULL;
    *tree = source ? source->tree : NULL;
    *def = *tree ? rd_def_around(*tree, place.line) : NULL;
    if (source && source->fault)
        return tirx_fail(ctx, TIRX_ERR_SYNTAX, source->fault_at,
                         "the `# tirx:` comments of this file cannot be read: %s", source->fault);
    return TIRX_OK;
}
